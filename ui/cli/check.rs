//! `portalscope check`

use std::path::PathBuf;

use clap::Args;

use super::{Options, Verdict, report};
use crate::problem::{Code, Fallible, Problem, Severity};
use crate::progress::Stage;

#[derive(Args)]
pub struct Check {
    file: PathBuf,
    /// Report only these codes, and those that start with them
    #[arg(long, value_delimiter = ',', value_name = "CODE", value_parser = code_prefix)]
    only: Vec<String>,
}

fn code_prefix(prefix: &str) -> Result<String, String> {
    if Code::ALL.iter().any(|code| code.name().starts_with(prefix)) {
        return Ok(prefix.to_owned());
    }
    Err(format!("the codes are {}", Code::ALL.iter().map(|code| code.name()).collect::<Vec<_>>().join(", ")))
}

impl Check {
    pub fn run(&self, options: &Options) -> Fallible<Verdict> {
        let wanted = |code: Code| {
            self.only.is_empty() || self.only.iter().any(|prefix| code.name().starts_with(prefix))
        };
        let snapshot = options.compile(&self.file, Stage::Bsp)?;
        let problems: Vec<&Problem> =
            snapshot.problems.iter().filter(|problem| wanted(problem.code)).collect();
        if options.json {
            report::print_json(&report::summary(snapshot, &problems));
        } else {
            problems.iter().for_each(|problem| report::print(&report::describe(problem)));
            report::print(&format!("{}: {}", self.file.display(), report::tally(&problems)));
        }
        Ok(if problems.iter().any(|problem| problem.severity == Severity::Error) {
            Verdict::Faulty
        } else {
            Verdict::Fine
        })
    }
}
