//! Asks the operating system to say when something happens in a few folders.
//!
//! Its events only make the worker look sooner. Whether anything has changed is decided by asking the disk again,
//! which the worker also does on a timer. So nothing is lost if a watch fails, follows a folder that was renamed,
//! or is on a network or WSL mount that gives no events.

use std::path::{Path, PathBuf};

use notify::event::{AccessKind, AccessMode};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};

/// On macOS, a process with the usual limit on open files can watch 21.
const MAX_FOLDERS: usize = 16;

/// Watches folders, not files, because many editors save by renaming a new file over the old.
pub(super) struct Watch {
    watcher: Option<RecommendedWatcher>,
    folders: Vec<PathBuf>,
}

impl Watch {
    pub fn new(on_event: impl Fn() + Send + 'static) -> Self {
        let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            // Looking at the files is an event too, and must not lead to another look.
            let is_read = event.is_ok_and(|event| {
                matches!(event.kind, EventKind::Access(access) if access != AccessKind::Close(AccessMode::Write))
            });
            if !is_read {
                on_event();
            }
        });
        Self { watcher: watcher.ok(), folders: Vec::new() }
    }

    /// Watches the map's folder, and as many of the others as there is room for, the outermost first.
    ///
    /// Every watch is made anew, since a path may lead to another folder than it did.
    pub fn renew(&mut self, map: Option<&Path>, mut asset_folders: Vec<PathBuf>) {
        let Some(watcher) = &mut self.watcher else { return };
        for folder in self.folders.drain(..) {
            watcher.unwatch(&folder).ok();
        }
        // If the map is a link, its editor may write to either end.
        let ends = map.into_iter().flat_map(|map| [std::path::absolute(map), map.canonicalize()]).flatten();
        let map_folders = ends.filter_map(|end| Some(end.parent()?.to_owned()));
        asset_folders.sort_by_cached_key(|folder| (folder.iter().count(), folder.clone()));
        for folder in map_folders.chain(asset_folders) {
            let is_wanted = self.folders.len() < MAX_FOLDERS && !self.folders.contains(&folder);
            if is_wanted && watcher.watch(&folder, RecursiveMode::NonRecursive).is_ok() {
                self.folders.push(folder);
            }
        }
    }
}
