//! This machine's file system.

use std::fs::{self, File, Metadata};
use std::hash::BuildHasher;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxBuildHasher;

use crate::assets::{FileSystem, FileTracker, MapFile, RandomAccess, Sources, Stamp, Stat};
use crate::game::Game;

/// Longer than the step between two file times on any file system. FAT's is 2 s.
const TIME_RESOLUTION: Duration = Duration::from_secs(3);

struct Disk;

/// The disk as it is now.
pub fn disk() -> Arc<FileTracker> {
    FileTracker::new(Arc::new(Disk))
}

/// A map and its game folders, as they are now.
pub fn sources(map: MapFile, game_folders: &[PathBuf]) -> Sources {
    Sources { map, game_folders: game_folders.to_vec(), tracker: disk() }
}

/// What a path that the user gave stands for. It may lead into an archive.
pub fn map_at(path: &Path) -> MapFile {
    MapFile::at(path, &Game::quake3(), &disk())
}

impl FileSystem for Disk {
    fn stat(&self, path: &Path) -> io::Result<Stat> {
        let metadata = fs::metadata(path)?;
        let modified = metadata.modified().ok();
        // A time in the future comes from another machine's clock, and may be just as fresh.
        let distance_from_now = modified.map(|time| time.elapsed().unwrap_or_else(|ahead| ahead.duration()));
        Ok(Stat {
            is_folder: metadata.is_dir(),
            stamp: Stamp {
                size: metadata.len(),
                revision: FxBuildHasher.hash_one((modified, identity(&metadata))),
            },
            // A pipe has nothing to read a second time.
            is_recent: (metadata.is_file() || metadata.is_dir())
                && distance_from_now.is_none_or(|distance| distance < TIME_RESOLUTION),
        })
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        Ok(fs::read_dir(folder)?.flatten().map(|entry| entry.path()).collect())
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read>> {
        Ok(Box::new(File::open(path)?))
    }

    fn open_random(&self, path: &Path) -> io::Result<RandomAccess> {
        Ok(Box::new(rawzip::FileReader::from(File::open(path)?)))
    }

    fn absolute(&self, path: &Path) -> PathBuf {
        std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
    }

    fn canonical(&self, path: &Path) -> Option<PathBuf> {
        path.canonicalize().ok()
    }
}

/// Tells a file from a copy that was given the same size and time of writing.
#[cfg(unix)]
fn identity(metadata: &Metadata) -> impl std::hash::Hash {
    use std::os::unix::fs::MetadataExt;
    (metadata.dev(), metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
}

#[cfg(not(unix))]
fn identity(metadata: &Metadata) -> impl std::hash::Hash {
    metadata.created().ok()
}
