use portalscope::problem::{Code, Severity, rows};

use crate::draft::*;

/// The room, with an east wall of caulk.
fn caulk_wall() -> Draft {
    Draft::room().change(EAST, |brush| brush.replace(WALL, CAULK))
}

fn cladding(top: f64, shader: &str) -> String {
    detail(block([248., -256., 0.], [256., 256., top], shader))
}

fn severities(draft: Draft) -> Vec<Severity> {
    draft.compile().all(Code::CaulkVisible).iter().map(|problem| problem.severity).collect()
}

#[test]
fn a_caulk_wall_is_a_hall_of_mirrors_and_a_caulk_crate_is_seen_through() {
    let draft = caulk_wall();
    let built = draft.compile();
    let problem = built.only(Code::CaulkVisible);
    assert_eq!(problem.severity, Severity::Error);
    assert_eq!(problem.area, Some(512. * 256.));
    assert_eq!(problem.line, Some(4 + 8 + 1));
    assert_eq!(problem.at.unwrap().x, 256.0);
    assert!(built.is_open(problem.eye.unwrap().into()), "{problem:?}");
    let in_the_middle = || block_of([0., 0., 0.], [64., 64., 128.], one_side(WEST, CAULK, WALL));
    assert_eq!(severities(Draft::room().brush(detail(in_the_middle()))), [Severity::Warning]);
    assert_eq!(severities(Draft::room().brush(in_the_middle())), [Severity::Warning]);
    assert_eq!(severities(Draft::room().entity("func_static", &[], &[in_the_middle()])), [Severity::Warning]);
}

#[test]
fn what_is_covered_is_not_reported() {
    let curtain = |x| sheet([x, -256., 0.], [0., 0., 256.], [0., 512., 0.], WALL);
    let model = "v 0 0 -256\nv 0 256 -256\nv 0 256 256\nv 0 0 256\nusemtl textures/test/wall\nf 4 3 2 1\n";
    let covered = [
        caulk_wall().brush(cladding(256., WALL)),
        caulk_wall().brush(detail(block([200., -256., 0.], [208., 256., 256.], WALL))),
        caulk_wall().brush(curtain(256.)),
        caulk_wall().brush(curtain(230.)),
        caulk_wall().brush(sheet([256., -256., 0.], [0., 0., 256.], [0., 511.85, 0.], WALL)),
        caulk_wall().entity("func_static", &[], &[cladding(256., WALL)]),
        caulk_wall().file("a.obj", model).entity(
            "misc_model",
            &[("model", "a.obj"), ("origin", "250 0 0")],
            &[],
        ),
        Draft::room().entity("trigger_hurt", &[], &[block([0.; 3], [64.; 3], CAULK)]).brush(block(
            [99.; 3],
            [128.; 3],
            "common/full_clip",
        )),
    ];
    for (case, draft) in covered.into_iter().enumerate() {
        assert_eq!(severities(draft), [], "case {case}");
    }
}

#[test]
fn a_sliver_of_one_unit_is_found() {
    let patch = sheet([256., -256., 0.], [0., 0., 256.], [0., 511., 0.], WALL);
    let split = caulk_wall().brush(cladding(48., WALL)).brush(detail(block(
        [255., -256., 49.],
        [256., 256., 256.],
        WALL,
    )));
    for (draft, area) in [(split, 512.), (caulk_wall().brush(patch), 256.)] {
        let built = draft.compile();
        let problem = built.only(Code::CaulkVisible);
        assert_eq!(problem.severity, Severity::Error, "{problem}");
        assert!((problem.area.unwrap() - area).abs() < 1.0, "{problem}");
    }
}

#[test]
fn windows_and_grates_do_not_hide_it() {
    let grate = "textures/grate { surfaceparm trans { map $whiteimage alphaFunc GE128 } }";
    for shader in [GLASS, "grate"] {
        assert_eq!(severities(caulk_wall().script(grate).brush(cladding(256., shader))), [Severity::Error]);
        assert_eq!(
            severities(caulk_wall().script(grate).brush(block(
                [100., -256., 0.],
                [108., 256., 256.],
                shader
            ))),
            [Severity::Error]
        );
    }
}

#[test]
fn doors_and_lifts_are_tried_at_both_ends() {
    let built = caulk_wall().entity("func_door", &[("angle", "-1")], &[cladding(256., WALL)]).compile();
    assert!(built.only(Code::CaulkVisible).moved);
    let lift = block_of([192., 192., 0.], [256., 256., 200.], one_side(DOWN, CAULK, WALL));
    assert_eq!(severities(Draft::room().entity("func_plat", &[], std::slice::from_ref(&lift))), []);
    assert_eq!(
        severities(Draft::room().entity("func_door", &[("angle", "-1"), ("lip", "100")], &[lift])).len(),
        1
    );
}

/// A shelf whose caulked top is too high to see from the floor.
fn shelf() -> Draft {
    Draft::room().brush(detail(block_of([128., -256., 144.], [256., 256., 160.], one_side(UP, CAULK, WALL))))
}

#[test]
fn it_is_a_note_until_a_player_can_get_up_to_it() {
    let trigger = [block([-32., -32., 0.], [32., 32., 8.], "common/trigger")];
    let target =
        |draft: Draft, at| draft.entity("target_position", &[("targetname", "t"), ("origin", at)], &[]);
    let stairs = |rise: f64| {
        (1..=(140. / rise) as u32).map(move |i| {
            detail(block([-256., f64::from(i) * 48. - 140., 0.], [-190., 256., f64::from(i) * rise], WALL))
        })
    };
    let reached = [
        stairs(40.).fold(shelf(), Draft::brush),
        shelf().brush(block([-256., -256., 0.], [0., 256., 170.], "common/watercaulk")),
        shelf().entity("func_plat", &[("height", "140")], &[block([0., 0., 140.], [64., 64., 148.], WALL)]),
        target(shelf().entity("trigger_push", &[("target", "t")], &trigger), "40 0 210"),
        target(shelf().entity("trigger_teleport", &[("target", "t")], &trigger), "200 0 190"),
    ];
    for (case, draft) in reached.into_iter().enumerate() {
        assert_eq!(severities(draft), [Severity::Warning], "case {case}");
    }
    let not_reached = [
        shelf(),
        stairs(100.).fold(shelf(), Draft::brush),
        stairs(40.).fold(shelf(), Draft::brush).brush(block(
            [-256., -120., 0.],
            [-150., 256., 256.],
            "common/clip",
        )),
    ];
    for (case, draft) in not_reached.into_iter().enumerate() {
        assert_eq!(severities(draft), [Severity::Note], "case {case}");
    }
}

#[test]
fn touching_faces_share_a_row_and_the_worst_is_first() {
    let built = caulk_wall()
        .change(UP, |brush| brush.replace(WALL, CAULK))
        .brush(detail(block([0., 0., 0.], [32., 32., 32.], CAULK)))
        .compile();
    let rows = rows(built.problems.iter());
    assert_eq!(
        rows.iter().map(|row| (row[0].severity, row.len())).collect::<Vec<_>>(),
        [(Severity::Error, 2), (Severity::Error, 5)]
    );
    assert_eq!(rows[0][0].brushes[0].id, world_brush(UP));
}

#[test]
fn a_see_through_shader_needs_trans() {
    let with_parm = |parm: &str| {
        caulk_wall()
            .change(EAST, |brush| brush.replacen(CAULK, "a", 1))
            .script(&format!("textures/a {{ {parm} {{ map $whiteimage blendFunc blend }} }}"))
    };
    assert_eq!(with_parm("").compile().only(Code::TranslucentOnOpaque).severity, Severity::Error);
    assert_eq!(with_parm("surfaceparm sky").compile().codes(), []);
    assert_eq!(with_parm("").brush(cladding(256., WALL)).compile().all(Code::TranslucentOnOpaque).len(), 0);
}
