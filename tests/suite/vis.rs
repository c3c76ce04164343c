use glam::DVec3;
use portalscope::compile::vis::{self, Graph};
use portalscope::progress::{Cancelled, Progress};
use proptest::prelude::*;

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
    assert!(built.is_open([100., 0., 64.]) && !built.sees([-100., 0., 64.], [100., 0., 64.]));
}

#[test]
fn a_cancelled_run_stops() {
    let progress = Progress::default();
    progress.cancel();
    assert_eq!(vis::solve(&Graph::of(&zigzag().compile().world), &progress), Err(Cancelled));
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
        let draft = points.iter().fold(Draft::two_rooms(), |draft, &(x, y, z)| draft.point("info_null", [x, y, z - 1.0]));
        let built = pillars.into_iter().fold(draft, Draft::brush).compile();
        let blocked = |a: DVec3, b: DVec3| built.world.brushes.iter().any(|brush| {
            let (enters, leaves) = brush.planes().fold((0.0f64, 1.0f64), |(enters, leaves), plane| {
                let (from, to) = (plane.distance(a) - 0.2, plane.distance(b) - 0.2);
                if from > to { (enters.max(from / (from - to)), leaves) } else { (enters, leaves.min(from / (from - to - 1e-12))) }
            });
            enters <= leaves
        });
        let points: Vec<DVec3> = points.into_iter().map(DVec3::from).collect();
        let mut clear = 0;
        for (a, b) in points.iter().flat_map(|&a| points.iter().map(move |&b| (a, b))).filter(|&(a, b)| !blocked(a, b)) {
            prop_assert!(built.sees(a.into(), b.into()), "{a} to {b}");
            clear += 1;
        }
        let pvs = built.pvs.as_deref().unwrap();
        prop_assert!(clear > 500 && (0..pvs.clusters() as u32).any(|from| pvs.seen_from(from).count() < pvs.clusters()));
        prop_assert_eq!(&vis::solve_with(fearless_simd::Level::baseline(), &Graph::of(&built.world), &Progress::default()).unwrap(), pvs);
    }
}
