//! `.map` files as they really come.

use glam::{DVec2, DVec3};
use portalscope::formats::map::{self, Primitive};
use portalscope::problem::{Code, Severity};
use proptest::prelude::*;

use crate::draft::*;

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let draft = Draft::room().point("light", [0., 0., -8.]);
    let text = draft.text();
    let clean = draft.compile();
    let variants: [(&str, Vec<u8>); 10] = [
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("CR", text.replace('\n', "\r").into()),
        ("byte-order mark", format!("\u{feff}{text}").into()),
        ("no final newline", text.trim_end().into()),
        ("tabs", text.replace(" ( ", "\t(\t").replace("\" \"", "\"\t\"").into()),
        ("tight brackets", text.replace("( ", "(").replace(" )", ")").into()),
        (
            "Windows-1252 comment",
            [&b"/* caf\xe9 */ "[..], text.replace("{\n", "{ // } \"\n").as_bytes()].concat(),
        ),
        ("no trailing numbers", text.replace(" 1 1 0 0 0", " 1 1").into()),
        (
            "other spellings of numbers",
            text.replace(" 256 ", " 2.56e2 ").replace(" 0 0 0 1 1 ", " -0E-16 .0 +0 1. 1 ").into(),
        ),
        ("spaces in a value", text.replace("\"-200 -200 24\"", "\" -200 -200 24 \"").into()),
    ];
    for (name, bytes) in variants {
        let built = draft.compile_bytes(bytes).unwrap_or_else(|problem| panic!("{name}: {problem}"));
        assert!(built.bytes() == clean.bytes(), "{name}");
        assert_eq!(built.only(Code::EntityInSolid).line, Some(draft.line_of("\"light\"") - 1), "{name}");
    }
}

#[test]
fn values_reach_the_game_as_they_were_typed() {
    let draft = Draft::room();
    let key = b"\"message\" \"caf\xe9 { // } ; # \\\"\n";
    let text = draft.text();
    let (start, rest) = text.split_at(text.find("\"_blocksize").unwrap());
    let built = draft.compile_bytes([start.as_bytes(), key, rest.as_bytes()].concat()).unwrap();
    assert!(built.to_bsp().entities.windows(key.len()).any(|window| window == key));
}

#[test]
fn dialects_mix_and_each_aligns_its_texture() {
    let top = "( 0 0 8 ) ( 0 1 8 ) ( 1 0 8 )";
    let sides = [
        format!("{top} a 16 8 90 2 4 134217728 0 0"),
        format!("{top} a [ 0 1 0 16 ] [ 1 0 0 8 ] 45 2 4"),
        format!("brushDef {{ {top} ( ( 0.0078125 0 0.25 ) ( 0 0.00390625 0.125 ) ) a 134217728 0 0 }}"),
    ];
    let text = format!(
        "{{ \"classname\" \"worldspawn\"\n{}}}",
        sides.map(|side| format!("{{ {side} }}\n")).concat()
    );
    let parsed = map::parse(text.as_bytes()).unwrap();
    assert_eq!(parsed.problems, []);
    for (primitive, is_detail) in parsed.map.entities[0].primitives.iter().zip([true, false, true]) {
        let Primitive::Brush(sides) = primitive else { panic!("not a brush") };
        let uv = sides[0].projection.axes(DVec3::Z, DVec2::splat(64.0)).at(DVec3::new(32.0, 64.0, 8.0));
        assert!(uv.abs_diff_eq(DVec2::new(0.75, 0.25), 1e-9), "{uv}");
        assert_eq!(sides[0].detail, is_detail);
    }
}

#[test]
fn shader_names_are_read_whole_and_matched_without_case() {
    let names = ["{fence", "\"my set/wall 2\"", "Test\\WALL", "test/wall.tga", "test/wall", "[odd]"];
    let parsed =
        map::parse(Draft::empty().brush(block_of([0.; 3], [8.; 3], names)).text().as_bytes()).unwrap();
    let found: Vec<&str> =
        parsed.map.shaders.iter().map(|shader| str::from_utf8(&shader.name).unwrap()).collect();
    assert_eq!(found, ["textures/{fence", "textures/my set/wall 2", "textures/Test/WALL", "textures/[odd]"]);
}

#[test]
fn numbers_that_are_not_finite_are_refused_with_their_line() {
    for bad in ["nan", "-inf", "1e999"] {
        let in_side = Draft::room().change(2, |brush| brush.replacen("( -256", &format!("( {bad}"), 1));
        let in_key = Draft::room().entity("light", &[("origin", &format!("0 {bad} 0"))], &[]);
        for draft in [in_side, in_key] {
            let problem = draft.compile_bytes(draft.text()).unwrap_err();
            assert_eq!(problem.code, Code::Syntax);
            assert_eq!(problem.line, Some(draft.line_of(bad)));
            assert!(problem.quote.unwrap().contains(bad));
        }
    }
}

/// The room with one more key, on worldspawn or on a new entity of a class.
fn room_with_key(class: &str, key: &str, value: &str) -> Draft {
    let mut draft = Draft::room();
    if class == "worldspawn" {
        draft.world_keys.insert_str(0, &format!("\"{key}\" \"{value}\"\n"));
        return draft;
    }
    draft.entity(class, &[(key, value), ("origin", "0 0 64")], &[])
}

#[test]
fn a_compiler_key_that_is_not_a_number_is_reported_once_on_its_line() {
    let cases = [
        ("light", "origin", "1,5 0 8", Severity::Error, "three numbers"),
        ("light", "spawnflags", "linear", Severity::Error, "a number"),
        ("info_null", "angle", "north", Severity::Error, "a number"),
        ("info_null", "angles", "0 90", Severity::Error, "three numbers"),
        ("misc_model", "modelscale", "1,5", Severity::Error, "a number"),
        ("misc_model", "modelscale_vec", "2 2,5", Severity::Error, "three numbers"),
        ("worldspawn", "chopsize", "large", Severity::Error, "a number"),
        ("light", "light", "3OO", Severity::Warning, "a number"),
        ("light", "radius", "nan", Severity::Warning, "finite numbers"),
        ("light", "_color", "1,0 0,5 0", Severity::Warning, "three numbers"),
        ("worldspawn", "_lightmapscale", "0,5", Severity::Warning, "a number"),
        ("worldspawn", "_ambient", "dim", Severity::Warning, "a number"),
        ("worldspawn", "_minlight", "dim", Severity::Warning, "a number"),
        ("worldspawn", "gridsize", "64 64", Severity::Warning, "three numbers"),
        ("worldspawn", "_farplanedist", "distant", Severity::Warning, "a number"),
    ];
    for (class, key, value, severity, wanted) in cases {
        let draft = room_with_key(class, key, value);
        let built = draft.compile();
        let problem = built.only(Code::Syntax);
        assert_eq!(problem.message, format!("`{key}` needs {wanted}, and is `{value}`"));
        assert_eq!(problem.severity, severity, "{key}");
        assert_eq!(problem.line, Some(draft.line_of(&format!("\"{key}\" \"{value}\""))), "{key}");
    }
}

#[test]
fn good_numbers_and_the_keys_of_the_game_are_not_reported() {
    let cases = [
        ("worldspawn", "_blocksize", "512"),
        ("worldspawn", "_blocksize", "512 512 0"),
        ("worldspawn", "_farplanedist", "2048o"),
        ("light", "light", " 2e2 "),
        ("target_delay", "wait", "long"),
        ("target_push", "speed", "nan"),
        ("shooter_rocket", "radius", "wide"),
    ];
    for (class, key, value) in cases {
        let built = room_with_key(class, key, value).compile();
        assert!(built.all(Code::Syntax).is_empty(), "{key}: {built:?}");
    }
}

#[test]
fn the_numbers_of_a_compiled_map_are_not_checked() {
    let draft = Draft::room();
    let mut bsp = draft.compile().to_bsp();
    bsp.entities = b"{ \"classname\" \"worldspawn\" \"_ambient\" \"dim\" \"angle\" \"nan\" }\0".into();
    let mut bytes = Vec::new();
    bsp.write(&mut bytes).unwrap();
    let built = draft.compile_bytes(bytes).unwrap();
    assert!(built.all(Code::Syntax).is_empty(), "{built:?}");
}

#[test]
fn one_bad_primitive_is_skipped_and_the_rest_keep_their_numbers() {
    let cube = || block([0., 0., 0.], [32., 32., 32.], WALL);
    let patch = || sheet([0., 0., 9.], [8., 0., 0.], [0., 8., 0.], WALL);
    let cube_without_top = cube().replace(&side([[0., 0., 32.], [0., 32., 32.], [32., 0., 32.]], WALL), "");
    let cases = [
        ("{\nterrainDef\n{\n( 1 2 ) { nested }\n}\n}\n".to_owned(), Code::Unsupported),
        (cube().replacen("( 32", "( thirty", 1), Code::Syntax),
        (cube().replacen(" 0 0 0 1 1 0 0 0", " 0", 1), Code::Syntax),
        (patch().replace("( 3 3", "( 4 3"), Code::BadBrush),
        (patch().replace("( 3 3", "( 5 3"), Code::Syntax),
        (block([0., 0., 0.], [32., 32., 0.], WALL), Code::BadBrush),
        (block([0., 0., 0.], [32., 32., 1e6], WALL), Code::BadBrush),
        (cube_without_top, Code::BadBrush),
        ("{\n}\n".to_owned(), Code::BadBrush),
    ];
    for (bad, code) in cases {
        let built = Draft::room()
            .brush(bad.clone())
            .brush(block([100., 100., 0.], [132., 132., 32.], WALL))
            .compile();
        let problems = built.all(code);
        let problem = problems.iter().find(|problem| problem.brushes[0].id == world_brush(6));
        let problem = problem.unwrap_or_else(|| panic!("{bad}{built:?}"));
        let first_line_after_room = 52;
        assert!(problem.line >= Some(first_line_after_room), "{problem:?}");
        assert!(built.geometry.is_sealed(), "{bad}");
        assert_eq!(built.geometry.brushes.len(), 7, "{bad}");
        let next_brush = built.look([116., 116., 64.], [0., 0., -1.]).unwrap();
        assert_eq!(built.source(next_brush).brush(), Some(world_brush(7)));
    }
}

#[test]
fn a_lost_brace_or_quote_fails_near_where_it_was_lost() {
    let draft = Draft::room().point("light", [0., 0., 64.]);
    let text = draft.text();
    let lines: Vec<&str> = text.lines().collect();
    for lost in (0..lines.len()).filter(|&i| matches!(lines[i], "{" | "}")) {
        let problem = map::parse([&lines[..lost], &lines[lost + 1..]].concat().join("\n").as_bytes())
            .err()
            .expect("it must fail");
        assert!(problem.line.unwrap().abs_diff(lost as u32 + 1) <= 1, "line {}: {problem:?}", lost + 1);
    }
    let problem = draft.compile_bytes(text.replace("\"light\"", "\"light")).unwrap_err();
    assert_eq!(problem.line, Some(draft.line_of("\"light\"")));
}

#[test]
fn a_file_cut_short_never_passes_for_whole() {
    let text = Draft::shell().brush(sheet([0., 0., 9.], [8., 0., 0.], [0., 8., 0.], WALL)).text();
    for length in 0..text.trim_end().len() {
        let problem = map::parse(&text.as_bytes()[..length]).err().expect("it must fail");
        assert_eq!(problem.severity, Severity::Error, "{length}");
        let last_line = text[..length].trim_end().lines().count().max(1);
        assert_eq!(problem.line, Some(last_line as u32), "{length}");
    }
}

#[test]
fn other_kinds_of_file_are_named() {
    let draft = Draft::room();
    let utf16: Vec<u8> =
        format!("\u{feff}{}", draft.text()).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, name) in
        [(utf16, "UTF-16"), (b"IBSP\x26\0\0\0".into(), "Quake 2"), (b"VBSP\x14\0\0\0".into(), "Source")]
    {
        assert!(draft.compile_bytes(bytes).unwrap_err().message.contains(name));
    }
}

#[test]
fn layers_compile_as_their_editor_would_export_them() {
    let pillar = |x: f64| [block([x, 0., 0.], [x + 32., 32., 256.], WALL)];
    let built = Draft::room()
        .entity("func_group", &[("_tb_type", "_tb_layer"), ("_tb_id", "1")], &pillar(-100.))
        .entity(
            "func_group",
            &[("_tb_type", "_tb_layer"), ("_tb_id", "2"), ("_tb_layer_omit_from_export", "1")],
            &pillar(0.),
        )
        .entity(
            "func_group",
            &[("_tb_type", "_tb_group"), ("_tb_id", "3"), ("_tb_layer", "2")],
            &pillar(100.),
        )
        .entity("light", &[("origin", "999 0 0"), ("_tb_group", "3")], &[])
        .compile();
    assert_eq!([-84., 16., 116.].map(|x| built.is_open([x, 16., 64.])), [false, true, true]);
    assert!(built.geometry.is_sealed());
    assert_eq!(built.geometry.entities.len(), 2);
}

proptest! {
    #![proptest_config(crate::seeded(150))]

    #[test]
    fn damage_gives_a_result_or_an_error_with_a_line(edits in prop::collection::vec((any::<prop::sample::Index>(), "[-0-9e.(){}\" \n]{0,3}"), 1..6)) {
        let draft = Draft::two_rooms().brush(sheet([20., 0., 9.], [8., 0., 0.], [0., 8., 0.], WALL));
        let mut text = draft.text();
        for (place, new) in edits {
            let at = place.index(text.len());
            text.replace_range(at..=at, &new);
        }
        match draft.compile_bytes(&text) {
            Ok(built) => prop_assert!(built.bytes().starts_with(b"IBSP")),
            Err(problem) => prop_assert!((1..=text.lines().count() as u32).contains(&problem.line.unwrap())),
        }
    }
}
