//! The bar under the picture: triangles against distance, the levels' ranges, and the camera.

use egui::{
    Align2, Color32, CursorIcon, FontId, Painter, Rect, Response, Role, Sense, Shape, Ui, WidgetInfo, pos2,
    vec2,
};

use super::Workbench;
use crate::assets::Container;
use crate::formats::lod::Block;
use crate::formats::model::Model;
use crate::problem::{counted, grouped};
use crate::scene::{Camera, view_distance};
use crate::ui::app::theme;
use crate::ui::render::level_color;
use crate::world::{Geometry, Instance, Moment};

/// The bar's three bands from the top, in points: the plot of triangles, the lanes of ranges, and the camera.
const PLOT_HEIGHT: f32 = 34.0;
const LANE_HEIGHT: f32 = 17.0;
const CAMERA_BAND_HEIGHT: f32 = 28.0;
/// Further levels take the same lanes again.
const MAX_LANES: usize = 3;
/// The axis is this many times as long as the last range, so that its end can be dragged further.
const AXIS_OVERSHOOT: f64 = 1.15;
/// Where the last range is taken to end in a container that has no levels.
const DEFAULT_LAST_END: f64 = 100.0;
/// A dragged distance has no more decimal places than this.
const MAX_DECIMALS: f64 = 6.0;
/// The camera's caption is kept this many points from the bar's ends, so that it is not cut off.
const CAPTION_HALF_WIDTH: f32 = 150.0;
const FONT: FontId = FontId::proportional(11.0);
const PLOT_COLOR: Color32 = Color32::from_rgb(52, 70, 98);
/// The share of its colour that a level keeps while the camera is outside its range.
const HIDDEN_LEVEL_OPACITY: f32 = 0.6;

/// Distances are in the model's units.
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
        let per_point = self.span / f64::from(self.rect.width());
        10f64.powf(per_point.log10().floor().max(-MAX_DECIMALS))
    }

    fn distance(&self, x: f32) -> f64 {
        let share = f64::from((x - self.rect.left()) / self.rect.width()).max(0.0);
        let step = self.step();
        let steps = (share * self.span / step).round();
        // Dividing keeps a decimal fraction as short as it reads.
        if step < 1.0 { steps / step.recip().round() } else { steps * step }
    }

    fn rect_between(&self, from: f64, to: f64, top: f32, height: f32) -> Rect {
        Rect::from_x_y_ranges(self.x(from)..=self.x(to), top..=top + height)
    }

    fn lanes_top(&self) -> f32 {
        self.rect.top() + PLOT_HEIGHT
    }

    fn lanes_bottom(&self) -> f32 {
        self.rect.bottom() - CAMERA_BAND_HEIGHT
    }
}

impl Workbench {
    pub fn range_bar(&mut self, ui: &mut Ui, geometry: &Geometry, moment: Moment, camera: &mut Camera) {
        let Some(instance) = self.instance(geometry) else { return };
        let Some(container) = self.container(&instance.asset) else { return };
        let dummy = geometry.placement_of(instance, moment).transform_point3(container.at);
        let distance = view_distance(camera.eye, camera.forward(), dummy) / instance.scale();

        let lanes = container.block.levels.len().clamp(1, MAX_LANES);
        let height = PLOT_HEIGHT + lanes as f32 * LANE_HEIGHT + CAMERA_BAND_HEIGHT;
        let (_, rect) = ui.allocate_space(vec2(ui.available_width(), height));
        let last_end = container.block.levels.iter().map(|level| level.end).reduce(f64::max);
        let span = self.span_during_drag.unwrap_or(last_end.unwrap_or(DEFAULT_LAST_END) * AXIS_OVERSHOOT);
        let axis = Axis { rect: rect.shrink2(vec2(8.0, 0.0)), span };

        plot_triangles(ui.painter(), &axis, &container, &instance.asset.model);
        let mut is_dragging = self.ranges(ui, &axis, geometry, instance, &container, distance);
        let marker = camera_marker(ui, &axis, distance, camera.eye.distance(dummy) / instance.scale());
        if marker.dragged()
            && let Some(pointer) = marker.interact_pointer_pos()
        {
            camera.eye += camera.forward() * (distance - axis.distance(pointer.x)) * instance.scale();
            is_dragging = true;
        }
        self.span_during_drag = is_dragging.then_some(axis.span);
    }

    /// Draws each level's range with a handle at each end. Returns whether a handle is being dragged.
    fn ranges(
        &mut self,
        ui: &Ui,
        axis: &Axis,
        geometry: &Geometry,
        instance: &Instance,
        container: &Container,
        camera_distance: f64,
    ) -> bool {
        let mut is_dragging = false;
        for (rank, index) in container.nearest_first().into_iter().enumerate() {
            let level = &container.block.levels[index];
            let top = axis.lanes_top() + (rank % MAX_LANES) as f32 * LANE_HEIGHT + 1.0;
            let bar = axis.rect_between(level.start, level.end, top, LANE_HEIGHT - 2.0);
            let is_shown = (level.start..level.end).contains(&camera_distance.max(0.0));
            let opacity = if is_shown { 1.0 } else { HIDDEN_LEVEL_OPACITY };
            ui.painter().rect_filled(bar, 2, theme::opaque(level_color(rank)).gamma_multiply(opacity));
            let text = format!("{}: {} to {}", rank + 1, level.start, level.end);
            text_if_it_fits(ui.painter(), bar, text, Color32::BLACK);

            for (name, edge) in [("Start", level.start), ("End", level.end)] {
                let id = ui.scope_id().with((index, name));
                let center = pos2(axis.x(edge), bar.center().y);
                let handle = edge_handle(ui, id, center, &format!("{name} of level {}", rank + 1));
                let Some(pointer) = handle.interact_pointer_pos().filter(|_| handle.dragged()) else {
                    continue;
                };
                is_dragging = true;
                // A press that has not moved changes nothing.
                if handle.drag_started() {
                    self.edits.begin_step();
                } else if handle.drag_delta().x != 0.0 {
                    let only = ui.input(|input| input.modifiers.shift).then_some(index);
                    let block =
                        with_edge_moved(&container.block, edge, axis.distance(pointer.x), only, axis.step());
                    self.set_block(geometry, &instance.asset, &container.name, block);
                }
            }
        }
        is_dragging
    }
}

fn edge_handle(ui: &Ui, id: egui::Id, center: egui::Pos2, label: &str) -> Response {
    let rect = Rect::from_center_size(center, vec2(12.0, LANE_HEIGHT));
    let handle = ui.interact(rect, id, Sense::DRAG).on_hover_cursor(CursorIcon::ResizeHorizontal);
    handle.widget_info(|| WidgetInfo::labeled(Role::Slider, true, label));
    let side_margin = if handle.hovered() { 3.5 } else { 4.5 };
    ui.painter().rect_filled(rect.shrink2(vec2(side_margin, 1.0)), 1, theme::BRIGHT);
    handle.on_hover_text("Drag to move this edge. With Shift, the level that meets it stays.")
}

fn camera_marker(ui: &Ui, axis: &Axis, distance: f64, straight_distance: f64) -> Response {
    let rect = axis.rect;
    let x = axis.x(distance);
    let top = axis.lanes_bottom();
    ui.painter().vline(x, rect.top()..=top, (1.5, theme::BRIGHT));
    let arrow = vec![pos2(x, top), pos2(x + 7.0, top + 11.0), pos2(x - 7.0, top + 11.0)];
    ui.painter().add(Shape::convex_polygon(arrow, theme::BRIGHT, egui::Stroke::NONE));

    let caption =
        format!("Camera: {distance:.1} along the view axis, {straight_distance:.1} in a straight line");
    let caption_x = x.min(rect.right() - CAPTION_HALF_WIDTH).max(rect.left() + CAPTION_HALF_WIDTH);
    ui.painter().text(
        pos2(caption_x, rect.bottom() - 2.0),
        Align2::CENTER_BOTTOM,
        &caption,
        FONT,
        theme::BRIGHT,
    );

    let marker = ui.interact(rect.with_min_y(top), ui.scope_id().with("camera"), Sense::DRAG);
    marker.widget_info(|| WidgetInfo::labeled(Role::Slider, true, &caption));
    marker.on_hover_cursor(CursorIcon::Grab)
}

fn text_if_it_fits(painter: &Painter, rect: Rect, text: String, color: Color32) {
    let galley = painter.layout_no_wrap(text, FONT, color);
    if galley.size().x + 6.0 <= rect.width() {
        painter.galley(rect.center() - galley.size() / 2.0, galley, color);
    }
}

/// Plots the triangles that are drawn between each two edges. Holes and overlaps are marked across the lanes.
fn plot_triangles(painter: &Painter, axis: &Axis, container: &Container, model: &Model) {
    let mut edges = vec![0.0, axis.span];
    edges.extend(container.block.levels.iter().flat_map(|level| [level.start, level.end]));
    edges.sort_by(f64::total_cmp);
    edges.dedup();
    let triangles_at = |distance| {
        container.shown_at(distance, 1.0).map(|member| model.nodes[member.node].triangles()).sum::<usize>()
    };
    let max_triangles = edges.iter().map(|&edge| triangles_at(edge)).fold(1, usize::max);
    let lanes_top = axis.lanes_top();
    painter.rect_filled(axis.rect.with_max_y(axis.lanes_bottom()), 2, theme::INSET);
    for &[from, to] in edges.array_windows() {
        let triangles = triangles_at(from);
        let height = (PLOT_HEIGHT - 3.0) * triangles as f32 / max_triangles as f32;
        painter.rect_filled(axis.rect_between(from, to, lanes_top - 1.0 - height, height), 0, PLOT_COLOR);
        let text_rect = axis.rect_between(from, to, lanes_top - 20.0, 14.0);
        let Some((mark, color)) = coverage_mark(&container.block, from) else {
            text_if_it_fits(painter, text_rect, counted(triangles, "triangle"), theme::BRIGHT);
            continue;
        };
        let across_lanes = axis.rect_between(from, to, lanes_top, axis.lanes_bottom() - lanes_top);
        painter.rect_filled(across_lanes, 0, color.gamma_multiply(0.25));
        let text = if triangles == 0 { mark.into() } else { format!("{mark}: {}", grouped(triangles)) };
        text_if_it_fits(painter, text_rect, text, color);
    }
}

/// A word and a colour for a distance at which not exactly one level shows.
fn coverage_mark(block: &Block, distance: f64) -> Option<(&'static str, Color32)> {
    match block.levels.iter().filter(|level| (level.start..level.end).contains(&distance)).count() {
        0 if block.levels.iter().all(|level| level.end <= distance) => Some(("gone", Color32::GRAY)),
        0 => Some(("hole", theme::ERROR)),
        1 => None,
        _ => Some(("overlap", theme::WARNING)),
    }
}

/// Moves every edge that is at `from`, or only one level's. No level gets shorter than `min_length`.
fn with_edge_moved(block: &Block, from: f64, to: f64, only: Option<usize>, min_length: f64) -> Block {
    let movable = only.map_or(0..block.levels.len(), |index| index..index + 1);
    let mut lowest = f64::NEG_INFINITY;
    let mut highest = f64::INFINITY;
    for level in &block.levels[movable.clone()] {
        if level.end == from {
            lowest = lowest.max(level.start + min_length);
        }
        if level.start == from {
            highest = highest.min(level.end - min_length);
        }
    }
    let to = to.max(lowest).min(highest).max(0.0);
    let mut block = block.clone();
    for level in &mut block.levels[movable] {
        for edge in [&mut level.start, &mut level.end] {
            if *edge == from {
                *edge = to;
            }
        }
    }
    block
}
