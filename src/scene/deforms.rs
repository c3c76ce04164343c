//! `deformVertexes`: what a shader does to its surfaces' shapes.

use glam::{DVec2, DVec3, Vec3};

use super::visible::Vantage;
use super::waves::{noise, wave_at};
use crate::formats::shader::Deform;
use crate::geometry::{Mesh, Vertex, triangle_normal};

/// The engine ignores a shader's deforms after this many.
const MAX_DEFORMS: usize = 3;
/// The engine's waves per world unit, for a shader that gives a spread of zero.
const ZERO_SPREAD_RATE: f32 = 100.0;
/// The engine scales positions by this before it looks up the noise for a normal.
const NOISE_SCALE: f32 = 0.98;
/// Each component of a normal takes its noise from this far along X, so that the three are unrelated.
const NOISE_OFFSETS: [f32; 3] = [0.0, 100.0, 200.0];
/// A square's half width over its half diagonal, rounded as in the engine.
const SPRITE_HALF_WIDTH: f64 = 0.707;

/// Changes a mesh in place. `vantage` is in the mesh's own coordinates.
pub fn deform(mesh: &mut Mesh, deforms: &[Deform], time: f64, vantage: &Vantage) {
    for deform in deforms.iter().take(MAX_DEFORMS) {
        let vertices = mesh.vertices.iter_mut();
        let push = |vertex: &mut Vertex, by: f32| vertex.position += (vertex.normal * by).as_dvec3();
        match *deform {
            Deform::Wave { spread, wave } => {
                let per_unit = match (wave.frequency, spread) {
                    (0.0, _) => 0.0,
                    (_, 0.0) => ZERO_SPREAD_RATE,
                    _ => spread.recip(),
                };
                for vertex in vertices {
                    let phase = vertex.position.element_sum() as f32 * per_unit;
                    push(vertex, wave_at(wave, time, phase));
                }
            }
            Deform::Move { by, wave } => {
                let offset = (by * wave_at(wave, time, 0.0)).as_dvec3();
                for vertex in vertices {
                    vertex.position += offset;
                }
            }
            Deform::Bulge { width, height, speed } => {
                for vertex in vertices {
                    let angle = vertex.uv.x * f64::from(width) + time * f64::from(speed);
                    push(vertex, height * angle.sin() as f32);
                }
            }
            Deform::Normal { amplitude, frequency } => {
                for vertex in vertices {
                    let at = (vertex.position.as_vec3() * NOISE_SCALE).extend(time as f32 * frequency);
                    let jitter = NOISE_OFFSETS.map(|offset| noise(at.with_x(at.x + offset)));
                    vertex.normal = (vertex.normal + Vec3::from(jitter) * amplitude).normalize_or_zero();
                }
            }
            Deform::Autosprite => autosprite(mesh, vantage),
            Deform::Autosprite2 => autosprite2(mesh, vantage.forward),
        }
    }
}

/// Each four vertices become a square across the view, with the whole image on it.
fn autosprite(mesh: &mut Mesh, vantage: &Vantage) {
    mesh.triangles.clear();
    for (first, quad) in (0..).step_by(4).zip(mesh.vertices.as_chunks_mut::<4>().0) {
        let middle = quad.iter().map(|corner| corner.position).sum::<DVec3>() / 4.0;
        let half_width = quad[0].position.distance(middle) * SPRITE_HALF_WIDTH;
        let color = quad[0].color;
        // In a mirror the square is turned back, so that it still faces the eye.
        let right = vantage.forward.cross(vantage.up);
        for (corner, uv) in quad.iter_mut().zip([DVec2::ZERO, DVec2::X, DVec2::ONE, DVec2::Y]) {
            let position =
                middle + (right * (2.0 * uv.x - 1.0) - vantage.up * (2.0 * uv.y - 1.0)) * half_width;
            *corner = Vertex { position, uv, normal: -vantage.forward.as_vec3(), color, ..*corner };
        }
        mesh.triangles.extend([[0, 1, 3], [3, 1, 2]].map(|triangle| triangle.map(|corner| first + corner)));
    }
}

/// Each four vertices keep the axis between their two shortest edges, and turn about it to the view.
fn autosprite2(mesh: &mut Mesh, forward: DVec3) {
    let fronts: Vec<DVec3> = mesh.all_corners().step_by(2).map(triangle_normal).collect();
    for (quad, front) in mesh.vertices.as_chunks_mut::<4>().0.iter_mut().zip(fronts) {
        let corners = quad.map(|corner| corner.position);
        let mut edges = [[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [2, 3]];
        let length = |[a, b]: [usize; 2]| corners[a].distance(corners[b]);
        edges.sort_by(|a, b| length(*a).total_cmp(&length(*b)));
        let middle = |[a, b]: [usize; 2]| corners[a].midpoint(corners[b]);
        let axis = middle(edges[1]) - middle(edges[0]);
        let old_across = axis.cross(-front);
        let new_across = axis.cross(forward).normalize_or_zero();
        for edge in [edges[0], edges[1]] {
            for corner in edge {
                let side = (corners[corner] - middle(edge)).dot(old_across).signum();
                quad[corner].position = middle(edge) + new_across * side * length(edge) / 2.0;
            }
        }
    }
}
