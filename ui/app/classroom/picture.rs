//! What one moment of a replay looks like. The slice and the 3D view both draw it.

use glam::DVec3;

use crate::analysis::replay::{LeafState, Phase, PortalChain, Replay, ShownBrush, StepKind, TreePass};
use crate::formats::shader::Parms;
use crate::geometry::{Bounds, Plane, Winding, tolerance};
use crate::ui::render::{Color, LegendRow, Pattern, Swatch, cluster_color};
use crate::world::{Child, CutKind, LeafId, NodeId, PortalKind, Seal};

pub const NOW: Color = Color::rgb(255, 225, 60);
pub const POINTED: Color = Color::rgb(255, 255, 255);
pub const WALL: Color = Color::rgb(226, 208, 170);
pub const DETAIL: Color = Color::rgb(255, 160, 50);
pub const HINT: Color = Color::rgb(240, 110, 255);
const CUT: Color = Color::rgb(190, 198, 212);
const BLOCK: Color = Color::rgb(110, 130, 100);
const SIDES: [(Color, &str); 2] = [(Color::rgb(90, 200, 130), "front"), (Color::rgb(235, 130, 90), "back")];
pub const SOLID: Color = Color::rgb(128, 120, 104);
pub const AIR: Color = Color::rgb(34, 48, 68);
const WET: Color = Color::rgb(40, 110, 225);
const UNSEEN: Color = Color::rgb(38, 40, 48);
const PORTAL: Color = Color::rgb(0, 225, 225);
const BAD: Color = Color::rgb(255, 70, 60);
const ENTITY: Color = Color::rgb(120, 255, 130);
/// More labels than this would only hide each other.
const MOST_LABELS: usize = 40;

/// All that a picture depends on, apart from the replay.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    pub done: usize,
    /// Of the slice.
    pub height: f64,
    /// The cell that is pointed at.
    pub lit: Option<Child>,
    pub point: Option<DVec3>,
    /// Cells are numbered from near this to far.
    pub order_from: Option<DVec3>,
}

/// All but `raised` lies in the slice.
#[derive(Default)]
pub struct Picture {
    pub fills: Vec<(Winding, Color)>,
    /// With their widths. A negative one is dashed.
    pub lines: Vec<([DVec3; 2], Color, f32)>,
    pub dots: Vec<(DVec3, Color)>,
    pub labels: Vec<(DVec3, String)>,
    /// Polygons in the round, and whether each is to stand out.
    pub raised: Vec<(Winding, Color, bool)>,
    pub legend: Vec<LegendRow>,
    /// On what the slice cannot show.
    pub remark: &'static str,
}

/// The colour of a leaf in every view, and what that means.
pub fn leaf_look(replay: &Replay, leaf: LeafId, done: usize) -> Option<(Color, &'static str)> {
    let is_last = done == replay.steps.len();
    Some(match (replay.pass(done).leaf_state(leaf, done), cluster_of(replay, leaf, done)) {
        (LeafState::Unknown, _) => return None,
        (LeafState::Solid | LeafState::Outside, _) => (SOLID, "Solid"),
        (_, Some(cluster)) if is_last && !is_drawn(replay, cluster) => (UNSEEN, "Not drawn"),
        (_, Some(_)) if matches!(replay.step(done)?.kind, StepKind::Beam(_)) => {
            (UNSEEN.alpha(0.9), "Cluster")
        }
        (_, Some(cluster)) => (cluster_color(cluster).alpha(0.62), if is_last { "Drawn" } else { "Cluster" }),
        (LeafState::Air, _) => (AIR, "Air"),
        (LeafState::Flooded, _) => (WET, "Flooded"),
    })
}

/// Leaves are clusters from the end of the rebuild.
pub fn cluster_of(replay: &Replay, leaf: LeafId, done: usize) -> Option<u32> {
    (replay.passes.len() > 1 && done + 1 >= replay.span(Phase::Rebuild).end)
        .then(|| replay.world.tree.leaf(leaf).cluster)?
}

fn is_drawn(replay: &Replay, cluster: u32) -> bool {
    let own = replay.start.and_then(|eye| replay.world.cluster_at(eye));
    replay.pvs.as_ref().zip(own).is_none_or(|(pvs, own)| pvs.sees(own, cluster))
}

pub fn cut_color(kind: CutKind) -> (Color, &'static str) {
    match kind {
        CutKind::Block => (BLOCK, "Block cut"),
        CutKind::Hint => (HINT, "Hint"),
        _ => (CUT, "Cut"),
    }
}

/// The map, with some of the void around it.
pub fn framed(replay: &Replay) -> Bounds {
    let bounds = replay.passes[0].space.tree.bounds;
    bounds.grown(bounds.size().max_element() / 24.0)
}

/// A box's floor plan, at a height.
pub fn sheet(bounds: Bounds, height: f64) -> Winding {
    let Bounds { min, max } = bounds;
    [(min.x, min.y), (min.x, max.y), (max.x, max.y), (max.x, min.y)]
        .into_iter()
        .map(|(x, y)| DVec3::new(x, y, height))
        .collect()
}

struct Painter<'a> {
    replay: &'a Replay,
    pass: &'a TreePass,
    pose: Pose,
    sheet: Winding,
    picture: Picture,
}

impl Picture {
    pub fn new(replay: &Replay, pose: Pose) -> Self {
        let pass = replay.pass(pose.done);
        let sheet = sheet(pass.space.tree.bounds, pose.height);
        let mut painter = Painter { replay, pass, pose, sheet, picture: Self::default() };
        painter.leaves();
        painter.brushes();
        painter.cuts_and_portals();
        painter.step();
        painter.pointers();
        painter.picture
    }
}

impl Painter<'_> {
    fn key(&mut self, swatch: Swatch, color: Color, text: &'static str) {
        if self.picture.legend.iter().all(|key| key.text != text) {
            let swatch = if matches!(text, "Cluster" | "Drawn") && color.0[3] < 200 {
                Swatch::Rainbow(Pattern::Plain)
            } else {
                swatch
            };
            self.picture.legend.push(LegendRow { swatch, color, text });
        }
    }

    fn fill(&mut self, polygon: Winding, (color, text): (Color, &'static str)) {
        self.picture.fills.push((polygon, color));
        self.key(Swatch::Fill(Pattern::Plain), color, text);
    }

    /// Where a polygon goes through the slice.
    fn line(&mut self, polygon: &Winding, (color, text): (Color, &'static str), width: f32) {
        let height = self.pose.height;
        let mut ends = polygon
            .edges()
            .filter(|(a, b)| (a.z < height) != (b.z < height))
            .map(|(a, b)| a.lerp(b, (height - a.z) / (b.z - a.z)));
        if let Some(ends) = ends.next().zip(ends.next()) {
            self.picture.lines.push((ends.into(), color, width));
            self.key(Swatch::Line, color, text);
        }
    }

    fn raise(&mut self, polygon: &Winding, look: (Color, &'static str), width: f32) {
        self.line(polygon, look, width);
        self.picture.raised.push((polygon.clone(), look.0, width >= 3.0));
    }

    fn section(&self, walls: impl IntoIterator<Item = Plane>) -> Option<Winding> {
        self.sheet.clone().behind_all(walls, tolerance::PORTAL_SPLIT)
    }

    fn outline(&mut self, walls: &[Plane], color: Color) {
        if let Some(section) = self.section(walls.iter().copied()) {
            self.picture.lines.extend(section.edges().map(|ends| (ends.into(), color, 2.0)));
            self.picture.fills.push((section, color.alpha(0.25)));
        }
        let faces = walls
            .iter()
            .filter_map(|wall| Winding::bounded(wall, walls.iter().copied(), tolerance::PORTAL_SPLIT));
        self.picture.raised.extend(faces.map(|face| (face, color, false)));
    }

    fn leaves(&mut self) {
        let (replay, tree, Pose { done, order_from, .. }) = (self.replay, &self.pass.space.tree, self.pose);
        let mut labels = Vec::new();
        tree.carve(
            tree.root,
            sheet(framed(replay), self.pose.height),
            Some(DVec3::Z),
            tolerance::PORTAL_SPLIT,
            |leaf, piece| {
                // A label would cover a tiny cluster, and what is beside it.
                let is_large = piece.area() > self.sheet.area() / 250.0;
                labels.extend(
                    cluster_of(replay, leaf, done)
                        .filter(|_| is_large)
                        .map(|cluster| (piece.center(), cluster.to_string())),
                );
                if let Some(look) = leaf_look(replay, leaf, done) {
                    self.fill(piece, look);
                }
            },
        );
        if order_from.is_none() && labels.len() <= MOST_LABELS {
            self.picture.labels = labels;
        }
    }

    fn brushes(&mut self) {
        let (replay, Pose { done, height, .. }) = (self.replay, self.pose);
        let is_met = |ShownBrush { brush, .. }: &&ShownBrush| {
            (brush.bounds.min.z..brush.bounds.max.z).contains(&height)
        };
        let (is_culled, is_filled) =
            (done >= replay.span(Phase::Cull).start, done >= replay.span(Phase::Fill).start);
        for ShownBrush { brush, visible_parts: parts } in replay.structure.iter().filter(is_met) {
            if let Some(section) = self.section(brush.planes()).filter(|_| brush.seals() && !is_filled) {
                self.fill(section, (WALL.alpha(0.45), "Brush"));
            }
            for (side, part) in brush.sides.iter().zip(parts) {
                let is_hint = replay.level.material(side.shader).is(Parms::HINT);
                match if is_culled { part.as_ref() } else { Some(&side.winding) } {
                    Some(face) if is_hint => self.raise(face, (HINT, "Hint"), 2.0),
                    Some(face) if brush.seals() => self.line(face, (WALL, "Face"), 2.0),
                    _ => {}
                }
            }
        }
        for ShownBrush { brush, .. } in replay.detail_in(done).iter().filter(is_met) {
            let own = replay.world.cluster_at(brush.bounds.center()).filter(|_| done == replay.steps.len());
            let color =
                if own.is_some_and(|own| !is_drawn(replay, own)) { DETAIL.dimmed(0.4) } else { DETAIL };
            self.section(brush.planes())
                .into_iter()
                .for_each(|section| self.fill(section, (color, "Detail")));
        }
    }

    fn cuts_and_portals(&mut self) {
        let (pass, done) = (self.pass, self.pose.done);
        // Once there are clusters, portals say all that the cuts did.
        let is_cull = self.replay.span(Phase::Cull).contains(&done);
        if !is_cull && (done + 1 < self.replay.span(Phase::Rebuild).end || self.replay.passes.len() == 1) {
            let made = (0..pass.cuts.len() as NodeId).filter(|&node| pass.split_at(node) <= done);
            for (node, cut) in made.filter_map(|node| Some((node, pass.cuts[node as usize].as_ref()?))) {
                self.line(cut, cut_color(pass.space.tree.node(node).cut.kind), 1.0);
            }
        }
        let is_few = pass.portals.len() < 200;
        for portal in pass.portals_after(done) {
            let look = if portal.kind == PortalKind::Hint { (HINT, "Hint") } else { (PORTAL, "Portal") };
            if is_few {
                self.raise(&portal.winding, look, 2.5)
            } else {
                self.line(&portal.winding, look, 1.0)
            }
        }
    }

    fn step(&mut self) {
        let (replay, pass, done) = (self.replay, self.pass, self.pose.done);
        match replay.step(done).map(|step| &step.kind) {
            Some(&StepKind::Split(node)) => {
                for (child, (color, text)) in pass.space.tree.node(node).children.into_iter().zip(SIDES) {
                    if let Some(section) = self.section(pass.walls(child)) {
                        self.picture.labels.push((section.center(), text.into()));
                        self.picture.fills.push((section, color.alpha(0.35)));
                    }
                }
                let lines = self.picture.lines.len();
                pass.cuts[node as usize].iter().for_each(|cut| self.raise(cut, (NOW, "This cut"), 3.5));
                if self.picture.lines.len() == lines {
                    self.picture.remark = "The latest cut is above or below this slice.";
                }
            }
            Some(StepKind::Fill(run)) if run.len() == 1 && run.end < pass.leaves.len() => {
                self.outline(&pass.walls(Child::Leaf(pass.leaves[run.start])), NOW)
            }
            Some(StepKind::Flood(_) | StepKind::Verdict) => {
                self.picture.dots.extend(replay.entities.iter().map(|&at| (at, ENTITY)));
                self.key(Swatch::Diamond, ENTITY, "Entity");
            }
            Some(&StepKind::Beam(portal)) => replay.chain.iter().for_each(|sight| self.beam(sight, portal)),
            _ => {}
        }
        if pass.seal == Seal::Leaks && done + 1 >= replay.span(Phase::Flood).end {
            self.picture.lines.extend(replay.leak.array_windows().map(|leg| (*leg, BAD, 3.5)));
            self.key(Swatch::Line, BAD, "The way out");
        }
        if let Some(eye) = replay.start.filter(|_| done >= replay.span(Phase::Vis).start) {
            self.picture.dots.push((eye, ENTITY));
            self.key(Swatch::Diamond, ENTITY, "Player");
        }
    }

    fn beam(&mut self, sight: &PortalChain, last: usize) {
        let (why, world) = (&sight.why, &self.replay.world);
        let last_seen = last.min(why.beams.len() - 1);
        for (step, &cluster) in why.clusters[..=last_seen + 1].iter().enumerate() {
            let planes = step.checked_sub(1).map(|portal| sight.separators(portal)).unwrap_or_default();
            let mut walls = self.pass.walls(Child::Leaf(world.clusters[cluster as usize]));
            walls.extend(planes.into_iter().map(Plane::flipped));
            self.section(walls).into_iter().for_each(|view| self.fill(view, (NOW.alpha(0.4), "In view")));
        }
        [0, last_seen].into_iter().for_each(|own| self.raise(&why.beams[own], (NOW, "Looked through"), 4.0));
        // Beams run anticlockwise seen from where they lead.
        let source = Plane::facing(why.beams[0].normal(), why.beams[0][0]).into_iter();
        let within: Vec<Plane> = source.chain(self.pass.space.tree.bounds.planes()).collect();
        for plane in sight.separators(last_seen).into_iter().filter(|plane| plane.normal.z.abs() < 0.5) {
            if let Some(polygon) = Winding::bounded(&plane, within.iter().copied(), tolerance::ON_PLANE) {
                self.raise(&polygon, (POINTED, "Separating plane"), -1.5);
            }
        }
        why.missed
            .iter()
            .filter(|_| last > last_seen)
            .for_each(|portal| self.raise(portal, (BAD, "Out of view"), 4.0));
    }

    fn pointers(&mut self) {
        let (pass, Pose { done, lit, point, order_from, .. }) = (self.pass, self.pose);
        if let Some(eye) = order_from {
            let is_open = |cell: &Child| !matches!(*cell, Child::Leaf(leaf) if matches!(pass.leaf_state(leaf, done), LeafState::Solid | LeafState::Outside));
            let sections = pass
                .near_to_far(eye, done)
                .into_iter()
                .filter(is_open)
                .filter_map(|cell| self.section(pass.walls(cell)));
            self.picture.labels = (1..=MOST_LABELS)
                .zip(sections)
                .map(|(place, own)| (own.center(), format!("#{place}")))
                .collect();
        }
        lit.into_iter().for_each(|cell| self.outline(&pass.walls(cell), POINTED));
        self.picture.dots.extend(point.map(|at| (at, POINTED)));
    }
}
