//! LOD dummies, and the planes at which one container switches. Levels are tinted as they are drawn.

use glam::DVec3;
use rustc_hash::FxHashMap;

use crate::scene::{Focus, Vantage, view_distance};
use crate::ui::render::color::{Color, Fill};
use crate::ui::render::legend::{LegendRow, Swatch};
use crate::ui::render::sketch::Sketch;
use crate::world::Geometry;

/// By level, the nearest first. Further levels start again.
pub const LEVEL_COLORS: [Color; 5] = [
    Color::rgb(70, 210, 110),
    Color::rgb(255, 205, 60),
    Color::rgb(255, 110, 70),
    Color::rgb(190, 110, 255),
    Color::rgb(70, 170, 255),
];

/// A dummy's marker is in proportion to its model, up to a radius in map units.
const MARKER_RADII_PER_DIAGONAL: f64 = 32.0;
const MAX_MARKER_RADIUS: f64 = 6.0;
/// The chosen container's marker is larger.
const FOCUS_MARKER_RADII_PER_RADIUS: f64 = 12.0;
const MAX_FOCUS_MARKER_RADIUS: f64 = 8.0;
/// In points.
const FOCUS_MARKER_WIDTH: f32 = 2.0;
const PLANE_FRAME_WIDTH: f32 = 1.5;

pub const LEGEND: &[LegendRow] = &[
    LegendRow::filled(Fill::plain(LEVEL_COLORS[0]), "Level 1, the nearest"),
    LegendRow::filled(Fill::plain(LEVEL_COLORS[1]), "Level 2"),
    LegendRow::filled(Fill::plain(LEVEL_COLORS[2]), "Level 3"),
    LegendRow::new(Swatch::Outline, Color::WHITE, "Where a level ends"),
    LegendRow::new(Swatch::Diamond, Color::WHITE, "Dummy"),
];

pub fn level_color(level: usize) -> Color {
    LEVEL_COLORS[level % LEVEL_COLORS.len()]
}

/// Two upright diamonds that cross.
fn marker_outlines(center: DVec3, radius: f64) -> [[DVec3; 4]; 2] {
    let diamond = |side: DVec3| [side, DVec3::Z, -side, DVec3::NEG_Z].map(|corner| center + corner * radius);
    [diamond(DVec3::X), diamond(DVec3::Y)]
}

pub fn sketch(sketch: &mut Sketch, geometry: &Geometry) {
    let mut diagonals = FxHashMap::default();
    for instance in &geometry.instances {
        let asset = &instance.asset;
        let diagonal = *diagonals.entry(&asset.path).or_insert_with(|| asset.model.bounds().size().length());
        let radius = (diagonal / MARKER_RADII_PER_DIAGONAL).min(MAX_MARKER_RADIUS) * instance.scale();
        let model = &geometry.models[instance.model];
        sketch.attach_to(geometry, model);
        for container in &asset.containers {
            let center = instance.placement.transform_point3(container.at) + model.origin;
            for outline in marker_outlines(center, radius) {
                sketch.nearby_outline(&outline, Color::WHITE);
            }
        }
    }
}

/// Each plane is across the view axis, and is framed where the line of sight to the dummy crosses it.
pub fn sketch_focus(focus: &Focus, vantage: &Vantage) -> Sketch {
    let mut sketch = Sketch::default();
    let radius = (focus.radius / FOCUS_MARKER_RADII_PER_RADIUS).min(MAX_FOCUS_MARKER_RADIUS);
    for outline in marker_outlines(focus.at, radius) {
        sketch.line_around(&outline, Color::WHITE, FOCUS_MARKER_WIDTH);
    }
    let Vantage { eye, forward, up, .. } = *vantage;
    let right = forward.cross(up);
    let distance = view_distance(eye, forward, focus.at);
    if distance > 0.0 {
        for (level, range) in focus.ranges.iter().enumerate() {
            let center = eye.lerp(focus.at, range.end / distance);
            let corners = [right + up, right - up, -right - up, up - right]
                .map(|corner| center + corner * focus.radius);
            sketch.line_around(&corners, level_color(level), PLANE_FRAME_WIDTH);
        }
    }
    sketch
}
