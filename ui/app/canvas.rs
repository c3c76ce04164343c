//! A picture that we draw with wgpu and egui shows.

use egui::{Color32, Rect, TextureId, pos2};
use egui_wgpu::RenderState;
use glam::UVec2;

use super::document::Shown;
use crate::ui::render::{self, Extras, Gpu, Tally, Target, View};

pub struct Canvas {
    state: RenderState,
    target: Option<(Target, TextureId)>,
    /// What the picture shows. It is drawn again only when that changes.
    drawn: Option<View>,
    pub tally: Tally,
}

impl Canvas {
    pub fn new(state: &RenderState) -> Self {
        Self { state: state.clone(), target: None, drawn: None, tally: Tally::default() }
    }

    /// For when the scene or the highlight has changed.
    pub fn invalidate(&mut self) {
        self.drawn = None;
    }

    pub fn paint(
        &mut self,
        ui: &egui::Ui,
        rect: Rect,
        gpu: &Gpu,
        shown: &Shown,
        extras: Extras,
        view: impl FnOnce(&Target) -> View,
    ) {
        let pixels = (rect.size() * ui.pixels_per_point()).round();
        let size = UVec2::new(pixels.x as u32, pixels.y as u32)
            .clamp(UVec2::ONE, UVec2::splat(gpu.largest_picture()));
        if let Some((_, stale)) = self.target.take_if(|(target, _)| target.size() != size) {
            self.state.renderer.write().free_texture(&stale);
            self.drawn = None;
        }
        let (target, texture) = self.target.get_or_insert_with(|| {
            let target = Target::new(gpu, size);
            let texture = self.state.renderer.write().register_native_texture(
                &gpu.device,
                target.picture(),
                wgpu::FilterMode::Nearest,
            );
            (target, texture)
        });
        let view = view(target);
        if self.drawn.replace(view) != Some(view) {
            let tally = render::draw(gpu, target, &shown.scene, &view, extras);
            // The status line was laid out before this.
            if std::mem::replace(&mut self.tally, tally) != tally {
                ui.request_repaint();
            }
        }
        ui.painter().image(
            *texture,
            rect,
            Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)),
            Color32::WHITE,
        );
    }
}
