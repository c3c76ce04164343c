//! Which lights reach one place, and how much each gives.

use glam::{DVec3, Vec3};
use serde::Serialize;

use super::baker::{Baker, Looks};
use super::lamp::{Kind, Lamp};
use super::shine::Tile;
use crate::assets::Level;
use crate::formats::shader::Parms;
use crate::problem::{Source, sentence};
use crate::world::{Pvs, World};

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
    world: &World,
    pvs: Option<&Pvs>,
    surface: usize,
    [at, front]: [DVec3; 2],
) -> Vec<Share> {
    let looks = Looks::new(level, world, false);
    let baker = Baker::new(level, world, pvs, &looks);
    let mut shares = Vec::<Share>::new();
    let mut add = |name: String, source, at, color| match shares.iter_mut().find(|known| known.name == name) {
        Some(known) => known.color += color,
        None => shares.push(Share { name, source, line: level.lines.line(source), at, color, share: 0.0 }),
    };
    let samples = [baker.solids.sample(&world.surfaces[surface], at, front.as_vec3(), 4.0)];
    let mut sum = baker.ambient;
    baker.shiner.shine(&Tile::scattered(&samples, None), |_, lamp, color| {
        let is_near = !matches!(lamp.kind, Kind::Sun(_)) && !is_sky(world, lamp);
        add(name(world, lamp), lamp.source, is_near.then(|| lamp.at.as_dvec3()), color);
        sum += color;
    });
    for (name, color) in
        [("Ambient", baker.ambient), ("Minlight", (baker.least.texels - sum).max(Vec3::ZERO))]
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

fn is_sky(world: &World, lamp: &Lamp) -> bool {
    lamp.shader.is_some_and(|shader| world.material(shader).is(Parms::SKY))
}

/// Lamps of one name are listed as one.
fn name(world: &World, lamp: &Lamp) -> String {
    let Some(shader) = lamp.shader.map(|shader| world.material(shader).short_name()) else {
        return format!("Light, {}", lamp.source);
    };
    match lamp.kind {
        Kind::Sun(_) => format!("Sun and skylight of {shader}"),
        _ if is_sky(world, lamp) => format!("Glow of {shader}"),
        _ => match lamp.source {
            Source::Side(brush, _) => sentence(format!("{brush}, {shader}")),
            source => sentence(format!("{source}, {shader}")),
        },
    }
}
