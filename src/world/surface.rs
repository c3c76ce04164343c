//! What the engine draws in one go.

use crate::formats::map::ShaderId;
use crate::geometry::{Bounds, Mesh, Patch, Plane, Vertex};
use crate::problem::Source;

#[derive(Clone, Debug)]
pub struct Surface {
    pub shader: ShaderId,
    /// An index into [`Geometry::fogs`](super::Geometry::fogs).
    pub fog: Option<u32>,
    pub shape: Shape,
    /// For a patch, the tessellation of its control points, which are all that the `.bsp` gets.
    pub mesh: Mesh,
    /// What made each triangle.
    pub sources: Vec<Source>,
}

#[derive(Clone, Debug)]
pub enum Shape {
    /// Brush faces on one plane.
    Planar(Plane),
    /// Patches that touch have the same `lod_group`, so that the engine coarsens them together.
    Patch { controls: Patch, lod_group: Bounds },
    /// A model's triangles.
    Soup,
}

impl Surface {
    /// The mesh's vertices, and a patch's control points too.
    pub fn vertices(&self) -> impl Iterator<Item = &Vertex> {
        let controls = match &self.shape {
            Shape::Patch { controls, .. } => &controls.points[..],
            Shape::Planar(_) | Shape::Soup => &[],
        };
        self.mesh.vertices.iter().chain(controls)
    }

    pub fn vertices_mut(&mut self) -> impl Iterator<Item = &mut Vertex> {
        let controls = match &mut self.shape {
            Shape::Patch { controls, .. } => &mut controls.points[..],
            Shape::Planar(_) | Shape::Soup => &mut [],
        };
        self.mesh.vertices.iter_mut().chain(controls)
    }

    /// Brings a patch's mesh back in line with its control points, after those have changed.
    pub fn retessellate(&mut self) {
        if let (Shape::Patch { controls, .. }, Some(&source)) = (&self.shape, self.sources.first()) {
            self.mesh = controls.tessellate();
            self.sources.resize(self.mesh.triangles.len(), source);
        }
    }

    /// Makes the surface face the other way.
    pub fn invert(&mut self) {
        self.mesh.reverse_triangles();
        for vertex in self.vertices_mut() {
            vertex.normal = -vertex.normal;
        }
        match &mut self.shape {
            Shape::Planar(plane) => *plane = plane.flipped(),
            Shape::Patch { controls, .. } => controls.reverse_rows(),
            Shape::Soup => {}
        }
    }
}
