//! One pass of a shader.

use glam::{Affine2, Vec2, Vec3};

use super::args::Args;

/// The engine ignores further frames of an `animMap`.
pub(super) const MAX_FRAMES: usize = 8;
/// The engine's default for `alphaGen portal`, in units.
const DEFAULT_PORTAL_RANGE: f32 = 256.0;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ShaderStage {
    pub texture: Texture,
    /// With `None`, the stage replaces what is in the frame buffer.
    pub blend: Option<Blend>,
    pub alpha_test: Option<AlphaTest>,
    pub depth_write: bool,
    pub depth_equal: bool,
    /// `None` leaves the choice to the engine's rule.
    pub rgb_gen: Option<RgbGen>,
    pub alpha_gen: Option<AlphaGen>,
    pub tc_gen: Option<TcGen>,
    pub tc_mods: Vec<TcMod>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Texture {
    #[default]
    White,
    Lightmap,
    /// One image, or the frames of an `animMap`.
    Images {
        names: Vec<String>,
        frames_per_second: f32,
        clamp: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Blend {
    pub source: BlendFactor,
    pub destination: BlendFactor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BlendFactor {
    Zero,
    One,
    SrcColor,
    OneMinusSrcColor,
    DstColor,
    OneMinusDstColor,
    SrcAlpha,
    OneMinusSrcAlpha,
    DstAlpha,
    OneMinusDstAlpha,
    SrcAlphaSaturate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AlphaTest {
    AboveZero,
    BelowHalf,
    HalfOrMore,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RgbGen {
    Identity,
    IdentityLighting,
    Vertex,
    ExactVertex,
    OneMinusVertex,
    Entity,
    OneMinusEntity,
    LightingDiffuse,
    Const(Vec3),
    Wave(Wave),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AlphaGen {
    Identity,
    Vertex,
    OneMinusVertex,
    Entity,
    OneMinusEntity,
    LightingSpecular,
    Portal { range: f32 },
    Const(f32),
    Wave(Wave),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TcGen {
    Base,
    Lightmap,
    Environment,
    Vector(Vec3, Vec3),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TcMod {
    /// `scale` and `transform`.
    Transform(Affine2),
    Scroll(Vec2),
    /// Degrees a second.
    Rotate(f32),
    Stretch(Wave),
    Turbulence(Wave),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wave {
    pub shape: WaveShape,
    pub base: f32,
    pub amplitude: f32,
    pub phase: f32,
    pub frequency: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaveShape {
    Sine,
    Triangle,
    Square,
    Sawtooth,
    InverseSawtooth,
    Noise,
}

impl Texture {
    pub fn image(name: &str, clamp: bool) -> Self {
        Self::Images { names: vec![name.to_owned()], frames_per_second: 0.0, clamp }
    }

    pub fn images(&self) -> &[String] {
        match self {
            Self::Images { names, .. } => names,
            Self::White | Self::Lightmap => &[],
        }
    }
}

impl ShaderStage {
    pub fn writes_depth(&self) -> bool {
        self.depth_write || self.blend.is_none()
    }

    pub fn is_white(&self) -> bool {
        matches!(self.rgb_gen, None | Some(RgbGen::Identity | RgbGen::IdentityLighting))
    }

    /// The distance at which `alphaGen portal` reaches 1.
    pub fn portal_range(&self) -> Option<f32> {
        let Some(AlphaGen::Portal { range }) = self.alpha_gen else { return None };
        Some(range)
    }

    /// Returns `None` if the keyword's arguments are unreadable.
    pub(super) fn apply(&mut self, keyword: &str, args: &mut Args) -> Option<()> {
        match keyword {
            "map" | "clampmap" => {
                let name = args.name()?;
                self.texture = match name.to_ascii_lowercase().as_str() {
                    "$lightmap" => Texture::Lightmap,
                    "$whiteimage" | "*white" => Texture::White,
                    _ => Texture::image(&name, keyword == "clampmap"),
                };
            }
            "animmap" => {
                let frames_per_second = args.float()?;
                let mut names = vec![args.name()?];
                while let Some(name) = args.name() {
                    names.push(name);
                }
                names.truncate(MAX_FRAMES);
                self.texture = Texture::Images { names, frames_per_second, clamp: false };
            }
            "blendfunc" => self.blend = Some(Blend::parse(args)?).filter(|blend| *blend != Blend::REPLACE),
            "alphafunc" => {
                self.alpha_test = Some(match args.word()?.as_str() {
                    "gt0" => AlphaTest::AboveZero,
                    "lt128" => AlphaTest::BelowHalf,
                    "ge128" => AlphaTest::HalfOrMore,
                    _ => return None,
                });
            }
            "depthwrite" => self.depth_write = true,
            "depthfunc" => self.depth_equal = args.word()? == "equal",
            "rgbgen" => self.rgb_gen = Some(RgbGen::parse(args)?),
            "alphagen" => self.alpha_gen = Some(AlphaGen::parse(args)?),
            "tcgen" | "texgen" => self.tc_gen = Some(TcGen::parse(args)?),
            "tcmod" => self.tc_mods.push(TcMod::parse(args)?),
            "detail" => {}
            _ => args.skip_rest(),
        }
        Some(())
    }
}

impl Blend {
    pub const REPLACE: Self = Self { source: BlendFactor::One, destination: BlendFactor::Zero };
    pub const KEEP: Self = Self { source: BlendFactor::Zero, destination: BlendFactor::One };
    pub const ADD: Self = Self { source: BlendFactor::One, destination: BlendFactor::One };
    pub const FILTER: Self = Self { source: BlendFactor::DstColor, destination: BlendFactor::Zero };
    pub const ALPHA: Self =
        Self { source: BlendFactor::SrcAlpha, destination: BlendFactor::OneMinusSrcAlpha };

    /// Twice the product, so that it can brighten as well as darken.
    pub const DOUBLE: Self = Self { source: BlendFactor::DstColor, destination: BlendFactor::SrcColor };

    fn parse(args: &mut Args) -> Option<Self> {
        Some(match args.word()?.as_str() {
            "add" => Self::ADD,
            "filter" => Self::FILTER,
            "blend" => Self::ALPHA,
            source => Self {
                source: BlendFactor::parse(source, true),
                destination: BlendFactor::parse(&args.word()?, false),
            },
        })
    }
}

impl BlendFactor {
    /// The engine takes a name that it does not allow in that slot as `GL_ONE`.
    fn parse(name: &str, is_source: bool) -> Self {
        match (name, is_source) {
            ("gl_zero", _) => Self::Zero,
            ("gl_src_alpha", _) => Self::SrcAlpha,
            ("gl_one_minus_src_alpha", _) => Self::OneMinusSrcAlpha,
            ("gl_dst_alpha", _) => Self::DstAlpha,
            ("gl_one_minus_dst_alpha", _) => Self::OneMinusDstAlpha,
            ("gl_dst_color", true) => Self::DstColor,
            ("gl_one_minus_dst_color", true) => Self::OneMinusDstColor,
            ("gl_src_alpha_saturate", true) => Self::SrcAlphaSaturate,
            ("gl_src_color", false) => Self::SrcColor,
            ("gl_one_minus_src_color", false) => Self::OneMinusSrcColor,
            _ => Self::One,
        }
    }
}

impl RgbGen {
    fn parse(args: &mut Args) -> Option<Self> {
        Some(match args.word()?.as_str() {
            "identity" => Self::Identity,
            "identitylighting" => Self::IdentityLighting,
            "vertex" => Self::Vertex,
            "exactvertex" => Self::ExactVertex,
            "oneminusvertex" => Self::OneMinusVertex,
            "entity" => Self::Entity,
            "oneminusentity" => Self::OneMinusEntity,
            "lightingdiffuse" => Self::LightingDiffuse,
            "const" => Self::Const(args.vector()?.as_vec3()),
            "wave" => Self::Wave(Wave::parse(args)?),
            _ => return None,
        })
    }
}

impl AlphaGen {
    fn parse(args: &mut Args) -> Option<Self> {
        Some(match args.word()?.as_str() {
            "identity" => Self::Identity,
            "vertex" => Self::Vertex,
            "oneminusvertex" => Self::OneMinusVertex,
            "entity" => Self::Entity,
            "oneminusentity" => Self::OneMinusEntity,
            "lightingspecular" => Self::LightingSpecular,
            "portal" => Self::Portal { range: args.float().unwrap_or(DEFAULT_PORTAL_RANGE) },
            "const" => Self::Const(args.float()?),
            "wave" => Self::Wave(Wave::parse(args)?),
            _ => return None,
        })
    }
}

impl TcGen {
    fn parse(args: &mut Args) -> Option<Self> {
        Some(match args.word()?.as_str() {
            "base" | "texture" => Self::Base,
            "lightmap" => Self::Lightmap,
            "environment" => Self::Environment,
            "vector" => Self::Vector(args.vector()?.as_vec3(), args.vector()?.as_vec3()),
            _ => return None,
        })
    }
}

impl TcMod {
    fn parse(args: &mut Args) -> Option<Self> {
        Some(match args.word()?.as_str() {
            "scale" => Self::Transform(Affine2::from_scale(args.floats().into())),
            "transform" => Self::Transform(Affine2::from_cols_array(&args.floats())),
            "scroll" => Self::Scroll(args.floats().into()),
            // It scrolls at rates that only the game's own entities have.
            "entitytranslate" => Self::Scroll(Vec2::ZERO),
            "rotate" => Self::Rotate(args.float()?),
            "stretch" => Self::Stretch(Wave::parse(args)?),
            "turb" => Self::Turbulence(Wave::with_shape(WaveShape::Sine, args)),
            _ => return None,
        })
    }
}

impl Wave {
    pub(super) fn parse(args: &mut Args) -> Option<Self> {
        let shape = match args.word()?.as_str() {
            "triangle" => WaveShape::Triangle,
            "square" => WaveShape::Square,
            "sawtooth" => WaveShape::Sawtooth,
            "inversesawtooth" => WaveShape::InverseSawtooth,
            "noise" => WaveShape::Noise,
            _ => WaveShape::Sine,
        };
        Some(Self::with_shape(shape, args))
    }

    fn with_shape(shape: WaveShape, args: &mut Args) -> Self {
        let [base, amplitude, phase, frequency] = args.floats();
        Self { shape, base, amplitude, phase, frequency }
    }
}
