//! Lightmaps, vertex light and the light grid.

use glam::DVec3;
use portalscope::compile::light::Quality;
use portalscope::formats::bsp::Bsp;
use portalscope::problem::Code;

use crate::cli::run;
use crate::draft::*;

fn with_light(draft: Draft, origin: &str, keys: &[(&str, &str)]) -> Draft {
    draft.entity("light", &[&[("origin", origin)], keys].concat(), &[])
}

fn lit_with(draft: &Draft, quality: Quality) -> Built {
    draft.compile_by(&unlit().with_light(Some(quality)))
}

fn lit(draft: &Draft) -> Built {
    lit_with(draft, Quality::default())
}

/// The nearest texel of what is under a point.
fn texel_under(built: &Built, from: [f64; 3]) -> [u8; 3] {
    let hit = built.look(from, [0., 0., -1.]).unwrap();
    built
        .light
        .as_ref()
        .unwrap()
        .on_triangle(&built.geometry, hit.what.surface, hit.what.triangle, hit.at)
        .unwrap()
        .to_array()
        .map(|channel| channel as u8)
}

fn red_on_floor(draft: &Draft, [x, y]: [f64; 2]) -> u8 {
    texel_under(&lit(draft), [x, y, 4.])[0]
}

#[test]
fn each_kind_of_light_entity_follows_its_formula() {
    let with = |keys: &[(&str, &str)]| {
        with_light(Draft::room(), "0 0 129", keys).entity(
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
        assert_eq!([0., 96.].map(|x| red_on_floor(&with(keys), [x, 0.])), expected, "{keys:?}");
    }
    assert_eq!(
        texel_under(&lit(&with(&[("_color", "0.5 0.25 0"), ("light", "9000")])), [0., 0., 4.]),
        [255, 128, 0]
    );
}

#[test]
fn ambient_adds_and_minlight_floors() {
    let with = |keys: &str| {
        let mut draft = with_light(Draft::room(), "0 0 129", &[]);
        draft.world_keys += keys;
        [[0., 0.], [240., 240.]].map(|place| red_on_floor(&draft, place))
    };
    assert_eq!(
        [with(""), with("\"_ambient\" \"20\"\n"), with("\"_minlight\" \"20\"\n")],
        [[137, 6], [157, 26], [137, 20]]
    );
}

#[test]
fn opaque_things_cast_shadows_and_others_do_not() {
    let slab = |shader| block([-40., -40., 60.], [40., 40., 64.], shader);
    let room = || with_light(Draft::room(), "0 0 129", &[]);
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
        assert_eq!(red_on_floor(draft, [0., 0.]), *expected, "case {index}");
    }
}

#[test]
fn a_sun_straight_overhead_shines_and_casts_shadows() {
    let draft = with_light(Draft::room(), "0 0 129", &[("_sun", "1"), ("target", "t"), ("light", "100")])
        .entity("info_null", &[("targetname", "t"), ("origin", "0 0 1")], &[])
        .script("textures/test/sky { surfaceparm sky }")
        .change(UP, |brush| brush.replace(WALL, "test/sky"))
        .brush(detail(block([-40., -40., 60.], [40., 40., 64.], WALL)));
    assert_eq!([0., 128.].map(|x| red_on_floor(&draft, [x, 0.])), [0, 100]);
}

#[test]
fn a_filter_tints_the_light_once() {
    let mut image = std::io::Cursor::new(Vec::new());
    image::RgbaImage::from_pixel(2, 2, image::Rgba([255, 128, 0, 128]))
        .write_to(&mut image, image::ImageFormat::Png)
        .unwrap();
    let through = |parm: &str| {
        let draft = with_light(Draft::room(), "0 0 129", &[])
            .file("textures/test/pane.png", image.get_ref())
            .script(&format!("textures/test/pane {{ surfaceparm {parm}\n{{ map $whiteimage }} }}"))
            .brush(sheet([-40., -40., 60.], [80., 0., 0.], [0., 80., 0.], "test/pane"));
        texel_under(&lit(&draft), [0., 0., 4.])
    };
    assert_eq!([through("lightfilter"), through("alphashadow")], [[137, 69, 0], [68; 3]]);
}

#[test]
fn no_light_bleeds_under_a_wall_and_no_black_edge_lines_it() {
    for wall in [
        block([3., -256., 0.], [21., 256., 256.], WALL),
        detail(block([3., -256., 0.], [21., 256., 256.], WALL)),
    ] {
        let built =
            lit(&with_light(Draft::room().brush(wall).point("info_null", [99., 0., 9.]), "-64 0 129", &[]));
        for y in [-96., 0., 48.] {
            let [near, far] = [2., 26.].map(|x| texel_under(&built, [x, y, 4.])[0]);
            assert!(near > 40, "the lit side has {near} at y = {y}");
            assert_eq!(far, 0, "the dark side at y = {y}");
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
    assert_eq!([-128., 128.].map(|x| red_on_floor(&sunny, [x, 0.])), [71, 0]);
    let skylit = red_on_floor(&roofed("q3map_skylight 100 4"), [0., 0.]);
    assert!((20..50).contains(&skylit), "{skylit}");
    // The ceiling fills 0.556 of the view from the middle of the floor.
    assert_eq!(red_on_floor(&roofed("q3map_surfacelight 200\nq3map_backsplash 0 0"), [0., 0.]), 83);
}

#[test]
fn patches_and_asking_models_get_lightmaps_and_other_models_vertex_light() {
    let room = || with_light(Draft::room(), "0 0 153", &[]).file("models/a.ase", crate::models::ASE);
    let model = |flags| {
        room().entity(
            "misc_model",
            &[("model", "models/a.ase"), ("origin", "0 0 8"), ("spawnflags", flags)],
            &[],
        )
    };
    let curved = room().brush(sheet([-64., -64., 24.], [128., 0., 0.], [0., 128., 0.], WALL));
    for draft in [curved, model("4")] {
        assert_eq!(texel_under(&lit(&draft), [1., 1., 50.])[0], 137);
    }
    let built = lit(&model("0"));
    let index = built.look([1., 1., 50.], [0., 0., -1.]).unwrap().what.surface;
    let light = &built.light.as_ref().unwrap().surfaces[index];
    assert_eq!(light.page, None);
    assert!(light.lit_vertices(&built.geometry.surfaces[index]).any(|vertex| vertex.color[0] == 137));
}

#[test]
fn normals_in_a_models_own_space_do_not_turn_it_from_the_light() {
    let normals = "*MESH_NORMALS { *MESH_FACENORMAL 0 0 1 0 *MESH_VERTEXNORMAL 0 0 1 0 *MESH_VERTEXNORMAL 1 0 1 0 *MESH_VERTEXNORMAL 2 0 1 0 }";
    let draft = with_light(Draft::room(), "0 0 153", &[])
        .file(
            "models/a.ase",
            crate::models::ASE.replace("*MESH_TVERTLIST", &format!("{normals} *MESH_TVERTLIST")),
        )
        .entity("misc_model", &[("model", "models/a.ase"), ("origin", "0 0 8"), ("spawnflags", "4")], &[]);
    assert_eq!(texel_under(&lit(&draft), [1., 1., 50.])[0], 137);
}

#[test]
fn the_lightmap_scale_sets_the_texel_size() {
    let pages = |scale: &str| {
        let mut draft = with_light(Draft::room(), "0 0 129", &[]);
        draft.world_keys += &format!("\"_lightmapscale\" \"{scale}\"\n");
        lit(&draft).light.as_ref().unwrap().pages.len()
    };
    assert_eq!(pages("1"), 1);
    let fine_pages = pages("0.25");
    assert!(fine_pages >= 4, "{fine_pages}");
}

#[test]
fn the_grid_points_at_the_light_and_the_file_holds_it_all() {
    let draft = with_light(Draft::room(), "192 0 128", &[("light", "150")]);
    let light = lit(&draft).light.as_ref().unwrap().in_grid(DVec3::new(0., 0., 128.)).unwrap();
    assert!(light.direction.x > 0.99, "{light:?}");
    assert!((118.0..=126.0).contains(&light.directed.x), "{light:?}");

    let compiled = |draft: &Draft, options: &str| {
        run(draft, &format!("compile maps/test.map {options}"));
        Bsp::parse(&std::fs::read(draft.folder.path().join("maps/test.bsp")).unwrap()).unwrap()
    };
    let lightmapped = |bsp: &Bsp| bsp.surfaces.iter().filter(|surface| surface.lightmap == 0).count();
    let bsp = compiled(&draft, "");
    assert_eq!(bsp.lightmaps.len(), 1);
    assert_eq!(bsp.light_grid.len(), 9 * 9 * 3);
    assert_eq!(lightmapped(&bsp), 6);
    for (case, bsp) in
        [("until vis", compiled(&draft, "--until vis")), ("no lights", compiled(&Draft::room(), ""))]
    {
        assert_eq!(bsp.lightmaps.len(), 0, "{case}");
        assert_eq!(bsp.light_grid.len(), 0, "{case}");
        assert_eq!(lightmapped(&bsp), 0, "{case}");
    }
}

#[test]
fn supersampling_softens_the_edge_of_a_shadow_and_leaves_the_rest() {
    // The edge is at x = 2 on the floor.
    let draft = with_light(Draft::room(), "0 0 129", &[]).brush(detail(block(
        [1., -64., 64.],
        [64., 64., 65.],
        WALL,
    )));
    let row = |samples| {
        let built = lit_with(&draft, Quality { samples, bounces: 0 });
        [-32., 0., 32.].map(|x| texel_under(&built, [x, 0., 4.])[0])
    };
    let [plain, fine] = [1, 2].map(row);
    assert_eq!(plain[1], 137);
    assert!((60..76).contains(&fine[1]), "{fine:?}");
    assert!(plain[0].abs_diff(fine[0]) <= 1, "{plain:?} {fine:?}");
    assert_eq!(fine[2], 0);
}

#[test]
fn bounced_light_fills_a_shadow_in_the_colour_of_the_walls_and_not_a_shut_room() {
    let mut image = std::io::Cursor::new(Vec::new());
    image::RgbImage::from_pixel(2, 2, image::Rgb([200, 100, 0]))
        .write_to(&mut image, image::ImageFormat::Png)
        .unwrap();
    let mut draft = with_light(Draft::room(), "0 0 129", &[])
        .file("textures/test/orange.png", image.get_ref())
        .brush(detail(block([-24., -24., 60.], [24., 24., 64.], WALL)))
        .brush(detail(block([160., -256., 0.], [180., 256., 256.], WALL)));
    for brush in &mut draft.brushes {
        *brush = brush.replace(WALL, "test/orange");
    }
    let [none, once, twice] = [0, 1, 2].map(|bounces| lit_with(&draft, Quality { samples: 1, bounces }));
    let [dark, [red, green, blue], more] =
        [&none, &once, &twice].map(|built| texel_under(built, [0., 0., 4.]));
    assert_eq!(dark, [0; 3]);
    assert!(red > 10, "{red}");
    assert!(red.abs_diff(2 * green) <= 2, "{red} {green}");
    assert_eq!(blue, 0);
    assert!(more[0] > red, "{more:?} after two bounces, {red} after one");
    assert_eq!(texel_under(&twice, [192., 0., 4.]), [0; 3], "the shut room");
    let ambient =
        |built: &Built| built.light.as_ref().unwrap().in_grid(DVec3::new(-128., 0., 128.)).unwrap().ambient.x;
    assert!(ambient(&once) > ambient(&none) + 20.0, "{} {}", ambient(&once), ambient(&none));
}

#[test]
fn a_shade_angle_rounds_the_edges_that_turn_by_less() {
    let pillar =
        prism(&[[-64., -64.], [64., -64.], [96., 0.], [64., 64.], [-64., 64.]], [0., 256.], "test/round");
    let normal_at_the_tip = |line: &str, keys: &[(&str, &str)]| {
        let draft = with_light(Draft::room(), "200 0 128", &[])
            .script(&format!("textures/test/round {{ {line}\n{{ map $lightmap }} }}"))
            .entity("func_group", keys, std::slice::from_ref(&pillar));
        let built = lit(&draft);
        let index = built.look([200., 20., 99.], [-1., 0., 0.]).unwrap().what.surface;
        let mut vertices =
            built.light.as_ref().unwrap().surfaces[index].lit_vertices(&built.geometry.surfaces[index]);
        vertices.find(|vertex| vertex.position.x == 96.0).unwrap().normal
    };
    // The faces there are 53 degrees apart.
    for sharp in [normal_at_the_tip("", &[]), normal_at_the_tip("q3map_shadeAngle 45", &[])] {
        assert!(sharp.y > 0.4, "{sharp}");
    }
    for round in
        [normal_at_the_tip("q3map_shadeAngle 60", &[]), normal_at_the_tip("", &[("_shadeangle", "60")])]
    {
        assert!(round.x > 0.999, "{round}");
    }
}

#[test]
fn a_glowing_patch_is_as_bright_as_one_face_and_shades_no_point_of_the_grid() {
    let script = "textures/test/glow { q3map_surfacelight 40\nq3map_backsplash 0 0\n{ map $whiteimage } }";
    let pane = |shader| sheet([-32., -32., 160.], [0., 64., 0.], [64., 0., 0.], shader);
    // Each half of it alone would give less than 1, and be dropped.
    assert_eq!(red_on_floor(&Draft::room().script(script).brush(pane("test/glow")), [0., 0.]), 2);
    let built = lit(&with_light(Draft::room(), "0 0 250", &[]).brush(sheet(
        [-99., -99., 199.],
        [198., 0., 0.],
        [0., 198., 0.],
        WALL,
    )));
    assert_eq!(texel_under(&built, [0., 0., 4.]), [0; 3]);
    let in_grid = built.light.as_ref().unwrap().in_grid(DVec3::Z * 128.).unwrap();
    assert!(in_grid.directed.x > 200.0, "{in_grid:?}");
}

#[test]
fn the_lights_of_a_place_are_listed_with_their_shares() {
    let mut draft = with_light(with_light(Draft::two_rooms(), "-128 0 129", &[]), "128 128 129", &[]);
    draft.world_keys += "\"_ambient\" \"20\"\n";
    let listed = run(&draft, "lights maps/test.map --eye=-128,0,50 --look=-128,0,0 --json").json();
    let row =
        |light: &serde_json::Value| format!("{} {:.2}", light["name"], light["share"].as_f64().unwrap());
    let rows: Vec<String> = listed["lights"].as_array().unwrap().iter().map(row).collect();
    assert_eq!(rows, ["\"Light, entity 2\" 0.87", "\"Ambient\" 0.13"]);
    assert_eq!(listed["lights"][0]["line"], draft.line_of("\"light\"") - 1);
}

#[test]
fn a_save_keeps_the_old_light_where_nothing_changed() {
    let draft = with_light(Draft::room(), "0 0 129", &[]);
    let old = lit(&draft);
    let mut new = draft.brush(detail(block([99., 99., 30.], [140., 140., 40.], WALL))).compile();
    new.0.light = Some(old.light.as_ref().unwrap().carried_over(&old.geometry, &new.geometry).into());
    assert_eq!([[0., 0., 4.], [120., 120., 50.]].map(|place| texel_under(&new, place)[0]), [137, 40]);
}

#[test]
fn light_keys_that_are_not_followed_are_reported() {
    let codes = |key, value| with_light(Draft::room(), "0 0 99", &[(key, value)]).compile().codes();
    assert_eq!([codes("_deviance", "8"), codes("_deviance", "0")], [vec![Code::Unsupported], vec![]]);
}

#[test]
fn a_lamp_between_two_treads_of_a_model_lights_the_lower() {
    let tread = |z| format!("v 0 {z} 0\nv 32 {z} 0\nv 0 {z} -32\nf -3 -2 -1\n");
    let stairs =
        Draft::room().file("models/a.obj", format!("usemtl textures/{WALL}\n{}{}", tread(200), tread(8)));
    let stairs = stairs.entity("misc_model", &[("model", "models/a.obj"), ("origin", "0 0 8")], &[]);
    let lower_tread = texel_under(&lit(&with_light(stairs, "8 8 100", &[])), [8., 8., 50.])[0];
    assert!(lower_tread > 50, "{lower_tread}");
}

#[test]
fn sixty_thousand_copies_of_a_triangle_cast_one_shadow() {
    let obj =
        format!("usemtl textures/{WALL}\nv 0 64 0\nv 99 64 0\nv 0 64 -99\n{}", "f 1 2 3\n".repeat(60_000));
    let pile = Draft::room().file("models/a.obj", obj).entity(
        "misc_model",
        &[("model", "models/a.obj"), ("origin", "0 0 8")],
        &[],
    );
    let built = lit(&with_light(pile, "24 24 200", &[]));
    assert_eq!(texel_under(&built, [40., 40., 4.])[0], 0);
    let beside_shadow = texel_under(&built, [-60., -60., 4.])[0];
    assert!(beside_shadow > 10, "{beside_shadow}");
}
