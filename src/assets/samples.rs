//! The small game folder that is built into the program.

use include_dir::{Dir, DirEntry, include_dir};

static FOLDER: Dir = include_dir!("$CARGO_MANIFEST_DIR/sample_maps");

#[derive(Debug, PartialEq, Eq)]
pub struct Sample {
    /// Its file is `maps/NAME.map`.
    pub name: &'static str,
    pub about: &'static str,
}

/// The first is shown when no file is given.
pub static SAMPLES: &[Sample] = &[
    Sample { name: "courtyard", about: "Sealed rooms with a hint, a door and an areaportal" },
    Sample { name: "leaky", about: "A leak of each cause" },
    Sample { name: "gallery", about: "The eight classes of brush, and caulk that shows" },
    Sample {
        name: "shadows",
        about: "A fan and a platform with shadow volumes, and each way that those fail",
    },
    Sample { name: "garden", about: "Trees, bushes and urns that switch their levels of detail" },
];

/// Each file's path inside the folder, and its bytes.
pub fn sample_files() -> Vec<(String, &'static [u8])> {
    let mut files = Vec::new();
    let mut folders = vec![&FOLDER];
    while let Some(folder) = folders.pop() {
        for entry in folder.entries() {
            match entry {
                DirEntry::Dir(folder) => folders.push(folder),
                DirEntry::File(file) => {
                    files.push((file.path().to_string_lossy().replace('\\', "/"), file.contents()))
                }
            }
        }
    }
    files
}
