//! Checks against real maps. `docs/testing.md` says how to lay them out.

mod advice;
mod engine;
mod vis;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use glam::{DVec3, UVec2};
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

/// How many real maps the corpus has.
const MAP_COUNT: usize = 40;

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
fn all_pass<T: Sync>(cases: &[T], min_cases: usize, check: impl Fn(&T) -> Result<(), String> + Sync) {
    assert!(cases.len() >= min_cases, "only {} cases were found", cases.len());
    let failures: Vec<String> = cases.par_iter().filter_map(|case| check(case).err()).collect();
    assert!(failures.is_empty(), "{} of {} failed:\n{}", failures.len(), cases.len(), failures.join("\n"));
}

/// One fact of a case in [`all_pass`].
fn require(holds: bool, failure: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(failure()) }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn bsp_only() -> Recipe {
    Recipe::bsp_only(Game::quake3())
}

fn compile_by(recipe: &Recipe, path: &Path) -> Snapshot {
    host::driver().compile(&host::sources(host::map_at(path), &[]), recipe, &Progress::default()).unwrap()
}

fn map_names() -> Vec<String> {
    shared_json("reference.json").as_object().unwrap().keys().cloned().collect()
}

fn faults(code: &str) -> Vec<Value> {
    let all = shared_json("faults.json");
    list(&all).iter().filter(|fault| fault["expect"][0]["code"] == code).cloned().collect()
}

#[test]
fn every_map_seals_and_matches_q3map2_on_one_thread_and_two() {
    /// So many maps may be lit differently from q3map2's result.
    const MAX_LIT_DIFFERENTLY: usize = 2;
    let out = tempfile::tempdir().unwrap();
    let lit_differently = Mutex::new(Vec::new());
    all_pass(&map_names(), MAP_COUNT, |name| {
        let compile = |threads: &str| {
            let bsp = out.path().join(format!("{name}-{threads}.bsp"));
            let (status, _) =
                json_of(portalscope("compile", &map(name)).args(["--threads", threads, "-o"]).arg(&bsp));
            (status == 0).then_some(bsp).ok_or(format!("{name} exits with {status}"))
        };
        let one = compile("1")?;
        let two = compile("2")?;
        let files = |bsp: &Path| {
            ["bsp", "prt"].map(|extension| std::fs::read(bsp.with_extension(extension)).unwrap())
        };
        if files(&one) != files(&two) {
            return Err(format!("{name} differs between one thread and two"));
        }
        if let (1.., figures) = bspcheck(&one, name, &["light"]) {
            lit_differently.lock().unwrap().push(format!("{name}: {figures}"));
        }
        match bspcheck(&one, name, &["geometry", "vis"]) {
            (0, _) => Ok(()),
            (_, figures) => Err(format!("{name}: {figures}")),
        }
    });
    let lit_differently = lit_differently.into_inner().unwrap();
    assert!(lit_differently.len() <= MAX_LIT_DIFFERENTLY, "{}", lit_differently.join("\n"));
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

/// Whether a reported leak has the cause, the place and the brush of a planted one.
fn is_same_leak(reported: &Value, planted: &Value) -> bool {
    /// How far from the planted hole the report may be, in units.
    const MAX_DISTANCE: f64 = 64.0;
    let corners: [f64; 6] = serde_json::from_value(planted["box"].clone()).unwrap();
    let [min, max]: [DVec3; 2] = bytemuck::cast(corners);
    let is_near = Bounds { min, max }.grown(MAX_DISTANCE).contains(point(&reported["at"]));
    let is_planted_brush = |brush: &Value| brush["entity"] == 0 && brush["brush"] == planted["brush"];
    let names_brush = planted["brush"].is_null() || list(&reported["brushes"]).iter().any(is_planted_brush);
    reported["cause"] == planted["cause"] && is_near && names_brush
}

#[test]
fn every_planted_leak_is_found_placed_and_explained() {
    all_pass(&faults("leak"), 133, |fault| {
        let name = &fault["name"];
        let found = check(&fault_map(fault), "leak");
        require(found["sealed"] == false, || format!("{name} is sealed"))?;
        require(found["provisional"] == true, || format!("{name} has no provisional result"))?;
        let leaks = list(&found["problems"]);
        let expected = list(&fault["expect"]);
        let messages: Vec<_> = leaks.iter().map(|leak| &leak["message"]).collect();
        require(leaks.len() == expected.len(), || format!("{name} has {} leaks: {messages:?}", leaks.len()))?;
        for planted in expected {
            let is_found = leaks.iter().any(|leak| is_same_leak(leak, planted));
            require(is_found, || format!("{name}: {planted} is not among {messages:?}"))?;
        }
        Ok(())
    });
}

/// A caulk brush one unit thick, with a polygon through its middle.
fn brush_over(corners: Winding) -> String {
    let normal = corners.fan().map(triangle_normal).sum::<DVec3>().normalize();
    let front = Plane::facing(normal, corners[0]).unwrap();
    let around = corners.edge_planes(normal).chain(corners.bounds().grown(1.0).planes());
    let sides: String = [front, front.flipped()].into_iter().chain(around).map(caulk_side).collect();
    format!("{{\n{sides}}}\n")
}

/// The text of a side that is half a unit in front of a plane.
fn caulk_side(plane: Plane) -> String {
    let (u, v) = plane.normal.any_orthonormal_pair();
    let start = plane.normal * (plane.dist + 0.5);
    let points = [start, start + v * 256.0, start + u * 256.0];
    let points = points.map(|point| format!("( {} {} {} ) ", point.x, point.y, point.z));
    format!("{}common/caulk 0 0 0 1 1\n", points.concat())
}

#[test]
fn brushes_over_the_reported_outlines_seal_each_map() {
    let out = tempfile::tempdir().unwrap();
    let mut holed = faults("leak");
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
        require(check(&plugged, "leak")["sealed"] == true, || format!("{} still leaks", fault["name"]))
    });
}

#[test]
fn every_planted_caulk_face_is_one_that_players_see() {
    all_pass(&faults("caulk-visible"), 38, |fault| {
        let found = check(&fault_map(fault), "caulk-visible");
        let is_planted =
            |problem: &Value| problem["line"] == fault["expect"][0]["line"] && problem["severity"] != "note";
        require(list(&found["problems"]).iter().any(is_planted), || format!("{} is missed", fault["name"]))
    });
}

/// Paints the whole of each blamed side, which does not depend on the search, and looks from its `eye`.
#[test]
fn reported_caulk_shows_from_its_viewpoint() {
    const PAINT: Color = Color::rgb(255, 0, 255);
    /// Of the 4 by 4 pixels in the middle of the picture, this many must be painted.
    const MIN_PAINTED_PIXELS: usize = 4;
    const MAX_UNSEEN_PERCENT: usize = 2;
    let gpu = Gpu::headless().unwrap();
    let progress = Progress::default();
    let mut builder = SceneBuilder::new(gpu.limits(), Overlays::default());
    let target = Target::new(&gpu, UVec2::new(640, 480));
    let mut reported = 0;
    let mut unseen = Vec::new();
    for name in map_names() {
        let snapshot = compile_by(&bsp_only().with_checks([Code::CaulkVisible]), &map(&name));
        let problems: Vec<_> =
            snapshot.problems.iter().filter(|problem| problem.code == Code::CaulkVisible).collect();
        if problems.is_empty() {
            continue;
        }
        let geometry = &snapshot.geometry;
        let mut scene = builder.build(&snapshot);
        builder.load_images(&mut scene, &snapshot, &progress).unwrap();
        for problem in problems {
            let side = problem.culprit.unwrap();
            let mut paint = Sketch::default();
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
            let middle = (0..16).map(|i| picture[(318 + i % 4, 238 + i / 4)]);
            if middle.filter(|pixel| pixel.0 == PAINT.0).count() < MIN_PAINTED_PIXELS {
                unseen.push(format!("{problem}"));
            }
        }
    }
    println!("{} of {reported} show", reported - unseen.len());
    assert!(reported > 100, "only {reported} are reported");
    assert!(unseen.len() * 100 <= reported * MAX_UNSEEN_PERCENT, "{}", unseen.join("\n"));
}
