//! What each `surfaceparm` means to the game and to the compiler.

use super::Shader;

bitflags::bitflags! {
    /// The switches of a shader that the compiler acts on.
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
    }
}

/// The game's content bits.
pub mod contents {
    pub const SOLID: u32 = 1;
    pub const PLAYER_CLIP: u32 = 0x10000;
}

struct Row {
    name: &'static str,
    contents: u32,
    surface_flags: u32,
    parms: Parms,
    solid: bool,
}

/// Something to stand in.
const fn volume(name: &'static str, contents: u32, parms: Parms) -> Row {
    Row { name, contents, surface_flags: 0, parms, solid: false }
}

const fn mark(name: &'static str, contents: u32, parms: Parms) -> Row {
    Row { solid: true, ..volume(name, contents, parms) }
}

const fn surface(name: &'static str, surface_flags: u32, parms: Parms) -> Row {
    Row { surface_flags, ..mark(name, 0, parms) }
}

const NONE: Parms = Parms::empty();
const TRANS: Parms = Parms::TRANS;

const ROWS: &[Row] = &[
    volume("lava", 8, TRANS.union(Parms::LIQUID)),
    volume("slime", 0x10, TRANS.union(Parms::LIQUID)),
    volume("water", 0x20, TRANS.union(Parms::LIQUID)),
    volume("fog", 0x40, Parms::FOG),
    volume("areaportal", 0x8000, TRANS.union(Parms::AREAPORTAL)),
    volume("playerclip", contents::PLAYER_CLIP, TRANS.union(Parms::DETAIL)),
    volume("monsterclip", 0x2_0000, TRANS.union(Parms::DETAIL)),
    volume("clusterportal", 0x10_0000, TRANS),
    volume("donotenter", 0x20_0000, TRANS),
    volume("botclip", 0x40_0000, TRANS),
    volume("origin", 0x100_0000, TRANS.union(Parms::ORIGIN)),
    volume("trigger", 0x4000_0000, TRANS),
    volume("nodrop", 0x8000_0000, TRANS),
    mark("detail", 0x800_0000, Parms::DETAIL),
    mark("structural", 0x1000_0000, Parms::STRUCTURAL),
    mark("trans", 0x2000_0000, TRANS),
    mark("skip", 0, Parms::SKIP),
    mark("antiportal", 0, Parms::ANTIPORTAL),
    mark("lightgrid", 0, Parms::LIGHTGRID),
    Row { solid: false, ..surface("nonsolid", 0x4000, NONE) },
    surface("nodamage", 1, NONE),
    surface("slick", 2, NONE),
    surface("sky", 4, Parms::SKY),
    surface("ladder", 8, NONE),
    surface("noimpact", 0x10, NONE),
    surface("nomarks", 0x20, NONE),
    surface("flesh", 0x40, NONE),
    surface("nodraw", 0x80, Parms::NODRAW),
    surface("hint", 0x100, Parms::HINT),
    surface("nolightmap", 0xC00, NONE),
    surface("pointlight", 0xC00, NONE),
    surface("metalsteps", 0x1000, NONE),
    surface("nosteps", 0x2000, NONE),
    surface("lightfilter", surface_flags::LIGHT_FILTER, TRANS),
    surface("alphashadow", surface_flags::ALPHA_SHADOW, TRANS),
    surface("nodlight", 0x2_0000, NONE),
    surface("dust", 0x4_0000, NONE),
];

pub mod surface_flags {
    pub const LIGHT_FILTER: u32 = 0x8000;
    pub const ALPHA_SHADOW: u32 = 0x1_0000;
}

impl Shader {
    /// Takes the bits that a `.bsp` stores, which outrank whatever a script says today.
    pub fn set_flags(&mut self, contents: u32, surface_flags: u32) {
        let stored = ROWS.iter().filter(|row| row.contents | row.surface_flags != 0);
        self.parms -= stored.clone().map(|row| row.parms).collect();
        let present = stored.filter(|row| row.contents & contents | row.surface_flags & surface_flags != 0);
        self.parms |= present.map(|row| row.parms).collect();
        self.parms.set(Parms::SOLID, contents & contents::SOLID != 0);
        (self.contents, self.surface_flags) = (contents, surface_flags);
    }

    /// Returns whether Quake 3 knows the name.
    pub(super) fn apply_surfaceparm(&mut self, name: &str) -> bool {
        let Some(row) = ROWS.iter().find(|row| row.name == name) else { return false };
        self.contents |= row.contents;
        self.surface_flags |= row.surface_flags;
        self.parms |= row.parms;
        if !row.solid {
            self.contents &= !contents::SOLID;
            self.parms -= Parms::SOLID;
        }
        true
    }
}
