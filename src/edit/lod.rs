//! Changes to a LOD container, and to the `.lod` file beside its model.

use crate::assets::{Container, ModelAsset};
use crate::formats::lod::{Block, Element, Key, LodFile, LodLevel, Section, loose_name};
use crate::formats::model::Model;
use crate::problem::{Code, Fallible, Problem, TextFile};

/// A first level ends at this many times the model's diagonal, where the model is small on the screen.
const FIRST_LEVEL_DIAGONALS: f64 = 8.0;
/// A first level ends no further away than this, in the model's units, however large the model is.
const MAX_FIRST_LEVEL_END: f64 = 1e6;

/// A model's `.lod` file with some containers written into it. Its other sections are left alone.
pub fn with_containers<'a>(
    old: Option<&TextFile>,
    asset: &ModelAsset,
    containers: impl IntoIterator<Item = &'a Container>,
) -> Fallible<Vec<u8>> {
    let mut bytes = old.map(|file| file.bytes.clone()).unwrap_or_default();
    for Container { name, node, block, .. } in containers {
        let mut others = asset.containers.iter().filter(|other| other.node != *node);
        if others.any(|other| loose_name(&other.name) == loose_name(name)) {
            let message =
                format!("Two dummies are called `{name}`, so a .lod file cannot tell them apart. Rename one");
            return Err(Problem::error(Code::LodDuplicate, message).into());
        }
        let file = LodFile::parse(&bytes)
            .map_err(|problem| old.map_or(*problem.clone(), |file| problem.in_file(file)))?;
        let overrides = Some(node.map(|node| asset.model.nodes[node].text.clone()).unwrap_or_default());
        bytes = file.with(&Section {
            node: name.clone(),
            text: block.to_string(),
            overrides,
            is_new: node.is_none(),
        });
    }
    Ok(bytes)
}

/// The block with a mesh put in another level, or in none. A group that turns moves as one.
pub fn with_mesh_moved(container: &Container, model: &Model, node: usize, to: Option<usize>) -> Block {
    let mut block = container.block.clone();
    let named = |node: usize| Element { key: Key::Mesh, name: model.nodes[node].name.clone(), line: 0 };
    let mut moved = named(node);
    let mut levels = container.members.iter().enumerate();
    let found =
        levels.find_map(|(level, members)| Some((level, members.iter().find(|member| member.node == node)?)));
    if let Some((from, member)) = found {
        // A wildcard or a hierarchy is spelled out, so that the rest of it stays.
        let rest = container.members[from]
            .iter()
            .filter(|other| other.element == member.element && other.node != node && !other.key.turns());
        let old = block.levels[from]
            .elements
            .splice(member.element..=member.element, rest.map(|other| named(other.node)))
            .next();
        moved = old.filter(|old| old.key.turns()).unwrap_or(moved);
    }
    if let Some(to) = to {
        block.levels[to].elements.push(moved);
    }
    block
}

/// The block with an empty level after its last.
pub fn with_level_added(block: &Block, model: &Model) -> Block {
    let start = block.levels.iter().map(|level| level.end).fold(0.0, f64::max);
    let end = if start > 0.0 {
        start * 2.0
    } else {
        (model.bounds().size().length() * FIRST_LEVEL_DIAGONALS).ceil().clamp(1.0, MAX_FIRST_LEVEL_END)
    };
    let mut block = block.clone();
    block.levels.push(LodLevel { start, end, ..LodLevel::default() });
    block
}
