//! Reading shader scripts.

use portalscope::formats::shader::{
    AlphaTest, Blend, Cull, RgbGen, Script, Shader, TcMod, Texture, WaveShape,
};
use portalscope::game::{Game, Parms};
use portalscope::problem::{Code, Problem, TextFile};
use proptest::prelude::*;

fn read(text: &str) -> (Vec<(String, Shader)>, Vec<Problem>) {
    let script = Script::index(TextFile::new("test.shader", text.into()));
    let mut problems = script.problems.clone();
    let flags = &Game::quake3().flags;
    let mut shaders = Vec::new();
    for definition in &script.definitions {
        let parsed = script.read(definition, Shader::plain(flags), flags);
        problems.extend(parsed.problems);
        shaders.push((definition.key.clone(), parsed.shader));
    }
    (shaders, problems)
}

const TIDY: &str = "textures/a
{
    surfaceparm water
    cull none
    {
        animMap 4 a.tga b.tga
        blendFunc GL_DST_COLOR GL_ZERO
        rgbGen wave square 0.5 1 0 2
        tcMod scroll 1 -2
    }
    {
        map $lightmap
        alphaFunc GE128
    }
}
";

#[test]
fn stages_are_read() {
    let (shaders, problems) = read(TIDY);
    let shader = &shaders[0].1;
    assert_eq!(problems, []);
    assert_eq!(shader.contents, 0x20);
    assert_eq!(shader.cull, Cull::ShowBoth);
    assert_eq!(shader.sort_order(), 9.0);
    assert_eq!(shader.parms, Parms::TRANS | Parms::LIQUID);
    let [first, second] = &shader.stages[..] else { panic!("two stages are wanted") };
    assert_eq!(first.texture.images(), ["a.tga", "b.tga"]);
    assert_eq!(first.blend, Some(Blend::FILTER));
    assert_eq!(first.tc_mods, [TcMod::Scroll(glam::vec2(1., -2.))]);
    let Some(RgbGen::Wave(wave)) = first.rgb_gen else { panic!("{:?} is not a wave", first.rgb_gen) };
    assert_eq!(wave.shape, WaveShape::Square);
    assert_eq!(wave.frequency, 2.0);
    assert_eq!(second.texture, Texture::Lightmap);
    assert_eq!(second.alpha_test, Some(AlphaTest::HalfOrMore));
}

#[test]
fn layout_and_case_change_nothing() {
    let variants = [
        TIDY.replace('\n', "\r\n"),
        format!("\u{feff}/* {{ old\n }} */{}", TIDY.replace("cull none", "cull none // }")),
        TIDY.replace("\n{", "{").replace("\n    {\n", " {").replace("\n    }", "}"),
        TIDY.replace("surfaceparm water", "SurfaceParm WATER").replace("textures/a", "Textures\\A.tga"),
    ];
    for variant in variants {
        assert_eq!(read(&variant), read(TIDY), "{variant}");
    }
}

#[test]
fn an_unclosed_shader_does_not_take_the_others_with_it() {
    for broken in [
        "textures/bad\n{\nsurfaceparm trans\n",
        "textures/bad\n{\n{\nmap x.tga\n}\n",
        "textures/bad\n{\n{\nmap x.tga\n",
    ] {
        let (shaders, problems) = read(&format!("textures/first {{ }}\n{broken}{TIDY}"));
        assert_eq!(shaders.len(), 3);
        assert_eq!(shaders[2], read(TIDY).0[0]);
        assert_eq!(
            problems.iter().map(|problem| (problem.code, problem.line)).collect::<Vec<_>>(),
            [(Code::Syntax, Some(2))]
        );
    }
}

#[test]
fn an_unreadable_line_is_reported_and_the_rest_is_read() {
    let (shaders, problems) =
        read("textures/a\n{\nsurfaceparm trnas\nq3map_fur 8 1 0.1\nqer_trans 0.5\nsurfaceparm nodraw\n}");
    assert_eq!(
        problems.iter().map(|problem| (problem.code, problem.line.unwrap())).collect::<Vec<_>>(),
        [(Code::Syntax, 3)]
    );
    assert!(shaders[0].1.is(Parms::NODRAW));
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn a_shader_survives_whatever_is_inside_the_one_before(junk in "([{}()\n ]|map |sort |tcMod |rgbGen |wave |fogparms |-?[0-9.e]{1,4} ){0,30}") {
        let (shaders, _) = read(&format!("textures/junk\n{{\n{junk}\n{TIDY}"));
        prop_assert_eq!(shaders.into_iter().next_back(), read(TIDY).0.pop());
    }
}
