//! Writes the files that a compile gives.

use std::path::{Path, PathBuf};

use super::output::{Output, OutputKind, Overwrite};
use crate::formats::portal_file::write_leak_line;
use crate::game::has_extension;
use crate::pipeline::Snapshot;
use crate::problem::Error;

/// What came of writing a compile. In all but the first case, an older `.bsp` and `.prt` are left as they were.
#[derive(Debug, PartialEq, Eq)]
pub enum Written {
    Compiled {
        bsp: PathBuf,
        prt: PathBuf,
    },
    LeakLine(PathBuf),
    /// The map has no inside, and no leak to show for it.
    NothingUnsealed,
    /// The engine would refuse the map.
    NothingRefused,
}

impl Written {
    pub fn paths(&self) -> Vec<PathBuf> {
        match self {
            Self::Compiled { bsp, prt } => vec![bsp.clone(), prt.clone()],
            Self::LeakLine(lin) => vec![lin.clone()],
            Self::NothingUnsealed | Self::NothingRefused => Vec::new(),
        }
    }
}

/// Claims the place of a `.bsp`. Called before compiling, it spares the user a wait for nothing.
pub fn check_bsp_output(bsp: &Path, overwrite: Overwrite) -> Result<Output, Error> {
    let is_companion = has_extension(bsp, "prt") || has_extension(bsp, "lin");
    if is_companion || has_extension(bsp, "map") && overwrite == Overwrite::OwnKind {
        let message = format!("The output {} would take another file's place", bsp.display());
        return Err(Error::refused_with_fix(message, "Give it the extension .bsp."));
    }
    Output::claim(bsp, OutputKind::Bsp, overwrite)
}

/// Writes the `.bsp` and the `.prt` beside it, or else the `.lin`.
pub fn write_compiled(snapshot: &Snapshot, bsp: &Path, overwrite: Overwrite) -> Result<Written, Error> {
    let lin = bsp.with_extension("lin");
    if let Some(leak) = snapshot.leaks().next() {
        Output::claim(&lin, OutputKind::LeakLine, overwrite)?
            .write(|out| write_leak_line(&leak.path, out))?;
        return Ok(Written::LeakLine(lin));
    }
    if !snapshot.geometry.is_sealed() {
        return Ok(Written::NothingUnsealed);
    }

    let written = if snapshot.problems.iter().any(|problem| problem.stops_engine) {
        Written::NothingRefused
    } else {
        write_bsp_and_portals(snapshot, bsp, overwrite)?
    };
    // Editors would go on drawing the line of a leak that is mended.
    if let Ok(old_line) = Output::claim(&lin, OutputKind::LeakLine, Overwrite::OwnKind) {
        old_line.remove();
    }
    Ok(written)
}

fn write_bsp_and_portals(snapshot: &Snapshot, bsp: &Path, overwrite: Overwrite) -> Result<Written, Error> {
    let bsp = check_bsp_output(bsp, overwrite)?;
    let prt = Output::claim(&bsp.path().with_extension("prt"), OutputKind::Portals, overwrite)?;
    let (staged_bsp, staged_prt) = rayon::join(
        || bsp.stage(|out| snapshot.to_bsp().write(out)),
        || prt.stage(|out| snapshot.geometry.to_portal_file().write(out)),
    );
    for staged in [staged_bsp?, staged_prt?] {
        staged.commit()?;
    }
    Ok(Written::Compiled { bsp: bsp.path().to_owned(), prt: prt.path().to_owned() })
}
