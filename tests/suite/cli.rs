use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::draft::*;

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
    assert_eq!(
        (ran.status, &ran.json()["sealed"], &ran.json()["counts"]["clusters"]),
        (0, &true.into(), &3.into())
    );
    assert_eq!(read(&draft, "maps/test.bsp"), Some(draft.compile().bytes()));
    let portals = String::from_utf8(read(&draft, "maps/test.prt").unwrap()).unwrap();
    let lines: Vec<&str> = portals.lines().collect();
    assert_eq!(
        (&lines[..3], lines.len()),
        (&["PRT1", "3", "2"][..], 4 + 2 + lines[3].parse::<usize>().unwrap())
    );
    assert!(lines[4..6].iter().all(|line| line.starts_with("4 ") && line.contains("8 32 96 )")), "{portals}");
}

#[test]
fn a_leak_writes_its_line_and_leaves_the_old_bsp_alone() {
    let draft = Draft::room().change(UP, detail).file("maps/test.bsp", "old");
    assert_eq!(run(&draft, "compile maps/test.map").status, 1);
    assert_eq!((read(&draft, "maps/test.bsp"), read(&draft, "maps/test.prt")), (Some("old".into()), None));
    assert!(read(&draft, "maps/test.lin").unwrap().ends_with(b"\n-200 -200 24\n"));

    let mended = Draft { brushes: Draft::room().brushes, ..draft };
    assert_eq!((run(&mended, "compile maps/test.map").status, read(&mended, "maps/test.lin")), (0, None));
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
    assert!(outputs[0] == outputs[1] && outputs[0] == outputs[2]);
}

#[test]
fn check_fails_only_on_errors_that_were_asked_for() {
    let draft = Draft::room().change(UP, detail).point("light", [0., 0., -8.]);
    let ran = run(&draft, "check maps/test.map --json");
    assert_eq!(
        (ran.status, &ran.json()["problems"][0]["code"], &ran.json()["problems"][0]["file"]),
        (1, &"leak".into(), &"maps/test.map".into())
    );
    let ran = run(&draft, "check maps/test.map --json --only entity,syntax");
    assert_eq!((ran.status, ran.json()["problems"].as_array().unwrap().len()), (0, 1));
    assert_eq!(read(&draft, "maps/test.lin"), None);
}

#[test]
fn an_unreadable_map_is_quoted() {
    let draft = Draft::room().change(1, |brush| brush.replacen("( 256", "( nan", 1));
    let (ran, line) = (run(&draft, "compile maps/test.map"), draft.line_of("nan"));
    assert!(
        ran.status == 2
            && ran.err.contains(&format!("maps/test.map:{line}"))
            && ran.err.contains("( nan -256 0 )"),
        "{}",
        ran.err
    );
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
        assert!(
            ran.status == 2 && ran.err.contains("error") && !ran.err.contains("panic"),
            "{call}: {}",
            ran.err
        );
        assert_eq!(read(&draft, "maps/test.map"), Some(draft.text().into()));
        let ran = run(&draft, &format!("{call} --json"));
        assert_eq!((ran.status, &ran.json()["problems"][0]["severity"]), (2, &"error".into()), "{call}");
    }
}

#[test]
fn info_compares_files_and_names_other_games() {
    let draft = Draft::two_rooms().file("other.bsp", b"IBSP\x2f\0\0\0");
    run(&draft, "compile maps/test.map --until bsp -o a.bsp");
    let files = &run(&draft, "info a.bsp maps/test.map --json").json()["files"];
    let count = |file: usize, lump: usize| files[file]["lumps"][lump]["count"].as_u64().unwrap();
    assert_eq!([count(0, 0), count(0, 8), count(0, 16), count(1, 16)], [2, 9, 0, 3]);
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
    assert_eq!(
        (ran.status, &ran.json()["problems"], &ran.json()["intended"][0]["code"]),
        (0, &Value::Array(vec![]), &"caulk-visible".into())
    );
    assert_eq!(
        run(&draft.change(1 + WEST, |brush| brush.replace(WALL, CAULK)), "check maps/test.map").status,
        1
    );
}

#[test]
fn path_goes_through_the_doorway() {
    let ran = run(&Draft::two_rooms(), "path maps/test.map --from=-100,200,48 --to=100,200,48");
    assert_eq!((ran.status, ran.out.as_str()), (0, "-100 200 48\n-8 20 48\n8 20 48\n100 200 48\n"));
}

#[test]
fn check_prints_every_note_only_when_asked() {
    let draft = (0..5).fold(Draft::room(), |draft, i| draft.point("light", [f64::from(i), 0., -8.]));
    let printed = |line| run(&draft, line).out.matches("is inside a solid").count();
    assert_eq!([printed("check maps/test.map"), printed("check maps/test.map --only entity")], [3, 5]);
    assert!(run(&draft, "check maps/test.map").out.contains("and 2 more notes"));
}
