use portalscope::problem::{Code, Severity};

use crate::draft::*;

fn cube(shader: &str) -> String {
    block([0., 0., 64.], [64., 64., 128.], shader)
}

/// A room, and a shader `a` with these surfaceparms.
fn with_parms(parms: &str) -> Draft {
    let parms: String = parms.split_whitespace().map(|parm| format!("surfaceparm {parm}\n")).collect();
    Draft::room().script(&format!("textures/a {{\n{parms}{{ map $whiteimage }} }}"))
}

#[test]
fn the_whole_table_of_classes() {
    let table = [
        ("", None),
        ("trans", None),
        ("trans nodraw", Some(Code::InvisibleWall)),
        ("nodraw", Some(Code::CaulkVisible)),
        ("nonsolid trans", None),
        ("nonsolid trans nodraw", None),
        ("nonsolid", Some(Code::IllusionaryWall)),
        ("nonsolid nodraw", Some(Code::VisBlockingTrigger)),
    ];
    for (parms, code) in table {
        let mut codes = with_parms(parms).brush(cube("a")).compile().codes();
        codes.dedup();
        assert_eq!(codes, Vec::from_iter(code), "{parms}");
    }
}

#[test]
fn only_what_blocks_vis_is_at_fault_and_stock_clip_never_is() {
    for parms in ["nonsolid", "nonsolid nodraw"] {
        assert_eq!(with_parms(parms).brush(detail(cube("a"))).compile().codes(), []);
        assert_eq!(with_parms(parms).entity("func_static", &[], &[cube("a")]).compile().codes(), []);
    }
    for shader in ["common/weapclip", "common/slick", "common/cushion"] {
        assert_eq!(Draft::room().brush(cube(shader)).compile().codes(), []);
    }
}

#[test]
fn a_hint_must_not_be_detail() {
    let hint = || block_of([0., -256., 0.], [64., 256., 256.], one_side(WEST, "common/hint", SKIP));
    let draft = Draft::room().brush(detail(hint()));
    assert_eq!(draft.compile().only(Code::HintOnDetail).line, Some(draft.line_of("common/hint")));
    assert_eq!(Draft::room().brush(hint()).compile().codes(), []);
}

#[test]
fn buried_faces_are_counted_in_triangles() {
    let half = |y: f64, length: f64| detail(block([248., y, 0.], [256., y + length, 256.], WALL));
    let built = Draft::room().brush(half(-256., 256.)).brush(half(0., 256.)).compile();
    let problem = built.only(Code::BuriedFace);
    assert_eq!(problem.brushes[0].id, world_brush(EAST));
    assert!(problem.message.contains("wastes 2 triangles"), "{problem}");
    assert_eq!(Draft::room().brush(half(-256., 256.)).brush(half(0., 250.)).compile().codes(), []);
    let in_wall = Draft::room().brush(detail(block([258., 0., 8.], [270., 8., 16.], WALL))).compile();
    let problem = in_wall.only(Code::BuriedFace);
    assert!(problem.message.contains("wholly in solid"), "{problem}");
}

#[test]
fn a_pickup_in_a_wall_matters_more_than_a_light() {
    let built = Draft::room().point("light", [260., 0., 64.]).point("item_quad", [260., 0., 64.]).compile();
    assert_eq!(
        built.all(Code::EntityInSolid).iter().map(|problem| problem.severity).collect::<Vec<_>>(),
        [Severity::Warning, Severity::Note]
    );
}

#[test]
fn the_engines_limits_are_errors() {
    let movers = |count| {
        (0..count)
            .fold(Draft::room(), |draft, _| draft.entity("trigger_always", &[], &[cube("common/trigger")]))
            .compile()
    };
    assert_eq!(movers(255).codes(), []);
    let too_many = movers(256);
    let problem = too_many.only(Code::Limit);
    assert!(problem.message.contains("257 models"), "{problem}");
}
