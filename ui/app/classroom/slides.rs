//! Some steps of a replay as pictures, for slides.

use std::io;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::mutex::RwLock;
use egui::{Panel, RawInput, Rect, RichText, vec2};
use glam::UVec2;
use image::codecs::gif::{GifEncoder, Repeat};
use image::{Delay, Frame};

use super::board::Board;
use super::playback::progress_text;
use crate::analysis::replay::Replay;
use crate::assets::Image;
use crate::game::has_extension;
use crate::host::{Output, OutputKind, Overwrite, write_png};
use crate::problem::{Code, Error, Problem, grouped};
use crate::scene::Camera;
use crate::ui::app::canvas::Textures;
use crate::ui::app::theme;
use crate::ui::render::{Gpu, Target, egui_renderer, update_egui_textures};

/// In pixels.
const SIZE: UVec2 = UVec2::new(1280, 600);
const SENTENCE_PANEL_HEIGHT: f32 = 104.0;
const SENTENCE_TEXT_SIZE: f32 = 19.0;

const MAX_SLIDES: usize = 500;
const MILLISECONDS_PER_SLIDE: u32 = 1200;
/// The encoder's scale runs from 1, which has the best colours, to 30, which is the fastest.
const GIF_SPEED: i32 = 15;
/// The tree scrolls to its step a frame late, so each slide is laid out this many times.
const FRAMES_PER_SLIDE: usize = 3;

pub struct Slides {
    pub replay: Arc<Replay>,
    /// How many steps are done in the first slide, and in the last.
    pub steps: RangeInclusive<usize>,
    /// The 3D view's camera and the slice's height, if they have been chosen.
    pub camera: Option<Camera>,
    pub height: Option<f64>,
}

impl Slides {
    /// One animated `.gif`, or a `.png` for each step with the step's number in its name.
    pub fn files(&self, path: &Path) -> Vec<PathBuf> {
        if !has_extension(path, "png") {
            return vec![path.to_owned()];
        }
        let stem = path.file_stem().unwrap_or_default().display();
        let digits = self.replay.steps.len().to_string().len();
        let steps = self.steps.clone().take(MAX_SLIDES);
        steps.map(|done| path.with_file_name(format!("{stem}-{done:0digits$}.png"))).collect()
    }

    /// Returns the files. Any thread may call this, since it draws with a device that it opens itself.
    pub fn write(&self, path: &Path, overwrite: Overwrite) -> Result<Vec<PathBuf>, Error> {
        let step_count = self.replay.steps.len();
        if !(1..=MAX_SLIDES).contains(&self.steps.clone().count()) || *self.steps.end() > step_count {
            let message = format!("Choose from 1 to {MAX_SLIDES} of the {} steps", grouped(step_count));
            return Err(Problem::error(Code::Limit, message).into());
        }
        let is_gif = has_extension(path, "gif");
        if !is_gif && !has_extension(path, "png") {
            let message = format!("The output {} must end in .gif or .png", path.display());
            return Err(Error::refused(message));
        }
        let mut renderer = SlideRenderer::new(self)?;
        let files = self.files(path);
        if is_gif {
            Output::claim(path, OutputKind::Gif, overwrite)?
                .write(|out| self.encode_gif(&mut renderer, out))?;
        } else {
            // No slide is written unless all may be.
            for file in &files {
                Output::claim(file, OutputKind::Png, overwrite)?;
            }
            for (done, file) in self.steps.clone().zip(&files) {
                write_png(file, &renderer.render(done)?, overwrite)?;
            }
        }
        Ok(files)
    }

    fn encode_gif(&self, renderer: &mut SlideRenderer, out: impl io::Write) -> io::Result<()> {
        let mut encoder = GifEncoder::new_with_speed(out, GIF_SPEED);
        encoder.set_repeat(Repeat::Infinite).map_err(io::Error::other)?;
        let delay = Delay::from_numer_denom_ms(MILLISECONDS_PER_SLIDE, 1);
        for done in self.steps.clone() {
            let picture = renderer.render(done).map_err(io::Error::other)?;
            encoder.encode_frame(Frame::from_parts(picture, 0, 0, delay)).map_err(io::Error::other)?;
        }
        Ok(())
    }
}

/// Draws the same views as the window does, with no window.
struct SlideRenderer {
    ctx: egui::Context,
    target: Target,
    textures: Textures,
    board: Board,
    gpu: Gpu,
}

impl SlideRenderer {
    fn new(slides: &Slides) -> Result<Self, Error> {
        let gpu = Gpu::headless()?;
        let ctx = egui::Context::default();
        theme::apply(&ctx);
        let textures = Arc::new(RwLock::new(egui_renderer(&gpu)));
        let mut board = Board::new(&textures, slides.replay.clone());
        if let Some(height) = slides.height {
            board.slice_height = height;
        }
        board.set_camera(slides.camera);
        Ok(Self { ctx, target: Target::new(&gpu, SIZE), textures, board, gpu })
    }

    fn render(&mut self, done: usize) -> Result<Image, Error> {
        let mut shapes = Vec::new();
        for _ in 0..FRAMES_PER_SLIDE {
            shapes = self.run_frame(done);
        }
        self.target.paint_egui(&self.gpu, &mut self.textures.write(), &self.ctx.tessellate(shapes, 1.0));
        self.target.read(&self.gpu)
    }

    fn run_frame(&mut self, done: usize) -> Vec<egui::epaint::ClippedShape> {
        let Self { ctx, textures, board, gpu, .. } = self;
        let screen_rect = Some(Rect::from_min_size(egui::Pos2::ZERO, vec2(SIZE.x as f32, SIZE.y as f32)));
        let mut output = ctx.run_ui(RawInput { screen_rect, ..RawInput::default() }, |ui| {
            Panel::bottom("sentence").exact_size(SENTENCE_PANEL_HEIGHT).show(ui, |ui| {
                ui.add_space(6.0);
                ui.weak(progress_text(&board.replay, done));
                ui.label(
                    RichText::new(board.replay.sentence(done)).size(SENTENCE_TEXT_SIZE).color(theme::BRIGHT),
                );
            });
            egui::CentralPanel::default().frame(egui::Frame::NONE).show(ui, |ui| board.show(ui, gpu, done));
        });
        update_egui_textures(gpu, &mut textures.write(), &mut output.textures_delta);
        std::mem::take(&mut output.shapes)
    }
}
