//! Markers for entities.

use glam::DVec3;

use super::{Key, Swatch};
use crate::geometry::{Bounds, triangle_normal};
use crate::scene::{Marker, MarkerKind};
use crate::ui::render::sketch::{Color, Pattern, Sketch};
use crate::world::World;

const PLAYER: Color = Color::rgb(90, 225, 120);
const PICKUP: Color = Color::rgb(90, 160, 255);
const LIGHT: Color = Color::rgb(255, 235, 150);
const BRUSHES: Color = Color::rgb(255, 160, 70);
const OTHER: Color = Color::rgb(205, 140, 255);

pub const LEGEND: &[Key] = &[
    Key(Swatch::Arrow, PLAYER, "Spawn point"),
    Key(Swatch::Fill(Pattern::Plain), PICKUP, "Pickup"),
    Key(Swatch::Diamond, LIGHT, "Light"),
    Key(Swatch::Outline, BRUSHES, "Mover or trigger"),
    Key(Swatch::Fill(Pattern::Plain), OTHER, "Other entity (small)"),
];

pub fn sketch(sketch: &mut Sketch, world: &World) {
    for entity in &world.entities[1..] {
        let Marker { kind, bounds, facing } = Marker::of(entity, world);
        match kind {
            MarkerKind::Player => {
                bounds.faces().iter().for_each(|face| sketch.hairline_around(face, PLAYER));
                pointer(sketch, bounds.center(), facing.unwrap_or(DVec3::X));
            }
            MarkerKind::Pickup => cube(sketch, bounds, PICKUP),
            MarkerKind::Other => cube(sketch, bounds, OTHER),
            MarkerKind::Light => diamond(sketch, bounds),
            MarkerKind::Brushes => {}
        }
    }
    for (brush, model) in
        world.placed_brushes().filter(|(brush, model)| model.entity > 0 && brush.source.brush().is_some())
    {
        sketch.ride(world, model);
        brush
            .sides
            .iter()
            .for_each(|side| sketch.hairline_around(&side.winding.moved(model.origin), BRUSHES));
    }
}

fn facet(sketch: &mut Sketch, corners: &[DVec3], color: Color) {
    sketch.solid(
        corners,
        color.shaded(triangle_normal([corners[0], corners[1], corners[2]]).normalize_or_zero()),
    );
}

fn cube(sketch: &mut Sketch, bounds: Bounds, color: Color) {
    bounds.faces().iter().for_each(|face| facet(sketch, face, color));
}

/// Two four-sided pyramids that share a base.
fn spindle(
    sketch: &mut Sketch,
    base: DVec3,
    [side, up]: [DVec3; 2],
    [ahead, behind]: [f64; 2],
    color: Color,
) {
    let (axis, rim) = (up.cross(side).normalize(), [side, up, -side, -up, side].map(|offset| base + offset));
    for pair in rim.windows(2) {
        facet(sketch, &[pair[0], pair[1], base + axis * ahead], color);
        facet(sketch, &[pair[1], pair[0], base - axis * behind], color);
    }
}

fn diamond(sketch: &mut Sketch, bounds: Bounds) {
    let reach = bounds.size().x / 2.0;
    spindle(sketch, bounds.center(), [DVec3::X * reach, DVec3::Y * reach], [reach; 2], LIGHT);
}

fn pointer(sketch: &mut Sketch, at: DVec3, facing: DVec3) {
    spindle(sketch, at - facing * 10.0, [facing.cross(DVec3::Z) * 8.0, DVec3::Z * 8.0], [24.0, 2.0], PLAYER);
}
