//! The products of a compile as the files that the engine and editors read.

use bytemuck::Zeroable;
use glam::{DVec3, IVec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{
    Brush, Child, CollisionPlane, CutKind, EncodedLight, EncodedSurface, Entity, Fog, Geometry, Partition,
    Portal, PortalKind, Pvs, Shape, Surface,
};
use crate::assets::{Level, Material};
use crate::formats::bsp::{self, Bsp, Name, Span};
use crate::formats::map::{Keys, ShaderId};
use crate::formats::portal_file::{self, PortalFile};
use crate::formats::without_extension;
use crate::game::Class;
use crate::geometry::{Bounds, Plane, PlaneKey, Vertex};

/// With no `pvs`, the engine draws everything. With no `light`, it draws everything at full brightness.
pub fn to_bsp(level: &Level, geometry: &Geometry, pvs: Option<&Pvs>, light: Option<&EncodedLight>) -> Bsp {
    let mut writer = BspWriter {
        geometry,
        bsp: Bsp::default(),
        planes: FxHashMap::default(),
        shaders: vec![None; geometry.materials.len() + 1],
    };
    writer.tree();
    let bevelled: Vec<_> = geometry.brushes.par_iter().map(Brush::bevelled).collect();
    for (brush, sides) in geometry.brushes.iter().zip(bevelled) {
        writer.brush(brush, sides);
    }
    writer.surfaces(light);
    for fog in &geometry.fogs {
        writer.fog(fog);
    }
    // The engine refuses a map with no shader.
    writer.shader(None);

    let mut bsp = writer.bsp;
    let span = |range: &std::ops::Range<usize>| Span { first: range.start as i32, count: range.len() as i32 };
    bsp.models.extend(geometry.models.iter().map(|model| bsp::Model {
        min: model.bounds.min.as_vec3(),
        max: model.bounds.max.as_vec3(),
        surfaces: span(&model.surfaces),
        brushes: span(&model.brushes),
    }));
    bsp.entities = entity_text(level, geometry, light);
    bsp.visibility = pvs.map_or_else(Vec::new, Pvs::to_lump);
    if let Some(light) = light {
        bsp.lightmaps = light.pages.iter().map(|page| *bytemuck::from_bytes(page.as_flattened())).collect();
        bsp.light_grid = light.grid.clone();
    }
    bsp
}

/// The entities that the game gets, with their keys as it gets them. The compiler's own are left out.
pub fn game_entities<'a>(level: &Level, geometry: &'a Geometry) -> impl Iterator<Item = (&'a Entity, Keys)> {
    let is_kept = |entity: &&Entity| match entity.keys.class {
        Class::Model | Class::Directive => false,
        Class::Light | Class::GridLight => level.keeps_lights,
        _ => true,
    };
    geometry.entities.iter().filter(is_kept).map(|entity| {
        let mut keys = level.map.entity(entity.id).keys.tidied();
        if let Some(model) = entity.model.filter(|&model| model > 0) {
            if geometry.models[model].pivot != DVec3::ZERO {
                let origin = entity.keys.origin.as_vec3();
                keys.set("origin", &format!("{} {} {}", origin.x, origin.y, origin.z));
            }
            keys.set("model", &format!("*{model}"));
        }
        (entity, keys)
    })
}

fn entity_text(level: &Level, geometry: &Geometry, light: Option<&EncodedLight>) -> Vec<u8> {
    let grid_cell = light.map(|light| light.grid_shape.cell);
    let enlarged_cell = grid_cell.filter(|&cell| cell != level.light_keys.world.grid_cell);
    let mut text = Vec::new();
    for (entity, mut keys) in game_entities(level, geometry) {
        if let Some(cell) = enlarged_cell.filter(|_| entity.id == 0) {
            keys.set("gridsize", &format!("{} {} {}", cell.x, cell.y, cell.z));
        }
        text.extend(b"{\n");
        for (key, value) in &keys.0 {
            text.extend([b"\"", &key[..], b"\" \"", &value[..], b"\"\n"].concat());
        }
        text.extend(b"}\n");
    }
    text.push(0);
    text
}

impl Partition {
    pub fn to_portal_file(&self) -> PortalFile {
        let stored = |portal: &Portal| portal_file::Portal {
            clusters: self.clusters_of(portal),
            hint: portal.kind == PortalKind::Hint,
            sky: portal.cut.is_some_and(|cut| cut.kind == CutKind::Sky),
            line: 0,
            winding: portal.winding.clone(),
        };
        let portals = self.portals.iter().filter(|portal| portal.kind != PortalKind::Antiportal).map(stored);
        let facing_its_cluster = |wall: &Portal| match wall.leaves.map(|leaf| self.tree.leaf(leaf).cluster) {
            [Some(front), _] => Some((front, wall.winding.clone())),
            [None, back] => Some((back?, wall.winding.reversed())),
        };
        let walls = self.walls.iter().filter_map(facing_its_cluster);
        PortalFile { clusters: self.clusters.len(), portals: portals.collect(), walls: walls.collect() }
    }
}

struct BspWriter<'a> {
    geometry: &'a Geometry,
    bsp: Bsp,
    planes: FxHashMap<PlaneKey, i32>,
    /// Each material's index in the shader lump, once it is written. The last entry is for the bevels' shader.
    shaders: Vec<Option<i32>>,
}

/// The corners of the smallest box of whole units around some bounds.
fn rounded_out(bounds: Bounds) -> (IVec3, IVec3) {
    if bounds.is_empty() {
        Default::default()
    } else {
        (bounds.min.floor().as_ivec3(), bounds.max.ceil().as_ivec3())
    }
}

fn stored_shader(material: &Material) -> bsp::Shader {
    let shader = &material.shader;
    let name = match shader.remap_shader.as_deref() {
        Some(remapped) => Name::new(without_extension(remapped).as_bytes()),
        None => Name::new(&material.spelling),
    };
    bsp::Shader { name, surface_flags: shader.surface_flags, contents: shader.contents }
}

fn index_or_none(index: Option<u32>) -> i32 {
    index.map_or(-1, |index| index as i32)
}

impl BspWriter<'_> {
    /// Planes are stored beside their opposites, which the bot compiler relies on.
    fn plane(&mut self, plane: Plane) -> i32 {
        let positive = plane.positive();
        let pair = self.planes.entry(positive.key()).or_insert_with(|| {
            let stored = |plane: Plane| bsp::Plane {
                normal: plane.normal.as_vec3() + 0.0,
                dist: plane.dist as f32 + 0.0,
            };
            Span::append(&mut self.bsp.planes, [positive, positive.flipped()].map(stored)).first
        });
        *pair + i32::from(plane != positive)
    }

    fn shader(&mut self, id: Option<ShaderId>) -> i32 {
        let slot = id.map_or(self.geometry.materials.len(), |id| id.0 as usize);
        if let Some(index) = self.shaders[slot] {
            return index;
        }
        let shader = match id {
            Some(id) => stored_shader(self.geometry.material(id)),
            None => bsp::Shader {
                name: Name::new(b"noshader"),
                surface_flags: 0,
                contents: self.geometry.game.flags.solid_contents,
            },
        };
        let index = Span::append(&mut self.bsp.shaders, [shader]).first;
        self.shaders[slot] = Some(index);
        index
    }

    fn tree(&mut self) {
        let tree = &self.geometry.tree;
        for leaf in &tree.leaves {
            let (min, max) = rounded_out(leaf.bounds);
            self.bsp.leaves.push(bsp::Leaf {
                cluster: index_or_none(leaf.cluster),
                area: index_or_none(leaf.area),
                min,
                max,
                surfaces: Span::append(&mut self.bsp.leaf_surfaces, leaf.surfaces.iter().map(|&i| i as i32)),
                brushes: Span::append(&mut self.bsp.leaf_brushes, leaf.brushes.iter().map(|&i| i as i32)),
            });
        }

        let mut bounds = vec![Bounds::EMPTY; tree.nodes.len()];
        for (i, node) in tree.nodes.iter().enumerate().rev() {
            let bounds_of = |child| match child {
                Child::Node(node) => bounds[node as usize],
                Child::Leaf(leaf) => tree.leaf(leaf).bounds,
            };
            bounds[i] = node.children.map(bounds_of).into_iter().collect();
        }
        for (node, bounds) in tree.nodes.iter().zip(bounds) {
            self.node(node.plane, node.children, bounds);
        }
        // The engine needs a node even where there is nothing to divide.
        if tree.nodes.is_empty() {
            self.node(Plane::axial(0, 0.0), [tree.root; 2], tree.bounds);
        }
    }

    fn node(&mut self, plane: Plane, children: [Child; 2], bounds: Bounds) {
        let plane = self.plane(plane);
        let (min, max) = rounded_out(bounds);
        let children = children.map(|child| match child {
            Child::Node(node) => node as i32,
            Child::Leaf(leaf) => -1 - leaf as i32,
        });
        self.bsp.nodes.push(bsp::Node { plane, children, min, max });
    }

    fn brush(&mut self, brush: &Brush, sides: Vec<CollisionPlane>) {
        let span = Span { first: self.bsp.brush_sides.len() as i32, count: sides.len() as i32 };
        for CollisionPlane { plane, shader } in sides {
            let side = bsp::Side { plane: self.plane(plane), shader: self.shader(shader) };
            self.bsp.brush_sides.push(side);
        }
        let shader = self.shader(Some(brush.contents));
        self.bsp.brushes.push(bsp::Brush { sides: span, shader });
    }

    fn surfaces(&mut self, light: Option<&EncodedLight>) {
        let surfaces = self.geometry.baked_surfaces();
        self.bsp.vertices.reserve(surfaces.iter().map(|surface| surface.mesh.vertices.len()).sum());
        self.bsp.surfaces.reserve(surfaces.len());
        for (index, surface) in surfaces.iter().enumerate() {
            self.surface(surface, light.map(|light| &light.surfaces[index]));
        }
    }

    fn surface(&mut self, surface: &Surface, light: Option<&EncodedSurface>) {
        let page = light.and_then(|light| light.page);
        let mut record = bsp::Surface {
            shader: self.shader(Some(surface.shader)),
            fog: index_or_none(surface.fog),
            kind: bsp::SURFACE_SOUP,
            lightmap: page.map_or(bsp::VERTEX_LIT, |page| page as i32),
            ..Zeroable::zeroed()
        };
        let mut triangles = &surface.mesh.triangles[..];
        let mut skipped_vertices = 0;
        match &surface.shape {
            Shape::Planar(plane) => {
                record.kind = bsp::SURFACE_PLANAR;
                record.vectors[2] = plane.normal.as_vec3();
            }
            Shape::Patch { controls, lod_group } => {
                record.kind = bsp::SURFACE_PATCH;
                record.patch_size = [controls.width as i32, controls.height as i32];
                record.vectors[0] = lod_group.min.as_vec3();
                record.vectors[1] = lod_group.max.as_vec3();
                // The engine makes a patch's mesh itself, from the control points that come after ours.
                triangles = &[];
                skipped_vertices = surface.mesh.vertices.len();
            }
            // The engine gives a soup no lightmap. It never culls a face that has no normal.
            Shape::Soup if page.is_some() => record.kind = bsp::SURFACE_PLANAR,
            Shape::Soup => {}
        }
        let stored = |vertex: Vertex| bsp::Vertex {
            position: vertex.position.as_vec3(),
            uv: vertex.uv.as_vec2(),
            lightmap_uv: vertex.lightmap_uv,
            normal: vertex.normal,
            color: vertex.color,
        };
        let lump = &mut self.bsp.vertices;
        record.vertices = match light {
            Some(light) => Span::append(lump, light.lit_vertices(surface).skip(skipped_vertices).map(stored)),
            None => Span::append(lump, surface.vertices().skip(skipped_vertices).copied().map(stored)),
        };
        record.indices =
            Span::append(&mut self.bsp.indices, triangles.as_flattened().iter().map(|&i| i as i32));
        self.bsp.surfaces.push(record);
    }

    fn fog(&mut self, fog: &Fog) {
        let sides = fog.brush.map(|brush| self.geometry.brushes[brush].bevelled()).unwrap_or_default();
        let visible_side = sides.iter().position(|side| Some(side.plane) == fog.visible_side);
        self.bsp.fogs.push(bsp::Fog {
            shader: Name::new(&self.geometry.material(fog.shader).spelling),
            brush: fog.brush.map_or(-1, |brush| brush as i32),
            visible_side: visible_side.map_or(-1, |side| side as i32),
        });
    }
}
