//! The options that every command takes, and compiling by them.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use clap::{Args, ValueEnum, value_parser};

use super::progress_bar;
use crate::assets::{MapFile, choice_of, find_map, maps_in};
use crate::compile::light::Quality;
use crate::game::Game;
use crate::host::{self, Overwrite};
use crate::pipeline::{Driver, Recipe, Snapshot, TreeRule};
use crate::problem::{Code, Error, Problem};

/// What it keeps is never freed: the process is about to end, and that is quicker.
pub static DRIVER: LazyLock<Driver> = LazyLock::new(host::driver);

#[derive(Args)]
pub struct Options {
    /// Print one JSON object, and nothing else
    #[arg(long, global = true)]
    pub json: bool,
    /// How many threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// A game folder to read assets from. Later ones win, and the map's own wins over all
    #[arg(long = "game", global = true, value_name = "DIR")]
    pub game_folders: Vec<PathBuf>,
    /// Which of a .pk3's maps is meant, if it has several
    #[arg(long = "map", global = true, value_name = "NAME")]
    packed_map: Option<String>,
    /// How splitting planes are chosen
    #[arg(long, global = true, value_enum, default_value = "q3map2")]
    tree: TreeChoice,
    /// Let an output replace a file of another kind, or one that has been edited
    #[arg(long, global = true)]
    force: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum TreeChoice {
    /// By q3map2's rule, so that the figures hold for its compile too
    Q3map2,
    /// By whichever of several rules draws least
    Best,
}

#[derive(Args)]
pub struct LightOptions {
    /// Light each texel from N by N samples, for smoother shadows
    #[arg(long, value_name = "N", default_value = "1", value_parser = value_parser!(u32).range(1..=i64::from(Quality::MAX.samples)))]
    samples: u32,
    /// Let light bounce N times
    #[arg(long, value_name = "N", default_value = "0", value_parser = value_parser!(u32).range(..=i64::from(Quality::MAX.bounces)))]
    bounce: u32,
}

impl LightOptions {
    pub fn quality(&self) -> Quality {
        Quality { samples: self.samples, bounces: self.bounce }
    }
}

impl Options {
    /// The BSP stage alone, to which a command adds what it needs.
    pub fn recipe(&self) -> Recipe {
        let tree = match self.tree {
            TreeChoice::Q3map2 => TreeRule::Q3map2,
            TreeChoice::Best => TreeRule::Best,
        };
        Recipe { tree, ..Recipe::bsp_only(Game::quake3()) }
    }

    pub fn overwrite(&self) -> Overwrite {
        if self.force { Overwrite::Anything } else { Overwrite::OwnKind }
    }

    pub fn map_file(&self, path: &Path) -> Result<MapFile, Error> {
        Ok(match (host::map_at(path), &self.packed_map) {
            (MapFile::Packed { pk3, entry: None }, Some(name)) => {
                let entry = find_map(&maps_in(&pk3, &host::disk())?, name)?.clone();
                MapFile::Packed { pk3, entry: Some(entry) }
            }
            (map, _) => map,
        })
    }

    /// Compiles a map, or opens a compiled one, with a progress bar on a terminal.
    pub fn compile(&self, path: &Path, recipe: &Recipe) -> Result<Snapshot, Error> {
        let map = self.map_file(path)?;
        if let MapFile::Packed { pk3, entry: None } = &map {
            require_one_map(pk3)?;
        }
        let sources = host::sources(map, &self.game_folders);
        progress_bar::show(!self.json, |progress| DRIVER.compile(&sources, recipe, progress))
    }

    /// The same, for a command that needs a `.map`.
    pub fn compile_source(&self, path: &Path, recipe: &Recipe) -> Result<Snapshot, Error> {
        let snapshot = self.compile(path, recipe)?;
        if !snapshot.has_source() {
            let problem = Problem::error(Code::Syntax, "This is a compiled map or a model, not a map source");
            return Err(problem.in_file(&snapshot.level.file).into());
        }
        Ok(snapshot)
    }
}

fn require_one_map(pk3: &Path) -> Result<(), Error> {
    let maps = maps_in(pk3, &host::disk())?;
    // A map's source is often packed beside it, so sources count only where there is no compiled map.
    let compiled = maps.iter().filter(|map| map.ends_with(".bsp")).count();
    let candidates = if compiled > 0 { compiled } else { maps.len() };
    if candidates > 1 {
        let fix = format!("Choose one with `--map`. {}", choice_of(&maps));
        return Err(Error::refused_with_fix(format!("{} holds several maps", pk3.display()), fix));
    }
    Ok(())
}
