//! Sightings as problems, the worst first, with faces that touch in one group.

use rustc_hash::FxHashSet;

use super::Face;
use super::search::Sighting;
use crate::analysis::reach::Viewer;
use crate::geometry::{Bounds, BoxTree, Groups, Winding};
use crate::problem::{Code, Problem, Severity, grouped, size_of_opening};
use crate::world::{Pose, World};

const TOUCH: f64 = 0.5;

impl Sighting {
    fn severity(&self) -> Severity {
        match self.viewer {
            Viewer::Player if self.smears => Severity::Error,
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
}

pub fn problems(world: &World, mut found: Vec<(&Face, Sighting)>) -> Vec<Problem> {
    // A face that shows in both poses is reported for the worse, or else as it was built.
    found.sort_by_key(|(_, sighting)| (sighting.severity(), sighting.pose == Pose::Moved));
    let mut sides = FxHashSet::default();
    found.retain(|(face, _)| sides.insert(face.side.source));
    found.sort_by(|(_, a), (_, b)| a.severity().cmp(&b.severity()).then(b.area().total_cmp(&a.area())));

    let (mut groups, boxes) =
        (Groups::new(found.len()), BoxTree::new(found.iter().map(|(_, sighting)| sighting.bounds())));
    for (index, (face, sighting)) in found.iter().enumerate() {
        boxes.overlapping(sighting.bounds().grown(TOUCH), |other| {
            let (other_face, near) = &found[other];
            let touches = || {
                sighting
                    .outline
                    .iter()
                    .any(|own| near.outline.iter().any(|piece| own.touches(&face.plane, piece, TOUCH)))
            };
            if other < index && other_face.code == face.code && touches() {
                groups.join(index, other);
            }
        });
    }
    found
        .into_iter()
        .enumerate()
        .map(|(index, (face, sighting))| Problem {
            group: Some(groups.of(index)),
            ..problem(world, face, sighting)
        })
        .collect()
}

fn problem(world: &World, face: &Face, sighting: Sighting) -> Problem {
    let (brush, area) =
        (face.side.source.brush().map(|id| id.to_string()).unwrap_or_default(), sighting.area());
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
            format!("`{}` on {brush}, which is opaque", world.material(face.side.shader).short_name()),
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
