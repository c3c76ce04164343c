//! Which lights reach one place, and how much each gives.

use glam::{DVec3, Vec3};
use serde::Serialize;

use super::baker::Baker;
use super::direct::Tile;
use super::images::LightImages;
use super::input::LightInput;
use super::lamp::{Kind, Lamp};
use super::samples::VERTEX_NUDGE;
use crate::assets::Level;
use crate::game::Parms;
use crate::problem::{Source, sentence};
use crate::world::{Geometry, Pvs};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Share {
    pub name: String,
    #[serde(skip)]
    pub source: Source,
    pub line: Option<u32>,
    /// Where it shines from, unless that is everywhere or the sky.
    pub at: Option<DVec3>,
    /// In lightmap bytes.
    pub color: Vec3,
    /// Of all the light there. It is negative for a light that darkens.
    pub share: f32,
}

/// The brightest first, for a place on a surface. Bounced light is left out.
pub fn shares(
    level: &Level,
    geometry: &Geometry,
    pvs: Option<&Pvs>,
    surface: usize,
    [at, front]: [DVec3; 2],
) -> Vec<Share> {
    let input = LightInput::new(level, geometry);
    let images = LightImages::load(geometry, &level.files, false);
    let baker = Baker::new(&input, geometry, pvs, &level.files, &images);
    let mut shares = Vec::<Share>::new();
    let mut add = |name: String, source, at, color| match shares.iter_mut().find(|known| known.name == name) {
        Some(known) => known.color += color,
        None => shares.push(Share { name, source, line: level.lines.line(source), at, color, share: 0.0 }),
    };
    let samples = [baker.sampler.off_surface(&geometry.surfaces[surface], at, front.as_vec3(), VERTEX_NUDGE)];
    let mut sum = baker.world.ambient;
    baker.direct.shine(&Tile::scattered(&samples, None), |_, lamp, color| {
        let is_near = !matches!(lamp.kind, Kind::Sun(_)) && !is_sky(geometry, lamp);
        add(name(geometry, lamp), lamp.source, is_near.then(|| lamp.at.as_dvec3()), color);
        sum += color;
    });
    for (name, color) in
        [("Ambient", baker.world.ambient), ("Minlight", (baker.world.min.texels - sum).max(Vec3::ZERO))]
    {
        if color != Vec3::ZERO {
            add(name.into(), Source::Entity(0), None, color);
        }
    }
    let total: f32 = shares.iter().map(|own| own.color.element_sum().abs()).sum();
    shares.iter_mut().for_each(|own| own.share = own.color.element_sum() / total.max(1e-6));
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
        Kind::Sun(_) => format!("Sun and skylight of {shader}"),
        _ if is_sky(geometry, lamp) => format!("Glow of {shader}"),
        _ => match lamp.source {
            Source::Side(brush, _) => sentence(format!("{brush}, {shader}")),
            source => sentence(format!("{source}, {shader}")),
        },
    }
}
