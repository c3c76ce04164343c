//! The models that a map's `misc_model` entities place.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::files::{Files, Found};
use super::images::{extension_of, find_image, flat_image};
use super::keys::ModelKeys;
use super::lod_containers::{Container, containers};
use super::materials::{Material, Materials};
use crate::formats::lod::LodFile;
use crate::formats::map::ShaderId;
#[cfg(feature = "fbx")]
use crate::formats::model::fbx;
use crate::formats::model::{Model, ModelFolder, ase, gltf, md3, obj};
use crate::formats::{name_key, without_extension};
use crate::problem::{Code, EntityId, Fallible, Problem, Severity, Source, TextFile};

/// A model's file, and the LOD containers in it or beside it.
#[derive(Debug, PartialEq)]
pub struct ModelAsset {
    /// Its path in the game.
    pub path: String,
    /// Where its `.lod` file is or would be, unless it is packed.
    lod_on_disk: Option<PathBuf>,
    pub model: Model,
    pub lod_file: Option<TextFile>,
    pub containers: Vec<Container>,
    /// By node: whether a `.bsp` gets it, as it is in a nearest level or in no container.
    pub is_baked: Vec<bool>,
}

impl ModelAsset {
    /// Where its `.lod` file is saved. That of a packed model goes in the `game` folder.
    pub fn lod_path(&self, game: Option<&Path>) -> Option<PathBuf> {
        let within =
            || Some(game?.join(self.path.trim_start_matches('/')).with_extension(LodFile::EXTENSION));
        self.lod_on_disk.clone().or_else(within)
    }
}

/// One `misc_model`.
#[derive(Clone, Debug, PartialEq)]
pub struct PlacedModel {
    pub entity: EntityId,
    pub keys: ModelKeys,
    pub asset: Arc<ModelAsset>,
    /// For each part of each node, in order, after the entity's remaps.
    pub shaders: Vec<ShaderId>,
}

pub(super) struct LoadedModel {
    /// `None` if it cannot be read.
    asset: Option<Arc<ModelAsset>>,
    problems: Vec<Problem>,
}

/// Reads each model that the map names, once. They are keyed by path.
pub(super) fn load_models(users: &[(EntityId, ModelKeys)], files: &Files) -> FxHashMap<String, LoadedModel> {
    let paths: FxHashMap<String, &str> =
        users.iter().map(|(_, keys)| (name_key(&keys.path), &*keys.path)).collect();
    let load = |(key, path): (String, &str)| {
        let mut loaded = LoadedModel { asset: None, problems: Vec::new() };
        match load_asset(path, files, &mut loaded.problems) {
            Ok(asset) => loaded.asset = Some(asset.into()),
            Err(problem) => loaded.problems.push(*problem),
        }
        (key, loaded)
    };
    paths.into_par_iter().map(load).collect()
}

fn load_asset(path: &str, files: &Files, problems: &mut Vec<Problem>) -> Fallible<ModelAsset> {
    let Some(found) = files.find(path) else {
        let problem =
            Problem::warning(Code::MissingAsset, format!("The model `{path}` is missing")).about(path);
        return Err(problem.fix("Check the `model` key, or add the game folder that has it.").into());
    };
    let file = found.read()?;
    let model = parse_model(path, &file, files)?;

    let lod_names = [without_extension(path), path].map(|stem| format!("{stem}.{}", LodFile::EXTENSION));
    let lod_found = lod_names.iter().find_map(|name| files.find(name));
    let lod_on_disk = match (&lod_found, found) {
        (Some(Found::Loose(_, lod)), _) => Some(lod.clone()),
        (_, Found::Loose(_, model)) => Some(model.with_extension(LodFile::EXTENSION)),
        _ => None,
    };
    let lod_file = lod_found.map(|found| found.read()).transpose().unwrap_or_else(|problem| {
        problems.push(*problem);
        None
    });
    let containers = containers(&model, &file.name, lod_file.as_ref(), problems);
    let is_baked = baked_nodes(&model, &containers);
    Ok(ModelAsset { path: path.into(), lod_on_disk, model, lod_file, containers, is_baked })
}

fn parse_model(path: &str, file: &TextFile, files: &Files) -> Fallible<Model> {
    let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
    let place = ModelFolder { path: folder, read: &|name| files.find(name)?.read_start(u64::MAX).ok() };
    let extension = &path[without_extension(path).len()..];
    let model = match name_key(extension).as_str() {
        ".ase" => ase::parse(&file.bytes, folder),
        ".md3" => md3::parse(&file.bytes, folder),
        ".obj" => obj::parse(&file.bytes, &place),
        #[cfg(feature = "fbx")]
        ".fbx" => fbx::parse(&file.bytes, &place),
        #[cfg(not(feature = "fbx"))]
        ".fbx" => {
            let message = format!("The model `{path}` is left out: this build does not read FBX");
            let problem = Problem::warning(Code::Unsupported, message).about(path);
            return Err(problem
                .fix("Export it as glTF, or build Portalscope with the `fbx` feature.")
                .into());
        }
        ".gltf" | ".glb" => gltf::parse(&file.bytes, &place),
        _ => {
            let message = format!("The model `{path}` is left out: its format is not supported");
            let problem = Problem::warning(Code::Unsupported, message).about(path);
            return Err(problem.fix("Export it as ASE, MD3, OBJ, FBX or glTF.").into());
        }
    };
    model.map_err(|problem| Problem { severity: Severity::Error, ..problem.in_file(file) }.into())
}

fn baked_nodes(model: &Model, containers: &[Container]) -> Vec<bool> {
    let mut is_baked = vec![true; model.nodes.len()];
    for member in containers.iter().flat_map(|container| container.members.iter().flatten()) {
        is_baked[member.node] = false;
    }
    for member in containers.iter().flat_map(Container::nearest_level) {
        is_baked[member.node] = true;
    }
    is_baked
}

pub(super) fn place_models(
    users: Vec<(EntityId, ModelKeys)>,
    mut models: FxHashMap<String, LoadedModel>,
    materials: &mut Materials,
    problems: &mut Vec<Problem>,
) -> Vec<PlacedModel> {
    let mut placed = Vec::new();
    for (entity, keys) in users {
        let Some(loaded) = models.get_mut(&name_key(&keys.path)) else { continue };
        // Only the first entity that uses a model reports its problems.
        for problem in loaded.problems.drain(..) {
            let at = keys.world_from_model.transform_point3(problem.at.unwrap_or_default());
            problems.push(problem.blame(Source::Entity(entity)).at(at));
        }
        let Some(asset) = loaded.asset.clone() else { continue };
        let parts = asset.model.parts();
        let shaders = parts
            .map(|(node, part)| materials.id(keys.remapped(&part.shader), Source::Model { entity, node }));
        let shaders = shaders.collect();
        placed.push(PlacedModel { entity, keys, asset, shaders });
    }
    placed
}

/// Gives the materials that the game has nothing for the look that their models' files have.
pub(super) fn add_embedded_looks(
    placed: &[PlacedModel],
    materials: &mut [Material],
    files: &mut Files,
    is_lone_model: bool,
) {
    let mut images = Vec::new();
    let mut seen = FxHashSet::default();
    for ((_, part), &shader) in
        placed.iter().flat_map(|placed| placed.asset.model.parts().zip(&placed.shaders))
    {
        let material = &mut materials[shader.0 as usize];
        if !seen.insert(shader) || material.defined_at.is_some() {
            continue;
        }
        if is_lone_model {
            material.draw_as(&part.look);
        }
        if find_image(files, &material.name).is_some() {
            continue;
        }
        let packed_image = part.look.image.as_ref().map(|image| image.to_vec());
        if let Some(image) = packed_image.or_else(|| part.look.color.map(flat_image)) {
            images.push((format!("{}.{}", material.name, extension_of(&image)), image));
        }
    }
    let embedded = Files::embedded(images, &files.game);
    files.fall_back_on(embedded);
}
