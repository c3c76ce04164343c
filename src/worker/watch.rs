//! Notices when a map, or anything that it was compiled from, is saved.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use notify::event::{AccessKind, AccessMode, CreateKind};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use crate::assets::has_extension;
use crate::formats::intended::Intended;
use crate::formats::lod::LodFile;
use crate::formats::model;

/// Besides those of models.
const ASSET_EXTENSIONS: [&str; 11] = [
    "shader",
    "mtl",
    "bin",
    "tga",
    "jpg",
    "jpeg",
    "png",
    "pk3",
    "pk3dir",
    Intended::EXTENSION,
    LodFile::EXTENSION,
];

/// Watches folders, not files, because many editors save by renaming a new file over the old.
pub struct Watch {
    watcher: RecommendedWatcher,
    folders: HashSet<PathBuf>,
}

impl Watch {
    pub fn new(map: &Path, on_save: impl Fn() + Send + 'static) -> notify::Result<Self> {
        // If the map is a link, its editor may write to either end.
        let ends: Vec<PathBuf> =
            [std::path::absolute(map), map.canonicalize()].into_iter().flatten().collect();
        let names: Vec<_> = ends.iter().filter_map(|end| Some(end.file_name()?.to_owned())).collect();
        let is_input = move |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default();
            let is_asset =
                ASSET_EXTENSIONS.iter().chain(&model::EXTENSIONS).any(|known| has_extension(path, known));
            is_asset || name.eq_ignore_ascii_case("shaderlist.txt") || names.iter().any(|own| own == name)
        };
        let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            let saved = event.is_ok_and(|event| match event.kind {
                _ if event.need_rescan() => true,
                EventKind::Create(CreateKind::Folder) => true,
                EventKind::Access(access) if access != AccessKind::Close(AccessMode::Write) => false,
                _ => event.paths.iter().any(&is_input),
            });
            if saved {
                on_save();
            }
        })?;
        let mut watch = Self { watcher, folders: HashSet::new() };
        for folder in ends.iter().filter_map(|end| end.parent()).filter(|folder| folder.is_dir()) {
            watch.watcher.watch(folder, RecursiveMode::NonRecursive)?;
            watch.folders.insert(folder.to_owned());
        }
        Ok(watch)
    }

    /// Adds folders of assets. One that cannot be watched is tried again after the next compile.
    pub fn add(&mut self, folders: Vec<PathBuf>) {
        for folder in folders {
            if !self.folders.contains(&folder)
                && self.watcher.watch(&folder, RecursiveMode::NonRecursive).is_ok()
            {
                self.folders.insert(folder);
            }
        }
    }
}
