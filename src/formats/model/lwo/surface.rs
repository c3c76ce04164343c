//! A LightWave surface, which is its word for a material.

use glam::Vec3;

use super::chunks::{Cursor, Id};

/// The flag of an LWOB surface that turns smoothing on.
const SMOOTHING_FLAG: u16 = 4;
/// LightWave's smoothing angle where a surface gives none: 89.5 degrees.
const DEFAULT_SMOOTHING_ANGLE: f32 = 1.56207;

#[derive(Default)]
pub struct Surface {
    pub name: String,
    pub color: Option<Vec3>,
    /// Polygons that meet at less than this many radians share their normals.
    pub smoothing_angle: f32,
    /// The name of the vertex map that holds its colours.
    pub color_map: Option<String>,
    pub texture: Option<Texture>,
}

#[derive(Default)]
pub struct Texture {
    /// The least one names the shader: colour comes before diffuse light, and then the lowest layer.
    rank: (bool, Vec<u8>),
    /// LWO2 refers to an image by the number of its clip.
    pub clip: Option<usize>,
    /// LWOB has the path here.
    pub path: Option<String>,
    pub uv_map: Option<String>,
}

impl Surface {
    pub fn read_lwo2(mut chunk: Cursor) -> Option<Self> {
        let mut surface = Self { name: chunk.name()?, ..Self::default() };
        let _parent = chunk.name();
        let mut textures = Vec::new();
        while let Some((id, mut data)) = chunk.subchunk() {
            match &id {
                b"COLR" => surface.color = data.vector(),
                b"SMAN" => surface.smoothing_angle = data.float().unwrap_or_default().abs(),
                b"VCOL" => surface.color_map = color_map_name(data),
                b"BLOK" => textures.extend(Texture::read(data)),
                _ => {}
            }
        }
        surface.texture = textures.into_iter().min_by(|a, b| a.rank.cmp(&b.rank));
        Some(surface)
    }

    pub fn read_lwob(mut chunk: Cursor) -> Option<Self> {
        let mut surface = Self { name: chunk.name()?, ..Self::default() };
        let mut is_in_color_texture = false;
        while let Some((id, mut data)) = chunk.subchunk() {
            match &id {
                b"COLR" => surface.color = data.bytes().map(|rgb| Vec3::from(rgb.map(f32::from)) / 255.0),
                b"FLAG" if data.short().is_some_and(|flags| flags & SMOOTHING_FLAG != 0) => {
                    surface.smoothing_angle = DEFAULT_SMOOTHING_ANGLE;
                }
                b"SMAN" => surface.smoothing_angle = data.float().unwrap_or_default().abs(),
                [channel, b'T', b'E', b'X'] => is_in_color_texture = matches!(channel, b'C' | b'D'),
                b"TIMG" if is_in_color_texture && surface.texture.is_none() => {
                    let path = data.name().filter(|path| path != "(none)");
                    surface.texture = Some(Texture { path, ..Texture::default() });
                }
                _ => {}
            }
        }
        Some(surface)
    }
}

fn color_map_name(mut data: Cursor) -> Option<String> {
    let _strength = data.float()?;
    let _envelope = data.index()?;
    let _kind: Id = data.bytes()?;
    data.name()
}

impl Texture {
    /// `None` unless the block is an image that is turned on and colours the surface.
    fn read(mut block: Cursor) -> Option<Self> {
        let (_, mut header) = block.subchunk().filter(|(id, _)| id == b"IMAP")?;
        let ordinal = header.0.split(|&byte| byte == 0).next()?.to_vec();
        header.name()?;
        let mut channel = *b"COLR";
        while let Some((id, mut data)) = header.subchunk() {
            match &id {
                b"CHAN" => channel = data.bytes()?,
                b"ENAB" if data.short()? == 0 => return None,
                _ => {}
            }
        }
        let mut texture = Self { rank: (&channel != b"COLR", ordinal), ..Self::default() };
        while let Some((id, mut data)) = block.subchunk() {
            match &id {
                b"IMAG" => texture.clip = data.index(),
                b"VMAP" => texture.uv_map = data.name(),
                _ => {}
            }
        }
        matches!(&channel, b"COLR" | b"DIFF").then_some(texture)
    }
}
