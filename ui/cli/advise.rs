//! `portalscope advise`

use std::path::{Path, PathBuf};

use clap::Args;
use serde::Serialize;
use serde_json::json;

use super::options::{DRIVER, Options};
use super::{Verdict, progress_bar, report};
use crate::analysis::advice::Advice;
use crate::edit::changed_text;
use crate::host::{self, Output, OutputKind, Overwrite};
use crate::pipeline::Snapshot;
use crate::problem::{BrushId, Error, Problem, Source, counted};

/// How many brushes a list shows. The JSON has them all.
const MAX_LISTED: usize = 10;

#[derive(Args)]
pub struct Advise {
    map: PathBuf,
    /// Write the map with the advice taken. The map itself is left alone
    #[arg(long)]
    apply: bool,
    /// Where to [default: NAME-advised.map beside it]
    #[arg(short, long, value_name = "OUT.map", requires = "apply")]
    output: Option<PathBuf>,
}

/// A structural brush, and how many portals lie on its planes.
#[derive(Serialize)]
struct RankedBrush {
    #[serde(flatten)]
    id: BrushId,
    line: Option<u32>,
    portals: usize,
}

impl Advise {
    pub fn run(&self, options: &Options) -> Result<Verdict, Error> {
        let name = format!("{}-advised.map", self.map.file_stem().unwrap_or_default().display());
        let output = self.apply.then(|| self.output.clone().unwrap_or_else(|| self.map.with_file_name(name)));
        let snapshot = options.compile_source(&self.map, &options.recipe())?;
        if let Some(output) = &output {
            self.check_output(output, options.overwrite())?;
        }
        if !snapshot.geometry.is_sealed() {
            return report_unsealed(&snapshot, options).map(|()| Verdict::Faulty);
        }

        let level = &snapshot.level;
        let (before, advice) = progress_bar::show(!options.json, |progress| DRIVER.advise(level, progress))?;
        let after = advice.last().map_or(before, |last| last.after);
        if let Some(output) = &output {
            host::write_text(output, &changed_text(level, &Advice::together(&advice)), options.overwrite())?;
        }

        let ranked = |(id, portals)| RankedBrush { id, line: level.lines.line(Source::Brush(id)), portals };
        let ranking: Vec<RankedBrush> = snapshot.geometry.portal_makers().into_iter().map(ranked).collect();
        if options.json {
            report::print_json(&json!({
                "sealed": true, "before": before, "after": after, "advice": advice, "ranking": ranking,
                "written": report::written(output.as_slice()),
            }))?;
            return Ok(Verdict::Fine);
        }
        report::print("The brushes that cause the most portals:")?;
        for RankedBrush { id, line, portals } in ranking.into_iter().take(MAX_LISTED) {
            report::print(&format!(
                "  {id}, line {}: {}",
                line.unwrap_or_default(),
                counted(portals, "portal")
            ))?;
        }
        for piece in &advice {
            report::print(&describe(piece))?;
        }
        if advice.is_empty() {
            report::print("\nNothing that was tried makes it better")?;
        } else {
            report::print(&format!("\nIn all: {}", after.gain_over(&before)))?;
        }
        report::print_written(output.as_slice())?;
        Ok(Verdict::Fine)
    }

    /// The search takes many seconds, so an output that would be refused is refused first.
    fn check_output(&self, output: &Path, overwrite: Overwrite) -> Result<(), Error> {
        let is_the_map =
            output.canonicalize().is_ok_and(|output| self.map.canonicalize().is_ok_and(|map| map == output));
        if is_the_map && overwrite == Overwrite::OwnKind {
            return Err(Error::refused_with_fix(
                "The output would take the map's own place",
                "Give it another name.",
            ));
        }
        Output::claim(output, OutputKind::Text(&[]), overwrite).map(drop)
    }
}

fn report_unsealed(snapshot: &Snapshot, options: &Options) -> Result<(), Error> {
    let errors: Vec<&Problem> = snapshot.problems.iter().filter(|problem| problem.is_error()).collect();
    if options.json {
        return report::print_json(&json!({ "sealed": false, "advice": [], "problems": errors }));
    }
    for problem in errors {
        report::print_to_stderr(&report::describe(&[problem]));
    }
    report::print("Advice needs a sealed map")
}

fn describe(advice: &Advice) -> String {
    let listed = advice.brushes.iter().take(MAX_LISTED);
    let lines: Vec<String> = listed.filter_map(|brush| Some(brush.line?.to_string())).collect();
    let mut text = format!("\n{}", advice.message);
    if !advice.brushes.is_empty() {
        text += &format!("\n  on lines {}", lines.join(", "));
    }
    if advice.brushes.len() > MAX_LISTED {
        text += &format!(", and {} more (`--json` has all)", advice.brushes.len() - MAX_LISTED);
    }
    text
}
