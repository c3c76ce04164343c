//! A model's LOD containers, with the meshes that each level's names stand for.

use glam::DVec3;
use rustc_hash::FxHashMap;

use crate::formats::lod::{Block, Element, Key, LodFile, loose_name};
use crate::formats::model::Model;
use crate::problem::{Code, Problem, Severity, TextFile};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Container {
    pub name: String,
    /// Its dummy. `None` for one that only the `.lod` file has, which is at the model's origin.
    pub node: Option<usize>,
    pub at: DVec3,
    pub block: Block,
    /// For each of the block's levels, in the same order.
    pub members: Vec<Vec<Member>>,
    /// The file that its text is in, and the lines there before it.
    pub written_in: (String, u32),
}

/// A mesh that a level shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Member {
    pub node: usize,
    /// The one of its level's elements that brought it in, and that one's key.
    pub element: usize,
    pub key: Key,
}

/// A model's nodes, arranged for looking up.
pub struct Names<'a> {
    model: &'a Model,
    /// Each node's loose name and its index, in order.
    sorted: Vec<(String, usize)>,
    children: Vec<Vec<usize>>,
    roots: usize,
}

/// All of a model's containers. One that is bad is left out, with a problem.
pub fn containers(
    model: &Model,
    name: &str,
    beside: Option<&TextFile>,
    problems: &mut Vec<Problem>,
) -> Vec<Container> {
    let names = Names::new(model);
    // By dummy: its name, its node, its text and where that is.
    let own = model
        .nodes
        .iter()
        .enumerate()
        .map(|(node, own)| (&own.name, Some(node), &own.text, (name.to_owned(), 0)));
    let mut texts: Vec<_> = own.collect();
    let parsed = beside.and_then(|file| {
        Some((
            file,
            LodFile::parse(&file.bytes).map_err(|problem| problems.push(problem.in_file(file))).ok()?,
        ))
    });
    let mut seen = FxHashMap::default();
    for (file, (lines, section)) in
        parsed.iter().flat_map(|(file, own)| own.sections.iter().map(move |section| (file, section)))
    {
        let (line, dummy) = (lines.start as u32 + 1, &section.node);
        let mut report = |problem: Problem| {
            problems.push(Problem { node: Some(dummy.clone()), ..problem }.on_line(line).in_file(file))
        };
        let node =
            names.matching(dummy, false).into_iter().min_by_key(|&node| model.nodes[node].text.is_empty());
        let text = (dummy, node, &section.text, (file.name.clone(), line));
        match (node, seen.insert(loose_name(dummy), line)) {
            (_, Some(first)) => report(Problem::warning(Code::LodDuplicate, format!("`{dummy}` has a section on line {first} already, which stands"))),
            (Some(node), _) if section.is_outdated_by(&model.nodes[node].text) => report(
                Problem::warning(Code::LodOutdated, format!("The text of `{dummy}` has changed in the model since this overrode it, so the model's is used"))
                    .fix("Delete this section, or save from the LOD workbench again."),
            ),
            (Some(node), _) => texts[node] = (&model.nodes[node].name, text.1, text.2, text.3),
            (None, _) if section.is_new => texts.push(text),
            (None, _) => report(Problem::warning(Code::LodMissing, format!("The model has no node `{dummy}`")).fix("Use the dummy's name.")),
        }
    }

    let found = texts.into_iter().filter_map(|(name, node, text, written_in)| {
        let at = node.map_or(DVec3::ZERO, |node| {
            (model.nodes[node].model_from_node.translation * 1e4).round() / 1e4 + 0.0
        });
        let mut container = Container { name: name.clone(), node, at, written_in, ..Container::default() };
        let (is_sound, faults) = match Block::parse(text)? {
            Ok(block) => (true, container.set_block(block, &names)),
            Err(problem) => (
                false,
                vec![problem.fix("Until it is mended, this container is left out and its meshes all show.")],
            ),
        };
        let lines: Vec<&str> = text.split('\n').collect();
        problems.extend(faults.into_iter().map(|problem| {
            let quote = problem
                .line
                .and_then(|line| lines.get(line as usize - 1))
                .map(|line| line.chars().take(200).collect());
            Problem { quote, ..container.place(problem) }
        }));
        is_sound.then_some(container)
    });
    found.collect()
}

impl<'a> Names<'a> {
    pub fn new(model: &'a Model) -> Self {
        let mut sorted: Vec<_> =
            model.nodes.iter().enumerate().map(|(node, own)| (loose_name(&own.name), node)).collect();
        sorted.sort();
        let mut children = vec![Vec::new(); model.nodes.len()];
        for (child, parent) in
            model.nodes.iter().enumerate().filter_map(|(child, own)| Some((child, own.parent?)))
        {
            children[parent].push(child);
        }
        Self {
            model,
            sorted,
            children,
            roots: model.nodes.iter().filter(|node| node.parent.is_none()).count(),
        }
    }

    /// Letter case decides only between nodes that differ in nothing else.
    fn matching(&self, typed: &str, as_prefix: bool) -> Vec<usize> {
        let name = loose_name(typed);
        let from = &self.sorted[self.sorted.partition_point(|(own, _)| *own < name)..];
        let mut found: Vec<usize> = from
            .iter()
            .take_while(|(own, _)| *own == name || as_prefix && own.starts_with(&name))
            .map(|own| own.1)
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
            waiting.extend(if reached.insert(node) { &self.children[node][..] } else { &[] });
        }
        reached.into_iter().filter(|&node| self.is_mesh(node)).collect()
    }

    /// Whether an exporter added it: a root over the whole scene, or a helper for a pivot.
    fn is_exporter_s(&self, node: usize) -> bool {
        let (own, name) =
            (&self.model.nodes[node], loose_name(&self.model.nodes[node].name).replace([' ', '_'], ""));
        let is_root =
            ["rootnode", "root", "sceneroot"].contains(&&*name) || own.parent.is_none() && self.roots == 1;
        !self.is_mesh(node) && (is_root || name.contains("$assimpfbx$"))
    }

    /// What keeps a node from being a container's dummy, if anything does.
    pub fn relative_of(&self, node: usize) -> Option<(&'static str, &str)> {
        let mut above =
            std::iter::successors(self.model.nodes[node].parent, |&parent| self.model.nodes[parent].parent);
        let parent = above.find(|&parent| !self.is_exporter_s(parent)).map(|parent| ("parent", parent));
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

impl Container {
    /// Looks a block's names up. The problems' lines are those of its own text.
    pub fn set_block(&mut self, block: Block, names: &Names) -> Vec<Problem> {
        let (mut problems, mut first_use) = (Vec::new(), FxHashMap::default());
        let mut members = |(element, own): (usize, &Element)| {
            let found = names
                .meshes(own)
                .map_err(|problem| problems.push(problem.on_line(own.line)))
                .unwrap_or_default();
            let (repeated, new): (Vec<usize>, Vec<usize>) =
                found.into_iter().partition(|node| first_use.contains_key(node));
            first_use.extend(new.iter().map(|&node| (node, own.name.clone())));
            if let Some(node) = repeated.first() {
                let more = if repeated.len() > 1 {
                    format!(" and {} more", repeated.len() - 1)
                } else {
                    String::new()
                };
                let message = format!(
                    "`{}` repeats `{}`{more}, and the first use, through `{}`, stands",
                    own.name, names.model.nodes[*node].name, first_use[node]
                );
                problems.push(
                    Problem::warning(Code::LodDuplicate, message)
                        .fix("A mesh can be in a container only once.")
                        .on_line(own.line),
                );
            }
            new.into_iter().map(move |node| Member { node, element, key: own.key }).collect::<Vec<_>>()
        };
        self.members = block
            .levels
            .iter()
            .map(|level| level.elements.iter().enumerate().flat_map(&mut members).collect())
            .collect();
        self.block = block;

        if let Some((kind, other)) = self.node.and_then(|node| names.relative_of(node)) {
            let problem = Problem::warning(
                Code::LodHierarchy,
                format!("It has a {kind}, `{other}`, and a container's dummy must stand alone"),
            );
            problems.push(problem.fix("Unlink it.").on_line(self.block.line));
        }
        let mut reached = 0.0;
        for level in self.nearest_first().into_iter().map(|level| &self.block.levels[level]) {
            let problem = match level.start.total_cmp(&reached) {
                std::cmp::Ordering::Greater => {
                    Some((Code::LodGap, format!("Nothing shows from {reached} to {}", level.start)))
                }
                std::cmp::Ordering::Less => Some((
                    Code::LodOverlap,
                    format!("Two levels both show from {} to {}", level.start, level.end.min(reached)),
                )),
                std::cmp::Ordering::Equal => None,
            };
            problems.extend(problem.map(|(code, message)| {
                Problem::new(Severity::Note, code, message)
                    .fix("If that is not meant, make the ranges meet.")
                    .on_line(level.line)
            }));
            reached = level.end.max(reached);
        }
        problems
    }

    /// Gives a problem in its text the dummy's name, and the file and line.
    pub fn place(&self, problem: Problem) -> Problem {
        Problem {
            message: format!("`{}`: {}", self.name, problem.message),
            node: Some(self.name.clone()),
            file: Some(self.written_in.0.clone()),
            line: problem.line.map(|line| line + self.written_in.1),
            at: problem.at.or(Some(self.at)),
            ..problem
        }
    }

    /// The indices of its levels.
    pub fn nearest_first(&self) -> Vec<usize> {
        let (levels, mut order) = (&self.block.levels, (0..self.block.levels.len()).collect::<Vec<_>>());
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
