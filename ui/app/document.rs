//! The open map: its worker, and the latest that the worker has published.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use crate::analysis::limits::{self, Gauge};
use crate::analysis::shadows::{Volume, volumes};
use crate::assets::{MapFile, maps_in};
use crate::compile::light::carried_over;
use crate::formats::bsp::LumpSize;
use crate::problem::Problem;
use crate::progress::Progress;
use crate::trace::Scenery;
use crate::ui::render::{Gpu, Overlay, Scene, SceneBuilder};
use crate::worker::{Event, Snapshot, Stopped, Task, Trial, Worker};
use crate::world::Seal;

pub struct Document {
    pub map: MapFile,
    /// The last result that could be drawn. It stays while the file is unreadable.
    pub shown: Option<Shown>,
    pub status: Status,
    /// Of the latest save. It comes before the rest of what is shown.
    pub verdict: Option<Seal>,
    /// Why the file could not be read. It stays until a compile gets further.
    pub failure: Option<Problem>,
    /// Why saves go unnoticed.
    pub not_watching: Option<String>,
    /// The folders that were chosen for it.
    pub games: Vec<PathBuf>,
    pub(super) worker: Worker,
    /// What the worker was last told to try.
    trial: Option<Trial>,
    updates: Receiver<Update>,
}

#[derive(Clone)]
pub struct Shown {
    pub snapshot: Snapshot,
    /// The snapshot's, and those of its images.
    pub problems: Arc<[Problem]>,
    pub scene: Scene,
    pub scenery: Arc<Scenery>,
    pub volumes: Arc<[Volume]>,
    /// If it is in an archive, all the maps there.
    pub neighbours: Arc<[MapFile]>,
    pub gauges: Vec<Gauge>,
    pub lumps: Vec<LumpSize>,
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
    map: MapFile,
    builder: SceneBuilder,
    progress: Arc<Progress>,
    latest: Option<Shown>,
}

impl Preparer {
    /// Until a save is lit, what it has left alone keeps its light.
    fn scene_of(&self, snapshot: &Snapshot) -> Scene {
        let last =
            self.latest.as_ref().filter(|_| snapshot.world.lighting.is_none() && snapshot.can_be_lit());
        let mut snapshot = snapshot.clone();
        if let Some(world) = last.and_then(|last| carried_over(&last.scene.world, &snapshot.world)) {
            snapshot.world = world.into();
        }
        self.builder.build(&snapshot)
    }

    fn handle(&mut self, event: Event, mut send: impl FnMut(Update)) {
        let mut publish = |shown: &Shown| send(Update::Shown(Box::new(shown.clone())));
        match event {
            Event::Bsp(snapshot) | Event::Remade(snapshot) => {
                let world = &snapshot.world;
                let (scene, scenery) = rayon::join(|| self.scene_of(&snapshot), || Scenery::live(world));
                self.builder.warm_up(&scene);
                let volumes = volumes(world).into();
                let gauges = limits::of_world(world);
                let old = self.latest.take().map(|old| old.lumps).unwrap_or_default();
                let lumps = if snapshot.pvs.is_some() { snapshot.lump_table() } else { old };
                let shown = self.latest.insert(Shown {
                    snapshot,
                    problems: Arc::default(),
                    scene,
                    scenery: scenery.into(),
                    volumes,
                    neighbours: neighbours(&self.map),
                    gauges,
                    lumps,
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
                    // Whichever result is the last has the whole table.
                    if snapshot.pvs.is_some() || !snapshot.can_run_vis() {
                        shown.lumps = snapshot.lump_table();
                    }
                    let has_new_problems = !Arc::ptr_eq(&snapshot.problems, &shown.snapshot.problems);
                    shown.snapshot = snapshot;
                    self.builder.refresh(&mut shown.scene, &shown.snapshot, has_new_problems);
                    if has_new_problems {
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

fn neighbours(map: &MapFile) -> Arc<[MapFile]> {
    let MapFile::Packed { pk3, .. } = map else { return Arc::default() };
    let entries = maps_in(pk3).unwrap_or_default().into_iter();
    entries.map(|entry| MapFile::Packed { pk3: pk3.clone(), entry: Some(entry) }).collect()
}

impl Shown {
    /// Whether its lump table and its costs are its own, and all there.
    pub fn is_measured(&self) -> bool {
        self.snapshot.pvs.is_some() || self.snapshot.seconds.check.is_some() && !self.snapshot.can_run_vis()
    }

    fn gather_problems(&mut self) {
        self.problems = self.snapshot.problems.iter().cloned().chain(self.scene.image_problems()).collect();
    }
}

impl Document {
    pub fn open(task: Task, gpu: &Arc<Gpu>, ctx: &egui::Context) -> Self {
        let ((sender, updates), Task { map, games, .. }) = (channel(), task.clone());
        let (ctx, mut preparer) = (
            ctx.clone(),
            Preparer {
                map: map.clone(),
                builder: SceneBuilder::new(gpu.clone(), Overlay::ALL.into_iter().collect()),
                progress: Arc::default(),
                latest: None,
            },
        );
        let worker = Worker::start(task, move |event| {
            preparer.handle(event, |update| {
                sender.send(update).ok();
                ctx.request_repaint();
            });
        });
        Self {
            map,
            shown: None,
            status: Status::Running(Arc::default()),
            verdict: None,
            failure: None,
            not_watching: None,
            games,
            worker,
            trial: None,
            updates,
        }
    }

    /// What is shown, if it is a source and every stage has run.
    pub fn finished_source(&self) -> Option<&Snapshot> {
        let snapshot = &self.shown.as_ref()?.snapshot;
        (snapshot.has_source() && matches!(self.status, Status::Finished)).then_some(snapshot)
    }

    pub(super) fn try_out(&mut self, trial: Option<Trial>) {
        if trial != self.trial {
            self.worker.try_out(trial.clone());
            (self.trial, self.status) = (trial, Status::Running(Arc::default()));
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
                Update::Other(Event::Verdict(seal)) => self.verdict = Some(seal),
                Update::Other(Event::Finished) => self.status = Status::Finished,
                Update::Other(Event::Stopped(Stopped::Cancelled)) => self.status = Status::Cancelled,
                Update::Other(Event::Stopped(Stopped::Failed(problem))) => {
                    (self.status, self.failure) = (Status::Failed, Some(*problem))
                }
                Update::Other(Event::NotWatching(reason)) => self.not_watching = Some(reason),
                Update::Other(Event::Bsp(_) | Event::Checked(_) | Event::Vis(_) | Event::Remade(_)) => {}
            }
        }
        changed
    }
}
