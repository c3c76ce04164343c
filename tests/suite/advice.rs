use egui::Key;
use glam::DVec3;
use portalscope::formats::map::{Changes, Hint};
use portalscope::host::{driver, save_changes};
use portalscope::progress::Progress;

use crate::cli::run;
use crate::draft::*;
use crate::window::{Window, hall};

fn pillar([x, y]: [f64; 2]) -> String {
    prism(&[[x, y - 16.], [x + 16., y], [x, y + 16.], [x - 16., y]], [0., 256.], WALL)
}

/// Brushes 6 to 8 make a U of the room, with the player in one arm and much to draw in the other.
fn corridor() -> Draft {
    let middle = [[-256., -100.], [-100., 0.], [0., 128.]]
        .map(|[from, to]| block([-96., from, 0.], [96., to, 256.], WALL));
    let draft = middle.into_iter().fold(Draft::room(), Draft::brush);
    (0..6).fold(draft, |draft, i| {
        draft.brush(detail(pillar([140. + 16. * f64::from(i), -230. + 30. * f64::from(i)])))
    })
}

#[test]
fn advice_makes_pillars_detail_and_is_measured_on_what_it_writes() {
    let draft = Draft::two_rooms().brush(pillar([-180., -120.])).brush(pillar([150., 30.]));
    let advised = run(&draft, "advise maps/test.map --apply --json").json();
    let mut named: Vec<_> = advised["advice"][0]["brushes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|brush| brush["brush"].as_u64().unwrap())
        .collect();
    named.sort_unstable();
    assert!(named.ends_with(&[9, 10]), "{named:?}");
    let worst = advised["ranking"][0]["brush"].as_u64().unwrap();
    assert!([9, 10].contains(&worst), "{worst}");
    for (figures, map) in [("before", "test"), ("after", "test-advised")] {
        let counts = run(&draft, &format!("compile maps/{map}.map --json")).json()["counts"].clone();
        for name in ["clusters", "portals"] {
            assert_eq!(counts[name], advised[figures][name], "{name} {figures}");
        }
    }
}

#[test]
fn advice_finds_the_hint_that_hides_the_other_arm() {
    let draft = corridor();
    let advised = run(&draft, "advise maps/test.map --apply -o maps/out.map --json").json();
    let [before, after] = ["before", "after"].map(|when| advised[when]["triangles"].as_f64().unwrap());
    assert!(after < before / 2.0, "{advised}");
    let text = std::fs::read(draft.folder.path().join("maps/out.map")).unwrap();
    let sees = |built: Built| built.sees([-200., -200., 50.], [230., -240., 50.]);
    assert!(sees(draft.compile()));
    assert!(!sees(draft.compile_bytes(text).unwrap()));
}

#[test]
fn advice_needs_a_sealed_map_and_never_writes_over_it() {
    assert_eq!(run(&Draft::room(), "advise maps/test.map --apply -o maps/../maps/test.map").status, 2);
    assert_eq!(run(&Draft::room().change(UP, detail), "advise maps/test.map").status, 1);
    assert!(run(&Draft::room(), "advise maps/test.map").out.contains("Nothing that was tried"));
}

#[test]
fn a_save_changes_only_the_flags_and_compiles_as_the_trial_did_however_the_file_is_written() {
    let draft = Draft::two_rooms().brush(detail(pillar([99., 99.])).replace("134217728", "134217729"));
    let hint = Hint {
        normal: DVec3::new(1., 1., 0.).normalize(),
        through: DVec3::X * -128.,
        min: DVec3::splat(-256.),
        max: DVec3::splat(256.),
    };
    let changes =
        Changes { detail: [(world_brush(6), true), (world_brush(9), false)].into(), hints: vec![hint] };
    let plain = draft.text();
    let texts = [
        plain.clone(),
        plain.replace('\n', "\r\n"),
        plain.replace('\n', "\r"),
        plain.replace('\n', " "),
        plain.replace(" 1 1 0 0 0\n", " 1 1 // none\n"),
        plain.replace(" 0 0 0 1 1 ", " [ 1 1 0 0 ] [ 0 1 1 0 ] 0 1 1 "),
    ];
    for text in texts {
        let level = draft.compile_bytes(&text).unwrap().level.clone();
        let tried = driver()
            .compile_level(level.changed(&changes).into(), &bsp_only(), &Progress::default())
            .unwrap();
        let path = draft.folder.path().join("maps/test.map");
        save_changes(&level, &changes, &path).unwrap();
        let new = std::fs::read_to_string(&path).unwrap();
        let saved = draft.compile_bytes(&new).unwrap();
        assert!(
            saved.geometry.to_portal_file() == tried.geometry.to_portal_file(),
            "the portals differ for {new}"
        );
        assert_eq!(saved.codes(), [], "{new}");

        let start = new.find("// brush 10").unwrap();
        let end = new.rfind("common/skip").unwrap();
        let end = end + new[end..].find('}').unwrap() + 1;
        let rest = [&new[..start], new[end..].trim_start()].concat();
        let undone = rest
            .replace(" 134217728 0 0 //", " //")
            .replace("134217728", "0")
            .replace(" 1 1 1 0 0", " 1 1 134217729 0 0");
        assert_eq!(undone, text);
        if text.contains('\r') {
            assert!(!new.replace("\r\n", "").contains('\n'), "{new:?}");
        }
        assert_eq!(new[start..end].contains('['), text.contains('['));
        assert!(
            save_changes(&level, &changes, &path).unwrap_err().to_string().contains("saved the map since")
        );
    }
}

#[test]
fn a_brush_is_tried_as_detail_undone_and_saved_in_the_window() {
    let draft = hall().brush(pillar([-64., 5.]));
    let path = draft.save();
    let mut window = Window::open(Some(path.clone()), None);
    window.click("3D view");
    window.press(Key::I);
    window.wait_for("Leaf faces");
    assert!(window.shows("sees 3 of 3"));
    assert!(window.shows("Make brush 9 structural"));
    window.click("Undo");
    window.wait_for("Make brush 9 detail");
    window.click("Redo");
    window.click("Level");
    window.wait_for("sees 6 of 6");
    assert_eq!(std::fs::read_to_string(&path).unwrap(), draft.text());

    // The editor saves, with another brush in front.
    let mut draft = draft;
    draft.brushes.insert(0, detail(pillar([200., 200.])));
    draft.save();
    window.wait_for("The editor has saved since");
    assert!(!window.shows("Save to the map"));
    window.click("Try them on the new save");
    window.wait_for("sees 6 of 6");
    window.click("Save to the map");
    window.wait_for("sees 6 of 6");
    let saved = std::fs::read_to_string(&path).unwrap();
    assert!(saved.contains(&detail(pillar([-64., 5.]))), "{saved}");
    assert!(saved.contains("common/hint"), "{saved}");
    assert!(!window.shows("not as in the file"));
}

#[test]
fn the_window_finds_advice_and_tries_it() {
    let draft = corridor();
    let mut window = Window::open(Some(draft.save()), None);
    window.press(Key::U);
    window.click("Find advice");
    window.wait_for("Add a");
    window.click("Try it");
    window.wait_for("Less is drawn from here");
}

#[test]
fn a_chosen_brush_stays_chosen_when_the_editor_renumbers_it() {
    let mut draft = Draft::room().brush(pillar([-64., 5.]));
    let mut window = Window::open(Some(draft.save()), None);
    window.press(Key::U);
    window.wait_for("Brush 6:");
    window.click("Brush 6:");
    draft.brushes.insert(0, detail(pillar([200., 200.])));
    draft.save();
    window.wait_for("Make brush 7 detail");
}

#[test]
fn a_map_that_is_read_only_is_not_saved_over() {
    let draft = Draft::two_rooms();
    let built = draft.compile();
    let path = draft.save();
    let mut permissions = path.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(&path, permissions).unwrap();
    let changes = Changes { detail: [(world_brush(6), true)].into(), hints: Vec::new() };
    assert!(save_changes(&built.level, &changes, &path).unwrap_err().to_string().contains("read-only"));
}
