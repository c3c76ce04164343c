//! `portalscope check`

use std::path::PathBuf;

use clap::Args;

use super::options::Options;
use super::{Verdict, report};
use crate::problem::{Code, Error, Problem, Severity, counted, rows};

/// Hundreds of notes would push the errors off the screen, so only this many of each kind are shown, unless that
/// kind was asked for.
const NOTES_SHOWN: usize = 3;

#[derive(Args)]
pub struct Check {
    /// A .map, a .bsp or a .pk3
    file: PathBuf,
    /// Report only these codes, and those that start with them
    #[arg(long, value_delimiter = ',', value_name = "CODE", value_parser = code_prefix)]
    only: Vec<String>,
}

fn code_prefix(prefix: &str) -> Result<String, String> {
    let names: Vec<&str> = Code::ALL.iter().map(|code| code.name()).collect();
    if names.iter().any(|name| name.starts_with(prefix)) {
        return Ok(prefix.to_owned());
    }
    Err(format!("the codes are {}", names.join(", ")))
}

impl Check {
    pub fn run(&self, options: &Options) -> Result<Verdict, Error> {
        let is_wanted = |code: &Code| {
            self.only.is_empty() || self.only.iter().any(|prefix| code.name().starts_with(prefix))
        };
        let codes: Vec<Code> = Code::ALL.iter().copied().filter(is_wanted).collect();
        let snapshot = options.compile(&self.file, &options.recipe().with_checks(codes))?;
        let found = snapshot.problems.iter().filter(|problem| is_wanted(&problem.code));
        let (intended, problems): (Vec<&Problem>, Vec<&Problem>) =
            found.partition(|problem| problem.intended);
        if options.json {
            let mut summary = report::summary(&snapshot, &problems);
            summary["intended"] = serde_json::json!(intended);
            report::print_json(&summary)?;
        } else {
            self.list(&problems)?;
            let mut tally = format!("{}: {}", self.file.display(), report::tally(&problems));
            if !intended.is_empty() {
                tally += &format!("; {} marked as intended", intended.len());
            }
            report::print(&tally)?;
        }
        Ok(Verdict::faulty_if(problems.iter().any(|problem| problem.is_error())))
    }

    fn list(&self, problems: &[&Problem]) -> Result<(), Error> {
        let rows = rows(problems.iter().copied());
        for kind in rows.chunk_by(|a, b| a[0].severity == b[0].severity && a[0].code == b[0].code) {
            let Problem { severity, code, .. } = kind[0][0];
            let shown =
                if *severity == Severity::Note && self.only.is_empty() { NOTES_SHOWN } else { kind.len() };
            for row in kind.iter().take(shown) {
                report::print(&report::describe(row))?;
            }
            if kind.len() > shown {
                let more = counted(kind.len() - shown, "more note");
                report::print(&format!("… and {more} like these; `--only {code}` lists them all\n"))?;
            }
        }
        Ok(())
    }
}
