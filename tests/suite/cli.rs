//! The command line, run as a process.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::draft::*;

/// The exit status and the output of a finished command.
pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

/// Saves the map, and runs a command line in its game folder.
pub fn run(draft: &Draft, line: &str) -> Ran {
    draft.save();
    run_in(draft.folder.path(), line)
}

pub fn run_in(folder: &Path, line: &str) -> Ran {
    let mut command = Command::new(env!("CARGO_BIN_EXE_portalscope"));
    command
        .args(line.split_whitespace())
        .current_dir(folder)
        .env_remove("DISPLAY")
        .env_remove("WAYLAND_DISPLAY")
        .env("XDG_CONFIG_HOME", folder);
    let output = command.output().unwrap();
    Ran {
        status: output.status.code().unwrap(),
        out: String::from_utf8(output.stdout).unwrap(),
        err: String::from_utf8(output.stderr).unwrap(),
    }
}

fn read(draft: &Draft, name: &str) -> Option<Vec<u8>> {
    std::fs::read(draft.folder.path().join(name)).ok()
}

#[test]
fn compile_writes_a_bsp_and_its_portals() {
    let draft = Draft::two_rooms();
    let ran = run(&draft, "compile maps/test.map --json");
    assert_eq!(ran.status, 0);
    assert_eq!(ran.json()["sealed"], true);
    assert_eq!(ran.json()["counts"]["clusters"], 3);
    assert_eq!(read(&draft, "maps/test.bsp"), Some(draft.compile().bytes()));
    let portals = String::from_utf8(read(&draft, "maps/test.prt").unwrap()).unwrap();
    let lines: Vec<&str> = portals.lines().collect();
    assert_eq!(lines[..3], ["PRT1", "3", "2"]);
    let walls: usize = lines[3].parse().unwrap();
    assert_eq!(lines.len(), 4 + 2 + walls);
    for portal in &lines[4..6] {
        assert!(portal.starts_with("4 "), "{portal}");
        assert!(portal.contains("8 32 96 )"), "{portal}");
    }
}

#[test]
fn a_leak_writes_its_line_and_leaves_the_old_bsp_alone() {
    let draft = Draft::room().change(UP, detail).file("maps/test.bsp", "old");
    assert_eq!(run(&draft, "compile maps/test.map").status, 1);
    assert_eq!(read(&draft, "maps/test.bsp"), Some("old".into()));
    assert_eq!(read(&draft, "maps/test.prt"), None);
    assert!(read(&draft, "maps/test.lin").unwrap().ends_with(b"\n-200 -200 24\n"));

    let mended = Draft { brushes: Draft::room().brushes, ..draft };
    assert_eq!(run(&mended, "compile maps/test.map").status, 0);
    assert_eq!(read(&mended, "maps/test.lin"), None);
}

#[test]
fn output_is_the_same_on_any_number_of_threads() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.map"), include_bytes!("../../sample_maps/maps/courtyard.map"))
        .unwrap();
    let outputs = [1, 2, 7].map(|threads| {
        assert_eq!(run_in(folder.path(), &format!("compile a.map --threads {threads}")).status, 0);
        ["a.bsp", "a.prt"].map(|name| std::fs::read(folder.path().join(name)).unwrap())
    });
    assert!(outputs[0] == outputs[1], "two threads differ from one");
    assert!(outputs[0] == outputs[2], "seven threads differ from one");
}

#[test]
fn check_fails_only_on_errors_that_were_asked_for() {
    let draft = Draft::room().change(UP, detail).point("light", [0., 0., -8.]);
    let ran = run(&draft, "check maps/test.map --json");
    assert_eq!(ran.status, 1);
    assert_eq!(ran.json()["problems"][0]["code"], "leak");
    assert_eq!(ran.json()["problems"][0]["file"], "maps/test.map");
    let ran = run(&draft, "check maps/test.map --json --only entity,syntax");
    assert_eq!(ran.status, 0);
    assert_eq!(ran.json()["problems"].as_array().unwrap().len(), 1);
    assert_eq!(read(&draft, "maps/test.lin"), None);
}

#[test]
fn an_unreadable_map_is_quoted() {
    let draft = Draft::room().change(1, |brush| brush.replacen("( 256", "( nan", 1));
    let line = draft.line_of("nan");
    let ran = run(&draft, "compile maps/test.map");
    assert_eq!(ran.status, 2);
    assert!(ran.err.contains(&format!("maps/test.map:{line}")), "{}", ran.err);
    assert!(ran.err.contains("( nan -256 0 )"), "{}", ran.err);
    assert_eq!(run(&draft, "check maps/test.map --json").json()["problems"][0]["line"], line);
}

#[test]
fn unusable_calls_exit_with_2_and_harm_nothing() {
    let draft = Draft::room();
    let calls = [
        "compile nothing.map",
        "compile maps",
        "compile maps/test.map -o maps/test.map",
        "compile maps/test.map -o nowhere/a.bsp",
        "compile maps/test.map -o scripts",
        "compile maps/test.map --game nowhere",
        "compile maps/test.map --threads 0",
        "check maps/test.map --only nonsense",
        "render maps/test.map -o a.png --size 0x9",
        "render maps/test.map -o a.png --eye=1,2",
        "render maps/test.map -o maps/test.map",
        "nonsense",
        "maps/test.map",
    ];
    for call in calls {
        let ran = run(&draft, call);
        assert_eq!(ran.status, 2, "{call}: {}", ran.err);
        assert!(ran.err.contains("error"), "{call}: {}", ran.err);
        assert!(!ran.err.contains("panic"), "{call}: {}", ran.err);
        assert_eq!(read(&draft, "maps/test.map"), Some(draft.text().into()));
        let ran = run(&draft, &format!("{call} --json"));
        assert_eq!(ran.status, 2, "{call}");
        assert_eq!(ran.json()["problems"][0]["severity"], "error", "{call}");
    }
}

#[test]
fn info_compares_files_and_names_other_games() {
    let draft = Draft::two_rooms().file("other.bsp", b"IBSP\x2f\0\0\0");
    run(&draft, "compile maps/test.map --until bsp -o a.bsp");
    let files = &run(&draft, "info a.bsp maps/test.map --json").json()["files"];
    let count = |file: usize, name: &str| {
        let lumps = files[file]["lumps"].as_array().unwrap();
        lumps.iter().find(|lump| lump["name"] == name).unwrap()["count"].clone()
    };
    assert_eq!(count(0, "entities"), 2);
    assert_eq!(count(0, "brushes"), 9);
    assert_eq!(count(0, "visibility"), 0);
    assert_eq!(count(1, "visibility"), 3);
    assert!(run(&draft, "info a.bsp").out.contains("leaf surfaces"));
    assert!(run(&draft, "info other.bsp").err.contains("Wolfenstein"));
}

#[test]
fn check_honours_what_is_marked_as_intended_through_edits() {
    let draft = Draft::room().change(EAST, |brush| brush.replace(WALL, CAULK));
    let ran = run(&draft, "check maps/test.map --json");
    assert_eq!(ran.status, 1);
    let marks = format!(
        "\u{feff}// why\r\n  {} // on purpose\r\n",
        ran.json()["problems"][0]["mark"].as_str().unwrap()
    );
    let mut draft = draft.file("maps/test.intended", marks).change(EAST, |brush| brush.replace("272", "300"));
    draft.brushes.insert(0, detail(block([0.; 3], [32.; 3], WALL)));
    let ran = run(&draft, "check maps/test.map --json");
    assert_eq!(ran.status, 0);
    assert_eq!(ran.json()["problems"], Value::Array(vec![]));
    assert_eq!(ran.json()["intended"][0]["code"], "caulk-visible");

    let unmarked = draft.change(1 + WEST, |brush| brush.replace(WALL, CAULK));
    assert_eq!(run(&unmarked, "check maps/test.map").status, 1);
}

#[test]
fn path_goes_through_the_doorway() {
    let ran = run(&Draft::two_rooms(), "path maps/test.map --from=-100,200,48 --to=100,200,48");
    assert_eq!(ran.status, 0);
    assert_eq!(ran.out, "-100 200 48\n-8 20 48\n8 20 48\n100 200 48\n");
}

#[test]
fn check_prints_every_note_only_when_asked() {
    let draft = (0..5).fold(Draft::room(), |draft, i| draft.point("light", [f64::from(i), 0., -8.]));
    let printed = |line| run(&draft, line).out.matches("is inside a solid").count();
    assert_eq!(printed("check maps/test.map"), 3);
    assert_eq!(printed("check maps/test.map --only entity"), 5);
    assert!(run(&draft, "check maps/test.map").out.contains("and 2 more notes"));
}

#[test]
fn entities_that_the_game_frees_do_not_count_against_its_limit() {
    let with_many = |class| (0..1100).fold(Draft::room(), |draft, _| draft.point(class, [0., 0., 64.]));
    assert_eq!(run(&with_many("info_null"), "compile maps/test.map").status, 0);
    assert_eq!(run(&with_many("info_notnull"), "compile maps/test.map").status, 1);
}
