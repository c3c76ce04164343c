use glam::DVec3;
use portalscope::compile::vis::{self, Graph};
use portalscope::formats::bsp::Bsp;
use portalscope::host::driver;
use portalscope::pipeline::{Recipe, TreeRule};
use portalscope::progress::{Cancelled, Progress};
use proptest::prelude::*;

use crate::cli::{run, run_in};
use crate::draft::*;

/// Walls from alternate sides, so that the way through the room is a zigzag.
fn zigzag() -> Draft {
    let walls = [
        ([-136., -256., 0.], [-120., 160., 256.]),
        ([-8., -160., 0.], [8., 256., 256.]),
        ([120., -256., 0.], [136., 160., 256.]),
    ];
    walls.into_iter().fold(Draft::room(), |draft, (min, max)| draft.brush(block(min, max, WALL)))
}

#[test]
fn corners_hide_what_is_round_them() {
    let built = zigzag().compile();
    assert!(built.sees([-200., 200., 64.], [-64., 200., 64.]));
    assert!(!built.sees([-200., -200., 64.], [200., -200., 64.]));
}

#[test]
fn an_antiportal_blocks_vis_and_does_not_seal() {
    let built = Draft::two_rooms()
        .brush(block_of([0., -32., 0.], [4., 32., 96.], one_side(WEST, "common/antiportal", SKIP)))
        .compile();
    assert!(built.is_open([100., 0., 64.]));
    assert!(!built.sees([-100., 0., 64.], [100., 0., 64.]));
}

#[test]
fn a_cancelled_run_stops() {
    let progress = Progress::default();
    progress.cancel();
    assert_eq!(vis::solve(&Graph::of(&zigzag().compile().geometry), &progress), Err(Cancelled));
}

#[test]
fn the_far_plane_hides_what_is_beyond_it() {
    let sees = |keys: &str| {
        let mut draft = Draft::room();
        draft.world_keys = format!("\"_blocksize\" \"64 1024 1024\"\n{keys}");
        let built = draft.compile();
        [-100., 240.].map(|x| built.sees([-240., 64., 64.], [x, 64., 64.]))
    };
    assert_eq!(sees(""), [true, true]);
    assert_eq!(sees("\"_farplanedist\" \"200o\"\n"), [true, false]);
}

#[test]
fn the_vis_command_adds_a_pvs_and_changes_nothing_else() {
    let draft = zigzag();
    let bsp = |name: &str| Bsp::parse(&std::fs::read(draft.folder.path().join(name)).unwrap()).unwrap();
    run(&draft, "compile maps/test.map -o maps/whole.bsp");
    run(&draft, "compile maps/test.map --until bsp");
    assert!(bsp("maps/test.bsp").visibility.is_empty());
    assert_eq!(run(&draft, "vis maps/test.bsp").status, 0);
    let [whole, staged] = ["whole", "test"]
        .map(|name| std::fs::read(draft.folder.path().join(format!("maps/{name}.bsp"))).unwrap());
    assert!(whole == staged, "the two .bsp files differ");
    assert!(!bsp("maps/test.bsp").visibility.is_empty());
}

#[test]
fn the_vis_command_refuses_a_portal_file_that_is_stale_broken_or_missing() {
    let draft = zigzag();
    let other = Draft::two_rooms();
    for draft in [&draft, &other] {
        run(draft, "compile maps/test.map --until bsp");
    }
    let path =
        |draft: &Draft, extension: &str| draft.folder.path().join("maps/test").with_extension(extension);
    let before = std::fs::read(path(&draft, "bsp")).unwrap();
    let portal_file = std::fs::read_to_string(path(&draft, "prt")).unwrap();
    let cases = [
        (Some(std::fs::read_to_string(path(&other, "prt")).unwrap()), "not this .bsp's"),
        (Some(portal_file.replace("-120", "-80")), "not this .bsp's"),
        (Some(portal_file.replacen('(', "( x", 1)), "test.prt:5"),
        (None, "-saveprt"),
    ];
    for (text, message) in cases {
        std::fs::remove_file(path(&draft, "prt")).unwrap();
        if let Some(text) = text {
            std::fs::write(path(&draft, "prt"), text).unwrap();
        }
        let ran = run_in(draft.folder.path(), "vis maps/test.bsp");
        assert_eq!(ran.status, 2, "{message}: {}", ran.err);
        assert!(ran.err.contains(message), "{message}: {}", ran.err);
        assert_eq!(std::fs::read(path(&draft, "bsp")).unwrap(), before);
    }
}

#[test]
fn why_finds_a_sight_line_from_elsewhere_in_the_cluster() {
    let why =
        run(&Draft::two_rooms(), "why maps/test.map --from=-200,200,200 --to=200,200,200 --json").json();
    let [start, end]: [DVec3; 2] = serde_json::from_value(why["sight_line"].clone()).unwrap();
    let in_doorway = |x: f64| {
        let at = start.lerp(end, (x - start.x) / (end.x - start.x));
        at.y.abs() <= 32.0 && at.z <= 96.0
    };
    assert_eq!(why["visible"], true, "{why}");
    assert!(start.x < -8.0, "{start}");
    assert!(end.x > 8.0, "{end}");
    for wall_side in [-8.0, 8.0] {
        assert!(in_doorway(wall_side), "{start} to {end}");
    }
    assert_eq!(why["clusters"].as_array().unwrap().len(), 3);
    assert_eq!(why["beams"].as_array().unwrap().len(), 2);
}

#[test]
fn why_says_where_the_beam_dies() {
    let line = "why maps/test.map --from=-200,-200,64 --to=200,-200,64";
    let why = run(&zigzag(), &format!("{line} --json")).json();
    let missed: Vec<DVec3> = serde_json::from_value(why["missed"].clone()).unwrap();
    assert_eq!(why["visible"], false, "{why}");
    assert!(why["sight_line"].is_null(), "{why}");
    assert!(missed.iter().all(|corner| corner.x > -120.0), "{missed:?}");
    assert!(run(&zigzag(), line).out.contains("dies after"));
}

#[test]
fn the_best_tree_draws_less_and_obeys_hints() {
    // The door is at one end of the wall, so the far halves of the rooms need not see each other.
    let draft = Draft::room()
        .brush(block([-8., -256., 0.], [8., 160., 256.], WALL))
        .brush(block([-8., 224., 0.], [8., 256., 256.], WALL))
        .brush(block_of([-256., -256., 100.], [256., 256., 108.], one_side(UP, "common/hint", SKIP)));
    let built = draft.compile();
    let best = Built(
        driver()
            .compile_level(
                built.level.clone(),
                &Recipe { tree: TreeRule::Best, ..unlit() },
                &Progress::default(),
            )
            .unwrap(),
    );
    let places: Vec<[f64; 3]> = (0..400)
        .map(|i| [f64::from(i % 20) * 25. - 238., f64::from(i / 20) * 25. - 238., 64.])
        .filter(|&place| built.is_open(place))
        .collect();
    let pairs = |built: &Built| {
        places.iter().map(|&from| places.iter().filter(|&&to| built.sees(from, to)).count()).sum::<usize>()
    };
    assert!(pairs(&best) < pairs(&built), "{} {}", pairs(&best), pairs(&built));
    let cluster = |[x, y, _]: [f64; 3], z| best.geometry.cluster_at(DVec3::new(x, y, z)).unwrap();
    assert!(places.iter().all(|&place| cluster(place, 107.) != cluster(place, 109.)));
}

#[test]
fn an_open_map_loses_no_sight_line_where_clusters_share_a_flow() {
    let mut draft = Draft::two_rooms();
    draft.world_keys = "\"_blocksize\" \"28 28 32\"\n".into();
    let built = draft.compile();
    assert!(built.geometry.clusters.len() > 3000);
    let middles: Vec<DVec3> = (0..built.geometry.clusters.len() as u32)
        .step_by(3)
        .map(|cluster| built.geometry.middle_of(cluster))
        .collect();
    for (&a, &b) in middles.iter().flat_map(|a| middles.iter().map(move |b| (a, b))) {
        assert!(built.sees(a.into(), b.into()) || !built.geometry.tree.is_clear(a, b), "{a} to {b}");
    }
    assert!(!built.sees([-30., 240., 240.], [30., 240., 240.]));
}

fn pillar() -> impl Strategy<Value = String> {
    (-200.0..200.0, -200.0..200.0, 10.0..70.0, 0.0..6.3, 3..12u8, 0.0..100.0f64, 120.0..400.0f64).prop_map(
        |(x, y, radius, turn, sides, bottom, top): (f64, f64, f64, f64, _, _, _)| {
            let corner = |i: u8| {
                glam::DVec2::from_angle(turn + f64::from(i) * std::f64::consts::TAU / f64::from(sides))
                    * radius
                    + glam::DVec2::new(x, y)
            };
            prism(
                &(0..sides).map(|i| corner(i).to_array()).collect::<Vec<_>>(),
                [(bottom - 50.0).round(), top.round()],
                WALL,
            )
        },
    )
}

proptest! {
    #![proptest_config(crate::seeded(16))]

    #[test]
    fn no_clear_line_is_lost_on_any_instruction_set(
        pillars in prop::collection::vec(pillar(), 3..12),
        points in prop::collection::vec((-255.0..255.0, -255.0..255.0, 1.0..255.0), 120),
    ) {
        let draft = points
            .iter()
            .fold(Draft::two_rooms(), |draft, &(x, y, z)| draft.point("info_null", [x, y, z - 1.0]));
        let built = pillars.into_iter().fold(draft, Draft::brush).compile();
        let blocked = |a: DVec3, b: DVec3| {
            built.geometry.brushes.iter().any(|brush| {
                let (enters, leaves) = brush.planes().fold((0.0f64, 1.0f64), |(enters, leaves), plane| {
                    let from = plane.distance(a) - 0.2;
                    let to = plane.distance(b) - 0.2;
                    if from > to {
                        (enters.max(from / (from - to)), leaves)
                    } else {
                        (enters, leaves.min(from / (from - to - 1e-12)))
                    }
                });
                enters <= leaves
            })
        };
        let points: Vec<DVec3> = points.into_iter().map(DVec3::from).collect();
        let mut clear = 0;
        for (a, b) in
            points.iter().flat_map(|&a| points.iter().map(move |&b| (a, b))).filter(|&(a, b)| !blocked(a, b))
        {
            prop_assert!(built.sees(a.into(), b.into()), "{a} to {b}");
            clear += 1;
        }
        let pvs = built.pvs.as_deref().unwrap();
        prop_assert!(clear > 500, "only {clear} lines are clear");
        prop_assert!((0..pvs.clusters() as u32).any(|from| pvs.seen_from(from).count() < pvs.clusters()));
        prop_assert_eq!(
            &vis::solve_with(
                fearless_simd::Level::baseline(),
                &Graph::of(&built.geometry),
                &Progress::default()
            )
            .unwrap(),
            pvs
        );
    }
}
