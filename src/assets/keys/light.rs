//! The keys that only the light stage reads.

use std::collections::BTreeMap;

use glam::{DVec3, Vec3};

use super::game::GameKeys;
use super::reader::KeyReader;
use crate::game::Class;
use crate::problem::EntityId;

const LINEAR: u32 = 1;
const NO_ANGLE: u32 = 2;
const NOT_IN_GRID: u32 = 16;
const UNNORMALISED: u32 = 32;

const DEFAULT_INTENSITY: f32 = 300.0;
/// The radius of a spotlight's circle at its target, in world units.
const DEFAULT_SPOT_RADIUS: f32 = 64.0;
/// A light that fades more slowly than this would reach across any map.
const MIN_FADE: f32 = 0.01;
/// The engine's default.
const DEFAULT_GRID_CELL: DVec3 = DVec3::new(64.0, 64.0, 128.0);

#[derive(Clone, Debug, PartialEq)]
pub struct LightKeys {
    pub world: WorldLight,
    pub lights: Vec<LightEntity>,
    /// For each entity that has brushes, patches or a model.
    pub surfaces: BTreeMap<EntityId, SurfaceLightKeys>,
}

/// The light keys of worldspawn. Colours are in lightmap bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct WorldLight {
    pub ambient: Vec3,
    pub min: MinLight,
    /// Whether the suns of sky shaders shine.
    pub has_shader_suns: bool,
    /// The spacing of the light grid.
    pub grid_cell: DVec3,
}

/// The lowest light that `_minlight`, `_minvertexlight` and `_mingridlight` allow.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MinLight {
    pub texels: Vec3,
    pub vertices: Vec3,
    pub grid: Vec3,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LightEntity {
    pub entity: EntityId,
    pub origin: DVec3,
    pub color: Vec3,
    pub intensity: f32,
    /// How it fades, unless it has a target.
    pub falloff: Falloff,
    /// With a target it is a spot, or else a sun if `is_sun`.
    pub target: Option<String>,
    pub spot_radius: f32,
    pub is_sun: bool,
    pub lights_surfaces: bool,
    pub lights_grid: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Falloff {
    InverseSquare { by_angle: bool },
    Linear { fade: f32 },
}

/// How one entity's surfaces are lit, and whether they shade others.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SurfaceLightKeys {
    /// If it is not set, the world casts shadows and movers do not.
    pub casts_shadows: Option<bool>,
    /// The width of a texel, in world units.
    pub sample_size: Option<f64>,
    pub lightmap_scale: Option<f64>,
    /// Edges that turn by less than this many degrees are lit as if round.
    pub shade_angle: Option<f32>,
}

/// Scaled so that its largest channel is 1. Black is white.
pub fn normalised(color: Vec3) -> Vec3 {
    if color.max_element() > 0.0 { color / color.max_element() } else { Vec3::ONE }
}

impl WorldLight {
    pub(super) fn read(reader: &mut KeyReader) -> Self {
        let tint = normalised(reader.vector("_color").unwrap_or_default().as_vec3());
        let mut color = |names: &[&'static str]| tint * reader.nonzero(names).unwrap_or(0.0) as f32;
        Self {
            ambient: color(&["_ambient", "ambient"]),
            min: MinLight {
                texels: color(&["_minlight"]),
                vertices: color(&["_minvertexlight", "_minlight"]),
                grid: color(&["_mingridlight", "_minlight"]),
            },
            has_shader_suns: !reader.is_on("_noshadersun"),
            grid_cell: reader
                .vector("gridsize")
                .filter(|cell| cell.min_element() >= 1.0)
                .unwrap_or(DEFAULT_GRID_CELL),
        }
    }
}

impl LightEntity {
    pub(super) fn read(entity: EntityId, keys: &GameKeys, reader: &mut KeyReader) -> Self {
        let mut number = |names: &[&'static str], default: f32| {
            reader.nonzero(names).map_or(default, |number| number as f32)
        };
        let intensity = number(&["_light", "light"], DEFAULT_INTENSITY) * number(&["scale"], 1.0);
        let spot_radius = number(&["radius"], DEFAULT_SPOT_RADIUS);
        let fade = number(&["fade"], 1.0).max(MIN_FADE);

        let by_angle = !reader.spawnflag(NO_ANGLE);
        let falloff = if reader.spawnflag(LINEAR) {
            Falloff::Linear { fade }
        } else {
            Falloff::InverseSquare { by_angle }
        };
        let color = reader.vector("_color").map_or(Vec3::ONE, |color| color.as_vec3());
        let is_for_grid_only = keys.class == Class::GridLight;
        Self {
            entity,
            origin: keys.origin,
            color: if reader.spawnflag(UNNORMALISED) { color } else { normalised(color) },
            intensity,
            falloff,
            target: keys.target.clone(),
            spot_radius,
            is_sun: reader.is_on("_sun"),
            lights_surfaces: !is_for_grid_only,
            lights_grid: !reader.spawnflag(NOT_IN_GRID) || is_for_grid_only,
        }
    }
}

impl SurfaceLightKeys {
    pub(super) fn read(reader: &mut KeyReader) -> Self {
        let mut positive = |names: &[&'static str]| reader.nonzero(names).filter(|&number| number > 0.0);
        let sample_size = positive(&["_lightmapsamplesize", "_samplesize", "_ss"]);
        let lightmap_scale = positive(&["_lightmapscale", "lightmapscale", "_ls"]);
        let shade_angle = reader.nonzero(&["_shadeangle", "_smoothnormals", "_sn", "_sa", "_smooth"]);
        let casts_shadows = reader.first(&["_castShadows", "_cs"], KeyReader::number);
        Self {
            casts_shadows: casts_shadows.map(|group| group != 0.0),
            sample_size,
            lightmap_scale,
            shade_angle: shade_angle.map(|degrees| degrees as f32),
        }
    }
}
