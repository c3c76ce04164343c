//! Writing a file so that it is never seen, or left, half written.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use image::codecs::png::PngEncoder;

use crate::assets::{Image, has_extension};
use crate::problem::{Code, Fallible, Problem};

const COMPILED: [&str; 4] = ["bsp", "prt", "lin", "png"];

/// Writes beside `path` and then renames, so a failure leaves the old file whole.
pub fn write_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Fallible<()> {
    replace(path, write).map_err(|error| {
        let problem = Problem::error(Code::File, format!("The file cannot be written: {error}"));
        Problem { file: Some(path.display().to_string()), ..problem }.into()
    })
}

pub fn write_png(path: &Path, picture: &Image) -> Fallible<()> {
    write_file(path, |out| picture.write_with_encoder(PngEncoder::new(out)).map_err(io::Error::other))
}

/// Writes a file somewhere under a folder, and makes the folders on the way. Returns its path.
pub fn write_under(folder: &Path, name: &str, bytes: &[u8]) -> Fallible<PathBuf> {
    let path = folder.join(name);
    // If a folder cannot be made, writing says so.
    path.parent().map(fs::create_dir_all);
    write_file(&path, |out| out.write_all(bytes)).map(|()| path)
}

/// If it is there, and can be.
pub fn remove_file(path: &Path) {
    fs::remove_file(path).ok();
}

fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    // A link stays a link, and what it points to is replaced.
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let old = fs::metadata(&path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::other("it is not a plain file"));
    }
    if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
        return Err(io::Error::other("it is read-only"));
    }
    let folder = path
        .parent()
        .filter(|folder| folder.is_dir())
        .ok_or_else(|| io::Error::other("its folder does not exist"))?;
    let mut file =
        tempfile::Builder::new().prefix(".portalscope").make_in(folder, |path| fs::File::create_new(path))?;
    if let Some(old) = old {
        file.as_file().set_permissions(old.permissions())?;
    }
    let mut out = BufWriter::with_capacity(1 << 16, file.as_file_mut());
    write(&mut out)?;
    out.flush()?;
    drop(out);
    // A power cut must not cost what cannot be made again.
    if !COMPILED.iter().any(|own| has_extension(&path, own)) {
        file.as_file().sync_all()?;
    }
    file.persist(&path)?;
    Ok(())
}
