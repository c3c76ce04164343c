//! Checks the references between lumps, before anything relies on them.

use std::ops::Range;

use super::{Bsp, SURFACE_PATCH, SURFACE_PLANAR, SURFACE_SOUP, Span, Surface};
use crate::geometry::WORLD_EXTENT;

/// Spans can overlap, so a small file could stand for any amount of work. All the spans into one lump
/// may hold this many records, besides [`MAX_USES_PER_RECORD`] times the lump's length.
const MAX_REUSED_RECORDS: usize = 1 << 22;
const MAX_USES_PER_RECORD: usize = 4;
/// Each block of a patch is cut into hundreds of triangles, so shared control points cost far more.
const MAX_REUSED_CONTROL_POINTS: usize = MAX_REUSED_RECORDS / 64;
/// The engine's limit, in control points along one edge.
const MAX_PATCH_SIZE: i32 = 65;
/// In units. It is far outside the world, since compilers leave the bounds of an empty model at a large number.
const MAX_COORDINATE: f32 = 32.0 * WORLD_EXTENT as f32;

impl Span {
    pub fn range(self) -> Range<usize> {
        if self.count <= 0 { 0..0 } else { self.first as usize..self.first as usize + self.count as usize }
    }
}

fn require(holds: bool, fault: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault()) }
}

/// Checks that each index, held by a record of the kind `owner`, is below the `count` of its `target`.
fn check_indices(
    owner: &str,
    indices: impl Iterator<Item = i32>,
    target: &str,
    count: usize,
) -> Result<(), String> {
    for (record, index) in indices.enumerate() {
        require((index as usize) < count, || format!("{owner} {record} names {target} {index} of {count}"))?;
    }
    Ok(())
}

/// Checks that each span lies within the `count` of its `targets`, and that they do not overlap too much.
fn check_spans(
    owner: &str,
    spans: impl Iterator<Item = Span>,
    targets: &str,
    count: usize,
) -> Result<(), String> {
    let max_total = MAX_REUSED_RECORDS + MAX_USES_PER_RECORD * count;
    let mut total = 0;
    for (record, span) in spans.enumerate() {
        let is_inside = span.count == 0 || span.count > 0 && span.first >= 0 && span.range().end <= count;
        require(is_inside, || format!("{owner} {record} has {targets} beyond the {count} that there are"))?;
        total += span.range().len();
        require(total <= max_total, || format!("the same {targets} are used over and over"))?;
    }
    Ok(())
}

impl Bsp {
    /// Says what is wrong, if anything is.
    pub(super) fn verify(&self) -> Result<(), String> {
        require(!self.nodes.is_empty() && !self.models.is_empty(), || "it has no tree or no world".into())?;
        self.verify_indices()?;
        self.verify_spans()?;
        self.verify_surfaces()?;
        self.verify_coordinates()
    }

    fn verify_indices(&self) -> Result<(), String> {
        let shaders = self.shaders.len();
        let planes = self.planes.len();
        check_indices("node", self.nodes.iter().map(|node| node.plane), "plane", planes)?;
        check_indices("side", self.brush_sides.iter().map(|side| side.plane), "plane", planes)?;
        check_indices("side", self.brush_sides.iter().map(|side| side.shader), "shader", shaders)?;
        check_indices("brush", self.brushes.iter().map(|brush| brush.shader), "shader", shaders)?;
        check_indices("surface", self.surfaces.iter().map(|surface| surface.shader), "shader", shaders)?;
        check_indices("leaf entry", self.leaf_surfaces.iter().copied(), "surface", self.surfaces.len())?;
        check_indices("leaf entry", self.leaf_brushes.iter().copied(), "brush", self.brushes.len())?;
        check_indices(
            "leaf",
            self.leaves.iter().map(|leaf| leaf.cluster.max(0)),
            "cluster",
            self.leaves.len(),
        )?;
        check_indices("leaf", self.leaves.iter().map(|leaf| leaf.area.max(0)), "area", self.leaves.len())
    }

    fn verify_spans(&self) -> Result<(), String> {
        check_spans(
            "model",
            self.models.iter().map(|model| model.surfaces),
            "surfaces",
            self.surfaces.len(),
        )?;
        check_spans("model", self.models.iter().map(|model| model.brushes), "brushes", self.brushes.len())?;
        check_spans("brush", self.brushes.iter().map(|brush| brush.sides), "sides", self.brush_sides.len())?;
        check_spans(
            "surface",
            self.surfaces.iter().map(|surface| surface.vertices),
            "vertices",
            self.vertices.len(),
        )?;
        check_spans(
            "surface",
            self.surfaces.iter().map(|surface| surface.indices),
            "indices",
            self.indices.len(),
        )?;

        let leaves = self.leaves_in_tree()?;
        let used = || leaves.iter().map(|&leaf| &self.leaves[leaf]);
        check_spans("leaf", used().map(|leaf| leaf.surfaces), "surfaces", self.leaf_surfaces.len())?;
        check_spans("leaf", used().map(|leaf| leaf.brushes), "brushes", self.leaf_brushes.len())
    }

    fn verify_surfaces(&self) -> Result<(), String> {
        for (index, surface) in self.surfaces.iter().enumerate() {
            require(self.fits_its_vertices(surface), || {
                format!("surface {index} does not fit its own vertices")
            })?;
        }
        let patches = self.surfaces.iter().filter(|surface| surface.kind == SURFACE_PATCH);
        let control_points: usize = patches.map(|patch| patch.vertices.range().len()).sum();
        require(control_points <= MAX_REUSED_CONTROL_POINTS + self.vertices.len(), || {
            "the same patches are used over and over".into()
        })
    }

    fn verify_coordinates(&self) -> Result<(), String> {
        let positions = self.vertices.iter().map(|vertex| vertex.position);
        let corners = self.models.iter().flat_map(|model| [model.min, model.max]);
        let limit = glam::Vec3::splat(MAX_COORDINATE);
        let are_in_range = positions.chain(corners).all(|point| point.abs().cmplt(limit).all());
        require(are_in_range, || "a coordinate is far outside any map".into())?;
        let are_finite = self.planes.iter().all(|plane| plane.normal.is_finite() && plane.dist.is_finite());
        require(are_finite, || "a plane is not a number".into())
    }

    /// The leaf at the end of each branch. Compilers may end several in one.
    fn leaves_in_tree(&self) -> Result<Vec<usize>, String> {
        let mut reached = vec![false; self.nodes.len()];
        let mut waiting = vec![0];
        let mut leaves = Vec::new();
        while let Some(child) = waiting.pop() {
            match usize::try_from(child) {
                Ok(node) if reached.get(node) == Some(&false) => {
                    reached[node] = true;
                    waiting.extend(self.nodes[node].children);
                }
                Ok(node) => return Err(format!("its tree reaches node {node} twice, or has no such node")),
                Err(_) if (!child as usize) < self.leaves.len() => leaves.push(!child as usize),
                Err(_) => return Err(format!("its tree names leaf {} of {}", !child, self.leaves.len())),
            }
        }
        Ok(leaves)
    }

    fn fits_its_vertices(&self, surface: &Surface) -> bool {
        match surface.kind {
            SURFACE_PATCH => {
                surface.patch_size.iter().all(|size| (3..=MAX_PATCH_SIZE).contains(size) && size % 2 == 1)
                    && surface.patch_size.iter().product::<i32>() <= surface.vertices.count
            }
            SURFACE_PLANAR | SURFACE_SOUP => {
                let vertices = 0..surface.vertices.count;
                self.indices[surface.indices.range()].iter().all(|index| vertices.contains(index))
            }
            _ => true,
        }
    }
}
