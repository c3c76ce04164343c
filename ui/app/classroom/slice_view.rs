//! A replay from above, at one height.

use egui::{Color32, Mesh, Pos2, Rect, Response, Role, Sense, Shape, Stroke, Ui, WidgetInfo, vec2};
use glam::{DVec2, DVec3};

use super::picture::Picture;
use crate::geometry::Bounds;
use crate::scene::Camera;
use crate::ui::app::theme;

/// How it has been zoomed and panned.
pub struct SliceView {
    zoom: f64,
    shift: DVec2,
}

impl Default for SliceView {
    fn default() -> Self {
        Self { zoom: 1.0, shift: DVec2::ZERO }
    }
}

impl SliceView {
    /// Also returns the place under the pointer.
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
        let flat = |offset: egui::Vec2| DVec2::new(offset.x.into(), (-offset.y).into());
        let fit = (flat(rect.size() - vec2(8.0, 8.0)).abs() / bounds.size().truncate().max(DVec2::ONE))
            .min_element();
        let pointer =
            response.hover_pos().or(response.interact_pointer_pos()).map(|at| flat(at - rect.center()));
        if let Some(pointer) = pointer {
            let zoom = (self.zoom * f64::from(ui.input(|input| input.smooth_scroll_delta.y) / 200.0).exp())
                .clamp(1.0, 200.0);
            self.shift += pointer / fit * (1.0 / self.zoom - 1.0 / zoom);
            self.zoom = zoom;
        }
        let scale = fit * self.zoom;
        if !response.dragged_by(egui::PointerButton::Secondary) {
            self.shift -= flat(response.drag_delta()) / scale;
        }
        self.shift = self.shift.clamp_length_max(bounds.size().length() * (1.0 - 1.0 / self.zoom) / 2.0);
        let middle = bounds.center().truncate() + self.shift;
        let place = |point: &DVec3| {
            let offset = (point.truncate() - middle) * scale;
            rect.center() + vec2(offset.x as f32, -offset.y as f32)
        };

        let (painter, mut mesh) = (ui.painter_at(rect), Mesh::default());
        for (polygon, color) in &picture.fills {
            let first = mesh.vertices.len() as u32;
            polygon.iter().for_each(|corner| mesh.colored_vertex(place(corner), theme::translucent(*color)));
            (2..polygon.len() as u32).for_each(|i| mesh.add_triangle(first, first + i - 1, first + i));
        }
        painter.add(mesh);
        for (ends, color, width) in &picture.lines {
            let (ends, stroke) =
                (ends.each_ref().map(place), Stroke::new(width.abs(), theme::opaque(*color)));
            if *width < 0.0 {
                painter.extend(Shape::dashed_line(&ends, stroke, 6.0, 4.0));
            } else {
                painter.line_segment(ends, stroke);
            }
        }
        for (at, color) in &picture.dots {
            let corners =
                [vec2(0.0, -7.0), vec2(7.0, 0.0), vec2(0.0, 7.0), vec2(-7.0, 0.0)].map(|to| place(at) + to);
            painter.add(Shape::convex_polygon(corners.into(), theme::opaque(*color), (1.0, Color32::BLACK)));
        }
        picture.labels.iter().for_each(|(at, text)| tag(&painter, place(at), text));
        camera
            .into_iter()
            .for_each(|camera| tag(&painter, rect.shrink(24.0).clamp(place(&camera.eye)), "camera"));
        (response, pointer.map(|pointer| middle + pointer / scale))
    }
}

fn tag(painter: &egui::Painter, at: Pos2, text: &str) {
    theme::tag(painter, at, vec2(3.0, 0.0), text);
}
