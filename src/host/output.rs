//! The one rule for what an output may replace.
//!
//! An output replaces only a file of its own kind, and never text that the user wrote or has edited. The old file
//! is judged by what it holds, after links are resolved. Anything else needs [`Overwrite::Anything`].

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use image::ImageFormat;
use image::codecs::png::PngEncoder;

use super::atomic::{Staged, check_writable, resolved};
use crate::assets::Image;
use crate::formats::{bsp, portal_file, signature};
use crate::game::has_extension;
use crate::problem::Error;

/// A binary file's kind shows within this many bytes, and a leak's line is never longer.
const SNIFFED_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overwrite {
    OwnKind,
    /// `--force`.
    Anything,
}

#[derive(Clone, Copy)]
pub enum OutputKind<'a> {
    Bsp,
    Portals,
    LeakLine,
    Png,
    Gif,
    /// A map or a script with this text, which the user may go on to edit. It is signed, so that edits show.
    Text(&'a [u8]),
    /// An image with these bytes, which the user may paint over. Its name says what it should hold.
    Texture(&'a [u8]),
}

/// A place that an output has been allowed to go to.
pub struct Output {
    path: PathBuf,
    target: PathBuf,
}

impl Output {
    /// Fails if the output could not be written, or must not be. Nothing is changed yet.
    pub fn claim(path: &Path, kind: OutputKind, overwrite: Overwrite) -> Result<Self, Error> {
        let mut target = resolved(path);
        check_writable(&target).map_err(|cause| Error::write(path, cause))?;
        let objection = match kind.objection(&target) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
            Err(cause) => Some(format!("it cannot be read to see what it is ({cause})")),
            Ok(objection) => objection.map(str::to_owned),
        };
        match (objection, overwrite) {
            (None, _) => {}
            // The user has named the link. The file that it leads to is something else, and is spared.
            (Some(_), Overwrite::Anything) if path.is_symlink() => {
                target = std::path::absolute(path).map_err(|cause| Error::write(path, cause))?;
            }
            (Some(_), Overwrite::Anything) => {}
            (Some(mut reason), Overwrite::OwnKind) => {
                if path.is_symlink() {
                    reason = format!("it is a link to {}, and {reason}", target.display());
                }
                return Err(Error::WouldReplace { file: path.display().to_string(), reason });
            }
        }
        Ok(Self { path: path.to_owned(), target })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
        self.stage(write)?.commit()
    }

    /// Several outputs are staged first and then committed, so that a failure changes none of them.
    pub(super) fn stage(
        &self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Staged, Error> {
        Staged::new(&self.path, self.target.clone(), write)
    }

    pub(super) fn stage_text(&self, text: &[u8]) -> Result<Staged, Error> {
        self.stage(|out| out.write_all(&signature::signed(text, &file_name(&self.target))))
    }

    /// Deletes an output that no longer holds. A link is deleted, and not what it leads to.
    pub(super) fn remove(self) {
        // One that stays behind does no harm.
        fs::remove_file(self.path).ok();
    }
}

pub fn write_png(path: &Path, picture: &Image, overwrite: Overwrite) -> Result<(), Error> {
    let output = Output::claim(path, OutputKind::Png, overwrite)?;
    output.write(|out| picture.write_with_encoder(PngEncoder::new(out)).map_err(io::Error::other))
}

pub fn write_text(path: &Path, text: &[u8], overwrite: Overwrite) -> Result<(), Error> {
    Output::claim(path, OutputKind::Text(text), overwrite)?.stage_text(text)?.commit()
}

impl OutputKind<'_> {
    /// Why the file that is there must be kept, if it must.
    fn objection(self, target: &Path) -> io::Result<Option<&'static str>> {
        let mut file = File::open(target)?;
        let mut old = Vec::new();
        (&mut file).take(SNIFFED_BYTES).read_to_end(&mut old)?;
        if old.is_empty() {
            return Ok(None);
        }
        let is_image = |format| image::guess_format(&old).is_ok_and(|found| found == format);
        let unless = |is_own_kind: bool, objection| Ok((!is_own_kind).then_some(objection));
        match self {
            Self::Bsp => {
                // A `.bsp` that is damaged is still a `.bsp`, unless it is plainly some other file under that name.
                let is_damaged = has_extension(target, "bsp") && !is_map_script_archive_or_image(&old);
                unless(bsp::identify(&old).is_some() || is_damaged, "it is not a compiled map")
            }
            Self::Portals => unless(portal_file::is_portal_file(&old), "it is not a portal file"),
            Self::LeakLine => unless(portal_file::is_leak_line(&old), "it is not a leak's line"),
            Self::Png => unless(is_image(ImageFormat::Png), "it is not a PNG image"),
            Self::Gif => unless(is_image(ImageFormat::Gif), "it is not a GIF image"),
            Self::Texture(new) => unless(old == new, "it has been edited, or is another image"),
            Self::Text(new) => {
                if !old.contains(&0) {
                    file.read_to_end(&mut old)?;
                }
                let is_unedited = old == new || signature::is_intact(&old, &file_name(target));
                unless(is_unedited, "it has been edited, or Portalscope did not write it")
            }
        }
    }
}

fn is_map_script_archive_or_image(bytes: &[u8]) -> bool {
    let is_braced_text = !bytes.contains(&0) && bytes.contains(&b'{');
    is_braced_text || bytes.starts_with(b"PK") || image::guess_format(bytes).is_ok()
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
