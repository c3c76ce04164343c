//! `portalscope compile`

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::options::{LightOptions, Options};
use super::{Verdict, report};
use crate::host::{self, Written};
use crate::pipeline::{Recipe, Snapshot};
use crate::problem::{Error, Problem, Severity, counted};
use crate::progress::Stage;

#[derive(Args)]
pub struct Compile {
    map: PathBuf,
    /// Where to write the .bsp [default: beside the map]
    #[arg(short, long, value_name = "OUT.bsp")]
    output: Option<PathBuf>,
    /// The last stage to run
    #[arg(long, value_enum, default_value = "light")]
    until: Until,
    #[command(flatten)]
    light: LightOptions,
}

#[derive(Clone, Copy, PartialEq, PartialOrd, ValueEnum)]
enum Until {
    Bsp,
    Vis,
    Light,
}

impl Compile {
    pub fn run(&self, options: &Options) -> Result<Verdict, Error> {
        let bsp = self.output.clone().unwrap_or_else(|| self.map.with_extension("bsp"));
        // A map that is missing is the first thing to say.
        if self.output.is_some() {
            host::check_bsp_output(&bsp, options.overwrite())?;
        }
        let recipe = Recipe {
            vis: self.until >= Until::Vis,
            light: (self.until == Until::Light).then(|| self.light.quality()),
            ..options.recipe()
        };
        let snapshot = options.compile_source(&self.map, &recipe)?;
        let written = host::write_compiled(&snapshot, &bsp, options.overwrite())?;

        let problems: Vec<&Problem> = snapshot.problems.iter().filter(|problem| !problem.intended).collect();
        if options.json {
            let mut summary = report::summary(&snapshot, &problems);
            summary["written"] = report::written(&written.paths());
            report::print_json(&summary)?;
        } else {
            for problem in problems.iter().filter(|problem| problem.severity < Severity::Note) {
                report::print_to_stderr(&report::describe(&[problem]));
            }
            report::print(&outcome(&snapshot, &problems, &written))?;
            report::print_written(&written.paths())?;
        }
        Ok(Verdict::faulty_if(snapshot.is_unsealed() || problems.iter().any(|problem| problem.is_error())))
    }
}

fn outcome(snapshot: &Snapshot, problems: &[&Problem], written: &Written) -> String {
    let counts = snapshot.geometry.counts();
    let sizes = [
        counted(counts.clusters, "cluster"),
        counted(counts.portals, "portal"),
        counted(counts.surfaces, "surface"),
        counted(counts.triangles, "triangle"),
    ];
    let state = match written {
        Written::Compiled { .. } => format!("Sealed: {}", sizes.join(", ")),
        Written::LeakLine(_) | Written::NothingUnsealed => "Not sealed, so no .bsp is written".into(),
        Written::NothingRefused => "The engine would refuse this map, so no .bsp is written".into(),
    };
    let time = |stage: Stage| Some(format!("{} {:.3} s", stage.name(), snapshot.seconds_of(stage)?));
    let times: Vec<String> = Stage::ALL.into_iter().filter_map(time).collect();
    let mut text = format!("{state}; {}\n{}", report::tally(problems), times.join(", "));
    if snapshot.geometry.is_sealed() && !snapshot.can_be_lit() {
        text += "\nIt has no light of any kind, so it is left fullbright";
    }
    text
}
