//! Writing a file so that it is never seen, or left, half written.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::problem::Error;

const BUFFER_BYTES: usize = 1 << 16;
/// A longer chain of links is taken for a circle, as Linux does.
const MAX_LINKS: usize = 40;

/// A file that is written in full beside its place. Dropping it leaves the old file as it was.
pub(super) struct Staged {
    file: NamedTempFile,
    /// As the user named it.
    name: PathBuf,
    target: PathBuf,
}

/// Replaces a file whatever it holds, which is right for an edit that keeps the file's other lines.
/// Anything that is made from scratch is an [`Output`](super::Output).
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    stage_file(path, bytes)?.commit()
}

/// All of [`write_file`] but its last step.
pub(super) fn stage_file(path: &Path, bytes: &[u8]) -> Result<Staged, Error> {
    create_folder_of(path)?;
    let staged = Staged::new(path, resolved(path), |out| out.write_all(bytes))?;
    staged.sync()?;
    Ok(staged)
}

pub(super) fn create_folder_of(path: &Path) -> Result<(), Error> {
    path.parent().map_or(Ok(()), fs::create_dir_all).map_err(|cause| Error::write(path, cause))
}

/// Where a path leads. A link stays a link, and what it leads to is replaced.
pub(super) fn resolved(path: &Path) -> PathBuf {
    if let Ok(target) = path.canonicalize() {
        return target;
    }
    // There is no such file yet, though links may lead to its place.
    let mut target = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    for _ in 0..MAX_LINKS {
        let Ok(next) = fs::read_link(&target) else { break };
        target.pop();
        target.push(next);
    }
    target
}

/// Fails as writing would, where that can be told beforehand. Returns the target's folder.
pub(super) fn check_writable(target: &Path) -> io::Result<&Path> {
    if let Ok(old) = fs::symlink_metadata(target) {
        if old.is_dir() {
            return Err(io::Error::other("it is a folder"));
        }
        if !old.is_file() && !old.is_symlink() {
            return Err(io::Error::other("it is not a plain file"));
        }
        if old.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
    }
    target
        .parent()
        .filter(|folder| folder.is_dir())
        .ok_or_else(|| io::Error::other("its folder does not exist"))
}

impl Staged {
    pub fn new(
        name: &Path,
        target: PathBuf,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Self, Error> {
        let file = write_beside(&target, write).map_err(|cause| Error::write(name, cause))?;
        Ok(Self { file, name: name.to_owned(), target })
    }

    /// Waits for the disk, so that a power cut does not cost a file that cannot be made again.
    pub fn sync(&self) -> Result<(), Error> {
        self.file.as_file().sync_all().map_err(|cause| Error::write(&self.name, cause))
    }

    pub fn commit(self) -> Result<(), Error> {
        self.file.persist(&self.target).map_err(|failure| Error::write(&self.name, failure.error))?;
        Ok(())
    }
}

fn write_beside(
    target: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<NamedTempFile> {
    let folder = check_writable(target)?;
    let mut file =
        tempfile::Builder::new().prefix(".portalscope").make_in(folder, |path| fs::File::create_new(path))?;
    if let Some(old) = fs::symlink_metadata(target).ok().filter(fs::Metadata::is_file) {
        file.as_file().set_permissions(old.permissions())?;
    }
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, file.as_file_mut());
    write(&mut out)?;
    out.flush()?;
    drop(out);
    Ok(file)
}
