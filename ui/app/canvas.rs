//! A picture that we draw with wgpu and egui shows.

use std::sync::Arc;

use egui::mutex::RwLock;
use egui::{Color32, Rect, TextureId, pos2};
use egui_wgpu::Renderer;
use glam::UVec2;

use super::document::Shown;
use crate::assets::Image;
use crate::problem::Error;
use crate::ui::render::{self, DrawCounts, Extras, Gpu, Target, View};

/// Where egui keeps the pictures that it shows.
pub type Textures = Arc<RwLock<Renderer>>;

pub struct Canvas {
    textures: Textures,
    picture: Option<Picture>,
    /// Of the last frame of a scene that was drawn.
    pub counts: DrawCounts,
}

struct Picture {
    target: Target,
    /// The name that egui knows the target by.
    texture: TextureId,
    /// What the target shows. It is drawn again only when that changes.
    view: Option<View>,
}

impl Canvas {
    pub fn new(textures: &Textures) -> Self {
        Self { textures: textures.clone(), picture: None, counts: DrawCounts::default() }
    }

    /// Makes the next frame draw again, for when something other than the view has changed.
    pub fn invalidate(&mut self) {
        if let Some(picture) = &mut self.picture {
            picture.view = None;
        }
    }

    pub fn read(&self, gpu: &Gpu) -> Option<Result<Image, Error>> {
        self.picture.as_ref().map(|picture| picture.target.read(gpu))
    }

    pub fn paint(
        &mut self,
        ui: &egui::Ui,
        rect: Rect,
        gpu: &Gpu,
        shown: &Shown,
        extras: Extras,
        make_view: impl FnOnce(&Target) -> View,
    ) {
        let mut counts = self.counts;
        self.paint_with(ui, rect, gpu, make_view, |target, view| {
            counts = render::draw(gpu, target, &shown.scene, view, extras);
        });
        if counts != self.counts {
            self.counts = counts;
            // The status line, which shows the counts, was laid out before this.
            ui.request_repaint();
        }
    }

    /// Calls `draw` only if the picture is out of date.
    pub fn paint_with(
        &mut self,
        ui: &egui::Ui,
        rect: Rect,
        gpu: &Gpu,
        make_view: impl FnOnce(&Target) -> View,
        draw: impl FnOnce(&Target, &View),
    ) {
        let pixels = (rect.size() * ui.pixels_per_point()).round();
        let picture = self.picture_of_size(gpu, UVec2::new(pixels.x as u32, pixels.y as u32));
        let view = make_view(&picture.target);
        if picture.view != Some(view) {
            picture.view = Some(view);
            draw(&picture.target, &view);
        }
        let whole = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));
        ui.painter().image(picture.texture, rect, whole, Color32::WHITE);
    }

    fn picture_of_size(&mut self, gpu: &Gpu, size: UVec2) -> &mut Picture {
        let size = size.clamp(UVec2::ONE, UVec2::splat(gpu.max_picture_side()));
        if self.picture.as_ref().is_some_and(|picture| picture.target.size() != size) {
            self.free_picture();
        }
        self.picture.get_or_insert_with(|| {
            let target = Target::new(gpu, size);
            let texture = target.register_with_egui(gpu, &mut self.textures.write());
            Picture { target, texture, view: None }
        })
    }

    fn free_picture(&mut self) {
        if let Some(picture) = self.picture.take() {
            self.textures.write().free_texture(&picture.texture);
        }
    }
}

impl Drop for Canvas {
    fn drop(&mut self) {
        self.free_picture();
    }
}
