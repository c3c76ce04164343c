//! The box and the clouds that are drawn, about the eye, wherever a sky surface shows.

use glam::{DVec2, DVec3, Vec3};

use super::passes::Pass;
use crate::formats::shader::{Cull, ShaderStage, Sky, Texture, sky_box_images};
use crate::geometry::{Mesh, Vertex};

/// Half the width of the sky box, in world units. Any size would do, since sky is drawn behind everything.
const BOX_RADIUS: f64 = 1024.0;
/// Clouds lie on a sphere around a planet of this radius, on top of which the eye stands.
const PLANET_RADIUS: f64 = 4096.0;
/// The cells along each edge of a side of the cloud box, as in the engine.
const CLOUD_GRID: u32 = 8;

/// Meshes about the eye, each with its passes. `stages` are the passes of the sky's shader.
pub fn sky_layers(sky: &Sky, stages: &[Pass]) -> Vec<(Mesh, Vec<Pass>)> {
    let images = sky.outer_box.iter().flat_map(|name| sky_box_images(name));
    let sides = images.enumerate().map(|(side, image)| {
        let stage = ShaderStage { texture: Texture::image(&image, true), ..ShaderStage::default() };
        (grid(side..side + 1, 1, |uv, _| uv), vec![Pass::plain(stage)])
    });
    let height = f64::from(sky.cloud_height);
    // The bottom side has no clouds.
    let clouds = grid(0..5, CLOUD_GRID, |_, direction| {
        let rise = PLANET_RADIUS * direction.z;
        let distance = (rise * rise + height * (2.0 * PLANET_RADIUS + height)).sqrt() - rise;
        (direction * distance + DVec3::Z * PLANET_RADIUS).normalize().truncate().map(f64::acos)
    });
    let stages = stages.iter().map(|pass| Pass { cull: Cull::ShowBoth, ..pass.clone() });
    sides.chain([(clouds, stages.collect())]).collect()
}

/// Some sides of the box, in the order of [`sky_box_images`]. `uv` gets a place on a side and its direction.
fn grid(sides: std::ops::Range<usize>, cells: u32, uv: impl Fn(DVec2, DVec3) -> DVec2) -> Mesh {
    let mut mesh = Mesh::default();
    for side in sides {
        for (row, column) in (0..=cells).flat_map(|row| (0..=cells).map(move |column| (row, column))) {
            let place = DVec2::new(column.into(), row.into()) / f64::from(cells);
            let a = 2.0 * place.x - 1.0;
            let b = 1.0 - 2.0 * place.y;
            let points =
                [[1.0, -a, b], [-1.0, a, b], [a, 1.0, b], [-a, -1.0, b], [-b, -a, 1.0], [b, -a, -1.0]];
            let point = DVec3::from(points[side]);
            let vertex = mesh.vertices.len() as u32;
            mesh.vertices.push(Vertex::new(point * BOX_RADIUS, uv(place, point.normalize()), Vec3::Z));
            if row < cells && column < cells {
                let below = vertex + cells + 1;
                mesh.triangles.extend([[vertex, vertex + 1, below], [below, vertex + 1, below + 1]]);
            }
        }
    }
    mesh
}
