//! What the engine refuses, from both sides of each threshold.

use portalscope::assets::flat_image;
use portalscope::problem::{Code, Severity};

use crate::draft::{Built, Draft, WALL, block, bsp_only, detail};

#[derive(Debug, PartialEq)]
enum Verdict {
    Clean,
    Warning,
    /// An error that still lets the `.bsp` be written.
    Error,
    Refused,
}

use Verdict::{Clean, Error, Refused, Warning};

fn compile(draft: &Draft) -> Built {
    draft.compile_by(&bsp_only())
}

fn verdict(draft: &Draft) -> Verdict {
    let built = compile(draft);
    match built.problems.first() {
        _ if built.problems.iter().any(|problem| problem.stops_engine) => Refused,
        Some(worst) if worst.severity == Severity::Error => Error,
        Some(_) => Warning,
        None => Clean,
    }
}

fn cube(shader: &str) -> String {
    detail(block([0., 0., 0.], [32., 32., 32.], shader))
}

/// The room, whose spawn point is one entity already, with more.
fn crowd(count: usize, class: &str, keys: &[(&str, &str)]) -> Draft {
    let keys = [keys, &[("origin", "64 64 64")]].concat();
    (0..count).fold(Draft::room(), |draft, _| draft.entity(class, &keys, &[]))
}

#[test]
fn the_game_has_room_for_950_entities() {
    assert_eq!(verdict(&crowd(949, "target_position", &[])), Clean);
    assert_eq!(verdict(&crowd(950, "target_position", &[])), Refused);
}

#[test]
fn a_freed_entity_needs_a_slot_for_a_moment() {
    let with_null = |count| crowd(count, "target_position", &[]).point("info_null", [64., 64., 64.]);
    assert_eq!(verdict(&with_null(948)), Clean);
    assert_eq!(verdict(&with_null(949)), Refused);
    assert_eq!(verdict(&crowd(1100, "path_corner", &[])), Clean);
}

#[test]
fn doors_and_lifts_that_nothing_targets_bring_a_trigger() {
    for class in ["func_door", "func_plat"] {
        let with_keys = |keys| crowd(948, "target_position", &[]).entity(class, keys, &[cube(WALL)]);
        assert_eq!(verdict(&with_keys(&[("targetname", "a")])), Clean, "{class}");
        assert_eq!(verdict(&with_keys(&[])), Refused, "{class}");
    }
}

#[test]
fn entities_that_the_game_may_free_are_only_a_warning() {
    assert_eq!(verdict(&crowd(1000, "target_position", &[("notteam", "1")])), Warning);
    assert_eq!(verdict(&crowd(1000, "item_of_a_mod", &[])), Warning);
}

#[test]
fn an_entity_has_room_for_4096_bytes() {
    // The class and the origin take 36 bytes, and each of these keys takes 3 and its value.
    let with_last = |length| {
        let long = "x".repeat(5000);
        let last = "x".repeat(length);
        crowd(1, "info_null", &[("a", &long), ("b", &long), ("c", &long), ("d", &last)])
    };
    assert_eq!(verdict(&with_last(979)), Clean);
    assert_eq!(verdict(&with_last(980)), Refused);
}

#[test]
fn an_entity_has_room_for_64_keys() {
    let names: Vec<String> = (0..63).map(|number| format!("key{number}")).collect();
    let keys: Vec<(&str, &str)> = names.iter().map(|name| (name.as_str(), "1")).collect();
    assert_eq!(verdict(&crowd(1, "info_null", &keys[1..])), Clean);
    assert_eq!(verdict(&crowd(1, "info_null", &keys)), Refused);
    assert_eq!(verdict(&crowd(1, "info_null", &[("repeated", "1"); 70])), Clean);
}

#[test]
fn a_value_must_not_start_with_a_closing_brace() {
    assert_eq!(verdict(&crowd(1, "target_print", &[("message", "{:}")])), Clean);
    assert_eq!(verdict(&crowd(1, "target_print", &[("message", "}:")])), Refused);
}

#[test]
fn movers_and_triggers_need_brushes() {
    assert_eq!(verdict(&crowd(1, "func_door", &[])), Refused);
    assert_eq!(verdict(&crowd(1, "trigger_hurt", &[])), Refused);
    assert_eq!(verdict(&crowd(1, "trigger_hurt", &[("notfree", "1")])), Warning);
    assert_eq!(verdict(&crowd(1, "trigger_always", &[])), Clean);
    assert_eq!(verdict(&crowd(1, "func_train", &[])), Clean);
    let borrowing = crowd(1, "func_static", &[("model", "*1")]).entity("func_static", &[], &[cube(WALL)]);
    assert_eq!(verdict(&borrowing), Clean);
}

#[test]
fn speakers_need_a_sound_and_may_share_it() {
    assert_eq!(verdict(&crowd(1, "target_speaker", &[])), Refused);
    assert_eq!(verdict(&crowd(256, "target_speaker", &[("noise", "a.wav")])), Clean);
    let babel = (0..256).fold(Draft::room(), |draft, number| {
        draft.entity("target_speaker", &[("noise", &format!("{number}.wav")), ("origin", "0 0 64")], &[])
    });
    assert_eq!(verdict(&babel), Refused);
}

/// The room, with a square patch whose control points are 16 apart and have some heights.
fn with_patch(size: usize, height: impl Fn(usize, usize) -> usize) -> Draft {
    let point = |x: usize, y: usize| {
        format!("( {} {} {} 0 0 ) ", 16 * x as i32 - 240, 16 * y as i32 - 240, height(x, y))
    };
    let column = |x| format!("( {})\n", (0..size).map(|y| point(x, y)).collect::<String>());
    let columns: String = (0..size).map(column).collect();
    Draft::room()
        .brush(format!("{{\npatchDef2\n{{\n{WALL}\n( {size} {size} 0 0 0 )\n(\n{columns})\n}}\n}}\n"))
}

fn bumps(x: usize, y: usize) -> usize {
    16 + (x * x * 7 + y * y * 13 + x * y * 5) % 97
}

#[test]
fn a_patch_is_judged_by_its_shape() {
    assert_eq!(verdict(&with_patch(31, |_, _| 64)), Clean);
    assert_eq!(verdict(&with_patch(15, bumps)), Clean);
    assert_eq!(verdict(&with_patch(17, bumps)), Refused);
    let too_intricate = with_patch(31, bumps);
    assert_eq!(verdict(&too_intricate), Refused);
    assert_eq!(compile(&too_intricate).only(Code::Limit).line, Some(too_intricate.line_of("patchDef2") - 1));
}

#[test]
fn a_patch_has_room_for_1024_facets() {
    // Each bent curve is cut in four, and the cells are flat, so that few planes are needed.
    let quilt = |size| with_patch(size, |x, y| 160 * (x % 2) + 160 * (y % 2));
    let mentions_facets =
        |size| compile(&quilt(size)).problems.iter().any(|problem| problem.message.contains("facets"));
    assert!(!mentions_facets(17));
    assert!(mentions_facets(19));
}

/// The room, with a cube whose shader has a body that starts on line 3.
fn with_shader(body: &str) -> Draft {
    Draft::room().brush(cube("own/a")).script(&format!("textures/own/a\n{{\n{body}\n}}\n"))
}

fn stage(lines: &str) -> String {
    format!("{{\nmap $whiteimage\n{lines}\n}}\n")
}

fn tc_mods(count: usize) -> String {
    stage(&"tcMod scale 2 2\n".repeat(count))
}

#[test]
fn a_stage_has_room_for_four_tc_mods() {
    assert_eq!(verdict(&with_shader(&tc_mods(4).repeat(2))), Clean);
    assert_eq!(verdict(&with_shader(&tc_mods(5))), Refused);
    assert_eq!(compile(&with_shader(&tc_mods(5))).only(Code::Limit).line, Some(9));
}

#[test]
fn what_the_engine_never_reads_does_not_stop_it() {
    let five = tc_mods(5);
    assert_eq!(verdict(&with_shader(&format!("surfaceparm nodraw\n{five}"))), Clean);
    assert_eq!(verdict(&with_shader(&format!("cul none\n{five}"))), Warning);
    assert_eq!(verdict(&with_shader(&format!("{{\nmap missing.tga\n}}\n{five}"))), Warning);
    assert_eq!(verdict(&with_shader(&format!("{five}}}\ntextures/own/b{{"))), Warning);
    let remapped = with_shader(&format!("q3map_remapShader textures/test/wall\n{five}"));
    assert_eq!(verdict(&remapped), Clean);
}

#[test]
fn a_shader_that_the_engine_drops_is_a_warning_on_its_line() {
    let white = stage("");
    let cases = [
        (format!("cul none\n{white}"), 3),
        (format!("cull none please\n{white}"), 3),
        (format!("fogparms (1 0 0) 128\n{white}"), 3),
        (stage("blendfnuc add"), 5),
        (stage("rgbGen const (1 1 1)"), 5),
        (stage("videoMap"), 5),
        (white.repeat(9), 35),
        ("surfaceparm slick".into(), 1),
        ("{ map $whiteimage tcMod scroll 1 1 }".into(), 1),
        ("{map $whiteimage }".into(), 4),
    ];
    for (body, line) in cases {
        let built = compile(&with_shader(&body));
        let found: Vec<_> = built.problems.iter().map(|problem| (problem.severity, problem.line)).collect();
        assert_eq!(found, [(Severity::Warning, Some(line))], "{body}");
    }
}

#[test]
fn all_that_the_engine_takes_is_taken() {
    let general = "qer_trans 0.5\nnoPicMip\nnoMipMaps// sharp\nentityMergable\nlight 1\nsort 9\ntessSize 64\n\
        deformVertexes move 0 0 1 sin 0 1 0 1\ndeformVertexes wave 100 sin 0 1 0 1\nfogparms ( 1 0 0 ) 128 old\n";
    let in_stage = "blendFunc GL_ONE GL_ZERO\nrgbGen const ( 1 1 1 )\nalphaGen wave sin 0 1 0 1\n\
        tcGen vector ( 1 0 0 ) ( 0 1 0 )\ndepthFunc equal depthWrite\nstage diffuseMap";
    assert_eq!(compile(&with_shader(&format!("{general}{}", stage(in_stage).repeat(8)))).codes(), []);
}

#[test]
fn each_unknown_word_is_reported_once() {
    let body = format!("{{\ncul none\n{}}}\n", stage("blendfnuc add"));
    let script = format!("textures/own/a\n{body}textures/own/b\n{body}");
    let other_cube = detail(block([64., 0., 0.], [96., 32., 32.], "own/b"));
    let built = compile(&Draft::room().brush(cube("own/a")).brush(other_cube).script(&script));
    let found: Vec<_> =
        built.problems.iter().map(|problem| (problem.subject.as_deref(), problem.count)).collect();
    assert_eq!(found, [(Some("cul"), Some(2)), (Some("blendfnuc"), Some(2))]);
}

fn tga(palette_kind: u8, kind: u8, bits: u8, [width, height]: [u16; 2], data: &[u8]) -> Vec<u8> {
    [&[0, palette_kind, kind][..], &[0; 9], &width.to_le_bytes(), &height.to_le_bytes(), &[bits, 0], data]
        .concat()
}

#[test]
fn the_engine_takes_only_some_kinds_of_tga() {
    let cases = [
        ("24 bits", tga(0, 2, 24, [2, 2], &[0; 12]), Clean),
        ("grey", tga(0, 3, 8, [2, 2], &[0; 4]), Clean),
        ("compressed", tga(0, 10, 32, [2, 2], &[0x83, 0, 0, 0, 0]), Clean),
        ("4096 by 2", tga(0, 3, 8, [4096, 2], &[0; 8192]), Clean),
        ("4095 by 3", tga(0, 3, 8, [4095, 3], &[0; 12_285]), Clean),
        ("4096 by 3", tga(0, 3, 8, [4096, 3], &[0; 12_288]), Refused),
        ("palette", tga(1, 1, 8, [2, 2], &[0; 4]), Refused),
        ("16 bits", tga(0, 2, 16, [2, 2], &[0; 8]), Refused),
        ("compressed grey", tga(0, 11, 8, [2, 2], &[0x83, 0]), Refused),
        ("cut short", tga(0, 2, 24, [2, 2], &[0; 11]), Refused),
        ("no texels", tga(0, 2, 24, [0, 2], &[]), Refused),
    ];
    for (name, image, wanted) in cases {
        let draft = Draft::room().brush(cube("own/a")).file("textures/own/a.tga", image);
        assert_eq!(verdict(&draft), wanted, "{name}");
    }
}

#[test]
fn only_the_images_that_the_engine_opens_count() {
    let with_images = |body: &str| {
        let draft = with_shader(body).file("bad.tga", tga(1, 1, 8, [2, 2], &[0; 4]));
        draft.file("good.tga", flat_image(glam::Vec3::ONE))
    };
    assert_eq!(verdict(&with_images("qer_editorImage bad.tga\n{\nmap good.tga\n}")), Clean);
    assert_eq!(verdict(&with_images("{\nanimMap 1 good.tga bad.jpg\n}")), Refused);
}
