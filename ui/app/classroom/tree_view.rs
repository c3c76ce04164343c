//! A replay's tree, as a diagram that folds.

use egui::{
    Align2, Color32, FontId, Pos2, Rect, Response, Role, ScrollArea, Sense, Stroke, StrokeKind, Ui, Vec2,
    WidgetInfo, vec2,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::picture::{CURRENT, PictureInputs, cluster_of, cut_style, leaf_style};
use crate::analysis::replay::{Replay, StepKind, TreePass};
use crate::ui::app::theme;
use crate::world::{Child, NodeId};

/// A tree with no more nodes than this starts unfolded. A larger one shows only its top rows, and the way
/// down to what is happening.
const MAX_UNFOLDED_NODES: usize = 64;
const UNFOLDED_TOP_ROWS: usize = 2;

/// These are all in points. The spacing is between columns and between rows.
const PADDING: Vec2 = vec2(4.0, 4.0);
const MIN_SPACING: Vec2 = vec2(6.0, 14.0);
const MAX_SPACING: Vec2 = vec2(44.0, 44.0);
const MIN_RADIUS: f32 = 3.0;
const MAX_RADIUS: f32 = 9.0;
const RING_GAP: f32 = 4.0;
const RING_WIDTH: f32 = 2.0;
const HOVER_MARGIN: f32 = 3.0;

/// A cluster's number fits in its square only if the square is this large, and the number has two digits.
const MIN_NUMBERED_RADIUS: f32 = 6.0;
const MAX_NUMBERED_CLUSTER: u32 = 99;
/// Scrolling to a cell brings this many columns and rows round it into view.
const SCROLL_CONTEXT_CELLS: f32 = 5.0;

const BRANCH: Stroke = Stroke { width: 1.0, color: Color32::from_gray(95) };
const TAKEN_BRANCH: Stroke = Stroke { width: 2.5, color: theme::BRIGHT };
const SQUARE_BORDER: Stroke = Stroke { width: 1.0, color: Color32::from_gray(130) };
const SQUARE_BACKGROUND: Color32 = Color32::from_gray(20);

#[derive(Default)]
pub struct TreeView {
    /// Whether each node that has been clicked is unfolded, by its pass and its number.
    unfolded_by_click: FxHashMap<(usize, NodeId), bool>,
    scrolled_to: Option<Child>,
}

struct Item {
    cell: Child,
    column: f32,
    depth: usize,
    /// An index into the list of items.
    parent: Option<usize>,
    is_folded: bool,
}

/// Parents come before their children.
fn lay_out(pass: &TreePass, done: usize, is_unfolded: impl Fn(NodeId, usize) -> bool) -> Vec<Item> {
    let mut items: Vec<Item> = Vec::new();
    let mut stack = vec![(pass.space.tree.root, None::<usize>)];
    let mut next_column = 0.0;
    while let Some((cell, parent)) = stack.pop() {
        let depth = parent.map_or(0, |parent| items[parent].depth + 1);
        let node = pass.cut_node(cell, done);
        if let Some(node) = node
            && is_unfolded(node, depth)
        {
            for child in pass.space.tree.node(node).children.into_iter().rev() {
                stack.push((child, Some(items.len())));
            }
            items.push(Item { cell, column: 0.0, depth, parent, is_folded: false });
        } else {
            items.push(Item { cell, column: next_column, depth, parent, is_folded: node.is_some() });
            next_column += 1.0;
        }
    }
    // A parent stands midway between its two children.
    for index in (0..items.len()).rev() {
        if let Some(parent) = items[index].parent {
            items[parent].column += items[index].column / 2.0;
        }
    }
    items
}

/// The items, placed on the screen.
struct Diagram {
    items: Vec<Item>,
    corner: Pos2,
    spacing: Vec2,
    radius: f32,
}

impl Diagram {
    /// `room` is the size that can be seen without scrolling.
    fn allocate(ui: &mut Ui, items: Vec<Item>, room: Vec2) -> (Self, Response) {
        let mut columns_and_rows = vec2(1.0, 1.0);
        for item in &items {
            columns_and_rows = columns_and_rows.max(vec2(item.column + 1.0, item.depth as f32 + 1.0));
        }
        let spacing = (room / columns_and_rows).clamp(MIN_SPACING, MAX_SPACING);
        let size = columns_and_rows * spacing;
        let (rect, response) = ui.allocate_exact_size(size.max(room), Sense::CLICK);
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Tree"));
        let corner = rect.center_top() - vec2(size.x / 2.0, 0.0);
        let radius = (spacing.min_elem() / 2.0 - 1.0).clamp(MIN_RADIUS, MAX_RADIUS);
        (Self { items, corner, spacing, radius }, response)
    }

    fn position(&self, item: &Item) -> Pos2 {
        self.corner + vec2(item.column + 0.5, item.depth as f32 + 0.5) * self.spacing
    }

    fn item_at(&self, pointer: Pos2) -> Option<&Item> {
        self.items.iter().find(|item| self.position(item).distance(pointer) < self.radius + HOVER_MARGIN)
    }

    fn draw(&self, painter: &egui::Painter, replay: &Replay, inputs: PictureInputs, path: &[Child]) {
        for item in &self.items {
            if let Some(parent) = item.parent {
                let stroke = if path.contains(&item.cell) { TAKEN_BRANCH } else { BRANCH };
                painter.line_segment([self.position(&self.items[parent]), self.position(item)], stroke);
            }
        }
        let current = current_cut(replay, inputs.done);
        for item in &self.items {
            let draw_ring = |color| {
                painter.circle_stroke(self.position(item), self.radius + RING_GAP, (RING_WIDTH, color));
            };
            if current == Some(item.cell) {
                draw_ring(theme::opaque(CURRENT));
            } else if inputs.highlighted == Some(item.cell) {
                draw_ring(theme::BRIGHT);
            }
            self.draw_cell(painter, replay, inputs.done, item);
        }
    }

    /// A cell that has been cut is a disc, and any other is a square.
    fn draw_cell(&self, painter: &egui::Painter, replay: &Replay, done: usize, item: &Item) {
        let pass = replay.pass(done);
        let center = self.position(item);
        let write = |text: &str, color| {
            painter.text(center, Align2::CENTER_CENTER, text, FontId::proportional(self.radius * 1.5), color);
        };
        if let Some(node) = pass.cut_node(item.cell, done) {
            let color = theme::opaque(cut_style(pass.space.tree.node(node).cut.kind).color);
            if item.is_folded {
                painter.circle_filled(center, self.radius, color);
                write("+", Color32::BLACK);
            } else {
                painter.circle_filled(center, self.radius * 0.75, color);
            }
            return;
        }
        let mut fill = SQUARE_BACKGROUND;
        if let Child::Leaf(leaf) = item.cell
            && let Some(style) = leaf_style(replay, leaf, done)
        {
            fill = fill.blend(theme::translucent(style.color));
        }
        let square = Rect::from_center_size(center, Vec2::splat(2.0 * self.radius));
        painter.rect(square, 1, fill, SQUARE_BORDER, StrokeKind::Inside);
        if let Child::Leaf(leaf) = item.cell
            && let Some(cluster) = cluster_of(replay, leaf, done)
            && cluster <= MAX_NUMBERED_CLUSTER
            && self.radius > MIN_NUMBERED_RADIUS
        {
            write(&cluster.to_string(), Color32::WHITE);
        }
    }
}

/// The cell that the latest step has cut, if it has cut one.
fn current_cut(replay: &Replay, done: usize) -> Option<Child> {
    match replay.step(done)?.kind {
        StepKind::Split(node) => Some(Child::Node(node)),
        _ => None,
    }
}

/// The index of the pass that a step belongs to.
pub fn pass_index(replay: &Replay, done: usize) -> usize {
    replay.step(done).map_or(0, |step| step.pass)
}

impl TreeView {
    /// `path` is the way that a dropped point has gone. Returns the cell under the pointer.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        replay: &Replay,
        inputs: PictureInputs,
        path: &[Child],
    ) -> Option<Child> {
        let done = inputs.done;
        let active = path.last().copied().or(current_cut(replay, done));
        // The diagram must not move under a pointer that is in it.
        let focus = if ui.rect_contains_pointer(ui.max_rect()) {
            active.or(self.scrolled_to)
        } else {
            inputs.highlighted.or(active)
        };
        let items = self.lay_out_to_show(replay, done, focus);
        let room = ui.available_size() - PADDING;
        let scroll_area = ScrollArea::both().auto_shrink(false).animated(false).show(ui, |ui| {
            let (diagram, response) = Diagram::allocate(ui, items, room);
            diagram.draw(ui.painter(), replay, inputs, path);
            if focus != self.scrolled_to
                && let Some(item) = diagram.items.iter().find(|item| Some(item.cell) == focus)
            {
                let size = diagram.spacing * SCROLL_CONTEXT_CELLS;
                ui.scroll_to_rect(Rect::from_center_size(diagram.position(item), size), None);
            }
            let hovered = diagram.item_at(response.hover_pos()?)?;
            self.offer_to_fold(response, replay, done, hovered);
            Some(hovered.cell)
        });
        self.scrolled_to = focus;
        scroll_area.inner
    }

    /// Unfolds the way down to the focus and to the current cut, except where a click has folded it.
    fn lay_out_to_show(&self, replay: &Replay, done: usize, focus: Option<Child>) -> Vec<Item> {
        let pass = replay.pass(done);
        let mut on_the_way = FxHashSet::default();
        for cell in [focus, current_cut(replay, done)] {
            on_the_way.extend(std::iter::successors(cell, |&cell| pass.parent(cell).map(Child::Node)));
        }
        let pass_index = pass_index(replay, done);
        lay_out(pass, done, |node, depth| match self.unfolded_by_click.get(&(pass_index, node)) {
            Some(&is_unfolded) => is_unfolded,
            None => {
                pass.cuts.len() <= MAX_UNFOLDED_NODES
                    || depth < UNFOLDED_TOP_ROWS
                    || on_the_way.contains(&Child::Node(node))
            }
        })
    }

    fn offer_to_fold(&mut self, response: Response, replay: &Replay, done: usize, item: &Item) {
        let pass = replay.pass(done);
        let Some(node) = pass.cut_node(item.cell, done) else { return };
        if response.clicked() {
            self.unfolded_by_click.insert((pass_index(replay, done), node), item.is_folded);
        }
        let sentence = replay.sentence(pass.split_at(node));
        let verb = if item.is_folded { "unfold" } else { "fold" };
        response.on_hover_text_at_pointer(format!("{sentence}\nClick to {verb} it."));
    }

    /// A cell's number means nothing in another pass.
    pub fn pass_changed(&mut self) {
        self.scrolled_to = None;
    }
}
