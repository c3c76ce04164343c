//! The IBSP 46 file, lump by lump, exactly as it is stored.

mod pages;
mod verify;

use std::borrow::Cow;
use std::io::{self, Write};

use bytemuck::{Pod, Zeroable};
use glam::{IVec3, Vec2, Vec3};
use serde::Serialize;

use self::pages::IBSP_PAGE_SIZE;
pub use self::pages::{Atlas, Slot, color_bytes, page_size};
use super::lexer::text;
use super::map::Keys;
use crate::problem::{Code, Fallible, Problem};

const _: () = assert!(cfg!(target_endian = "little"), "records are cast straight from the file's bytes");

const MAGIC: &[u8; 8] = b"IBSP\x2e\0\0\0";
const LUMP_COUNT: usize = 17;
const HEADER_SIZE: usize = MAGIC.len() + LUMP_COUNT * size_of::<Span>();
/// Each lump starts at a multiple of this many bytes.
const LUMP_ALIGNMENT: usize = 4;

pub const SURFACE_PLANAR: i32 = 1;
pub const SURFACE_PATCH: i32 = 2;
pub const SURFACE_SOUP: i32 = 3;
pub const VERTEX_LIT: i32 = -3;

macro_rules! records {
    ($($(#[$doc:meta])* $name:ident [$size:literal] { $($field:ident: $type:ty),* $(,)? })*) => {$(
        $(#[$doc])*
        #[repr(C)]
        #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
        pub struct $name {
            $(pub $field: $type,)*
        }
        const _: () = assert!(size_of::<$name>() == $size);
    )*};
}

records! {
    /// Text of up to 63 bytes, padded with zeros.
    Name [64] { bytes: [u8; 64] }
    /// A run of records in another lump.
    Span [8] { first: i32, count: i32 }
    Shader [72] { name: Name, surface_flags: u32, contents: u32 }
    Plane [16] { normal: Vec3, dist: f32 }
    /// A child `c` below zero is leaf `-c - 1`.
    Node [36] { plane: i32, children: [i32; 2], min: IVec3, max: IVec3 }
    Leaf [48] { cluster: i32, area: i32, min: IVec3, max: IVec3, surfaces: Span, brushes: Span }
    Model [40] { min: Vec3, max: Vec3, surfaces: Span, brushes: Span }
    Brush [12] { sides: Span, shader: i32 }
    Side [8] { plane: i32, shader: i32 }
    Vertex [44] { position: Vec3, uv: Vec2, lightmap_uv: Vec2, normal: Vec3, color: [u8; 4] }
    Fog [72] { shader: Name, brush: i32, visible_side: i32 }
    Surface [104] {
        shader: i32,
        fog: i32,
        kind: i32,
        vertices: Span,
        indices: Span,
        lightmap: i32,
        lightmap_rect: [i32; 4],
        lightmap_origin: Vec3,
        vectors: [Vec3; 3],
        patch_size: [i32; 2],
    }
    Lightmap [49152] { texels: [[u8; 3]; IBSP_PAGE_SIZE * IBSP_PAGE_SIZE] }
    GridPoint [8] { ambient: [u8; 3], directed: [u8; 3], polar: u8, azimuth: u8 }
}

impl Name {
    pub const MAX_LENGTH: usize = 63;

    pub fn new(name: &[u8]) -> Self {
        let mut bytes = [0; Self::MAX_LENGTH + 1];
        let length = name.len().min(Self::MAX_LENGTH);
        bytes[..length].copy_from_slice(&name[..length]);
        Self { bytes }
    }

    pub fn text(&self) -> Cow<'_, str> {
        text(self.bytes.split(|&byte| byte == 0).next().unwrap_or_default())
    }
}

impl Span {
    /// Adds records to a lump and says where they went.
    pub fn append<T>(lump: &mut Vec<T>, records: impl IntoIterator<Item = T>) -> Self {
        let first = lump.len();
        lump.extend(records);
        Self { first: first as i32, count: (lump.len() - first) as i32 }
    }
}

/// One row of the lump table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct LumpSize {
    pub name: &'static str,
    pub count: usize,
    pub bytes: usize,
}

/// A lump as it is written.
struct Lump<'a> {
    name: &'static str,
    records: usize,
    bytes: &'a [u8],
}

macro_rules! lumps {
    ($($lump:ident: $record:ty,)*) => {
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct Bsp {
            $(pub $lump: Vec<$record>,)*
        }

        impl Bsp {
            fn lumps(&self) -> [Lump<'_>; LUMP_COUNT] {
                [$(Lump {
                    name: stringify!($lump),
                    records: self.$lump.len(),
                    bytes: bytemuck::cast_slice(&self.$lump),
                },)*]
            }

            fn read_lumps(bytes: &[u8], mut directory: impl Iterator<Item = Span>) -> Fallible<Self> {
                Ok(Self { $($lump: read_lump(bytes, stringify!($lump), directory.next())?,)* })
            }
        }
    };
}

lumps! {
    entities: u8,
    shaders: Shader,
    planes: Plane,
    nodes: Node,
    leaves: Leaf,
    leaf_surfaces: i32,
    leaf_brushes: i32,
    models: Model,
    brushes: Brush,
    brush_sides: Side,
    vertices: Vertex,
    indices: i32,
    fogs: Fog,
    surfaces: Surface,
    lightmaps: Lightmap,
    light_grid: GridPoint,
    visibility: u8,
}

fn read_lump<T: Pod>(bytes: &[u8], name: &str, span: Option<Span>) -> Fallible<Vec<T>> {
    let lump = span.and_then(|span| {
        bytes.get(usize::try_from(span.first).ok()?..)?.get(..usize::try_from(span.count).ok()?)
    });
    let fault = match lump {
        Some(lump) if lump.len() % size_of::<T>() == 0 => return Ok(bytemuck::pod_collect_to_vec(lump)),
        Some(_) => "does not hold a whole number of records",
        None => "lies past its end",
    };
    Err(Problem::error(Code::Syntax, format!("The file is cut short or damaged: the {name} lump {fault}"))
        .into())
}

/// Names the kind of compiled map that these bytes begin, if they begin one.
pub fn identify(bytes: &[u8]) -> Option<String> {
    let (magic, rest) = bytes.split_first_chunk::<4>()?;
    let version = i32::from_le_bytes(*rest.first_chunk()?);
    let game = match (magic, version) {
        (b"IBSP", 38) => "Quake 2",
        (b"IBSP", 46) => "Quake 3",
        (b"IBSP", 47) => "Quake Live, Wolfenstein or Enemy Territory",
        (b"IBSP", 4 | 22 | 59) => "Call of Duty",
        (b"IBSP", _) => "id Tech",
        (b"RBSP", _) => "Jedi Knight or Soldier of Fortune 2",
        (b"FBSP", _) => "Warsow",
        (b"VBSP", _) => "Source",
        (b"QBSP", _) => "Quake 2",
        (b"FAKK" | b"EF2!" | b"2015" | b"EALA", _) => "Ritual or Medal of Honor",
        (b"BSP2" | b"2PSB", _) => return Some("a compiled Quake map (BSP2)".into()),
        ([29, 0, 0, 0], _) => return Some("a compiled Quake map (BSP 29)".into()),
        ([30, 0, 0, 0], _) => return Some("a compiled Half-Life map (BSP 30)".into()),
        _ => return None,
    };
    Some(format!("a compiled {game} map ({} {version})", text(magic)))
}

impl Bsp {
    /// Every index in the result is in range, and its nodes are a tree.
    pub fn parse(bytes: &[u8]) -> Fallible<Self> {
        let Some(directory) = bytes.strip_prefix(MAGIC) else {
            let message = match identify(bytes) {
                Some(format) => format!("This is {format}, and only Quake 3's IBSP 46 can be read"),
                None => "This is not a compiled map".into(),
            };
            return Err(Problem::error(Code::Unsupported, message).into());
        };
        let spans = directory.chunks_exact(size_of::<Span>()).map(bytemuck::pod_read_unaligned);
        let bsp = Self::read_lumps(bytes, spans)?;
        bsp.verify()
            .map_err(|fault| Problem::error(Code::Syntax, format!("The file is damaged: {fault}")))?;
        Ok(bsp)
    }

    /// The keys of each entity, the world's first.
    pub fn entity_keys(&self) -> Vec<Keys> {
        let text = self.entities.split(|&byte| byte == 0).next().unwrap_or_default();
        let mut entities: Vec<Keys> = Vec::new();
        let mut key = None;
        // There are no escapes, so every second piece is a quoted word.
        for (index, piece) in text.split(|&byte| byte == b'"').enumerate() {
            if index % 2 == 0 {
                for _ in piece.iter().filter(|&&byte| byte == b'{') {
                    entities.push(Keys::default());
                    key = None;
                }
            } else if let Some((key, keys)) = key.take().zip(entities.last_mut()) {
                keys.0.push((key, piece.into()));
            } else {
                key = Some(piece.into());
            }
        }
        if entities.is_empty() {
            entities.push(Keys::default());
        }
        entities
    }

    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        let mut header = MAGIC.to_vec();
        let mut offset = HEADER_SIZE;
        for Lump { bytes, .. } in self.lumps() {
            let too_large = |_| io::Error::other("a .bsp cannot be larger than 2 GiB");
            let span = Span {
                first: offset.try_into().map_err(too_large)?,
                count: bytes.len().try_into().map_err(too_large)?,
            };
            header.extend(bytemuck::bytes_of(&span));
            offset += bytes.len().next_multiple_of(LUMP_ALIGNMENT);
        }
        out.write_all(&header)?;
        for Lump { bytes, .. } in self.lumps() {
            out.write_all(bytes)?;
            let padding = bytes.len().next_multiple_of(LUMP_ALIGNMENT) - bytes.len();
            out.write_all(&[0; LUMP_ALIGNMENT][..padding])?;
        }
        Ok(())
    }

    /// The entity lump counts entities, and the visibility lump counts clusters.
    pub fn lump_table(&self) -> Vec<LumpSize> {
        let count = |name, records| match name {
            "entities" => self.entity_keys().len(),
            "visibility" => {
                self.visibility.first_chunk().map_or(0, |&count| u32::from_le_bytes(count) as usize)
            }
            _ => records,
        };
        self.lumps()
            .map(|Lump { name, records, bytes }| LumpSize {
                name,
                count: count(name, records),
                bytes: bytes.len(),
            })
            .into()
    }
}
