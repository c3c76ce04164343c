//! Times what one does in the window, on a copy of each map that is named.
//!
//! `cargo bench --bench window -- path/to/baseoa/maps/a.map…`

use std::path::{Path, PathBuf};
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use egui::Key;
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use portalscope::assets::{MapFile, game_folders};
use portalscope::ui::app::{App, Document, Settings, Status};
use portalscope::worker::{Event, Task, Worker};
use portalscope::world::Seal;

const STRAY: &[u8] = b"{\n\"classname\" \"item_health\"\n\"origin\" \"65000 65000 65000\"\n}\n";
const SAVES: usize = 500;

struct Window {
    harness: Harness<'static, App>,
    /// Since it was last reported.
    longest: Duration,
}

impl Window {
    fn frame(&mut self) {
        let start = Instant::now();
        self.harness.step();
        self.longest = self.longest.max(start.elapsed());
    }

    fn wait(&mut self, is_done: impl Fn(&Document) -> bool) {
        self.frame();
        while !is_done(self.harness.state().document()) {
            std::thread::sleep(Duration::from_millis(5));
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
        println!("{what:<34}{took:>9}{:>18.1}", std::mem::take(&mut self.longest).as_secs_f64() * 1e3);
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
        let (folder, text, games) = (tempfile::tempdir()?, std::fs::read(&map)?, game_folders(&map, &[]));
        let copy = folder.path().join("copy.map");
        std::fs::write(&copy, &text)?;
        println!(
            "\n{:<34}{:>9}{:>18}",
            map.file_name().unwrap_or_default().display(),
            "ms",
            "longest frame, ms"
        );
        let whole = in_the_window(&copy, &text, &games)?;
        cancelling(&copy, &games, whole);
    }
    Ok(())
}

/// Returns how long a whole compile takes.
fn in_the_window(map: &Path, text: &[u8], games: &[PathBuf]) -> std::io::Result<Duration> {
    let (start, builder) = (Instant::now(), Harness::builder().with_size([1280.0, 720.0]).wgpu());
    let harness = builder
        .build_eframe(|context| App::new(context, Some(map.into()), games.into(), Settings::load(None)));
    let mut window = Window { harness, longest: Duration::ZERO };
    window.report("start", Some(start));
    window.wait(|document| document.shown.is_some());
    window.report("start to picture", Some(start));
    window.wait(|document| is_finished_with(document, text));
    window.report("start to finished", Some(start));
    let whole = start.elapsed();

    for (text, seal, name) in
        [(&[text, STRAY].concat()[..], Seal::Leaks, "leaks"), (text, Seal::Sealed, "sealed")]
    {
        window.settle();
        let start = Instant::now();
        std::fs::write(map, text)?;
        window.wait(|document| document.verdict == Some(seal));
        window.report(&format!("save to verdict: {name}"), Some(start));
        window.wait(|document| {
            document.shown.as_ref().is_some_and(|own| own.snapshot.level.file.bytes == text)
        });
        window.report("save to picture", Some(start));
        window.wait(|document| is_finished_with(document, text));
        window.report("save to finished", Some(start));
    }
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

    let start = Instant::now();
    window.harness.key_press(Key::R);
    while window.harness.query_by_label("Steps done").is_none() {
        std::thread::sleep(Duration::from_millis(5));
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

    for save in (1..=SAVES).filter(|_| whole < Duration::from_secs(1)) {
        let text =
            [text, format!("{{\n\"classname\" \"target_print\"\n\"message\" \"{save}\"\n}}\n").as_bytes()]
                .concat();
        std::fs::write(map, &text)?;
        window.wait(|document| is_finished_with(document, &text));
        if let Some(size) = resident_mebibytes().filter(|_| save % 100 == 0) {
            window.report(&format!("{save} saves: {size} MiB"), None);
        }
    }
    std::fs::write(map, text).map(|()| whole)
}

/// At moments that are closer together near the start, where the stages are short.
fn cancelling(map: &Path, games: &[PathBuf], whole: Duration) {
    let waits = (0..16).map(|turn| {
        let task = Task {
            map: MapFile::at(map),
            games: games.into(),
            best_tree: false,
            light: Some(Default::default()),
        };
        let (sender, ends) = channel();
        let worker = Worker::start(task, move |event| {
            if matches!(event, Event::Finished | Event::Stopped(_)) {
                sender.send(()).ok();
            }
        });
        let moment = whole.mul_f64(0.72f64.powi(turn + 1));
        std::thread::sleep(moment);
        let start = Instant::now();
        worker.cancel();
        ends.recv().ok();
        let wait = start.elapsed();
        // So that what it has left running does not slow the next.
        std::thread::sleep(whole / 20);
        (wait.as_millis(), moment.as_millis())
    });
    let (longest, moment) = waits.max().unwrap_or_default();
    println!("{:<34}{longest:>9}", format!("slowest cancel, {moment} ms in"));
}
