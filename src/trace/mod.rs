//! Rays against the triangles of a compiled world.

use glam::DVec3;

use crate::geometry::{Bounds, BoxTree, triangle_normal};
use crate::world::World;

/// The drawn triangles, with brush entities where the map puts them.
pub struct Tracer {
    triangles: Vec<Triangle>,
    boxes: BoxTree,
}

struct Triangle {
    corners: [DVec3; 3],
    surface: u32,
    index: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub surface: usize,
    /// Its place in the surface's mesh.
    pub triangle: usize,
    pub at: DVec3,
    pub distance: f64,
    /// The triangle's own, whichever side was hit.
    pub normal: DVec3,
    pub from_front: bool,
}

impl Tracer {
    pub fn new(world: &World) -> Self {
        let triangles = world.drawn_surfaces().flat_map(|(surface, own, model)| {
            let placed = own.mesh.all_corners().map(|corners| corners.map(|corner| corner + model.origin));
            (0..).zip(placed).map(move |(index, corners)| Triangle {
                corners,
                surface: surface as u32,
                index,
            })
        });
        let triangles: Vec<Triangle> = triangles.collect();
        Self { boxes: BoxTree::new(triangles.iter().map(|triangle| Bounds::of(triangle.corners))), triangles }
    }

    /// The nearest hit along a unit direction that `stops` the ray.
    pub fn cast(
        &self,
        from: DVec3,
        direction: DVec3,
        reach: f64,
        stops: impl Fn(&Hit) -> bool,
    ) -> Option<Hit> {
        let hit = |index: usize| self.triangles[index].hit(from, direction);
        let (index, _) = self.boxes.nearest_along(from, direction, reach, |index| {
            hit(index).filter(&stops).map(|hit| hit.distance)
        })?;
        hit(index)
    }
}

impl Triangle {
    /// Triangles that share an edge get exactly opposite signs for it, so no ray slips between them.
    fn hit(&self, from: DVec3, direction: DVec3) -> Option<Hit> {
        let [a, b, c] = self.corners.map(|corner| corner - from);
        let turns =
            DVec3::new(a.cross(b).dot(direction), b.cross(c).dot(direction), c.cross(a).dot(direction));
        if turns.min_element() < 0.0 && turns.max_element() > 0.0 {
            return None;
        }
        let normal = triangle_normal(self.corners).try_normalize()?;
        let approach = normal.dot(direction);
        let distance = normal.dot(a) / approach;
        (distance >= 0.0 && distance.is_finite()).then(|| Hit {
            surface: self.surface as usize,
            triangle: self.index as usize,
            at: from + direction * distance,
            distance,
            normal,
            from_front: approach < 0.0,
        })
    }
}
