//! A replay from above, at one height.

use egui::{Color32, Mesh, Pos2, Rect, Response, Role, Sense, Shape, Stroke, Ui, Vec2, WidgetInfo, vec2};
use glam::{DVec2, DVec3};

use super::picture::Picture;
use crate::geometry::Bounds;
use crate::scene::Camera;
use crate::ui::app::theme;

const MAX_ZOOM: f64 = 200.0;
/// Scrolling this many points zooms by a factor of e.
const SCROLL_PER_ZOOM: f32 = 200.0;

/// These are all in points.
const PADDING: Vec2 = vec2(8.0, 8.0);
const DASH_LENGTH: f32 = 6.0;
const DASH_GAP: f32 = 4.0;
const DOT_RADIUS: f32 = 7.0;
const LABEL_MARGIN: Vec2 = vec2(3.0, 0.0);
/// The label of a camera that is out of view stays this far inside the edge.
const CAMERA_LABEL_INSET: f32 = 24.0;

pub struct SliceView {
    /// At 1, the whole map fits.
    zoom: f64,
    /// From the middle of the map to the middle of the view, in map units.
    pan: DVec2,
}

impl Default for SliceView {
    fn default() -> Self {
        Self { zoom: 1.0, pan: DVec2::ZERO }
    }
}

/// Where the map lies on the screen.
struct Projection {
    screen_center: Pos2,
    map_center: DVec2,
    points_per_unit: f64,
}

/// The screen's y runs down, and the map's runs up.
fn to_map_axes(offset: Vec2) -> DVec2 {
    DVec2::new(offset.x.into(), (-offset.y).into())
}

impl Projection {
    fn to_screen(&self, point: DVec3) -> Pos2 {
        let offset = (point.truncate() - self.map_center) * self.points_per_unit;
        self.screen_center + vec2(offset.x as f32, -offset.y as f32)
    }

    fn to_map(&self, position: Pos2) -> DVec2 {
        self.map_center + to_map_axes(position - self.screen_center) / self.points_per_unit
    }
}

impl SliceView {
    /// Also returns the point of the map that is under the pointer.
    pub fn show(
        &mut self,
        ui: &Ui,
        rect: Rect,
        bounds: Bounds,
        picture: &Picture,
        camera: Option<Camera>,
    ) -> (Response, Option<DVec2>) {
        let response = ui.interact(rect, ui.scope_id().with("slice"), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Slice"));
        let pointer = response.hover_pos().or(response.interact_pointer_pos());
        let projection = self.zoom_and_pan(&response, rect, pointer, bounds);

        let painter = ui.painter_at(rect);
        draw_picture(&painter, &projection, picture);
        if let Some(camera) = camera {
            let position = rect.shrink(CAMERA_LABEL_INSET).clamp(projection.to_screen(camera.eye));
            theme::tag(&painter, position, LABEL_MARGIN, "camera");
        }
        (response, pointer.map(|pointer| projection.to_map(pointer)))
    }

    fn zoom_and_pan(
        &mut self,
        response: &Response,
        rect: Rect,
        pointer: Option<Pos2>,
        bounds: Bounds,
    ) -> Projection {
        let room = to_map_axes(rect.size() - PADDING).abs();
        let fitting_scale = (room / bounds.size().truncate().max(DVec2::ONE)).min_element();
        if let Some(pointer) = pointer {
            let scroll = response.ctx.input(|input| input.smooth_scroll_delta.y);
            let zoom = (self.zoom * f64::from(scroll / SCROLL_PER_ZOOM).exp()).clamp(1.0, MAX_ZOOM);
            // The point under the pointer stays where it is.
            self.pan += to_map_axes(pointer - rect.center()) / fitting_scale * (1.0 / self.zoom - 1.0 / zoom);
            self.zoom = zoom;
        }
        let points_per_unit = fitting_scale * self.zoom;
        // The right button drags the camera instead.
        if !response.dragged_by(egui::PointerButton::Secondary) {
            self.pan -= to_map_axes(response.drag_delta()) / points_per_unit;
        }
        let max_pan = bounds.size().length() * (1.0 - 1.0 / self.zoom) / 2.0;
        self.pan = self.pan.clamp_length_max(max_pan);
        Projection {
            screen_center: rect.center(),
            map_center: bounds.center().truncate() + self.pan,
            points_per_unit,
        }
    }
}

fn draw_picture(painter: &egui::Painter, projection: &Projection, picture: &Picture) {
    let mut mesh = Mesh::default();
    for (polygon, color) in &picture.fills {
        let first = mesh.vertices.len() as u32;
        for &corner in polygon.iter() {
            mesh.colored_vertex(projection.to_screen(corner), theme::translucent(*color));
        }
        for corner in 2..polygon.len() as u32 {
            mesh.add_triangle(first, first + corner - 1, first + corner);
        }
    }
    painter.add(mesh);
    for line in &picture.lines {
        let ends = line.ends.map(|end| projection.to_screen(end));
        let stroke = Stroke::new(line.style.width, theme::opaque(line.color));
        if line.style.is_dashed {
            painter.extend(Shape::dashed_line(&ends, stroke, DASH_LENGTH, DASH_GAP));
        } else {
            painter.line_segment(ends, stroke);
        }
    }
    for &(center, color) in &picture.dots {
        let center = projection.to_screen(center);
        let diamond = [Vec2::UP, Vec2::RIGHT, Vec2::DOWN, Vec2::LEFT].map(|way| center + way * DOT_RADIUS);
        painter.add(Shape::convex_polygon(diamond.into(), theme::opaque(color), (1.0, Color32::BLACK)));
    }
    for (position, text) in &picture.labels {
        theme::tag(painter, projection.to_screen(*position), LABEL_MARGIN, text);
    }
}
