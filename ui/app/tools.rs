//! The selection and the tools that work on the open map, and what they put in the 3D view.

use std::sync::Arc;

use glam::DVec3;

use super::Settings;
use super::clock::Clock;
use super::document::Shown;
use super::panels::cost_table::CostTable;
use super::panels::lights::LightList;
use super::selection::{Selection, Trace};
use super::shadow_maker::ShadowMaker;
use super::viewport::{Pane, ViewContents};
use super::vis_probe::VisProbe;
use super::what_if::WhatIf;
use super::workbench::Workbench;
use crate::assets::Level;
use crate::problem::{Problem, Source};
use crate::scene::{Camera, Vantage};
use crate::ui::render::{DIFFERENCE_LEGEND, Drawing, Extras, Overlay, Overlays, ShadowView, WHY_LEGEND};
use crate::world::Moment;

#[derive(Default)]
pub struct Tools {
    pub clock: Clock,
    pub workbench: Workbench,
    pub vis_probe: VisProbe,
    pub what_if: WhatIf,
    pub shadow_view: ShadowView,
    pub shadow_maker: Option<ShadowMaker>,
    pub lights: LightList,
    pub costs: CostTable,
    /// The next click ends a path that starts here.
    pub trace_start: Option<DVec3>,
    selection: Option<Selection>,
    /// The level whose entity and brush numbers the selection uses.
    level: Option<Arc<Level>>,
    highlight: Option<Highlight>,
    /// Since the last call of `update`.
    has_selection_changed: bool,
}

/// The selection's outline. It follows movers, so it holds for one moment only.
struct Highlight {
    moment: Moment,
    drawing: Drawing,
}

impl Tools {
    /// For another map. Only the choice of shadow view carries over.
    pub fn reset(&mut self) {
        *self = Self { shadow_view: self.shadow_view, ..Self::default() };
    }

    pub fn has_unsaved_changes(&self) -> bool {
        self.workbench.has_unsaved_changes() || self.what_if.has_changes()
    }

    pub fn drop_unsaved_changes(&mut self) {
        self.workbench = Workbench::default();
        self.what_if = WhatIf::default();
    }

    pub fn world_changed(&mut self, shown: &Shown) {
        let old_level = self.level.replace(shown.snapshot.level.clone());
        let find_again = |selection: Selection| {
            let old_map = &old_level.as_ref()?.map;
            selection.find_again(old_map, shown, self.clock.moment, self.vis_probe.areaportals)
        };
        let selection = self.selection.take().and_then(find_again);
        self.shadow_maker = self.shadow_maker.take().and_then(|maker| maker.for_new_compile(find_again));
        // Freeing a large map takes longer than a frame.
        rayon::spawn(move || drop(old_level));
        self.select(selection);
        self.workbench.world_changed(&shown.snapshot.geometry);
        self.vis_probe.world_changed();
        self.what_if.world_changed(shown);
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
        self.selection = selection;
        self.highlight = None;
        self.trace_start = None;
        self.has_selection_changed = true;
    }

    /// Also stops the clock where the problem shows, and turns the workbench to the model at fault.
    pub fn select_problem(&mut self, shown: &Shown, problem: &Problem) {
        let geometry = &shown.snapshot.geometry;
        self.select(Some(Selection::Problem(problem.clone().into())));
        self.clock.stop_at(Moment::of(problem));
        self.shadow_maker = None;
        if let Some(instance) = problem.culprit.and_then(|culprit| geometry.instance(culprit.entity()?)) {
            let nodes = &instance.asset.model.nodes;
            let dummy = nodes.iter().position(|node| Some(&node.name) == problem.node.as_ref());
            self.workbench.choose_by_node(geometry, instance.entity, dummy);
        }
    }

    /// Selects what a click in the 3D view has picked, or ends a path there.
    pub fn click(&mut self, shown: &Shown, picked: Option<Selection>) {
        let geometry = &shown.snapshot.geometry;
        if let Some(start) = self.trace_start {
            if let Some(end) = picked.and_then(|picked| picked.open_point(geometry)) {
                self.select(Some(Selection::Trace(Trace::new(geometry, [start, end], false))));
            }
            return;
        }
        if let Some(Selection::Surface { source: Source::Model { entity, node }, .. }) = picked {
            self.workbench.choose_by_node(geometry, entity, Some(node as usize));
        }
        self.select(picked);
    }

    /// Traces the selected path again, with areaportals shut if they were open, or open if they were shut.
    pub fn toggle_areaportals_of_trace(&mut self, shown: &Shown) {
        if let Some(Selection::Trace(trace)) = &self.selection {
            let trace = Trace::new(&shown.snapshot.geometry, trace.ends, !trace.areaportals_shut);
            self.select(Some(Selection::Trace(trace)));
        }
    }

    /// Replaces the selection with the reason why it is drawn from `eye`, or is not.
    pub fn explain_visibility(&mut self, shown: &Shown, eye: DVec3) {
        let origin = self.vis_probe.pvs_origin(eye);
        if let Some(query) = shown.scene.lookout(origin, self.vis_probe.areaportals)
            && let Some(selection) = &self.selection
            && let Some(explanation) = selection.explain_visibility(shown, query, self.clock.moment)
        {
            self.select(Some(explanation));
        }
    }

    /// Whether the side panel is the LOD workbench.
    pub fn shows_workbench(&self, overlays: Overlays) -> bool {
        overlays.has(Overlay::Lod)
            && self.workbench.chosen().is_some()
            && matches!(self.selection, None | Some(Selection::Surface { source: Source::Model { .. }, .. }))
    }

    /// To be called every frame, before [`Self::view_contents`]. Returns whether the picture is out of date.
    pub fn update(&mut self, ctx: &egui::Context, shown: &Shown, camera: Camera, overlays: Overlays) -> bool {
        self.clock.tick(ctx);
        let moment = self.clock.moment;
        let vantage = Vantage::of(&camera, 1.0);
        let mut has_changed = std::mem::take(&mut self.has_selection_changed);
        has_changed |=
            self.workbench.update(&shown.snapshot.geometry, overlays.has(Overlay::Lod), &vantage, moment);
        has_changed |= self.vis_probe.update(ctx, shown, camera.eye, moment, overlays.has(Overlay::Hidden));
        has_changed |= self.what_if.update(ctx, shown);
        if let Some(maker) = &mut self.shadow_maker {
            has_changed |= maker.update(ctx, shown);
        }
        self.update_highlight(shown, overlays);
        has_changed
    }

    fn update_highlight(&mut self, shown: &Shown, overlays: Overlays) {
        let moment = self.clock.moment;
        // An outline would get in the way of judging a shadow or a switch of levels by eye.
        let is_wanted = self.shadow_maker.is_none() && !self.shows_workbench(overlays);
        let is_current = self.highlight.as_ref().is_some_and(|highlight| highlight.moment == moment);
        if !is_wanted {
            self.highlight = None;
        } else if !is_current && let Some(selection) = &self.selection {
            self.highlight = Some(Highlight { moment, drawing: selection.sketch(shown, moment).finish() });
        }
    }

    /// What the 3D view is to draw this frame.
    pub fn view_contents(&self, shown: &Shown, settings: &Settings) -> ViewContents<'_> {
        let overlays = settings.overlays();
        let moment = self.clock.moment;
        let extras = Extras {
            lod: None,
            preview: self.shadow_maker.as_ref().and_then(ShadowMaker::preview),
            hidden: self.vis_probe.drawing(),
            highlight: self.highlight.as_ref().map(|highlight| &highlight.drawing),
            difference: self.what_if.heat_map(),
        };
        let mut panes = Vec::new();
        for (selector, forced_level) in self.workbench.selectors().iter().zip(self.workbench.forced_levels())
        {
            let caption = forced_level.map(|level| format!("Level {} at any distance", level + 1));
            panes.push(Pane { extras: Extras { lod: Some(selector), ..extras }, caption });
        }
        let mut legend = Vec::new();
        if matches!(self.selection, Some(Selection::Visibility(_))) {
            legend.extend(WHY_LEGEND);
        }
        if extras.difference.is_some() {
            legend.extend(DIFFERENCE_LEGEND);
        }
        let shows_hulls = overlays.has(Overlay::Shadows) && self.shadow_view == ShadowView::Hulls;
        let shows_lod = overlays.has(Overlay::Lod);
        ViewContents {
            panes,
            legend,
            moment,
            overlays,
            brighten: settings.brighten,
            shadow_view: self.shadow_view,
            picks_shadow_volumes: shows_hulls && self.shadow_maker.is_none(),
            locked_pvs: self.vis_probe.locked_at,
            is_vis_off: self.vis_probe.is_vis_off,
            areaportals: self.vis_probe.areaportals,
            tints_levels: self.workbench.tints_levels,
            container: self.workbench.chosen(),
            focus: if shows_lod { self.workbench.focus(&shown.snapshot.geometry, moment) } else { None },
        }
    }
}
