//! What the window remembers between runs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::assets::MapFile;
use crate::compile::light::Quality;
use crate::edit::write_file;
use crate::scene::Camera;
use crate::ui::render::{Overlay, Overlays};
use crate::worker::Task;

const MOST_RECENT: usize = 50;

#[derive(Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// The latest first.
    pub recent: Vec<Recent>,
    /// Later ones win.
    pub games: Vec<PathBuf>,
    pub brighten: bool,
    pub best_tree: bool,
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
    /// Why they could not be read or stored.
    #[serde(skip)]
    pub trouble: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Recent {
    pub path: PathBuf,
    camera: Camera,
}

/// As the command line has it.
fn name(overlay: Overlay) -> String {
    clap::ValueEnum::to_possible_value(&overlay).map(|value| value.get_name().into()).unwrap_or_default()
}

fn key(map: &MapFile) -> String {
    map.location().map_or_else(|| map.title(), |path| path.display().to_string())
}

impl Default for Settings {
    fn default() -> Self {
        let overlays = vec![name(Overlay::Leaks), name(Overlay::Caulk)];
        Self {
            recent: Vec::new(),
            games: Vec::new(),
            brighten: false,
            best_tree: false,
            fullbright: false,
            light: Quality::default(),
            overlays,
            bookmarks: BTreeMap::new(),
            unknown: Default::default(),
            file: None,
            trouble: None,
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
                trouble: Some(format!("Mend or delete {}: {error}", path.display())),
                ..Self::default()
            },
        }
    }

    pub fn save(&mut self) {
        self.change(|_| ());
    }

    /// Changes the lists as they are in the file now, since another window may have added to them.
    fn change(&mut self, change: impl FnOnce(&mut Self)) {
        match Self::load(self.file.clone()) {
            Self { trouble: Some(trouble), .. } => (self.file, self.trouble) = (None, Some(trouble)),
            Self { file: Some(_), recent, games, bookmarks, unknown, .. } if self.trouble.is_none() => {
                (self.recent, self.games, self.bookmarks, self.unknown) = (recent, games, bookmarks, unknown)
            }
            _ => {}
        }
        change(self);
        let Some(path) = &self.file else { return };
        // If the folder cannot be made, writing says so.
        path.parent().map(std::fs::create_dir_all);
        self.trouble = write_file(path, |out| Ok(serde_json::to_writer_pretty(out, self)?))
            .err()
            .map(|problem| problem.to_string());
    }

    pub fn overlays(&self) -> Overlays {
        Overlay::ALL.into_iter().filter(|&overlay| self.overlays.contains(&name(overlay))).collect()
    }

    pub fn toggle(&mut self, overlay: Overlay) {
        match self.overlays.iter().position(|on| *on == name(overlay)) {
            Some(place) => drop(self.overlays.remove(place)),
            None => self.overlays.push(name(overlay)),
        }
    }

    /// `given_games` win over the stored ones.
    pub fn task(&self, map: MapFile, given_games: &[PathBuf]) -> Task {
        Task {
            map,
            games: [&self.games, given_games].concat(),
            best_tree: self.best_tree,
            light: (!self.fullbright).then_some(self.light),
        }
    }

    pub fn camera(&self, map: &MapFile) -> Option<Camera> {
        self.recent
            .iter()
            .find(|recent| Some(&recent.path) == map.location().as_ref())
            .map(|recent| recent.camera)
    }

    pub fn is_first_run(&self) -> bool {
        self.file.as_ref().is_some_and(|file| !file.exists())
    }

    pub fn bookmarks(&self, map: &MapFile) -> &[Camera] {
        self.bookmarks.get(&key(map)).map_or(&[], Vec::as_slice)
    }

    pub fn change_bookmarks(&mut self, map: &MapFile, change: impl FnOnce(&mut Vec<Camera>)) {
        self.change(|settings| {
            change(settings.bookmarks.entry(key(map)).or_default());
            settings.bookmarks.retain(|_, own| !own.is_empty());
        });
    }

    pub fn note_recent(&mut self, path: &Path, camera: Camera) {
        self.change(|Self { recent, .. }| {
            // JSON cannot hold a path that is not text.
            if path.to_str().is_some() {
                recent.retain(|own| own.path != path);
                recent.insert(0, Recent { path: path.to_owned(), camera });
                recent.truncate(MOST_RECENT);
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
