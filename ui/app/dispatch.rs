//! What each action does.

use egui::ViewportCommand;

use super::action::Action;
use super::classroom::Classroom;
use super::exports::Exports;
use super::selection::{self, Selection};
use super::shadow_maker::ShadowMaker;
use super::{App, what_if};
use crate::scene::Camera;
use crate::ui::render::Overlay;

impl App {
    pub(super) fn dispatch(&mut self, action: Action, ctx: &egui::Context) {
        let has_source = self.document.shown.as_ref().is_some_and(|shown| shown.snapshot.has_source());
        match action {
            // Files and dialogs.
            Action::Open(ref map) if *map != self.document.map && self.tools.has_unsaved_changes() => {
                self.dialogs.confirm_dropping_changes(action)
            }
            Action::Open(map) => self.open(map, ctx),
            Action::DropChangesAnd(action) => {
                self.tools.drop_unsaved_changes();
                self.dispatch(*action, ctx);
            }
            Action::Quit => ctx.send_viewport_cmd(ViewportCommand::Close),
            Action::QuitWithoutExports => {
                self.exports = Exports::default();
                self.dispatch(Action::Quit, ctx);
            }
            Action::Browse => self.dialogs.browse(ctx, self.document.map.path()),
            Action::TypePath => self.dialogs.ask_for_path(),
            Action::EditGames => self.dialogs.edit_games(),
            Action::CopySamples => self.dialogs.ask_where_to_copy_samples(),
            Action::ShowKeys => self.dialogs.show_keys(),
            Action::Welcome => self.dialogs.welcome(),
            Action::WriteCompiled if self.tools.what_if.has_changes() => {
                self.exports.refuse(&self.document.map, "save or undo the changes in What if first")
            }
            Action::WriteCompiled => {
                let task = self.settings.export_task(self.document.map.clone(), &self.given_games);
                self.exports.compile(task, self.document.worker.driver());
            }
            Action::Screenshot => {
                if let Some(picture) = self.viewport.main_canvas().read(&self.gpu) {
                    self.exports.screenshot(&self.document.map, picture);
                }
            }

            // The compile and its options.
            Action::Recompile => self.document.worker.reload(),
            Action::Cancel => self.document.worker.cancel(),
            Action::ToggleBestTree => {
                self.settings.toggle_best_tree();
                self.settings.save();
            }
            Action::ToggleFullbright => {
                self.settings.fullbright = !self.settings.fullbright;
                self.settings.save();
            }
            Action::SetLight(quality) => {
                self.settings.light = quality;
                self.settings.fullbright = false;
                self.settings.save();
            }

            // The picture.
            Action::Toggle(overlay) => {
                self.settings.toggle(overlay);
                self.settings.save();
            }
            Action::ToggleBrighten => self.settings.brighten = !self.settings.brighten,
            Action::ToggleSmear => self.viewport.smear = !self.viewport.smear,
            Action::ToggleMovers => self.tools.clock.toggle_movers(),
            Action::Play => self.tools.clock.play_or_pause(),
            Action::StopAt(moment) => self.tools.clock.stop_at(moment),
            Action::ViewShadows(view) => {
                // Choosing the view that is on goes back to the game's own picture.
                if view == self.tools.shadow_view || !self.settings.overlays().has(Overlay::Shadows) {
                    self.settings.toggle(Overlay::Shadows);
                }
                self.tools.shadow_view = view;
            }
            Action::TogglePvsLock => {
                if let Some(camera) = self.camera() {
                    self.tools.vis_probe.toggle_lock(camera.eye);
                }
            }
            Action::ToggleVis => self.tools.vis_probe.is_vis_off = !self.tools.vis_probe.is_vis_off,
            Action::SetAreaportals(areaportals) => self.tools.vis_probe.areaportals = areaportals,

            // The camera.
            Action::AddBookmark => {
                if let Some(camera) = self.camera() {
                    self.settings.change_bookmarks(&self.document.map, |bookmarks| bookmarks.push(camera));
                }
            }
            Action::RemoveBookmark(index) => self.remove_bookmark(index),
            Action::NextBookmark => self.go_to_bookmark(self.bookmark + 1),
            Action::GoToBookmark(index) => self.go_to_bookmark(index),
            Action::LookAt(target) => {
                if let Some(camera) = self.camera() {
                    self.viewport.controls.fly_to(Camera::looking(camera.eye, target));
                }
            }
            Action::FlyAlong => {
                if let Some(path) = self.tools.selection().and_then(Selection::path) {
                    self.viewport.controls.fly_along(path);
                }
            }
            Action::StandOnSightLine => {
                if let Some(&[start, end]) = self.tools.selection().and_then(Selection::path) {
                    self.viewport.controls.fly_to(Camera::looking(start, end));
                }
            }
            Action::FrameSelection => self.frame_selection(),
            Action::GoToStart => {
                let Some(shown) = &self.document.shown else { return };
                self.viewport.controls.fly_to(Camera::start(&shown.snapshot.geometry));
            }
            Action::GoToOverview => {
                let Some(shown) = &self.document.shown else { return };
                self.viewport.controls.fly_to(Camera::overview(shown.snapshot.geometry.bounds()));
            }
            Action::GoToCluster(cluster) => {
                let Some(shown) = &self.document.shown else { return };
                self.viewport.go_to_cluster(shown, cluster);
            }

            // The selection.
            Action::Deselect => {
                self.tools.shadow_maker = None;
                self.tools.select(None);
            }
            Action::ShowBrush(id) => {
                self.tools.select(Some(Selection::Brush(id)));
                self.frame_selection();
            }
            Action::NextProblem | Action::PreviousProblem => {
                let is_forward = action == Action::NextProblem;
                if let Some(index) = self.problems.step(self.tools.selected_problem(), is_forward) {
                    self.show_problem(index);
                }
            }
            Action::ShowProblem(index) => self.show_problem(index),
            Action::SetIntended(intended) => self.set_intended(intended),
            Action::ExplainVisibility => {
                let Some(shown) = &self.document.shown else { return };
                self.tools.explain_visibility(shown, self.camera().unwrap_or_default().eye);
            }
            Action::StartTrace => {
                let Some(shown) = &self.document.shown else { return };
                let selection = self.tools.selection();
                self.tools.trace_start =
                    selection.and_then(|selection| selection.open_point(&shown.snapshot.geometry));
            }
            Action::ToggleTraceAreaportals => {
                let Some(shown) = &self.document.shown else { return };
                self.tools.toggle_areaportals_of_trace(shown);
            }
            Action::MakeShadow => {
                self.tools.shadow_maker = self.tools.selection().cloned().map(ShadowMaker::new)
            }

            // The classroom, What if and the workbench.
            Action::Teach(None) | Action::ToggleWhatIf if !has_source => {}
            Action::Teach(lesson) => {
                let mut classroom = Classroom::new(&self.textures, lesson);
                classroom.is_presenting = self.classroom.as_ref().is_some_and(|old| old.is_presenting);
                self.classroom = Some(classroom);
            }
            Action::LeaveClass => self.classroom = None,
            Action::ToggleWhatIf => self.tools.what_if.is_open = !self.tools.what_if.is_open,
            Action::Try(changes) => self.tools.what_if.add(&changes, &self.document),
            Action::ToggleDetail => {
                if let Some(shown) = &self.document.shown
                    && let Some(brush) = self.tools.selection().and_then(Selection::brush)
                    && let Some(changes) = what_if::toggled_detail(shown, brush)
                {
                    self.tools.what_if.add(&changes, &self.document);
                }
            }
            Action::Undo if self.tools.what_if.is_open => self.tools.what_if.undo(),
            Action::Redo if self.tools.what_if.is_open => self.tools.what_if.redo(),
            Action::Undo => {
                let Some(shown) = &self.document.shown else { return };
                self.tools.workbench.undo(&shown.snapshot.geometry);
            }
            Action::Redo => {
                let Some(shown) = &self.document.shown else { return };
                self.tools.workbench.redo(&shown.snapshot.geometry);
            }
        }
    }

    /// An index past the last bookmark wraps round to the first.
    fn go_to_bookmark(&mut self, index: usize) {
        let bookmarks = self.settings.bookmarks(&self.document.map);
        self.bookmark = index % bookmarks.len().max(1);
        if let Some(&camera) = bookmarks.get(self.bookmark) {
            self.viewport.controls.fly_to(camera);
        }
    }

    fn remove_bookmark(&mut self, index: usize) {
        let map = &self.document.map;
        // By value, since another window may have changed the stored list.
        if let Some(&removed) = self.settings.bookmarks(map).get(index) {
            self.settings.change_bookmarks(map, |bookmarks| bookmarks.retain(|camera| *camera != removed));
        }
    }

    fn frame_selection(&mut self) {
        if let Some(shown) = &self.document.shown {
            self.viewport.frame(shown, self.tools.selection(), self.tools.clock.moment);
        }
    }

    fn show_problem(&mut self, index: usize) {
        let Some(shown) = &self.document.shown else { return };
        let Some(problem) = shown.problems.get(index) else { return };
        if let Some(overlay) = Overlay::showing(problem.code) {
            self.settings.turn_on(overlay);
        }
        self.tools.select_problem(shown, problem);
        if let Some(at) = problem.at {
            self.viewport.uncover(at);
        }
        self.frame_selection();
    }

    fn set_intended(&mut self, intended: bool) {
        let Some(shown) = &self.document.shown else { return };
        let Some(problem) = self.tools.selected_problem() else { return };
        let Some(map) = self.document.map.path() else { return };
        let row = selection::row_of(problem, &shown.problems);
        let marks: Vec<String> = row.into_iter().filter_map(|member| member.mark.clone()).collect();
        match crate::host::set_intended(map, &marks, intended) {
            Ok(()) => self.document.worker.reload(),
            Err(error) => self.tools.select(Some(Selection::Problem(error.to_problem().into()))),
        }
    }
}
