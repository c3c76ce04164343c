//! A replay in 3D: the brushes as a model with its top cut off, and the picture laid on the cut.

use glam::DVec3;

use super::picture::{AIR, DETAIL, Picture, SOLID, WALL, floor_plan};
use crate::analysis::replay::{Phase, Replay, ShownBrush};
use crate::geometry::{Bounds, Plane, tolerance};
use crate::ui::render::{Color, Pattern, Sketch};

/// A face whose normal rises more than this is a floor.
const MIN_FLOOR_NORMAL_Z: f64 = 0.7;
/// Floors are dim, so that the picture shows clearly over them.
const FLOOR_BRIGHTNESS: f32 = 0.42;
const WALL_BRIGHTNESS: f32 = 0.85;

/// The slice's fills keep this share of their alpha, so that the model shows through.
const FILL_ALPHA_SCALE: f32 = 0.4;
const FACE_ALPHA: f32 = 0.1;
const EMPHASISED_FACE_ALPHA: f32 = 0.35;
/// In points. Lines of the slice that are no wider than the maximum become hairlines.
const EMPHASISED_FACE_LINE_WIDTH: f32 = 2.0;
const MAX_HAIRLINE_WIDTH: f32 = 2.0;
/// In map units.
const DOT_HALF_SIDE: f64 = 7.0;

/// All that the model depends on, apart from the replay.
#[derive(Clone, Copy, PartialEq)]
pub struct ModelInputs {
    cut_height: f64,
    /// Whether the faces that cannot be seen have been dropped.
    is_culled: bool,
    detail_count: usize,
}

impl ModelInputs {
    pub fn new(replay: &Replay, done: usize, cut_height: f64) -> Self {
        let is_culled = done >= replay.span(Phase::Cull).start;
        Self { cut_height, is_culled, detail_count: replay.detail_in(done).len() }
    }
}

pub fn sketch_model(replay: &Replay, inputs: ModelInputs) -> Sketch {
    let mut sketch = Sketch::default();
    for shown in replay.structure.iter().filter(|shown| shown.brush.seals()) {
        add_brush(&mut sketch, shown, WALL, inputs);
    }
    for shown in &replay.detail[..inputs.detail_count] {
        add_brush(&mut sketch, shown, DETAIL, inputs);
    }
    sketch
}

fn add_brush(sketch: &mut Sketch, shown: &ShownBrush, color: Color, inputs: ModelInputs) {
    let ShownBrush { brush, visible_parts } = shown;
    let ModelInputs { cut_height, is_culled, .. } = inputs;
    let top = Plane::axial(2, cut_height);
    for (side, visible_part) in brush.sides.iter().zip(visible_parts) {
        let face = if is_culled { visible_part.as_ref() } else { Some(&side.winding) };
        if let Some(face) = face
            && let Some(below_cut) = face.clone().behind_all([top], tolerance::ON_PLANE)
        {
            let normal = side.plane.normal;
            let brightness = if normal.z > MIN_FLOOR_NORMAL_Z { FLOOR_BRIGHTNESS } else { WALL_BRIGHTNESS };
            sketch.solid(&below_cut, color.shaded(normal).dimmed(brightness));
        }
    }
    // A wall that has lost its back is only a sheet, so its cut gets no cap.
    let has_lost_back = is_culled && brush.seals();
    if !has_lost_back
        && (brush.bounds.min.z..brush.bounds.max.z).contains(&cut_height)
        && let Some(cap) =
            floor_plan(brush.bounds, cut_height).behind_all(brush.planes(), tolerance::ON_PLANE)
    {
        sketch.solid(&cap, color);
    }
}

pub fn sketch_picture(picture: &Picture) -> Sketch {
    let mut sketch = Sketch::default();
    for (polygon, color) in &picture.fills {
        if ![SOLID, AIR].contains(color) {
            let alpha = color.to_vec4().w * FILL_ALPHA_SCALE;
            sketch.translucent(polygon, color.alpha(alpha), Pattern::Plain);
        }
    }
    for line in &picture.lines {
        let [from, to] = line.ends;
        if line.style.width > MAX_HAIRLINE_WIDTH {
            // The 3D view gives a line a dark rim, which makes it look wider.
            sketch.line(from, to, line.color, line.style.width - 1.0);
        } else {
            sketch.hairline(from, to, line.color);
        }
    }
    for face in &picture.faces {
        if face.is_emphasised {
            sketch.translucent(&face.polygon, face.color.alpha(EMPHASISED_FACE_ALPHA), Pattern::Plain);
            sketch.line_around(&face.polygon, face.color, EMPHASISED_FACE_LINE_WIDTH);
        } else {
            sketch.translucent(&face.polygon, face.color.alpha(FACE_ALPHA), Pattern::Plain);
            sketch.hairline_around(&face.polygon, face.color);
        }
    }
    for &(center, color) in &picture.dots {
        for face in &Bounds::point(center).grown(DOT_HALF_SIDE).faces() {
            let normal = (face.center() - center).normalize_or(DVec3::Z);
            sketch.tint_through_walls(face, color.shaded(normal), Pattern::Plain);
        }
    }
    sketch
}
