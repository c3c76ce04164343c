//! The background worker: it notices every change, and compiles no more than the change needs.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use image::ImageFormat;
use portalscope::assets::{
    FileSystem, FileTracker, MapFile, MemoryFileSystem, RandomAccess, Sources, Stamp, Stat,
};
use portalscope::compile::light::Quality;
use portalscope::game::Game;
use portalscope::host::{Event, Task, Worker};
use portalscope::pipeline::{Recipe, Snapshot};
use portalscope::problem::{Code, Error};

use crate::assets::{picture, pk3};
use crate::draft::*;

/// A worker, and what it sends.
struct Watched {
    worker: Worker,
    events: Receiver<Event>,
}

fn lit() -> Recipe {
    unlit().with_light(Some(Quality::default()))
}

impl Watched {
    fn start(map: PathBuf) -> Self {
        let (sender, events) = channel();
        let task = Task { map: MapFile::Disk(map), game_folders: Vec::new(), recipe: lit() };
        Self { worker: Worker::start(task, move |event| drop(sender.send(event))), events }
    }

    fn next(&self) -> Event {
        self.events.recv_timeout(Duration::from_secs(60)).expect("the worker went quiet")
    }

    fn snapshot(&self, is_wanted: impl Fn(&Snapshot) -> bool) -> Snapshot {
        loop {
            match self.next() {
                Event::Snapshot(snapshot) if is_wanted(&snapshot) => return snapshot,
                _ => {}
            }
        }
    }

    /// The next finished result that meets a condition.
    fn result(&self, is_wanted: impl Fn(&Snapshot) -> bool) -> Snapshot {
        self.snapshot(|snapshot| snapshot.is_final && is_wanted(snapshot))
    }

    fn result_of(&self, draft: &Draft) -> Snapshot {
        self.result(|snapshot| snapshot.level.file.bytes == draft.text().as_bytes())
    }

    fn failure(&self) -> Error {
        loop {
            if let Event::Stopped(error) = self.next() {
                return error;
            }
        }
    }
}

fn leaking_room() -> Draft {
    Draft::room().change(UP, detail)
}

#[test]
fn moving_a_light_does_not_redo_vis_and_moving_a_wall_does() {
    let draft = Draft::two_rooms();
    let watched = Watched::start(draft.save());
    let first = watched.result_of(&draft).pvs.unwrap();

    let draft = draft.point("light", [0., 0., 64.]);
    draft.save();
    assert!(Arc::ptr_eq(&first, &watched.result_of(&draft).pvs.unwrap()));

    let draft = draft.brush(block([100., 0., 0.], [132., 32., 256.], WALL));
    draft.save();
    assert!(watched.result_of(&draft).pvs.unwrap().clusters() > first.clusters());
}

#[test]
fn a_save_of_lights_alone_is_only_lit_again_and_comes_out_the_same() {
    let closet = block([160., -256., 0.], [176., 256., 256.], WALL);
    let mut draft =
        Draft::room().brush(closet).point("light", [0., 0., 64.]).point("item_health", [0., 0., -8.]);
    let watched = Watched::start(draft.save());
    let mut last = watched.result_of(&draft);
    let edits = [
        ("0 0 64", "9 9 99", false),
        ("9 9 99\"", "9 9 99\"\n\"light\" \"500\"", false),
        ("\"500\"", "\"500\"\n\"_deviance\" \"8\"", false),
        ("{", "// Only lines move.\n{", false),
        // The light opens up the closet, and then leaks.
        ("9 9 99", "200 0 99", true),
        ("200 0 99", "900 0 99", true),
        ("900 0 99", "0 0 99", true),
    ];
    for (from, to, needs_bsp) in edits {
        draft.entities[1] = draft.entities[1].replace(from, to);
        let map = MapFile::Disk(draft.save());
        let built = Built(watched.result_of(&draft));
        let fresh = Built::by(&lit(), &map, &[]).unwrap();
        assert_eq!(!Arc::ptr_eq(&built.geometry.partition, &last.geometry.partition), needs_bsp, "{to}");
        assert!(built.bytes() == fresh.bytes(), "{to}");
        assert_eq!(built.problems, fresh.problems, "{to}");
        last = built.0;
    }
}

#[test]
fn switching_the_light_recompiles_nothing_else() {
    let draft = Draft::two_rooms().point("light", [-100., 0., 64.]);
    let watched = Watched::start(draft.save());
    let first = watched.result_of(&draft);

    watched.worker.set_recipe(unlit());
    let fullbright = watched.result(|snapshot| snapshot.light.is_none());
    watched.worker.set_recipe(lit());
    let lit_again = watched.result(|snapshot| snapshot.light.is_some());
    watched.worker.set_recipe(unlit().with_light(Some(Quality { samples: 2, bounces: 1 })));
    let finer = watched.result(|snapshot| snapshot.to_bsp().lightmaps != first.to_bsp().lightmaps);

    assert!(Arc::ptr_eq(first.light.as_ref().unwrap(), lit_again.light.as_ref().unwrap()));
    for later in [fullbright, lit_again, finer] {
        assert!(Arc::ptr_eq(&first.level, &later.level));
        assert!(Arc::ptr_eq(&first.geometry.partition, &later.geometry.partition));
        assert!(Arc::ptr_eq(first.pvs.as_ref().unwrap(), later.pvs.as_ref().unwrap()));
    }
}

#[test]
fn the_first_light_is_rough() {
    let draft = Draft::room().point("light", [0., 0., 64.]);
    let watched = Watched::start(draft.save());
    let grid_points = || watched.snapshot(|snapshot| snapshot.light.is_some()).light.unwrap().grid.len();
    assert_eq!(grid_points(), 0);
    assert_ne!(grid_points(), 0);
}

#[test]
fn saving_a_shader_or_a_model_recompiles() {
    let draft =
        Draft::room().change(DOWN, |brush| brush.replace(WALL, "a")).file("models/deep/a.ase", "*SCENE { }");
    let draft = draft.entity("misc_model", &[("model", "models/deep/a.ase"), ("origin", "0 0 8")], &[]);
    let watched = Watched::start(draft.save());
    watched.result(|snapshot| snapshot.problems[0].code == Code::MissingAsset);
    let draft = draft.script("textures/a { { map $whiteimage } }");
    watched.result(|snapshot| snapshot.problems.is_empty());
    let _draft = draft.file("models/deep/a.ase", crate::models::ASE);
    watched.result(|snapshot| snapshot.geometry.counts().triangles == 13);
}

#[test]
fn the_last_of_many_saves_is_the_one_that_stays() {
    let mut draft = Draft::room();
    let map = draft.save();
    let watched = Watched::start(map.clone());
    for number in 0..60 {
        draft = draft.point("light", [f64::from(number), 0., 64.]);
        // Half are saved as editors do it, by renaming.
        if number % 2 == 0 {
            draft.save();
        } else {
            fs::write(map.with_extension("tmp"), draft.text()).unwrap();
            fs::rename(map.with_extension("tmp"), &map).unwrap();
        }
    }
    watched.result_of(&draft);
    drop(watched.worker);
    for event in watched.events {
        if let Event::Snapshot(snapshot) = event {
            assert_eq!(snapshot.geometry.entities.len(), 62);
        }
    }
}

#[test]
fn a_bsp_that_is_written_again_is_read_again_whole() {
    let first = Draft::room();
    let path = first.folder.path().join("a.bsp");
    fs::write(&path, first.compile().bytes()).unwrap();
    let watched = Watched::start(path.clone());
    assert_eq!(watched.result(|_| true).geometry.clusters.len(), 1);
    fs::write(&path, Draft::two_rooms().compile().bytes()).unwrap();
    watched.result(|snapshot| snapshot.geometry.clusters.len() == 3);
}

#[test]
fn a_folder_of_scripts_that_is_made_again_is_watched_again() {
    let script = |image| format!("textures/a {{ {{ map {image} }} }}");
    let draft = Draft::room().change(DOWN, |brush| brush.replace(WALL, "a")).script(&script("one"));
    let watched = Watched::start(draft.save());
    let misses = |name: &str| {
        watched.result(|snapshot| {
            snapshot.problems.iter().any(|problem| problem.subject.as_deref() == Some(name))
        })
    };
    misses("one");
    fs::remove_dir_all(draft.folder.path().join("scripts")).unwrap();
    misses("textures/a");
    let draft = draft.script(&script("two"));
    misses("two");
    let _draft = draft.script(&script("three"));
    misses("three");
}

#[test]
fn a_leak_is_seen_after_the_maps_folder_is_deleted_and_made_again() {
    let draft = Draft::room();
    let watched = Watched::start(draft.save());
    assert!(watched.result_of(&draft).geometry.is_sealed());

    fs::remove_dir_all(draft.folder.path().join("maps")).unwrap();
    assert!(matches!(watched.failure(), Error::Read { .. }));
    draft.save();
    assert!(watched.result_of(&draft).geometry.is_sealed());
    let draft = draft.change(UP, detail);
    draft.save();
    assert!(watched.result_of(&draft).is_unsealed());
}

#[test]
fn a_leak_is_seen_after_the_game_folder_is_swapped_for_a_copy() {
    let parent = tempfile::tempdir().unwrap();
    let game = parent.path().join("game");
    let make = |folder: &Path, draft: &Draft| {
        fs::create_dir_all(folder.join("maps")).unwrap();
        fs::write(folder.join("maps/test.map"), draft.text()).unwrap();
    };
    make(&game, &Draft::room());
    let watched = Watched::start(game.join("maps/test.map"));
    assert!(watched.result(|_| true).geometry.is_sealed());

    // The watches follow the old folder, in which nothing more happens.
    make(&parent.path().join("copy"), &Draft::room());
    fs::rename(&game, parent.path().join("old")).unwrap();
    fs::rename(parent.path().join("copy"), &game).unwrap();
    make(&game, &leaking_room());
    assert!(watched.result_of(&leaking_room()).is_unsealed());
}

/// A write through a hard link in another folder gives the map's folder no event, as on a network mount.
#[test]
fn a_save_that_gives_no_event_and_keeps_its_size_and_time_is_seen() {
    let mut draft = Draft::room().point("light", [100., 0., 64.]);
    let map = draft.save();
    let elsewhere = tempfile::tempdir().unwrap();
    let link = elsewhere.path().join("link.map");
    fs::hard_link(&map, &link).unwrap();
    let watched = Watched::start(map.clone());
    assert!(watched.result_of(&draft).geometry.is_sealed());

    let time = map.metadata().unwrap().modified().unwrap();
    draft.entities[1] = draft.entities[1].replace("100 0 64", "900 0 64");
    fs::write(&link, draft.text()).unwrap();
    fs::File::options().write(true).open(&link).unwrap().set_modified(time).unwrap();
    assert!(watched.result_of(&draft).is_unsealed());
}

#[test]
fn files_that_the_map_does_not_use_start_no_compile() {
    let draft = Draft::room();
    let watched = Watched::start(draft.save());
    let first = watched.result_of(&draft);
    let draft = draft.file("maps/test.bak", "").file("maps/other.map", "").file("scripts/notes.txt", "");
    // Long enough for the worker to have polled.
    std::thread::sleep(Duration::from_millis(600));
    watched.worker.set_recipe(unlit());
    assert!(Arc::ptr_eq(&first.level, &watched.result_of(&draft).level));
}

#[test]
fn a_shader_that_opens_a_leak_is_seen_in_a_folder_that_is_never_quiet() {
    let draft = Draft::room().change(UP, |brush| brush.replace(WALL, "a")).script("textures/a { }");
    let log = draft.folder.path().join("maps/download.log");
    let watched = Watched::start(draft.save());
    assert!(watched.result_of(&draft).geometry.is_sealed());

    let is_done = Arc::new(AtomicBool::new(false));
    let writer = std::thread::spawn({
        let is_done = is_done.clone();
        move || {
            while !is_done.load(Relaxed) && fs::write(&log, "more").is_ok() {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
    });
    let _draft = draft.script("textures/a { surfaceparm trans }");
    watched.result(Snapshot::is_unsealed);
    is_done.store(true, Relaxed);
    writer.join().unwrap();
}

#[test]
fn the_last_of_many_requests_is_the_one_that_stays() {
    let draft = Draft::two_rooms().point("light", [-100., 0., 64.]);
    let watched = Watched::start(draft.save());
    for _ in 0..20 {
        watched.worker.set_recipe(lit());
        watched.worker.reload();
        watched.worker.cancel();
    }
    watched.worker.set_recipe(bsp_only());
    watched.result(|snapshot| snapshot.pvs.is_none());
    assert!(matches!(watched.next(), Event::Finished));
}

#[test]
fn a_save_after_a_cancel_is_compiled() {
    let draft = Draft::room();
    let watched = Watched::start(draft.save());
    watched.worker.cancel();
    while !matches!(watched.next(), Event::Stopped(_) | Event::Finished) {}
    let draft = draft.change(UP, detail);
    draft.save();
    assert!(watched.result_of(&draft).is_unsealed());
}

/// Files with faults that a stamp does not show.
#[derive(Default)]
struct AwkwardFiles {
    memory: MemoryFileSystem,
    /// It cannot be opened or listed, as when another program holds it on Windows.
    locked: Mutex<Option<PathBuf>>,
    /// Whether every write falls within one step of the file system's clock.
    has_coarse_times: bool,
}

impl AwkwardFiles {
    fn check_lock(&self, path: &Path) -> io::Result<()> {
        let is_locked = self.locked.lock().unwrap().as_deref() == Some(path);
        if is_locked { Err(io::ErrorKind::ResourceBusy.into()) } else { Ok(()) }
    }
}

impl FileSystem for AwkwardFiles {
    fn stat(&self, path: &Path) -> io::Result<Stat> {
        let stat = self.memory.stat(path)?;
        let coarse = Stat { stamp: Stamp { revision: 0, ..stat.stamp }, is_recent: true, ..stat };
        Ok(if self.has_coarse_times { coarse } else { stat })
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        self.check_lock(folder)?;
        self.memory.list(folder)
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read>> {
        self.check_lock(path)?;
        self.memory.open(path)
    }

    fn open_random(&self, path: &Path) -> io::Result<RandomAccess> {
        self.check_lock(path)?;
        self.memory.open_random(path)
    }

    fn absolute(&self, path: &Path) -> PathBuf {
        self.memory.absolute(path)
    }

    fn canonical(&self, path: &Path) -> Option<PathBuf> {
        self.memory.canonical(path)
    }
}

/// The tracker of an attempt to load a room from some files.
fn tracker_after_loading(files: &Arc<AwkwardFiles>) -> Arc<FileTracker> {
    let map = PathBuf::from("/game/maps/test.map");
    files.memory.write(&map, Draft::room().text());
    let tracker = FileTracker::new(files.clone());
    let sources = Sources { map: MapFile::Disk(map), game_folders: Vec::new(), tracker };
    sources.load(&Game::quake3()).ok();
    sources.tracker
}

#[test]
fn a_file_or_folder_that_was_locked_is_read_again_once_it_is_free() {
    for locked in ["/game/maps/test.map", "/game/scripts/a.shader", "/game/pak0.pk3", "/game/scripts"] {
        let files = Arc::new(AwkwardFiles { locked: Some(locked.into()).into(), ..AwkwardFiles::default() });
        files.memory.write("/game/scripts/a.shader", "textures/test/wall { surfaceparm trans }");
        files.memory.write("/game/pak0.pk3", pk3(&[("readme.txt", b"Hello")]));
        let tracker = tracker_after_loading(&files);
        assert!(!tracker.has_changed(), "{locked} is still locked");
        *files.locked.lock().unwrap() = None;
        assert!(tracker.has_changed(), "{locked} is free");
    }
}

#[test]
fn a_second_save_with_the_same_stamp_is_seen_even_if_only_the_start_was_read() {
    let files = Arc::new(AwkwardFiles { has_coarse_times: true, ..AwkwardFiles::default() });
    let save = |width, height| {
        let mut image = picture(width, height, [9; 3], ImageFormat::Tga);
        image.resize(1 << 20, 0);
        files.memory.write("/game/textures/test/wall.tga", image);
    };
    save(32, 64);
    let tracker = tracker_after_loading(&files);
    assert!(!tracker.has_changed());
    save(64, 32);
    assert!(tracker.has_changed());
}
