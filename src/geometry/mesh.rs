//! Textured triangles.

use glam::{DAffine3, DVec2, DVec3, Vec2, Vec3};

use super::Bounds;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Vertex {
    pub position: DVec3,
    pub uv: DVec2,
    pub lightmap_uv: Vec2,
    pub normal: Vec3,
    pub color: [u8; 4],
}

impl Vertex {
    pub fn new(position: DVec3, uv: DVec2, normal: Vec3) -> Self {
        Self { position, uv, lightmap_uv: Vec2::ZERO, normal, color: [255; 4] }
    }
}

/// Triangles run clockwise seen from their front.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    pub vertices: Vec<Vertex>,
    pub triangles: Vec<[u32; 3]>,
}

/// Points to the front, and is twice as long as the triangle's area.
pub fn triangle_normal([a, b, c]: [DVec3; 3]) -> DVec3 {
    (c - a).cross(b - a)
}

impl Mesh {
    pub fn corners(&self, triangle: usize) -> [DVec3; 3] {
        self.triangles[triangle].map(|vertex| self.vertices[vertex as usize].position)
    }

    pub fn all_corners(&self) -> impl Iterator<Item = [DVec3; 3]> {
        (0..self.triangles.len()).map(|triangle| self.corners(triangle))
    }

    pub fn bounds(&self) -> Bounds {
        Bounds::of(self.vertices.iter().map(|vertex| vertex.position))
    }

    pub fn placed(mut self, placement: DAffine3) -> Self {
        let matrix = placement.matrix3;
        let for_normals = if matrix.determinant() == 0.0 { matrix } else { matrix.inverse().transpose() };
        for vertex in &mut self.vertices {
            vertex.position = placement.transform_point3(vertex.position);
            vertex.normal = (for_normals.as_mat3() * vertex.normal).normalize_or(Vec3::Z);
        }
        // A mirror image is inside out.
        if matrix.determinant() < 0.0 {
            self.reverse_triangles();
        }
        self
    }

    /// Makes the triangles face the other way, and leaves the normals alone.
    pub fn reverse_triangles(&mut self) {
        for triangle in &mut self.triangles {
            triangle.swap(1, 2);
        }
    }

    /// Gives each vertex that has no normal the mean of its triangles' normals.
    pub fn fill_in_normals(&mut self) {
        let mut sums = vec![DVec3::ZERO; self.vertices.len()];
        for (triangle, corners) in self.triangles.iter().zip(self.all_corners()) {
            for &vertex in triangle {
                sums[vertex as usize] += triangle_normal(corners);
            }
        }
        for (vertex, sum) in self.vertices.iter_mut().zip(sums) {
            vertex.normal = vertex.normal.normalize_or(sum.normalize_or(DVec3::Z).as_vec3());
        }
    }
}

pub fn triangle_middle([a, b, c]: [DVec3; 3]) -> DVec3 {
    (a + b + c) / 3.0
}
