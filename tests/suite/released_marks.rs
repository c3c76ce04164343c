//! `.intended` files of the first release still mark what they marked.
//!
//! Each file has every `mark` that its map got from that release's `check --json`. Do not write them again.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::cli::run_in;

/// These have nothing left to mark, since their words are now followed.
const OBSOLETE_MARKS: &[&str] = &["unsupported _frame", "unsupported _skin", "unsupported skin"];

fn released_files() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files/released")
}

/// In lower case, since two spellings of one name are now one problem.
fn marks_of(problems: &Value) -> BTreeSet<String> {
    let marks = problems.as_array().unwrap().iter().filter_map(|problem| problem["mark"].as_str());
    marks.map(str::to_lowercase).collect()
}

#[track_caller]
fn assert_every_mark_works(report: &Value, intended: &Path) {
    let text = fs::read_to_string(intended).unwrap();
    let stored: BTreeSet<String> = text
        .lines()
        .filter(|line| !line.starts_with("//") && !OBSOLETE_MARKS.contains(line))
        .map(str::to_lowercase)
        .collect();
    let working = marks_of(&report["intended"]);
    assert_eq!(stored.difference(&working).collect::<Vec<_>>(), Vec::<&String>::new());
    assert_eq!(marks_of(&report["problems"]), BTreeSet::new(), "these are not marked");
}

#[test]
fn every_form_of_mark_works() {
    let folder = released_files().join("marks");
    let report = run_in(&folder, "check maps/marks.map --json").json();
    assert_every_mark_works(&report, &folder.join("maps/marks.intended"));
}

#[test]
fn the_marks_of_shadow_volumes_work() {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("sample_maps");
    let folder = tempfile::tempdir().unwrap();
    let intended = folder.path().join("shadows.intended");
    fs::copy(samples.join("maps/shadows.map"), folder.path().join("shadows.map")).unwrap();
    fs::copy(released_files().join("shadows.intended"), &intended).unwrap();

    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_portalscope"));
    command.args(["check", "shadows.map", "--json", "--game"]).arg(samples).current_dir(folder.path());
    let report = serde_json::from_slice(&command.output().unwrap().stdout).unwrap();
    assert_every_mark_works(&report, &intended);
}
