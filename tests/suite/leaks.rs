use glam::DVec3;
use portalscope::geometry::Bounds;
use portalscope::problem::{Cause, Code, Problem};
use portalscope::world::{Seal, length_of};
use proptest::prelude::*;

use crate::draft::*;

/// The room with an opening 128 wide and 128 high in its east wall, which is now brushes 1 and 6 to 8.
fn with_opening() -> Draft {
    let wall = |y0, y1, z0, z1| block([256., y0, z0], [272., y1, z1], WALL);
    Draft::room()
        .change(EAST, |_| wall(-256., -64., 0., 256.))
        .brush(wall(64., 256., 0., 256.))
        .brush(wall(-64., 64., 0., 64.))
        .brush(wall(-64., 64., 192., 256.))
}

fn filling(shader: &str) -> String {
    block([256., -64., 64.], [272., 64., 192.], shader)
}

fn hole(leak: &Problem) -> Bounds {
    leak.outline.iter().map(|polygon| polygon.bounds()).collect()
}

#[test]
fn each_cause_is_told_with_its_culprit_and_size() {
    let cases = [
        (with_opening(), Cause::Gap, "brush"),
        (with_opening().brush(detail(filling(WALL))), Cause::Detail, "Brush 9 is detail"),
        (with_opening().brush(filling(WALL).replacen(WALL, GLASS, 1)), Cause::Translucent, "`test/glass`"),
        (with_opening().brush(filling("common/clip")), Cause::Gap, "brush"),
        (
            with_opening().script("textures/a { surfaceparm water { map $whiteimage } }").brush(filling("a")),
            Cause::Translucent,
            "`a`",
        ),
        (
            with_opening().brush(sheet([250., -64., 64.], [0., 0., 128.], [0., 128., 0.], WALL)),
            Cause::Patch,
            "Patch 9",
        ),
        (with_opening().entity("func_door", &[], &[filling(WALL)]), Cause::BrushEntity, "func_door"),
    ];
    for (draft, cause, words) in cases {
        let built = draft.compile();
        let leak = built.only(Code::Leak);
        assert_eq!(leak.cause, Some(cause), "{leak}");
        assert_eq!(leak.area, Some(128. * 128.), "{leak}");
        assert_eq!(built.geometry.seal, Seal::Plugged, "{leak}");
        assert!(leak.message.contains(words), "{leak}");
        assert!(leak.message.contains("128 by 128 units"), "{leak}");
        assert!(leak.fix.is_some(), "{leak}");
        assert!((256.0..=272.0).contains(&leak.at.unwrap().x), "{leak:?}");
        assert!(built.is_open(leak.eye.unwrap().into()), "{leak:?}");
    }
}

#[test]
fn an_entity_in_the_void_is_blamed_and_the_map_is_not() {
    for place in [[280., 0., 128.], [0., 0., -40.], [9000., 0., 0.]] {
        let draft = Draft::room().point("light", place);
        let built = draft.compile();
        let leak = built.only(Code::Leak);
        assert_eq!(leak.cause, Some(Cause::EntityOutside));
        assert_eq!(leak.at, Some(place.into()));
        assert_eq!(leak.line, Some(draft.line_of("\"light\"") - 1));
        assert_eq!(built.geometry.clusters.len(), 1);
        assert!(leak.path.len() > 1, "{:?}", leak.path);
    }
}

#[test]
fn all_leaks_are_found_in_one_run() {
    let draft = with_opening()
        .change(UP, detail)
        .change(WEST, |_| block([-272., -256., 1.], [-256., 256., 256.], WALL))
        .point("light", [0., 400., 0.]);
    let built = draft.compile();
    let found: Vec<_> = built.leaks().map(|leak| (leak.cause.unwrap(), leak.area)).collect();
    assert_eq!(
        found,
        [
            (Cause::Detail, Some(512. * 512.)),
            (Cause::Gap, Some(128. * 128.)),
            (Cause::Gap, Some(512.)),
            (Cause::EntityOutside, None)
        ]
    );
    let crack = built.leaks().nth(2).unwrap();
    let mut brushes = [crack.brushes[0].id, crack.brushes[1].id];
    brushes.sort();
    assert_eq!(brushes[0], world_brush(WEST), "{crack:?}");
}

#[test]
fn a_wall_is_blamed_rather_than_the_narrower_doorway_before_it() {
    let built = Draft::two_rooms().change(EAST, detail).compile();
    let leak = built.only(Code::Leak);
    assert_eq!(leak.brushes[0].id, world_brush(EAST));
    assert_eq!(hole(leak).min.x, 256.);
    assert_eq!(built.geometry.clusters.len(), 3);
    assert!(built.sees([-100., 0., 48.], [100., 0., 48.]));
    assert!(!built.is_open([400., 0., 64.]));
}

#[test]
fn a_missing_wall_is_the_hole_however_few_entities_there_are() {
    let clutter = (0..4).map(|i| {
        let x = -230. + f64::from(i % 2) * 50.;
        let y = -230. + f64::from(i / 2) * 50.;
        detail(block([x, y, 0.], [x + 10., y + 10., 48.], WALL))
    });
    let built = clutter.fold(Draft::room().change(UP, |_| String::new()), Draft::brush).compile();
    let leak = built.only(Code::Leak);
    assert_eq!(leak.cause, Some(Cause::Gap));
    assert_eq!(leak.area, Some(512. * 512.));
    assert_eq!(hole(leak).min.z, 256.);
}

#[test]
fn trim_over_a_crack_is_not_blamed_for_it() {
    let cracked = Draft::room().change(EAST, |_| block([256., -256., 1.], [272., 256., 256.], WALL));
    let built = cracked.brush(detail(block([240., -256., 0.], [256., 256., 16.], WALL))).compile();
    let leak = built.only(Code::Leak);
    assert_eq!(leak.cause, Some(Cause::Gap));
    assert_eq!(leak.area, Some(512.));
}

#[test]
fn the_path_is_taut_and_stays_out_of_walls() {
    let built =
        Draft::two_rooms().change(EAST, |_| block([256., -256., 0.], [272., 250., 256.], WALL)).compile();
    let leak = built.only(Code::Leak);
    let start = DVec3::new(-200., -200., 24.);
    let at = leak.at.unwrap();
    let to_hole = &leak.path[..=leak.path.iter().position(|&point| point == at).unwrap()];
    assert_eq!(leak.path[0], start);
    assert!(leak.path[leak.path.len() - 1].max_element() > 272.0, "{:?}", leak.path);
    assert!(length_of(to_hole) < start.distance(at) * 1.02, "{to_hole:?}");
    for leg in leak.path.windows(2) {
        assert!(
            built.geometry.brushes.iter().all(|wall| wall.span_of(leg[0], leg[1], -0.01).is_none()),
            "{leg:?}"
        );
    }
}

proptest! {
    #![proptest_config(crate::seeded(40))]

    #[test]
    fn any_wall_dragged_short_is_one_gap_that_names_it(wall in 0..6usize, edge in 0..4usize, short in prop_oneof![0.5..4.0f64, 4.0..200.0f64]) {
        let axis = wall / 2;
        let mut low = [-256., -256., 0.];
        let mut high = [256., 256., 256.];
        if wall % 2 == 0 {
            high[axis] = low[axis];
            low[axis] -= 16.;
        } else {
            low[axis] = high[axis];
            high[axis] += 16.;
        }
        let along = (axis + 1 + edge / 2) % 3;
        if edge % 2 == 0 { low[along] += short } else { high[along] -= short }
        let built = Draft::shell().point("light", [0., 0., 128.]).change(wall, |_| block(low, high, WALL)).compile();
        let leak = built.only(Code::Leak);
        let length = [512., 512., 256.][3 - axis - along];
        prop_assert_eq!(leak.cause, Some(Cause::Gap));
        prop_assert!((leak.area.unwrap() - short * length).abs() < 1.0, "{leak}");
        prop_assert_eq!(built.geometry.seal, Seal::Plugged);
        prop_assert!(leak.brushes.iter().any(|brush| brush.id == world_brush(wall)), "{leak:?}");
    }
}

#[test]
fn a_door_that_stands_in_a_missing_wall_is_no_second_leak() {
    let built = with_opening()
        .entity("func_door", &[], &[block([256., -64., 64.], [272., -32., 128.], WALL)])
        .compile();
    let leak = built.only(Code::Leak);
    assert_eq!(leak.cause, Some(Cause::Gap));
    assert_eq!(leak.area, Some(128. * 128.));
}

#[test]
fn a_nook_of_the_void_is_not_taken_for_a_room() {
    let walls = [
        ([272., -256., 0.], [600., 256., 16.]),
        ([272., -256., 240.], [600., 256., 256.]),
        ([272., -256., 16.], [600., -240., 240.]),
        ([600., -256., 0.], [616., 256., 256.]),
    ];
    let nook =
        |draft| walls.into_iter().fold(draft, |draft: Draft, (min, max)| draft.brush(block(min, max, WALL)));
    assert_eq!(nook(with_opening()).compile().only(Code::Leak).area, Some(128. * 128.));
    assert_eq!(
        nook(Draft::room()).point("light", [400., 0., 128.]).compile().only(Code::Leak).cause,
        Some(Cause::EntityOutside)
    );
}

#[test]
fn a_missing_wall_is_the_hole_even_beyond_a_doorway_in_an_empty_room() {
    let built = Draft::two_rooms().change(EAST, |_| String::new()).compile();
    let leak = built.only(Code::Leak);
    assert_eq!(leak.area, Some(512. * 256.));
    assert_eq!(hole(leak).min.x, 256.);
}
