//! Patches as surfaces.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::shading::finish_uvs;
use crate::assets::Level;
use crate::formats::map::ShaderId;
use crate::geometry::{Bounds, Patch};
use crate::problem::{BrushId, Source};
use crate::world::{Shape, Surface};

pub fn surfaces(level: &Level, patches: &[(BrushId, ShaderId, &Patch)]) -> Vec<Surface> {
    let surfaces = patches.par_iter().zip(lod_groups(patches)).map(|(&(id, shader, patch), lod_group)| {
        let mut controls = patch.clone();
        controls.compute_normals();
        finish_uvs(level.material(shader), &mut controls.points);
        let mesh = controls.tessellate();
        let sources = vec![Source::Patch(id); mesh.triangles.len()];
        Surface { shader, fog: None, shape: Shape::Patch { controls, lod_group }, mesh, sources }
    });
    surfaces.filter(|surface| !surface.sources.is_empty()).collect()
}

/// For each patch, the bounds of all that are joined to it through shared control points.
fn lod_groups(patches: &[(BrushId, ShaderId, &Patch)]) -> Vec<Bounds> {
    let mut leaders: Vec<usize> = (0..patches.len()).collect();
    let leader = |leaders: &mut [usize], mut patch: usize| {
        while leaders[patch] != patch {
            leaders[patch] = leaders[leaders[patch]];
            patch = leaders[patch];
        }
        patch
    };
    let mut first_at = FxHashMap::default();
    for (index, (_, _, patch)) in patches.iter().enumerate() {
        for point in &patch.points {
            let other = *first_at.entry(point.position.round().as_ivec3()).or_insert(index);
            let (own, other) = (leader(&mut leaders, index), leader(&mut leaders, other));
            leaders[own] = other;
        }
    }
    let mut bounds = vec![Bounds::EMPTY; patches.len()];
    for (index, (_, _, patch)) in patches.iter().enumerate() {
        let group = &mut bounds[leader(&mut leaders, index)];
        *group = group.union(patch.bounds());
    }
    (0..patches.len()).map(|index| bounds[leader(&mut leaders, index)]).collect()
}
