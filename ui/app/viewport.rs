//! The 3D view, and what floats over it.

use egui::{Align, Layout, Pos2, Rect, Role, Sense, UiBuilder, WidgetInfo};
use glam::{DVec2, DVec3};

use super::canvas::Canvas;
use super::controls::Controls;
use super::document::{Document, Shown};
use super::panels::top_view::TopView;
use super::panels::{banner, legend};
use super::selection::{Selection, Sight, Trace};
use super::{Settings, theme};
use crate::problem::Problem;
use crate::scene::Camera;
use crate::ui::render::{Drawing, Gpu, View};
use crate::world::Pose;

pub struct Viewport {
    pub controls: Controls,
    canvas: Canvas,
    top_view: TopView,
    selection: Option<Selection>,
    /// The selection's outline, made when it is first drawn.
    highlight: Option<Drawing>,
    /// The height above which the map is cut away.
    cut: Option<f64>,
    pub smear: bool,
    /// Whether doors and lifts are at the other end of their travel.
    pub moved: bool,
    /// The next click ends a path that starts here.
    pub tracing_from: Option<DVec3>,
}

impl Viewport {
    pub fn new(state: &egui_wgpu::RenderState, camera: Option<Camera>) -> Self {
        Self {
            controls: Controls::at(camera),
            canvas: Canvas::new(state),
            top_view: TopView::new(state),
            selection: None,
            highlight: None,
            cut: None,
            smear: false,
            moved: false,
            tracing_from: None,
        }
    }

    /// For another map.
    pub fn reset(&mut self, camera: Option<Camera>) {
        (self.controls, self.cut, self.moved) = (Controls::at(camera), None, false);
        self.select(None);
    }

    pub fn world_changed(&mut self, shown: &Shown) {
        self.controls.camera.get_or_insert_with(|| Camera::start(&shown.snapshot.world));
        let selection = self.selection.take().and_then(|selection| selection.carried_to(shown));
        self.select(selection);
        self.top_view.invalidate();
    }

    pub fn selection(&self) -> Option<&Selection> {
        self.selection.as_ref()
    }

    pub fn selected_problem(&self) -> Option<&Problem> {
        match &self.selection {
            Some(Selection::Problem(problem)) => Some(problem),
            _ => None,
        }
    }

    pub fn select(&mut self, selection: Option<Selection>) {
        (self.selection, self.highlight, self.tracing_from) = (selection, None, None);
        self.canvas.invalidate();
    }

    pub fn show_problem(&mut self, shown: &Shown, problem: &Problem) {
        self.select(Some(Selection::Problem(problem.clone().into())));
        self.moved = problem.moved;
        self.cut.take_if(|cut| problem.at.is_some_and(|at| at.z > *cut));
        self.frame_selection(shown);
    }

    pub fn fly_along_selection(&mut self) {
        if let Some(path) = self.selection.as_ref().and_then(Selection::path) {
            self.controls.fly_along(path);
        }
    }

    pub fn toggle_areaportals(&mut self, shown: &Shown) {
        if let Some(Selection::Trace(trace)) = &self.selection {
            self.select(Some(Selection::Trace(Trace::new(
                &shown.snapshot.world,
                trace.ends,
                !trace.areaportals_shut,
            ))));
        }
    }

    fn click(&mut self, shown: &Shown, picked: Option<Selection>) {
        let world = &shown.snapshot.world;
        match (self.tracing_from, picked.as_ref().and_then(|picked| picked.point(world))) {
            (Some(from), Some(to)) => {
                self.select(Some(Selection::Trace(Trace::new(world, [from, to], false))))
            }
            (Some(_), None) => {}
            (None, _) => self.select(picked),
        }
    }

    pub fn frame_selection(&mut self, shown: &Shown) {
        let now = self.controls.camera.unwrap_or_default();
        let goal = match &self.selection {
            Some(selection) => selection.viewpoint(shown, now),
            None => Some(now.framing(shown.snapshot.world.bounds())),
        };
        goal.into_iter().for_each(|goal| self.controls.fly_to(goal));
    }

    pub fn show(
        &mut self,
        ui: &mut egui::Ui,
        gpu: &Gpu,
        document: &Document,
        settings: &Settings,
        takes_keys: bool,
    ) {
        let overlays = settings.overlays();
        let (rect, response) = ui.allocate_exact_size(ui.available_size(), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "3D view"));
        let corner = |ui: &mut egui::Ui, layout| {
            ui.new_child(UiBuilder::new().max_rect(rect.shrink(10.0)).layout(layout))
        };
        if let Some(shown) = &document.shown {
            let cut = self.cut.unwrap_or(f64::from(f32::MAX));
            let pose = if self.moved { Pose::Moved } else { Pose::Built };
            let pointer = response.hover_pos().or(response.interact_pointer_pos()).unwrap_or(rect.center());
            let sight = |camera: &Camera| Sight {
                from: camera.eye,
                direction: camera.ray(place_in(rect, pointer)),
                cut,
                pose,
            };
            self.controls.update(&response, takes_keys, |camera| {
                let reach = || camera.eye.distance(shown.snapshot.world.bounds().center()).max(512.0);
                sight(camera)
                    .hit(shown)
                    .map_or_else(|| camera.eye + sight(camera).direction * reach(), |hit| hit.at)
            });
            let camera = self.controls.camera.unwrap_or_default();
            if response.clicked() {
                self.click(shown, sight(&camera).pick(shown, overlays));
                ui.request_repaint();
            }

            let highlight = self
                .selection
                .as_ref()
                .map(|selection| &*self.highlight.get_or_insert_with(|| selection.sketch(shown).finish(gpu)));
            self.canvas.paint(ui, rect, gpu, shown, highlight, |target| View {
                cut: cut as f32,
                overlays,
                pose,
                smear: self.smear,
                brighten: settings.brighten,
                pixels_per_point: ui.pixels_per_point(),
                ..View::new(&camera, target)
            });
            legend::show(&mut corner(ui, Layout::bottom_up(Align::Min)), shown, overlays);
            if let Some(goal) = self.top_view.show(
                &mut corner(ui, Layout::bottom_up(Align::Max)),
                gpu,
                shown,
                camera,
                overlays,
            ) {
                self.controls.fly_to(goal);
            }
            self.cut_slider(&mut corner(ui, Layout::top_down(Align::Max)), shown);
        }
        banner::show(
            &mut ui.new_child(UiBuilder::new().max_rect(rect.shrink2(egui::vec2(64.0, 10.0)))),
            document,
        );
    }

    fn cut_slider(&mut self, ui: &mut egui::Ui, shown: &Shown) {
        let bounds = shown.snapshot.world.bounds();
        let mut height = self.cut.unwrap_or(bounds.max.z);
        theme::floating().inner_margin(6).show(ui, |ui| {
            ui.set_width(20.0);
            ui.with_layout(Layout::top_down(Align::Center), |ui| {
                ui.spacing_mut().slider_width = 120.0;
                let label = ui.add(egui::Label::new(egui::RichText::new("Cut").small()).extend());
                let slider = ui.add(
                    egui::Slider::new(&mut height, bounds.min.z..=bounds.max.z)
                        .vertical()
                        .show_value(false)
                        .smart_aim(false),
                );
                if slider
                    .labelled_by(label.id)
                    .on_hover_text(format!(
                        "Hides what is above {height:.0}, to look into the map from above."
                    ))
                    .changed()
                {
                    self.cut = (height < bounds.max.z).then_some(height);
                }
            });
        });
    }
}

/// A position on the screen as [`Camera::ray`] wants it.
fn place_in(rect: Rect, position: Pos2) -> DVec2 {
    let offset = (position - rect.center()) * 2.0 / rect.width();
    DVec2::new(offset.x.into(), (-offset.y).into())
}
