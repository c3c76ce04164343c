//! Checks against real maps. `docs/testing.md` says how to lay them out.

mod advice;
mod engine;
mod vis;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use glam::{DVec3, UVec2};
use portalscope::assets::MapFile;
use portalscope::game::Game;
use portalscope::geometry::{Bounds, Plane, Winding, triangle_normal};
use portalscope::host;
use portalscope::pipeline::{Recipe, Snapshot};
use portalscope::problem::Code;
use portalscope::progress::Progress;
use portalscope::scene::Camera;
use portalscope::ui::render::{
    Color, Extras, Gpu, Overlays, Pattern, SceneBuilder, Sketch, Target, View, draw, outline_of,
};
use portalscope::world::Moment;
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

fn probes(name: &str) -> PathBuf {
    folder("SHARED").join(format!("corpus/probes/{name}.json.gz"))
}

fn bspcheck(bsp: &Path, name: &str, groups: &[&str]) -> (i32, Value) {
    let tool = folder("SHARED").join("tools/bspcheck");
    json_of(Command::new("python3").arg("-B").arg(tool).arg("check").arg(bsp).arg(probes(name)).args(groups))
}

/// Tries every case, and then fails with all that went wrong.
fn all_pass<T: Sync>(cases: &[T], least: usize, check: impl Fn(&T) -> Result<(), String> + Sync) {
    assert!(cases.len() >= least, "only {} cases were found", cases.len());
    let failures: Vec<String> = cases.par_iter().filter_map(|case| check(case).err()).collect();
    assert!(failures.is_empty(), "{} of {} failed:\n{}", failures.len(), cases.len(), failures.join("\n"));
}

fn bsp_only() -> Recipe {
    Recipe::bsp_only(Game::quake3())
}

fn compile_by(recipe: &Recipe, path: &std::path::Path) -> Snapshot {
    host::driver().compile(&host::sources(host::map_at(path), &[]), recipe, &Progress::default()).unwrap()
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
    let (out, lit_otherwise) = (tempfile::tempdir().unwrap(), std::sync::Mutex::new(Vec::new()));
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
        if let (1.., figures) = bspcheck(&one, name, &["light"]) {
            lit_otherwise.lock().unwrap().push(format!("{name}: {figures}"));
        }
        match bspcheck(&one, name, &["geometry", "vis"]) {
            (0, _) => Ok(()),
            (_, figures) => Err(format!("{name}: {figures}")),
        }
    });
    let lit_otherwise = lit_otherwise.into_inner().unwrap();
    assert!(lit_otherwise.len() <= 2, "{}", lit_otherwise.join("\n"));
}

fn point(value: &Value) -> DVec3 {
    serde_json::from_value(value.clone()).unwrap()
}

fn check(map: &Path, only: &str) -> Value {
    json_of(portalscope("check", map).args(["--only", only, "--game"]).arg(folder("CORPUS"))).1
}

fn fault_map(fault: &Value) -> PathBuf {
    map(&format!("faults/{}", fault["name"].as_str().unwrap()))
}

#[test]
fn every_planted_leak_is_found_placed_and_explained() {
    all_pass(&faults("leak"), 133, |fault| {
        let found = check(&fault_map(fault), "leak");
        let (leaks, expected) = (found["problems"].as_array().unwrap(), fault["expect"].as_array().unwrap());
        let is_found = |wanted: &Value| {
            let [min, max]: [DVec3; 2] =
                bytemuck::cast(serde_json::from_value::<[f64; 6]>(wanted["box"].clone()).unwrap());
            leaks.iter().any(|leak| {
                let names = |brush: &Value| brush["entity"] == 0 && brush["brush"] == wanted["brush"];
                let is_named =
                    wanted["brush"].is_null() || leak["brushes"].as_array().unwrap().iter().any(names);
                leak["cause"] == wanted["cause"]
                    && Bounds { min, max }.grown(64.0).contains(point(&leak["at"]))
                    && is_named
            })
        };
        let is_right = found["sealed"] == false
            && found["provisional"] == true
            && leaks.len() == expected.len()
            && expected.iter().all(is_found);
        is_right.then_some(()).ok_or(format!(
            "{}: {:?}",
            fault["name"],
            leaks.iter().map(|leak| &leak["message"]).collect::<Vec<_>>()
        ))
    });
}

/// A caulk brush one unit thick, astride a polygon.
fn brush_over(corners: Winding) -> String {
    let normal = corners.fan().map(triangle_normal).sum::<DVec3>().normalize();
    let front = Plane::facing(normal, corners[0]).unwrap();
    let around = corners.edge_planes(normal).chain(corners.bounds().grown(1.0).planes());
    let sides = [front, front.flipped()].into_iter().chain(around).map(|plane| {
        let ((u, v), on) = (plane.normal.any_orthonormal_pair(), plane.normal * (plane.dist + 0.5));
        let points = [on, on + v * 256.0, on + u * 256.0]
            .map(|point| format!("( {} {} {} ) ", point.x, point.y, point.z));
        format!("{}common/caulk 0 0 0 1 1\n", points.concat())
    });
    format!("{{\n{}}}\n", sides.collect::<String>())
}

#[test]
fn brushes_over_the_reported_outlines_seal_each_map() {
    let (out, mut holed) = (tempfile::tempdir().unwrap(), faults("leak"));
    holed.retain(|fault| fault["expect"][0]["cause"] != "entity-outside");
    all_pass(&holed, 114, |fault| {
        let found = check(&fault_map(fault), "leak");
        let outlines =
            found["problems"].as_array().unwrap().iter().flat_map(|leak| leak["outline"].as_array().unwrap());
        let plugs: String = outlines
            .map(|polygon| brush_over(polygon.as_array().unwrap().iter().map(point).collect()))
            .collect();
        let plugged = out.path().join(fault_map(fault).file_name().unwrap());
        let group = format!("\n{{\n\"classname\" \"func_group\"\n{plugs}}}\n");
        std::fs::write(&plugged, [std::fs::read(fault_map(fault)).unwrap(), group.into()].concat()).unwrap();
        (check(&plugged, "leak")["sealed"] == true)
            .then_some(())
            .ok_or(format!("{} still leaks", fault["name"]))
    });
}

#[test]
fn every_planted_caulk_face_is_one_that_players_see() {
    all_pass(&faults("caulk-visible"), 38, |fault| {
        let found = check(&fault_map(fault), "caulk-visible");
        let is_it =
            |problem: &Value| problem["line"] == fault["expect"][0]["line"] && problem["severity"] != "note";
        found["problems"]
            .as_array()
            .unwrap()
            .iter()
            .any(is_it)
            .then_some(())
            .ok_or(format!("{} is missed", fault["name"]))
    });
}

/// Paints the whole of each blamed side, which owes nothing to the search, and looks from its `eye`.
#[test]
fn reported_caulk_shows_from_its_viewpoint() {
    const PAINT: Color = Color::rgb(255, 0, 255);
    let (gpu, progress) = (Gpu::headless().unwrap(), Progress::default());
    let (mut builder, target) =
        (SceneBuilder::new(gpu.limits(), Overlays::default()), Target::new(&gpu, UVec2::new(640, 480)));
    let (mut reported, mut unseen) = (0, Vec::new());
    for name in map_names() {
        let snapshot = compile_by(&bsp_only().with_checks([Code::CaulkVisible]), &map(&name));
        let problems: Vec<_> =
            snapshot.problems.iter().filter(|problem| problem.code == Code::CaulkVisible).collect();
        if problems.is_empty() {
            continue;
        }
        let (mut scene, geometry) = (builder.build(&snapshot), &snapshot.geometry);
        builder.load_images(&mut scene, &snapshot, &progress).unwrap();
        for problem in problems {
            let (side, mut paint) = (problem.culprit.unwrap(), Sketch::default());
            paint.attach_to(geometry, geometry.model_of(side));
            paint.tint(&outline_of(geometry, side)[0], PAINT, Pattern::Plain);
            let camera = Camera::looking(problem.eye.unwrap(), problem.at.unwrap());
            let view = View { moment: Moment::of(problem), ..View::new(&camera, &target) };
            draw(
                &gpu,
                &target,
                &scene,
                &view,
                Extras { highlight: Some(&paint.finish()), ..Extras::default() },
            );
            let picture = target.read(&gpu).unwrap();
            reported += 1;
            if (0..16).filter(|i| picture[(318 + i % 4, 238 + i / 4)].0 == PAINT.0).count() < 4 {
                unseen.push(format!("{problem}"));
            }
        }
    }
    println!("{} of {reported} show", reported - unseen.len());
    assert!(reported > 100 && unseen.len() * 50 <= reported, "{}", unseen.join("\n"));
}
