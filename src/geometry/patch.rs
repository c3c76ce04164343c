//! Curved surfaces: grids of biquadratic Bézier blocks that share their edges.

use glam::{DVec2, DVec3, Vec2, Vec3, Vec4};

use super::{Bounds, Mesh, Vertex, Winding, tolerance, triangle_normal};

/// Blocks are cut into no more strips than this, however large they are.
const MOST_STEPS: f64 = 16.0;

/// Control points, row by row. Both sizes are odd and at least 3.
#[derive(Clone, Debug, PartialEq)]
pub struct Patch {
    pub width: usize,
    pub height: usize,
    pub points: Vec<Vertex>,
}

/// A place along one direction of a patch: the block's first control point, and how far through it.
type Place = (usize, f64);

fn weights(t: f64) -> [f64; 3] {
    [(1.0 - t) * (1.0 - t), 2.0 * t * (1.0 - t), t * t]
}

fn slopes(t: f64) -> [f64; 3] {
    [t - 1.0, 1.0 - 2.0 * t, t]
}

/// How many strips follow a curve closely. It is a power of two, so that finer cuts include these.
fn steps([a, b, c]: [DVec3; 3]) -> f64 {
    let bend = (a - 2.0 * b + c).length() / 4.0;
    // Small arcs would pass as flat on distance alone, and still look angular.
    let fewest = if bend > tolerance::ON_PLANE { 4.0 } else { 1.0 };
    (bend / tolerance::PATCH_ERROR).sqrt().log2().ceil().exp2().clamp(fewest, MOST_STEPS)
}

/// A border follows its own curve only as closely as that needs, so that patches which share it
/// meet without cracks however finely the rest of each is cut.
fn on_border((block, t): Place, point: impl Fn(usize) -> DVec3) -> DVec3 {
    let curve = [0, 1, 2].map(|i| point(block + i));
    let (steps, at) =
        (steps(curve), |t| curve.iter().zip(weights(t)).map(|(point, weight)| point * weight).sum::<DVec3>());
    at((t * steps).floor() / steps).lerp(at((t * steps).ceil() / steps), (t * steps).fract())
}

impl Patch {
    pub fn position(&self, column: usize, row: usize) -> DVec3 {
        self.points[row * self.width + column].position
    }

    /// Holds the control points, and so the surface too.
    pub fn bounds(&self) -> Bounds {
        Bounds::of(self.points.iter().map(|point| point.position))
    }

    /// Makes the surface face the other way, and leaves the normals alone.
    pub fn reverse_rows(&mut self) {
        self.points.chunks_mut(self.width).for_each(<[Vertex]>::reverse);
    }

    /// Gives each control point the normal of the surface nearest to it.
    pub fn compute_normals(&mut self) {
        let place = |index: usize, size: usize| {
            let block = (index & !1).min(size - 3);
            (block, (index - block) as f64 / 2.0)
        };
        for i in 0..self.points.len() {
            self.points[i].normal =
                self.normal_at(place(i % self.width, self.width), place(i / self.width, self.height));
        }
    }

    /// The stretches of the four borders that are straight, where brush faces can meet them.
    pub fn straight_borders(&self) -> impl Iterator<Item = (DVec3, DVec3)> {
        let blocks = |size: usize| (0..size - 2).step_by(2);
        let across = blocks(self.width)
            .flat_map(|x| [0, self.height - 1].map(|y| [0, 1, 2].map(|i| self.position(x + i, y))));
        let down = blocks(self.height)
            .flat_map(|y| [0, self.width - 1].map(|x| [0, 1, 2].map(|i| self.position(x, y + i))));
        across.chain(down).filter_map(|[a, b, c]| {
            let direction = (c - a).try_normalize()?;
            ((b - a).reject_from_normalized(direction).length() < tolerance::ON_PLANE).then_some((a, c))
        })
    }

    pub fn tessellate(&self) -> Mesh {
        let [columns, rows] = self.cuts(steps);
        let vertices =
            rows.iter().flat_map(|&v| columns.iter().map(move |&u| self.vertex_at(u, v))).collect();
        let mut mesh = Mesh { vertices, triangles: Vec::new() };
        for (i, &place) in columns.iter().enumerate() {
            for (row, y) in [(0, 0), (rows.len() - 1, self.height - 1)] {
                mesh.vertices[row * columns.len() + i].position = on_border(place, |x| self.position(x, y));
            }
        }
        for (i, &place) in rows.iter().enumerate() {
            for (column, x) in [(0, 0), (columns.len() - 1, self.width - 1)] {
                mesh.vertices[i * columns.len() + column].position =
                    on_border(place, |y| self.position(x, y));
            }
        }
        let stride = columns.len() as u32;
        for corner in (0..rows.len() as u32 - 1).flat_map(|y| (0..stride - 1).map(move |x| y * stride + x)) {
            let below = corner + stride;
            for triangle in [[corner, below, corner + 1], [corner + 1, below, below + 1]] {
                // Cones and caps have edges of no length.
                let corners = triangle.map(|vertex| mesh.vertices[vertex as usize].position);
                if triangle_normal(corners).length_squared() > tolerance::ROUNDING {
                    mesh.triangles.push(triangle);
                }
            }
        }
        mesh
    }

    /// The flat pieces that q3map2 takes it to be, each with how far the surface is in front of its middle.
    pub fn facets(&self) -> Vec<(Winding, f64)> {
        let is_bent = |curve| steps(curve) > 1.0;
        let across = self
            .points
            .chunks(self.width)
            .flat_map(|row| row.windows(3).step_by(2).map(|three| [0, 1, 2].map(|i| three[i].position)));
        let down = (0..self.width).flat_map(|x| {
            (0..self.height - 2).step_by(2).map(move |y| [0, 1, 2].map(|i| self.position(x, y + i)))
        });
        let length = |[a, b, c]: [DVec3; 3]| (2.0 * a.distance(c) + a.distance(b) + b.distance(c)) / 3.0;
        let longest = across.chain(down).filter(|&curve| is_bent(curve)).map(length).fold(0.0, f64::max);
        let strips = (longest / 64.0).log2().ceil().exp2().clamp(2.0, MOST_STEPS);
        let [columns, rows] = self.cuts(|curve| if is_bent(curve) { strips } else { 1.0 });
        // A block starts where the one before it ends.
        let spans = |cuts: &[Place]| -> Vec<(usize, [f64; 2])> {
            cuts.windows(2).map(|pair| (pair[1].0, [pair[0].1.fract(), pair[1].1])).collect()
        };
        let (columns, mut facets) = (spans(&columns), Vec::new());
        for ((y, [v0, v1]), &(x, [u0, u1])) in
            spans(&rows).into_iter().flat_map(|row| columns.iter().map(move |column| (row, column)))
        {
            let [a, b, c, d, middle] =
                [(u0, v0), (u0, v1), (u1, v1), (u1, v0), (u0.midpoint(u1), v0.midpoint(v1))]
                    .map(|(u, v)| self.vertex_at((x, u), (y, v)).position);
            let front = (triangle_normal([a, b, d]) + triangle_normal([d, b, c])).normalize_or_zero();
            let is_flat = front.dot(a - b).abs() < tolerance::ON_PLANE;
            let pieces: &[&[DVec3]] = if is_flat { &[&[a, b, c, d]] } else { &[&[a, b, d], &[d, b, c]] };
            facets
                .extend(pieces.iter().map(|piece| (piece.iter().copied().collect(), front.dot(middle - b))));
        }
        facets
    }

    /// Across, and down.
    fn cuts(&self, steps: impl Fn([DVec3; 3]) -> f64) -> [Vec<Place>; 2] {
        [
            Self::places(self.width, self.height, &steps, |along, across| self.position(along, across)),
            Self::places(self.height, self.width, &steps, |along, across| self.position(across, along)),
        ]
    }

    /// Where to cut along one direction so that every curve running that way gets its `steps`.
    fn places(
        length: usize,
        breadth: usize,
        steps: impl Fn([DVec3; 3]) -> f64,
        point: impl Fn(usize, usize) -> DVec3,
    ) -> Vec<Place> {
        let mut places = vec![(0, 0.0)];
        for block in (0..length - 2).step_by(2) {
            let steps = (0..breadth)
                .map(|i| steps([0, 1, 2].map(|along| point(block + along, i))))
                .fold(1.0, f64::max);
            places.extend((1..=steps as usize).map(|step| (block, step as f64 / steps)));
        }
        places
    }

    fn weighted(&self, x: usize, y: usize, u: [f64; 3], v: [f64; 3]) -> impl Iterator<Item = (&Vertex, f64)> {
        (0..9).map(move |i| (&self.points[(y + i / 3) * self.width + x + i % 3], u[i % 3] * v[i / 3]))
    }

    fn vertex_at(&self, (x, u): Place, (y, v): Place) -> Vertex {
        let (mut position, mut uv, mut lightmap_uv, mut normal, mut color) =
            (DVec3::ZERO, DVec2::ZERO, Vec2::ZERO, Vec3::ZERO, Vec4::ZERO);
        for (point, weight) in self.weighted(x, y, weights(u), weights(v)) {
            position += point.position * weight;
            uv += point.uv * weight;
            lightmap_uv += point.lightmap_uv * weight as f32;
            normal += point.normal * weight as f32;
            color += Vec4::from(point.color.map(f32::from)) * weight as f32;
        }
        Vertex {
            position,
            uv,
            lightmap_uv,
            normal: normal.normalize_or(Vec3::Z),
            color: color.to_array().map(|c| (c + 0.5) as u8),
        }
    }

    fn normal_at(&self, (x, u): Place, (y, v): Place) -> Vec3 {
        // A little inside the block, since an edge that is pinched to a point has no tangent.
        let (u, v) = (u.clamp(0.001, 0.999), v.clamp(0.001, 0.999));
        let tangent =
            |u, v| self.weighted(x, y, u, v).map(|(point, weight)| point.position * weight).sum::<DVec3>();
        tangent(slopes(u), weights(v)).cross(tangent(weights(u), slopes(v))).normalize_or(DVec3::Z).as_vec3()
    }
}
