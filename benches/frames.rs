//! Times frames beside ioquake3 on the same rasteriser, the CPU's share of one with every overlay on,
//! and choosing levels of detail.
//!
//! `SHARED=path/to/shared CORPUS=path/to/baseoa cargo bench --bench frames [-- MAP…]`

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use glam::{DVec3, UVec2};
use portalscope::assets::sample_files;
use portalscope::game::Game;
use portalscope::host;
use portalscope::pipeline::{Recipe, Snapshot};
use portalscope::problem::Code;
use portalscope::progress::Progress;
use portalscope::scene::Camera;
use portalscope::ui::render::{DrawCounts, Extras, Gpu, Overlay, Scene, SceneBuilder, Target, View, draw};
use portalscope::world::Moment;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SIZE: UVec2 = UVec2::new(1280, 720);
/// Each figure is the median of this many frames.
const FRAMES: usize = 40;
const MAX_SPAWN_POINTS: usize = 12;
/// The side of the square that the bushes stand in, in map units.
const FIELD_SIDE: u32 = 4000;
/// Archives, and a map in each.
const MAPS: [(&str, &str); 8] = [
    ("pak1-maps", "oa_dm1"),
    ("pak1-maps", "kaos2"),
    ("pak1-maps", "oa_shouse"),
    ("pak1-maps", "wrackdm17"),
    ("pak1-maps", "islanddm"),
    ("z_oacmp-volume1-v3", "oacmpdm4"),
    ("z_oacmp-volume1-v3", "oacmpdm10"),
    ("z_oacmp-volume1-v3", "oacmpctf3"),
];

fn main() -> Result<()> {
    let folder = |name| {
        std::env::var_os(name).map(PathBuf::from).ok_or(format!("{name} is not set: see docs/testing.md"))
    };
    let engine = folder("SHARED")?.join("tools/engine-shot");
    let game = folder("CORPUS")?;
    let gpu = Gpu::headless()?;
    let scratch = tempfile::tempdir()?;
    let target = Target::new(&gpu, SIZE);

    let (snapshot, scene) = load(&gpu, &game.join("maps/oacmpctf3.map"))?;
    let mut worst_cpu_ms = 0.0;
    for camera in cameras(&snapshot).take(MAX_SPAWN_POINTS) {
        let view = View { overlays: Overlay::ALL.into_iter().collect(), ..View::new(&camera, &target) };
        worst_cpu_ms = time_frames(&gpu, &target, &scene, view).cpu_ms.max(worst_cpu_ms);
    }
    println!("oacmpctf3 with every overlay: {worst_cpu_ms:.2} ms of CPU a frame, at the worst spawn point");

    for side in [10, 100] {
        levels_of_detail(&gpu, &target, scratch.path(), side)?;
    }

    println!("\n{:<12}{:>9}{:>13}{:>8}", "map", "ours ms", "ioquake3 ms", "ratio");
    let chosen: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for (pk3, name) in MAPS {
        if !chosen.is_empty() && !chosen.iter().any(|chosen| chosen == name) {
            continue;
        }
        let (snapshot, scene) = load(&gpu, &game.join(format!("{pk3}.pk3/maps/{name}.bsp")))?;
        let bsp = scratch.path().join("map.bsp");
        std::fs::write(&bsp, &snapshot.level.file.bytes)?;
        let camera = cameras(&snapshot).next().ok_or("the map has no spawn point")?;
        let ours = time_frames(&gpu, &target, &scene, View::new(&camera, &target)).total_ms;
        let theirs = engine_frame(&engine, &bsp, camera)?;
        println!("{name:<12}{ours:>9.1}{theirs:>13.1}{:>7.2}x", theirs / ours);
    }
    Ok(())
}

/// A square of the sample's bushes, seen from one corner.
fn levels_of_detail(gpu: &Gpu, target: &Target, folder: &Path, side: u32) -> Result<()> {
    let bush = |index: u32| {
        let x = index % side * FIELD_SIDE / side;
        let y = index / side * FIELD_SIDE / side;
        format!(
            "{{\n\"classname\" \"misc_model\"\n\"model\" \"models/garden/bush.glb\"\n\"origin\" \"{x} {y} 0\"\n}}\n"
        )
    };
    for (name, bytes) in sample_files() {
        host::write_file(&folder.join(name), bytes)?;
    }
    let bushes: String = (0..side * side).map(bush).collect();
    let map = format!("{{\n\"classname\" \"worldspawn\"\n}}\n{bushes}");
    let path = folder.join("maps/bushes.map");
    host::write_file(&path, map.as_bytes())?;
    let (snapshot, scene) = load(gpu, &path)?;
    let view =
        View::new(&Camera::looking(DVec3::new(-100.0, -100.0, 200.0), DVec3::new(900.0, 900.0, 0.0)), target);
    let mut choosing_ms = Vec::new();
    for _ in 0..FRAMES {
        let start = Instant::now();
        std::hint::black_box(scene.lod.choose(&snapshot.geometry, &view.vantage, view.moment));
        choosing_ms.push(milliseconds_since(start));
    }
    let choosing = median(choosing_ms);
    let cpu = time_frames(gpu, target, &scene, view).cpu_ms;
    let DrawCounts { calls, surfaces, .. } = draw(gpu, target, &scene, &view, Extras::default());
    println!(
        "{} containers: {choosing:.3} ms to choose levels, {cpu:.2} ms of CPU a frame, {surfaces} surfaces in {calls} calls",
        side * side
    );
    Ok(())
}

fn load(gpu: &Gpu, path: &Path) -> Result<(Snapshot, Scene)> {
    let progress = Progress::default();
    let recipe = Recipe::bsp_only(Game::quake3()).with_checks(Code::ALL).with_vis();
    let snapshot = host::driver().compile(&host::sources(host::map_at(path), &[]), &recipe, &progress)?;
    let mut builder = SceneBuilder::new(gpu.limits(), Overlay::ALL.into_iter().collect());
    let mut scene = builder.build(&snapshot);
    builder.load_images(&mut scene, &snapshot, &progress).ok();
    Ok((snapshot, scene))
}

/// A camera at each spawn point, looking toward the middle of the map.
fn cameras(snapshot: &Snapshot) -> impl Iterator<Item = Camera> {
    let middle = snapshot.geometry.bounds().center() + 1.0;
    snapshot.geometry.spawn_eyes().map(move |eye| Camera::looking(eye + DVec3::Z * 8.0, middle.with_z(eye.z)))
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn milliseconds_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1000.0
}

struct FrameTime {
    /// Until the frame is submitted.
    cpu_ms: f64,
    /// Until it is drawn.
    total_ms: f64,
}

fn time_frames(gpu: &Gpu, target: &Target, scene: &Scene, view: View) -> FrameTime {
    let mut cpu_ms = Vec::new();
    let mut total_ms = Vec::new();
    for frame in 0..FRAMES {
        let view = View { moment: Moment::at(frame as f64 / 60.0), ..view };
        let start = Instant::now();
        draw(gpu, target, scene, &view, Extras::default());
        cpu_ms.push(milliseconds_since(start));
        gpu.wait_until_idle().expect("the frame is drawn");
        total_ms.push(milliseconds_since(start));
    }
    FrameTime { cpu_ms: median(cpu_ms), total_ms: median(total_ms) }
}

/// The milliseconds that the engine's clock gives its renderer, front end and back.
fn engine_frame(engine: &Path, bsp: &Path, camera: Camera) -> Result<f64> {
    let [eye, look] =
        [camera.eye, camera.eye + camera.forward() * 100.0].map(|at| format!("{},{},{}", at.x, at.y, at.z));
    // The engine quits before the picture is taken, and so the end of its log is printed.
    let log = Command::new(engine)
        .arg(bsp)
        .args(["-o", "unused.jpg", &format!("--eye={eye}"), &format!("--look={look}")])
        .args(["--size", &format!("{}x{}", SIZE.x, SIZE.y)])
        .args(["--run", "com_maxfps 0; r_finish 1; com_speeds 1; wait 160; quit"])
        .output()?
        .stderr;
    let number = |line: &str, name| line.split_once(name)?.1.split_whitespace().next()?.parse::<f64>().ok();
    let frames: Vec<f64> = String::from_utf8_lossy(&log)
        .lines()
        .filter_map(|line| Some(number(line, "rf:")? + number(line, "bk:")?))
        .collect();
    if frames.is_empty() { Err("the engine printed no frame times".into()) } else { Ok(median(frames)) }
}
