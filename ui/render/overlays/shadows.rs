//! Shadow volumes: their hulls, and the other ways of looking into them.

use super::kind::Overlay;
use super::outline::{culprit_model, outline_as_built};
use crate::analysis::shadows::{VolumeSide, facings};
use crate::geometry::{Winding, rim};
use crate::pipeline::Snapshot;
use crate::ui::render::color::{Color, Fill};
use crate::ui::render::legend::{LegendRow, heat_legend};
use crate::ui::render::sketch::Sketch;
use crate::world::Geometry;

const OUTWARD: Fill = Fill::plain(Color::rgb(150, 110, 255));
const INWARD: Fill = Fill::dotted(Color::rgb(255, 215, 90));
const EDGE: Color = Color::rgb(215, 195, 255);
const FAULT: Fill = Fill::striped(Color::rgb(255, 70, 60));
/// Hulls are faint, since several can lie behind one another.
const HULL_ALPHA: f32 = 0.22;
const FAULT_ALPHA: f32 = 0.6;

/// What the shadows overlay shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum ShadowView {
    /// Each volume's edges, with its outward and inward faces tinted apart
    #[default]
    Hulls,
    /// Only the outward faces, which darken
    Dark,
    /// Only the inward faces, which brighten again
    Light,
    /// How many volumes are stacked at each pixel
    Layers,
    /// What is left where the two passes should cancel
    Error,
}

impl ShadowView {
    pub const ALL: [Self; 5] = [Self::Hulls, Self::Dark, Self::Light, Self::Layers, Self::Error];

    pub fn title(self) -> &'static str {
        match self {
            Self::Hulls => "Hulls",
            Self::Dark => "Dark pass",
            Self::Light => "Light pass",
            Self::Layers => "Layers",
            Self::Error => "Error",
        }
    }

    pub fn about(self) -> String {
        let value = clap::ValueEnum::to_possible_value(&self);
        let help = value.as_ref().and_then(|value| value.get_help());
        help.map(|help| format!("{help}.")).unwrap_or_default()
    }

    pub fn legend(self) -> &'static [LegendRow] {
        match self {
            Self::Hulls => {
                &const {
                    [
                        LegendRow::filled(OUTWARD, "Outward face: darkens"),
                        LegendRow::filled(INWARD, "Inward face: brightens again"),
                        LegendRow::filled(FAULT, "Open, or does not cancel"),
                    ]
                }
            }
            Self::Dark | Self::Light => &[],
            Self::Layers => &const { heat_legend(["1 volume", "2 volumes", "3 volumes", "4 or more"]) },
            Self::Error => &const { heat_legend(["Off by 1 in 255", "By 2 to 4", "By 5 to 16", "By more"]) },
        }
    }
}

pub fn sketch(sketch: &mut Sketch, snapshot: &Snapshot) {
    let geometry = &snapshot.geometry;
    sketch_hulls(sketch, geometry);
    for problem in snapshot.problems.iter().filter(|problem| Overlay::Shadows.draws(problem)) {
        let model = culprit_model(geometry, problem);
        sketch.attach_to(geometry, model);
        for piece in outline_as_built(problem, model) {
            sketch.translucent(&piece, FAULT.color.alpha(FAULT_ALPHA), FAULT.pattern);
        }
    }
}

pub fn sketch_hulls(sketch: &mut Sketch, geometry: &Geometry) {
    let facings = facings(geometry);
    for (_, surface, model) in geometry.drawn_surfaces() {
        let Some(facing) = facings[surface.shader.0 as usize] else { continue };
        sketch.attach_to(geometry, model);
        let triangles: Vec<Winding> = surface
            .mesh
            .all_corners()
            .map(|corners| Winding::from_iter(corners).moved(model.origin))
            .collect();
        let fill = if facing == VolumeSide::Outward { OUTWARD } else { INWARD };
        let color = fill.color.alpha(HULL_ALPHA);
        let cull = geometry.material(surface.shader).drawn().cull;
        for triangle in &triangles {
            if cull.shows(true) {
                sketch.tint(triangle, color, fill.pattern);
            }
            if cull.shows(false) {
                sketch.tint(&triangle.reversed(), color, fill.pattern);
            }
        }
        if facing == VolumeSide::Outward {
            for (from, to) in rim(&triangles) {
                sketch.hairline(from, to, EDGE);
            }
        }
    }
}
