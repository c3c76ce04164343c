use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use portalscope::assets::MapFile;
use portalscope::problem::Code;
use portalscope::progress::Progress;
use portalscope::worker::{Event, Snapshot, Task, Worker};

use crate::draft::*;

fn start(draft: &Draft) -> (Worker, Receiver<Event>) {
    watch(draft.save())
}

fn watch(map: std::path::PathBuf) -> (Worker, Receiver<Event>) {
    let (sender, events) = channel();
    (
        Worker::start(
            Task {
                map: MapFile::Disk(map),
                games: Vec::new(),
                best_tree: false,
                light: Some(Default::default()),
            },
            move |event| drop(sender.send(event)),
        ),
        events,
    )
}

/// The next result with a PVS that meets a condition.
fn result(events: &Receiver<Event>, wanted: impl Fn(&Snapshot) -> bool) -> Snapshot {
    loop {
        match events.recv_timeout(Duration::from_secs(60)).expect("the worker went quiet") {
            Event::Vis(snapshot) | Event::Remade(snapshot) if wanted(&snapshot) => return snapshot,
            _ => {}
        }
    }
}

#[test]
fn moving_a_light_does_not_redo_vis_and_moving_a_wall_does() {
    let draft = Draft::two_rooms();
    let (_worker, events) = start(&draft);
    let first = result(&events, |_| true).pvs.unwrap();
    let draft = draft.point("light", [0., 0., 64.]);
    draft.save();
    assert!(Arc::ptr_eq(
        &first,
        &result(&events, |snapshot| snapshot.world.entities.len() == 3).pvs.unwrap()
    ));
    let draft = draft.brush(block([100., 0., 0.], [132., 32., 256.], WALL));
    draft.save();
    assert!(
        result(&events, |snapshot| snapshot.world.brushes.len() == 10).pvs.unwrap().clusters()
            > first.clusters()
    );
}

/// Saves, and returns whether the BSP stage ran, and the last result.
fn after_saving(draft: &Draft, events: &Receiver<Event>) -> (bool, Built) {
    draft.save();
    let (mut ran_bsp, mut last) = (false, None);
    loop {
        match events.recv_timeout(Duration::from_secs(60)).expect("the worker went quiet") {
            Event::Bsp(_) => ran_bsp = true,
            Event::Vis(snapshot) | Event::Remade(snapshot) => last = Some(snapshot),
            Event::Finished
                if let Some(last) =
                    last.take_if(|last| *last.level.file.bytes == *draft.text().as_bytes()) =>
            {
                return (ran_bsp, Built(last));
            }
            _ => {}
        }
    }
}

#[test]
fn a_save_of_lights_alone_is_only_lit_again_and_comes_out_the_same() {
    let closet = block([160., -256., 0.], [176., 256., 256.], WALL);
    let mut draft =
        Draft::room().brush(closet).point("light", [0., 0., 64.]).point("item_health", [0., 0., -8.]);
    let (_worker, events) = start(&draft);
    after_saving(&draft, &events);
    let edits = [
        ("0 0 64", "9 9 99", false),
        ("9 9 99\"", "9 9 99\"\n\"light\" \"500\"", false),
        ("\"500\"", "\"500\"\n\"_deviance\" \"8\"", false),
        ("{", "// Only lines move.\n{", false),
        // It opens up the closet, and then leaks.
        ("9 9 99", "200 0 99", true),
        ("200 0 99", "900 0 99", true),
        ("900 0 99", "0 0 99", true),
    ];
    for (from, to, needs_bsp) in edits {
        draft.entities[1] = draft.entities[1].replace(from, to);
        let (ran_bsp, built) = after_saving(&draft, &events);
        let fresh = Snapshot::compile(
            &MapFile::Disk(draft.folder.path().join("maps/test.map")),
            &[],
            &Progress::default(),
        );
        let fresh = fresh.unwrap().with_vis(&mut Default::default(), &Progress::default()).unwrap();
        let fresh = Built(fresh.with_light(Default::default(), &Progress::default()).unwrap());
        assert!(ran_bsp == needs_bsp && built.bytes() == fresh.bytes(), "{to}");
        assert_eq!(built.codes(), fresh.codes());
        assert_eq!(built.only(Code::EntityInSolid).line, fresh.only(Code::EntityInSolid).line);
    }
}

#[test]
fn the_first_light_is_rough() {
    let draft = Draft::room().point("light", [0., 0., 64.]);
    let (_worker, events) = start(&draft);
    let grid =
        || result(&events, |own| own.world.lighting.is_some()).world.lighting.as_ref().unwrap().grid.len();
    assert!(grid() == 0 && grid() > 0);
}

#[test]
fn saving_a_shader_or_a_model_recompiles() {
    let draft =
        Draft::room().change(DOWN, |brush| brush.replace(WALL, "a")).file("models/deep/a.ase", "*SCENE { }");
    let draft = draft.entity("misc_model", &[("model", "models/deep/a.ase"), ("origin", "0 0 8")], &[]);
    let (_worker, events) = start(&draft);
    result(&events, |snapshot| snapshot.problems[0].code == Code::MissingAsset);
    let draft = draft.script("textures/a { { map $whiteimage } }");
    result(&events, |snapshot| snapshot.problems.is_empty());
    let _draft = draft.file("models/deep/a.ase", crate::models::ASE);
    result(&events, |snapshot| snapshot.world.counts().triangles == 13);
}

#[test]
fn the_last_of_many_saves_is_the_one_that_stays() {
    let mut draft = Draft::room();
    let (worker, events) = start(&draft);
    for i in 0..60 {
        draft = draft.point("light", [f64::from(i), 0., 64.]);
        // Half are saved as editors do it, by renaming.
        if i % 2 == 0 {
            draft.save();
        } else {
            let text = draft.text();
            draft = draft.file("maps/test.tmp", text);
            std::fs::rename(
                draft.folder.path().join("maps/test.tmp"),
                draft.folder.path().join("maps/test.map"),
            )
            .unwrap();
        }
    }
    result(&events, |snapshot| snapshot.world.entities.len() == 62);
    drop(worker);
    assert!(
        events
            .iter()
            .all(|event| !matches!(event, Event::Bsp(snapshot) if snapshot.world.entities.len() != 62))
    );
}

#[test]
fn a_bsp_that_is_written_again_is_read_again_whole() {
    let (first, mut second) = (Draft::room(), Draft::two_rooms());
    second.world_keys += "\"_ambient\" \"9\"\n";
    let path = first.folder.path().join("a.bsp");
    std::fs::write(&path, first.compile().bytes()).unwrap();
    let (_worker, events) = watch(path.clone());
    let clusters = || {
        events.iter().find_map(|event| match event {
            Event::Bsp(own) | Event::Remade(own) => Some(own.world.clusters.len()),
            _ => None,
        })
    };
    assert_eq!(clusters(), Some(1));
    events.iter().find(|event| matches!(event, Event::Finished));
    std::fs::write(&path, second.compile().bytes()).unwrap();
    assert_eq!(clusters(), Some(3));
}

#[test]
fn a_folder_that_is_made_again_is_watched_again() {
    let script = |image| format!("textures/a {{ {{ map {image} }} }}");
    let draft = Draft::room().change(DOWN, |brush| brush.replace(WALL, "a")).script(&script("one"));
    let (_worker, events) = start(&draft);
    let names =
        |image: &str| result(&events, |own| own.problems.iter().any(|own| own.message.contains(image)));
    names("`one`");
    std::fs::remove_dir_all(draft.folder.path().join("scripts")).unwrap();
    names("called `textures/a`");
    let draft = draft.script(&script("two"));
    names("`two`");
    let _draft = draft.script(&script("three"));
    names("`three`");
}
