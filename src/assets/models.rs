//! The models that a map's `misc_model` entities place.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{DAffine3, DVec3};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::files::{Files, Found};
use super::images::{extension_of, find_image, flat_image};
use super::lod_containers::{Container, containers};
use super::materials::{Material, Materials};
use crate::formats::lod::LodFile;
use crate::formats::map::{Keys, Map, ShaderId};
#[cfg(feature = "fbx")]
use crate::formats::model::fbx;
use crate::formats::model::{Model, ModelFolder, Part, ase, gltf, md3, obj};
use crate::formats::{name_key, without_extension};
use crate::geometry::rotation;
use crate::problem::{Code, EntityId, Fallible, Problem, Severity, Source, TextFile};

/// A model's file, and the containers in it or beside it.
#[derive(Debug)]
pub struct Asset {
    /// Its path in the game.
    pub path: String,
    /// Where its `.lod` file is or would be, unless it is packed.
    lod_on_disk: Option<PathBuf>,
    pub model: Model,
    /// Its `.lod` file.
    pub beside: Option<TextFile>,
    pub containers: Vec<Container>,
    /// By node: whether a `.bsp` gets it, as it is in a nearest level or in no container.
    pub is_baked: Vec<bool>,
}

impl Asset {
    /// Where its `.lod` file is saved. That of a packed model goes in the `game` folder.
    pub fn lod_path(&self, game: Option<&Path>) -> Option<PathBuf> {
        let within =
            || Some(game?.join(self.path.trim_start_matches('/')).with_extension(LodFile::EXTENSION));
        self.lod_on_disk.clone().or_else(within)
    }
}

/// One `misc_model`.
#[derive(Clone, Debug)]
pub struct Placed {
    pub entity: EntityId,
    pub asset: Arc<Asset>,
    pub world_from_model: DAffine3,
    /// For each part of each node, in order, after the entity's remaps.
    pub shaders: Vec<ShaderId>,
}

/// By path: each model if it can be read, and its problems.
pub type Models = FxHashMap<String, (Option<Arc<Asset>>, Vec<Problem>)>;

fn users(map: &Map) -> impl Iterator<Item = (EntityId, &Keys, String)> {
    let users = map.numbered().filter(|(_, entity)| entity.keys.is("misc_model"));
    users.map(|(id, entity)| {
        (id, &entity.keys, entity.keys.get("model").unwrap_or_default().replace('\\', "/"))
    })
}

/// Reads each model that the map names, once.
pub fn load_models(map: &Map, files: &Files) -> Models {
    let paths: FxHashMap<String, String> = users(map).map(|(_, _, path)| (name_key(&path), path)).collect();
    let read = |(key, path): (String, String)| {
        let mut problems = Vec::new();
        let asset = load(&path, files, &mut problems).map_err(|problem| problems.push(*problem)).ok();
        (key, (asset.map(Arc::new), problems))
    };
    paths.into_par_iter().map(read).collect()
}

fn load(path: &str, files: &Files, problems: &mut Vec<Problem>) -> Fallible<Asset> {
    let Some(found) = files.find(path) else {
        let problem = Problem::warning(Code::MissingAsset, format!("The model `{path}` is missing"));
        return Err(problem.fix("Check the `model` key, or add the game folder that has it.").into());
    };
    let (file, folder) = (found.read()?, path.rsplit_once('/').map_or("", |(folder, _)| folder));
    let place = ModelFolder { path: folder, read: &|name| files.find(name)?.read_start(u64::MAX).ok() };
    let model = match name_key(&path[without_extension(path).len()..]).as_str() {
        ".ase" => ase::parse(&file.bytes, folder),
        ".md3" => md3::parse(&file.bytes, folder),
        ".obj" => obj::parse(&file.bytes, &place),
        #[cfg(feature = "fbx")]
        ".fbx" => fbx::parse(&file.bytes, &place),
        #[cfg(not(feature = "fbx"))]
        ".fbx" => {
            let message = format!("The model `{path}` is left out: this build does not read FBX");
            let problem = Problem::warning(Code::Unsupported, message);
            return Err(problem
                .fix("Export it as glTF, or build Portalscope with the `fbx` feature.")
                .into());
        }
        ".gltf" | ".glb" => gltf::parse(&file.bytes, &place),
        _ => {
            let message = format!("The model `{path}` is left out: its format is not supported");
            return Err(Problem::warning(Code::Unsupported, message)
                .fix("Export it as ASE, MD3, OBJ, FBX or glTF.")
                .into());
        }
    };
    let model = model.map_err(|problem| Problem { severity: Severity::Error, ..problem.in_file(&file) })?;

    let names = [without_extension(path), path].map(|stem| format!("{stem}.{}", LodFile::EXTENSION));
    let beside = names.iter().find_map(|name| files.find(name));
    let lod_on_disk = match (&beside, found) {
        (Some(Found::Loose(own)), _) => Some(own.clone()),
        (_, Found::Loose(model)) => Some(model.with_extension(LodFile::EXTENSION)),
        _ => None,
    };
    let beside = beside.and_then(|own| own.read().map_err(|problem| problems.push(*problem)).ok());
    let containers = containers(&model, &file.name, beside.as_ref(), problems);
    let mut is_baked = vec![true; model.nodes.len()];
    containers
        .iter()
        .flat_map(|own| own.members.iter().flatten())
        .for_each(|member| is_baked[member.node] = false);
    containers.iter().flat_map(Container::nearest_level).for_each(|member| is_baked[member.node] = true);
    Ok(Asset { path: path.into(), lod_on_disk, model, beside, containers, is_baked })
}

pub fn place_models(
    map: &Map,
    mut models: Models,
    materials: &mut Materials,
    problems: &mut Vec<Problem>,
) -> Vec<Placed> {
    let mut placed = Vec::new();
    for (entity, keys, path) in users(map) {
        let Some((asset, faults)) = models.get_mut(&name_key(&path)) else { continue };
        let world_from_model = placement(keys);
        // Only the first entity that uses a model reports its problems.
        problems.extend(faults.drain(..).map(|problem| {
            let at = world_from_model.transform_point3(problem.at.unwrap_or_default());
            problem.blame(Source::Entity(entity)).at(at)
        }));
        let Some(asset) = asset.clone() else { continue };
        let shaders = asset
            .model
            .parts()
            .map(|(node, part)| materials.id(&remapped(keys, &part.shader), Source::Model { entity, node }));
        placed.push(Placed { entity, shaders: shaders.collect(), asset, world_from_model });
    }
    placed
}

fn placement(keys: &Keys) -> DAffine3 {
    let uniform = keys.number("modelscale").filter(|&scale| scale != 0.0).unwrap_or(1.0);
    let scale = keys.vector("modelscale_vec").unwrap_or(DVec3::splat(uniform));
    DAffine3::from_scale_rotation_translation(scale, rotation(keys.angles()), keys.origin())
}

/// `_remap…` keys hold `from;to`. A match on the end of the name beats `*`.
fn remapped(keys: &Keys, shader: &str) -> String {
    let remaps =
        keys.iter().filter(|(key, _)| name_key(key).starts_with("_remap")).filter_map(|(_, value)| {
            let (from, to) = value.split_once(';')?;
            let from = name_key(without_extension(from.trim()));
            (from == "*" || name_key(shader).ends_with(&from))
                .then(|| (from != "*", without_extension(to.trim()).replace('\\', "/")))
        });
    remaps.max_by_key(|(by_name, _)| *by_name).map_or_else(|| shader.to_owned(), |(_, to)| to)
}

/// Gives the materials that the game has nothing for the look that their models' files have.
pub fn add_own_looks(placed: &[Placed], materials: &mut [Material], files: &mut Files, is_alone: bool) {
    let (mut images, mut seen) = (Vec::new(), FxHashSet::default());
    let parts = placed.iter().flat_map(|own| own.asset.model.parts().zip(&own.shaders));
    for ((_, Part { look, .. }), shader) in parts.filter(|(_, shader)| seen.insert(**shader)) {
        let material = &mut materials[shader.0 as usize];
        if material.defined_at.is_some() {
            continue;
        }
        if is_alone {
            material.draw_as(look);
        }
        if find_image(files, &material.name).is_none() {
            let image = look.image.as_ref().map(|image| image.to_vec()).or(look.color.map(flat_image));
            images.extend(image.map(|image| (format!("{}.{}", material.name, extension_of(&image)), image)));
        }
    }
    files.fall_back_on(Files::in_memory(images));
}
