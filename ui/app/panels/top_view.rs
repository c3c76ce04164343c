//! A small plan of the map, cut open just above the camera.

use egui::{Role, Sense, Shape, Stroke, StrokeKind, WidgetInfo, vec2};
use glam::dcamera::rh::{proj::directx, view};
use glam::{DVec2, DVec3};

use crate::geometry::WORLD_EXTENT;
use crate::scene::{Camera, Focus, Vantage};
use crate::ui::app::canvas::{Canvas, Textures};
use crate::ui::app::document::Shown;
use crate::ui::app::theme;
use crate::ui::render::{Extras, Gpu, Overlay, Overlays, View, level_color};

const SIDE: f32 = 150.0;
/// The cut moves in steps, so that flying level does not redraw the plan.
const CUT_STEP: f64 = 64.0;

pub struct TopView(Canvas);

impl TopView {
    pub fn new(textures: &Textures) -> Self {
        Self(Canvas::new(textures))
    }

    pub fn invalidate(&mut self) {
        self.0.invalidate();
    }

    /// Returns where a click asks to go.
    pub fn show(
        &mut self,
        ui: &mut egui::Ui,
        gpu: &Gpu,
        shown: &Shown,
        camera: Camera,
        overlays: Overlays,
        focus: Option<Focus>,
    ) -> Option<Camera> {
        let (rect, response) = ui.allocate_exact_size(vec2(SIDE, SIDE), Sense::CLICK);
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Top view"));
        let bounds = shown.snapshot.world.bounds();
        let (middle, reach) = (
            bounds.center().truncate(),
            bounds.size().truncate().max_element().max(64.0 * camera.scale) * 0.53,
        );
        let (eye, forward, up) = (middle.extend(2.0 * WORLD_EXTENT), DVec3::NEG_Z, DVec3::Y);
        // Lines are clipped where `w` is small, so it is scaled up. The picture stays the same.
        let projection = directx::orthographic(-reach, reach, -reach, reach, 4.0 * WORLD_EXTENT, 0.0) * 16.0;
        let clip_from_world = projection * view::look_to_mat4(eye, forward, up);
        self.0.paint(ui, rect, gpu, shown, Extras::default(), |target| View {
            vantage: Vantage { clip_from_world, eye, forward, up },
            vis_from: None,
            baked: true,
            cut: Some((camera.eye.z.clamp(bounds.min.z, bounds.max.z) / CUT_STEP).ceil() * CUT_STEP + 1.0),
            brighten: shown.scene.is_dark(),
            pixels_per_point: 0.5 * ui.pixels_per_point(),
            overlays: overlays.iter().filter(|&overlay| overlay == Overlay::Leaks).collect(),
            ..View::new(&camera, target)
        });

        let painter = ui.painter_at(rect);
        let on_plan = |offset: DVec2| vec2(offset.x as f32, -offset.y as f32);
        let at = rect
            .shrink(5.0)
            .clamp(rect.center() + on_plan((camera.eye.truncate() - middle) / reach) * SIDE / 2.0);
        let ray = |turn: f64| at + on_plan(DVec2::from_angle(camera.yaw + turn)) * 26.0;
        let quarter = std::f64::consts::FRAC_PI_4;
        painter.add(Shape::convex_polygon(
            vec![at, ray(quarter), ray(0.0), ray(-quarter)],
            theme::BRIGHT.gamma_multiply(0.35),
            Stroke::NONE,
        ));
        if let Some(Focus { at: dummy, ranges, .. }) = focus {
            // From above, a switch plane is a line across the view at the dummy's height.
            let place = |point: DVec2| rect.center() + on_plan((point - middle) / reach) * SIDE / 2.0;
            let (forward, ahead) = (camera.forward(), DVec2::from_angle(camera.yaw));
            for (level, range) in ranges.iter().enumerate() {
                let along = (range.end - forward.z * (dummy.z - camera.eye.z))
                    / forward.truncate().length().max(1e-3);
                let ends = [-1.0, 1.0].map(|side| {
                    place(camera.eye.truncate() + ahead * along + ahead.perp() * side * (along + reach))
                });
                painter.line_segment(ends, (1.5, theme::opaque(level_color(level))));
            }
            painter.circle(place(dummy.truncate()), 3.0, egui::Color32::BLACK, (1.5, theme::BRIGHT));
        }
        painter.circle(at, 3.5, theme::BRIGHT, (1.0, egui::Color32::BLACK));
        painter.rect_stroke(rect, 0, (1.0, egui::Color32::from_gray(80)), StrokeKind::Inside);

        let response =
            response.on_hover_text("The map from above, cut at the camera's height. Click to go there.");
        let offset =
            (response.interact_pointer_pos().filter(|_| response.clicked())? - rect.center()) * 2.0 / SIDE;
        let place = middle + DVec2::new(offset.x.into(), (-offset.y).into()) * reach;
        Some(Camera { eye: place.extend(camera.eye.z), ..camera })
    }
}
