//! The command line.

mod check;
mod compile;
mod info;
mod progress_bar;
mod render;
mod report;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};

use crate::assets::MapFile;
use crate::problem::{Code, Fallible, Problem};
use crate::progress::Stage;
use crate::worker::{Snapshot, Stopped, VisCache};

/// Compiles Quake 3 maps in the background and shows what the compiler saw.
///
/// Exit status: 0 fine; 1 a leak or, for `check`, any error; 2 the input or the call is unusable.
#[derive(Parser)]
#[command(version, subcommand_precedence_over_arg = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// The map to open in the window. Without one, a sample opens
    file: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

#[derive(Subcommand)]
enum Command {
    /// Write a map's .bsp and .prt, or its .lin if it leaks
    Compile(compile::Compile),
    /// List a map's problems
    Check(check::Check),
    /// Show the lump table of a .bsp or a map, or of two side by side
    Info(info::Info),
    /// Draw one frame of a map, without a display
    Render(render::Render),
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
}

/// What a command that ran to its end has found.
#[derive(Clone, Copy)]
enum Verdict {
    Fine = 0,
    Faulty = 1,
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
            Some(Command::Check(command)) => command.run(options),
            Some(Command::Info(command)) => command.run(options),
            Some(Command::Render(command)) => command.run(options),
            None => super::app::run(self.file.clone(), options.games.clone()).map(|()| Verdict::Fine),
        }
    }
}

impl Options {
    /// Runs the stages up to and including `until`, with a progress bar on a terminal.
    ///
    /// The result is never freed: the process is about to end, and that is quicker.
    fn compile(&self, map: &Path, until: Stage) -> Fallible<&'static Snapshot> {
        let compiled = progress_bar::show(!self.json, |progress| {
            let snapshot = Snapshot::compile(&MapFile::Disk(map.to_owned()), &self.games, progress)?;
            Ok(if until >= Stage::Vis {
                snapshot.with_vis(&mut VisCache::default(), progress)?
            } else {
                snapshot
            })
        });
        match compiled {
            Ok(snapshot) => Ok(Box::leak(Box::new(snapshot))),
            Err(Stopped::Failed(problem)) => Err(problem),
            Err(Stopped::Cancelled) => unreachable!("nothing cancels a command"),
        }
    }
}
