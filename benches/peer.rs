//! Times whole processes beside q3map2, on every map of a game folder.
//!
//! `Q3MAP2=path/to/q3map2 CORPUS=path/to/baseoa cargo bench --bench peer [-- WORD…]`
//!
//! Words choose stages and maps by name. Only the BSP stage runs unless another is named.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The same work for both programs.
struct Stage {
    name: &'static str,
    /// Our command, before the map.
    ours: &'static [&'static str],
    /// Each of q3map2's runs, before the map.
    theirs: &'static [&'static [&'static str]],
    /// The best of this many tries counts.
    tries: usize,
    /// Maps that q3map2 does not finish in a quarter of an hour.
    skipped: &'static [&'static str],
}

const STAGES: [Stage; 2] = [
    Stage {
        name: "bsp",
        ours: &["compile", "--until", "bsp"],
        theirs: &[&["-meta"]],
        tries: 3,
        skipped: &[],
    },
    Stage {
        name: "vis",
        ours: &["compile", "--until", "vis"],
        theirs: &[&["-meta"], &["-vis", "-saveprt"]],
        tries: 1,
        skipped: &["oacmpdm10"],
    },
];

#[derive(Clone, Copy, Default)]
struct Cost {
    seconds: f64,
    mebibytes: f64,
}

impl Cost {
    fn of(command: &mut Command) -> Result<Self> {
        let start = Instant::now();
        let usage = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?.wait4()?;
        if !usage.status.success() {
            return Err(format!("{command:?} ended with {}", usage.status).into());
        }
        Ok(Self {
            seconds: start.elapsed().as_secs_f64(),
            mebibytes: usage.rusage.maxrss as f64 / f64::from(1 << 20),
        })
    }

    fn then(self, next: Self) -> Self {
        Self { seconds: self.seconds + next.seconds, mebibytes: self.mebibytes.max(next.mebibytes) }
    }

    fn best_of(tries: usize, run: impl Fn() -> Result<Self>) -> Result<Self> {
        let costs: Vec<Self> = (0..tries).map(|_| run()).collect::<Result<_>>()?;
        Ok(costs.into_iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds)).unwrap_or_default())
    }
}

fn main() -> Result<()> {
    let path = |variable| {
        std::env::var_os(variable)
            .map(PathBuf::from)
            .ok_or(format!("{variable} is not set: see docs/testing.md"))
    };
    let (peer, game) = (path("Q3MAP2")?, std::path::absolute(path("CORPUS")?)?);
    let (stages, words): (Vec<String>, Vec<String>) = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .partition(|word| STAGES.iter().any(|stage| stage.name == word));
    let mut maps: Vec<PathBuf> =
        std::fs::read_dir(game.join("maps"))?.flatten().map(|entry| entry.path()).collect();
    maps.retain(|map| {
        map.extension().is_some_and(|found| found == "map")
            && (words.is_empty() || words.contains(&name(map)))
    });
    maps.sort();
    for stage in STAGES.iter().filter(|stage| {
        stages.iter().any(|name| name == stage.name) || stages.is_empty() && stage.name == "bsp"
    }) {
        compare(stage, &maps, &peer, &game)?;
    }
    Ok(())
}

fn name(map: &Path) -> String {
    map.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn compare(stage: &Stage, maps: &[PathBuf], peer: &Path, game: &Path) -> Result<()> {
    let (scratch, threads) = (tempfile::tempdir()?, std::thread::available_parallelism()?.to_string());
    let row = |name: &str, ours: Cost, theirs: Cost| {
        let ratio = theirs.seconds / ours.seconds;
        println!(
            "{name:<18}{:>9.3}{:>10.3}{ratio:>8.1}x{:>10.1}{:>12.1}",
            ours.seconds, theirs.seconds, ours.mebibytes, theirs.mebibytes
        );
    };
    println!("\nUp to {}, on {threads} threads", stage.name);
    println!(
        "{:<18}{:>9}{:>10}{:>9}{:>10}{:>12}",
        "map", "ours s", "q3map2 s", "ratio", "ours MiB", "q3map2 MiB"
    );
    let mut total = (Cost::default(), Cost::default());
    for map in maps.iter().filter(|map| !stage.skipped.contains(&&*name(map))) {
        // Both write beside the map.
        let copy = scratch.path().join(map.file_name().unwrap_or_default());
        std::fs::copy(map, &copy)?;
        let ours = Cost::best_of(stage.tries, || {
            Cost::of(
                Command::new(env!("CARGO_BIN_EXE_portalscope"))
                    .args(stage.ours)
                    .arg(&copy)
                    .args(["--threads", &threads, "--game"])
                    .arg(game),
            )
        })?;
        let theirs = Cost::best_of(stage.tries, || {
            stage.theirs.iter().try_fold(Cost::default(), |cost, run| {
                let mut command = Command::new(peer);
                command
                    .args(["-game", "quake3", "-threads", &threads, "-fs_basepath"])
                    .arg(game.parent().unwrap_or(game));
                Ok(cost.then(Cost::of(
                    command
                        .arg("-fs_basegame")
                        .arg(game.file_name().unwrap_or_default())
                        .args(*run)
                        .arg(&copy),
                )?))
            })
        })?;
        row(&name(map), ours, theirs);
        total = (total.0.then(ours), total.1.then(theirs));
    }
    row("sum; peak memory", total.0, total.1);
    Ok(())
}
