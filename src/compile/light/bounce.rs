//! Light that has bounced off another surface.
//!
//! Each sample casts rays and reads the previous pass's light where they hit. A sample casts few rays, but
//! its neighbours cast them in other directions, and the mean over a block of texels is smooth.

use glam::{Vec2, Vec3};

use super::direct::LightSample;
use super::lamp::SampleNormal;
use crate::geometry::GOLDEN_ANGLE;
use crate::trace::PosedScenery;
use crate::world::{EncodedLight, Geometry};

/// The texels of a block this wide share out the directions.
const BLOCK_WIDTH: usize = 4;
const RAYS_PER_TEXEL: usize = 16;
/// A sample with no neighbours casts every fourth direction.
const LONE_SAMPLE_STRIDE: usize = 4;
const DIRECTIONS: usize = BLOCK_WIDTH * BLOCK_WIDTH * RAYS_PER_TEXEL;

pub struct BounceLight<'a> {
    pub geometry: &'a Geometry,
    /// A texel gives back no more light than it can show.
    pub last_pass: &'a EncodedLight,
    pub scenery: PosedScenery<'a>,
    /// By material, the fraction of each colour that is reflected.
    pub albedos: &'a [Vec3],
    /// Ambient light stands in for bounced light already, so it does not bounce.
    pub ambient: Vec3,
}

impl BounceLight<'_> {
    /// The mean of what is seen along every `stride`th direction.
    fn gather(&self, sample: &LightSample, first: usize, stride: usize) -> Vec3 {
        let rays = (first..DIRECTIONS).step_by(stride);
        let sum: Vec3 =
            rays.filter_map(|ray| self.light_along(sample, ray_direction(sample.facing, ray))).sum();
        sum * stride as f32 / DIRECTIONS as f32
    }

    /// The light that is reflected by the first surface that a ray hits.
    fn light_along(&self, sample: &LightSample, direction: Vec3) -> Option<Vec3> {
        let hit = self.scenery.cast(sample.at.as_dvec3(), direction.as_dvec3(), f64::INFINITY, |_| true)?;
        if !hit.from_front {
            return None;
        }
        let light = self.last_pass.on_triangle(self.geometry, hit.what.surface, hit.what.triangle, hit.at)?;
        let albedo = self.albedos[self.geometry.surfaces[hit.what.surface].shader.0 as usize];
        Some((light - self.ambient).max(Vec3::ZERO) * albedo)
    }

    /// The bounced light at a sample that has no neighbours to share rays with.
    pub fn at(&self, sample: &LightSample) -> Vec3 {
        self.gather(sample, 0, LONE_SAMPLE_STRIDE)
    }

    pub fn on_chart(&self, samples: &[Option<LightSample>], width: usize) -> Vec<Option<Vec3>> {
        let gather_texel = |(index, sample): (usize, &Option<LightSample>)| {
            let first_ray = index % width % BLOCK_WIDTH * BLOCK_WIDTH + index / width % BLOCK_WIDTH;
            sample.as_ref().map(|sample| self.gather(sample, first_ray, BLOCK_WIDTH * BLOCK_WIDTH))
        };
        let light: Vec<_> = samples.iter().enumerate().map(gather_texel).collect();
        let blurred_rows = blurred(&light, 1, width);
        blurred(&blurred_rows, width, samples.len() / width)
    }
}

/// Rays follow a golden-angle spiral. Off a surface they are cosine-weighted, so that each counts the same.
fn ray_direction(facing: SampleNormal, ray: usize) -> Vec3 {
    let fraction = (ray as f32 + 0.5) / DIRECTIONS as f32;
    let around = Vec2::from_angle(ray as f32 * GOLDEN_ANGLE as f32);
    match facing {
        SampleNormal::OneSided(normal) | SampleNormal::TwoSided(normal) => {
            let (u, v) = normal.any_orthonormal_pair();
            let on_disc = around * fraction.sqrt();
            Vec3::from(u * on_disc.x + v * on_disc.y + normal * (1.0 - fraction).sqrt())
        }
        SampleNormal::TowardLamp => {
            (around * 2.0 * (fraction * (1.0 - fraction)).sqrt()).extend(1.0 - 2.0 * fraction)
        }
    }
}

/// The mean over a block's width, along lines of `length` texels that are `stride` apart. It stops at a buried texel.
fn blurred(light: &[Option<Vec3>], stride: usize, length: usize) -> Vec<Option<Vec3>> {
    let mean = |index: usize| {
        let at = index / stride % length;
        let before = (1..=at).map_while(|step| light[index - step * stride]);
        let after = (1..length - at).map_while(|step| light[index + step * stride]);
        // The block slides inward at an edge, so that it still has every direction.
        let back = BLOCK_WIDTH - 1 - after.clone().take(BLOCK_WIDTH / 2).count();
        let block = [light[index]?].into_iter().chain(before.take(back)).chain(after).take(BLOCK_WIDTH);
        Some(block.clone().sum::<Vec3>() / block.count() as f32)
    };
    (0..light.len()).map(mean).collect()
}
