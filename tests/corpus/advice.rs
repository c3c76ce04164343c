//! Replays and advice, on real maps.

use std::path::Path;

use portalscope::analysis::replay::{LeafState, Replay};
use portalscope::assets::MapFile;
use portalscope::pipeline::Snapshot;
use portalscope::progress::Progress;
use portalscope::world::Child;
use serde_json::Value;

use crate::{all_pass, bspcheck, folder, json_of, map, map_names, portalscope, shared_json};

#[test]
fn the_last_step_of_a_replay_is_the_ordinary_compile() {
    all_pass(&map_names(), 40, |name| {
        let progress = &Progress::default();
        let ordinary = super::compile_by(&super::bsp_only().with_vis(), &map(name));
        let Snapshot { level, geometry, .. } = &ordinary;
        let replay = Replay::record(level.clone(), None, progress).unwrap();
        let (done, pass) = (replay.steps.len(), replay.pass(replay.steps.len()));
        let cells = pass.near_to_far(glam::DVec3::ZERO, done);
        let is_alike = |cell: &Child| matches!(*cell, Child::Leaf(leaf) if (pass.leaf_state(leaf, done) == LeafState::Flooded) == geometry.tree.leaf(leaf).cluster.is_some());
        let nodes = |tree: &portalscope::world::Tree| {
            tree.nodes.iter().map(|node| (node.plane, node.children)).collect::<Vec<_>>()
        };
        let mut files = [Vec::new(), Vec::new()];
        ordinary.to_bsp().write(&mut files[0]).unwrap();
        portalscope::world::to_bsp(level, &replay.geometry, replay.pvs.as_deref(), None)
            .write(&mut files[1])
            .unwrap();
        let checks = [
            nodes(&pass.space.tree) == nodes(&geometry.tree),
            cells.len() + 1 == geometry.tree.leaves.len() && cells.iter().all(is_alike),
            pass.portals_after(done)
                .map(|own| &own.winding)
                .eq(geometry.portals.iter().map(|own| &own.winding)),
            files[0] == files[1],
        ];
        (checks == [true; 4]).then_some(()).ok_or(format!("{name}: {checks:?}"))
    });
}

/// Advises on some text, and compiles the result to `out.bsp`.
fn advised(text: &[u8], folder_out: &Path) -> Value {
    let [given, taken] = ["in.map", "out.map"].map(|name| folder_out.join(name));
    std::fs::write(&given, text).unwrap();
    let (_, advice) = json_of(
        portalscope("advise", &given).args(["--apply", "--game"]).arg(folder("CORPUS")).arg("-o").arg(&taken),
    );
    let (status, compiled) =
        json_of(portalscope("compile", &taken).args(["--until", "vis", "--game"]).arg(folder("CORPUS")));
    assert!(status == 0 && compiled["counts"]["portals"] == advice["after"]["portals"]);
    advice
}

/// Whether advice on a map with no detail flags comes near what its author made of it.
fn is_restored(name: &str) -> bool {
    let (out, text) = (tempfile::tempdir().unwrap(), std::fs::read(map(name)).unwrap());
    let advice = advised(String::from_utf8_lossy(&text).replace(" 134217728 ", " 0 ").as_bytes(), out.path());
    let portals = advice["after"]["portals"].as_f64().unwrap()
        / shared_json("reference.json")[name]["portals"].as_f64().unwrap();
    let pairs =
        bspcheck(&out.path().join("out.bsp"), name, &["vis"]).1["visible_pairs_ratio"].as_f64().unwrap();
    println!("{name}: {portals:.2} times the portals, {pairs:.2} times the pairs");
    portals <= 1.5 && pairs <= 1.25
}

fn is_lightened(name: &str) -> bool {
    let advice = advised(&std::fs::read(map(name)).unwrap(), tempfile::tempdir().unwrap().path());
    let [before, after] = ["before", "after"].map(|when| advice[when]["triangles"].as_f64().unwrap());
    println!("{name}: {before:.0} triangles to {after:.0}");
    after <= 0.9 * before
}

#[test]
fn advice_restores_one_map_and_lightens_another() {
    assert!(is_restored("oacmpdm3") && is_lightened("am_mckinleyish"));
}

#[test]
#[ignore = "it takes several minutes"]
fn advice_restores_the_maps_with_most_detail_and_lightens_five() {
    let most = "oacmpctf3 oacmpdm9 oacmpdm7 oacmpdm1 suction oacmpdm2 oa_ctf4ish2 oacmpdm3 oa_dm5v2 oa_bod";
    assert!(most.split(' ').filter(|name| is_restored(name)).count() >= 8);
    assert!(map_names().iter().filter(|name| is_lightened(name)).nth(4).is_some());
}
