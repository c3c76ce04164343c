//! All of a game's shader scripts, and which definition wins where there are two.

use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::files::{Files, Found};
use super::unsupported::{Unsupported, Word};
use crate::formats::shader::{Definition, ParsedShader, Script, Shader, Unconsumed, read_custom_parms};
use crate::formats::{name_key, without_extension};
use crate::game::{FlagTable, Game};
use crate::problem::{Code, Problem, Severity, TextFile};

/// Longer chains of `q3map_baseShader` are taken for circles.
const MAX_BASE_DEPTH: usize = 16;
/// All scripts are kept in memory. A large game has about 10 MiB of them.
const MAX_TOTAL_BYTES: u64 = 128 << 20;
/// One lost brace can cause any number of problems, and the first few point to it.
const MAX_PROBLEMS_PER_SCRIPT: usize = 3;
/// A definition whose name ends so is for the compiler alone. To the engine, that is part of the name.
const COMPILER_SUFFIX: &str = ":q3map";

pub(super) struct Scripts {
    /// The game's, and then those of `custinfoparms.txt`.
    flags: FlagTable,
    /// In the engine's order, and then the built-in tool shaders.
    scripts: Vec<GameScript>,
    /// The first definition of each name in each script that has one.
    definitions: FxHashMap<String, SmallVec<[DefinitionId; 1]>>,
}

struct GameScript {
    script: Script,
    /// Whether it is a loose file, and so the mapper's to mend.
    is_loose: bool,
    compile_order: CompileOrder,
    line_of_unmatched_braces: OnceLock<Option<u32>>,
}

/// The definition that the engine takes for a name.
pub(super) struct EngineScript<'a> {
    pub script: &'a Script,
    pub definition: &'a Definition,
    pub is_loose: bool,
    line_of_unmatched_braces: &'a OnceLock<Option<u32>>,
}

impl EngineScript<'_> {
    /// It is worked out once for a script.
    pub fn line_of_unmatched_braces(&self) -> Option<u32> {
        *self.line_of_unmatched_braces.get_or_init(|| self.script.line_of_unmatched_braces())
    }
}

/// q3map2 reads the listed scripts first, and takes the first definition that it meets.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum CompileOrder {
    Listed(usize),
    Unlisted(String),
    BuiltIn,
}

#[derive(Clone, Copy, PartialEq)]
struct DefinitionId {
    script: usize,
    definition: usize,
}

/// A shader that some script defines.
pub(super) struct Defined {
    pub compiled: Shader,
    /// The engine's choice, if that is another definition.
    pub drawn: Option<Shader>,
    /// Whether the engine sees no definition, and draws the image of that name.
    pub is_bare_image: bool,
    pub file: String,
    pub line: u32,
}

impl Scripts {
    pub fn load(files: &Files, problems: &mut Vec<Problem>) -> Self {
        let listed = shader_list(files);
        let read = |(key, found): (String, Found)| {
            let place_in_list = listed.iter().position(|name| *name == key);
            Ok(GameScript {
                script: Script::index(found.read()?),
                is_loose: matches!(found, Found::Loose(..)),
                compile_order: place_in_list.map_or(CompileOrder::Unlisted(key), CompileOrder::Listed),
                line_of_unmatched_braces: OnceLock::new(),
            })
        };
        let read: Vec<Result<GameScript, Box<Problem>>> =
            script_files(files, problems).into_par_iter().map(read).collect();

        let mut scripts = Self {
            flags: flag_table(files, problems),
            scripts: Vec::new(),
            definitions: FxHashMap::default(),
        };
        for script in read {
            match script {
                Ok(script) => {
                    problems.extend(script.slips());
                    scripts.add(script);
                }
                Err(problem) => problems.push(*problem),
            }
        }
        let tools = Script::index(TextFile::new("built in", include_bytes!("tools.shader").into()));
        scripts.add(GameScript {
            script: tools,
            is_loose: false,
            compile_order: CompileOrder::BuiltIn,
            line_of_unmatched_braces: OnceLock::new(),
        });
        scripts
    }

    fn add(&mut self, script: GameScript) {
        let index = self.scripts.len();
        for (definition, Definition { key, .. }) in script.script.definitions.iter().enumerate() {
            let ids = self.definitions.entry(key.clone()).or_default();
            if ids.last().is_none_or(|last| last.script != index) {
                ids.push(DefinitionId { script: index, definition });
            }
        }
        self.scripts.push(script);
    }

    pub fn flags(&self) -> &FlagTable {
        &self.flags
    }

    pub fn find(
        &self,
        name: &str,
        problems: &mut Vec<Problem>,
        unsupported: &mut Unsupported,
    ) -> Option<Defined> {
        let compiled_id = self.for_compiling(name)?;
        let mut found = Vec::new();
        let compiled = self.read_with_bases(compiled_id, 0, &mut found, unsupported);
        // Slips in the game's packed scripts are not the mapper's to mend.
        let is_loose = self.scripts[compiled_id.script].is_loose;
        problems.extend(found.into_iter().filter(|problem| is_loose || problem.code != Code::Syntax));

        // The engine knows nothing of base shaders.
        let drawn_id =
            self.for_drawing(name).filter(|&id| id != compiled_id || compiled.base_shader.is_some());
        let drawn = drawn_id.map(|id| self.read(id, Shader::plain(self.flags())).shader);
        let (script, definition) = self.at(compiled_id);
        let is_for_compiler = definition.key.ends_with(COMPILER_SUFFIX);
        let is_bare_image = is_for_compiler && drawn.is_none();
        let drawn = if is_bare_image { Some(Shader::plain(self.flags())) } else { drawn };
        Some(Defined {
            compiled,
            drawn,
            is_bare_image,
            file: script.file.name.clone(),
            line: definition.line,
        })
    }

    pub fn for_engine(&self, name: &str) -> Option<EngineScript<'_>> {
        let id = self.for_drawing(name)?;
        let (script, definition) = self.at(id);
        let GameScript { is_loose, line_of_unmatched_braces, .. } = &self.scripts[id.script];
        Some(EngineScript { script, definition, is_loose: *is_loose, line_of_unmatched_braces })
    }

    fn for_compiling(&self, name: &str) -> Option<DefinitionId> {
        let key = name_key(name);
        let suffixed = format!("{key}{COMPILER_SUFFIX}");
        let ids = [key, suffixed].into_iter().filter_map(|key| self.definitions.get(&key)).flatten();
        ids.copied().min_by_key(|id| (&self.scripts[id.script].compile_order, id.definition))
    }

    fn for_drawing(&self, name: &str) -> Option<DefinitionId> {
        let ids = self.definitions.get(&name_key(name))?;
        ids.iter().copied().rfind(|id| self.scripts[id.script].compile_order != CompileOrder::BuiltIn)
    }

    fn at(&self, id: DefinitionId) -> (&Script, &Definition) {
        let script = &self.scripts[id.script].script;
        (script, &script.definitions[id.definition])
    }

    fn read(&self, id: DefinitionId, base: Shader) -> ParsedShader {
        let (script, definition) = self.at(id);
        script.read(definition, base, self.flags())
    }

    fn read_with_bases(
        &self,
        id: DefinitionId,
        depth: usize,
        problems: &mut Vec<Problem>,
        unsupported: &mut Unsupported,
    ) -> Shader {
        let (script, definition) = self.at(id);
        let reading = self.read(id, Shader::plain(self.flags()));
        problems.extend(reading.problems);
        let mut counted = FxHashSet::default();
        for Unconsumed { keyword, line } in reading.unconsumed {
            if counted.insert(keyword.to_ascii_lowercase()) {
                unsupported.add_in_script(Word::ShaderKeyword(keyword), &script.file, line);
            }
        }

        let Some(name) = &reading.shader.base_shader else { return reading.shader };
        let fault = match self.for_compiling(without_extension(name)) {
            Some(base) if depth < MAX_BASE_DEPTH => {
                let base = self.read_with_bases(base, depth + 1, problems, unsupported);
                return self.read(id, Shader { stages: Vec::new(), deforms: Vec::new(), ..base }).shader;
            }
            Some(_) => "leads round in a circle",
            None => "is not defined",
        };
        let problem =
            Problem::warning(Code::MissingAsset, format!("The base shader `{name}` {fault}")).about(name);
        problems.push(problem.on_line(definition.line).in_file(&script.file));
        reading.shader
    }
}

impl GameScript {
    /// Lost braces and stray text, if they are the mapper's to mend.
    fn slips(&self) -> impl Iterator<Item = Problem> {
        let count = if self.is_loose { MAX_PROBLEMS_PER_SCRIPT } else { 0 };
        let problems = self.script.problems.iter().take(count).cloned();
        problems.map(|problem| Problem { severity: Severity::Warning, ..problem }.in_file(&self.script.file))
    }
}

fn flag_table(files: &Files, problems: &mut Vec<Problem>) -> FlagTable {
    let mut flags = files.game.flags.clone();
    let Some(found) = files.find(&files.game.folders.custom_parms()) else { return flags };
    match found.read() {
        Ok(file) => {
            let (custom, fault) = read_custom_parms(&file);
            flags.surfaceparms.extend(custom);
            problems.extend(fault.filter(|_| matches!(found, Found::Loose(..))));
        }
        Err(problem) => problems.push(*problem),
    }
    flags
}

/// Each script's key and file, in the engine's order, as far as there is room for them.
fn script_files<'a>(files: &'a Files, problems: &mut Vec<Problem>) -> Vec<(String, Found<'a>)> {
    let mut scripts = Vec::new();
    let mut room = MAX_TOTAL_BYTES;
    for key in files.list(&files.game.folders.scripts, ".shader") {
        let Some(found) = files.find(&key) else { continue };
        if found.size() <= room {
            room -= found.size();
            scripts.push((key, found));
        } else {
            let message = format!(
                "With this script there are over {} MiB of them, so it is not read",
                MAX_TOTAL_BYTES >> 20
            );
            problems.push(Problem { file: Some(found.name()), ..Problem::warning(Code::Limit, message) });
        }
    }
    scripts
}

/// The keys of the scripts that any `shaderlist.txt` names, in order.
fn shader_list(files: &Files) -> Vec<String> {
    let lists = files.find_all(&files.game.folders.shader_list()).filter_map(|list| list.read().ok());
    lists.flat_map(|list| listed_scripts(&list.bytes, &files.game)).collect()
}

pub fn listed_scripts(list: &[u8], game: &Game) -> Vec<String> {
    let text = String::from_utf8_lossy(list);
    let lines = text.trim_start_matches('\u{feff}').split(['\r', '\n']);
    let without_comments = lines.map(|line| line.split("//").next().unwrap_or(line));
    without_comments.flat_map(str::split_whitespace).map(|name| script_key(name, game)).collect()
}

pub fn script_key(listed: &str, game: &Game) -> String {
    name_key(&format!("{}/{}.shader", game.folders.scripts, listed.trim_end_matches(".shader")))
}
