//! What the window writes when asked: the compiled files, and screenshots.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use egui::RichText;

use super::job::Job;
use super::{Document, Status, theme};
use crate::assets::{Image, MapFile};
use crate::compile::light::Quality;
use crate::edit::write_png;
use crate::problem::{Code, Fallible, Problem};
use crate::progress::Progress;
use crate::worker::{SCREENSHOT, Snapshot};

type Work = Box<dyn FnOnce() -> Fallible<Vec<PathBuf>> + Send>;

#[derive(Default)]
pub struct Exports {
    /// Whether to write the compile under way when it ends.
    wants_compiled: bool,
    waiting: VecDeque<Work>,
    job: Job<(), Fallible<Vec<PathBuf>>>,
}

/// Beside the map, or in the home folder for one that has no place of its own.
fn place(map: &MapFile, extension: &str) -> PathBuf {
    let home = || dirs::home_dir().unwrap_or_default().join(map.title().trim_end_matches(" (sample)"));
    if let MapFile::Disk(path) = map { path.clone() } else { home() }.with_extension(extension)
}

/// As `compile` would, whatever the window has left out.
fn write_compiled(snapshot: Option<Snapshot>, quality: Quality, path: &Path) -> Fallible<Vec<PathBuf>> {
    let refusal = |why: &str| Problem::error(Code::File, format!("Nothing is written: {why}"));
    let mut snapshot = snapshot.ok_or_else(|| refusal("there is no finished compile"))?;
    if !snapshot.level.changes.is_empty() {
        return Err(refusal("save or undo the changes in What if first").into());
    }
    if snapshot.world.lighting.is_none() && snapshot.world.is_sealed() {
        snapshot = snapshot.with_light(quality, &Progress::default()).expect("nothing cancels it");
    }
    let written = snapshot.write(path)?;
    if written.is_empty() { Err(refusal("the map has no inside").into()) } else { Ok(written) }
}

impl Exports {
    fn start(&mut self, work: impl FnOnce() -> Fallible<Vec<PathBuf>> + Send + 'static) {
        self.waiting.push_back(Box::new(work));
    }

    pub fn compiled(&mut self) {
        self.wants_compiled = true;
    }

    /// Under the first number that is free.
    pub fn screenshot(&mut self, map: &MapFile, picture: Fallible<Image>) {
        let path = place(map, "png");
        self.start(move || {
            let numbered = |number: u32| {
                path.with_file_name(format!(
                    "{}{SCREENSHOT}{number}.png",
                    path.file_stem().unwrap_or_default().display()
                ))
            };
            let path = (1..).map(numbered).find(|path| !path.exists()).unwrap_or_default();
            write_png(&path, &picture?).map(|()| vec![path])
        });
    }

    /// To be called every frame.
    pub fn update(&mut self, ctx: &egui::Context, document: &Document, quality: Quality) {
        if !matches!(document.status, Status::Running(_)) && std::mem::take(&mut self.wants_compiled) {
            let (snapshot, path) = (document.finished_source().cloned(), place(&document.map, "bsp"));
            self.start(move || write_compiled(snapshot, quality, &path));
        }
        if self.job.receive() {
            ctx.request_repaint();
        }
        if !self.job.is_running()
            && let Some(work) = self.waiting.pop_front()
        {
            self.job.start(ctx, work);
        }
    }

    /// Says what came of the last, until that is clicked.
    pub fn show(&mut self, ui: &mut egui::Ui) {
        let (text, color) = match &self.job.answer {
            _ if self.job.is_running() || self.wants_compiled => ("Writing…".into(), theme::NOTE),
            Some(Ok(paths)) => (format!("Wrote {}", paths[0].display()), theme::GOOD),
            Some(Err(problem)) => (problem.to_string(), theme::ERROR),
            None => return,
        };
        if ui.add(egui::Button::new(RichText::new(text).color(color)).frame(false).truncate()).clicked() {
            self.job.answer = None;
        }
    }
}
