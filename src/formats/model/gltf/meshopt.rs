//! Buffer views that are packed with `EXT_meshopt_compression`, as gltfpack writes them.

use std::borrow::Cow;

use bytemuck::{Pod, cast_slice, pod_collect_to_vec};
use meshopt_rs::index::buffer::decode_index_buffer;
use meshopt_rs::index::sequence::decode_index_sequence;
use meshopt_rs::vertex::buffer::decode_vertex_buffer;
use meshopt_rs::vertex::filter::{decode_filter_exp, decode_filter_oct_8, decode_filter_oct_16};
use serde::Deserialize;

pub const EXTENSION: &str = "EXT_meshopt_compression";

type Decoder = fn(usize, &[u8]) -> Option<Vec<u8>>;

/// The library takes a vertex's size as a type. These are for 1 to 16 words of four bytes, which is
/// room for all the attributes of a mesh together.
#[rustfmt::skip]
const VERTEX_DECODERS: [Decoder; 16] = [
    vertices::<1>, vertices::<2>, vertices::<3>, vertices::<4>, vertices::<5>, vertices::<6>,
    vertices::<7>, vertices::<8>, vertices::<9>, vertices::<10>, vertices::<11>, vertices::<12>,
    vertices::<13>, vertices::<14>, vertices::<15>, vertices::<16>,
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PackedView {
    buffer: usize,
    #[serde(default)]
    byte_offset: usize,
    byte_length: usize,
    byte_stride: usize,
    count: usize,
    mode: String,
    filter: Option<String>,
}

impl PackedView {
    pub fn unpacked_size(&self) -> usize {
        self.count.saturating_mul(self.byte_stride)
    }

    pub fn unpack(&self, buffers: &[Cow<[u8]>]) -> Option<Vec<u8>> {
        let packed = buffers.get(self.buffer)?.get(self.byte_offset..)?.get(..self.byte_length)?;
        if self.mode != "ATTRIBUTES" {
            return self.indices(packed);
        }
        let words = self.byte_stride.is_multiple_of(4).then_some(self.byte_stride / 4)?;
        let bytes = VERTEX_DECODERS.get(words.checked_sub(1)?)?(self.count, packed)?;
        match (self.filter.as_deref(), words) {
            (None | Some("NONE"), _) => Some(bytes),
            (Some("OCTAHEDRAL"), 1) => Some(filtered(&bytes, decode_filter_oct_8)),
            (Some("OCTAHEDRAL"), 2) => Some(filtered(&bytes, decode_filter_oct_16)),
            (Some("EXPONENTIAL"), _) => Some(filtered(&bytes, decode_filter_exp)),
            // Only animations have quaternions.
            _ => None,
        }
    }

    fn indices(&self, packed: &[u8]) -> Option<Vec<u8>> {
        if !matches!(self.byte_stride, 2 | 4) {
            return None;
        }
        let mut indices = vec![0_u32; self.count];
        match self.mode.as_str() {
            "TRIANGLES" if self.count.is_multiple_of(3) => decode_index_buffer(&mut indices, packed).ok()?,
            "INDICES" => decode_index_sequence(&mut indices, packed).ok()?,
            _ => return None,
        }
        Some(
            indices.iter().flat_map(|index| index.to_le_bytes().into_iter().take(self.byte_stride)).collect(),
        )
    }
}

fn vertices<const WORDS: usize>(count: usize, packed: &[u8]) -> Option<Vec<u8>> {
    let mut vertices = vec![[0_u32; WORDS]; count];
    decode_vertex_buffer(&mut vertices, packed).ok()?;
    Some(cast_slice(vertices.as_flattened()).to_vec())
}

fn filtered<T: Pod>(bytes: &[u8], filter: fn(&mut [T])) -> Vec<u8> {
    let mut values: Vec<T> = pod_collect_to_vec(bytes);
    filter(&mut values);
    cast_slice(&values).to_vec()
}
