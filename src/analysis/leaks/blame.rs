//! Says what a hole is, and what to do about it.

use glam::DVec3;

use super::cells::{Cells, Suspect};
use super::holes::{Hole, ranked};
use crate::formats::shader::Parms;
use crate::geometry::{Bounds, Winding, tolerance};
use crate::problem::{BrushId, Cause, Code, Problem, Source, sentence, size_of_opening};
use crate::trace::Tracer;
use crate::world::{Brush, BrushClass};

const MOST_BRUSHES_NAMED: usize = 8;
/// A patch or a volume is blamed for a gap if it covers this much of it.
const MOSTLY: f64 = 0.6;
/// A narrower gap is a slip of the hand, whatever lies over it.
const NARROWEST_WALL: f64 = 8.0;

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
    let (plane, largest) = &hole.outline[0];
    let coplanar = hole
        .outline
        .iter()
        .filter(|(other, _)| other == plane)
        .flat_map(|(_, winding)| winding.iter().copied());
    let whole = Some(Winding::hull(coplanar, plane.normal)).filter(|whole| whole.area() * MOSTLY < hole.area);
    let width = whole.as_ref().unwrap_or(largest).width(plane.normal);
    let size = size_of_opening(width, hole.area);
    let suspects = hole.suspects.iter().map(|&suspect| &cells.suspects[suspect as usize]);
    let wide = |found: Option<Problem>| found.filter(|_| width >= NARROWEST_WALL);
    let problem = match suspects.clone().next() {
        Some(suspect) => standing_in(cells, suspect, hole.suspects.len() - 1, &size),
        None => wide(covering_patch(cells, hole, &size).or_else(|| filling_volume(cells, hole, &size)))
            .unwrap_or_else(|| gap(hole, &size)),
    };
    let others = suspects.map(|suspect| suspect.brush.source).chain(hole.rim.iter().copied());
    let mut problem = problem.naming(others.filter_map(Source::brush));
    problem.brushes.truncate(MOST_BRUSHES_NAMED);
    problem
}

fn leak(cause: Cause, culprit: Source, message: String, fix: String) -> Problem {
    Problem { cause: Some(cause), ..Problem::error(Code::Leak, sentence(message)).fix(fix).blame(culprit) }
}

fn gap(hole: &Hole, size: &str) -> Problem {
    let brushes: Vec<BrushId> = hole.rim.iter().filter_map(|side| side.brush()).collect();
    let other = brushes.iter().find(|&&brush| brush != brushes[0]);
    let (place, fix) = match (brushes.first(), other) {
        (Some(a), Some(b)) => (
            format!(" between {a} and {b}"),
            format!("Drag {a} or {b} until they meet, or fill the gap with caulk."),
        ),
        (Some(a), None) => {
            (format!(" beside {a}"), "Close it with an opaque brush that is not detail.".into())
        }
        (None, _) => (String::new(), "Close it with an opaque brush that is not detail.".into()),
    };
    leak(
        Cause::Gap,
        hole.rim.first().copied().unwrap_or(Source::Entity(0)),
        format!("There is a gap of {size}{place}"),
        fix,
    )
}

fn standing_in(cells: &Cells, suspect: &Suspect, others: usize, size: &str) -> Problem {
    let (level, brush, id) = (cells.survey.level, suspect.brush, suspect.brush.source);
    let hole = match others {
        0 => format!("a hole of {size}"),
        _ => format!("a hole of {size}, with {others} more like it"),
    };
    let side_with = |parms| {
        brush
            .sides
            .iter()
            .map(|side| (side.source, level.material(side.shader)))
            .find(|(_, material)| material.is(parms))
    };
    let cause = suspect.cause();
    match (cause, side_with(if cause == Cause::Detail { Parms::DETAIL } else { Parms::TRANS })) {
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

/// Points all over a hole, each with the hole's normal there and the area that it stands for.
fn samples(hole: &Hole) -> impl Iterator<Item = (DVec3, DVec3, f64)> {
    hole.outline.iter().flat_map(|(plane, winding)| {
        let area = winding.area() / winding.len() as f64;
        winding.iter().map(move |corner| (corner.lerp(winding.center(), 0.45), plane.normal, area))
    })
}

fn covering_patch(cells: &Cells, hole: &Hole, size: &str) -> Option<Problem> {
    // A curve can bulge well away from its opening.
    let reach = hole.area.sqrt().max(64.0);
    let near = hole.outline.iter().map(|(_, winding)| winding.bounds()).collect::<Bounds>().grown(reach);
    let patches = cells
        .survey
        .layout
        .models
        .iter()
        .flat_map(|parts| &parts.patches)
        .filter(|(_, _, patch)| patch.bounds().overlaps(&near));
    let tracer = Tracer::new(patches.flat_map(|(id, _, patch)| {
        patch.tessellate().all_corners().map(|corners| (corners, *id)).collect::<Vec<_>>()
    }));
    let covers = samples(hole).filter_map(|(point, normal, area)| {
        Some((tracer.cast(point - normal * reach, normal, 2.0 * reach, |_| true)?.what, area))
    });
    let covers: Vec<(BrushId, f64)> = covers.collect();
    if covers.iter().map(|(_, area)| area).sum::<f64>() < MOSTLY * hole.area {
        return None;
    }
    let patches = ranked(covers.into_iter());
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
    let filled = |brush: &Brush| {
        samples(hole)
            .filter(|(point, ..)| brush.contains(*point, tolerance::ON_PLANE))
            .map(|(.., area)| area)
            .sum::<f64>()
    };
    let volumes = cells.survey.layout.world().brushes.iter().filter(|brush| {
        brush.class(&cells.survey.level.materials) == BrushClass::Vines && filled(brush) >= MOSTLY * hole.area
    });
    // One that is far deeper than the hole is wide fills the room, and is not meant as its wall.
    let mut walls = volumes.filter(|brush| brush.bounds.size().min_element() < hole.area.sqrt() / 2.0);
    walls
        .next()
        .map(|brush| standing_in(cells, &Suspect { brush, in_entity: false, outermost: true }, 0, size))
}
