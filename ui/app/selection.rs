//! What the user has pointed out, and how it is highlighted.

use std::f64::consts::FRAC_PI_4;

use glam::{DVec2, DVec3};

use super::document::Shown;
use super::picking::PickRay;
use crate::analysis::why::{Why, explain};
use crate::compile::vis::Graph;
use crate::formats::map::{Map, ShaderId};
use crate::geometry::{Bounds, Winding};
use crate::problem::{BrushId, Cause, Code, EntityId, Problem, Source};
use crate::scene::{Areaportals, Camera, PvsQuery};
use crate::ui::render::{Color, Overlays, Pattern, Sketch, outline_of, sketch_why};
use crate::world::{Geometry, Moment, length_of};

const HIGHLIGHT: Color = Color::rgb(255, 235, 90);
const HIGHLIGHT_FILL_ALPHA: f32 = 0.18;
/// In points, as is the next.
const MAIN_LINE_WIDTH: f32 = 2.5;
const RELATED_LINE_WIDTH: f32 = 1.2;
/// Half the side, in units, of the box that marks each end of a path.
const PATH_END_RADIUS: f64 = 4.0;
/// How many units the camera stands from a thing that is small, or has no size.
const VIEWING_DISTANCE: f64 = 160.0;
/// Units that take a point just off a plane, into the leaf on that side.
pub const OFF_PLANE: f64 = 0.5;
/// A path starts this many units from a surface if there is room, so that it does not graze the surface.
const PATH_CLEARANCE: f64 = 16.0;
/// A surface that is within this many units of its old place after a compile has not moved.
const SAME_SURFACE_TOLERANCE: f64 = 0.5;

#[derive(Clone, Debug, PartialEq)]
pub enum Selection {
    Surface {
        index: usize,
        source: Source,
        shader: ShaderId,
        at: DVec3,
        /// Of the side that was clicked.
        normal: DVec3,
    },
    Portal {
        index: usize,
        center: DVec3,
    },
    Visibility(Box<Visibility>),
    Entity(EntityId),
    Brush(BrushId),
    Problem(Box<Problem>),
    Trace(Trace),
}

/// Why one place is drawn from another, or is not.
#[derive(Clone, Debug, PartialEq)]
pub struct Visibility {
    pub why: Why,
    pub from: DVec3,
    pub to: DVec3,
    /// Whether the PVS has the place, but a shut areaportal hides it anyway.
    pub is_behind_areaportal: bool,
}

/// The way between two picked points.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    pub ends: [DVec3; 2],
    pub areaportals_shut: bool,
    pub path: Option<Vec<DVec3>>,
}

impl Trace {
    pub fn new(geometry: &Geometry, ends: [DVec3; 2], areaportals_shut: bool) -> Self {
        Self { ends, areaportals_shut, path: geometry.path(ends[0], ends[1], areaportals_shut) }
    }

    pub fn length(&self) -> Option<f64> {
        self.path.as_deref().map(length_of)
    }
}

impl Selection {
    pub fn brush(&self) -> Option<BrushId> {
        match self {
            Self::Surface { source, .. } => source.brush(),
            Self::Brush(id) => Some(*id),
            Self::Problem(problem) => problem.brushes.first().map(|brush| brush.id),
            _ => None,
        }
    }

    /// A selection that explains why this one is drawn from where the query is made, or is not.
    pub fn explain_visibility(&self, shown: &Shown, query: PvsQuery, moment: Moment) -> Option<Self> {
        let geometry = &shown.snapshot.geometry;
        let is_leaf_drawn = shown.scene.culler.leaf_filter(geometry, query, moment)?;
        let is_drawn = |point: DVec3| is_leaf_drawn(geometry.tree.leaf(geometry.tree.leaf_at(point)));
        let mut target = match self {
            Self::Visibility(visibility) => Some(visibility.to),
            _ => self.open_point(geometry),
        };
        // A surface is drawn whole if any cluster that it touches is, so that cluster is then the reason.
        if !target.is_some_and(is_drawn)
            && let Self::Surface { index, .. } = *self
        {
            let mut drawn_leaves = geometry.tree.leaves.iter().filter(|leaf| is_leaf_drawn(leaf));
            let touched = drawn_leaves.find(|leaf| leaf.surfaces.contains(&(index as u32)));
            if let Some(cluster) = touched.and_then(|leaf| leaf.cluster) {
                target = Some(geometry.middle_of(cluster));
            }
        }
        let from = query.from;
        let to = target?;
        let why = explain(geometry, &Graph::of(geometry), query.pvs, [from, to])?;
        let is_behind_areaportal = why.visible && !is_drawn(to);
        Some(Self::Visibility(Visibility { why, from, to, is_behind_areaportal }.into()))
    }

    /// The same thing in a newer compile, if it is still there. Its numbers may have changed.
    pub fn find_again(
        self,
        old_map: &Map,
        shown: &Shown,
        moment: Moment,
        areaportals: Areaportals,
    ) -> Option<Self> {
        let geometry = &shown.snapshot.geometry;
        let map = &shown.snapshot.level.map;
        match self {
            Self::Surface { at, normal, .. } => surface_at(shown, at, normal, moment),
            Self::Portal { index, center } => {
                let is_same = geometry.portals.get(index)?.winding.center() == center;
                is_same.then_some(self)
            }
            // It is explained again once vis has run.
            Self::Visibility(_) if !shown.is_measured() => Some(self),
            Self::Visibility(ref old) => {
                self.explain_visibility(shown, shown.scene.lookout(old.from, areaportals)?, moment)
            }
            Self::Entity(old_id) => {
                let id = renumbered_entity(old_id, old_map, map)?;
                geometry.entity(id).map(|_| Self::Entity(id))
            }
            Self::Brush(id) => map.renumbering(old_map)(id).map(Self::Brush),
            // Caulk is not searched for until after the geometry is shown.
            Self::Problem(ref old) if shown.snapshot.seconds.check.is_none() && old.mark.is_some() => {
                Some(self)
            }
            Self::Problem(old) => {
                let same = shown.problems.iter().find(|new| is_same_problem(&old, new))?;
                Some(Self::Problem(same.clone().into()))
            }
            Self::Trace(old) => Some(Self::Trace(Trace::new(geometry, old.ends, old.areaportals_shut))),
        }
    }

    /// A point in open space that stands for the selection, for a path to start or end at.
    pub fn open_point(&self, geometry: &Geometry) -> Option<DVec3> {
        let candidates = match self {
            Self::Surface { at, normal, .. } => vec![at + normal * PATH_CLEARANCE, at + normal * OFF_PLANE],
            Self::Entity(id) => vec![geometry.entity(*id)?.keys.origin + DVec3::Z],
            Self::Problem(problem) => vec![problem.at?, problem.eye.or(problem.at)?],
            Self::Portal { index, center } => {
                let offset = geometry.portals[*index].plane.normal * OFF_PLANE;
                vec![center + offset, center - offset]
            }
            Self::Trace(_) | Self::Visibility(_) | Self::Brush(_) => return None,
        };
        candidates.into_iter().find(|&point| geometry.cluster_at(point).is_some())
    }

    /// The way that the camera can fly along. That of a leak ends at the hole.
    pub fn path(&self) -> Option<&[DVec3]> {
        let path = match self {
            Self::Problem(problem) => match problem.path.iter().rposition(|&point| Some(point) == problem.at)
            {
                Some(hole) if hole > 0 => &problem.path[..=hole],
                _ => &problem.path[..],
            },
            Self::Trace(trace) => trace.path.as_deref()?,
            Self::Visibility(visibility) => visibility.why.sight_line.as_ref()?,
            Self::Surface { .. } | Self::Entity(_) | Self::Brush(_) | Self::Portal { .. } => return None,
        };
        (path.len() > 1).then_some(path)
    }

    /// The faces of the selected thing itself.
    fn main_outline(&self, shown: &Shown, moment: Moment) -> Vec<Winding> {
        let geometry = &shown.snapshot.geometry;
        match self {
            Self::Surface { source, .. } => placed_outline(geometry, *source, moment),
            Self::Portal { index, .. } => vec![geometry.portals[*index].winding.clone()],
            Self::Visibility(visibility) => {
                visibility.why.portals.iter().chain(&visibility.why.missed).cloned().collect()
            }
            Self::Brush(id) => placed_outline(geometry, Source::Brush(*id), moment),
            Self::Entity(id) => placed_outline(geometry, Source::Entity(*id), moment),
            Self::Problem(problem) => {
                let row = row_of(problem, &shown.problems);
                let faces: Vec<Winding> = row.iter().flat_map(|member| member.outline.clone()).collect();
                if !faces.is_empty() && problem.code != Code::ShadowPair {
                    return faces;
                }
                problem.culprit.map(|culprit| placed_outline(geometry, culprit, moment)).unwrap_or_default()
            }
            Self::Trace(trace) => trace
                .ends
                .into_iter()
                .flat_map(|end| Bounds::point(end).grown(PATH_END_RADIUS).faces())
                .collect(),
        }
    }

    /// What the selected thing is part of, or involves.
    fn related_sources(&self, geometry: &Geometry) -> Vec<Source> {
        match self {
            Self::Surface { source, .. } => source.brush().map(Source::Brush).into_iter().collect(),
            Self::Portal { index, .. } => geometry.portals[*index].cut.iter().map(|cut| cut.source).collect(),
            Self::Problem(problem) => {
                // Only the likeliest brushes, since the rest are in the way. A gap lies between two.
                let count = if problem.cause == Some(Cause::Gap) { 2 } else { 1 };
                problem.brushes.iter().take(count).map(|brush| Source::Brush(brush.id)).collect()
            }
            Self::Visibility(_) | Self::Brush(_) | Self::Entity(_) | Self::Trace(_) => Vec::new(),
        }
    }

    pub fn sketch(&self, shown: &Shown, moment: Moment) -> Sketch {
        if let Self::Visibility(visibility) = self {
            return sketch_why(&visibility.why);
        }
        let geometry = &shown.snapshot.geometry;
        let mut sketch = Sketch::default();
        for source in self.related_sources(geometry) {
            for face in placed_outline(geometry, source, moment) {
                sketch.line_around(&face, Color::WHITE, RELATED_LINE_WIDTH);
            }
        }
        let faces = self.main_outline(shown, moment);
        if matches!(self, Self::Problem(problem) if !problem.outline.is_empty()) {
            sketch.rim(&faces, HIGHLIGHT, MAIN_LINE_WIDTH);
        } else {
            for face in &faces {
                sketch.line_around(face, HIGHLIGHT, MAIN_LINE_WIDTH);
            }
        }
        match (self, &faces[..]) {
            (Self::Surface { .. } | Self::Portal { .. }, [face]) => {
                sketch.translucent(face, HIGHLIGHT.alpha(HIGHLIGHT_FILL_ALPHA), Pattern::Plain)
            }
            // The leaks overlay has drawn the path.
            (Self::Problem(problem), _) if problem.code == Code::Leak => {}
            _ => sketch.path(self.path().unwrap_or_default(), HIGHLIGHT),
        }
        sketch
    }

    /// Where to stand to see the selection, if it has a place.
    pub fn viewpoint(&self, shown: &Shown, moment: Moment, camera: Camera) -> Option<Camera> {
        let geometry = &shown.snapshot.geometry;
        let bounds: Bounds = self.main_outline(shown, moment).iter().map(Winding::bounds).collect();
        let center = (!bounds.is_empty()).then(|| bounds.center());
        if let Self::Problem(problem) = self {
            let target = problem.at.or(center)?;
            if !geometry.seal.has_inside() && problem.eye.is_none() && problem.code.is_lod() {
                return Some(camera.framing(geometry.bounds()));
            }
            let eye = problem.eye.unwrap_or_else(|| eye_with_clear_view(shown, moment, target, camera.eye));
            return Some(Camera::looking(eye, target));
        }
        let center = center?;
        let is_small = bounds.size().length() < VIEWING_DISTANCE * 2.0;
        if matches!(self, Self::Brush(_)) && is_small {
            return Some(Camera::looking(eye_with_clear_view(shown, moment, center, camera.eye), center));
        }
        Some(camera.framing(bounds))
    }
}

/// A problem, and the others that are listed with it.
pub fn row_of<'a>(problem: &'a Problem, all: &'a [Problem]) -> Vec<&'a Problem> {
    let mut row = vec![problem];
    if problem.group.is_some() {
        row.extend(all.iter().filter(|other| {
            other.group == problem.group
                && other.intended == problem.intended
                && other.culprit != problem.culprit
        }));
    }
    row
}

fn is_same_problem(old: &Problem, new: &Problem) -> bool {
    new.code == old.code && new.mark == old.mark && (new.mark.is_some() || new.at == old.at)
}

/// An entity that is edited keeps its number. When entities are added or removed, it is found by its keys.
fn renumbered_entity(id: EntityId, old_map: &Map, map: &Map) -> Option<EntityId> {
    if map.entities.len() == old_map.entities.len() {
        return Some(id);
    }
    let (new_id, _) = map.numbered().find(|(_, entity)| entity.keys == old_map.entity(id).keys)?;
    Some(new_id)
}

fn surface_at(shown: &Shown, point: DVec3, normal: DVec3, moment: Moment) -> Option<Selection> {
    let ray = PickRay {
        origin: point + normal,
        direction: -normal,
        cut_height: f64::INFINITY,
        moment,
        hits_shadow_volumes: false,
        lod_states: Vec::new(),
    };
    let picked = ray.pick(shown, Overlays::default())?;
    let is_there =
        matches!(picked, Selection::Surface { at, .. } if at.distance(point) < SAME_SURFACE_TOLERANCE);
    is_there.then_some(picked)
}

/// The faces of a source, where its mover has them at a moment.
fn placed_outline(geometry: &Geometry, source: Source, moment: Moment) -> Vec<Winding> {
    let model = geometry.model_of(source);
    let world_from_model = model.placement(moment);
    let place = |&corner: &DVec3| world_from_model.transform_point3(corner - model.origin);
    outline_of(geometry, source).iter().map(|face| face.iter().map(place).collect()).collect()
}

/// A place near `target` that is in open space and, if it can be, has nothing in the way.
fn eye_with_clear_view(shown: &Shown, moment: Moment, target: DVec3, old_eye: DVec3) -> DVec3 {
    /// Eight compass directions are tried at each of these slopes: a low one and a steep one.
    const SLOPES: [f64; 2] = [0.35, 1.5];
    /// Units that must be free behind the eye.
    const WALL_CLEARANCE: f64 = 16.0;
    /// A hit within this many units is on the target's own surface.
    const MIN_OBSTACLE_DISTANCE: f64 = 1.0;
    /// The eye goes this share of the way to an obstacle.
    const SHARE_TO_OBSTACLE: f64 = 0.8;
    /// A place scores its distance in units. Being in open space outweighs any distance.
    const OPEN_SPACE_SCORE: f64 = 1000.0;
    /// Between places that are about as far, one on the old eye's side wins, and a low one.
    const SAME_SIDE_SCORE: f64 = 16.0;
    const STEEPNESS_PENALTY: f64 = 24.0;

    let geometry = &shown.snapshot.geometry;
    let scenery = shown.scenery.at(geometry, moment);
    let toward_old_eye = (old_eye - target).normalize_or(DVec3::X);
    let mut best_eye = target;
    let mut best_score = f64::NEG_INFINITY;
    for slope in SLOPES {
        for eighth in 0..8 {
            let direction = DVec2::from_angle(f64::from(eighth) * FRAC_PI_4).extend(slope).normalize();
            let obstacle = scenery.cast(target, direction, VIEWING_DISTANCE + WALL_CLEARANCE, |hit| {
                let shader = geometry.surfaces[hit.what.surface].shader;
                hit.from_front && hit.distance > MIN_OBSTACLE_DISTANCE && geometry.material(shader).hides()
            });
            let distance = obstacle.map_or(VIEWING_DISTANCE, |hit| hit.distance * SHARE_TO_OBSTACLE);
            let eye = target + direction * distance;
            let mut score =
                distance + SAME_SIDE_SCORE * direction.dot(toward_old_eye) - STEEPNESS_PENALTY * direction.z;
            if geometry.cluster_at(eye).is_some() {
                score += OPEN_SPACE_SCORE;
            }
            if score >= best_score {
                best_eye = eye;
                best_score = score;
            }
        }
    }
    best_eye
}
