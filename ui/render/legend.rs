//! The rows of an overlay's legend.

use super::color::{Color, Fill, HEAT_COLORS, Pattern};

pub struct LegendRow {
    pub swatch: Swatch,
    pub color: Color,
    pub text: &'static str,
}

/// The shape of the sample that stands beside a row's text.
#[derive(Clone, Copy)]
pub enum Swatch {
    Fill(Pattern),
    /// For things that each have a different colour.
    Rainbow(Pattern),
    Outline,
    Line,
    Arrow,
    Diamond,
}

impl LegendRow {
    pub const fn new(swatch: Swatch, color: Color, text: &'static str) -> Self {
        Self { swatch, color, text }
    }

    pub(super) const fn filled(fill: Fill, text: &'static str) -> Self {
        Self::new(Swatch::Fill(fill.pattern), fill.color, text)
    }
}

/// `heat` in `frame.wgsl` has the same patterns.
pub const fn heat_legend(texts: [&'static str; 4]) -> [LegendRow; 4] {
    [
        LegendRow::filled(Fill::plain(HEAT_COLORS[0]), texts[0]),
        LegendRow::filled(Fill::plain(HEAT_COLORS[1]), texts[1]),
        LegendRow::filled(Fill::dotted(HEAT_COLORS[2]), texts[2]),
        LegendRow::filled(Fill::striped(HEAT_COLORS[3]), texts[3]),
    ]
}
