//! A small plan of the map, cut open just above the camera.

use std::f64::consts::FRAC_PI_4;

use egui::{Color32, Painter, Pos2, Rect, Role, Sense, Shape, Stroke, StrokeKind, Vec2, WidgetInfo, vec2};
use glam::dcamera::rh::{proj::directx, view};
use glam::{DVec2, DVec3};

use crate::geometry::WORLD_EXTENT;
use crate::scene::{Camera, Focus, Vantage};
use crate::ui::app::canvas::{Canvas, Textures};
use crate::ui::app::document::Shown;
use crate::ui::app::theme;
use crate::ui::render::{Extras, Gpu, Overlay, Overlays, View, level_color};

/// The plan's width and height, in points.
const SIDE: f32 = 150.0;
/// The plan is this many times as wide as the map, to leave a margin.
const WIDTH_OVER_MAP: f64 = 1.06;
/// The plan covers at least this many units, however small the map.
const MIN_MAP_WIDTH: f64 = 64.0;
/// The cut moves in steps of this many units, so that flying level does not redraw the plan.
const CUT_STEP: f64 = 64.0;
/// Lines are clipped where `w` is small, so the projection is scaled up by this. The picture stays the same.
const PROJECTION_SCALE: f64 = 16.0;
/// In points.
const VIEW_CONE_LENGTH: f32 = 26.0;
/// Keeps the switch lines finite for a camera that looks straight up or down.
const MIN_HORIZONTAL_FORWARD: f64 = 1e-3;

pub struct TopView {
    canvas: Canvas,
}

/// The square of the map that is shown, and where it is on the screen.
struct Plan {
    rect: Rect,
    center: DVec2,
    half_width: f64,
}

impl Plan {
    fn to_screen(&self, point: DVec2) -> Pos2 {
        self.rect.center() + screen_direction((point - self.center) / self.half_width) * SIDE / 2.0
    }

    fn to_world(&self, position: Pos2) -> DVec2 {
        let offset = (position - self.rect.center()) * 2.0 / SIDE;
        self.center + DVec2::new(offset.x.into(), (-offset.y).into()) * self.half_width
    }

    /// Looks straight down from above the world.
    fn vantage(&self) -> Vantage {
        let eye = self.center.extend(2.0 * WORLD_EXTENT);
        let forward = DVec3::NEG_Z;
        let up = DVec3::Y;
        let half = self.half_width;
        let clip_from_view =
            directx::orthographic(-half, half, -half, half, 4.0 * WORLD_EXTENT, 0.0) * PROJECTION_SCALE;
        Vantage { clip_from_world: clip_from_view * view::look_to_mat4(eye, forward, up), eye, forward, up }
    }
}

/// The screen's y runs downward.
fn screen_direction(direction: DVec2) -> Vec2 {
    vec2(direction.x as f32, -direction.y as f32)
}

impl TopView {
    pub fn new(textures: &Textures) -> Self {
        Self { canvas: Canvas::new(textures) }
    }

    pub fn invalidate(&mut self) {
        self.canvas.invalidate();
    }

    /// Returns where a click asks to go.
    pub fn show(
        &mut self,
        ui: &mut egui::Ui,
        gpu: &Gpu,
        shown: &Shown,
        camera: Camera,
        overlays: Overlays,
        focus: Option<&Focus>,
    ) -> Option<Camera> {
        let (rect, response) = ui.allocate_exact_size(vec2(SIDE, SIDE), Sense::CLICK);
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Top view"));
        let bounds = shown.snapshot.geometry.bounds();
        let map_width = bounds.size().truncate().max_element().max(MIN_MAP_WIDTH * camera.scale);
        let plan =
            Plan { rect, center: bounds.center().truncate(), half_width: map_width * WIDTH_OVER_MAP / 2.0 };
        // The extra unit keeps a floor that lies on a step from being cut away.
        let cut = (camera.eye.z.clamp(bounds.min.z, bounds.max.z) / CUT_STEP).ceil() * CUT_STEP + 1.0;
        self.canvas.paint(ui, rect, gpu, shown, Extras::default(), |target| View {
            vantage: plan.vantage(),
            vis_from: None,
            baked: true,
            cut: Some(cut),
            brighten: shown.scene.is_dark(),
            pixels_per_point: 0.5 * ui.pixels_per_point(),
            overlays: overlays.iter().filter(|&overlay| overlay == Overlay::Leaks).collect(),
            ..View::new(&camera, target)
        });

        let painter = ui.painter_at(rect);
        if let Some(focus) = focus {
            draw_switch_lines(&painter, &plan, camera, focus);
        }
        draw_camera(&painter, &plan, camera);
        painter.rect_stroke(rect, 0, (1.0, Color32::from_gray(80)), StrokeKind::Inside);

        let response =
            response.on_hover_text("The map from above, cut at the camera's height. Click to go there.");
        if !response.clicked() {
            return None;
        }
        let point = plan.to_world(response.interact_pointer_pos()?);
        Some(Camera { eye: point.extend(camera.eye.z), ..camera })
    }
}

/// A camera that is off the plan is drawn at its edge.
fn draw_camera(painter: &Painter, plan: &Plan, camera: Camera) {
    let eye = plan.rect.shrink(5.0).clamp(plan.to_screen(camera.eye.truncate()));
    let ray_end = |turn: f64| eye + screen_direction(DVec2::from_angle(camera.yaw + turn)) * VIEW_CONE_LENGTH;
    let cone = vec![eye, ray_end(FRAC_PI_4), ray_end(0.0), ray_end(-FRAC_PI_4)];
    painter.add(Shape::convex_polygon(cone, theme::BRIGHT.gamma_multiply(0.35), Stroke::NONE));
    painter.circle(eye, 3.5, theme::BRIGHT, (1.0, Color32::BLACK));
}

/// From above, the plane at which a level ends is a line across the view, at the dummy's height.
fn draw_switch_lines(painter: &Painter, plan: &Plan, camera: Camera, focus: &Focus) {
    let forward = camera.forward();
    let ahead = DVec2::from_angle(camera.yaw);
    let horizontal_forward = forward.truncate().length().max(MIN_HORIZONTAL_FORWARD);
    for (level, range) in focus.ranges.iter().enumerate() {
        let distance = (range.end - forward.z * (focus.at.z - camera.eye.z)) / horizontal_forward;
        let middle = camera.eye.truncate() + ahead * distance;
        let half_line = ahead.perp() * (distance + plan.half_width);
        let ends = [plan.to_screen(middle - half_line), plan.to_screen(middle + half_line)];
        painter.line_segment(ends, (1.5, theme::opaque(level_color(level))));
    }
    painter.circle(plan.to_screen(focus.at.truncate()), 3.0, Color32::BLACK, (1.5, theme::BRIGHT));
}
