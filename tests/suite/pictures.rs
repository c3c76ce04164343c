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
fn assert_near(found: [u8; 3], wanted: [u8; 3]) {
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
    assert!(plain == 0 && (50..500).contains(&shut) && open > 1500, "{plain} {shut} {open}");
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
    assert!(reds(&draft.change(WEST, detail)) > 10);
}
