//! A map together with everything that compiling it needs.

use std::sync::Arc;

use rayon::prelude::*;

use super::bsp_input::{BspInput, brush_entities};
use super::engine_faults::engine_faults;
use super::files::Files;
use super::keys::{GameKeys, LightKeys, MapKeys};
use super::layers::drop_omitted_layers;
use super::materials::{Material, Materials};
use super::models::{add_embedded_looks, load_models, place_models};
use super::scripts::Scripts;
use super::unsupported::Unsupported;
use crate::formats::bsp::Bsp;
use crate::formats::intended::Intended;
use crate::formats::map::{Changes, Entity, Hint, Map, Parsed, ShaderId};
use crate::game::{Class, Game};
use crate::problem::{EntityId, Fallible, Problem, Source, SourceLines, TextFile};

/// What was opened.
#[derive(Clone)]
pub enum LevelKind {
    Source,
    Compiled(Arc<Bsp>),
    /// The model is entity 1 of an empty map.
    Model,
}

#[derive(Clone)]
pub struct Level {
    pub file: Arc<TextFile>,
    pub kind: LevelKind,
    /// As it was written. For a compiled map, only the entities.
    pub map: Arc<Map>,
    pub lines: Arc<SourceLines>,
    /// How `map` differs from what is in the file.
    pub changes: Changes,

    /// By [`EntityId`].
    pub entities: Arc<[GameKeys]>,
    pub bsp_input: Arc<BspInput>,
    pub light_keys: Arc<LightKeys>,
    /// Whether light entities stay in the `.bsp`.
    pub keeps_lights: bool,
    /// Those of [`Hint::SHADERS`], which are always among the materials.
    hint_shaders: [ShaderId; 2],

    /// Where images are read from.
    pub files: Arc<Files>,
    /// The problems that the mapper has said are no mistake.
    pub intended: Intended,
    pub problems: Vec<Problem>,
    /// By [`ShaderId`]: what would go wrong if the engine loaded that shader.
    pub engine_faults: Arc<[Vec<Problem>]>,
}

impl Level {
    /// Parses a file while the game's files are opened, and then looks up all that it names.
    pub(super) fn new(
        file: TextFile,
        parse: impl FnOnce(&TextFile) -> Fallible<(Parsed, LevelKind)> + Send,
        open_files: impl FnOnce(&mut Vec<Problem>) -> Files + Send,
    ) -> Fallible<Self> {
        let mut problems = Vec::new();
        let open_scripts = || {
            let files = open_files(&mut problems);
            (Scripts::load(&files, &mut problems), files)
        };
        let (parsed, (scripts, mut files)) = rayon::join(|| parse(&file), open_scripts);
        let (parsed, kind) = parsed.map_err(|problem| problem.in_file(&file))?;
        let Parsed { mut map, lines, problems: syntax_problems } = parsed;
        problems.extend(syntax_problems);
        let game = files.game.clone();

        let mut unsupported = Unsupported::default();
        if !matches!(kind, LevelKind::Compiled(_)) {
            drop_omitted_layers(&mut map);
            drop_editor_entities(&mut map, &game);
        }
        let keys = MapKeys::read(&map, &lines, &game, &mut unsupported, &mut problems)
            .map_err(|problem| problem.in_file(&file))?;

        let mut materials = Materials::new(&scripts, &mut unsupported);
        let models = if let LevelKind::Compiled(bsp) = &kind {
            materials.add_stored(bsp);
            Vec::new()
        } else {
            for shader in &map.shaders {
                materials.add_spelled(&shader.name, shader.first_use);
            }
            let assets = load_models(&keys.models, &files);
            place_models(keys.models, assets, &mut materials, &mut problems)
        };
        let caulk = materials.id("textures/common/caulk", Source::Entity(0));
        let hint_shaders =
            Hint::SHADERS.map(|name| materials.id(&format!("textures/{name}"), Source::Entity(0)));
        let mut materials = materials.finish(&files, &mut problems);
        // A compiled map has the remapped names already.
        let engine_faults = engine_faults(&materials, matches!(kind, LevelKind::Source), &scripts, &files);

        // A model that is opened alone may bring its images. In a map, the game would still lack them.
        if matches!(kind, LevelKind::Model) {
            add_embedded_looks(&models, &mut materials, &mut files, true);
            problems.extend(missing_images(&materials, &files));
        } else {
            problems.extend(missing_images(&materials, &files));
            add_embedded_looks(&models, &mut materials, &mut files, false);
        }
        if matches!(kind, LevelKind::Source) {
            problems.extend(unsupported.into_problems());
        }

        let bsp_input = BspInput {
            game,
            entities: brush_entities(&map, &keys.entities),
            models,
            materials: materials.into(),
            caulk,
            block_size: keys.world.block_size,
            far_plane: keys.world.far_plane,
        };
        Ok(Self {
            file: file.into(),
            kind,
            map: map.into(),
            lines: lines.into(),
            changes: Changes::default(),
            entities: keys.entities.into(),
            bsp_input: bsp_input.into(),
            light_keys: keys.light.into(),
            keeps_lights: keys.world.keeps_lights,
            hint_shaders,
            files: files.into(),
            intended: Intended::default(),
            problems,
            engine_faults: engine_faults.into(),
        })
    }

    /// As it would be with some changes, which the file does not have.
    pub fn changed(&self, changes: &Changes) -> Self {
        let changed = self.with_brushes_edited(|map| changes.apply(map, self.hint_shaders));
        Self { changes: self.changes.and(changes), ..changed }
    }

    /// With other brushes or patches. The edit must leave keys alone, and use no new shader.
    pub fn with_brushes_edited(&self, edit: impl FnOnce(&mut Map)) -> Self {
        let mut map = Map::clone(&self.map);
        edit(&mut map);
        let bsp_input =
            BspInput { entities: brush_entities(&map, &self.entities), ..BspInput::clone(&self.bsp_input) };
        Self { map: map.into(), bsp_input: bsp_input.into(), ..self.clone() }
    }

    pub fn game(&self) -> &Arc<Game> {
        &self.bsp_input.game
    }

    /// Whether it is a `.map`.
    pub fn has_source(&self) -> bool {
        matches!(self.kind, LevelKind::Source)
    }

    pub fn entity(&self, id: EntityId) -> &GameKeys {
        &self.entities[id as usize]
    }

    pub fn material(&self, id: ShaderId) -> &Material {
        self.bsp_input.material(id)
    }

    /// Gives a problem the file, lines and quote of what it blames.
    pub fn locate(&self, problem: Problem) -> Problem {
        problem.locate(&self.file, &self.lines)
    }
}

/// They are emptied, so that later entities keep the editor's numbers.
fn drop_editor_entities(map: &mut Map, game: &Game) {
    for entity in &mut map.entities {
        if game.classes.of(&entity.keys.classname()) == Class::EditorOnly {
            *entity = Entity::default();
        }
    }
}

fn missing_images(materials: &[Material], files: &Files) -> Vec<Problem> {
    materials.par_iter().filter_map(|material| material.missing_image(files)).collect()
}
