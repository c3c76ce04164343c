//! What is under the pointer.

use glam::DVec3;

use super::document::Shown;
use super::selection::Selection;
use crate::geometry::Winding;
use crate::scene::{LodState, Marker, MarkerKind};
use crate::trace::{Hit, SurfaceTriangle, Tracer};
use crate::ui::render::{Overlay, Overlays};
use crate::world::Moment;

/// A line of sight from the camera.
#[derive(Clone, Copy)]
pub struct Sight<'a> {
    pub from: DVec3,
    pub direction: DVec3,
    /// Nothing above this height is shown.
    pub cut: f64,
    pub moment: Moment,
    pub sees_volumes: bool,
    /// By surface. Any that are left off show.
    pub showing: &'a [LodState],
}

impl Sight<'_> {
    /// The first triangle that is drawn along it.
    pub fn hit(self, shown: &Shown) -> Option<Hit<SurfaceTriangle>> {
        let world = &shown.snapshot.world;
        shown.scenery.at(world, self.moment).cast(self.from, self.direction, f64::INFINITY, |hit| {
            let shader = world.surfaces[hit.what.surface].shader;
            // Where a shadow volume cancels there is nothing to see, so one clicks what is behind it.
            let is_volume = || {
                shown.volumes.iter().any(|volume| {
                    volume.shader == shader || world.material(volume.shader).clone == Some(shader)
                })
            };
            hit.at.z <= self.cut
                && self.showing.get(hit.what.surface) != Some(&LodState::Hidden)
                && world.material(shader).drawn().cull.shows(hit.from_front)
                && (self.sees_volumes || !is_volume())
        })
    }

    pub fn pick(self, shown: &Shown, overlays: Overlays) -> Option<Selection> {
        let (world, hit) = (&shown.snapshot.world, self.hit(shown));
        // Holes and caulk are not drawn, so they are picked by their outlines.
        let marked =
            shown.problems.iter().filter(|problem| overlays.iter().any(|overlay| overlay.draws(problem)));
        let outlines = Tracer::new(marked.flat_map(|problem| {
            problem.outline.iter().flat_map(Winding::fan).map(move |corners| (corners, problem))
        }));
        if let Some(found) = outlines.cast(
            self.from,
            self.direction,
            hit.map_or(f64::INFINITY, |hit| hit.distance + 0.5),
            |hit| hit.from_front,
        ) {
            return Some(Selection::Problem(found.what.clone().into()));
        }
        // The nearest portals fade from view, so they are not picked either.
        let portals = world.portals.iter().enumerate().filter(|_| overlays.has(Overlay::Portals)).filter_map(
            |(index, portal)| {
                let distance = -portal.plane.distance(self.from) / portal.plane.normal.dot(self.direction);
                let at = self.from + self.direction * distance;
                let is_in_sight =
                    distance > 48.0 && hit.is_none_or(|hit| distance < hit.distance) && at.z <= self.cut;
                (is_in_sight && portal.winding.nearest_point(at, &portal.plane).distance(at) < 0.01)
                    .then_some((distance, index))
            },
        );
        if let Some((_, index)) = portals.min_by(|a, b| a.0.total_cmp(&b.0)) {
            return Some(Selection::Portal(index, world.portals[index].winding.center()));
        }
        let entities =
            world.entities.iter().filter(|_| overlays.has(Overlay::Entities)).filter_map(|entity| {
                let marker = Some(Marker::of(entity, world))
                    .filter(|marker| marker.kind != MarkerKind::Brushes && marker.bounds.min.z <= self.cut)?;
                Some((marker.bounds.entered(self.from, self.direction)?, entity.id))
            });
        match (entities.min_by(|a, b| a.0.total_cmp(&b.0)), hit) {
            (Some((distance, entity)), _) if hit.is_none_or(|hit| distance < hit.distance) => {
                Some(Selection::Entity(entity))
            }
            (_, hit) => hit.map(|hit| {
                let surface = &world.surfaces[hit.what.surface];
                let front = if hit.from_front { hit.normal } else { -hit.normal };
                Selection::Surface {
                    index: hit.what.surface,
                    source: surface.sources[hit.what.triangle],
                    shader: surface.shader,
                    at: hit.at,
                    front,
                }
            }),
        }
    }
}
