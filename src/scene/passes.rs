//! A shader as the passes that draw it, with the engine's defaults filled in.

use crate::assets::Material;
use crate::formats::shader::{
    AlphaGen, Blend, BlendFactor, Cull, Fog, RgbGen, Shader, ShaderStage, TcGen, Texture,
};
use crate::game::Parms;

/// The engine ignores a shader's stages after this many.
const MAX_STAGES: usize = 8;
/// The last sort order that is fogged by a pass of its own.
const OPAQUE_SORT: f32 = 3.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Pass {
    pub stage: ShaderStage,
    pub texels: Texels,
    pub cull: Cull,
    pub polygon_offset: bool,
    /// Whether the colour, and the alpha, fade away in fog.
    pub fades: [bool; 2],
}

/// What a pass's colour is multiplied by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Texels {
    None,
    Image,
    Lightmap,
    /// Two stages in one pass, as the engine draws them too.
    ImageAndLightmap,
    /// White, with an alpha of how thick the fog is.
    Fog,
    /// A square for each texel of the lightmap.
    Density,
}

/// The passes of a material, for surfaces that have a lightmap or not, and lie in a fog or not.
pub fn passes(material: &Material, lightmapped: bool, fog: Option<Fog>) -> Vec<Pass> {
    let shader = material.drawn();
    let mut stages: Vec<ShaderStage> = shader.stages.iter().take(MAX_STAGES).cloned().collect();
    if stages.is_empty() && shader.sky.is_none() && shader.fog.is_none() {
        stages = implicit_stages(&material.name, lightmapped);
    }
    let fades_in_fog = fog.is_some() && stages.first().is_some_and(|first| first.blend.is_some());
    let pass = |mut stage: ShaderStage| {
        if stage.texture == Texture::Lightmap && !lightmapped {
            stage.texture = Texture::White;
        }
        let fades = fading(stage.blend.filter(|_| fades_in_fog));
        let blend = stage.blend.map(on_opaque_picture);
        Pass {
            texels: if stage.texture == Texture::Lightmap { Texels::Lightmap } else { Texels::Image },
            stage: ShaderStage { blend, ..stage },
            cull: shader.cull,
            polygon_offset: shader.is(Parms::POLYGON_OFFSET),
            fades,
        }
    };
    // Some shaders start with a stage that the next paints over.
    let covers =
        |stage: &ShaderStage| stage.blend.is_none() && stage.alpha_test.is_none() && !stage.depth_equal;
    let hidden = stages.iter().rposition(covers).unwrap_or(0);
    let mut passes: Vec<Pass> = stages.into_iter().skip(hidden).map(pass).collect();
    if let [first, second, ..] = &passes[..]
        && let Some(both) = collapsed(first, second)
    {
        passes.splice(..2, [both]);
    }
    if let Some(stage) = fog.and_then(|fog| fog_stage(shader, fog)) {
        passes.push(Pass { texels: Texels::Fog, fades: [false; 2], ..pass(stage) });
    }
    passes
}

fn implicit_stages(name: &str, lightmapped: bool) -> Vec<ShaderStage> {
    let image = ShaderStage { texture: Texture::image(name, false), ..ShaderStage::default() };
    if lightmapped {
        vec![
            ShaderStage { texture: Texture::Lightmap, ..ShaderStage::default() },
            ShaderStage { blend: Some(Blend::FILTER), ..image },
        ]
    } else {
        vec![ShaderStage { rgb_gen: Some(RgbGen::ExactVertex), ..image }]
    }
}

/// The game's picture has no alpha channel, so the destination's alpha always reads as 1.
fn on_opaque_picture(blend: Blend) -> Blend {
    let [source, destination] = [blend.source, blend.destination].map(|factor| match factor {
        BlendFactor::DstAlpha => BlendFactor::One,
        BlendFactor::OneMinusDstAlpha | BlendFactor::SrcAlphaSaturate => BlendFactor::Zero,
        factor => factor,
    });
    match (source, destination) {
        (BlendFactor::Zero, BlendFactor::SrcColor) => Blend::FILTER,
        _ => Blend { source, destination },
    }
}

/// A see-through stage cannot have fog laid over it, so it is faded toward having no effect.
fn fading(blend: Option<Blend>) -> [bool; 2] {
    use BlendFactor::{One, OneMinusSrcAlpha, OneMinusSrcColor, SrcAlpha, Zero};
    match blend.map(|blend| (blend.source, blend.destination)) {
        Some((One, One) | (Zero, OneMinusSrcColor)) => [true, false],
        Some((SrcAlpha, OneMinusSrcAlpha)) => [false, true],
        Some((One, OneMinusSrcAlpha)) => [true, true],
        _ => [false, false],
    }
}

fn fog_stage(shader: &Shader, fog: Fog) -> Option<ShaderStage> {
    let is_opaque = shader.sort_order() <= OPAQUE_SORT;
    (shader.sky.is_none() && (is_opaque || shader.is(Parms::FOG))).then(|| ShaderStage {
        blend: Some(Blend::ALPHA),
        rgb_gen: Some(RgbGen::Const(fog.color)),
        depth_equal: is_opaque,
        ..ShaderStage::default()
    })
}

/// An opaque image and a plain lightmap, in either order, as one pass.
fn collapsed(first: &Pass, second: &Pass) -> Option<Pass> {
    let (image, light) = match (first.texels, second.texels) {
        (Texels::Image, Texels::Lightmap) => (first, second),
        (Texels::Lightmap, Texels::Image) => (second, first),
        _ => return None,
    };
    let multiplies = first.stage.blend.is_none() && second.stage.blend == Some(Blend::FILTER);
    let has_no_alpha_test = [first, second].iter().all(|pass| pass.stage.alpha_test.is_none());
    (light.stage.is_white() && multiplies && has_no_alpha_test && light.has_plain_coordinates()).then(|| {
        Pass {
            stage: ShaderStage { blend: None, depth_equal: first.stage.depth_equal, ..image.stage.clone() },
            texels: Texels::ImageAndLightmap,
            ..*first
        }
    })
}

impl Pass {
    /// An unblended pass of one stage, seen from both sides.
    pub fn plain(stage: ShaderStage) -> Self {
        Self { stage, texels: Texels::Image, cull: Cull::ShowBoth, polygon_offset: false, fades: [false; 2] }
    }

    /// What the pass's texture coordinates start from.
    pub fn coordinates(&self) -> TcGen {
        self.stage.tc_gen.unwrap_or(if self.texels == Texels::Lightmap {
            TcGen::Lightmap
        } else {
            TcGen::Base
        })
    }

    fn has_plain_coordinates(&self) -> bool {
        self.coordinates() == TcGen::Lightmap && self.stage.tc_mods.is_empty()
    }

    /// Whether the pass's colour or alpha can be other than 1.
    pub fn is_tinted(&self) -> bool {
        !self.stage.is_white()
            || self.stage.alpha_gen.is_some_and(|alpha_gen| alpha_gen != AlphaGen::Identity)
            || self.fades != [false; 2]
    }

    /// Whether the pass takes more work at each vertex than a colour and a matrix for its coordinates.
    pub fn has_effects(&self) -> bool {
        let is_plain = match self.texels {
            Texels::Lightmap => self.has_plain_coordinates(),
            Texels::Fog | Texels::Density => false,
            Texels::None | Texels::Image | Texels::ImageAndLightmap => {
                self.coordinates() == TcGen::Base && !self.is_turbulent()
            }
        };
        let depends_on_eye =
            matches!(self.stage.alpha_gen, Some(AlphaGen::LightingSpecular | AlphaGen::Portal { .. }));
        !is_plain || depends_on_eye || self.fades != [false; 2]
    }
}
