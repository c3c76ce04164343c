//! Sightings as problems, the worst first, with faces that touch in one group.

use rustc_hash::FxHashSet;

use super::search::Sighting;
use crate::analysis::reach::Viewer;
use crate::geometry::{Bounds, BoxTree, Groups, Winding};
use crate::problem::{Code, Problem, Severity, grouped, size_of_opening};
use crate::world::{Geometry, Pose};

/// Faces within this many units of each other touch.
const TOUCH_DISTANCE: f64 = 0.5;

impl Sighting<'_> {
    fn severity(&self) -> Severity {
        match self.viewer {
            Viewer::Player if self.nothing_behind => Severity::Error,
            Viewer::Player => Severity::Warning,
            Viewer::Spectator => Severity::Note,
        }
    }

    fn area(&self) -> f64 {
        self.outline.iter().map(Winding::area).sum()
    }

    fn bounds(&self) -> Bounds {
        self.outline.iter().map(Winding::bounds).collect()
    }

    fn touches(&self, other: &Self) -> bool {
        let touches_other = |piece: &Winding| {
            other.outline.iter().any(|near| piece.touches(&self.face.plane, near, TOUCH_DISTANCE))
        };
        self.outline.iter().any(touches_other)
    }
}

pub fn problems(geometry: &Geometry, mut sightings: Vec<Sighting>) -> Vec<Problem> {
    // A face that shows in both poses is reported for the worse, or else as it was built.
    sightings.sort_by_key(|sighting| (sighting.severity(), sighting.pose == Pose::Moved));
    let mut sides = FxHashSet::default();
    sightings.retain(|sighting| sides.insert(sighting.face.side.source));
    sightings.sort_by(|a, b| a.severity().cmp(&b.severity()).then(b.area().total_cmp(&a.area())));

    let mut groups = Groups::new(sightings.len());
    let boxes = BoxTree::new(sightings.iter().map(Sighting::bounds));
    for (index, sighting) in sightings.iter().enumerate() {
        boxes.overlapping(sighting.bounds().grown(TOUCH_DISTANCE), |other| {
            let near = &sightings[other];
            if other < index && near.face.code == sighting.face.code && sighting.touches(near) {
                groups.join(index, other);
            }
        });
    }
    let numbered = sightings.into_iter().enumerate();
    numbered
        .map(|(index, sighting)| Problem { group: Some(groups.of(index)), ..problem(geometry, sighting) })
        .collect()
}

fn problem(geometry: &Geometry, sighting: Sighting) -> Problem {
    let face = sighting.face;
    let brush = face.side.source.brush().map(|id| id.to_string()).unwrap_or_default();
    let area = sighting.area();
    let size = match &sighting.outline[..] {
        [piece] => size_of_opening(piece.width(face.plane.normal), area),
        _ => format!("{} square units", grouped(area.ceil() as usize)),
    };
    let when = match (sighting.pose, face.model.entity) {
        (Pose::Rest, _) => "",
        (Pose::Moved, 0) => " once a door or lift has moved",
        (Pose::Moved, _) => " once it has moved",
    };
    let (what, fix) = match face.code {
        Code::CaulkVisible => (format!("caulk on {brush}"), "Give this face a texture, or cover it."),
        _ => (
            format!("`{}` on {brush}, which is opaque", geometry.material(face.side.shader).short_name()),
            "Add `surfaceparm trans` to the shader, or give this face an opaque one.",
        ),
    };
    let message = match sighting.severity() {
        Severity::Error => {
            format!("Hall of mirrors{when}: players see {what} ({size}), and nothing is drawn behind it")
        }
        Severity::Warning => format!("Players see through {what} ({size}){when}"),
        Severity::Note => format!("Only a spectator sees {what} ({size}){when}"),
    };
    let problem = Problem::new(sighting.severity(), face.code, message)
        .fix(fix)
        .blame(face.side.source)
        .at(sighting.at);
    Problem {
        eye: Some(sighting.eye),
        area: Some(area),
        moved: sighting.pose == Pose::Moved,
        outline: sighting.outline,
        ..problem
    }
}
