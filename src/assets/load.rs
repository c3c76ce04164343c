//! Opens a map, a compiled map, an archive or a model as a [`Level`].

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::files::Files;
use super::game_folders::{game_folders, home_folder};
use super::level::{Level, LevelKind};
use super::map_file::{MapFile, find_map, maps_of, open_archive};
use super::samples::sample_files;
use super::tracker::FileTracker;
use crate::formats::bsp::{self, Bsp};
use crate::formats::intended::Intended;
use crate::formats::map::{self, Entity, Keys, Map, Parsed};
use crate::formats::model;
use crate::game::{Game, has_extension};
use crate::problem::{Code, Error, Fallible, Problem, Source, SourceLines, TextFile};

/// The files that a level is read from.
#[derive(Clone)]
pub struct Sources {
    pub map: MapFile,
    /// More game folders. Later ones win, and the folder that the map is in wins over all.
    pub game_folders: Vec<PathBuf>,
    pub tracker: Arc<FileTracker>,
}

/// A tracker gives the same answers for as long as it lives.
impl PartialEq for Sources {
    fn eq(&self, other: &Self) -> bool {
        self.map == other.map
            && self.game_folders == other.game_folders
            && Arc::ptr_eq(&self.tracker, &other.tracker)
    }
}

impl Sources {
    pub fn load(&self, game: &Arc<Game>) -> Result<Level, Error> {
        match &self.map {
            MapFile::Disk(path) if model::EXTENSIONS.iter().any(|known| has_extension(path, known)) => {
                self.load_model(path, game)
            }
            MapFile::Disk(path) => self.load_map(path, game),
            MapFile::Packed { pk3, entry } => self.load_packed(pk3, entry.as_deref(), game),
            MapFile::Sample(sample) => {
                load_entry(&format!("maps/{}.map", sample.name), Files::embedded(sample_files(), game))
            }
        }
    }

    fn open_files(&self, beside: &Path, game: &Arc<Game>, problems: &mut Vec<Problem>) -> Files {
        let folders = game_folders(beside, &self.game_folders, game, &self.tracker);
        Files::open(&folders, game, &self.tracker, problems)
    }

    fn load_map(&self, path: &Path, game: &Arc<Game>) -> Result<Level, Error> {
        let file = self.tracker.read(path)?;
        refuse_other_formats(path, &file)?;
        let mut level = Level::new(file, parse, |problems| self.open_files(path, game, problems))?;
        match read_intended(path, &self.tracker) {
            Ok(intended) => level.intended = intended,
            Err(error) => level.problems.push(error.to_problem()),
        }
        Ok(level)
    }

    fn load_packed(&self, pk3: &Path, entry: Option<&str>, game: &Arc<Game>) -> Result<Level, Error> {
        let archive = open_archive(pk3, &self.tracker)?;
        let maps = maps_of(&archive)?;
        let entry = entry.map_or(Ok(&maps[0]), |entry| find_map(&maps, entry))?;
        let mut problems = Vec::new();
        let mut files = self.open_files(pk3, game, &mut problems);
        files.prefer(archive);
        let mut level = load_entry(entry, files)?;
        level.problems.append(&mut problems);
        Ok(level)
    }

    fn load_model(&self, path: &Path, game: &Arc<Game>) -> Result<Level, Error> {
        let file = self.tracker.read(path)?;
        let mut worldspawn = Keys::default();
        worldspawn.set("classname", "worldspawn");
        let mut model = Keys::default();
        model.set("classname", "misc_model");
        model.set("model", &self.path_in_game(path).unwrap_or_default().to_string_lossy());

        let parse = |_: &TextFile| Ok((without_brushes(vec![worldspawn, model]), LevelKind::Model));
        let level = Level::new(file, parse, |problems| self.open_files(path, game, problems))?;
        let of_model = level.problems.iter().find(|problem| problem.culprit == Some(Source::Entity(1)));
        match of_model {
            Some(problem) if level.bsp_input.models.is_empty() => {
                Err(Problem { at: None, ..problem.clone() }.into())
            }
            _ => Ok(level),
        }
    }

    /// A file's path inside the game folder that it is in.
    fn path_in_game(&self, path: &Path) -> Option<PathBuf> {
        let file_system = self.tracker.file_system();
        let mut path = file_system.absolute(path);
        let home = home_folder(&path, &self.tracker);
        if path.iter().any(|part| part == "..") {
            path = file_system.canonical(path.parent()?)?.join(path.file_name()?);
        }
        Some(path.strip_prefix(home).ok()?.to_owned())
    }
}

/// Editors give their backups all kinds of extension, so any file that starts as a map does is taken for one.
fn refuse_other_formats(path: &Path, file: &TextFile) -> Fallible<()> {
    let is_map = ["map", "bsp"].iter().any(|known| has_extension(path, known))
        || bsp::identify(&file.bytes).is_some()
        || map::starts_as_map(&file.bytes);
    let Some(extension) = path.extension().filter(|_| !is_map) else { return Ok(()) };
    let message = format!("This is no map, and `.{}` is not a supported model format", extension.display());
    Err(Problem::error(Code::Unsupported, message).fix(model::EXPORT_ADVICE).in_file(file).into())
}

/// Opens a map that is among the game's files.
pub fn load_entry(name: &str, files: Files) -> Result<Level, Error> {
    let found = files.find(name).ok_or_else(|| Error::refused(format!("There is no file `{name}`")))?;
    let bytes = found.read_start(u64::MAX).map_err(|cause| Error::read(found.name().as_ref(), cause))?;
    let file = TextFile::new(found.name(), bytes);
    Ok(Level::new(file, parse, |_| files)?)
}

/// The marks in the file beside a map. It has none if there is no such file.
pub fn read_intended(map: &Path, tracker: &FileTracker) -> Result<Intended, Error> {
    let path = map.with_extension(Intended::EXTENSION);
    if !tracker.is_file(&path) {
        return Ok(Intended::default());
    }
    let file = tracker.read(&path)?;
    Intended::parse(&file.bytes).map_err(|problem| problem.in_file(&file).into())
}

fn parse(file: &TextFile) -> Fallible<(Parsed, LevelKind)> {
    if bsp::identify(&file.bytes).is_none() && !has_extension(file.name.as_ref(), "bsp") {
        return Ok((map::parse(&file.bytes)?, LevelKind::Source));
    }
    let bsp = Bsp::parse(&file.bytes)?;
    Ok((without_brushes(bsp.entity_keys()), LevelKind::Compiled(bsp.into())))
}

fn without_brushes(entities: Vec<Keys>) -> Parsed {
    let entities = entities.into_iter().map(|keys| Entity { keys, primitives: Arc::default() });
    let map = Map { entities: entities.collect(), shaders: Vec::new() };
    Parsed { map, lines: SourceLines::default(), problems: Vec::new() }
}
