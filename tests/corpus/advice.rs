//! Replays and advice, on real maps.

use std::path::Path;

use portalscope::analysis::replay::{LeafState, Replay};
use portalscope::pipeline::Snapshot;
use portalscope::progress::Progress;
use portalscope::world::{Child, Tree};
use serde_json::Value;

use crate::{
    MAP_COUNT, all_pass, bspcheck, folder, json_of, map, map_names, portalscope, require, shared_json,
};

/// The limits for a restored map, as multiples of the figures of its author's version.
const MAX_PORTAL_RATIO: f64 = 1.5;
const MAX_VISIBLE_PAIR_RATIO: f64 = 1.25;
/// A lightened map draws at most this share of the triangles that it did.
const MAX_TRIANGLE_RATIO: f64 = 0.9;

#[test]
fn the_last_step_of_a_replay_is_the_ordinary_compile() {
    all_pass(&map_names(), MAP_COUNT, |name| {
        let progress = &Progress::default();
        let ordinary = super::compile_by(&super::bsp_only().with_vis(), &map(name));
        let Snapshot { level, geometry, .. } = &ordinary;
        let replay = Replay::record(level.clone(), None, progress).unwrap();
        let done = replay.steps.len();
        let pass = replay.pass(done);

        let nodes =
            |tree: &Tree| tree.nodes.iter().map(|node| (node.plane, node.children)).collect::<Vec<_>>();
        require(nodes(&pass.space.tree) == nodes(&geometry.tree), || format!("{name}: the nodes differ"))?;

        let cells = pass.near_to_far(glam::DVec3::ZERO, done);
        let leaves = geometry.tree.leaves.len();
        require(cells.len() + 1 == leaves, || format!("{name}: {} cells for {leaves} leaves", cells.len()))?;
        for cell in cells {
            let Child::Leaf(leaf) = cell else { return Err(format!("{name}: a cell is not a leaf")) };
            let is_flooded = pass.leaf_state(leaf, done) == LeafState::Flooded;
            let is_cluster = geometry.tree.leaf(leaf).cluster.is_some();
            require(is_flooded == is_cluster, || format!("{name}: leaf {leaf} is flooded in only one"))?;
        }

        let replayed_portals = pass.portals_after(done).map(|portal| &portal.winding);
        let portals = geometry.portals.iter().map(|portal| &portal.winding);
        require(replayed_portals.eq(portals), || format!("{name}: the portals differ"))?;

        let replayed_bsp = portalscope::world::to_bsp(level, &replay.geometry, replay.pvs.as_deref(), None);
        let mut replayed_bytes = Vec::new();
        replayed_bsp.write(&mut replayed_bytes).unwrap();
        let mut bytes = Vec::new();
        ordinary.to_bsp().write(&mut bytes).unwrap();
        require(replayed_bytes == bytes, || format!("{name}: the .bsp files differ"))
    });
}

/// Advises on some text, and compiles the result to `out.bsp`.
fn advised(text: &[u8], folder_out: &Path) -> Value {
    let [input, output] = ["in.map", "out.map"].map(|name| folder_out.join(name));
    std::fs::write(&input, text).unwrap();
    let (_, advice) = json_of(
        portalscope("advise", &input)
            .args(["--apply", "--game"])
            .arg(folder("CORPUS"))
            .arg("-o")
            .arg(&output),
    );
    let (status, compiled) =
        json_of(portalscope("compile", &output).args(["--until", "vis", "--game"]).arg(folder("CORPUS")));
    assert_eq!(status, 0);
    assert_eq!(compiled["counts"]["portals"], advice["after"]["portals"]);
    advice
}

/// Whether advice on a map with no detail flags comes near what its author made of it.
fn is_restored(name: &str) -> bool {
    let out = tempfile::tempdir().unwrap();
    let text = std::fs::read(map(name)).unwrap();
    let advice = advised(String::from_utf8_lossy(&text).replace(" 134217728 ", " 0 ").as_bytes(), out.path());
    let portals = advice["after"]["portals"].as_f64().unwrap()
        / shared_json("reference.json")[name]["portals"].as_f64().unwrap();
    let pairs =
        bspcheck(&out.path().join("out.bsp"), name, &["vis"]).1["visible_pairs_ratio"].as_f64().unwrap();
    println!("{name}: {portals:.2} times the portals, {pairs:.2} times the pairs");
    portals <= MAX_PORTAL_RATIO && pairs <= MAX_VISIBLE_PAIR_RATIO
}

fn is_lightened(name: &str) -> bool {
    let advice = advised(&std::fs::read(map(name)).unwrap(), tempfile::tempdir().unwrap().path());
    let [before, after] = ["before", "after"].map(|when| advice[when]["triangles"].as_f64().unwrap());
    println!("{name}: {before:.0} triangles to {after:.0}");
    after <= MAX_TRIANGLE_RATIO * before
}

#[test]
fn advice_restores_one_map_and_lightens_another() {
    assert!(is_restored("oacmpdm3"));
    assert!(is_lightened("am_mckinleyish"));
}

#[test]
#[ignore = "it takes several minutes"]
fn advice_restores_the_maps_with_most_detail_and_lightens_five() {
    let most_detailed =
        "oacmpctf3 oacmpdm9 oacmpdm7 oacmpdm1 suction oacmpdm2 oa_ctf4ish2 oacmpdm3 oa_dm5v2 oa_bod";
    let restored: Vec<_> = most_detailed.split(' ').filter(|name| is_restored(name)).collect();
    assert!(restored.len() >= 8, "{restored:?}");
    let lightened: Vec<_> = map_names().into_iter().filter(|name| is_lightened(name)).take(5).collect();
    assert_eq!(lightened.len(), 5, "{lightened:?}");
}
