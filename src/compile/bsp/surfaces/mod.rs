//! Makes the surfaces that are drawn, and lists them and the brushes in the tree's leaves.

mod faces;
mod fog;
mod leaves;
mod merge;
mod models;
mod patches;
mod shading;
mod t_junctions;

use std::ops::Range;

use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::hulls::{self, Hulls};
use super::layout::{Layout, ModelParts};
use crate::assets::BspInput;
use crate::game::Parms;
use crate::geometry::Bounds;
use crate::problem::Source;
use crate::progress::{Cancelled, Progress};
use crate::world::{Fog, Instance, Model, Partition, Shape, Solids, Surface};

/// `hulls` are the visible parts of the world's brushes.
pub fn build(
    input: &BspInput,
    partition: &mut Partition,
    layout: Layout,
    hulls: Hulls,
    progress: &Progress,
) -> Result<Solids, Cancelled> {
    let mut entities = layout.models;
    let world = entities.remove(0);
    let fogs = fog::volumes(input, &world.brushes, &hulls);

    let (world, entities) = rayon::join(
        || BuiltModel::new(input, world, hulls, &fogs, progress),
        || {
            let built = entities.into_par_iter().map(|parts| {
                let hulls = hulls::whole(&parts.brushes);
                BuiltModel::new(input, parts, hulls, &[], progress)
            });
            built.collect::<Result<Vec<_>, _>>()
        },
    );
    let mut world = world?;

    leaves::list_brushes(&mut partition.tree, &world.parts.brushes);
    progress.check()?;
    let keeps_every_surface = !partition.is_sealed();
    leaves::list_surfaces(input, &mut partition.tree, &mut world.surfaces, keeps_every_surface);
    world.shrink_to_light_grid();

    let mut solids = Solids { fogs, ..Solids::default() };
    let mut unbaked = Vec::new();
    for model in std::iter::once(world).chain(entities?) {
        unbaked.push(model.add_to(&mut solids, input));
    }
    // These go after all the surfaces that a `.bsp` gets.
    for (model, surfaces) in solids.models.iter_mut().zip(unbaked) {
        model.unbaked_surfaces = append(&mut solids.surfaces, surfaces);
    }
    solids.instances.sort_by_key(|instance| instance.entity);
    Ok(solids)
}

/// One model with its surfaces, still where the editor shows it.
struct BuiltModel<'a> {
    parts: ModelParts<'a>,
    surfaces: Vec<Surface>,
    /// Those of the levels of detail that a `.bsp` does not get.
    unbaked: Vec<Surface>,
}

impl<'a> BuiltModel<'a> {
    fn new(
        input: &BspInput,
        mut parts: ModelParts<'a>,
        hulls: Hulls,
        fogs: &[Fog],
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let patches_and_models = || {
            let mut baked = models::bake(input, &parts.placed);
            baked.surfaces.splice(..0, patches::surfaces(input, &parts.patches));
            baked
        };
        let (planar, models::BakedModels { surfaces: mut curved, clip_brushes }) =
            rayon::join(|| brush_surfaces(input, &parts, hulls, fogs, progress), patches_and_models);

        let mut surfaces = planar?;
        fog::assign_whole(input, &mut curved, fogs, &parts.brushes);
        surfaces.append(&mut curved);
        shading::apply_alpha_mods(input, &mut surfaces, &parts.brushes);
        shading::add_copies(input, &mut surfaces);
        parts.brushes.extend(clip_brushes);

        let is_unbaked = |surface: &mut Surface| match surface.sources.first() {
            Some(&Source::Model { entity, node }) => {
                input.model(entity).is_some_and(|placed| !placed.asset.is_baked[node as usize])
            }
            _ => false,
        };
        let unbaked = surfaces.extract_if(.., is_unbaked).collect();
        Ok(Self { parts, surfaces, unbaked })
    }

    /// The engine takes the light grid's bounds from the world's, so a `lightgrid` brush replaces those.
    fn shrink_to_light_grid(&mut self) {
        let grid_brushes = self.parts.brushes.iter().filter(|brush| brush.parms.contains(Parms::LIGHTGRID));
        let bounds: Bounds = grid_brushes.map(|brush| brush.bounds).collect();
        if !bounds.is_empty() {
            self.parts.bounds = bounds;
        }
    }

    /// Returns its unbaked surfaces.
    fn add_to(mut self, solids: &mut Solids, input: &BspInput) -> Vec<Surface> {
        let pivot = self.parts.pivot;
        solids.instances.extend(self.parts.placed.iter().map(|placed| Instance {
            entity: placed.entity,
            model: solids.models.len(),
            asset: placed.asset.clone(),
            placement: DAffine3::from_translation(-pivot) * placed.keys.world_from_model,
        }));
        for surface in self.surfaces.iter_mut().chain(&mut self.unbaked) {
            shading::invert_and_offset(input, surface);
        }
        if pivot != DVec3::ZERO {
            self.shift(-pivot);
        }
        let brushes = append(&mut solids.brushes, self.parts.brushes);
        let surfaces = append(&mut solids.surfaces, self.surfaces);
        solids
            .models
            .push(Model { pivot, ..Model::new(self.parts.entity, self.parts.bounds, brushes, surfaces) });
        self.unbaked
    }

    fn shift(&mut self, offset: DVec3) {
        self.parts.bounds = self.parts.bounds.moved(offset);
        for brush in &mut self.parts.brushes {
            brush.shift(offset);
        }
        for surface in self.surfaces.iter_mut().chain(&mut self.unbaked) {
            for vertex in surface.vertices_mut() {
                vertex.position += offset;
            }
            match &mut surface.shape {
                Shape::Planar(plane) => *plane = plane.moved(offset),
                Shape::Patch { lod_group, .. } => *lod_group = lod_group.moved(offset),
                Shape::Soup => {}
            }
            surface.retessellate();
        }
    }
}

fn brush_surfaces(
    input: &BspInput,
    parts: &ModelParts,
    mut hulls: Hulls,
    fogs: &[Fog],
    progress: &Progress,
) -> Result<Vec<Surface>, Cancelled> {
    hulls::drop_covered(input, &parts.brushes, &mut hulls);
    progress.check()?;
    let faces = faces::of(input, &parts.brushes, hulls);
    let faces = fog::cut_faces(input, faces, fogs, &parts.brushes);
    let mut faces = faces::subdivide_and_round(input, faces);
    progress.check()?;
    t_junctions::repair(input, &mut faces, &parts.patches);
    progress.check()?;
    Ok(merge::into_surfaces(input, &faces))
}

fn append<T>(list: &mut Vec<T>, more: Vec<T>) -> Range<usize> {
    let start = list.len();
    list.extend(more);
    start..list.len()
}
