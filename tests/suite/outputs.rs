//! What a command may replace, and what its exit status says. `src/host/output.rs` states the rule.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use image::ImageFormat;

use crate::assets::{picture, pk3};
use crate::cli::{Ran, run_in};
use crate::draft::*;
use crate::models::ASE;

const NOTES: &str = "PRT ideas: put the railgun on the bridge.\n";
const HAND_EDIT: &str = "// Tuned by hand.\n";

const COMPILE: &str = "compile maps/test.map";
const ADVISE: &str = "advise maps/test.map --apply";
const SHADOW: &str = "shadow maps/test.map --entity 2";
const RENDER: &str = "render maps/test.map --size 16x16";
const STEPS: &str = "steps maps/test.map --to 2";

/// A game folder with a saved map, and one of each kind of file that a user could lose.
struct Folder(Draft);

impl Folder {
    fn new() -> Self {
        Self::with(map())
    }

    fn with(draft: Draft) -> Self {
        draft.save();
        let draft = draft
            .file("pak0.pk3", pk3(&[("readme.txt", b"Hello")]))
            .file("textures/a.png", picture(4, 4, [9; 3], ImageFormat::Png))
            .file("textures/b.tga", picture(4, 4, [9; 3], ImageFormat::Tga))
            .file("maps/other.map", Draft::room().text())
            .file("maps/other.bsp", Draft::room().compile().bytes())
            .file("scripts/shaderlist.txt", "test\n");
        Self(draft)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.folder.path().join(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    fn save(&self, draft: &Draft) {
        self.write("maps/test.map", draft.text());
    }

    fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let mut files = BTreeMap::new();
        add_files(self.0.folder.path(), &mut files);
        files
    }

    #[track_caller]
    fn run(&self, line: &str, status: i32) -> Ran {
        let ran = run_in(self.0.folder.path(), line);
        assert_eq!(ran.status, status, "{line}\n{}{}", ran.out, ran.err);
        ran
    }

    /// The files that a command made, changed or deleted.
    #[track_caller]
    fn changed_by(&self, line: &str, status: i32) -> Vec<String> {
        let before = self.files();
        self.run(line, status);
        let after = self.files();
        let mut paths: Vec<&PathBuf> = before.keys().chain(after.keys()).collect();
        paths.sort();
        paths.dedup();
        paths.retain(|&path| before.get(path) != after.get(path));
        let name = |path: &PathBuf| {
            path.strip_prefix(self.0.folder.path()).unwrap().to_string_lossy().replace('\\', "/")
        };
        paths.into_iter().map(name).collect()
    }

    #[track_caller]
    fn assert_refuses(&self, line: &str) {
        assert_eq!(self.changed_by(line, 2), [""; 0], "{line}");
    }

    fn run_into(&self, line: &str, stdout: impl Into<Stdio>) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_portalscope"));
        command.args(line.split_whitespace()).current_dir(self.0.folder.path());
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        command.stdout(stdout).output().unwrap()
    }
}

fn add_files(folder: &Path, files: &mut BTreeMap<PathBuf, Vec<u8>>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            add_files(&path, files);
        } else {
            let bytes = fs::read(&path).unwrap();
            files.insert(path, bytes);
        }
    }
}

/// Entity 2 can cast a shadow.
fn map() -> Draft {
    Draft::two_rooms().entity("func_static", &[], &[block([100., -32., 128.], [164., 32., 144.], WALL)])
}

fn changed_map() -> Draft {
    map().brush(detail(block([-99., 0., 0.], [-64., 32., 32.], WALL)))
}

const NOT_BSPS: [&str; 6] = [
    "pak0.pk3",
    "scripts/test.shader",
    "scripts/shaderlist.txt",
    "textures/a.png",
    "textures/b.tga",
    "maps/other.map",
];

#[test]
fn compile_and_vis_replace_nothing_but_a_bsp() {
    let folder = Folder::new();
    folder.run(COMPILE, 0);
    for command in [COMPILE, "vis maps/test.bsp"] {
        for name in NOT_BSPS.into_iter().chain(["maps/test.map", "maps/test.prt"]) {
            folder.assert_refuses(&format!("{command} -o {name}"));
        }
    }
    assert_eq!(folder.changed_by("vis maps/test.bsp -o maps/other.bsp", 0), ["maps/other.bsp"]);
}

#[test]
fn a_bsp_replaces_any_bsp() {
    let folder = Folder::new();
    folder.run(COMPILE, 0);
    let other_games = b"IBSP\x2f\0\0\0".to_vec();
    for old in [folder.read("maps/other.bsp"), other_games, b"IB".to_vec(), vec![0; 99], Vec::new()] {
        folder.write("maps/other.bsp", old);
        folder.run(&format!("{COMPILE} -o maps/other.bsp"), 0);
        assert!(folder.read("maps/other.bsp") == folder.read("maps/test.bsp"));
    }
}

#[test]
fn a_file_of_another_kind_is_kept_under_the_name_of_a_bsp() {
    let folder = Folder::new();
    for name in ["maps/test.map", "scripts/test.shader", "pak0.pk3", "textures/a.png"] {
        folder.write("maps/test.bsp", folder.read(name));
        folder.assert_refuses(COMPILE);
    }
}

#[test]
fn a_refusal_names_the_file_and_force_overrides_it() {
    let folder = Folder::new();
    let line = format!("{COMPILE} -o pak0.pk3");
    let refusal = folder.run(&line, 2).err;
    assert!(refusal.contains("pak0.pk3"), "{refusal}");
    assert!(refusal.contains("--force"), "{refusal}");
    folder.run(&format!("{line} --force"), 0);
    assert!(folder.read("pak0.pk3").starts_with(b"IBSP"));
}

#[test]
fn a_bsp_that_is_a_hard_link_to_its_map_never_costs_the_map() {
    let folder = Folder::new();
    fs::hard_link(folder.path("maps/test.map"), folder.path("maps/test.bsp")).unwrap();
    folder.assert_refuses(COMPILE);
    assert_eq!(folder.changed_by(&format!("{COMPILE} --force"), 0), ["maps/test.bsp", "maps/test.prt"]);
}

#[cfg(unix)]
mod symbolic_links {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn an_output_that_leads_to_another_kind_of_file_never_costs_that_file() {
        for target in NOT_BSPS.into_iter().chain(["maps/test.map"]) {
            for output in ["maps/test.bsp", "maps/test.prt"] {
                let folder = Folder::new();
                symlink(folder.path(target), folder.path(output)).unwrap();
                folder.assert_refuses(COMPILE);
                let changed = folder.changed_by(&format!("{COMPILE} --force"), 0);
                assert_eq!(changed, ["maps/test.bsp", "maps/test.prt"], "{output} leads to {target}");
            }
        }
    }

    #[test]
    fn a_link_to_a_bsp_stays_a_link() {
        let folder = Folder::new();
        symlink("other.bsp", folder.path("maps/test.bsp")).unwrap();
        assert_eq!(folder.changed_by(COMPILE, 0), ["maps/other.bsp", "maps/test.bsp", "maps/test.prt"]);
        assert!(folder.path("maps/test.bsp").is_symlink());
    }

    #[test]
    fn a_link_to_a_bsp_that_is_not_made_yet_stays_a_link() {
        let folder = Folder::new();
        symlink("../deployed.bsp", folder.path("maps/test.bsp")).unwrap();
        folder.run(COMPILE, 0);
        assert!(folder.path("maps/test.bsp").is_symlink());
        assert!(folder.read("deployed.bsp").starts_with(b"IBSP"));
    }

    #[test]
    fn advice_and_leak_lines_do_not_follow_a_link_to_the_map() {
        let folder = Folder::new();
        symlink("test.map", folder.path("maps/test-advised.map")).unwrap();
        symlink("test.map", folder.path("maps/test.lin")).unwrap();
        folder.assert_refuses(ADVISE);
        assert_eq!(folder.changed_by(COMPILE, 0), ["maps/test.bsp", "maps/test.prt"]);
        folder.save(&map().change(UP, detail));
        folder.assert_refuses(COMPILE);
    }
}

#[test]
fn a_prt_that_is_the_users_text_is_kept_and_so_is_the_old_bsp() {
    let folder = Folder::new();
    folder.run(COMPILE, 0);
    folder.save(&changed_map());
    folder.write("maps/test.prt", NOTES);
    folder.assert_refuses(COMPILE);
    assert_eq!(folder.changed_by(&format!("{COMPILE} --force"), 0), ["maps/test.bsp", "maps/test.prt"]);
}

#[test]
fn a_lin_that_is_the_users_text_is_neither_deleted_nor_replaced() {
    let folder = Folder::new();
    folder.write("maps/test.lin", NOTES);
    for line in [COMPILE.to_owned(), format!("{COMPILE} --force")] {
        folder.run(&line, 0);
        assert_eq!(folder.read("maps/test.lin"), NOTES.as_bytes());
    }
    folder.save(&map().change(UP, detail));
    folder.assert_refuses(COMPILE);
    assert_eq!(folder.changed_by(&format!("{COMPILE} --force"), 1), ["maps/test.lin"]);
}

#[test]
fn a_failed_compile_changes_neither_bsp_nor_prt_and_a_leak_writes_its_line() {
    let folder = Folder::new();
    folder.run(COMPILE, 0);
    folder.write("maps/test.map", "This is no map.");
    folder.assert_refuses(COMPILE);
    folder.save(&Draft::shell());
    assert_eq!(folder.changed_by(COMPILE, 1), [""; 0]);
    for wall in [UP, EAST] {
        folder.save(&map().change(wall, detail));
        assert_eq!(folder.changed_by(COMPILE, 1), ["maps/test.lin"]);
    }
}

#[test]
fn a_prt_that_cannot_be_written_leaves_the_old_bsp() {
    let folder = Folder::new();
    fs::create_dir(folder.path("maps/other.prt")).unwrap();
    folder.assert_refuses(&format!("{COMPILE} -o maps/other.bsp --force"));
}

#[test]
fn a_map_that_the_engine_would_refuse_exits_with_1_and_keeps_the_old_files() {
    let door = [block([-99., 0., 0.], [-64., 32., 32.], WALL)];
    let many_entities = (0..1100).fold(map(), |draft, _| draft.point("item_health", [-99., 0., 24.]));
    let many_models = (0..260).fold(map(), |draft, _| draft.entity("func_door", &[], &door));
    let names: Vec<String> = (0..70).map(|number| format!("key{number}")).collect();
    let keys: Vec<_> = names.iter().map(|name| (name.as_str(), "1")).collect();
    let many_keys = map().entity("func_door", &keys, &door);

    let folder = Folder::new();
    folder.run(COMPILE, 0);
    for draft in [many_entities, many_models, many_keys] {
        folder.save(&draft);
        for option in ["", "--json", "--force", "--until bsp", "-o new.bsp"] {
            assert_eq!(folder.changed_by(&format!("{COMPILE} {option}"), 1), [""; 0], "{option}");
        }
    }
}

#[test]
fn a_dropped_brush_or_model_exits_with_1_and_still_writes() {
    let bad_brush = map().brush(block([-99., 0., 0.], [-64., 32., 32.], WALL).replacen("( -99", "( x", 1));
    let bad_model = map().file("models/a.ase", ASE.replace("C: 2", "C: 9")).entity(
        "misc_model",
        &[("model", "models/a.ase"), ("origin", "-99 0 8")],
        &[],
    );
    for draft in [bad_brush, bad_model] {
        let folder = Folder::with(draft);
        assert_eq!(folder.changed_by(COMPILE, 1), ["maps/test.bsp", "maps/test.prt"]);
        assert_eq!(folder.run(&format!("{COMPILE} --json"), 1).json()["written"][0], "maps/test.bsp");
    }
}

#[test]
fn a_warning_exits_with_0() {
    let folder = Folder::with(map().change(EAST, |brush| brush.replace(WALL, "missing")));
    assert!(folder.run(COMPILE, 0).err.contains("warning"));
}

#[test]
fn advice_replaces_no_other_file() {
    let folder = Folder::new();
    for name in NOT_BSPS.into_iter().chain(["maps/other.bsp", "maps/test.map"]) {
        folder.assert_refuses(&format!("{ADVISE} -o {name}"));
    }
    assert_eq!(folder.changed_by(&format!("{ADVISE} -o maps/other.map --force"), 0), ["maps/other.map"]);
}

#[test]
fn a_second_advice_replaces_the_first_only_while_that_is_unedited() {
    const ADVISED: &str = "maps/test-advised.map";
    let folder = Folder::new();
    assert_eq!(folder.changed_by(ADVISE, 0), [ADVISED]);
    assert_eq!(folder.changed_by(ADVISE, 0), [""; 0]);
    folder.save(&changed_map());
    assert_eq!(folder.changed_by(ADVISE, 0), [ADVISED]);

    let advised = String::from_utf8(folder.read(ADVISED)).unwrap();
    // An editor saves a map with comments of its own, and drops ours.
    let uncommented = advised.lines().filter(|line| !line.starts_with("//")).collect::<Vec<_>>().join("\n");
    let edits = [
        format!("{advised}{HAND_EDIT}"),
        format!("{HAND_EDIT}{advised}"),
        advised.replace("-200 -200 24", "-200 -201 24"),
        uncommented.replace("-200 -200 24", "-200 -201 24"),
    ];
    for edited in edits {
        folder.write(ADVISED, edited);
        folder.assert_refuses(ADVISE);
    }
    assert_eq!(folder.changed_by(&format!("{ADVISE} --force"), 0), [ADVISED]);
}

#[test]
fn advice_keeps_an_advised_map_that_the_user_has_adopted() {
    let folder = Folder::new();
    folder.run(ADVISE, 0);
    folder.write("maps/other.map", folder.read("maps/test-advised.map"));
    folder.assert_refuses(&format!("{ADVISE} -o maps/other.map"));
    folder.assert_refuses("advise maps/test-advised.map --apply -o maps/test-advised.map");
}

#[test]
fn a_second_shadow_replaces_the_first_while_that_is_unedited() {
    let folder = Folder::new();
    let first = folder.changed_by(SHADOW, 0);
    assert_eq!(folder.changed_by(SHADOW, 0), [""; 0]);
    assert_eq!(folder.changed_by(&format!("{SHADOW} --light=0.2,0,-1"), 0), first[..1]);
    assert!(folder.changed_by(&format!("{SHADOW} --darkness 0.25"), 0).contains(&first[0]));

    let list = String::from_utf8(folder.read("scripts/shaderlist.txt")).unwrap();
    assert!(list.starts_with("test\nshadow_"), "{list}");
    assert_eq!(list.lines().count(), 3, "{list}");
}

#[test]
fn a_second_shadow_writes_nothing_if_any_of_the_first_ones_files_is_edited() {
    let folder = Folder::new();
    let mut kit = folder.changed_by(SHADOW, 0);
    kit.retain(|name| name != "scripts/shaderlist.txt");
    assert_eq!(kit.len(), 4, "a prefab, a script and two images: {kit:?}");
    for edited in &kit {
        let old = folder.read(edited);
        if edited.ends_with(".tga") {
            folder.write(edited, folder.read("textures/b.tga"));
        } else {
            folder.write(edited, [&old, HAND_EDIT.as_bytes()].concat());
        }
        // The command would make each of these again.
        for name in kit.iter().filter(|&name| name != edited) {
            fs::remove_file(folder.path(name)).unwrap();
        }
        folder.write("scripts/shaderlist.txt", "test\n");
        folder.assert_refuses(SHADOW);
        folder.run(&format!("{SHADOW} --force"), 0);
        assert!(folder.read(edited) == old, "{edited}");
    }
}

#[test]
fn a_shadow_writes_nothing_if_the_shader_list_cannot_be_changed() {
    let folder = Folder::new();
    let list = folder.path("scripts/shaderlist.txt");
    let mut permissions = list.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&list, permissions).unwrap();
    folder.assert_refuses(SHADOW);
}

#[test]
fn a_picture_replaces_only_a_picture_of_its_format() {
    let folder = Folder::new();
    for name in ["notes.png", "notes.gif"] {
        folder.write(name, NOTES);
    }
    for command in [format!("{RENDER} -o"), format!("{SHADOW} --size 16x16 -o . --preview")] {
        for name in ["pak0.pk3", "textures/b.tga", "maps/other.map", "maps/other.bsp", "notes.png"] {
            folder.assert_refuses(&format!("{command} {name}"));
        }
    }
    assert_eq!(folder.changed_by(&format!("{RENDER} -o textures/a.png"), 0), ["textures/a.png"]);
    assert_eq!(folder.changed_by(&format!("{RENDER} -o notes.png --force"), 0), ["notes.png"]);

    for name in ["pak0.pk3", "maps/other.map", "notes.gif"] {
        folder.assert_refuses(&format!("{STEPS} -o {name}"));
    }
    assert_eq!(folder.changed_by(&format!("{STEPS} -o notes.gif --force"), 0), ["notes.gif"]);
    assert_eq!(folder.changed_by(&format!("{STEPS} --from 2 -o notes.gif"), 0), ["notes.gif"]);
}

#[test]
fn no_slide_is_written_unless_all_may_be() {
    let folder = Folder::new();
    let line = format!("{STEPS} -o slide.png");
    let slides = folder.changed_by(&line, 0);
    fs::remove_file(folder.path(&slides[0])).unwrap();
    folder.write(&slides[1], NOTES);
    folder.assert_refuses(&line);
}

/// A call of each command, with and without `--json`. Each succeeds in a [`Folder`], in this order.
fn every_call() -> Vec<String> {
    let lines = [
        COMPILE,
        "vis maps/test.bsp",
        "check maps/test.map",
        "info maps/test.bsp",
        "lod maps/test.map",
        "why maps/test.map --from=-100,0,48 --to=100,0,48",
        "path maps/test.map --from=-100,0,48 --to=100,0,48",
        "lights maps/test.map --eye=-100,0,48 --look=-100,0,0",
        STEPS,
        ADVISE,
        SHADOW,
        &format!("{RENDER} -o a.png"),
        "--version",
        "--help",
    ];
    lines.iter().flat_map(|line| [line.to_string(), format!("{line} --json")]).collect()
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_cannot_be_written_is_a_failure() {
    let folder = Folder::new();
    for line in every_call() {
        let full = fs::File::options().write(true).open("/dev/full").unwrap();
        let output = folder.run_into(&line, full);
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(2), "{line}: {complaint}");
        assert!(complaint.contains("standard output"), "{line}: {complaint}");
    }
}

#[test]
fn a_reader_that_has_left_is_no_failure() {
    let folder = Folder::new();
    let status_with_closed_pipe = |line: &str| {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        folder.run_into(line, writer).status.code()
    };
    for line in every_call() {
        assert_eq!(status_with_closed_pipe(&line), Some(0), "{line}");
    }
    folder.save(&map().change(UP, detail));
    assert_eq!(status_with_closed_pipe(COMPILE), Some(1));
}
