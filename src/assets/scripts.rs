//! All of a game's shader scripts, and which definition wins where there are two.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::files::{Files, Found};
use crate::formats::shader::{Definition, Script, Shader};
use crate::formats::{name_key, without_extension};
use crate::problem::{Code, Problem, Severity, TextFile};

/// Longer chains of `q3map_baseShader` are taken for circles.
const DEEPEST_BASE: usize = 16;
/// All scripts are kept in memory. A large game has about 10 MiB of them.
const MOST_BYTES: u64 = 128 << 20;

/// A script's place in [`Scripts`], and a definition's place in that script.
type Place = (usize, usize);

pub struct Scripts {
    /// In the engine's order, and then the built-in tool shaders.
    scripts: Vec<Script>,
    /// Each script's turn when q3map2 reads them.
    compile_order: Vec<usize>,
    /// Which scripts are loose files, and so the mapper's to mend.
    loose: Vec<bool>,
    /// The first definition of each name in each script that has one.
    definitions: FxHashMap<String, smallvec::SmallVec<[Place; 1]>>,
}

/// A shader that some script defines.
pub struct Defined {
    pub compiled: Shader,
    /// The engine's choice, if that is another definition.
    pub drawn: Option<Shader>,
    pub file: String,
    pub line: u32,
}

impl Scripts {
    pub fn load(files: &Files, problems: &mut Vec<Problem>) -> Self {
        let read = |key: String| {
            let found = files.find(&key)?;
            Some(found.read().map(|file| (key, matches!(found, Found::Loose(_)), Script::index(file))))
        };
        let listed = shader_list(files);
        let mut all = Self {
            scripts: Vec::new(),
            compile_order: Vec::new(),
            loose: Vec::new(),
            definitions: FxHashMap::default(),
        };
        let mut turns = Vec::new();
        let (mut keys, mut room) = (files.list("scripts", ".shader"), MOST_BYTES);
        keys.retain(|key| {
            let Some(found) = files.find(key) else { return false };
            let left = room.checked_sub(found.size());
            if left.is_none() {
                let message = format!(
                    "With this script there are over {} MiB of them, so it is not read",
                    MOST_BYTES >> 20
                );
                problems.push(Problem { file: Some(found.name()), ..Problem::warning(Code::Limit, message) });
            }
            left.map(|left| room = left).is_some()
        });
        for script in keys.into_par_iter().filter_map(read).collect::<Vec<_>>() {
            match script {
                Ok((key, loose, script)) => {
                    turns.push((
                        listed.iter().position(|name| *name == key).unwrap_or(listed.len()),
                        key,
                        all.scripts.len(),
                    ));
                    if loose {
                        let own = |problem: &Problem| {
                            Problem { severity: Severity::Warning, ..problem.clone() }.in_file(&script.file)
                        };
                        problems.extend(script.problems.iter().take(3).map(own));
                    }
                    all.add(script, loose);
                }
                Err(problem) => problems.push(*problem),
            }
        }
        turns.sort();
        all.compile_order = vec![usize::MAX; all.scripts.len() + 1];
        turns.iter().enumerate().for_each(|(turn, (_, _, script))| all.compile_order[*script] = turn);
        all.add(Script::index(TextFile::new("built in", include_bytes!("tools.shader").into())), false);
        all
    }

    fn add(&mut self, script: Script, loose: bool) {
        let index = self.scripts.len();
        for (place, definition) in script.definitions.iter().enumerate() {
            let places = self.definitions.entry(definition.key.clone()).or_default();
            if places.last().is_none_or(|last| last.0 != index) {
                places.push((index, place));
            }
        }
        self.scripts.push(script);
        self.loose.push(loose);
    }

    pub fn find(&self, name: &str, problems: &mut Vec<Problem>) -> Option<Defined> {
        let places = self.definitions.get(&name_key(name))?;
        let compiled = self.for_compiling(name)?;
        let drawn =
            places.iter().rev().find(|place| place.0 + 1 < self.scripts.len()).map(|&place| self.at(place));
        let (script, definition) = self.at(compiled);
        let mut found = Vec::new();
        let shader = self.read(compiled, 0, &mut found);
        // The engine knows nothing of base shaders.
        let drawn = drawn.filter(|(_, own)| !std::ptr::eq(*own, definition) || shader.base_shader.is_some());
        let defined = Defined {
            compiled: shader,
            drawn: drawn.map(|(script, own)| script.read(own, Shader::default(), &mut Vec::new())),
            file: script.file.name.clone(),
            line: definition.line,
        };
        // Slips in the game's own scripts are not the mapper's to mend.
        problems.extend(
            found.into_iter().filter(|problem| self.loose[compiled.0] || problem.code != Code::Syntax),
        );
        Some(defined)
    }

    fn for_compiling(&self, name: &str) -> Option<Place> {
        self.definitions.get(&name_key(name))?.iter().min_by_key(|place| self.compile_order[place.0]).copied()
    }

    fn at(&self, (script, definition): Place) -> (&Script, &Definition) {
        (&self.scripts[script], &self.scripts[script].definitions[definition])
    }

    fn read(&self, place: Place, depth: usize, problems: &mut Vec<Problem>) -> Shader {
        let (script, definition) = self.at(place);
        let shader = script.read(definition, Shader::default(), problems);
        let Some(name) = &shader.base_shader else { return shader };
        let fault = match self.for_compiling(without_extension(name)) {
            Some(base) if depth < DEEPEST_BASE => {
                let base = Shader {
                    stages: Vec::new(),
                    deforms: Vec::new(),
                    ..self.read(base, depth + 1, problems)
                };
                return script.read(definition, base, &mut Vec::new());
            }
            Some(_) => "leads round in a circle",
            None => "is not defined",
        };
        let problem = Problem::warning(Code::MissingAsset, format!("The base shader `{name}` {fault}"));
        problems.push(problem.on_line(definition.line).in_file(&script.file));
        shader
    }
}

/// The keys of the scripts that any `shaderlist.txt` names, in order.
fn shader_list(files: &Files) -> Vec<String> {
    let lists = files.find_all("scripts/shaderlist.txt").filter_map(|list| list.read().ok());
    lists.flat_map(|list| listed_scripts(&list.bytes)).collect()
}

pub fn listed_scripts(list: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(list);
    let lines = text
        .trim_start_matches('\u{feff}')
        .split(['\r', '\n'])
        .map(|line| line.split("//").next().unwrap_or(line));
    lines.flat_map(str::split_whitespace).map(script_key).collect()
}

pub fn script_key(listed: &str) -> String {
    name_key(&format!("scripts/{}.shader", listed.trim_end_matches(".shader")))
}
