use glam::{DVec3, Vec2};
use portalscope::formats::bsp::Bsp;
use portalscope::progress::Progress;

use crate::cli::run;
use crate::draft::*;

fn lamp(draft: Draft, origin: &str, keys: &[(&str, &str)]) -> Draft {
    draft.entity("light", &[&[("origin", origin)], keys].concat(), &[])
}

fn lit(draft: &Draft) -> Built {
    Built(draft.compile().0.with_light(&Progress::default()).unwrap())
}

/// The nearest texel of what is under a point.
fn under(built: &Built, from: [f64; 3]) -> [u8; 3] {
    let hit = built.look(from, [0., 0., -1.]).unwrap();
    let surface = &built.world.surfaces[hit.what.surface];
    let corners =
        surface.mesh.triangles[hit.what.triangle].map(|vertex| surface.mesh.vertices[vertex as usize]);
    let weights = [1, 2, 0].map(|i| {
        (corners[i].position - hit.at).cross(corners[(i + 1) % 3].position - hit.at).length() as f32
    });
    let uv: Vec2 = corners.iter().zip(weights).map(|(corner, weight)| corner.lightmap_uv * weight).sum();
    let texel = (uv / weights.iter().sum::<f32>() * 128.0).as_uvec2();
    let page = &built.world.lighting.as_ref().unwrap().lightmaps[surface.lightmap.unwrap() as usize];
    page.texels[texel.y as usize][texel.x as usize]
}

fn floor(draft: &Draft, [x, y]: [f64; 2]) -> u8 {
    under(&lit(draft), [x, y, 4.])[0]
}

#[test]
fn each_kind_of_light_entity_follows_its_formula() {
    let with = |keys: &[(&str, &str)]| {
        lamp(Draft::room(), "0 0 129", keys).entity(
            "info_null",
            &[("targetname", "t"), ("origin", "0 0 1")],
            &[],
        )
    };
    // Straight below, and 96 aside: 128 and 160 away.
    for (keys, expected) in [
        (&[][..], [137, 70]),
        (&[("light", "100"), ("scale", "2")], [92, 47]),
        (&[("spawnflags", "2")], [137, 88]),
        (&[("spawnflags", "1")], [153, 121]),
        (&[("target", "t")], [137, 0]),
    ] {
        assert_eq!([0., 96.].map(|x| floor(&with(keys), [x, 0.])), expected, "{keys:?}");
    }
    assert_eq!(
        under(&lit(&with(&[("_color", "0.5 0.25 0"), ("light", "9000")])), [0., 0., 4.]),
        [255, 128, 0]
    );
}

#[test]
fn ambient_adds_and_minlight_floors() {
    let with = |keys: &str| {
        let mut draft = lamp(Draft::room(), "0 0 129", &[]);
        draft.world_keys += keys;
        [[0., 0.], [240., 240.]].map(|place| floor(&draft, place))
    };
    assert_eq!(
        [with(""), with("\"_ambient\" \"20\"\n"), with("\"_minlight\" \"20\"\n")],
        [[137, 6], [157, 26], [137, 20]]
    );
}

#[test]
fn opaque_things_cast_shadows_and_others_do_not() {
    let slab = |shader| block([-40., -40., 60.], [40., 40., 64.], shader);
    let room = || lamp(Draft::room(), "0 0 129", &[]);
    let cases = [
        (room().brush(detail(slab(WALL))), 0),
        (room().brush(detail(slab(CAULK))), 0),
        (room().brush(sheet([-40., -40., 60.], [80., 0., 0.], [0., 80., 0.], WALL)), 0),
        (room().entity("func_door", &[("_castShadows", "1")], &[slab(WALL)]), 0),
        (room().entity("func_door", &[], &[slab(WALL)]), 137),
        (room().brush(slab(GLASS)), 137),
        (room().brush(slab("common/clip")), 137),
    ];
    for (index, (draft, expected)) in cases.iter().enumerate() {
        assert_eq!(floor(draft, [0., 0.]), *expected, "case {index}");
    }
}

#[test]
fn a_filter_tints_the_light_once() {
    let mut image = std::io::Cursor::new(Vec::new());
    image::RgbaImage::from_pixel(2, 2, image::Rgba([255, 128, 0, 128]))
        .write_to(&mut image, image::ImageFormat::Png)
        .unwrap();
    let through = |parm: &str| {
        let draft = lamp(Draft::room(), "0 0 129", &[])
            .file("textures/test/pane.png", image.get_ref())
            .script(&format!("textures/test/pane {{ surfaceparm {parm}\n{{ map $whiteimage }} }}"))
            .brush(sheet([-40., -40., 60.], [80., 0., 0.], [0., 80., 0.], "test/pane"));
        under(&lit(&draft), [0., 0., 4.])
    };
    assert_eq!([through("lightfilter"), through("alphashadow")], [[137, 69, 0], [68; 3]]);
}

#[test]
fn no_light_bleeds_under_a_wall_and_no_black_edge_lines_it() {
    for wall in [
        block([3., -256., 0.], [21., 256., 256.], WALL),
        detail(block([3., -256., 0.], [21., 256., 256.], WALL)),
    ] {
        let built = lit(&lamp(Draft::room().brush(wall).point("info_null", [99., 0., 9.]), "-64 0 129", &[]));
        for y in [-96., 0., 48.] {
            let [near, far] = [2., 26.].map(|x| under(&built, [x, y, 4.])[0]);
            assert!(near > 40 && far == 0, "{near} {far}");
        }
    }
}

#[test]
fn the_sun_comes_only_through_sky_and_a_ceiling_glows() {
    let roofed = |lines: &str| {
        Draft::room()
            .script(&format!("textures/test/roof {{\n{lines}\n{{ map $whiteimage }} }}"))
            .change(UP, |brush| brush.replace(WALL, "test/roof"))
    };
    // From the east at 45 degrees, so the east wall shades half of the floor.
    let sunny = roofed("q3map_sun 1 1 1 100 0 45");
    assert_eq!([-128., 128.].map(|x| floor(&sunny, [x, 0.])), [71, 0]);
    assert!((20..50).contains(&floor(&roofed("q3map_skylight 100 4"), [0., 0.])));
    // The ceiling fills 0.556 of the view from the middle of the floor.
    assert_eq!(floor(&roofed("q3map_surfacelight 200\nq3map_backsplash 0 0"), [0., 0.]), 83);
}

#[test]
fn patches_and_asking_models_get_lightmaps_and_other_models_vertex_light() {
    let room = || lamp(Draft::room(), "0 0 153", &[]).file("models/a.ase", crate::models::ASE);
    let model = |flags| {
        room().entity(
            "misc_model",
            &[("model", "models/a.ase"), ("origin", "0 0 8"), ("spawnflags", flags)],
            &[],
        )
    };
    let curved = room().brush(sheet([-64., -64., 24.], [128., 0., 0.], [0., 128., 0.], WALL));
    for draft in [curved, model("4")] {
        assert_eq!(under(&lit(&draft), [1., 1., 50.])[0], 137);
    }
    let built = lit(&model("0"));
    let surface = &built.world.surfaces[built.look([1., 1., 50.], [0., 0., -1.]).unwrap().what.surface];
    assert!(surface.lightmap.is_none() && surface.mesh.vertices.iter().any(|vertex| vertex.color[0] == 137));
}

#[test]
fn normals_in_a_models_own_space_do_not_turn_it_from_the_light() {
    let normals = "*MESH_NORMALS { *MESH_FACENORMAL 0 0 1 0 *MESH_VERTEXNORMAL 0 0 1 0 *MESH_VERTEXNORMAL 1 0 1 0 *MESH_VERTEXNORMAL 2 0 1 0 }";
    let draft = lamp(Draft::room(), "0 0 153", &[])
        .file(
            "models/a.ase",
            crate::models::ASE.replace("*MESH_TVERTLIST", &format!("{normals} *MESH_TVERTLIST")),
        )
        .entity("misc_model", &[("model", "models/a.ase"), ("origin", "0 0 8"), ("spawnflags", "4")], &[]);
    assert_eq!(under(&lit(&draft), [1., 1., 50.])[0], 137);
}

#[test]
fn the_lightmap_scale_sets_the_texel_size() {
    let pages = |scale: &str| {
        let mut draft = lamp(Draft::room(), "0 0 129", &[]);
        draft.world_keys += &format!("\"_lightmapscale\" \"{scale}\"\n");
        lit(&draft).world.lighting.as_ref().unwrap().lightmaps.len()
    };
    assert!(pages("1") == 1 && pages("0.25") >= 4);
}

#[test]
fn the_grid_points_at_the_light_and_the_file_holds_it_all() {
    let draft = lamp(Draft::room(), "192 0 128", &[("light", "150")]);
    let light = lit(&draft).world.light_at(DVec3::new(0., 0., 128.)).unwrap();
    assert!(light.direction.x > 0.99 && (118.0..=126.0).contains(&light.directed.x), "{light:?}");

    let sizes = |draft: &Draft, more: &str| {
        run(draft, &format!("compile maps/test.map {more}"));
        let bsp = Bsp::parse(&std::fs::read(draft.folder.path().join("maps/test.bsp")).unwrap()).unwrap();
        (
            bsp.lightmaps.len(),
            bsp.light_grid.len(),
            bsp.surfaces.iter().filter(|surface| surface.lightmap == 0).count(),
        )
    };
    assert_eq!(
        [sizes(&draft, ""), sizes(&draft, "--until vis"), sizes(&Draft::room(), "")],
        [(1, 9 * 9 * 3, 6), (0, 0, 0), (0, 0, 0)]
    );
}
