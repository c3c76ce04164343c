//! Bytes to values and back. Nothing here touches the disk.

pub mod bsp;
pub mod intended;
mod lexer;
pub mod lod;
pub mod map;
pub mod model;
pub mod portal_file;
pub mod shader;
pub mod signature;
pub mod tga;

/// An asset's name as it is compared: in lower case, with forward slashes.
pub fn name_key(name: &str) -> String {
    name.chars().map(|c| if c == '\\' { '/' } else { c.to_ascii_lowercase() }).collect()
}

/// A path without its extension.
pub fn without_extension(path: &str) -> &str {
    match path.rsplit_once('.') {
        Some((stem, extension)) if !extension.contains(['/', '\\']) => stem,
        _ => path,
    }
}
