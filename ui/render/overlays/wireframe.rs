//! The edges of every drawn triangle.

use crate::ui::render::color::Color;
use crate::ui::render::legend::{LegendRow, Swatch};
use crate::ui::render::sketch::Sketch;
use crate::world::Geometry;

/// Neither light nor dark, so that it shows on any texture.
const EDGE: Color = Color::rgb(0, 215, 160).alpha(0.8);

pub const LEGEND: &[LegendRow] = &[LegendRow::new(Swatch::Outline, EDGE, "Triangle edges")];

pub fn sketch(sketch: &mut Sketch, geometry: &Geometry) {
    let mut edges = Vec::new();
    for (_, surface, model) in geometry.drawn_surfaces() {
        // An edge that two triangles share is drawn once.
        edges.clear();
        for &[a, b, c] in &surface.mesh.triangles {
            edges.extend([(a, b), (b, c), (c, a)].map(|(from, to)| (from.min(to), from.max(to))));
        }
        edges.sort_unstable();
        edges.dedup();

        sketch.attach_to(geometry, model);
        let position = |vertex: u32| surface.mesh.vertices[vertex as usize].position + model.origin;
        for &(from, to) in &edges {
            sketch.hairline(position(from), position(to), EDGE);
        }
    }
}
