//! Advice, with its whole compiles done by the driver.

use std::sync::Arc;

use super::driver::Driver;
use super::recipe::Recipe;
use crate::analysis::advice::{self, Advice, MAX_TRIAL_CLUSTERS, Measured};
use crate::analysis::figures::Figures;
use crate::assets::Level;
use crate::formats::map::Changes;
use crate::progress::{Cancelled, Progress};

impl Driver {
    /// The figures of a level that is sealed, and what would improve them.
    pub fn advise(&self, level: &Level, progress: &Progress) -> Result<(Figures, Vec<Advice>), Cancelled> {
        // The stages of these compiles are nothing to the user.
        let quiet = progress.quiet();
        let bsp_only = Recipe::bsp_only(level.game().clone());
        let compile = |changes: &Changes| {
            let level = Arc::new(level.changed(changes));
            let mut snapshot = self.compile_level(level.clone(), &bsp_only, &quiet)?;
            if snapshot.geometry.clusters.len() <= MAX_TRIAL_CLUSTERS {
                snapshot = self.compile_level(level, &bsp_only.clone().with_vis(), &quiet)?;
            }
            Ok(Measured { geometry: snapshot.geometry, pvs: snapshot.pvs })
        };
        advice::advise(level, compile, progress)
    }
}
