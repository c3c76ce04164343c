//! The open map: its worker, and the latest that the worker has published.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

pub use super::preparer::Shown;
use super::preparer::{Prepared, Preparer};
use crate::assets::MapFile;
use crate::host::{Task, Worker};
use crate::pipeline::Recipe;
use crate::problem::{Error, Problem};
use crate::progress::Progress;
use crate::ui::render::{Gpu, UploadBudget};
use crate::world::Seal;

/// Copying this much takes about a frame. An ordinary map's geometry fits in it, and so shows at once.
const UPLOAD_PER_FRAME: UploadBudget = UploadBudget::new(32 << 20);

pub struct Document {
    pub map: MapFile,
    /// The folders that were chosen for the map.
    pub game_folders: Vec<std::path::PathBuf>,
    /// What the worker was last told to compile by.
    pub recipe: Recipe,
    /// The last result that could be drawn. It stays while the file is unreadable, and until the next is uploaded.
    pub shown: Option<Shown>,
    pub status: Status,
    /// Whether the latest save is sealed, once that is known. It arrives before the scene does, and is never
    /// that of an earlier save.
    pub verdict: Option<Seal>,
    /// Why the file could not be read. It stays until a compile gets further.
    pub failure: Option<Problem>,
    pub(super) worker: Worker,
    receiver: Receiver<Prepared>,
    /// A scene that is still being uploaded, and the events that came after it. Those wait too, so that a
    /// compile is not called finished before its result shows.
    waiting: VecDeque<Prepared>,
    /// That of the first scene is held until the scene has been drawn.
    first_receipt: Option<Sender<()>>,
    has_received_scene: bool,
}

pub enum Status {
    Running(Arc<Progress>),
    Finished,
    Cancelled,
    Failed,
}

/// Freeing a large map takes longer than a frame.
fn drop_in_background(value: impl Send + 'static) {
    rayon::spawn(move || drop(value));
}

impl Document {
    pub fn open(task: Task, gpu: &Gpu, ctx: &egui::Context) -> Self {
        let (sender, receiver) = channel();

        let mut preparer = Preparer::new(task.map.clone(), gpu, sender, ctx.clone());
        Self {
            map: task.map.clone(),
            game_folders: task.game_folders.clone(),
            recipe: task.recipe.clone(),
            shown: None,
            status: Status::Running(Arc::default()),
            verdict: None,
            failure: None,
            worker: Worker::start(task, move |event| preparer.handle(event)),
            receiver,
            waiting: VecDeque::new(),
            first_receipt: None,
            has_received_scene: false,
        }
    }

    /// Runs the stages that a new recipe changes, if it is new.
    pub(super) fn set_recipe(&mut self, recipe: Recipe) {
        if recipe != self.recipe {
            self.worker.set_recipe(recipe.clone());
            self.recipe = recipe;
            self.status = Status::Running(Arc::default());
        }
    }

    /// To be called every frame. Takes in what has arrived, and returns whether that changed what is shown.
    pub(super) fn receive(&mut self, gpu: &Gpu, ctx: &egui::Context) -> bool {
        self.first_receipt = None;
        self.collect();
        let mut changed = false;
        while let Some(prepared) = self.waiting.pop_front() {
            match prepared {
                Prepared::Shown { shown, receipt } => {
                    if !shown.scene.upload(gpu, UPLOAD_PER_FRAME) {
                        self.waiting.push_front(Prepared::Shown { shown, receipt });
                        ctx.request_repaint();
                        break;
                    }
                    drop_in_background(self.shown.replace(*shown));
                    self.failure = None;
                    changed = true;
                    if !std::mem::replace(&mut self.has_received_scene, true) {
                        self.first_receipt = Some(receipt);
                        ctx.request_repaint();
                    }
                }
                Prepared::Started(progress) => self.status = Status::Running(progress),
                Prepared::Finished => self.status = Status::Finished,
                Prepared::Stopped(Error::Cancelled) => self.status = Status::Cancelled,
                Prepared::Stopped(error) => {
                    self.status = Status::Failed;
                    self.failure = Some(error.to_problem());
                }
                Prepared::Verdict(_) => {}
            }
        }
        changed
    }

    /// Moves what the worker has sent into `waiting`, which keeps only the newest scene.
    fn collect(&mut self) {
        while let Ok(prepared) = self.receiver.try_recv() {
            // The verdict is about the latest save, so it must not wait for an older scene's upload.
            match &prepared {
                Prepared::Started(_) => self.verdict = None,
                Prepared::Verdict(seal) => self.verdict = Some(*seal),
                Prepared::Shown { .. } => {
                    if let Some(older) =
                        self.waiting.iter().position(|older| matches!(older, Prepared::Shown { .. }))
                    {
                        drop_in_background(self.waiting.remove(older));
                    }
                }
                Prepared::Finished | Prepared::Stopped(_) => {}
            }
            self.waiting.push_back(prepared);
        }
    }
}
