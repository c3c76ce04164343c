//! `.skin` files, which give a model other shaders.

use rustc_hash::FxHashMap;

use super::{Model, shader_name, short_name};
use crate::formats::lexer::text;
use crate::formats::{name_key, without_extension};

/// Lines of `from,to` or of `replace from to`. The first line for a name wins.
pub struct Skin(FxHashMap<String, String>);

impl Skin {
    /// The file that a `_skin` key names: `a.md3_2.skin` for a number, as in DarkPlaces, or else `a_red.skin`.
    pub fn path(model: &str, skin: &str) -> String {
        let is_number = skin.bytes().all(|byte| byte.is_ascii_digit());
        format!("{}_{skin}.skin", if is_number { model } else { without_extension(model) })
    }

    /// The file that an MD3 always wears. The levels of detail `a.md3` and `a_1.md3` share `a_default.skin`.
    pub(super) fn default_name(stem: &str) -> String {
        format!("{}_default.skin", stem.rsplit_once('_').map_or(stem, |(start, _)| start))
    }

    pub fn parse(bytes: &[u8]) -> Self {
        let mut shaders = FxHashMap::default();
        for line in text(bytes).trim_start_matches('\u{feff}').split(['\r', '\n']) {
            let line = line.replace(',', " ");
            let words: Vec<&str> =
                line.split_whitespace().take_while(|word| !word.starts_with("//")).collect();
            if let ["replace", from, to, ..] | [from, to, ..] = words[..] {
                shaders.entry(name_key(from)).or_insert_with(|| short_name(to.as_bytes()));
            }
        }
        Self(shaders)
    }

    /// As a default skin, whose lines name surfaces. Other surfaces keep their shaders.
    pub(super) fn apply_by_surface(&self, model: &mut Model, folder: &str) {
        for node in &mut model.nodes {
            let Some(shader) = self.0.get(&name_key(&node.name)) else { continue };
            for part in &mut node.parts {
                part.shader = shader_name(shader, None, folder);
            }
        }
    }

    /// As q3map2 applies a `_skin`: its lines name shaders, and the parts that no line names are left out.
    pub fn apply_by_shader(&self, model: &mut Model) {
        if self.0.is_empty() {
            return;
        }
        for node in &mut model.nodes {
            node.parts.retain_mut(|part| {
                let Some(shader) = self.0.get(&name_key(&part.shader)) else { return false };
                part.shader = without_extension(shader).replace('\\', "/");
                true
            });
        }
    }
}
