//! The switches that change what vis lets through, and the search for what it lets through in vain.

use glam::DVec3;

use super::document::Shown;
use super::job::Job;
use crate::geometry::Bounds;
use crate::scene::Areaportals;
use crate::ui::render::{Color, Drawing, Sketch};
use crate::world::Moment;

#[derive(Default)]
pub struct VisProbe {
    /// The place whose PVS is drawn, wherever the camera goes.
    pub locked: Option<DVec3>,
    pub is_off: bool,
    pub areaportals: Areaportals,
    job: Job<Asked, (Drawing, Option<usize>)>,
}

/// From where and when, and whether the tint and the lock's marker are wanted.
type Asked = (DVec3, Moment, Areaportals, [bool; 2]);

impl VisProbe {
    pub fn is_in_use(&self) -> bool {
        self.locked.is_some() || self.is_off || self.areaportals != Areaportals::default()
    }

    pub fn spot(&self, eye: DVec3) -> DVec3 {
        self.locked.unwrap_or(eye)
    }

    pub fn world_changed(&mut self) {
        self.job = Job::default();
    }

    /// To be called every frame. Returns whether its drawing has changed.
    pub fn update(
        &mut self,
        ctx: &egui::Context,
        shown: &Shown,
        (eye, moment): (DVec3, Moment),
        tints: bool,
    ) -> bool {
        let (spot, areaportals, is_locked) = (self.spot(eye), self.areaportals, self.locked.is_some());
        if !tints && !is_locked {
            return std::mem::take(&mut self.job).answer.is_some();
        }
        self.job.ask(ctx, (spot, moment, areaportals, [tints, is_locked]), || {
            let shown = shown.clone();
            move || {
                let hidden =
                    tints.then(|| shown.scene.hidden_from(&shown.scenery, spot, moment, areaportals));
                let (mut sketch, triangles) =
                    hidden.map_or((Sketch::default(), None), |(sketch, count)| (sketch, Some(count)));
                sketch.attach_to(&shown.snapshot.world, &shown.snapshot.world.models[0]);
                for face in Bounds::point(spot).grown(3.0).faces().iter().filter(|_| is_locked) {
                    sketch.line_around(face, Color::WHITE, 3.0);
                }
                (sketch.finish(), triangles)
            }
        })
    }

    pub fn drawing(&self) -> Option<&Drawing> {
        self.job.answer.as_ref().map(|(drawing, _)| drawing)
    }

    pub fn hidden_triangles(&self) -> Option<usize> {
        self.job.answer.as_ref()?.1
    }
}
