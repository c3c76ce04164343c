//! Makes the volume that casts a shadow of some brushes.
//!
//! Volumes that overlap darken twice, so the caster's outline is first cut into convex pieces that do
//! not. Each becomes a prism that starts just under the caster's lit faces, where the compiler drops
//! its cap, and ends beyond the furthest floor that it meets at any moment of the caster's motion.

use std::ops::Range;

use glam::DVec3;

use super::prism::{self, ConvexPart, Silhouette};
use super::texels::{MAX_UNSEEN_ERROR, TexelPair, leftover};
use crate::geometry::Plane;
use crate::problem::{Source, counted};
use crate::trace::Scenery;
use crate::world::{Geometry, Moment, Shape};

/// How many units a volume goes on past the floor.
const OVERSHOOT: f64 = 8.0;
/// A floor is looked for between these distances from the caster, in units.
const MIN_FLOOR_DISTANCE: f64 = 0.5;
const MAX_FLOOR_DISTANCE: f64 = 4096.0;
/// The length of a volume that meets no floor, in units.
const LENGTH_WITHOUT_FLOOR: f64 = 512.0;
/// Rays to the floor start at these shares of the way from an outline's middle to its edge.
const RAY_STARTS: [f64; 4] = [0.25, 0.5, 0.75, 0.99];
/// Light whose z is in this range slants down, and is neither upright nor nearly level.
const SLANTING_LIGHT: Range<f64> = -0.999..-0.1;
/// How many moments of the caster's motion are tried.
const MOMENTS_TRIED: u32 = 32;
/// The mapper is told if the shadow swings by more degrees than this, or lacks more than this share of darkness.
const MAX_SWING: f64 = 1.0;
const MAX_DARKNESS_SHORTFALL: f64 = 0.03;

/// What the mapper asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VolumeSettings {
    /// The way that the light travels, as the timeline starts.
    pub light: DVec3,
    /// The share of the light that the shadow takes away.
    pub darkness: f64,
    /// How many volumes are nested. One gives a hard edge.
    pub shells: usize,
    /// The width of a soft edge at the floor.
    pub softness: f64,
}

impl VolumeSettings {
    pub const MAX_SHELLS: usize = 8;
}

impl Default for VolumeSettings {
    fn default() -> Self {
        Self { light: DVec3::NEG_Z, darkness: 0.5, shells: 1, softness: 24.0 }
    }
}

pub struct Design {
    /// The sides of each brush, in the coordinates of the caster's model.
    pub brushes: Vec<Vec<Plane>>,
    pub texels: TexelPair,
    /// What the texels give, which may not be all that was asked for.
    pub darkness: f64,
    /// The worst error, in 255, along the line of sight that passes through the most brushes.
    pub leftover: u8,
    pub notes: Vec<String>,
}

impl Design {
    pub fn summary(&self) -> String {
        format!(
            "{} with texels {} and {}: {:.0}% dark, and at most {} in 255 is left where it cancels.",
            counted(self.brushes.len(), "brush"),
            self.texels.dark,
            self.texels.light,
            self.darkness * 100.0,
            self.leftover
        )
    }
}

/// A brush entity, or one brush, patch or model of the world.
pub struct Caster {
    pub model: usize,
    pub source: Source,
    parts: Vec<ConvexPart>,
}

/// Where a part's volume ends.
struct FarEnd {
    planes: Vec<Plane>,
    /// The mean distance to the floor.
    length: f64,
    /// Whether all of the shadow falls on a floor.
    all_lands: bool,
}

impl Caster {
    /// The caster that `picked` is part of. `None` if nothing of that caster is opaque.
    pub fn of(geometry: &Geometry, picked: Source) -> Option<Self> {
        let model = geometry.model_of(picked);
        let source = match picked {
            _ if model.entity > 0 => Source::Entity(model.entity),
            Source::Side(brush, _) => Source::Brush(brush),
            _ => picked,
        };
        let is_in_caster = |part: Source| match source {
            Source::Entity(_) if model.entity > 0 => true,
            Source::Entity(entity) => matches!(part, Source::Model { .. }) && part.entity() == Some(entity),
            _ => part == source || (part.brush().is_some() && part.brush() == source.brush()),
        };
        let mut parts = Vec::new();
        for brush in &geometry.brushes[model.brushes.clone()] {
            let hides = || brush.sides.iter().any(|side| geometry.material(side.shader).hides());
            if brush.source.brush().is_some() && is_in_caster(brush.source) && hides() {
                let corners = brush.sides.iter().flat_map(|side| side.winding.iter().copied()).collect();
                parts.push(ConvexPart { corners, sides: brush.planes().collect() });
            }
        }
        for surface in &geometry.surfaces[model.surfaces.clone()] {
            if !matches!(surface.shape, Shape::Planar(_))
                && surface.sources.first().is_some_and(|&first| is_in_caster(first))
                && geometry.material(surface.shader).hides()
            {
                let corners = surface.mesh.vertices.iter().map(|vertex| vertex.position).collect();
                parts.push(ConvexPart { corners, sides: Vec::new() });
            }
        }
        (!parts.is_empty()).then(|| Self { model: geometry.index_of(model), source, parts })
    }

    pub fn design(&self, geometry: &Geometry, scenery: &Scenery, settings: &VolumeSettings) -> Design {
        let model_from_world = geometry.models[self.model].placement(Moment::default()).inverse();
        let light = model_from_world.transform_vector3(settings.light.normalize_or(DVec3::NEG_Z));
        let shells = settings.shells.clamp(1, VolumeSettings::MAX_SHELLS);
        let softness = if shells > 1 { settings.softness } else { 0.0 };
        let silhouettes = prism::silhouettes(&self.parts, light);

        let mut brushes = Vec::new();
        let mut pieces = Vec::new();
        let mut all_lands = true;
        for (index, silhouette) in silhouettes.iter().enumerate() {
            let end = self.far_end(geometry, scenery, silhouette, light, softness);
            all_lands &= end.all_lands;
            for piece in silhouette.pieces_outside(&silhouettes[..index], light) {
                for shell in 0..shells {
                    let flare = softness * (shell as f64 / (shells - 1).max(1) as f64 - 0.5) / end.length;
                    let planes = prism::walls(&piece, &silhouette.part, &silhouettes, light, flare)
                        .chain(silhouette.part.near_planes(light))
                        .chain(end.planes.iter().copied());
                    if let Some(sides) = prism::brush_sides(planes) {
                        brushes.push(sides);
                    }
                }
                pieces.push(piece);
            }
        }

        let texels = TexelPair::for_darkness(settings.darkness, shells);
        let darkness = texels.darkness(shells);
        let mut notes = Vec::new();
        let swing = self.swing(geometry, light, settings.light);
        if swing > MAX_SWING {
            notes.push(format!(
                "A volume turns with its entity, so this shadow will swing by up to {swing:.0}°. Only light along the axis of turning keeps it still."
            ));
        }
        if settings.darkness > darkness + MAX_DARKNESS_SHORTFALL {
            notes.push(format!(
                "Each shell takes away at most half the light, so this is {:.0}% dark.",
                darkness * 100.0
            ));
        }
        if !all_lands {
            notes.push("Some of the shadow falls on nothing.".into());
        }
        let leftover = leftover(&vec![texels; shells * prism::max_pieces_in_line(&pieces, light)]);
        if leftover > MAX_UNSEEN_ERROR {
            notes.push("That much shows as banding. Fewer shells or less darkness leave less.".into());
        }
        Design { brushes, texels, darkness, leftover, notes }
    }

    /// By how many degrees the caster's motion turns the volume away from the light.
    fn swing(&self, geometry: &Geometry, light_in_model: DVec3, light_in_world: DVec3) -> f64 {
        let model = &geometry.models[self.model];
        let moments = model.motion.moments(MOMENTS_TRIED).into_iter();
        let turned = moments.map(|moment| model.placement(moment).transform_vector3(light_in_model));
        turned.map(|turned| turned.angle_between(light_in_world).to_degrees()).fold(0.0, f64::max)
    }

    fn far_end(
        &self,
        geometry: &Geometry,
        scenery: &Scenery,
        silhouette: &Silhouette,
        light: DVec3,
        softness: f64,
    ) -> FarEnd {
        let model = &geometry.models[self.model];
        // Other movers get out of the way.
        let is_floor = |surface| {
            geometry.models[0].surfaces.contains(&surface)
                && geometry.material(geometry.surfaces[surface].shader).hides()
        };
        let starts = ray_starts(silhouette, light, softness);
        let mut landings = Vec::new();
        let mut all_lands = true;
        for moment in model.motion.moments(MOMENTS_TRIED) {
            let placement = model.placement(moment);
            let floors = scenery.at(geometry, moment);
            for &start in &starts {
                let from = placement.transform_point3(start);
                // A mover casts no shadow while it is inside a wall.
                if self.model > 0 && geometry.cluster_at(from).is_none() {
                    continue;
                }
                let hit = floors.cast(from, placement.transform_vector3(light), MAX_FLOOR_DISTANCE, |hit| {
                    hit.from_front && hit.distance > MIN_FLOOR_DISTANCE && is_floor(hit.what.surface)
                });
                match hit {
                    Some(hit) => landings.push(start + light * hit.distance),
                    None => all_lands = false,
                }
            }
        }
        let depth = silhouette.part.depth(light);
        if landings.is_empty() {
            landings.push(silhouette.outline.center() + light * (depth + LENGTH_WITHOUT_FLOOR));
        }
        let length =
            landings.iter().map(|landing| landing.dot(light) - depth).sum::<f64>() / landings.len() as f64;
        let mut planes = vec![prism::support(&landings, light).pushed(OVERSHOOT)];
        // A level end keeps a slanting volume out of the rooms below.
        if SLANTING_LIGHT.contains(&light.z) {
            planes.push(prism::support(&landings, DVec3::NEG_Z).pushed(OVERSHOOT));
        }
        FarEnd { planes, length: length.max(1.0), all_lands }
    }
}

/// Points all over a silhouette and its soft edge, at the depth of its part.
fn ray_starts(silhouette: &Silhouette, light: DVec3, softness: f64) -> Vec<DVec3> {
    let middle = silhouette.outline.center();
    let mut offsets = Vec::new();
    for on_edge in silhouette.outline.edges().flat_map(|(from, to)| [from, from.midpoint(to)]) {
        let outward = on_edge - middle;
        offsets.extend(RAY_STARTS.map(|share| outward * share));
        offsets.push(outward + outward.normalize_or_zero() * softness);
    }
    offsets.push(DVec3::ZERO);
    let depth = silhouette.part.depth(light);
    offsets.into_iter().map(|offset| middle + offset + light * depth).collect()
}
