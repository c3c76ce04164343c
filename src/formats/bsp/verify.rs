//! Checks that what one lump says of another is so, before anything relies on it.

use std::ops::Range;

use super::{Bsp, SURFACE_PATCH, SURFACE_PLANAR, SURFACE_SOUP, Span, Surface};
use crate::geometry::WORLD_EXTENT;

/// Runs of records can overlap, so a small file could stand for any amount of work. All the runs
/// into one lump may hold this many records, besides a few times the lump's own.
const MOST_REUSED: usize = 1 << 22;
const LARGEST_PATCH: i32 = 65;

impl Span {
    pub fn range(self) -> Range<usize> {
        if self.count <= 0 { 0..0 } else { self.first as usize..self.first as usize + self.count as usize }
    }
}

fn require(holds: bool, fault: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault()) }
}

/// Each of some `owner`'s indices must be that of one of `count` things.
fn indices(owner: &str, all: impl Iterator<Item = i32>, thing: &str, count: usize) -> Result<(), String> {
    all.enumerate().try_for_each(|(place, index)| {
        require((index as usize) < count, || format!("{owner} {place} names {thing} {index} of {count}"))
    })
}

fn spans(owner: &str, all: impl Iterator<Item = Span>, things: &str, count: usize) -> Result<(), String> {
    let mut total = 0;
    all.enumerate().try_for_each(|(place, span)| {
        require(span.count == 0 || span.count > 0 && span.first >= 0 && span.range().end <= count, || {
            format!("{owner} {place} has {things} beyond the {count} that there are")
        })?;
        total += span.range().len();
        require(total <= MOST_REUSED + 4 * count, || format!("the same {things} are used over and over"))
    })
}

impl Bsp {
    /// Says what is wrong, if anything is.
    pub(super) fn verify(&self) -> Result<(), String> {
        require(!self.nodes.is_empty() && !self.models.is_empty(), || "it has no tree or no world".into())?;
        let (shaders, planes) = (self.shaders.len(), self.planes.len());
        indices("node", self.nodes.iter().map(|node| node.plane), "plane", planes)?;
        indices("side", self.brush_sides.iter().map(|side| side.plane), "plane", planes)?;
        indices("side", self.brush_sides.iter().map(|side| side.shader), "shader", shaders)?;
        indices("brush", self.brushes.iter().map(|brush| brush.shader), "shader", shaders)?;
        indices("surface", self.surfaces.iter().map(|surface| surface.shader), "shader", shaders)?;
        indices("leaf entry", self.leaf_surfaces.iter().copied(), "surface", self.surfaces.len())?;
        indices("leaf entry", self.leaf_brushes.iter().copied(), "brush", self.brushes.len())?;
        indices("leaf", self.leaves.iter().map(|leaf| leaf.cluster.max(0)), "cluster", self.leaves.len())?;
        indices("leaf", self.leaves.iter().map(|leaf| leaf.area.max(0)), "area", self.leaves.len())?;
        spans("model", self.models.iter().map(|model| model.surfaces), "surfaces", self.surfaces.len())?;
        spans("model", self.models.iter().map(|model| model.brushes), "brushes", self.brushes.len())?;
        spans("brush", self.brushes.iter().map(|brush| brush.sides), "sides", self.brush_sides.len())?;
        spans("surface", self.surfaces.iter().map(|own| own.vertices), "vertices", self.vertices.len())?;
        spans("surface", self.surfaces.iter().map(|own| own.indices), "indices", self.indices.len())?;

        let leaves = self.leaves_in_tree()?;
        let used = || leaves.iter().map(|&leaf| &self.leaves[leaf]);
        spans("leaf", used().map(|leaf| leaf.surfaces), "surfaces", self.leaf_surfaces.len())?;
        spans("leaf", used().map(|leaf| leaf.brushes), "brushes", self.leaf_brushes.len())?;
        for (place, surface) in self.surfaces.iter().enumerate() {
            require(self.is_whole(surface), || format!("surface {place} does not fit its own vertices"))?;
        }
        // Each block of a patch is cut into hundreds of triangles, so sharing them costs far more.
        let patches = self.surfaces.iter().filter(|own| own.kind == SURFACE_PATCH);
        let controls: usize = patches.map(|own| own.vertices.range().len()).sum();
        require(controls <= MOST_REUSED / 64 + self.vertices.len(), || {
            "the same patches are used over and over".into()
        })?;
        let places = self.vertices.iter().map(|vertex| vertex.position);
        let mut places = places.chain(self.models.iter().flat_map(|model| [model.min, model.max]));
        // Compilers leave the bounds of an empty model at a large number.
        require(
            places.all(|place| place.abs().cmplt(glam::Vec3::splat(32.0 * WORLD_EXTENT as f32)).all()),
            || "a coordinate is far outside any map".into(),
        )?;
        let mut planes = self.planes.iter();
        require(planes.all(|plane| plane.normal.is_finite() && plane.dist.is_finite()), || {
            "a plane is not a number".into()
        })
    }

    /// The leaf at the end of each branch. Compilers may end several in one.
    fn leaves_in_tree(&self) -> Result<Vec<usize>, String> {
        let (mut reached, mut waiting, mut leaves) = (vec![false; self.nodes.len()], vec![0], Vec::new());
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

    fn is_whole(&self, surface: &Surface) -> bool {
        match surface.kind {
            SURFACE_PATCH => {
                surface.patch_size.iter().all(|size| (3..=LARGEST_PATCH).contains(size) && size % 2 == 1)
                    && surface.patch_size.iter().product::<i32>() <= surface.vertices.count
            }
            SURFACE_PLANAR | SURFACE_SOUP => {
                let own = 0..surface.vertices.count;
                self.indices[surface.indices.range()].iter().all(|index| own.contains(index))
            }
            _ => true,
        }
    }
}
