//! The modal dialogs: opening files, game folders, copying the samples, the list of keys, and quitting.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use egui::{Id, Key, Modal, RichText, Ui};

use crate::assets::{SAMPLES, game_folders, sample_files};
use crate::formats::model;
use crate::host;
use crate::ui::app::exports::Exports;
use crate::ui::app::{Action, Document, SHORTCUTS, Settings, absolute, classroom, controls, theme};

/// No one cancels the system's file dialog sooner than this, so one that ends sooner was never shown.
const MIN_TIME_TO_CANCEL: Duration = Duration::from_millis(300);
/// In points.
const DIALOG_WIDTH: f32 = 500.0;
const KEY_LIST_WIDTH: f32 = 760.0;
const KEY_LIST_COLUMNS: usize = 3;

#[derive(Clone, PartialEq)]
enum Dialog {
    OpenPath,
    Games,
    CopySamples,
    Keys,
    Welcome,
    /// Holds the action that would drop the changes.
    UnsavedChanges(Action),
    /// The window closes once every export has succeeded.
    QuitAfterExports,
}

#[derive(Default)]
pub struct Dialogs {
    open: Option<Dialog>,
    typed_path: String,
    error: Option<String>,
    file_dialog: Option<FileDialog>,
}

/// The system's file dialog, which another thread waits for.
struct FileDialog {
    chosen: Receiver<Option<PathBuf>>,
    opened_at: Instant,
}

impl Dialogs {
    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    pub fn is_waiting_to_quit(&self) -> bool {
        self.open == Some(Dialog::QuitAfterExports)
    }

    pub fn close(&mut self) {
        self.open = None;
    }

    fn start(&mut self, dialog: Dialog) {
        self.open = Some(dialog);
        self.typed_path.clear();
        self.error = None;
    }

    pub fn ask_for_path(&mut self) {
        self.start(Dialog::OpenPath);
    }

    pub fn edit_games(&mut self) {
        self.start(Dialog::Games);
    }

    pub fn ask_where_to_copy_samples(&mut self) {
        self.start(Dialog::CopySamples);
        self.typed_path =
            dirs::home_dir().unwrap_or_default().join("portalscope-samples").display().to_string();
    }

    pub fn show_keys(&mut self) {
        self.start(Dialog::Keys);
    }

    pub fn welcome(&mut self) {
        self.start(Dialog::Welcome);
    }

    pub fn confirm_dropping_changes(&mut self, action: Action) {
        self.start(Dialog::UnsavedChanges(action));
    }

    pub fn quit_after_exports(&mut self) {
        self.start(Dialog::QuitAfterExports);
    }

    /// Asks the system for a folder if a dialog that wants one is open, and otherwise for a map.
    pub fn browse(&mut self, ctx: &egui::Context, near: Option<&Path>) {
        let mut dialog = rfd::AsyncFileDialog::new();
        if let Some(folder) = near.and_then(Path::parent) {
            dialog = dialog.set_directory(folder);
        }
        let (sender, receiver) = channel();
        let ctx = ctx.clone();
        let send = move |chosen: Option<rfd::FileHandle>| {
            sender.send(chosen.map(PathBuf::from)).ok();
            ctx.request_repaint();
        };
        // macOS wants the dialog made on this thread. Only the waiting moves to another.
        if matches!(self.open, Some(Dialog::Games | Dialog::CopySamples)) {
            let chosen = dialog.pick_folder();
            host::spawn(move || send(pollster::block_on(chosen)));
        } else {
            let extensions = [&["map", "bsp", "pk3"][..], &model::EXTENSIONS].concat();
            let chosen = dialog.add_filter("Maps and models", &extensions).pick_file();
            host::spawn(move || send(pollster::block_on(chosen)));
        }
        self.file_dialog = Some(FileDialog { chosen: receiver, opened_at: Instant::now() });
    }

    pub fn show(
        &mut self,
        ctx: &egui::Context,
        document: &Document,
        settings: &mut Settings,
        exports: &Exports,
        actions: &mut Vec<Action>,
    ) {
        let mut chosen = self.take_browsed_path();
        if let Some(dialog) = self.open.clone() {
            let frame = egui::Frame::popup(&ctx.global_style()).inner_margin(14);
            let modal = Modal::new(Id::unique("dialog")).frame(frame).show(ctx, |ui| {
                ui.set_width(DIALOG_WIDTH);
                self.contents(ui, dialog, document, settings, exports, actions)
            });
            if modal.should_close() {
                self.close();
            }
            chosen = modal.inner.or(chosen);
        }
        if let Some(path) = chosen {
            self.error = self.accept(path, document, settings, actions).err();
        }
    }

    fn take_browsed_path(&mut self) -> Option<PathBuf> {
        let file_dialog = self.file_dialog.as_ref()?;
        let chosen = file_dialog.chosen.try_recv().ok()?;
        if chosen.is_none() && file_dialog.opened_at.elapsed() < MIN_TIME_TO_CANCEL {
            self.open.get_or_insert(Dialog::OpenPath);
            self.error = Some("This desktop has no file dialog, so type the path.".into());
        }
        self.file_dialog = None;
        chosen
    }

    /// Acts on a path that has been typed or browsed to.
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
            _ if host::map_at(&path).path().is_some_and(Path::is_file) => absolute(path),
            _ => return Err(format!("There is no file {}", path.display())),
        };
        actions.push(Action::Open(map));
        self.typed_path.clear();
        // The list of game folders stays open, for adding more.
        if self.open != Some(Dialog::Games) {
            self.close();
        }
        Ok(())
    }

    /// Returns a path once one is entered.
    fn contents(
        &mut self,
        ui: &mut Ui,
        dialog: Dialog,
        document: &Document,
        settings: &mut Settings,
        exports: &Exports,
        actions: &mut Vec<Action>,
    ) -> Option<PathBuf> {
        let mut entered = None;
        let mut close_text = "Close";
        match dialog {
            Dialog::OpenPath => {
                ui.label(theme::heading("Open a map"));
                entered = self.path_field(ui, "Path", "Open", actions);
            }
            Dialog::Games => {
                ui.label(theme::heading("Game folders"));
                game_list(ui, document, settings, actions);
                entered = self.path_field(ui, "Folder", "Add", actions);
            }
            Dialog::CopySamples => {
                ui.label(theme::heading("Copy the samples, to edit them"));
                entered = self.path_field(ui, "Folder", "Copy", actions);
            }
            Dialog::Keys => key_list(ui),
            Dialog::Welcome => {
                ui.label(theme::heading("Welcome to Portalscope"));
                if let Some(action) = super::welcome::show(ui) {
                    actions.push(action);
                    ui.close();
                }
            }
            Dialog::UnsavedChanges(action) => {
                ui.label(theme::heading("There are changes that are not saved"));
                if ui.button("Drop them and go on").clicked() {
                    actions.push(Action::DropChangesAnd(action.into()));
                    ui.close();
                }
                close_text = "Keep them";
            }
            Dialog::QuitAfterExports => {
                export_report(ui, exports, actions);
                close_text = "Keep the window open";
            }
        }
        if let Some(error) = &self.error {
            ui.colored_label(theme::WARNING, error);
        }
        if ui.button(close_text).clicked() {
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
        let mut is_entered = false;
        ui.horizontal(|ui| {
            let label = ui.label(label);
            let field = egui::TextEdit::singleline(&mut self.typed_path).desired_width(310.0);
            let field = ui.add(field).labelled_by(label.id);
            is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            let is_nothing_focused = ui.memory(|memory| memory.focused().is_none());
            if is_nothing_focused && !ui.input(|input| input.key_pressed(Key::Escape)) {
                field.request_focus();
            }
            is_entered |= ui.button(verb).clicked();
            if ui.button("Browse…").clicked() {
                actions.push(Action::Browse);
            }
        });
        if is_entered { parse_path(&self.typed_path) } else { None }
    }
}

fn parse_path(typed: &str) -> Option<PathBuf> {
    // File managers put quotes around a path that they copy.
    let typed = typed.trim().trim_matches(['"', '\'']);
    if let Some(under_home) = typed.strip_prefix("~/")
        && let Some(home) = dirs::home_dir()
    {
        return Some(home.join(under_home));
    }
    (!typed.is_empty()).then(|| typed.into())
}

/// Says why the window has not closed yet.
fn export_report(ui: &mut Ui, exports: &Exports, actions: &mut Vec<Action>) {
    if exports.is_pending() {
        ui.label(theme::heading("Finishing an export before quitting"));
        ui.label("The window closes when the files are written.");
    } else {
        ui.label(theme::heading("An export has failed"));
    }
    for failure in exports.failures() {
        ui.colored_label(theme::ERROR, failure);
    }
    if ui.button(Action::QuitWithoutExports.title()).clicked() {
        actions.push(Action::QuitWithoutExports);
        ui.close();
    }
}

fn game_list(ui: &mut Ui, document: &Document, settings: &mut Settings, actions: &mut Vec<Action>) {
    ui.label("Shaders, images and models are read from these folders and their .pk3 files. Later ones win.");
    let searched = match document.map.path() {
        Some(path) => game_folders(path, &document.game_folders, &document.recipe.game, &host::disk()),
        None => settings.games.clone(),
    };
    for folder in searched {
        ui.horizontal(|ui| {
            if !settings.games.contains(&folder) {
                ui.weak("For this map");
            } else if ui.button("Remove").clicked() {
                settings.remove_game(&folder);
                actions.push(Action::Open(document.map.clone()));
            }
            let note = if folder.is_dir() { "" } else { " (missing)" };
            let text = RichText::new(format!("{}{note}", folder.display())).monospace();
            ui.add(egui::Label::new(text).truncate());
        });
    }
    ui.separator();
}

fn key_list(ui: &mut Ui) {
    ui.label(theme::heading("Keys"));
    let mut rows = Vec::new();
    for (keys, meaning) in controls::HELP {
        rows.push((keys.to_owned(), meaning.to_owned()));
    }
    for (keys, action) in SHORTCUTS {
        rows.push((ui.format_shortcut(keys), action.title().into_owned()));
    }
    for (keys, meaning) in classroom::KEYS {
        rows.push((keys.to_owned(), meaning.to_owned()));
    }
    let rows_per_column = rows.len().div_ceil(KEY_LIST_COLUMNS);
    ui.set_width(KEY_LIST_WIDTH);
    ui.columns(KEY_LIST_COLUMNS, |columns| {
        for (column, rows) in rows.chunks(rows_per_column).enumerate() {
            egui::Grid::new(("keys", column)).min_row_height(14.0).show(&mut columns[column], |ui| {
                for (keys, meaning) in rows {
                    ui.weak(keys);
                    ui.label(meaning);
                    ui.end_row();
                }
            });
        }
    });
}

/// Leaves alone any file that is already there, and returns the first map.
fn copy_samples(folder: &Path) -> Result<PathBuf, String> {
    for (name, bytes) in sample_files() {
        if !folder.join(&name).exists() {
            host::write_file(&folder.join(name), bytes).map_err(|error| error.to_string())?;
        }
    }
    Ok(folder.join(format!("maps/{}.map", SAMPLES[0].name)))
}
