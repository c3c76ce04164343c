//! What each `surfaceparm` means to a game and to the compiler.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

bitflags::bitflags! {
    /// The switches of a shader that the compiler acts on. They mean the same in every game.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Parms: u32 {
        const SOLID = 1;
        /// Does not block vis. Blending alone never sets this.
        const TRANS = 1 << 1;
        const NODRAW = 1 << 2;
        const DETAIL = 1 << 3;
        const STRUCTURAL = 1 << 4;
        const HINT = 1 << 5;
        const SKIP = 1 << 6;
        const AREAPORTAL = 1 << 7;
        const ANTIPORTAL = 1 << 8;
        const LIQUID = 1 << 9;
        const FOG = 1 << 10;
        const SKY = 1 << 11;
        const ORIGIN = 1 << 12;
        const LIGHTGRID = 1 << 13;
        const PORTAL = 1 << 14;
        const POLYGON_OFFSET = 1 << 15;
        const AUTOSPRITE = 1 << 16;
        const INVERT = 1 << 17;
        const NO_CLIP = 1 << 18;
        const NO_T_JUNCTIONS = 1 << 19;
        const NO_FOG = 1 << 20;
        const GLOBAL_TEXTURE = 1 << 21;
        const CLIP_MODEL = 1 << 22;
        /// Its alpha mods apply to every vertex inside its brush.
        const ALPHA_VOLUME = 1 << 23;
        const PLAYER_CLIP = 1 << 24;
        const NO_LIGHTMAP = 1 << 25;
        /// Its image tints the light that passes through.
        const LIGHT_FILTER = 1 << 26;
        /// Its image's alpha casts a shadow.
        const ALPHA_SHADOW = 1 << 27;
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FlagTable {
    /// The content bits of a shader that has no `surfaceparm`.
    pub solid_contents: u32,
    pub surfaceparms: Vec<SurfaceParm>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SurfaceParm {
    /// In lower case.
    pub name: String,
    /// The content bits that it sets in the `.bsp`.
    pub contents: u32,
    /// The surface bits that it sets in the `.bsp`.
    pub surface: u32,
    #[serde(deserialize_with = "parms_by_name")]
    pub parms: Parms,
    /// Whether it takes the solid contents away.
    pub nonsolid: bool,
}

impl FlagTable {
    pub fn find(&self, name: &str) -> Option<&SurfaceParm> {
        self.surfaceparms.iter().find(|surfaceparm| surfaceparm.name == name)
    }

    /// The switches that leave a bit in the `.bsp`.
    pub fn stored_parms(&self) -> Parms {
        self.parms_of(u32::MAX, u32::MAX)
    }

    /// The switches that some stored bits stand for.
    pub fn parms_of(&self, contents: u32, surface: u32) -> Parms {
        let is_present = |row: &&SurfaceParm| row.contents & contents != 0 || row.surface & surface != 0;
        let mut parms: Parms = self.surfaceparms.iter().filter(is_present).map(|row| row.parms).collect();
        parms.set(Parms::SOLID, contents & self.solid_contents != 0);
        parms
    }
}

/// Reads names such as `"TRANS | LIQUID"`.
fn parms_by_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Parms, D::Error> {
    bitflags::parser::from_str(&String::deserialize(deserializer)?).map_err(D::Error::custom)
}
