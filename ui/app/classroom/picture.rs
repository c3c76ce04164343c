//! What one moment of a replay looks like. The slice and the 3D view both draw it.

use glam::DVec3;

use crate::analysis::replay::{LeafState, Phase, Replay, StepKind};
use crate::geometry::{Bounds, Winding};
use crate::ui::render::{Color, LegendRow, cluster_color};
use crate::world::{Child, CutKind, LeafId};

pub const CURRENT: Color = Color::rgb(255, 225, 60);
pub const WALL: Color = Color::rgb(226, 208, 170);
pub const DETAIL: Color = Color::rgb(255, 160, 50);
pub const SOLID: Color = Color::rgb(128, 120, 104);
pub const AIR: Color = Color::rgb(34, 48, 68);
const FLOODED: Color = Color::rgb(40, 110, 225);
const NOT_DRAWN: Color = Color::rgb(38, 40, 48);
/// While a beam is shown, all clusters are dark so that it stands out.
const CLUSTER_UNDER_BEAM: Color = NOT_DRAWN.alpha(0.9);
const CLUSTER_ALPHA: f32 = 0.62;

pub const HINT: Style = Style::new(Color::rgb(240, 110, 255), "Hint");
const CUT: Style = Style::new(Color::rgb(190, 198, 212), "Cut");
const BLOCK_CUT: Style = Style::new(Color::rgb(110, 130, 100), "Block cut");

/// The void that is shown round the map, as a share of the map's longest side.
const MARGIN_SHARE: f64 = 1.0 / 24.0;

/// All that a picture depends on, apart from the replay.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PictureInputs {
    /// How many steps are done.
    pub done: usize,
    pub slice_height: f64,
    pub highlighted: Option<Child>,
    pub dropped_point: Option<DVec3>,
    /// If this is set, cells are numbered from the nearest to it to the furthest.
    pub order_from: Option<DVec3>,
}

/// All but `faces` lies in the slice.
#[derive(Default)]
pub struct Picture {
    pub fills: Vec<(Winding, Color)>,
    pub lines: Vec<Line>,
    pub dots: Vec<(DVec3, Color)>,
    pub labels: Vec<(DVec3, String)>,
    pub faces: Vec<Face>,
    pub legend: Vec<LegendRow>,
    /// Tells of anything that the slice cannot show.
    pub remark: &'static str,
}

pub struct Line {
    pub ends: [DVec3; 2],
    pub color: Color,
    pub style: LineStyle,
}

#[derive(Clone, Copy)]
pub struct LineStyle {
    /// In points.
    pub width: f32,
    pub is_dashed: bool,
}

/// A polygon that only the 3D view shows.
pub struct Face {
    pub polygon: Winding,
    pub color: Color,
    pub is_emphasised: bool,
}

/// A colour, and what the legend says that it means.
#[derive(Clone, Copy)]
pub struct Style {
    pub color: Color,
    pub meaning: &'static str,
    /// Whether things with this meaning each have a different colour.
    pub color_varies: bool,
}

impl Style {
    pub const fn new(color: Color, meaning: &'static str) -> Self {
        Self { color, meaning, color_varies: false }
    }
}

impl LineStyle {
    pub const fn solid(width: f32) -> Self {
        Self { width, is_dashed: false }
    }
}

/// How a leaf is filled in every view. It is not filled until its contents are known.
pub fn leaf_style(replay: &Replay, leaf: LeafId, done: usize) -> Option<Style> {
    let is_last_step = done == replay.steps.len();
    let state = replay.pass(done).leaf_state(leaf, done);
    Some(match (state, cluster_of(replay, leaf, done)) {
        (LeafState::Unknown, _) => return None,
        (LeafState::Solid | LeafState::Outside, _) => Style::new(SOLID, "Solid"),
        (LeafState::Air, None) => Style::new(AIR, "Air"),
        (LeafState::Flooded, None) => Style::new(FLOODED, "Flooded"),
        (_, Some(cluster)) if is_last_step && !is_drawn(replay, cluster) => {
            Style::new(NOT_DRAWN, "Not drawn")
        }
        (_, Some(_)) if matches!(replay.step(done)?.kind, StepKind::Beam(_)) => {
            Style::new(CLUSTER_UNDER_BEAM, "Cluster")
        }
        (_, Some(cluster)) => Style {
            color: cluster_color(cluster).alpha(CLUSTER_ALPHA),
            meaning: if is_last_step { "Drawn" } else { "Cluster" },
            color_varies: true,
        },
    })
}

/// Leaves are clusters from the last step of the rebuild on. A map that leaks has no rebuild.
pub fn has_clusters(replay: &Replay, done: usize) -> bool {
    replay.passes.len() > 1 && done + 1 >= replay.span(Phase::Rebuild).end
}

pub fn cluster_of(replay: &Replay, leaf: LeafId, done: usize) -> Option<u32> {
    if has_clusters(replay, done) { replay.geometry.tree.leaf(leaf).cluster } else { None }
}

/// Whether a cluster is drawn from where the player starts.
pub fn is_drawn(replay: &Replay, cluster: u32) -> bool {
    let start_cluster = replay.start.and_then(|eye| replay.geometry.cluster_at(eye));
    match (&replay.pvs, start_cluster) {
        (Some(pvs), Some(start_cluster)) => pvs.sees(start_cluster, cluster),
        _ => true,
    }
}

pub fn cut_style(kind: CutKind) -> Style {
    match kind {
        CutKind::Block => BLOCK_CUT,
        CutKind::Hint => HINT,
        _ => CUT,
    }
}

/// The map's box, with some of the void around it.
pub fn bounds_with_margin(replay: &Replay) -> Bounds {
    let bounds = replay.passes[0].space.tree.bounds;
    bounds.grown(bounds.size().max_element() * MARGIN_SHARE)
}

/// A box as it is seen from above, at a height.
pub fn floor_plan(bounds: Bounds, height: f64) -> Winding {
    let Bounds { min, max } = bounds;
    let corners = [(min.x, min.y), (min.x, max.y), (max.x, max.y), (max.x, min.y)];
    corners.into_iter().map(|(x, y)| DVec3::new(x, y, height)).collect()
}
