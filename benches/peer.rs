//! Times whole processes beside q3map2, on every map of a game folder.
//!
//! `Q3MAP2=path/to/q3map2 CORPUS=path/to/baseoa cargo bench --bench peer [-- WORD…]`
//!
//! Words choose benchmarks and maps by name. With no benchmark named, all but the slow `vis`, `light` and `whole` run.
//! For `light`, our whole compile is set against that stage of theirs alone.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The best of this many of our runs counts.
const OUR_TRIES: usize = 3;
const BYTES_PER_MEBIBYTE: f64 = (1 << 20) as f64;

/// One job that both programs are timed on.
struct Benchmark {
    name: &'static str,
    /// Our command, before the map.
    ours: &'static [&'static str],
    /// Each of q3map2's runs, before the map.
    theirs: &'static [&'static [&'static str]],
    /// Whether we run on the map's planted leaks, where the slowest counts, and not on the map.
    on_leaks: bool,
    /// q3map2's runs that come first, and are not timed.
    setup: &'static [&'static [&'static str]],
    /// The best of this many of q3map2's tries counts.
    tries: usize,
    /// Maps that q3map2 does not finish in a quarter of an hour.
    skipped: &'static [&'static str],
}

const BSP: Benchmark = Benchmark {
    name: "bsp",
    ours: &["compile", "--until", "bsp"],
    theirs: &[&["-meta"]],
    on_leaks: false,
    setup: &[],
    tries: 3,
    skipped: &[],
};

const BENCHMARKS: [Benchmark; 6] = [
    BSP,
    Benchmark { name: "leaks", ours: &["check", "--only", "leak"], on_leaks: true, ..BSP },
    Benchmark { name: "check", ours: &["check"], ..BSP },
    Benchmark {
        name: "vis",
        ours: &["vis"],
        theirs: &[&["-vis", "-saveprt"]],
        setup: &[&["-meta"]],
        tries: 1,
        skipped: &["oacmpdm10"],
        ..BSP
    },
    Benchmark {
        name: "light",
        ours: &["compile"],
        theirs: &[&["-light", "-fast", "-patchshadows"]],
        setup: &[&["-meta"], &["-vis", "-saveprt"]],
        tries: 1,
        skipped: &["oacmpdm10"],
        ..BSP
    },
    Benchmark {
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
            mebibytes: usage.rusage.maxrss as f64 / BYTES_PER_MEBIBYTE,
        })
    }

    /// The cost of two runs in a row: their times add up, and the peak of memory is the higher one.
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
    let programs = Programs {
        q3map2: path("Q3MAP2")?,
        game: std::path::absolute(path("CORPUS")?)?,
        threads: std::thread::available_parallelism()?.to_string(),
    };
    let words = std::env::args().skip(1).filter(|word| !word.starts_with('-'));
    let (benchmark_names, map_names): (Vec<String>, Vec<String>) =
        words.partition(|word| BENCHMARKS.iter().any(|benchmark| benchmark.name == word));

    let mut maps = files_in(&programs.game.join("maps"))?;
    maps.retain(|map| map.extension().is_some_and(|extension| extension == "map"));
    maps.retain(|map| map_names.is_empty() || map_names.contains(&name(map)));
    maps.sort();
    for benchmark in &BENCHMARKS {
        let is_named = benchmark_names.iter().any(|name| name == benchmark.name);
        let is_quick = benchmark.tries > 1;
        if is_named || benchmark_names.is_empty() && is_quick {
            compare(benchmark, &maps, &programs)?;
        }
    }
    Ok(())
}

fn name(map: &Path) -> String {
    map.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    Ok(std::fs::read_dir(folder)?.flatten().map(|entry| entry.path()).collect())
}

/// The leaking copies of a map. They are in the folder `faults` beside it, named `MAP-KIND`.
fn planted_leaks(map: &Path) -> Result<Vec<PathBuf>> {
    let mut faults = files_in(&map.with_file_name("faults"))?;
    faults.retain(|fault| {
        name(fault).rsplit_once('-').is_some_and(|(original, kind)| original == name(map) && kind != "caulk")
    });
    Ok(faults)
}

/// How both programs are run.
struct Programs {
    q3map2: PathBuf,
    game: PathBuf,
    threads: String,
}

impl Programs {
    /// Runs q3map2 once for each list of arguments.
    fn run_theirs(&self, runs: &[&[&str]], map: &Path) -> Result<Cost> {
        let mut total = Cost::default();
        for arguments in runs {
            let mut command = Command::new(&self.q3map2);
            command.args(["-game", "quake3", "-threads", &self.threads]);
            command.arg("-fs_basepath").arg(self.game.parent().unwrap_or(&self.game));
            command.arg("-fs_basegame").arg(self.game.file_name().unwrap_or_default());
            command.args(*arguments).arg(map);
            total = total.then(Cost::of(&mut command, 0)?);
        }
        Ok(total)
    }

    fn time_ours(&self, benchmark: &Benchmark, input: &Path, scratch: &Path) -> Result<Cost> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_portalscope"));
        command.args(benchmark.ours).arg(input).args(["--threads", &self.threads, "--game"]).arg(&self.game);
        if benchmark.name == "light" {
            command.arg("-o").arg(scratch.join("ours.bsp"));
        }
        // Status 1 from `check` is a verdict on the map.
        let worst_status = i32::from(benchmark.ours[0] == "check");
        Cost::best_of(OUR_TRIES, || Cost::of(&mut command, worst_status))
    }
}

fn print_row(name: &str, ours: Cost, theirs: Cost) {
    let ratio = theirs.seconds / ours.seconds;
    println!(
        "{name:<18}{:>9.3}{:>10.3}{ratio:>8.1}x{:>10.1}{:>12.1}",
        ours.seconds, theirs.seconds, ours.mebibytes, theirs.mebibytes
    );
}

fn compare(benchmark: &Benchmark, maps: &[PathBuf], programs: &Programs) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    println!("\n{}, on {} threads", benchmark.name, programs.threads);
    println!(
        "{:<18}{:>9}{:>10}{:>9}{:>10}{:>12}",
        "map", "ours s", "q3map2 s", "ratio", "ours MiB", "q3map2 MiB"
    );
    let mut our_total = Cost::default();
    let mut their_total = Cost::default();
    for map in maps.iter().filter(|map| !benchmark.skipped.contains(&&*name(map))) {
        // Both programs write beside the map.
        let copy = scratch.path().join(map.file_name().unwrap_or_default());
        std::fs::copy(map, &copy)?;
        programs.run_theirs(benchmark.setup, &copy)?;
        let inputs = match benchmark.name {
            _ if benchmark.on_leaks => planted_leaks(map)?,
            "vis" => vec![copy.with_extension("bsp")],
            _ => vec![copy.clone()],
        };
        if inputs.is_empty() {
            continue;
        }
        let mut ours = Cost::default();
        for input in inputs {
            let cost = programs.time_ours(benchmark, &input, scratch.path())?;
            if cost.seconds > ours.seconds {
                ours = cost;
            }
        }
        let theirs = Cost::best_of(benchmark.tries, || programs.run_theirs(benchmark.theirs, &copy))?;
        print_row(&name(map), ours, theirs);
        our_total = our_total.then(ours);
        their_total = their_total.then(theirs);
    }
    print_row("sum; peak memory", our_total, their_total);
    Ok(())
}
