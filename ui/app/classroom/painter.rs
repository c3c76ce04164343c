//! Works out the picture of one moment of a replay.

use glam::DVec3;

use super::picture::{
    CURRENT, DETAIL, Face, HINT, Line, LineStyle, Picture, PictureInputs, Style, WALL, bounds_with_margin,
    cluster_of, cut_style, floor_plan, has_clusters, is_drawn, leaf_style,
};
use crate::analysis::replay::{LeafState, Phase, PortalChain, Replay, ShownBrush, StepKind, TreePass};
use crate::game::Parms;
use crate::geometry::{Plane, Winding, tolerance};
use crate::ui::render::{Color, LegendRow, Pattern, Swatch};
use crate::world::{Child, NodeId, PortalKind, Seal};

const HIGHLIGHT: Color = Color::WHITE;
const RED: Color = Color::rgb(255, 70, 60);
const ENTITY: Color = Color::rgb(120, 255, 130);
const HIGHLIGHT_FILL_ALPHA: f32 = 0.25;

const BRUSH: Style = Style::new(WALL.alpha(0.45), "Brush");
const FACE: Style = Style::new(WALL, "Face");
const DRAWN_DETAIL: Style = Style::new(DETAIL, "Detail");
/// The brightness of detail that is not drawn from where the player starts.
const HIDDEN_DETAIL_BRIGHTNESS: f32 = 0.4;
const PORTAL: Style = Style::new(Color::rgb(0, 225, 225), "Portal");
const CURRENT_CUT: Style = Style::new(CURRENT, "This cut");
const FRONT_HALF: Style = Style::new(Color::rgb(90, 200, 130).alpha(0.35), "front");
const BACK_HALF: Style = Style::new(Color::rgb(235, 130, 90).alpha(0.35), "back");
const IN_VIEW: Style = Style::new(CURRENT.alpha(0.4), "In view");
const LOOKED_THROUGH: Style = Style::new(CURRENT, "Looked through");
const SEPARATOR: Style = Style::new(Color::WHITE, "Separating plane");
const OUT_OF_VIEW: Style = Style::new(RED, "Out of view");

const THIN_LINE: LineStyle = LineStyle::solid(1.0);
const FACE_LINE: LineStyle = LineStyle::solid(2.0);
const PORTAL_LINE: LineStyle = LineStyle::solid(2.5);
const BOLD_LINE: LineStyle = LineStyle::solid(3.5);
const BEAM_LINE: LineStyle = LineStyle::solid(4.0);
const SEPARATOR_LINE: LineStyle = LineStyle { width: 1.5, is_dashed: true };
/// A polygon whose line in the slice is this wide also stands out in the 3D view.
const MIN_EMPHASISED_WIDTH: f32 = 3.0;

/// More labels than this would only hide each other.
const MAX_LABELS: usize = 40;
/// A label would cover a cluster that has less than this share of the map's area, and its neighbours too.
const MIN_LABELLED_AREA_SHARE: f64 = 1.0 / 250.0;
/// From this many portals up, they are thin lines and are left out of the 3D view.
const MIN_CROWDED_PORTALS: usize = 200;
/// Separating planes that lie flatter than this mean nothing in a view from above.
const MAX_SEPARATOR_NORMAL_Z: f64 = 0.5;

struct Painter<'a> {
    replay: &'a Replay,
    pass: &'a TreePass,
    inputs: PictureInputs,
    /// The whole map, at the height of the slice.
    slice: Winding,
    picture: Picture,
}

pub fn paint(replay: &Replay, inputs: PictureInputs) -> Picture {
    let pass = replay.pass(inputs.done);
    let slice = floor_plan(pass.space.tree.bounds, inputs.slice_height);
    let mut painter = Painter { replay, pass, inputs, slice, picture: Picture::default() };
    painter.add_leaves();
    painter.add_structural_brushes();
    painter.add_detail_brushes();
    painter.add_cuts();
    painter.add_portals();
    painter.add_current_step();
    painter.add_leak_and_player();
    if let Some(eye) = inputs.order_from {
        painter.number_cells_from(eye);
    }
    if let Some(cell) = inputs.highlighted {
        painter.add_cell_outline(cell, HIGHLIGHT);
    }
    if let Some(point) = inputs.dropped_point {
        painter.picture.dots.push((point, HIGHLIGHT));
    }
    painter.picture
}

impl Painter<'_> {
    fn add_legend_row(&mut self, swatch: Swatch, color: Color, text: &'static str) {
        if self.picture.legend.iter().all(|row| row.text != text) {
            self.picture.legend.push(LegendRow::new(swatch, color, text));
        }
    }

    fn add_fill(&mut self, polygon: Winding, style: Style) {
        self.picture.fills.push((polygon, style.color));
        let swatch =
            if style.color_varies { Swatch::Rainbow(Pattern::Plain) } else { Swatch::Fill(Pattern::Plain) };
        self.add_legend_row(swatch, style.color, style.meaning);
    }

    /// Adds the line along which a polygon crosses the slice, if it does.
    fn add_crossing(&mut self, polygon: &Winding, style: Style, line_style: LineStyle) {
        let height = self.inputs.slice_height;
        let mut ends = polygon
            .edges()
            .filter(|(a, b)| (a.z < height) != (b.z < height))
            .map(|(a, b)| a.lerp(b, (height - a.z) / (b.z - a.z)));
        if let Some(from) = ends.next()
            && let Some(to) = ends.next()
        {
            self.picture.lines.push(Line { ends: [from, to], color: style.color, style: line_style });
            self.add_legend_row(Swatch::Line, style.color, style.meaning);
        }
    }

    /// Adds a polygon to the 3D view, and its crossing to the slice.
    fn add_face(&mut self, polygon: &Winding, style: Style, line_style: LineStyle) {
        self.add_crossing(polygon, style, line_style);
        let is_emphasised = line_style.width >= MIN_EMPHASISED_WIDTH;
        self.picture.faces.push(Face { polygon: polygon.clone(), color: style.color, is_emphasised });
    }

    /// The part of the slice that is behind all the walls.
    fn section(&self, walls: impl IntoIterator<Item = Plane>) -> Option<Winding> {
        self.slice.clone().behind_all(walls, tolerance::PORTAL_SPLIT)
    }

    fn add_cell_outline(&mut self, cell: Child, color: Color) {
        let walls = self.pass.walls(cell);
        if let Some(section) = self.section(walls.iter().copied()) {
            for (from, to) in section.edges() {
                self.picture.lines.push(Line { ends: [from, to], color, style: FACE_LINE });
            }
            self.picture.fills.push((section, color.alpha(HIGHLIGHT_FILL_ALPHA)));
        }
        for wall in &walls {
            if let Some(polygon) = Winding::bounded(wall, walls.iter().copied(), tolerance::PORTAL_SPLIT) {
                self.picture.faces.push(Face { polygon, color, is_emphasised: false });
            }
        }
    }

    fn add_leaves(&mut self) {
        let replay = self.replay;
        let tree = &self.pass.space.tree;
        let PictureInputs { done, slice_height, order_from, .. } = self.inputs;
        let min_labelled_area = self.slice.area() * MIN_LABELLED_AREA_SHARE;
        let everything = floor_plan(bounds_with_margin(replay), slice_height);
        let mut labels = Vec::new();
        tree.carve(tree.root, everything, Some(DVec3::Z), tolerance::PORTAL_SPLIT, |leaf, piece| {
            if let Some(cluster) = cluster_of(replay, leaf, done)
                && piece.area() > min_labelled_area
            {
                labels.push((piece.center(), cluster.to_string()));
            }
            if let Some(style) = leaf_style(replay, leaf, done) {
                self.add_fill(piece, style);
            }
        });
        if order_from.is_none() && labels.len() <= MAX_LABELS {
            self.picture.labels = labels;
        }
    }

    fn is_sliced(&self, shown: &ShownBrush) -> bool {
        let bounds = shown.brush.bounds;
        (bounds.min.z..bounds.max.z).contains(&self.inputs.slice_height)
    }

    fn add_structural_brushes(&mut self) {
        let replay = self.replay;
        let is_culled = self.inputs.done >= replay.span(Phase::Cull).start;
        let is_filled = self.inputs.done >= replay.span(Phase::Fill).start;
        for shown in &replay.structure {
            if !self.is_sliced(shown) {
                continue;
            }
            let ShownBrush { brush, visible_parts } = shown;
            if brush.seals()
                && !is_filled
                && let Some(section) = self.section(brush.planes())
            {
                self.add_fill(section, BRUSH);
            }
            for (side, visible_part) in brush.sides.iter().zip(visible_parts) {
                let face = if is_culled { visible_part.as_ref() } else { Some(&side.winding) };
                let Some(face) = face else { continue };
                if replay.level.material(side.shader).is(Parms::HINT) {
                    self.add_face(face, HINT, FACE_LINE);
                } else if brush.seals() {
                    self.add_crossing(face, FACE, FACE_LINE);
                }
            }
        }
    }

    fn add_detail_brushes(&mut self) {
        let replay = self.replay;
        let is_last_step = self.inputs.done == replay.steps.len();
        for shown in replay.detail_in(self.inputs.done) {
            if !self.is_sliced(shown) {
                continue;
            }
            let mut style = DRAWN_DETAIL;
            if is_last_step
                && let Some(cluster) = replay.geometry.cluster_at(shown.brush.bounds.center())
                && !is_drawn(replay, cluster)
            {
                style.color = style.color.dimmed(HIDDEN_DETAIL_BRIGHTNESS);
            }
            if let Some(section) = self.section(shown.brush.planes()) {
                self.add_fill(section, style);
            }
        }
    }

    fn add_cuts(&mut self) {
        let pass = self.pass;
        let done = self.inputs.done;
        // Cuts would hide the faces that are being culled. Once there are clusters, portals show their borders.
        if self.replay.span(Phase::Cull).contains(&done) || has_clusters(self.replay, done) {
            return;
        }
        for (node, cut) in (0..).zip(&pass.cuts) {
            if pass.split_at(node) <= done
                && let Some(cut) = cut
            {
                self.add_crossing(cut, cut_style(pass.space.tree.node(node).cut.kind), THIN_LINE);
            }
        }
    }

    fn add_portals(&mut self) {
        let pass = self.pass;
        for portal in pass.portals_after(self.inputs.done) {
            let style = if portal.kind == PortalKind::Hint { HINT } else { PORTAL };
            if pass.portals.len() < MIN_CROWDED_PORTALS {
                self.add_face(&portal.winding, style, PORTAL_LINE);
            } else {
                self.add_crossing(&portal.winding, style, THIN_LINE);
            }
        }
    }

    fn add_current_step(&mut self) {
        let Self { replay, pass, .. } = *self;
        let Some(step) = replay.step(self.inputs.done) else { return };
        match &step.kind {
            &StepKind::Split(node) => self.add_split(node),
            StepKind::Fill(leaves) if leaves.len() == 1 && leaves.end < pass.leaves.len() => {
                self.add_cell_outline(Child::Leaf(pass.leaves[leaves.start]), CURRENT);
            }
            StepKind::Flood(_) | StepKind::Verdict => {
                for &position in &replay.entities {
                    self.picture.dots.push((position, ENTITY));
                }
                self.add_legend_row(Swatch::Diamond, ENTITY, "Entity");
            }
            &StepKind::Beam(portal) => {
                if let Some(chain) = &replay.chain {
                    self.add_beam(chain, portal);
                }
            }
            _ => {}
        }
    }

    fn add_split(&mut self, node: NodeId) {
        let pass = self.pass;
        for (half, style) in pass.space.tree.node(node).children.into_iter().zip([FRONT_HALF, BACK_HALF]) {
            if let Some(section) = self.section(pass.walls(half)) {
                self.picture.labels.push((section.center(), style.meaning.into()));
                self.picture.fills.push((section, style.color));
            }
        }
        let line_count = self.picture.lines.len();
        if let Some(cut) = &pass.cuts[node as usize] {
            self.add_face(cut, CURRENT_CUT, BOLD_LINE);
        }
        if self.picture.lines.len() == line_count {
            self.picture.remark = "The latest cut is above or below this slice.";
        }
    }

    fn add_leak_and_player(&mut self) {
        let replay = self.replay;
        let done = self.inputs.done;
        if self.pass.seal == Seal::Leaks && done + 1 >= replay.span(Phase::Flood).end {
            for &ends in replay.leak.array_windows() {
                self.picture.lines.push(Line { ends, color: RED, style: BOLD_LINE });
            }
            self.add_legend_row(Swatch::Line, RED, "The way out");
        }
        if done >= replay.span(Phase::Vis).start
            && let Some(eye) = replay.start
        {
            self.picture.dots.push((eye, ENTITY));
            self.add_legend_row(Swatch::Diamond, ENTITY, "Player");
        }
    }

    /// Shows what can be seen through the portals of a chain, up to and including `last_portal`.
    fn add_beam(&mut self, chain: &PortalChain, last_portal: usize) {
        let why = &chain.why;
        let last_seen = last_portal.min(why.beams.len() - 1);
        for (index, &cluster) in why.clusters[..=last_seen + 1].iter().enumerate() {
            let mut walls = self.pass.walls(Child::Leaf(self.replay.geometry.clusters[cluster as usize]));
            if let Some(entry_portal) = index.checked_sub(1) {
                walls.extend(chain.separators(entry_portal).into_iter().map(Plane::flipped));
            }
            if let Some(section) = self.section(walls) {
                self.add_fill(section, IN_VIEW);
            }
        }
        let source = &why.beams[0];
        self.add_face(source, LOOKED_THROUGH, BEAM_LINE);
        self.add_face(&why.beams[last_seen], LOOKED_THROUGH, BEAM_LINE);

        // Beams run anticlockwise seen from where they lead, so this plane keeps what is beyond the source.
        let source_plane = Plane::facing(source.normal(), source[0]);
        let limits: Vec<Plane> =
            source_plane.into_iter().chain(self.pass.space.tree.bounds.planes()).collect();
        for plane in chain.separators(last_seen) {
            if plane.normal.z.abs() < MAX_SEPARATOR_NORMAL_Z
                && let Some(polygon) = Winding::bounded(&plane, limits.iter().copied(), tolerance::ON_PLANE)
            {
                self.add_face(&polygon, SEPARATOR, SEPARATOR_LINE);
            }
        }
        if last_portal > last_seen
            && let Some(missed) = &why.missed
        {
            self.add_face(missed, OUT_OF_VIEW, BEAM_LINE);
        }
    }

    /// Replaces the labels with the order in which the tree visits the open cells.
    fn number_cells_from(&mut self, eye: DVec3) {
        let pass = self.pass;
        let done = self.inputs.done;
        let is_open = |cell: &Child| match *cell {
            Child::Leaf(leaf) => {
                !matches!(pass.leaf_state(leaf, done), LeafState::Solid | LeafState::Outside)
            }
            Child::Node(_) => true,
        };
        let open_cells = pass.near_to_far(eye, done).into_iter().filter(is_open);
        let sections = open_cells.filter_map(|cell| self.section(pass.walls(cell)));
        let numbered = (1..=MAX_LABELS).zip(sections);
        self.picture.labels =
            numbered.map(|(number, section)| (section.center(), format!("#{number}"))).collect();
    }
}
