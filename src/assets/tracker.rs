//! Remembers every question that was put to a file system, so that it can be asked again.
//!
//! A result is out of date exactly when one of the answers differs. That covers a file that was missing and has
//! come, a link that leads elsewhere, and a folder that was swapped for a copy. It needs no events from the
//! operating system, which lose track of renamed folders and never come from some mounts.

use std::hash::BuildHasher;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::file_system::{FileSystem, RandomAccess, Stamp, Stat};
use crate::formats::name_key;
use crate::problem::{Error, TextFile};
use crate::sync::lock;

/// No map or asset may be larger, so that a damaged archive cannot fill the memory.
const MAX_FILE_BYTES: u64 = 512 << 20;

/// A file system as it was when each part of it was first looked at.
pub struct FileTracker {
    file_system: Arc<dyn FileSystem>,
    files: Mutex<FxHashMap<PathBuf, SeenFile>>,
    folders: Mutex<FxHashMap<PathBuf, SeenFolder>>,
}

#[derive(Clone, Copy)]
struct SeenFile {
    /// `None` if there was no such file.
    stat: Option<Stat>,
    /// Of the bytes that were read, while the stamp is too recent to be trusted.
    digest: Option<u64>,
    /// A file that another program has locked can become readable with no change to its stamp.
    failed_to_open: bool,
}

#[derive(Clone)]
struct SeenFolder {
    listing: Arc<Listing>,
    /// The stamp that `listing` is known to hold for. A folder that could not be listed has none.
    stamp: Option<Stamp>,
    /// The names that were looked for, and the endings that were listed. No other name matters.
    names: FxHashSet<String>,
    endings: FxHashSet<String>,
}

/// The paths in a folder, by the keys of their names.
type Listing = FxHashMap<String, PathBuf>;

/// Differs whenever a file's bytes may.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version {
    pub(super) name: String,
    pub(super) stamp: Option<Stamp>,
    pub(super) digest: Option<u64>,
}

pub(super) fn digest(bytes: &[u8]) -> u64 {
    FxBuildHasher.hash_one(bytes)
}

impl FileTracker {
    pub fn new(file_system: Arc<dyn FileSystem>) -> Arc<Self> {
        Arc::new(Self { file_system, files: Mutex::default(), folders: Mutex::default() })
    }

    /// For questions about paths alone.
    pub(super) fn file_system(&self) -> &dyn FileSystem {
        &*self.file_system
    }

    pub(super) fn stat(&self, path: &Path) -> Option<Stat> {
        if let Some(seen) = lock(&self.files).get(path) {
            return seen.stat;
        }
        let stat = self.file_system.stat(path).ok();
        let seen = SeenFile { stat, digest: None, failed_to_open: false };
        lock(&self.files).entry(path.to_owned()).or_insert(seen).stat
    }

    pub(super) fn is_folder(&self, path: &Path) -> bool {
        self.stat(path).is_some_and(|stat| stat.is_folder)
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.stat(path).is_some_and(|stat| !stat.is_folder)
    }

    pub fn read(&self, path: &Path) -> Result<TextFile, Error> {
        let bytes = self.read_start(path, u64::MAX).map_err(|cause| Error::read(path, cause))?;
        Ok(TextFile::new(path.display().to_string(), bytes))
    }

    /// Up to `max_bytes` from the start of a file.
    pub(super) fn read_start(&self, path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
        // The stamp is taken first, so a write during the read shows as a change.
        let stat = self.stat(path);
        let size = stat.map_or(0, |stat| stat.stamp.size);
        let file = self.file_system.open(path).inspect_err(|_| self.note_failure_to_open(path))?;
        if !stat.is_some_and(|stat| stat.is_recent) {
            return read_limited(file, size, max_bytes);
        }
        // Only the bytes can show the next change, so all of them are read.
        let mut bytes = read_limited(file, size, u64::MAX)?;
        let digest = digest(&bytes);
        self.update_file(path, |seen| seen.digest = seen.digest.or(Some(digest)));
        bytes.truncate(usize::try_from(max_bytes).unwrap_or(usize::MAX));
        Ok(bytes)
    }

    fn update_file(&self, path: &Path, update: impl FnOnce(&mut SeenFile)) {
        if let Some(seen) = lock(&self.files).get_mut(path) {
            update(seen);
        }
    }

    fn note_failure_to_open(&self, path: &Path) {
        self.update_file(path, |seen| seen.failed_to_open = true);
    }

    /// An archive, and its size.
    pub(super) fn open_random(&self, path: &Path) -> io::Result<(RandomAccess, u64)> {
        let size = self.stat(path).map_or(0, |stat| stat.stamp.size);
        let archive = self.file_system.open_random(path).inspect_err(|_| self.note_failure_to_open(path))?;
        Ok((archive, size))
    }

    pub(super) fn version(&self, path: &Path) -> Version {
        let stat = self.stat(path);
        let is_recent = stat.is_some_and(|stat| stat.is_recent);
        let bytes = is_recent.then(|| self.read_start(path, u64::MAX).ok()).flatten();
        Version {
            name: path.display().to_string(),
            stamp: stat.map(|stat| stat.stamp),
            digest: bytes.as_deref().map(digest),
        }
    }

    /// The path in a folder whose name has a key.
    pub(super) fn find_in(&self, folder: &Path, key: &str) -> Option<PathBuf> {
        self.with_folder(folder, |seen| {
            if !seen.names.contains(key) {
                seen.names.insert(key.to_owned());
            }
            seen.listing.get(key).cloned()
        })
    }

    /// The keys and paths in a folder that end a certain way, sorted.
    pub(super) fn list(&self, folder: &Path, ending: &str) -> Vec<(String, PathBuf)> {
        self.with_folder(folder, |seen| {
            seen.endings.insert(ending.to_owned());
            ending_in(&seen.listing, ending)
        })
    }

    fn with_folder<T>(&self, folder: &Path, ask: impl FnOnce(&mut SeenFolder) -> T) -> T {
        let mut folders = lock(&self.folders);
        if let Some(seen) = folders.get_mut(folder) {
            return ask(seen);
        }
        let stamp = self.settled_stamp(folder);
        let listing = self.listing(folder);
        let seen = SeenFolder {
            stamp: stamp.filter(|_| listing.is_some()),
            listing: listing.unwrap_or_default().into(),
            names: FxHashSet::default(),
            endings: FxHashSet::default(),
        };
        ask(folders.entry(folder.to_owned()).or_insert(seen))
    }

    fn settled_stamp(&self, path: &Path) -> Option<Stamp> {
        self.file_system.stat(path).ok().filter(|stat| !stat.is_recent).map(|stat| stat.stamp)
    }

    fn listing(&self, folder: &Path) -> Option<Listing> {
        let mut paths = self.file_system.list(folder).ok()?;
        // Of names that differ only in case, the same one must win on every run.
        paths.sort();
        let with_key = |path: PathBuf| Some((name_key(&path.file_name()?.to_string_lossy()), path));
        Some(paths.into_iter().filter_map(with_key).collect())
    }

    /// The folders whose events are worth listening to.
    pub fn folders(&self) -> Vec<PathBuf> {
        lock(&self.folders).keys().cloned().collect()
    }

    /// Whether a file that was asked for is no longer as it was. It is the quick part of [`Self::has_changed`].
    pub fn has_file_changed(&self, path: &Path) -> bool {
        let Some(seen) = lock(&self.files).get(path).copied() else { return false };
        let now = self.file_system.stat(path).ok();
        // What is in a folder is judged name by name.
        let identity = |stat: Option<Stat>| stat.map(|stat| (!stat.is_folder).then_some(stat.stamp));
        if identity(now) != identity(seen.stat) {
            return true;
        }
        if seen.failed_to_open {
            return self.file_system.open(path).is_ok();
        }
        let (Some(now), Some(old_digest)) = (now, seen.digest) else { return false };
        let bytes = self.file_system.open(path).and_then(|file| read_limited(file, now.stamp.size, u64::MAX));
        if bytes.ok().as_deref().map(digest) != Some(old_digest) {
            return true;
        }
        if !now.is_recent {
            self.update_file(path, |seen| *seen = SeenFile { stat: Some(now), digest: None, ..*seen });
        }
        false
    }

    /// Whether any answer that this has given would now be different.
    pub fn has_changed(&self) -> bool {
        let files: Vec<PathBuf> = lock(&self.files).keys().cloned().collect();
        files.iter().any(|path| self.has_file_changed(path))
            || self.folders().iter().any(|folder| self.has_folder_changed(folder))
    }

    fn has_folder_changed(&self, folder: &Path) -> bool {
        let stamp = self.settled_stamp(folder);
        if stamp.is_some() && self.with_folder(folder, |seen| seen.stamp == stamp) {
            return false;
        }
        let listing = self.listing(folder);
        let stamp = stamp.filter(|_| listing.is_some());
        let listing = listing.unwrap_or_default();
        self.with_folder(folder, |seen| {
            let name_differs = |name: &String| listing.get(name) != seen.listing.get(name);
            let list_differs =
                |ending: &String| ending_in(&listing, ending) != ending_in(&seen.listing, ending);
            if seen.names.iter().any(name_differs) || seen.endings.iter().any(list_differs) {
                return true;
            }
            // Nothing that was asked has changed, and later questions must get today's answers.
            seen.listing = listing.into();
            seen.stamp = stamp;
            false
        })
    }
}

fn ending_in(listing: &Listing, ending: &str) -> Vec<(String, PathBuf)> {
    let matching = listing.iter().filter(|(key, _)| key.ends_with(ending));
    let mut found: Vec<_> = matching.map(|(key, path)| (key.clone(), path.clone())).collect();
    found.sort();
    found
}

/// Up to `max_bytes` of a file that claims to have `size`.
pub(super) fn read_limited(reader: impl Read, size: u64, max_bytes: u64) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::other(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20));
    if size > MAX_FILE_BYTES {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size.min(max_bytes) as usize + 1);
    reader.take(max_bytes.min(MAX_FILE_BYTES + 1)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES { Err(too_large()) } else { Ok(bytes) }
}
