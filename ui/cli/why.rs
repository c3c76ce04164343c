//! `portalscope why`

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;

use super::path::Ends;
use super::{Options, Verdict, Work, report};
use crate::analysis::why::explain;
use crate::compile::vis::Graph;
use crate::problem::{Code, Fallible, Problem, coordinates};

#[derive(Args)]
pub struct Why {
    file: PathBuf,
    #[command(flatten)]
    ends: Ends,
}

impl Why {
    pub fn run(&self, options: &Options) -> Fallible<Verdict> {
        let snapshot = options.compile(&self.file, Work { vis: true, ..Work::default() })?;
        let (world, start) = (&snapshot.world, Instant::now());
        let ends = self.ends.within(world)?;
        let Some(why) = snapshot.pvs.as_ref().and_then(|pvs| explain(world, &Graph::of(world), pvs, ends))
        else {
            let problem = Problem::error(Code::File, "It has no PVS, so everything is drawn from everywhere");
            return Err(problem.fix("Seal it, or run vis on it.").in_file(&snapshot.level.file).into());
        };
        if options.json {
            let mut answer = serde_json::json!(why);
            answer["seconds"] = serde_json::json!({ "why": start.elapsed().as_secs_f64() });
            report::print_json(&answer);
        } else {
            let clusters: Vec<String> = why.clusters.iter().map(u32::to_string).collect();
            report::print(&format!("{}\nClusters: {}", why.verdict(), clusters.join(" > ")));
            if let Some([start, end]) = why.sight_line {
                report::print(&format!("Sight line: {} to {}", coordinates(start), coordinates(end)));
            }
            if let Some(portal) = &why.missed {
                report::print(&format!("It misses the portal at {}", coordinates(portal.center())));
            }
        }
        Ok(Verdict::of(snapshot))
    }
}
