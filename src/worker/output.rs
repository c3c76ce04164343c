//! The files that a compile gives.

use std::path::{Path, PathBuf};

use super::Snapshot;
use crate::assets::has_extension;
use crate::edit::{remove_file, write_file};
use crate::formats::portal_file::write_leak_line;
use crate::problem::{Code, Fallible, Problem};

pub fn require_bsp_name(output: &Path) -> Fallible<()> {
    if ["map", "prt", "lin"].iter().any(|taken| has_extension(output, taken)) {
        let message = format!("The output {} would take another file's place", output.display());
        return Err(Problem::error(Code::File, message).fix("Give it the extension .bsp.").into());
    }
    Ok(())
}

impl Snapshot {
    /// The `.bsp` and the `.prt` beside it, or else the `.lin`. A map that is not sealed leaves an older `.bsp` alone.
    pub fn write(&self, bsp: &Path) -> Fallible<Vec<PathBuf>> {
        require_bsp_name(bsp)?;
        let (world, prt, lin) = (&self.world, bsp.with_extension("prt"), bsp.with_extension("lin"));
        if let Some(Problem { path, .. }) = self.leaks().next() {
            write_file(&lin, |out| write_leak_line(path, out))?;
            return Ok(vec![lin]);
        }
        if !world.is_sealed() {
            return Ok(Vec::new());
        }
        if bsp.is_dir() {
            return Err(
                Problem::error(Code::File, format!("The output {} is a folder", bsp.display())).into()
            );
        }
        let (bsp_written, prt_written) = rayon::join(
            || write_file(bsp, |out| world.to_bsp(self.pvs.as_deref()).write(out)),
            || write_file(&prt, |out| world.to_portal_file().write(out)),
        );
        bsp_written.and(prt_written)?;
        // Editors would go on drawing the line of a leak that is mended.
        remove_file(&lin);
        Ok(vec![bsp.to_owned(), prt])
    }
}
