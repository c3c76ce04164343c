//! `portalscope render`

use std::path::PathBuf;

use clap::Args;

use super::picture::{Picture, require_png};
use super::{Options, Verdict, report};
use crate::analysis::shadows::volumes;
use crate::problem::{Fallible, Problem};

#[derive(Args)]
pub struct Render {
    /// A .map, a .bsp or a .pk3
    file: PathBuf,
    #[arg(short, long, value_name = "OUT.png")]
    output: PathBuf,
    #[command(flatten)]
    picture: Picture,
}

impl Render {
    pub fn run(&self, options: &Options) -> Fallible<Verdict> {
        require_png(&self.output)?;
        let snapshot = options.compile(&self.file, self.picture.work())?;
        let unreadable = self.picture.take(snapshot, None, &self.output)?;
        let (world, eye) = (&snapshot.world, self.picture.camera(snapshot).eye);
        let in_volume = volumes(world).iter().any(|volume| volume.holds(world, self.picture.moment(), eye));

        let problems: Vec<&Problem> =
            snapshot.problems.iter().chain(&unreadable).filter(|problem| !problem.intended).collect();
        if options.json {
            let mut summary = report::summary(snapshot, &problems);
            summary["written"] = [self.output.display().to_string()].into_iter().collect();
            summary["eye_in_shadow_volume"] = in_volume.into();
            report::print_json(&summary);
        } else {
            let sealing = if snapshot.is_unsealed() { ", and is not sealed" } else { "" };
            report::print(&format!(
                "Wrote {}; the map has {}{sealing}",
                self.output.display(),
                report::tally(&problems)
            ));
            if in_volume {
                report::print(
                    "The eye is inside a shadow volume, so the picture is brightened, as it is in the game",
                );
            }
        }
        Ok(Verdict::of(snapshot))
    }
}
