//! What vis costs: the heat map's steps, what is drawn for nothing, and why something is drawn.

use super::shadows::heat_legend;
use super::{Key, Swatch};
use crate::analysis::why::Why;
use crate::geometry::Bounds;
use crate::ui::render::sketch::{Color, Pattern, Sketch};
use crate::world::World;

const HIDDEN: Color = Color::rgb(255, 90, 70);
const PORTAL: Color = Color::rgb(90, 210, 255);
const BEAM: Color = Color::rgb(255, 225, 60);
const LINE: Color = Color::rgb(110, 255, 140);

pub const COST_LEGEND: &[Key] =
    &heat_legend(["Under 40% of the worst cluster's triangles", "40 to 60%", "60 to 80%", "Over 80%"]);

pub const HIDDEN_LEGEND: &[Key] =
    &[Key(Swatch::Fill(Pattern::Striped), HIDDEN, "Drawn, and hidden from this spot")];

pub const WHY_LEGEND: &[Key] = &[
    Key(Swatch::Outline, PORTAL, "Portals on the way"),
    Key(Swatch::Fill(Pattern::Dotted), BEAM, "What is left of the view"),
    Key(Swatch::Arrow, LINE, "A sight line"),
    Key(Swatch::Fill(Pattern::Striped), HIDDEN, "Where the beam dies"),
];

/// As [`COST_LEGEND`] says.
pub fn heat_step(triangles: usize, worst: usize) -> u8 {
    (triangles * 5 / worst.max(1)).clamp(1, 4) as u8 - 1
}

pub fn sketch_hidden(world: &World, hidden: &[usize]) -> Sketch {
    let mut sketch = Sketch::default();
    for (_, surface, model) in
        world.drawn_surfaces().filter(|(index, ..)| hidden.binary_search(index).is_ok())
    {
        sketch.ride(world, model);
        for corners in surface.mesh.all_corners() {
            sketch.x_ray(&corners.map(|corner| corner + model.origin), HIDDEN.alpha(0.3), Pattern::Striped);
        }
    }
    sketch
}

pub fn sketch_why(why: &Why) -> Sketch {
    let mut sketch = Sketch::default();
    why.portals.iter().for_each(|portal| sketch.line_around(portal, PORTAL, 1.2));
    for beam in &why.beams {
        sketch.veil(beam, BEAM.alpha(0.16), Pattern::Dotted);
        sketch.line_around(beam, BEAM, 1.5);
    }
    if let Some(portal) = &why.missed {
        sketch.veil(portal, HIDDEN.alpha(0.5), Pattern::Striped);
        sketch.line_around(portal, HIDDEN, 3.0);
    }
    if let Some(line) = why.sight_line {
        sketch.path(&line, LINE);
        Bounds::point(line[0]).grown(3.0).faces().iter().for_each(|face| sketch.line_around(face, LINE, 1.5));
    }
    sketch
}
