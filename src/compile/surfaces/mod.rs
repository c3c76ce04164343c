//! Makes the surfaces that are drawn, and puts them and the brushes into the world.

mod faces;
mod fog;
mod leaves;
mod merge;
mod models;
mod patches;
mod shading;
mod t_junctions;

use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::hulls::{self, Hulls};
use super::layout::{Layout, Parts};
use crate::assets::{Level, Placed};
use crate::formats::map::Keys;
use crate::formats::shader::Parms;
use crate::geometry::Bounds;
use crate::problem::Source;
use crate::progress::{Cancelled, Progress};
use crate::world::{Brush, Fog, Instance, Model, Motion, Seal, Shape, Surface, World};

pub fn add_models(
    world: &mut World,
    level: &Level,
    layout: Layout,
    hulls: Hulls,
    progress: &Progress,
) -> Result<(), Cancelled> {
    let mut models = layout.models.into_iter();
    let Some(own) = models.next() else { return Ok(()) };
    world.entities = layout.entities;
    world.fogs = fog::volumes(level, &own.brushes, &hulls);
    let (own, entities) = rayon::join(
        || Built::new(level, own, hulls, &world.fogs, progress),
        || {
            let models = models.collect::<Vec<_>>().into_par_iter();
            models
                .map(|parts| (hulls::whole(&parts.brushes), parts))
                .map(|(hulls, parts)| Built::new(level, parts, hulls, &[], progress))
                .collect::<Result<Vec<_>, _>>()
        },
    );
    let (mut own, entities) = (own?, entities?);

    leaves::list_brushes(&mut world.tree, &own.brushes);
    progress.check()?;
    leaves::list_surfaces(level, &mut world.tree, &mut own.surfaces, world.seal != Seal::Sealed);
    let light_grid: Bounds = own
        .brushes
        .iter()
        .filter(|brush| brush.parms.contains(Parms::LIGHTGRID))
        .map(|brush| brush.bounds)
        .collect();
    if !light_grid.is_empty() {
        own.bounds = light_grid;
    }
    let spares: Vec<_> =
        std::iter::once(own).chain(entities).map(|built| built.add_to(world, level)).collect();
    for (model, spares) in world.models.iter_mut().zip(spares) {
        model.spares = append(&mut world.surfaces, spares);
    }
    world.instances.sort_by_key(|instance| instance.entity);
    Ok(())
}

/// One model's geometry, still where the editor shows it.
struct Built<'a> {
    entity: u32,
    pivot: DVec3,
    bounds: Bounds,
    brushes: Vec<Brush>,
    surfaces: Vec<Surface>,
    spares: Vec<Surface>,
    placed: Vec<&'a Placed>,
}

impl<'a> Built<'a> {
    fn new(
        level: &Level,
        parts: Parts<'a>,
        mut hulls: Hulls,
        fogs: &[Fog],
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let Parts { entity, mut brushes, patches, placed, pivot, bounds } = parts;
        let (flat, (mut curved, clip_brushes)) = rayon::join(
            || {
                hulls::drop_covered(level, &brushes, &mut hulls);
                progress.check()?;
                let faces = faces::of(level, &brushes, hulls);
                let faces = fog::cut_faces(level, faces, fogs, &brushes);
                let mut faces = faces::subdivide_and_round(level, faces);
                progress.check()?;
                t_junctions::repair(level, &mut faces, &patches);
                progress.check().map(|()| merge::into_surfaces(level, &faces))
            },
            || {
                let (mut surfaces, clip_brushes) = models::bake(level, &placed);
                surfaces.splice(..0, patches::surfaces(level, &patches));
                (surfaces, clip_brushes)
            },
        );
        let mut surfaces = flat?;
        fog::assign_whole(level, &mut curved, fogs, &brushes);
        surfaces.append(&mut curved);
        shading::apply_alpha_mods(level, &mut surfaces, &brushes);
        shading::add_copies(level, &mut surfaces);
        brushes.extend(clip_brushes);
        let is_spare = |surface: &mut Surface| match surface.sources[0] {
            Source::Model { entity, node } => {
                level.placed(entity).is_some_and(|own| !own.asset.is_baked[node as usize])
            }
            _ => false,
        };
        let spares = surfaces.extract_if(.., is_spare).collect();
        Ok(Self { entity, pivot, bounds, brushes, surfaces, spares, placed })
    }

    /// Returns its spares, which go after every model's surfaces.
    fn add_to(mut self, world: &mut World, level: &Level) -> Vec<Surface> {
        world.instances.extend(self.placed.iter().map(|placed| Instance {
            entity: placed.entity,
            model: world.models.len(),
            asset: placed.asset.clone(),
            placement: DAffine3::from_translation(-self.pivot) * placed.world_from_model,
        }));
        self.surfaces
            .iter_mut()
            .chain(&mut self.spares)
            .for_each(|surface| shading::invert_and_offset(level, surface));
        if self.pivot != DVec3::ZERO {
            self.shift(-self.pivot);
        }
        let keys = world.entity(self.entity).filter(|entity| entity.id > 0).map(|entity| &entity.keys);
        let origin = keys.map_or(DVec3::ZERO, Keys::origin);
        let motion = keys.map_or(Motion::Still, |keys| Motion::of(keys, self.bounds, &world.entities));
        world.models.push(Model {
            entity: self.entity,
            origin,
            motion,
            bounds: self.bounds,
            brushes: append(&mut world.brushes, self.brushes),
            surfaces: append(&mut world.surfaces, self.surfaces),
            spares: 0..0,
        });
        self.spares
    }

    fn shift(&mut self, offset: DVec3) {
        self.bounds = self.bounds.moved(offset);
        self.brushes.iter_mut().for_each(|brush| brush.shift(offset));
        for surface in self.surfaces.iter_mut().chain(&mut self.spares) {
            surface.vertices_mut().for_each(|vertex| vertex.position += offset);
            match &mut surface.shape {
                Shape::Planar(plane) => *plane = plane.moved(offset),
                Shape::Patch { lod_group, .. } => *lod_group = lod_group.moved(offset),
                Shape::Soup => {}
            }
        }
    }
}

fn append<T>(list: &mut Vec<T>, more: Vec<T>) -> std::ops::Range<usize> {
    let start = list.len();
    list.extend(more);
    start..list.len()
}
