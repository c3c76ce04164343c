//! Makes scenes. It has no `Gpu`, so any thread can use it.

use std::sync::Arc;

use rayon::prelude::*;

use super::drawing::Drawing;
use super::overlays::cluster_tint::ClusterTint;
use super::overlays::kind::{Overlay, Overlays};
use super::scene::Scene;
use super::surfaces::Surfaces;
use super::textures::TextureSet;
use crate::pipeline::Snapshot;
use crate::progress::{Cancelled, Progress};
use crate::scene::{Culler, LodSelector, Mirrors};
use crate::world::{Cost, Geometry, costs};

/// Keeps images from one scene to the next, so all its scenes must be drawn with the same `Gpu`.
pub struct SceneBuilder {
    limits: wgpu::Limits,
    overlays: Overlays,
    textures: TextureSet,
}

impl SceneBuilder {
    /// The scenes will fit a device with these limits, and can show only these overlays.
    pub fn new(limits: wgpu::Limits, overlays: Overlays) -> Self {
        Self { limits, overlays, textures: TextureSet::default() }
    }

    /// Images that no earlier scene used are grey until [`SceneBuilder::load_images`].
    pub fn build(&self, snapshot: &Snapshot) -> Scene {
        let geometry = &snapshot.geometry;
        let lod = LodSelector::new(geometry);
        let (surfaces, (cluster_tint, drawings)) = rayon::join(
            || Surfaces::new(geometry, snapshot.light.clone(), &lod, &self.limits),
            || rayon::join(|| self.cluster_tint(geometry), || self.drawings(snapshot)),
        );
        Scene {
            geometry: geometry.clone(),
            pvs: snapshot.pvs.clone(),
            costs: self.costs(snapshot),
            surfaces: surfaces.into(),
            culler: Culler::new(geometry).into(),
            lod: lod.into(),
            mirrors: Mirrors::new(geometry).into(),
            textures: self.textures.clone(),
            cluster_tint,
            drawings,
        }
    }

    fn cluster_tint(&self, geometry: &Geometry) -> Option<Arc<ClusterTint>> {
        let is_wanted = self.overlays.has(Overlay::Clusters) || self.overlays.has(Overlay::Cost);
        is_wanted.then(|| ClusterTint::new(geometry).into())
    }

    fn drawings(&self, snapshot: &Snapshot) -> Vec<(Overlay, Arc<Drawing>)> {
        let overlays: Vec<Overlay> = self.overlays.iter().collect();
        overlays.into_par_iter().map(|overlay| (overlay, overlay.sketch(snapshot).finish().into())).collect()
    }

    fn costs(&self, snapshot: &Snapshot) -> Option<Arc<[Cost]>> {
        let pvs = snapshot.pvs.as_ref()?;
        self.overlays.has(Overlay::Cost).then(|| costs(&snapshot.geometry, pvs).into())
    }

    /// Brings a scene up to date with a later snapshot of the same geometry. Its surfaces are kept.
    pub fn refresh(&self, scene: &mut Scene, snapshot: &Snapshot, has_new_problems: bool) {
        if scene.pvs.is_none() {
            scene.pvs = snapshot.pvs.clone();
            scene.costs = self.costs(snapshot);
        }
        for (overlay, drawing) in &mut scene.drawings {
            if has_new_problems && matches!(overlay, Overlay::Caulk | Overlay::Shadows) {
                *drawing = overlay.sketch(snapshot).finish().into();
            }
        }
    }

    /// Returns whether the scene changed.
    pub fn load_images(
        &mut self,
        scene: &mut Scene,
        snapshot: &Snapshot,
        progress: &Progress,
    ) -> Result<bool, Cancelled> {
        let changed = self.textures.update(&snapshot.level.files, &scene.surfaces.images(), progress)?;
        scene.textures = self.textures.clone();
        Ok(changed)
    }
}
