//! Where brush entities are at each time.

use glam::DVec3;
use portalscope::world::Moment;

use crate::draft::*;

/// Where the point (32, 0, 64) of a brush entity is at some times. Its origin is 64 above that.
#[track_caller]
fn assert_positions(draft: Draft, class: &str, keys: &[(&str, &str)], positions: &[(f64, Point)]) {
    let brushes = [
        block([-31., -31., 65.], [31., 31., 127.], WALL),
        block([-4., -4., 124.], [4., 4., 132.], "common/origin"),
    ];
    let built = draft.entity(class, keys, &brushes).compile();
    for &(time, wanted) in positions {
        let found =
            built.geometry.models[1].placement(Moment::at(time)).transform_point3(DVec3::new(32., 0., -64.));
        assert!(found.abs_diff_eq(wanted.into(), 0.01), "{class} at {time} s: {found} is not {wanted:?}");
    }
}

#[test]
fn bobbing_follows_a_sine() {
    assert_positions(
        Draft::room(),
        "func_bobbing",
        &[],
        &[(0., [32., 0., 64.]), (1., [32., 0., 96.]), (3., [32., 0., 32.])],
    );
    let keys = [("spawnflags", "1"), ("height", "10"), ("speed", "8"), ("phase", "0.25")];
    assert_positions(Draft::room(), "func_bobbing", &keys, &[(0., [22., 0., 64.]), (4., [42., 0., 64.])]);
}

#[test]
fn rotation_is_about_the_flagged_axis() {
    for (flags, position) in [("0", [0., 32., 64.]), ("4", [32., 64., 128.]), ("8", [-64., 0., 96.])] {
        assert_positions(Draft::room(), "func_rotating", &[("spawnflags", flags)], &[(0.9, position)]);
    }
}

#[test]
fn a_pendulum_s_length_sets_its_period() {
    let quarter = std::f64::consts::FRAC_PI_2 / (800.0f64 / (3.0 * 64.0)).sqrt();
    assert_positions(
        Draft::room(),
        "func_pendulum",
        &[("speed", "90")],
        &[(quarter, [32., 64., 128.]), (2. * quarter, [32., 0., 64.])],
    );
}

#[test]
fn a_train_waits_and_changes_speed_at_corners() {
    let draft = Draft::room()
        .entity("path_corner", &[("origin", "0 100 128"), ("targetname", "a"), ("target", "b")], &[])
        .entity(
            "path_corner",
            &[("origin", "0 200 128"), ("targetname", "b"), ("target", "a"), ("wait", "2"), ("speed", "50")],
            &[],
        );
    let positions =
        [(0., 100.), (0.5, 150.), (2.9, 200.), (4., 150.), (5., 100.)].map(|(time, y)| (time, [32., y, 64.]));
    assert_positions(draft, "func_train", &[("target", "a")], &positions);
}

#[test]
fn doors_start_shut_and_lifts_start_lowered() {
    assert_positions(
        Draft::room(),
        "func_door",
        &[("angle", "90")],
        &[(0., [32., 0., 64.]), (2., [32., 56., 64.]), (3.5, [32., 0., 64.])],
    );
    assert_positions(
        Draft::room(),
        "func_door",
        &[("angle", "-1"), ("spawnflags", "1")],
        &[(0., [32., 0., 120.]), (2., [32., 0., 64.])],
    );
    assert_positions(
        Draft::room(),
        "func_plat",
        &[("height", "50")],
        &[(0., [32., 0., 14.]), (1.125, [32., 0., 39.]), (2., [32., 0., 64.])],
    );
}
