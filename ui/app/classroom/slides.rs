//! Some steps of a replay as pictures, for slides.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::{Panel, RawInput, Rect, RichText, vec2};
use glam::UVec2;
use image::codecs::gif::{GifEncoder, Repeat};
use image::{Delay, Frame};

use super::board::Board;
use crate::analysis::replay::Replay;
use crate::assets::{Image, has_extension};
use crate::edit::{write_file, write_png};
use crate::problem::{Code, Fallible, Problem, grouped};
use crate::scene::Camera;
use crate::ui::app::canvas::Textures;
use crate::ui::app::theme;
use crate::ui::render::{self, Gpu, Target};

const SIZE: UVec2 = UVec2::new(1280, 600);
const MOST_SLIDES: usize = 500;
const MILLISECONDS_A_SLIDE: u32 = 1200;

pub struct Slides {
    pub replay: Arc<Replay>,
    /// How many steps are done in the first, and in the last.
    pub steps: RangeInclusive<usize>,
    /// Of the 3D view and of the slice, if they have been chosen.
    pub camera: Option<Camera>,
    pub height: Option<f64>,
}

impl Slides {
    /// One animated `.gif`, or a `.png` for each with the step's number in its name.
    pub fn files(&self, path: &Path) -> Vec<PathBuf> {
        let (stem, digits) =
            (path.file_stem().unwrap_or_default().display(), self.replay.steps.len().to_string().len());
        let numbered = self
            .steps
            .clone()
            .take(MOST_SLIDES)
            .map(|done| path.with_file_name(format!("{stem}-{done:0digits$}.png")));
        if has_extension(path, "png") { numbered.collect() } else { vec![path.to_owned()] }
    }

    /// Returns the files.
    pub fn write(&self, path: &Path) -> Fallible<Vec<PathBuf>> {
        let (all, count) = (self.replay.steps.len(), self.steps.clone().count());
        if !(1..=MOST_SLIDES).contains(&count) || *self.steps.end() > all {
            let message = format!("Choose from 1 to {MOST_SLIDES} of the {} steps", grouped(all));
            return Err(Problem::error(Code::Limit, message).into());
        }
        let gpu = Gpu::headless()?;
        let mut camera = SlideCamera::new(&gpu, self);
        if has_extension(path, "gif") {
            write_file(path, |out| {
                let mut encoder = GifEncoder::new_with_speed(out, 15);
                encoder.set_repeat(Repeat::Infinite).map_err(std::io::Error::other)?;
                self.steps.clone().try_for_each(|done| {
                    let picture = camera.take(done).map_err(std::io::Error::other)?;
                    let frame =
                        Frame::from_parts(picture, 0, 0, Delay::from_numer_denom_ms(MILLISECONDS_A_SLIDE, 1));
                    encoder.encode_frame(frame).map_err(std::io::Error::other)
                })
            })?;
            return Ok(vec![path.to_owned()]);
        }
        if !has_extension(path, "png") {
            return Err(Problem::error(
                Code::File,
                format!("The output {} must end in .gif or .png", path.display()),
            )
            .into());
        }
        let one = |(done, path): (usize, PathBuf)| write_png(&path, &camera.take(done)?).map(|()| path);
        self.steps.clone().zip(self.files(path)).map(one).collect()
    }
}

/// The same views as the window's, with no window.
struct SlideCamera<'a> {
    gpu: &'a Gpu,
    ctx: egui::Context,
    target: Target,
    textures: Textures,
    board: Board,
}

impl<'a> SlideCamera<'a> {
    fn new(gpu: &'a Gpu, slides: &Slides) -> Self {
        let (ctx, textures) =
            (egui::Context::default(), Arc::new(egui::mutex::RwLock::new(render::egui_renderer(gpu))));
        theme::apply(&ctx);
        let mut board = Board::new(&textures, slides.replay.clone());
        board.height = slides.height.unwrap_or(board.height);
        board.look_from(slides.camera);
        Self { gpu, ctx, target: Target::new(gpu, SIZE), textures, board }
    }

    fn take(&mut self, done: usize) -> Fallible<Image> {
        let (Self { gpu, ctx, target, textures, board }, mut shapes) = (self, Vec::new());
        // The tree scrolls to its step a frame late.
        for _ in 0..3 {
            let screen_rect = Some(Rect::from_min_size(egui::Pos2::ZERO, vec2(SIZE.x as f32, SIZE.y as f32)));
            let mut output = ctx.run_ui(RawInput { screen_rect, ..RawInput::default() }, |ui| {
                Panel::bottom("sentence").exact_size(104.0).show(ui, |ui| {
                    ui.add_space(6.0);
                    ui.weak(super::progress(&board.replay, done));
                    ui.label(RichText::new(board.replay.sentence(done)).size(19.0).color(theme::BRIGHT));
                });
                egui::CentralPanel::default()
                    .frame(egui::Frame::NONE)
                    .show(ui, |ui| board.show(ui, gpu, done));
            });
            render::update_egui_textures(gpu, &mut textures.write(), &mut output.textures_delta);
            shapes = std::mem::take(&mut output.shapes);
        }
        target.paint_egui(gpu, &mut textures.write(), &ctx.tessellate(shapes, 1.0));
        target.read(gpu)
    }
}
