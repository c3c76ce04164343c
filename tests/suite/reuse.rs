//! A driver that is kept through any edits gives what a new driver gives, and does no more work than they need.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::Path;
use std::sync::Arc;

use glam::DVec3;
use image::{ImageFormat, Rgba, RgbaImage};
use portalscope::assets::{FileTracker, MapFile, MemoryFileSystem, Sources};
use portalscope::compile::light::Quality;
use portalscope::formats::map::{Changes, Hint};
use portalscope::host;
use portalscope::pipeline::{Driver, Recipe, Snapshot, TreeRule, Trial};
use portalscope::problem::{Code, Problem};
use portalscope::progress::Progress;
use portalscope::same::Same;

use crate::draft::*;
use crate::models::ASE;

/// Enough to be quick. The variable `REUSE_SEEDS` asks for more.
const DEFAULT_SEEDS: u64 = 8;
const EDITS_PER_SEED: usize = 40;

const MAP: &str = "maps/test.map";
const GAME_FOLDER: &str = "/game";

/// In the two rooms, on either side of the planes that split them.
const OPEN_PLACES: &[&str] =
    &["-200 -200 24", "-100 40 64", "-60 180 200", "0 0 48", "60 -100 24", "100 120 128", "90 0 -1"];
const IN_CLOSET: &str = "230 0 64";
const IN_FLOOR: &str = "-100 0 -8";
const IN_VOID: &str = "900 0 64";
const POINT_CLASSES: &[&str] = &[
    "light",
    "light",
    "lightJunior",
    "info_player_deathmatch",
    "info_player_intermission",
    "info_null",
    "target_position",
    "misc_teleporter_dest",
    "item_health",
    "path_corner",
    "misc_model",
];

/// Keys, each with the values that an edit may give it.
type KeyChoices = &'static [(&'static str, &'static [&'static str])];

const NAMES: &[&str] = &["a", "b"];
const WORLD_KEYS: KeyChoices = &[
    ("_ambient", &["10", "30"]),
    ("_color", &["1 0.5 0", "0 1 1"]),
    ("_minlight", &["40"]),
    ("_mingridlight", &["60"]),
    ("_minvertexlight", &["60"]),
    ("gridsize", &["128 128 128", "96 96 256"]),
    ("_blocksize", &["0", "256"]),
    ("_farplanedist", &["100", "100o"]),
    ("_keepLights", &["1"]),
    ("_lightmapscale", &["2", "4"]),
    ("_noshadersun", &["1"]),
    ("_castShadows", &["0"]),
    ("_fog", &["textures/test/fog"]),
    ("gravity", &["100"]),
    ("message", &["One", "Two"]),
];
const POINT_KEYS: KeyChoices = &[
    ("light", &["100", "900"]),
    ("_color", &["1 0 0", "0 0.5 1"]),
    ("spawnflags", &["1", "2", "4", "6", "16"]),
    ("target", NAMES),
    ("targetname", NAMES),
    ("radius", &["200"]),
    ("_sun", &["1"]),
    ("_deviance", &["8"]),
    ("angle", &["90"]),
    ("modelscale", &["2"]),
    ("_remap", &["*;textures/test/glow"]),
    ("_castShadows", &["0"]),
];
const BRUSH_ENTITY_KEYS: KeyChoices = &[
    ("origin", &["0 0 32", "-40 0 0"]),
    ("target", NAMES),
    ("targetname", NAMES),
    ("angle", &["-1", "90"]),
    ("height", &["8", "150"]),
    ("speed", &["2"]),
    ("lip", &["-64"]),
    ("spawnflags", &["1", "2", "4"]),
    ("_castShadows", &["0", "1"]),
    ("_lightmapscale", &["0.5", "3"]),
    ("_shadeangle", &["120"]),
];
const BRUSH_CLASSES: &[&str] = &[
    "func_door",
    "func_bobbing",
    "func_static",
    "func_train",
    "func_rotating",
    "func_group",
    "trigger_push",
    "trigger_teleport",
];

const SCRIPT: &str = "
textures/test/wall { { map $lightmap } { map textures/test/wall.png blendFunc filter } }
textures/test/glow { q3map_surfacelight 500
    q3map_lightImage textures/test/glow.png
    { map $whiteimage } }
textures/test/grate { surfaceparm alphashadow
    surfaceparm trans
    { map textures/test/grate.png alphaFunc GE128 } }
textures/test/ceiling { surfaceparm nomarks
    { map $whiteimage } }
textures/test/dark { surfaceparm nonsolid
    surfaceparm trans
    q3map_cloneShader textures/test/bright
    sort 12
    { map textures/test/dark.png blendFunc gl_dst_color gl_src_color } }
textures/test/bright { surfaceparm nonsolid
    surfaceparm trans
    q3map_invert
    sort 13
    { map textures/test/bright.png blendFunc gl_dst_color gl_src_color } }
";
const SCRIPT_EDITS: &[(&str, &str)] = &[
    ("", ""),
    ("", "// Only lines move.\n"),
    ("surfacelight 500", "surfacelight 2000"),
    ("surfacelight 500", "surfacelihgt 500"),
    ("alphashadow", "lightfilter"),
    ("surfaceparm nomarks", "surfaceparm trans"),
    ("surfaceparm nomarks", "surfaceparm sky\nq3map_sun 1 1 1 100 30 60"),
    ("surfaceparm nomarks", "surfaceparm nolightmap"),
    ("sort 13", "sort 11"),
    ("q3map_invert", ""),
];
const IMAGES: &[&str] = &["wall", "glow", "grate", "dark", "bright"];
const COLORS: &[[u8; 4]] = &[[64, 64, 64, 255], [254, 254, 254, 255], [255, 0, 0, 0], [0, 90, 200, 128]];

/// SplitMix64, so that a seed gives the same edits everywhere.
struct Random(u64);

impl Random {
    fn below(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut bits = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((bits ^ (bits >> 31)) % count as u64) as usize
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn place(&mut self) -> &'static str {
        if self.one_in(3) {
            self.pick(&[IN_CLOSET, IN_CLOSET, IN_FLOOR, IN_VOID])
        } else {
            self.pick(OPEN_PLACES)
        }
    }
}

struct Entity {
    keys: BTreeMap<&'static str, &'static str>,
    brushes: Vec<String>,
}

impl Entity {
    fn point(class: &'static str, origin: &'static str) -> Self {
        let mut keys = BTreeMap::from([("classname", class), ("origin", origin)]);
        if class == "misc_model" {
            keys.insert("model", "models/a.ase");
        }
        Self { keys, brushes: Vec::new() }
    }

    fn with_brushes(class: &'static str, brushes: Vec<String>) -> Self {
        Self { keys: BTreeMap::from([("classname", class)]), brushes }
    }

    fn change_key(&mut self, choices: KeyChoices, random: &mut Random) -> String {
        let (key, values) = random.pick(choices);
        if self.keys.remove(key).is_none() || random.one_in(2) {
            self.keys.insert(key, random.pick(values));
        }
        format!("set {key} of a {} to {:?}", self.keys["classname"], self.keys.get(key))
    }

    fn text(&self) -> String {
        let keys: String = self.keys.iter().map(|(key, value)| format!("\"{key}\" \"{value}\"\n")).collect();
        format!("{{\n{keys}{}}}\n", self.brushes.concat())
    }
}

/// The world brush that seals the closet.
const CLOSET_WALL: usize = 9;

fn closet_wall(x: f64) -> String {
    block_of([x, -256., 0.], [x + 16., 256., 256.], one_side(EAST, CAULK, WALL))
}

/// Two rooms and a sealed closet, with something for each stage to look up.
fn first_entities() -> Vec<Entity> {
    let draft = Draft::two_rooms()
        .change(UP, |brush| brush.replace(WALL, "test/ceiling"))
        .brush(closet_wall(176.))
        // q3map2's rule splits by these first, so another tree is better.
        .brush(prism(&[[-180., 84.], [-164., 100.], [-180., 116.], [-196., 100.]], [0., 256.], WALL))
        .brush(detail(block([60., 60., 220.], [92., 92., 228.], "test/glow")))
        .brush(detail(block_of([20., -220., 0.], [60., -180., 160.], one_side(UP, CAULK, WALL))))
        .brush(sheet([-140., 0., 40.], [80., 0., 0.], [0., 80., 0.], "test/grate"));
    let caster = block([-160., -120., 128.], [-120., -80., 144.], WALL);
    let volume = block([-159., -119., -100.], [-121., -81., 140.], "test/dark");
    vec![
        Entity::with_brushes("worldspawn", draft.brushes),
        Entity::with_brushes("func_bobbing", vec![caster, volume]),
        Entity::with_brushes("func_door", vec![block([-4., -32., 0.], [4., 32., 96.], WALL)]),
        Entity::with_brushes("func_group", vec![detail(block([90., -60., 0.], [130., -20., 40.], WALL))]),
        Entity::with_brushes(
            "trigger_push",
            vec![block([70., -200., 0.], [110., -160., 16.], "common/trigger")],
        ),
        Entity::point("misc_model", "60 -100 24"),
        Entity::point("info_player_deathmatch", "-200 -200 24"),
        Entity::point("light", "-100 40 64"),
    ]
}

/// A game folder in memory, and the one driver that compiles its map after each edit.
struct Project {
    files: Arc<MemoryFileSystem>,
    entities: Vec<Entity>,
    recipe: Recipe,
    driver: Driver,
    /// Those of the last compile.
    sources: Sources,
}

impl Project {
    fn new() -> Self {
        let files = Arc::new(MemoryFileSystem::default());
        let project = Self {
            sources: sources(&files),
            files,
            entities: first_entities(),
            recipe: unlit().with_light(Some(Quality::default())),
            driver: host::driver(),
        };
        project.save_map();
        project.write("scripts/test.shader", SCRIPT);
        project.write("models/a.ase", ASE);
        for image in IMAGES {
            project.paint(image, 4, COLORS[usize::from(*image != "dark")]);
        }
        project
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        self.files.write(Path::new(GAME_FOLDER).join(name), bytes);
    }

    fn save_map(&self) {
        self.write(MAP, self.entities.iter().map(Entity::text).collect::<String>());
    }

    /// On the first entity of a class.
    fn set_key(&mut self, class: &str, key: &'static str, value: &'static str) {
        let entity = self.entities.iter_mut().find(|entity| entity.keys["classname"] == class).unwrap();
        entity.keys.insert(key, value);
        self.save_map();
    }

    fn paint(&self, image: &str, size: u32, color: [u8; 4]) {
        let mut bytes = Cursor::new(Vec::new());
        RgbaImage::from_pixel(size, size, Rgba(color)).write_to(&mut bytes, ImageFormat::Png).unwrap();
        self.write(&format!("textures/test/{image}.png"), bytes.into_inner());
    }

    /// Compiles as the worker does: the files are read again only if the tracker says that one has changed.
    fn compile(&mut self) -> Snapshot {
        if self.sources.tracker.has_changed() {
            self.sources = sources(&self.files);
        }
        self.driver.compile_live(&self.sources, &self.recipe, &Progress::default(), &mut |_| {}).unwrap()
    }

    fn compile_from_scratch(&self) -> Snapshot {
        host::driver().compile(&sources(&self.files), &self.recipe, &Progress::default()).unwrap()
    }

    /// Each kind of edit returns what it did.
    fn edit(&mut self, last: &Snapshot, random: &mut Random) -> String {
        match random.below(10) {
            0 | 1 => self.edit_recipe(last, random),
            2 | 3 => self.edit_asset(last, random),
            kind => {
                let edit =
                    if kind < 6 { self.edit_brush_entity(random) } else { self.edit_point_entity(random) };
                self.save_map();
                edit
            }
        }
    }

    fn random_entity(&self, has_brushes: bool, random: &mut Random) -> Option<usize> {
        let is_wanted = |&index: &usize| self.entities[index].brushes.is_empty() != has_brushes;
        let wanted: Vec<usize> = (1..self.entities.len()).filter(is_wanted).collect();
        (!wanted.is_empty()).then(|| random.pick(&wanted))
    }

    fn edit_point_entity(&mut self, random: &mut Random) -> String {
        // A map that is left leaking for long would test little else.
        let in_void = self.entities.iter().position(|entity| entity.keys.get("origin") == Some(&IN_VOID));
        let Some(index) = in_void.or(self.random_entity(false, random)).filter(|_| !random.one_in(4)) else {
            return self.add_point_entity(random);
        };
        let entity = &mut self.entities[index];
        match random.below(8) {
            0 => format!("delete {:?}", self.entities.remove(index).keys),
            1 => {
                entity.keys.insert("classname", random.pick(POINT_CLASSES));
                format!("change the class to make {:?}", entity.keys)
            }
            2..5 if in_void.is_none() => entity.change_key(POINT_KEYS, random),
            _ => {
                entity.keys.insert("origin", random.place());
                format!("move to make {:?}", entity.keys)
            }
        }
    }

    fn add_point_entity(&mut self, random: &mut Random) -> String {
        let mut entity = Entity::point(random.pick(POINT_CLASSES), random.place());
        if random.one_in(2) {
            entity.keys.insert(random.pick(&["target", "targetname", "targetname"]), random.pick(NAMES));
        }
        // Editors add at the end. Anywhere else gives later entities new numbers.
        let index =
            if random.one_in(4) { 1 + random.below(self.entities.len()) } else { self.entities.len() };
        let edit = format!("add {:?} as entity {index}", entity.keys);
        self.entities.insert(index, entity);
        edit
    }

    fn edit_brush_entity(&mut self, random: &mut Random) -> String {
        let index = self.random_entity(true, random).unwrap();
        match random.below(12) {
            0..3 => self.entities[0].change_key(WORLD_KEYS, random),
            3 => {
                let x = random.pick(&[150., 176., 220.]);
                self.entities[0].brushes[CLOSET_WALL] = closet_wall(x);
                format!("move the closet's wall to {x}")
            }
            4 => {
                let class = random.pick(BRUSH_CLASSES);
                self.entities[index].keys.insert("classname", class);
                format!("make entity {index} a {class}")
            }
            5 => {
                let brushes = &mut self.entities[index].brushes;
                brushes.retain(|brush| !brush.contains("common/origin"));
                let x = random.pick(&[-140., 0.]);
                brushes.push(block([x, -8., 32.], [x + 16., 8., 48.], "common/origin"));
                format!("give entity {index} an origin brush at {x}")
            }
            _ => self.entities[index].change_key(BRUSH_ENTITY_KEYS, random),
        }
    }

    fn edit_asset(&mut self, last: &Snapshot, random: &mut Random) -> String {
        match random.below(9) {
            0 | 1 => {
                let (from, to) = random.pick(SCRIPT_EDITS);
                self.write("scripts/test.shader", SCRIPT.replacen(from, to, 1));
                format!("change {from:?} to {to:?} in the script")
            }
            2 => {
                let (from, to) =
                    random.pick(&[("", ""), ("64 0 16", "90 0 40"), ("wall", "glow"), ("C: 2", "C: 9")]);
                self.write("models/a.ase", ASE.replacen(from, to, 1));
                format!("change {from:?} to {to:?} in the model")
            }
            3 => {
                let marks = last.problems.iter().filter_map(|problem| problem.mark.as_deref());
                let marks: Vec<&str> = marks.filter(|_| random.one_in(2)).collect();
                self.write("maps/test.intended", marks.join("\n"));
                format!("mark {marks:?}")
            }
            4 => {
                // Of two definitions, q3map2 takes the one in the script that is listed first.
                self.write("scripts/other.shader", "textures/test/glow { { map $whiteimage } }");
                let list = random.pick(&["test\nother", "other\ntest"]);
                self.write("scripts/shaderlist.txt", list);
                format!("list the scripts {list:?}")
            }
            _ => {
                let image = random.pick(IMAGES);
                let size = random.pick(&[4, 4, 4, 8]);
                let color = random.pick(COLORS);
                self.paint(image, size, color);
                format!("paint {image} {color:?}, {size} wide")
            }
        }
    }

    fn edit_recipe(&mut self, last: &Snapshot, random: &mut Random) -> String {
        let recipe = &mut self.recipe;
        match random.below(5) {
            0 => {
                let quality = Quality { samples: random.pick(&[1, 2]), bounces: random.pick(&[0, 0, 1]) };
                recipe.light = (!random.one_in(4)).then_some(quality);
                format!("light by {:?}", recipe.light)
            }
            1 => {
                recipe.vis = !recipe.vis;
                format!("set vis to {}", recipe.vis)
            }
            2 => {
                recipe.tree = if recipe.tree == TreeRule::Best { TreeRule::Q3map2 } else { TreeRule::Best };
                format!("choose the tree {:?}", recipe.tree)
            }
            3 => {
                recipe.checks = random.pick(&[Code::ALL, Code::ALL, &[Code::CaulkVisible], &[]]).to_vec();
                format!("run {} checks", recipe.checks.len())
            }
            _ => {
                let changes = random_changes(random);
                let edit = format!("try {changes:?}");
                recipe.trial =
                    Some(Trial { text: Same(last.level.file.clone()), changes: Same(changes.into()) });
                edit
            }
        }
    }
}

fn random_changes(random: &mut Random) -> Changes {
    let mut changes = Changes::default();
    if random.one_in(2) {
        changes.detail.insert(world_brush(random.pick(&[UP, 6, CLOSET_WALL, 10])), true);
    } else {
        let through = DVec3::Y * random.pick(&[-64., 64.]);
        changes.hints.push(Hint {
            normal: DVec3::Y,
            through,
            min: DVec3::splat(-256.),
            max: DVec3::splat(256.),
        });
    }
    changes
}

fn sources(files: &Arc<MemoryFileSystem>) -> Sources {
    Sources {
        map: MapFile::Disk(Path::new(GAME_FOLDER).join(MAP)),
        game_folders: Vec::new(),
        tracker: FileTracker::new(files.clone()),
    }
}

fn bsp_bytes(snapshot: &Snapshot) -> Vec<u8> {
    Built(snapshot.clone()).bytes()
}

fn portal_bytes(snapshot: &Snapshot) -> Vec<u8> {
    let mut bytes = Vec::new();
    snapshot.geometry.to_portal_file().write(&mut bytes).unwrap();
    bytes
}

/// The problems that are in one list and not in the other.
fn problems_only_in<'a>(snapshot: &'a Snapshot, other: &Snapshot) -> Vec<&'a Problem> {
    snapshot.problems.iter().filter(|problem| !other.problems.contains(problem)).collect()
}

/// A change that the tracker misses fails this too, since the kept driver then does not read the files again.
#[track_caller]
fn compile_and_compare(project: &mut Project, history: &str) -> Snapshot {
    let kept = project.compile();
    let fresh = project.compile_from_scratch();
    assert!(
        kept.problems == fresh.problems,
        "{history}\nstale: {:#?}\nmissed: {:#?}",
        problems_only_in(&kept, &fresh),
        problems_only_in(&fresh, &kept)
    );
    assert_eq!(kept.geometry.seal, fresh.geometry.seal, "{history}");
    assert!(bsp_bytes(&kept) == bsp_bytes(&fresh), "the .bsp differs: {history}");
    assert!(portal_bytes(&kept) == portal_bytes(&fresh), "the .prt differs: {history}");
    assert!(!project.sources.tracker.has_changed(), "a change is seen twice: {history}");
    kept
}

#[test]
fn after_any_edits_a_kept_driver_gives_what_a_new_one_does() {
    let seeds = std::env::var("REUSE_SEEDS").map_or(DEFAULT_SEEDS, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let mut random = Random(seed);
        let mut project = Project::new();
        let mut kept = project.compile();
        let mut history = format!("seed {seed}");
        for _ in 0..EDITS_PER_SEED {
            history += &format!("\n{}", project.edit(&kept, &mut random));
            kept = compile_and_compare(&mut project, &history);
        }
    }
}

/// Random edits seldom come upon these.
#[test]
fn moving_a_mover_or_an_entity_that_leaks_gives_what_a_new_driver_does() {
    let mut project = Project::new();
    project.compile();
    let moves = [("func_door", "-40 0 0"), ("light", IN_VOID), ("light", "900 99 64"), ("light", IN_FLOOR)];
    for (class, origin) in moves {
        project.set_key(class, "origin", origin);
        compile_and_compare(&mut project, &format!("{class} at {origin}"));
    }

    let ceiling = &mut project.entities[0].brushes[UP];
    *ceiling = detail(ceiling.clone());
    for origin in ["-200 -200 24", "-60 180 200"] {
        project.set_key("info_player_deathmatch", "origin", origin);
        compile_and_compare(&mut project, &format!("no ceiling, and a player at {origin}"));
    }
}

/// The products that were made again after an edit of a project that had been compiled.
fn remade_after(edit: impl FnOnce(&mut Project)) -> Vec<&'static str> {
    let mut project = Project::new();
    let before = project.compile();
    edit(&mut project);
    let after = project.compile();
    let is_kept = [
        ("level", Arc::ptr_eq(&before.level, &after.level)),
        ("bsp", Arc::ptr_eq(&before.geometry.partition, &after.geometry.partition)),
        ("vis", Arc::ptr_eq(&before.pvs.unwrap(), &after.pvs.unwrap())),
        ("light", Arc::ptr_eq(&before.light.unwrap(), &after.light.unwrap())),
    ];
    is_kept.into_iter().filter(|(_, is_kept)| !is_kept).map(|(product, _)| product).collect()
}

fn remade_after_setting(class: &str, key: &'static str, value: &'static str) -> Vec<&'static str> {
    remade_after(|project| project.set_key(class, key, value))
}

#[test]
fn a_key_remakes_only_what_reads_it() {
    assert_eq!(remade_after_setting("worldspawn", "message", "Hello"), ["level"]);
    assert_eq!(remade_after_setting("info_player_deathmatch", "origin", "60 -100 24"), ["level"]);
    assert_eq!(remade_after_setting("light", "origin", "100 120 128"), ["level", "light"]);
    assert_eq!(remade_after_setting("light", "light", "900"), ["level", "light"]);
    assert_eq!(remade_after_setting("worldspawn", "_ambient", "20"), ["level", "light"]);
    assert_eq!(remade_after_setting("func_group", "_lightmapscale", "2"), ["level", "light"]);
    assert_eq!(remade_after_setting("misc_model", "angle", "90"), ["level", "bsp", "light"]);
    assert_eq!(remade_after_setting("light", "origin", IN_CLOSET), ["level", "bsp", "vis", "light"]);
}

#[test]
fn a_file_remakes_only_what_reads_it() {
    assert_eq!(remade_after(|project| project.write("maps/other.map", "{ }")), [""; 0]);
    assert_eq!(remade_after(|project| project.save_map()), ["level"]);
    assert_eq!(remade_after(|project| project.write("maps/test.intended", "// None")), ["level"]);
    assert_eq!(remade_after(|project| project.paint("glow", 4, COLORS[3])), ["level", "light"]);
    assert_eq!(remade_after(|project| project.paint("grate", 4, COLORS[2])), ["level", "light"]);
}

#[test]
fn the_recipe_remakes_only_the_stage_that_it_changes() {
    assert_eq!(remade_after(|project| project.recipe.checks.clear()), [""; 0]);
    assert_eq!(
        remade_after(|project| project.recipe.light = Some(Quality { samples: 2, bounces: 0 })),
        ["light"]
    );
    let through_fullbright = |project: &mut Project| {
        let light = project.recipe.light.take();
        project.compile();
        project.recipe.light = light;
    };
    assert_eq!(remade_after(through_fullbright), [""; 0]);
}
