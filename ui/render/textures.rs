//! Images on the GPU, kept from one compile to the next until their files change.

use std::sync::Arc;

use glam::UVec2;
use image::Pixel;
use image::imageops::{self, FilterType};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use wgpu::util::DeviceExt;

use super::gpu::{Gpu, texture_descriptor};
use super::target::COLOR_FORMAT;
use crate::assets::{Files, Image, Version, image_version, load_image, stand_in};
use crate::formats::shader::sky_box_images;
use crate::problem::Problem;
use crate::progress::{Cancelled, Progress};
use crate::scene::Picture;

/// The engine scales larger images down too.
const LARGEST: u32 = 2048;

#[derive(Clone)]
pub struct Textures {
    loaded: FxHashMap<Picture, Arc<Texture>>,
    /// For pictures that are still to be loaded.
    waiting: Arc<Texture>,
}

struct Texture {
    /// Repeating, and clamped.
    groups: [wgpu::BindGroup; 2],
    /// From 0 to 1.
    brightness: f32,
    versions: Vec<Option<Version>>,
    problems: Vec<Problem>,
}

fn file_names(picture: &Picture) -> Vec<String> {
    match picture {
        Picture::White => Vec::new(),
        Picture::Image(name) => vec![name.clone()],
        Picture::SkyBox(name) => sky_box_images(name).into(),
    }
}

fn versions(picture: &Picture, files: &Files) -> Vec<Option<Version>> {
    file_names(picture).iter().map(|name| image_version(files, name)).collect()
}

fn plain(grey: u8) -> Image {
    Image::from_pixel(1, 1, image::Rgba([grey, grey, grey, 255]))
}

impl Textures {
    pub fn new(gpu: &Gpu) -> Self {
        let texture = |image| Arc::new(upload(gpu, image, true));
        Self {
            loaded: [(Picture::White, texture(plain(255)))].into_iter().collect(),
            waiting: texture(plain(128)),
        }
    }

    pub fn group(&self, picture: &Picture, clamp: bool) -> &wgpu::BindGroup {
        &self.loaded.get(picture).unwrap_or(&self.waiting).groups[usize::from(clamp)]
    }

    /// Whether most of the images are.
    pub fn are_dark(&self) -> bool {
        self.loaded.values().filter(|texture| texture.brightness < 0.35).count() * 2 > self.loaded.len()
    }

    /// Images that exist and cannot be read.
    pub fn problems(&self) -> Vec<Problem> {
        let mut problems: Vec<Problem> =
            self.loaded.values().flat_map(|texture| texture.problems.clone()).collect();
        problems.sort_by(|a, b| a.file.cmp(&b.file));
        problems
    }

    /// Loads what is `wanted` and is missing or out of date, and forgets the rest. Returns whether
    /// it loaded anything.
    pub fn update(
        &mut self,
        gpu: &Gpu,
        files: &Files,
        wanted: &[&Picture],
        progress: &Progress,
    ) -> Result<bool, Cancelled> {
        let textures = wanted.par_iter().map(|&picture| {
            let versions = versions(picture, files);
            let known = self.loaded.get(picture).filter(|known| known.versions == versions);
            let texture = match known {
                Some(known) => known.clone(),
                None => progress.check().map(|()| Arc::new(load(gpu, files, picture, versions)))?,
            };
            Ok((picture.clone(), texture, known.is_none()))
        });
        let textures: Vec<(Picture, Arc<Texture>, bool)> = textures.collect::<Result<_, _>>()?;
        let changed = textures.iter().any(|(_, _, is_new)| *is_new);
        self.loaded.retain(|picture, _| *picture == Picture::White);
        self.loaded.extend(textures.into_iter().map(|(picture, texture, _)| (picture, texture)));
        Ok(changed)
    }
}

fn load(gpu: &Gpu, files: &Files, picture: &Picture, versions: Vec<Option<Version>>) -> Texture {
    let mut problems = Vec::new();
    let mut read = |name: &String| {
        let image =
            load_image(files, name).and_then(|image| image.map_err(|problem| problems.push(*problem)).ok());
        image.unwrap_or_else(|| stand_in(name))
    };
    let mut images: Vec<Image> = file_names(picture).iter().map(&mut read).collect();
    let texture = match picture {
        Picture::SkyBox(_) => upload(gpu, side_by_side(&images, gpu.largest_picture()), false),
        Picture::Image(_) | Picture::White => upload(gpu, images.pop().unwrap_or_else(|| plain(255)), true),
    };
    Texture { versions, problems, ..texture }
}

fn side_by_side(images: &[Image], widest: u32) -> Image {
    let count = images.len() as u32;
    let size = images.iter().map(Image::width).max().unwrap_or(1).clamp(1, (widest / count).min(1024));
    let mut strip = Image::new(size * count, size);
    for (place, image) in (0..).zip(images) {
        imageops::replace(
            &mut strip,
            &imageops::resize(image, size, size, FilterType::Triangle),
            place * i64::from(size),
            0,
        );
    }
    strip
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

fn upload(gpu: &Gpu, mut image: Image, mipmapped: bool) -> Texture {
    let longest = |image: &Image| image.width().max(image.height());
    while mipmapped && longest(&image) > LARGEST {
        image = halved(&image);
    }
    let size = UVec2::from(image.dimensions());
    let levels: Vec<Image> =
        std::iter::successors(Some(image), |image| (mipmapped && longest(image) > 1).then(|| halved(image)))
            .collect();
    let descriptor = texture_descriptor(size, COLOR_FORMAT, wgpu::TextureUsages::TEXTURE_BINDING);
    let descriptor = wgpu::TextureDescriptor { mip_level_count: levels.len() as u32, ..descriptor };
    let bytes = levels.iter().map(|level| level.as_raw().as_slice()).collect::<Vec<_>>().concat();
    let view = gpu
        .device
        .create_texture_with_data(&gpu.queue, &descriptor, Default::default(), &bytes)
        .create_view(&Default::default());
    let groups = gpu.samplers.each_ref().map(|sampler| {
        gpu.bind(
            &gpu.pipelines.image_layout,
            &[wgpu::BindingResource::TextureView(&view), wgpu::BindingResource::Sampler(sampler)],
        )
    });
    let mean = levels[levels.len() - 1][(0, 0)];
    Texture {
        groups,
        brightness: f32::from(mean.to_luma()[0]) / 255.0,
        versions: Vec::new(),
        problems: Vec::new(),
    }
}
