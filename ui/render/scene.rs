//! One compiled map, ready to draw.

use std::sync::Arc;

use rayon::prelude::*;

use super::gpu::Gpu;
use super::overlays::{ClusterTint, Overlay};
use super::sketch::Drawing;
use super::surfaces::Surfaces;
use super::textures::Textures;
use crate::problem::Problem;
use crate::progress::{Cancelled, Progress};
use crate::worker::Snapshot;
use crate::world::World;

/// It is cheap to clone.
#[derive(Clone)]
pub struct Scene {
    pub(super) world: Arc<World>,
    pub(super) surfaces: Arc<Surfaces>,
    pub(super) textures: Textures,
    pub(super) clusters: Arc<ClusterTint>,
    pub(super) drawings: Vec<(Overlay, Arc<Drawing>)>,
}

impl Scene {
    /// Images that exist and cannot be read.
    pub fn image_problems(&self) -> Vec<Problem> {
        self.textures.problems()
    }
}

/// Makes scenes, and keeps images from one to the next.
pub struct SceneBuilder {
    gpu: Arc<Gpu>,
    textures: Textures,
}

impl SceneBuilder {
    pub fn new(gpu: Arc<Gpu>) -> Self {
        Self { textures: Textures::new(&gpu), gpu }
    }

    /// Images that no earlier scene used are grey until [`SceneBuilder::load_images`].
    pub fn build(&self, snapshot: &Snapshot) -> Scene {
        let (gpu, world) = (&*self.gpu, &snapshot.world);
        let drawings = || {
            Overlay::ALL
                .par_iter()
                .map(|&overlay| (overlay, overlay.sketch(snapshot).finish(gpu).into()))
                .collect::<Vec<_>>()
        };
        let ((surfaces, clusters), drawings) = rayon::join(
            || rayon::join(|| Surfaces::new(gpu, world), || ClusterTint::new(gpu, world)),
            drawings,
        );
        gpu.pipelines.get(super::BRIGHTEN);
        Scene {
            world: world.clone(),
            surfaces: surfaces.into(),
            textures: self.textures.clone(),
            clusters: clusters.into(),
            drawings,
        }
    }

    /// Draws one overlay again, for a snapshot of the same world that knows more.
    pub fn refresh(&self, scene: &mut Scene, snapshot: &Snapshot, overlay: Overlay) {
        for (_, drawing) in scene.drawings.iter_mut().filter(|(drawn, _)| *drawn == overlay) {
            *drawing = overlay.sketch(snapshot).finish(&self.gpu).into();
        }
    }

    /// Returns whether the scene changed.
    pub fn load_images(
        &mut self,
        scene: &mut Scene,
        snapshot: &Snapshot,
        progress: &Progress,
    ) -> Result<bool, Cancelled> {
        let changed =
            self.textures.update(&self.gpu, &snapshot.level.files, &scene.surfaces.pictures(), progress)?;
        scene.textures = self.textures.clone();
        Ok(changed)
    }
}
