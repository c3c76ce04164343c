//! The game's files, seen as one folder in which letter case does not matter.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::pk3::{self, Pk3};
use super::tracker::{FileTracker, Version, digest, read_limited};
use crate::formats::name_key;
use crate::game::Game;
use crate::problem::{Code, Problem, TextFile};
use crate::sync::lock;

pub struct Files {
    pub game: Arc<Game>,
    /// The first that has a file wins.
    layers: Vec<Arc<SearchPath>>,
    /// What [`Files::find`] has answered, if this is a [`Files::logged`] view.
    log: Option<Mutex<FileLog>>,
}

enum SearchPath {
    Folder(Arc<FileTracker>, PathBuf),
    Pk3(Pk3),
    /// The samples, and the images that are inside models.
    Embedded(FxHashMap<String, Cow<'static, [u8]>>),
}

/// A file that exists.
pub enum Found<'a> {
    Loose(&'a FileTracker, PathBuf),
    Packed(&'a Pk3, pk3::Entry, String),
    Embedded(&'a [u8], String),
}

/// The files that a stage looked for, and the versions that it got.
#[derive(Clone, Default)]
pub struct FileLog(FxHashMap<String, Option<Version>>);

impl FileLog {
    /// Whether the stage would get the same from these files.
    pub fn holds_for(&self, files: &Files) -> bool {
        self.0.iter().all(|(name, version)| files.find(name).map(|found| found.version()) == *version)
    }
}

impl Files {
    /// Later folders win. Within one, loose files win, and then the last archive by name.
    pub(super) fn open(
        folders: &[PathBuf],
        game: &Arc<Game>,
        tracker: &Arc<FileTracker>,
        problems: &mut Vec<Problem>,
    ) -> Self {
        let mut paths = Vec::new();
        for folder in folders.iter().rev() {
            let mut packages = tracker.list(folder, &format!(".{}", game.folders.archive));
            packages.extend(tracker.list(folder, &format!(".{}", game.folders.unpacked_archive)));
            packages.sort();
            paths.push(folder.clone());
            paths.extend(packages.into_iter().rev().map(|(_, path)| path));
        }
        let open = |path: &PathBuf| {
            if game.folders.is_archive(path) && !tracker.is_folder(path) {
                Pk3::open(path, tracker).map(SearchPath::Pk3)
            } else {
                Ok(SearchPath::Folder(tracker.clone(), path.clone()))
            }
        };
        let opened: Vec<io::Result<SearchPath>> = paths.par_iter().map(open).collect();

        let mut layers = Vec::new();
        for (path, layer) in paths.iter().zip(opened) {
            match layer {
                Ok(layer) => layers.push(layer.into()),
                Err(cause) => problems.push(unreadable_asset(path.display().to_string(), &cause)),
            }
        }
        Self { game: game.clone(), layers, log: None }
    }

    /// A game folder that is part of the program, or that it has made.
    pub fn embedded(
        files: impl IntoIterator<Item = (String, impl Into<Cow<'static, [u8]>>)>,
        game: &Arc<Game>,
    ) -> Self {
        let files = files.into_iter().map(|(path, bytes)| (name_key(&path), bytes.into())).collect();
        Self { game: game.clone(), layers: vec![SearchPath::Embedded(files).into()], log: None }
    }

    pub(super) fn fall_back_on(&mut self, other: Self) {
        self.layers.extend(other.layers);
    }

    /// Makes an archive win over everything else, wherever it is.
    pub(super) fn prefer(&mut self, archive: Pk3) {
        self.layers.insert(0, SearchPath::Pk3(archive).into());
    }

    /// Runs a stage, and says which files it looked for.
    pub fn logged<T>(&self, stage: impl FnOnce(&Self) -> T) -> (T, FileLog) {
        let view = Self { game: self.game.clone(), layers: self.layers.clone(), log: Some(Mutex::default()) };
        let result = stage(&view);
        let log = view.log.unwrap_or_default().into_inner().unwrap_or_else(PoisonError::into_inner);
        (result, log)
    }

    pub fn find(&self, name: &str) -> Option<Found<'_>> {
        let found = self.find_all(name).next();
        if let Some(log) = &self.log {
            let version = found.as_ref().map(Found::version);
            lock(log).0.insert(name.to_owned(), version);
        }
        found
    }

    /// Every layer's version of a file, the winner first.
    pub(super) fn find_all(&self, name: &str) -> impl Iterator<Item = Found<'_>> + use<'_> {
        let key = name_key(name);
        let parts: Vec<&str> = key.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        let key = parts.join("/");
        self.layers.iter().filter_map(move |layer| match &**layer {
            SearchPath::Folder(tracker, root) => {
                let path = resolve(tracker, root, &key)?;
                tracker.is_file(&path).then_some(Found::Loose(tracker, path))
            }
            SearchPath::Pk3(pk3) => pk3.find(&key).map(|entry| Found::Packed(pk3, entry, key.clone())),
            SearchPath::Embedded(files) => files.get(&key).map(|bytes| Found::Embedded(bytes, key.clone())),
        })
    }

    /// The keys of the files directly in a folder that end a certain way, in the engine's order.
    pub(super) fn list(&self, folder: &str, ending: &str) -> Vec<String> {
        let is_wanted = |key: &str| {
            key.ends_with(ending) && key.rsplit_once('/').is_some_and(|(parent, _)| parent == folder)
        };
        let mut keys = Vec::new();
        for layer in &self.layers {
            match &**layer {
                SearchPath::Folder(tracker, root) => {
                    let listed = resolve(tracker, root, folder).map(|path| tracker.list(&path, ending));
                    keys.extend(listed.into_iter().flatten().map(|(name, _)| format!("{folder}/{name}")));
                }
                SearchPath::Pk3(pk3) => keys.extend(pk3.list(is_wanted)),
                SearchPath::Embedded(files) => {
                    let first = keys.len();
                    keys.extend(files.keys().filter(|key| is_wanted(key)).cloned());
                    keys[first..].sort();
                }
            }
        }
        let mut seen = FxHashSet::default();
        keys.retain(|key| seen.insert(key.clone()));
        keys
    }
}

/// Follows listed names only. No listing has `..`, so no asset can name a file outside `root`.
fn resolve(tracker: &FileTracker, root: &Path, key: &str) -> Option<PathBuf> {
    key.split('/').try_fold(root.to_owned(), |folder, name| tracker.find_in(&folder, name))
}

impl Found<'_> {
    /// Where it is, for messages.
    pub fn name(&self) -> String {
        match self {
            Self::Loose(_, path) => path.display().to_string(),
            Self::Packed(pk3, _, key) => format!("{}/{key}", pk3.path.display()),
            Self::Embedded(_, key) => key.clone(),
        }
    }

    pub fn version(&self) -> Version {
        match self {
            Self::Loose(tracker, path) => tracker.version(path),
            Self::Packed(pk3, ..) => Version { name: self.name(), stamp: pk3.stamp, digest: None },
            Self::Embedded(bytes, _) => {
                Version { name: self.name(), stamp: None, digest: Some(digest(bytes)) }
            }
        }
    }

    pub fn size(&self) -> u64 {
        match self {
            Self::Loose(tracker, path) => tracker.stat(path).map_or(0, |stat| stat.stamp.size),
            Self::Packed(_, entry, _) => entry.size(),
            Self::Embedded(bytes, _) => bytes.len() as u64,
        }
    }

    /// Up to `max_bytes` from the start.
    pub fn read_start(&self, max_bytes: u64) -> io::Result<Vec<u8>> {
        match self {
            Self::Loose(tracker, path) => tracker.read_start(path, max_bytes),
            Self::Packed(pk3, entry, _) => read_limited(pk3.reader(*entry)?, entry.size(), max_bytes),
            Self::Embedded(bytes, _) => read_limited(*bytes, self.size(), max_bytes),
        }
    }

    /// A map compiles without an asset that cannot be read, so that is a problem and not an error.
    pub fn read(&self) -> Result<TextFile, Box<Problem>> {
        match self.read_start(u64::MAX) {
            Ok(bytes) => Ok(TextFile::new(self.name(), bytes)),
            Err(cause) => Err(unreadable_asset(self.name(), &cause).into()),
        }
    }
}

fn unreadable_asset(file: String, cause: &io::Error) -> Problem {
    let problem = Problem::warning(Code::MissingAsset, format!("The file cannot be read: {cause}"));
    Problem {
        subject: file.rsplit(['/', '\\']).next().map(str::to_owned),
        alias: Some(format!("The file cannot be read: {cause}")),
        file: Some(file),
        ..problem
    }
}
