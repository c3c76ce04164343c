//! The command line.

mod advise;
mod check;
mod compile;
mod info;
mod light;
mod lod;
mod path;
mod picture;
mod progress_bar;
mod render;
mod report;
mod shadow;
mod steps;
mod vis;
mod why;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand, ValueEnum};
use glam::DVec3;

use crate::assets::{MapFile, choice_of, find_map, has_extension, maps_in};
use crate::compile::light::Quality;
use crate::problem::{Code, Fallible, Problem};
use crate::worker::{Snapshot, Stopped, VisCache};

/// Compiles Quake 3 maps in the background and shows what the compiler saw.
///
/// Exit status: 0 fine; 1 a leak or, for `check`, any error; 2 the input or the call is unusable.
#[derive(Parser)]
#[command(version, subcommand_precedence_over_arg = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// The .map, .bsp, .pk3 or model to open in the window. Without one, a sample opens
    file: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

#[derive(Subcommand)]
enum Command {
    /// Write a map's .bsp and .prt, or its .lin if it leaks
    Compile(compile::Compile),
    /// Compute the PVS of any compiler's .bsp, from the .prt beside it
    Vis(vis::Vis),
    /// List a map's problems
    Check(check::Check),
    /// Show the lump table of a .bsp or a map, or of two side by side
    Info(info::Info),
    /// List the LOD containers of a model or a map, and what a camera is shown
    Lod(lod::Lod),
    /// Say whether one place's cluster draws another's, and why
    Why(why::Why),
    /// List the lights that reach the surface that a camera looks at
    Lights(light::Lights),
    /// List the compile as steps, or draw them for slides
    Steps(steps::Steps),
    /// Say which brushes should be detail and where hints help, with the measured gain
    Advise(advise::Advise),
    /// Find the shortest way between two points
    Path(path::TracePath),
    /// Draw one frame of a map, without a display
    Render(render::Render),
    /// Make a shadow volume for a caster: its brushes, shaders and images
    Shadow(shadow::Shadow),
}

#[derive(Args)]
struct Options {
    /// Print one JSON object, and nothing else
    #[arg(long, global = true)]
    json: bool,
    /// How many threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// A game folder to read assets from. Later ones win, and the map's own wins over all
    #[arg(long = "game", global = true, value_name = "DIR")]
    games: Vec<PathBuf>,
    /// Which of a .pk3's maps is meant, if it has several
    #[arg(long = "map", global = true, value_name = "NAME")]
    packed_map: Option<String>,
    /// How splitting planes are chosen
    #[arg(long, global = true, value_enum, default_value = "q3map2")]
    tree: TreeChoice,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum TreeChoice {
    /// By q3map2's rule, so that the figures hold for its compile too
    Q3map2,
    /// By whichever of several rules draws least
    Best,
}

/// What a command that ran to its end has found.
#[derive(Clone, Copy)]
enum Verdict {
    Fine = 0,
    Faulty = 1,
}

impl Verdict {
    fn of(snapshot: &Snapshot) -> Self {
        if snapshot.is_unsealed() { Self::Faulty } else { Self::Fine }
    }
}

/// What a command needs besides the BSP stage.
#[derive(Default)]
struct Work {
    /// The kinds of problem to search for.
    checks: Vec<Code>,
    vis: bool,
    light: Option<Quality>,
}

const UNUSABLE: u8 = 2;
const MOST_THREADS: usize = 1024;

pub fn run() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if error.use_stderr() && std::env::args_os().any(|argument| argument == "--json") => {
            report::failure(&Problem::error(Code::Syntax, error.to_string()), true);
            return ExitCode::from(UNUSABLE);
        }
        Err(error) => error.exit(),
    };
    match cli.run() {
        Ok(verdict) => ExitCode::from(verdict as u8),
        Err(problem) => {
            report::failure(&problem, cli.options.json);
            ExitCode::from(UNUSABLE)
        }
    }
}

impl Cli {
    fn run(&self) -> Fallible<Verdict> {
        let options = &self.options;
        if let Some(folder) = options.games.iter().find(|folder| !folder.is_dir()) {
            return Err(Problem::error(
                Code::File,
                format!("The game folder {} does not exist", folder.display()),
            )
            .into());
        }
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(options.threads.map_or(0, |threads| threads.get().min(MOST_THREADS)));
        // A command works on this thread too. The window must not.
        let pool = if self.command.is_some() { pool.use_current_thread() } else { pool };
        pool.build_global().map_err(|error| {
            Problem::error(Code::Limit, format!("The threads cannot be started: {error}"))
        })?;
        match &self.command {
            Some(Command::Compile(command)) => command.run(options),
            Some(Command::Vis(command)) => command.run(options),
            Some(Command::Check(command)) => command.run(options),
            Some(Command::Info(command)) => command.run(options),
            Some(Command::Lod(command)) => command.run(options),
            Some(Command::Why(command)) => command.run(options),
            Some(Command::Lights(command)) => command.run(options),
            Some(Command::Advise(command)) => command.run(options),
            Some(Command::Steps(command)) => command.run(options),
            Some(Command::Path(command)) => command.run(options),
            Some(Command::Shadow(command)) => command.run(options),
            Some(Command::Render(command)) => command.run(options),
            None => {
                let map = self.file.as_deref().map(|file| options.map_file(file)).transpose()?;
                super::app::run(map, options.games.clone(), options.tree == TreeChoice::Best)
                    .map(|()| Verdict::Fine)
            }
        }
    }
}

impl Options {
    fn map_file(&self, path: &Path) -> Fallible<MapFile> {
        Ok(match (MapFile::at(path), &self.packed_map) {
            (MapFile::Packed { pk3, entry: None }, Some(name)) => {
                MapFile::Packed { entry: Some(find_map(&maps_in(&pk3)?, name)?.clone()), pk3 }
            }
            (map, _) => map,
        })
    }

    /// As [`Options::compile`], for a command that needs a `.map`.
    fn source(&self, map: &Path, work: Work) -> Fallible<&'static Snapshot> {
        let snapshot = self.compile(map, work)?;
        if snapshot.has_source() {
            return Ok(snapshot);
        }
        let problem = Problem::error(Code::Syntax, "This is a compiled map or a model, not a map source");
        Err(problem.in_file(&snapshot.level.file).into())
    }

    /// Runs the BSP stage and what else is asked for, with a progress bar on a terminal.
    ///
    /// The result is never freed: the process is about to end, and that is quicker.
    fn compile(&self, map: &Path, work: Work) -> Fallible<&'static Snapshot> {
        let map = self.map_file(map)?;
        if let MapFile::Packed { pk3, entry: None } = &map {
            let maps = maps_in(pk3)?;
            // A map's source is often packed beside it.
            if maps
                .get(1)
                .is_some_and(|second| has_extension(second.as_ref(), "bsp") || !maps[0].ends_with(".bsp"))
            {
                let problem = Problem::error(Code::File, format!("{} holds several maps", pk3.display()));
                return Err(problem.fix(format!("Choose one with `--map`. {}", choice_of(&maps))).into());
            }
        }
        let compiled = progress_bar::show(!self.json, |progress| {
            let snapshot = Snapshot::compile(&map, &self.games, progress)?;
            let snapshot = if work.checks.is_empty() {
                snapshot
            } else {
                snapshot.with_checks(|code| work.checks.contains(&code), progress)?
            };
            let is_best = self.tree == TreeChoice::Best;
            let snapshot = if work.vis || is_best {
                snapshot.with_vis(&mut VisCache::default(), progress)?
            } else {
                snapshot
            };
            let snapshot = if is_best { snapshot.with_best_tree(progress)? } else { snapshot };
            let mut snapshot = match work.light {
                Some(quality) => snapshot.with_light(quality, progress)?,
                None => snapshot,
            };
            if !work.vis && snapshot.has_source() {
                snapshot.pvs = None;
            }
            Ok(snapshot)
        });
        match compiled {
            Ok(snapshot) => Ok(Box::leak(Box::new(snapshot))),
            Err(Stopped::Failed(problem)) => Err(problem),
            Err(Stopped::Cancelled) => unreachable!("nothing cancels a command"),
        }
    }
}

fn number(text: &str) -> Result<f64, String> {
    text.trim()
        .parse()
        .ok()
        .filter(|number: &f64| number.abs() < 1e9)
        .ok_or_else(|| format!("`{text}` is not a number under a billion"))
}

fn point(text: &str) -> Result<DVec3, String> {
    let numbers: Vec<f64> = text.split(',').map(number).collect::<Result<_, _>>()?;
    <[f64; 3]>::try_from(numbers)
        .map(DVec3::from)
        .map_err(|_| "it takes three numbers, such as 0,-128,64".into())
}
