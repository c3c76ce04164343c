//! One compiled map, ready to draw.

use std::sync::Arc;

use glam::DVec3;

use super::drawing::Drawing;
use super::gpu::Gpu;

use super::overlays::cluster_tint::ClusterTint;
use super::overlays::kind::Overlay;
use super::overlays::shadows::sketch_hulls;
use super::overlays::vis::sketch_hidden;
use super::sketch::Sketch;
use super::staging::UploadBudget;
use super::surfaces::Surfaces;
use super::textures::TextureSet;
use crate::analysis::hidden::hidden_from;
use crate::assets::Files;
use crate::problem::Problem;
use crate::progress::Progress;
use crate::scene::{Areaportals, Culler, LodSelector, Mirrors, PvsQuery, Vantage};
use crate::trace::Scenery;
use crate::world::{Cost, EncodedLight, Geometry, Moment, Pvs, Seal};

/// A scene is cheap to clone, and clones share what has been uploaded.
#[derive(Clone)]
pub struct Scene {
    pub geometry: Arc<Geometry>,
    pub(super) pvs: Option<Arc<Pvs>>,
    pub(super) surfaces: Arc<Surfaces>,
    /// By cluster, once there is a PVS.
    pub costs: Option<Arc<[Cost]>>,
    pub culler: Arc<Culler>,
    pub lod: Arc<LodSelector>,
    pub(super) mirrors: Arc<Mirrors>,
    pub(super) textures: TextureSet,
    pub(super) cluster_tint: Option<Arc<ClusterTint>>,
    pub(super) drawings: Vec<(Overlay, Arc<Drawing>)>,
}

impl Scene {
    /// Uploads as much as the budget allows, and returns whether the whole scene is now on the GPU.
    pub fn upload(&self, gpu: &Gpu, mut budget: UploadBudget) -> bool {
        self.surfaces.upload(gpu, &mut budget);
        self.textures.upload(gpu, &mut budget);
        if let Some(tint) = &self.cluster_tint {
            tint.upload(gpu, &mut budget);
        }
        for (_, drawing) in &self.drawings {
            drawing.upload(gpu, &mut budget);
        }
        // A hidden window draws no frames, so the copies would pile up waiting for one.
        gpu.queue.submit([]);
        !budget.is_spent()
    }

    /// The problems of images that exist and cannot be read.
    pub fn image_problems(&self) -> Vec<Problem> {
        self.textures.problems()
    }

    /// A map that leaks is drawn whole, whatever its provisional PVS says.
    pub fn lookout(&self, from: DVec3, areaportals: Areaportals) -> Option<PvsQuery<'_>> {
        if self.geometry.seal == Seal::Plugged {
            return None;
        }
        Some(PvsQuery { pvs: self.pvs.as_deref()?, from, areaportals })
    }

    /// The surfaces that are drawn from a spot and cannot be seen from it, and how many triangles they have.
    pub fn hidden_from(
        &self,
        scenery: &Scenery,
        spot: DVec3,
        moment: Moment,
        areaportals: Areaportals,
    ) -> (Sketch, usize) {
        let geometry = &self.geometry;
        let lookout = self.lookout(spot, areaportals);
        let lod_states = LodSelector::baked(geometry);
        let distances =
            self.culler.visible(geometry, lookout, &Vantage::all_round(spot), moment, &lod_states);
        let is_drawn: Vec<bool> = distances.iter().map(Option::is_some).collect();
        let mut hidden = hidden_from(geometry, &scenery.at(geometry, moment), moment, spot, &is_drawn);
        hidden.sort_unstable();
        let triangles = hidden.iter().map(|&surface| geometry.surfaces[surface].sources.len()).sum();
        (sketch_hidden(geometry, &hidden), triangles)
    }

    /// It may be carried over from an older compile.
    pub fn light(&self) -> Option<&Arc<EncodedLight>> {
        self.surfaces.light.as_ref()
    }

    pub fn is_lit(&self) -> bool {
        self.light().is_some()
    }

    /// Whether a small picture of the scene needs brightening.
    pub fn is_dark(&self) -> bool {
        self.is_lit() || self.textures.is_mostly_dark()
    }
}

/// Surfaces that are not in a map yet, to be drawn after those that are.
pub struct Preview {
    pub(super) geometry: Geometry,
    pub(super) surfaces: Surfaces,
    pub(super) textures: TextureSet,
    pub(super) hulls: Drawing,
}

impl Preview {
    /// `geometry` has the same models as the map's, so that its parts move with them.
    pub fn new(geometry: Geometry, files: &Files) -> Self {
        // A preview is small enough for any device.
        let surfaces =
            Surfaces::new(&geometry, None, &LodSelector::default(), &wgpu::Limits::downlevel_defaults());
        let mut textures = TextureSet::default();
        textures.update(files, &surfaces.images(), &Progress::default()).expect("nothing cancels a preview");
        let mut hulls = Sketch::default();
        sketch_hulls(&mut hulls, &geometry);
        Self { geometry, surfaces, textures, hulls: hulls.finish() }
    }
}
