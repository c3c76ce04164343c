//! A shadow volume as the files that a mapper needs: brushes, two shaders and two images.

use std::path::{Path, PathBuf};

use glam::DVec3;

use super::{write_file, write_under};
use crate::analysis::shadows::texels::TexelPair;
use crate::analysis::shadows::{Caster, Design};
use crate::assets::{Files, Level, flat_image, listed_scripts, read_file, script_key};
use crate::compile::{self, Mending};
use crate::formats::map::{Dialect, brush_text};
use crate::formats::without_extension;
use crate::problem::{Fallible, with_lines};
use crate::progress::Progress;
use crate::world::{Model, World};

const SHADER_LIST: &str = "scripts/shaderlist.txt";

/// Shaders are named for their texels, so volumes of one darkness share them.
pub struct ShadowKit<'a> {
    pub level: &'a Level,
    pub world: &'a World,
    pub caster: &'a Caster,
    pub design: &'a Design,
}

impl ShadowKit<'_> {
    fn name(&self, half: &str) -> String {
        let TexelPair { dark, light } = self.design.texels;
        format!("shadows/{half}_{dark}_{light}")
    }

    fn script_name(&self) -> String {
        self.name("shadow").replace("shadows/", "")
    }

    fn brushes(&self, offset: DVec3, dialect: Dialect) -> String {
        let shader = self.name("dark");
        let brush = |sides: &Vec<_>| {
            let sides: Vec<_> =
                sides.iter().map(|side: &crate::geometry::Plane| (side.moved(offset), &*shader)).collect();
            brush_text(&sides, dialect)
        };
        self.design.brushes.iter().map(brush).collect()
    }

    /// A map of the brushes alone, where the editor shows the caster. Editors take it from the clipboard.
    pub fn prefab(&self) -> String {
        let Model { entity, origin, .. } = self.world.models[self.caster.model];
        // An origin brush adds to the entity's own `origin`, and the brushes are drawn about that.
        let pivot =
            if entity == 0 { DVec3::ZERO } else { origin - self.level.map.entity(entity).keys.origin() };
        format!("{{\n\"classname\" \"worldspawn\"\n{}}}\n", self.brushes(pivot, self.level.map.dialect()))
    }

    /// The script and the images, by their paths in a game folder.
    fn assets(&self) -> Vec<(String, Vec<u8>)> {
        let [dark, light] = ["dark", "light"].map(|half| format!("textures/{}", self.name(half)));
        // Shells run so close together that repairing T-junctions would tear them.
        let shader = |name: &str, own: &str, sort: u32| {
            let parms = ["nonsolid", "nolightmap", "trans", "nomarks", "nodlight"]
                .map(|parm| format!("\tsurfaceparm {parm}\n"));
            let stage = format!("\t{{\n\t\tmap {name}.tga\n\t\tblendFunc GL_DST_COLOR GL_SRC_COLOR\n\t}}\n");
            format!(
                "{name}\n{{\n\tqer_trans 0.3\n{}\tq3map_notjunc\n\t{own}\n\tsort {sort}\n{stage}}}\n",
                parms.concat()
            )
        };
        let script =
            [shader(&dark, &format!("q3map_cloneShader {light}"), 12), shader(&light, "q3map_invert", 13)];
        let grey = |texel: u8| flat_image(glam::Vec3::splat(f32::from(texel) / 255.0));
        vec![
            (format!("scripts/{}.shader", self.script_name()), script.join("\n").into_bytes()),
            (format!("{dark}.tga"), grey(self.design.texels.dark)),
            (format!("{light}.tga"), grey(self.design.texels.light)),
        ]
    }

    /// Compiles the kit alone, so that a preview shows just what is exported. The result has the
    /// map's models, and surfaces only in the caster's.
    pub fn compiled(&self) -> Fallible<(World, std::sync::Arc<Files>)> {
        let brushes = self.brushes(DVec3::ZERO, Dialect::Classic);
        let map =
            format!("{{\n\"classname\" \"worldspawn\"\n}}\n{{\n\"classname\" \"func_static\"\n{brushes}}}\n");
        let files = Files::in_memory(self.assets().into_iter().chain([("kit.map".into(), map.into_bytes())]));
        let (level, progress) = (Level::of_entry("kit.map", files)?, Progress::default());
        let compiled = compile::survey(&level, &progress)
            .and_then(|survey| compile::finish(survey, &Mending::default(), &progress));
        let mut world = compiled.expect("nothing cancels it").world;
        let empty =
            |model: &Model| Model { entity: 0, brushes: 0..0, surfaces: 0..0, spares: 0..0, ..model.clone() };
        world.models = self.world.models.iter().map(empty).collect();
        world.models[self.caster.model].surfaces = 0..world.surfaces.len();
        Ok((world, level.files))
    }

    /// Writes it into a game folder, and returns the files. The prefab is the first.
    pub fn export(&self, game: &Path) -> Fallible<Vec<PathBuf>> {
        let map = Path::new(without_extension(&self.level.file.name))
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let caster = self.caster.source.to_string().replace("the model of ", "").replace(' ', "_");
        let prefab = (format!("maps/{map}_shadow_of_{caster}.map"), self.prefab().into_bytes());
        let files = [prefab].into_iter().chain(self.assets());
        let mut written: Vec<PathBuf> =
            files.map(|(name, bytes)| write_under(game, &name, &bytes)).collect::<Fallible<_>>()?;

        // q3map2 reads only listed scripts. With no list at all it reads every one, so none is started.
        let list = game.join(SHADER_LIST);
        if list.exists() || self.level.files.find(SHADER_LIST).is_some() {
            let old = if list.exists() { read_file(&list)?.bytes } else { Vec::new() };
            let name = self.script_name();
            if !listed_scripts(&old).contains(&script_key(&name)) {
                write_file(&list, |out| out.write_all(&with_lines(&old, [name])))?;
                written.push(list);
            }
        }
        Ok(written)
    }
}
