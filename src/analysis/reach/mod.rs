//! Where a player's or a spectator's eye can get to.
//!
//! The map is sampled in upright columns. In each, the obstacles, grown by the player's box, leave
//! spans of heights at which the player's origin is free. Moving is then a flood from span to
//! neighbouring span, which carries how high the player can still be.

mod columns;
mod transport;

use std::collections::VecDeque;

use glam::{DVec3, IVec2};

use self::columns::{Columns, Span, SpanRef};
use self::transport::{Transport, teleport_destinations};
use crate::game::{Class, Parms, Player};
use crate::geometry::Bounds;
use crate::progress::{Cancelled, Progress};
use crate::world::{Entity, Geometry};

/// A player touches a trigger from this much further to its side than half their width.
const TOUCH_MARGIN: f64 = 1.0;

/// [`Reach::eyes_in`] gives eyes this many units apart in height, or further apart in a tall span.
const EYE_SPACING: f64 = 16.0;
const MAX_EYE_STEPS: f64 = 16.0;
const NEIGHBOURS: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Viewer {
    /// Walks, jumps, swims and rides from the spawn points, and is stopped by player clip.
    Player,
    /// Flies, and is stopped only by solid.
    Spectator,
}

pub struct Reach {
    columns: Columns,
    /// For each span, the heights of origin that are reached, if any are.
    reached: Vec<Option<Reached>>,
}

#[derive(Clone, Copy)]
struct Reached {
    bottom: f32,
    top: f32,
}

/// A player in the air, or about to jump.
#[derive(Clone, Copy)]
struct Jump {
    column: IVec2,
    span: usize,
    /// The height of the top of the arc.
    peak: f64,
    /// How far the player has travelled since the peak. It is negative on the way up.
    past_peak: f64,
}

impl Jump {
    fn height(&self, player: &Player) -> f64 {
        self.peak - player.gravity / 2.0 * (self.past_peak.max(0.0) / player.top_speed).powi(2)
    }
}

impl Reach {
    pub fn of(viewer: Viewer, geometry: &Geometry, progress: &Progress) -> Result<Self, Cancelled> {
        let blocking = match viewer {
            Viewer::Player => Parms::SOLID | Parms::PLAYER_CLIP,
            Viewer::Spectator => Parms::SOLID,
        };
        let columns = Columns::new(geometry, blocking, progress)?;
        let mut reach = Self { reached: vec![None; columns.spans.len()], columns };
        match viewer {
            Viewer::Player => reach.walk(geometry, progress)?,
            Viewer::Spectator => reach.fly(geometry),
        }
        Ok(reach)
    }

    fn fly(&mut self, geometry: &Geometry) {
        // Spectators follow players wherever those go. With no spawn point, any entity will do.
        let no_spawns = geometry.spawn_origins().next().is_none();
        let starts = geometry.entities[1..]
            .iter()
            .filter(|Entity { keys, .. }| {
                no_spawns || keys.class.is_spawn() || keys.class == Class::Intermission
            })
            .chain(teleport_destinations(geometry))
            .filter(|entity| entity.model.is_none());
        let mut waiting: Vec<SpanRef> =
            starts.filter_map(|entity| self.columns.span_near(entity.keys.origin)).collect();
        while let Some(SpanRef { column, span }) = waiting.pop() {
            if self.reached[span].is_some() {
                continue;
            }
            let Span { low, high, .. } = self.columns.spans[span];
            self.reached[span] = Some(Reached { bottom: low, top: high });
            for column in NEIGHBOURS.map(|step| column + step) {
                for span in self.columns.spans_of(column) {
                    if self.reached[span].is_none()
                        && self.columns.spans[span].overlaps(low.into(), high.into())
                    {
                        waiting.push(SpanRef { column, span });
                    }
                }
            }
        }
    }

    fn walk(&mut self, geometry: &Geometry, progress: &Progress) -> Result<(), Cancelled> {
        let player = self.columns.player;
        let mut transport = Transport::new(geometry);
        // For each span, the highest footing that has been jumped from.
        let mut jumped_from = vec![f64::NEG_INFINITY; self.reached.len()];
        let mut starts: Vec<DVec3> = geometry.spawn_origins().collect();
        while !starts.is_empty() {
            let mut waiting = VecDeque::new();
            for origin in starts {
                if let Some(SpanRef { column, span }) = self.columns.span_near(origin) {
                    waiting.push_back(Jump { column, span, peak: origin.z, past_peak: 0.0 });
                }
            }
            while let Some(jump) = waiting.pop_front() {
                let span = self.columns.spans[jump.span];
                let height = jump.height(&player).clamp(span.low.into(), span.high.into());
                let origin = self.columns.center(jump.column).extend(height);
                let death = transport.death_height(origin, span.low.into());
                let bottom = death.unwrap_or(span.low.into());
                let floor = (span.standable && death.is_none()).then_some(bottom);
                if let Some(footing) = transport.lifted_height(origin, bottom).or(floor)
                    && footing > jumped_from[jump.span]
                {
                    jumped_from[jump.span] = footing;
                    let next =
                        Jump { peak: footing + player.jump_height, past_peak: -player.jump_run_up, ..jump };
                    self.advance(next, bottom, &mut waiting);
                }
                if self.reached[jump.span]
                    .is_none_or(|reached| height > f64::from(reached.top) + player.step_height)
                {
                    self.advance(jump, bottom, &mut waiting);
                }
            }
            progress.check()?;
            starts = transport.fire_triggers(|bounds| self.touches(bounds));
        }
        Ok(())
    }

    /// Records a jump's span as reached down to `bottom`, and queues the spans that the jump leads to.
    fn advance(&mut self, jump: Jump, bottom: f64, waiting: &mut VecDeque<Jump>) {
        let player = self.columns.player;
        let ceiling = f64::from(self.columns.spans[jump.span].high);
        let mut top = jump.height(&player).min(ceiling).max(bottom) as f32;
        if let Some(known) = self.reached[jump.span] {
            top = top.max(known.top);
        }
        self.reached[jump.span] = Some(Reached { bottom: bottom as f32, top });

        let past_peak = jump.past_peak + self.columns.spacing;
        let next_height = Jump { past_peak, ..jump }.height(&player);
        // Off a slope too steep to stand on, the only way is down.
        let highest = (next_height + player.step_height).min(ceiling).max(bottom);
        // A low ceiling takes the rest of the jump away.
        let peak = jump.peak - (next_height - ceiling).max(0.0);
        for column in NEIGHBOURS.map(|step| jump.column + step) {
            for span in self.columns.spans_of(column) {
                if self.columns.spans[span].overlaps(bottom, highest) {
                    waiting.push_back(Jump { column, span, peak, past_peak });
                }
            }
        }
    }

    /// Whether a player's box can touch a box.
    fn touches(&self, bounds: Bounds) -> bool {
        let player = self.columns.player;
        let low = bounds.min.z - player.max.z;
        let high = bounds.max.z - player.min.z;
        self.columns
            .within(bounds.grown(player.max.x + TOUCH_MARGIN))
            .flat_map(|column| self.columns.spans_of(column))
            .filter_map(|span| self.reached[span])
            .any(|reached| f64::from(reached.bottom) <= high && low <= f64::from(reached.top))
    }

    /// The lowest and highest eye in each span of a column that is reached.
    fn eye_heights(&self, column: IVec2) -> impl Iterator<Item = (f64, f64)> {
        self.columns.spans_of(column).filter_map(|span| {
            let reached = self.reached[span]?;
            let top = f64::from(reached.top);
            let ceiling = f64::from(self.columns.spans[span].high);
            let player = &self.columns.player;
            let standing = top.min(ceiling - (player.max.z - player.crouched_top)) + player.eye_height;
            let lowest = f64::from(reached.bottom) + player.crouched_eye_height;
            Some((lowest, standing.max(top + player.crouched_eye_height)))
        })
    }

    /// The eye that is level with a point and in its column, if an eye can be there.
    pub fn eye_near(&self, point: DVec3) -> Option<DVec3> {
        let column = self.columns.column_of(point);
        let is_reached = self.eye_heights(column).any(|(low, high)| (low..=high).contains(&point.z));
        is_reached.then(|| self.columns.center(column).extend(point.z))
    }

    /// In every span that is reached, the eye at standing height and the highest eye.
    pub fn eyes(&self) -> impl Iterator<Item = DVec3> {
        self.columns.within(Bounds::WORLD).flat_map(move |column| {
            let heights = self.eye_heights(column).flat_map(|(low, high)| {
                let player = &self.columns.player;
                let standing = high.min(low + player.eye_height - player.crouched_eye_height);
                [standing, high]
            });
            heights.map(move |height| self.columns.center(column).extend(height))
        })
    }

    /// Eyes in a box, in every column and at close heights.
    pub fn eyes_in(&self, bounds: Bounds) -> impl Iterator<Item = DVec3> {
        self.columns.within(bounds).flat_map(move |column| {
            self.eye_heights(column)
                .map(move |(low, high)| (low.max(bounds.min.z), high.min(bounds.max.z)))
                .filter(|(low, high)| low <= high)
                .flat_map(|(low, high)| heights_between(low, high))
                .map(move |height| self.columns.center(column).extend(height))
        })
    }

    /// The distance between neighbouring columns.
    pub fn spacing(&self) -> f64 {
        self.columns.spacing
    }
}

/// Evenly spaced heights, with both ends among them.
fn heights_between(low: f64, high: f64) -> impl Iterator<Item = f64> {
    let steps = ((high - low) / EYE_SPACING).ceil().clamp(1.0, MAX_EYE_STEPS);
    (0..=steps as u32).map(move |step| low + (high - low) * f64::from(step) / steps)
}
