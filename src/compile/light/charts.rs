//! Unwraps each lightmapped surface onto a rectangle of texels.

use glam::{DVec2, DVec3, UVec2, Vec2};
use rayon::prelude::*;

use super::input::LightInput;
use crate::formats::bsp::{Atlas, page_size};
use crate::geometry::{Patch, triangle_normal};
use crate::world::{Geometry, Shape, Surface};

/// The width of a texel, in world units.
const DEFAULT_SAMPLE_SIZE: f64 = 16.0;
const MAX_SAMPLE_SIZE: f64 = 16384.0;
/// While the charts need more pages than the engine takes, texels grow by this factor.
const TEXEL_GROWTH: f64 = 1.5;
/// By then each chart is a few texels, and the most surfaces that a map may have would fit.
const MAX_TEXEL_SCALE: f64 = 100.0;

pub struct Chart {
    pub size: UVec2,
    /// Between texels, in world units.
    pub spacing: f64,
    /// For each of [`Surface::vertices`], in texels from the middle of the first.
    pub vertex_texels: Vec<Vec2>,
}

/// By surface: its chart, or `None` if it is lit by vertex.
///
/// Texels are `texel_scale` times their proper width, or as much wider as the engine's pages need.
pub fn unwrap_all(input: &LightInput, geometry: &Geometry, mut texel_scale: f64) -> Vec<Option<Chart>> {
    loop {
        let charts: Vec<Option<Chart>> = geometry
            .surfaces
            .par_iter()
            .map(|surface| unwrap(input, geometry, surface, texel_scale))
            .collect();
        let sizes: Vec<_> = charts.iter().map(|chart| Some(chart.as_ref()?.size)).collect();
        let fits = Atlas::pack(&sizes, geometry.game.format).pages <= geometry.game.limits.lightmaps;
        if fits || texel_scale > MAX_TEXEL_SCALE {
            return charts;
        }
        texel_scale *= TEXEL_GROWTH;
    }
}

fn unwrap(input: &LightInput, geometry: &Geometry, surface: &Surface, texel_scale: f64) -> Option<Chart> {
    let shader = &geometry.material(surface.shader).shader;
    if !shader.takes_lightmap() {
        return None;
    }
    let source = *surface.sources.first()?;
    let keys = input.keys_of(source);
    let sample_size = shader.light.sample_size.or(keys.sample_size).unwrap_or(DEFAULT_SAMPLE_SIZE);
    let spacing =
        (sample_size * keys.lightmap_scale.unwrap_or(1.0) * texel_scale).floor().clamp(1.0, MAX_SAMPLE_SIZE);
    let max_steps = f64::from(page_size(geometry.game.format) - 1);
    match &surface.shape {
        Shape::Planar(plane) => Some(project(surface, plane.normal, spacing, max_steps)),
        Shape::Patch { controls, .. } => Some(unroll(controls, spacing, max_steps)),
        Shape::Soup if input.is_lightmapped_model(source) => {
            let normal = surface.mesh.all_corners().map(triangle_normal).sum();
            Some(project(surface, normal, spacing, max_steps))
        }
        Shape::Soup => None,
    }
}

/// Projects along the axis that is nearest to a normal. No side has more than `max_steps` between its texels.
fn project(surface: &Surface, normal: DVec3, mut spacing: f64, max_steps: f64) -> Chart {
    let [u_axis, v_axis] = match normal.abs().max_position() {
        0 => [1, 2],
        1 => [0, 2],
        _ => [0, 1],
    };
    let flatten = |at: DVec3| DVec2::new(at[u_axis], at[v_axis]);
    let bounds = surface.mesh.bounds();
    loop {
        // Texels lie on one lattice, so that faces which meet have the same ones along their seam.
        let first = (flatten(bounds.min) / spacing).floor();
        let steps = (flatten(bounds.max) / spacing).ceil() - first;
        if steps.max_element() <= max_steps {
            let texels =
                surface.vertices().map(|vertex| (flatten(vertex.position) / spacing - first).as_vec2());
            return Chart { size: steps.as_uvec2() + 1, spacing, vertex_texels: texels.collect() };
        }
        spacing += 1.0;
    }
}

/// Lays a patch flat, with its lines of control points as far apart as they are at their widest.
fn unroll(controls: &Patch, spacing: f64, max_steps: f64) -> Chart {
    let across =
        distances_along(controls.width, controls.height, |column, row| controls.position(column, row));
    let down = distances_along(controls.height, controls.width, |row, column| controls.position(column, row));
    let lengths = DVec2::new(across[across.len() - 1], down[down.len() - 1]).max(DVec2::ONE);
    let steps = (lengths / spacing).ceil().min(DVec2::splat(max_steps));

    let mut unrolled = controls.clone();
    for (index, point) in unrolled.points.iter_mut().enumerate() {
        let distance = DVec2::new(across[index % across.len()], down[index / across.len()]);
        point.lightmap_uv = (distance / lengths * steps).as_vec2();
    }
    // The same control points give the same mesh, now with texels.
    let mesh = unrolled.tessellate();
    let vertex_texels =
        mesh.vertices.iter().chain(&unrolled.points).map(|vertex| vertex.lightmap_uv).collect();
    Chart { size: steps.as_uvec2() + 1, spacing: (lengths / steps).max_element(), vertex_texels }
}

/// How far along a patch each of its `lines` of control points is. `point` takes a line and a place on it.
fn distances_along(lines: usize, points_per_line: usize, point: impl Fn(usize, usize) -> DVec3) -> Vec<f64> {
    let mut distances = vec![0.0];
    for line in 1..lines {
        let gaps = (0..points_per_line).map(|place| point(line - 1, place).distance(point(line, place)));
        distances.push(distances[line - 1] + gaps.fold(0.0, f64::max));
    }
    distances
}
