//! Everything that is read from files: the map, and the shaders, images and models that it names.

mod bsp_input;
mod engine_faults;
mod file_system;
mod files;
mod game_folders;
mod images;
mod keys;
mod layers;
mod level;
mod load;
mod lod_containers;
mod map_file;
mod materials;
mod models;
mod pk3;

mod samples;
mod scripts;
mod tracker;
mod unsupported;

pub use bsp_input::{BrushEntity, BspInput};
pub use file_system::{FileSystem, MemoryFileSystem, RandomAccess, Stamp, Stat};
pub use files::{FileLog, Files};
pub use game_folders::{game_folders, home_folder};
pub use images::{Image, flat_image, image_version, load_image, placeholder_image, texel_at};
pub use keys::{
    Falloff, FarPlane, GameKeys, LightEntity, LightKeys, MinLight, ModelKeys, SurfaceLightKeys, WorldKeys,
    WorldLight, normalised,
};
pub use level::{Level, LevelKind};
pub use load::{Sources, load_entry, read_intended};
pub use lod_containers::{Container, Member, NodeIndex};
pub use map_file::{MapFile, choice_of, find_map, maps_in};
pub use materials::Material;
pub use models::{ModelAsset, PlacedModel};
pub use samples::{SAMPLES, Sample, sample_files};
pub use scripts::{listed_scripts, script_key};
pub use tracker::{FileTracker, Version};
