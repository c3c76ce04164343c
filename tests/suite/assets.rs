//! Finding things in game folders.

use std::io::{Cursor, Write};

use glam::UVec2;
use image::ImageFormat;
use portalscope::assets::{MapFile, Material, game_folders};
use portalscope::formats::shader::Cull;
use portalscope::game::Parms;
use portalscope::problem::Code;

use crate::draft::*;

pub fn picture(width: u32, height: u32, color: [u8; 3], format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image::RgbImage::from_pixel(width, height, image::Rgb(color)).write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

pub fn pk3(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut archive = rawzip::ZipArchiveWriter::new(&mut bytes);
    for (name, contents) in files {
        let (mut entry, config) =
            archive.new_file(*name).compression_method(rawzip::CompressionMethod::DEFLATE).start().unwrap();
        let mut writer =
            config.wrap(flate2::write::DeflateEncoder::new(&mut entry, flate2::Compression::fast()));
        writer.write_all(contents).unwrap();
        let (encoder, descriptor) = writer.finish().unwrap();
        encoder.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap();
    bytes
}

/// The room, with a shader on its floor.
fn room_with_floor(shader: &str) -> Draft {
    Draft::room().change(DOWN, |brush| brush.replace(WALL, shader))
}

fn floor(built: &Built) -> &Material {
    let hit = built.look([0., 0., 9.], [0., 0., -1.]).unwrap();
    built.geometry.material(built.geometry.surfaces[hit.what.surface].shader)
}

#[test]
fn images_are_found_in_any_format_case_and_place() {
    for (name, format) in [
        ("Textures/Set/A.TGA", ImageFormat::Tga),
        ("textures/set/a.jpg", ImageFormat::Jpeg),
        ("textures/SET/a.png", ImageFormat::Png),
    ] {
        let image = picture(32, 128, [9; 3], format);
        let named_tga = || room_with_floor("set/b").script("textures/set/b { { map textures/set/a.tga } }");
        let places = [
            room_with_floor("set/a").file(name, &image),
            named_tga().file("pak0.PK3", pk3(&[(name, &image)])),
            named_tga().file(&format!("x.pk3dir/{name}"), &image),
        ];
        for built in places.map(|draft| draft.compile()) {
            assert_eq!(floor(&built).size, UVec2::new(32, 128), "{name}");
            assert_eq!(built.codes(), [], "{name}");
        }
    }
}

#[test]
fn loose_files_beat_archives_and_later_ones_beat_earlier() {
    let name = "textures/a.png";
    let sized = |size| picture(size, size, [9; 3], ImageFormat::Png);
    let packed = || {
        room_with_floor("a")
            .file("pak0.pk3", pk3(&[(name, &sized(2))]))
            .file("pak1.pk3", pk3(&[(name, &sized(4))]))
    };
    assert_eq!(floor(&packed().compile()).size.x, 4);
    assert_eq!(floor(&packed().file(name, sized(8)).compile()).size.x, 8);

    let games = [Draft::empty().file(name, sized(16)), Draft::empty().file(name, sized(32))];
    let folders = games.each_ref().map(|game| game.folder.path().to_owned());
    let width_in = |draft: Draft| floor(&Built::of(&MapFile::Disk(draft.save()), &folders).unwrap()).size.x;
    assert_eq!(width_in(room_with_floor("a")), 32);
    assert_eq!(width_in(packed()), 4);
}

#[test]
fn a_shader_defined_twice_compiles_as_q3map2_chooses_and_draws_as_the_engine_does() {
    let built = room_with_floor("a")
        .file("scripts/a.shader", "textures/a { surfaceparm slick }")
        .file("scripts/m.shader", "textures/a { surfaceparm sky } textures/a { surfaceparm nodraw }")
        .file("scripts/z.shader", "textures/a { cull none }")
        .file("scripts/shaderlist.txt", "// first\r\nM\r\na\r\n")
        .compile();
    assert_eq!(floor(&built).shader.parms, Parms::SOLID | Parms::SKY);
    assert_eq!(floor(&built).drawn().cull, Cull::ShowBoth);
}

#[test]
fn a_base_shader_is_inherited() {
    let script = "textures/base { surfaceparm slick }
        textures/a { q3map_baseShader textures/base surfaceparm nosteps }";
    let built = room_with_floor("a").script(script).compile();
    assert_eq!(floor(&built).shader.surface_flags, 0x2002);
}

#[test]
fn a_bare_map_compiles_and_says_what_is_missing() {
    let draft = Draft::room();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("bare.map"), draft.text()).unwrap();
    let built = Built::of(&MapFile::Disk(folder.path().join("bare.map")), &[]).unwrap();
    assert!(built.geometry.is_sealed());
    assert_eq!(built.geometry.counts().triangles, 12, "caulk is built in");
    assert_eq!(built.only(Code::MissingAsset).line, Some(draft.line_of(WALL)));
}

#[test]
fn a_mod_finds_its_base_game() {
    let root = Draft::empty().file("baseq3/pak0.pk3", "").folder;
    let [base, game_mod, pack] = ["baseq3", "mod", "mod/x.pk3dir"].map(|folder| root.path().join(folder));
    let folders = |file: &std::path::Path, chosen: &[std::path::PathBuf]| {
        game_folders(file, chosen, &portalscope::game::Game::quake3(), &portalscope::host::disk())
    };
    assert_eq!(folders(&game_mod.join("maps/wip/a.map"), &[]), [base.clone(), game_mod.clone()]);
    assert_eq!(folders(&pack.join("maps/a.map"), &[]), [base.clone(), game_mod, pack]);
    assert_eq!(folders(&base.join("maps/a.map"), &[]), [base]);
}

#[test]
fn a_damaged_archive_is_named_and_the_rest_is_read() {
    let built = Draft::room().file("pak0.pk3", "not a zip").compile();
    assert!(built.geometry.is_sealed());
    let file = built.only(Code::MissingAsset).file.as_ref().unwrap();
    assert!(file.ends_with("pak0.pk3"), "{file}");
}

#[test]
fn an_asset_cannot_name_a_file_outside_the_game() {
    let outside = Draft::empty().file("a.png", picture(8, 8, [9; 3], ImageFormat::Png));
    let path = outside.folder.path();
    for name in
        [format!("{}/a.png", path.display()), format!("../{}/a.png", path.file_name().unwrap().display())]
    {
        let built = room_with_floor("a").script(&format!("textures/a {{ {{ map {name} }} }}")).compile();
        assert_eq!(built.codes(), [Code::MissingAsset]);
        assert_eq!(floor(&built).size.x, 64);
    }
}

#[test]
fn a_sky_box_needs_its_images() {
    let sky = |outer: &str| {
        room_with_floor("a").script(&format!("textures/a {{\nskyparms {outer} 512 -\n}}")).compile()
    };
    assert!(sky("env/dusk").only(Code::MissingAsset).message.contains("env/dusk_rt"));
    assert_eq!(sky("-").codes(), []);
    assert_eq!(sky("full").codes(), []);
}

#[test]
fn scripts_past_the_limit_of_their_total_size_are_left_unread() {
    let blanks = vec![b' '; 65 << 20];
    let built = Draft::room()
        .file("big.pk3", pk3(&[("scripts/a.shader", &blanks), ("scripts/b.shader", &blanks)]))
        .compile();
    assert_eq!(built.codes(), [Code::Limit]);
    let file = built.only(Code::Limit).file.as_ref().unwrap();
    assert!(file.contains("big.pk3"), "{file}");
}

#[test]
fn an_archive_opens_wherever_it_lies_and_whatever_packed_it() {
    let bsp = Draft::two_rooms().compile().bytes();
    let draft =
        Draft::empty().file("maps/deep/a.pk3", pk3(&[("__MACOSX/maps/._a.bsp", b"x"), ("maps/a.bsp", &bsp)]));
    let built =
        Built::of(&portalscope::host::map_at(&draft.folder.path().join("maps/deep/a.pk3")), &[]).unwrap();
    assert_eq!(built.geometry.clusters.len(), 3);
}

#[test]
fn a_base_shader_counts_for_the_compiler_and_not_for_the_engine() {
    let script = "textures/base { cull none\n surfaceparm slick }\ntextures/a { q3map_baseShader textures/base\n { map $whiteimage } }";
    let built = room_with_floor("a").script(script).compile();
    assert_eq!(floor(&built).shader.surface_flags, 2);
    assert_eq!(floor(&built).drawn().cull, Cull::ShowFront);
}

#[test]
fn a_shaders_name_reaches_the_bsp_in_the_maps_own_encoding() {
    let draft = room_with_floor("t~r.tga");
    let text: Vec<u8> = draft.text().bytes().map(|byte| if byte == b'~' { 0xFC } else { byte }).collect();
    assert!(
        draft.compile_bytes(text).unwrap().bytes().windows(13).any(|window| window == b"textures/t\xFCr\0")
    );
}

#[test]
fn a_long_run_of_braces_in_a_script_is_passed_over() {
    assert!(Draft::room().script(&"}".repeat(1 << 20)).compile().geometry.is_sealed());
}

#[test]
fn a_layer_that_is_left_out_needs_no_assets() {
    let keys = [("_tb_type", "_tb_layer"), ("_tb_id", "1"), ("_tb_layer_omit_from_export", "1")];
    let brushes = ["lost", "shared"].map(|shader| block([0.; 3], [9.; 3], shader));
    let built = Draft::room()
        .entity("func_group", &keys, &brushes)
        .entity("func_static", &[], &brushes[1..])
        .compile();
    assert_eq!(built.only(Code::MissingAsset).culprit.unwrap().entity(), Some(3));
}
