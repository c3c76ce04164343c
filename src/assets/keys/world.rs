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
        // One number stands for all three axes.
        let size = |reader: &mut KeyReader, name: &'static str| {
            let uniform = reader.strict_number(name).map(DVec3::splat);
            reader.unchecked_numbers(name).map(DVec3::from).or(uniform)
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
        // The first spelling that is there wins, even if its value cannot be read.
        let read_if_present = |reader: &mut KeyReader, name: &'static str| {
            reader.position(name)?;
            Some(reader.number_with_suffix(name))
        };
        let (distance, suffix) =
            reader.first(&["_farplanedist", "fogclip", "distancecull"], read_if_present)??;
        (distance > 0.0).then_some(Self { distance, is_between_middles: suffix.ends_with('o') })
    }
}
