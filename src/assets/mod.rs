//! Everything that is read from disk: the map, and the shaders, images and models it names.

mod files;
mod images;
mod layers;
mod level;
mod lod_containers;
mod map_file;
mod materials;
mod models;
mod pk3;
mod samples;
mod scripts;

pub use files::{Files, Version, game_folders, has_extension};
pub use images::{Image, flat_image, image_version, load_image, stand_in, texel_at};
pub use level::{Kind, Level, read_file, read_intended};
pub use lod_containers::{Container, Member, NodeIndex};
pub use map_file::{MapFile, choice_of, find_map, maps_in};
pub use materials::Material;
pub use models::{Asset, Placed};
pub use samples::{SAMPLES, Sample, sample_files};
pub use scripts::{listed_scripts, script_key};
