//! LightWave objects: LWO2, Modo's LXOB, and the older LWOB. Each layer becomes a node.

mod chunks;
mod layer;
mod surface;

use std::collections::BTreeMap;

use glam::DAffine3;
use rustc_hash::FxHashMap;

use self::chunks::{Cursor, Id};
use self::layer::Layer;
use self::surface::Surface;
use super::{FileMaterial, Model, Node, Part, cut_cycles, shader_name, unreadable, unsupported};
use crate::formats::name_key;
use crate::problem::{Code, Fallible, Problem};

/// `FORM`, the file's length and its kind.
const HEADER_SIZE: usize = 12;
/// A chunk's id and length. Fewer bytes than this at the end are padding.
const CHUNK_HEADER_SIZE: usize = 8;
/// What q3map2 calls the surface of polygons that have none.
const DEFAULT_SURFACE: &str = "LWODefaultSurface";

#[derive(Default)]
struct File {
    is_lwob: bool,
    tags: Vec<String>,
    layers: Vec<Layer>,
    surfaces: Vec<Surface>,
    /// Images' paths, by the numbers of their clips.
    clips: FxHashMap<usize, String>,
}

pub fn parse(bytes: &[u8], folder: &str) -> Fallible<Model> {
    if !bytes.starts_with(b"FORM") {
        return Err(Problem::error(Code::Syntax, "This is not a LightWave model").into());
    }
    let is_lwob = match bytes.get(HEADER_SIZE - size_of::<Id>()..HEADER_SIZE) {
        Some(b"LWO2" | b"LXOB") => false,
        Some(b"LWOB") => true,
        _ => return Err(unsupported("only LWO2, LWOB and LXOB are read", "Export it as LWO2.")),
    };
    let mut file = File { is_lwob, ..File::default() };
    let mut rest = Cursor(&bytes[HEADER_SIZE..]);
    while rest.0.len() >= CHUNK_HEADER_SIZE {
        let (id, chunk) = rest.chunk().ok_or_else(|| unreadable("LWO", "it is cut short"))?;
        if !chunk.is_empty() && file.read_chunk(id, chunk).is_none() {
            return Err(unreadable("LWO", format!("a `{}` chunk is damaged", id.escape_ascii())));
        }
    }
    let model = Model::checked(file.nodes(folder)?, "LWO")?;
    if model.parts().next().is_none() {
        return Err(unreadable("LWO", "it has no polygons"));
    }
    Ok(model)
}

impl File {
    fn read_chunk(&mut self, id: Id, mut chunk: Cursor) -> Option<()> {
        match &id {
            b"TAGS" | b"SRFS" => self.tags.extend(std::iter::from_fn(|| chunk.name())),
            b"LAYR" => self.layers.push(Layer::read(chunk)?),
            b"PNTS" => self.layer().read_points(chunk)?,
            b"POLS" if self.is_lwob => self.layer().read_lwob_polygons(chunk)?,
            b"POLS" => self.layer().read_lwo2_polygons(chunk)?,
            b"PTAG" => self.layer().read_polygon_tags(chunk)?,
            b"VMAP" => self.layer().read_map(chunk, false)?,
            b"VMAD" => self.layer().read_map(chunk, true)?,
            b"SURF" if self.is_lwob => self.surfaces.push(Surface::read_lwob(chunk)?),
            b"SURF" => self.surfaces.push(Surface::read_lwo2(chunk)?),
            b"CLIP" => self.clips.extend(still_image(chunk)),
            _ => {}
        }
        Some(())
    }

    /// The layer being read. A file need not declare its only one.
    fn layer(&mut self) -> &mut Layer {
        if self.layers.is_empty() {
            self.layers.push(Layer::default());
        }
        self.layers.last_mut().expect("there is a layer")
    }

    fn nodes(&self, folder: &str) -> Fallible<Vec<Node>> {
        let surface_by_name: FxHashMap<String, usize> = self
            .surfaces
            .iter()
            .enumerate()
            .rev()
            .map(|(index, surface)| (name_key(&surface.name), index))
            .collect();
        let surface_by_tag: Vec<Option<usize>> =
            self.tags.iter().map(|tag| surface_by_name.get(&name_key(tag)).copied()).collect();
        let layer_by_number: FxHashMap<u16, usize> = self
            .layers
            .iter()
            .enumerate()
            .filter_map(|(index, layer)| Some((layer.number?, index)))
            .collect();
        let default_surface = Surface {
            name: DEFAULT_SURFACE.into(),
            color: FileMaterial::plain().color,
            ..Surface::default()
        };

        let mut nodes = Vec::new();
        for layer in &self.layers {
            let mut polygons_by_surface: BTreeMap<Option<usize>, Vec<usize>> = BTreeMap::new();
            for (index, polygon) in
                layer.polygons.iter().enumerate().filter(|(_, polygon)| polygon.has_area())
            {
                let surface = polygon.tag.and_then(|tag| *surface_by_tag.get(tag)?);
                polygons_by_surface.entry(surface).or_default().push(index);
            }
            let mut parts = Vec::new();
            for (surface, polygons) in polygons_by_surface {
                let surface = surface.map_or(&default_surface, |index| &self.surfaces[index]);
                parts.push(Part {
                    shader: shader_name(&surface.name, self.image_of(surface).as_deref(), folder),
                    look: FileMaterial::colored(surface.color),
                    mesh: layer.mesh(&polygons, surface)?,
                });
            }
            parts.retain(|part| !part.mesh.triangles.is_empty());
            nodes.push(Node {
                name: layer.name.clone(),
                parent: layer.parent.and_then(|number| layer_by_number.get(&number)).copied(),
                model_from_node: DAffine3::from_translation(layer.pivot.as_dvec3()),
                text: String::new(),
                parts,
            });
        }
        cut_cycles(&mut nodes);
        Ok(nodes)
    }

    fn image_of(&self, surface: &Surface) -> Option<String> {
        let texture = surface.texture.as_ref()?;
        let path = texture.path.as_ref().or_else(|| self.clips.get(&texture.clip?))?;
        // LightWave writes no slash after a drive: `C:textures/a.tga`.
        Some(path.replacen(':', ":/", 1))
    }
}

/// A clip's number and path, unless it is an animation.
fn still_image(mut clip: Cursor) -> Option<(usize, String)> {
    let number = clip.long()? as usize;
    let (_, mut source) = clip.subchunk().filter(|(id, _)| id == b"STIL")?;
    Some((number, source.name()?))
}
