//! The command line.

mod advise;
mod check;
mod compile;
mod info;
mod lights;
mod lod;
mod options;
mod path;
mod picture;
mod progress_bar;
mod render;
mod report;
mod shadow;
mod steps;
mod values;
mod vis;
mod why;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::options::Options;
use crate::host;
use crate::pipeline::{Snapshot, TreeRule};
use crate::problem::{Code, Error, Problem, catch_panic};

/// The exit status when the input or the call is unusable, or an output cannot be written.
const UNUSABLE: u8 = 2;

/// Compiles Quake 3 maps in the background and shows what the compiler saw.
///
/// Exit status: 0 fine; 1 a leak or, for `compile` and `check`, any error; 2 the input or the call is unusable, or
/// an output cannot be written.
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
    Lights(lights::Lights),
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

/// What a command that ran to its end has found. The number is its exit status.
#[derive(Clone, Copy)]
enum Verdict {
    Fine = 0,
    Faulty = 1,
}

impl Verdict {
    fn faulty_if(is_faulty: bool) -> Self {
        if is_faulty { Self::Faulty } else { Self::Fine }
    }

    /// For a command that answers some other question, and fails only on a leak.
    fn of_seal(snapshot: &Snapshot) -> Self {
        Self::faulty_if(snapshot.is_unsealed())
    }
}

pub fn run() -> ExitCode {
    let wants_json = std::env::args_os().any(|argument| argument == "--json");
    let outcome = match Cli::try_parse() {
        Ok(cli) => catch_panic(|| cli.run()).unwrap_or_else(|message| Err(Error::Internal(message))),
        // Help and the version are output like any other.
        Err(help) if !help.use_stderr() => report::to_stdout(help.print()).map(|()| Verdict::Fine),
        Err(error) if wants_json => Err(Problem::error(Code::Syntax, error.to_string()).into()),
        Err(error) => error.exit(),
    };
    match outcome {
        Ok(verdict) => ExitCode::from(verdict as u8),
        Err(error) => {
            report::failure(&error, wants_json);
            ExitCode::from(UNUSABLE)
        }
    }
}

impl Cli {
    fn run(&self) -> Result<Verdict, Error> {
        let options = &self.options;
        if let Some(folder) = options.game_folders.iter().find(|folder| !folder.is_dir()) {
            return Err(Error::refused(format!("The game folder {} does not exist", folder.display())));
        }
        host::start_pool(options.threads, self.command.is_some())?;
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
                super::app::run(map, options.game_folders.clone(), options.recipe().tree == TreeRule::Best)?;
                Ok(Verdict::Fine)
            }
        }
    }
}
