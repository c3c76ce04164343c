//! Notices when a map, or anything that it was compiled from, is saved.

use std::path::{Path, PathBuf};

use notify::event::{AccessKind, AccessMode, CreateKind};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use crate::assets::has_extension;
use crate::formats::intended::Intended;
use crate::formats::lod::LodFile;
use crate::formats::model;

/// Besides those of models.
const ASSET_EXTENSIONS: [&str; 10] =
    ["shader", "mtl", "bin", "tga", "jpg", "jpeg", "png", "pk3", "pk3dir", LodFile::EXTENSION];

/// It comes before the number in the name of a screenshot, which is no asset.
pub const SCREENSHOT: &str = "-screenshot-";

/// Watches folders, not files, because many editors save by renaming a new file over the old.
pub struct Watch {
    watcher: RecommendedWatcher,
    /// Where the map is.
    folders: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Saved {
    /// The map, or its marks.
    Text,
    Anything,
}

impl Watch {
    pub fn new(map: &Path, on_save: impl Fn(Saved) + Send + 'static) -> notify::Result<Self> {
        // If the map is a link, its editor may write to either end.
        let ends: Vec<PathBuf> =
            [std::path::absolute(map), map.canonicalize()].into_iter().flatten().collect();
        let names: Vec<_> = ends.iter().filter_map(|end| Some(end.file_name()?.to_owned())).collect();
        let saved = move |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default();
            if has_extension(path, Intended::EXTENSION) || names.iter().any(|own| own == name) {
                return Some(Saved::Text);
            }
            let is_asset =
                ASSET_EXTENSIONS.iter().chain(&model::EXTENSIONS).any(|known| has_extension(path, known));
            (is_asset && !name.to_string_lossy().contains(SCREENSHOT)
                || name.eq_ignore_ascii_case("shaderlist.txt"))
            .then_some(Saved::Anything)
        };
        let mut watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            let saved = event.ok().and_then(|event| match event.kind {
                _ if event.need_rescan() => Some(Saved::Anything),
                EventKind::Create(CreateKind::Folder) => Some(Saved::Anything),
                EventKind::Access(access) if access != AccessKind::Close(AccessMode::Write) => None,
                _ => event.paths.iter().filter_map(&saved).max(),
            });
            saved.into_iter().for_each(&on_save);
        })?;
        let folders: Vec<PathBuf> = ends
            .iter()
            .filter_map(|end| Some(end.parent()?.to_owned()))
            .filter(|folder| folder.is_dir())
            .collect();
        folders.iter().try_for_each(|folder| watcher.watch(folder, RecursiveMode::NonRecursive))?;
        Ok(Self { watcher, folders })
    }

    /// Adds folders of assets. All are watched anew, since one that was deleted and made again has lost its watch.
    pub fn add(&mut self, folders: &[PathBuf]) {
        for folder in self.folders.iter().chain(folders) {
            self.watcher.watch(folder, RecursiveMode::NonRecursive).ok();
        }
    }
}
