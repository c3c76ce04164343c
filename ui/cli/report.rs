//! Results as text and as JSON.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use serde::Serialize;
use serde_json::json;

use crate::pipeline::Snapshot;
use crate::problem::{Error, Problem, Severity, coordinates, counted};
use crate::world::Seal;

pub fn print(text: &str) -> Result<(), Error> {
    let mut out = anstream::stdout();
    to_stdout(writeln!(out, "{text}").and_then(|()| out.flush()))
}

/// Output that is lost is a failure, unless its reader has gone by choice, as `head` does.
pub fn to_stdout(printed: io::Result<()>) -> Result<(), Error> {
    match printed {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::write(Path::new("standard output"), cause))
        }
        _ => Ok(()),
    }
}

/// If this cannot be printed, there is nowhere left to say so.
pub fn print_to_stderr(text: &str) {
    writeln!(anstream::stderr(), "{text}").ok();
}

pub fn print_json(value: &impl Serialize) -> Result<(), Error> {
    print(&serde_json::to_string(value).expect("results have only text keys"))
}

pub fn print_written(paths: &[PathBuf]) -> Result<(), Error> {
    paths.iter().try_for_each(|path| print(&format!("Wrote {}", path.display())))
}

/// The `written` field of a command's JSON.
pub fn written(paths: &[PathBuf]) -> serde_json::Value {
    paths.iter().map(|path| path.display().to_string()).collect()
}

/// The JSON of `compile` and `check`.
pub fn summary(snapshot: &Snapshot, problems: &[&Problem]) -> serde_json::Value {
    json!({
        "sealed": snapshot.geometry.is_sealed(),
        "provisional": snapshot.geometry.seal == Seal::Plugged,
    "counts": snapshot.geometry.counts(),
        "seconds": snapshot.seconds,
        "problems": problems,
    })
}

/// Reports what made a command give up.
pub fn failure(error: &Error, as_json: bool) {
    let problem = error.to_problem();
    let is_printed = as_json && print_json(&json!({ "sealed": false, "problems": [problem] })).is_ok();
    if !is_printed {
        print_to_stderr(&describe(&[&problem]));
    }
}

/// A row of problems as a compiler shows one, with its source line.
pub fn describe(row: &[&Problem]) -> String {
    let problem = row[0];
    let level = match problem.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let mut group = Group::with_title(level.primary_title(&problem.message).id(problem.code.name()));
    match (&problem.file, problem.line, &problem.quote) {
        (Some(file), Some(line), Some(quote)) => {
            let marked = AnnotationKind::Primary.span(quote.len() - quote.trim_start().len()..quote.len());
            group =
                group.element(Snippet::source(quote).path(file).line_start(line as usize).annotation(marked));
        }
        (Some(file), Some(line), None) => group = group.element(Origin::path(file).line(line as usize)),
        (Some(file), None, _) => group = group.element(Origin::path(file)),
        (None, ..) => {}
    }
    if let Some(at) = problem.at {
        group = group.element(Level::NOTE.with_name("at").message(coordinates(at)));
    }
    let others: Vec<String> = match row {
        [_] => problem
            .brushes
            .iter()
            .skip(1)
            .map(|brush| format!("{} on line {}", brush.id, brush.line.unwrap_or_default()))
            .collect(),
        _ => row[1..].iter().map(|other| format!("line {}", other.line.unwrap_or_default())).collect(),
    };
    if !others.is_empty() {
        group = group.element(
            Level::NOTE
                .with_name(if row.len() > 1 { "touching" } else { "around it" })
                .message(others.join(", ")),
        );
    }
    if let Some(fix) = &problem.fix {
        group = group.element(Level::HELP.with_name("fix").message(fix));
    }
    Renderer::styled().render(&[group]) + "\n"
}

/// Such as "1 error, 2 warnings".
pub fn tally(problems: &[&Problem]) -> String {
    let counts = Severity::ALL.map(|severity| {
        (problems.iter().filter(|problem| problem.severity == severity).count(), severity.name())
    });
    let parts: Vec<String> = counts
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, name)| counted(count, name))
        .collect();
    if parts.is_empty() { "no problems".into() } else { parts.join(", ") }
}
