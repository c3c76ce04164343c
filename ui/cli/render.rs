//! `portalscope render`

use std::path::PathBuf;

use clap::Args;

use super::options::Options;
use super::picture::{Picture, check_png_output};
use super::{Verdict, report};
use crate::analysis::shadows::volumes;
use crate::problem::{Error, Problem};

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
    pub fn run(&self, options: &Options) -> Result<Verdict, Error> {
        check_png_output(&self.output, options)?;
        let snapshot = options.compile(&self.file, &self.picture.recipe(options))?;
        let image_problems = self.picture.take(&snapshot, None, &self.output, options)?;

        let geometry = &snapshot.geometry;
        let eye = self.picture.camera(&snapshot).eye;
        let is_in_volume =
            volumes(geometry).iter().any(|volume| volume.holds(geometry, self.picture.moment(), eye));
        let all_problems = snapshot.problems.iter().chain(&image_problems);
        let problems: Vec<&Problem> = all_problems.filter(|problem| !problem.intended).collect();
        if options.json {
            let mut summary = report::summary(&snapshot, &problems);
            summary["written"] = report::written(std::slice::from_ref(&self.output));
            summary["eye_in_shadow_volume"] = is_in_volume.into();
            report::print_json(&summary)?;
        } else {
            let sealing = if snapshot.is_unsealed() { ", and is not sealed" } else { "" };
            let tally = report::tally(&problems);
            report::print(&format!("Wrote {}; the map has {tally}{sealing}", self.output.display()))?;
            if is_in_volume {
                report::print(
                    "The eye is inside a shadow volume, so the picture is brightened, as it is in the game",
                )?;
            }
        }
        Ok(Verdict::of_seal(&snapshot))
    }
}
