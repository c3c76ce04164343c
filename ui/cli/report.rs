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
    for path in paths {
        print(&format!("Wrote {}", path.display()))?;
    }
    Ok(())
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

/// Formats a row of problems as a compiler's diagnostic, with its source line.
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
            let indent = quote.len() - quote.trim_start().len();
            let marked = AnnotationKind::Primary.span(indent..quote.len());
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
    let related = related_lines(row);
    if !related.is_empty() {
        let label = if row.len() > 1 { "touching" } else { "around it" };
        group = group.element(Level::NOTE.with_name(label).message(related.join(", ")));
    }
    if let Some(fix) = &problem.fix {
        group = group.element(Level::HELP.with_name("fix").message(fix));
    }
    Renderer::styled().render(&[group]) + "\n"
}

/// The other problems of a row, or else the other brushes that its one problem names.
fn related_lines(row: &[&Problem]) -> Vec<String> {
    if let [problem] = row {
        let others = problem.brushes.iter().skip(1);
        return others
            .map(|brush| format!("{} on line {}", brush.id, brush.line.unwrap_or_default()))
            .collect();
    }
    row[1..].iter().map(|other| format!("line {}", other.line.unwrap_or_default())).collect()
}

/// Such as "1 error, 2 warnings".
pub fn tally(problems: &[&Problem]) -> String {
    let mut parts = Vec::new();
    for severity in Severity::ALL {
        let count = problems.iter().filter(|problem| problem.severity == severity).count();
        if count > 0 {
            parts.push(counted(count, severity.name()));
        }
    }
    if parts.is_empty() { "no problems".into() } else { parts.join(", ") }
}
