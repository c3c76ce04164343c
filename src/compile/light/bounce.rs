//! Light that has been off another surface.
//!
//! A sample looks about at the result of the pass before. It casts few rays, but its neighbours cast
//! others, and the mean over a block of them is smooth.

use glam::{Vec2, Vec3};

use super::direct::Sample;
use super::lamp::Facing;
use crate::geometry::GOLDEN_ANGLE;
use crate::trace::PosedScenery;
use crate::world::{EncodedLight, Geometry};

/// The texels of a block this wide share out the directions.
const BLOCK: usize = 4;
const RAYS_A_TEXEL: usize = 16;
const DIRECTIONS: usize = BLOCK * BLOCK * RAYS_A_TEXEL;

pub struct Bouncer<'a> {
    pub geometry: &'a Geometry,
    /// A texel gives back no more light than it can show.
    pub last_pass: &'a EncodedLight,
    pub scenery: PosedScenery<'a>,
    /// By material, the share of each colour that it gives back.
    pub albedos: &'a [Vec3],
    /// It stands for bounced light already, so it does not bounce.
    pub ambient: Vec3,
}

impl Bouncer<'_> {
    /// The mean of what is seen along every `stride`th direction.
    fn gather(&self, sample: &Sample, first: usize, stride: usize) -> Vec3 {
        let seen = |ray: usize| {
            // A sunflower's spiral, lifted so that each ray counts for the same.
            let share = (ray as f32 + 0.5) / DIRECTIONS as f32;
            let around = Vec2::from_angle(ray as f32 * GOLDEN_ANGLE as f32);
            let direction = match sample.facing {
                Facing::Front(normal) | Facing::Both(normal) => {
                    let ((u, v), aside) = (normal.any_orthonormal_pair(), around * share.sqrt());
                    Vec3::from(u * aside.x + v * aside.y + normal * (1.0 - share).sqrt())
                }
                Facing::Lamp => (around * 2.0 * (share * (1.0 - share)).sqrt()).extend(1.0 - 2.0 * share),
            };
            let hit = self.scenery.cast(sample.at.as_dvec3(), direction.as_dvec3(), f64::INFINITY, |_| true);
            let hit = hit.filter(|hit| hit.from_front)?;
            let light =
                self.last_pass.on_triangle(self.geometry, hit.what.surface, hit.what.triangle, hit.at)?;
            let albedo = self.albedos[self.geometry.surfaces[hit.what.surface].shader.0 as usize];
            Some((light - self.ambient).max(Vec3::ZERO) * albedo)
        };
        (first..DIRECTIONS).step_by(stride).filter_map(seen).sum::<Vec3>() * stride as f32 / DIRECTIONS as f32
    }

    /// For a sample that has no neighbours to share with.
    pub fn at(&self, sample: &Sample) -> Vec3 {
        self.gather(sample, 0, 4)
    }

    pub fn on_chart(&self, samples: &[Option<Sample>], width: usize) -> Vec<Option<Vec3>> {
        let own = |(index, sample): (usize, &Option<Sample>)| {
            let turn = index % width % BLOCK * BLOCK + index / width % BLOCK;
            sample.as_ref().map(|sample| self.gather(sample, turn, BLOCK * BLOCK))
        };
        let light: Vec<_> = samples.iter().enumerate().map(own).collect();
        blurred(&blurred(&light, 1, width), width, samples.len() / width)
    }
}

/// The mean over a block's width, along lines of `length` texels that are `stride` apart. It stops at a buried texel.
fn blurred(light: &[Option<Vec3>], stride: usize, length: usize) -> Vec<Option<Vec3>> {
    let mean = |index: usize| {
        let at = index / stride % length;
        let before = (1..=at).map_while(|step| light[index - step * stride]);
        let after = (1..length - at).map_while(|step| light[index + step * stride]);
        // The block slides inward at an edge, so that it still has every direction.
        let back = BLOCK - 1 - after.clone().take(BLOCK / 2).count();
        let block = [light[index]?].into_iter().chain(before.take(back)).chain(after).take(BLOCK);
        Some(block.clone().sum::<Vec3>() / block.count() as f32)
    };
    (0..light.len()).map(mean).collect()
}
