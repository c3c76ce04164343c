//! All that the light stage takes from a map's entities.

use std::collections::BTreeMap;

use glam::{DVec3, Vec3};

use crate::assets::{Level, LightEntity, Material, SurfaceLightKeys, WorldLight};
use crate::problem::{EntityId, Source};
use crate::world::{Geometry, Targets};

/// The same surfaces get the same light from equal inputs.
#[derive(Clone, PartialEq)]
pub struct LightInput {
    pub(super) world: WorldLight,
    /// Each with the place that it aims at, if it has a target.
    pub(super) lights: Vec<(LightEntity, Option<DVec3>)>,
    surfaces: BTreeMap<EntityId, SurfaceLightKeys>,
    /// The `misc_model`s that ask for lightmaps, in order.
    lightmapped_models: Vec<EntityId>,
}

impl LightInput {
    pub fn new(level: &Level, geometry: &Geometry) -> Self {
        let targets = Targets::new(&geometry.entities);
        let with_aim = |light: &LightEntity| {
            let target = light.target.as_ref().and_then(|name| targets.named(name).first());
            (light.clone(), target.map(|target| target.keys.origin))
        };
        let lightmapped = level.bsp_input.models.iter().filter(|placed| placed.keys.is_lightmapped);
        Self {
            world: level.light_keys.world,
            lights: level.light_keys.lights.iter().map(with_aim).collect(),
            surfaces: level.light_keys.surfaces.clone(),
            lightmapped_models: lightmapped.map(|placed| placed.entity).collect(),
        }
    }

    /// Whether anything would light the map. One that has nothing is left fullbright, and not black.
    pub fn has_light(&self, geometry: &Geometry) -> bool {
        !self.lights.is_empty()
            || self.world.ambient != Vec3::ZERO
            || self.world.min.texels != Vec3::ZERO
            || geometry.drawn_surfaces().any(|(_, surface, _)| glows(geometry.material(surface.shader)))
    }

    pub(super) fn keys_of(&self, source: Source) -> SurfaceLightKeys {
        source.entity().and_then(|entity| self.surfaces.get(&entity)).copied().unwrap_or_default()
    }

    /// Brush entities move, so they cast none unless asked to.
    pub(super) fn casts_shadows(&self, source: Source, is_in_world: bool) -> bool {
        self.keys_of(source).casts_shadows.unwrap_or(is_in_world)
    }

    pub(super) fn is_lightmapped_model(&self, source: Source) -> bool {
        matches!(source, Source::Model { entity, .. } if self.lightmapped_models.binary_search(&entity).is_ok())
    }
}

pub(super) fn glows(material: &Material) -> bool {
    let glow = &material.shader.light;
    glow.surface_light > 0.0 || glow.skylight.is_some() || !glow.suns.is_empty()
}
