//! The numbers of a glTF's accessors: of any type, and dense or sparse.

use std::borrow::Cow;

use gltf::Accessor;
use gltf::accessor::DataType;
use gltf::accessor::sparse::{IndexType, Sparse};
use gltf::buffer::View;

use super::gltf_error;
use crate::problem::Fallible;

/// The bytes of each buffer view, unpacked. One that cannot be read is `None`, which matters only if it is used.
pub struct Views<'a>(pub Vec<Option<Cow<'a, [u8]>>>);

impl Views<'_> {
    pub fn bytes(&self, view: &View) -> Option<&[u8]> {
        self.0[view.index()].as_deref()
    }

    /// Up to `limit` elements. Components that the accessor lacks are 1, as a colour's alpha is.
    pub fn read<const N: usize>(&self, accessor: &Accessor, limit: usize) -> Fallible<Vec<[f64; N]>> {
        self.elements(accessor, accessor.count().min(limit)).ok_or_else(|| {
            gltf_error(format!("accessor {} is of the wrong type, or its data is damaged", accessor.index()))
        })
    }

    fn elements<const N: usize>(&self, accessor: &Accessor, count: usize) -> Option<Vec<[f64; N]>> {
        let components = accessor.dimensions().multiplicity();
        let is_color_without_alpha = N == 4 && components == 3;
        if components != N && !is_color_without_alpha {
            return None;
        }
        let mut elements = match accessor.view() {
            Some(view) => {
                let bytes = self.bytes(&view)?.get(accessor.offset()..)?;
                let stride = view.stride().unwrap_or(accessor.size());
                let nth = |index: usize| element(accessor, bytes.get(index.checked_mul(stride)?..)?);
                (0..count).map(nth).collect::<Option<_>>()?
            }
            None => vec![element(accessor, &vec![0; accessor.size()])?; count],
        };
        if let Some(sparse) = accessor.sparse() {
            self.substitute(accessor, &sparse, &mut elements)?;
        }
        Some(elements)
    }

    fn substitute<const N: usize>(
        &self,
        accessor: &Accessor,
        sparse: &Sparse,
        elements: &mut [[f64; N]],
    ) -> Option<()> {
        let index_type = match sparse.indices().index_type() {
            IndexType::U8 => DataType::U8,
            IndexType::U16 => DataType::U16,
            IndexType::U32 => DataType::U32,
        };
        let indices = self.bytes(&sparse.indices().view())?.get(sparse.indices().offset()..)?;
        let values = self.bytes(&sparse.values().view())?.get(sparse.values().offset()..)?;
        // The indices rise, so any more are past the elements that were asked for.
        for at in 0..sparse.count().min(elements.len()) {
            let index = number(index_type, indices.get(at * index_type.size()..)?)? as usize;
            if index >= accessor.count() {
                return None;
            }
            if let Some(replaced) = elements.get_mut(index) {
                *replaced = element(accessor, values.get(at * accessor.size()..)?)?;
            }
        }
        Some(())
    }
}

/// The element at the start of `bytes`.
fn element<const N: usize>(accessor: &Accessor, bytes: &[u8]) -> Option<[f64; N]> {
    let data_type = accessor.data_type();
    let mut element = [1.0; N];
    for (at, component) in element.iter_mut().take(accessor.dimensions().multiplicity()).enumerate() {
        let number = number(data_type, bytes.get(at * data_type.size()..)?)?;
        *component = if accessor.normalized() { normalized(data_type, number) } else { number };
    }
    Some(element)
}

fn number(data_type: DataType, bytes: &[u8]) -> Option<f64> {
    Some(match data_type {
        DataType::I8 => i8::from_le_bytes(*bytes.first_chunk()?).into(),
        DataType::U8 => u8::from_le_bytes(*bytes.first_chunk()?).into(),
        DataType::I16 => i16::from_le_bytes(*bytes.first_chunk()?).into(),
        DataType::U16 => u16::from_le_bytes(*bytes.first_chunk()?).into(),
        DataType::U32 => u32::from_le_bytes(*bytes.first_chunk()?).into(),
        DataType::F32 => f32::from_le_bytes(*bytes.first_chunk()?).into(),
    })
}

/// A whole number as a share of its type's largest.
fn normalized(data_type: DataType, number: f64) -> f64 {
    let largest: f64 = match data_type {
        DataType::I8 => i8::MAX.into(),
        DataType::U8 => u8::MAX.into(),
        DataType::I16 => i16::MAX.into(),
        DataType::U16 => u16::MAX.into(),
        DataType::U32 => u32::MAX.into(),
        DataType::F32 => return number,
    };
    (number / largest).max(-1.0)
}
