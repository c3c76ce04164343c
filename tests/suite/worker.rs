use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use portalscope::assets::MapFile;
use portalscope::problem::Code;
use portalscope::worker::{Event, Snapshot, Task, Worker};

use crate::draft::*;

fn start(draft: &Draft) -> (Worker, Receiver<Event>) {
    let (sender, events) = channel();
    (
        Worker::start(
            Task { map: MapFile::Disk(draft.save()), games: Vec::new(), best_tree: false, fullbright: false },
            move |event| drop(sender.send(event)),
        ),
        events,
    )
}

/// The next result with a PVS that meets a condition.
fn result(events: &Receiver<Event>, wanted: impl Fn(&Snapshot) -> bool) -> Snapshot {
    loop {
        match events.recv_timeout(Duration::from_secs(60)).expect("the worker went quiet") {
            Event::Vis(snapshot) if wanted(&snapshot) => return snapshot,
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
