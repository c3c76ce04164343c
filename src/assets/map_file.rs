//! The things that can be opened.

use std::path::{Path, PathBuf};

use super::pk3::Pk3;
use super::samples::Sample;
use super::tracker::FileTracker;
use crate::formats::{name_key, without_extension};
use crate::game::Game;
use crate::problem::{Error, sentence};

/// A map's source, a compiled map or a model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MapFile {
    Disk(PathBuf),
    /// An entry of an archive. With none named, the archive's first map.
    Packed {
        pk3: PathBuf,
        entry: Option<String>,
    },
    Sample(&'static Sample),
}

impl MapFile {
    /// A path may lead into an archive, as `pak1.pk3/maps/arena.bsp` does.
    pub fn at(path: &Path, game: &Game, tracker: &FileTracker) -> Self {
        let Some(pk3) =
            path.ancestors().find(|above| game.folders.is_archive(above) && tracker.is_file(above))
        else {
            return Self::Disk(path.to_owned());
        };
        let inside = path.strip_prefix(pk3).unwrap_or(path).to_string_lossy();
        Self::Packed { pk3: pk3.to_owned(), entry: (!inside.is_empty()).then(|| name_key(&inside)) }
    }

    /// The path that [`MapFile::at`] takes back to it.
    pub fn location(&self) -> Option<PathBuf> {
        match self {
            Self::Packed { pk3, entry: Some(entry) } => Some(pk3.join(entry)),
            _ => self.path().map(Path::to_owned),
        }
    }

    /// The file on disk.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Disk(path) | Self::Packed { pk3: path, .. } => Some(path),
            Self::Sample(_) => None,
        }
    }

    /// A short name for titles and lists.
    pub fn title(&self) -> String {
        if let Self::Sample(sample) = self {
            return format!("{}.map (sample)", sample.name);
        }
        let path = self.location().unwrap_or_default();
        path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
    }
}

/// The entries of an archive that can be opened, compiled maps first. There is at least one.
pub fn maps_in(pk3: &Path, tracker: &FileTracker) -> Result<Vec<String>, Error> {
    maps_of(&open_archive(pk3, tracker)?)
}

pub(super) fn open_archive(pk3: &Path, tracker: &FileTracker) -> Result<Pk3, Error> {
    Pk3::open(pk3, tracker).map_err(|cause| Error::read(pk3, cause))
}

pub(super) fn maps_of(archive: &Pk3) -> Result<Vec<String>, Error> {
    // macOS packs a file of metadata beside each real one.
    let is_metadata = |key: &str| file_name(key).starts_with("._");
    let mut maps = archive.list(|key| (key.ends_with(".bsp") || key.ends_with(".map")) && !is_metadata(key));
    maps.sort_by_key(|key| (key.ends_with(".map"), key.clone()));
    if maps.is_empty() {
        return Err(Error::refused_with_fix(
            sentence(format!("the archive {} holds no map", archive.path.display())),
            "To use its textures, add its folder as a game folder.",
        ));
    }
    Ok(maps)
}

/// The entry that is meant by a whole path, a file name or a map's bare name.
pub fn find_map<'a>(maps: &'a [String], name: &str) -> Result<&'a String, Error> {
    let name = name_key(name);
    let is_meant = |key: &&String| [key, file_name(key), without_extension(file_name(key))].contains(&&*name);
    let missing = || Error::refused_with_fix(format!("The archive has no map `{name}`"), choice_of(maps));
    maps.iter().find(is_meant).ok_or_else(missing)
}

/// A sentence that lists an archive's maps.
pub fn choice_of(maps: &[String]) -> String {
    let names: Vec<&str> = maps.iter().map(|key| file_name(key)).collect();
    format!("It has {}.", names.join(", "))
}

fn file_name(key: &str) -> &str {
    key.rsplit('/').next().unwrap_or(key)
}
