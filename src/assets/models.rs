//! The models that a map's `misc_model` entities place.

use std::sync::Arc;

use glam::{DAffine3, DVec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::files::Files;
use super::materials::Materials;
use crate::formats::map::{Keys, Map, ShaderId};
use crate::formats::model::{Model, ase, md3, obj};
use crate::formats::{name_key, without_extension};
use crate::geometry::rotation;
use crate::problem::{Code, EntityId, Fallible, Problem, Severity, Source};

/// One `misc_model`.
#[derive(Clone, Debug, PartialEq)]
pub struct Placed {
    pub entity: EntityId,
    pub model: Arc<Model>,
    pub world_from_model: DAffine3,
    /// For each part of each node, in order, after the entity's remaps.
    pub shaders: Vec<ShaderId>,
}

pub type Models = FxHashMap<String, Fallible<Arc<Model>>>;

fn users(map: &Map) -> impl Iterator<Item = (EntityId, &Keys, String)> {
    let users = map.numbered().filter(|(_, entity)| entity.keys.is("misc_model"));
    users.map(|(id, entity)| {
        (id, &entity.keys, entity.keys.get("model").unwrap_or_default().replace('\\', "/"))
    })
}

/// Reads each model that the map names, once.
pub fn load_models(map: &Map, files: &Files) -> Models {
    let paths: FxHashMap<String, String> = users(map).map(|(_, _, path)| (name_key(&path), path)).collect();
    paths.into_par_iter().map(|(key, path)| (key, load(&path, files).map(Arc::new))).collect()
}

fn load(path: &str, files: &Files) -> Fallible<Model> {
    let Some(found) = files.find(path) else {
        let problem = Problem::warning(Code::MissingAsset, format!("The model `{path}` is missing"));
        return Err(problem.fix("Check the `model` key, or add the game folder that has it.").into());
    };
    let (file, folder) = (found.read()?, path.rsplit_once('/').map_or("", |(folder, _)| folder));
    let model = match name_key(&path[without_extension(path).len()..]).as_str() {
        ".ase" => ase::parse(&file.bytes, folder),
        ".md3" => md3::parse(&file.bytes, folder),
        ".obj" => obj::parse(&file.bytes, folder, |name| {
            files.find(&format!("{folder}/{name}"))?.read_start(u64::MAX).ok()
        }),
        _ => {
            let problem = Problem::warning(
                Code::Unsupported,
                format!("The model `{path}` is left out: its format is not supported"),
            );
            return Err(problem.fix("Export it as ASE, MD3 or OBJ.").into());
        }
    };
    model.map_err(|problem| Problem { severity: Severity::Error, ..problem.in_file(&file) }.into())
}

pub fn place_models(
    map: &Map,
    mut models: Models,
    materials: &mut Materials,
    problems: &mut Vec<Problem>,
) -> Vec<Placed> {
    let mut placed = Vec::new();
    for (entity, keys, path) in users(map) {
        let key = name_key(&path);
        let Some(Ok(model)) = models.get(&key) else {
            // Only the first entity that uses a broken model reports it.
            let problem = models.remove(&key).and_then(Result::err);
            problems.extend(problem.map(|problem| problem.blame(Source::Entity(entity)).at(keys.origin())));
            continue;
        };
        let shaders = model
            .parts()
            .map(|(node, part)| materials.id(&remapped(keys, &part.shader), Source::Model { entity, node }))
            .collect();
        placed.push(Placed { entity, model: model.clone(), world_from_model: placement(keys), shaders });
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
