//! Decoded images with their mip levels, kept from one compile to the next until their files change.

use std::sync::{Arc, OnceLock};

use image::Pixel;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use wgpu::BindingResource;

use super::gpu::Gpu;
use super::staging::{StagedTexture, UploadBudget};
use crate::assets::{Files, Image, Version, image_version, load_image, placeholder_image};
use crate::problem::Problem;
use crate::progress::{Cancelled, Progress};

/// In texels. The engine scales larger images down too.
const MAX_IMAGE_SIDE: u32 = 2048;
/// An image counts as dark if its mean brightness, from 0 to 1, is below this.
const DARK_BRIGHTNESS: f32 = 0.35;
/// The grey of images that are still to be loaded.
const PLACEHOLDER_GREY: u8 = 128;

/// Clones share their textures, so each is uploaded once.
#[derive(Clone)]
pub struct TextureSet {
    loaded: FxHashMap<String, Arc<ImageTexture>>,
    white: Arc<ImageTexture>,
    placeholder: Arc<ImageTexture>,
}

struct ImageTexture {
    texels: StagedTexture,
    repeating_group: OnceLock<wgpu::BindGroup>,
    clamping_group: OnceLock<wgpu::BindGroup>,
    /// The mean, from 0 to 1.
    brightness: f32,
    version: Option<Version>,
    problem: Option<Problem>,
}

impl Default for TextureSet {
    fn default() -> Self {
        Self {
            loaded: FxHashMap::default(),
            white: Arc::new(ImageTexture::flat(u8::MAX)),
            placeholder: Arc::new(ImageTexture::flat(PLACEHOLDER_GREY)),
        }
    }
}

impl TextureSet {
    /// A pass with no image gets a white one.
    pub fn bind_group(&self, gpu: &Gpu, image: Option<&str>, clamps: bool) -> &wgpu::BindGroup {
        let texture = match image {
            Some(name) => self.loaded.get(name).unwrap_or(&self.placeholder),
            None => &self.white,
        };
        texture.bind_group(gpu, clamps)
    }

    pub fn upload(&self, gpu: &Gpu, budget: &mut UploadBudget) {
        for texture in self.loaded.values() {
            texture.texels.upload(gpu, budget);
        }
    }

    pub fn is_mostly_dark(&self) -> bool {
        let dark = self.loaded.values().filter(|texture| texture.brightness < DARK_BRIGHTNESS).count();
        dark * 2 > self.loaded.len()
    }

    /// The problems of images that exist and cannot be read.
    pub fn problems(&self) -> Vec<Problem> {
        let mut problems: Vec<Problem> =
            self.loaded.values().filter_map(|texture| texture.problem.clone()).collect();
        problems.sort_by(|a, b| a.file.cmp(&b.file));
        problems
    }

    /// Loads the `wanted` images that are missing or out of date, and forgets those that are not wanted.
    /// Returns whether it loaded any.
    pub fn update(
        &mut self,
        files: &Files,
        wanted: &[&String],
        progress: &Progress,
    ) -> Result<bool, Cancelled> {
        let current: FxHashMap<_, _> = wanted
            .par_iter()
            .map(|&name| Ok((name.clone(), self.reuse_or_load(files, name, progress)?)))
            .collect::<Result<_, Cancelled>>()?;
        let loaded_any = current
            .iter()
            .any(|(name, texture)| self.loaded.get(name).is_none_or(|old| !Arc::ptr_eq(old, texture)));
        self.loaded = current;
        Ok(loaded_any)
    }

    fn reuse_or_load(
        &self,
        files: &Files,
        name: &str,
        progress: &Progress,
    ) -> Result<Arc<ImageTexture>, Cancelled> {
        let version = image_version(files, name);
        if let Some(texture) = self.loaded.get(name)
            && texture.version == version
        {
            return Ok(texture.clone());
        }
        progress.check()?;
        let texture = match load_image(files, name) {
            Some(Ok(image)) => ImageTexture::new(image),
            Some(Err(problem)) => {
                ImageTexture { problem: Some(*problem), ..ImageTexture::new(placeholder_image(name)) }
            }
            None => ImageTexture::new(placeholder_image(name)),
        };
        Ok(Arc::new(ImageTexture { version, ..texture }))
    }
}

impl ImageTexture {
    fn new(image: Image) -> Self {
        let levels = mip_levels(image);
        let mean = levels[levels.len() - 1][(0, 0)];
        Self {
            texels: StagedTexture::of_mip_levels(levels),
            repeating_group: OnceLock::new(),
            clamping_group: OnceLock::new(),
            brightness: f32::from(mean.to_luma()[0]) / 255.0,
            version: None,
            problem: None,
        }
    }

    fn flat(grey: u8) -> Self {
        Self::new(Image::from_pixel(1, 1, image::Rgba([grey, grey, grey, 255])))
    }

    fn bind_group(&self, gpu: &Gpu, clamps: bool) -> &wgpu::BindGroup {
        let group = if clamps { &self.clamping_group } else { &self.repeating_group };
        group.get_or_init(|| {
            let view = self.texels.create_view(gpu);
            let sampler = if clamps { &gpu.clamping_sampler } else { &gpu.repeating_sampler };
            let resources = [BindingResource::TextureView(&view), BindingResource::Sampler(sampler)];
            gpu.create_bind_group(&gpu.pipelines.image_layout, &resources)
        })
    }
}

/// From the largest that the engine would use, down to one texel.
fn mip_levels(mut image: Image) -> Vec<Image> {
    let longest_side = |image: &Image| image.width().max(image.height());
    while longest_side(&image) > MAX_IMAGE_SIDE {
        image = halved(&image);
    }
    std::iter::successors(Some(image), |image| (longest_side(image) > 1).then(|| halved(image))).collect()
}

/// The next mip level: each texel is the mean of four.
fn halved(image: &Image) -> Image {
    let (width, height) = image.dimensions();
    let clamped = |x: u32, y: u32| image[(x.min(width - 1), y.min(height - 1))];
    Image::from_fn((width / 2).max(1), (height / 2).max(1), |x, y| {
        let texels = [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(i, j)| clamped(2 * x + i, 2 * y + j));
        image::Rgba(std::array::from_fn(|channel| {
            let sum: u16 = texels.iter().map(|texel| u16::from(texel[channel])).sum();
            ((sum + 2) / 4) as u8
        }))
    })
}
