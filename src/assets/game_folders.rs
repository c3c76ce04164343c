//! Which folders a map's assets are in.

use std::path::{Path, PathBuf};

use super::tracker::FileTracker;
use crate::game::Game;

/// Maps and models lie in these, somewhere under their game folder.
const CONTENT_FOLDERS: [&str; 2] = ["maps", "models"];
/// How many folders above a mod are searched for the base game.
const BASE_GAME_SEARCH_DEPTH: usize = 2;

/// The game folder that a map or a model is in: the parent of the nearest `maps` or `models` folder above it,
/// or else the file's folder.
pub fn home_folder(file: &Path, tracker: &FileTracker) -> PathBuf {
    let file_system = tracker.file_system();
    let mut folder = file_system.absolute(file).parent().map(Path::to_owned).unwrap_or_default();
    if folder.iter().any(|part| part == "..") {
        folder = file_system.canonical(&folder).unwrap_or(folder);
    }
    let content = folder.ancestors().find(|above| is_named(above, &CONTENT_FOLDERS));
    content.and_then(Path::parent).unwrap_or(&folder).to_owned()
}

/// The folders to search for a map's assets, the weakest first.
///
/// A mod or an unpacked archive also gets the base game beside or above it.
pub fn game_folders(file: &Path, chosen: &[PathBuf], game: &Game, tracker: &FileTracker) -> Vec<PathBuf> {
    let home = home_folder(file, tracker);
    let is_package = game.folders.is_unpacked_archive(&home);
    let mod_folder = if is_package { home.parent().unwrap_or(&home) } else { &home };

    let mut folders = Vec::new();
    if !is_named(mod_folder, &game.folders.base) {
        let above = mod_folder.ancestors().skip(1).take(BASE_GAME_SEARCH_DEPTH);
        let mut candidates = above.flat_map(|above| game.folders.base.iter().map(|base| above.join(base)));
        folders.extend(candidates.find(|base| tracker.is_folder(base)));
    }
    let chosen = chosen.iter().map(|folder| tracker.file_system().absolute(folder));
    for folder in chosen.chain([mod_folder.to_owned(), home.clone()]) {
        folders.retain(|earlier| *earlier != folder);
        folders.push(folder);
    }
    folders
}

fn is_named(path: &Path, names: &[impl AsRef<str>]) -> bool {
    path.file_name().is_some_and(|found| names.iter().any(|name| found.eq_ignore_ascii_case(name.as_ref())))
}
