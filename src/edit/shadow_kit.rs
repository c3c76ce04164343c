//! A shadow volume as the files that a mapper needs: brushes, two shaders and two images.

use std::path::Path;
use std::sync::Arc;

use glam::{DVec3, Vec3};

use crate::analysis::shadows::texels::TexelPair;
use crate::analysis::shadows::{Caster, Design};
use crate::assets::{Files, Level, flat_image, listed_scripts, load_entry, script_key};
use crate::compile::bsp;
use crate::formats::map::{Dialect, brush_text};
use crate::formats::without_extension;
use crate::geometry::Plane;
use crate::problem::{Error, Source, with_lines};
use crate::progress::Progress;
use crate::world::{Geometry, Model};

/// The dark half is drawn first, and the light half straight after it.
const DARK_SORT: u32 = 12;
const LIGHT_SORT: u32 = 13;

/// Shaders are named for their texels, so volumes of one darkness share them.
pub struct ShadowKit<'a> {
    pub level: &'a Level,
    pub geometry: &'a Geometry,
    pub caster: &'a Caster,
    pub design: &'a Design,
}

pub struct KitFile {
    /// In a game folder.
    pub path: String,
    pub bytes: Vec<u8>,
    pub is_text: bool,
}

impl ShadowKit<'_> {
    /// Such as `dark_107_152`.
    fn name(&self, stem: &str) -> String {
        let TexelPair { dark, light } = self.design.texels;
        format!("{stem}_{dark}_{light}")
    }

    fn brushes(&self, offset: DVec3, dialect: Dialect) -> String {
        let shader = self.name("shadows/dark");
        let brush = |planes: &Vec<Plane>| {
            let sides: Vec<_> = planes.iter().map(|plane| (plane.moved(offset), &*shader)).collect();
            brush_text(&sides, dialect)
        };
        self.design.brushes.iter().map(brush).collect()
    }

    /// A map of the brushes alone, where the editor shows the caster. Editors take it from the clipboard.
    pub fn prefab(&self) -> String {
        let Model { entity, origin, .. } = self.geometry.models[self.caster.model];
        // An origin brush adds to the entity's `origin`, and the brushes are drawn about that.
        let pivot = if entity == 0 { DVec3::ZERO } else { origin - self.level.entity(entity).origin };
        format!("{{\n\"classname\" \"worldspawn\"\n{}}}\n", self.brushes(pivot, self.level.map.dialect()))
    }

    /// The prefab first, and then the script and the images.
    pub fn files(&self) -> Vec<KitFile> {
        let map =
            Path::new(without_extension(&self.level.file.name)).file_name().unwrap_or_default().display();
        let caster = match self.caster.source {
            Source::Model { entity, .. } => Source::Entity(entity),
            source => source,
        };
        let path = format!("maps/{map}_shadow_of_{}.map", caster.to_string().replace(' ', "_"));
        let prefab = KitFile { path, bytes: self.prefab().into_bytes(), is_text: true };
        [prefab].into_iter().chain(self.assets()).collect()
    }

    fn assets(&self) -> [KitFile; 3] {
        let dark = self.name("textures/shadows/dark");
        let light = self.name("textures/shadows/light");
        let shaders = [
            shader_text(&dark, &format!("q3map_cloneShader {light}"), DARK_SORT),
            shader_text(&light, "q3map_invert", LIGHT_SORT),
        ];
        let script_path = format!("{}/{}.shader", self.level.game().folders.scripts, self.name("shadow"));
        let script = KitFile { path: script_path, bytes: shaders.join("\n").into_bytes(), is_text: true };
        let image = |name: &str, texel: u8| KitFile {
            path: format!("{name}.tga"),
            bytes: flat_image(Vec3::splat(f32::from(texel) / 255.0)),
            is_text: false,
        };
        [script, image(&dark, self.design.texels.dark), image(&light, self.design.texels.light)]
    }

    /// A `shaderlist.txt` with the kit's script added, unless it is there already.
    pub fn added_to_shader_list(&self, list: &[u8]) -> Option<Vec<u8>> {
        let game = self.level.game();
        let name = self.name("shadow");
        let is_listed = listed_scripts(list, game).contains(&script_key(&name, game));
        (!is_listed).then(|| with_lines(list, [name]))
    }

    /// Compiles the kit alone, so that a preview shows just what is exported. The result has the
    /// map's models, and surfaces only in the caster's.
    pub fn compiled(&self) -> Result<(Geometry, Arc<Files>), Error> {
        const MAP_NAME: &str = "kit.map";
        let brushes = self.brushes(DVec3::ZERO, Dialect::Classic);
        let map =
            format!("{{\n\"classname\" \"worldspawn\"\n}}\n{{\n\"classname\" \"func_static\"\n{brushes}}}\n");
        let assets = self.assets().map(|file| (file.path, file.bytes));
        let files = assets.into_iter().chain([(MAP_NAME.into(), map.into_bytes())]);
        let level = load_entry(MAP_NAME, Files::embedded(files, self.level.game()))?;
        let kit = bsp::compile(&level, &Progress::default())?.geometry;

        let emptied = |model: &Model| Model {
            entity: 0,
            brushes: 0..0,
            surfaces: 0..0,
            unbaked_surfaces: 0..0,
            ..model.clone()
        };
        let mut models: Vec<Model> = self.geometry.models.iter().map(emptied).collect();
        models[self.caster.model].surfaces = 0..kit.surfaces.len();
        Ok((Geometry { models, ..kit }, level.files))
    }
}

fn shader_text(name: &str, keyword: &str, sort: u32) -> String {
    let parms = ["nonsolid", "nolightmap", "trans", "nomarks", "nodlight"]
        .map(|parm| format!("\tsurfaceparm {parm}\n"));
    let stage = format!("\t{{\n\t\tmap {name}.tga\n\t\tblendFunc GL_DST_COLOR GL_SRC_COLOR\n\t}}\n");
    // Shells run so close together that repairing T-junctions would tear them.
    format!(
        "{name}\n{{\n\tqer_trans 0.3\n{}\tq3map_notjunc\n\t{keyword}\n\tsort {sort}\n{stage}}}\n",
        parms.concat()
    )
}
