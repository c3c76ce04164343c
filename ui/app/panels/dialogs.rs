//! Opening files, game folders, copying the samples, the list of keys, and the other dialogs.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use egui::{Id, Key, Modal, RichText, Ui};

use crate::assets::{MapFile, SAMPLES, game_folders, sample_files};
use crate::edit::write_under;
use crate::formats::model;
use crate::ui::app::{Action, Document, SHORTCUTS, Settings, absolute, classroom, controls, theme};

/// No one cancels a dialog this quickly, so it was never shown.
const NEVER_SHOWN: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, PartialEq)]
enum Dialog {
    Path,
    Games,
    CopySamples,
    Keys,
    Welcome,
    Unsaved,
}

#[derive(Default)]
pub struct Dialogs {
    open: Option<Dialog>,
    typed: String,
    /// What would lose changes that are not saved.
    held: Option<Action>,
    complaint: Option<String>,
    /// The system's own dialog, which runs on another thread.
    browsing: Option<(Receiver<Option<PathBuf>>, Instant)>,
}

impl Dialogs {
    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    fn start(&mut self, dialog: Dialog) {
        (self.open, self.typed, self.complaint) = (Some(dialog), String::new(), None);
    }

    pub fn ask_for_path(&mut self) {
        self.start(Dialog::Path);
    }

    pub fn edit_games(&mut self) {
        self.start(Dialog::Games);
    }

    pub fn ask_where_to_copy_samples(&mut self) {
        self.start(Dialog::CopySamples);
        self.typed = dirs::home_dir().unwrap_or_default().join("portalscope-samples").display().to_string();
    }

    pub fn show_keys(&mut self) {
        self.start(Dialog::Keys);
    }

    pub fn welcome(&mut self) {
        self.start(Dialog::Welcome);
    }

    pub fn confirm(&mut self, action: Action) {
        self.start(Dialog::Unsaved);
        self.held = Some(action);
    }

    /// Asks the system for a folder if a dialog that wants one is open, and otherwise for a map.
    pub fn browse(&mut self, ctx: &egui::Context, near: Option<&Path>) {
        let mut dialog = rfd::AsyncFileDialog::new();
        if let Some(folder) = near.and_then(Path::parent) {
            dialog = dialog.set_directory(folder);
        }
        let (ctx, (sender, receiver)) = (ctx.clone(), channel());
        let answer = move |chosen: Option<rfd::FileHandle>| {
            sender.send(chosen.map(PathBuf::from)).ok();
            ctx.request_repaint();
        };
        // macOS wants the dialog made on this thread. Only the waiting moves to another.
        if matches!(self.open, Some(Dialog::Games | Dialog::CopySamples)) {
            let chosen = dialog.pick_folder();
            std::thread::spawn(move || answer(pollster::block_on(chosen)));
        } else {
            let chosen = dialog
                .add_filter("Maps and models", &[&["map", "bsp", "pk3"][..], &model::EXTENSIONS].concat())
                .pick_file();
            std::thread::spawn(move || answer(pollster::block_on(chosen)));
        }
        self.browsing = Some((receiver, Instant::now()));
    }

    pub fn show(
        &mut self,
        ctx: &egui::Context,
        document: &Document,
        settings: &mut Settings,
        actions: &mut Vec<Action>,
    ) {
        let mut chosen = self.browsed();
        if let Some(dialog) = self.open {
            let modal = Modal::new(Id::unique("dialog"))
                .frame(egui::Frame::popup(&ctx.global_style()).inner_margin(14))
                .show(ctx, |ui| {
                    ui.set_width(500.0);
                    chosen = self.contents(ui, dialog, document, settings, actions).or(chosen.take());
                });
            if modal.should_close() {
                self.open = None;
            }
        }
        if let Some(path) = chosen {
            self.complaint = self.accept(path, document, settings, actions).err();
        }
    }

    fn browsed(&mut self) -> Option<PathBuf> {
        let (receiver, since) = self.browsing.as_ref()?;
        let (chosen, never_shown) = (receiver.try_recv().ok()?, since.elapsed() < NEVER_SHOWN);
        self.browsing = None;
        if chosen.is_none() && never_shown {
            self.open.get_or_insert(Dialog::Path);
            self.complaint = Some("This desktop has no file dialog, so type the path.".into());
        }
        chosen
    }

    fn accept(
        &mut self,
        path: PathBuf,
        document: &Document,
        settings: &mut Settings,
        actions: &mut Vec<Action>,
    ) -> Result<(), String> {
        let map = match self.open {
            Some(Dialog::Games) if path.is_dir() => {
                settings.add_game(path);
                document.map.clone()
            }
            Some(Dialog::Games) => return Err(format!("There is no folder {}", path.display())),
            Some(Dialog::CopySamples) => absolute(copy_samples(&path)?),
            _ if MapFile::at(&path).path().is_some_and(Path::is_file) => absolute(path),
            _ => return Err(format!("There is no file {}", path.display())),
        };
        actions.push(Action::Open(map));
        self.typed.clear();
        self.open.take_if(|open| *open != Dialog::Games);
        Ok(())
    }

    /// Returns a path once one is entered.
    fn contents(
        &mut self,
        ui: &mut Ui,
        dialog: Dialog,
        document: &Document,
        settings: &mut Settings,
        actions: &mut Vec<Action>,
    ) -> Option<PathBuf> {
        let (title, label, verb) = match dialog {
            Dialog::Path => ("Open a map", "Path", "Open"),
            Dialog::Games => ("Game folders", "Folder", "Add"),
            Dialog::CopySamples => ("Copy the samples, to edit them", "Folder", "Copy"),
            Dialog::Keys => ("Keys", "", ""),
            Dialog::Welcome => ("Welcome to Portalscope", "", ""),
            Dialog::Unsaved => ("There are changes that are not saved", "", ""),
        };
        ui.label(theme::heading(title));
        match dialog {
            Dialog::Games => game_list(ui, document, settings, actions),
            Dialog::Keys => key_list(ui),
            Dialog::Welcome if super::welcome::show(ui, actions) => ui.close(),
            Dialog::Unsaved if ui.button("Drop them and go on").clicked() => {
                actions.extend(self.held.take().map(|held| Action::Anyway(held.into())));
                ui.close();
            }
            _ => {}
        }
        let entered = (!label.is_empty()).then(|| self.path_field(ui, label, verb, actions)).flatten();
        if let Some(complaint) = &self.complaint {
            ui.label(RichText::new(complaint).color(theme::WARNING));
        }
        if ui.button(if dialog == Dialog::Unsaved { "Keep them" } else { "Close" }).clicked() {
            ui.close();
        }
        entered
    }

    fn path_field(
        &mut self,
        ui: &mut Ui,
        label: &str,
        verb: &str,
        actions: &mut Vec<Action>,
    ) -> Option<PathBuf> {
        let entered = ui.horizontal(|ui| {
            let label = ui.label(label);
            let field = ui
                .add(egui::TextEdit::singleline(&mut self.typed).desired_width(310.0))
                .labelled_by(label.id);
            let entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            if ui.memory(|memory| memory.focused().is_none())
                && !ui.input(|input| input.key_pressed(Key::Escape))
            {
                field.request_focus();
            }
            let clicked = ui.button(verb).clicked();
            if ui.button("Browse…").clicked() {
                actions.push(Action::Browse);
            }
            entered || clicked
        });
        // File managers put quotes around a path that they copy.
        let typed = self.typed.trim().trim_matches(['"', '\'']);
        let in_home = typed.strip_prefix("~/").and_then(|rest| Some(dirs::home_dir()?.join(rest)));
        (entered.inner && !typed.is_empty()).then(|| in_home.unwrap_or_else(|| typed.into()))
    }
}

fn game_list(ui: &mut Ui, document: &Document, settings: &mut Settings, actions: &mut Vec<Action>) {
    ui.label("Shaders, images and models are read from these folders and their .pk3 files. Later ones win.");
    let searched = document
        .map
        .path()
        .map_or_else(|| settings.games.clone(), |path| game_folders(path, &document.games));
    for folder in searched {
        ui.horizontal(|ui| {
            if !settings.games.contains(&folder) {
                ui.weak("For this map");
            } else if ui.button("Remove").clicked() {
                settings.remove_game(&folder);
                actions.push(Action::Open(document.map.clone()));
            }
            let note = if folder.is_dir() { "" } else { " (missing)" };
            ui.add(
                egui::Label::new(RichText::new(format!("{}{note}", folder.display())).monospace()).truncate(),
            );
        });
    }
    ui.separator();
}

fn key_list(ui: &mut Ui) {
    let camera = controls::HELP.map(|(keys, what)| (keys.to_owned(), what.to_owned()));
    let commands: Vec<_> = SHORTCUTS
        .iter()
        .map(|(keys, action)| (ui.format_shortcut(keys), action.title().into_owned()))
        .collect();
    let class = classroom::KEYS.map(|(keys, what)| (keys.to_owned(), what.to_owned()));
    let rows = [&camera[..], &commands, &class].concat();
    ui.set_width(760.0);
    ui.columns(3, |columns| {
        for (ui, rows) in columns.iter_mut().zip(rows.chunks(rows.len().div_ceil(3))) {
            egui::Grid::new(&rows[0].0).min_row_height(14.0).show(ui, |ui| {
                for (keys, what) in rows {
                    ui.weak(keys);
                    ui.label(what);
                    ui.end_row();
                }
            });
        }
    });
}

/// Leaves alone any file that is already there, and returns the first map.
fn copy_samples(folder: &Path) -> Result<PathBuf, String> {
    for (name, bytes) in sample_files().into_iter().filter(|(name, _)| !folder.join(name).exists()) {
        write_under(folder, &name, bytes).map_err(|problem| problem.to_string())?;
    }
    Ok(folder.join(format!("maps/{}.map", SAMPLES[0].name)))
}
