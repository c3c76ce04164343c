//! Five guided lessons. Their answers come from compiling their maps, with the switch off and on.

use std::cmp::Ordering;
use std::sync::Arc;

use glam::DVec3;

use crate::analysis::replay::{Phase, Replay};
use crate::assets::{Files, Level, load_entry, sample_files};
use crate::formats::map::{Changes, Primitive};
use crate::game::Game;
use crate::problem::{BrushId, counted};
use crate::progress::Progress;

#[derive(Debug)]
pub struct Lesson {
    pub title: &'static str,
    /// The map is `maps/lessons/NAME.map`.
    map_name: &'static str,
    pub pages: &'static [Page],
    /// This comes after the pages.
    pub question: Page,
    /// Where the replay is once the switch is on.
    pub answer_at: Place,
    pub choices: [&'static str; 3],
    /// The label of the checkbox that changes the map.
    pub switch: &'static str,
    effect: SwitchEffect,
    /// Works out the right choice from the replays with the switch off and on.
    pub answer: fn([&Replay; 2]) -> Answer,
}

pub struct Answer {
    /// An index into [`Lesson::choices`].
    pub choice: usize,
    pub reason: String,
}

#[derive(Debug)]
pub struct Page {
    pub at: Place,
    pub text: &'static str,
    /// A point is dropped here, and goes down the tree.
    pub point: Option<DVec3>,
    /// Words that are written on the slice, and where.
    pub label: Option<(DVec3, &'static str)>,
}

/// A step of a replay, named so that it holds good if the compiler changes.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Start,
    /// The first cut that goes through a room.
    CutInside,
    /// After so many steps of a phase.
    In(Phase, usize),
    /// With so many steps of a phase left.
    BeforeEnd(Phase, usize),
}

/// What the switch does to the last so many brushes of the map.
#[derive(Clone, Copy, Debug)]
enum SwitchEffect {
    Add(usize),
    Remove(usize),
    MakeDetail(usize),
}

const fn page(at: Place, text: &'static str) -> Page {
    Page { at, text, point: None, label: None }
}

const fn labelled(page: Page, [x, y]: [f64; 2], words: &'static str) -> Page {
    Page { label: Some((DVec3::new(x, y, 0.0), words)), ..page }
}

const fn end(phase: Phase) -> Place {
    Place::BeforeEnd(phase, 0)
}

impl Place {
    pub fn steps_done(self, replay: &Replay) -> usize {
        match self {
            Self::Start => 0,
            Self::CutInside => first_cut_through_a_room(replay).unwrap_or(1),
            Self::In(phase, steps) => (replay.span(phase).start + steps).min(replay.span(phase).end) - 1,
            Self::BeforeEnd(phase, steps) => replay.span(phase).end - 1 - steps,
        }
    }
}

/// A cut that goes through a room leaves a portal on its plane. Returns the step that makes the first.
fn first_cut_through_a_room(replay: &Replay) -> Option<usize> {
    let pass = &replay.passes[0];
    let has_portal_on = |plane| replay.geometry.portals.iter().any(|portal| portal.plane == plane);
    let cuts = (0..).zip(&pass.space.tree.nodes).filter(|(_, node)| has_portal_on(node.plane));
    cuts.map(|(id, _)| pass.split_at(id)).min()
}

impl Lesson {
    /// The replays with the switch off, and on.
    pub fn replays(&self) -> [Arc<Replay>; 2] {
        let files = Files::embedded(sample_files(), &Game::quake3());
        let level = load_entry(&format!("maps/lessons/{}.map", self.map_name), files)
            .expect("the lessons are built in");
        [false, true].map(|is_on| {
            let level = self.effect.apply(level.clone(), is_on);
            Replay::record(level.into(), None, &Progress::default()).expect("nothing cancels a lesson").into()
        })
    }
}

impl SwitchEffect {
    fn apply(self, level: Level, is_on: bool) -> Level {
        let total = level.map.entities[0].primitives.len();
        match (self, is_on) {
            (Self::Add(count), false) | (Self::Remove(count), true) => level.with_brushes_edited(|map| {
                Arc::make_mut(&mut map.entities[0].primitives)[total - count..].fill(Primitive::Skipped);
            }),
            (Self::MakeDetail(count), true) => {
                let detail =
                    (total - count..total).map(|brush| (BrushId { entity: 0, brush: brush as u32 }, true));
                level.changed(&Changes { detail: detail.collect(), hints: Vec::new() })
            }
            _ => level,
        }
    }
}

fn cluster_counts(replays: [&Replay; 2]) -> [usize; 2] {
    replays.map(|replay| replay.geometry.clusters.len())
}

/// Picks from the choices "Less", "The same" and "More".
fn less_same_or_more(before: usize, after: usize) -> usize {
    match after.cmp(&before) {
        Ordering::Less => 0,
        Ordering::Equal => 1,
        Ordering::Greater => 2,
    }
}

fn drawn_triangles(replays: [&Replay; 2]) -> [usize; 2] {
    replays.map(|replay| replay.drawn_from_start().map_or(0, |cost| cost.triangles))
}

pub static LESSONS: [Lesson; 5] = [
    Lesson {
        title: "How a BSP divides space",
        map_name: "cells",
        pages: &[
            page(
                Place::Start,
                "This L-shaped room is built of solid blocks, called brushes. Their flat sides are faces. The game must find where things are in it, many times a second. To make that quick, a compiler first cuts the space into simple pieces.",
            ),
            page(
                Place::CutInside,
                "It picks a face, stretches it out, and cuts the space in two along it: a front and a back. Cuts along the floor, the ceiling and the outer walls came before this yellow one. Each cut is a disc in the tree on the right, with its two halves below it.",
            ),
            page(
                end(Phase::Split),
                "Each half is cut again, until no piece has a face inside it. Those last pieces are called leaves, and are the squares in the tree. Most are above, below or outside the room. The whole is a binary space partition: a BSP. Point at any disc or square to see its piece.",
            ),
            page(
                end(Phase::Fill),
                "No face runs through a leaf, so each one is all wall or all air. The inside of the room came out as two leaves of air, since one piece can never go round a corner.",
            ),
            Page {
                point: Some(DVec3::new(150.0, -100.0, 90.0)),
                ..page(
                    end(Phase::Fill),
                    "To find a point, start at the top of the tree and ask at each cut: front or back? The white line is the way that this point goes. Click in the middle view to drop another.",
                )
            },
        ],
        question: page(
            end(Phase::Rebuild),
            "Last, the compiler fills in the outside and builds a smaller tree for the room alone. Its two leaves of air get numbers, and are called clusters. How many will there be if a square pillar stands in it?",
        ),
        answer_at: end(Phase::Rebuild),
        choices: ["Still 2", "3", "More than 3"],
        switch: "Add the pillar",
        effect: SwitchEffect::Add(1),
        answer: |replays| {
            let [_, after] = cluster_counts(replays);
            Answer {
                choice: after.clamp(2, 4) - 2,
                reason: format!(
                    "There are {after}. Each face of the pillar is stretched into a cut, and a cut runs on until it meets an earlier one."
                ),
            }
        },
    },
    Lesson {
        title: "Portals and leaks",
        map_name: "leak",
        pages: &[
            page(
                end(Phase::Fill),
                "The compiler has cut these two rooms into pieces, called leaves, and knows which are solid and which are air. But there is air outside the walls too. Which air is the inside?",
            ),
            page(
                end(Phase::Portal),
                "First it notes every opening where two leaves of air touch. These are the portals. Players never see them: they only say which leaf leads to which.",
            ),
            page(
                Place::In(Phase::Flood, 1),
                "A player or a light must be inside, so the compiler pours water in wherever one of those entities stands.",
            ),
            page(
                end(Phase::Flood),
                "The water runs through portals until it can go no further. What is wet is the inside. What stayed dry is made solid.",
            ),
            page(
                end(Phase::Cull),
                "Now the backs of the walls face only solid, so no one can ever see them. They are dropped, and the game has less to draw.",
            ),
        ],
        question: labelled(
            page(
                Place::BeforeEnd(Phase::Flood, 1),
                "Suppose that one small block is missing from the right-hand wall, in the room where no entity is. Beyond it is the dry air outside. What will the water do?",
            ),
            [215.0, 105.0],
            "this block ➡",
        ),
        answer_at: end(Phase::Flood),
        choices: ["Stay in the left room", "Stop at the gap", "Get out of the map"],
        switch: "Take the block out",
        effect: SwitchEffect::Remove(1),
        answer: |[_, after]| {
            let choice = if after.geometry.is_sealed() { 0 } else { 2 };
            let reason = "It gets out, however small the gap is. That is a leak: with no inside, the map cannot be finished. The red line leads to the hole.";
            Answer { choice, reason: reason.into() }
        },
    },
    Lesson {
        title: "The PVS",
        map_name: "pvs",
        pages: &[
            page(
                end(Phase::Rebuild),
                "These rooms have been cut into numbered pieces, called clusters, with invisible openings between them, called portals. Drawing them all is slow, so a step called vis works out which can be seen from which.",
            ),
            page(
                Place::In(Phase::Vis, 1),
                "Vis does not know where in a cluster the player will stand, so it allows for everywhere. All that can be seen from there is seen through a portal, such as this yellow one.",
            ),
            page(
                Place::In(Phase::Vis, 2),
                "To see further, a straight line must pass through two portals. The dashed lines are the most slanting that do. Only what is between them, up to the next wall, can be seen.",
            ),
            page(
                Place::BeforeEnd(Phase::Vis, 1),
                "Each portal narrows the view. When the next one is wholly outside it, as the red one is, nothing beyond can be seen.",
            ),
            page(
                end(Phase::Vis),
                "If any part of a cluster is seen, all of it counts. Those that were reached are the potentially visible set, or PVS. The game draws those, in colour here, and skips the dark ones.",
            ),
        ],
        question: labelled(
            page(
                end(Phase::Vis),
                "Suppose that a new doorway is opened into the right-hand room, in line with the one out of the player's room, and the map is cut again. The player still has a wall in the way. How much will be drawn?",
            ),
            [235.0, 168.0],
            "⬅ new doorway",
        ),
        answer_at: end(Phase::Vis),
        choices: ["Less", "The same", "More"],
        switch: "Open the doorway",
        effect: SwitchEffect::Remove(1),
        answer: |replays| {
            let [before, after] = drawn_triangles(replays);
            Answer {
                choice: less_same_or_more(before, after),
                reason: format!(
                    "Faces are drawn as triangles: {after} now, and {before} before. The last room can be seen from somewhere in the player's cluster, so it is drawn from everywhere in it."
                ),
            }
        },
    },
    Lesson {
        title: "Detail against structural",
        map_name: "detail",
        pages: &[
            page(
                Place::Start,
                "One room with two round pillars. Each block in a map is a brush, and a brush is structural unless it is marked otherwise: its faces are used to cut up space.",
            ),
            page(
                end(Phase::Split),
                "Every face of each pillar is stretched into a cut, which runs on until it meets an earlier one. The slanting faces leave tiny pieces at the pillars' corners.",
            ),
            page(
                end(Phase::Vis),
                "So one plain room is now all these pieces, called clusters. The point of clusters is to skip those that cannot be seen. But thin pillars hide almost nothing, and every cluster slows the compile.",
            ),
        ],
        question: page(
            end(Phase::Vis),
            "A brush that is marked as detail is still drawn and still solid to players, but it cuts nothing. How many clusters will be left if both pillars are detail?",
        ),
        answer_at: end(Phase::Vis),
        choices: ["1", "About half", "As many as now"],
        switch: "Make the pillars detail",
        effect: SwitchEffect::MakeDetail(2),
        answer: |replays| {
            let [before, after] = cluster_counts(replays);
            let choice = match after {
                1 => 0,
                _ if after != before => 1,
                _ => 2,
            };
            Answer {
                choice,
                reason: format!(
                    "{}, and there were {before}. Keep structural only the walls that seal the map or hide a room, since detail can do neither.",
                    counted(after, "cluster")
                ),
            }
        },
    },
    Lesson {
        title: "Hints",
        map_name: "hint",
        pages: &[
            page(
                end(Phase::Rebuild),
                "A player starts at the bottom left of this U-shaped corridor. It has been cut into numbered pieces, called clusters. The player's runs the whole length of the left arm, and the right arm has some pillars that take time to draw.",
            ),
            page(
                end(Phase::Vis),
                "The game draws all that can be seen from anywhere in the player's cluster. From its top end one can see into the right arm, so that and its orange pillars are drawn, though the player cannot see them at all.",
            ),
        ],
        question: page(
            end(Phase::Vis),
            "A hint is an invisible face that only tells the compiler to cut there first. Put one straight across both arms, half way up. How much will be drawn from where the player stands?",
        ),
        answer_at: end(Phase::Vis),
        choices: ["Less", "The same", "More"],
        switch: "Add the hint",
        effect: SwitchEffect::Add(1),
        answer: |replays| {
            let [before, after] = drawn_triangles(replays);
            Answer {
                choice: less_same_or_more(before, after),
                reason: format!(
                    "Faces are drawn as triangles: {after} now, and {before} before. The hint hides nothing itself. It gives the player a smaller cluster, from which no line gets round both corners."
                ),
            }
        },
    },
];
