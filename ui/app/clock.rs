//! The time that movers and shaders are shown at.

use crate::world::{Moment, Pose};

/// After a stall, time moves on by no more than this, so that movers do not jump.
const MAX_TICK_SECONDS: f64 = 0.25;

#[derive(Default)]
pub struct Clock {
    pub moment: Moment,
    pub is_playing: bool,
}

impl Clock {
    pub fn tick(&mut self, ctx: &egui::Context) {
        if self.is_playing {
            self.moment.time += f64::from(ctx.input(|input| input.unstable_dt)).min(MAX_TICK_SECONDS);
            ctx.request_repaint();
        }
    }

    pub fn play_or_pause(&mut self) {
        self.is_playing = !self.is_playing;
        self.moment.pose = Pose::Rest;
    }

    pub fn stop_at(&mut self, moment: Moment) {
        *self = Self { moment, is_playing: false };
    }

    /// Puts doors, lifts and buttons at the other end of their travel.
    pub fn toggle_movers(&mut self) {
        self.moment.pose = if self.moment.pose == Pose::Moved { Pose::Rest } else { Pose::Moved };
    }
}
