//! `portalscope lights`, and the options of the light stage.

use std::path::PathBuf;

use clap::{Args, value_parser};
use glam::DVec3;

use super::{Options, Verdict, Work, point, report};
use crate::compile::light::{Quality, shares};
use crate::problem::{Code, Fallible, Problem, coordinates};
use crate::trace::Scenery;
use crate::world::Moment;

#[derive(Args)]
pub struct Effort {
    /// Light each texel from N by N samples, for smoother shadows
    #[arg(long, value_name = "N", default_value = "1", value_parser = value_parser!(u32).range(1..=i64::from(Quality::MOST.samples)))]
    samples: u32,
    /// Let light bounce N times
    #[arg(long, value_name = "N", default_value = "0", value_parser = value_parser!(u32).range(..=i64::from(Quality::MOST.bounces)))]
    bounce: u32,
}

impl Effort {
    pub fn quality(&self) -> Quality {
        Quality { samples: self.samples, bounces: self.bounce }
    }
}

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
    pub fn run(&self, options: &Options) -> Fallible<Verdict> {
        let snapshot = options.source(&self.map, Work::default())?;
        let (world, toward) = (&snapshot.world, (self.look - self.eye).normalize_or(DVec3::NEG_Z));
        let hit = Scenery::new(world, |_| true)
            .at(world, Moment::default())
            .cast(self.eye, toward, f64::INFINITY, |hit| hit.from_front)
            .ok_or_else(|| Problem::error(Code::Syntax, "There is no surface that way"))?;
        let shares = shares(&snapshot.level, world, None, hit.what.surface, [hit.at, hit.normal]);
        if options.json {
            report::print_json(&serde_json::json!({ "at": hit.at, "lights": shares }));
        } else {
            let lead = if shares.is_empty() { "No light reaches" } else { "Light at" };
            report::print(&format!("{lead} {}", coordinates(hit.at)));
            for own in shares {
                let line = own.line.map(|line| format!(", line {line}")).unwrap_or_default();
                report::print(&format!("{:>4.0}%  {}{line}", own.share * 100.0, own.name));
            }
        }
        Ok(Verdict::of(snapshot))
    }
}
