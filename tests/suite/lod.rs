//! LOD containers: their rules, each way that they arrive, and their problems.

use std::ops::Range;

use base64::Engine;
use glam::DVec3;
use portalscope::assets::{Container, MapFile, SAMPLES};
use portalscope::edit::lod::with_mesh_moved;
use portalscope::formats::lod::{Block, Key, LodFile, Section};
use portalscope::formats::model::{ModelFolder, fbx, gltf};
use portalscope::host::save_containers;
use portalscope::problem::Code;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::cli::run;
use crate::draft::*;
use crate::pictures::{assert_near, render};

pub const TEAPOT: &str = "$LODContainer\n{\n  iVersion = 1\n  $L0_300\n  {\n    szMesh = TeapotHI\n    szBillboardGroup = Trees01\n  }\n  $L300_999\n  {\n    szMesh = TeapotLO\n  }\n}\n";

/// Blender exported these, with that text on a dummy at (10, 20, 30). Assimp converted the first, and dropped the text.
pub const BLENDER_FBX: &[u8] = include_bytes!("../files/blender.fbx");
const BLENDER_GLB: &[u8] = include_bytes!("../files/blender.glb");
const ASSIMP_FBX: &str = include_str!("../files/assimp.fbx");

/// A glTF of nodes, each with its name, its parent and whether it is a mesh, and then `Dummy01` with some text.
/// A mesh is an upright square, 32 wide, that faces -Y. Each has a different colour.
fn scene(nodes: &[(&str, Option<usize>, bool)], text: &str) -> Value {
    let corners: [f32; 18] =
        [-16., 0., 0., 16., 0., 0., 16., 32., 0., -16., 0., 0., 16., 32., 0., -16., 32., 0.];
    let data = base64::engine::general_purpose::STANDARD.encode(bytemuck::bytes_of(&corners));
    let children = |parent| (0..nodes.len()).filter(|&child| nodes[child].1 == parent).collect::<Vec<_>>();
    let node = |(at, &(name, _, is_mesh)): (usize, &(&str, _, bool))| json!({ "name": name, "children": children(Some(at)), "mesh": is_mesh.then_some(at % 3) });
    let dummy = json!({ "name": "Dummy01", "extras": { "UDP3DSMAX": text } });
    let color = |at: usize| json!({ "pbrMetallicRoughness": { "baseColorFactor": [u8::from(at == 0), u8::from(at == 1), u8::from(at == 2), 1] } });
    json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": ([children(None), vec![nodes.len()]].concat()) }],
        "nodes": nodes.iter().enumerate().map(node).chain([dummy]).collect::<Vec<_>>(),
        "meshes": ([0, 1, 2].map(|at| json!({ "primitives": [{ "attributes": { "POSITION": 0 }, "material": at }] }))),
        "materials": ([0, 1, 2].map(color)),
        "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 6, "type": "VEC3", "min": [-16, 0, 0], "max": [16, 32, 0] }],
        "bufferViews": [{ "buffer": 0, "byteLength": 72 }],
        "buffers": [{ "byteLength": 72, "uri": format!("data:application/octet-stream;base64,{data}") }],
    })
}

const NODES: &[(&str, Option<usize>, bool)] = &[
    ("TeapotHI", None, true),
    ("TeapotLO", None, true),
    ("Leaf", Some(3), true),
    ("Trees01", None, false),
    ("Old Oak", None, true),
    ("Branch", Some(4), false),
    ("Twig", Some(5), true),
];

fn model(text: &str) -> Draft {
    Draft::room().file("models/a.gltf", scene(NODES, text).to_string())
}

/// A container of levels, each with its range and its lines.
fn block(levels: &[(&str, &str)]) -> String {
    let levels: String =
        levels.iter().map(|(range, lines)| format!("$L{range}\n{{\n{lines}\n}}\n")).collect();
    format!("$LODContainer\n{{\niVersion = 1\n{levels}}}\n")
}

fn lod(draft: &Draft, line: &str) -> Value {
    let ran = run(draft, &format!("lod --json {line}"));
    assert_eq!(ran.status, 0, "{}{}", ran.out, ran.err);
    ran.json()
}

/// What the one container shows to an eye that looks along +X from some way before its dummy, and to one side.
fn shown(draft: &Draft, file: &str, before: f64, sideways: f64) -> (f64, Value) {
    let at = lod(draft, file)["containers"][0]["at"].clone();
    let [x, y, z] = [0, 1, 2].map(|axis| at[axis].as_f64().unwrap());
    let found = lod(
        draft,
        &format!(
            "{file} --eye={},{},{z} --look={},{},{z}",
            x - before,
            y + sideways,
            x + 9999.0,
            y + sideways
        ),
    );
    (found["containers"][0]["distance"].as_f64().unwrap(), found["containers"][0]["shown"].clone())
}

fn codes(found: &Value) -> Vec<&str> {
    found["problems"].as_array().unwrap().iter().map(|problem| problem["code"].as_str().unwrap()).collect()
}

fn meshes(text: &str) -> (Vec<Value>, Vec<String>) {
    let found = lod(&model(text), "models/a.gltf");
    let levels = found["containers"][0]["levels"].as_array().cloned().unwrap_or_default();
    (
        levels.iter().map(|level| level["meshes"].clone()).collect(),
        codes(&found).into_iter().map(String::from).collect(),
    )
}

#[test]
fn levels_switch_at_their_edges_however_the_text_arrives() {
    let spelled =
        format!("P: \"UDP3DSMAX\", \"KString\", \"\", \"U\", \"{}\"\n", TEAPOT.replace('\n', "&cr;&lf;"));
    let properties =
        ASSIMP_FBX.find("Model::Dummy01\", \"").map(|at| at + ASSIMP_FBX[at..].find("P: ").unwrap()).unwrap();
    let mut converted = scene(NODES, "");
    converted["nodes"][NODES.len()]["extras"] = json!({ "fromFBX": { "userProperties": { "UDP3DSMAX": { "type": "eFbxString", "value": TEAPOT } } } });
    let draft = model(TEAPOT)
        .file("models/b.fbx", BLENDER_FBX)
        .file("models/c.glb", BLENDER_GLB)
        .file("models/d.fbx", [&ASSIMP_FBX[..properties], &spelled, &ASSIMP_FBX[properties..]].concat())
        .file("models/e.gltf", converted.to_string())
        .file("models/f.gltf", include_bytes!("../files/assimp.gltf"))
        .file("models/assimp.bin", include_bytes!("../files/assimp.bin"))
        .file("models/f.lod", format!("[Dummy01]\n{TEAPOT}"));
    for file in ["a.gltf", "b.fbx", "c.glb", "d.fbx", "e.gltf", "f.gltf"].map(|name| format!("models/{name}"))
    {
        let high = json!(["Leaf", "TeapotHI"]);
        let low = json!(["TeapotLO"]);
        for (before, sideways, wanted) in [
            (299.999, 0., &high),
            (300., 0., &low),
            (300., 250., &low),
            (250., 250., &high),
            (-50., 0., &high),
            (998.999, 0., &low),
            (999., 0., &json!([])),
        ] {
            assert_eq!(shown(&draft, &file, before, sideways), (before, wanted.clone()), "{file}");
        }
        assert_eq!(codes(&lod(&draft, &file)), [""; 0], "{file}");
    }
    for file in ["models/b.fbx", "models/c.glb"] {
        assert_eq!(lod(&draft, file)["containers"][0]["at"], json!([10.0, 20.0, 30.0]));
    }
}

#[test]
fn holes_show_nothing_and_overlaps_show_both() {
    let draft = model(&block(&[
        ("10_100", "szMesh = TeapotHI"),
        ("50_200", "szMesh = TeapotLO"),
        ("300_400", "szMesh = Leaf"),
    ]));
    let at = |before| shown(&draft, "models/a.gltf", before, 0.).1;
    assert_eq!([5., 75., 250.].map(at), [json!([]), json!(["TeapotHI", "TeapotLO"]), json!([])]);
    let found = lod(&draft, "models/a.gltf");
    assert_eq!(codes(&found), ["lod-gap", "lod-gap", "lod-overlap"]);
    assert_eq!(found["problems"][2]["node"], "Dummy01");
    assert_eq!(found["problems"][2]["line"], 8);
}

#[test]
fn names_bring_in_what_their_keys_say() {
    for (lines, wanted, code) in [
        ("szMesh = Teapot*", json!(["TeapotHI", "TeapotLO"]), None),
        ("szMesh = Old Oak", json!(["Old Oak"]), None),
        ("szHierarchy = Old Oak", json!(["Old Oak", "Twig"]), None),
        ("szHierarchy = Bra*\nszHierarchy = Trees01", json!(["Leaf", "Twig"]), None),
        ("szAxialGroup = Trees01", json!(["Leaf"]), None),
        ("szBillboardGroup = Trees*", json!([]), Some("lod-wildcard")),
        ("szMesh = Tea*HI", json!([]), Some("lod-wildcard")),
        ("szMesh = Trees01", json!([]), Some("lod-missing")),
        ("szMesh = Kettle\nszMesh = Twig", json!(["Twig"]), Some("lod-missing")),
    ] {
        assert_eq!(
            meshes(&block(&[("0_100", lines)])),
            (vec![wanted], code.into_iter().map(String::from).collect()),
            "{lines}"
        );
    }
}

#[test]
fn the_first_use_of_a_mesh_stands() {
    let text = block(&[("100_200", "szMesh = Twig"), ("0_100", "szHierarchy = Old Oak")]);
    assert_eq!(meshes(&text), (vec![json!(["Old Oak"]), json!(["Twig"])], vec!["lod-duplicate".into()]));
}

#[test]
fn text_is_taken_as_people_type_it() {
    let typed = "Mass = 5\r\r$ lodcontainer {\r\n\r\n IVERSION=1\n\t$ l0_300{ SZMESH =  old   oak  \nszmesh = \"teapot *\" }\n}\nColour = red";
    assert_eq!(meshes(typed), (vec![json!(["Old Oak", "TeapotHI", "TeapotLO"])], vec![]));
}

#[test]
fn a_bad_container_costs_only_itself() {
    for (from, to, line) in [
        ("= 1", "= 2", 3),
        ("$L300_999", "$L300_300", 9),
        ("$L300_999", "$L300", 9),
        ("szMesh = TeapotLO", "szMash = TeapotLO", 11),
        ("  }\n}", "  }", 1),
        ("Container", "Contianer", 1),
    ] {
        let mut both = scene(NODES, &TEAPOT.replace(from, to));
        both["nodes"][5]["extras"] = json!({ "UDP3DSMAX": block(&[("0_9", "szMesh = Twig")]) });
        let found = lod(&Draft::room().file("models/a.gltf", both.to_string()), "models/a.gltf");
        assert_eq!(codes(&found), ["lod-syntax", "lod-hierarchy"], "{to}");
        assert_eq!(found["problems"][0]["line"], line, "{to}");
        assert_eq!(found["containers"].as_array().unwrap().len(), 1, "{to}");
    }
}

#[test]
fn an_exporter_s_root_is_no_parent() {
    let under = |parent: &str, roots: Value| {
        let mut model = scene(
            &[(parent, None, false), ("TeapotHI", Some(0), true), ("Other", None, false)],
            &block(&[("0_9", "szMesh = TeapotHI")]),
        );
        model["nodes"][0]["children"] = json!([1, 3]);
        model["scenes"][0]["nodes"] = roots;
        codes(&lod(&Draft::room().file("models/a.gltf", model.to_string()), "models/a.gltf")).len()
    };
    assert_eq!(under("RootNode", json!([0, 2])), 0);
    assert_eq!(under("teapot.fbx", json!([0])), 0);
    assert_eq!(under("Group", json!([0, 2])), 1);
}

#[test]
fn a_saved_file_overrides_the_model_until_the_artist_changes_that() {
    let draft = model(TEAPOT).file("models/a.lod", "; mine\r\n[Branch]\r\nMass = 5\r\n");
    let path = draft.folder.path().join("models/a.gltf");
    let asset = Built::of(&MapFile::Disk(path.clone()), &[]).unwrap().geometry.instances[0].asset.clone();
    let mut container = asset.containers[0].clone();
    container.block.levels[1].end = 2000.0;
    container.block.before = "[not a node]".into();
    save_containers(&asset.lod_path(None).unwrap(), &asset, [&container]).unwrap();
    let end = |draft: &Draft| {
        let found = lod(draft, "models/a.gltf");
        (found["containers"][0]["levels"][1]["end"].clone(), codes(&found).join(" "))
    };
    assert_eq!(end(&draft), (json!(2000), String::new()));
    assert!(
        std::fs::read_to_string(path.with_extension("lod"))
            .unwrap()
            .starts_with("; mine\r\n[Branch]\r\nMass = 5\r\n[Dummy01]\r\n")
    );

    let draft = draft.file("models/a.gltf", scene(NODES, &TEAPOT.replace('\n', "\r\n")).to_string());
    assert_eq!(end(&draft), (json!(2000), String::new()));
    let draft = draft.file("models/a.gltf", scene(NODES, &TEAPOT.replace("999", "777")).to_string());
    assert_eq!(end(&draft), (json!(777), "lod-outdated".into()));
}

#[test]
fn moving_a_mesh_spells_out_the_wildcard_that_brought_it() {
    let draft = model(&block(&[("0_9", "szMesh = Teapot*\nszAxialGroup = Trees01"), ("9_99", "")]));
    let asset =
        Built::of(&MapFile::Disk(draft.folder.path().join("models/a.gltf")), &[]).unwrap().geometry.instances
            [0]
        .asset
        .clone();
    let moved = |name| {
        let node = asset.model.nodes.iter().position(|node| node.name == name).unwrap();
        let levels = with_mesh_moved(&asset.containers[0], &asset.model, node, Some(1)).levels.into_iter();
        levels
            .map(|level| level.elements.into_iter().map(|element| element.name).collect::<Vec<_>>().join(" "))
            .collect::<Vec<_>>()
    };
    assert_eq!(moved("TeapotLO"), ["TeapotHI Trees01", "TeapotLO"]);
    assert_eq!(moved("Leaf"), ["Teapot*", "Trees01"]);
}

/// Red up to 100 and then green, both in one place.
fn placed(end: u32, instances: &[(&str, &str)]) -> Draft {
    let text = block(&[("0_100", "szMesh = TeapotHI"), (&format!("100_{end}"), "szMesh = TeapotLO")]);
    let draft = Draft::room().file("models/a.gltf", scene(&NODES[..2], &text).to_string());
    instances.iter().fold(draft, |draft, (origin, scale)| {
        draft.entity(
            "misc_model",
            &[("model", "models/a.gltf"), ("origin", origin), ("modelscale_vec", scale)],
            &[],
        )
    })
}

#[test]
fn instances_switch_on_their_own_by_their_largest_scale_and_the_nearest_level_is_baked() {
    let draft = placed(999, &[("-40 0 112", "1 1 1"), ("40 0 112", "1 2 1")]);
    let shot = render(&draft, "--eye=0,-150,128 --look=0,0,128");
    let [red, green, _] = shot[(35, 32)].0;
    assert!(green > 100, "{green}");
    assert!(red < 20, "{red}");
    let [red, green, _] = shot[(61, 32)].0;
    assert!(red > 100, "{red}");
    assert!(green < 20, "{green}");
    assert_eq!(lod(&draft, "maps/test.map")["containers"][1]["levels"][0]["end"], 200);
    let baked = draft.compile_bytes(draft.compile().bytes()).unwrap();
    let hit = baked.look([-40., -150., 128.], [0., 1., 0.]).unwrap();
    assert_eq!(baked.shader(hit), "models/material0");
    assert_eq!(baked.geometry.counts().triangles, 16);
}

#[test]
fn a_container_that_ends_in_plain_sight_vanishes() {
    let vanishes = |draft: Draft| draft.compile().all(Code::LodVanish).len();
    assert_eq!(vanishes(placed(300, &[("0 0 0", "1 1 1"); 2])), 1);
    assert_eq!(vanishes(placed(450, &[("0 0 0", "1 1 1")])), 0);
    let walled = placed(450, &[("200 0 0", "1 1 1")]).brush(detail(crate::draft::block(
        [100., -256., 0.],
        [116., 256., 256.],
        WALL,
    )));
    assert_eq!(vanishes(placed(450, &[("200 0 0", "1 1 1")])), 1);
    assert_eq!(vanishes(walled), 0);
}

#[test]
fn groups_turn_to_the_camera_and_axial_ones_stay_upright() {
    let blue = |key: &str, eye: &str| {
        let draft = Draft::room().file(
            "models/a.gltf",
            scene(
                &NODES[..4],
                &block(&[("0_999", &format!("{key} = Trees01")), ("999_9999", "szMesh = Tea*")]),
            )
            .to_string(),
        );
        assert_eq!(
            run(&draft, &format!("render models/a.gltf -o shot.png --size 64x64 --eye={eye} --look=0,0,0"))
                .status,
            0
        );
        image::open(draft.folder.path().join("shot.png"))
            .unwrap()
            .into_rgb8()
            .pixels()
            .filter(|pixel| pixel[2] > 100)
            .count()
            > 60
    };
    let keys = ["szHierarchy", "szAxialGroup", "szBillboardGroup"];
    assert_eq!(
        keys.map(|key| [blue(key, "0,-100,0"), blue(key, "100,0,0"), blue(key, "1,0,100")]),
        [[true, false, false], [true, true, false], [true; 3]]
    );
}

#[test]
fn a_pop_is_the_silhouette_that_changes() {
    let found = lod(&placed(960, &[]), "models/a.gltf --pop");
    let pop = |level: usize| found["containers"][0]["levels"][level]["pop"].as_f64().unwrap();
    // The two squares are alike, and at 960 a unit is a pixel.
    assert_eq!(pop(0), 0.0, "{found}");
    assert!((pop(1) - 1024.0).abs() < 30.0, "{found}");
}

#[test]
fn a_model_by_itself_has_its_own_materials() {
    let draft = Draft::room().file("models/b.fbx", BLENDER_FBX);
    let ran =
        run(&draft, "render models/b.fbx -o shot.png --size 64x64 --eye=10,-380,30 --look=10,0,30 --json");
    assert_eq!(ran.json()["problems"], json!([]));
    assert_near(
        image::open(draft.folder.path().join("shot.png")).unwrap().into_rgb8()[(32, 32)].0,
        [0, 0, 163],
    );
}

#[test]
fn the_garden_uses_all_four_keys() {
    let built =
        Built::of(&MapFile::Sample(SAMPLES.iter().find(|sample| sample.name == "garden").unwrap()), &[])
            .unwrap();
    let keys: Vec<Key> = built
        .geometry
        .instances
        .iter()
        .flat_map(|instance| &instance.asset.containers[0].members)
        .flatten()
        .map(|member| member.key)
        .collect();
    assert_eq!(built.codes(), []);
    for key in [Key::Mesh, Key::Hierarchy, Key::BillboardGroup, Key::AxialGroup] {
        assert!(keys.contains(&key), "{key:?} is not among {keys:?}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(600))]

    #[test]
    fn damaged_text_is_refused_on_a_line_or_reads_back_the_same(
        edits in prop::collection::vec((any::<prop::sample::Index>(), "[$Ll_0-9{}= *\n\"é/;]{0,3}"), 1..4),
    ) {
        let mut text: Vec<String> = TEAPOT.chars().map(String::from).collect();
        for (place, new) in edits {
            *place.get_mut(&mut text) = new;
        }
        match Block::parse(&text.concat()) {
            Some(Ok(block)) => prop_assert_eq!(
                Block::parse(&block.to_string()).unwrap().unwrap().to_string(),
                block.to_string()
            ),
            Some(Err(problem)) => {
                prop_assert!(problem.line.unwrap() as usize <= text.concat().split('\n').count())
            }
            None => prop_assert!(!text.concat().starts_with("$LODContainer\n")),
        }
    }

    #[test]
    fn a_damaged_export_is_refused_or_whole(
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![any::<u8>(), b'0'..=b'9']), 1..4),
    ) {
        let damaged = |bytes: &[u8]| {
            let digits: Vec<usize> =
                (0..bytes.len()).filter(|&at| at < 32 || bytes[at].is_ascii_digit()).collect();
            let mut bytes = bytes.to_vec();
            for (place, byte) in &edits {
                bytes[*place.get(&digits)] = *byte;
            }
            bytes
        };
        let place = ModelFolder { path: "", read: &|_| None };
        let models = [
            gltf::parse(&damaged(BLENDER_GLB), &place),
            fbx::parse(&damaged(BLENDER_FBX), &place),
            fbx::parse(&damaged(ASSIMP_FBX.as_bytes()), &place),
        ];
        for model in models.into_iter().flatten() {
            prop_assert!(
                model.parts().all(|(_, part)| part
                    .mesh
                    .all_corners()
                    .flatten()
                    .all(|corner| corner.is_finite()))
            );
        }
    }
}

#[test]
fn saving_a_section_keeps_its_comments_and_the_bytes_of_the_others() {
    let others = b"// B\xE4ume\r[A]\r// \xFC\r";
    let file =
        LodFile::parse(&[others, &b"[B]\r$LODContainer\r{\r// szMesh = Old\r}\r"[..]].concat()).unwrap();
    let old = &file.sections[1].1;
    let saved =
        file.with(&Section { text: Block::parse(&old.text).unwrap().unwrap().to_string(), ..old.clone() });
    assert_eq!(
        saved,
        [others, &b"[B]\r$LODContainer\r{\r  iVersion = 1\r  // szMesh = Old\r}\r"[..]].concat()
    );
}

/// Version 0.1.0 (commit 55a411a) wrote this file for `teapot.gltf`. Users have files like it, so never change it.
const RELEASED_LOD: &[u8] = include_bytes!("../files/released/teapot.lod");

#[test]
fn the_sections_of_a_released_lod_file_are_read_whole() {
    let file = LodFile::parse(RELEASED_LOD).unwrap();
    let model_text = "$LODContainer\n{\niVersion = 1\n$L0_300\n{\nszMesh = TeapotHI\n}\n}\n";
    let expected = [
        ("Dummy01", Some(model_text), false),
        ("Blank Dummy", Some("\n"), false),
        ("New Dummy", Some("\n"), true),
        ("Pinned", None, false),
    ];
    assert_eq!(file.sections.len(), expected.len());
    for ((_, section), (node, overrides, is_new)) in file.sections.iter().zip(expected) {
        assert_eq!(section.node, node);
        assert_eq!(section.overrides.as_deref(), overrides, "{node}");
        assert_eq!(section.is_new, is_new, "{node}");
    }
}

#[test]
fn a_model_with_a_released_lod_file_opens_whole() {
    let draft = Draft::room()
        .file("models/teapot.gltf", include_bytes!("../files/released/teapot.gltf"))
        .file("models/teapot.lod", RELEASED_LOD);
    let built = Built::of(&MapFile::Disk(draft.folder.path().join("models/teapot.gltf")), &[]).unwrap();
    assert_eq!(built.codes(), []);
    let asset = &built.level.bsp_input.models[0].asset;
    let names: Vec<&str> = asset.containers.iter().map(|container| &*container.name).collect();
    assert_eq!(names, ["Dummy01", "Blank Dummy", "Pinned", "New Dummy"]);
    let [overriding, blank, pinned, new] = &asset.containers[..] else { unreachable!() };

    let assert_level = |container: &Container,
                        index: usize,
                        range: Range<f64>,
                        elements: &[(Key, &str)],
                        meshes: &[&str]| {
        let level = &container.block.levels[index];
        let found_elements: Vec<_> =
            level.elements.iter().map(|element| (element.key, &*element.name)).collect();
        let found_meshes: Vec<_> =
            container.members[index].iter().map(|member| &*asset.model.nodes[member.node].name).collect();
        assert_eq!(level.start..level.end, range, "{}", container.name);
        assert_eq!(found_elements, elements, "{}", container.name);
        assert_eq!(found_meshes, meshes, "{}", container.name);
    };

    assert_eq!(overriding.node, Some(7));
    assert_eq!(overriding.at, DVec3::new(10., 20., 30.));
    assert_eq!(overriding.block.before, "Mass = 5\n[not a node]\n// overrides: not a record");
    assert_eq!(overriding.block.comments, ["// szMesh = Retired"]);
    assert_eq!(overriding.block.after, "// new dummy\n\\server\\share\nColour = rosé");
    assert_eq!(overriding.block.levels.len(), 2);
    let near = [(Key::Mesh, "TeapotHI"), (Key::BillboardGroup, "Trees01")];
    assert_level(overriding, 0, 0.0..250.5, &near, &["TeapotHI", "Leaf"]);
    let far = [(Key::Hierarchy, "Old Oak"), (Key::AxialGroup, "Flame")];
    assert_level(overriding, 1, 250.5..2000.0, &far, &["Old Oak", "Twig", "Flame"]);

    assert_eq!(blank.block.levels.len(), 2);
    assert_level(blank, 0, 0.0..64.0, &[(Key::Mesh, "Teapot*")], &["TeapotHI", "TeapotLO"]);
    assert_level(blank, 1, 64.0..128.0, &[], &[]);

    assert_eq!(pinned.block.levels.len(), 1);
    assert_level(pinned, 0, 0.0..32.0, &[(Key::Mesh, "Leaf")], &["Leaf"]);

    assert_eq!(new.node, None);
    assert_eq!(new.at, DVec3::ZERO);
    assert_eq!(new.block.levels.len(), 1);
    assert_level(new, 0, 0.0..512.0, &[(Key::Mesh, "Twig")], &["Twig"]);
}
