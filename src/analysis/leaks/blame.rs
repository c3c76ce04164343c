//! Says what a hole is, and what to do about it.

use glam::DVec3;

use super::cells::{Cells, Suspect};
use super::holes::{Hole, ranked};
use crate::game::Parms;
use crate::geometry::{Winding, tolerance};
use crate::problem::{BrushId, Cause, Code, Problem, Source, sentence, size_of_opening};
use crate::trace::Tracer;
use crate::world::{Brush, BrushClass};

const MAX_BRUSHES_NAMED: usize = 8;
/// A patch or a volume is blamed for a gap if it covers this much of it.
const MIN_COVERED_SHARE: f64 = 0.6;
/// A gap narrower than this, in units, is a slip of the hand, whatever lies over it.
const MIN_WALL_WIDTH: f64 = 8.0;
/// A hole is sampled at this share of the way from each corner to its middle.
const SAMPLE_INSET: f64 = 0.45;
/// A patch is looked for as far from a hole as the hole is wide, and at least this many units.
const MIN_PATCH_DISTANCE: f64 = 64.0;

impl Suspect<'_> {
    pub fn cause(&self) -> Cause {
        match self {
            Self { in_entity: true, .. } => Cause::BrushEntity,
            _ if self.brush.is_opaque() => Cause::Detail,
            _ => Cause::Translucent,
        }
    }
}

pub fn explain(cells: &Cells, hole: &Hole) -> Problem {
    let width = width(hole);
    let size = size_of_opening(width, hole.area);
    let suspects = hole.suspects.iter().map(|&suspect| &cells.suspects[suspect as usize]);
    let problem = match suspects.clone().next() {
        Some(suspect) => unsealing_brush(cells, suspect, hole.suspects.len() - 1, &size),
        None if width >= MIN_WALL_WIDTH => covering_patch(cells, hole, &size)
            .or_else(|| filling_volume(cells, hole, &size))
            .unwrap_or_else(|| gap(hole, &size)),
        None => gap(hole, &size),
    };
    let others = suspects.map(|suspect| suspect.brush.source).chain(hole.rim.iter().copied());
    let mut problem = problem.naming(others.filter_map(Source::brush));
    problem.brushes.truncate(MAX_BRUSHES_NAMED);
    problem
}

/// The width of the hull of a hole's main plane, or of its largest polygon if the hole fills little of that hull.
fn width(hole: &Hole) -> f64 {
    let (plane, largest) = &hole.outline[0];
    let coplanar = hole.outline.iter().filter(|(other, _)| other == plane);
    let hull = Winding::hull(coplanar.flat_map(|(_, winding)| winding.iter().copied()), plane.normal);
    let measured = if hull.area() * MIN_COVERED_SHARE < hole.area { &hull } else { largest };
    measured.width(plane.normal)
}

fn leak(cause: Cause, culprit: Source, message: String, fix: String) -> Problem {
    Problem { cause: Some(cause), ..Problem::error(Code::Leak, sentence(message)).fix(fix).blame(culprit) }
}

fn gap(hole: &Hole, size: &str) -> Problem {
    let brushes: Vec<BrushId> = hole.rim.iter().filter_map(|side| side.brush()).collect();
    let other = brushes.iter().find(|&&brush| brush != brushes[0]);
    let place = match (brushes.first(), other) {
        (Some(a), Some(b)) => format!(" between {a} and {b}"),
        (Some(a), None) => format!(" beside {a}"),
        (None, _) => String::new(),
    };
    let fix = match (brushes.first(), other) {
        (Some(a), Some(b)) => format!("Drag {a} or {b} until they meet, or fill the gap with caulk."),
        _ => "Close it with an opaque brush that is not detail.".into(),
    };
    leak(
        Cause::Gap,
        hole.rim.first().copied().unwrap_or(Source::Entity(0)),
        format!("There is a gap of {size}{place}"),
        fix,
    )
}

fn unsealing_brush(cells: &Cells, suspect: &Suspect, others: usize, size: &str) -> Problem {
    let level = cells.first_pass.level;
    let brush = suspect.brush;
    let id = brush.source;
    let hole = match others {
        0 => format!("a hole of {size}"),
        _ => format!("a hole of {size}, with {others} more like it"),
    };
    let cause = suspect.cause();
    let parm_at_fault = if cause == Cause::Detail { Parms::DETAIL } else { Parms::TRANS };
    let side_at_fault = brush
        .sides
        .iter()
        .map(|side| (side.source, level.material(side.shader)))
        .find(|(_, material)| material.is(parm_at_fault));
    match (cause, side_at_fault) {
        (Cause::BrushEntity, _) => {
            let class = level.map.entity(id.entity().unwrap_or(0)).keys.classname();
            let message =
                format!("{id} is part of a {class}, and brush entities do not seal: it leaves {hole}");
            leak(
                cause,
                id,
                message,
                "Put a structural caulk brush behind it, or move it to the world.".into(),
            )
        }
        (Cause::Translucent, Some((side, material))) => {
            let message = format!(
                "{id} does not seal, because `{}` is translucent: it leaves {hole}",
                material.short_name()
            );
            let also = if brush.flagged_detail { " and make it structural" } else { "" };
            leak(
                cause,
                side,
                message,
                format!("Give every side of it an opaque shader{also}, or build a sealed space behind it."),
            )
        }
        (_, Some((side, material))) if !brush.flagged_detail => {
            let message = format!(
                "{id} does not seal, because `{}` makes it detail: it leaves {hole}",
                material.short_name()
            );
            leak(
                cause,
                side,
                message,
                "Give that side another shader, or put a structural caulk brush behind it.".into(),
            )
        }
        _ => {
            let message = format!("{id} is detail, and detail does not seal: it leaves {hole}");
            leak(
                cause,
                id,
                message,
                format!("Make {id} structural, or put a structural caulk brush behind it."),
            )
        }
    }
}

/// A point in a hole.
struct HoleSample {
    point: DVec3,
    normal: DVec3,
    /// The part of the hole's area that the point stands for.
    area: f64,
}

fn samples(hole: &Hole) -> impl Iterator<Item = HoleSample> {
    hole.outline.iter().flat_map(|(plane, winding)| {
        let area = winding.area() / winding.len() as f64;
        let points = winding.iter().map(|corner| corner.lerp(winding.center(), SAMPLE_INSET));
        points.map(move |point| HoleSample { point, normal: plane.normal, area })
    })
}

fn covering_patch(cells: &Cells, hole: &Hole, size: &str) -> Option<Problem> {
    // A curve can bulge well away from its opening.
    let distance = hole.area.sqrt().max(MIN_PATCH_DISTANCE);
    let near = hole.bounds().grown(distance);
    let mut triangles = Vec::new();
    for (id, _, patch) in cells.first_pass.layout.models.iter().flat_map(|model| &model.patches) {
        if patch.bounds().overlaps(&near) {
            triangles.extend(patch.tessellate().all_corners().map(|corners| (corners, *id)));
        }
    }
    let tracer = Tracer::new(triangles);
    let mut covered: Vec<(BrushId, f64)> = Vec::new();
    for HoleSample { point, normal, area } in samples(hole) {
        if let Some(hit) = tracer.cast(point - normal * distance, normal, 2.0 * distance, |_| true) {
            covered.push((hit.what, area));
        }
    }
    if covered.iter().map(|(_, area)| area).sum::<f64>() < MIN_COVERED_SHARE * hole.area {
        return None;
    }
    let patches = ranked(covered.into_iter());
    let id = Source::Patch(*patches.first()?);
    let message =
        format!("{id} stands where a wall should, and patches do not seal: it leaves a hole of {size}");
    Some(
        leak(Cause::Patch, id, message, "Put a structural caulk brush behind the patch.".into())
            .naming(patches),
    )
}

/// Water and the like, which are no suspects because they often reach through walls. Clip is not
/// blamed, since it lines so many walls that were there.
fn filling_volume(cells: &Cells, hole: &Hole, size: &str) -> Option<Problem> {
    let filled_area = |brush: &Brush| {
        let inside = samples(hole).filter(|sample| brush.contains(sample.point, tolerance::ON_PLANE));
        inside.map(|sample| sample.area).sum::<f64>()
    };
    // A volume that is far deeper than the hole is wide fills the room, and is not meant as its wall.
    let is_thin = |brush: &Brush| brush.bounds.size().min_element() < hole.area.sqrt() / 2.0;
    let brush = cells.first_pass.layout.world().brushes.iter().find(|brush| {
        brush.class(&cells.first_pass.level.bsp_input.materials) == BrushClass::Vines
            && filled_area(brush) >= MIN_COVERED_SHARE * hole.area
            && is_thin(brush)
    })?;
    Some(unsealing_brush(cells, &Suspect { brush, in_entity: false, outermost: true }, 0, size))
}
