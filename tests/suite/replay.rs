use egui::Key;
use egui_kittest::kittest::Queryable;
use image::AnimationDecoder;
use portalscope::analysis::replay::{LeafState, Phase, Replay, StepKind};
use portalscope::progress::Progress;
use portalscope::world::Child;

use crate::cli::run;
use crate::draft::*;
use crate::window::{Window, hall};

fn record(draft: &Draft) -> Replay {
    Replay::record(draft.compile().level.clone(), None, &Progress::default()).unwrap()
}

fn state(replay: &Replay, point: Point, done: usize) -> LeafState {
    let pass = replay.pass(done);
    match pass.descent(point.into(), done).last().unwrap() {
        Child::Leaf(leaf) => pass.leaf_state(leaf, done),
        Child::Node(_) => LeafState::Unknown,
    }
}

fn hinted() -> Draft {
    Draft::two_rooms().brush(block_of(
        [-256., 90., 0.],
        [256., 100., 256.],
        one_side(NORTH, "common/hint", SKIP),
    ))
}

#[test]
fn the_steps_come_in_order_with_parents_first_and_end_as_the_compile_does() {
    let mut draft = hinted().brush(detail(block([50., 50., 0.], [60., 60., 9.], WALL)));
    draft.world_keys = "\"_blocksize\" \"200 0 0\"\n".into();
    let listed = run(&draft, "steps maps/test.map --json").json();
    let steps = listed["steps"].as_array().unwrap();
    let mut order: Vec<&str> =
        steps.iter().map(|step| step["by"].as_str().or(step["stage"].as_str()).unwrap()).collect();
    order.dedup();
    let tree = "block hint structural fill portal flood";
    assert_eq!(order.join(" "), format!("{tree} cull {tree} detail vis"));
    for (index, step) in steps.iter().enumerate().filter(|(_, step)| step["parent"].is_number()) {
        let is_parent = |earlier: &serde_json::Value| {
            earlier["node"] == step["parent"] && earlier["rebuild"] == step["rebuild"]
        };
        assert!(steps[..index].iter().any(is_parent), "{step}");
    }
    for step in steps {
        assert_eq!(step["rebuild"], step["text"].as_str().unwrap().starts_with("Rebuild"), "{step}");
    }
    assert_eq!(listed["counts"], run(&draft, "compile maps/test.map --json").json()["counts"]);
}

#[test]
fn a_cut_is_explained_by_its_score_and_its_runners_up() {
    let replay = record(&hinted());
    let expected = "Cut at y = 100, along the hint face of brush 9. It scores 910: +5 for 1 face in the plane, -100 for slicing 20 faces";
    let sentence = replay.sentence(1);
    assert!(sentence.starts_with(expected), "{sentence}");
    assert!(sentence.contains("Next best: "), "{sentence}");
    for split in &replay.passes[0].space.split_scores {
        let scores: Vec<_> = split.candidates.iter().map(|candidate| candidate.score).collect();
        assert!(scores.is_sorted_by(|a, b| a >= b), "{scores:?}");
        for rival in split.candidates.iter().skip(1) {
            assert_ne!(rival.plane, split.candidates[0].plane);
        }
    }
}

#[test]
fn the_flood_spreads_from_the_entity_and_the_outside_is_filled_or_flooded() {
    let near = [-99., 0., 50.];
    let far = [99., 0., 50.];
    let outside = [275., 0., 50.];
    let replay = record(&Draft::two_rooms());
    let states = |replay: &Replay, done| [near, far, outside].map(|point| state(replay, point, done));
    let flood = replay.span(Phase::Flood);
    assert_eq!(states(&replay, replay.span(Phase::Split).end - 1), [LeafState::Unknown; 3]);
    assert_eq!(states(&replay, flood.start), [LeafState::Flooded, LeafState::Air, LeafState::Air]);
    assert_eq!(states(&replay, flood.end - 1), [LeafState::Flooded, LeafState::Flooded, LeafState::Outside]);

    let leaky = record(&Draft::two_rooms().change(EAST, detail));
    let verdict = leaky.span(Phase::Flood).end - 1;
    assert_eq!(states(&leaky, verdict), [LeafState::Flooded; 3]);
    let sentence = leaky.sentence(verdict);
    assert!(sentence.contains("a leak"), "{sentence}");
    assert!(leaky.leak.last().unwrap().x > 256.0, "{:?}", leaky.leak);
    let sentence = leaky.sentence(leaky.span(Phase::Rebuild).start);
    assert!(sentence.contains("plugged"), "{sentence}");
}

#[test]
fn separating_planes_hold_every_line_through_two_portals_and_cells_are_ordered_from_the_eye() {
    let replay = record(&Draft::two_rooms());
    let chain = replay.chain.as_ref().unwrap();
    assert!(replay.steps.iter().any(|step| step.kind == StepKind::Beam(1)));
    // The doorway is 16 deep and 64 wide, so the view widens by 4 for each unit beyond it.
    let is_in_view =
        |y: f64| chain.separators(1).iter().all(|plane| plane.distance([18., y, 50.].into()) > 0.0);
    assert_eq!([-73., -71., 71., 73.].map(is_in_view), [false, true, true, false]);

    let done = replay.steps.len();
    let pass = &replay.passes[1];
    let place = |eye: Point, x: f64| {
        let cell = pass.descent([x, 0., 50.].into(), done).last();
        pass.near_to_far(eye.into(), done).into_iter().position(|other| Some(other) == cell)
    };
    let from_west = [-99., 0., 99.].map(|x| place([-200., 9., 9.], x));
    assert!(from_west.is_sorted(), "{from_west:?}");
    let from_east = [99., 0., -99.].map(|x| place([200., 9., 9.], x));
    assert!(from_east.is_sorted(), "{from_east:?}");
}

#[test]
fn maps_with_nothing_to_flood_still_replay() {
    for draft in [
        Draft::empty(),
        Draft::shell(),
        Draft::empty().point("light", [0.; 3]),
        Draft::shell().point("light", [900.; 3]),
    ] {
        let ran = run(&draft, "steps maps/test.map --from 0");
        assert_eq!(ran.status, 1, "{}", ran.err);
        assert!(ran.out.contains("Vis cannot run"), "{}", ran.out);
    }
}

#[test]
fn steps_are_exported_as_pictures_or_as_one_animation() {
    let draft = Draft::two_rooms();
    let written =
        run(&draft, "steps maps/test.map --from 3 --to 5 -o a.png --json").json()["written"].clone();
    let pictures: Vec<_> = written
        .as_array()
        .unwrap()
        .iter()
        .map(|name| image::open(draft.folder.path().join(name.as_str().unwrap())).unwrap())
        .collect();
    assert_eq!(pictures.len(), 3);
    assert!(pictures[0] != pictures[1], "steps 3 and 4 look the same");
    assert!(pictures[1] != pictures[2], "steps 4 and 5 look the same");
    run(&draft, "steps maps/test.map --from 3 --to 4 -o a.gif");
    let file = std::io::BufReader::new(std::fs::File::open(draft.folder.path().join("a.gif")).unwrap());
    assert_eq!(image::codecs::gif::GifDecoder::new(file).unwrap().into_frames().count(), 2);
    for refused in ["-o maps/test.map", "--from 9 --to 8 -o a.gif"] {
        assert_eq!(run(&draft, &format!("steps maps/test.map {refused}")).status, 2, "{refused}");
    }
}

#[test]
fn each_lesson_has_the_answer_that_its_words_explain() {
    let draft = hall();
    let mut window = Window::open(Some(draft.save()), None);
    window.click("Learn");
    window.click("1. How a BSP");
    for (number, answer) in (1..).zip(["More than 3", "Get out of the map", "More", "1", "Less"]) {
        window.wait_for(&format!("Lesson {number}"));
        while !window.shows("Your guess") {
            window.press(Key::ArrowRight);
        }
        window.click(answer);
        window.press(Key::ArrowRight);
        assert!(window.shows("Right. "), "lesson {number}");
        if number < 5 {
            window.click("Next lesson");
        }
    }
    window.press(Key::F11);
    assert!(!window.shows("Back to the map"));
    assert!(window.shows("Right. "));
    window.press(Key::Escape);
    window.click("Back to the map");
    window.assert_shows("Sealed");
}

#[test]
fn the_open_map_is_replayed_and_a_dropped_point_finds_its_leaf() {
    let draft = hall();
    let mut window = Window::open(Some(draft.save()), None);
    window.press(Key::R);
    window.wait_for("Start, step 0");
    window.click("Step");
    window.press(Key::ArrowRight);
    window.press(Key::Comma);
    assert!(window.shows("Cut, step 1 of"));
    window.click("Play");
    window.wait_for("Cut, step 3 of");
    window.click("Vis");
    let plain = window.0.render().unwrap();
    window.0.get_by_label("Slice").hover();
    window.0.run_steps(3);
    let lit = window.0.render().unwrap();
    for view in ["3D view", "Slice", "Tree"].map(|name| window.0.get_by_label(name).rect()) {
        let mut changed = lit.enumerate_pixels().filter(|&(x, y, pixel)| plain.get_pixel(x, y) != pixel);
        assert!(changed.any(|(x, y, _)| view.contains(egui::pos2(x as f32, y as f32))));
    }
    window.click("Slice");
    window.wait_for("is in the air. That took");
    let draft = draft.change(EAST, detail);
    draft.save();
    window.wait_for("leaks");
    window.click("Flood");
    window.click("Flood");
    window.wait_for("a leak");
}
