//! The colours of clusters, and surfaces cut at their borders.

use glam::DVec3;

use super::detail::takes_tint;
use crate::geometry::{Winding, tolerance, triangle_normal};
use crate::ui::render::color::{Color, Fill, Pattern};
use crate::ui::render::legend::{LegendRow, Swatch};
use crate::world::{ClusterId, Geometry, Model, Surface};

pub const LEGEND: &[LegendRow] = &[
    LegendRow::new(Swatch::Rainbow(Pattern::Dotted), Color::WHITE, "The camera's cluster"),
    LegendRow::new(Swatch::Rainbow(Pattern::Plain), Color::WHITE, "Drawn from there (its PVS)"),
    LegendRow::filled(Fill::striped(Color::rgb(110, 110, 110)), "Hidden by vis"),
];

/// The golden ratio, in turns. It keeps clusters with close numbers far apart in hue.
const HUE_STEP: f64 = 0.618_033_988_75;
/// Saturation takes three values in turn, to tell apart clusters whose hues are close.
const MIN_SATURATION: f32 = 0.55;
const SATURATION_STEP: f32 = 0.12;

pub fn cluster_color(cluster: ClusterId) -> Color {
    let hue = (f64::from(cluster) * HUE_STEP).fract() as f32;
    let saturation = MIN_SATURATION + SATURATION_STEP * (cluster % 3) as f32;
    let [red, green, blue] =
        egui::ecolor::rgb_from_hsv((hue, saturation, 1.0)).map(|channel| (channel * 255.0) as u8);
    Color::rgb(red, green, blue)
}

/// Visits each piece of a surface with the cluster that it is in and its normal. A surface that takes
/// no tint has no pieces.
pub fn carve_by_cluster(
    geometry: &Geometry,
    surface: &Surface,
    model: &Model,
    mut visit: impl FnMut(ClusterId, Winding, DVec3),
) {
    if !takes_tint(geometry.material(surface.shader)) {
        return;
    }
    let subtree = geometry.tree.enclosing(surface.mesh.bounds().moved(model.origin));
    for corners in surface.mesh.all_corners() {
        let triangle = corners.into_iter().map(|corner| corner + model.origin).collect();
        let normal = triangle_normal(corners).normalize_or_zero();
        geometry.tree.carve(subtree, triangle, Some(normal), tolerance::VERTEX_GRID, |leaf, piece| {
            if let Some(cluster) = geometry.tree.leaf(leaf).cluster {
                visit(cluster, piece, normal);
            }
        });
    }
}
