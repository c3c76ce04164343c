//! Where light is measured: just off each surface, and never inside a wall.

use glam::{DVec3, IVec2, Vec2, Vec3};

use super::charts::Chart;
use super::direct::LightSample;
use super::lamp::SampleNormal;
use super::surfaces::Receiver;
use crate::formats::shader::Cull;
use crate::geometry::{Bounds, BoxTree};
use crate::world::{Brush, Geometry, Surface};

/// A sample is this many world units in front of its surface.
const LIFT: f64 = 1.0;
/// A sample on a triangle's edge is drawn in by this many world units, since a wall may stand there.
const INSET: f64 = 0.5;
/// A point is on a triangle's edge if one corner's weight is under this.
const EDGE_WEIGHT: f32 = 1e-3;
/// A sample within this many world units of a detail brush is buried.
const BURIED_MARGIN: f64 = 0.01;
/// A texel gets a sample if a triangle is within this squared distance, in texels: a texel's diagonal.
const MAX_DISTANCE_SQUARED: f32 = 2.0;
/// A buried sample of a chart is moved by the spacing of samples divided by this.
const NUDGES_PER_SPACING: u32 = 4;
/// Keeps an edge of no length from dividing by zero.
const MIN_EDGE_LENGTH_SQUARED: f32 = 1e-12;
/// How many texels deep light is spread into unlit ones.
const SPREAD_PASSES: usize = 3;

/// How far a vertex's sample may be moved sideways to get it out of a wall, in world units.
pub const VERTEX_NUDGE: f64 = 4.0;

/// The point of a triangle that is nearest to a point of a chart.
#[derive(Clone, Copy)]
struct NearestPoint {
    /// In texels.
    distance_squared: f32,
    /// Of the triangle's corners.
    weights: [f32; 3],
}

/// SampleArrays samples. It keeps the detail that can bury one, since the tree knows only of structure.
pub struct Sampler<'a> {
    geometry: &'a Geometry,
    brushes: Vec<&'a Brush>,
    boxes: BoxTree,
}

impl<'a> Sampler<'a> {
    pub fn new(geometry: &'a Geometry, brushes: impl Iterator<Item = &'a Brush>) -> Self {
        let brushes: Vec<_> = brushes.filter(|brush| !brush.seals()).collect();
        Self { geometry, boxes: BoxTree::new(brushes.iter().map(|brush| brush.bounds)), brushes }
    }

    /// A sample at the first of some positions that is not buried.
    pub fn first_open(
        &self,
        places: impl IntoIterator<Item = DVec3>,
        facing: SampleNormal,
    ) -> Option<LightSample> {
        places.into_iter().find_map(|at| {
            let cluster = self.geometry.cluster_at(at)?;
            let mut is_buried = false;
            self.boxes.overlapping(Bounds::point(at), |index| {
                is_buried = is_buried || self.brushes[index].contains(at, BURIED_MARGIN);
            });
            (!is_buried).then_some(LightSample { at: at.as_vec3a(), facing, cluster })
        })
    }

    /// A sample just off a surface. If that place is buried, the sample is moved sideways by `nudge`.
    pub fn off_surface(&self, surface: &Surface, at: DVec3, normal: Vec3, nudge: f64) -> Option<LightSample> {
        let is_two_sided = self.geometry.material(surface.shader).shader.cull != Cull::ShowFront;
        let facing = if is_two_sided {
            SampleNormal::TwoSided(normal.into())
        } else {
            SampleNormal::OneSided(normal.into())
        };
        let at = at + normal.as_dvec3() * LIFT;
        self.first_open([at], facing).or_else(|| {
            let (u, v) = normal.as_dvec3().normalize_or(DVec3::Z).any_orthonormal_pair();
            self.first_open(
                [u, -u, v, -v, u + v, u - v, v - u, -u - v].map(|sideways| at + sideways * nudge),
                facing,
            )
        })
    }

    /// A square of samples for each texel that the surface shows some of, each at the nearest point of the surface.
    pub fn on_chart(
        &self,
        receiver: &Receiver,
        chart: &Chart,
        samples_per_side: u32,
    ) -> Vec<Option<LightSample>> {
        let nudge = chart.spacing / f64::from(NUDGES_PER_SPACING * samples_per_side);
        let nearest = nearest_triangles(&receiver.surface.mesh.triangles, chart, samples_per_side);
        let sample = |(triangle, point): (&[u32; 3], NearestPoint)| {
            self.on_triangle(receiver, triangle, point.weights, nudge)
        };
        nearest.into_iter().map(|found| sample(found?)).collect()
    }

    fn on_triangle(
        &self,
        receiver: &Receiver,
        triangle: &[u32; 3],
        weights: [f32; 3],
        nudge: f64,
    ) -> Option<LightSample> {
        let vertices = &receiver.surface.mesh.vertices;
        let corners = triangle.map(|vertex| vertices[vertex as usize].position);
        let normals =
            triangle.map(|vertex| receiver.normal(vertex as usize, vertices[vertex as usize].normal));
        let normal: Vec3 = normals.iter().zip(weights).map(|(normal, weight)| normal * weight).sum();
        let mut at: DVec3 =
            corners.iter().zip(weights).map(|(corner, weight)| corner * f64::from(weight)).sum();
        if weights.iter().any(|&weight| weight < EDGE_WEIGHT) {
            let center = corners.iter().sum::<DVec3>() / 3.0;
            at = at.move_towards(center, INSET);
        }
        self.off_surface(receiver.surface, at + receiver.origin, normal.normalize_or(Vec3::Z), nudge)
    }
}

/// For each sample of a chart, row by row, the nearest triangle if one is near enough.
fn nearest_triangles<'a>(
    triangles: &'a [[u32; 3]],
    chart: &Chart,
    samples_per_side: u32,
) -> Vec<Option<(&'a [u32; 3], NearestPoint)>> {
    let size = (chart.size * samples_per_side).as_ivec2();
    let scale = samples_per_side as f32;
    let mut nearest: Vec<Option<(_, NearestPoint)>> = vec![None; size.element_product() as usize];
    for triangle in triangles {
        let corners = triangle.map(|vertex| chart.vertex_texels[vertex as usize]);
        let first_texel = corners.into_iter().fold(Vec2::MAX, Vec2::min).floor();
        let last_texel = corners.into_iter().fold(Vec2::MIN, Vec2::max).ceil();
        let low = (first_texel * scale).as_ivec2().max(IVec2::ZERO);
        let high = ((last_texel + 1.0) * scale - 1.0).as_ivec2().min(size - 1);
        for y in low.y..=high.y {
            for x in low.x..=high.x {
                let best = &mut nearest[(y * size.x + x) as usize];
                let to_beat = best.map_or(MAX_DISTANCE_SQUARED, |(_, point)| point.distance_squared);
                if to_beat == 0.0 {
                    continue;
                }
                let point = nearest_on(corners, (IVec2::new(x, y).as_vec2() + 0.5) / scale - 0.5);
                if point.distance_squared < to_beat {
                    *best = Some((triangle, point));
                }
            }
        }
    }
    nearest
}

fn nearest_on(corners: [Vec2; 3], point: Vec2) -> NearestPoint {
    let areas = [1, 2, 0].map(|from| (corners[from] - point).perp_dot(corners[(from + 1) % 3] - point));
    let weights = areas.map(|area| area / areas.iter().sum::<f32>());
    if weights.iter().all(|weight| (0.0..=1.0).contains(weight)) {
        return NearestPoint { distance_squared: 0.0, weights };
    }
    let on_edge = |from: usize| {
        let to = (from + 1) % 3;
        let edge = corners[to] - corners[from];
        let length_squared = edge.length_squared().max(MIN_EDGE_LENGTH_SQUARED);
        let fraction = ((point - corners[from]).dot(edge) / length_squared).clamp(0.0, 1.0);
        let mut weights = [0.0; 3];
        weights[from] = 1.0 - fraction;
        weights[to] = fraction;
        NearestPoint { distance_squared: point.distance_squared(corners[from] + edge * fraction), weights }
    };
    let mut best = on_edge(0);
    for other in [on_edge(1), on_edge(2)] {
        if other.distance_squared < best.distance_squared {
            best = other;
        }
    }
    best
}

fn mean(lights: impl Iterator<Item = Option<Vec3>>) -> Option<Vec3> {
    let mut sum = Vec3::ZERO;
    let mut count = 0.0;
    for light in lights.flatten() {
        sum += light;
        count += 1.0;
    }
    (count > 0.0).then(|| sum / count)
}

/// The mean of each texel's square of samples, for texels in rows of `width`.
pub fn averaged(samples: &[Option<Vec3>], width: usize, samples_per_side: usize) -> Vec<Option<Vec3>> {
    let texel = |rows: &[Option<Vec3>], x: usize| {
        mean(
            rows.chunks(width * samples_per_side)
                .flat_map(|row| &row[x * samples_per_side..][..samples_per_side])
                .copied(),
        )
    };
    samples
        .chunks(width * samples_per_side * samples_per_side)
        .flat_map(|rows| (0..width).map(|x| texel(rows, x)))
        .collect()
}

/// Gives each texel that has no light the mean of its neighbours', so that no black edge is filtered in.
pub fn spread(texels: &mut [Option<Vec3>], width: usize) {
    let height = texels.len() / width;
    let around = |index: usize| {
        let span = |at: usize, size: usize| at.saturating_sub(1)..(at + 2).min(size);
        span(index / width, height).flat_map(move |y| span(index % width, width).map(move |x| y * width + x))
    };
    for _ in 0..SPREAD_PASSES {
        let mean = |index: usize| Some((index, mean(around(index).map(|other| texels[other]))?));
        let filled: Vec<_> =
            (0..texels.len()).filter(|&index| texels[index].is_none()).filter_map(mean).collect();
        for (index, light) in filled {
            texels[index] = Some(light);
        }
    }
}
