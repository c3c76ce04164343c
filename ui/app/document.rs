//! The open map: its worker, and the latest that the worker has published.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use crate::analysis::limits::{self, Gauge};
use crate::assets::MapFile;
use crate::formats::bsp::LumpSize;
use crate::problem::Problem;
use crate::progress::Progress;
use crate::trace::{Drawn, Tracer};
use crate::ui::render::{Gpu, Overlay, Scene, SceneBuilder};
use crate::worker::{Event, Snapshot, Stopped, Worker};
use crate::world::Pose;

pub struct Document {
    pub map: MapFile,
    /// The last result that could be drawn. It stays while the file is unreadable.
    pub shown: Option<Shown>,
    pub status: Status,
    /// Why the file could not be read. It stays until a compile gets further.
    pub failure: Option<Problem>,
    /// Why saves go unnoticed.
    pub not_watching: Option<String>,
    /// The folders that were chosen for it.
    pub games: Vec<PathBuf>,
    pub(super) worker: Worker,
    updates: Receiver<Update>,
}

#[derive(Clone)]
pub struct Shown {
    pub snapshot: Snapshot,
    /// The snapshot's, and those of its images.
    pub problems: Arc<[Problem]>,
    pub scene: Scene,
    /// By pose.
    tracers: [Arc<Tracer<Drawn>>; 2],
    pub gauges: Vec<Gauge>,
    pub lumps: Vec<LumpSize>,
    pub triangles: usize,
}

pub enum Status {
    Running(Arc<Progress>),
    Finished,
    Cancelled,
    Failed,
}

enum Update {
    Shown(Box<Shown>),
    Other(Event),
}

/// Turns the worker's results into what the window draws, on the worker's thread.
struct Preparer {
    builder: SceneBuilder,
    progress: Arc<Progress>,
    latest: Option<Shown>,
}

impl Preparer {
    fn handle(&mut self, event: Event, mut send: impl FnMut(Update)) {
        let mut publish = |shown: &Shown| send(Update::Shown(Box::new(shown.clone())));
        match event {
            Event::Bsp(snapshot) => {
                let world = &snapshot.world;
                let has_movers = world.models.iter().any(|model| world.travel(model) != glam::DVec3::ZERO);
                let tracers = || {
                    let built = Arc::new(Tracer::of_world(world, Pose::Built));
                    [
                        built.clone(),
                        if has_movers { Tracer::of_world(world, Pose::Moved).into() } else { built },
                    ]
                };
                let (scene, tracers) = rayon::join(|| self.builder.build(&snapshot), tracers);
                let (triangles, gauges) = (world.counts().triangles, limits::of_world(world));
                let lumps = self.latest.take().map(|old| old.lumps).unwrap_or_default();
                let shown = self.latest.insert(Shown {
                    snapshot,
                    problems: Arc::default(),
                    scene,
                    tracers,
                    gauges,
                    lumps,
                    triangles,
                });
                shown.gather_problems();
                publish(shown);
                if self.builder.load_images(&mut shown.scene, &shown.snapshot, &self.progress) == Ok(true) {
                    shown.gather_problems();
                    publish(shown);
                }
            }
            Event::Checked(snapshot) | Event::Vis(snapshot) => {
                if let Some(shown) = &mut self.latest {
                    shown.lumps = snapshot.world.to_bsp(snapshot.pvs.as_deref()).lump_table();
                    let has_new_problems = !Arc::ptr_eq(&snapshot.problems, &shown.snapshot.problems);
                    shown.snapshot = snapshot;
                    if has_new_problems {
                        self.builder.refresh(&mut shown.scene, &shown.snapshot, Overlay::Caulk);
                        shown.gather_problems();
                    }
                    publish(shown);
                }
            }
            Event::Started(progress) => {
                self.progress = progress.clone();
                send(Update::Other(Event::Started(progress)));
            }
            event => send(Update::Other(event)),
        }
    }
}

impl Shown {
    pub fn tracer(&self, pose: Pose) -> &Tracer<Drawn> {
        &self.tracers[pose as usize]
    }

    fn gather_problems(&mut self) {
        self.problems = self.snapshot.problems.iter().cloned().chain(self.scene.image_problems()).collect();
    }
}

impl Document {
    pub fn open(map: MapFile, games: Vec<PathBuf>, gpu: &Arc<Gpu>, ctx: &egui::Context) -> Self {
        let (sender, updates) = channel();
        let (ctx, mut preparer) = (
            ctx.clone(),
            Preparer { builder: SceneBuilder::new(gpu.clone()), progress: Arc::default(), latest: None },
        );
        let worker = Worker::start(map.clone(), games.clone(), move |event| {
            preparer.handle(event, |update| {
                sender.send(update).ok();
                ctx.request_repaint();
            });
        });
        Self {
            map,
            shown: None,
            status: Status::Running(Arc::default()),
            failure: None,
            not_watching: None,
            games,
            worker,
            updates,
        }
    }

    /// Takes in what has arrived, and returns whether that changed what is shown.
    pub(super) fn receive(&mut self) -> bool {
        let mut changed = false;
        for update in self.updates.try_iter() {
            match update {
                Update::Shown(shown) => {
                    // Freeing a large map takes longer than a frame.
                    let old = self.shown.replace(*shown);
                    rayon::spawn(move || drop(old));
                    (self.failure, changed) = (None, true);
                }
                Update::Other(Event::Started(progress)) => self.status = Status::Running(progress),
                Update::Other(Event::Finished) => self.status = Status::Finished,
                Update::Other(Event::Stopped(Stopped::Cancelled)) => self.status = Status::Cancelled,
                Update::Other(Event::Stopped(Stopped::Failed(problem))) => {
                    (self.status, self.failure) = (Status::Failed, Some(*problem))
                }
                Update::Other(Event::NotWatching(reason)) => self.not_watching = Some(reason),
                Update::Other(Event::Bsp(_) | Event::Checked(_) | Event::Vis(_)) => {}
            }
        }
        changed
    }
}
