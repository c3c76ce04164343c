//! One compiled map, ready to draw.

use std::sync::Arc;

use glam::DVec3;
use rayon::prelude::*;

use super::frame::BRIGHTEN;
use super::gpu::Gpu;
use super::overlays::{ClusterTint, Overlay, Overlays, sketch_hidden, sketch_hulls};
use super::passes::mask_state;
use super::sketch::{Drawing, Sketch};
use super::surfaces::Surfaces;
use super::textures::Textures;
use crate::analysis::hidden::hidden_from;
use crate::assets::Files;
use crate::problem::Problem;
use crate::progress::{Cancelled, Progress};
use crate::scene::{Areaportals, Culler, LodSelector, Mirrors, PvsQuery, Vantage};
use crate::trace::Scenery;
use crate::worker::Snapshot;
use crate::world::{Cost, Moment, Pvs, Seal, World, costs};

/// It is cheap to clone.
#[derive(Clone)]
pub struct Scene {
    /// It may have an older compile's light.
    pub world: Arc<World>,
    pub(super) pvs: Option<Arc<Pvs>>,
    pub(super) surfaces: Arc<Surfaces>,
    /// By cluster, once there is a PVS.
    pub costs: Option<Arc<[Cost]>>,
    pub culler: Arc<Culler>,
    pub board: Arc<LodSelector>,
    pub(super) mirrors: Arc<Mirrors>,
    pub(super) textures: Textures,
    pub(super) clusters: Option<Arc<ClusterTint>>,
    pub(super) drawings: Vec<(Overlay, Arc<Drawing>)>,
}

impl Scene {
    /// Images that exist and cannot be read.
    pub fn image_problems(&self) -> Vec<Problem> {
        self.textures.problems()
    }

    /// A map that leaks is drawn whole, whatever its provisional PVS says.
    pub fn lookout(&self, from: DVec3, areaportals: Areaportals) -> Option<PvsQuery<'_>> {
        self.pvs.as_deref().filter(|_| self.world.seal != Seal::Plugged).map(|pvs| PvsQuery {
            pvs,
            from,
            areaportals,
        })
    }

    /// The surfaces that are drawn from a spot and cannot be seen from it, and how many triangles they have.
    pub fn hidden_from(
        &self,
        scenery: &Scenery,
        spot: DVec3,
        moment: Moment,
        areaportals: Areaportals,
    ) -> (Sketch, usize) {
        let (world, lookout) = (&self.world, self.lookout(spot, areaportals));
        let drawn = self.culler.visible(
            world,
            lookout,
            &Vantage::all_round(spot),
            moment,
            &LodSelector::baked(world),
        );
        let drawn: Vec<bool> = drawn.iter().map(Option::is_some).collect();
        let mut hidden = hidden_from(world, &scenery.at(world, moment), moment, spot, &drawn);
        hidden.sort_unstable();
        (
            sketch_hidden(world, &hidden),
            hidden.iter().map(|&surface| world.surfaces[surface].sources.len()).sum(),
        )
    }

    pub fn is_lit(&self) -> bool {
        self.world.lighting.is_some()
    }

    pub fn is_dark(&self) -> bool {
        self.is_lit() || self.textures.are_dark()
    }
}

/// Surfaces that are not in a map yet, to be drawn after its own.
pub struct Preview {
    pub(super) world: World,
    pub(super) surfaces: Surfaces,
    pub(super) textures: Textures,
    pub(super) hulls: Drawing,
}

impl Preview {
    /// `world` has the same models as the map's, so that its parts move with them.
    pub fn new(gpu: &Gpu, world: World, files: &Files) -> Self {
        let (surfaces, mut textures, mut hulls) =
            (Surfaces::new(gpu, &world, &LodSelector::default()), Textures::new(gpu), Sketch::default());
        textures.update(gpu, files, &surfaces.images(), &Progress::default()).ok();
        sketch_hulls(&mut hulls, &world);
        Self { world, surfaces, textures, hulls: hulls.finish(gpu) }
    }
}

/// Makes scenes, and keeps images from one to the next.
pub struct SceneBuilder {
    gpu: Arc<Gpu>,
    overlays: Overlays,
    textures: Textures,
}

impl SceneBuilder {
    /// Its scenes can show only these overlays.
    pub fn new(gpu: Arc<Gpu>, overlays: Overlays) -> Self {
        Self { textures: Textures::new(&gpu), gpu, overlays }
    }

    /// Images that no earlier scene used are grey until [`SceneBuilder::load_images`].
    pub fn build(&self, snapshot: &Snapshot) -> Scene {
        let (gpu, world) = (&*self.gpu, &snapshot.world);
        let board = LodSelector::new(world);
        let drawings = || {
            let drawing = |&overlay: &Overlay| (overlay, overlay.sketch(snapshot).finish(gpu).into());
            Overlay::ALL
                .par_iter()
                .filter(|&&overlay| self.overlays.has(overlay))
                .map(drawing)
                .collect::<Vec<_>>()
        };
        let ((surfaces, clusters), drawings) = rayon::join(
            || {
                rayon::join(
                    || Surfaces::new(gpu, world, &board),
                    || {
                        (self.overlays.has(Overlay::Clusters) || self.overlays.has(Overlay::Cost))
                            .then(|| ClusterTint::new(gpu, world).into())
                    },
                )
            },
            drawings,
        );
        Scene {
            world: world.clone(),
            pvs: snapshot.pvs.clone(),
            costs: self.costs(snapshot),
            surfaces: surfaces.into(),
            culler: Culler::new(world).into(),
            board: board.into(),
            mirrors: Mirrors::new(world).into(),
            textures: self.textures.clone(),
            clusters,
            drawings,
        }
    }

    fn costs(&self, snapshot: &Snapshot) -> Option<Arc<[Cost]>> {
        snapshot
            .pvs
            .as_ref()
            .filter(|_| self.overlays.has(Overlay::Cost))
            .map(|pvs| costs(&snapshot.world, pvs).into())
    }

    /// Makes the pipelines that the usual views of a scene need, so that no frame has to.
    pub fn warm_up(&self, scene: &Scene) {
        scene.surfaces.warm_up(&self.gpu, !scene.mirrors.is_empty());
        [BRIGHTEN, mask_state(false), mask_state(true)]
            .into_iter()
            .for_each(|state| drop(self.gpu.pipelines.get(state)));
    }

    /// Brings a scene up to date with a snapshot of the same world that knows more.
    pub fn refresh(&self, scene: &mut Scene, snapshot: &Snapshot, has_new_problems: bool) {
        if scene.pvs.is_none() {
            (scene.pvs, scene.costs) = (snapshot.pvs.clone(), self.costs(snapshot));
        }
        for (overlay, drawing) in &mut scene.drawings {
            if has_new_problems && matches!(overlay, Overlay::Caulk | Overlay::Shadows) {
                *drawing = overlay.sketch(snapshot).finish(&self.gpu).into();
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
        let changed =
            self.textures.update(&self.gpu, &snapshot.level.files, &scene.surfaces.images(), progress)?;
        scene.textures = self.textures.clone();
        Ok(changed)
    }
}
