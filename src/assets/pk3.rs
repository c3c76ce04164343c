//! A `.pk3`, which is a zip archive.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use flate2::read::DeflateDecoder;
use rawzip::{CompressionMethod, RECOMMENDED_BUFFER_SIZE, ZipArchive, ZipArchiveEntryWayfinder, ZipLocator};
use rustc_hash::FxHashMap;

use super::file_system::{RandomAccess, Stamp};
use super::tracker::FileTracker;
use crate::formats::name_key;

/// A damaged archive may claim any number of entries, so room is made ahead for no more than this.
const MAX_RESERVED_ENTRIES: u64 = 1 << 16;

pub struct Pk3 {
    pub path: PathBuf,
    pub stamp: Option<Stamp>,
    archive: ZipArchive<RandomAccess>,
    entries: FxHashMap<String, Entry>,
}

#[derive(Clone, Copy)]
pub struct Entry {
    location: ZipArchiveEntryWayfinder,
    method: CompressionMethod,
    order: usize,
}

impl Entry {
    /// The unpacked size in bytes. Reading fails if the entry holds more.
    pub fn size(&self) -> u64 {
        self.location.uncompressed_size_hint()
    }
}

impl Pk3 {
    pub fn open(path: &Path, tracker: &FileTracker) -> io::Result<Self> {
        let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
        let (file, size) = tracker.open_random(path)?;
        let located = ZipLocator::new().locate_in_reader(file, &mut buffer, size);
        let archive = located.map_err(|(_, error)| io::Error::other(error))?;
        let mut entries = FxHashMap::default();
        entries.reserve(archive.entries_hint().min(MAX_RESERVED_ENTRIES) as usize);
        let mut records = archive.entries(&mut buffer);
        while let Some(record) = records.next_entry().map_err(io::Error::other)? {
            let entry = Entry {
                location: record.wayfinder(),
                method: record.compression_method(),
                order: entries.len(),
            };
            entries.insert(name_key(&String::from_utf8_lossy(record.file_path().as_ref())), entry);
        }
        let stamp = tracker.stat(path).map(|stat| stat.stamp);
        Ok(Self { path: path.to_owned(), stamp, archive, entries })
    }

    pub fn find(&self, key: &str) -> Option<Entry> {
        self.entries.get(key).copied()
    }

    /// The keys that `wanted` accepts, in the archive's own order.
    pub fn list(&self, wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let mut found: Vec<_> = self.entries.iter().filter(|(key, _)| wanted(key)).collect();
        found.sort_by_key(|(key, entry)| (entry.order, *key));
        found.into_iter().map(|(key, _)| key.clone()).collect()
    }

    /// Reading an entry to its end checks its checksum.
    pub fn reader(&self, entry: Entry) -> io::Result<Box<dyn Read + '_>> {
        let data = self.archive.get_entry(entry.location).map_err(io::Error::other)?;
        let reader: Box<dyn Read> = match entry.method {
            CompressionMethod::STORE => Box::new(data.verifying_reader(data.reader())),
            CompressionMethod::DEFLATE => Box::new(data.verifying_reader(DeflateDecoder::new(data.reader()))),
            other => {
                return Err(io::Error::other(format!(
                    "it is packed with {other}, which the game cannot unpack"
                )));
            }
        };
        Ok(reader)
    }
}
