//! The game's files, seen as one folder in which letter case does not matter.

use std::borrow::Cow;
use std::fs::{self, File};
use std::hash::BuildHasher;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::pk3::{self, Pk3};
use crate::formats::name_key;
use crate::problem::{Code, Problem, TextFile};

/// No map or asset may be larger, so that a damaged archive cannot fill the memory.
const LARGEST_FILE: u64 = 512 << 20;
const BASE_GAMES: [&str; 2] = ["baseq3", "baseoa"];

/// The real names in a folder, by their keys.
type Listing = FxHashMap<String, PathBuf>;

#[derive(Default)]
pub struct Files {
    /// The first that has a file wins.
    layers: Vec<Layer>,
    listings: Mutex<FxHashMap<PathBuf, Arc<Listing>>>,
}

enum Layer {
    Folder(PathBuf),
    Pk3(Pk3),
    Memory(FxHashMap<String, Cow<'static, [u8]>>),
}

/// A file that exists.
pub enum Found<'a> {
    Loose(PathBuf),
    Packed(&'a Pk3, pk3::Entry, String),
    Memory(&'a [u8], String),
}

/// A file's place, size and time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version(String, Option<(u64, Option<SystemTime>)>);

/// The folders to search for a map's assets, the weakest first.
///
/// The map's own is the parent of the nearest `maps` or `models` folder above it, or else the
/// folder it is in. A mod or a `.pk3dir` also gets the base game beside or above it.
pub fn game_folders(file: &Path, chosen: &[PathBuf]) -> Vec<PathBuf> {
    let named = |path: &Path, names: &[&str]| {
        path.file_name().is_some_and(|name| names.iter().any(|n| name.eq_ignore_ascii_case(n)))
    };
    let real = |path: &Path| std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let folder = real(file).parent().map(Path::to_owned).unwrap_or_default();
    let folder =
        folder.canonicalize().ok().filter(|_| folder.iter().any(|part| part == "..")).unwrap_or(folder);
    let own = folder
        .ancestors()
        .find(|above| named(above, &["maps", "models"]))
        .and_then(Path::parent)
        .unwrap_or(&folder);
    let game = if has_extension(own, "pk3dir") { own.parent().unwrap_or(own) } else { own };

    let mut folders = Vec::new();
    if !named(game, &BASE_GAMES) {
        let mut candidates =
            game.ancestors().skip(1).take(2).flat_map(|above| BASE_GAMES.map(|base| above.join(base)));
        folders.extend(candidates.find(|base| base.is_dir()));
    }
    for folder in chosen.iter().map(|folder| real(folder)).chain([game.to_owned(), own.to_owned()]) {
        folders.retain(|earlier| *earlier != folder);
        folders.push(folder);
    }
    folders
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

impl Files {
    /// Later folders win. Within one, loose files win, and then the last archive by name.
    pub fn open(folders: &[PathBuf], problems: &mut Vec<Problem>) -> Self {
        let mut files = Self::default();
        let mut paths = Vec::new();
        for folder in folders.iter().rev() {
            let listing = files.listing(folder);
            let mut packs: Vec<_> =
                listing.iter().filter(|(key, _)| key.ends_with(".pk3") || key.ends_with(".pk3dir")).collect();
            packs.sort();
            paths.push(folder.clone());
            paths.extend(packs.into_iter().rev().map(|(_, path)| path.clone()));
        }
        let open = |path: &PathBuf| {
            if !has_extension(path, "pk3") || path.is_dir() {
                return Ok(Layer::Folder(path.clone()));
            }
            Pk3::open(path).map(Layer::Pk3)
        };
        for (path, layer) in paths.iter().zip(paths.par_iter().map(open).collect::<Vec<_>>()) {
            match layer {
                Ok(layer) => files.layers.push(layer),
                Err(error) => problems.push(unreadable(path.display().to_string(), &error)),
            }
        }
        files
    }

    /// A game folder that is not on disk.
    pub fn in_memory(files: impl IntoIterator<Item = (String, impl Into<Cow<'static, [u8]>>)>) -> Self {
        let files = files.into_iter().map(|(path, bytes)| (name_key(&path), bytes.into())).collect();
        Self { layers: vec![Layer::Memory(files)], ..Self::default() }
    }

    pub fn fall_back_on(&mut self, mut other: Self) {
        self.layers.append(&mut other.layers);
    }

    /// Makes an archive win over everything else, wherever it is.
    pub fn prefer(&mut self, archive: &Path) {
        self.layers.splice(..0, Pk3::open(archive).map(Layer::Pk3));
    }

    pub fn find(&self, name: &str) -> Option<Found<'_>> {
        self.find_all(name).next()
    }

    /// Every layer's version of a file, the winner first.
    pub fn find_all(&self, name: &str) -> impl Iterator<Item = Found<'_>> + use<'_> {
        let key =
            name_key(name).split('/').filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/");
        self.layers.iter().filter_map(move |layer| match layer {
            Layer::Folder(root) => self.resolve(root, &key).filter(|path| path.is_file()).map(Found::Loose),
            Layer::Pk3(pk3) => pk3.find(&key).map(|entry| Found::Packed(pk3, entry, key.clone())),
            Layer::Memory(files) => files.get(&key).map(|bytes| Found::Memory(bytes, key.clone())),
        })
    }

    /// The keys of the files directly in a folder that end a certain way, in the engine's order.
    pub fn list(&self, folder: &str, ending: &str) -> Vec<String> {
        let wanted = |key: &str| {
            key.ends_with(ending) && key.rsplit_once('/').is_some_and(|(parent, _)| parent == folder)
        };
        let sorted = |mut keys: Vec<String>| {
            keys.retain(|key| wanted(key));
            keys.sort();
            keys
        };
        let mut seen = rustc_hash::FxHashSet::default();
        let keys = self.layers.iter().flat_map(|layer| match layer {
            Layer::Folder(root) => self.resolve(root, folder).map_or_else(Vec::new, |path| {
                sorted(self.listing(&path).keys().map(|name| format!("{folder}/{name}")).collect())
            }),
            Layer::Pk3(pk3) => pk3.list(wanted),
            Layer::Memory(files) => sorted(files.keys().cloned().collect()),
        });
        keys.filter(|key| seen.insert(key.clone())).collect()
    }

    /// The folders that were looked into. A change anywhere else cannot change what was found.
    pub fn folders_searched(&self) -> Vec<PathBuf> {
        self.listings.lock().unwrap_or_else(PoisonError::into_inner).keys().cloned().collect()
    }

    /// Follows listed names only. No listing has `..`, so no asset can name a file outside `root`.
    fn resolve(&self, root: &Path, key: &str) -> Option<PathBuf> {
        key.split('/').try_fold(root.to_owned(), |folder, name| self.listing(&folder).get(name).cloned())
    }

    fn listing(&self, folder: &Path) -> Arc<Listing> {
        let mut listings = self.listings.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(listing) = listings.get(folder) {
            return listing.clone();
        }
        let mut paths: Vec<PathBuf> =
            fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        // Of names that differ only in case, the same one must win on every run.
        paths.sort();
        let keyed =
            paths.into_iter().filter_map(|path| Some((name_key(&path.file_name()?.to_string_lossy()), path)));
        listings.entry(folder.to_owned()).or_insert(Arc::new(keyed.collect())).clone()
    }
}

impl Found<'_> {
    /// Where it is, for messages.
    pub fn name(&self) -> String {
        match self {
            Self::Loose(path) => path.display().to_string(),
            Self::Packed(pk3, _, key) => format!("{}/{key}", pk3.path.display()),
            Self::Memory(_, key) => key.clone(),
        }
    }

    /// Differs whenever the file's bytes may.
    pub fn version(&self) -> Version {
        let on_disk = match self {
            Self::Loose(path) => fs::metadata(path).ok(),
            Self::Packed(pk3, ..) => fs::metadata(&pk3.path).ok(),
            Self::Memory(bytes, _) => {
                return Version(self.name(), Some((FxBuildHasher.hash_one(bytes), None)));
            }
        };
        Version(self.name(), on_disk.map(|file| (file.len(), file.modified().ok())))
    }

    pub fn size(&self) -> u64 {
        match self {
            Self::Loose(path) => fs::metadata(path).map_or(0, |file| file.len()),
            Self::Packed(_, entry, _) => entry.size(),
            Self::Memory(bytes, _) => bytes.len() as u64,
        }
    }

    /// Up to `most` bytes from the start.
    pub fn read_start(&self, most: u64) -> io::Result<Vec<u8>> {
        let (size, reader): (u64, Box<dyn Read>) = match self {
            Self::Loose(path) => {
                let file = File::open(path)?;
                (file.metadata()?.len(), Box::new(file))
            }
            Self::Packed(pk3, entry, _) => pk3.reader(*entry)?,
            Self::Memory(bytes, _) => (bytes.len() as u64, Box::new(*bytes)),
        };
        let too_large = || io::Error::other(format!("it is larger than {} MiB", LARGEST_FILE >> 20));
        if size > LARGEST_FILE {
            return Err(too_large());
        }
        let mut bytes = Vec::with_capacity(size.min(most) as usize + 1);
        reader.take(most.min(LARGEST_FILE + 1)).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > LARGEST_FILE { Err(too_large()) } else { Ok(bytes) }
    }

    pub fn read(&self) -> Result<TextFile, Box<Problem>> {
        match self.read_start(u64::MAX) {
            Ok(bytes) => Ok(TextFile::new(self.name(), bytes)),
            Err(error) => Err(unreadable(self.name(), &error).into()),
        }
    }
}

fn unreadable(file: String, error: &io::Error) -> Problem {
    Problem {
        file: Some(file),
        ..Problem::warning(Code::MissingAsset, format!("The file cannot be read: {error}"))
    }
}
