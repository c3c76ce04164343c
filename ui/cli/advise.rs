//! `portalscope advise`

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::{Options, Verdict, Work, progress_bar, report};
use crate::analysis::advice::{Advice, advise};
use crate::edit::write_changed;
use crate::problem::{Code, Fallible, Problem, Severity, Source, counted};

const LISTED: usize = 10;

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

impl Advise {
    pub fn run(&self, options: &Options) -> Fallible<Verdict> {
        let name = format!("{}-advised.map", self.map.file_stem().unwrap_or_default().display());
        let output = self.output.clone().unwrap_or_else(|| self.map.with_file_name(name));
        if output.canonicalize().is_ok_and(|output| self.map.canonicalize().is_ok_and(|map| map == output)) {
            let problem = Problem::error(Code::File, "The output would take the map's own place");
            return Err(problem.fix("Give it another name.").into());
        }
        let snapshot = options.source(&self.map, Work::default())?;
        let (level, world) = (&snapshot.level, &snapshot.world);
        if !world.is_sealed() {
            let errors: Vec<_> =
                snapshot.problems.iter().filter(|own| own.severity == Severity::Error).collect();
            if options.json {
                report::print_json(&json!({ "sealed": false, "advice": [], "problems": errors }));
            } else {
                errors.iter().for_each(|problem| report::print_aside(&report::describe(&[problem])));
                report::print("Advice needs a sealed map");
            }
            return Ok(Verdict::Faulty);
        }
        let (before, advice) = progress_bar::show(!options.json, |progress| advise(level, progress))
            .expect("nothing cancels a command");
        let after = advice.last().map_or(before, |last| last.after);
        if self.apply {
            write_changed(level, &Advice::together(&advice), &output)?;
        }

        let ranking = world
            .portal_makers()
            .into_iter()
            .map(|(id, portals)| (id, level.lines.line(Source::Brush(id)), portals));
        if options.json {
            let ranking: Vec<_> = ranking.map(|(id, line, portals)| json!({ "entity": id.entity, "brush": id.brush, "line": line, "portals": portals })).collect();
            let written: Vec<_> = self.apply.then(|| output.display().to_string()).into_iter().collect();
            report::print_json(
                &json!({ "sealed": true, "before": before, "after": after, "advice": advice, "ranking": ranking, "written": written }),
            );
            return Ok(Verdict::Fine);
        }
        report::print("The brushes that cause the most portals:");
        for (id, line, portals) in ranking.take(LISTED) {
            report::print(&format!(
                "  {id}, line {}: {}",
                line.unwrap_or_default(),
                counted(portals, "portal")
            ));
        }
        advice.iter().for_each(|own| report::print(&describe(own)));
        report::print(&match advice[..] {
            [] => "\nNothing that was tried makes it better".into(),
            _ => format!("\nIn all: {}", after.gain_over(&before)),
        });
        if self.apply {
            report::print(&format!("Wrote {}", output.display()));
        }
        Ok(Verdict::Fine)
    }
}

fn describe(advice: &Advice) -> String {
    let lines: Vec<String> =
        advice.brushes.iter().take(LISTED).filter_map(|own| Some(own.line?.to_string())).collect();
    match advice.brushes.len() {
        0 => format!("\n{}", advice.message),
        1..=LISTED => format!("\n{}\n  on lines {}", advice.message, lines.join(", ")),
        all => format!(
            "\n{}\n  on lines {}, and {} more (`--json` has all)",
            advice.message,
            lines.join(", "),
            all - LISTED
        ),
    }
}
