//! The open map: its worker, and the latest that the worker has published.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use crate::analysis::limits::{self, Gauge};
use crate::analysis::shadows::{Volume, volumes};
use crate::assets::{MapFile, maps_in};
use crate::compile::light::carried_over;
use crate::formats::bsp::LumpSize;
use crate::problem::Problem;
use crate::progress::Progress;
use crate::trace::Scenery;
use crate::ui::render::{Gpu, Overlay, PipelineCompiler, Scene, SceneBuilder, UploadBudget};
use crate::worker::{Event, Snapshot, Stopped, Task, Trial, Worker};
use crate::world::Seal;

/// Copying this much takes about a frame. An ordinary map's geometry fits in it, and so shows at once.
const UPLOAD_PER_FRAME: UploadBudget = UploadBudget::new(32 << 20);

pub struct Document {
    pub map: MapFile,
    /// The last result that could be drawn. It stays while the file is unreadable, and until the next is uploaded.
    pub shown: Option<Shown>,
    pub status: Status,
    /// Whether the latest save is sealed. This arrives before the scene does.
    pub verdict: Option<Seal>,
    /// Why the file could not be read. It stays until a compile gets further.
    pub failure: Option<Problem>,
    /// Why saves go unnoticed.
    pub not_watching: Option<String>,
    /// The folders that were chosen for the map.
    pub games: Vec<PathBuf>,
    pub(super) worker: Worker,
    /// What the worker was last told to try.
    trial: Option<Trial>,
    receiver: Receiver<Update>,
    /// A scene that is still being uploaded, and the events that came after it. Those wait too, so that a
    /// compile is not called finished before its result shows.
    waiting: VecDeque<Update>,
}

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

/// Turns the worker's results into what the window draws. It runs on the worker's thread, so it has no `Gpu`.
struct Preparer {
    map: MapFile,
    builder: SceneBuilder,
    pipelines: PipelineCompiler,
    progress: Arc<Progress>,
    latest: Option<Shown>,
    sender: Sender<Update>,
    ctx: egui::Context,
}

impl Preparer {
    fn handle(&mut self, event: Event) {
        match event {
            Event::Bsp(snapshot) | Event::Remade(snapshot) => self.show_new_world(snapshot),
            Event::Checked(snapshot) | Event::Vis(snapshot) => self.refresh(snapshot),
            Event::Started(progress) => {
                self.progress = progress.clone();
                self.send(Update::Other(Event::Started(progress)));
            }
            event => self.send(Update::Other(event)),
        }
    }

    fn send(&self, update: Update) {
        // The document may have been closed meanwhile.
        self.sender.send(update).ok();
        self.ctx.request_repaint();
    }

    fn publish(&self, shown: &Shown) {
        self.send(Update::Shown(Box::new(shown.clone())));
    }

    /// Publishes the geometry at once, and again when any new images have been decoded.
    fn show_new_world(&mut self, snapshot: Snapshot) {
        let world = &snapshot.world;
        let (scene, scenery) = rayon::join(|| self.build_scene(&snapshot), || Scenery::live(world));
        self.pipelines.warm_up(&scene);
        let old_lumps = self.latest.take().map(|old| old.lumps).unwrap_or_default();
        let mut shown = Shown {
            problems: Arc::default(),
            scene,
            scenery: scenery.into(),
            volumes: volumes(world).into(),
            neighbours: neighbours(&self.map),
            gauges: limits::of_world(world),
            lumps: if snapshot.pvs.is_some() { snapshot.lump_table() } else { old_lumps },
            snapshot,
        };
        shown.gather_problems();
        self.publish(&shown);
        if self.builder.load_images(&mut shown.scene, &shown.snapshot, &self.progress) == Ok(true) {
            shown.gather_problems();
            self.publish(&shown);
        }
        self.latest = Some(shown);
    }

    /// Until a save is lit, the surfaces that it has left alone keep their light.
    fn build_scene(&self, snapshot: &Snapshot) -> Scene {
        let mut snapshot = snapshot.clone();
        if snapshot.world.lighting.is_none()
            && snapshot.can_be_lit()
            && let Some(latest) = &self.latest
            && let Some(world) = carried_over(&latest.scene.world, &snapshot.world)
        {
            snapshot.world = world.into();
        }
        self.builder.build(&snapshot)
    }

    /// Takes in a later snapshot of the world that is shown.
    fn refresh(&mut self, snapshot: Snapshot) {
        let Some(mut shown) = self.latest.take() else { return };
        // Only the last result of a compile has the whole lump table.
        if snapshot.pvs.is_some() || !snapshot.can_run_vis() {
            shown.lumps = snapshot.lump_table();
        }
        let has_new_problems = !Arc::ptr_eq(&snapshot.problems, &shown.snapshot.problems);
        shown.snapshot = snapshot;
        self.builder.refresh(&mut shown.scene, &shown.snapshot, has_new_problems);
        if has_new_problems {
            shown.gather_problems();
        }
        self.publish(&shown);
        self.latest = Some(shown);
    }
}

fn neighbours(map: &MapFile) -> Arc<[MapFile]> {
    let MapFile::Packed { pk3, .. } = map else { return Arc::default() };
    let entries = maps_in(pk3).unwrap_or_default().into_iter();
    entries.map(|entry| MapFile::Packed { pk3: pk3.clone(), entry: Some(entry) }).collect()
}

/// Freeing a large map takes longer than a frame.
fn drop_in_background(value: impl Send + 'static) {
    rayon::spawn(move || drop(value));
}

impl Shown {
    /// Whether the lump table and the costs are complete, and are not left from an earlier compile.
    pub fn is_measured(&self) -> bool {
        let snapshot = &self.snapshot;
        snapshot.pvs.is_some() || (snapshot.seconds.check.is_some() && !snapshot.can_run_vis())
    }

    fn gather_problems(&mut self) {
        self.problems = self.snapshot.problems.iter().cloned().chain(self.scene.image_problems()).collect();
    }
}

impl Document {
    pub fn open(task: Task, gpu: &Gpu, ctx: &egui::Context) -> Self {
        let (sender, receiver) = channel();
        let mut preparer = Preparer {
            map: task.map.clone(),
            builder: SceneBuilder::new(gpu.limits(), Overlay::ALL.into_iter().collect()),
            pipelines: PipelineCompiler::new(gpu),
            progress: Arc::default(),
            latest: None,
            sender,
            ctx: ctx.clone(),
        };
        Self {
            map: task.map.clone(),
            shown: None,
            status: Status::Running(Arc::default()),
            verdict: None,
            failure: None,
            not_watching: None,
            games: task.games.clone(),
            worker: Worker::start(task, move |event| preparer.handle(event)),
            trial: None,
            receiver,
            waiting: VecDeque::new(),
        }
    }

    pub(super) fn try_out(&mut self, trial: Option<Trial>) {
        if trial != self.trial {
            self.worker.try_out(trial.clone());
            self.trial = trial;
            self.status = Status::Running(Arc::default());
        }
    }

    /// To be called every frame. Takes in what has arrived, and returns whether that changed what is shown.
    pub(super) fn receive(&mut self, gpu: &Gpu, ctx: &egui::Context) -> bool {
        self.collect_updates();
        let mut changed = false;
        while let Some(update) = self.waiting.pop_front() {
            match update {
                Update::Shown(shown) => {
                    if !shown.scene.upload(gpu, UPLOAD_PER_FRAME) {
                        self.waiting.push_front(Update::Shown(shown));
                        ctx.request_repaint();
                        break;
                    }
                    drop_in_background(self.shown.replace(*shown));
                    self.failure = None;
                    changed = true;
                }
                Update::Other(event) => self.apply(event),
            }
        }
        changed
    }

    /// Moves what the worker has sent into `waiting`, which keeps only the newest scene.
    fn collect_updates(&mut self) {
        while let Ok(update) = self.receiver.try_recv() {
            match update {
                // The verdict is about the latest save, so it must not wait for an older scene's upload.
                Update::Other(verdict @ Event::Verdict(_)) => self.apply(verdict),
                Update::Other(_) => self.waiting.push_back(update),
                Update::Shown(_) => {
                    if let Some(older) =
                        self.waiting.iter().position(|update| matches!(update, Update::Shown(_)))
                    {
                        drop_in_background(self.waiting.remove(older));
                    }
                    self.waiting.push_back(update);
                }
            }
        }
    }

    fn apply(&mut self, event: Event) {
        match event {
            Event::Started(progress) => self.status = Status::Running(progress),
            Event::Verdict(seal) => self.verdict = Some(seal),
            Event::Finished => self.status = Status::Finished,
            Event::Stopped(Stopped::Cancelled) => self.status = Status::Cancelled,
            Event::Stopped(Stopped::Failed(problem)) => {
                self.status = Status::Failed;
                self.failure = Some(*problem);
            }
            Event::NotWatching(reason) => self.not_watching = Some(reason),
            // The preparer turns these into `Update::Shown`.
            Event::Bsp(_) | Event::Checked(_) | Event::Vis(_) | Event::Remade(_) => {}
        }
    }
}
