//! The window, driven as a user would.

use std::fmt::Debug;
use std::ops::RangeBounds;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::Key;
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use portalscope::ui::app::{App, Settings, Status};

use crate::draft::*;

pub const TIMEOUT: Duration = Duration::from_secs(60);

/// Asserts that a value is in a range, and shows the value if it is not.
#[track_caller]
fn assert_in<T: PartialOrd + Debug>(value: T, range: impl RangeBounds<T> + Debug) {
    assert!(range.contains(&value), "{value:?} is not in {range:?}");
}

pub struct Window(pub Harness<'static, App>);

impl Window {
    pub fn open(file: Option<PathBuf>, settings: Option<PathBuf>) -> Self {
        Self::open_with(file, Vec::new(), Settings::load(settings))
    }

    pub fn open_with(file: Option<PathBuf>, games: Vec<PathBuf>, settings: Settings) -> Self {
        let harness = Harness::builder().with_size([1100.0, 560.0]).with_step_dt(0.1).wgpu();
        let mut window = Self(harness.build_eframe(|context| App::new(context, file, games, settings)));
        window.wait_for("Sealed|Not sealed|Compiled, with|A model by itself");
        window
    }

    /// Whether any of some texts, which `|` separates, is shown.
    pub fn shows(&self, texts: &str) -> bool {
        texts.split('|').any(|text| self.0.query_all_by_label_contains(text).next().is_some())
    }

    #[track_caller]
    pub fn assert_shows(&self, text: &str) {
        assert!(self.shows(text), "`{text}` is not in {:#?}", self.0.root());
    }

    #[track_caller]
    pub fn assert_hides(&self, text: &str) {
        assert!(!self.shows(text), "`{text}` is in {:#?}", self.0.root());
    }

    /// The file arrives in the next frame.
    pub fn drop_file(&mut self, path: PathBuf) {
        self.0.input_mut().dropped_files.push(Arc::new(Dropped(path)));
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
            assert!(start.elapsed() < TIMEOUT, "`{texts}` never appeared in {:#?}", self.0.root());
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
        window.assert_shows(legend);
        assert!(window.picture() != plain, "{overlay}");
        window.click(overlay);
        window.assert_hides(legend);
        assert!(window.picture() == plain, "{overlay}");
    }

    window.press(Key::S);
    let eye = window.eye();
    assert_in(eye.x, ..-150.0);
    assert_eq!(window.red_pixels(), 0);
    let draft = draft.change(EAST, detail);
    draft.save();
    window.wait_for("Not sealed");
    window.assert_shows("Leaks (1)");
    assert_in(window.red_pixels(), 50..);
    assert_eq!(window.eye(), eye);
    window.assert_shows("provisional");
    window.assert_shows("sees");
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
    window.assert_shows("last good picture");
    assert!(window.picture()[good.len() / 2..] == good[good.len() / 2..]);
    draft.save();
    window.wait_for("✔ load");
    window.assert_hides("cannot be read");
}

#[test]
fn a_click_inspects_a_surface_and_a_problem_flies_there() {
    let draft = hall().point("item_health", [100., 100., -8.]);
    let mut window = Window::open(Some(draft.save()), None);
    window.click("3D view");
    let line = 4 + 8 * EAST + 1 + WEST;
    for text in ["Brush 1", "wall, structural", "test/wall", &line.to_string(), "( 256 -256 0 )"] {
        window.assert_shows(text);
    }
    window.click("is inside a solid");
    assert_in(window.eye().distance(glam::DVec3::new(100., 100., -8.)), ..200.0);
    assert!(window.eye().z > 0.0, "{}", window.eye().z);
    window.assert_shows("Move it into open space");
}

#[test]
fn vis_is_locked_switched_off_costed_and_explained() {
    let mut window = Window::open(Some(hall().save()), None);
    window.click("3D view");
    window.click("Why is it drawn");
    window.wait_for("a sight line joins the two clusters, through 2 portals");
    window.click("Stand on the sight line");
    assert_in(window.eye().x, ..-8.0);
    window.press(Key::Escape);

    window.click("Portals");
    window.click("3D view");
    window.assert_shows("the plane of");
    window.assert_shows("64");
    window.press(Key::Escape);
    window.click("Portals");

    let plain = window.picture();
    window.click("Cost");
    window.wait_for("Drawn from each cluster");
    assert!(window.picture() != plain);
    window.press(Key::L);
    window.click("Go to cluster 0");
    window.wait_until("the flight", |window| window.eye().x > 8.0);
    window.assert_shows("PVS locked");
    window.assert_shows("Cluster 2 sees");
    window.press(Key::L);
    window.press(Key::H);
    window.wait_for("hidden all round");
    window.assert_shows("Cluster 0 sees");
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
    for brush in &mut draft.brushes {
        *brush = brush.replace(WALL, "test/lit");
    }
    let mut window = Window::open(Some(draft.save()), None);
    let plain = window.picture();
    let draft = draft.entity("light", &[("origin", "-100 0 64"), ("_color", "1 0 0")], &[]);
    draft.save();
    window.wait_for("✔ light");
    assert_in(window.red_pixels(), 5000..);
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
    let first = hall();
    let second = Draft::room().change(UP, detail);
    let renamed = second.folder.path().join("second.map");
    std::fs::rename(second.save(), &renamed).unwrap();
    let mut window = Window::open(None, None);
    window.assert_shows("courtyard.map (sample)");

    window.drop_file(first.save());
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
fn the_camera_steps_from_hole_to_hole_and_flies_along_a_leak() {
    let draft =
        hall().change(EAST, detail).change(WEST, |_| block([-272., -256., 2.], [-256., 256., 256.], WALL));
    let mut window = Window::open(Some(draft.save()), None);
    window.click("Next hole");
    window.assert_shows("Leak 1 of 2");
    window.assert_shows("Make brush 1 structural");
    assert!(window.eye().x > 0.0, "{}", window.eye().x);
    window.click("Next hole");
    window.assert_shows("Leak 2 of 2");
    assert_in(window.eye().x, ..0.0);
    window.click("Previous hole");
    window.click("Fly along the leak");
    let early = window.eye();
    window.0.run_steps(40);
    assert_in(early.x, ..0.0);
    assert_in(window.eye().x, 100.0..256.0);
}

#[test]
fn caulk_is_striped_smears_and_can_be_marked_as_intended() {
    let draft = hall().change(EAST, |brush| brush.replace(WALL, CAULK)).point("light", [0., 0., -8.]);
    let mut window = Window::open(Some(draft.save()), None);
    window.assert_shows("Hall of mirrors");
    assert_in(window.red_pixels(), 500..);

    let dark = |window: &mut Window| window.picture().iter().filter(|pixel| pixel[1] < 40).count();
    window.click("Caulk");
    window.press(Key::M);
    let hole = dark(&mut window);
    window.press(Key::E);
    window.press(Key::Q);
    assert_in(hole, 1000..);
    // The wall above the doorway has smeared into the hole.
    assert_in(dark(&mut window), ..hole / 2);
    window.press(Key::M);

    window.click("Filter");
    window.0.event(egui::Event::Text("LIGHT".into()));
    window.0.run_steps(2);
    window.assert_shows("is inside a solid");
    window.assert_hides("players see caulk");
    for _ in "LIGHT".chars() {
        window.press(Key::Backspace);
    }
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
    window.press(Key::A);
    window.press(Key::A);
    window.click("3D view");
    window.assert_shows("Path of");
    window.click("Areaportals shut");
    window.assert_shows("There is no way");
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
    assert!(later != start);
    assert!(window.picture() == later);
    window.assert_hides("0.00 s");
    window.click("⏮");
    assert!(window.picture() == start);

    window.click("Shadows");
    window.click("Layers");
    window.assert_shows("4 or more");
    window.assert_hides("inside a shadow volume, so");
    while window.eye().x < -30.0 {
        window.press(Key::W);
    }
    window.assert_shows("inside a shadow volume, so");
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
    assert_in(shaded(&mut window), ..20);
    window.click("3D view");
    window.click("Make a shadow");
    window.wait_for("texels 64 and 254");
    assert_in(shaded(&mut window), 500..);
    window.click("Export");
    window.assert_shows("Paste the brushes");
    assert!(draft.folder.path().join("textures/shadows/light_64_254.tga").exists());
}

#[test]
fn an_archive_offers_its_maps() {
    let draft = crate::compiled::packed(&[("one", &Draft::room()), ("two", &Draft::two_rooms())]);
    let mut window = Window::open(Some(draft.folder.path().join("pack.pk3")), None);
    window.assert_shows("sees 1 of 1");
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
    assert_in(window.red_pixels(), 500..);
    window.drag("End of level 1", -110.0);
    assert_eq!(window.red_pixels(), 0);
    window.assert_shows("not saved");
    window.click("Undo");
    assert_in(window.red_pixels(), 500..);
    window.assert_hides("not saved");
    window.click("Redo");
    window.click("Save");
    window.wait_until("the save", |window| !window.shows("not saved"));
    window.assert_shows("Saved pot.lod");
    assert!(std::fs::read(&path).unwrap() == crate::lod::BLENDER_FBX);

    let mut window = Window::open(Some(path), None);
    window.click("Tint");
    let geometry = window.0.state().document().shown.as_ref().unwrap().snapshot.geometry.clone();
    let levels = &geometry.instances[0].asset.containers[0].block.levels;
    assert_in(levels[0].end, 40.0..120.0);
    assert_eq!(levels[1].start, levels[0].end);
    assert_eq!(window.red_pixels(), 0);
    window.click("Force");
    assert_in(window.red_pixels(), 500..);
    let eye = window.eye();
    window.drag("Camera: ", 100.0);
    assert!(window.eye().distance(eye) > 300.0, "{}", window.eye().distance(eye));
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
    assert_eq!(levels[1]["meshes"][0], "Near");
    assert_in(levels[0]["pop"].as_u64().unwrap(), 190..=200);
}

#[test]
fn light_has_its_views_and_a_click_lists_the_lights() {
    let draft = hall().point("light", [-100., 0., 128.]).point("light", [128., 0., 64.]);
    let mut window = Window::open(Some(draft.save()), None);
    window.wait_for("✔ light");
    window.press(Key::K);
    let is_green = |pixel: &[u8; 4]| pixel[1] > pixel[0].saturating_add(20);
    window.assert_shows("12 to 24 units");
    assert!(window.picture().iter().all(is_green));
    window.press(Key::K);
    window.press(Key::G);
    window.assert_shows("Light alone");
    assert!(!window.picture().iter().any(is_green));
    window.click("3D view");
    window.wait_for("Light, entity 4");
}
