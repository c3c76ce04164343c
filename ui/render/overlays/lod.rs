//! LOD dummies, and the planes at which one container switches. Levels are tinted as they are drawn.

use glam::DVec3;

use super::{Key, Swatch};
use crate::scene::{Focus, Vantage, view_distance};
use crate::ui::render::sketch::{Color, Pattern, Sketch};
use crate::world::World;

/// By level, the nearest first. Further levels start again.
pub const LEVEL_COLORS: [Color; 5] = [
    Color::rgb(70, 210, 110),
    Color::rgb(255, 205, 60),
    Color::rgb(255, 110, 70),
    Color::rgb(190, 110, 255),
    Color::rgb(70, 170, 255),
];

pub const LEGEND: &[Key] = &[
    Key(Swatch::Fill(Pattern::Plain), LEVEL_COLORS[0], "Level 1, the nearest"),
    Key(Swatch::Fill(Pattern::Plain), LEVEL_COLORS[1], "Level 2"),
    Key(Swatch::Fill(Pattern::Plain), LEVEL_COLORS[2], "Level 3"),
    Key(Swatch::Outline, Color::WHITE, "Where a level ends"),
    Key(Swatch::Diamond, Color::WHITE, "Dummy"),
];

pub fn level_color(level: usize) -> Color {
    LEVEL_COLORS[level % LEVEL_COLORS.len()]
}

fn diamond(at: DVec3, reach: f64) -> [[DVec3; 4]; 2] {
    [DVec3::X, DVec3::Y].map(|side| [side, DVec3::Z, -side, DVec3::NEG_Z].map(|corner| at + corner * reach))
}

pub fn sketch(sketch: &mut Sketch, world: &World) {
    let mut sizes = rustc_hash::FxHashMap::default();
    for instance in &world.instances {
        let model = &world.models[instance.model];
        let size = *sizes
            .entry(&instance.asset.path)
            .or_insert_with(|| instance.asset.model.bounds().size().length());
        sketch.ride(world, model);
        for container in &instance.asset.containers {
            let at = instance.placement.transform_point3(container.at) + model.origin;
            diamond(at, (size / 32.0).min(6.0) * instance.scale())
                .iter()
                .for_each(|ring| sketch.nearby_ghost(ring, Color::WHITE));
        }
    }
}

/// Each plane is across the view axis, and is framed where the line of sight to the dummy crosses it.
pub fn sketch_focus(focus: &Focus, vantage: &Vantage) -> Sketch {
    let (mut sketch, Vantage { eye, forward, up, .. }) = (Sketch::default(), *vantage);
    let distance = view_distance(eye, forward, focus.at);
    diamond(focus.at, (focus.radius / 12.0).min(8.0))
        .iter()
        .for_each(|ring| sketch.line_around(ring, Color::WHITE, 2.0));
    for (level, range) in focus.ranges.iter().enumerate().filter(|_| distance > 0.0) {
        let (middle, right) = (eye.lerp(focus.at, range.end / distance), forward.cross(up));
        let corners =
            [right + up, right - up, -right - up, up - right].map(|corner| middle + corner * focus.radius);
        sketch.line_around(&corners, level_color(level), 1.5);
    }
    sketch
}
