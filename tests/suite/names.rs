//! Names that mean more than they spell: of shaders, surfaceparms and editors' entities.

use portalscope::formats::bsp;
use portalscope::game::Parms;
use portalscope::problem::Code;

use crate::draft::{Built, Draft, WALL, block, detail};

fn with_crate(shader: &str) -> Draft {
    Draft::room().brush(detail(block([0., 0., 0.], [32., 32., 32.], shader)))
}

#[track_caller]
fn stored(built: &Built, name: &str) -> bsp::Shader {
    built.to_bsp().shaders.into_iter().find(|shader| shader.name.text() == name).unwrap()
}

#[test]
fn a_definition_with_the_q3map_suffix_is_for_the_compiler_alone() {
    let script =
        "textures/own/a:q3map { surfaceparm slick }\ntextures/own/a { polygonOffset { map $whiteimage } }";
    let built = with_crate("own/a").script(script).compile();
    assert_eq!(built.codes(), []);
    assert_eq!(stored(&built, "textures/own/a").surface_flags, 0x2);
    let material =
        built.geometry.materials.iter().find(|material| material.name == "textures/own/a").unwrap();
    assert!(material.drawn().is(Parms::POLYGON_OFFSET));
}

#[test]
fn a_shader_that_only_the_compiler_sees_needs_an_image() {
    let built = with_crate("own/a").script("textures/own/a:q3map { surfaceparm slick }").compile();
    assert_eq!(built.codes(), [Code::MissingAsset]);
}

#[test]
fn surfaceparms_come_from_the_game_and_from_custinfoparms() {
    let script = "textures/own/a { surfaceparm noob surfaceparm ob surfaceparm NoBuild surfaceparm moss { map $whiteimage } }";
    let draft = with_crate("own/a").script(script);
    let built = draft
        .file("scripts/custinfoparms.txt", "// Mine\n{\nnobuild 0x4000\n}\n{\nMoss 100000\n}\n")
        .compile();
    assert_eq!(built.codes(), []);
    assert_eq!(stored(&built, "textures/own/a").contents, 0x4001);
    assert_eq!(stored(&built, "textures/own/a").surface_flags, 0x18_0000);
}

#[test]
fn a_slip_in_custinfoparms_is_reported_on_its_line() {
    let built = Draft::room().file("scripts/custinfoparms.txt", "{\nnobuild\n}\n{\n}\n").compile();
    assert_eq!(built.only(Code::Syntax).line, Some(2));
}

#[test]
fn empty_steps_are_taken_out_of_a_shader_name() {
    for name in ["./test/wall", "test/./wall", "test//wall", "/test/wall"] {
        assert_eq!(with_crate(name).compile().bytes(), with_crate(WALL).compile().bytes(), "{name}");
    }
}

#[test]
fn group_info_is_left_out() {
    let built = Draft::room().point("group_info", [1000., 0., 0.]).compile();
    assert_eq!(built.codes(), []);
    assert_eq!(built.bytes(), Draft::room().compile().bytes());
}
