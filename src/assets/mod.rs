//! Everything that is read from disk: the map, and the shaders, images and models it names.

mod files;
mod images;
mod layers;
mod level;
mod materials;
mod models;
mod pk3;
mod samples;
mod scripts;

pub use files::{Files, Version, game_folders, has_extension};
pub use images::{Image, image_version, load_image, stand_in};
pub use level::{Level, MapFile, read_file, read_intended};
pub use materials::Material;
pub use models::Placed;
pub use samples::{SAMPLES, Sample, sample_files};
