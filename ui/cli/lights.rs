//! `portalscope lights`

use std::path::PathBuf;

use clap::Args;
use glam::DVec3;

use super::options::Options;
use super::values::point;
use super::{Verdict, report};
use crate::compile::light::shares;
use crate::problem::{Code, Error, Problem, coordinates};
use crate::trace::Scenery;
use crate::world::Moment;

#[derive(Args)]
pub struct Lights {
    map: PathBuf,
    /// Where the camera is
    #[arg(long, value_name = "x,y,z", value_parser = point, allow_hyphen_values = true)]
    eye: DVec3,
    /// The point that it looks at
    #[arg(long, value_name = "x,y,z", value_parser = point, allow_hyphen_values = true)]
    look: DVec3,
}

impl Lights {
    pub fn run(&self, options: &Options) -> Result<Verdict, Error> {
        let snapshot = options.compile_source(&self.map, &options.recipe())?;
        let geometry = &snapshot.geometry;
        let toward = (self.look - self.eye).normalize_or(DVec3::NEG_Z);
        let hit = Scenery::new(geometry, |_| true)
            .at(geometry, Moment::default())
            .cast(self.eye, toward, f64::INFINITY, |hit| hit.from_front)
            .ok_or_else(|| Problem::error(Code::Syntax, "There is no surface that way"))?;
        let shares = shares(&snapshot.level, geometry, None, hit.what.surface, [hit.at, hit.normal]);
        if options.json {
            report::print_json(&serde_json::json!({ "at": hit.at, "lights": shares }))?;
        } else {
            let lead = if shares.is_empty() { "No light reaches" } else { "Light at" };
            report::print(&format!("{lead} {}", coordinates(hit.at)))?;
            for light in shares {
                let line = light.line.map(|line| format!(", line {line}")).unwrap_or_default();
                report::print(&format!("{:>4.0}%  {}{line}", light.share * 100.0, light.name))?;
            }
        }
        Ok(Verdict::of_seal(&snapshot))
    }
}
