//! Exports, and quitting or opening another map without losing work.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use egui::{Event, Key, Modifiers, ViewportCommand, ViewportEvent, ViewportId};

use crate::draft::*;
use crate::window::{TIMEOUT, Window, hall};

fn output(draft: &Draft, name: &str) -> PathBuf {
    draft.folder.path().join("maps").join(name)
}

fn read(draft: &Draft, name: &str) -> Vec<u8> {
    std::fs::read(output(draft, name)).unwrap()
}

impl Window {
    /// Unlike the harness's presses, this runs no frame, so that other input can share the frame.
    fn add_press(&mut self, modifiers: Modifiers, key: Key) {
        for pressed in [true, false] {
            let event = Event::Key { key, physical_key: None, pressed, repeat: false, modifiers };
            self.0.input_mut().events.push(event);
        }
    }

    fn add_ctrl_e(&mut self) {
        self.add_press(Modifiers::COMMAND, Key::E);
    }

    fn has_sent(&self, command: ViewportCommand) -> bool {
        self.0.output().viewport_output[&ViewportId::ROOT].commands.contains(&command)
    }

    /// Does what the window's close button does. Returns whether the window would close.
    fn try_to_close(&mut self) -> bool {
        self.0.input_mut().viewports.get_mut(&ViewportId::ROOT).unwrap().events.push(ViewportEvent::Close);
        self.0.step();
        !self.has_sent(ViewportCommand::CancelClose)
    }
}

#[test]
fn the_window_writes_what_compile_does_and_a_screenshot() {
    let draft = hall().point("light", [-100., 0., 128.]);
    let map = draft.save();
    crate::cli::run_in(draft.folder.path(), "compile maps/test.map -o maps/other.bsp");
    let mut window = Window::open(Some(map), None);
    // Fullbright is only a view, and its compile is still under way.
    window.0.key_press(Key::B);
    window.0.step();
    window.add_ctrl_e();
    window.wait_for("test.bsp");
    assert!(read(&draft, "test.bsp") == read(&draft, "other.bsp"));
    assert!(read(&draft, "test.prt") == read(&draft, "other.prt"));
    for name in ["test-screenshot-1.png", "test-screenshot-2.png"] {
        window.press(Key::F12);
        window.wait_for(name);
        let width = image::load_from_memory(&read(&draft, name)).unwrap().width();
        assert!(width > 500, "{width}");
    }
    draft.save_bytes(draft.text().replace("-100 0 128", "900 0 128"));
    window.wait_for("Leaks (1)");
    window.add_ctrl_e();
    window.wait_for("test.lin");
    assert!(!read(&draft, "test.lin").is_empty());
    assert!(read(&draft, "test.bsp") == read(&draft, "other.bsp"));
}

#[test]
fn an_export_is_written_for_its_map_though_another_is_opened() {
    let first = hall();
    let second = Draft::room().file("maps/test.bsp", "from another compiler");
    let map = first.save();
    crate::cli::run_in(first.folder.path(), "compile maps/test.map -o maps/other.bsp");
    let mut window = Window::open(Some(map), None);
    window.add_ctrl_e();
    window.drop_file(second.save());
    window.wait_for("Wrote ");
    window.assert_shows("sees 1 of 1");
    assert!(read(&first, "test.bsp") == read(&first, "other.bsp"));
    assert_eq!(read(&second, "test.bsp"), b"from another compiler");
    assert!(!output(&second, "test.prt").exists());
}

#[test]
fn an_open_bsp_is_not_exported_over_itself() {
    let draft = hall();
    draft.save();
    crate::cli::run_in(draft.folder.path(), "compile maps/test.map");
    let compiled = read(&draft, "test.bsp");
    let mut window = Window::open(Some(output(&draft, "test.bsp")), None);
    window.add_ctrl_e();
    window.wait_for("Nothing is written");
    assert!(read(&draft, "test.bsp") == compiled);
}

#[test]
fn quitting_finishes_an_export_first() {
    let draft = hall();
    let mut window = Window::open(Some(draft.save()), None);
    // At most one export ends in a frame, so two in each frame leave a queue however fast the machine is.
    for _ in 0..6 {
        window.add_ctrl_e();
        window.add_press(Modifiers::NONE, Key::F12);
        window.0.step();
    }
    assert!(!window.try_to_close());
    window.0.step();
    window.assert_shows("Finishing an export before quitting");
    window.assert_shows("Quit anyway");
    let start = Instant::now();
    while !window.has_sent(ViewportCommand::Close) {
        assert!(start.elapsed() < TIMEOUT, "the window never closed");
        std::thread::sleep(Duration::from_millis(10));
        window.0.step();
    }
    assert!(read(&draft, "test.bsp").starts_with(b"IBSP"));
    assert!(output(&draft, "test-screenshot-6.png").exists());
    assert!(window.try_to_close());
}

#[test]
fn an_export_that_fails_keeps_the_window_open_and_says_why() {
    let draft = hall();
    let mut window = Window::open(Some(draft.save()), None);
    std::fs::create_dir(output(&draft, "test.bsp")).unwrap();
    window.add_ctrl_e();
    assert!(!window.try_to_close());
    window.wait_for("An export has failed");
    window.assert_shows("is a folder");
    window.click("Keep the window open");
    window.assert_shows("is a folder");

    assert!(!window.try_to_close());
    window.0.run_steps(4);
    window.click("Quit anyway");
    assert!(window.try_to_close());
}

/// Checks that a window with unsaved changes, which `warning` tells of, asks before it drops them.
fn check_changes_are_guarded(mut window: Window, warning: &str) {
    window.wait_for(warning);
    assert!(!window.try_to_close());
    window.0.run_steps(4);
    window.click("Keep them");
    window.assert_shows(warning);

    // Changing an option opens the same map again.
    window.press(Key::B);
    window.wait_for(warning);

    let other = Draft::room();
    window.drop_file(other.save());
    window.0.run_steps(4);
    window.click("Keep them");
    window.assert_shows(warning);

    for label in ["File", "Samples", "leaky", "Drop them and go on"] {
        window.click(label);
    }
    window.wait_for("leaky.map");
    window.assert_hides(warning);
    assert!(window.try_to_close());
}

#[test]
fn what_if_changes_are_not_dropped_without_asking() {
    let draft = hall();
    let mut window = Window::open(Some(draft.save()), None);
    window.press(Key::U);
    window.click("Level");
    window.wait_for("Previewing 1 hint");
    check_changes_are_guarded(window, "not as in the file");
}

#[test]
fn lod_changes_are_not_dropped_without_asking() {
    let draft = Draft::empty().file("models/plain.obj", "o Near\nv 0 0 0\nv 64 0 0\nv 0 64 0\nf 1 2 3\n");
    let mut window = Window::open(Some(draft.folder.path().join("models/plain.obj")), None);
    window.click("Add a container");
    window.click("new dummy");
    check_changes_are_guarded(window, "LOD changes are not saved");
}

#[test]
fn a_map_with_what_if_changes_is_not_exported() {
    let draft = hall();
    let mut window = Window::open(Some(draft.save()), None);
    window.press(Key::U);
    window.click("Level");
    window.add_ctrl_e();
    window.wait_for("Nothing is written");
    assert!(!output(&draft, "test.bsp").exists());
}
