//! The big-endian values and tagged chunks that a LightWave file is made of.

use glam::Vec3;

use crate::formats::model::short_name;

pub type Id = [u8; 4];

/// The bytes that are still to be read. Each method gives `None` if too few are left.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a [u8]);

impl Cursor<'_> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (bytes, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*bytes)
    }

    pub fn short(&mut self) -> Option<u16> {
        self.bytes().map(u16::from_be_bytes)
    }

    pub fn long(&mut self) -> Option<u32> {
        self.bytes().map(u32::from_be_bytes)
    }

    pub fn float(&mut self) -> Option<f32> {
        self.bytes().map(f32::from_be_bytes)
    }

    pub fn vector(&mut self) -> Option<Vec3> {
        Some(Vec3::new(self.float()?, self.float()?, self.float()?))
    }

    /// Two bytes, or three after a byte of 255.
    pub fn index(&mut self) -> Option<usize> {
        match self.0.first()? {
            0xff => Some((self.long()? & 0x00ff_ffff) as usize),
            _ => self.short().map(usize::from),
        }
    }

    /// Text that ends with a zero.
    pub fn name(&mut self) -> Option<String> {
        let length = self.0.iter().position(|&byte| byte == 0)?;
        Some(short_name(self.padded(length + 1).0))
    }

    /// Takes up to `length` bytes, and the byte that makes an odd length even.
    fn padded(&mut self, length: usize) -> Self {
        let taken = &self.0[..length.min(self.0.len())];
        self.0 = self.0.get(length.next_multiple_of(2)..).unwrap_or_default();
        Self(taken)
    }

    pub fn chunk(&mut self) -> Option<(Id, Self)> {
        let id = self.bytes()?;
        let length = self.long()? as usize;
        (length <= self.0.len()).then(|| (id, self.padded(length)))
    }

    /// Some exporters overstate the length of the last subchunk, so one may be cut short.
    pub fn subchunk(&mut self) -> Option<(Id, Self)> {
        let id = self.bytes()?;
        let length = self.short()?.into();
        Some((id, self.padded(length)))
    }
}
