//! What each action does.

use super::action::Action;
use super::classroom::Classroom;
use super::selection::{self, Selection};
use super::shadow_maker::ShadowMaker;
use super::{App, what_if};
use crate::scene::Camera;
use crate::ui::render::Overlay;
use crate::world::Pose;

impl App {
    pub(super) fn act(&mut self, action: Action, ctx: &egui::Context) {
        let shown = self.document.shown.as_ref();
        match action {
            Action::Open(ref map) if *map != self.document.map && self.viewport.has_unsaved_changes() => {
                self.dialogs.confirm(action)
            }
            Action::Anyway(action) => {
                (self.viewport.workbench, self.viewport.what_if) = Default::default();
                self.act(*action, ctx);
            }
            Action::Open(map) => self.open(map, ctx),
            Action::Welcome => self.dialogs.welcome(),
            Action::WriteCompiled => self.exports.compiled(),
            Action::Screenshot => {
                let picture = self.viewport.canvas().read(&self.gpu);
                picture.into_iter().for_each(|picture| self.exports.screenshot(&self.document.map, picture));
            }
            Action::AddBookmark => {
                let camera = self.camera();
                self.settings.change_bookmarks(&self.document.map, |all| all.extend(camera));
            }
            Action::RemoveBookmark(place) => {
                let camera = self.settings.bookmarks(&self.document.map).get(place).copied();
                self.settings
                    .change_bookmarks(&self.document.map, |all| all.retain(|own| Some(*own) != camera))
            }
            Action::NextBookmark => self.act(Action::GoToBookmark(self.bookmark + 1), ctx),
            Action::GoToBookmark(place) => {
                let all = self.settings.bookmarks(&self.document.map);
                self.bookmark = place % all.len().max(1);
                all.get(self.bookmark).into_iter().for_each(|&camera| self.viewport.controls.fly_to(camera));
            }
            Action::Browse => self.dialogs.browse(ctx, self.document.map.path()),
            Action::TypePath => self.dialogs.ask_for_path(),
            Action::EditGames => self.dialogs.edit_games(),
            Action::CopySamples => self.dialogs.ask_where_to_copy_samples(),
            Action::ShowKeys => self.dialogs.show_keys(),
            Action::Recompile => self.document.worker.recompile(),
            Action::Cancel => self.document.worker.cancel(),
            Action::Quit => ctx.send_viewport_cmd(egui::ViewportCommand::Close),
            Action::Toggle(overlay) => {
                self.settings.toggle(overlay);
                self.settings.save();
            }
            Action::Brighten => self.settings.brighten = !self.settings.brighten,
            Action::FlyAlong => self.viewport.fly_along_selection(),
            Action::Smear => self.viewport.smear = !self.viewport.smear,
            Action::MoveMovers => {
                let pose = &mut self.viewport.clock.moment.pose;
                *pose = if *pose == Pose::Moved { Pose::Rest } else { Pose::Moved };
            }
            Action::Teach(None) | Action::WhatIf if !shown.is_some_and(|own| own.snapshot.has_source()) => {}
            Action::Teach(lesson) => {
                let is_presenting = self.classroom.as_ref().is_some_and(|own| own.is_presenting);
                self.classroom.insert(Classroom::new(&self.textures, lesson)).is_presenting = is_presenting;
            }
            Action::LeaveClass => self.classroom = None,
            Action::WhatIf => self.viewport.what_if.is_open ^= true,
            Action::Try(changes) => self.viewport.what_if.add(&changes, &self.document),
            Action::FlipDetail => {
                let flipped =
                    shown.and_then(|shown| what_if::flip(shown, self.viewport.selection()?.brush()?));
                flipped.into_iter().for_each(|changes| self.act(Action::Try(changes), ctx));
            }
            Action::ShowBrush(id) => {
                self.viewport.select(Some(Selection::Brush(id)));
                self.act(Action::FrameSelection, ctx);
            }
            Action::Undo | Action::Redo if self.viewport.what_if.is_open => {
                self.viewport.what_if.step(action == Action::Undo)
            }
            Action::Undo | Action::Redo => shown.into_iter().for_each(|shown| {
                self.viewport.workbench.step(&shown.snapshot.world, action == Action::Undo)
            }),
            Action::LockPvs => {
                self.viewport.probe.locked =
                    self.camera().filter(|_| self.viewport.probe.locked.is_none()).map(|camera| camera.eye)
            }
            Action::SwitchVisOff => self.viewport.probe.is_off = !self.viewport.probe.is_off,
            Action::SetAreaportals(areaportals) => self.viewport.probe.areaportals = areaportals,
            Action::BestTree => {
                self.settings.best_tree = !self.settings.best_tree;
                self.open(self.document.map.clone(), ctx);
            }
            Action::Fullbright => {
                self.settings.fullbright = !self.settings.fullbright;
                self.open(self.document.map.clone(), ctx);
            }
            Action::SetLight(quality) => {
                (self.settings.light, self.settings.fullbright) = (quality, false);
                self.open(self.document.map.clone(), ctx);
            }
            Action::LookAt(place) => self
                .camera()
                .into_iter()
                .for_each(|now| self.viewport.controls.fly_to(Camera::looking(now.eye, place))),
            Action::AskWhy => shown.into_iter().for_each(|shown| self.viewport.ask_why(shown)),
            Action::GoToCluster(cluster) => {
                shown.into_iter().for_each(|shown| self.viewport.go_to_cluster(shown, cluster))
            }
            Action::StandAtSightLine => {
                if let Some(&[start, end]) = self.viewport.selection().and_then(Selection::path) {
                    self.viewport.controls.fly_to(Camera::looking(start, end));
                }
            }
            Action::Play => self.viewport.clock.play_or_pause(),
            Action::StopAt(moment) => self.viewport.clock.stop_at(moment),
            Action::ViewShadows(view) => {
                // Choosing the view that is on goes back to the game's own picture.
                if view == self.viewport.shadows || !self.settings.overlays().has(Overlay::Shadows) {
                    self.settings.toggle(Overlay::Shadows);
                }
                self.viewport.shadows = view;
            }
            Action::MakeShadow => {
                self.viewport.maker = self.viewport.selection().cloned().map(ShadowMaker::new)
            }
            Action::StartTrace => {
                self.viewport.tracing_from =
                    shown.and_then(|shown| self.viewport.selection()?.point(&shown.snapshot.world))
            }
            Action::ShutAreaportals => {
                shown.into_iter().for_each(|shown| self.viewport.toggle_areaportals(shown))
            }
            Action::SetIntended(intended) => self.set_intended(intended),
            Action::Deselect => {
                self.viewport.maker = None;
                self.viewport.select(None);
            }
            Action::FrameSelection => {
                shown.into_iter().for_each(|shown| self.viewport.frame_selection(shown))
            }
            Action::GoToStart => shown
                .into_iter()
                .for_each(|shown| self.viewport.controls.fly_to(Camera::start(&shown.snapshot.world))),
            Action::GoToOverview => shown.into_iter().for_each(|shown| {
                self.viewport.controls.fly_to(Camera::overview(shown.snapshot.world.bounds()))
            }),
            Action::NextProblem | Action::PreviousProblem => {
                let next =
                    self.problems.step(self.viewport.selected_problem(), action == Action::NextProblem);
                next.into_iter().for_each(|index| self.act(Action::ShowProblem(index), ctx));
            }
            Action::ShowProblem(index) => {
                let Some(shown) = shown else { return };
                let Some(problem) = shown.problems.get(index) else { return };
                if let Some(overlay) = Overlay::showing(problem.code)
                    && !self.settings.overlays().has(overlay)
                {
                    self.settings.toggle(overlay);
                }
                self.viewport.show_problem(shown, problem);
            }
        }
    }

    fn set_intended(&mut self, intended: bool) {
        let (Some(shown), Some(problem), Some(map)) =
            (&self.document.shown, self.viewport.selected_problem(), self.document.map.path())
        else {
            return;
        };
        let marks: Vec<String> = selection::row_of(problem, &shown.problems)
            .into_iter()
            .filter_map(|member| member.mark.clone())
            .collect();
        match crate::edit::set_intended(map, &marks, intended) {
            Ok(()) => self.document.worker.recompile(),
            Err(problem) => self.viewport.select(Some(Selection::Problem(problem))),
        }
    }
}
