//! What the window remembers between runs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::assets::MapFile;
use crate::compile::light::Quality;
use crate::game::Game;
use crate::host::{Task, write_file};
use crate::pipeline::{Recipe, TreeRule};
use crate::problem::{Code, Error};
use crate::scene::Camera;
use crate::ui::render::{Overlay, Overlays};

/// How many maps have their camera remembered.
const MAX_RECENT: usize = 50;

#[derive(Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// The latest first.
    pub recent: Vec<Recent>,
    /// Later ones win.
    pub games: Vec<PathBuf>,
    pub brighten: bool,
    best_tree: bool,
    /// Set by `--tree best`, which must not outlast its run.
    #[serde(skip)]
    best_tree_for_this_run: bool,
    pub fullbright: bool,
    pub light: Quality,
    overlays: Vec<String>,
    /// By the map's path, or a sample's title.
    bookmarks: BTreeMap<String, Vec<Camera>>,
    /// What another release stored, and this one passes on.
    #[serde(flatten)]
    unknown: serde_json::Map<String, serde_json::Value>,
    #[serde(skip)]
    file: Option<PathBuf>,
    /// Why the settings could not be read or stored.
    #[serde(skip)]
    pub file_error: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Recent {
    pub path: PathBuf,
    camera: Camera,
}

/// An overlay's name in the file, which is also its name on the command line.
fn stored_name(overlay: Overlay) -> String {
    clap::ValueEnum::to_possible_value(&overlay).map(|value| value.get_name().into()).unwrap_or_default()
}

fn bookmark_key(map: &MapFile) -> String {
    map.location().map_or_else(|| map.title(), |path| path.display().to_string())
}

impl Default for Settings {
    fn default() -> Self {
        let overlays = vec![stored_name(Overlay::Leaks), stored_name(Overlay::Caulk)];
        Self {
            recent: Vec::new(),
            games: Vec::new(),
            brighten: false,
            best_tree: false,
            best_tree_for_this_run: false,
            fullbright: false,
            light: Quality::default(),
            overlays,
            bookmarks: BTreeMap::new(),
            unknown: Default::default(),
            file: None,
            file_error: None,
        }
    }
}

impl Settings {
    /// With no file, nothing is stored. Nor is anything stored over a file that cannot be read.
    pub fn load(file: Option<PathBuf>) -> Self {
        let Some(path) = file.as_ref().filter(|path| path.exists()) else {
            return Self { file, ..Self::default() };
        };
        match std::fs::read(path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)) {
            Ok(settings) => Self { file, ..settings },
            Err(error) => Self {
                file_error: Some(format!("Mend or delete {}: {error}", path.display())),
                ..Self::default()
            },
        }
    }

    pub fn save(&mut self) {
        self.change(|_| ());
    }

    /// Makes a change and stores it. Another window may have added to the lists, so they are read again first.
    fn change(&mut self, change: impl FnOnce(&mut Self)) {
        self.reload_lists();
        change(self);
        let Some(path) = &self.file else { return };
        let text = serde_json::to_vec_pretty(self).map_err(|cause| Error::write(path, cause.into()));
        let written = text.and_then(|text| write_file(path, &text));
        self.file_error = written.err().map(|problem| problem.to_string());
    }

    fn reload_lists(&mut self) {
        let stored = Self::load(self.file.clone());
        if stored.file_error.is_some() {
            self.file = None;
            self.file_error = stored.file_error;
            return;
        }
        // After a failed write, the lists in memory are newer than those in the file.
        if self.file.is_some() && self.file_error.is_none() {
            self.recent = stored.recent;
            self.games = stored.games;
            self.bookmarks = stored.bookmarks;
            self.unknown = stored.unknown;
        }
    }

    pub fn best_tree(&self) -> bool {
        self.best_tree || self.best_tree_for_this_run
    }

    pub fn use_best_tree_for_this_run(&mut self) {
        self.best_tree_for_this_run = true;
    }

    /// A choice that is made in the window is stored, and overrides the command line's.
    pub fn toggle_best_tree(&mut self) {
        self.best_tree = !self.best_tree();
        self.best_tree_for_this_run = false;
    }

    pub fn overlays(&self) -> Overlays {
        Overlay::ALL.into_iter().filter(|&overlay| self.overlays.contains(&stored_name(overlay))).collect()
    }

    pub fn toggle(&mut self, overlay: Overlay) {
        let name = stored_name(overlay);
        if self.overlays.contains(&name) {
            self.overlays.retain(|other| *other != name);
        } else {
            self.overlays.push(name);
        }
    }

    pub fn turn_on(&mut self, overlay: Overlay) {
        if !self.overlays().has(overlay) {
            self.toggle(overlay);
        }
    }

    /// How the window compiles.
    pub fn recipe(&self) -> Recipe {
        Recipe {
            game: Game::quake3(),
            trial: None,
            tree: if self.best_tree() { TreeRule::Best } else { TreeRule::Q3map2 },
            checks: Code::ALL.into(),
            vis: true,
            light: (!self.fullbright).then_some(self.light),
        }
    }

    /// `given_games` win over the stored ones.
    pub fn task(&self, map: MapFile, given_games: &[PathBuf]) -> Task {
        Task { map, game_folders: [&self.games, given_games].concat(), recipe: self.recipe() }
    }

    /// Fullbright is only a view, so an export is always lit. It needs no checks.
    pub fn export_task(&self, map: MapFile, given_games: &[PathBuf]) -> Task {
        let recipe = self.recipe().with_checks([]).with_light(Some(self.light));
        Task { recipe, ..self.task(map, given_games) }
    }

    /// Where the camera was when a map was last open.
    pub fn camera(&self, map: &MapFile) -> Option<Camera> {
        let path = map.location()?;
        self.recent.iter().find(|recent| recent.path == path).map(|recent| recent.camera)
    }

    pub fn is_first_run(&self) -> bool {
        self.file.as_ref().is_some_and(|file| !file.exists())
    }

    pub fn bookmarks(&self, map: &MapFile) -> &[Camera] {
        self.bookmarks.get(&bookmark_key(map)).map_or(&[], Vec::as_slice)
    }

    pub fn change_bookmarks(&mut self, map: &MapFile, change: impl FnOnce(&mut Vec<Camera>)) {
        self.change(|settings| {
            change(settings.bookmarks.entry(bookmark_key(map)).or_default());
            settings.bookmarks.retain(|_, cameras| !cameras.is_empty());
        });
    }

    pub fn note_recent(&mut self, path: &Path, camera: Camera) {
        self.change(|Self { recent, .. }| {
            // JSON cannot hold a path that is not text.
            if path.to_str().is_some() {
                recent.retain(|entry| entry.path != path);
                recent.insert(0, Recent { path: path.to_owned(), camera });
                recent.truncate(MAX_RECENT);
            }
        });
    }

    pub fn add_game(&mut self, folder: PathBuf) {
        let folder = std::path::absolute(&folder).unwrap_or(folder);
        self.change(|Self { games, .. }| {
            games.retain(|known| *known != folder);
            games.push(folder);
        });
    }

    pub fn remove_game(&mut self, folder: &Path) {
        self.change(|settings| settings.games.retain(|known| known != folder));
    }
}
