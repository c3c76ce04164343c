//! Changes to containers that are not saved yet, with undo.

use std::collections::BTreeMap;

use glam::DVec3;

use crate::assets::{Asset, Container, NodeIndex};
use crate::formats::lod::Block;
use crate::problem::Problem;
use crate::world::World;

/// By a model's path and a dummy's name, which both outlast a reload.
type Blocks = BTreeMap<(String, String), Block>;

#[derive(Default)]
pub struct Edits {
    blocks: Blocks,
    undone: Vec<Blocks>,
    earlier: Vec<Blocks>,
    /// By path, for each model that is changed: all its containers, and the changed ones' problems.
    applied: BTreeMap<String, (Vec<Container>, Vec<Problem>)>,
}

impl Edits {
    pub fn containers<'a>(&'a self, asset: &'a Asset) -> &'a [Container] {
        self.applied.get(&asset.path).map_or(&asset.containers, |(containers, _)| containers)
    }

    pub fn problems(&self, asset: &Asset) -> &[Problem] {
        self.applied.get(&asset.path).map_or(&[], |(_, problems)| problems)
    }

    pub fn unsaved<'a>(&'a self, asset: &'a Asset) -> impl Iterator<Item = &'a Container> {
        self.containers(asset)
            .iter()
            .filter(|own| self.blocks.contains_key(&(asset.path.clone(), own.name.clone())))
    }

    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    /// Starts a step that can be undone.
    pub fn begin(&mut self) {
        self.earlier.push(self.blocks.clone());
        self.undone.clear();
    }

    pub fn set(&mut self, world: &World, asset: &Asset, dummy: &str, block: Block) {
        self.blocks.insert((asset.path.clone(), dummy.into()), block);
        self.apply(world);
    }

    pub fn can_step(&self, back: bool) -> bool {
        !if back { &self.earlier } else { &self.undone }.is_empty()
    }

    /// Undoes, or redoes.
    pub fn step(&mut self, world: &World, back: bool) {
        let [from, to] =
            if back { [&mut self.earlier, &mut self.undone] } else { [&mut self.undone, &mut self.earlier] };
        to.extend(from.pop().map(|blocks| std::mem::replace(&mut self.blocks, blocks)));
        self.apply(world);
    }

    /// Lays the changes over a world's containers, and forgets those that are no changes any more.
    pub fn apply(&mut self, world: &World) {
        self.applied.clear();
        self.blocks.retain(|(path, name), block| {
            let Some(asset) = world.instances.iter().map(|own| &own.asset).find(|own| own.path == *path)
            else {
                return true;
            };
            let saved = asset.containers.iter().position(|own| own.name == *name);
            if saved.is_some_and(|saved| asset.containers[saved].block.to_string() == block.to_string()) {
                return false;
            }
            let (containers, problems) =
                self.applied.entry(path.clone()).or_insert_with(|| (asset.containers.clone(), Vec::new()));
            let place = saved.unwrap_or_else(|| {
                let node = asset.model.nodes.iter().position(|node| node.name == *name);
                let at = node.map_or(DVec3::ZERO, |node| asset.model.nodes[node].model_from_node.translation);
                containers.push(Container { name: name.clone(), node, at, ..Container::default() });
                containers.len() - 1
            });
            problems.extend(containers[place].set_block(block.clone(), &NodeIndex::new(&asset.model)));
            true
        });
    }
}
