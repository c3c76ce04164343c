//! The openings between clusters.

use super::{Key, Swatch};
use crate::ui::render::sketch::{Color, Pattern, Sketch};
use crate::world::{CutKind, PortalKind, World};

const PLAIN: Color = Color::rgb(90, 210, 255);
const BLOCK: Color = Color::rgb(170, 170, 190);
const HINT: Color = Color::rgb(255, 225, 60);
const AREA: Color = Color::rgb(255, 110, 220);

pub const LEGEND: &[Key] = &[
    Key(Swatch::Fill(Pattern::Plain), PLAIN, "Portal from a brush face"),
    Key(Swatch::Outline, BLOCK, "Portal from the block grid"),
    Key(Swatch::Fill(Pattern::Striped), HINT, "Portal from a hint"),
    Key(Swatch::Fill(Pattern::Dotted), AREA, "Areaportal or antiportal"),
];

pub fn sketch(sketch: &mut Sketch, world: &World) {
    for portal in &world.portals {
        // Dozens of portals can lie behind one another, so the common kind is very faint.
        let (color, fill) = match portal.kind {
            PortalKind::Plain if portal.cut.is_some_and(|cut| cut.kind == CutKind::Block) => (BLOCK, None),
            PortalKind::Plain => (PLAIN, Some((0.035, Pattern::Plain))),
            PortalKind::Hint => (HINT, Some((0.2, Pattern::Striped))),
            PortalKind::Areaportal | PortalKind::Antiportal => (AREA, Some((0.45, Pattern::Dotted))),
        };
        if let Some((alpha, pattern)) = fill {
            sketch.veil(&portal.winding, color.alpha(alpha), pattern);
        }
        sketch.hairline_around(&portal.winding, color.alpha(0.5));
    }
}
