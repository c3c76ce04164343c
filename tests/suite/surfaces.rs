//! What is drawn.

use glam::DVec3;
use portalscope::problem::{Code, Source};
use portalscope::world::Shape;

use crate::draft::*;

fn triangles_of(built: &Built, brush: usize) -> usize {
    built
        .geometry
        .surfaces
        .iter()
        .flat_map(|surface| &surface.sources)
        .filter(|source| source.brush() == Some(world_brush(brush)))
        .count()
}

#[test]
fn every_triangle_leads_back_to_its_line() {
    let draft = Draft::room().brush(block_of([0.; 3], [64.; 3], one_side(UP, GLASS, WALL))).brush(sheet(
        [100., 0., 9.],
        [64., 0., 0.],
        [0., 64., 0.],
        WALL,
    ));
    let built = draft.compile();
    let from_above = |x| built.source(built.look([x, 32., 128.], [0., 0., -1.]).unwrap());
    assert_eq!(from_above(32.), Source::Side(world_brush(6), UP as u16));
    assert_eq!(from_above(132.), Source::Patch(world_brush(7)));
    assert_eq!(built.level.lines.line(from_above(32.)), Some(draft.line_of(GLASS)));
    assert_eq!(built.level.lines.line(from_above(132.)), Some(draft.line_of("patchDef2") - 1));
}

#[test]
fn faces_toward_the_void_or_inside_another_brush_are_dropped() {
    let built = Draft::room()
        .change(EAST, |brush| brush.replace(CAULK, WALL))
        .brush(detail(block([0., 0., 64.], [64., 64., 128.], WALL)))
        .brush(detail(block([16., 16., 80.], [48., 48., 112.], WALL)))
        .brush(detail(block([0., 0., 64.], [64., 64., 128.], WALL)))
        .compile();
    assert_eq!(triangles_of(&built, EAST), 2, "the wall");
    assert_eq!(triangles_of(&built, 7), 0, "the buried brush");
    assert_eq!(triangles_of(&built, 6) + triangles_of(&built, 8), 12, "the duplicates");
}

#[test]
fn no_corner_is_left_on_another_triangles_edge() {
    let steps = (0..5).map(|i| {
        detail(block(
            [f64::from(i) * 40., 0., 0.],
            [f64::from(i) * 40. + 40., 64., 32.],
            [WALL, GLASS][i as usize % 2],
        ))
    });
    let built = steps
        .fold(Draft::room(), Draft::brush)
        .brush(detail(block([0., 64., 0.], [200., 128., 32.], WALL)))
        .compile();
    let tops: Vec<[DVec3; 3]> = built
        .geometry
        .surfaces
        .iter()
        .flat_map(|s| s.mesh.all_corners())
        .filter(|t| t.iter().all(|p| p.z == 32.0))
        .collect();
    assert_eq!(tops.len(), 5 * 2 + 6);
    for (a, b) in tops.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]) {
        for &corner in tops.as_flattened().iter().filter(|&&corner| corner != a && corner != b) {
            let detour = a.distance(corner) + corner.distance(b) - a.distance(b);
            assert!(detour > 1e-6, "{corner} is on the edge from {a} to {b}");
        }
    }
}

#[test]
fn faces_merge_and_split_to_fit_the_engine() {
    let teeth = (0..120)
        .map(|i| detail(block([f64::from(i) * 4. - 240., 0., 0.], [f64::from(i) * 4. - 236., 8., 8.], WALL)));
    let built = teeth
        .fold(Draft::room(), Draft::brush)
        .brush(detail(block([-240., 8., 0.], [240., 64., 8.], WALL)))
        .compile();
    let tops: Vec<_> = built
        .geometry
        .surfaces
        .iter()
        .filter(|surface| surface.mesh.vertices.iter().all(|vertex| vertex.position.z == 8.0))
        .collect();
    assert!(tops.len() < 15, "{} surfaces", tops.len());
    for surface in &tops {
        assert!(surface.mesh.vertices.len() <= 64, "{} vertices", surface.mesh.vertices.len());
    }
    let area: f64 = tops
        .iter()
        .flat_map(|surface| surface.mesh.all_corners())
        .map(|t| portalscope::geometry::triangle_normal(t).z / 2.0)
        .sum();
    assert_eq!(area, 480.0 * 64.0);
}

#[test]
fn walls_are_cut_where_they_enter_fog() {
    let built = Draft::room()
        .script("textures/test/fog { surfaceparm trans surfaceparm nonsolid surfaceparm fog fogparms ( 1 0 0 ) 256 }")
        .brush(block([-256., -256., 0.], [256., 256., 64.], "test/fog"))
        .compile();
    let fog =
        |from, direction| built.geometry.surfaces[built.look(from, direction).unwrap().what.surface].fog;
    assert_eq!(fog([0., 0., 60.], [1., 0., 0.]), Some(0), "the wall in the fog");
    assert_eq!(fog([0., 0., 68.], [1., 0., 0.]), None, "the wall above the fog");
    assert_eq!(fog([0., 0., 9.], [0., 0., -1.]), Some(0), "the floor");
    assert_eq!(fog([0., 0., 9.], [0., 0., 1.]), Some(0), "the fog's top, from below");
    assert_eq!(fog([0., 0., 99.], [0., 0., -1.]), None, "the fog's top, from above");
    assert_eq!(built.to_bsp().fogs[0].visible_side, UP as i32);
}

#[test]
fn clones_chain_and_inverted_ones_face_inward() {
    let script = "
        textures/test/a { surfaceparm trans q3map_cloneShader textures/test/b { map $whiteimage } }
        textures/test/b { q3map_invert q3map_cloneShader textures/test/c { map $whiteimage } }
        textures/test/c { q3map_offset 2 { map $whiteimage } }";
    let built =
        Draft::room().script(script).brush(block([0., 0., 64.], [64., 64., 128.], "test/a")).compile();
    let seen = |from| built.look(from, [0., 0., -1.]).map(|hit| (built.shader(hit), hit.at.z));
    assert_eq!(
        [200., 129., 100.].map(|z| seen([32., 32., z]).unwrap()),
        [("test/c", 130.), ("test/a", 128.), ("test/b", 64.)]
    );
}

#[test]
fn a_back_shader_faces_the_other_way_even_if_it_inverts() {
    for invert in ["", "q3map_invert"] {
        let script = format!(
            "textures/test/a {{ q3map_backShader textures/test/b {{ map $whiteimage }} }} textures/test/b {{ {invert} {{ map $whiteimage }} }}"
        );
        let built = Draft::room()
            .script(&script)
            .brush(sheet([0., 0., 64.], [64., 0., 0.], [0., 64., 0.], "test/a"))
            .compile();
        assert_eq!(
            [built.look([9., 9., 99.], [0., 0., -1.]), built.look([9., 9., 9.], [0., 0., 1.])]
                .map(|hit| built.shader(hit.unwrap())),
            ["test/a", "test/b"]
        );
        for surface in built.geometry.surfaces.iter() {
            let Shape::Patch { controls, .. } = &surface.shape else { continue };
            let facing = portalscope::geometry::triangle_normal(controls.tessellate().corners(0)).normalize();
            assert!(facing.as_vec3().abs_diff_eq(controls.points[0].normal, 1e-6));
        }
    }
}

#[test]
fn clones_in_a_circle_are_a_problem_and_no_hang() {
    let script = "textures/test/a\n{\nq3map_cloneShader textures/test/b\n{ map $whiteimage } }\ntextures/test/b\n{\nq3map_cloneShader textures/test/a\n{ map $whiteimage } }";
    let built = Draft::room()
        .script(script)
        .brush(detail(block([0., 0., 64.], [64., 64., 128.], "test/a")))
        .compile();
    assert_eq!(built.only(Code::Syntax).line, Some(5));
    assert_eq!(triangles_of(&built, 6), 24);
}

#[test]
fn tess_size_and_texture_keywords_apply() {
    let script = "textures/test/a {\ntessSize 128\nq3map_tcGen ivector ( 256 0 0 ) ( 0 512 0 )\nq3map_globalTexture\nq3map_alphaMod set 0.5\n{ map $whiteimage } }";
    let built = Draft::room().script(script).change(DOWN, |brush| brush.replace(WALL, "test/a")).compile();
    let floor = &built.geometry.surfaces[built.look([0., 0., 9.], [0., 0., -1.]).unwrap().what.surface];
    assert_eq!(floor.mesh.triangles.len(), 4 * 4 * 2);
    for vertex in &floor.mesh.vertices {
        assert_eq!(vertex.uv, vertex.position.truncate() / glam::DVec2::new(256., 512.));
        assert_eq!(vertex.color[3], 127);
    }
}
