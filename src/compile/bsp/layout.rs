//! Sorts a map's brushes, patches and models into the world and its brush entities.

use std::collections::VecDeque;

use glam::DVec3;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::LeakRepair;
use super::brushes::{BrushPlanes, plug};
use super::occupants::Occupant;
use crate::assets::{BrushEntity, BspInput, PlacedModel};
use crate::formats::map::{Primitive, ShaderId};
use crate::game::{Class, Parms};
use crate::geometry::{Bounds, Patch, PlaneSet, WORLD_EXTENT};
use crate::problem::{BrushId, Code, EntityId, Problem, Source};
use crate::world::Brush;

pub struct Layout<'a> {
    /// The world first.
    pub models: Vec<ModelParts<'a>>,
    /// Where floods start.
    pub occupants: Vec<Occupant>,
}

/// What one model is made of, where the editor shows it.
#[derive(Default)]
pub struct ModelParts<'a> {
    pub entity: EntityId,
    /// In q3map2's order, which breaks ties: opaque ones last to first, then the rest.
    pub brushes: Vec<Brush>,
    pub patches: Vec<(BrushId, ShaderId, &'a Patch)>,
    pub placed: Vec<&'a PlacedModel>,
    /// The centre of its origin brush.
    pub pivot: DVec3,
    pub bounds: Bounds,
}

impl<'a> Layout<'a> {
    pub(super) fn of(input: &'a BspInput, occupants: Vec<Occupant>, problems: &mut Vec<Problem>) -> Self {
        let mut brushes = build_brushes(input, problems).into_iter().peekable();
        let mut models: Vec<ModelParts> = Vec::new();
        let mut models_by_name: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        let mut grouped_brushes = Vec::new();
        for entity in &input.entities {
            let its_brushes =
                std::iter::from_fn(|| brushes.next_if(|brush| brush.source.entity() == Some(entity.id)));
            let mut parts = ModelParts::of(entity, its_brushes, problems);
            let is_empty = parts.brushes.is_empty() && parts.patches.is_empty();
            if entity.id == 0 {
                models.push(ModelParts { pivot: DVec3::ZERO, ..parts });
            } else if entity.class == Class::Group {
                grouped_brushes.append(&mut parts.brushes);
                models[0].patches.append(&mut parts.patches);
            } else if !is_empty && entity.class != Class::Directive {
                if let Some(name) = &entity.targetname {
                    models_by_name.entry(name).or_default().push(models.len());
                }
                models.push(parts);
            }
        }
        models[0].brushes = opaque_first(std::mem::take(&mut models[0].brushes).into(), grouped_brushes);
        for parts in &mut models {
            parts.measure();
        }

        // A `misc_model` belongs to the world, or to the brush entities that it targets.
        for placed in &input.models {
            let Some(target) = &placed.keys.target else {
                models[0].placed.push(placed);
                continue;
            };
            let Some(owners) = models_by_name.get(target.as_str()) else {
                problems.push(missing_target(placed, target));
                continue;
            };
            for &owner in owners {
                models[owner].placed.push(placed);
            }
        }
        Self { models, occupants }
    }

    pub fn world(&self) -> &ModelParts<'a> {
        &self.models[0]
    }

    /// Adds plugs after the world's brushes, and stops strays from flooding.
    pub(super) fn repair_leaks(&mut self, input: &BspInput, repair: &LeakRepair) {
        let strays: FxHashSet<EntityId> = repair.strays.iter().copied().collect();
        self.occupants.retain(|occupant| !strays.contains(&occupant.entity));
        let plugs = repair.plugs.iter().filter_map(|(plane, winding)| plug(plane, winding, input.caulk));
        self.models[0].brushes.extend(plugs);
    }
}

fn missing_target(placed: &PlacedModel, target: &str) -> Problem {
    let message = format!("This model targets `{target}`, which is no brush entity, so it is left out");
    Problem::warning(Code::MissingAsset, message)
        .about(target)
        .fix("Remove its `target`, or correct it.")
        .blame(Source::Entity(placed.entity))
        .at(placed.keys.world_from_model.translation)
}

impl<'a> ModelParts<'a> {
    fn of(
        entity: &'a BrushEntity,
        brushes: impl Iterator<Item = Brush>,
        problems: &mut Vec<Problem>,
    ) -> Self {
        let (origins, brushes): (Vec<Brush>, Vec<Brush>) =
            brushes.partition(|brush| brush.parms.contains(Parms::ORIGIN));
        let pivot = origins.iter().map(|brush| brush.bounds.center()).sum();
        let mut patches = Vec::new();
        for (brush, primitive) in (0..).zip(entity.primitives.iter()) {
            let Primitive::Patch(shader, patch) = primitive else { continue };
            let id = BrushId { entity: entity.id, brush };
            if Bounds::WORLD.encloses(&patch.bounds()) {
                patches.push((id, *shader, patch));
            } else {
                let source = Source::Patch(id);
                let message = format!("Part of {source} is beyond ±{WORLD_EXTENT} units, so it is left out");
                problems.push(Problem::warning(Code::BadBrush, message).blame(source));
            }
        }
        Self {
            entity: entity.id,
            brushes: opaque_first(VecDeque::new(), brushes),
            patches,
            pivot,
            ..Self::default()
        }
    }

    fn measure(&mut self) {
        let patches = self.patches.iter().map(|(_, _, patch)| patch.bounds());
        let bounds: Bounds = self.brushes.iter().map(|brush| brush.bounds).chain(patches).collect();
        self.bounds = if bounds.is_empty() { Bounds::point(DVec3::ZERO) } else { bounds };
    }
}

fn opaque_first(mut list: VecDeque<Brush>, more: Vec<Brush>) -> Vec<Brush> {
    for brush in more {
        if brush.is_opaque() { list.push_front(brush) } else { list.push_back(brush) }
    }
    list.into()
}

/// Every brush that makes a solid, in file order.
fn build_brushes(input: &BspInput, problems: &mut Vec<Problem>) -> Vec<Brush> {
    let mut planes = PlaneSet::default();
    let mut unbuilt = Vec::new();
    for entity in &input.entities {
        for (brush, primitive) in (0..).zip(entity.primitives.iter()) {
            if let Primitive::Brush(sides) = primitive {
                unbuilt.extend(BrushPlanes::new(
                    BrushId { entity: entity.id, brush },
                    sides,
                    &mut planes,
                    problems,
                ));
            }
        }
    }
    let built: Vec<_> = unbuilt.into_par_iter().map(|brush| brush.build(input)).collect();
    built.into_iter().filter_map(|brush| brush.map_err(|problem| problems.push(*problem)).ok()).collect()
}
