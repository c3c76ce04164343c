//! The 3D view, and what floats over it.

use std::sync::Arc;

use egui::{Align, Layout, Pos2, Rect, Role, Sense, UiBuilder, WidgetInfo};
use glam::{DVec2, DVec3};

use super::canvas::{Canvas, Textures};
use super::clock::Clock;
use super::controls::Controls;
use super::document::{Document, Shown};
use super::panels::top_view::TopView;
use super::panels::{banner, legend};
use super::selection::{Selection, Trace};
use super::shadow_maker::ShadowMaker;
use super::sight::Sight;
use super::vis_probe::VisProbe;
use super::what_if::WhatIf;
use super::workbench::Workbench;
use super::{Settings, theme};
use crate::assets::Level;
use crate::problem::{Problem, Source};
use crate::scene::{Camera, Vantage};
use crate::ui::render::{
    DIFFERENCE_LEGEND, DrawCounts, Drawing, Extras, Gpu, Overlay, Overlays, ShadowView, View, WHY_LEGEND,
};
use crate::world::{ClusterId, Moment};

pub struct Viewport {
    pub controls: Controls,
    /// The second is for a level of detail that is being compared.
    canvases: [Canvas; 2],
    pub workbench: Workbench,
    pub probe: VisProbe,
    pub what_if: WhatIf,
    top_view: TopView,
    selection: Option<Selection>,
    /// Whose numbers the selection has.
    level: Option<Arc<Level>>,
    /// The selection's outline, made when it is first drawn at a moment.
    highlight: Option<(Moment, Drawing)>,
    /// The height above which the map is cut away.
    cut: Option<f64>,
    pub smear: bool,
    pub clock: Clock,
    pub shadows: ShadowView,
    pub maker: Option<ShadowMaker>,
    /// The next click ends a path that starts here.
    pub tracing_from: Option<DVec3>,
}

impl Viewport {
    pub fn new(textures: &Textures, camera: Option<Camera>) -> Self {
        Self {
            controls: Controls::at(camera),
            canvases: [(); 2].map(|()| Canvas::new(textures)),
            workbench: Workbench::default(),
            probe: VisProbe::default(),
            what_if: WhatIf::default(),
            top_view: TopView::new(textures),
            selection: None,
            level: None,
            highlight: None,
            cut: None,
            smear: false,
            clock: Clock::default(),
            shadows: ShadowView::default(),
            maker: None,
            tracing_from: None,
        }
    }

    /// For another map.
    pub fn reset(&mut self, camera: Option<Camera>) {
        (self.controls, self.cut, self.clock, self.maker) =
            (Controls::at(camera), None, Clock::default(), None);
        (self.workbench, self.probe, self.what_if) = Default::default();
        self.select(None);
    }

    pub fn world_changed(&mut self, shown: &Shown) {
        self.controls.camera.get_or_insert_with(|| Camera::start(&shown.snapshot.world));
        let old = self.level.replace(shown.snapshot.level.clone());
        let carry = |own: Selection| {
            own.carried_to(&old.as_ref()?.map, shown, self.clock.moment, self.probe.areaportals)
        };
        let selection = self.selection.take().and_then(carry);
        self.maker = self.maker.take().and_then(|maker| maker.carried(carry));
        rayon::spawn(move || drop(old));
        self.select(selection);
        self.workbench.world_changed(&shown.snapshot.world);
        self.probe.world_changed();
        self.what_if.world_changed(shown);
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
        self.canvases.iter_mut().for_each(Canvas::invalidate);
    }

    pub fn show_problem(&mut self, shown: &Shown, problem: &Problem) {
        self.select(Some(Selection::Problem(problem.clone().into())));
        self.clock.stop_at(Moment::of(problem));
        self.maker = None;
        if let Some(instance) = problem.culprit.and_then(|own| shown.snapshot.world.instance(own.entity()?)) {
            let dummy =
                instance.asset.model.nodes.iter().position(|node| Some(&node.name) == problem.node.as_ref());
            self.workbench.choose(&shown.snapshot.world, instance.entity, dummy);
        }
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

    pub fn canvas(&self) -> &Canvas {
        &self.canvases[0]
    }

    pub fn has_unsaved_changes(&self) -> bool {
        self.workbench.has_unsaved_changes() || self.what_if.has_changes()
    }

    pub fn tally(&self) -> DrawCounts {
        self.canvases[0].counts
    }

    pub fn ask_why(&mut self, shown: &Shown) {
        let spot = self.probe.spot(self.controls.camera.unwrap_or_default().eye);
        let lookout = shown.scene.lookout(spot, self.probe.areaportals);
        if let Some(why) =
            lookout.and_then(|lookout| self.selection.as_ref()?.why(shown, lookout, self.clock.moment))
        {
            self.select(Some(why));
        }
    }

    /// Stands in a cluster, facing the middle of what it sees.
    pub fn go_to_cluster(&mut self, shown: &Shown, cluster: ClusterId) {
        let (world, eye) = (&shown.snapshot.world, shown.snapshot.world.middle_of(cluster));
        let seen = shown.snapshot.pvs.iter().flat_map(|pvs| pvs.seen_from(cluster));
        let toward: DVec3 =
            seen.map(|other| (world.cluster(other).bounds.center() - eye).normalize_or_zero()).sum();
        self.controls.fly_to(Camera::looking(eye, eye + toward));
    }

    fn click(&mut self, shown: &Shown, picked: Option<Selection>) {
        let world = &shown.snapshot.world;
        match (self.tracing_from, picked.as_ref().and_then(|picked| picked.point(world))) {
            (Some(from), Some(to)) => {
                self.select(Some(Selection::Trace(Trace::new(world, [from, to], false))))
            }
            (Some(_), None) => {}
            (None, _) => {
                if let Some(Selection::Surface { source: Source::Model { entity, node }, .. }) = picked {
                    self.workbench.choose(world, entity, Some(node as usize));
                }
                self.select(picked);
            }
        }
    }

    pub fn frame_selection(&mut self, shown: &Shown) {
        let now = self.controls.camera.unwrap_or_default();
        let goal = match &self.selection {
            Some(selection) => selection.viewpoint(shown, self.clock.moment, now),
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
            self.clock.tick(ui);
            let (world, moment) = (&shown.snapshot.world, self.clock.moment);
            let vantage = Vantage::of(&self.controls.camera.unwrap_or_default(), 1.0);
            let has_new_levels = self.workbench.update(world, overlays.has(Overlay::Lod), &vantage, moment);
            let has_new_tint =
                self.probe.update(ui, shown, (vantage.eye, moment), overlays.has(Overlay::Hidden));
            if self.what_if.update(ui, shown)
                | self.maker.as_mut().is_some_and(|maker| maker.update(ui, shown))
                || has_new_levels
                || has_new_tint
            {
                self.canvases.iter_mut().for_each(Canvas::invalidate);
                ui.request_repaint();
            }
            let panes = match self.workbench.boards().len() {
                1 => vec![rect],
                _ => <[Rect; 2]>::from(rect.split_left_right_at_fraction(0.5))
                    .map(|half| half.shrink2(egui::vec2(1.0, 0.0)))
                    .into(),
            };
            let camera = self.take_input(&response, &panes, shown, overlays, takes_keys);
            self.paint(ui, &panes, gpu, shown, settings);

            if shown.volumes.iter().any(|volume| volume.holds(world, moment, camera.eye)) {
                banner::warn(
                    &mut corner(ui, Layout::top_down(Align::Min)),
                    "The camera is inside a shadow volume, so the picture is brightened, as it is in the game.",
                );
            }
            let more = if matches!(self.selection, Some(Selection::Why(..))) { WHY_LEGEND } else { &[] };
            let more = [more, if self.what_if.heat().is_some() { DIFFERENCE_LEGEND } else { &[] }];
            legend::show(
                &mut corner(ui, Layout::bottom_up(Align::Min)),
                shown,
                overlays,
                self.shadows,
                &more,
            );
            let focus = overlays.has(Overlay::Lod).then(|| self.workbench.focus(world, moment)).flatten();
            if let Some(goal) = self.top_view.show(
                &mut corner(ui, Layout::bottom_up(Align::Max)),
                gpu,
                shown,
                camera,
                overlays,
                focus,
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

    /// Moves the camera, and picks what is clicked.
    fn take_input(
        &mut self,
        response: &egui::Response,
        panes: &[Rect],
        shown: &Shown,
        overlays: Overlays,
        takes_keys: bool,
    ) -> Camera {
        let (world, moment) = (&shown.snapshot.world, self.clock.moment);
        let pointer = response.hover_pos().or(response.interact_pointer_pos()).unwrap_or(panes[0].center());
        let pane = panes.iter().position(|pane| pane.contains(pointer)).unwrap_or(0);
        let showing =
            |camera: &Camera| self.workbench.boards()[pane].choose(world, &Vantage::of(camera, 1.0), moment);
        let sees_volumes =
            overlays.has(Overlay::Shadows) && self.shadows == ShadowView::Hulls && self.maker.is_none();
        let cut = self.cut.unwrap_or(f64::INFINITY);
        let sight = |camera: &Camera| Sight {
            from: camera.eye,
            direction: camera.ray(place_in(panes[pane], pointer)),
            cut,
            moment,
            sees_volumes,
            showing: &[],
        };
        self.controls.update(response, takes_keys, |camera| {
            let reach = || camera.eye.distance(world.bounds().center()).max(512.0 * camera.scale);
            let hit = Sight { showing: &showing(camera), ..sight(camera) }.hit(shown);
            hit.map_or_else(|| camera.eye + sight(camera).direction * reach(), |hit| hit.at)
        });
        let camera = self.controls.camera.unwrap_or_default();
        if response.clicked() {
            let picked = Sight { showing: &showing(&camera), ..sight(&camera) }.pick(shown, overlays);
            self.click(shown, picked);
            response.ctx.request_repaint();
        }
        camera
    }

    fn paint(&mut self, ui: &egui::Ui, panes: &[Rect], gpu: &Gpu, shown: &Shown, settings: &Settings) {
        let (camera, moment, overlays) =
            (self.controls.camera.unwrap_or_default(), self.clock.moment, settings.overlays());
        self.highlight.take_if(|(drawn, _)| *drawn != moment);
        let is_plain = self.maker.is_none() && !self.is_tuning(overlays);
        let highlight = self.selection.as_ref().filter(|_| is_plain).map(|selection| {
            &self.highlight.get_or_insert_with(|| (moment, selection.sketch(shown, moment).finish())).1
        });
        for (place, (&pane, canvas)) in panes.iter().zip(&mut self.canvases).enumerate() {
            let preview = self.maker.as_ref().and_then(ShadowMaker::preview);
            let extras = Extras {
                lod: self.workbench.boards().get(place),
                preview,
                hidden: self.probe.drawing(),
                highlight,
                difference: self.what_if.heat(),
            };
            canvas.paint(ui, pane, gpu, shown, extras, |target| View {
                // With its roofs cut off, one sees more of a map than its PVS allows for.
                vis_from: self
                    .probe
                    .locked
                    .or(self.cut.is_none().then_some(camera.eye))
                    .filter(|_| !self.probe.is_off),
                areaportals: self.probe.areaportals,
                cut: self.cut,
                moment,
                overlays,
                shadows: self.shadows,
                tints_levels: self.workbench.tints_levels,
                container: self.workbench.chosen(),
                smear: self.smear,
                brighten: settings.brighten,
                pixels_per_point: ui.pixels_per_point(),
                ..View::new(&camera, target)
            });
            if let Some(level) = self.workbench.held_levels()[place] {
                banner::caption(ui, pane, &format!("Level {} at any distance", level + 1));
            }
        }
    }

    /// Whether the side panel is the LOD workbench.
    pub fn is_tuning(&self, overlays: Overlays) -> bool {
        overlays.has(Overlay::Lod)
            && self.workbench.chosen().is_some()
            && matches!(self.selection, None | Some(Selection::Surface { source: Source::Model { .. }, .. }))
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
pub fn place_in(rect: Rect, position: Pos2) -> DVec2 {
    let offset = (position - rect.center()) * 2.0 / rect.width();
    DVec2::new(offset.x.into(), (-offset.y).into())
}
