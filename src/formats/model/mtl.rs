//! The material libraries of an OBJ model. A statement that cannot be read costs only itself.

use glam::Vec3;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{ModelFolder, first_word, short_name, statements};

/// The options of an image that take one word.
const WORD_OPTIONS: [&str; 7] = ["-blendu", "-blendv", "-cc", "-clamp", "-colorspace", "-imfchan", "-type"];
/// Those that take numbers, with the most that each takes.
const NUMBER_OPTIONS: [(&str, usize); 7] =
    [("-bm", 1), ("-boost", 1), ("-texres", 1), ("-mm", 2), ("-o", 3), ("-s", 3), ("-t", 3)];

#[derive(Default)]
pub(super) struct Material {
    pub color: Option<Vec3>,
    pub image: Option<String>,
}

#[derive(Default)]
pub(super) struct Library(FxHashMap<String, Material>);

impl Library {
    /// Reads the values of a model's `mtllib` statements. `stem` is the name of the model's file.
    pub fn read(values: &[String], stem: &str, folder: &ModelFolder) -> Self {
        let mut library = Self::default();
        let mut tried = FxHashSet::default();
        let mut is_any_found = false;
        // A value is one name with spaces in it, or several names.
        let names = values
            .iter()
            .flat_map(|value| [value.trim_matches('"')].into_iter().chain(value.split_whitespace()));
        for bytes in names.filter(|&name| tried.insert(name)).filter_map(|name| folder.read(name)) {
            library.add(&bytes);
            is_any_found = true;
        }
        // A model that was renamed with its library still holds the old name. q3map2 allows for that.
        if !values.is_empty()
            && !is_any_found
            && let Some(bytes) = folder.read(&format!("{stem}.mtl"))
        {
            library.add(&bytes);
        }
        library
    }

    pub fn get(&self, name: &str) -> Option<&Material> {
        self.0.get(name)
    }

    fn add(&mut self, bytes: &[u8]) {
        let mut materials: Vec<(String, Material)> = Vec::new();
        let Ok(()) = statements::<std::convert::Infallible>(bytes, |_, keyword, value| {
            match (keyword.to_ascii_lowercase().as_str(), materials.last_mut()) {
                ("newmtl", _) => materials.push((short_name(value.as_bytes()), Material::default())),
                ("kd", Some((_, material))) => material.color = color(value),
                ("map_kd", Some((_, material))) => material.image = image_path(value),
                _ => {}
            }
            Ok(())
        });
        // The first of two with one name wins.
        for (name, material) in materials {
            self.0.entry(name).or_insert(material);
        }
    }
}

/// One number stands for a grey.
fn color(value: &str) -> Option<Vec3> {
    let numbers: Vec<f32> = value.split_whitespace().map_while(|word| word.parse().ok()).collect();
    match numbers[..] {
        [r, g, b, ..] => Some(Vec3::new(r, g, b)),
        [grey, ..] => Some(Vec3::splat(grey)),
        [] => None,
    }
}

/// What follows the options. As in q3map2, they have no effect.
fn image_path(mut value: &str) -> Option<String> {
    loop {
        let (option, rest) = first_word(value);
        let is_option = |name: &str| name.eq_ignore_ascii_case(option);
        if WORD_OPTIONS.into_iter().any(is_option) {
            value = first_word(rest).1;
        } else if let Some((_, most)) = NUMBER_OPTIONS.into_iter().find(|(name, _)| is_option(name)) {
            value = rest;
            for _ in 0..most {
                let (word, rest) = first_word(value);
                if word.parse::<f32>().is_ok() {
                    value = rest;
                }
            }
        } else {
            let path = value.trim_matches('"');
            // Blender writes a dot for a texture that has no image.
            return (!matches!(path, "" | ".")).then(|| short_name(path.as_bytes()));
        }
    }
}
