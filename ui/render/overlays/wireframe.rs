//! The edges of every drawn triangle.

use super::{Key, Swatch};
use crate::ui::render::sketch::{Color, Sketch};
use crate::world::World;

/// Neither light nor dark, so that it shows on any texture.
const EDGE: Color = Color::rgb(0, 215, 160).alpha(0.8);

pub const LEGEND: &[Key] = &[Key(Swatch::Outline, EDGE, "Triangle edges")];

pub fn sketch(sketch: &mut Sketch, world: &World) {
    let mut edges = Vec::new();
    for (_, surface, model) in world.drawn_surfaces() {
        sketch.ride(world, model);
        edges.clear();
        edges.extend(
            surface
                .mesh
                .triangles
                .iter()
                .flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)])
                .map(|(a, b)| (a.min(b), a.max(b))),
        );
        edges.sort_unstable();
        edges.dedup();
        let place = |vertex: u32| surface.mesh.vertices[vertex as usize].position + model.origin;
        edges.iter().for_each(|&(a, b)| sketch.hairline(place(a), place(b), EDGE));
    }
}
