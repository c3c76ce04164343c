//! A picture that we draw with wgpu and egui shows.

use std::sync::Arc;

use egui::mutex::RwLock;
use egui::{Color32, Rect, TextureId, pos2};
use egui_wgpu::Renderer;
use glam::UVec2;

use super::document::Shown;
use crate::assets::Image;
use crate::problem::Fallible;
use crate::ui::render::{self, Extras, Gpu, Tally, Target, View};

/// Where egui keeps the pictures that it shows.
pub type Textures = Arc<RwLock<Renderer>>;

pub struct Canvas {
    textures: Textures,
    target: Option<(Target, TextureId)>,
    /// What the picture shows. It is drawn again only when that changes.
    drawn: Option<View>,
    pub tally: Tally,
}

impl Canvas {
    pub fn new(textures: &Textures) -> Self {
        Self { textures: textures.clone(), target: None, drawn: None, tally: Tally::default() }
    }

    /// For when the scene or the highlight has changed.
    pub fn invalidate(&mut self) {
        self.drawn = None;
    }

    pub fn read(&self, gpu: &Gpu) -> Option<Fallible<Image>> {
        self.target.as_ref().map(|(target, _)| target.read(gpu))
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
        let before = self.tally;
        let tally = self.paint_with(ui, rect, gpu, view, |target, view| {
            render::draw(gpu, target, &shown.scene, view, extras)
        });
        self.tally = tally.unwrap_or(before);
        // The status line was laid out before this.
        if self.tally != before {
            ui.request_repaint();
        }
    }

    /// Returns what `draw` does, if the picture had to be drawn again.
    pub fn paint_with<T>(
        &mut self,
        ui: &egui::Ui,
        rect: Rect,
        gpu: &Gpu,
        view: impl FnOnce(&Target) -> View,
        draw: impl FnOnce(&Target, &View) -> T,
    ) -> Option<T> {
        let pixels = (rect.size() * ui.pixels_per_point()).round();
        let size = UVec2::new(pixels.x as u32, pixels.y as u32)
            .clamp(UVec2::ONE, UVec2::splat(gpu.largest_picture()));
        if let Some((_, stale)) = self.target.take_if(|(target, _)| target.size() != size) {
            self.textures.write().free_texture(&stale);
            self.drawn = None;
        }
        let (target, texture) = self.target.get_or_insert_with(|| {
            let target = Target::new(gpu, size);
            let texture = self.textures.write().register_native_texture(
                &gpu.device,
                target.picture(),
                wgpu::FilterMode::Nearest,
            );
            (target, texture)
        });
        let view = view(target);
        let drawn = (self.drawn.replace(view) != Some(view)).then(|| draw(target, &view));
        ui.painter().image(
            *texture,
            rect,
            Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)),
            Color32::WHITE,
        );
        drawn
    }
}

impl Drop for Canvas {
    fn drop(&mut self) {
        self.target.iter().for_each(|(_, texture)| self.textures.write().free_texture(texture));
    }
}
