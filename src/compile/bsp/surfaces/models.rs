//! Bakes each `misc_model` into surfaces, and into clip brushes where it asks for them.

use rayon::prelude::*;

use super::merge::split_to_fit;
use super::shading::finish_uvs;
use crate::assets::{BspInput, PlacedModel};
use crate::compile::bsp::brushes::clip_brush;
use crate::game::Parms;
use crate::geometry::{Bounds, Groups, Mesh, triangle_normal};
use crate::problem::Source;
use crate::world::{Brush, Shape, Surface};

/// Triangles of an island are joined at corners in one cell of a grid that has this many to a world unit.
const WELD_CELLS_PER_UNIT: f64 = 8.0;

#[derive(Default)]
pub struct BakedModels {
    pub surfaces: Vec<Surface>,
    pub clip_brushes: Vec<Brush>,
}

pub fn bake(input: &BspInput, models: &[&PlacedModel]) -> BakedModels {
    let each: Vec<BakedModels> = models.par_iter().map(|placed| bake_one(input, placed)).collect();
    let mut all = BakedModels::default();
    for baked in each {
        all.surfaces.extend(baked.surfaces);
        all.clip_brushes.extend(baked.clip_brushes);
    }
    all
}

fn bake_one(input: &BspInput, placed: &PlacedModel) -> BakedModels {
    let keys = &placed.keys;
    let limits = &input.game.limits;
    let mut surfaces = Vec::new();
    let mut clip_brushes = Vec::new();
    for ((node, part), &shader) in placed.asset.model.parts().zip(&placed.shaders) {
        let material = input.material(shader);
        let source = Source::Model { entity: placed.entity, node };
        let mut mesh = part.mesh.clone().placed(keys.world_from_model);
        if !Bounds::WORLD.encloses(&mesh.bounds()) {
            continue;
        }
        let blocks_players = material.is(Parms::SOLID | Parms::PLAYER_CLIP);
        let is_clipped = (keys.is_clipped && blocks_players) || material.is(Parms::CLIP_MODEL);
        if is_clipped && placed.asset.is_baked[node as usize] {
            let clip = |corners| clip_brush(corners, shader, material.shader.parms, source);
            clip_brushes.extend(mesh.all_corners().filter_map(clip));
        }
        if material.is(Parms::NODRAW) {
            continue;
        }
        if keys.turns_color_to_alpha {
            for vertex in &mut mesh.vertices {
                vertex.color = [255, 255, 255, luma(vertex.color)];
            }
        }
        finish_uvs(material, &mut mesh.vertices);
        let is_lightmapped = keys.is_lightmapped && material.shader.takes_lightmap();
        let max_vertices = if is_lightmapped {
            limits.vertices_per_lightmapped_surface
        } else {
            limits.vertices_per_surface
        };
        let meshes = if is_lightmapped { islands(&mesh) } else { vec![mesh] };
        for mesh in meshes {
            let sources = vec![source; mesh.triangles.len()];
            let surface = Surface { shader, fog: None, shape: Shape::Soup, mesh, sources };
            split_to_fit(surface, max_vertices, limits.triangles_per_surface, &mut surfaces);
        }
    }
    BakedModels { surfaces, clip_brushes }
}

/// A colour's brightness, by the weights of Rec. 601.
fn luma(color: [u8; 4]) -> u8 {
    let [red, green, blue, _] = color.map(f32::from);
    (0.299 * red + 0.587 * green + 0.114 * blue).round() as u8
}

/// The parts of a mesh that hang together and face along one axis, so that a lightmap can be projected on each.
fn islands(mesh: &Mesh) -> Vec<Mesh> {
    let groups = Groups::sharing(mesh.all_corners().map(|corners| {
        let normal = triangle_normal(corners);
        let axis = normal.abs().max_position();
        corners.map(|corner| (axis, normal[axis] > 0.0, (corner * WELD_CELLS_PER_UNIT).round().as_ivec3()))
    }));
    let island = |members: Vec<usize>| {
        let mut used: Vec<u32> = members.iter().flat_map(|&triangle| mesh.triangles[triangle]).collect();
        used.sort_unstable();
        used.dedup();
        let renumbered = |&triangle: &usize| {
            mesh.triangles[triangle].map(|vertex| used.partition_point(|&other| other < vertex) as u32)
        };
        Mesh {
            vertices: used.iter().map(|&vertex| mesh.vertices[vertex as usize]).collect(),
            triangles: members.iter().map(renumbered).collect(),
        }
    };
    groups.into_iter().map(island).collect()
}
