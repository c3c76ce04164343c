//! Saves the changes that a user has asked for.
//!
//! These keep a file's other lines, so they are not outputs. A shadow kit's new files are.

use std::path::{Path, PathBuf};

use super::atomic::{create_folder_of, stage_file, write_file};
use super::disk::disk;
use super::output::{Output, OutputKind, Overwrite};
use crate::assets::{Container, Level, ModelAsset, read_intended};
use crate::edit::{self, KitFile, ShadowKit};
use crate::formats::intended::Intended;
use crate::formats::map::Changes;
use crate::problem::{Error, TextFile};

/// Marks problems as intended or not, in the file beside a map. The map itself is not touched.
pub fn set_intended(map: &Path, marks: &[String], intended: bool) -> Result<(), Error> {
    let bytes = read_intended(map, &disk())?.with(marks, intended);
    write_file(&map.with_extension(Intended::EXTENSION), &bytes)
}

/// Changes the map that a level was read from, unless something else has written that since.
pub fn save_changes(level: &Level, changes: &Changes, map: &Path) -> Result<(), Error> {
    if disk().read(map)?.bytes != level.file.bytes {
        return Err(Error::refused("The editor has saved the map since, so nothing is written"));
    }
    write_file(map, &edit::changed_text(level, changes))
}

/// Writes containers into a model's `.lod` file, and leaves its other sections alone.
pub fn save_containers<'a>(
    path: &Path,
    asset: &ModelAsset,
    containers: impl IntoIterator<Item = &'a Container>,
) -> Result<(), Error> {
    // A file in an archive is overridden whole, so its sections are carried over.
    let on_disk = read_if_there(path)?;
    let old = on_disk.as_ref().or(asset.lod_file.as_ref());
    write_file(path, &edit::lod::with_containers(old, asset, containers)?)
}

/// Writes a kit into a game folder, whole or not at all. Returns the files, the prefab first.
pub fn write_shadow_kit(
    kit: &ShadowKit,
    game_folder: &Path,
    overwrite: Overwrite,
) -> Result<Vec<PathBuf>, Error> {
    let mut written = Vec::new();
    let mut staged = Vec::new();
    for KitFile { path, bytes, is_text } in kit.files() {
        let path = game_folder.join(path);
        create_folder_of(&path)?;
        staged.push(if is_text {
            Output::claim(&path, OutputKind::Text(&bytes), overwrite)?.stage_text(&bytes)?
        } else {
            Output::claim(&path, OutputKind::Texture(&bytes), overwrite)?
                .stage(|out| out.write_all(&bytes))?
        });
        written.push(path);
    }
    let list_name = kit.level.game().folders.shader_list();
    let list_path = game_folder.join(&list_name);
    let list = read_if_there(&list_path)?;

    // q3map2 reads only listed scripts. With no list at all it reads every one, so none is started.
    let has_list = list.is_some() || kit.level.files.find(&list_name).is_some();
    let old_list = list.as_ref().map_or(&[][..], |list| &list.bytes);
    if let Some(new_list) = kit.added_to_shader_list(old_list).filter(|_| has_list) {
        staged.push(stage_file(&list_path, &new_list)?);
        written.push(list_path);
    }
    for file in staged {
        file.commit()?;
    }
    Ok(written)
}

fn read_if_there(path: &Path) -> Result<Option<TextFile>, Error> {
    path.exists().then(|| disk().read(path)).transpose()
}
