//! Patches as surfaces.

use rayon::prelude::*;

use super::shading::finish_uvs;
use crate::assets::BspInput;
use crate::formats::map::ShaderId;
use crate::geometry::{Bounds, Groups, Patch};
use crate::problem::{BrushId, Source};
use crate::world::{Shape, Surface};

pub fn surfaces(input: &BspInput, patches: &[(BrushId, ShaderId, &Patch)]) -> Vec<Surface> {
    let surfaces = patches.par_iter().zip(lod_groups(patches)).map(|(&(id, shader, patch), lod_group)| {
        let mut controls = patch.clone();
        controls.compute_normals();
        finish_uvs(input.material(shader), &mut controls.points);
        let mesh = controls.tessellate();
        let sources = vec![Source::Patch(id); mesh.triangles.len()];
        Surface { shader, fog: None, shape: Shape::Patch { controls, lod_group }, mesh, sources }
    });
    surfaces.filter(|surface| !surface.sources.is_empty()).collect()
}

/// For each patch, the bounds of all that are joined to it through shared control points.
fn lod_groups(patches: &[(BrushId, ShaderId, &Patch)]) -> Vec<Bounds> {
    let points = patches
        .iter()
        .map(|(_, _, patch)| patch.points.iter().map(|point| point.position.round().as_ivec3()));
    let mut bounds = vec![Bounds::EMPTY; patches.len()];
    for members in Groups::sharing(points) {
        let whole: Bounds = members.iter().map(|&patch| patches[patch].2.bounds()).collect();
        for patch in members {
            bounds[patch] = whole;
        }
    }
    bounds
}
