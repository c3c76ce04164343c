//! The world as the files that the engine and editors read.

use bytemuck::Zeroable;
use glam::IVec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Brush, Child, CutKind, Entity, Fog, Lighting, PortalKind, Pvs, Shape, Surface, World};
use crate::formats::bsp::{self, Bsp, Name, Span};
use crate::formats::map::ShaderId;
use crate::formats::portal_file::{self, PortalFile};
use crate::formats::shader::contents;
use crate::formats::without_extension;
use crate::geometry::{Bounds, Plane, PlaneKey};

impl World {
    /// With no `pvs`, the engine draws everything.
    pub fn to_bsp(&self, pvs: Option<&Pvs>) -> Bsp {
        let mut writer = Writer {
            world: self,
            bsp: Bsp::default(),
            planes: FxHashMap::default(),
            shaders: vec![None; self.materials.len() + 1],
        };
        writer.tree();
        let sides: Vec<_> = self.brushes.par_iter().map(Brush::bevelled).collect();
        self.brushes.iter().zip(sides).for_each(|(brush, sides)| writer.brush(brush, sides));
        writer.surfaces();
        self.fogs.iter().for_each(|fog| writer.fog(fog));
        // The engine refuses a map with no shader.
        writer.shader(None);

        let span =
            |range: &std::ops::Range<usize>| Span { first: range.start as i32, count: range.len() as i32 };
        let models = self.models.iter().map(|model| bsp::Model {
            min: model.bounds.min.as_vec3(),
            max: model.bounds.max.as_vec3(),
            surfaces: span(&model.surfaces),
            brushes: span(&model.brushes),
        });
        let visibility = pvs.map_or_else(Vec::new, Pvs::to_lump);
        let Lighting { lightmaps, grid: light_grid } = self.lighting.clone().unwrap_or_default();
        Bsp {
            entities: self.entity_text(),
            models: models.collect(),
            visibility,
            lightmaps,
            light_grid,
            ..writer.bsp
        }
    }

    pub fn to_portal_file(&self) -> PortalFile {
        let portals =
            self.portals.iter().filter(|portal| portal.kind != PortalKind::Antiportal).map(|portal| {
                portal_file::Portal {
                    clusters: self.clusters_of(portal),
                    hint: portal.kind == PortalKind::Hint,
                    sky: portal.cut.is_some_and(|cut| cut.kind == CutKind::Sky),
                    line: 0,
                    winding: portal.winding.clone(),
                }
            });
        let walls =
            self.walls.iter().filter_map(|wall| match wall.leaves.map(|leaf| self.tree.leaf(leaf).cluster) {
                [Some(front), _] => Some((front, wall.winding.clone())),
                [_, back] => Some((back?, wall.winding.reversed())),
            });
        PortalFile { clusters: self.clusters.len(), portals: portals.collect(), walls: walls.collect() }
    }

    /// The entities that the game gets: the compiler's own are left out.
    pub fn game_entities(&self) -> impl Iterator<Item = &Entity> {
        let keep_lights = self.entities[0].keys.number("_keepLights").is_some_and(|keep| keep != 0.0);
        self.entities.iter().filter(move |Entity { keys, .. }| {
            let compiled_in = ["misc_model", "_decal", "_skybox"].iter().any(|class| keys.is(class));
            !compiled_in && (keep_lights || !keys.class_starts_with("light"))
        })
    }

    fn entity_text(&self) -> Vec<u8> {
        let mut text = Vec::new();
        for Entity { keys, .. } in self.game_entities() {
            text.extend(b"{\n");
            for (i, (key, value)) in keys.0.iter().enumerate() {
                if !keys.0[..i].iter().any(|(earlier, _)| earlier.eq_ignore_ascii_case(key)) {
                    text.extend(
                        [b"\"", key.trim_ascii(), b"\" \"", value.trim_ascii(), b"\"\n"]
                            .into_iter()
                            .flatten(),
                    );
                }
            }
            text.extend(b"}\n");
        }
        text.push(0);
        text
    }
}

struct Writer<'a> {
    world: &'a World,
    bsp: Bsp,
    planes: FxHashMap<PlaneKey, i32>,
    /// Each material's place in the shader lump, and last that of the bevels' shader.
    shaders: Vec<Option<i32>>,
}

fn whole(bounds: Bounds) -> (IVec3, IVec3) {
    if bounds.is_empty() {
        Default::default()
    } else {
        (bounds.min.floor().as_ivec3(), bounds.max.ceil().as_ivec3())
    }
}

fn index_or_none(index: Option<u32>) -> i32 {
    index.map_or(-1, |index| index as i32)
}

impl Writer<'_> {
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
        *self.shaders[id.map_or(self.world.materials.len(), |id| id.0 as usize)].get_or_insert_with(|| {
            let shader = match id.map(|id| self.world.material(id)) {
                Some(material) => bsp::Shader {
                    name: Name::new(
                        material
                            .shader
                            .remap_shader
                            .as_deref()
                            .map_or(&material.spelling, |name| without_extension(name).as_bytes()),
                    ),
                    surface_flags: material.shader.surface_flags,
                    contents: material.shader.contents,
                },
                None => {
                    bsp::Shader { name: Name::new(b"noshader"), surface_flags: 0, contents: contents::SOLID }
                }
            };
            Span::append(&mut self.bsp.shaders, [shader]).first
        })
    }

    fn tree(&mut self) {
        let tree = &self.world.tree;
        for leaf in &tree.leaves {
            let (min, max) = whole(leaf.bounds);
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
        // The engine needs a node even where there is nothing to divide.
        let stand_in = tree.nodes.is_empty().then_some((Plane::axial(0, 0.0), [tree.root; 2], tree.bounds));
        let nodes = tree.nodes.iter().zip(bounds).map(|(node, bounds)| (node.plane, node.children, bounds));
        for (plane, children, bounds) in nodes.chain(stand_in) {
            let (plane, (min, max)) = (self.plane(plane), whole(bounds));
            let children = children.map(|child| match child {
                Child::Node(node) => node as i32,
                Child::Leaf(leaf) => -1 - leaf as i32,
            });
            self.bsp.nodes.push(bsp::Node { plane, children, min, max });
        }
    }

    fn brush(&mut self, brush: &Brush, sides: Vec<(Plane, Option<ShaderId>)>) {
        let span = Span { first: self.bsp.brush_sides.len() as i32, count: sides.len() as i32 };
        for (plane, shader) in sides {
            let side = bsp::Side { plane: self.plane(plane), shader: self.shader(shader) };
            self.bsp.brush_sides.push(side);
        }
        let shader = self.shader(Some(brush.contents));
        self.bsp.brushes.push(bsp::Brush { sides: span, shader });
    }

    fn surfaces(&mut self) {
        let surfaces = self.world.baked_surfaces();
        self.bsp.vertices.reserve(surfaces.iter().map(|surface| surface.mesh.vertices.len()).sum());
        self.bsp.surfaces.reserve(surfaces.len());
        surfaces.iter().for_each(|surface| self.surface(surface));
    }

    fn surface(&mut self, surface: &Surface) {
        let mut record = bsp::Surface {
            shader: self.shader(Some(surface.shader)),
            fog: index_or_none(surface.fog),
            kind: bsp::SURFACE_SOUP,
            lightmap: surface.lightmap.map_or(bsp::VERTEX_LIT, |page| page as i32),
            ..Zeroable::zeroed()
        };
        let (mut vertices, mut triangles) = (&surface.mesh.vertices, &surface.mesh.triangles[..]);
        match &surface.shape {
            Shape::Planar(plane) => {
                (record.kind, record.vectors[2]) = (bsp::SURFACE_PLANAR, plane.normal.as_vec3())
            }
            Shape::Patch { controls, lod_group } => {
                (record.kind, record.patch_size) =
                    (bsp::SURFACE_PATCH, [controls.width as i32, controls.height as i32]);
                (record.vectors[0], record.vectors[1]) = (lod_group.min.as_vec3(), lod_group.max.as_vec3());
                (vertices, triangles) = (&controls.points, &[]);
            }
            // The engine gives a soup no lightmap. It never culls a face that has no normal.
            Shape::Soup if surface.lightmap.is_some() => record.kind = bsp::SURFACE_PLANAR,
            Shape::Soup => {}
        }
        let vertices = vertices.iter().map(|vertex| bsp::Vertex {
            position: vertex.position.as_vec3(),
            uv: vertex.uv.as_vec2(),
            lightmap_uv: vertex.lightmap_uv,
            normal: vertex.normal,
            color: vertex.color,
        });
        record.vertices = Span::append(&mut self.bsp.vertices, vertices);
        record.indices =
            Span::append(&mut self.bsp.indices, triangles.as_flattened().iter().map(|&i| i as i32));
        self.bsp.surfaces.push(record);
    }

    fn fog(&mut self, fog: &Fog) {
        let sides = fog.brush.map(|brush| self.world.brushes[brush].bevelled()).unwrap_or_default();
        let visible_side = sides.iter().position(|(plane, _)| Some(*plane) == fog.visible_side);
        self.bsp.fogs.push(bsp::Fog {
            shader: Name::new(&self.world.material(fog.shader).spelling),
            brush: fog.brush.map_or(-1, |brush| brush as i32),
            visible_side: visible_side.map_or(-1, |side| side as i32),
        });
    }
}
