//! A replay's tree, as a diagram that folds.

use egui::{
    Align2, Color32, FontId, Pos2, Rect, Role, ScrollArea, Sense, Stroke, StrokeKind, Ui, WidgetInfo, vec2,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::picture::{NOW, Pose, cluster_of, cut_color, leaf_look};
use crate::analysis::replay::{Replay, StepKind, TreePass};
use crate::ui::app::theme;
use crate::world::{Child, NodeId};

/// A tree with no more nodes than this starts unfolded. A larger one shows its top, and the way to what is happening.
const SMALL: usize = 64;
const TOP: usize = 2;

#[derive(Default)]
pub struct TreeView {
    /// Whether each node that has been clicked is unfolded, by its pass and number.
    clicked: FxHashMap<(usize, NodeId), bool>,
    /// What was last scrolled to.
    followed: Option<Child>,
}

struct Item {
    cell: Child,
    column: f32,
    depth: usize,
    /// Its place in the list.
    parent: Option<usize>,
    is_folded: bool,
}

/// Parents come first.
fn lay_out(pass: &TreePass, done: usize, is_unfolded: impl Fn(NodeId, usize) -> bool) -> Vec<Item> {
    let (mut items, mut waiting, mut ends) =
        (Vec::<Item>::new(), vec![(pass.space.tree.root, None::<usize>)], 0.0);
    while let Some((cell, parent)) = waiting.pop() {
        let (depth, node) = (parent.map_or(0, |parent| items[parent].depth + 1), pass.cut_node(cell, done));
        let open = node.filter(|&node| is_unfolded(node, depth));
        let children = open.into_iter().flat_map(|node| pass.space.tree.node(node).children).rev();
        waiting.extend(children.map(|child| (child, Some(items.len()))));
        items.push(Item {
            cell,
            column: if open.is_some() { 0.0 } else { ends },
            depth,
            parent,
            is_folded: node != open,
        });
        ends += f32::from(open.is_none());
    }
    for index in (0..items.len()).rev() {
        let (parent, column) = (items[index].parent, items[index].column);
        parent.into_iter().for_each(|parent| items[parent].column += column / 2.0);
    }
    items
}

impl TreeView {
    /// `path` is the way that a dropped point has gone. Returns the cell under the pointer.
    pub fn show(&mut self, ui: &mut Ui, replay: &Replay, pose: Pose, path: &[Child]) -> Option<Child> {
        let (done, step) = (pose.done, replay.step(pose.done));
        let (pass, number) = (replay.pass(done), step.map_or(0, |step| step.pass));
        let now =
            step.and_then(
                |step| if let StepKind::Split(node) = step.kind { Some(Child::Node(node)) } else { None },
            );
        let is_pointed_elsewhere = !ui.rect_contains_pointer(ui.max_rect());
        let focus = pose
            .lit
            .filter(|_| is_pointed_elsewhere)
            .or(path.last().copied())
            .or(now)
            .or(self.followed.filter(|_| !is_pointed_elsewhere));
        let above =
            |cell: Child| std::iter::successors(Some(cell), |&cell| pass.parent(cell).map(Child::Node));
        let needed: FxHashSet<Child> = focus.into_iter().chain(now).flat_map(above).collect();
        let items = lay_out(pass, done, |node, depth| {
            let by_itself = pass.cuts.len() <= SMALL || depth < TOP || needed.contains(&Child::Node(node));
            self.clicked.get(&(number, node)).copied().unwrap_or(by_itself)
        });
        let extent = items
            .iter()
            .fold(vec2(1.0, 1.0), |most, item| most.max(vec2(item.column + 1.0, item.depth as f32 + 1.0)));
        let room = ui.available_size() - vec2(4.0, 4.0);
        let pitch = (room / extent).clamp(vec2(6.0, 14.0), vec2(44.0, 44.0));
        let radius = (pitch.min_elem() / 2.0 - 1.0).clamp(3.0, 9.0);

        let shown = ScrollArea::both().auto_shrink(false).animated(false).show(ui, |ui| {
            let (rect, response) = ui.allocate_exact_size((extent * pitch).max(room), Sense::CLICK);
            response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Tree"));
            let corner = rect.center_top() - vec2(extent.x * pitch.x / 2.0, 0.0);
            let place = |item: &Item| corner + vec2(item.column + 0.5, item.depth as f32 + 0.5) * pitch;
            for (item, parent) in items.iter().filter_map(|item| Some((item, &items[item.parent?]))) {
                let stroke = if path.contains(&item.cell) {
                    (2.5, theme::BRIGHT)
                } else {
                    (1.0, Color32::from_gray(95))
                };
                ui.painter().line_segment([place(parent), place(item)], stroke);
            }
            for item in &items {
                let ring = [(now, theme::opaque(NOW)), (pose.lit, theme::BRIGHT)]
                    .into_iter()
                    .find(|own| own.0 == Some(item.cell));
                ring.into_iter().for_each(|(_, color)| {
                    _ = ui.painter().circle_stroke(place(item), radius + 4.0, (2.0, color))
                });
                draw(ui.painter(), replay, done, item, place(item), radius);
                if focus == Some(item.cell) && focus != self.followed {
                    ui.scroll_to_rect(Rect::from_center_size(place(item), pitch * 5.0), None);
                }
            }
            let pointer = response.hover_pos()?;
            let item = items.iter().find(|item| place(item).distance(pointer) < radius + 3.0)?;
            if let Some(node) = pass.cut_node(item.cell, done) {
                if response.clicked() {
                    self.clicked.insert((number, node), item.is_folded);
                }
                let verb = if item.is_folded { "unfold" } else { "fold" };
                response.on_hover_text_at_pointer(format!(
                    "{}\nClick to {verb} it.",
                    replay.sentence(pass.split_at(node))
                ));
            }
            Some(item.cell)
        });
        self.followed = focus;
        shown.inner
    }

    /// A cell's number means nothing in another pass.
    pub fn pass_changed(&mut self) {
        self.followed = None;
    }
}

/// A cut is a disc, and a cell that is not cut is a square.
fn draw(painter: &egui::Painter, replay: &Replay, done: usize, item: &Item, at: Pos2, radius: f32) {
    let (pass, square) = (replay.pass(done), Rect::from_center_size(at, vec2(2.0, 2.0) * radius));
    let write = |text: &str, color| {
        painter.text(at, Align2::CENTER_CENTER, text, FontId::proportional(radius * 1.5), color)
    };
    if let Some(node) = pass.cut_node(item.cell, done) {
        painter.circle_filled(
            at,
            radius * if item.is_folded { 1.0 } else { 0.75 },
            theme::opaque(cut_color(pass.space.tree.node(node).cut.kind).0),
        );
        if item.is_folded {
            write("+", Color32::BLACK);
        }
        return;
    }
    let leaf = if let Child::Leaf(leaf) = item.cell { Some(leaf) } else { None };
    let fill = leaf
        .and_then(|leaf| leaf_look(replay, leaf, done))
        .map_or(Color32::TRANSPARENT, |look| theme::translucent(look.0));
    painter.rect(
        square,
        1,
        Color32::from_gray(20).blend(fill),
        Stroke::new(1.0, Color32::from_gray(130)),
        StrokeKind::Inside,
    );
    if let Some(cluster) =
        leaf.and_then(|leaf| cluster_of(replay, leaf, done)).filter(|&own| own < 100 && radius > 6.0)
    {
        write(&cluster.to_string(), Color32::WHITE);
    }
}
