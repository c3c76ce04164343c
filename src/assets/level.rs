//! A map together with everything that compiling it needs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::files::{Files, Found, game_folders};
use super::layers::drop_omitted_layers;
use super::materials::{Material, Materials};
use super::models::{Placed, load_models, place_models};
use super::samples::Sample;
use super::scripts::Scripts;
use crate::formats::intended::Intended;
use crate::formats::map::{self, Map, Parsed, ShaderId};
use crate::problem::{Code, Fallible, Problem, Severity, Source, SourceLines, TextFile};

/// A map that can be opened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MapFile {
    Disk(PathBuf),
    Sample(&'static Sample),
}

impl MapFile {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Disk(path) => Some(path),
            Self::Sample(_) => None,
        }
    }

    /// A short name for titles and lists.
    pub fn title(&self) -> String {
        match self {
            Self::Disk(path) => path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned(),
            Self::Sample(sample) => format!("{}.map (sample)", sample.name),
        }
    }
}

/// Reads a file that the user named.
pub fn read_file(path: &Path) -> Fallible<TextFile> {
    Found::Loose(path.to_owned())
        .read()
        .map_err(|problem| Problem { code: Code::File, severity: Severity::Error, ..*problem }.into())
}

/// The marks in the file beside a map. It has none if there is no such file.
pub fn read_intended(map: &Path) -> Fallible<Intended> {
    let path = map.with_extension(Intended::EXTENSION);
    if !path.exists() {
        return Ok(Intended::default());
    }
    let file = read_file(&path)?;
    Intended::parse(&file.bytes).map_err(|problem| problem.in_file(&file).into())
}

pub struct Level {
    pub file: TextFile,
    pub map: Map,
    pub lines: SourceLines,
    /// Indexed by [`ShaderId`].
    pub materials: Arc<[Material]>,
    /// Always among the materials, for brushes that the compiler makes up.
    pub caulk: ShaderId,
    pub models: Vec<Placed>,
    /// Where images are read from when the level is drawn.
    pub files: Files,
    /// The problems that the mapper has said are no mistake.
    pub intended: Intended,
    pub problems: Vec<Problem>,
}

impl Level {
    /// Of the `games` folders, later ones win, and the map's own folder wins over all.
    pub fn load(map: &MapFile, games: &[PathBuf]) -> Fallible<Self> {
        match map {
            MapFile::Disk(path) => {
                let mut level = Self::new(read_file(path)?, |problems| {
                    Files::open(&game_folders(path, games), problems)
                })?;
                level.intended =
                    read_intended(path).map_err(|problem| level.problems.push(*problem)).unwrap_or_default();
                Ok(level)
            }
            MapFile::Sample(sample) => {
                let files = Files::samples();
                let file = files
                    .find(&format!("maps/{}.map", sample.name))
                    .expect("every sample is built in")
                    .read()?;
                Self::new(file, |_| files)
            }
        }
    }

    fn new(file: TextFile, open_files: impl FnOnce(&mut Vec<Problem>) -> Files + Send) -> Fallible<Self> {
        let mut problems = Vec::new();
        let (parsed, (scripts, files)) = rayon::join(
            || map::parse(&file.bytes),
            || {
                let files = open_files(&mut problems);
                (Scripts::load(&files, &mut problems), files)
            },
        );
        let Parsed { mut map, lines, problems: syntax } = parsed.map_err(|problem| problem.in_file(&file))?;
        problems.extend(syntax);
        drop_omitted_layers(&mut map);

        let mut materials = Materials::new(&scripts);
        for (name, user) in &map.shaders {
            materials.id(name, *user);
        }
        let models = place_models(&map, load_models(&map, &files), &mut materials, &mut problems);
        let caulk = materials.id("textures/common/caulk", Source::Entity(0));
        let materials = materials.finish(&files, &mut problems).into();
        Ok(Self {
            file,
            map,
            lines,
            materials,
            caulk,
            models,
            files,
            intended: Intended::default(),
            problems,
        })
    }

    pub fn material(&self, id: ShaderId) -> &Material {
        &self.materials[id.0 as usize]
    }

    /// Gives a problem the file, lines and quote of what it blames.
    pub fn locate(&self, problem: Problem) -> Problem {
        problem.locate(&self.file, &self.lines)
    }
}
