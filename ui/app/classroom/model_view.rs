//! A replay in 3D: the brushes as a model with its top cut off, and the picture laid on the cut.

use glam::DVec3;

use super::picture::{AIR, DETAIL, Picture, SOLID, WALL, sheet};
use crate::analysis::replay::{Phase, Replay, ShownBrush};
use crate::geometry::{Bounds, Plane, tolerance};
use crate::ui::render::{Pattern, Sketch};

/// All that the model depends on: the height of the cut, whether faces have been dropped, and how much detail is in.
pub type Build = (f64, bool, usize);

pub fn build(replay: &Replay, done: usize, height: f64) -> Build {
    (height, done >= replay.span(Phase::Cull).start, replay.detail_in(done).len())
}

pub fn model(replay: &Replay, (height, is_culled, detail): Build) -> Sketch {
    let (mut sketch, top) = (Sketch::default(), Plane::axial(2, height));
    let structure = replay.structure.iter().filter(|shown| shown.brush.seals()).map(|solid| (solid, WALL));
    for (ShownBrush { brush, visible_parts: parts }, color) in
        structure.chain(replay.detail[..detail].iter().map(|solid| (solid, DETAIL)))
    {
        for (side, part) in brush.sides.iter().zip(parts) {
            let face = if is_culled { part.as_ref() } else { Some(&side.winding) };
            if let Some(face) = face.and_then(|face| face.clone().behind_all([top], tolerance::ON_PLANE)) {
                let shade = if side.plane.normal.z > 0.7 { 0.42 } else { 0.85 };
                sketch.solid(&face, color.shaded(side.plane.normal).dimmed(shade));
            }
        }
        // A wall that has lost its back is only a sheet.
        let is_cut =
            (brush.bounds.min.z..brush.bounds.max.z).contains(&height) && (!is_culled || !brush.seals());
        let cap = is_cut.then(|| sheet(brush.bounds, height).behind_all(brush.planes(), tolerance::ON_PLANE));
        cap.flatten().into_iter().for_each(|cap| sketch.solid(&cap, color));
    }
    sketch
}

pub fn marks(picture: &Picture) -> Sketch {
    let mut sketch = Sketch::default();
    for (polygon, color) in picture.fills.iter().filter(|(_, color)| ![SOLID, AIR].contains(color)) {
        sketch.translucent(polygon, color.alpha(f32::from(color.0[3]) / 255.0 * 0.4), Pattern::Plain);
    }
    for &([from, to], color, width) in &picture.lines {
        if width.abs() > 2.0 {
            sketch.line(from, to, color, width.abs() - 1.0)
        } else {
            sketch.hairline(from, to, color)
        }
    }
    for (polygon, color, stands_out) in &picture.raised {
        sketch.translucent(polygon, color.alpha(if *stands_out { 0.35 } else { 0.1 }), Pattern::Plain);
        if *stands_out {
            sketch.line_around(polygon, *color, 2.0)
        } else {
            sketch.hairline_around(polygon, *color)
        }
    }
    for &(at, color) in &picture.dots {
        let faces = Bounds::point(at).grown(7.0).faces();
        faces.iter().for_each(|face| {
            sketch.tint_through_walls(
                face,
                color.shaded((face.center() - at).normalize_or(DVec3::Z)),
                Pattern::Plain,
            )
        });
    }
    sketch
}
