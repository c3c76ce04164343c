//! Shadow volumes: how they are drawn, their checks, and making one.

use image::ImageFormat;
use portalscope::analysis::shadows::texels::{TexelPair, leftover};
use portalscope::assets::{MapFile, SAMPLES};
use portalscope::problem::Code;

use crate::assets::picture;
use crate::cli::run;
use crate::draft::*;
use crate::pictures::{assert_near, render};

const SCRIPT: &str = "
textures/grey { surfaceparm nolightmap
    { map grey.tga } }
textures/dark { surfaceparm nonsolid
    surfaceparm trans
    q3map_cloneShader textures/light
    sort 12
    { map dark.tga blendFunc gl_dst_color gl_src_color } }
textures/light { surfaceparm nonsolid
    surfaceparm trans
    q3map_invert
    sort 13
    { map light.tga blendFunc gl_dst_color gl_src_color } }
";

/// A room of grey 160, with shaders for a volume of two texels.
pub fn grey_room(dark: u8, light: u8) -> Draft {
    let grey =
        (0..6).fold(Draft::room(), |draft, wall| draft.change(wall, |brush| brush.replace(WALL, "grey")));
    let images = [("grey", 160), ("dark", dark), ("light", light)];
    images.into_iter().fold(grey.script(SCRIPT), |draft, (name, value)| {
        draft.file(&format!("{name}.png"), picture(4, 4, [value; 3], ImageFormat::Png))
    })
}

/// A slab at a height of 128, and a volume from inside it to far under the floor.
pub fn caster(shader: &str) -> [String; 2] {
    [
        block([-33., -33., 128.], [33., 33., 144.], "grey"),
        block([-32., -32., -100.], [32., 32., 140.], shader),
    ]
}

/// Clip keeps players out of the middle of the room.
fn fenced(draft: Draft) -> Draft {
    draft.brush(block([-100., -100., 0.], [100., 100., 256.], "common/clip"))
}

fn valid_volume() -> Draft {
    fenced(grey_room(64, 254)).entity("func_bobbing", &[], &caster("dark"))
}

fn shadow_codes(draft: &Draft) -> Vec<Code> {
    draft.compile().codes().into_iter().filter(|code| code.is_shadow()).collect()
}

const AT_THE_FLOOR: &str = "--eye=-200,0,100 --look=0,0,0";
const AT_THE_WALL: &str = "--eye=-200,0,64 --look=0,0,64";

fn middle(draft: &Draft, options: &str) -> [u8; 3] {
    render(draft, options)[(48, 32)].0
}

#[test]
fn the_shadow_is_half_as_bright_and_the_wall_behind_is_untouched() {
    assert_near(middle(&valid_volume(), AT_THE_FLOOR), [80; 3]);
    assert_near(middle(&valid_volume(), AT_THE_WALL), [160; 3]);
}

#[test]
fn the_shadow_moves_with_its_caster() {
    let draft =
        grey_room(64, 254).entity("func_bobbing", &[("spawnflags", "2"), ("height", "128")], &caster("dark"));
    assert_near(middle(&draft, &format!("{AT_THE_FLOOR} --time 1")), [160; 3]);
    assert_near(middle(&draft, "--eye=-200,128,100 --look=0,128,0 --time 1"), [80; 3]);
}

#[test]
fn from_inside_all_is_brightened() {
    let inside = "--eye=0,0,64 --look=1,0,64";
    assert_near(middle(&valid_volume(), inside), [255; 3]);
    let warned = |camera| {
        run(&valid_volume(), &format!("render maps/test.map -o a.png --json {camera}")).json()["eye_in_shadow_volume"].clone()
    };
    assert_eq!(warned(inside), true);
    assert_eq!(warned(AT_THE_WALL), false);
}

#[test]
fn the_overlay_shows_each_pass_the_layers_and_the_error() {
    let view = |draft: &Draft, view: &str| middle(draft, &format!("{AT_THE_WALL} --shadows {view}"));
    assert_near(view(&valid_volume(), "dark"), [80; 3]);
    assert_near(view(&valid_volume(), "light"), [255; 3]);
    let is_grey = |[red, _, blue]: [u8; 3]| red.abs_diff(blue) < 4;
    for name in ["hulls", "layers"] {
        let color = view(&valid_volume(), name);
        assert!(!is_grey(color), "{name}: {color:?}");
    }
    assert_ne!(view(&valid_volume(), "layers"), view(&in_a_row(64, 254, 2), "layers"));
    let [red, _, blue] = view(&grey_room(64, 200).entity("func_static", &[], &caster("dark")), "error");
    assert!(red > blue + 50, "red {red}, blue {blue}");
    let without_error = middle(&valid_volume(), &format!("{AT_THE_FLOOR} --shadows error"));
    assert!(is_grey(without_error), "{without_error:?}");
}

#[test]
fn a_valid_volume_has_no_problem() {
    assert_eq!(shadow_codes(&valid_volume()), []);
    let by_culling = valid_volume().script(&SCRIPT.replace("q3map_invert", "cull back"));
    assert_eq!(shadow_codes(&by_culling), []);
}

#[test]
fn a_clone_must_exist_and_face_inward() {
    for (from, to, wanted) in [
        ("q3map_cloneShader textures/light", "", "has no clone"),
        ("q3map_cloneShader textures/light", "q3map_cloneShader textures/lihgt", "No script defines"),
        ("q3map_invert", "", "faces the same way"),
        ("q3map_invert", "q3map_invert\ncull back", "faces the same way"),
        ("q3map_invert", "q3map_invert\ncull none", "both sides"),
        ("light.tga blendFunc gl_dst_color gl_src_color", "light.tga blendFunc add", "does not brighten"),
    ] {
        let built = valid_volume().script(&SCRIPT.replace(from, to)).compile();
        let problem = built.only(Code::ShadowClone);
        assert!(problem.message.contains(wanted), "{problem}");
        assert!(problem.file.as_ref().unwrap().ends_with("own.shader"), "{problem}");
    }
}

#[test]
fn texels_must_cancel() {
    let with = |dark, light| fenced(grey_room(dark, light)).entity("func_static", &[], &caster("dark"));
    assert_eq!(shadow_codes(&with(107, 152)), []);
    let fix = with(64, 200).compile().only(Code::ShadowPair).fix.clone().unwrap();
    assert!(fix.contains("78 and 208"), "{fix}");
    assert!(fix.contains("64 and 254"), "{fix}");

    let mut ramp = std::io::Cursor::new(Vec::new());
    image::GrayImage::from_fn(1, 256, |_, y| [if y < 128 { 64 } else { 100 }].into())
        .write_to(&mut ramp, ImageFormat::Png)
        .unwrap();
    let built = with(64, 254).file("dark.png", ramp.into_inner()).compile();
    let problem = built.only(Code::ShadowPair);
    assert!(problem.message.contains("gradient"), "{problem}");
    let failing_area: f64 = problem.outline.iter().map(|part| part.area()).sum();
    let failing_share = failing_area / (4.0 * 64.0 * 240.0);
    assert!((0.3..0.7).contains(&failing_share), "{failing_share}");
}

#[test]
fn stacked_errors_are_those_of_eight_bit_blending() {
    let errors = |dark, light| {
        (1..=5).map(|depth| leftover(&vec![TexelPair { dark, light }; depth])).collect::<Vec<_>>()
    };
    assert_eq!(errors(64, 254), [1, 3, 7, 15, 31]);
    assert_eq!(errors(86, 189), [1, 2, 4, 7, 11]);
}

#[test]
fn dark_comes_first_and_scenery_before_both() {
    for (from, to) in [
        ("sort 13", "sort 11"),
        ("sort 13", "sort 12"),
        ("surfaceparm nolightmap", "sort 14"),
        ("surfaceparm nolightmap", "sort 12.5"),
    ] {
        assert_eq!(
            shadow_codes(&valid_volume().script(&SCRIPT.replace(from, to))),
            [Code::ShadowOrder],
            "{to}"
        );
    }
    let far_off = valid_volume()
        .script(&format!("{SCRIPT}textures/late {{ sort 16\n {{ map grey.tga }} }}"))
        .change(EAST, |brush| brush.replace("grey", "late"));
    assert_eq!(shadow_codes(&far_off), []);
}

#[test]
fn an_opening_matters_only_where_nothing_closes_it() {
    let open = |side, [bottom, top]: [f64; 2]| {
        let volume = block_of([-32., -32., bottom], [32., 32., top], one_side(side, "common/nodraw", "dark"));
        fenced(grey_room(64, 254)).entity("func_bobbing", &[], &[caster("")[0].clone(), volume])
    };
    assert_eq!(shadow_codes(&open(UP, [-100., 128.])), []);
    assert_eq!(shadow_codes(&open(DOWN, [-40., 140.])), []);
    // The last is under the floor at first, and comes out as it rises.
    for draft in [open(WEST, [-100., 140.]), open(UP, [-100., 100.]), open(DOWN, [-4., 140.])] {
        assert_eq!(shadow_codes(&draft), [Code::ShadowOpen]);
    }
    let draft = open(WEST, [-100., 140.]);
    let problem = draft.compile().only(Code::ShadowOpen).clone();
    let [eye, at] = [problem.eye, problem.at]
        .map(|point| point.unwrap().to_array().map(|value| value.to_string()).join(","));
    let [red, ..] = middle(&draft, &format!("--eye={eye} --look={at} --time {}", problem.time.unwrap()));
    assert!(red > 200, "{red}");
}

#[test]
fn a_volume_is_enterable_anywhere_along_its_motion() {
    assert_eq!(
        shadow_codes(&grey_room(64, 254).entity("func_static", &[], &caster("dark"))),
        [Code::ShadowEnterable]
    );
    let sliding = |height| {
        fenced(grey_room(64, 254)).entity(
            "func_bobbing",
            &[("spawnflags", "1"), ("height", height)],
            &caster("dark"),
        )
    };
    assert_eq!(shadow_codes(&sliding("60")), []);
    assert!(sliding("150").compile().only(Code::ShadowEnterable).time.unwrap() > 0.0);
    let [slab, volume] = caster("dark");
    let clipped = [slab, volume, block([-32., -32., -100.], [32., 32., 140.], "common/clip")];
    assert_eq!(
        shadow_codes(&grey_room(64, 254).entity("func_bobbing", &[("spawnflags", "1")], &clipped)),
        []
    );
}

fn in_a_row(dark: u8, light: u8, count: u32) -> Draft {
    (0..count).map(|place| f64::from(place) * 40.0 - 80.0).fold(fenced(grey_room(dark, light)), |draft, x| {
        draft.entity("func_static", &[], &[block([x, -16., -8.], [x + 24., 16., 140.], "dark")])
    })
}

#[test]
fn dark_volumes_band_sooner_than_faint_ones() {
    assert_eq!(shadow_codes(&in_a_row(64, 254, 2)), []);
    assert_eq!(shadow_codes(&in_a_row(117, 139, 4)), []);
    let message = in_a_row(64, 254, 4).compile().only(Code::ShadowStack).message.clone();
    assert!(message.starts_with("4 shadow volumes"), "{message}");
    assert!(message.contains("from 3 deep"), "{message}");
    let walled = in_a_row(64, 254, 4).brush(block([-12., -100., 0.], [-4., 100., 256.], "grey"));
    assert_eq!(shadow_codes(&walled), []);
}

#[test]
fn the_sample_has_each_failure_and_none_under_its_fan_and_platform() {
    let built =
        Built::of(&MapFile::Sample(SAMPLES.iter().find(|sample| sample.name == "shadows").unwrap()), &[])
            .unwrap();
    for code in Code::ALL.iter() {
        assert_eq!(built.codes().contains(code), code.is_shadow(), "{code}");
    }
    for problem in built.problems.iter() {
        assert!(problem.at.unwrap().x > 704.0, "{problem:?}");
    }
}

/// Exports a shadow for a mover, and pastes it in.
fn with_made_shadow(class: &str, brushes: &[String], options: &str) -> (Draft, serde_json::Value) {
    let mut draft =
        fenced(grey_room(64, 254)).entity(class, &[], brushes).file("scripts/shaderlist.txt", "own");
    let made = run(&draft, &format!("shadow maps/test.map --entity 2 --json -o . --preview preview.png --size 96x64 {AT_THE_FLOOR} {options}")).json();
    let prefab =
        std::fs::read_to_string(draft.folder.path().join(made["written"][0].as_str().unwrap())).unwrap();
    draft.entities.pop();
    let (volume, _signature) = prefab.splitn(3, '\n').nth(2).unwrap().rsplit_once("}\n").unwrap();
    (draft.entity(class, &[], &[brushes.concat(), volume.into()]), made)
}

#[test]
fn a_made_volume_is_valid_matches_its_preview_and_always_reaches_the_floor() {
    let brushes = [caster("")[0].clone(), block([-4., -4., 132.], [4., 4., 140.], "common/origin")];
    for options in ["", "--shells 4", "--light=0.1,0,-1"] {
        let (draft, _) = with_made_shadow("func_bobbing", &brushes, options);
        assert_eq!(shadow_codes(&draft), [], "{options}");
        assert!(
            render(&draft, AT_THE_FLOOR)
                == image::open(draft.folder.path().join("preview.png")).unwrap().into_rgb8()
        );
        for time in [1, 3] {
            assert_near(middle(&draft, &format!("{AT_THE_FLOOR} --time {time}")), [80; 3]);
        }
        let list = std::fs::read_to_string(draft.folder.path().join("scripts/shaderlist.txt")).unwrap();
        assert!(list.starts_with("own\nshadow_"), "{list}");
    }
}

#[test]
fn crossing_brushes_darken_once_and_a_swing_is_noted() {
    let cross = [
        block([-60., -12., 128.], [60., 12., 136.], "grey"),
        block([-12., -60., 136.], [12., 60., 144.], "grey"),
    ];
    let (draft, made) = with_made_shadow("func_rotating", &cross, "--darkness 0.25");
    assert_near(middle(&draft, AT_THE_FLOOR), [120; 3]);
    assert_eq!(made["notes"], serde_json::json!([]));
    let (_, made) = with_made_shadow("func_rotating", &cross, "--darkness 0.25 --light=1,0,-1");
    assert!(made["notes"][0].as_str().unwrap().contains("swing by up to 90°"), "{made}");
}
