//! Reads one shader's keywords.

use glam::{DAffine2, DVec2, DVec3, UVec2};

use super::args::Args;
use super::script::SYNTAX;
use super::{AlphaMod, Cull, Definition, Deform, Fog, Parms, Script, Shader, Sky, Stage, Wave};
use crate::formats::lexer::{Lexer, text};
use crate::formats::map::TextureAxes;
use crate::problem::{Code, Problem};

/// Keywords that change what q3map2 builds, and that are not implemented.
const UNSUPPORTED: &[&str] = &[
    "q3map_bounce",
    "q3map_bouncescale",
    "q3map_forcemeta",
    "q3map_lightmapaxis",
    "q3map_lightmapbrightness",
    "q3map_lightmapfilterradius",
    "q3map_lightmapgamma",
    "q3map_nonplanar",
    "q3map_novertexlight",
    "q3map_vertexscale",
    "q3map_colorgen",
    "q3map_colormod",
    "q3map_deprecateshader",
    "q3map_floodlight",
    "q3map_lightstyle",
    "q3map_nofast",
    "q3map_fogdir",
    "q3map_foliage",
    "q3map_fur",
    "q3map_indexed",
    "q3map_rgbgen",
    "q3map_rgbmod",
    "q3map_surfacemodel",
    "q3map_terrain",
    "q3map_material",
];

impl Script {
    /// Reads a definition on top of `shader`. An unreadable line is skipped, with a problem.
    pub fn read(&self, definition: &Definition, mut shader: Shader, problems: &mut Vec<Problem>) -> Shader {
        let mut report = |problem: Problem, line| problems.push(problem.on_line(line).in_file(&self.file));
        let body = &self.file.bytes[..definition.body.end];
        let mut lexer = Lexer::resume(body, SYNTAX, (definition.body.start, definition.body_line));
        lexer.eat(b'{');
        let mut stage: Option<Stage> = None;
        while let Some(token) = lexer.token() {
            let (keyword, line) = (text(token).to_ascii_lowercase(), lexer.last_line());
            let args = &mut Args(&mut lexer);
            let read = match (keyword.as_str(), &mut stage) {
                ("{" | "}", _) => {
                    shader.stages.extend(stage.take());
                    stage = (keyword == "{").then(Stage::default);
                    continue;
                }
                (keyword, Some(stage)) => stage.apply(keyword, args),
                (keyword, None) if UNSUPPORTED.contains(&keyword) => {
                    let message = format!(
                        "`{}` is not supported, so `{}` is compiled without it",
                        text(token),
                        definition.key
                    );
                    report(Problem::warning(Code::Unsupported, message), line);
                    args.skip_rest();
                    continue;
                }
                (keyword, None) => shader.apply(keyword, args),
            };
            if read.is_none() {
                args.skip_rest();
                report(
                    Problem::warning(
                        Code::Syntax,
                        format!("This `{}` cannot be read, and is ignored", text(token)),
                    ),
                    line,
                );
            }
        }
        shader.stages.extend(stage);
        shader
    }
}

impl Shader {
    /// Returns `None` if the keyword's arguments are unreadable.
    fn apply(&mut self, keyword: &str, args: &mut Args) -> Option<()> {
        match keyword {
            "surfaceparm" => self.apply_surfaceparm(&args.word()?).then_some(())?,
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
                self.sort = Some(1.0);
            }
            "polygonoffset" => self.parms |= Parms::POLYGON_OFFSET,
            "deformvertexes" => self.add_deform(args)?,
            "skyparms" => {
                // `full` and `half` are left over from before there were sky boxes.
                let outer_box =
                    Some(args.name()?).filter(|name| !["-", "full", "half"].contains(&name.as_str()));
                let cloud_height = args.float().filter(|&height| height > 0.0).unwrap_or(512.0);
                self.sky = Some(Sky { outer_box, cloud_height });
                args.skip_rest();
            }
            "fogparms" => self.fog = Some(Fog { color: args.vector()?.as_vec3(), depth: args.float()? }),
            "tesssize" | "q3map_tesssize" => {
                self.tess_size = Some(args.number()?).filter(|&size| size >= 1.0)
            }
            "qer_editorimage" => self.editor_image = Some(args.name()?),
            _ => match keyword.strip_prefix("q3map_") {
                Some(keyword) => self.apply_q3map(keyword, args)?,
                None => args.skip_rest(),
            },
        }
        Some(())
    }

    fn apply_q3map(&mut self, keyword: &str, args: &mut Args) -> Option<()> {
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
            _ if self.glow.apply(keyword, args) => {
                if matches!(keyword, "sun" | "sunext" | "skylight") {
                    self.parms |= Parms::SKY;
                }
            }
            // q3map2 takes any surfaceparm in this form too.
            _ if self.apply_surfaceparm(keyword) => {}
            _ => args.skip_rest(),
        }
        Some(())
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
    args.float().or_else(|| {
        Some(match args.word()?.as_str() {
            "portal" => 1.0,
            "sky" => 2.0,
            "opaque" => 3.0,
            "decal" => 4.0,
            "seethrough" => 5.0,
            "banner" => 6.0,
            "underwater" => 8.0,
            "additive" => 10.0,
            "nearest" => 16.0,
            _ => return None,
        })
    })
}

fn texture_axes(args: &mut Args) -> Option<TextureAxes> {
    let (kind, s, t) = (args.word()?, args.vector()?, args.vector()?);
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
