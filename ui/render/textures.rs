//! Images on the GPU, kept from one compile to the next until their files change.

use std::sync::Arc;

use glam::UVec2;
use image::Pixel;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::gpu::{Gpu, texture_descriptor};
use super::target::COLOR_FORMAT;
use crate::assets::{Files, Image, Version, image_version, load_image, stand_in};
use crate::problem::Problem;
use crate::progress::{Cancelled, Progress};

/// The engine scales larger images down too.
const LARGEST: u32 = 2048;

#[derive(Clone)]
pub struct Textures {
    loaded: FxHashMap<String, Arc<Texture>>,
    white: Arc<Texture>,
    /// For images that are still to be loaded.
    waiting: Arc<Texture>,
}

struct Texture {
    /// Repeating, and clamped.
    groups: [wgpu::BindGroup; 2],
    /// From 0 to 1.
    brightness: f32,
    version: Option<Version>,
    problem: Option<Problem>,
}

fn plain(grey: u8) -> Image {
    Image::from_pixel(1, 1, image::Rgba([grey, grey, grey, 255]))
}

impl Textures {
    pub fn new(gpu: &Gpu) -> Self {
        let [white, waiting] = [255, 128].map(|grey| Arc::new(upload(gpu, plain(grey))));
        Self { loaded: FxHashMap::default(), white, waiting }
    }

    /// No image is white.
    pub fn group(&self, image: Option<&str>, clamp: bool) -> &wgpu::BindGroup {
        let texture = image.map_or(&self.white, |name| self.loaded.get(name).unwrap_or(&self.waiting));
        &texture.groups[usize::from(clamp)]
    }

    /// Whether most of the images are.
    pub fn are_dark(&self) -> bool {
        self.loaded.values().filter(|texture| texture.brightness < 0.35).count() * 2 > self.loaded.len()
    }

    /// Images that exist and cannot be read.
    pub fn problems(&self) -> Vec<Problem> {
        let mut problems: Vec<Problem> =
            self.loaded.values().filter_map(|texture| texture.problem.clone()).collect();
        problems.sort_by(|a, b| a.file.cmp(&b.file));
        problems
    }

    /// Loads what is `wanted` and is missing or out of date, and forgets the rest. Returns whether
    /// it loaded anything.
    pub fn update(
        &mut self,
        gpu: &Gpu,
        files: &Files,
        wanted: &[&String],
        progress: &Progress,
    ) -> Result<bool, Cancelled> {
        let textures = wanted.par_iter().map(|&name| {
            let version = image_version(files, name);
            let known = self.loaded.get(name).filter(|known| known.version == version);
            let texture = match known {
                Some(known) => known.clone(),
                None => progress.check().map(|()| Arc::new(load(gpu, files, name, version)))?,
            };
            Ok((name.clone(), texture, known.is_none()))
        });
        let textures: Vec<(String, Arc<Texture>, bool)> = textures.collect::<Result<_, _>>()?;
        let changed = textures.iter().any(|(_, _, is_new)| *is_new);
        self.loaded = textures.into_iter().map(|(name, texture, _)| (name, texture)).collect();
        Ok(changed)
    }
}

fn load(gpu: &Gpu, files: &Files, name: &str, version: Option<Version>) -> Texture {
    let (image, problem) = match load_image(files, name) {
        Some(Ok(image)) => (image, None),
        unusable => (stand_in(name), unusable.and_then(Result::err).map(|problem| *problem)),
    };
    Texture { version, problem, ..upload(gpu, image) }
}

/// The next mip level: each texel is the mean of four.
fn halved(image: &Image) -> Image {
    let (width, height) = image.dimensions();
    Image::from_fn((width / 2).max(1), (height / 2).max(1), |x, y| {
        let texels = [(0, 0), (1, 0), (0, 1), (1, 1)]
            .map(|(i, j)| image[((2 * x + i).min(width - 1), (2 * y + j).min(height - 1))]);
        image::Rgba(std::array::from_fn(|channel| {
            ((texels.iter().map(|texel| u16::from(texel[channel])).sum::<u16>() + 2) / 4) as u8
        }))
    })
}

fn upload(gpu: &Gpu, mut image: Image) -> Texture {
    let longest = |image: &Image| image.width().max(image.height());
    while longest(&image) > LARGEST {
        image = halved(&image);
    }
    let size = UVec2::from(image.dimensions());
    let levels: Vec<Image> =
        std::iter::successors(Some(image), |image| (longest(image) > 1).then(|| halved(image))).collect();
    let descriptor = texture_descriptor(size, COLOR_FORMAT, wgpu::TextureUsages::TEXTURE_BINDING);
    let descriptor = wgpu::TextureDescriptor { mip_level_count: levels.len() as u32, ..descriptor };
    let bytes = levels.iter().map(|level| level.as_raw().as_slice()).collect::<Vec<_>>().concat();
    let view = gpu.texture(&descriptor, &bytes).create_view(&Default::default());
    let groups = gpu.samplers.each_ref().map(|sampler| {
        gpu.bind(
            &gpu.pipelines.image_layout,
            &[wgpu::BindingResource::TextureView(&view), wgpu::BindingResource::Sampler(sampler)],
        )
    });
    let mean = levels[levels.len() - 1][(0, 0)];
    Texture { groups, brightness: f32::from(mean.to_luma()[0]) / 255.0, version: None, problem: None }
}
