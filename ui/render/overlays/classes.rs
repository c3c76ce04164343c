//! Brushes tinted by what solid, trans and nodraw make of them.

use super::{Key, Swatch};
use crate::problem::Source;
use crate::ui::render::sketch::{Color, Pattern, Sketch};
use crate::world::{BrushClass, World};

/// In the order of `BrushClass`. The three that are probably mistakes are striped.
pub const LEGEND: &[Key] = &[
    Key(Swatch::Fill(Pattern::Plain), Color::rgb(150, 155, 170), "Wall"),
    Key(Swatch::Fill(Pattern::Plain), Color::rgb(70, 200, 255), "Window"),
    Key(Swatch::Fill(Pattern::Striped), Color::rgb(255, 220, 60), "Invisible wall"),
    Key(Swatch::Fill(Pattern::Dotted), Color::rgb(255, 130, 200), "Caulk"),
    Key(Swatch::Fill(Pattern::Dotted), Color::rgb(80, 220, 100), "Vines, water"),
    Key(Swatch::Outline, Color::rgb(170, 130, 255), "Clip, hint, trigger, ladder"),
    Key(Swatch::Fill(Pattern::Striped), Color::rgb(255, 130, 40), "Illusionary wall"),
    Key(Swatch::Fill(Pattern::Striped), Color::rgb(255, 60, 60), "Trigger that blocks vis"),
];

pub fn sketch(sketch: &mut Sketch, world: &World) {
    for (brush, model) in world.placed_brushes().filter(|(brush, _)| matches!(brush.source, Source::Brush(_)))
    {
        let class = if world.is_trigger(model) { BrushClass::Tool } else { brush.class(&world.materials) };
        let Key(swatch, color, _) = LEGEND[class as usize];
        sketch.ride(world, model);
        for side in &brush.sides {
            let face = side.winding.moved(model.origin);
            match swatch {
                // The backs of the outer walls would hide the map from outside.
                _ if model.entity == 0 && !world.borders_cluster(side) => continue,
                Swatch::Fill(pattern) => {
                    sketch.tint(&face, color.shaded(side.plane.normal).alpha(0.5), pattern)
                }
                _ => {}
            }
            if class != BrushClass::Wall {
                sketch.hairline_around(&face, color);
            }
        }
    }
}
