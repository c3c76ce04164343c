//! Structural faces against everything that vis ignores.

use rustc_hash::FxHashSet;

use super::{Key, Swatch};
use crate::assets::Material;
use crate::formats::shader::Parms;
use crate::geometry::{triangle_middle, triangle_normal};
use crate::problem::Source;
use crate::ui::render::sketch::{Color, Pattern, Sketch};
use crate::world::{Shape, World};

const STRUCTURAL: (Color, Pattern) = (Color::rgb(70, 140, 255), Pattern::Plain);
const DETAIL: (Color, Pattern) = (Color::rgb(255, 170, 40), Pattern::Striped);
const OTHER: (Color, Pattern) = (Color::rgb(110, 230, 140), Pattern::Dotted);

pub const LEGEND: &[Key] = &[
    Key(Swatch::Fill(STRUCTURAL.1), STRUCTURAL.0, "Structural: seals, blocks vis"),
    Key(Swatch::Fill(DETAIL.1), DETAIL.0, "Detail brush"),
    Key(Swatch::Fill(OTHER.1), OTHER.0, "Patch, model or brush entity"),
];

/// Flames and glows are mostly clear, and a tint would turn them into solid cards.
pub fn takes_tint(material: &Material) -> bool {
    material.drawn().sort_order() <= 3.0
        || material.is(Parms::SOLID | Parms::LIQUID) && !material.is(Parms::AUTOSPRITE)
}

pub fn sketch(sketch: &mut Sketch, world: &World) {
    let own = &world.brushes[world.models[0].brushes.clone()];
    let sealing: FxHashSet<_> =
        own.iter().filter(|brush| brush.seals()).map(|brush| brush.source.brush()).collect();
    for (_, surface, model) in
        world.drawn_surfaces().filter(|(_, surface, _)| takes_tint(world.material(surface.shader)))
    {
        sketch.ride(world, model);
        let strength = if world.material(surface.shader).is(Parms::SKY) { 0.25 } else { 0.5 };
        for (corners, source) in surface.mesh.all_corners().zip(&surface.sources) {
            let (color, pattern) = match source {
                Source::Side(id, _) if sealing.contains(&Some(*id)) => STRUCTURAL,
                Source::Side(..) if model.entity == 0 => DETAIL,
                // A compiled map does not say, but a structural face has an opaque leaf behind it.
                Source::Surface(_)
                    if model.entity == 0
                        && let Shape::Planar(plane) = surface.shape =>
                {
                    let behind = triangle_middle(corners) - plane.normal * 0.5;
                    if world.cluster_at(behind).is_none() { STRUCTURAL } else { DETAIL }
                }
                _ => OTHER,
            };
            let color = color.shaded(triangle_normal(corners).normalize_or_zero()).alpha(strength);
            sketch.tint(&corners.map(|corner| corner + model.origin), color, pattern);
        }
    }
}
