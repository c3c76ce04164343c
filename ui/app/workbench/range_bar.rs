//! The bar under the picture: triangles against distance, the levels' ranges, and the camera.

use egui::{
    Align2, Color32, CursorIcon, FontId, Painter, Rect, Role, Sense, Shape, Ui, WidgetInfo, pos2, vec2,
};

use super::Workbench;
use crate::assets::Container;
use crate::formats::lod::Block;
use crate::formats::model::Model;
use crate::problem::{counted, grouped};
use crate::scene::{Camera, view_distance};
use crate::ui::app::theme;
use crate::ui::render::level_color;
use crate::world::{Moment, World};

const PLOT_HEIGHT: f32 = 34.0;
const LANE_HEIGHT: f32 = 17.0;
const AXIS_HEIGHT: f32 = 28.0;

/// Distances are in the model's own units.
struct Axis {
    rect: Rect,
    span: f64,
}

impl Axis {
    fn x(&self, distance: f64) -> f32 {
        self.rect.left() + self.rect.width() * (distance / self.span).clamp(0.0, 1.0) as f32
    }

    /// A power of ten that is about a point long.
    fn step(&self) -> f64 {
        10f64.powf((self.span / f64::from(self.rect.width())).log10().floor().max(-6.0))
    }

    fn distance(&self, x: f32) -> f64 {
        let steps = (f64::from((x - self.rect.left()) / self.rect.width()).max(0.0) * self.span
            / self.step())
        .round();
        // Dividing keeps a decimal fraction as short as it reads.
        if self.step() < 1.0 { steps / self.step().recip().round() } else { steps * self.step() }
    }

    fn stretch(&self, [from, to]: [f64; 2], top: f32, height: f32) -> Rect {
        Rect::from_x_y_ranges(self.x(from)..=self.x(to), top..=top + height)
    }
}

fn small(painter: &Painter, at: egui::Pos2, anchor: Align2, text: impl ToString, color: Color32) -> Rect {
    painter.text(at, anchor, text, FontId::proportional(11.0), color)
}

/// The text, if it fits.
fn label(painter: &Painter, rect: Rect, text: String, color: Color32) {
    let galley = painter.layout_no_wrap(text, FontId::proportional(11.0), color);
    if galley.size().x + 6.0 <= rect.width() {
        painter.galley(rect.center() - galley.size() / 2.0, galley, color);
    }
}

impl Workbench {
    pub fn range_bar(&mut self, ui: &mut Ui, world: &World, moment: Moment, camera: &mut Camera) {
        let Some(instance) = self.instance(world) else { return };
        let Some(container) = self.container(&instance.asset) else { return };
        let at = instance.placement_at(world, moment).transform_point3(container.at);
        let distance = view_distance(camera.eye, camera.forward(), at) / instance.scale();

        let (order, levels) = (container.nearest_first(), &container.block.levels);
        let lanes = order.len().clamp(1, 3);
        let size = vec2(ui.available_width(), PLOT_HEIGHT + lanes as f32 * LANE_HEIGHT + AXIS_HEIGHT);
        let rect = ui.allocate_space(size).1.shrink2(vec2(8.0, 0.0));
        let last = levels.iter().map(|level| level.end).reduce(f64::max).unwrap_or(100.0);
        let axis = Axis { rect, span: self.held_span.unwrap_or(last * 1.15) };
        let (lanes_top, axis_top) = (rect.top() + PLOT_HEIGHT, rect.bottom() - AXIS_HEIGHT);
        plot(ui.painter(), &axis, &container, &instance.asset.model, lanes_top..axis_top);

        let mut is_dragging = false;
        for (place, &level) in order.iter().enumerate() {
            let ends = [levels[level].start, levels[level].end];
            let bar =
                axis.stretch(ends, lanes_top + (place % lanes) as f32 * LANE_HEIGHT + 1.0, LANE_HEIGHT - 2.0);
            let is_shown = (ends[0]..ends[1]).contains(&distance.max(0.0));
            ui.painter().rect_filled(
                bar,
                2,
                theme::opaque(level_color(place)).gamma_multiply(if is_shown { 1.0 } else { 0.6 }),
            );
            label(ui.painter(), bar, format!("{}: {} to {}", place + 1, ends[0], ends[1]), Color32::BLACK);
            for (end, (name, x)) in [("Start", bar.left()), ("End", bar.right())].into_iter().enumerate() {
                let grip = Rect::from_center_size(pos2(x, bar.center().y), vec2(12.0, LANE_HEIGHT));
                let handle = ui
                    .interact(grip, ui.scope_id().with((level, end)), Sense::DRAG)
                    .on_hover_cursor(CursorIcon::ResizeHorizontal);
                handle.widget_info(|| {
                    WidgetInfo::labeled(Role::Slider, true, format!("{name} of level {}", place + 1))
                });
                ui.painter().rect_filled(
                    grip.shrink2(vec2(if handle.hovered() { 3.5 } else { 4.5 }, 1.0)),
                    1,
                    theme::BRIGHT,
                );
                if let Some(pointer) = handle.interact_pointer_pos().filter(|_| handle.dragged()) {
                    let alone = ui.input(|input| input.modifiers.shift).then_some(level);
                    let block = with_edge_moved(
                        &container.block,
                        ends[end],
                        axis.distance(pointer.x),
                        alone,
                        axis.step(),
                    );
                    // A press that has not moved changes nothing.
                    if handle.drag_started() {
                        self.edits.begin();
                    } else if handle.drag_delta().x != 0.0 {
                        self.change(world, &instance.asset, &container.name, block, false);
                    }
                    is_dragging = true;
                }
                handle.on_hover_text("Drag it. With Shift, the level that meets it stays.");
            }
        }

        let x = axis.x(distance);
        ui.painter().vline(x, rect.top()..=axis_top, (1.5, theme::BRIGHT));
        let tip = [pos2(x, axis_top), pos2(x + 7.0, axis_top + 11.0), pos2(x - 7.0, axis_top + 11.0)];
        ui.painter().add(Shape::convex_polygon(tip.into(), theme::BRIGHT, egui::Stroke::NONE));
        let text = format!(
            "Camera: {distance:.1} along the view axis, {:.1} in a straight line",
            camera.eye.distance(at) / instance.scale()
        );
        let middle = x.clamp(rect.left() + 150.0, (rect.right() - 150.0).max(rect.left() + 150.0));
        small(ui.painter(), pos2(middle, rect.bottom() - 2.0), Align2::CENTER_BOTTOM, &text, theme::BRIGHT);
        let marker = ui
            .interact(rect.with_min_y(axis_top), ui.scope_id().with("camera"), Sense::DRAG)
            .on_hover_cursor(CursorIcon::Grab);
        marker.widget_info(|| WidgetInfo::labeled(Role::Slider, true, &text));
        if let Some(pointer) = marker.interact_pointer_pos().filter(|_| marker.dragged()) {
            camera.eye += camera.forward() * (distance - axis.distance(pointer.x)) * instance.scale();
            is_dragging = true;
        }
        self.held_span = is_dragging.then_some(axis.span);
    }
}

/// Triangles in each stretch between two edges. Holes and overlaps are marked across the lanes.
fn plot(painter: &Painter, axis: &Axis, container: &Container, model: &Model, lanes: std::ops::Range<f32>) {
    let levels = &container.block.levels;
    let mut edges: Vec<f64> =
        levels.iter().flat_map(|level| [level.start, level.end]).chain([0.0, axis.span]).collect();
    edges.sort_by(f64::total_cmp);
    edges.dedup();
    let triangles = |distance| {
        container.shown_at(distance, 1.0).map(|member| model.nodes[member.node].triangles()).sum::<usize>()
    };
    let most = edges.iter().map(|&edge| triangles(edge)).fold(1, usize::max);
    painter.rect_filled(axis.rect.with_max_y(lanes.end), 2, Color32::from_rgb(19, 21, 25));
    for &[from, to] in edges.array_windows() {
        let (count, across) =
            (triangles(from), axis.stretch([from, to], lanes.start, lanes.end - lanes.start));
        let height = (PLOT_HEIGHT - 3.0) * count as f32 / most as f32;
        painter.rect_filled(
            axis.stretch([from, to], lanes.start - 1.0 - height, height),
            0,
            Color32::from_rgb(52, 70, 98),
        );
        let above = axis.stretch([from, to], lanes.start - 20.0, 14.0);
        let (mark, color) =
            match levels.iter().filter(|level| (level.start..level.end).contains(&from)).count() {
                0 if levels.iter().all(|level| level.end <= from) => ("gone", Color32::GRAY),
                0 => ("hole", theme::ERROR),
                1 => ("", Color32::TRANSPARENT),
                _ => ("overlap", theme::WARNING),
            };
        painter.rect_filled(across, 0, color.gamma_multiply(0.25));
        match (mark, count) {
            ("", _) => label(painter, above, counted(count, "triangle"), theme::BRIGHT),
            (_, 0) => label(painter, above, mark.into(), color),
            _ => label(painter, above, format!("{mark}: {}", grouped(count)), color),
        }
    }
}

/// Moves every end that is at `from`, or only one level's. No level gets shorter than `least`.
fn with_edge_moved(block: &Block, from: f64, to: f64, only: Option<usize>, least: f64) -> Block {
    let mut block = block.clone();
    let mut own: Vec<_> = block
        .levels
        .iter_mut()
        .enumerate()
        .filter(|(level, _)| only.is_none_or(|only| only == *level))
        .map(|own| own.1)
        .collect();
    let to = own.iter().filter(|level| level.end == from).fold(to, |to, level| to.max(level.start + least));
    let to = own
        .iter()
        .filter(|level| level.start == from)
        .fold(to, |to, level| to.min(level.end - least))
        .max(0.0);
    own.iter_mut()
        .flat_map(|level| [&mut level.start, &mut level.end])
        .filter(|edge| **edge == from)
        .for_each(|edge| *edge = to);
    block
}
