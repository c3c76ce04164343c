//! The keys of worldspawn that shape the tree, vis and the `.bsp`.

use glam::DVec3;

use super::reader::KeyReader;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct WorldKeys {
    /// The spacing of the block grid on each axis, if the map sets it.
    pub block_size: Option<DVec3>,
    pub far_plane: Option<FarPlane>,
    /// Whether light entities stay in the `.bsp`.
    pub keeps_lights: bool,
}

/// `_farplanedist`: portals further apart than this do not see each other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FarPlane {
    pub distance: f32,
    /// Whether that is between their middles, and not between the spheres around them.
    pub is_between_middles: bool,
}

impl WorldKeys {
    pub(super) fn read(reader: &mut KeyReader) -> Self {
        let size = |reader: &mut KeyReader, name: &str| {
            reader.vector(name).or(reader.number(name).map(DVec3::splat))
        };
        Self {
            block_size: reader.first(&["_blocksize", "blocksize", "chopsize"], size),
            far_plane: FarPlane::read(reader),
            keeps_lights: reader.is_on("_keepLights"),
        }
    }

    /// For a command that has a `.bsp`'s entities and no level.
    pub fn of(worldspawn: &crate::formats::map::Keys) -> Self {
        Self::read(&mut KeyReader::new(worldspawn))
    }
}

impl FarPlane {
    fn read(reader: &mut KeyReader) -> Option<Self> {
        let value = reader.first(&["_farplanedist", "fogclip", "distancecull"], KeyReader::text)?;
        let (distance, _) = fast_float2::parse_partial::<f32, _>(&*value).ok()?;
        (distance > 0.0).then_some(Self { distance, is_between_middles: value.ends_with('o') })
    }
}
