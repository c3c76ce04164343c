//! Sorts a map's brushes, patches and models into the world and its brush entities.

use std::collections::VecDeque;

use glam::DVec3;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Mending;
use super::brushes::{Outline, plug};
use crate::assets::{Level, Placed};
use crate::formats::map::{Keys, Primitive, ShaderId};
use crate::formats::shader::Parms;
use crate::geometry::{Bounds, Patch, PlaneSet, WORLD_EXTENT};
use crate::problem::{BrushId, Code, EntityId, Problem, Source};
use crate::world::{Brush, Entity, LeafId, Tree};

pub struct Layout<'a> {
    pub entities: Vec<Entity>,
    /// The world first.
    pub models: Vec<Parts<'a>>,
    /// Where the flood starts: each entity that has no geometry of its own.
    pub occupants: Vec<Occupant>,
}

#[derive(Clone, Copy)]
pub struct Occupant {
    pub entity: EntityId,
    pub origin: DVec3,
}

impl Occupant {
    /// A unit up, so that an entity standing exactly on the floor is in the open.
    pub fn probe(&self) -> DVec3 {
        self.origin + DVec3::Z
    }

    pub fn open_leaf(&self, tree: &Tree) -> Option<LeafId> {
        Some(tree.leaf_at(self.probe())).filter(|&leaf| !tree.leaf(leaf).opaque)
    }
}

/// What one model is made of, where the editor shows it.
#[derive(Default)]
pub struct Parts<'a> {
    pub entity: EntityId,
    /// In q3map2's order, which breaks ties: opaque ones last to first, then the rest.
    pub brushes: Vec<Brush>,
    pub patches: Vec<(BrushId, ShaderId, &'a Patch)>,
    pub placed: Vec<&'a Placed>,
    /// The centre of its origin brush.
    pub pivot: DVec3,
    pub bounds: Bounds,
}

impl<'a> Layout<'a> {
    pub(super) fn of(level: &'a Level, problems: &mut Vec<Problem>) -> Self {
        let mut brushes = build_brushes(level, problems).into_iter().peekable();
        let mut layout = Self { entities: Vec::new(), models: Vec::new(), occupants: Vec::new() };
        let mut grouped = Vec::new();
        for (id, entity) in level.map.numbered() {
            let own = std::iter::from_fn(|| brushes.next_if(|brush| brush.source.entity() == Some(id)));
            let is_group = id > 0 && (entity.keys.is("func_group") || entity.keys.is("worldspawn"));
            let mut parts = Parts::of(level, id, own, problems);
            if is_group {
                grouped.append(&mut parts.brushes);
                layout.models[0].patches.append(&mut parts.patches);
            } else if !entity.keys.0.is_empty() || !entity.primitives.is_empty() {
                layout.add(id, entity.keys.clone(), parts, entity.primitives.is_empty());
            }
        }
        let world = &mut layout.models[0];
        world.brushes = opaque_first(std::mem::take(&mut world.brushes).into(), grouped);
        layout.models.iter_mut().for_each(Parts::measure);
        layout.attach_models(level, problems);
        layout
    }

    pub fn world(&self) -> &Parts<'a> {
        &self.models[0]
    }

    /// Adds plugs after the world's own brushes, and stops strays from flooding.
    pub(super) fn mend(&mut self, level: &Level, mending: &Mending) {
        let strays: FxHashSet<EntityId> = mending.strays.iter().copied().collect();
        self.occupants.retain(|occupant| !strays.contains(&occupant.entity));
        self.models[0]
            .brushes
            .extend(mending.plugs.iter().filter_map(|(plane, winding)| plug(plane, winding, level.caulk)));
    }

    fn add(&mut self, id: EntityId, mut keys: Keys, mut parts: Parts<'a>, is_point: bool) {
        if id == 0 {
            parts.pivot = DVec3::ZERO;
        } else if is_point {
            self.occupants.push(Occupant { entity: id, origin: keys.origin() });
        } else if parts.pivot != DVec3::ZERO {
            let origin = (keys.origin() + parts.pivot).as_vec3();
            keys.set("origin", &format!("{} {} {}", origin.x, origin.y, origin.z));
        }
        let has_geometry = !(parts.brushes.is_empty() && parts.patches.is_empty() || keys.is("_decal"));
        let model = (id == 0 || has_geometry).then_some(self.models.len());
        if let Some(model) = model {
            if model > 0 {
                keys.set("model", &format!("*{model}"));
            }
            self.models.push(parts);
        }
        self.entities.push(Entity { id, keys, model });
    }

    /// A `misc_model` belongs to the world, or to the brush entities that it targets.
    fn attach_models(&mut self, level: &'a Level, problems: &mut Vec<Problem>) {
        let mut named: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        for entity in &self.entities[1..] {
            if let Some((name, model)) = entity.keys.get("targetname").zip(entity.model) {
                named.entry(name.into_owned()).or_default().push(model);
            }
        }
        for placed in &level.models {
            let keys = &level.map.entity(placed.entity).keys;
            let owners = match keys.get("target") {
                None => &[0][..],
                Some(target) => named.get(&*target).map_or(&[][..], Vec::as_slice),
            };
            if owners.is_empty() {
                let message = format!(
                    "This model targets `{}`, which is no brush entity, so it is left out",
                    keys.get("target").unwrap_or_default()
                );
                let problem =
                    Problem::warning(Code::MissingAsset, message).fix("Remove its `target`, or correct it.");
                problems.push(problem.blame(Source::Entity(placed.entity)).at(keys.origin()));
            }
            owners.iter().for_each(|&owner| self.models[owner].placed.push(placed));
        }
    }
}

impl<'a> Parts<'a> {
    fn of(
        level: &'a Level,
        entity: EntityId,
        brushes: impl Iterator<Item = Brush>,
        problems: &mut Vec<Problem>,
    ) -> Self {
        let (origins, brushes): (Vec<Brush>, Vec<Brush>) =
            brushes.partition(|brush| brush.parms.contains(Parms::ORIGIN));
        let pivot = origins.iter().map(|brush| brush.bounds.center()).sum();
        let mut patches = Vec::new();
        for (brush, primitive) in (0..).zip(&level.map.entity(entity).primitives) {
            let (id, Primitive::Patch(shader, patch)) = (BrushId { entity, brush }, primitive) else {
                continue;
            };
            if Bounds::WORLD.encloses(&patch.bounds()) {
                patches.push((id, *shader, patch));
            } else {
                let message = format!(
                    "Part of {} is beyond ±{WORLD_EXTENT} units, so it is left out",
                    Source::Patch(id)
                );
                problems.push(Problem::warning(Code::BadBrush, message).blame(Source::Patch(id)));
            }
        }
        Self { entity, brushes: opaque_first(VecDeque::new(), brushes), patches, pivot, ..Self::default() }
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
fn build_brushes(level: &Level, problems: &mut Vec<Problem>) -> Vec<Brush> {
    let mut planes = PlaneSet::default();
    let mut outlines = Vec::new();
    for (entity, content) in level.map.numbered() {
        for (brush, primitive) in (0..).zip(&content.primitives) {
            if let Primitive::Brush(sides) = primitive {
                outlines.extend(Outline::new(BrushId { entity, brush }, sides, &mut planes, problems));
            }
        }
    }
    let built: Vec<_> = outlines.into_par_iter().map(|outline| outline.build(level)).collect();
    built.into_iter().filter_map(|brush| brush.map_err(|problem| problems.push(*problem)).ok()).collect()
}
