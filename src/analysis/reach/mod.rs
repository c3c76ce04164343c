//! Where a player's or a spectator's eye can get to.
//!
//! The map is sampled in upright columns. In each, the obstacles, grown by the player's box, leave
//! spans of heights at which the player's origin is free. Moving is then a flood from span to
//! neighbouring span, which carries how high the player can still be.

mod columns;
mod rides;

use std::collections::VecDeque;

use glam::{DVec3, IVec2};

use self::columns::{Columns, Span};
use self::rides::Rides;
use crate::formats::shader::contents;
use crate::geometry::Bounds;
use crate::progress::{Cancelled, Progress};
use crate::world::{EYE_HEIGHT, Entity, GRAVITY, World};

const CROUCHED_EYE_HEIGHT: f64 = 12.0;
/// How much more headroom standing takes than crouching.
const STANDING_UP: f64 = 16.0;
const STEP: f64 = 18.0;
const JUMP: f64 = 45.0;
/// A little over a run, as players manage by strafing.
const SPEED: f64 = 400.0;
/// A jump peaks this far from where it starts.
const RUN_UP: f64 = 135.0;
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
    /// For each span, the lowest and highest origin that is reached, if any is.
    heights: Vec<Option<(f32, f32)>>,
}

/// A player in the air, or about to jump.
#[derive(Clone, Copy)]
struct Leap {
    column: IVec2,
    span: usize,
    /// The top of its arc, and how far past that it is.
    peak: f64,
    past_peak: f64,
}

impl Leap {
    fn height(&self) -> f64 {
        self.peak - GRAVITY / 2.0 * (self.past_peak.max(0.0) / SPEED).powi(2)
    }
}

impl Reach {
    pub fn of(viewer: Viewer, world: &World, progress: &Progress) -> Result<Self, Cancelled> {
        let blocking =
            if viewer == Viewer::Player { contents::SOLID | contents::PLAYER_CLIP } else { contents::SOLID };
        let columns = Columns::new(world, blocking, progress)?;
        let mut reach = Self { heights: vec![None; columns.spans.len()], columns };
        match viewer {
            Viewer::Player => reach.walk(world, progress)?,
            Viewer::Spectator => reach.fly(world),
        }
        Ok(reach)
    }

    fn fly(&mut self, world: &World) {
        // Spectators follow players wherever those go. With no spawn point, any entity will do.
        let no_spawns = world.spawn_origins().next().is_none();
        let seeds = world.entities[1..].iter().filter(|Entity { keys, .. }| {
            no_spawns || keys.is_spawn() || keys.is("info_player_intermission")
        });
        let seeds = seeds.chain(rides::destinations(world)).filter(|entity| entity.model.is_none());
        let mut waiting: Vec<(IVec2, usize)> =
            seeds.filter_map(|entity| self.columns.span_near(entity.keys.origin())).collect();
        while let Some((column, span)) = waiting.pop() {
            let Span { low, high, .. } = self.columns.spans[span];
            if self.heights[span].replace((low, high)).is_none() {
                for next in NEIGHBOURS.map(|step| column + step) {
                    let open = self.columns.at(next).filter(|&other| {
                        self.heights[other].is_none()
                            && self.columns.spans[other].meets(low.into(), high.into())
                    });
                    waiting.extend(open.map(|other| (next, other)));
                }
            }
        }
    }

    fn walk(&mut self, world: &World, progress: &Progress) -> Result<(), Cancelled> {
        let mut rides = Rides::new(world);
        // For each span, the highest footing that has been jumped from.
        let mut jumped_from = vec![f64::NEG_INFINITY; self.heights.len()];
        let mut drops: Vec<DVec3> = world.spawn_origins().collect();
        while !drops.is_empty() {
            let dropped = drops.iter().filter_map(|&origin| {
                let (column, span) = self.columns.span_near(origin)?;
                Some(Leap { column, span, peak: origin.z, past_peak: 0.0 })
            });
            let mut waiting: VecDeque<Leap> = dropped.collect();
            while let Some(leap) = waiting.pop_front() {
                let span = self.columns.spans[leap.span];
                let here = self
                    .columns
                    .center(leap.column)
                    .extend(leap.height().clamp(span.low.into(), span.high.into()));
                let death = rides.death_below(here, span.low.into());
                let bottom = death.unwrap_or(span.low.into());
                let footing =
                    rides.afloat(here, bottom).or((span.standable && death.is_none()).then_some(bottom));
                if let Some(footing) = footing.filter(|&footing| footing > jumped_from[leap.span]) {
                    jumped_from[leap.span] = footing;
                    self.go_on(
                        Leap { peak: footing + JUMP, past_peak: -RUN_UP, ..leap },
                        bottom,
                        &mut waiting,
                    );
                }
                if self.heights[leap.span].is_none_or(|(_, top)| here.z > f64::from(top) + STEP) {
                    self.go_on(leap, bottom, &mut waiting);
                }
            }
            progress.check()?;
            drops = rides.take_reached(|bounds| self.touches(bounds));
        }
        Ok(())
    }

    /// Records a leap's span as reached down to `bottom`, and queues the spans that it leads to.
    fn go_on(&mut self, leap: Leap, bottom: f64, waiting: &mut VecDeque<Leap>) {
        let high = f64::from(self.columns.spans[leap.span].high);
        let top = leap.height().min(high).max(bottom) as f32;
        self.heights[leap.span] =
            Some((bottom as f32, self.heights[leap.span].map_or(top, |known| top.max(known.1))));

        let past_peak = leap.past_peak + self.columns.spacing;
        let onward = Leap { past_peak, ..leap }.height();
        // Off a slope too steep to stand on, the only way is down.
        let ceiling = (onward + STEP).min(high).max(bottom);
        // A low ceiling takes the rest of the jump away.
        let peak = leap.peak - (onward - high).max(0.0);
        for column in NEIGHBOURS.map(|step| leap.column + step) {
            let open =
                self.columns.at(column).filter(|&span| self.columns.spans[span].meets(bottom, ceiling));
            waiting.extend(open.map(|span| Leap { column, span, peak, past_peak }));
        }
    }

    /// Whether a player's box can touch a box.
    fn touches(&self, bounds: Bounds) -> bool {
        let (low, high) = (bounds.min.z - Bounds::PLAYER.max.z, bounds.max.z - Bounds::PLAYER.min.z);
        let mut spans = self.columns.within(bounds.grown(16.0)).flat_map(|column| self.columns.at(column));
        spans.any(|span| {
            self.heights[span].is_some_and(|(bottom, top)| f64::from(bottom) <= high && low <= f64::from(top))
        })
    }

    /// The lowest and highest eye in a span that is reached.
    fn eye_heights(&self, span: usize) -> Option<(f64, f64)> {
        let (bottom, top) = self.heights[span].map(|(bottom, top)| (f64::from(bottom), f64::from(top)))?;
        let standing = top.min(f64::from(self.columns.spans[span].high) - STANDING_UP) + EYE_HEIGHT;
        Some((bottom + CROUCHED_EYE_HEIGHT, standing.max(top + CROUCHED_EYE_HEIGHT)))
    }

    /// The eye that is level with a point and in its column, if one can be there.
    pub fn eye_near(&self, point: DVec3) -> Option<DVec3> {
        let column = self.columns.column_of(point);
        let mut heights = self.columns.at(column).filter_map(|span| self.eye_heights(span));
        heights
            .any(|(low, high)| (low..=high).contains(&point.z))
            .then(|| self.columns.center(column).extend(point.z))
    }

    /// In every span that is reached, an eye at standing height and one as high as it gets.
    pub fn eyes(&self) -> impl Iterator<Item = DVec3> {
        self.columns.within(Bounds::WORLD).flat_map(move |column| {
            let heights = self.columns.at(column).filter_map(|span| self.eye_heights(span));
            heights.flat_map(move |(low, high)| {
                [high.min(low + EYE_HEIGHT - CROUCHED_EYE_HEIGHT), high]
                    .map(|z| self.columns.center(column).extend(z))
            })
        })
    }

    /// Eyes in a box, in every column and at close heights.
    pub fn eyes_in(&self, bounds: Bounds) -> impl Iterator<Item = DVec3> {
        self.columns.within(bounds).flat_map(move |column| {
            let heights = self.columns.at(column).filter_map(|span| self.eye_heights(span));
            let within = heights.map(move |(low, high)| (low.max(bounds.min.z), high.min(bounds.max.z)));
            within.filter(|(low, high)| low <= high).flat_map(move |(low, high)| {
                let steps = ((high - low) / STANDING_UP).ceil().clamp(1.0, 16.0);
                (0..=steps as u32).map(move |step| {
                    self.columns.center(column).extend(low + (high - low) * f64::from(step) / steps)
                })
            })
        })
    }

    pub fn spacing(&self) -> f64 {
        self.columns.spacing
    }
}
