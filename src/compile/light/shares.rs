//! Which lights reach one place, and how much each gives.

use glam::{DVec3, Vec3};
use serde::Serialize;

use super::baker::Baker;
use super::direct::Tile;
use super::images::LightImages;
use super::input::LightInput;
use super::lamp::{Lamp, LampKind};
use super::samples::VERTEX_NUDGE;
use crate::assets::Level;
use crate::game::Parms;
use crate::problem::{Source, sentence};
use crate::world::{Geometry, Pvs};

/// Keeps a place with no light from dividing by zero.
const MIN_TOTAL: f32 = 1e-6;

/// One light's part of the light at a place.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LightShare {
    pub name: String,
    #[serde(skip)]
    pub source: Source,
    pub line: Option<u32>,
    /// The light's position. Ambient light and the sky have none.
    pub at: Option<DVec3>,
    /// In lightmap bytes.
    pub color: Vec3,
    /// The fraction of all the light there. It is negative for a light that darkens.
    pub share: f32,
}

/// The lights at a place on a surface, the brightest first. Bounced light is left out.
pub fn shares(
    level: &Level,
    geometry: &Geometry,
    pvs: Option<&Pvs>,
    surface: usize,
    [at, front]: [DVec3; 2],
) -> Vec<LightShare> {
    let input = LightInput::new(level, geometry);
    let images = LightImages::load(geometry, &level.files, false);
    let baker = Baker::new(&input, geometry, pvs, &level.files, &images);
    let mut shares = Vec::<LightShare>::new();
    let mut add = |name: String, source, at, color| match shares.iter_mut().find(|known| known.name == name) {
        Some(known) => known.color += color,
        None => {
            shares.push(LightShare { name, source, line: level.lines.line(source), at, color, share: 0.0 })
        }
    };
    let samples = [baker.sampler.off_surface(&geometry.surfaces[surface], at, front.as_vec3(), VERTEX_NUDGE)];
    let mut sum = baker.world.ambient;
    baker.direct.shine(&Tile::scattered(&samples, None), |_, lamp, color| {
        let has_position = !matches!(lamp.kind, LampKind::Sun(_)) && !is_sky(geometry, lamp);
        add(name(geometry, lamp), lamp.source, has_position.then(|| lamp.at.as_dvec3()), color);
        sum += color;
    });
    let minlight = (baker.world.min.texels - sum).max(Vec3::ZERO);
    for (name, color) in [("Ambient", baker.world.ambient), ("Minlight", minlight)] {
        if color != Vec3::ZERO {
            add(name.into(), Source::Entity(0), None, color);
        }
    }
    let total: f32 = shares.iter().map(|light| light.color.element_sum().abs()).sum();
    for light in &mut shares {
        light.share = light.color.element_sum() / total.max(MIN_TOTAL);
    }
    shares.sort_by(|a, b| b.share.abs().total_cmp(&a.share.abs()));
    shares
}

fn is_sky(geometry: &Geometry, lamp: &Lamp) -> bool {
    lamp.shader.is_some_and(|shader| geometry.material(shader).is(Parms::SKY))
}

/// Lamps of one name are listed as one.
fn name(geometry: &Geometry, lamp: &Lamp) -> String {
    let Some(shader) = lamp.shader.map(|shader| geometry.material(shader).short_name()) else {
        return format!("Light, {}", lamp.source);
    };
    match lamp.kind {
        LampKind::Sun(_) => format!("Sun and skylight of {shader}"),
        _ if is_sky(geometry, lamp) => format!("Glow of {shader}"),
        _ => match lamp.source {
            Source::Side(brush, _) => sentence(format!("{brush}, {shader}")),
            source => sentence(format!("{source}, {shader}")),
        },
    }
}
