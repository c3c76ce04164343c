//! TGA, JPEG and PNG images, and placeholders for missing ones.

use std::hash::{BuildHasher, BuildHasherDefault};
use std::io::Cursor;

use glam::{DVec2, UVec2, Vec3};
use image::{ImageFormat, ImageReader, Rgba};
use rustc_hash::FxHasher;

use super::files::{Files, Found};
use super::tracker::Version;
use crate::formats::shader::ImageUse;
use crate::formats::{name_key, tga, without_extension};
use crate::game::{Game, has_extension};
use crate::problem::{Code, Fallible, Problem};

pub type Image = image::RgbaImage;

/// The offset of the image descriptor in a TGA's header.
const TGA_DESCRIPTOR: usize = 17;
/// The bits of the descriptor that say which corner the image starts at. Zero is the bottom left.
const TGA_ORIGIN_BITS: u8 = 0x30;
/// How many bytes to read for an image's size, on each try. A JPEG's size can come after a thumbnail and
/// a colour profile.
const HEADER_LENGTHS: [u64; 3] = [512, 32 << 10, u64::MAX];

/// Each extension that the game has images with, in its compiler's order of preference.
fn image_kinds(files: &Files) -> impl Iterator<Item = (&str, ImageFormat)> {
    let extensions = files.game.image_kinds.iter();
    extensions.filter_map(|extension| Some((extension.as_str(), ImageFormat::from_extension(extension)?)))
}

/// Finds an image as q3map2 does, which ignores the extension that a script gives.
pub(super) fn find_image<'a>(files: &'a Files, name: &str) -> Option<(Found<'a>, ImageFormat)> {
    let with_stem = |stem: &str| {
        image_kinds(files)
            .find_map(|(extension, format)| Some((files.find(&format!("{stem}.{extension}"))?, format)))
    };
    let stem = without_extension(name);
    // What follows a dot may be part of the name, as in `bark.001`.
    let with_dot = if stem == name { None } else { with_stem(name) };
    with_dot.or_else(|| with_stem(stem))
}

/// Reads as little of the file as tells its size.
pub(super) fn image_size(files: &Files, name: &str) -> Option<UVec2> {
    let (file, format) = find_image(files, name)?;
    size_of(&file, format)
}

fn size_of(file: &Found, format: ImageFormat) -> Option<UVec2> {
    let kind = match format {
        ImageFormat::Tga => imagesize::ImageType::Tga,
        ImageFormat::Png => imagesize::ImageType::Png,
        _ => imagesize::ImageType::Jpeg,
    };
    let size = HEADER_LENGTHS.into_iter().find_map(|length| {
        let header = file.read_start(length).ok()?;
        kind.reader_size(&mut Cursor::new(header)).ok()
    })?;
    Some(UVec2::new(size.width as u32, size.height as u32)).filter(|size| size.min_element() > 0)
}

/// Finds an image as the engine does, which tries the given extension first.
fn find_drawn<'a>(files: &'a Files, name: &str) -> Option<(Found<'a>, ImageFormat)> {
    let named = image_kinds(files).find(|(extension, _)| has_extension(name.as_ref(), extension));
    named.and_then(|(_, format)| Some((files.find(name)?, format))).or_else(|| find_image(files, name))
}

/// The file that the engine opens for a name, and its extension. It may be of a kind that we cannot draw.
pub(super) fn find_as_engine<'a>(files: &'a Files, name: &str) -> Option<(Found<'a>, &'a str)> {
    let kinds = || files.game.engine_image_kinds.iter().map(String::as_str);
    let named = kinds().find(|extension| has_extension(name.as_ref(), extension));
    let stem = if named.is_some() { without_extension(name) } else { name };
    let mut in_order = named.into_iter().chain(kinds());
    in_order.find_map(|extension| Some((files.find(&format!("{stem}.{extension}"))?, extension)))
}

/// Why the engine would drop the map on loading an image. Only the header is read.
pub(super) fn engine_refusal(
    (file, extension): &(Found, &str),
    image: &ImageUse,
    game: &Game,
) -> Option<Problem> {
    let refusal = |reason: String, fix: &str| {
        let problem =
            Problem::stopping_engine(format!("The engine refuses `{}`, which {reason}", image.name));
        Some(Problem { file: Some(file.name()), ..problem.fix(fix).about(file.name()) })
    };
    let size = match ImageFormat::from_extension(extension)? {
        ImageFormat::Tga => {
            let header = file.read_start(tga::HEADER_LENGTH as u64).ok()?;
            match tga::size_for_engine(&header, file.size()) {
                Ok(size) => size,
                Err(reason) => return refusal(reason, "Save it as a TGA of 24 or 32 bits, with no palette."),
            }
        }
        format @ (ImageFormat::Png | ImageFormat::Jpeg) => size_of(file, format)?,
        _ => return None,
    };
    let is_resampled = image.has_mipmaps && !(size.x.is_power_of_two() && size.y.is_power_of_two());
    let resampled_width = 1_usize << size.x.ilog2();
    if is_resampled && resampled_width > game.limits.resampled_width {
        let reason = format!("at {} by {} is too wide for it to resize", size.x, size.y);
        return refusal(reason, "Make it smaller, or make both sides powers of two.");
    }
    None
}

pub fn image_version(files: &Files, name: &str) -> Option<Version> {
    find_drawn(files, name).map(|(file, _)| file.version())
}

/// `None` if there is no such image.
pub fn load_image(files: &Files, name: &str) -> Option<Fallible<Image>> {
    let (file, format) = find_drawn(files, name)?;
    Some(decode(&file, format))
}

fn decode(found: &Found, format: ImageFormat) -> Fallible<Image> {
    let mut file = found.read()?;
    // The engine takes every TGA to start at its bottom row, whatever its header says.
    if format == ImageFormat::Tga
        && let Some(descriptor) = file.bytes.get_mut(TGA_DESCRIPTOR)
    {
        *descriptor &= !TGA_ORIGIN_BITS;
    }
    match ImageReader::with_format(Cursor::new(&file.bytes), format).decode() {
        Ok(image) => Ok(image.into_rgba8()),
        Err(error) => {
            let problem = Problem::warning(Code::MissingAsset, format!("The image cannot be read: {error}"));
            Err(problem.in_file(&file).into())
        }
    }
}

/// A faint chequerboard whose colour comes from the name, so that a map with no game data is still legible.
pub fn placeholder_image(name: &str) -> Image {
    const SIZE: u32 = 64;
    /// Each channel is this byte value plus a share of a byte of the hash, which gives pale colours.
    const MIN_CHANNEL: f32 = 130.0;
    const HASH_SHARE: f32 = 0.2;
    const BORDER_SHADE: f32 = 0.8;
    const DARK_SQUARE_SHADE: f32 = 0.94;

    let hash = BuildHasherDefault::<FxHasher>::default().hash_one(name_key(name)).to_le_bytes();
    let tint = MIN_CHANNEL + Vec3::new(hash[0].into(), hash[1].into(), hash[2].into()) * HASH_SHARE;
    Image::from_fn(SIZE, SIZE, |x, y| {
        let shade = if x == 0 || y == 0 {
            BORDER_SHADE
        } else if (x < SIZE / 2) == (y < SIZE / 2) {
            1.0
        } else {
            DARK_SQUARE_SHADE
        };
        Rgba((tint * shade).extend(255.0).to_array().map(|channel| channel as u8))
    })
}

/// A TGA of one colour, whose channels run from 0 to 1.
pub fn flat_image(color: Vec3) -> Vec<u8> {
    const SIDE: u32 = 16;
    let texel = color.to_array().map(|channel| (channel * 255.0).round() as u8);
    let mut bytes = Vec::new();
    let encoder = image::codecs::tga::TgaEncoder::new(&mut bytes).disable_rle();
    encoder
        .encode(&texel.repeat((SIDE * SIDE) as usize), SIDE, SIDE, image::ExtendedColorType::Rgb8)
        .expect("the size fits the texels");
    // The engine warns of an image that starts at its top row.
    bytes[TGA_DESCRIPTOR] = 0;
    bytes
}

/// The extension for an image's bytes. A TGA has no signature, so it is the fallback.
pub(super) fn extension_of(image: &[u8]) -> &'static str {
    image::guess_format(image).map_or("tga", |format| format.extensions_str()[0])
}

/// The texel at some texture coordinates, which repeat.
pub fn texel_at(image: &Image, uv: DVec2) -> Rgba<u8> {
    let size = UVec2::from(image.dimensions());
    image[(uv.fract_gl() * size.as_dvec2()).as_uvec2().min(size - 1).into()]
}
