//! Shader scripts: what a surface is to the compiler, and how the engine draws it.

mod args;
mod custom_parms;
mod engine;
mod light;
mod parse;
mod script;
mod sort;
mod stage;

use glam::{DAffine2, DVec3, UVec2, Vec3};

pub use custom_parms::read_custom_parms;
pub use engine::{EngineStep, ImageUse, ShaderFault};
pub use light::{Backsplash, ShaderLight, Skylight, Sun};
pub use parse::{ParsedShader, Unconsumed};
pub use script::{Definition, Script};
pub use stage::{
    AlphaGen, AlphaTest, Blend, BlendFactor, RgbGen, ShaderStage, TcGen, TcMod, Texture, Wave, WaveShape,
};

use super::map::TextureAxes;
use crate::game::{FlagTable, Parms};

#[derive(Clone, Debug, PartialEq)]
pub struct Shader {
    /// The game's content bits, as stored in the `.bsp`.
    pub contents: u32,
    /// The game's surface bits, as stored in the `.bsp`.
    pub surface_flags: u32,
    pub parms: Parms,

    pub editor_image: Option<String>,
    pub light_image: Option<String>,
    pub texture_size: Option<UVec2>,
    pub base_shader: Option<String>,
    pub clone_shader: Option<String>,
    pub back_shader: Option<String>,
    pub remap_shader: Option<String>,
    /// How far vertices move along their normals on output.
    pub offset: f64,
    /// Faces are cut along a grid of this size.
    pub tess_size: Option<f64>,
    /// Replaces the editor's texture alignment.
    pub texture_axes: Option<TextureAxes>,
    pub texture_transform: DAffine2,
    pub alpha_mods: Vec<AlphaMod>,
    pub light: ShaderLight,

    pub stages: Vec<ShaderStage>,
    pub deforms: Vec<Deform>,
    pub cull: Cull,
    pub sort: Option<f32>,
    pub sky: Option<Sky>,
    pub fog: Option<Fog>,
}

/// Which triangles are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cull {
    ShowFront,
    ShowBack,
    ShowBoth,
}

impl Cull {
    pub fn reversed(self) -> Self {
        match self {
            Self::ShowFront => Self::ShowBack,
            Self::ShowBack => Self::ShowFront,
            Self::ShowBoth => Self::ShowBoth,
        }
    }

    pub fn shows(self, from_front: bool) -> bool {
        self != if from_front { Self::ShowBack } else { Self::ShowFront }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Sky {
    /// The start of the six images' names.
    pub outer_box: Option<String>,
    pub cloud_height: f32,
}

pub fn sky_box_images(outer_box: &str) -> [String; 6] {
    ["rt", "lf", "bk", "ft", "up", "dn"].map(|side| format!("{outer_box}_{side}.tga"))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fog {
    pub color: Vec3,
    /// The distance at which the fog is opaque, in units.
    pub depth: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Deform {
    Wave { spread: f32, wave: Wave },
    Move { by: Vec3, wave: Wave },
    Bulge { width: f32, height: f32, speed: f32 },
    Normal { amplitude: f32, frequency: f32 },
    Autosprite,
    Autosprite2,
}

/// A change that the compiler makes to vertex alpha.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AlphaMod {
    Set(f64),
    Scale(f64),
    /// Scales by the normal's dot product with `along`, raised to `power`.
    Slope {
        along: DVec3,
        power: i32,
    },
}

/// A solid shader that has none of a game's bits yet.
impl Default for Shader {
    fn default() -> Self {
        Self {
            contents: 0,
            surface_flags: 0,
            parms: Parms::SOLID,
            editor_image: None,
            light_image: None,
            texture_size: None,
            base_shader: None,
            clone_shader: None,
            back_shader: None,
            remap_shader: None,
            offset: 0.0,
            tess_size: None,
            texture_axes: None,
            texture_transform: DAffine2::IDENTITY,
            alpha_mods: Vec::new(),
            light: ShaderLight::default(),
            stages: Vec::new(),
            deforms: Vec::new(),
            cull: Cull::ShowFront,
            sort: None,
            sky: None,
            fog: None,
        }
    }
}

impl Shader {
    /// What a name with no script stands for.
    pub fn plain(flags: &FlagTable) -> Self {
        Self { contents: flags.solid_contents, ..Self::default() }
    }

    /// Takes the bits that a `.bsp` stores, which outrank whatever a script says today.
    pub fn set_stored_flags(&mut self, contents: u32, surface_flags: u32, flags: &FlagTable) {
        self.parms -= flags.stored_parms();
        self.parms |= flags.parms_of(contents, surface_flags);
        self.contents = contents;
        self.surface_flags = surface_flags;
    }

    /// Returns whether the game knows the name.
    fn apply_surfaceparm(&mut self, name: &str, flags: &FlagTable) -> bool {
        let Some(surfaceparm) = flags.find(name) else { return false };
        self.contents |= surfaceparm.contents;
        self.surface_flags |= surfaceparm.surface;
        self.parms |= surfaceparm.parms;
        if surfaceparm.nonsolid {
            self.contents &= !flags.solid_contents;
            self.parms -= Parms::SOLID;
        }
        true
    }

    pub fn takes_lightmap(&self) -> bool {
        !self.is(Parms::NO_LIGHTMAP | Parms::SKY | Parms::NODRAW | Parms::AUTOSPRITE)
    }

    /// Whether the shader has any of these parms.
    pub fn is(&self, parms: Parms) -> bool {
        self.parms.intersects(parms)
    }

    /// The image files that its stages name, in order.
    pub fn stage_images(&self) -> impl Iterator<Item = &str> {
        self.stages.iter().flat_map(|stage| stage.texture.images()).map(String::as_str)
    }

    /// Lower numbers are drawn first.
    pub fn sort_order(&self) -> f32 {
        match (self.stages.first(), self.sort) {
            _ if self.sky.is_some() => sort::SKY,
            (None, _) if self.fog.is_some() => sort::FOG,
            (_, Some(sort)) => sort,
            _ if self.is(Parms::POLYGON_OFFSET) => sort::DECAL,
            (Some(first), _) if first.blend.is_some() && first.writes_depth() => sort::SEE_THROUGH,
            (Some(first), _) if first.blend.is_some() => sort::BLEND,
            _ => sort::OPAQUE,
        }
    }
}
