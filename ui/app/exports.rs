//! What the window writes when asked: the compiled files, and screenshots.

use std::path::PathBuf;

use egui::RichText;

use super::job::Job;
use super::{Document, theme};
use crate::assets::{Image, MapFile};
use crate::edit::write_png;
use crate::problem::Fallible;

type Work = Box<dyn FnOnce() -> Fallible<Vec<PathBuf>> + Send>;

#[derive(Default)]
pub struct Exports {
    /// Counts them.
    asked: u32,
    waiting: Option<Work>,
    job: Job<u32, Fallible<Vec<PathBuf>>>,
}

/// Beside the map, or in the home folder for one that has no place of its own.
fn place(map: &MapFile, extension: &str) -> PathBuf {
    let home = || dirs::home_dir().unwrap_or_default().join(map.title().trim_end_matches(" (sample)"));
    if let MapFile::Disk(path) = map { path.clone() } else { home() }.with_extension(extension)
}

impl Exports {
    fn start(&mut self, work: impl FnOnce() -> Fallible<Vec<PathBuf>> + Send + 'static) {
        self.asked += 1;
        self.waiting = Some(Box::new(work));
    }

    /// As `compile` writes them.
    pub fn compiled(&mut self, document: &Document) {
        if let Some(snapshot) = document.finished_source().cloned() {
            let path = place(&document.map, "bsp");
            self.start(move || snapshot.write(&path));
        }
    }

    /// Under the first number that is free.
    pub fn screenshot(&mut self, map: &MapFile, picture: Fallible<Image>) {
        let path = place(map, "png");
        self.start(move || {
            let numbered = |number: u32| {
                path.with_file_name(format!(
                    "{}-{number}.png",
                    path.file_stem().unwrap_or_default().display()
                ))
            };
            let path = (1..).map(numbered).find(|path| !path.exists()).unwrap_or_default();
            write_png(&path, &picture?).map(|()| vec![path])
        });
    }

    /// To be called every frame. It says what came of the last, until that is clicked.
    pub fn show(&mut self, ui: &mut egui::Ui) {
        if self.asked > 0 {
            self.job
                .ask(ui, self.asked, || self.waiting.take().unwrap_or_else(|| Box::new(|| Ok(Vec::new()))));
        }
        let (text, color) = match &self.job.answer {
            _ if self.job.is_running() => ("Writing…".into(), theme::NOTE),
            Some(Ok(paths)) => match paths.first() {
                Some(path) => (format!("Wrote {}", path.display()), theme::GOOD),
                None => ("Nothing is written, since the map has no inside".into(), theme::WARNING),
            },
            Some(Err(problem)) => (problem.to_string(), theme::ERROR),
            None => return,
        };
        if ui.add(egui::Button::new(RichText::new(text).color(color)).frame(false).truncate()).clicked() {
            self.job.answer = None;
        }
    }
}
