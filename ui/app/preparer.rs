//! Turns the worker's snapshots into what the window draws. It runs on the compile's thread, so it has no `Gpu`.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use crate::analysis::limits::{self, Gauge};
use crate::analysis::shadows::{Volume, volumes};
use crate::assets::{MapFile, maps_in};
use crate::formats::bsp::LumpSize;
use crate::host::{self, Event};
use crate::pipeline::Snapshot;
use crate::problem::{Error, Problem};
use crate::progress::Progress;
use crate::trace::Scenery;
use crate::ui::render::{Gpu, Overlay, PipelineCompiler, Scene, SceneBuilder};
use crate::world::Seal;

/// The graphics driver compiles its shaders during a map's first frame, which takes up to about this long.
const FIRST_FRAME_TIME: Duration = Duration::from_millis(150);
/// How often a wait for the window looks whether the compile has been cancelled.
const CANCEL_POLL: Duration = Duration::from_millis(2);

#[derive(Clone)]
pub struct Shown {
    pub snapshot: Snapshot,
    /// The snapshot's problems, and those of its images.
    pub problems: Arc<[Problem]>,
    pub scene: Scene,
    pub scenery: Arc<Scenery>,
    pub volumes: Arc<[Volume]>,
    /// If the map is in an archive, all the maps there.
    pub neighbours: Arc<[MapFile]>,
    pub gauges: Vec<Gauge>,
    pub lumps: Vec<LumpSize>,
}

/// The worker's events, with each snapshot made ready to draw.
pub enum Prepared {
    Started(Arc<Progress>),
    Verdict(Seal),
    /// The window drops the receipt once it has taken the scene in.
    Shown {
        shown: Box<Shown>,
        receipt: Sender<()>,
    },
    Finished,
    Stopped(Error),
}

pub struct Preparer {
    map: MapFile,
    builder: SceneBuilder,
    pipelines: PipelineCompiler,
    progress: Arc<Progress>,
    latest: Option<Shown>,
    sender: Sender<Prepared>,

    ctx: egui::Context,
}

impl Shown {
    /// Whether the lump table and the costs are complete, and are not left from an earlier compile.
    pub fn is_measured(&self) -> bool {
        is_measured(&self.snapshot)
    }

    fn gather_problems(&mut self) {
        self.problems = self.snapshot.problems.iter().cloned().chain(self.scene.image_problems()).collect();
    }

    /// Whether its scene will do for a later snapshot.
    fn can_show(&self, snapshot: &Snapshot) -> bool {
        let old = &self.scene.geometry;
        let new = &snapshot.geometry;
        if !Arc::ptr_eq(&old.partition, &new.partition) {
            return false;
        }
        if is_awaiting_light(snapshot) {
            // Lights that have moved can wait for their light, which brings a new scene.
            return old.for_play().entities == new.for_play().entities;
        }
        let has_same_light = match (self.scene.light(), &snapshot.light) {
            (Some(old), Some(new)) => Arc::ptr_eq(old, new),
            (old, new) => old.is_none() && new.is_none(),
        };
        has_same_light && old.entities == new.entities
    }
}

fn is_measured(snapshot: &Snapshot) -> bool {
    snapshot.pvs.is_some() || (snapshot.seconds.check.is_some() && !snapshot.can_run_vis())
}

fn is_awaiting_light(snapshot: &Snapshot) -> bool {
    snapshot.light.is_none() && !snapshot.is_final && snapshot.can_be_lit()
}

impl Preparer {
    pub fn new(map: MapFile, gpu: &Gpu, sender: Sender<Prepared>, ctx: egui::Context) -> Self {
        Self {
            map,
            builder: SceneBuilder::new(gpu.limits(), Overlay::ALL.into_iter().collect()),
            pipelines: PipelineCompiler::new(gpu),
            progress: Arc::default(),
            latest: None,
            sender,

            ctx,
        }
    }

    pub fn handle(&mut self, event: Event) {
        match event {
            Event::Started(progress) => {
                self.progress = progress.clone();
                self.send(Prepared::Started(progress));
            }
            Event::Verdict(seal) => self.send(Prepared::Verdict(seal)),
            Event::Snapshot(snapshot) => self.show(snapshot),
            Event::Finished => self.send(Prepared::Finished),
            Event::Stopped(error) => self.send(Prepared::Stopped(error)),
        }
    }

    fn send(&self, prepared: Prepared) {
        // The document may have been closed meanwhile.
        self.sender.send(prepared).ok();
        self.ctx.request_repaint();
    }

    /// Publishes the snapshot at once, and again when any new images have been decoded.
    fn show(&mut self, snapshot: Snapshot) {
        // Geometry that is reused has had no verdict of its own.
        self.send(Prepared::Verdict(snapshot.geometry.seal));
        let start = Instant::now();
        let latest = self.latest.take();
        let min_patience = if latest.is_none() { FIRST_FRAME_TIME } else { Duration::ZERO };
        let is_same_level =
            latest.as_ref().is_some_and(|latest| Arc::ptr_eq(&latest.snapshot.level, &snapshot.level));
        let mut shown = match latest {
            Some(latest) if latest.can_show(&snapshot) => self.refreshed(latest, snapshot),
            latest => self.built(snapshot, latest),
        };
        let receipt = self.publish(&shown);
        // Uploading a scene takes no longer than making it did.
        self.wait_for_window(&receipt, start.elapsed().max(min_patience));

        // A level's images are loaded once, unless that was cancelled.
        if !is_same_level || shown.snapshot.is_final {
            let has_new_images = self.builder.load_images(&mut shown.scene, &shown.snapshot, &self.progress);
            if has_new_images == Ok(true) {
                shown.gather_problems();
                self.publish(&shown);
            }
        }
        self.latest = Some(shown);
    }

    fn publish(&self, shown: &Shown) -> Receiver<()> {
        let (receipt, on_receipt) = channel();
        self.send(Prepared::Shown { shown: Box::new(shown.clone()), receipt });
        on_receipt
    }

    /// Leaves the processors to the window while it uploads, since the picture is what the user waits for. A window
    /// that is hidden may never answer.
    fn wait_for_window(&self, receipt: &Receiver<()>, patience: Duration) {
        let start = Instant::now();
        while start.elapsed() < patience && self.progress.check().is_ok() {
            if receipt.recv_timeout(CANCEL_POLL) != Err(RecvTimeoutError::Timeout) {
                return;
            }
        }
    }

    fn built(&self, snapshot: Snapshot, latest: Option<Shown>) -> Shown {
        let geometry = &snapshot.geometry;
        let builder = &self.builder;
        let (scene, scenery) =
            rayon::join(|| build_scene(builder, &snapshot, latest.as_ref()), || Scenery::live(geometry));
        self.pipelines.warm_up(&scene);
        let old_lumps = latest.map(|old| old.lumps).unwrap_or_default();
        let mut shown = Shown {
            problems: Arc::default(),
            scene,
            scenery: scenery.into(),
            volumes: volumes(geometry).into(),
            neighbours: neighbours(&self.map),
            gauges: limits::gauges(&snapshot.level, geometry, snapshot.light.as_deref()),
            lumps: if is_measured(&snapshot) { snapshot.lump_table() } else { old_lumps },
            snapshot,
        };
        shown.gather_problems();
        shown
    }

    fn refreshed(&self, mut shown: Shown, snapshot: Snapshot) -> Shown {
        if is_measured(&snapshot) && (snapshot.is_final || !shown.is_measured()) {
            shown.lumps = snapshot.lump_table();
            shown.gauges = limits::gauges(&snapshot.level, &snapshot.geometry, snapshot.light.as_deref());
        }
        let has_new_problems = snapshot.problems != shown.snapshot.problems;
        shown.snapshot = snapshot;
        self.builder.refresh(&mut shown.scene, &shown.snapshot, has_new_problems);
        if has_new_problems {
            shown.gather_problems();
        }
        shown
    }
}

/// Until a save is lit, the surfaces that it has left alone keep their light.
fn build_scene(builder: &SceneBuilder, snapshot: &Snapshot, latest: Option<&Shown>) -> Scene {
    let mut snapshot = snapshot.clone();
    if let Some(Shown { scene, .. }) = latest
        && let Some(light) = scene.light()
        && is_awaiting_light(&snapshot)
    {
        snapshot.light = Some(light.carried_over(&scene.geometry, &snapshot.geometry).into());
    }
    builder.build(&snapshot)
}

fn neighbours(map: &MapFile) -> Arc<[MapFile]> {
    let MapFile::Packed { pk3, .. } = map else { return Arc::default() };
    let entries = maps_in(pk3, &host::disk()).unwrap_or_default().into_iter();
    entries.map(|entry| MapFile::Packed { pk3: pk3.clone(), entry: Some(entry) }).collect()
}
