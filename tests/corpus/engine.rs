//! The maps that OpenArena ships, and ioquake3's pictures of them.

use std::path::{Path, PathBuf};
use std::process::Command;

use glam::DVec3;
use image::imageops::thumbnail;
use portalscope::assets::maps_in;
use portalscope::game::has_extension;
use portalscope::geometry::rotation;
use portalscope::host;

use crate::{all_pass, folder, json_of, portalscope, require};

/// Pictures are compared in grey at this size, which hides differences of filtering.
const THUMBNAIL_WIDTH: u32 = 80;
const THUMBNAIL_HEIGHT: u32 = 60;
/// Pictures with a greater mean difference, out of 255, do not match.
const MAX_DIFFERENCE: f64 = 5.0;
const MAX_MISMATCHED_PERCENT: usize = 5;
/// Above a spawn point, in units. The game spawns players 9 units up, and the engine lifts a lower camera.
const EYE_HEIGHT: f64 = 35.0;

/// The compiled maps of the game, each as a path into its archive.
fn shipped() -> Vec<PathBuf> {
    let mut maps = Vec::new();
    for entry in std::fs::read_dir(folder("CORPUS")).unwrap() {
        let pk3 = entry.unwrap().path();
        let entries = maps_in(&pk3, &host::disk()).unwrap_or_default();
        maps.extend(entries.iter().map(|entry| pk3.join(entry)));
    }
    maps.retain(|map| has_extension(map, "bsp"));
    maps.sort();
    maps
}

#[test]
fn every_shipped_map_opens_with_its_portals() {
    all_pass(&shipped(), 100, |map| {
        let name = map.display();
        let (status, found) = json_of(portalscope("check", map).args(["--only", "syntax"]));
        require(status == 0, || format!("{name} exits with {status}: {found}"))?;
        let counts = &found["counts"];
        require(counts["triangles"] != 0, || format!("{name} has no triangles: {counts}"))?;
        require(counts["portals"] != 0 || counts["clusters"] == 1, || {
            format!("{name} has no portals: {counts}")
        })
    });
}

/// The mean difference between two pictures, out of 255.
fn difference(pictures: [&Path; 2]) -> f64 {
    let grey = pictures.map(|path| image::open(path).unwrap().into_luma8());
    let [a, b] = grey.map(|picture| thumbnail(&picture, THUMBNAIL_WIDTH, THUMBNAIL_HEIGHT));
    let total: f64 = a.iter().zip(b.iter()).map(|(a, b)| f64::from(a.abs_diff(*b))).sum();
    total / f64::from(THUMBNAIL_WIDTH * THUMBNAIL_HEIGHT)
}

/// Draws a view with both programs, into the folder of the `.bsp`, and returns their [`difference`].
fn compare_view(bsp: &Path, camera: &[String], game: &Path) -> f64 {
    let theirs = bsp.with_file_name("theirs.jpg");
    let mut engine = Command::new(folder("SHARED").join("tools/engine-shot"));
    engine.env("PYTHONDONTWRITEBYTECODE", "1").arg(bsp).args(camera).arg("-o").arg(&theirs);
    assert!(engine.output().unwrap().status.success(), "{engine:?}");

    let ours = bsp.with_file_name("ours.png");
    let mut render = portalscope("render", bsp);
    json_of(render.args(camera).args(["--size", "640x480", "--game"]).arg(game).arg("-o").arg(&ours));
    difference([&ours, &theirs])
}

#[test]
fn pictures_from_spawn_points_are_the_engine_s() {
    let out = tempfile::tempdir().unwrap();
    let bsp = out.path().join("map.bsp");
    // The engine does not have the archive of sources, whose shaders would replace the game's.
    let game = folder("CORPUS").join("pak0.pk3").canonicalize().unwrap().parent().unwrap().to_owned();
    let mut views = Vec::new();
    for map in shipped().into_iter().step_by(5) {
        let snapshot = super::compile_by(&super::bsp_only(), &map);
        std::fs::write(&bsp, &snapshot.level.file.bytes).unwrap();
        for spawn in snapshot.geometry.entities.iter().filter(|entity| entity.keys.class.is_spawn()).take(3) {
            let eye = spawn.keys.origin + DVec3::Z * EYE_HEIGHT;
            let look = eye + rotation(spawn.keys.angles) * DVec3::X * 100.0;
            let camera = [("eye", eye), ("look", look)]
                .map(|(name, at)| format!("--{name}={},{},{}", at.x, at.y, at.z));
            views.push((compare_view(&bsp, &camera, &game), format!("{} {camera:?}", map.display())));
        }
    }
    views.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    let total = views.len();
    assert!(total >= 60, "only {total} views");
    let mismatched = views.iter().filter(|(difference, _)| *difference > MAX_DIFFERENCE).count();
    let (median, _) = views[total / 2];
    println!(
        "{mismatched} of {total} differ by more than {MAX_DIFFERENCE}; the median is {median:.2}; the worst: {:#?}",
        &views[..5]
    );
    assert!(mismatched * 100 <= total * MAX_MISMATCHED_PERCENT, "{mismatched} of {total} differ");
}
