//! Where light is measured: just off each surface, and never inside a wall.

use glam::{DVec3, IVec2, Vec2, Vec3};

use super::charts::Chart;
use super::direct::Sample;
use super::lamp::Facing;
use super::surfaces::Receiver;
use crate::formats::shader::Cull;
use crate::geometry::{Bounds, BoxTree};
use crate::world::{Brush, Geometry, Surface};

const LIFT: f64 = 1.0;
/// A sample on a triangle's edge is drawn in by this much, since a wall may stand there.
const INSET: f64 = 0.5;

/// How far a vertex's sample may be moved aside to get it out of a wall, in world units.
pub const VERTEX_NUDGE: f64 = 4.0;

/// Places samples. It keeps the detail that can bury one, since the tree knows only of structure.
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

    /// A sample at the first of some places that is open.
    pub fn first_open(&self, places: impl IntoIterator<Item = DVec3>, facing: Facing) -> Option<Sample> {
        places.into_iter().find_map(|at| {
            let (cluster, mut is_buried) = (self.geometry.cluster_at(at)?, false);
            self.boxes.overlapping(Bounds::point(at), |index| {
                is_buried = is_buried || self.brushes[index].contains(at, 0.01)
            });
            (!is_buried).then_some(Sample { at: at.as_vec3a(), facing, cluster })
        })
    }

    /// Off a surface, or up to `nudge` aside if that place is buried.
    pub fn off_surface(&self, surface: &Surface, at: DVec3, normal: Vec3, nudge: f64) -> Option<Sample> {
        let is_two_sided = self.geometry.material(surface.shader).shader.cull != Cull::ShowFront;
        let facing = if is_two_sided { Facing::Both(normal.into()) } else { Facing::Front(normal.into()) };
        let at = at + normal.as_dvec3() * LIFT;
        self.first_open([at], facing).or_else(|| {
            let (u, v) = normal.as_dvec3().normalize_or(DVec3::Z).any_orthonormal_pair();
            self.first_open(
                [u, -u, v, -v, u + v, u - v, v - u, -u - v].map(|aside| at + aside * nudge),
                facing,
            )
        })
    }

    /// `fineness` a side for each texel that the surface shows some of, at the nearest point of the surface.
    pub fn on_chart(&self, receiver: &Receiver, chart: &Chart, fineness: u32) -> Vec<Option<Sample>> {
        let Receiver { surface, origin, .. } = *receiver;
        let (mesh, size, scale) = (&surface.mesh, (chart.size * fineness).as_ivec2(), fineness as f32);
        // Its squared distance in texels, its triangle, and the corners' weights.
        let mut nearest = vec![(2.0f32, None); size.element_product() as usize];
        let (first, last) =
            (|texel: Vec2| texel.floor() * scale, |texel: Vec2| (texel.ceil() + 1.0) * scale - 1.0);
        for triangle in &mesh.triangles {
            let corners = triangle.map(|vertex| chart.vertex_texels[vertex as usize]);
            let low = first(corners.into_iter().fold(Vec2::MAX, Vec2::min)).as_ivec2().max(IVec2::ZERO);
            let high = last(corners.into_iter().fold(Vec2::MIN, Vec2::max)).as_ivec2().min(size - 1);
            for (x, y) in (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| (x, y))) {
                let best = &mut nearest[(y * size.x + x) as usize];
                if best.0 > 0.0 {
                    let (distance, weights) =
                        nearest_on(corners, (IVec2::new(x, y).as_vec2() + 0.5) / scale - 0.5);
                    if distance < best.0 {
                        *best = (distance, Some((triangle, weights)));
                    }
                }
            }
        }
        let place = |(triangle, weights): (&[u32; 3], [f32; 3])| {
            let corners = triangle.map(|vertex| &mesh.vertices[vertex as usize]);
            let weighted = || corners.iter().zip(weights);
            let at: DVec3 = weighted().map(|(corner, weight)| corner.position * f64::from(weight)).sum();
            let normals = triangle
                .map(|vertex| receiver.normal(vertex as usize, mesh.vertices[vertex as usize].normal));
            let normal: Vec3 = normals.iter().zip(weights).map(|(normal, weight)| normal * weight).sum();
            let middle = corners.iter().map(|corner| corner.position).sum::<DVec3>() / 3.0;
            let at =
                if weights.iter().any(|&weight| weight < 1e-3) { at.move_towards(middle, INSET) } else { at };
            self.off_surface(
                surface,
                at + origin,
                normal.normalize_or(Vec3::Z),
                chart.spacing / f64::from(4 * fineness),
            )
        };
        nearest.into_iter().map(|(_, found)| place(found?)).collect()
    }
}

/// The squared distance from a point to a triangle, and the corners' weights there.
fn nearest_on(corners: [Vec2; 3], point: Vec2) -> (f32, [f32; 3]) {
    let areas = [1, 2, 0].map(|from| (corners[from] - point).perp_dot(corners[(from + 1) % 3] - point));
    let weights = areas.map(|area| area / areas.iter().sum::<f32>());
    if weights.iter().all(|weight| (0.0..=1.0).contains(weight)) {
        return (0.0, weights);
    }
    let on_edge = |from: usize| {
        let (edge, mut weights) = (corners[(from + 1) % 3] - corners[from], [0.0; 3]);
        let share = ((point - corners[from]).dot(edge) / edge.length_squared().max(1e-12)).clamp(0.0, 1.0);
        (weights[from], weights[(from + 1) % 3]) = (1.0 - share, share);
        (point.distance_squared(corners[from] + edge * share), weights)
    };
    [1, 2]
        .map(on_edge)
        .into_iter()
        .fold(on_edge(0), |best, other| if other.0 < best.0 { other } else { best })
}

fn mean(lights: impl Iterator<Item = Option<Vec3>>) -> Option<Vec3> {
    let (sum, count) =
        lights.flatten().fold((Vec3::ZERO, 0.0), |(sum, count), light| (sum + light, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

/// From `fineness` samples a side to one, for texels in rows of `width`.
pub fn averaged(samples: &[Option<Vec3>], width: usize, fineness: usize) -> Vec<Option<Vec3>> {
    let texel = |rows: &[Option<Vec3>], x: usize| {
        mean(rows.chunks(width * fineness).flat_map(|row| &row[x * fineness..][..fineness]).copied())
    };
    samples.chunks(width * fineness * fineness).flat_map(|rows| (0..width).map(|x| texel(rows, x))).collect()
}

/// Gives each texel that has no light the mean of its neighbours', so that no black edge is filtered in.
pub fn spread(texels: &mut [Option<Vec3>], width: usize) {
    let height = texels.len() / width;
    let around = |index: usize| {
        let span = |at: usize, size: usize| at.saturating_sub(1)..(at + 2).min(size);
        span(index / width, height).flat_map(move |y| span(index % width, width).map(move |x| y * width + x))
    };
    for _ in 0..3 {
        let mean = |index: usize| Some((index, mean(around(index).map(|other| texels[other]))?));
        let filled: Vec<_> =
            (0..texels.len()).filter(|&index| texels[index].is_none()).filter_map(mean).collect();
        filled.into_iter().for_each(|(index, light)| texels[index] = Some(light));
    }
}
