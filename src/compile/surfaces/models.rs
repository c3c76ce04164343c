//! Bakes each `misc_model` into surfaces, and into clip brushes where it asks for them.

use rayon::prelude::*;

use super::merge::split_to_fit;
use super::shading::finish_uvs;
use crate::assets::{Level, Placed};
use crate::compile::brushes::clip_brush;
use crate::formats::bsp::MOST_SURFACE_VERTICES;
use crate::formats::shader::{Parms, contents};
use crate::geometry::{Bounds, Mesh};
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
    for ((node, part), &shader) in placed.model.parts().zip(&placed.shaders) {
        let (material, source) = (level.material(shader), Source::Model { entity: placed.entity, node });
        let mut mesh = transformed(&part.mesh, placed);
        if !Bounds::WORLD.encloses(&mesh.bounds()) {
            continue;
        }
        let blocks = material.shader.contents & (contents::SOLID | contents::PLAYER_CLIP) != 0;
        if clip && blocks || material.is(Parms::CLIP_MODEL) {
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
        let sources = vec![source; mesh.triangles.len()];
        split_to_fit(
            Surface { shader, fog: None, lightmap: None, shape: Shape::Soup, mesh, sources },
            MOST_SURFACE_VERTICES,
            &mut surfaces,
        );
    }
    (surfaces, brushes)
}

fn transformed(mesh: &Mesh, placed: &Placed) -> Mesh {
    let mut mesh = mesh.clone();
    let matrix = placed.world_from_model.matrix3;
    let for_normals =
        if matrix.determinant() == 0.0 { matrix } else { matrix.inverse().transpose() }.as_mat3();
    for vertex in &mut mesh.vertices {
        vertex.position = placed.world_from_model.transform_point3(vertex.position);
        vertex.normal = (for_normals * vertex.normal).normalize_or(glam::Vec3::Z);
    }
    // A mirror image is inside out.
    if matrix.determinant() < 0.0 {
        mesh.reverse_triangles();
    }
    mesh
}
