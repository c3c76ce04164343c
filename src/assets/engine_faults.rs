//! What would go wrong as the engine loads a shader and its images.
//!
//! It loads only the shaders of surfaces and fogs, so `analysis::limits` picks from these once the map is compiled.

use rayon::prelude::*;

use super::files::Files;
use super::images::{engine_refusal, find_as_engine};
use super::materials::Material;
use super::scripts::{EngineScript, Scripts};
use crate::formats::shader::{EngineStep, ImageUse, ShaderFault};
use crate::formats::without_extension;
use crate::game::Game;
use crate::problem::{Code, Problem};

/// A damaged shader can have a fault on every line, and the first few point to the cause.
const MAX_FAULTS_PER_SHADER: usize = 4;

/// For each material. Problems of one kind have the same subject.
pub(super) fn engine_faults(
    materials: &[Material],
    follows_remaps: bool,
    scripts: &Scripts,
    files: &Files,
) -> Vec<Vec<Problem>> {
    let faults_of = |material: &Material| {
        let remapped = material.shader.remap_shader.as_deref().filter(|_| follows_remaps);
        let name = remapped.map_or(material.name.as_str(), without_extension);
        match scripts.for_engine(name) {
            Some(script) => script_faults(name, &script, files),
            None => {
                let image = ImageUse { name: name.to_owned(), is_required: true, has_mipmaps: true };
                let found = find_as_engine(files, name);
                found.and_then(|found| engine_refusal(&found, &image, &files.game)).into_iter().collect()
            }
        }
    };
    materials.par_iter().map(faults_of).collect()
}

fn script_faults(name: &str, defined: &EngineScript, files: &Files) -> Vec<Problem> {
    let script = defined.script;
    let game = &files.game;
    let mut problems = Vec::new();
    // What follows a fault or a missing image is never read, so it cannot stop the engine.
    let mut is_reading = true;
    for step in script.engine_steps(defined.definition, game) {
        match step {
            EngineStep::Image(image) if is_reading => match find_as_engine(files, &image.name) {
                Some(found) => problems.extend(engine_refusal(&found, &image, game)),
                None => is_reading = !image.is_required,
            },
            EngineStep::Image(_) => {}
            EngineStep::TooManyTcMods { line } => {
                if is_reading {
                    problems.push(too_many_tc_mods(name, game).on_line(line).in_file(&script.file));
                }
            }
            EngineStep::DropsShader { fault, line } => {
                is_reading = false;
                if defined.is_loose {
                    problems.push(dropped_shader(name, fault, game).on_line(line).in_file(&script.file));
                }
            }
        }
        if problems.len() == MAX_FAULTS_PER_SHADER {
            break;
        }
    }

    // Going through a whole script takes long, and a game's own are nearly all sound.
    let may_be_ignored = defined.is_loose || !problems.is_empty();
    let Some(line) = may_be_ignored.then(|| defined.line_of_unmatched_braces()).flatten() else {
        return problems;
    };
    let is_reported = !script.problems.is_empty();
    if is_reported || !defined.is_loose {
        return Vec::new();
    }
    let message = "The engine cannot match the braces here, so it ignores the whole script";
    let problem = Problem::warning(Code::Syntax, message).fix("Put white space on both sides of each brace.");
    vec![problem.about(&script.file.name).on_line(line).in_file(&script.file)]
}

fn too_many_tc_mods(name: &str, game: &Game) -> Problem {
    let most = game.limits.tc_mods_per_stage;
    let message = format!("A stage of `{name}` has more than the {most} `tcMod`s that the engine takes");
    Problem::stopping_engine(message).fix("Remove some, or join them in one `tcMod transform`.").about(name)
}

fn dropped_shader(name: &str, fault: ShaderFault, game: &Game) -> Problem {
    let warning = |code, cause: &str| {
        Problem::warning(code, format!("{cause}, so the engine drops the whole shader `{name}`"))
    };
    match fault {
        ShaderFault::UnknownWord(word) => warning(Code::Syntax, &format!("`{word}` is no keyword here"))
            .fix("Check its spelling, its place, and the arguments of the keyword before it.")
            .about(word),
        ShaderFault::MissingArgument(keyword) => {
            warning(Code::Syntax, &format!("`{keyword}` has no argument"))
                .fix("Add it, on the same line.")
                .about(keyword)
        }
        ShaderFault::FogColor => warning(Code::Syntax, "The colour of `fogparms` cannot be read")
            .fix("Write it as `( 1 0.5 0 )`, with those spaces.")
            .about("fogparms"),
        ShaderFault::TooManyStages => {
            warning(Code::Limit, &format!("There are more than {} stages", game.limits.stages_per_shader))
                .fix("Remove some.")
                .about("too many stages")
        }
        ShaderFault::NoStages => warning(Code::Syntax, "There is no stage")
            .fix("Add one, or `surfaceparm nodraw`. Only sky and fog are drawn without.")
            .about("no stages"),
        ShaderFault::LostBrace => warning(Code::Syntax, "A keyword takes the brace after it for an argument")
            .fix("Put each brace on a line of its own.")
            .about("lost brace"),
    }
}
