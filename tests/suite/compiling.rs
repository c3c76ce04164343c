//! Trees, sealing, areas and collision.

use portalscope::assets::{MapFile, SAMPLES};
use portalscope::formats::bsp::Bsp;
use portalscope::problem::{Code, Source};
use portalscope::world::{CutKind, PortalKind};

use crate::draft::*;

#[test]
fn a_room_is_one_cluster_and_its_outside_is_filled() {
    let built = Draft::room().compile();
    assert_eq!(built.codes(), []);
    assert!(built.geometry.is_sealed());
    assert_eq!(built.geometry.clusters.len(), 1);
    assert!(built.is_open([0., 0., 128.]));
    assert!(!built.is_open([260., 0., 128.]), "the wall");
    assert!(!built.is_open([999., 0., 128.]), "the outside");
    assert_eq!(built.geometry.counts().triangles, 12);
}

#[test]
fn a_room_that_no_entity_is_in_is_filled() {
    let divided = || Draft::room().brush(block([-8., -256., 0.], [8., 256., 256.], WALL));
    assert!(!divided().compile().is_open([100., 0., 64.]));
    assert!(divided().point("light", [100., 0., 64.]).compile().is_open([100., 0., 64.]));
}

#[test]
fn only_opaque_structural_world_brushes_seal() {
    let wall = || Draft::room().brushes[EAST].clone();
    let without = || Draft::room().change(EAST, |_| String::new());
    let leaking = [
        Draft::room().change(EAST, detail),
        Draft::room().change(EAST, |brush| brush.replacen(CAULK, GLASS, 1)),
        Draft::room().change(EAST, |_| block([256., -256., 1.], [272., 256., 256.], WALL)),
        without().entity("func_static", &[], &[wall()]),
        without().brush(sheet([256., -256., 0.], [0., 0., 256.], [0., 512., 0.], WALL)),
        Draft::room().point("light", [400., 0., 0.]),
    ];
    for (case, draft) in leaking.iter().enumerate() {
        let built = draft.compile();
        assert!(!built.geometry.is_sealed(), "case {case}");
        assert_eq!(built.all(Code::Leak).len(), 1, "case {case}");
        assert!(built.look([0., 0., 128.], [-1., 0., 0.]).is_some(), "case {case} is still drawn");
    }
    let sealed = [
        without().entity("func_group", &[], &[wall()]),
        Draft::room().change(EAST, |brush| brush.replace(WALL, CAULK)),
        Draft::room().entity("func_door", &[("origin", "999 0 0")], &[block([0.; 3], [8.; 3], WALL)]),
    ];
    for (case, draft) in sealed.iter().enumerate() {
        assert!(draft.compile().geometry.is_sealed(), "case {case}");
    }
}

#[test]
fn a_map_with_no_structure_or_no_entity_says_so_and_is_drawn() {
    let all_detail = (0..6).fold(Draft::room(), |draft, wall| draft.change(wall, detail));
    let cases = [
        (all_detail, Code::NoStructure),
        (Draft::shell(), Code::NoEntity),
        (Draft::shell().point("light", [0., 0., -8.]), Code::NoEntity),
    ];
    for (draft, code) in cases {
        let built = draft.compile();
        assert!(!built.geometry.is_sealed(), "{code:?}");
        assert_eq!(built.codes()[0], code);
        assert_eq!(built.all(Code::Leak).len(), 0, "{code:?}");
        assert!(built.look([0., 0., 128.], [0., 0., -1.]).is_some());
    }
    assert_eq!(Draft::empty().compile().codes(), [Code::NoStructure]);
}

#[test]
fn detail_collides_and_makes_no_clusters() {
    let pillar = || block([0., 0., 0.], [32., 32., 256.], WALL);
    let structural = Draft::room().brush(pillar()).compile();
    let detail = Draft::room().brush(detail(pillar())).compile();
    let in_pillar = [16., 16., 64.];
    assert_eq!(structural.geometry.clusters.len(), 4);
    assert!(!structural.is_open(in_pillar));
    assert_eq!(structural.contents(in_pillar), 1);
    assert_eq!(detail.geometry.clusters.len(), 1);
    assert!(detail.is_open(in_pillar));
    assert_eq!(detail.contents(in_pillar), 1);
}

#[test]
fn the_tip_of_a_brush_does_not_fill_the_room_that_it_pokes_into() {
    for depth in [0.05, 0.15, 0.19, 0.3] {
        let tip = 256. - depth;
        let built = Draft::room()
            .brush(prism(&[[tip, 0.], [tip + 8., -40.], [tip + 8., 40.]], [0., 256.], WALL))
            .compile();
        assert!(built.geometry.is_sealed(), "{depth}");
        assert!(built.is_open([0., 0., 128.]), "{depth}");
        assert!(built.is_open([250., 200., 8.]), "{depth}");
    }
}

#[test]
fn a_hint_splits_first_and_its_portal_remembers_it() {
    let built = Draft::room()
        .brush(block_of([0., -256., 0.], [64., 256., 256.], one_side(WEST, "common/hint", SKIP)))
        .compile();
    let [portal] = &built.geometry.portals[..] else { panic!("one portal is wanted") };
    let hint = Source::Side(world_brush(6), WEST as u16);
    assert_eq!(portal.kind, PortalKind::Hint);
    assert_eq!(portal.cut.unwrap().source, hint);
    assert_eq!(portal.winding.area(), 512.0 * 256.0);
    assert_eq!(built.geometry.tree.nodes[0].cut.source, hint);
}

#[test]
fn the_block_grid_cuts_and_an_absurd_one_is_refused() {
    let with = |size: &str| Draft { world_keys: format!("\"_blocksize\" \"{size}\"\n"), ..Draft::room() };
    assert_eq!(
        ["128", "128 0 0", "1024"].map(|size| with(size).compile().geometry.clusters.len()),
        [32, 4, 4]
    );
    assert_eq!(with("128").compile().geometry.tree.nodes[0].cut.kind, CutKind::Block);
    let absurd = with("1");
    let built = absurd.compile_by(&bsp_only());
    assert!(built.geometry.is_sealed());
    let message = &built.only(Code::Limit).message;
    assert!(message.contains("32 is used"), "{message}");
}

#[test]
fn an_areaportal_divides_areas_only_if_it_fills_its_doorway() {
    let portal = |top: f64| {
        Draft::two_rooms().brush(block([-2., -32., 0.], [2., 32., top], "common/areaportal")).compile()
    };
    let west = [-100., 0., 64.];
    let east = [100., 0., 64.];
    let whole = portal(96.);
    assert_eq!(whole.geometry.areas, 2);
    assert_ne!(whole.area(west), whole.area(east));
    assert!(whole.sees(west, east));
    assert_eq!(whole.codes(), []);
    let stray = Draft::room().brush(block([-8., -256., 0.], [8., 0., 256.], WALL)).brush(block(
        [-8., 64., 0.],
        [8., 128., 256.],
        WALL,
    ));
    let built = stray.brush(block([-2., 0., 0.], [2., 64., 256.], "common/areaportal")).compile();
    let problem = built.only(Code::Areaportal);
    assert_eq!(problem.brushes[0].id, world_brush(8));
    assert!(problem.path.iter().any(|point| point.y > 128.0), "it shows the way round");
    assert!(whole.geometry.path(west.into(), east.into(), true).is_none());
    assert_eq!(whole.geometry.path(west.into(), east.into(), false).unwrap().len(), 2);
}

#[test]
fn brush_entities_become_models_about_their_origin_brushes() {
    let blade = block([96., -8., 100.], [160., 8., 116.], WALL);
    let built = Draft::room()
        .entity("func_static", &[], std::slice::from_ref(&blade))
        .entity("func_rotating", &[], &[blade, block([120., -8., 100.], [136., 8., 116.], "common/origin")])
        .point("light", [0., 0., 64.])
        .compile();
    let bsp = built.to_bsp();
    let entities = String::from_utf8(bsp.entities).unwrap();
    assert!(entities.contains("\"func_rotating\"\n\"origin\" \"128 0 108\"\n\"model\" \"*2\""), "{entities}");
    assert!(!entities.contains("light"), "{entities}");
    assert_eq!(bsp.models[2].min.to_array(), [-32., -8., -8.]);
    assert_eq!(bsp.models[2].max.to_array(), [32., 8., 8.]);
    assert_eq!(bsp.models[2].brushes.count, 1);
    let uvs = |model: usize| {
        built.geometry.surfaces[built.geometry.models[model].surfaces.clone()]
            .iter()
            .map(|s| s.mesh.vertices[0].uv)
            .collect::<Vec<_>>()
    };
    assert_eq!(uvs(1), uvs(2));
}

#[test]
fn one_water_side_gives_a_brush_water_contents() {
    let built = Draft::room()
        .brush(block_of([0.; 3], [64.; 3], one_side(UP, "common/watercaulk", "common/nodraw")))
        .compile();
    assert_eq!(built.contents([32.; 3]) & 0xff, 0x20);
}

#[test]
fn bevels_box_a_brush_in_and_trim_its_slanted_edges() {
    let [a, b, c, d] = [[0., 0., 10.], [100., 20., 20.], [30., 90., 40.], [40., 30., 120.]];
    let tetrahedron = format!(
        "{{\n{}}}\n",
        [[a, b, c], [a, d, b], [b, d, c], [c, d, a]].map(|points| side(points, WALL)).concat()
    );
    let built = Draft::room().brush(detail(tetrahedron)).compile();
    let brush = built.geometry.brushes.iter().find(|brush| brush.sides.len() == 4).unwrap();
    let planes: Vec<_> = brush.bevelled().iter().map(|side| side.plane).collect();
    assert_eq!(planes[..6], brush.bounds.planes());
    assert!(planes.len() > 10, "{} planes", planes.len());
    for plane in planes {
        let distances = [a, b, c, d].map(|corner| plane.distance(corner.into()));
        let furthest = distances.into_iter().fold(f64::MIN, f64::max);
        assert!(furthest.abs() < 0.1, "{plane} is {furthest} from touching the brush");
    }
}

#[test]
fn what_is_not_implemented_is_reported() {
    let draft = Draft::room().entity("_skybox", &[("origin", "0 0 64")], &[]).entity(
        "misc_thing",
        &[("origin", "0 0 64"), ("_clone", "a")],
        &[],
    );
    let lines: Vec<_> =
        draft.compile().all(Code::Unsupported).iter().map(|problem| problem.line.unwrap()).collect();
    assert_eq!(lines, [draft.line_of("_skybox") - 1, draft.line_of("_clone")]);
}

#[test]
fn a_bsp_reads_back_and_a_cut_one_is_refused() {
    let built = Draft::two_rooms().compile();
    let bytes = built.bytes();
    assert_eq!(Bsp::parse(&bytes).unwrap(), built.to_bsp());
    for length in (0..bytes.len()).step_by(7) {
        assert!(Bsp::parse(&bytes[..length]).is_err(), "{length} bytes");
    }
}

#[test]
fn the_samples_are_what_they_say() {
    let sample = |name| {
        Built::of(&MapFile::Sample(SAMPLES.iter().find(|sample| sample.name == name).unwrap()), &[]).unwrap()
    };
    let courtyard = sample("courtyard");
    assert_eq!(courtyard.codes(), []);
    assert_eq!(courtyard.geometry.areas, 2);
    assert!(courtyard.geometry.portals.iter().any(|portal| portal.kind == PortalKind::Hint));
    assert!(!courtyard.sees([-400., -400., 64.], [-1100., 600., 64.]));
    let mut causes: Vec<_> = sample("leaky").leaks().map(|leak| leak.cause.unwrap() as u8).collect();
    causes.sort();
    assert_eq!(causes, [0, 1, 2, 3, 4, 5]);
    let gallery = sample("gallery");
    let classes: Vec<_> =
        gallery.geometry.brushes.iter().map(|brush| brush.class(&gallery.geometry.materials) as u8).collect();
    assert!(gallery.geometry.is_sealed());
    for class in 0..8 {
        assert!(classes.contains(&class), "no brush has class {class}");
    }
    assert_eq!(gallery.codes()[0], Code::CaulkVisible);
}

#[test]
fn a_brush_that_is_pasted_many_times_over_is_drawn_once() {
    let with = |copies| {
        (0..copies)
            .fold(Draft::room(), |draft, _| draft.brush(detail(block([0., 0., 9.], [9., 9., 19.], WALL))))
    };
    let triangles = |draft: Draft| draft.compile_by(&bsp_only()).geometry.counts().triangles;
    assert_eq!(triangles(with(2000)), triangles(with(1)));
}
