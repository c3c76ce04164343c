//! What the window stores between runs.

use std::path::{Path, PathBuf};

use egui::Key;
use glam::DVec3;
use portalscope::assets::{MapFile, SAMPLES};
use portalscope::compile::light::Quality;
use portalscope::scene::Camera;
use portalscope::ui::app::Settings;
use portalscope::ui::render::Overlay;

use crate::draft::*;
use crate::window::{Window, hall};

/// As version 0.1.0 wrote it, with no field at its default.
const RELEASED: &str = include_str!("../files/released/settings.json");

fn stored(path: &Path) -> serde_json::Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn camera(eye: [f64; 3], yaw: f64, pitch: f64, scale: f64) -> Camera {
    Camera { eye: DVec3::from(eye), yaw, pitch, scale }
}

fn assert_has_released_values(settings: &Settings) {
    assert_eq!(settings.file_error, None);
    let arena = Path::new("/games/baseoa/maps/arena.map");
    let packed = Path::new("/games/baseoa/pak1.pk3/maps/ctf.bsp");
    let recent: Vec<&Path> = settings.recent.iter().map(|recent| recent.path.as_path()).collect();
    assert_eq!(recent, [arena, packed]);
    assert_eq!(
        settings.camera(&portalscope::host::map_at(arena)),
        Some(camera([128.0, -64.5, 32.0], 1.5, -0.25, 0.5))
    );
    assert_eq!(
        settings.camera(&portalscope::host::map_at(packed)),
        Some(camera([-16.0, 8.0, 4.0], -0.75, 0.5, 0.25))
    );
    assert_eq!(settings.games, [PathBuf::from("/games/baseoa"), PathBuf::from("/games/my mod")]);
    assert!(settings.brighten);
    assert!(settings.best_tree());
    assert!(settings.fullbright);
    assert_eq!(settings.light, Quality { samples: 3, bounces: 2 });
    // The file names every overlay that the release had.
    assert_eq!(settings.overlays().iter().count(), 15);
    assert!(settings.overlays().has(Overlay::Wireframe));
    assert_eq!(
        settings.bookmarks(&portalscope::host::map_at(arena)),
        [camera([8.0, 16.0, 24.0], 0.5, 0.125, 0.75), camera([-512.0, 64.5, 96.0], 3.0, -0.5, 0.5)]
    );
    let leaky = SAMPLES.iter().find(|sample| sample.name == "leaky").unwrap();
    assert_eq!(settings.bookmarks(&MapFile::Sample(leaky)), [camera([1.0, 2.0, 3.0], -2.0, 0.25, 0.25)]);
}

#[test]
fn settings_of_the_released_version_open_whole_and_are_saved_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("settings.json");
    std::fs::write(&path, RELEASED).unwrap();
    let mut settings = Settings::load(Some(path.clone()));
    assert_has_released_values(&settings);

    settings.save();
    assert_has_released_values(&Settings::load(Some(path.clone())));
    let saved = stored(&path);
    let released: serde_json::Map<String, serde_json::Value> = serde_json::from_str(RELEASED).unwrap();
    for (key, value) in &released {
        assert_eq!(&saved[key], value, "{key}");
    }
}

#[test]
fn options_from_the_command_line_hold_for_one_run() {
    let draft = hall().change(DOWN, |brush| brush.replace(WALL, "other"));
    let game = Draft::empty().script("textures/other { { map $whiteimage } }");
    let path = draft.folder.path().join("settings.json");
    let mut settings = Settings::load(Some(path.clone()));
    settings.use_best_tree_for_this_run();
    let mut window = Window::open_with(Some(draft.save()), vec![game.folder.path().into()], settings);
    window.assert_shows("No problems");
    // The vis switches are on show only because Best tree is on.
    window.assert_shows("Best tree");
    window.press(Key::Num1);
    assert_eq!(stored(&path)["best_tree"], false);
    assert_eq!(stored(&path)["games"], serde_json::json!([]));

    // The first click switches it off, and the second makes it the user's choice.
    window.click("Best tree");
    assert_eq!(stored(&path)["best_tree"], false);
    window.click("Best tree");
    assert_eq!(stored(&path)["best_tree"], true);
}

#[test]
fn game_folders_overlays_and_the_camera_are_remembered() {
    let draft = hall().change(DOWN, |brush| brush.replace(WALL, "other"));
    let game = Draft::empty().script("textures/other { { map $whiteimage } }");
    let draft = draft.file("settings.json", r#"{ "from_a_later_release": 7 }"#);
    let map = draft.save();
    let settings = draft.folder.path().join("settings.json");
    let mut window = Window::open(Some(map.clone()), Some(settings.clone()));
    window.assert_shows("Missing assets (1)");
    window.press(Key::Num1);
    window.press(Key::E);
    window.click("File");
    window.click("Game folders…");
    window.0.event(egui::Event::Text(game.folder.path().display().to_string()));
    window.press(Key::Enter);
    window.wait_for("No problems");

    let again = Window::open(Some(map), Some(settings.clone()));
    again.assert_shows("No problems");
    again.assert_shows("Hidden by vis");
    assert!(again.eye().distance(window.eye()) < 1e-6, "{} and {}", again.eye(), window.eye());
    assert!(again.eye().z > 64.0, "{}", again.eye());
    assert_eq!(stored(&settings)["from_a_later_release"], 7);
}

#[test]
fn settings_that_cannot_be_read_are_not_overwritten() {
    let draft = hall().file("settings.json", "{ \"games\": [");
    let settings = draft.folder.path().join("settings.json");
    let mut window = Window::open(Some(draft.save()), Some(settings.clone()));
    window.press(Key::Num1);
    window.assert_shows("Settings are not being stored");
    assert_eq!(std::fs::read_to_string(settings).unwrap(), "{ \"games\": [");
}

#[test]
fn a_first_run_is_welcomed_and_bookmarks_are_kept() {
    let folder = tempfile::tempdir().unwrap();
    let settings = folder.path().join("settings.json");
    let mut window = Window::open(None, Some(settings.clone()));
    window.click("Sample: leaky");
    window.wait_for("Not sealed");
    window.assert_hides("Welcome to");
    window.press(Key::S);
    let eye = window.eye();
    window.0.key_press_modifiers(egui::Modifiers::COMMAND, Key::B);
    window.0.run_steps(2);

    let mut window = Window::open(None, Some(settings));
    window.assert_hides("Welcome to");
    for label in ["File", "Samples", "leaky"] {
        window.click(label);
    }
    window.wait_for("Not sealed");
    assert_ne!(window.eye(), eye);
    window.press(Key::J);
    assert!(window.eye().distance(eye) < 1e-6, "{} and {eye}", window.eye());
}

#[test]
fn two_windows_keep_each_others_bookmarks_and_folders() {
    let folder = tempfile::tempdir().unwrap();
    let load = || Settings::load(Some(folder.path().join("settings.json")));
    let mut first = load();
    let mut second = load();
    let map = MapFile::Disk("a.map".into());
    first.change_bookmarks(&map, |bookmarks| bookmarks.push(Camera::default()));
    second.add_game(folder.path().into());
    first.save();
    assert_eq!(load().bookmarks(&map).len(), 1);
    assert_eq!(load().games.len(), 1);
}
