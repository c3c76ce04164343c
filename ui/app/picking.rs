//! What is under the pointer.

use glam::DVec3;

use super::document::Shown;
use super::selection::Selection;
use crate::formats::map::ShaderId;
use crate::geometry::Winding;
use crate::problem::{EntityId, Problem};
use crate::scene::{LodState, Marker, MarkerKind};
use crate::trace::{Hit, SurfaceTriangle, Tracer};
use crate::ui::render::{Overlay, Overlays};
use crate::world::{Geometry, Moment};

/// A problem's outline is picked even if it is this many units behind a surface, since it may lie on one.
const OUTLINE_DEPTH_TOLERANCE: f64 = 0.5;
/// Portals nearer than this many units fade from view, so they are not picked either.
const MIN_PORTAL_DISTANCE: f64 = 48.0;
/// A point within this many units of a portal's winding is on that portal.
const ON_PORTAL_TOLERANCE: f64 = 0.01;

/// A ray into the picture, with all that decides what is drawn along it.
pub struct PickRay {
    pub origin: DVec3,
    pub direction: DVec3,
    /// Nothing above this height is shown.
    pub cut_height: f64,
    pub moment: Moment,
    /// Where a shadow volume cancels there is nothing to see, so a click normally goes through it.
    pub hits_shadow_volumes: bool,
    /// By surface. Surfaces past the end of the list are shown.
    pub lod_states: Vec<LodState>,
}

impl PickRay {
    /// The first triangle that is drawn along the ray.
    pub fn first_hit(&self, shown: &Shown) -> Option<Hit<SurfaceTriangle>> {
        let geometry = &shown.snapshot.geometry;
        shown.scenery.at(geometry, self.moment).cast(self.origin, self.direction, f64::INFINITY, |hit| {
            let shader = geometry.surfaces[hit.what.surface].shader;
            hit.at.z <= self.cut_height
                && self.lod_states.get(hit.what.surface) != Some(&LodState::Hidden)
                && geometry.material(shader).drawn().cull.shows(hit.from_front)
                && (self.hits_shadow_volumes || !is_shadow_volume(shown, shader))
        })
    }

    /// What the overlays draw in front of the first surface, or else that surface.
    pub fn pick(&self, shown: &Shown, overlays: Overlays) -> Option<Selection> {
        let geometry = &shown.snapshot.geometry;
        let hit = self.first_hit(shown);
        let max_distance = hit.map_or(f64::INFINITY, |hit| hit.distance);
        if let Some(problem) = self.nearest_problem(shown, overlays, max_distance) {
            return Some(Selection::Problem(problem.clone().into()));
        }
        if overlays.has(Overlay::Portals)
            && let Some(index) = self.nearest_portal(geometry, max_distance)
        {
            return Some(Selection::Portal { index, center: geometry.portals[index].winding.center() });
        }
        if overlays.has(Overlay::Entities)
            && let Some(entity) = self.nearest_entity(geometry, max_distance)
        {
            return Some(Selection::Entity(entity));
        }
        let hit = hit?;
        let surface = &geometry.surfaces[hit.what.surface];
        Some(Selection::Surface {
            index: hit.what.surface,
            source: surface.sources[hit.what.triangle],
            shader: surface.shader,
            at: hit.at,
            normal: if hit.from_front { hit.normal } else { -hit.normal },
        })
    }

    /// Holes and caulk are not drawn, so they are picked by their outlines.
    fn nearest_problem<'a>(
        &self,
        shown: &'a Shown,
        overlays: Overlays,
        max_distance: f64,
    ) -> Option<&'a Problem> {
        let mut triangles = Vec::new();
        for problem in shown.problems.iter() {
            if overlays.iter().any(|overlay| overlay.draws(problem)) {
                triangles
                    .extend(problem.outline.iter().flat_map(Winding::fan).map(|corners| (corners, problem)));
            }
        }
        let outlines = Tracer::new(triangles);
        let max_distance = max_distance + OUTLINE_DEPTH_TOLERANCE;
        let hit = outlines.cast(self.origin, self.direction, max_distance, |hit| hit.from_front)?;
        Some(hit.what)
    }

    fn nearest_portal(&self, geometry: &Geometry, mut max_distance: f64) -> Option<usize> {
        let mut nearest = None;
        for (index, portal) in geometry.portals.iter().enumerate() {
            let distance = -portal.plane.distance(self.origin) / portal.plane.normal.dot(self.direction);
            let at = self.origin + self.direction * distance;
            let is_in_view =
                distance > MIN_PORTAL_DISTANCE && distance < max_distance && at.z <= self.cut_height;
            if is_in_view
                && portal.winding.nearest_point(at, &portal.plane).distance(at) < ON_PORTAL_TOLERANCE
            {
                nearest = Some(index);
                max_distance = distance;
            }
        }
        nearest
    }

    fn nearest_entity(&self, geometry: &Geometry, mut max_distance: f64) -> Option<EntityId> {
        let mut nearest = None;
        for entity in &geometry.entities {
            let marker = Marker::of(entity, geometry);
            if marker.kind != MarkerKind::Brushes
                && marker.bounds.min.z <= self.cut_height
                && let Some(distance) = marker.bounds.entered(self.origin, self.direction)
                && distance < max_distance
            {
                nearest = Some(entity.id);
                max_distance = distance;
            }
        }
        nearest
    }
}

fn is_shadow_volume(shown: &Shown, shader: ShaderId) -> bool {
    let geometry = &shown.snapshot.geometry;
    shown
        .volumes
        .iter()
        .any(|volume| volume.shader == shader || geometry.material(volume.shader).clone == Some(shader))
}
