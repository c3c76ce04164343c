//! The things that can be opened.

use std::path::{Path, PathBuf};

use super::files::has_extension;
use super::pk3::Pk3;
use super::samples::Sample;
use crate::formats::{name_key, without_extension};
use crate::problem::{Code, Fallible, Problem};

/// A map's source, or a compiled map.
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
    pub fn at(path: &Path) -> Self {
        let Some(pk3) = path.ancestors().find(|above| has_extension(above, "pk3") && above.is_file()) else {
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
        match (self, self.location().unwrap_or_default()) {
            (Self::Sample(sample), _) => format!("{}.map (sample)", sample.name),
            (_, path) => path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned(),
        }
    }
}

/// The entries of an archive that can be opened, compiled maps first. There is at least one.
pub fn maps_in(pk3: &Path) -> Fallible<Vec<String>> {
    let failed =
        |message| Problem { file: Some(pk3.display().to_string()), ..Problem::error(Code::File, message) };
    let archive = Pk3::open(pk3).map_err(|error| failed(format!("The archive cannot be read: {error}")))?;
    // macOS packs a file of its own beside each.
    let mut maps = archive
        .list(|key| (key.ends_with(".bsp") || key.ends_with(".map")) && !file_name(key).starts_with("._"));
    maps.sort_by_key(|key| (key.ends_with(".map"), key.clone()));
    if maps.is_empty() {
        let problem = failed("The archive holds no map".into());
        return Err(problem.fix("To use its textures, add its folder as a game folder.").into());
    }
    Ok(maps)
}

/// The entry that is meant by a whole path, a file name or a map's bare name.
pub fn find_map<'a>(maps: &'a [String], name: &str) -> Fallible<&'a String> {
    let name = name_key(name);
    let found =
        maps.iter().find(|key| [key, file_name(key), without_extension(file_name(key))].contains(&&*name));
    found.ok_or_else(|| {
        Problem::error(Code::File, format!("The archive has no map `{name}`")).fix(choice_of(maps)).into()
    })
}

/// A sentence that lists an archive's maps.
pub fn choice_of(maps: &[String]) -> String {
    format!("It has {}.", maps.iter().map(|key| file_name(key)).collect::<Vec<_>>().join(", "))
}

fn file_name(key: &str) -> &str {
    key.rsplit('/').next().unwrap_or(key)
}
