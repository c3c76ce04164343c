//! What the user has pointed out, and how it is found and highlighted.

use glam::DVec3;

use super::document::Shown;
use crate::formats::map::ShaderId;
use crate::formats::shader::Cull;
use crate::geometry::{Bounds, Winding};
use crate::problem::{EntityId, Problem, Source};
use crate::scene::{Camera, Marker, MarkerKind};
use crate::trace::Hit;
use crate::ui::render::{Color, Pattern, Sketch, outline_of};
use crate::world::World;

const HIGHLIGHT: Color = Color::rgb(255, 235, 90);
/// How far one stands from a thing that has no size.
const STAND_OFF: f64 = 160.0;

#[derive(Clone, Debug, PartialEq)]
pub enum Selection {
    Surface { source: Source, shader: ShaderId, at: DVec3, front: DVec3 },
    Entity(EntityId),
    Problem(Box<Problem>),
}

/// A line of sight from the camera.
#[derive(Clone, Copy)]
pub struct Sight {
    pub from: DVec3,
    pub direction: DVec3,
    /// Nothing above this height is shown.
    pub cut: f64,
}

impl Sight {
    /// The first triangle that is drawn along it.
    pub fn hit(self, shown: &Shown) -> Option<Hit> {
        let world = &shown.snapshot.world;
        shown.tracer.cast(self.from, self.direction, f64::INFINITY, |hit| {
            let hidden = if hit.from_front { Cull::ShowBack } else { Cull::ShowFront };
            hit.at.z <= self.cut && world.material(world.surfaces[hit.surface].shader).drawn().cull != hidden
        })
    }

    pub fn pick(self, shown: &Shown, entities_shown: bool) -> Option<Selection> {
        let (world, hit) = (&shown.snapshot.world, self.hit(shown));
        let entities = world.entities.iter().filter(|_| entities_shown).filter_map(|entity| {
            let marker = Some(Marker::of(entity, world))
                .filter(|marker| marker.kind != MarkerKind::Brushes && marker.bounds.min.z <= self.cut)?;
            Some((marker.bounds.entered(self.from, self.direction)?, entity.id))
        });
        match (entities.min_by(|a, b| a.0.total_cmp(&b.0)), hit) {
            (Some((distance, entity)), _) if hit.is_none_or(|hit| distance < hit.distance) => {
                Some(Selection::Entity(entity))
            }
            (_, hit) => hit.map(|hit| {
                let surface = &world.surfaces[hit.surface];
                let front = if hit.from_front { hit.normal } else { -hit.normal };
                Selection::Surface {
                    source: surface.sources[hit.triangle],
                    shader: surface.shader,
                    at: hit.at,
                    front,
                }
            }),
        }
    }
}

impl Selection {
    /// The same thing in a newer compile, if it is still there. Numbers may have changed.
    pub fn carried_to(self, shown: &Shown) -> Option<Self> {
        match self {
            Self::Surface { at, front, .. } => {
                let again =
                    Sight { from: at + front, direction: -front, cut: f64::INFINITY }.pick(shown, false);
                again.filter(
                    |again| matches!(again, Self::Surface { at: found, .. } if found.distance(at) < 0.5),
                )
            }
            Self::Entity(id) => shown.snapshot.world.entity(id).map(|_| self),
            Self::Problem(old) => {
                let same = shown.problems.iter().find(|new| {
                    (new.code, new.at) == (old.code, old.at)
                        && (new.at.is_some() || new.message == old.message)
                });
                same.map(|problem| Self::Problem(problem.clone().into()))
            }
        }
    }

    /// The outline of the thing itself, and of what it is part of or involves.
    fn outlines(&self, world: &World) -> (Vec<Winding>, Vec<Winding>) {
        let (main, brushes): (_, Vec<_>) = match self {
            Self::Surface { source, .. } => (Some(*source), source.brush().into_iter().collect()),
            Self::Entity(id) => (Some(Source::Entity(*id)), Vec::new()),
            Self::Problem(problem) => {
                (problem.culprit, problem.brushes.iter().map(|brush| brush.id).collect())
            }
        };
        let around = brushes.into_iter().flat_map(|id| outline_of(world, Source::Brush(id)));
        (main.map(|source| outline_of(world, source)).unwrap_or_default(), around.collect())
    }

    pub fn sketch(&self, world: &World) -> Sketch {
        let (mut sketch, (main, around)) = (Sketch::default(), self.outlines(world));
        around.iter().for_each(|face| sketch.line_around(face, Color::WHITE, 1.2));
        main.iter().for_each(|face| sketch.line_around(face, HIGHLIGHT, 2.5));
        if let [face] = &main[..] {
            sketch.veil(face, HIGHLIGHT.alpha(0.18), Pattern::Plain);
        }
        sketch
    }

    /// Where to stand to see it, if it has a place.
    pub fn viewpoint(&self, shown: &Shown, now: Camera) -> Option<Camera> {
        let outline: Bounds = self.outlines(&shown.snapshot.world).0.iter().map(Winding::bounds).collect();
        match self {
            Self::Problem(problem) => {
                let at = problem.at.or((!outline.is_empty()).then(|| outline.center()))?;
                Some(Camera::looking(problem.eye.unwrap_or_else(|| clear_view(shown, at, now.eye)), at))
            }
            Self::Surface { .. } | Self::Entity(_) => (!outline.is_empty()).then(|| now.framing(outline)),
        }
    }
}

/// A place near `at` that is in open space and, if it can be, has nothing in the way.
fn clear_view(shown: &Shown, at: DVec3, coming_from: DVec3) -> DVec3 {
    let preferred = (coming_from - at).normalize_or(DVec3::X);
    let around = (0..16).map(|i| {
        glam::DVec2::from_angle(f64::from(i) * std::f64::consts::FRAC_PI_4)
            .extend(if i < 8 { 0.35 } else { 1.5 })
            .normalize()
    });
    let places = around.map(|direction| {
        let blocked =
            shown.tracer.cast(at, direction, STAND_OFF + 16.0, |hit| hit.from_front && hit.distance > 1.0);
        let distance = blocked.map_or(STAND_OFF, |hit| hit.distance * 0.8);
        let eye = at + direction * distance;
        let is_open = shown.snapshot.world.cluster_at(eye).is_some();
        (eye, f64::from(is_open) * 1000.0 + distance + 16.0 * direction.dot(preferred) - 24.0 * direction.z)
    });
    places.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(at, |(eye, _)| eye)
}
