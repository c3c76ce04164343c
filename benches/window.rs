//! Times what one does in the window, on a copy of each map that is named.
//!
//! `cargo bench --bench window -- path/to/baseoa/maps/a.map…`

use std::path::{Path, PathBuf};
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use egui::Key;
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use portalscope::assets::game_folders;
use portalscope::host::{self, Event, Worker};
use portalscope::ui::app::{App, Document, Settings, Status};
use portalscope::world::Seal;

/// An entity in the void, which makes any map leak.
const STRAY_ENTITY: &[u8] = b"{\n\"classname\" \"item_health\"\n\"origin\" \"65000 65000 65000\"\n}\n";
/// How many saves are made to see whether memory grows.
const SAVES: usize = 500;
const POLL_INTERVAL: Duration = Duration::from_millis(5);
/// Compiles are cancelled at this many moments, each this share as far in as the last. So the moments are closer
/// together near the start, where the stages are short.
const CANCELS: i32 = 16;
const CANCEL_MOMENT_RATIO: f64 = 0.72;

struct Window {
    harness: Harness<'static, App>,
    /// Since the last report.
    longest_frame: Duration,
}

impl Window {
    fn frame(&mut self) {
        let start = Instant::now();
        self.harness.step();
        self.longest_frame = self.longest_frame.max(start.elapsed());
    }

    fn wait(&mut self, is_done: impl Fn(&Document) -> bool) {
        self.frame();
        while !is_done(self.harness.state().document()) {
            std::thread::sleep(POLL_INTERVAL);
            self.frame();
        }
    }

    /// A few frames, with time between them for a software rasteriser to keep up.
    fn settle(&mut self) {
        for _ in 0..3 {
            self.frame();
            std::thread::sleep(Duration::from_millis(120));
        }
    }

    fn report(&mut self, what: &str, since: Option<Instant>) {
        let took = since.map(|since| since.elapsed().as_millis().to_string()).unwrap_or_default();
        println!("{what:<34}{took:>9}{:>18.1}", std::mem::take(&mut self.longest_frame).as_secs_f64() * 1e3);
    }
}

fn is_finished_with(document: &Document, text: &[u8]) -> bool {
    matches!(document.status, Status::Finished)
        && document.shown.as_ref().is_some_and(|shown| shown.snapshot.level.file.bytes == text)
}

fn resident_mebibytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    Some(status.split("VmRSS:").nth(1)?.split_whitespace().next()?.parse::<u64>().ok()? / 1024)
}

fn main() -> std::io::Result<()> {
    for map in std::env::args().skip(1).filter(|word| !word.starts_with('-')).map(PathBuf::from) {
        let folder = tempfile::tempdir()?;
        let text = std::fs::read(&map)?;
        let games = game_folders(&map, &[], &portalscope::game::Game::quake3(), &host::disk());
        let copy = folder.path().join("copy.map");
        std::fs::write(&copy, &text)?;
        println!(
            "\n{:<34}{:>9}{:>18}",
            map.file_name().unwrap_or_default().display(),
            "ms",
            "longest frame, ms"
        );
        let compile_time = time_window(&copy, &text, &games)?;
        time_cancels(&copy, &games, compile_time);
    }
    Ok(())
}

/// Returns how long a whole compile takes.
fn time_window(map: &Path, text: &[u8], games: &[PathBuf]) -> std::io::Result<Duration> {
    let start = Instant::now();
    let builder = Harness::builder().with_size([1280.0, 720.0]).wgpu();
    let harness = builder
        .build_eframe(|context| App::new(context, Some(map.into()), games.into(), Settings::load(None)));
    let mut window = Window { harness, longest_frame: Duration::ZERO };
    window.report("start", Some(start));
    window.wait(|document| document.shown.is_some());
    window.report("start to picture", Some(start));
    window.wait(|document| is_finished_with(document, text));
    window.report("start to finished", Some(start));
    let compile_time = start.elapsed();

    time_saves(&mut window, map, text)?;
    time_tools(&mut window);
    time_replay(&mut window);
    if compile_time < Duration::from_secs(1) {
        measure_memory(&mut window, map, text)?;
    }
    std::fs::write(map, text)?;
    Ok(compile_time)
}

fn time_saves(window: &mut Window, map: &Path, text: &[u8]) -> std::io::Result<()> {
    for (text, seal, name) in
        [(&[text, STRAY_ENTITY].concat()[..], Seal::Leaks, "leaks"), (text, Seal::Sealed, "sealed")]
    {
        window.settle();
        let start = Instant::now();
        std::fs::write(map, text)?;
        window.wait(|document| document.verdict == Some(seal));
        window.report(&format!("save to verdict: {name}"), Some(start));
        window.wait(|document| {
            document.shown.as_ref().is_some_and(|shown| shown.snapshot.level.file.bytes == text)
        });
        window.report("save to picture", Some(start));
        window.wait(|document| is_finished_with(document, text));
        window.report("save to finished", Some(start));
    }
    Ok(())
}

fn time_tools(window: &mut Window) {
    let digits = (0..10).filter_map(|digit| Key::from_name(&digit.to_string()));
    for key in digits.chain([Key::X, Key::H, Key::G, Key::K, Key::U]).flat_map(|key| [key; 2]) {
        window.harness.key_press(key);
        window.settle();
    }
    window.report("each overlay, on and off", None);
    window.harness.get_by_label("3D view").click();
    window.settle();
    window.report("pick", None);
    window.harness.key_press(Key::Y);
    window.settle();
    window.report("why is it drawn", None);
}

fn time_replay(window: &mut Window) {
    let start = Instant::now();
    window.harness.key_press(Key::R);
    while window.harness.query_by_label("Steps done").is_none() {
        std::thread::sleep(POLL_INTERVAL);
        window.frame();
    }
    window.report("replay", Some(start));
    let slider = window.harness.get_by_label("Steps done").rect();
    window.harness.drag_at(slider.left_center());
    for percent in 0..=100u8 {
        window.harness.hover_at(slider.left_center().lerp(slider.right_center(), f32::from(percent) / 100.0));
        window.frame();
        std::thread::sleep(Duration::from_millis(60));
    }
    window.harness.drop_at(slider.right_center());
    window.report("scrub", None);
    window.harness.key_press(Key::Escape);
}

fn measure_memory(window: &mut Window, map: &Path, text: &[u8]) -> std::io::Result<()> {
    for save in 1..=SAVES {
        let text =
            [text, format!("{{\n\"classname\" \"target_print\"\n\"message\" \"{save}\"\n}}\n").as_bytes()]
                .concat();
        std::fs::write(map, &text)?;
        window.wait(|document| is_finished_with(document, &text));
        if save % 100 == 0
            && let Some(size) = resident_mebibytes()
        {
            window.report(&format!("{save} saves: {size} MiB"), None);
        }
    }
    Ok(())
}

fn time_cancels(map: &Path, games: &[PathBuf], compile_time: Duration) {
    let mut longest_wait = Duration::ZERO;
    let mut worst_moment = Duration::ZERO;
    for turn in 1..=CANCELS {
        let task = Settings::default().task(host::map_at(map), games);
        let (sender, ends) = channel();
        let worker = Worker::start(task, move |event| {
            if matches!(event, Event::Finished | Event::Stopped(_)) {
                sender.send(()).ok();
            }
        });
        let moment = compile_time.mul_f64(CANCEL_MOMENT_RATIO.powi(turn));
        std::thread::sleep(moment);
        let start = Instant::now();
        worker.cancel();
        ends.recv().ok();
        let wait = start.elapsed();
        // So that what the compile has left running does not slow the next.
        std::thread::sleep(compile_time / 20);
        if wait > longest_wait {
            longest_wait = wait;
            worst_moment = moment;
        }
    }
    let title = format!("slowest cancel, {} ms in", worst_moment.as_millis());
    println!("{title:<34}{:>9}", longest_wait.as_millis());
}
