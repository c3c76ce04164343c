//! Opening a `.bsp`, alone or in an archive.

use bytemuck::Zeroable;
use image::ImageFormat;
use portalscope::formats::bsp::{Bsp, Lightmap};
use portalscope::problem::Code;
use portalscope::world::PortalKind;
use proptest::prelude::*;

use crate::assets::{picture, pk3};
use crate::cli::run;
use crate::draft::*;
use crate::pictures::assert_near;

/// A game folder whose `pack.pk3` has some compiled maps.
pub fn packed(maps: &[(&str, &Draft)]) -> Draft {
    let files: Vec<_> =
        maps.iter().map(|(name, map)| (format!("maps/{name}.bsp"), map.compile().bytes())).collect();
    Draft::empty()
        .file("pack.pk3", pk3(&files.iter().map(|(name, bytes)| (&**name, &**bytes)).collect::<Vec<_>>()))
}

/// Two rooms with an areaportal in a glass door between them, and a red far wall.
fn divided() -> Draft {
    Draft::two_rooms()
        .script("textures/red { { map $whiteimage rgbGen const ( 1 0 0 ) } }\ntextures/clear { surfaceparm trans\n { map $whiteimage blendFunc gl_zero gl_one } }")
        .change(EAST, |brush| brush.replace(WALL, "red"))
        .brush(block_of([-1., -32., 0.], [1., 32., 96.], one_side(EAST, "common/areaportal", SKIP)))
        .entity("func_door", &[("angle", "-1")], &[block([-4., -32., 0.], [4., 32., 96.], "clear")])
}

fn middle_pixel(draft: &Draft, bsp: &Bsp, options: &str) -> [u8; 3] {
    bsp.write(std::fs::File::create(draft.save().with_extension("bsp")).unwrap()).unwrap();
    assert_eq!(run(draft, &format!("render maps/test.bsp -o shot.png --size 32x32 {options}")).status, 0);
    image::open(draft.folder.path().join("shot.png")).unwrap().into_rgb8()[(16, 16)].0
}

#[test]
fn a_compiled_map_has_the_clusters_portals_and_pvs_of_its_source() {
    let draft = divided().brush(detail(block([100., 100., 0.], [132., 132., 32.], WALL)));
    let source = draft.compile();
    let opened = draft.compile_bytes(source.bytes()).unwrap();
    assert_eq!(opened.geometry.counts(), source.geometry.counts());
    assert_eq!(opened.pvs, source.pvs);
    assert!(!opened.has_source());
    assert!(opened.geometry.is_sealed());
    assert_eq!(
        opened.geometry.portals.iter().filter(|portal| portal.kind == PortalKind::Areaportal).count(),
        1
    );
    let details = |built: &Built| {
        built.geometry.brushes.iter().take(11).map(|brush| brush.is_detail()).collect::<Vec<_>>()
    };
    assert_eq!(details(&opened), details(&source));
    assert_eq!(opened.geometry.models[1].motion, source.geometry.models[1].motion);
}

#[test]
fn caulk_is_found_without_a_source() {
    let draft = Draft::room().change(EAST, |brush| brush.replace(WALL, CAULK));
    let opened = draft.compile_bytes(draft.compile().bytes()).unwrap();
    assert_eq!(opened.only(Code::CaulkVisible).at.unwrap().x.round(), 256.0);
}

#[test]
fn light_is_four_times_what_is_stored_and_keeps_its_hue() {
    let draft = Draft::room().change(EAST, |brush| brush.replace(WALL, "bare"));
    let draft = draft.file("textures/bare.png", picture(4, 4, [200; 3], ImageFormat::Png));
    let mut bsp = draft.compile().to_bsp();
    for vertex in &mut bsp.vertices {
        vertex.color = [16, 32, 48, 255];
    }
    assert_near(middle_pixel(&draft, &bsp, "--eye=0,0,64 --look=1,0,64"), [50, 100, 151]);
    bsp.lightmaps = vec![Lightmap::zeroed(), Lightmap { texels: [[128, 64, 32]; _] }];
    for surface in &mut bsp.surfaces {
        surface.lightmap = 1;
    }
    assert_near(middle_pixel(&draft, &bsp, "--eye=0,0,64 --look=1,0,64"), [200, 100, 50]);
}

#[test]
fn the_stored_pvs_and_a_shut_areaportal_hide_rooms() {
    let draft = divided();
    let looking = "--eye=-100,0,48 --look=0,0,48";
    let built = draft.compile();
    let mut bsp = built.to_bsp();
    let is_red =
        |bsp: &Bsp, options| middle_pixel(&draft, bsp, &format!("{looking} {options}")) == [255, 0, 0];
    assert!(!is_red(&bsp, ""), "the door is shut");
    assert!(is_red(&bsp, "--time 2"), "the door is open");
    bsp.visibility[8..].fill(0);
    assert!(!is_red(&bsp, "--time 2"));
}

#[test]
fn an_archive_s_map_is_chosen_by_name_or_by_path() {
    let draft = packed(&[("one", &Draft::room()), ("Two", &Draft::two_rooms())]);
    let clusters =
        |line: &str| run(&draft, &format!("check --json {line}")).json()["counts"]["clusters"].clone();
    assert_eq!([clusters("pack.pk3 --map two"), clusters("pack.pk3/maps/one.bsp")], [3, 1]);
    for line in ["check pack.pk3", "check pack.pk3 --map three"] {
        let ran = run(&draft, line);
        assert_eq!(ran.status, 2, "{line}");
        assert!(ran.err.contains("one.bsp, two.bsp"), "{}", ran.err);
    }
    let alone = packed(&[("one", &Draft::room())]);
    assert!(Built::of(&portalscope::host::map_at(&alone.folder.path().join("pack.pk3")), &[]).is_ok());
    assert_eq!(run(&alone, "compile pack.pk3").status, 2);
}

#[test]
fn a_tree_that_loops_is_refused() {
    let draft = Draft::two_rooms();
    let mut bsp = draft.compile().to_bsp();
    let mut bytes = Vec::new();
    bsp.nodes[2].children[0] = 1;
    bsp.write(&mut bytes).unwrap();
    assert!(draft.compile_bytes(bytes).unwrap_err().message.contains("node 1 twice"));
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn a_damaged_bsp_is_refused_or_opens(edits in prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![any::<i32>(), -3..40]), 1..5)) {
        static WHOLE: std::sync::LazyLock<Vec<u8>> =
            std::sync::LazyLock::new(|| divided().brush(sheet([20., 0., 9.], [8., 0., 0.], [0., 8., 0.], WALL)).compile().bytes());
        let mut bytes = WHOLE.clone();
        for (place, word) in &edits {
            *place.get_mut(bytes.as_chunks_mut::<4>().0) = word.to_le_bytes();
        }
        match Draft::empty().compile_bytes(bytes) {
            Ok(opened) => {
                prop_assert!(!opened.has_source());
                prop_assert!(!opened.geometry.models.is_empty());
            }
            Err(problem) => prop_assert!(problem.file.is_some()),
        }
    }
}
