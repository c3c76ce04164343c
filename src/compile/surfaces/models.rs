//! Bakes each `misc_model` into surfaces, and into clip brushes where it asks for them.

use rayon::prelude::*;

use super::merge::split_to_fit;
use super::shading::finish_uvs;
use crate::assets::{Level, Placed};
use crate::compile::brushes::clip_brush;
use crate::formats::bsp::{MOST_PLANAR_VERTICES, MOST_SURFACE_VERTICES};
use crate::formats::shader::{Parms, contents};
use crate::geometry::{Bounds, Groups, Mesh, triangle_normal};
use crate::problem::Source;
use crate::world::{Brush, Shape, Surface};

const CLIP: u32 = 2;
const COLOR_TO_ALPHA: u32 = 32;

pub fn bake(level: &Level, models: &[&Placed]) -> (Vec<Surface>, Vec<Brush>) {
    let (surfaces, brushes): (Vec<_>, Vec<_>) =
        models.par_iter().map(|placed| bake_one(level, placed)).unzip();
    (surfaces.into_iter().flatten().collect(), brushes.into_iter().flatten().collect())
}

fn bake_one(level: &Level, placed: &Placed) -> (Vec<Surface>, Vec<Brush>) {
    let keys = &level.map.entity(placed.entity).keys;
    let (clip, color_to_alpha) = (keys.has_spawnflag(CLIP), keys.has_spawnflag(COLOR_TO_ALPHA));
    let (mut surfaces, mut brushes) = (Vec::new(), Vec::new());
    for ((node, part), &shader) in placed.asset.model.parts().zip(&placed.shaders) {
        let (material, source) = (level.material(shader), Source::Model { entity: placed.entity, node });
        let mut mesh = part.mesh.clone().placed(placed.world_from_model);
        if !Bounds::WORLD.encloses(&mesh.bounds()) {
            continue;
        }
        let blocks = material.shader.contents & (contents::SOLID | contents::PLAYER_CLIP) != 0;
        if (clip && blocks || material.is(Parms::CLIP_MODEL)) && placed.asset.is_baked[node as usize] {
            brushes.extend(
                mesh.all_corners()
                    .filter_map(|corners| clip_brush(corners, shader, material.shader.parms, source)),
            );
        }
        if material.is(Parms::NODRAW) {
            continue;
        }
        if color_to_alpha {
            for vertex in &mut mesh.vertices {
                let [red, green, blue, _] = vertex.color.map(f32::from);
                vertex.color = [255, 255, 255, (0.299 * red + 0.587 * green + 0.114 * blue).round() as u8];
            }
        }
        finish_uvs(material, &mut mesh.vertices);
        let is_lightmapped = level.is_lightmapped(source, shader);
        for mesh in if is_lightmapped { islands(&mesh) } else { vec![mesh] } {
            let sources = vec![source; mesh.triangles.len()];
            let most = if is_lightmapped { MOST_PLANAR_VERTICES } else { MOST_SURFACE_VERTICES };
            split_to_fit(
                Surface { shader, fog: None, lightmap: None, shape: Shape::Soup, mesh, sources },
                most,
                &mut surfaces,
            );
        }
    }
    (surfaces, brushes)
}

/// The parts of a mesh that hang together and face along one axis, so that a lightmap can be projected on each.
fn islands(mesh: &Mesh) -> Vec<Mesh> {
    let groups = Groups::sharing(mesh.all_corners().map(|corners| {
        let normal = triangle_normal(corners);
        let axis = normal.abs().max_position();
        corners.map(|corner| (axis, normal[axis] > 0.0, (corner * 8.0).round().as_ivec3()))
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
