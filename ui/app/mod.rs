//! The window.
//!
//! [`App`] owns the open map ([`Document`]), the tools that work on it, and the 3D view, which draws what the
//! tools hand it. Panels read that state and collect [`Action`]s, which are carried out at the end of the frame.

mod action;
mod canvas;
mod classroom;
mod clock;
mod controls;
mod dispatch;
mod document;
mod exports;
mod fault;
mod job;
mod panels;
mod picking;
mod preparer;
mod selection;
mod settings;
mod shadow_maker;
mod theme;
mod tools;
mod viewport;
mod vis_probe;
mod what_if;
mod workbench;

use std::path::PathBuf;

use egui::{Panel, Rangef, ViewportCommand};

pub use classroom::Slides;
pub use document::{Document, Status};
pub use job::Job;
pub use settings::Settings;

use self::action::{Action, SHORTCUTS};
use self::canvas::Textures;
use self::classroom::Classroom;
use self::exports::Exports;
use self::panels::dialogs::Dialogs;
use self::panels::problems::ProblemList;
use self::tools::Tools;
use self::viewport::Viewport;

use super::render::{Gpu, Overlay};
use crate::assets::{LevelKind, MapFile, SAMPLES};
use crate::host;
use crate::pipeline::Recipe;
use crate::problem::Error;
use crate::scene::Camera;

/// In points, as are the widths below.
const WINDOW_SIZE: [f32; 2] = [1280.0, 720.0];
/// The menu bar needs this width.
const MIN_WINDOW_SIZE: [f32; 2] = [1100.0, 520.0];
const SIDE_PANEL_WIDTH: f32 = 250.0;
const SIDE_PANEL_WIDTHS: Rangef = Rangef { min: 180.0, max: 520.0 };

/// Opens the window, and returns when it is closed. `games` and `best_tree` hold for this run only.
pub fn run(map: Option<MapFile>, games: Vec<PathBuf>, best_tree: bool) -> Result<(), Error> {
    if let Some(file) = map.as_ref().and_then(MapFile::path)
        && !file.is_file()
    {
        let message = format!("There is no file or command called {}", file.display());
        return Err(Error::refused_with_fix(message, "See `portalscope --help`."));
    }
    let mut settings =
        Settings::load(dirs::config_dir().map(|folder| folder.join("portalscope/settings.json")));
    if best_tree {
        settings.use_best_tree_for_this_run();
    }
    let viewport = egui::ViewportBuilder::default()
        .with_app_id("portalscope")
        .with_inner_size(WINDOW_SIZE)
        .with_min_inner_size(MIN_WINDOW_SIZE);
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    let file = map.and_then(|map| map.location());
    eframe::run_native(
        "Portalscope",
        options,
        Box::new(|context| Ok(Box::new(App::new(context, file, games, settings)))),
    )
    .map_err(|error| cannot_open_window(&error))
}

fn cannot_open_window(error: &eframe::Error) -> Error {
    let text = error.to_string();
    // The text may begin with a place in winit's source, which is of no use to the user.
    let after_source_place = text.rsplit_once(".rs:").and_then(|(_, rest)| rest.split_once(": "));
    let cause = after_source_place.map_or(text.as_str(), |(_, cause)| cause);
    let fix = format!("It needs a desktop; `compile`, `check`, `info` and `render` do not. {}", Gpu::ADVICE);
    Error::Graphics { message: format!("The window cannot be opened: {cause}"), fix: Some(fix) }
}

pub struct App {
    settings: Settings,
    /// The game folders from the command line, which are not stored.
    given_games: Vec<PathBuf>,
    document: Document,
    tools: Tools,
    viewport: Viewport,
    problems: ProblemList,
    dialogs: Dialogs,
    /// While it is open, the classroom takes the place of everything but the menus.
    classroom: Option<Classroom>,
    textures: Textures,
    exports: Exports,
    /// The index of the bookmark that was last gone to.
    bookmark: usize,
    gpu: Gpu,
}

impl App {
    pub fn new(
        context: &eframe::CreationContext,
        file: Option<PathBuf>,
        given_games: Vec<PathBuf>,
        settings: Settings,
    ) -> Self {
        let state = context.wgpu_render_state.as_ref().expect("eframe is built with wgpu alone");
        let gpu = Gpu::new(&state.adapter, state.device.clone(), state.queue.clone());
        theme::apply(&context.egui_ctx);
        let mut dialogs = Dialogs::default();
        if file.is_none() && settings.is_first_run() {
            dialogs.welcome();
        }
        let map = file.map_or(MapFile::Sample(&SAMPLES[0]), absolute);
        Self {
            document: Document::open(settings.task(map.clone(), &given_games), &gpu, &context.egui_ctx),

            tools: Tools::default(),
            viewport: Viewport::new(&state.renderer, settings.camera(&map)),
            problems: ProblemList::default(),
            dialogs,
            classroom: None,
            exports: Exports::default(),
            bookmark: 0,
            textures: state.renderer.clone(),
            gpu,
            settings,
            given_games,
        }
    }

    pub fn document(&self) -> &Document {
        &self.document
    }

    pub fn camera(&self) -> Option<Camera> {
        self.viewport.controls.camera
    }

    /// Opening another map resets the tools, so the caller must first have asked about unsaved changes.
    fn open(&mut self, map: MapFile, ctx: &egui::Context) {
        self.save_settings();
        let mut document = Document::open(self.settings.task(map, &self.given_games), &self.gpu, ctx);
        if document.map == self.document.map {
            document.shown = self.document.shown.take();
        } else {
            self.viewport.reset(self.settings.camera(&document.map));
            self.tools.reset();
            self.problems = ProblemList::default();
        }
        self.document = document;

        self.classroom = None;
    }

    /// Also stores the open map as a recent one, if it could be read.
    fn save_settings(&mut self) {
        if self.document.shown.is_some()
            && let Some(path) = self.document.map.location()
            && let Some(camera) = self.camera()
        {
            self.settings.note_recent(&path, camera);
        } else {
            self.settings.save();
        }
    }

    /// Takes in the results that the compile has published since the last frame.
    fn receive_results(&mut self, ctx: &egui::Context) {
        let is_first_result = self.document.shown.is_none();
        if !self.document.receive(&self.gpu, ctx) {
            return;
        }
        let Some(shown) = &self.document.shown else { return };
        self.viewport.world_changed(shown);
        self.tools.world_changed(shown);
        if is_first_result {
            let title = format!("{} – Portalscope", self.document.map.title());
            ctx.send_viewport_cmd(ViewportCommand::Title(title));
            // A model is opened by itself to tune its levels of detail.
            if matches!(shown.snapshot.level.kind, LevelKind::Model) {
                self.settings.turn_on(Overlay::Lod);
            }
            self.save_settings();
        }
    }

    /// The settings and What if are the window's way to fill in a recipe.
    fn send_recipe(&mut self) {
        self.document.set_recipe(Recipe { trial: self.tools.what_if.trial(), ..self.settings.recipe() });
    }

    /// Keeps the window open, and says why, if closing it now would lose an edit or an export.
    fn intercept_close(&mut self, ctx: &egui::Context) {
        if !ctx.input(|input| input.viewport().close_requested()) {
            return;
        }
        if self.tools.has_unsaved_changes() {
            self.dialogs.confirm_dropping_changes(Action::Quit);
        } else if !self.exports.have_all_succeeded() {
            self.dialogs.quit_after_exports();
        } else {
            return;
        }
        ctx.send_viewport_cmd(ViewportCommand::CancelClose);
        // The dialog must be seen, even if the window was closed from the task bar.
        ctx.send_viewport_cmd(ViewportCommand::Minimized(false));
    }

    fn read_input(&mut self, ctx: &egui::Context, actions: &mut Vec<Action>) {
        if !ctx.egui_wants_keyboard_input() && !self.dialogs.is_open() {
            for (keys, action) in SHORTCUTS {
                let is_available = self.classroom.is_none() || action.works_in_classroom();
                if is_available && ctx.input_mut(|input| input.consume_shortcut(keys)) {
                    actions.push(action.clone());
                }
            }
        }
        let dropped = ctx.input(|input| input.raw.dropped_files.first().map(|file| file.path().to_owned()));
        match dropped {
            Some(folder) if folder.is_dir() => {
                self.settings.add_game(folder);
                actions.push(Action::Open(self.document.map.clone()));
                actions.push(Action::EditGames);
            }
            Some(file) => actions.push(Action::Open(absolute(file))),
            None => {}
        }
    }

    fn show_classroom(&mut self, ui: &mut egui::Ui, actions: &mut Vec<Action>) {
        let Some(classroom) = &mut self.classroom else { return };
        if !self.dialogs.is_open() {
            classroom.take_keys(ui, actions);
        }
        // The replay can reuse the compile's vis, which is worth waiting for.
        let is_compiling = matches!(self.document.status, Status::Running(_));
        let snapshot = self.document.shown.as_ref().map(|shown| &shown.snapshot);
        let snapshot = snapshot.filter(|snapshot| snapshot.pvs.is_some() || !is_compiling);
        classroom.show(ui, &self.gpu, snapshot, actions);
    }

    fn show_map(&mut self, ui: &mut egui::Ui, frame: &eframe::Frame, actions: &mut Vec<Action>) {
        let Self { document, tools, viewport, settings, .. } = self;
        let overlays = settings.overlays();
        Panel::bottom("status").show(ui, |ui| {
            let frame_seconds = frame.info().cpu_usage;
            panels::status::show(ui, document, viewport, tools, settings, &mut self.exports, frame_seconds)
        });
        Panel::left("problems").default_size(SIDE_PANEL_WIDTH).size_range(SIDE_PANEL_WIDTHS).show(ui, |ui| {
            ui.take_available_width();
            self.problems.show(ui, document, tools.selected_problem(), actions);
        });
        Panel::right("inspector").default_size(SIDE_PANEL_WIDTH).size_range(SIDE_PANEL_WIDTHS).show(
            ui,
            |ui| {
                ui.take_available_width();
                let camera = viewport.controls.camera.unwrap_or_default();
                panels::side::show(ui, document, tools, camera, overlays, actions);
            },
        );
        if let Some(shown) = &document.shown {
            Panel::bottom("tools").show(ui, |ui| {
                panels::tool_strip::show(ui, shown, tools, viewport.smear, settings, actions);
                if overlays.has(Overlay::Lod)
                    && let Some(camera) = &mut viewport.controls.camera
                {
                    tools.workbench.range_bar(ui, &shown.snapshot.geometry, tools.clock.moment, camera);
                }
            });
        }
        egui::CentralPanel::default().frame(egui::Frame::NONE).show(ui, |ui| self.show_view(ui));
    }

    fn show_view(&mut self, ui: &mut egui::Ui) {
        let response = Viewport::allocate(ui);
        if let Some(shown) = &self.document.shown {
            let camera = self.camera().unwrap_or_default();
            if self.tools.update(ui, shown, camera, self.settings.overlays()) {
                self.viewport.invalidate();
                ui.request_repaint();
            }
            let contents = self.tools.view_contents(shown, &self.settings);
            let click = self.viewport.take_input(&response, shown, &contents, !self.dialogs.is_open());
            self.viewport.draw(ui, response.rect, &self.gpu, shown, &contents);
            if let Some(click) = click {
                self.tools.click(shown, click.picked);
                ui.request_repaint();
            }
        }
        panels::banner::show(ui, response.rect, &self.document);
    }
}

/// The recent list must hold good wherever the program is started next.
fn absolute(path: PathBuf) -> MapFile {
    host::map_at(&std::path::absolute(&path).unwrap_or(path))
}

impl eframe::App for App {
    /// Unlike `ui`, this also runs while the window is hidden.
    fn logic(&mut self, ctx: &egui::Context, _: &mut eframe::Frame) {
        self.exports.update(ctx);
        if self.dialogs.is_waiting_to_quit() && self.exports.have_all_succeeded() {
            self.dialogs.close();
            ctx.send_viewport_cmd(ViewportCommand::Close);
        }
        self.intercept_close(ctx);
        self.receive_results(ctx);
    }

    fn ui(&mut self, ui: &mut egui::Ui, frame: &mut eframe::Frame) {
        let mut actions = Vec::new();
        self.read_input(ui, &mut actions);
        let is_in_classroom = self.classroom.is_some();
        if !self.classroom.as_ref().is_some_and(|classroom| classroom.is_presenting) {
            Panel::top("menu").show(ui, |ui| {
                panels::top_bar::show(ui, &self.document, &self.settings, is_in_classroom, &mut actions)
            });
        }
        fault::show(ui);
        if is_in_classroom {
            self.show_classroom(ui, &mut actions);
        } else {
            self.show_map(ui, frame, &mut actions);
        }
        self.dialogs.show(ui, &self.document, &mut self.settings, &self.exports, &mut actions);
        for action in actions {
            self.dispatch(action, ui);
            ui.request_repaint();
        }
        self.send_recipe();
        // One slow frame can hold both an edit or an export and the request to close.
        self.intercept_close(ui);
    }

    fn on_exit(&mut self) {
        self.save_settings();
    }
}
