//! Markers for entities.

use glam::DVec3;

use crate::geometry::{Bounds, triangle_normal};
use crate::scene::{Marker, MarkerKind};
use crate::ui::render::color::{Color, Fill};
use crate::ui::render::legend::{LegendRow, Swatch};
use crate::ui::render::sketch::Sketch;
use crate::world::Geometry;

const PLAYER: Color = Color::rgb(90, 225, 120);
const PICKUP: Color = Color::rgb(90, 160, 255);
const LIGHT: Color = Color::rgb(255, 235, 150);
const BRUSHES: Color = Color::rgb(255, 160, 70);
const OTHER: Color = Color::rgb(205, 140, 255);

/// The arrow in a spawn point's box, in map units. Its base is set back so that it fits in the box.
const ARROW_SETBACK: f64 = 10.0;
const ARROW_RADIUS: f64 = 8.0;
const ARROW_TIP_LENGTH: f64 = 24.0;
const ARROW_TAIL_LENGTH: f64 = 2.0;

pub const LEGEND: &[LegendRow] = &[
    LegendRow::new(Swatch::Arrow, PLAYER, "Spawn point"),
    LegendRow::filled(Fill::plain(PICKUP), "Pickup"),
    LegendRow::new(Swatch::Diamond, LIGHT, "Light"),
    LegendRow::new(Swatch::Outline, BRUSHES, "Mover or trigger"),
    LegendRow::filled(Fill::plain(OTHER), "Other entity (small)"),
];

pub fn sketch(sketch: &mut Sketch, geometry: &Geometry) {
    for entity in &geometry.entities[1..] {
        let Marker { kind, bounds, facing } = Marker::of(entity, geometry);
        match kind {
            MarkerKind::Player => add_spawn_point(sketch, bounds, facing.unwrap_or(DVec3::X)),
            MarkerKind::Pickup => add_box(sketch, bounds, PICKUP),
            MarkerKind::Other => add_box(sketch, bounds, OTHER),
            MarkerKind::Light => add_light(sketch, bounds),
            MarkerKind::Brushes => {}
        }
    }
    for (brush, model) in geometry.placed_brushes() {
        if model.entity > 0 && brush.source.brush().is_some() {
            sketch.attach_to(geometry, model);
            for side in &brush.sides {
                sketch.hairline_around(&side.winding.moved(model.origin), BRUSHES);
            }
        }
    }
}

fn add_shaded_face(sketch: &mut Sketch, corners: &[DVec3], color: Color) {
    let normal = triangle_normal([corners[0], corners[1], corners[2]]).normalize_or_zero();
    sketch.solid(corners, color.shaded(normal));
}

fn add_box(sketch: &mut Sketch, bounds: Bounds, color: Color) {
    for face in &bounds.faces() {
        add_shaded_face(sketch, face, color);
    }
}

fn add_light(sketch: &mut Sketch, bounds: Bounds) {
    let radius = bounds.size().x / 2.0;
    let shape = Octahedron {
        center: bounds.center(),
        side: DVec3::X * radius,
        up: DVec3::Y * radius,
        tip_length: radius,
        tail_length: radius,
    };
    shape.add_to(sketch, LIGHT);
}

fn add_spawn_point(sketch: &mut Sketch, bounds: Bounds, facing: DVec3) {
    for face in &bounds.faces() {
        sketch.hairline_around(face, PLAYER);
    }
    let arrow = Octahedron {
        center: bounds.center() - facing * ARROW_SETBACK,
        side: facing.cross(DVec3::Z) * ARROW_RADIUS,
        up: DVec3::Z * ARROW_RADIUS,
        tip_length: ARROW_TIP_LENGTH,
        tail_length: ARROW_TAIL_LENGTH,
    };
    arrow.add_to(sketch, PLAYER);
}

/// Two four-sided pyramids that share a base.
struct Octahedron {
    /// The middle of the base, and the ways from there to two of its corners.
    center: DVec3,
    side: DVec3,
    up: DVec3,
    tip_length: f64,
    tail_length: f64,
}

impl Octahedron {
    fn add_to(&self, sketch: &mut Sketch, color: Color) {
        let Self { center, side, up, .. } = *self;
        let axis = up.cross(side).normalize();
        let tip = center + axis * self.tip_length;
        let tail = center - axis * self.tail_length;
        let base = [side, up, -side, -up, side].map(|offset| center + offset);
        for edge in base.windows(2) {
            add_shaded_face(sketch, &[edge[0], edge[1], tip], color);
            add_shaded_face(sketch, &[edge[1], edge[0], tail], color);
        }
    }
}
