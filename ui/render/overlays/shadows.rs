//! Shadow volumes: their hulls, and the other ways of looking into them.

use super::{Key, Overlay, Swatch};
use crate::analysis::shadows::{VolumeSide, facings};
use crate::geometry::{Winding, rim};
use crate::ui::render::sketch::{Color, Pattern, Sketch};
use crate::worker::Snapshot;
use crate::world::World;

const OUTWARD: (Color, Pattern) = (Color::rgb(150, 110, 255), Pattern::Plain);
const INWARD: (Color, Pattern) = (Color::rgb(255, 215, 90), Pattern::Dotted);
const EDGE: Color = Color::rgb(215, 195, 255);
const FAULT: (Color, Pattern) = (Color::rgb(255, 70, 60), Pattern::Striped);

/// The steps of a heat map, the coolest first.
pub const HEAT: [Color; 4] =
    [Color::rgb(50, 90, 220), Color::rgb(40, 190, 150), Color::rgb(255, 215, 60), Color::rgb(255, 90, 60)];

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

pub const fn heat_legend([a, b, c, d]: [&'static str; 4]) -> [Key; 4] {
    [
        Key(Swatch::Fill(Pattern::Plain), HEAT[0], a),
        Key(Swatch::Fill(Pattern::Plain), HEAT[1], b),
        Key(Swatch::Fill(Pattern::Dotted), HEAT[2], c),
        Key(Swatch::Fill(Pattern::Striped), HEAT[3], d),
    ]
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
        value.as_ref().and_then(|value| value.get_help()).map(|help| format!("{help}.")).unwrap_or_default()
    }

    pub fn legend(self) -> &'static [Key] {
        match self {
            Self::Hulls => &[
                Key(Swatch::Fill(OUTWARD.1), OUTWARD.0, "Outward face: darkens"),
                Key(Swatch::Fill(INWARD.1), INWARD.0, "Inward face: brightens again"),
                Key(Swatch::Fill(FAULT.1), FAULT.0, "Open, or does not cancel"),
            ],
            Self::Dark | Self::Light => &[],
            Self::Layers => &const { heat_legend(["1 volume", "2 volumes", "3 volumes", "4 or more"]) },
            Self::Error => &const { heat_legend(["Off by 1 in 255", "By 2 to 4", "By 5 to 16", "By more"]) },
        }
    }
}

pub fn sketch(sketch: &mut Sketch, snapshot: &Snapshot) {
    let world = &snapshot.world;
    sketch_hulls(sketch, world);
    for problem in snapshot.problems.iter().filter(|problem| Overlay::Shadows.draws(problem)) {
        let model = problem.culprit.map_or(&world.models[0], |culprit| world.model_of(culprit));
        sketch.ride(world, model);
        for piece in &problem.outline {
            let built = super::as_built(piece, model, problem);
            sketch.veil(&built, FAULT.0.alpha(0.6), FAULT.1);
        }
    }
}

pub fn sketch_hulls(sketch: &mut Sketch, world: &World) {
    let facings = facings(world);
    for (_, surface, model) in world.drawn_surfaces() {
        let Some(facing) = facings[surface.shader.0 as usize] else { continue };
        sketch.ride(world, model);
        let triangles =
            surface.mesh.all_corners().map(|corners| Winding::from_iter(corners).moved(model.origin));
        let triangles: Vec<Winding> = triangles.collect();
        let (color, pattern) = if facing == VolumeSide::Outward { OUTWARD } else { INWARD };
        for (triangle, from_front) in
            triangles.iter().flat_map(|triangle| [(triangle, true), (triangle, false)])
        {
            if world.material(surface.shader).drawn().cull.shows(from_front) {
                let shown = if from_front { triangle.clone() } else { triangle.reversed() };
                sketch.tint(&shown, color.alpha(0.22), pattern);
            }
        }
        if facing == VolumeSide::Outward {
            rim(&triangles).for_each(|(from, to)| sketch.hairline(from, to, EDGE));
        }
    }
}
