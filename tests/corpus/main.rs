//! Checks against real maps. `docs/testing.md` says how to lay them out.

use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;
use serde_json::Value;

fn folder(variable: &str) -> PathBuf {
    std::env::var_os(variable)
        .unwrap_or_else(|| panic!("{variable} must name a folder: see docs/testing.md"))
        .into()
}

fn shared_json(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(folder("SHARED").join("corpus").join(name)).unwrap()).unwrap()
}

fn map(name: &str) -> PathBuf {
    folder("CORPUS").join(format!("maps/{name}.map"))
}

/// The exit status, and what was printed.
fn json_of(command: &mut Command) -> (i32, Value) {
    let output = command.output().unwrap();
    let json = serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)));
    (output.status.code().unwrap(), json)
}

fn portalscope(command: &str, map: &Path) -> Command {
    let mut program = Command::new(env!("CARGO_BIN_EXE_portalscope"));
    program.arg(command).arg(map).arg("--json");
    program
}

/// Tries every case, and then fails with all that went wrong.
fn all_pass<T: Sync>(cases: &[T], least: usize, check: impl Fn(&T) -> Result<(), String> + Sync) {
    assert!(cases.len() >= least, "only {} cases were found", cases.len());
    let failures: Vec<String> = cases.par_iter().filter_map(|case| check(case).err()).collect();
    assert!(failures.is_empty(), "{} of {} failed:\n{}", failures.len(), cases.len(), failures.join("\n"));
}

fn map_names() -> Vec<String> {
    shared_json("reference.json").as_object().unwrap().keys().cloned().collect()
}

fn faults(code: &str) -> Vec<Value> {
    shared_json("faults.json")
        .as_array()
        .unwrap()
        .iter()
        .filter(|fault| fault["expect"][0]["code"] == code)
        .cloned()
        .collect()
}

#[test]
fn every_map_seals_and_matches_q3map2_on_one_thread_and_two() {
    let out = tempfile::tempdir().unwrap();
    all_pass(&map_names(), 40, |name| {
        let [one, two] = ["1", "2"].map(|threads| {
            let bsp = out.path().join(format!("{name}-{threads}.bsp"));
            let (status, _) =
                json_of(portalscope("compile", &map(name)).args(["--threads", threads, "-o"]).arg(&bsp));
            (status == 0).then_some(bsp).ok_or(format!("{name} exits with {status}"))
        });
        let (one, two) = (one?, two?);
        let files = |bsp: &Path| {
            ["bsp", "prt"].map(|extension| std::fs::read(bsp.with_extension(extension)).unwrap())
        };
        if files(&one) != files(&two) {
            return Err(format!("{name} differs between one thread and two"));
        }
        let probes = folder("SHARED").join(format!("corpus/probes/{name}.json.gz"));
        let mut bspcheck = Command::new("python3");
        match json_of(
            bspcheck
                .arg("-B")
                .arg(folder("SHARED").join("tools/bspcheck"))
                .arg("check")
                .args([one, probes])
                .args(["geometry", "vis"]),
        ) {
            (0, _) => Ok(()),
            (_, figures) => Err(format!("{name}: {figures}")),
        }
    });
}

#[test]
fn every_planted_leak_leaks() {
    all_pass(&faults("leak"), 133, |fault| {
        let name = fault["name"].as_str().unwrap();
        let (status, found) =
            json_of(portalscope("check", &map(&format!("faults/{name}"))).args(["--only", "leak"]));
        (status == 1 && found["sealed"] == false).then_some(()).ok_or(format!("{name} does not leak"))
    });
}
