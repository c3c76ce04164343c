//! Changes to containers that are not saved yet, with undo.

use std::collections::BTreeMap;

use glam::DVec3;

use crate::assets::{Container, ModelAsset, NodeIndex};
use crate::formats::lod::Block;
use crate::problem::Problem;
use crate::world::Geometry;

/// By a model's path and a dummy's name, which both outlast a reload.
type Blocks = BTreeMap<(String, String), Block>;

#[derive(Default)]
pub struct Edits {
    blocks: Blocks,
    undo_stack: Vec<Blocks>,
    redo_stack: Vec<Blocks>,
    /// By the model's path.
    edited_models: BTreeMap<String, EditedModel>,
}

struct EditedModel {
    /// All of the model's containers, with the edits applied.
    containers: Vec<Container>,
    /// Those of the edited containers only.
    problems: Vec<Problem>,
}

impl EditedModel {
    /// Adds a container if the dummy has none yet.
    fn set_block(&mut self, asset: &ModelAsset, dummy: &str, block: Block) {
        let index =
            self.containers.iter().position(|container| container.name == dummy).unwrap_or_else(|| {
                let node = asset.model.nodes.iter().position(|node| node.name == dummy);
                let at = node.map_or(DVec3::ZERO, |node| asset.model.nodes[node].model_from_node.translation);
                self.containers.push(Container { name: dummy.into(), node, at, ..Container::default() });
                self.containers.len() - 1
            });
        self.problems.extend(self.containers[index].set_block(block, &NodeIndex::new(&asset.model)));
    }
}

impl Edits {
    pub fn containers<'a>(&'a self, asset: &'a ModelAsset) -> &'a [Container] {
        self.edited_models.get(&asset.path).map_or(&asset.containers, |model| &model.containers)
    }

    pub fn problems(&self, asset: &ModelAsset) -> &[Problem] {
        self.edited_models.get(&asset.path).map_or(&[], |model| &model.problems)
    }

    pub fn unsaved<'a>(&'a self, asset: &'a ModelAsset) -> impl Iterator<Item = &'a Container> {
        let is_edited =
            |container: &&Container| self.blocks.contains_key(&(asset.path.clone(), container.name.clone()));
        self.containers(asset).iter().filter(is_edited)
    }

    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    /// One undo takes back all that is set from now until the next step begins.
    pub fn begin_step(&mut self) {
        self.undo_stack.push(self.blocks.clone());
        self.redo_stack.clear();
    }

    pub fn set(&mut self, geometry: &Geometry, asset: &ModelAsset, dummy: &str, block: Block) {
        self.blocks.insert((asset.path.clone(), dummy.into()), block);
        self.apply(geometry);
    }

    pub fn can_undo(&self) -> bool {
        !self.undo_stack.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.redo_stack.is_empty()
    }

    pub fn undo(&mut self, geometry: &Geometry) {
        if let Some(earlier) = self.undo_stack.pop() {
            self.redo_stack.push(std::mem::replace(&mut self.blocks, earlier));
            self.apply(geometry);
        }
    }

    pub fn redo(&mut self, geometry: &Geometry) {
        if let Some(later) = self.redo_stack.pop() {
            self.undo_stack.push(std::mem::replace(&mut self.blocks, later));
            self.apply(geometry);
        }
    }

    /// Lays the edits over a world's containers, and forgets those that now match what is saved. An edit to a
    /// model that the world lacks is kept, in case the model comes back.
    pub fn apply(&mut self, geometry: &Geometry) {
        let asset_at = |path: &str| {
            geometry.instances.iter().map(|instance| &instance.asset).find(|asset| asset.path == path)
        };
        self.blocks.retain(|(path, dummy), block| {
            !asset_at(path).is_some_and(|asset| is_saved(asset, dummy, block))
        });
        self.edited_models.clear();
        for ((path, dummy), block) in &self.blocks {
            let Some(asset) = asset_at(path) else { continue };
            let unedited = || EditedModel { containers: asset.containers.clone(), problems: Vec::new() };
            let model = self.edited_models.entry(path.clone()).or_insert_with(unedited);
            model.set_block(asset, dummy, block.clone());
        }
    }
}

fn is_saved(asset: &ModelAsset, dummy: &str, block: &Block) -> bool {
    let saved = asset.containers.iter().find(|container| container.name == dummy);
    saved.is_some_and(|container| container.block.to_string() == block.to_string())
}
