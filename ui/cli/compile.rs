//! `portalscope compile`

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::light::Effort;
use super::{Options, Verdict, Work, report};
use crate::problem::{Fallible, Problem, Severity, counted};
use crate::progress::Stage;
use crate::worker::{Snapshot, require_bsp_name};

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
    effort: Effort,
}

#[derive(Clone, Copy, PartialEq, PartialOrd, ValueEnum)]
enum Until {
    Bsp,
    Vis,
    Light,
}

impl Compile {
    pub fn run(&self, options: &Options) -> Fallible<Verdict> {
        let bsp = self.output.clone().unwrap_or_else(|| self.map.with_extension("bsp"));
        require_bsp_name(&bsp)?;
        let snapshot = options.source(
            &self.map,
            Work {
                vis: self.until >= Until::Vis,
                light: (self.until == Until::Light).then(|| self.effort.quality()),
                ..Work::default()
            },
        )?;
        let written = snapshot.write(&bsp)?;

        let problems: Vec<&Problem> = snapshot.problems.iter().filter(|problem| !problem.intended).collect();
        if options.json {
            let mut summary = report::summary(snapshot, &problems);
            summary["written"] = written.iter().map(|path| path.display().to_string()).collect();
            report::print_json(&summary);
        } else {
            let pressing = problems.iter().filter(|problem| problem.severity < Severity::Note);
            pressing.for_each(|problem| report::print_aside(&report::describe(&[problem])));
            report::print(&outcome(snapshot, &problems, &written));
        }
        Ok(Verdict::of(snapshot))
    }
}

fn outcome(snapshot: &Snapshot, problems: &[&Problem], written: &[PathBuf]) -> String {
    let counts = snapshot.world.counts();
    let sizes = [
        (counts.clusters, "cluster"),
        (counts.portals, "portal"),
        (counts.surfaces, "surface"),
        (counts.triangles, "triangle"),
    ];
    let state = match snapshot.world.is_sealed() {
        true => format!("Sealed: {}", sizes.map(|(count, name)| counted(count, name)).join(", ")),
        false => "Not sealed, so no .bsp is written".into(),
    };
    let times = Stage::ALL
        .into_iter()
        .filter_map(|stage| Some(format!("{} {:.3} s", stage.name(), snapshot.seconds_of(stage)?)));
    let mut text = format!("{state}; {}\n{}", report::tally(problems), times.collect::<Vec<_>>().join(", "));
    if snapshot.world.is_sealed() && !snapshot.can_be_lit() {
        text += "\nIt has no light of any kind, so it is left fullbright";
    }
    text.extend(written.iter().map(|path| format!("\nWrote {}", path.display())));
    text
}
