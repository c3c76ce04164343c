//! Reads one shader's keywords.

use glam::{DAffine2, DVec2, DVec3, UVec2};

use super::args::Args;
use super::script::SYNTAX;
use super::{AlphaMod, Cull, Definition, Deform, Fog, Script, Shader, ShaderStage, Sky, Wave, sort};
use crate::formats::lexer::{Lexer, Position, text};
use crate::formats::map::TextureAxes;
use crate::game::{FlagTable, Parms};
use crate::problem::{Code, Problem};

/// The compiler's keywords that do not start with `q3map_`.
const UNPREFIXED_COMPILER_KEYWORDS: [&str; 5] =
    ["damageshader", "implicitblend", "implicitmap", "implicitmask", "sun"];

/// The engine's default for `skyparms`, in units.
const DEFAULT_CLOUD_HEIGHT: f32 = 512.0;

/// A definition as it was read.
pub struct ParsedShader {
    pub shader: Shader,
    /// Lines that cannot be read.
    pub problems: Vec<Problem>,
    pub unconsumed: Vec<Unconsumed>,
}

/// A keyword that is meant for the compiler, and that set nothing in the [`Shader`].
pub struct Unconsumed {
    /// As it was typed.
    pub keyword: String,
    pub line: u32,
}

/// What came of a keyword whose arguments could be read.
#[derive(PartialEq)]
enum Outcome {
    Consumed,
    Unknown,
}

impl Script {
    /// Reads a definition on top of `shader`. An unreadable line is skipped, with a problem.
    pub fn read(&self, definition: &Definition, shader: Shader, flags: &FlagTable) -> ParsedShader {
        let mut parsed = ParsedShader { shader, problems: Vec::new(), unconsumed: Vec::new() };
        let body = &self.file.bytes[..definition.body.end];
        let start = Position { offset: definition.body.start, line: definition.body_line };
        let mut lexer = Lexer::resume(body, SYNTAX, start);
        lexer.eat(b'{');

        let mut stage: Option<ShaderStage> = None;
        while let Some(token) = lexer.token() {
            if matches!(token, b"{" | b"}") {
                if let Some(finished) = stage.take() {
                    parsed.shader.stages.push(finished);
                }
                stage = (token == b"{").then(ShaderStage::default);
                continue;
            }
            let typed = text(token);
            let keyword = typed.to_ascii_lowercase();
            let line = lexer.last_line();
            let args = &mut Args(&mut lexer);
            let outcome = match &mut stage {
                // q3map2 does not look for its keywords inside a stage either.
                Some(_) if keyword.starts_with("q3map_") => Some(Outcome::Unknown),
                Some(stage) => stage.apply(&keyword, args).map(|()| Outcome::Consumed),
                None => parsed.shader.apply(&keyword, args, flags),
            };
            if outcome != Some(Outcome::Consumed) {
                args.skip_rest();
            }
            let message = match outcome {
                None => format!("This `{typed}` cannot be read, and is ignored"),
                Some(Outcome::Unknown) if stage.is_some() => format!(
                    "`{typed}` does nothing inside a stage, and makes the engine drop the whole shader"
                ),
                Some(Outcome::Unknown) if is_for_compiler(&keyword) => {
                    parsed.unconsumed.push(Unconsumed { keyword: typed.into_owned(), line });
                    continue;
                }
                Some(_) => continue,
            };
            parsed.problems.push(Problem::warning(Code::Syntax, message).on_line(line).in_file(&self.file));
        }
        if let Some(unclosed) = stage {
            parsed.shader.stages.push(unclosed);
        }
        parsed
    }
}

fn is_for_compiler(keyword: &str) -> bool {
    keyword.starts_with("q3map_") || UNPREFIXED_COMPILER_KEYWORDS.contains(&keyword)
}

impl Shader {
    /// Returns `None` if the keyword's arguments are unreadable.
    fn apply(&mut self, keyword: &str, args: &mut Args, flags: &FlagTable) -> Option<Outcome> {
        match keyword {
            "surfaceparm" => {
                let is_known = self.apply_surfaceparm(&args.word()?, flags);
                if !is_known {
                    return None;
                }
            }
            "cull" => {
                self.cull = match args.word().as_deref() {
                    Some("none" | "twosided" | "disable") => Cull::ShowBoth,
                    Some("back" | "backside" | "backsided") => Cull::ShowBack,
                    _ => Cull::ShowFront,
                };
            }
            "sort" => self.sort = Some(sort_value(args)?),
            "portal" => {
                self.parms |= Parms::PORTAL;
                self.sort = Some(sort::PORTAL);
            }
            "polygonoffset" => self.parms |= Parms::POLYGON_OFFSET,
            "deformvertexes" => self.add_deform(args)?,
            "skyparms" => {
                // `full` and `half` are left over from before there were sky boxes.
                let outer_box =
                    Some(args.name()?).filter(|name| !["-", "full", "half"].contains(&name.as_str()));
                let cloud_height =
                    args.float().filter(|&height| height > 0.0).unwrap_or(DEFAULT_CLOUD_HEIGHT);
                self.sky = Some(Sky { outer_box, cloud_height });
                args.skip_rest();
            }
            "fogparms" => self.fog = Some(Fog { color: args.vector()?.as_vec3(), depth: args.float()? }),
            "tesssize" | "q3map_tesssize" => {
                self.tess_size = Some(args.number()?).filter(|&size| size >= 1.0)
            }
            "qer_editorimage" => self.editor_image = Some(args.name()?),
            _ if let Some(keyword) = keyword.strip_prefix("q3map_") => {
                return self.apply_q3map(keyword, args, flags);
            }
            _ => return Some(Outcome::Unknown),
        }
        Some(Outcome::Consumed)
    }

    fn apply_q3map(&mut self, keyword: &str, args: &mut Args, flags: &FlagTable) -> Option<Outcome> {
        match keyword {
            "lightimage" => self.light_image = Some(args.name()?),
            "baseshader" => self.base_shader = Some(args.name()?),
            "cloneshader" => self.clone_shader = Some(args.name()?),
            "backshader" => self.back_shader = Some(args.name()?),
            "remapshader" => self.remap_shader = Some(args.name()?),
            "texturesize" => {
                self.texture_size =
                    Some(UVec2::new(args.number()? as u32, args.number()? as u32).max(UVec2::ONE))
            }
            "offset" => self.offset = args.number()?,
            "invert" => self.parms |= Parms::INVERT,
            "noclip" => self.parms |= Parms::NO_CLIP,
            "notjunc" => self.parms |= Parms::NO_T_JUNCTIONS,
            "nofog" => self.parms |= Parms::NO_FOG,
            "globaltexture" => self.parms |= Parms::GLOBAL_TEXTURE,
            "clipmodel" => self.parms |= Parms::CLIP_MODEL,
            "tcgen" => self.texture_axes = Some(texture_axes(args)?),
            "tcmod" => self.texture_transform = texture_transform(args)? * self.texture_transform,
            "alphamod" | "alphagen" => self.add_alpha_mod(args)?,
            _ if self.light.apply(keyword, args) => {
                if matches!(keyword, "sun" | "sunext" | "skylight") {
                    self.parms |= Parms::SKY;
                }
            }
            // q3map2 reads these, and they change nothing there.
            "patchshadows" | "vertexshadows" | "novertexshadows" => {}
            // q3map2 takes any surfaceparm in this form too.
            _ if self.apply_surfaceparm(keyword, flags) => {}
            _ => return Some(Outcome::Unknown),
        }
        Some(Outcome::Consumed)
    }

    fn add_deform(&mut self, args: &mut Args) -> Option<()> {
        let deform = match args.word()?.as_str() {
            "wave" => Deform::Wave { spread: args.float()?, wave: Wave::parse(args)? },
            "move" => Deform::Move { by: args.floats().into(), wave: Wave::parse(args)? },
            "bulge" => Deform::Bulge { width: args.float()?, height: args.float()?, speed: args.float()? },
            "normal" => Deform::Normal { amplitude: args.float()?, frequency: args.float()? },
            "autosprite" => Deform::Autosprite,
            "autosprite2" => Deform::Autosprite2,
            _ => return None,
        };
        if matches!(deform, Deform::Autosprite | Deform::Autosprite2) {
            // The engine turns each four vertices as one sprite, so they must stay as they are.
            self.parms |= Parms::AUTOSPRITE | Parms::DETAIL | Parms::NO_CLIP | Parms::NO_T_JUNCTIONS;
        }
        self.deforms.push(deform);
        Some(())
    }

    fn add_alpha_mod(&mut self, args: &mut Args) -> Option<()> {
        match args.word()?.as_str() {
            "set" | "const" => self.alpha_mods.push(AlphaMod::Set(args.number()?)),
            "scale" => self.alpha_mods.push(AlphaMod::Scale(args.number()?)),
            "dotproduct" => self.alpha_mods.push(AlphaMod::Slope { along: args.vector()?, power: 1 }),
            "dotproduct2" => self.alpha_mods.push(AlphaMod::Slope { along: args.vector()?, power: 2 }),
            "volume" => self.parms |= Parms::ALPHA_VOLUME,
            _ => return None,
        }
        Some(())
    }
}

fn sort_value(args: &mut Args) -> Option<f32> {
    if let Some(value) = args.float() {
        return Some(value);
    }
    Some(match args.word()?.as_str() {
        "portal" => sort::PORTAL,
        "sky" => sort::SKY,
        "opaque" => sort::OPAQUE,
        "decal" => sort::DECAL,
        "seethrough" => sort::SEE_THROUGH,
        "banner" => sort::BANNER,
        "underwater" => sort::UNDERWATER,
        "additive" => sort::ADDITIVE,
        "nearest" => sort::NEAREST,
        _ => return None,
    })
}

fn texture_axes(args: &mut Args) -> Option<TextureAxes> {
    let kind = args.word()?;
    let s = args.vector()?;
    let t = args.vector()?;
    let [s, t] = match kind.as_str() {
        "vector" => [s, t],
        "ivector" => {
            [s, t].map(|axis: DVec3| axis.map(|units| if units == 0.0 { 0.0 } else { units.recip() }))
        }
        _ => return None,
    };
    Some(TextureAxes { s: s.extend(0.0), t: t.extend(0.0) })
}

fn texture_transform(args: &mut Args) -> Option<DAffine2> {
    Some(match args.word()?.as_str() {
        "translate" | "shift" | "offset" => {
            DAffine2::from_translation(DVec2::new(args.number()?, args.number()?))
        }
        "scale" => DAffine2::from_scale(DVec2::new(args.number()?, args.number()?)),
        "rotate" => DAffine2::from_angle(args.number()?.to_radians()),
        _ => return None,
    })
}
