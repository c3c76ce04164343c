//! Surfaces in the groups, and in the order, that the engine draws them.

use rustc_hash::FxHashMap;

use super::passes::{Pass, passes};
use crate::formats::map::ShaderId;
use crate::world::World;

/// Surfaces that are drawn together, pass by pass.
pub struct Batch {
    pub shader: ShaderId,
    /// Places in [`World::models`], [`World::fogs`] and [`World::surfaces`].
    pub model: usize,
    pub fog: Option<u32>,
    pub surfaces: Vec<usize>,
    pub passes: Vec<Pass>,
    pub is_lightmapped: bool,
    /// Solid batches of one sort value that follow one another have the same layer. Their order
    /// makes no difference to the picture, so the nearest can go first and hide the rest.
    pub layer: usize,
}

impl Batch {
    /// Whether it leaves each pixel either alone, or replaced and with its depth written.
    pub fn is_solid(&self) -> bool {
        let Some((first, rest)) = self.passes.split_first() else { return true };
        let stay_within = first.stage.alpha_test.is_none() || rest.iter().all(|pass| pass.stage.depth_equal);
        first.stage.blend.is_none() && !first.stage.depth_equal && stay_within
    }
}

/// The order is by sort value, then by each shader's first surface, and never by distance.
pub fn batches(world: &World) -> Vec<Batch> {
    let (mut batches, mut places) = (Vec::<Batch>::new(), FxHashMap::default());
    let mut first_use = vec![usize::MAX; world.materials.len()];
    for (index, surface, model) in world.live_surfaces().filter(|(_, _, model)| !world.is_trigger(model)) {
        let (shader, model) = (surface.shader, world.index_of(model));
        let material = world.material(shader);
        // A world that is not lit yet is drawn as if it had lightmaps.
        let lightmapped = surface.lightmap.is_some() || world.lighting.is_none();
        let fog = surface.fog.filter(|_| material.drawn().sky.is_none());
        let place = *places.entry((shader, model, fog, lightmapped)).or_insert_with(|| {
            let parms = fog.and_then(|fog| world.material(world.fogs[fog as usize].shader).drawn().fog);
            let passes = passes(material, lightmapped, parms);
            batches.push(Batch {
                shader,
                model,
                fog,
                surfaces: Vec::new(),
                passes,
                is_lightmapped: lightmapped,
                layer: 0,
            });
            batches.len() - 1
        });
        batches[place].surfaces.push(index);
        first_use[shader.0 as usize] = first_use[shader.0 as usize].min(index);
    }
    let shader = |batch: &Batch| world.material(batch.shader).drawn();
    let tie = |batch: &Batch| (first_use[batch.shader.0 as usize], batch.model == 0, batch.model, batch.fog);
    batches
        .sort_by(|a, b| shader(a).sort_order().total_cmp(&shader(b).sort_order()).then(tie(a).cmp(&tie(b))));

    // Sky is behind everything, so it can wait for solid batches, and then has less to fill.
    if let Some(first) = batches.iter().position(|batch| shader(batch).sky.is_some()) {
        let can_pass = |batch: &&Batch| shader(batch).sky.is_some() || batch.is_solid();
        let run = batches[first..].iter().take_while(can_pass).count();
        batches[first..first + run].sort_by_key(|batch| shader(batch).sky.is_some());
    }
    let is_free = |batch: &Batch| batch.is_solid() && shader(batch).sky.is_none();
    let are_alike =
        |a: &Batch, b: &Batch| is_free(a) && is_free(b) && shader(a).sort_order() == shader(b).sort_order();
    for (layer, alike) in batches.chunk_by_mut(are_alike).enumerate() {
        alike.iter_mut().for_each(|batch| batch.layer = layer);
    }
    batches
}
