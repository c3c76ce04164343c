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
use crate::formats::model::{self, Model, Skin};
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

/// What decides the meshes and shaders that are read for an entity.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Variant {
    path: String,
    frame: u32,
    skin: Option<String>,
}

impl Variant {
    fn of(keys: &ModelKeys) -> Self {
        Self { path: name_key(&keys.path), frame: keys.frame, skin: keys.skin.as_deref().map(name_key) }
    }
}

/// Reads each model that the map names, once for each frame and skin.
pub(super) fn load_models(users: &[(EntityId, ModelKeys)], files: &Files) -> FxHashMap<Variant, LoadedModel> {
    let variants: FxHashMap<Variant, &ModelKeys> =
        users.iter().map(|(_, keys)| (Variant::of(keys), keys)).collect();
    let load = |(variant, keys): (Variant, &ModelKeys)| {
        let mut loaded = LoadedModel { asset: None, problems: Vec::new() };
        match load_asset(keys, files, &mut loaded.problems) {
            Ok(asset) => loaded.asset = Some(asset.into()),
            Err(problem) => loaded.problems.push(*problem),
        }
        (variant, loaded)
    };
    variants.into_par_iter().map(load).collect()
}

fn load_asset(keys: &ModelKeys, files: &Files, problems: &mut Vec<Problem>) -> Fallible<ModelAsset> {
    let path = keys.path.as_str();
    let Some(found) = files.find(path) else {
        let problem =
            Problem::warning(Code::MissingAsset, format!("The model `{path}` is missing")).about(path);
        return Err(problem.fix("Check the `model` key, or add the game folder that has it.").into());
    };
    let file = found.read()?;
    let read = |name: &str| files.find(name)?.read_start(u64::MAX).ok();
    let mut model =
        model::parse(path, &file.bytes, keys.frame, &read).map_err(|problem| match problem.code {
            Code::Unsupported => *problem,
            _ => Problem { severity: Severity::Error, ..problem.in_file(&file) },
        })?;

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
    if let Some(skin) = &keys.skin {
        problems.extend(apply_skin(&mut model, &Skin::path(path, skin), files).err().map(|problem| *problem));
    }
    Ok(ModelAsset { path: path.into(), lod_on_disk, model, lod_file, containers, is_baked })
}

fn apply_skin(model: &mut Model, path: &str, files: &Files) -> Fallible<()> {
    let warning = |message: String| Problem::warning(Code::MissingAsset, message).about(path);
    let Some(found) = files.find(path) else {
        let problem = warning(format!("The skin `{path}` is missing"));
        return Err(problem.fix("Check the `_skin` key, or add the game folder that has it.").into());
    };
    Skin::parse(&found.read()?.bytes).apply_by_shader(model);
    if model.parts().next().is_none() {
        let problem =
            warning(format!("The skin `{path}` names none of its model's shaders, so the model is left out"));
        return Err(problem
            .fix("Start each line with a shader of the model, and not with a surface's name.")
            .into());
    }
    Ok(())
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
    mut models: FxHashMap<Variant, LoadedModel>,
    materials: &mut Materials,
    problems: &mut Vec<Problem>,
) -> Vec<PlacedModel> {
    let mut placed = Vec::new();
    for (entity, keys) in users {
        let Some(loaded) = models.get_mut(&Variant::of(&keys)) else { continue };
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
