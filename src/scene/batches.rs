//! Surfaces in the groups, and in the order, that the engine draws them.

use rustc_hash::FxHashMap;

use super::passes::{Pass, passes};
use crate::formats::map::ShaderId;
use crate::world::{EncodedLight, Geometry};

/// Surfaces that are drawn together, pass by pass.
pub struct Batch {
    pub shader: ShaderId,
    /// An index into [`Geometry::models`].
    pub model: usize,
    /// An index into [`Geometry::fogs`].
    pub fog: Option<u32>,
    /// Indices into [`Geometry::surfaces`].
    pub surfaces: Vec<usize>,
    pub passes: Vec<Pass>,
    pub is_lightmapped: bool,
    /// Solid batches of one sort value that follow one another have the same layer. Their order
    /// makes no difference to the picture, so the nearest can go first and hide the rest.
    pub layer: usize,
}

impl Batch {
    /// Whether the batch leaves each pixel either alone, or replaced and with its depth written.
    pub fn is_solid(&self) -> bool {
        let Some((first, rest)) = self.passes.split_first() else { return true };
        let stay_within = first.stage.alpha_test.is_none() || rest.iter().all(|pass| pass.stage.depth_equal);
        first.stage.blend.is_none() && !first.stage.depth_equal && stay_within
    }
}

/// The order is by sort value, then by each shader's first surface, and never by distance.
pub fn batches(geometry: &Geometry, light: Option<&EncodedLight>) -> Vec<Batch> {
    let mut batches = group_surfaces(geometry, light);
    sort_batches(&mut batches, geometry);
    assign_layers(&mut batches, geometry);
    batches
}

fn group_surfaces(geometry: &Geometry, light: Option<&EncodedLight>) -> Vec<Batch> {
    let mut batches: Vec<Batch> = Vec::new();
    let mut batch_indices = FxHashMap::default();

    for (index, surface, model) in geometry.live_surfaces().filter(|(_, _, model)| !model.is_trigger) {
        let shader = surface.shader;
        let model = geometry.index_of(model);
        let material = geometry.material(shader);
        // Geometry that is not lit yet is drawn as if it had lightmaps.
        let lightmapped = light.is_none_or(|light| light.surfaces[index].page.is_some());
        let fog = surface.fog.filter(|_| material.drawn().sky.is_none());
        let batch_index = *batch_indices.entry((shader, model, fog, lightmapped)).or_insert_with(|| {
            let parms = fog.and_then(|fog| geometry.material(geometry.fogs[fog as usize].shader).drawn().fog);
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
        batches[batch_index].surfaces.push(index);
    }
    batches
}

fn sort_batches(batches: &mut [Batch], geometry: &Geometry) {
    let mut first_surface = vec![usize::MAX; geometry.materials.len()];
    for batch in batches.iter() {
        let first = &mut first_surface[batch.shader.0 as usize];
        *first = batch.surfaces.iter().copied().fold(*first, usize::min);
    }
    let shader = |batch: &Batch| geometry.material(batch.shader).drawn();
    let tie_break =
        |batch: &Batch| (first_surface[batch.shader.0 as usize], batch.model == 0, batch.model, batch.fog);
    batches.sort_by(|a, b| {
        let by_sort_value = shader(a).sort_order().total_cmp(&shader(b).sort_order());
        by_sort_value.then(tie_break(a).cmp(&tie_break(b)))
    });

    // Sky is behind everything, so it can wait for solid batches, and then has less to fill.
    if let Some(first) = batches.iter().position(|batch| shader(batch).sky.is_some()) {
        let can_pass = |batch: &&Batch| shader(batch).sky.is_some() || batch.is_solid();
        let run = batches[first..].iter().take_while(can_pass).count();
        batches[first..first + run].sort_by_key(|batch| shader(batch).sky.is_some());
    }
}

fn assign_layers(batches: &mut [Batch], geometry: &Geometry) {
    let shader = |batch: &Batch| geometry.material(batch.shader).drawn();
    let can_reorder = |batch: &Batch| batch.is_solid() && shader(batch).sky.is_none();
    let share_layer = |a: &Batch, b: &Batch| {
        can_reorder(a) && can_reorder(b) && shader(a).sort_order() == shader(b).sort_order()
    };
    for (layer, run) in batches.chunk_by_mut(share_layer).enumerate() {
        for batch in run {
            batch.layer = layer;
        }
    }
}
