//! Times whole processes beside q3map2, on every map of a game folder.
//!
//! `Q3MAP2=path/to/q3map2 CORPUS=path/to/baseoa cargo bench --bench peer [-- WORD…]`
//!
//! Words choose stages and maps by name. With no stage named, all but the slow `vis`, `light` and `whole` run.
//! For `light`, our whole compile is set against that stage of theirs alone.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// What each program is timed on.
struct Stage {
    name: &'static str,
    /// Our command, before the map.
    ours: &'static [&'static str],
    /// Each of q3map2's runs, before the map.
    theirs: &'static [&'static [&'static str]],
    /// Whether we run on the map's planted leaks, where the slowest counts, and not on the map.
    on_leaks: bool,
    /// q3map2's runs that come first, and are not timed.
    after: &'static [&'static [&'static str]],
    /// The best of this many of q3map2's tries counts, and of three of ours.
    tries: usize,
    /// Maps that q3map2 does not finish in a quarter of an hour.
    skipped: &'static [&'static str],
}

const BSP: Stage = Stage {
    name: "bsp",
    ours: &["compile", "--until", "bsp"],
    theirs: &[&["-meta"]],
    on_leaks: false,
    after: &[],
    tries: 3,
    skipped: &[],
};

const STAGES: [Stage; 6] = [
    BSP,
    Stage { name: "leaks", ours: &["check", "--only", "leak"], on_leaks: true, ..BSP },
    Stage { name: "check", ours: &["check"], ..BSP },
    Stage {
        name: "vis",
        ours: &["vis"],
        theirs: &[&["-vis", "-saveprt"]],
        after: &[&["-meta"]],
        tries: 1,
        skipped: &["oacmpdm10"],
        ..BSP
    },
    Stage {
        name: "light",
        ours: &["compile"],
        theirs: &[&["-light", "-fast", "-patchshadows"]],
        after: &[&["-meta"], &["-vis", "-saveprt"]],
        tries: 1,
        skipped: &["oacmpdm10"],
        ..BSP
    },
    Stage {
        name: "whole",
        ours: &["compile"],
        theirs: &[&["-meta"], &["-vis", "-saveprt"], &["-light", "-fast", "-patchshadows"]],
        tries: 1,
        skipped: &["oacmpdm10"],
        ..BSP
    },
];

#[derive(Clone, Copy, Default)]
struct Cost {
    seconds: f64,
    mebibytes: f64,
}

impl Cost {
    fn of(command: &mut Command, worst_status: i32) -> Result<Self> {
        let start = Instant::now();
        let usage = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?.wait4()?;
        if usage.status.code().is_none_or(|status| status > worst_status) {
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

    fn best_of(tries: usize, mut run: impl FnMut() -> Result<Self>) -> Result<Self> {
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
    for stage in STAGES
        .iter()
        .filter(|stage| stages.iter().any(|name| name == stage.name) || stages.is_empty() && stage.tries > 1)
    {
        compare(stage, &maps, &peer, &game)?;
    }
    Ok(())
}

fn name(map: &Path) -> String {
    map.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// The copies of a map in `faults` beside it that leak.
fn planted_leaks(map: &Path) -> Result<Vec<PathBuf>> {
    let is_own = |fault: &PathBuf| {
        name(fault).rsplit_once('-').is_some_and(|(of, kind)| of == name(map) && kind != "caulk")
    };
    Ok(std::fs::read_dir(map.with_file_name("faults"))?
        .flatten()
        .map(|entry| entry.path())
        .filter(is_own)
        .collect())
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
    println!("\n{}, on {threads} threads", stage.name);
    println!(
        "{:<18}{:>9}{:>10}{:>9}{:>10}{:>12}",
        "map", "ours s", "q3map2 s", "ratio", "ours MiB", "q3map2 MiB"
    );
    let mut total = (Cost::default(), Cost::default());
    for map in maps.iter().filter(|map| !stage.skipped.contains(&&*name(map))) {
        // Both write beside the map.
        let copy = scratch.path().join(map.file_name().unwrap_or_default());
        std::fs::copy(map, &copy)?;
        let q3map2 = |run: &[&str]| {
            let mut command = Command::new(peer);
            command
                .args(["-game", "quake3", "-threads", &threads, "-fs_basepath"])
                .arg(game.parent().unwrap_or(game));
            Cost::of(
                command.arg("-fs_basegame").arg(game.file_name().unwrap_or_default()).args(run).arg(&copy),
                0,
            )
        };
        stage.after.iter().try_for_each(|run| q3map2(run).map(drop))?;
        let input = if stage.name == "vis" { copy.with_extension("bsp") } else { copy.clone() };
        let mut ours = Cost::default();
        for input in if stage.on_leaks { planted_leaks(map)? } else { vec![input] } {
            let mut command = Command::new(env!("CARGO_BIN_EXE_portalscope"));
            command.args(stage.ours).arg(input).args(["--threads", &threads, "--game"]).arg(game);
            if stage.name == "light" {
                command.arg("-o").arg(scratch.path().join("ours.bsp"));
            }
            // Status 1 from `check` is a verdict on the map.
            let cost = Cost::best_of(3, || Cost::of(&mut command, i32::from(stage.ours[0] == "check")))?;
            ours = if cost.seconds > ours.seconds { cost } else { ours };
        }
        if ours.seconds == 0.0 {
            continue;
        }
        let theirs = Cost::best_of(stage.tries, || {
            stage.theirs.iter().try_fold(Cost::default(), |cost, run| Ok(cost.then(q3map2(run)?)))
        })?;
        row(&name(map), ours, theirs);
        total = (total.0.then(ours), total.1.then(theirs));
    }
    row("sum; peak memory", total.0, total.1);
    Ok(())
}
