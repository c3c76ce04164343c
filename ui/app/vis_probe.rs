//! The switches that change what vis lets through, and the search for triangles that are drawn but hidden.

use glam::DVec3;

use super::document::Shown;
use super::job::Job;
use crate::geometry::Bounds;
use crate::scene::Areaportals;
use crate::ui::render::{Color, Drawing, Sketch};
use crate::world::Moment;

/// Half the side, in units, of the box that marks where the PVS is locked.
const LOCK_MARKER_RADIUS: f64 = 3.0;
/// In points.
const LOCK_MARKER_LINE_WIDTH: f32 = 3.0;

#[derive(Default)]
pub struct VisProbe {
    /// The place whose PVS is drawn, wherever the camera goes.
    pub locked_at: Option<DVec3>,
    pub is_vis_off: bool,
    pub areaportals: Areaportals,
    job: Job<Query, Marks>,
}

#[derive(Clone, Copy, PartialEq)]
struct Query {
    origin: DVec3,
    moment: Moment,
    areaportals: Areaportals,
    tints_hidden: bool,
    marks_origin: bool,
}

struct Marks {
    drawing: Drawing,
    hidden_triangles: Option<usize>,
}

impl Query {
    fn run(self, shown: &Shown) -> Marks {
        let geometry = &shown.snapshot.geometry;
        let (mut sketch, hidden_triangles) = if self.tints_hidden {
            let (sketch, count) =
                shown.scene.hidden_from(&shown.scenery, self.origin, self.moment, self.areaportals);
            (sketch, Some(count))
        } else {
            (Sketch::default(), None)
        };
        sketch.attach_to(geometry, &geometry.models[0]);
        if self.marks_origin {
            for face in Bounds::point(self.origin).grown(LOCK_MARKER_RADIUS).faces() {
                sketch.line_around(&face, Color::WHITE, LOCK_MARKER_LINE_WIDTH);
            }
        }
        Marks { drawing: sketch.finish(), hidden_triangles }
    }
}

impl VisProbe {
    pub fn is_in_use(&self) -> bool {
        self.locked_at.is_some() || self.is_vis_off || self.areaportals != Areaportals::default()
    }

    /// The place whose PVS is drawn while the camera is at `eye`.
    pub fn pvs_origin(&self, eye: DVec3) -> DVec3 {
        self.locked_at.unwrap_or(eye)
    }

    pub fn toggle_lock(&mut self, eye: DVec3) {
        self.locked_at = if self.locked_at.is_some() { None } else { Some(eye) };
    }

    pub fn world_changed(&mut self) {
        self.job = Job::default();
    }

    /// To be called every frame. Returns whether the drawing has changed.
    pub fn update(
        &mut self,
        ctx: &egui::Context,
        shown: &Shown,
        eye: DVec3,
        moment: Moment,
        tints_hidden: bool,
    ) -> bool {
        let marks_origin = self.locked_at.is_some();
        if !tints_hidden && !marks_origin {
            let had_drawing = self.job.answer.is_some();
            self.job = Job::default();
            return had_drawing;
        }
        let origin = self.pvs_origin(eye);
        let query = Query { origin, moment, areaportals: self.areaportals, tints_hidden, marks_origin };
        self.job.ask(ctx, query, || {
            let shown = shown.clone();
            move || query.run(&shown)
        })
    }

    pub fn drawing(&self) -> Option<&Drawing> {
        self.job.answer.as_ref().map(|marks| &marks.drawing)
    }

    pub fn hidden_triangles(&self) -> Option<usize> {
        self.job.answer.as_ref()?.hidden_triangles
    }
}
