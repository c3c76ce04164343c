//! Curved surfaces: grids of biquadratic Bézier blocks that share their edges.

use glam::{DVec2, DVec3, Vec2, Vec3, Vec4};

use super::{Bounds, Mesh, Vertex, Winding, tolerance, triangle_normal};

/// Blocks are cut into no more strips than this, however large they are.
const MAX_STEPS: f64 = 16.0;
/// A bent curve gets at least this many strips. A small arc would pass as flat on distance alone, and look angular.
const MIN_BENT_STEPS: f64 = 4.0;
/// q3map2 cuts a curve into facets of about this length, in world units.
const FACET_LENGTH: f64 = 64.0;
/// Normals are taken this share of a block inside it, since an edge that is pinched to a point has no tangent.
const NORMAL_INSET: f64 = 0.001;

/// Control points, row by row. Both sizes are odd and at least 3.
#[derive(Clone, Debug, PartialEq)]
pub struct Patch {
    pub width: usize,
    pub height: usize,
    pub points: Vec<Vertex>,
}

/// The control points of a quadratic Bézier curve.
type Curve = [DVec3; 3];

/// A position along one direction of a patch.
#[derive(Clone, Copy)]
struct Parameter {
    /// The index of the block's first control point.
    block: usize,
    /// From 0 to 1 through that block.
    t: f64,
}

/// The stretch between two neighbouring cuts.
#[derive(Clone, Copy)]
struct Strip {
    block: usize,
    start: f64,
    end: f64,
}

fn strips_between(cuts: &[Parameter]) -> Vec<Strip> {
    // A block starts where the one before it ends, so a `t` of 1 there is 0 here.
    let strip = |pair: &[Parameter]| Strip { block: pair[1].block, start: pair[0].t.fract(), end: pair[1].t };
    cuts.windows(2).map(strip).collect()
}

fn weights(t: f64) -> [f64; 3] {
    [(1.0 - t) * (1.0 - t), 2.0 * t * (1.0 - t), t * t]
}

fn slopes(t: f64) -> [f64; 3] {
    [t - 1.0, 1.0 - 2.0 * t, t]
}

/// How many strips follow a curve closely. It is a power of two, so that finer cuts include these.
fn steps([a, b, c]: Curve) -> f64 {
    let bend = (a - 2.0 * b + c).length() / 4.0;
    let min_steps = if bend > tolerance::ON_PLANE { MIN_BENT_STEPS } else { 1.0 };
    (bend / tolerance::PATCH_ERROR).sqrt().log2().ceil().exp2().clamp(min_steps, MAX_STEPS)
}

/// A border follows its own curve only as closely as that needs, so that patches which share it
/// meet without cracks however finely the rest of each is cut.
fn on_border(Parameter { block, t }: Parameter, point: impl Fn(usize) -> DVec3) -> DVec3 {
    let curve = [0, 1, 2].map(|i| point(block + i));
    let steps = steps(curve);
    let at = |t| curve.iter().zip(weights(t)).map(|(point, weight)| point * weight).sum::<DVec3>();
    at((t * steps).floor() / steps).lerp(at((t * steps).ceil() / steps), (t * steps).fract())
}

impl Patch {
    pub fn position(&self, column: usize, row: usize) -> DVec3 {
        self.points[row * self.width + column].position
    }

    /// The box around the control points, which holds the surface too.
    pub fn bounds(&self) -> Bounds {
        Bounds::of(self.points.iter().map(|point| point.position))
    }

    /// Makes the surface face the other way, and leaves the normals alone.
    pub fn reverse_rows(&mut self) {
        for row in self.points.chunks_mut(self.width) {
            row.reverse();
        }
    }

    /// Gives each control point the normal of the surface nearest to it.
    pub fn compute_normals(&mut self) {
        let parameter = |index: usize, size: usize| {
            let block = (index & !1).min(size - 3);
            Parameter { block, t: (index - block) as f64 / 2.0 }
        };
        for i in 0..self.points.len() {
            let u = parameter(i % self.width, self.width);
            let v = parameter(i / self.width, self.height);
            self.points[i].normal = self.normal_at(u, v);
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
        for (i, &u) in columns.iter().enumerate() {
            for (row, y) in [(0, 0), (rows.len() - 1, self.height - 1)] {
                mesh.vertices[row * columns.len() + i].position = on_border(u, |x| self.position(x, y));
            }
        }
        for (i, &v) in rows.iter().enumerate() {
            for (column, x) in [(0, 0), (columns.len() - 1, self.width - 1)] {
                mesh.vertices[i * columns.len() + column].position = on_border(v, |y| self.position(x, y));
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

    /// The flat pieces that q3map2 takes the patch to be, each with how far the surface is in front of its middle.
    pub fn facets(&self) -> Vec<(Winding, f64)> {
        let is_bent = |curve| steps(curve) > 1.0;
        let across = self
            .points
            .chunks(self.width)
            .flat_map(|row| row.windows(3).step_by(2).map(|three| [0, 1, 2].map(|i| three[i].position)));
        let down = (0..self.width).flat_map(|x| {
            (0..self.height - 2).step_by(2).map(move |y| [0, 1, 2].map(|i| self.position(x, y + i)))
        });
        let length = |[a, b, c]: Curve| (2.0 * a.distance(c) + a.distance(b) + b.distance(c)) / 3.0;
        let longest = across.chain(down).filter(|&curve| is_bent(curve)).map(length).fold(0.0, f64::max);
        let strips = (longest / FACET_LENGTH).log2().ceil().exp2().clamp(2.0, MAX_STEPS);
        let [columns, rows] = self.cuts(|curve| if is_bent(curve) { strips } else { 1.0 });
        let columns = strips_between(&columns);
        let mut facets = Vec::new();
        for row in strips_between(&rows) {
            for &column in &columns {
                self.add_facets(column, row, &mut facets);
            }
        }
        facets
    }

    /// Adds the cell where two strips cross: a quad if the cell is flat, or else two triangles.
    fn add_facets(&self, column: Strip, row: Strip, facets: &mut Vec<(Winding, f64)>) {
        let position = |u, v| {
            self.vertex_at(Parameter { block: column.block, t: u }, Parameter { block: row.block, t: v })
                .position
        };
        let a = position(column.start, row.start);
        let b = position(column.start, row.end);
        let c = position(column.end, row.end);
        let d = position(column.end, row.start);
        let middle = position(column.start.midpoint(column.end), row.start.midpoint(row.end));
        let front = (triangle_normal([a, b, d]) + triangle_normal([d, b, c])).normalize_or_zero();
        let bulge = front.dot(middle - b);
        if front.dot(a - b).abs() < tolerance::ON_PLANE {
            facets.push((Winding::from_iter([a, b, c, d]), bulge));
        } else {
            facets.push((Winding::from_iter([a, b, d]), bulge));
            facets.push((Winding::from_iter([d, b, c]), bulge));
        }
    }

    /// Where to cut between columns, and between rows.
    fn cuts(&self, steps: impl Fn(Curve) -> f64) -> [Vec<Parameter>; 2] {
        [
            Self::cuts_along(self.width, self.height, &steps, |along, across| self.position(along, across)),
            Self::cuts_along(self.height, self.width, &steps, |along, across| self.position(across, along)),
        ]
    }

    /// Where to cut along one direction so that every curve running that way gets its `steps`.
    fn cuts_along(
        length: usize,
        breadth: usize,
        steps: impl Fn(Curve) -> f64,
        point: impl Fn(usize, usize) -> DVec3,
    ) -> Vec<Parameter> {
        let mut cuts = vec![Parameter { block: 0, t: 0.0 }];
        for block in (0..length - 2).step_by(2) {
            let steps = (0..breadth)
                .map(|i| steps([0, 1, 2].map(|along| point(block + along, i))))
                .fold(1.0, f64::max);
            cuts.extend((1..=steps as usize).map(|step| Parameter { block, t: step as f64 / steps }));
        }
        cuts
    }

    /// The nine control points of the block that starts at column `x` and row `y`, each with its weight.
    fn weighted(&self, x: usize, y: usize, u: [f64; 3], v: [f64; 3]) -> impl Iterator<Item = (&Vertex, f64)> {
        (0..9).map(move |i| (&self.points[(y + i / 3) * self.width + x + i % 3], u[i % 3] * v[i / 3]))
    }

    fn vertex_at(&self, u: Parameter, v: Parameter) -> Vertex {
        let mut position = DVec3::ZERO;
        let mut uv = DVec2::ZERO;
        let mut lightmap_uv = Vec2::ZERO;
        let mut normal = Vec3::ZERO;
        let mut color = Vec4::ZERO;
        for (point, weight) in self.weighted(u.block, v.block, weights(u.t), weights(v.t)) {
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

    fn normal_at(&self, u: Parameter, v: Parameter) -> Vec3 {
        let tangent = |u_weights, v_weights| {
            self.weighted(u.block, v.block, u_weights, v_weights)
                .map(|(point, weight)| point.position * weight)
                .sum::<DVec3>()
        };
        let [s, t] = [u.t, v.t].map(|t| t.clamp(NORMAL_INSET, 1.0 - NORMAL_INSET));
        let along_u = tangent(slopes(s), weights(t));
        let along_v = tangent(weights(s), slopes(t));
        along_u.cross(along_v).normalize_or(DVec3::Z).as_vec3()
    }
}
