//! Which TGA files the engine takes. Any other makes it drop the map.

use glam::UVec2;

pub const HEADER_LENGTH: usize = 18;

const TRUE_COLOR: u8 = 2;
const GRAY: u8 = 3;
const RUN_LENGTH_TRUE_COLOR: u8 = 10;
/// The most texels that one run stands for.
const MAX_RUN: u64 = 128;

/// The image's size, or what the engine has against it, to follow its name in a sentence.
///
/// Only the header and the length are judged, so a compressed file that has lost a little of its end passes.
pub fn size_for_engine(start: &[u8], file_length: u64) -> Result<UVec2, String> {
    let header = start.first_chunk::<HEADER_LENGTH>().ok_or("is cut short")?;
    let [comment_length, palette_kind, kind, .., width_low, width_high, height_low, height_high, bits, _] =
        *header;
    let width = u16::from_le_bytes([width_low, width_high]);
    let height = u16::from_le_bytes([height_low, height_high]);
    let texels = u64::from(width) * u64::from(height);
    let texel_bytes = u64::from(bits / 8);
    let least_data = match kind {
        RUN_LENGTH_TRUE_COLOR => texels.div_ceil(MAX_RUN) * (1 + texel_bytes),
        _ => texels * texel_bytes,
    };
    Err(match (kind, bits) {
        _ if palette_kind == 1 => "has a palette".into(),
        _ if palette_kind != 0 => "is not a TGA".into(),
        (TRUE_COLOR | RUN_LENGTH_TRUE_COLOR | GRAY, 24 | 32) | (GRAY, 8) => {
            if texels == 0 {
                "has no texels".into()
            } else if file_length < HEADER_LENGTH as u64 + u64::from(comment_length) + least_data {
                "is cut short".into()
            } else {
                return Ok(UVec2::new(width.into(), height.into()));
            }
        }
        (TRUE_COLOR | RUN_LENGTH_TRUE_COLOR | GRAY, _) => format!("has {bits} bits per texel"),
        _ => format!("is a TGA of type {kind}"),
    })
}
