//! How scenes reach the graphics card, and the order of the renderer's modules.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use egui_kittest::Harness;
use glam::{DVec3, UVec2};
use image::ImageFormat;
use portalscope::assets::Image;
use portalscope::progress::Progress;
use portalscope::scene::Camera;
use portalscope::ui::app::{App, Settings, Status};
use portalscope::ui::render::{
    Extras, Gpu, Overlay, Overlays, Scene, SceneBuilder, Target, UploadBudget, View, draw,
};

use crate::assets::picture;
use crate::draft::*;

fn textured_room() -> Draft {
    Draft::two_rooms()
        .brush(block([-60., -20., 40.], [-40., 20., 80.], "crate"))
        .file("textures/crate.png", picture(64, 64, [200, 90, 30], ImageFormat::Png))
}

/// Submits nothing, and returns the number that the queue gives that submission.
fn submission_number(queue: &wgpu::Queue) -> u64 {
    let text = format!("{:?}", queue.submit([]));
    let digits: String = text.chars().filter(char::is_ascii_digit).collect();
    digits.parse().unwrap_or_else(|_| panic!("`{text}` has no number"))
}

/// Runs the window until a compile has finished, and watches the queue between its frames.
#[track_caller]
fn assert_only_frames_submit(window: &mut Harness<App>, queue: &wgpu::Queue, is_done: impl Fn(&App) -> bool) {
    let start = Instant::now();
    while !is_done(window.state()) || matches!(window.state().document().status, Status::Running(_)) {
        assert!(start.elapsed() < Duration::from_secs(120), "the compile never finished");
        let before = submission_number(queue);
        std::thread::sleep(Duration::from_millis(300));
        assert_eq!(submission_number(queue), before + 1, "another thread has submitted to the queue");
        window.step();
    }
}

/// Resizing a window panics in wgpu if another thread submits meanwhile.
#[test]
fn only_the_ui_thread_submits_while_a_map_loads_and_recompiles() {
    let draft = textured_room();
    let mut queue = None;
    let mut window = Harness::builder().with_size([1100.0, 560.0]).wgpu().build_eframe(|context| {
        queue = context.wgpu_render_state.as_ref().map(|state| state.queue.clone());
        App::new(context, Some(draft.save()), Vec::new(), Settings::load(None))
    });
    let queue = queue.unwrap();
    assert_only_frames_submit(&mut window, &queue, |app| app.document().shown.is_some());

    let surface_count = |app: &App| app.document().shown.as_ref().unwrap().scene.geometry.surfaces.len();
    let before = surface_count(window.state());
    let draft = draft.brush(block([-100., -100., 20.], [-80., -80., 40.], "other"));
    draft.save();
    assert_only_frames_submit(&mut window, &queue, |app| surface_count(app) != before);
}

/// If a `Gpu` could be sent to another thread or shared with one, the call below would be ambiguous and
/// would not compile.
#[test]
fn a_gpu_cannot_reach_another_thread() {
    trait StaysOnOneThread<Reason> {
        fn check() {}
    }
    struct IsSend;
    struct IsSync;
    impl<T> StaysOnOneThread<()> for T {}
    impl<T: Send> StaysOnOneThread<IsSend> for T {}
    impl<T: Sync> StaysOnOneThread<IsSync> for T {}
    <Gpu as StaysOnOneThread<_>>::check();
}

fn picture_of(gpu: &Gpu, scene: &Scene, overlays: Overlays) -> Image {
    let target = Target::new(gpu, UVec2::new(96, 64));
    let camera = Camera::looking(DVec3::new(-150.0, 0.0, 64.0), DVec3::new(0.0, 0.0, 64.0));
    draw(gpu, &target, scene, &View { overlays, ..View::new(&camera, &target) }, Extras::default());
    target.read(gpu).unwrap()
}

#[test]
fn a_scene_is_uploaded_a_budget_at_a_time_and_only_once() {
    let gpu = Gpu::headless().unwrap();
    let draft = textured_room();
    let snapshot = draft.compile().0;
    let overlays = Overlays::from_iter([Overlay::Clusters, Overlay::Wireframe]);
    let build = |builder: &mut SceneBuilder| {
        let mut scene = builder.build(&snapshot);
        builder.load_images(&mut scene, &snapshot, &Progress::default()).unwrap();
        scene
    };
    // A budget of one byte lets one piece through.
    let count_pieces = |scene: &Scene| {
        let mut pieces = 0;
        while !scene.upload(&gpu, UploadBudget::new(1)) {
            pieces += 1;
        }
        pieces
    };

    let mut builder = SceneBuilder::new(gpu.limits(), overlays);
    let scene = build(&mut builder);
    let first_pieces = count_pieces(&scene);
    assert_eq!(count_pieces(&scene.clone()), 0, "a clone shares all that is uploaded");
    let next_pieces = count_pieces(&build(&mut builder));
    assert!(next_pieces > 1, "the next compile uploaded {next_pieces} pieces");
    assert!(next_pieces < first_pieces, "images were not kept: {first_pieces} pieces, then {next_pieces}");

    let not_uploaded = build(&mut SceneBuilder::new(gpu.limits(), overlays));
    assert_eq!(picture_of(&gpu, &scene, overlays), picture_of(&gpu, &not_uploaded, overlays));
}

/// The names that follow `prefix` in a file.
fn names_after<'a>(text: &'a str, prefix: &'a str) -> impl Iterator<Item = &'a str> {
    let is_separator = |letter: char| !letter.is_alphanumeric() && letter != '_';
    text.split(prefix).skip(1).filter_map(move |rest| rest.split(is_separator).next())
}

fn files_of_module(folder: &Path, module: &str) -> Vec<PathBuf> {
    match std::fs::read_dir(folder.join(module)) {
        Ok(entries) => entries.map(|entry| entry.unwrap().path()).collect(),
        Err(_) => vec![folder.join(format!("{module}.rs"))],
    }
}

#[test]
fn each_module_of_the_renderer_imports_only_from_those_before_it() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("ui/render");
    let index = std::fs::read_to_string(folder.join("mod.rs")).unwrap();
    let order: Vec<&str> = names_after(&index, "//! | `").collect();
    for module in names_after(&index, "\nmod ") {
        let place = order.iter().position(|&listed| listed == module);
        let earlier = &order[..place.unwrap_or_else(|| panic!("the table lacks `{module}`"))];
        for file in files_of_module(&folder, module) {
            let text = std::fs::read_to_string(&file).unwrap();
            let mut imports: Vec<&str> = names_after(&text, "ui::render::").collect();
            // Within a folder, `super` is that folder.
            if file.parent() == Some(&folder) || file.ends_with("mod.rs") {
                imports.extend(names_after(&text, "super::"));
            }
            for import in imports {
                assert!(earlier.contains(&import), "{} imports `{import}`", file.display());
            }
        }
    }
}
