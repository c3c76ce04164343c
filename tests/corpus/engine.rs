//! The maps that OpenArena ships, and ioquake3's pictures of them.

use std::path::{Path, PathBuf};
use std::process::Command;

use glam::DVec3;
use image::imageops::thumbnail;
use portalscope::assets::{MapFile, maps_in};
use portalscope::game::has_extension;
use portalscope::geometry::rotation;
use portalscope::progress::Progress;

use crate::{all_pass, folder, json_of, portalscope};

/// Each as a path into its archive.
fn shipped() -> Vec<PathBuf> {
    let files = std::fs::read_dir(folder("CORPUS")).unwrap().map(|entry| entry.unwrap().path());
    let maps =
        files.flat_map(|pk3| maps_in(&pk3).unwrap_or_default().into_iter().map(move |map| pk3.join(map)));
    let mut maps: Vec<PathBuf> = maps.filter(|map| has_extension(map, "bsp")).collect();
    maps.sort();
    maps
}

#[test]
fn every_shipped_map_opens_with_its_portals() {
    all_pass(&shipped(), 100, |map| match json_of(portalscope("check", map).args(["--only", "syntax"])) {
        (0, found)
            if found["counts"]["triangles"] != 0
                && (found["counts"]["portals"] != 0 || found["counts"]["clusters"] == 1) =>
        {
            Ok(())
        }
        (_, found) => Err(format!("{}: {found}", map.display())),
    });
}

/// The mean difference between two pictures in grey at 80 by 60, out of 255.
fn difference(pictures: [&Path; 2]) -> f64 {
    let [a, b] = pictures.map(|path| thumbnail(&image::open(path).unwrap().into_luma8(), 80, 60));
    a.iter().zip(b.iter()).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / 4800.0
}

#[test]
fn pictures_from_spawn_points_are_the_engine_s() {
    let out = tempfile::tempdir().unwrap();
    let [bsp, ours, theirs] = ["map.bsp", "ours.png", "theirs.jpg"].map(|name| out.path().join(name));
    // The engine does not have the archive of sources, whose shaders would replace the game's.
    let game = folder("CORPUS").join("pak0.pk3").canonicalize().unwrap().parent().unwrap().to_owned();
    let mut views = Vec::new();
    for map in shipped().into_iter().step_by(5) {
        let snapshot = super::compile_by(&super::bsp_only(), &map);
        std::fs::write(&bsp, &snapshot.level.file.bytes).unwrap();
        for spawn in snapshot.geometry.entities.iter().filter(|entity| entity.keys.class.is_spawn()).take(3) {
            // The game spawns players 9 units up, and the engine lifts a camera that is lower.
            let eye = spawn.keys.origin + DVec3::Z * 35.0;
            let look = eye + rotation(spawn.keys.angles) * DVec3::X * 100.0;
            let camera = [("eye", eye), ("look", look)]
                .map(|(name, at)| format!("--{name}={},{},{}", at.x, at.y, at.z));
            let mut engine = Command::new(folder("SHARED").join("tools/engine-shot"));
            let engine =
                engine.env("PYTHONDONTWRITEBYTECODE", "1").arg(&bsp).args(&camera).arg("-o").arg(&theirs);
            assert!(engine.output().unwrap().status.success(), "{engine:?}");
            let mut render = portalscope("render", &bsp);
            json_of(
                render.args(&camera).args(["--size", "640x480", "--game"]).arg(&game).arg("-o").arg(&ours),
            );
            views.push((difference([&ours, &theirs]), format!("{} {camera:?}", map.display())));
        }
    }
    views.sort_by(|a, b| b.0.total_cmp(&a.0));
    let far = views.iter().filter(|(difference, _)| *difference > 5.0).count();
    println!(
        "{far} of {} differ by more than 5; the median is {:.2}; the worst: {:#?}",
        views.len(),
        views[views.len() / 2].0,
        &views[..5]
    );
    assert!(views.len() >= 60 && far * 20 <= views.len());
}
