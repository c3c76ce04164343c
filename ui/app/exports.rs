//! What the window writes when asked: the compiled files, and screenshots.
//!
//! An export owns all that it needs from the moment that it is asked for. Nothing that happens in the window
//! afterwards, such as opening another map, can change what is written or where.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use std::sync::Arc;

use egui::RichText;

use super::job::Job;
use super::theme;
use crate::assets::{Image, MapFile};
use crate::host::{self, Overwrite, Task, Written};
use crate::pipeline::Driver;
use crate::problem::Error;
use crate::progress::Progress;

/// Returns the files that it wrote.
type Work = Box<dyn FnOnce() -> Result<Vec<PathBuf>, Error> + Send>;

/// Exports run one at a time, in the order in which they were asked for.
#[derive(Default)]
pub struct Exports {
    /// The work of each, with the title of its map.
    waiting: VecDeque<(String, Work)>,
    job: Job<(), Result<Vec<PathBuf>, Error>>,
    /// The title of the map that `job` is for.
    running_for: String,
    last_written: Option<PathBuf>,
    /// Why exports have failed, by their map's title. A failure stays until it is dismissed, or until the user
    /// exports that map again.
    failures: Vec<(String, String)>,
}

impl Exports {
    /// Compiles a map from its file, and writes what `compile` would. The driver may have done most of it already.
    pub fn compile(&mut self, task: Task, driver: Arc<Driver>) {
        let bsp = output_path(&task.map, "bsp");
        self.failures.retain(|(title, _)| *title != task.map.title());
        self.enqueue(task.map.title(), move || compile_and_write(task, &driver, &bsp));
    }

    /// Reports that a map cannot be exported as things stand.
    pub fn refuse(&mut self, map: &MapFile, reason: &str) {
        self.add_failure(map.title(), nothing_written(reason).to_string());
    }

    pub fn screenshot(&mut self, map: &MapFile, picture: Result<Image, Error>) {
        let unnumbered = output_path(map, "png");
        self.enqueue(map.title(), move || {
            let path = free_screenshot_path(&unnumbered);
            host::write_png(&path, &picture?, Overwrite::OwnKind)?;
            Ok(vec![path])
        });
    }

    fn enqueue(
        &mut self,
        title: String,
        work: impl FnOnce() -> Result<Vec<PathBuf>, Error> + Send + 'static,
    ) {
        self.waiting.push_back((title, Box::new(work)));
    }

    fn add_failure(&mut self, title: String, reason: String) {
        let failure = (title, reason);
        if !self.failures.contains(&failure) {
            self.failures.push(failure);
        }
    }

    /// To be called every frame.
    pub fn update(&mut self, ctx: &egui::Context) {
        if self.job.receive() {
            let title = std::mem::take(&mut self.running_for);
            match self.job.answer.take() {
                Some(Ok(paths)) => self.last_written = paths.into_iter().next(),
                Some(Err(problem)) => self.add_failure(title, problem.to_string()),
                None => {
                    let message = self.job.fault().unwrap_or_default();
                    self.add_failure(title, format!("A fault in Portalscope stopped the export: {message}"));
                }
            }
        }
        if !self.job.is_running()
            && let Some((title, work)) = self.waiting.pop_front()
        {
            self.running_for = title;
            self.job.start(ctx, work);
        }
    }

    pub fn is_pending(&self) -> bool {
        self.job.is_running() || !self.waiting.is_empty()
    }

    /// Whether quitting now would lose no export, and hide no failure.
    pub fn have_all_succeeded(&self) -> bool {
        !self.is_pending() && self.failures.is_empty()
    }

    /// A sentence for each export that has failed.
    pub fn failures(&self) -> impl Iterator<Item = String> {
        self.failures.iter().map(|(title, reason)| format!("{title}: {reason}"))
    }

    /// Says in the status line what has come of the exports, until that is clicked.
    pub fn show(&mut self, ui: &mut egui::Ui) {
        let text = if self.is_pending() {
            RichText::new("Writing…").color(theme::NOTE)
        } else if !self.failures.is_empty() {
            RichText::new(self.failures().collect::<Vec<_>>().join("; ")).color(theme::ERROR)
        } else if let Some(path) = &self.last_written {
            RichText::new(format!("Wrote {}", path.display())).color(theme::GOOD)
        } else {
            return;
        };
        if ui.add(egui::Button::new(text).frame(false).truncate()).clicked() && !self.is_pending() {
            self.last_written = None;
            self.failures.clear();
        }
    }
}

/// Does what `portalscope compile` does, and returns the files that were written.
fn compile_and_write(task: Task, driver: &Driver, bsp: &Path) -> Result<Vec<PathBuf>, Error> {
    let snapshot =
        driver.compile(&host::sources(task.map, &task.game_folders), &task.recipe, &Progress::default())?;
    if !snapshot.has_source() {
        return Err(nothing_written("only a .map can be compiled"));
    }
    match host::write_compiled(&snapshot, bsp, Overwrite::OwnKind)? {
        Written::NothingUnsealed => Err(nothing_written("the map has no inside")),
        Written::NothingRefused => {
            Err(nothing_written("the engine would refuse the map. See its limits among the problems"))
        }
        written => Ok(written.paths()),
    }
}

fn nothing_written(reason: &str) -> Error {
    Error::refused(format!("Nothing is written: {reason}"))
}

/// Beside the map, or in the home folder for a sample or a packed map.
fn output_path(map: &MapFile, extension: &str) -> PathBuf {
    if let MapFile::Disk(path) = map {
        return path.with_extension(extension);
    }
    let home = dirs::home_dir().unwrap_or_default();
    home.join(map.title().trim_end_matches(" (sample)")).with_extension(extension)
}

/// The path with the first number that no file has yet.
fn free_screenshot_path(unnumbered: &Path) -> PathBuf {
    let stem = unnumbered.file_stem().unwrap_or_default().display();
    let numbered = |number: u32| unnumbered.with_file_name(format!("{stem}-screenshot-{number}.png"));
    (1..).map(numbered).find(|path| !path.exists()).unwrap_or_default()
}
