//! Structural faces against everything that vis ignores.

use rustc_hash::FxHashSet;

use crate::assets::Material;
use crate::game::Parms;
use crate::geometry::{triangle_middle, triangle_normal};
use crate::problem::Source;
use crate::ui::render::color::{Color, Fill};
use crate::ui::render::legend::LegendRow;
use crate::ui::render::sketch::Sketch;
use crate::world::{Geometry, Shape};

const STRUCTURAL: Fill = Fill::plain(Color::rgb(70, 140, 255));
const DETAIL: Fill = Fill::striped(Color::rgb(255, 170, 40));
const OTHER: Fill = Fill::dotted(Color::rgb(110, 230, 140));
const TINT_ALPHA: f32 = 0.5;
const SKY_TINT_ALPHA: f32 = 0.25;

/// The engine's `sort opaque`. Shaders that sort later are blended.
const SORT_OPAQUE: f32 = 3.0;
/// How far behind a face its leaf is looked up, in map units.
const PROBE_DEPTH: f64 = 0.5;

pub const LEGEND: &[LegendRow] = &[
    LegendRow::filled(STRUCTURAL, "Structural: seals, blocks vis"),
    LegendRow::filled(DETAIL, "Detail brush"),
    LegendRow::filled(OTHER, "Patch, model or brush entity"),
];

/// Flames and glows are mostly clear, and a tint would turn them into solid cards.
pub fn takes_tint(material: &Material) -> bool {
    material.drawn().sort_order() <= SORT_OPAQUE
        || (material.is(Parms::SOLID | Parms::LIQUID) && !material.is(Parms::AUTOSPRITE))
}

pub fn sketch(sketch: &mut Sketch, geometry: &Geometry) {
    let world_brushes = &geometry.brushes[geometry.models[0].brushes.clone()];
    let sealing: FxHashSet<_> =
        world_brushes.iter().filter(|brush| brush.seals()).filter_map(|brush| brush.source.brush()).collect();
    for (_, surface, model) in geometry.drawn_surfaces() {
        let material = geometry.material(surface.shader);
        if !takes_tint(material) {
            continue;
        }
        sketch.attach_to(geometry, model);
        let alpha = if material.is(Parms::SKY) { SKY_TINT_ALPHA } else { TINT_ALPHA };
        for (corners, source) in surface.mesh.all_corners().zip(&surface.sources) {
            let fill = match source {
                Source::Side(brush, _) if sealing.contains(brush) => STRUCTURAL,
                Source::Side(..) if model.entity == 0 => DETAIL,
                // A compiled map does not say, but a structural face has an opaque leaf behind it.
                Source::Surface(_)
                    if model.entity == 0
                        && let Shape::Planar(plane) = surface.shape =>
                {
                    let behind = triangle_middle(corners) - plane.normal * PROBE_DEPTH;
                    if geometry.cluster_at(behind).is_none() { STRUCTURAL } else { DETAIL }
                }
                _ => OTHER,
            };
            let color = fill.color.shaded(triangle_normal(corners).normalize_or_zero()).alpha(alpha);
            sketch.tint(&corners.map(|corner| corner + model.origin), color, fill.pattern);
        }
    }
}
