//! The window, driven as a user would.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::Key;
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use portalscope::ui::app::{App, Settings, Status};

use crate::draft::*;

pub struct Window(pub Harness<'static, App>);

impl Window {
    pub fn open(file: Option<PathBuf>, settings: Option<PathBuf>) -> Self {
        let harness = Harness::builder().with_size([1100.0, 560.0]).with_step_dt(0.1).wgpu();
        let mut window = Self(
            harness.build_eframe(|context| App::new(context, file, Vec::new(), Settings::load(settings))),
        );
        window.wait_for("Sealed|Not sealed|Compiled, with|A model by itself");
        window
    }

    pub fn shows(&self, texts: &str) -> bool {
        texts.split('|').any(|text| self.0.query_all_by_label_contains(text).next().is_some())
    }

    /// Runs until the compile is over and one of some texts is shown.
    #[track_caller]
    pub fn wait_for(&mut self, texts: &str) {
        self.wait_until(texts, |window| window.shows(texts));
    }

    #[track_caller]
    fn wait_until(&mut self, texts: &str, is_done: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        self.0.run_steps(2);
        while !is_done(self) || matches!(self.0.state().document().status, Status::Running(_)) {
            assert!(
                start.elapsed() < Duration::from_secs(60),
                "`{texts}` never appeared in {:#?}",
                self.0.root()
            );
            std::thread::sleep(Duration::from_millis(10));
            self.0.step();
        }
        self.0.run_steps(2);
    }

    #[track_caller]
    pub fn click(&mut self, label: &str) {
        let exact = self.0.query_all_by_label(label).next();
        exact.unwrap_or_else(|| self.0.get_all_by_label_contains(label).next().unwrap()).click();
        self.0.run_steps(8);
    }

    pub fn press(&mut self, key: Key) {
        self.0.key_press(key);
        self.0.run_steps(8);
    }

    /// The middle of the 3D view, clear of what floats over its edges.
    pub fn picture(&mut self) -> Vec<[u8; 4]> {
        let view = self.0.get_by_label("3D view").rect().shrink2(egui::vec2(170.0, 130.0));
        let shot = self.0.render().unwrap();
        shot.enumerate_pixels()
            .filter(|(x, y, _)| view.contains(egui::pos2(*x as f32, *y as f32)))
            .map(|(_, _, pixel)| pixel.0)
            .collect()
    }

    /// Drags a thing sideways, by some points.
    fn drag(&mut self, label: &str, by: f32) {
        let from = self.0.get_by_label_contains(label).rect().center();
        self.0.hover_at(from);
        self.0.step();
        self.0.drag_at(from);
        for share in [0.0, 0.3, 0.6, 1.0] {
            self.0.hover_at(from + egui::vec2(by * share, 0.0));
            self.0.step();
        }
        self.0.drop_at(from + egui::vec2(by, 0.0));
        self.0.run_steps(4);
    }

    fn red_pixels(&mut self) -> usize {
        self.picture().iter().filter(|pixel| pixel[0].saturating_sub(pixel[1]) > 100).count()
    }

    pub fn eye(&self) -> glam::DVec3 {
        self.0.state().camera().unwrap().eye
    }
}

/// The camera starts in the west, and looks east through the doorway.
pub fn hall() -> Draft {
    Draft::two_rooms().entity("info_player_intermission", &[("origin", "-150 0 64")], &[])
}

#[test]
fn overlays_toggle_and_a_saved_leak_appears() {
    let draft = hall();
    let mut window = Window::open(Some(draft.save()), None);
    window.wait_for("Cluster 2 sees 3 of 3");
    let plain = window.picture();
    for (overlay, legend) in [
        ("Clusters", "Hidden by vis"),
        ("Portals", "Portal from a hint"),
        ("Detail", "Detail brush"),
        ("Wireframe", "Triangle edges"),
    ] {
        window.click(overlay);
        assert!(window.shows(legend) && window.picture() != plain, "{overlay}");
        window.click(overlay);
        assert!(!window.shows(legend) && window.picture() == plain, "{overlay}");
    }

    window.press(Key::S);
    let eye = window.eye();
    assert!(eye.x < -150.0 && window.red_pixels() == 0);
    let draft = draft.change(EAST, detail);
    draft.save();
    window.wait_for("Not sealed");
    assert!(window.shows("Leaks (1)") && window.red_pixels() > 50 && window.eye() == eye);
    assert!(window.shows("provisional") && window.shows("sees"));
    window.press(Key::Num3);
    assert_eq!(window.red_pixels(), 0);
}

#[test]
fn a_half_saved_file_shows_its_line_and_keeps_the_picture() {
    let draft = hall();
    let mut window = Window::open(Some(draft.save()), None);
    let good = window.picture();
    draft.save_bytes(draft.text().lines().take(14).collect::<Vec<_>>().join("\n"));
    window.wait_for("test.map, line 14");
    assert!(
        window.shows("last good picture") && window.picture()[good.len() / 2..] == good[good.len() / 2..]
    );
    draft.save();
    window.wait_for("✔ load");
    assert!(!window.shows("cannot be read"));
}

#[test]
fn a_click_inspects_a_surface_and_a_problem_flies_there() {
    let draft = hall().point("item_health", [100., 100., -8.]);
    let mut window = Window::open(Some(draft.save()), None);
    window.click("3D view");
    let line = 4 + 8 * EAST + 1 + WEST;
    assert!(
        ["Brush 1", "wall, structural", "test/wall", &line.to_string(), "( 256 -256 0 )"]
            .iter()
            .all(|text| window.shows(text))
    );
    window.click("is inside a solid");
    assert!(
        window.eye().distance(glam::DVec3::new(100., 100., -8.)) < 200.0
            && window.eye().z > 0.0
            && window.shows("Move it into open space")
    );
}

#[test]
fn vis_is_locked_switched_off_costed_and_explained() {
    let mut window = Window::open(Some(hall().save()), None);
    window.click("3D view");
    window.click("Why is it drawn");
    window.wait_for("a sight line joins the two clusters, through 2 portals");
    window.click("Stand on the sight line");
    assert!(window.eye().x < -8.0);
    window.press(Key::Escape);

    window.click("Portals");
    window.click("3D view");
    assert!(window.shows("the plane of") && window.shows("64"));
    window.press(Key::Escape);
    window.click("Portals");

    let plain = window.picture();
    window.click("Cost");
    window.wait_for("Drawn from each cluster");
    assert!(window.picture() != plain);
    window.press(Key::L);
    window.click("Go to cluster 0");
    window.wait_until("the flight", |window| window.eye().x > 8.0);
    assert!(window.shows("PVS locked") && window.shows("Cluster 2 sees"));
    window.press(Key::L);
    window.press(Key::H);
    window.wait_for("hidden all round");
    assert!(window.shows("Cluster 0 sees"));
}

#[test]
fn a_shut_areaportal_hides_the_next_room_unless_vis_is_off() {
    let draft = hall().brush(block([-2., -32., 0.], [2., 32., 96.], "common/areaportal"));
    let mut window = Window::open(Some(draft.save()), None);
    window.click("Clusters");
    window.click("Open");
    let open = window.picture();
    window.click("Shut");
    assert!(window.picture() != open);
    window.click("Vis off");
    assert!(window.picture() == open);
}

#[test]
fn a_map_with_a_light_is_lit_unless_fullbright_is_asked_for() {
    let mut draft = hall().script("textures/test/lit { { map $lightmap } }");
    draft.brushes.iter_mut().for_each(|brush| *brush = brush.replace(WALL, "test/lit"));
    let mut window = Window::open(Some(draft.save()), None);
    let plain = window.picture();
    let draft = draft.entity("light", &[("origin", "-100 0 64"), ("_color", "1 0 0")], &[]);
    draft.save();
    window.wait_for("✔ light");
    assert!(window.red_pixels() > 5000);
    window.press(Key::B);
    window.wait_until("the unlit map", |window| !window.shows("✔ light"));
    assert!(window.picture() == plain);
}

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

#[test]
fn maps_open_from_a_drop_a_typed_path_and_the_recent_list() {
    let (first, second) = (hall(), Draft::room().change(UP, detail));
    let renamed = second.folder.path().join("second.map");
    std::fs::rename(second.save(), &renamed).unwrap();
    let mut window = Window::open(None, None);
    assert!(window.shows("courtyard.map (sample)"));

    window.0.input_mut().dropped_files.push(Arc::new(Dropped(first.save())));
    window.wait_for("sees 3 of 3");
    window.click("File");
    window.click("Open a typed path…");
    window.0.event(egui::Event::Text(format!("\"{}\"", renamed.display())));
    window.press(Key::Enter);
    window.wait_for("Not sealed");
    for label in ["File", "Recent", "test.map"] {
        window.click(label);
    }
    window.wait_for("sees 3 of 3");
}

#[test]
fn game_folders_overlays_and_the_camera_are_remembered() {
    let draft = hall().change(DOWN, |brush| brush.replace(WALL, "other"));
    let game = Draft::empty().script("textures/other { { map $whiteimage } }");
    let draft = draft.file("settings.json", r#"{ "from_a_later_release": 7 }"#);
    let (map, settings) = (draft.save(), draft.folder.path().join("settings.json"));
    let mut window = Window::open(Some(map.clone()), Some(settings.clone()));
    assert!(window.shows("Missing assets (1)"));
    window.press(Key::Num1);
    window.press(Key::E);
    window.click("File");
    window.click("Game folders…");
    window.0.event(egui::Event::Text(game.folder.path().display().to_string()));
    window.press(Key::Enter);
    window.wait_for("No problems");

    let again = Window::open(Some(map), Some(settings.clone()));
    assert!(
        again.shows("No problems")
            && again.shows("Hidden by vis")
            && again.eye().distance(window.eye()) < 1e-6
            && again.eye().z > 64.0
    );
    assert!(std::fs::read_to_string(settings).unwrap().contains("from_a_later_release"));
}

#[test]
fn settings_that_cannot_be_read_are_not_overwritten() {
    let draft = hall().file("settings.json", "{ \"games\": [");
    let settings = draft.folder.path().join("settings.json");
    let mut window = Window::open(Some(draft.save()), Some(settings.clone()));
    window.press(Key::Num1);
    assert!(
        window.shows("Settings are not being stored")
            && std::fs::read_to_string(settings).unwrap() == "{ \"games\": ["
    );
}

#[test]
fn one_steps_from_hole_to_hole_and_flies_along_a_leak() {
    let draft =
        hall().change(EAST, detail).change(WEST, |_| block([-272., -256., 2.], [-256., 256., 256.], WALL));
    let mut window = Window::open(Some(draft.save()), None);
    window.click("Next hole");
    assert!(window.shows("Leak 1 of 2") && window.shows("Make brush 1 structural") && window.eye().x > 0.0);
    window.click("Next hole");
    assert!(window.shows("Leak 2 of 2") && window.eye().x < 0.0);
    window.click("Previous hole");
    window.click("Fly along the leak");
    let early = window.eye();
    window.0.run_steps(40);
    assert!(early.x < 0.0 && (100.0..256.0).contains(&window.eye().x), "{early} to {}", window.eye());
}

#[test]
fn caulk_is_striped_smears_and_can_be_marked_as_intended() {
    let draft = hall().change(EAST, |brush| brush.replace(WALL, CAULK)).point("light", [0., 0., -8.]);
    let mut window = Window::open(Some(draft.save()), None);
    assert!(window.shows("Hall of mirrors") && window.red_pixels() > 500);

    let dark = |window: &mut Window| window.picture().iter().filter(|pixel| pixel[1] < 40).count();
    window.click("Caulk");
    window.press(Key::M);
    let hole = dark(&mut window);
    window.press(Key::E);
    window.press(Key::Q);
    assert!(hole > 1000 && dark(&mut window) < hole / 2, "the wall above the doorway has smeared into it");
    window.press(Key::M);

    window.click("Filter");
    window.0.event(egui::Event::Text("LIGHT".into()));
    window.0.run_steps(2);
    assert!(window.shows("is inside a solid") && !window.shows("players see caulk"));
    (0..5).for_each(|_| window.press(Key::Backspace));
    window.click("players see caulk");
    window.click("Mark as intended");
    window.wait_for("1 intended");
    assert!(draft.compile().only(portalscope::problem::Code::CaulkVisible).intended);
    window.click("Not intended after all");
    window.wait_for("Visible caulk (1)");
}

#[test]
fn a_path_is_traced_between_two_clicks() {
    let draft = hall().brush(block([-2., -32., 0.], [2., 32., 96.], "common/areaportal"));
    let mut window = Window::open(Some(draft.save()), None);
    window.click("3D view");
    window.click("Trace a path from here");
    (0..2).for_each(|_| window.press(Key::A));
    window.click("3D view");
    assert!(window.shows("Path of"));
    window.click("Areaportals shut");
    assert!(window.shows("There is no way"));
}

#[test]
fn the_timeline_plays_and_pauses_and_the_camera_is_warned_inside_a_volume() {
    let draft = crate::shadows::grey_room(64, 254)
        .entity("func_bobbing", &[("spawnflags", "2"), ("height", "100")], &crate::shadows::caster("dark"))
        .entity("info_player_intermission", &[("origin", "-150 0 64"), ("angles", "15 0 0")], &[]);
    let mut window = Window::open(Some(draft.save()), None);
    let start = window.picture();
    window.click("▶ Play");
    window.click("⏸ Pause");
    let later = window.picture();
    window.0.run_steps(4);
    assert!(later != start && window.picture() == later && !window.shows("0.00 s"));
    window.click("⏮");
    assert!(window.picture() == start);

    window.click("Shadows");
    window.click("Layers");
    assert!(window.shows("4 or more") && !window.shows("inside a shadow volume, so"));
    while window.eye().x < -30.0 {
        window.press(Key::W);
    }
    assert!(window.shows("inside a shadow volume, so"));
}

#[test]
fn a_shadow_is_previewed_and_exported() {
    let slab = block([-32., -32., 56.], [32., 32., 72.], WALL);
    let draft = crate::shadows::grey_room(64, 254).entity("func_static", &[], &[slab]).entity(
        "info_player_intermission",
        &[("origin", "-200 0 160"), ("angles", "27 0 0")],
        &[],
    );
    let mut window = Window::open(Some(draft.save()), None);
    let shaded =
        |window: &mut Window| window.picture().iter().filter(|pixel| pixel[0].abs_diff(80) < 3).count();
    assert!(shaded(&mut window) < 20);
    window.click("3D view");
    window.click("Make a shadow");
    window.wait_for("texels 64 and 254");
    assert!(shaded(&mut window) > 500);
    window.click("Export");
    assert!(
        window.shows("Paste the brushes")
            && draft.folder.path().join("textures/shadows/light_64_254.tga").exists()
    );
}

#[test]
fn an_archive_offers_its_maps() {
    let draft = crate::compiled::packed(&[("one", &Draft::room()), ("two", &Draft::two_rooms())]);
    let mut window = Window::open(Some(draft.folder.path().join("pack.pk3")), None);
    assert!(window.shows("sees 1 of 1"));
    window.0.get_by_role(egui::accesskit::Role::ComboBox).click();
    window.0.run_steps(4);
    window.click("two.bsp");
    window.wait_for("of 3");
}

#[test]
fn a_dragged_edge_switches_the_level_and_is_saved() {
    let draft = Draft::empty().file("models/pot.fbx", crate::lod::BLENDER_FBX);
    let path = draft.folder.path().join("models/pot.fbx");
    let mut window = Window::open(Some(path.clone()), None);
    window.click("Tint");
    window.wait_for("At 300: ");
    assert!(window.red_pixels() > 500);
    window.drag("End of level 1", -110.0);
    assert!(window.red_pixels() == 0 && window.shows("not saved"));
    window.click("Undo");
    assert!(window.red_pixels() > 500 && !window.shows("not saved"));
    window.click("Redo");
    window.click("Save");
    window.wait_until("the save", |window| !window.shows("not saved"));
    assert!(window.shows("Saved pot.lod") && std::fs::read(&path).unwrap() == crate::lod::BLENDER_FBX);

    let mut window = Window::open(Some(path), None);
    window.click("Tint");
    let world = window.0.state().document().shown.as_ref().unwrap().snapshot.world.clone();
    let levels = &world.instances[0].asset.containers[0].block.levels;
    assert!(
        (40.0..120.0).contains(&levels[0].end)
            && levels[1].start == levels[0].end
            && window.red_pixels() == 0,
        "{levels:?}"
    );
    window.click("Force");
    assert!(window.red_pixels() > 500);
    let eye = window.eye();
    window.drag("Camera: ", 100.0);
    assert!(window.eye().distance(eye) > 300.0);
}

#[test]
fn a_container_is_made_for_a_model_that_has_none() {
    let draft = Draft::empty().file("models/plain.obj", "o Near\nv 0 0 0\nv 64 0 0\nv 0 64 0\nf 1 2 3\n");
    let path = draft.folder.path().join("models/plain.obj");
    let mut window = Window::open(Some(path.clone()), None);
    for label in ["Add a container", "new dummy", "Add a level", "Near", "Move to level 2"] {
        window.click(label);
    }
    window.wait_for("⚠ At 725");
    window.0.get_by_role_and_label(egui::accesskit::Role::Button, "Propose ranges for").click();
    window.wait_for("✔ At 3");
    window.click("Save");
    let found = crate::cli::run(&draft, "lod models/plain.obj --json --pop").json();
    let levels = &found["containers"][0]["levels"];
    assert!(
        levels[1]["meshes"][0] == "Near" && (190..=200).contains(&levels[0]["pop"].as_u64().unwrap()),
        "{found}"
    );
}

#[test]
fn light_has_its_views_and_a_click_lists_the_lights() {
    let draft = hall().point("light", [-100., 0., 128.]).point("light", [128., 0., 64.]);
    let mut window = Window::open(Some(draft.save()), None);
    window.wait_for("✔ light");
    window.press(Key::K);
    let is_green = |pixel: &[u8; 4]| pixel[1] > pixel[0].saturating_add(20);
    assert!(window.shows("12 to 24 units") && window.picture().iter().all(is_green));
    window.press(Key::K);
    window.press(Key::G);
    assert!(window.shows("Light alone") && !window.picture().iter().any(is_green));
    window.click("3D view");
    window.wait_for("Light, entity 4");
}

#[test]
fn a_first_run_is_welcomed_and_bookmarks_are_kept() {
    let folder = tempfile::tempdir().unwrap();
    let settings = folder.path().join("settings.json");
    let mut window = Window::open(None, Some(settings.clone()));
    window.click("Sample: leaky");
    window.wait_for("Not sealed");
    assert!(!window.shows("Welcome to"));
    window.press(Key::S);
    let eye = window.eye();
    window.0.key_press_modifiers(egui::Modifiers::COMMAND, Key::B);
    window.0.run_steps(2);

    let mut window = Window::open(None, Some(settings));
    assert!(!window.shows("Welcome to"));
    for label in ["File", "Samples", "leaky"] {
        window.click(label);
    }
    window.wait_for("Not sealed");
    assert_ne!(window.eye(), eye);
    window.press(Key::J);
    assert!(window.eye().distance(eye) < 1e-6);
}

#[test]
fn the_window_writes_what_compile_does_and_a_screenshot() {
    let draft = hall().point("light", [-100., 0., 128.]);
    let (path, read) =
        (draft.save(), |name: &str| std::fs::read(draft.folder.path().join("maps").join(name)).unwrap());
    crate::cli::run_in(draft.folder.path(), "compile maps/test.map -o maps/other.bsp");
    let mut window = Window::open(Some(path), None);
    // Fullbright is only a view, and its compile is still under way.
    window.0.key_press(Key::B);
    window.0.step();
    window.0.key_press_modifiers(egui::Modifiers::COMMAND, Key::E);
    window.wait_for("test.bsp");
    assert!(read("test.bsp") == read("other.bsp") && read("test.prt") == read("other.prt"));
    for name in ["test-screenshot-1.png", "test-screenshot-2.png"] {
        window.press(Key::F12);
        window.wait_for(name);
        assert!(image::load_from_memory(&read(name)).unwrap().width() > 500);
    }
    draft.save_bytes(draft.text().replace("-100 0 128", "900 0 128"));
    window.wait_for("Leaks (1)");
    window.0.key_press_modifiers(egui::Modifiers::COMMAND, Key::E);
    window.wait_for("test.lin");
    assert!(!read("test.lin").is_empty() && read("test.bsp") == read("other.bsp"));
}

#[test]
fn changes_that_are_not_saved_are_not_dropped_without_asking() {
    let draft = hall();
    let mut window = Window::open(Some(draft.save()), None);
    window.press(Key::U);
    window.click("Level");
    window.0.key_press_modifiers(egui::Modifiers::COMMAND, Key::E);
    window.wait_for("Nothing is written");
    assert!(!draft.folder.path().join("maps/test.bsp").exists());
    for (answer, then) in [("Keep them", "not as in the file"), ("Drop them and go on", "leaky.map")] {
        for label in ["File", "Samples", "leaky", answer] {
            window.click(label);
        }
        window.wait_for(then);
    }
}

#[test]
fn two_windows_keep_each_others_bookmarks_and_folders() {
    let folder = tempfile::tempdir().unwrap();
    let load = || Settings::load(Some(folder.path().join("settings.json")));
    let (mut first, mut second, map) = (load(), load(), portalscope::assets::MapFile::Disk("a.map".into()));
    first.change_bookmarks(&map, |all| all.push(Default::default()));
    second.add_game(folder.path().into());
    first.save();
    assert_eq!((load().bookmarks(&map).len(), load().games.len()), (1, 1));
}
