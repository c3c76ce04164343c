//! Tells the keys that are meant for a compiler from those that are the game's or the editor's.
//!
//! This is q3map2's whole vocabulary, whether Portalscope follows a key or not. A key stops being reported as
//! soon as some settings read it, with no change here.

use super::game::GameKeys;
use super::reader::{KeyReader, UnreadKey};
use crate::assets::unsupported::{Unsupported, Word};
use crate::game::Class;
use crate::problem::{EntityId, EntityLines, Source};

const WORLD_KEYS: &[&str] = &[
    "_ambient",
    "ambient",
    "_blocksize",
    "blocksize",
    "chopsize",
    "_color",
    "_farplanedist",
    "fogclip",
    "distancecull",
    "_floodlight",
    "_fog",
    "fog",
    "_foghull",
    "gridsize",
    "_ignoreleaks",
    "ignoreleaks",
    "_keepLights",
    "_keepModels",
    "_maxlight",
    "_mingridlight",
    "_minlight",
    "_minvertexlight",
    "_noshadersun",
];
const LIGHT_KEYS: &[&str] = &[
    "_anglescale",
    "_color",
    "_deviance",
    "_deviation",
    "_jitter",
    "_extradist",
    "fade",
    "_filter",
    "_filteradius",
    "_filterradius",
    "_flare",
    "_flareshader",
    "_light",
    "light",
    "radius",
    "_samples",
    "scale",
    "_style",
    "style",
    "_sun",
];
const MODEL_KEYS: &[&str] =
    &["_clipdepth", "_frame", "frame", "modelscale", "modelscale_vec", "_skin", "skin", "_target"];
/// On anything that has brushes, patches or a model.
const SURFACE_KEYS: &[&str] = &[
    "_ambient",
    "ambient",
    "_castShadows",
    "_cs",
    "_celshader",
    "_clonename",
    "_frame2",
    "_indexmap",
    "alphamap",
    "_layers",
    "layers",
    "_shader",
    "shader",
    "_offsets",
    "offsets",
    "_lightmapsamplesize",
    "_samplesize",
    "_ss",
    "_lightmapscale",
    "lightmapscale",
    "_ls",
    "_patchmeta",
    "patchmeta",
    "_patchQuality",
    "patchQuality",
    "_patchSubdivide",
    "patchSubdivide",
    "_receiveShadows",
    "_rs",
    "_shadeangle",
    "_smoothnormals",
    "_sn",
    "_sa",
    "_smooth",
    "_targetname",
];
const ANY_ENTITY_KEYS: &[&str] = &["_clone", "_instance", "_ins"];
/// For these, 1 is what a compiler does anyway. For the rest it is 0.
const KEYS_THAT_DEFAULT_TO_ONE: &[&str] = &["_receiveShadows", "_rs", "_samples"];

/// The spawnflags that q3map2 acts on.
const LIGHT_SPAWNFLAGS: u32 = 0x7f;
const MODEL_SPAWNFLAGS: u32 = 0x1ffe;

/// Keys that start with these are notes that editors and compilers leave.
const NOTE_PREFIXES: &[&str] = &["_tb_", "_q3map2_", "_generator", "_comment", "_description", "_note"];

pub(super) struct CheckedEntity<'a> {
    pub id: EntityId,
    pub keys: &'a GameKeys,
    pub has_surfaces: bool,
    pub lines: Option<&'a EntityLines>,
}

/// Reports what a compiler would act on in an entity, and what nothing has read.
pub(super) fn report_unread(entity: &CheckedEntity, reader: &KeyReader, unsupported: &mut Unsupported) {
    let mut report = |word: Word, key: Option<usize>| {
        let line = entity.lines.zip(key).map(|(lines, key)| lines.keys[key]);
        unsupported.add_in_map(word, Source::Entity(entity.id), line);
    };
    let GameKeys { class, classname, targetname, .. } = entity.keys;
    if *class == Class::Directive {
        // Its keys go with it.
        return report(Word::Class(classname.to_ascii_lowercase()), None);
    }
    for key in reader.unread() {
        if let Some(word) = entity.word_for(&key) {
            report(word, Some(key.index));
        }
    }
    // q3map2 gives a light that has a name a style, so that it can be switched.
    if class.is_light() && targetname.is_some() {
        report(Word::LightName, reader.position("targetname"));
    }
    let compiler_flags = match class {
        Class::Light | Class::GridLight => LIGHT_SPAWNFLAGS,
        Class::Model => MODEL_SPAWNFLAGS,
        _ => 0,
    };
    let unread_flags = reader.unread_spawnflags() & compiler_flags;
    for flag in (0..u32::BITS).map(|bit| 1 << bit).filter(|flag| unread_flags & flag != 0) {
        report(
            Word::Spawnflag { classname: classname.to_ascii_lowercase(), flag },
            reader.position("spawnflags"),
        );
    }
}

impl CheckedEntity<'_> {
    fn word_for(&self, key: &UnreadKey) -> Option<Word> {
        let lists = [
            (WORLD_KEYS, self.id == 0),
            (LIGHT_KEYS, self.keys.class.is_light()),
            (MODEL_KEYS, self.keys.class == Class::Model),
            (SURFACE_KEYS, self.has_surfaces),
            (ANY_ENTITY_KEYS, true),
        ];
        let find_in =
            |list: &[&'static str]| list.iter().copied().find(|name| name.eq_ignore_ascii_case(&key.name));
        if let Some(name) = lists.iter().filter(|(_, applies)| *applies).find_map(|(list, _)| find_in(list)) {
            let default = if KEYS_THAT_DEFAULT_TO_ONE.contains(&name) { 1.0 } else { 0.0 };
            return (key.value.trim().parse() != Ok(default)).then_some(Word::Key(name));
        }
        // Editors leave a light's `_color` on whatever it is turned into, and there it means nothing to q3map2 either.
        let is_known_elsewhere = lists.iter().any(|(list, _)| find_in(list).is_some());
        let name = key.name.to_ascii_lowercase();
        let is_note = NOTE_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        // By custom, only a compiler's keys start with an underscore.
        (name.starts_with('_') && !is_known_elsewhere && !is_note)
            .then(|| Word::UnknownKey(key.name.to_string()))
    }
}
