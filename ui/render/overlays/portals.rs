//! The openings between clusters.

use crate::ui::render::color::{Color, Fill};
use crate::ui::render::legend::{LegendRow, Swatch};
use crate::ui::render::sketch::Sketch;
use crate::world::{CutKind, Geometry, PortalKind};

const PLAIN: Fill = Fill::plain(Color::rgb(90, 210, 255));
const BLOCK: Color = Color::rgb(170, 170, 190);
const HINT: Fill = Fill::striped(Color::rgb(255, 225, 60));
const AREA: Fill = Fill::dotted(Color::rgb(255, 110, 220));

/// Dozens of portals can lie behind one another, so the common kind is very faint.
const PLAIN_ALPHA: f32 = 0.035;
const HINT_ALPHA: f32 = 0.2;
const AREA_ALPHA: f32 = 0.45;
const EDGE_ALPHA: f32 = 0.5;

pub const LEGEND: &[LegendRow] = &[
    LegendRow::filled(PLAIN, "Portal from a brush face"),
    LegendRow::new(Swatch::Outline, BLOCK, "Portal from the block grid"),
    LegendRow::filled(HINT, "Portal from a hint"),
    LegendRow::filled(AREA, "Areaportal or antiportal"),
];

pub fn sketch(sketch: &mut Sketch, geometry: &Geometry) {
    for portal in &geometry.portals {
        let (fill, alpha) = match portal.kind {
            PortalKind::Plain if portal.cut.is_some_and(|cut| cut.kind == CutKind::Block) => {
                sketch.hairline_around(&portal.winding, BLOCK.alpha(EDGE_ALPHA));
                continue;
            }
            PortalKind::Plain => (PLAIN, PLAIN_ALPHA),
            PortalKind::Hint => (HINT, HINT_ALPHA),
            PortalKind::Areaportal | PortalKind::Antiportal => (AREA, AREA_ALPHA),
        };
        sketch.translucent(&portal.winding, fill.color.alpha(alpha), fill.pattern);
        sketch.hairline_around(&portal.winding, fill.color.alpha(EDGE_ALPHA));
    }
}
