//! Where files come from. `host` has the disk; this module has memory.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::sync::lock;

pub use rawzip::ReaderAt;

pub type RandomAccess = Box<dyn ReaderAt + Send + Sync>;

pub trait FileSystem: Send + Sync {
    /// Follows links.
    fn stat(&self, path: &Path) -> io::Result<Stat>;

    /// The path of everything directly in a folder, in any order.
    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>>;

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read>>;

    /// Opens an archive, which many threads read at once.
    fn open_random(&self, path: &Path) -> io::Result<RandomAccess>;

    /// The path from the root, with its links left as they are.
    fn absolute(&self, path: &Path) -> PathBuf;

    /// The path with its links and `..` resolved, if it exists.
    fn canonical(&self, path: &Path) -> Option<PathBuf>;
}

#[derive(Clone, Copy, Debug)]
pub struct Stat {
    pub is_folder: bool,
    pub stamp: Stamp,
    /// Whether it changed so lately that a second change could get the same stamp. File times can be 2 s apart.
    pub is_recent: bool,
}

/// Differs after a file is written or replaced, or a folder gains or loses a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub size: u64,
    /// A hash of all else that the file system knows, such as times and an inode number.
    pub revision: u64,
}

/// Files that are on no disk. A folder exists while there is a file in it.
#[derive(Default)]
pub struct MemoryFileSystem(Mutex<Contents>);

#[derive(Default)]
struct Contents {
    files: BTreeMap<PathBuf, MemoryFile>,
    writes: u64,
}

struct MemoryFile {
    bytes: Arc<[u8]>,
    revision: u64,
}

impl MemoryFileSystem {
    pub fn write(&self, path: impl Into<PathBuf>, bytes: impl AsRef<[u8]>) {
        let mut contents = lock(&self.0);
        contents.writes += 1;
        let file = MemoryFile { bytes: bytes.as_ref().into(), revision: contents.writes };
        contents.files.insert(path.into(), file);
    }

    fn bytes(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        Ok(lock(&self.0).files.get(path).ok_or(io::ErrorKind::NotFound)?.bytes.clone())
    }
}

impl FileSystem for MemoryFileSystem {
    fn stat(&self, path: &Path) -> io::Result<Stat> {
        let contents = lock(&self.0);
        // Paths sort by their parts, so a folder's files come straight after its own path.
        let first = contents.files.range(path.to_owned()..).next();
        let (found, file) =
            first.filter(|(found, _)| found.starts_with(path)).ok_or(io::ErrorKind::NotFound)?;
        let is_folder = found != path;
        let stamp = if is_folder {
            Stamp { size: 0, revision: contents.writes }
        } else {
            Stamp { size: file.bytes.len() as u64, revision: file.revision }
        };
        Ok(Stat { is_folder, stamp, is_recent: false })
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let contents = lock(&self.0);
        let inside =
            contents.files.range(folder.to_owned()..).map_while(|(path, _)| path.strip_prefix(folder).ok());
        let names: BTreeSet<_> = inside.filter_map(|rest| rest.iter().next()).collect();
        Ok(names.into_iter().map(|name| folder.join(name)).collect())
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read>> {
        Ok(Box::new(Cursor::new(self.bytes(path)?)))
    }

    fn open_random(&self, path: &Path) -> io::Result<RandomAccess> {
        Ok(Box::new(self.bytes(path)?))
    }

    fn absolute(&self, path: &Path) -> PathBuf {
        path.to_owned()
    }

    fn canonical(&self, path: &Path) -> Option<PathBuf> {
        self.stat(path).ok().map(|_| path.to_owned())
    }
}
