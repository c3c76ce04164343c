//! A map together with everything that compiling it needs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::files::{Files, Found, game_folders, has_extension};
use super::layers::drop_omitted_layers;
use super::map_file::{MapFile, find_map, maps_in};
use super::materials::{Material, Materials};
use super::models::{Placed, add_own_looks, load_models, place_models};
use super::samples::sample_files;
use super::scripts::Scripts;
use crate::formats::bsp::{self, Bsp};
use crate::formats::intended::Intended;
use crate::formats::map::{self, Changes, Entity, Hint, Keys, Map, Parsed, ShaderId};
use crate::formats::model;
use crate::problem::{Code, EntityId, Fallible, Problem, Severity, Source, SourceLines, TextFile};

/// Reads a file that the user named.
pub fn read_file(path: &Path) -> Fallible<TextFile> {
    read_whole(&Found::Loose(path.to_owned()))
}

fn read_whole(file: &Found) -> Fallible<TextFile> {
    file.read().map_err(|problem| Problem { code: Code::File, severity: Severity::Error, ..*problem }.into())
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

/// What was opened.
#[derive(Clone)]
pub enum Kind {
    Source,
    Compiled(Arc<Bsp>),
    /// It is entity 1 of an empty map.
    Model,
}

#[derive(Clone)]
pub struct Level {
    pub file: Arc<TextFile>,
    /// For a compiled map, only the entities.
    pub map: Map,
    pub kind: Kind,
    pub lines: Arc<SourceLines>,
    /// Indexed by [`ShaderId`].
    pub materials: Arc<[Material]>,
    /// Always among the materials, for brushes that the compiler makes up.
    pub caulk: ShaderId,
    /// Likewise, those of [`Hint::SHADERS`].
    hint: [ShaderId; 2],
    /// How `map` differs from what is in the file.
    pub changes: Changes,
    pub models: Vec<Placed>,
    /// Where images are read from when the level is drawn.
    pub files: Arc<Files>,
    /// The problems that the mapper has said are no mistake.
    pub intended: Intended,
    pub problems: Vec<Problem>,
}

impl Level {
    /// Of the `games` folders, later ones win, and the map's own folder wins over all.
    pub fn load(map: &MapFile, games: &[PathBuf]) -> Fallible<Self> {
        match map {
            MapFile::Disk(path) if model::EXTENSIONS.iter().any(|known| has_extension(path, known)) => {
                Self::of_model(path, games)
            }
            MapFile::Disk(path) => {
                let mut level = Self::new(read_file(path)?, parse, |problems| {
                    Files::open(&game_folders(path, games), problems)
                })?;
                level.intended =
                    read_intended(path).map_err(|problem| level.problems.push(*problem)).unwrap_or_default();
                Ok(level)
            }
            MapFile::Packed { pk3, entry } => {
                let maps = maps_in(pk3)?;
                let entry = entry.as_ref().map_or(Ok(&maps[0]), |entry| find_map(&maps, entry))?;
                let mut problems = Vec::new();
                let mut files = Files::open(&game_folders(pk3, games), &mut problems);
                files.prefer(pk3);
                let mut level = Self::of_entry(entry, files)?;
                level.problems.append(&mut problems);
                Ok(level)
            }
            MapFile::Sample(sample) => {
                Self::of_entry(&format!("maps/{}.map", sample.name), Files::in_memory(sample_files()))
            }
        }
    }

    /// Opens a map that is among the game's files.
    pub fn of_entry(name: &str, files: Files) -> Fallible<Self> {
        let missing = || Problem::error(Code::File, format!("There is no file `{name}`"));
        let file = read_whole(&files.find(name).ok_or_else(missing)?)?;
        Self::new(file, parse, |_| files)
    }

    fn of_model(path: &Path, games: &[PathBuf]) -> Fallible<Self> {
        let (file, folders) = (read_file(path)?, game_folders(path, games));
        let folder =
            path.parent().map(|folder| folder.join(".")).and_then(|folder| folder.canonicalize().ok());
        let within = |game: &PathBuf| {
            Some(std::path::absolute(path).ok()?.strip_prefix(game).ok()?.to_owned())
                .filter(|own| own.iter().all(|step| step != ".."))
        };
        let really_within =
            |game: &PathBuf| Some(folder.as_ref()?.strip_prefix(game).ok()?.join(path.file_name()?));
        let name =
            folders.last().and_then(|game| within(game).or_else(|| really_within(game))).unwrap_or_default();
        let entities = [
            &[("classname", "worldspawn")][..],
            &[("classname", "misc_model"), ("model", &name.to_string_lossy())],
        ]
        .map(|own| {
            let mut keys = Keys::default();
            own.iter().for_each(|(key, value)| keys.set(key, value));
            keys
        });
        let level = Self::new(
            file,
            |_| Ok((of_entities(entities.into()), Kind::Model)),
            |problems| Files::open(&folders, problems),
        )?;
        match level
            .problems
            .iter()
            .find(|problem| level.models.is_empty() && problem.culprit == Some(Source::Entity(1)))
        {
            Some(problem) => Err(Problem { at: None, ..problem.clone() }.into()),
            None => Ok(level),
        }
    }

    fn new(
        file: TextFile,
        parse: impl FnOnce(&TextFile) -> Fallible<(Parsed, Kind)> + Send,
        open_files: impl FnOnce(&mut Vec<Problem>) -> Files + Send,
    ) -> Fallible<Self> {
        let mut problems = Vec::new();
        let (parsed, (scripts, mut files)) = rayon::join(
            || parse(&file),
            || {
                let files = open_files(&mut problems);
                (Scripts::load(&files, &mut problems), files)
            },
        );
        let (Parsed { mut map, lines, problems: syntax }, kind) =
            parsed.map_err(|problem| problem.in_file(&file))?;
        problems.extend(syntax);

        let mut materials = Materials::new(&scripts);
        let models = if let Kind::Compiled(bsp) = &kind {
            materials.add_stored(bsp);
            Vec::new()
        } else {
            drop_omitted_layers(&mut map);
            for (name, user) in &map.shaders {
                materials.add_spelled(name, *user);
            }
            place_models(&map, load_models(&map, &files), &mut materials, &mut problems)
        };
        let caulk = materials.id("textures/common/caulk", Source::Entity(0));
        let hint = Hint::SHADERS.map(|name| materials.id(&format!("textures/{name}"), Source::Entity(0)));
        let (mut materials, is_alone) =
            (materials.finish(&files, &mut problems), matches!(kind, Kind::Model));
        let missing = |materials: &[Material], files: &Files| {
            materials.par_iter().filter_map(|own| own.missing_image(files)).collect::<Vec<_>>()
        };
        // In a map, the game lacks what only the model has.
        let before = (!is_alone).then(|| missing(&materials, &files));
        add_own_looks(&models, &mut materials, &mut files, is_alone);
        problems.extend(before.unwrap_or_else(|| missing(&materials, &files)));
        let intended = Intended::default();
        Ok(Self {
            file: file.into(),
            map,
            kind,
            lines: lines.into(),
            hint,
            changes: Changes::default(),
            materials: materials.into(),
            caulk,
            models,
            files: files.into(),
            intended,
            problems,
        })
    }

    /// As it would be with some changes, which the file does not have.
    pub fn changed(&self, changes: &Changes) -> Self {
        let mut level = Self { changes: self.changes.and(changes), ..self.clone() };
        changes.apply(&mut level.map, self.hint);
        level
    }

    pub fn placed(&self, entity: EntityId) -> Option<&Placed> {
        self.models
            .binary_search_by_key(&entity, |placed| placed.entity)
            .ok()
            .map(|place| &self.models[place])
    }

    /// Whether a model's mesh gets a lightmap, which spawnflag 4 asks for. Others are lit by vertex.
    pub fn is_lightmapped(&self, source: Source, shader: ShaderId) -> bool {
        matches!(source, Source::Model { entity, .. } if self.map.entity(entity).keys.has_spawnflag(4))
            && self.material(shader).shader.takes_lightmap()
    }

    pub fn material(&self, id: ShaderId) -> &Material {
        &self.materials[id.0 as usize]
    }

    /// Gives a problem the file, lines and quote of what it blames.
    pub fn locate(&self, problem: Problem) -> Problem {
        problem.locate(&self.file, &self.lines)
    }
}

fn parse(file: &TextFile) -> Fallible<(Parsed, Kind)> {
    if bsp::identify(&file.bytes).is_none() && !has_extension(file.name.as_ref(), "bsp") {
        return Ok((map::parse(&file.bytes)?, Kind::Source));
    }
    let bsp = Bsp::parse(&file.bytes)?;
    Ok((of_entities(bsp.entity_keys()), Kind::Compiled(bsp.into())))
}

fn of_entities(entities: Vec<Keys>) -> Parsed {
    let entities = entities.into_iter().map(|keys| Entity { keys, primitives: Vec::new() });
    let map = Map { entities: entities.collect(), shaders: Vec::new() };
    Parsed { map, lines: SourceLines::default(), problems: Vec::new() }
}
