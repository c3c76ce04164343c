//! `deformVertexes`: what a shader does to its surfaces' shapes.

use glam::{DVec2, DVec3, Vec3};

use super::visible::Vantage;
use super::waves::{noise, wave_at};
use crate::formats::shader::Deform;
use crate::geometry::{Mesh, Vertex, triangle_normal};

const MOST_DEFORMS: usize = 3;

/// Changes a mesh in place. `vantage` is in the mesh's own coordinates.
pub fn deform(mesh: &mut Mesh, deforms: &[Deform], time: f64, vantage: &Vantage) {
    for deform in deforms.iter().take(MOST_DEFORMS) {
        let vertices = mesh.vertices.iter_mut();
        let push = |vertex: &mut Vertex, by: f32| vertex.position += (vertex.normal * by).as_dvec3();
        match *deform {
            Deform::Wave { spread, wave } => {
                let per_unit = match (wave.frequency, spread) {
                    (0.0, _) => 0.0,
                    (_, 0.0) => 100.0,
                    _ => spread.recip(),
                };
                vertices.for_each(|at| {
                    push(at, wave_at(wave, time, at.position.element_sum() as f32 * per_unit))
                });
            }
            Deform::Move { by, wave } => {
                let offset = (by * wave_at(wave, time, 0.0)).as_dvec3();
                vertices.for_each(|vertex| vertex.position += offset);
            }
            Deform::Bulge { width, height, speed } => vertices.for_each(|at| {
                push(at, height * (at.uv.x * f64::from(width) + time * f64::from(speed)).sin() as f32)
            }),
            Deform::Normal { amplitude, frequency } => vertices.for_each(|vertex| {
                let at = (vertex.position.as_vec3() * 0.98).extend(time as f32 * frequency);
                let jitter = [0.0, 100.0, 200.0].map(|apart| noise(at.with_x(at.x + apart)));
                vertex.normal = (vertex.normal + Vec3::from(jitter) * amplitude).normalize_or_zero();
            }),
            Deform::Autosprite => face_the_view(mesh, vantage),
            Deform::Autosprite2 => turn_about_long_axes(mesh, vantage.forward),
        }
    }
}

/// Each four vertices become a square across the view, with the whole image on it.
fn face_the_view(mesh: &mut Mesh, vantage: &Vantage) {
    mesh.triangles.clear();
    for (first, quad) in (0..).step_by(4).zip(mesh.vertices.as_chunks_mut::<4>().0) {
        let middle = quad.iter().map(|corner| corner.position).sum::<DVec3>() / 4.0;
        let (half, color) = (quad[0].position.distance(middle) * 0.707, quad[0].color);
        // In a mirror the square is turned back, so that it still faces the eye.
        let right = vantage.forward.cross(vantage.up);
        for (corner, uv) in quad.iter_mut().zip([DVec2::ZERO, DVec2::X, DVec2::ONE, DVec2::Y]) {
            let position = middle + (right * (2.0 * uv.x - 1.0) - vantage.up * (2.0 * uv.y - 1.0)) * half;
            *corner = Vertex { position, uv, normal: -vantage.forward.as_vec3(), color, ..*corner };
        }
        mesh.triangles.extend([[0, 1, 3], [3, 1, 2]].map(|triangle| triangle.map(|corner| first + corner)));
    }
}

/// Each four vertices keep the axis between their two shortest edges, and turn about it to the view.
fn turn_about_long_axes(mesh: &mut Mesh, forward: DVec3) {
    let fronts: Vec<DVec3> = mesh.all_corners().step_by(2).map(triangle_normal).collect();
    for (quad, front) in mesh.vertices.as_chunks_mut::<4>().0.iter_mut().zip(fronts) {
        let corners = quad.map(|corner| corner.position);
        let mut edges = [[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [2, 3]];
        let length = |[a, b]: [usize; 2]| corners[a].distance(corners[b]);
        edges.sort_by(|a, b| length(*a).total_cmp(&length(*b)));
        let middle = |[a, b]: [usize; 2]| corners[a].midpoint(corners[b]);
        let axis = middle(edges[1]) - middle(edges[0]);
        let (was, is) = (axis.cross(-front), axis.cross(forward).normalize_or_zero());
        for edge in [edges[0], edges[1]] {
            for corner in edge {
                let side = (corners[corner] - middle(edge)).dot(was).signum();
                quad[corner].position = middle(edge) + is * side * length(edge) / 2.0;
            }
        }
    }
}
