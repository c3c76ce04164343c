//! What the user has pointed out, and how it is highlighted.

use glam::DVec3;

use super::document::Shown;
use super::sight::Sight;
use crate::analysis::why::{Why, explain};
use crate::compile::vis::Graph;
use crate::formats::map::{Entity, Map, ShaderId};
use crate::geometry::{Bounds, Winding};
use crate::problem::{BrushId, Cause, Code, EntityId, Problem, Source};
use crate::scene::{Areaportals, Camera, PvsQuery};
use crate::ui::render::{Color, Overlays, Pattern, Sketch, outline_of, sketch_why};
use crate::world::{Moment, Portal, World, length_of};

const HIGHLIGHT: Color = Color::rgb(255, 235, 90);
/// How far one stands from a thing that has no size.
const STAND_OFF: f64 = 160.0;

#[derive(Clone, Debug, PartialEq)]
pub enum Selection {
    Surface {
        index: usize,
        source: Source,
        shader: ShaderId,
        at: DVec3,
        front: DVec3,
    },
    /// One of the world's, and its middle.
    Portal(usize, DVec3),
    /// The answer for two places, and whether a shut areaportal hides the second anyway.
    Why(Box<Why>, [DVec3; 2], bool),
    Entity(EntityId),
    Brush(BrushId),
    Problem(Box<Problem>),
    Trace(Trace),
}

/// The way between two picked points.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    pub ends: [DVec3; 2],
    pub areaportals_shut: bool,
    pub path: Option<Vec<DVec3>>,
}

impl Trace {
    pub fn new(world: &World, ends: [DVec3; 2], areaportals_shut: bool) -> Self {
        Self { ends, areaportals_shut, path: world.path(ends[0], ends[1], areaportals_shut) }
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

    /// Why it is drawn from where vis is asked about, or is not.
    pub fn why(&self, shown: &Shown, lookout: PvsQuery, moment: Moment) -> Option<Self> {
        let world = &shown.snapshot.world;
        let reaches = shown.scene.culler.leaf_filter(world, lookout, moment)?;
        let is_drawn = |place: &DVec3| reaches(world.tree.leaf(world.tree.leaf_at(*place)));
        let own = if let Self::Why(_, [_, to], _) = self { Some(*to) } else { self.point(world) };
        // A surface is drawn whole if any cluster that it touches is.
        let touched = || {
            let Self::Surface { index, .. } = self else { return None };
            let leaf = world
                .tree
                .leaves
                .iter()
                .find(|leaf| reaches(leaf) && leaf.surfaces.contains(&(*index as u32)))?;
            Some(world.middle_of(leaf.cluster?))
        };
        let ends = [lookout.from, own.filter(is_drawn).or_else(touched).or(own)?];
        let why = explain(world, &Graph::of(world), lookout.pvs, ends)?;
        let is_shut_off = why.visible && !is_drawn(&ends[1]);
        Some(Self::Why(why.into(), ends, is_shut_off))
    }

    /// The same thing in a newer compile, if it is still there. Numbers may have changed.
    pub fn carried_to(
        self,
        old: &Map,
        shown: &Shown,
        moment: Moment,
        areaportals: Areaportals,
    ) -> Option<Self> {
        let map = &shown.snapshot.level.map;
        match self {
            Self::Surface { at, front, .. } => {
                let again = Sight {
                    from: at + front,
                    direction: -front,
                    cut: f64::INFINITY,
                    moment,
                    sees_volumes: false,
                    showing: &[],
                }
                .pick(shown, Overlays::default());
                again.filter(
                    |again| matches!(again, Self::Surface { at: found, .. } if found.distance(at) < 0.5),
                )
            }
            Self::Portal(index, middle) => shown
                .snapshot
                .world
                .portals
                .get(index)
                .filter(|own| own.winding.center() == middle)
                .map(|_| self),
            Self::Why(..) if !shown.is_measured() => Some(self),
            Self::Why(_, [from, _], _) => self.why(shown, shown.scene.lookout(from, areaportals)?, moment),
            Self::Entity(id) => {
                // One that is edited keeps its number. Others can be renumbered.
                let is_same = |&(_, new): &(EntityId, &Entity)| new.keys == old.entity(id).keys;
                let id = if map.entities.len() == old.entities.len() {
                    id
                } else {
                    map.numbered().find(is_same)?.0
                };
                shown.snapshot.world.entity(id).map(|_| Self::Entity(id))
            }
            Self::Brush(id) => map.renumbering(old)(id).map(Self::Brush),
            // Caulk is not searched for until after the geometry is shown.
            Self::Problem(ref old) if shown.snapshot.seconds.check.is_none() && old.mark.is_some() => {
                Some(self)
            }
            Self::Problem(old) => {
                let same = shown.problems.iter().find(|new| {
                    (new.code, &new.mark) == (old.code, &old.mark) && (new.mark.is_some() || new.at == old.at)
                });
                same.map(|problem| Self::Problem(problem.clone().into()))
            }
            Self::Trace(old) => {
                Some(Self::Trace(Trace::new(&shown.snapshot.world, old.ends, old.areaportals_shut)))
            }
        }
    }

    /// A place in open space that stands for it, for a path to start or end at.
    pub fn point(&self, world: &World) -> Option<DVec3> {
        let near = match self {
            Self::Surface { at, front, .. } => [16.0, 0.5].map(|off| at + front * off),
            Self::Entity(id) => [world.entity(*id)?.keys.origin() + DVec3::Z; 2],
            Self::Problem(problem) => [problem.at?, problem.eye.or(problem.at)?],
            Self::Portal(index, middle) => {
                [0.5, -0.5].map(|off| middle + world.portals[*index].plane.normal * off)
            }
            Self::Trace(_) | Self::Why(..) | Self::Brush(_) => return None,
        };
        near.into_iter().find(|&point| world.cluster_at(point).is_some())
    }

    /// The way that the camera can fly along. That of a leak ends at the hole.
    pub fn path(&self) -> Option<&[DVec3]> {
        let path = match self {
            Self::Problem(problem) => {
                let hole = problem
                    .path
                    .iter()
                    .rposition(|&point| Some(point) == problem.at)
                    .filter(|&hole| hole > 0);
                hole.map_or(&problem.path[..], |hole| &problem.path[..=hole])
            }
            Self::Trace(trace) => trace.path.as_deref()?,
            Self::Why(why, ..) => why.sight_line.as_ref()?,
            Self::Surface { .. } | Self::Entity(_) | Self::Brush(_) | Self::Portal(..) => return None,
        };
        (path.len() > 1).then_some(path)
    }

    /// The outline of the thing itself, and of what it is part of or involves.
    fn outlines(&self, shown: &Shown, moment: Moment) -> (Vec<Winding>, Vec<Winding>) {
        let world = &shown.snapshot.world;
        let of = |source| -> Vec<Winding> {
            let model = world.model_of(source);
            let placed = |&corner: &DVec3| model.placement(moment).transform_point3(corner - model.origin);
            outline_of(world, source).iter().map(|face| face.iter().map(placed).collect()).collect()
        };
        match self {
            Self::Surface { source, .. } => {
                (of(*source), source.brush().map(Source::Brush).map(of).unwrap_or_default())
            }
            Self::Portal(index, _) => {
                let Portal { winding, cut, .. } = &world.portals[*index];
                (vec![winding.clone()], cut.map(|cut| of(cut.source)).unwrap_or_default())
            }
            Self::Why(why, ..) => (why.portals.iter().chain(&why.missed).cloned().collect(), Vec::new()),
            Self::Brush(id) => (of(Source::Brush(*id)), Vec::new()),
            Self::Entity(id) => (of(Source::Entity(*id)), Vec::new()),
            Self::Problem(problem) => {
                let own: Vec<Winding> = row_of(problem, &shown.problems)
                    .into_iter()
                    .flat_map(|member| member.outline.clone())
                    .filter(|_| problem.code != Code::ShadowPair)
                    .collect();
                // Only the likeliest brushes, since the rest are in the way.
                let brushes =
                    problem.brushes.iter().take(if problem.cause == Some(Cause::Gap) { 2 } else { 1 });
                let brushes = brushes.flat_map(|brush| of(Source::Brush(brush.id))).collect();
                (if own.is_empty() { problem.culprit.map(of).unwrap_or_default() } else { own }, brushes)
            }
            Self::Trace(trace) => (
                trace.ends.into_iter().flat_map(|end| Bounds::point(end).grown(4.0).faces()).collect(),
                Vec::new(),
            ),
        }
    }

    pub fn sketch(&self, shown: &Shown, moment: Moment) -> Sketch {
        if let Self::Why(why, ..) = self {
            return sketch_why(why);
        }
        let (mut sketch, (main, around)) = (Sketch::default(), self.outlines(shown, moment));
        around.iter().for_each(|face| sketch.line_around(face, Color::WHITE, 1.2));
        match self {
            Self::Problem(problem) if !problem.outline.is_empty() => sketch.rim(&main, HIGHLIGHT, 2.5),
            _ => main.iter().for_each(|face| sketch.line_around(face, HIGHLIGHT, 2.5)),
        }
        match (self, &main[..]) {
            (Self::Surface { .. } | Self::Portal(..), [face]) => {
                sketch.translucent(face, HIGHLIGHT.alpha(0.18), Pattern::Plain)
            }
            // The leaks overlay has drawn it.
            (Self::Problem(problem), _) if problem.code == Code::Leak => {}
            _ => sketch.path(self.path().unwrap_or_default(), HIGHLIGHT),
        }
        sketch
    }

    /// Where to stand to see it, if it has a place.
    pub fn viewpoint(&self, shown: &Shown, moment: Moment, now: Camera) -> Option<Camera> {
        let outline: Bounds = self.outlines(shown, moment).0.iter().map(Winding::bounds).collect();
        match self {
            Self::Problem(problem) => {
                let at = problem.at.or((!outline.is_empty()).then(|| outline.center()))?;
                if !shown.snapshot.world.seal.has_inside() && problem.eye.is_none() && problem.code.is_lod() {
                    return Some(now.framing(shown.snapshot.world.bounds()));
                }
                Some(Camera::looking(
                    problem.eye.unwrap_or_else(|| clear_view(shown, moment, at, now.eye)),
                    at,
                ))
            }
            Self::Brush(_) if !outline.is_empty() && outline.size().length() < STAND_OFF * 2.0 => {
                Some(Camera::looking(clear_view(shown, moment, outline.center(), now.eye), outline.center()))
            }
            _ => (!outline.is_empty()).then(|| now.framing(outline)),
        }
    }
}

/// A problem, and the others that are listed with it.
pub fn row_of<'a>(problem: &'a Problem, all: &'a [Problem]) -> Vec<&'a Problem> {
    let others = all.iter().filter(|other| {
        problem.group.is_some() && (other.group, other.intended) == (problem.group, problem.intended)
    });
    [problem].into_iter().chain(others.filter(|other| other.culprit != problem.culprit)).collect()
}

/// A place near `at` that is in open space and, if it can be, has nothing in the way.
fn clear_view(shown: &Shown, moment: Moment, at: DVec3, coming_from: DVec3) -> DVec3 {
    let world = &shown.snapshot.world;
    let scenery = shown.scenery.at(world, moment);
    let preferred = (coming_from - at).normalize_or(DVec3::X);
    let around = (0..16).map(|i| {
        glam::DVec2::from_angle(f64::from(i) * std::f64::consts::FRAC_PI_4)
            .extend(if i < 8 { 0.35 } else { 1.5 })
            .normalize()
    });
    let places = around.map(|direction| {
        let blocked = scenery.cast(at, direction, STAND_OFF + 16.0, |hit| {
            hit.from_front
                && hit.distance > 1.0
                && world.material(world.surfaces[hit.what.surface].shader).hides()
        });
        let distance = blocked.map_or(STAND_OFF, |hit| hit.distance * 0.8);
        let eye = at + direction * distance;
        let is_open = world.cluster_at(eye).is_some();
        (eye, f64::from(is_open) * 1000.0 + distance + 16.0 * direction.dot(preferred) - 24.0 * direction.z)
    });
    places.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(at, |(eye, _)| eye)
}
