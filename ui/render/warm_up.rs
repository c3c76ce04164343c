//! Compiles pipelines before a frame needs them, since each takes the driver longer than a frame may.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::frame::BRIGHTEN;
use super::gpu::Gpu;
use super::overlays::cluster_tint::CLUSTER_STATE;
use super::overlays::light::LightView;
use super::passes::ViewKind;
use super::pipelines::{PipelineState, Pipelines};
use super::scene::Scene;
use super::sketch::SKETCH_STATES;

/// The only part of a [`Gpu`] that another thread can have. Compiling a pipeline does not use the queue.
pub struct PipelineCompiler(Arc<Pipelines>);

impl PipelineCompiler {
    pub fn new(gpu: &Gpu) -> Self {
        Self(gpu.pipelines.clone())
    }

    /// Compiles what flying about a scene needs, with the light views and the overlays.
    pub fn warm_up(&self, scene: &Scene) {
        usual_states(scene).into_par_iter().for_each(|state| {
            self.0.get(state);
        });
    }
}

fn usual_states(scene: &Scene) -> FxHashSet<PipelineState> {
    let views = [
        ViewKind::default(),
        ViewKind { is_clipped: true, is_reflected: false },
        ViewKind { is_clipped: true, is_reflected: !scene.mirrors.is_empty() },
    ];
    let mut states = FxHashSet::from_iter(SKETCH_STATES);
    states.extend([BRIGHTEN, CLUSTER_STATE]);
    states.extend(views.map(PipelineState::depth_mask));
    for prepared in &scene.surfaces.batches {
        let light_passes = [LightView::Light, LightView::Texels].map(|view| view.pass(&prepared.batch));
        for pass in prepared.passes().chain(light_passes.iter().flatten()) {
            for view in views {
                let state = PipelineState::of_pass(pass, view);
                states.insert(if prepared.sky.is_some() { state.within_mask() } else { state });
            }
        }
    }
    states
}
