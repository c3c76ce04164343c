//! What a compiler would act on, and Portalscope does not, is reported once for each kind, with a count.

use portalscope::compile::light::Quality;
use portalscope::problem::{Code, Problem};

use crate::draft::*;
use crate::models::ASE;

const ORIGIN: (&str, &str) = ("origin", "0 0 64");

fn with_world_keys(keys: &[(&str, &str)]) -> Draft {
    let mut draft = Draft::room();
    for (key, value) in keys {
        draft.world_keys += &format!("\"{key}\" \"{value}\"\n");
    }
    draft
}

fn with_model(draft: Draft, keys: &[(&str, &str)]) -> Draft {
    let keys = [keys, &[("model", "models/a.ase"), ORIGIN]].concat();
    draft.file("models/a.ase", ASE).entity("misc_model", &keys, &[])
}

/// The shader `a` is on two walls, `b` on one, and `unused` on none. Each has `line`, and `a` has it on line 2.
fn with_shader_line(line: &str) -> Draft {
    let shader = |name| format!("textures/{name} {{\n{line}\n{{ map $whiteimage }} }}\n");
    Draft::room()
        .script(&["a", "b", "unused"].map(shader).concat())
        .change(WEST, |brush| brush.replace(WALL, "a"))
        .change(EAST, |brush| brush.replace(WALL, "a"))
        .change(NORTH, |brush| brush.replace(WALL, "b"))
}

#[track_caller]
fn assert_reports(problem: &Problem, word: &str, count: usize, line: u32) {
    assert!(problem.message.contains(word), "{word}: {problem}");
    assert_eq!(problem.count, Some(count), "{problem}");
    assert!(problem.message.contains(&format!(" {count} ")), "{problem}");
    assert_eq!(problem.line, Some(line), "{problem}");
    assert!(!problem.is_error(), "{problem}");
}

#[track_caller]
fn assert_nothing_is_reported(draft: &Draft) {
    assert_eq!(draft.compile().all(Code::Unsupported), Vec::<&Problem>::new());
}

#[test]
fn a_key_of_worldspawn_is_reported_on_its_line() {
    let keys = [("_fog", "textures/fog"), ("_maxlight", "200"), ("_foghull", "sky"), ("_minlihgt", "8")];
    for (key, value) in keys {
        let draft = with_world_keys(&[(key, value)]);
        assert_reports(draft.compile().only(Code::Unsupported), key, 1, draft.line_of(key));
    }
    assert_eq!(with_world_keys(&keys).compile().all(Code::Unsupported).len(), keys.len());
}

#[test]
fn a_key_on_many_entities_is_reported_once_however_it_is_capitalised() {
    let mut draft = Draft::room().entity("light", &[ORIGIN], &[]);
    for key in ["_deviance", "_Deviance", "_DEVIANCE"] {
        draft = draft.entity("light", &[ORIGIN, (key, "8")], &[]);
    }
    assert_reports(draft.compile().only(Code::Unsupported), "_deviance", 3, draft.line_of("_deviance"));
}

#[test]
fn a_class_that_only_a_compiler_knows_is_reported_once() {
    let built = Draft::room().point("_skybox", [0., 0., 64.]).point("_skybox", [0., 0., 99.]).compile();
    let problem = built.only(Code::Unsupported);
    assert_eq!(problem.subject.as_deref(), Some("_skybox"));
    assert_eq!(problem.count, Some(2));
}

#[test]
fn each_clip_spawnflag_of_a_model_is_reported_once() {
    for flag in ["8", "16", "128"] {
        let keys = [("spawnflags", flag)];
        let draft = with_model(with_model(Draft::room(), &keys), &keys);
        let word = format!("Spawnflag {flag} ");
        assert_reports(draft.compile().only(Code::Unsupported), &word, 2, draft.line_of("spawnflags"));
    }
    let with_supported_flags_too = with_model(Draft::room(), &[("spawnflags", "30")]).compile();
    assert_eq!(with_supported_flags_too.all(Code::Unsupported).len(), 2);
}

#[test]
fn a_shader_keyword_is_reported_once_with_the_number_of_used_shaders_that_have_it() {
    let lines = ["q3map_lightmapSize 256 256", "implicitMap -", "q3map_surfacelihgt 100", "Q3MAP_nonplanar"];
    for line in lines {
        let built = with_shader_line(line).compile();
        let problem = built.only(Code::Unsupported);
        assert_reports(problem, line.split(' ').next().unwrap(), 2, 2);
        assert!(problem.file.as_ref().unwrap().ends_with("own.shader"), "{problem}");
    }
}

#[test]
fn a_keyword_that_a_shader_has_twice_counts_once() {
    let built = with_shader_line("q3map_nonplanar\nq3map_nonplanar").compile();
    assert_reports(built.only(Code::Unsupported), "q3map_nonplanar", 2, 2);
}

#[test]
fn a_keyword_of_a_base_shader_is_reported() {
    let draft = with_shader_line("q3map_baseShader textures/base")
        .file("scripts/base.shader", "textures/base {\nq3map_nonplanar\n}");
    assert_eq!(draft.compile().only(Code::Unsupported).subject.as_deref(), Some("q3map_nonplanar"));
}

#[test]
fn consumed_keys_and_keywords_are_not_reported() {
    let world = [("_ambient", "5"), ("_color", "1 1 0"), ("_minlight", "5"), ("gridsize", "64 64 64")];
    let light = [ORIGIN, ("_light", "200"), ("light", "100"), ("_color", "1 0 0"), ("spawnflags", "3")];
    let group = [("_lightmapscale", "2"), ("_cs", "0"), ("_shadeangle", "60")];
    let draft = with_world_keys(&world).entity("light", &light, &[]);
    let draft = draft.entity("func_group", &group, &[detail(block([0.; 3], [32.; 3], WALL))]);
    let model = [("modelscale", "2"), ("_remap2", "*;textures/test/wall"), ("spawnflags", "6")];
    assert_nothing_is_reported(&with_model(draft, &model));
    assert_nothing_is_reported(&with_shader_line("q3map_surfacelight 100\nq3map_globaltexture\ntessSize 64"));
}

#[test]
fn what_is_for_the_game_or_the_editor_is_not_reported() {
    let world =
        [("message", "Hello"), ("music", "a.wav"), ("_tb_textures", "textures/test"), ("mapversion", "220")];
    let door = [("speed", "50"), ("team", "a"), ("spawnflags", "9"), ("_tb_id", "4"), ("light", "100")];
    let draft = with_world_keys(&world).entity("func_door", &door, &[block([0.; 3], [32.; 3], WALL)]).entity(
        "item_health",
        &[ORIGIN, ("notfree", "1"), ("spawnflags", "1"), ("style", "2")],
        &[],
    );
    assert_nothing_is_reported(&draft);
    assert_nothing_is_reported(&with_shader_line("qer_trans 0.5\nqer_nocarve\nnopicmip\nentityMergable"));
}

#[test]
fn a_key_at_its_default_value_is_not_reported() {
    let keys = [ORIGIN, ("style", "0"), ("_deviance", "0.0"), ("_samples", "1")];
    assert_nothing_is_reported(&with_world_keys(&[("_receiveShadows", "1")]).entity("light", &keys, &[]));
}

#[test]
fn light_junior_lights_only_the_grid() {
    let lit = |extra_class: &str| {
        let draft = Draft::room().point("light", [-200., 200., 200.]).point(extra_class, [100., 0., 64.]);
        draft.compile_by(&unlit().with_light(Some(Quality::default())))
    };
    let [plain, with_junior, with_light] = ["info_null", "lightJunior", "light"].map(lit);
    let grid = |built: &Built| built.light.as_ref().unwrap().grid.clone();
    assert!(with_junior.to_bsp().lightmaps == plain.to_bsp().lightmaps, "it lights a surface");
    assert!(with_light.to_bsp().lightmaps != plain.to_bsp().lightmaps, "a light there lights no surface");
    assert!(grid(&with_junior) != grid(&plain), "it does not light the grid");
    assert!(grid(&with_junior) == grid(&with_light), "it lights the grid unlike a light");
    assert_eq!(with_junior.all(Code::Unsupported), Vec::<&Problem>::new());
}
