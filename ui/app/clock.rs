//! The time that movers and shaders are shown at.

use crate::world::{Moment, Pose};

#[derive(Default)]
pub struct Clock {
    pub moment: Moment,
    pub is_playing: bool,
}

impl Clock {
    pub fn tick(&mut self, ctx: &egui::Context) {
        if self.is_playing {
            self.moment.time += f64::from(ctx.input(|input| input.unstable_dt)).min(0.25);
            ctx.request_repaint();
        }
    }

    pub fn play_or_pause(&mut self) {
        (self.is_playing, self.moment.pose) = (!self.is_playing, Pose::Rest);
    }

    pub fn stop_at(&mut self, moment: Moment) {
        *self = Self { moment, is_playing: false };
    }
}
