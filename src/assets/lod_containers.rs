//! A model's LOD containers, with the meshes that each level's names stand for.

use std::cmp::Ordering;

use glam::DVec3;
use rustc_hash::FxHashMap;

use crate::formats::lod::{Block, Element, Key, LodFile, loose_name};
use crate::formats::model::Model;
use crate::problem::{Code, Problem, Severity, TextFile};

/// A dummy's position is rounded to this many steps in a unit, which removes an exporter's noise.
const POSITION_STEPS: f64 = 1e4;
/// A problem quotes at most this many characters of its line.
const MAX_QUOTED_CHARS: usize = 200;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Container {
    pub name: String,
    /// The dummy. `None` for a dummy that only the `.lod` file has, which is at the model's origin.
    pub node: Option<usize>,
    pub at: DVec3,
    pub block: Block,
    /// For each of the block's levels, in the same order.
    pub members: Vec<Vec<Member>>,
    pub written_in: TextStart,
}

/// Where a container's text starts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TextStart {
    file: String,
    lines_before: u32,
}

/// The text that counts for a node: the model's, or that of a section in the `.lod` file.
struct NodeText<'a> {
    name: &'a str,
    node: Option<usize>,
    text: &'a str,
    start: TextStart,
}

/// A mesh that a level shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Member {
    pub node: usize,
    /// The index of the level's element that names the mesh, and that element's key.
    pub element: usize,
    pub key: Key,
}

/// A model's nodes, arranged for looking up.
pub struct NodeIndex<'a> {
    model: &'a Model,
    /// Each node's loose name and its index, in order.
    sorted: Vec<(String, usize)>,
    children: Vec<Vec<usize>>,
    roots: usize,
}

/// All of a model's containers. A bad container is left out, with a problem.
pub fn containers(
    model: &Model,
    file_name: &str,
    lod_file: Option<&TextFile>,
    problems: &mut Vec<Problem>,
) -> Vec<Container> {
    let names = NodeIndex::new(model);
    let mut texts = Vec::new();
    for (index, node) in model.nodes.iter().enumerate() {
        let start = TextStart { file: file_name.to_owned(), lines_before: 0 };
        texts.push(NodeText { name: &node.name, node: Some(index), text: &node.text, start });
    }
    let parsed;
    if let Some(file) = lod_file {
        parsed = LodFile::parse(&file.bytes).unwrap_or_else(|problem| {
            problems.push(problem.in_file(file));
            LodFile::default()
        });
        apply_sections(&parsed, file, &names, &mut texts, problems);
    }
    texts.into_iter().filter_map(|text| read_container(text, &names, problems)).collect()
}

/// Puts the sections of a `.lod` file in place of their nodes' texts, and adds those of new dummies.
fn apply_sections<'a>(
    parsed: &'a LodFile,
    file: &TextFile,
    names: &NodeIndex,
    texts: &mut Vec<NodeText<'a>>,
    problems: &mut Vec<Problem>,
) {
    let nodes = &names.model.nodes;
    let mut section_lines = FxHashMap::default();
    for (lines, section) in &parsed.sections {
        let line = lines.start as u32 + 1;
        let dummy = &section.node;
        let mut report = |problem: Problem| {
            problems.push(Problem { node: Some(dummy.clone()), ..problem }.on_line(line).in_file(file))
        };
        if let Some(first) = section_lines.insert(loose_name(dummy), line) {
            let message = format!("`{dummy}` has a section on line {first} already, which stands");
            report(Problem::warning(Code::LodDuplicate, message));
            continue;
        }
        let start = TextStart { file: file.name.clone(), lines_before: line };
        // Of several nodes with the name, one that has text is the likelier dummy.
        let node = names.matching(dummy, false).into_iter().min_by_key(|&node| nodes[node].text.is_empty());
        match node {
            Some(node) if section.is_outdated_by(&nodes[node].text) => {
                let message = format!(
                    "The text of `{dummy}` has changed in the model since this overrode it, so the model's is used"
                );
                let problem = Problem::warning(Code::LodOutdated, message);
                report(problem.fix("Delete this section, or save from the LOD workbench again."));
            }
            Some(node) => {
                texts[node].text = &section.text;
                texts[node].start = start;
            }
            None if section.is_new => {
                texts.push(NodeText { name: dummy, node: None, text: &section.text, start })
            }
            None => {
                let problem = Problem::warning(Code::LodMissing, format!("The model has no node `{dummy}`"));
                report(problem.fix("Use the dummy's name."));
            }
        }
    }
}

/// `None` if the text has no container, or one that cannot be parsed.
fn read_container(source: NodeText, names: &NodeIndex, problems: &mut Vec<Problem>) -> Option<Container> {
    let NodeText { name, node, text, start } = source;
    let block = Block::parse(text)?;
    let position = node.map_or(DVec3::ZERO, |node| names.model.nodes[node].model_from_node.translation);
    // Adding zero turns -0 into 0.
    let at = (position * POSITION_STEPS).round() / POSITION_STEPS + 0.0;
    let mut container =
        Container { name: name.to_owned(), node, at, written_in: start, ..Container::default() };
    let is_parsed = block.is_ok();
    let found = match block {
        Ok(block) => container.set_block(block, names),
        Err(problem) => {
            vec![problem.fix("Until it is mended, this container is left out and its meshes all show.")]
        }
    };
    let lines: Vec<&str> = text.split('\n').collect();
    for problem in found {
        let line = problem.line.and_then(|line| lines.get(line as usize - 1));
        let quote = line.map(|line| line.chars().take(MAX_QUOTED_CHARS).collect());
        problems.push(Problem { quote, ..container.place(problem) });
    }
    is_parsed.then_some(container)
}

impl<'a> NodeIndex<'a> {
    pub fn new(model: &'a Model) -> Self {
        let mut sorted: Vec<_> =
            model.nodes.iter().enumerate().map(|(index, node)| (loose_name(&node.name), index)).collect();
        sorted.sort();
        let mut children = vec![Vec::new(); model.nodes.len()];
        for (child, node) in model.nodes.iter().enumerate() {
            if let Some(parent) = node.parent {
                children[parent].push(child);
            }
        }
        Self {
            model,
            sorted,
            children,
            roots: model.nodes.iter().filter(|node| node.parent.is_none()).count(),
        }
    }

    /// The nodes that a name stands for. Letter case decides only between nodes that differ in nothing else.
    fn matching(&self, typed: &str, as_prefix: bool) -> Vec<usize> {
        let name = loose_name(typed);
        let from = &self.sorted[self.sorted.partition_point(|(candidate, _)| *candidate < name)..];
        let mut found: Vec<usize> = from
            .iter()
            .take_while(|(candidate, _)| *candidate == name || as_prefix && candidate.starts_with(&name))
            .map(|&(_, node)| node)
            .collect();
        let is_exact = |node: &usize| self.model.nodes[*node].name == typed;
        if !as_prefix && found.iter().any(is_exact) {
            found.retain(is_exact);
        }
        found
    }

    fn is_mesh(&self, node: usize) -> bool {
        !self.model.nodes[node].parts.is_empty()
    }

    /// The meshes at and below some nodes, each once.
    fn meshes_from(&self, mut waiting: Vec<usize>) -> Vec<usize> {
        let mut reached = std::collections::BTreeSet::new();
        while let Some(node) = waiting.pop() {
            if reached.insert(node) {
                waiting.extend(&self.children[node]);
            }
        }
        reached.into_iter().filter(|&node| self.is_mesh(node)).collect()
    }

    /// Whether an exporter added a node: a root over the whole scene, or a helper for a pivot.
    fn is_added_by_exporter(&self, node: usize) -> bool {
        let name = loose_name(&self.model.nodes[node].name).replace([' ', '_'], "");
        let is_only_root = self.model.nodes[node].parent.is_none() && self.roots == 1;
        let is_root = is_only_root || ["rootnode", "root", "sceneroot"].contains(&&*name);
        !self.is_mesh(node) && (is_root || name.contains("$assimpfbx$"))
    }

    /// A parent or child that keeps a node from being a container's dummy: which of the two it is, and its name.
    pub fn relative_of(&self, node: usize) -> Option<(&'static str, &str)> {
        let mut above =
            std::iter::successors(self.model.nodes[node].parent, |&parent| self.model.nodes[parent].parent);
        let parent =
            above.find(|&parent| !self.is_added_by_exporter(parent)).map(|parent| ("parent", parent));
        let (kind, other) = parent.or(self.children[node].first().map(|&child| ("child", child)))?;
        Some((kind, &self.model.nodes[other].name))
    }

    fn meshes(&self, Element { key, name, .. }: &Element) -> Result<Vec<usize>, Box<Problem>> {
        let prefix = name.strip_suffix('*').map(str::trim_end);
        if prefix.unwrap_or(name).contains('*') || prefix.is_some() && key.turns() {
            let rule = if key.turns() {
                format!("`{}` takes no `*`", key.name())
            } else {
                "a `*` can only end a name".into()
            };
            return Err(Problem::warning(Code::LodWildcard, format!("`{name}` is left out, since {rule}"))
                .fix("Name each one on a line of its own.")
                .into());
        }
        let nodes = self.matching(prefix.unwrap_or(name), prefix.is_some());
        let is_known = !nodes.is_empty();
        let meshes = if *key == Key::Mesh {
            nodes.into_iter().filter(|&node| self.is_mesh(node)).collect()
        } else {
            self.meshes_from(nodes)
        };
        let (message, fix) = match (meshes.is_empty(), is_known, key) {
            (false, ..) => return Ok(meshes),
            (_, false, _) => (
                format!("Nothing in the model matches `{name}`"),
                "Check the name. Everything named must be in the same file.",
            ),
            (_, _, Key::Mesh) => {
                (format!("`{name}` is not a mesh"), "For a dummy or a group, use `szHierarchy`.")
            }
            _ => (format!("There is no mesh in or under `{name}`"), "Link the meshes to it."),
        };
        Err(Problem::warning(Code::LodMissing, message).fix(fix).into())
    }
}

/// The meshes of each of a block's levels. A mesh that is named twice belongs to the element that names it first.
fn find_members(block: &Block, names: &NodeIndex, problems: &mut Vec<Problem>) -> Vec<Vec<Member>> {
    let mut first_use: FxHashMap<usize, &str> = FxHashMap::default();
    let mut members_by_level = Vec::new();
    for level in &block.levels {
        let mut members = Vec::new();
        for (index, element) in level.elements.iter().enumerate() {
            let meshes = match names.meshes(element) {
                Ok(meshes) => meshes,
                Err(problem) => {
                    problems.push(problem.on_line(element.line));
                    continue;
                }
            };
            let (repeated, new): (Vec<usize>, Vec<usize>) =
                meshes.into_iter().partition(|node| first_use.contains_key(node));
            for node in new {
                first_use.insert(node, &element.name);
                members.push(Member { node, element: index, key: element.key });
            }
            if let [node, others @ ..] = &repeated[..] {
                let more =
                    if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
                let message = format!(
                    "`{}` repeats `{}`{more}, and the first use, through `{}`, stands",
                    element.name, names.model.nodes[*node].name, first_use[node]
                );
                let problem = Problem::warning(Code::LodDuplicate, message);
                problems.push(problem.fix("A mesh can be in a container only once.").on_line(element.line));
            }
        }
        members_by_level.push(members);
    }
    members_by_level
}

impl Container {
    /// Looks up a block's names. The problems' lines are counted within the block's text.
    pub fn set_block(&mut self, block: Block, names: &NodeIndex) -> Vec<Problem> {
        let mut problems = Vec::new();
        self.members = find_members(&block, names, &mut problems);
        self.block = block;

        if let Some((kind, other)) = self.node.and_then(|node| names.relative_of(node)) {
            let problem = Problem::warning(
                Code::LodHierarchy,
                format!("It has a {kind}, `{other}`, and a container's dummy must stand alone"),
            );
            problems.push(problem.fix("Unlink it.").on_line(self.block.line));
        }
        self.check_ranges(&mut problems);
        problems
    }

    /// Notes the distances at which no level shows, or two do.
    fn check_ranges(&self, problems: &mut Vec<Problem>) {
        let mut reached = 0.0;
        for index in self.nearest_first() {
            let level = &self.block.levels[index];
            let mut note = |code, message: String| {
                let problem = Problem::new(Severity::Note, code, message);
                problems.push(problem.fix("If that is not meant, make the ranges meet.").on_line(level.line));
            };
            match level.start.total_cmp(&reached) {
                Ordering::Greater => {
                    note(Code::LodGap, format!("Nothing shows from {reached} to {}", level.start))
                }
                Ordering::Less => {
                    let end = level.end.min(reached);
                    note(Code::LodOverlap, format!("Two levels both show from {} to {end}", level.start));
                }
                Ordering::Equal => {}
            }
            reached = level.end.max(reached);
        }
    }

    /// Gives a problem in the container's text the dummy's name, and the file and line.
    pub fn place(&self, problem: Problem) -> Problem {
        Problem {
            message: format!("`{}`: {}", self.name, problem.message),
            node: Some(self.name.clone()),
            file: Some(self.written_in.file.clone()),
            line: problem.line.map(|line| line + self.written_in.lines_before),
            at: problem.at.or(Some(self.at)),
            ..problem
        }
    }

    /// The indices of the levels, the nearest first.
    pub fn nearest_first(&self) -> Vec<usize> {
        let levels = &self.block.levels;
        let mut order: Vec<usize> = (0..levels.len()).collect();
        order.sort_by(|&a, &b| {
            levels[a].start.total_cmp(&levels[b].start).then(levels[a].end.total_cmp(&levels[b].end))
        });
        order
    }

    /// The meshes that show at a distance, with the ranges multiplied by `scale`.
    pub fn shown_at(&self, distance: f64, scale: f64) -> impl Iterator<Item = &Member> {
        let levels = self.block.levels.iter().zip(&self.members);
        levels
            .filter(move |(level, _)| (level.start * scale..level.end * scale).contains(&distance.max(0.0)))
            .flat_map(|(_, members)| members)
    }

    /// The level that a `.bsp` gets.
    pub fn nearest_level(&self) -> &[Member] {
        self.nearest_first().first().map_or(&[], |&level| &self.members[level])
    }
}
