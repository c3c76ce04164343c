//! `portalscope why`

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::options::Options;
use super::path::Ends;
use super::{Verdict, report};
use crate::analysis::why::explain;
use crate::compile::vis::Graph;
use crate::host;
use crate::problem::{Error, coordinates};

#[derive(Args)]
pub struct Why {
    file: PathBuf,
    #[command(flatten)]
    ends: Ends,
}

impl Why {
    pub fn run(&self, options: &Options) -> Result<Verdict, Error> {
        let snapshot = options.compile(&self.file, &options.recipe().with_vis())?;
        let geometry = &snapshot.geometry;
        let start = host::now();
        let ends = self.ends.within(geometry)?;
        let Some(why) =
            snapshot.pvs.as_ref().and_then(|pvs| explain(geometry, &Graph::of(geometry), pvs, ends))
        else {
            let message =
                format!("{} has no PVS, so everything is drawn from everywhere", snapshot.level.file.name);
            return Err(Error::refused_with_fix(message, "Seal it, or run vis on it."));
        };
        if options.json {
            let mut answer = json!(why);
            answer["seconds"] = json!({ "why": host::now() - start });
            report::print_json(&answer)?;
        } else {
            let clusters: Vec<String> = why.clusters.iter().map(u32::to_string).collect();
            report::print(&format!("{}\nClusters: {}", why.verdict(), clusters.join(" > ")))?;
            if let Some([start, end]) = why.sight_line {
                report::print(&format!("Sight line: {} to {}", coordinates(start), coordinates(end)))?;
            }
            if let Some(portal) = &why.missed {
                report::print(&format!("It misses the portal at {}", coordinates(portal.center())))?;
            }
        }
        Ok(Verdict::of_seal(&snapshot))
    }
}
