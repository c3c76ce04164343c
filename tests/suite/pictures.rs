//! What `render` draws.

use image::{ImageFormat, RgbImage};

use crate::assets::picture;
use crate::cli::run;
use crate::draft::*;

pub fn render(draft: &Draft, options: &str) -> RgbImage {
    let ran = run(draft, &format!("render maps/test.map -o shot.png --size 96x64 {options}"));
    assert!(ran.status < 2, "{}", ran.err);
    image::open(draft.folder.path().join("shot.png")).unwrap().into_rgb8()
}

const LOOKING_EAST: &str = "--eye=0,0,128 --look=1,0,128";

fn east_wall(stages: &str) -> Draft {
    Draft::room().change(EAST, |brush| brush.replace(WALL, "a")).script(&format!("textures/a {{ {stages} }}"))
}

#[track_caller]
pub fn assert_near(found: [u8; 3], wanted: [u8; 3]) {
    assert!(found.iter().zip(wanted).all(|(a, b)| a.abs_diff(b) <= 2), "{found:?} is not {wanted:?}");
}

#[test]
fn stages_blend_in_eight_bits() {
    let draft = east_wall(
        "{ map grey.tga } { map $whiteimage rgbGen const ( 1 0.75 0.25 ) blendFunc gl_dst_color gl_src_color }",
    );
    let draft = draft.file("grey.png", picture(4, 4, [102; 3], ImageFormat::Png));
    assert_near(render(&draft, LOOKING_EAST)[(48, 32)].0, [204, 153, 51]);
}

#[test]
fn time_moves_waves() {
    let draft = east_wall("{ map $whiteimage rgbGen wave sawtooth 0 1 0 0.1 }");
    assert_near(render(&draft, &format!("{LOOKING_EAST} --time 4"))[(48, 32)].0, [102; 3]);
}

#[test]
fn the_view_is_ninety_degrees_wide_with_y_to_the_left() {
    let red = "textures/red { { map $whiteimage rgbGen const ( 1 0 0 ) } }";
    let shot = render(
        &Draft::room().script(red).brush(block([100., 50., 128.], [101., 90., 256.], "red")),
        LOOKING_EAST,
    );
    assert_eq!(
        [(3, 20), (6, 20), (22, 20), (26, 20), (10, 40)].map(|pixel| shot[pixel].0 == [255, 0, 0]),
        [false, true, true, false, false]
    );
}

#[test]
fn caulk_behind_a_door_is_striped_once_the_door_has_moved() {
    let door = block([248., -256., 0.], [256., 256., 256.], WALL);
    let draft = Draft::room().change(EAST, |brush| brush.replace(WALL, CAULK)).entity(
        "func_door",
        &[("angle", "-1")],
        &[door],
    );
    let pink = |options: &str| {
        render(&draft, &format!("--eye=-100,0,128 --look=1,0,128 {options}"))
            .pixels()
            .filter(|pixel| pixel[0].saturating_sub(pixel[1]) > 50)
            .count()
    };
    let [plain, shut, open] = ["--moved", "--overlay caulk", "--overlay caulk --moved"].map(pink);
    assert_eq!(plain, 0);
    assert!((50..500).contains(&shut), "{shut} pink pixels with the door shut");
    assert!(open > 1500, "{open} pink pixels with the door open");
}

#[test]
fn each_overlay_shows_and_a_leak_shows_through_walls() {
    let draft = Draft::two_rooms().point("item_health", [-50., 0., 64.]);
    let camera = "--eye=-150,0,64 --look=0,0,64";
    let plain = render(&draft, camera);
    for overlay in ["clusters", "portals", "detail", "wireframe", "entities"] {
        assert_ne!(render(&draft, &format!("{camera} --overlay {overlay}")), plain, "{overlay}");
    }
    let reds = |draft: &Draft| {
        let shot = render(draft, "--eye=200,-200,64 --look=0,-200,64 --overlay leaks");
        shot.pixels().filter(|pixel| pixel[0].saturating_sub(pixel[1]) > 60).count()
    };
    assert_eq!(reds(&draft), 0);
    let leaking = reds(&draft.change(WEST, detail));
    assert!(leaking > 10, "{leaking} red pixels");
}

fn flat_shader(name: &str, [red, green, blue]: [f64; 3]) -> String {
    format!("textures/{name} {{ {{ map $whiteimage rgbGen const ( {red} {green} {blue} ) }} }}\n")
}

#[test]
fn each_blend_factor_gives_the_expected_colour() {
    // A stage of 0.5 with an alpha of 0.25, over 0.4.
    for (blend, wanted) in [
        ("add", 0.9),
        ("filter", 0.2),
        ("blend", 0.425),
        ("gl_zero gl_one_minus_src_color", 0.2),
        ("gl_one_minus_dst_color gl_src_alpha", 0.4),
        ("gl_one_minus_src_alpha gl_zero", 0.375),
        ("gl_dst_alpha gl_one_minus_dst_alpha", 0.5),
        ("gl_src_alpha_saturate gl_one", 0.4),
    ] {
        let over =
            format!("{{ map $whiteimage rgbGen const ( .5 .5 .5 ) alphaGen const .25 blendFunc {blend} }}");
        let draft = east_wall(&format!("{{ map $whiteimage rgbGen const ( .4 .4 .4 ) }} {over}"));
        assert_near(render(&draft, LOOKING_EAST)[(48, 32)].0, [(wanted * 255.0f64).round() as u8; 3]);
    }
}

#[test]
fn blended_shaders_are_drawn_by_sort_and_not_by_distance() {
    let pane = |name, sort, color| {
        format!(
            "textures/{name} {{ surfaceparm trans\n sort {sort}\n {{ map $whiteimage rgbGen const ( {color} ) blendFunc blend }} }}\n"
        )
    };
    let draft = Draft::room()
        .script(&(pane("near", 9, "1 0 0") + &pane("far", 10, "0 1 0")))
        .brush(block([50., -64., 0.], [51., 64., 256.], "near"))
        .brush(block([150., -64., 0.], [151., 64., 256.], "far"));
    assert_near(render(&draft, LOOKING_EAST)[(48, 32)].0, [0, 255, 0]);
}

#[test]
fn an_alpha_test_cuts_holes_and_an_anim_map_cycles() {
    let tested = |test| east_wall(&format!("{{ map $whiteimage alphaGen const 0.4 alphaFunc {test} }}"));
    let shows =
        ["GT0", "LT128", "GE128"].map(|test| render(&tested(test), LOOKING_EAST)[(48, 32)].0 == [255; 3]);
    assert_eq!(shows, [true, true, false]);
    let draft = east_wall("{ animMap 2 one.tga two.tga }")
        .file("one.png", picture(4, 4, [10; 3], ImageFormat::Png))
        .file("two.png", picture(4, 4, [20; 3], ImageFormat::Png));
    let at = |time| render(&draft, &format!("{LOOKING_EAST} --time {time}"))[(48, 32)][0];
    assert_eq!([0.4, 0.6, 1.1].map(at), [10, 20, 10]);
}

#[test]
fn fog_thickens_with_the_root_of_the_way_through_it() {
    let draft = Draft::room()
        .script("textures/fog { surfaceparm fog\n surfaceparm trans\n fogparms ( 1 0 0 ) 1024 }")
        .brush(block([-256., -256., 0.], [256., 256., 200.], "fog"));
    assert_near(render(&draft, LOOKING_EAST)[(48, 32)].0, [255, 127, 127]);
    // From above, only 200 of the 250 units down are in it.
    let left = (255.0 * (1.0 - (200.0f64 / 1024.0).sqrt())) as u8;
    assert_near(render(&draft, "--eye=0,0,250 --look=0.01,0,0")[(48, 32)].0, [255, left, left]);
}

#[test]
fn a_mirror_shows_what_is_behind_the_eye_on_its_own_side() {
    let mirror = "textures/mirror { portal\n { map $whiteimage blendFunc gl_zero gl_one\n depthWrite } }\n";
    let draft = Draft::room()
        .script(&(flat_shader("red", [1., 0., 0.]) + mirror))
        .change(EAST, |brush| brush.replace(WALL, "mirror"))
        .brush(block([-256., 32., 0.], [-250., 256., 256.], "red"));
    let reds =
        |draft: &Draft| [(40, 32), (56, 32)].map(|pixel| render(draft, LOOKING_EAST)[pixel].0 == [255, 0, 0]);
    assert_eq!(reds(&draft), [false, false]);
    assert_eq!(reds(&draft.point("misc_portal_surface", [240., 0., 128.])), [true, false]);
}

#[test]
fn a_portal_shows_its_camera_s_view() {
    let portal = "textures/portal { portal\n { map $whiteimage blendFunc blend\n alphaGen portal 100000\n depthWrite } }\n";
    let draft = Draft::room()
        .script(&(flat_shader("red", [1., 0., 0.]) + portal))
        .change(EAST, |brush| brush.replace(WALL, "portal"))
        .change(NORTH, |brush| brush.replace(WALL, "red"))
        .entity("misc_portal_surface", &[("origin", "240 0 128"), ("target", "camera")], &[]);
    let draft = draft.entity(
        "misc_portal_camera",
        &[("origin", "0 0 128"), ("targetname", "camera"), ("angle", "90")],
        &[],
    );
    assert_near(render(&draft, LOOKING_EAST)[(48, 32)].0, [255, 0, 0]);
}

#[test]
fn sky_is_behind_everything_and_its_box_stays_put() {
    let sky = "textures/sky { surfaceparm sky\n skyparms env/box - - }\n";
    let mut draft = Draft::room();
    for (side, grey) in [("rt", 30), ("lf", 60), ("bk", 90), ("ft", 120), ("up", 150), ("dn", 180)] {
        draft = draft.file(&format!("env/box_{side}.png"), picture(4, 4, [grey; 3], ImageFormat::Png));
    }
    for wall in 0..6 {
        draft = draft.change(wall, |brush| brush.replace(WALL, "sky"));
    }
    let draft = draft.script(&(flat_shader("red", [1., 0., 0.]) + sky));
    for (look, wanted) in
        [("1,0,128", 30), ("-1,0,128", 60), ("0,1,128", 90), ("0,-1,128", 120), ("1,0,999", 150)]
    {
        assert_near(render(&draft, &format!("--eye=0,0,128 --look={look}"))[(48, 32)].0, [wanted; 3]);
    }
    // This sheet reaches out through the sky, which does not hide it.
    let draft = draft.brush(sheet([200., -64., 100.], [2000., 0., 0.], [0., 128., 0.], "red"));
    assert_near(render(&draft, "--eye=0,0,128 --look=1000,0,100")[(48, 32)].0, [255, 0, 0]);
}

#[test]
fn deforms_move_surfaces_and_turn_sprites() {
    let card = |deform: &str| {
        let script = format!(
            "textures/card {{ surfaceparm trans\n deformVertexes {deform}\n {{ map $whiteimage rgbGen const ( 1 0 0 ) }} }}"
        );
        Draft::room().script(&script).brush(block_of(
            [100., -16., 96.],
            [101., 16., 160.],
            one_side(WEST, "card", "common/nodraw"),
        ))
    };
    let is_red = |draft: &Draft, options: &str| render(draft, options)[(48, 32)].0 == [255, 0, 0];
    let moving = card("move 0 64 0 sin 0 1 0 1");
    assert!(is_red(&moving, LOOKING_EAST), "the card starts in the middle");
    assert!(!is_red(&moving, &format!("{LOOKING_EAST} --time 0.25")), "the card moves away");
    let from_the_side = "--eye=98,-100,128 --look=90,0,128";
    let turned =
        ["normal 0 0", "autosprite", "autosprite2"].map(|deform| is_red(&card(deform), from_the_side));
    assert_eq!(turned, [false, true, true]);
    // Pushed out along its normal, the card covers more of the view.
    let width =
        |deform| render(&card(deform), LOOKING_EAST).pixels().filter(|pixel| pixel.0 == [255, 0, 0]).count();
    let pushed_out = width("wave 100 sin 50 0 0 0");
    let at_rest = width("bulge 0 0 0");
    assert!(pushed_out > 3 * at_rest, "{pushed_out} pixels against {at_rest}");
}
