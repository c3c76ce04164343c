//! `portalscope check`

use std::path::PathBuf;

use clap::Args;

use super::{Options, Verdict, Work, report};
use crate::problem::{Code, Fallible, Problem, Severity, counted, rows};

#[derive(Args)]
pub struct Check {
    /// A .map, a .bsp or a .pk3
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
        let checks: Vec<Code> = Code::ALL.iter().copied().filter(|&code| wanted(code)).collect();
        let snapshot = options.compile(&self.file, Work { checks, ..Work::default() })?;
        let found = snapshot.problems.iter().filter(|problem| wanted(problem.code));
        let (intended, problems): (Vec<&Problem>, Vec<&Problem>) =
            found.partition(|problem| problem.intended);
        if options.json {
            let mut summary = report::summary(snapshot, &problems);
            summary["intended"] = serde_json::json!(intended);
            report::print_json(&summary);
        } else {
            self.list(&problems);
            let marked = if intended.is_empty() {
                String::new()
            } else {
                format!("; {} marked as intended", intended.len())
            };
            report::print(&format!("{}: {}{marked}", self.file.display(), report::tally(&problems)));
        }
        Ok(if problems.iter().any(|problem| problem.severity == Severity::Error) {
            Verdict::Faulty
        } else {
            Verdict::Fine
        })
    }

    /// Hundreds of notes would push the errors off the screen, so only the first of each kind are
    /// shown unless that kind was asked for.
    fn list(&self, problems: &[&Problem]) {
        const NOTES_SHOWN: usize = 3;
        for kind in rows(problems.iter().copied())
            .chunk_by(|a, b| (a[0].severity, a[0].code) == (b[0].severity, b[0].code))
        {
            let Problem { severity, code, .. } = kind[0][0];
            let shown =
                if *severity == Severity::Note && self.only.is_empty() { NOTES_SHOWN } else { kind.len() };
            kind.iter().take(shown).for_each(|row| report::print(&report::describe(row)));
            if kind.len() > shown {
                report::print(&format!(
                    "… and {} like these; `--only {code}` lists them all\n",
                    counted(kind.len() - shown, "more note")
                ));
            }
        }
    }
}
