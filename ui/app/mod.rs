//! The window.

mod action;
mod acts;
mod canvas;
mod classroom;
mod clock;
mod controls;
mod document;
mod exports;
mod fault;
mod job;
mod panels;
mod same;
mod selection;
mod settings;
mod shadow_maker;
mod sight;
mod theme;
mod viewport;
mod vis_probe;
mod what_if;
mod workbench;

use std::path::PathBuf;

use egui::Panel;

pub use classroom::Slides;
pub use document::{Document, Status};
pub use job::Job;
pub use same::Same;
pub use settings::Settings;

use self::action::{Action, SHORTCUTS};
use self::canvas::Textures;
use self::classroom::Classroom;
use self::exports::Exports;
use self::panels::cost_table::CostTable;
use self::panels::dialogs::Dialogs;
use self::panels::lights::LightList;
use self::panels::problems::ProblemList;
use self::viewport::Viewport;
use super::render::{Gpu, Overlay};
use crate::assets::{Kind, MapFile, SAMPLES, game_folders};
use crate::problem::{Code, Fallible, Problem};
use crate::scene::Camera;
use crate::worker::Snapshot;

/// Opens the window, and returns when it is closed.
pub fn run(map: Option<MapFile>, games: Vec<PathBuf>, best_tree: bool) -> Fallible<()> {
    if let Some(file) = map.as_ref().and_then(MapFile::path).filter(|file| !file.is_file()) {
        return Err(Problem::error(
            Code::File,
            format!("There is no file or command called {}", file.display()),
        )
        .fix("See `portalscope --help`.")
        .into());
    }
    let viewport = egui::ViewportBuilder::default()
        .with_app_id("portalscope")
        .with_inner_size([1280.0, 720.0])
        .with_min_inner_size([1100.0, 520.0]);
    let mut settings =
        Settings::load(dirs::config_dir().map(|folder| folder.join("portalscope/settings.json")));
    settings.best_tree |= best_tree;
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    eframe::run_native(
        "Portalscope",
        options,
        Box::new(|context| {
            Ok(Box::new(App::new(context, map.and_then(|map| map.location()), games, settings)))
        }),
    )
    .map_err(|error| {
        // Its text begins with a place in winit's source.
        let cause = error.to_string();
        let cause = cause
            .rsplit_once(".rs:")
            .and_then(|(_, rest)| rest.split_once(": "))
            .map_or(&*cause, |own| own.1);
        let problem = Problem::error(Code::Graphics, format!("The window cannot be opened: {cause}"));
        problem
            .fix(format!(
                "It needs a desktop; `compile`, `check`, `info` and `render` do not. {}",
                Gpu::ADVICE
            ))
            .into()
    })
}

pub struct App {
    settings: Settings,
    /// From the command line. They are not remembered.
    given_games: Vec<PathBuf>,
    document: Document,
    viewport: Viewport,
    problems: ProblemList,
    costs: CostTable,
    lights: LightList,
    dialogs: Dialogs,
    /// It takes the place of all but the menus.
    classroom: Option<Classroom>,
    textures: Textures,
    exports: Exports,
    /// The one that was last gone to.
    bookmark: usize,
    /// Dropped last, when the workers have been told to stop.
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
            viewport: Viewport::new(&state.renderer, settings.camera(&map)),
            problems: ProblemList::default(),
            costs: CostTable::default(),
            lights: LightList::default(),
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

    fn open(&mut self, map: MapFile, ctx: &egui::Context) {
        self.remember();
        let mut document = Document::open(self.settings.task(map, &self.given_games), &self.gpu, ctx);
        if document.map == self.document.map {
            document.shown = self.document.shown.take();
        } else {
            self.viewport.reset(self.settings.camera(&document.map));
            self.problems = ProblemList::default();
        }
        (self.document, self.classroom) = (document, None);
    }

    /// Stores the settings, and the open map as a recent one if it could be read.
    fn remember(&mut self) {
        match self.document.map.location().zip(self.camera().filter(|_| self.document.shown.is_some())) {
            Some((path, camera)) => self.settings.note_recent(&path, camera),
            None => self.settings.save(),
        }
    }

    fn show_map(&mut self, ui: &mut egui::Ui, frame: &eframe::Frame, actions: &mut Vec<Action>) {
        let document = &self.document;
        Panel::bottom("status").show(ui, |ui| {
            panels::status::show(
                ui,
                document,
                &self.viewport,
                &self.settings,
                &mut self.exports,
                frame.info().cpu_usage,
            )
        });
        Panel::left("problems").default_size(250.0).size_range(180.0..=520.0).show(ui, |ui| {
            ui.take_available_width();
            self.problems.show(ui, document, self.viewport.selected_problem(), actions);
        });
        let overlays = self.settings.overlays();
        Panel::right("inspector").default_size(250.0).size_range(180.0..=520.0).show(ui, |ui| {
            ui.take_available_width();
            ui.add_space(6.0);
            if document.shown.as_ref().is_some_and(|shown| shown.snapshot.has_source()) {
                ui.horizontal(|ui| {
                    ui.selectable_value(&mut self.viewport.what_if.is_open, false, "Inspect");
                    ui.selectable_value(&mut self.viewport.what_if.is_open, true, "What if").on_hover_text(
                        "Try detail and hints without touching the file, and get advice (key U)",
                    );
                });
                ui.separator();
            }
            if self.viewport.what_if.is_open {
                let (selection, camera) =
                    (self.viewport.selection().cloned(), self.viewport.controls.camera.unwrap_or_default());
                return self.viewport.what_if.panel(ui, document, selection.as_ref(), camera, actions);
            }
            let game = || game_folders(document.map.path()?, &[]).pop();
            let is_tuning = self.viewport.is_tuning(overlays);
            let shows_costs = overlays.has(Overlay::Cost) && self.viewport.selection().is_none();
            match (&mut self.viewport.maker, &document.shown) {
                (Some(maker), _) => maker.show(ui, game(), actions),
                (None, Some(shown)) if is_tuning => {
                    self.viewport.workbench.panel(ui, &shown.snapshot, game().as_deref(), actions)
                }
                (None, Some(shown)) if shows_costs && let Some(costs) = &shown.scene.costs => {
                    let own = self
                        .viewport
                        .controls
                        .camera
                        .and_then(|camera| shown.snapshot.world.cluster_at(camera.eye));
                    self.costs.show(ui, costs, own, actions)
                }
                (None, _) => panels::inspector::show(ui, document, &self.viewport, &mut self.lights, actions),
            }
        });
        if let Some(shown) = &document.shown {
            Panel::bottom("tools").show(ui, |ui| {
                panels::tools::show(ui, shown, &self.viewport, &self.settings, actions);
                let Viewport { workbench, controls, clock, .. } = &mut self.viewport;
                if let Some(camera) = controls.camera.as_mut().filter(|_| overlays.has(Overlay::Lod)) {
                    workbench.range_bar(ui, &shown.snapshot.world, clock.moment, camera);
                }
            });
        }
        egui::CentralPanel::default().frame(egui::Frame::NONE).show(ui, |ui| {
            self.viewport.show(ui, &self.gpu, document, &self.settings, !self.dialogs.is_open());
        });
    }

    fn read_input(&mut self, ctx: &egui::Context, actions: &mut Vec<Action>) {
        if !ctx.egui_wants_keyboard_input() && !self.dialogs.is_open() {
            actions.extend(
                SHORTCUTS
                    .iter()
                    .filter(|(_, action)| self.classroom.is_none() || action.works_in_class())
                    .filter(|(keys, _)| ctx.input_mut(|input| input.consume_shortcut(keys)))
                    .map(|(_, action)| action.clone()),
            );
        }
        if let Some(path) =
            ctx.input(|input| input.raw.dropped_files.first().map(|file| file.path().to_owned()))
        {
            if path.is_dir() {
                self.settings.add_game(path);
                actions.extend([Action::Open(self.document.map.clone()), Action::EditGames]);
            } else {
                actions.push(Action::Open(absolute(path)));
            }
        }
    }
}

/// The recent list must hold good wherever the program is started next.
fn absolute(path: PathBuf) -> MapFile {
    MapFile::at(&std::path::absolute(&path).unwrap_or(path))
}

impl eframe::App for App {
    fn logic(&mut self, ctx: &egui::Context, _: &mut eframe::Frame) {
        if ctx.input(|input| input.viewport().close_requested()) && self.viewport.has_unsaved_changes() {
            ctx.send_viewport_cmd(egui::ViewportCommand::CancelClose);
            self.dialogs.confirm(Action::Quit);
        }
        let was_empty = self.document.shown.is_none();
        if self.document.receive(&self.gpu, ctx)
            && let Some(shown) = &self.document.shown
        {
            self.viewport.world_changed(shown);
            if was_empty {
                ctx.send_viewport_cmd(egui::ViewportCommand::Title(format!(
                    "{} – Portalscope",
                    self.document.map.title()
                )));
                // A model is opened by itself to tune it.
                if matches!(shown.snapshot.level.kind, Kind::Model)
                    && !self.settings.overlays().has(Overlay::Lod)
                {
                    self.settings.toggle(Overlay::Lod);
                }
                self.remember();
            }
        }
    }

    fn ui(&mut self, ui: &mut egui::Ui, frame: &mut eframe::Frame) {
        let mut actions = Vec::new();
        self.read_input(ui, &mut actions);
        if !self.classroom.as_ref().is_some_and(|own| own.is_presenting) {
            let is_in_class = self.classroom.is_some();
            Panel::top("menu").show(ui, |ui| {
                panels::top_bar::show(ui, &self.document, &self.settings, is_in_class, &mut actions)
            });
        }
        fault::show(ui);
        match &mut self.classroom {
            Some(classroom) => {
                // Its vis is worth waiting for, and then serves the replay too.
                let snapshot = self.document.shown.as_ref().map(|shown| &shown.snapshot);
                let is_ready = |own: &&Snapshot| {
                    own.pvs.is_some() || !matches!(self.document.status, Status::Running(_))
                };
                if !self.dialogs.is_open() {
                    classroom.take_keys(ui, &mut actions);
                }
                classroom.show(ui, &self.gpu, snapshot.filter(is_ready), &mut actions)
            }
            None => self.show_map(ui, frame, &mut actions),
        }
        self.dialogs.show(ui, &self.document, &mut self.settings, &mut actions);
        for action in actions {
            self.act(action, ui);
            ui.request_repaint();
        }
        self.document.try_out(self.viewport.what_if.trial());
        self.exports.update(ui, &self.document, self.settings.light);
    }

    fn on_exit(&mut self) {
        self.remember();
    }
}
