//! Compiles one map on a thread of its own, again after every save.

mod aside;
mod output;
mod relight;
mod snapshot;
mod watch;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use output::require_bsp_name;
pub use snapshot::{Loaded, Seconds, Snapshot, Stopped, VisCache};

use self::aside::aside;
pub use self::watch::SCREENSHOT;
use self::watch::{Saved, Watch};
use crate::assets::MapFile;
use crate::compile::light::Quality;
use crate::formats::map::Changes;
use crate::problem::{Code, Problem, TextFile};
use crate::progress::{Cancelled, Progress};
use crate::world::Seal;

/// A save is taken to be complete once its file has been left alone for this long.
const QUIET: Duration = Duration::from_millis(8);
/// One that cannot be read may only be slow to write, so it gets this much longer before that is said.
const GRACE: Duration = Duration::from_millis(40);
/// Light that takes fewer seconds than this needs no rough result first.
const PATIENCE: f64 = 0.3;

/// One compile sends `Started`, then its results as they come, then `Finished` or `Stopped`.
pub enum Event {
    Started(Arc<Progress>),
    /// Of a source, before any hole is looked for.
    Verdict(Seal),
    /// Geometry, and its leaks.
    Bsp(Snapshot),
    /// The same, with every problem.
    Checked(Snapshot),
    /// The same, with a PVS.
    Vis(Snapshot),
    /// The same map as another world: one with a better tree, or with light.
    Remade(Snapshot),
    Finished,
    Stopped(Stopped),
    /// Saves will go unnoticed, for this reason.
    NotWatching(String),
}

enum Request {
    Compile(Saved),
    /// From now on.
    Try(Option<Trial>),
    Quit,
}

/// What a worker compiles, and how.
#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    pub map: MapFile,
    /// Later ones win.
    pub games: Vec<PathBuf>,
    /// Whether to look for a better tree once the rest is done.
    pub best_tree: bool,
    /// With none, the light stage is left out.
    pub light: Option<Quality>,
}

/// Changes to compile a map with, for as long as its file is the one that they were made for.
#[derive(Clone)]
pub struct Trial {
    pub of: Arc<TextFile>,
    pub changes: Changes,
}

impl PartialEq for Trial {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.of, &other.of) && self.changes == other.changes
    }
}

/// Dropping it cancels its compile and ends its thread.
pub struct Worker {
    remote: Remote,
}

#[derive(Clone)]
struct Remote {
    requests: Sender<Request>,
    running: Arc<Mutex<Arc<Progress>>>,
}

impl Remote {
    fn running(&self) -> MutexGuard<'_, Arc<Progress>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The compile under way is out of date either way.
    fn request(&self, request: Request) {
        // Under the lock, so that the compile which answers this request is not the one cancelled.
        let running = self.running();
        running.cancel();
        self.requests.send(request).ok();
    }
}

impl Worker {
    /// `on_event` runs on the worker's thread, and so may take its time.
    pub fn start(task: Task, on_event: impl FnMut(Event) + Send + 'static) -> Self {
        let (requests, inbox) = channel();
        let remote = Remote { requests, running: Arc::default() };
        let own = remote.clone();
        std::thread::spawn(move || serve(&task, &own, &inbox, on_event));
        Self { remote }
    }

    pub fn recompile(&self) {
        self.remote.request(Request::Compile(Saved::Anything));
    }

    pub fn try_out(&self, trial: Option<Trial>) {
        self.remote.request(Request::Try(trial));
    }

    /// Stops the compile under way. The next save starts another.
    pub fn cancel(&self) {
        self.remote.running().cancel();
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.remote.request(Request::Quit);
    }
}

/// What one compile leaves for the next.
#[derive(Default)]
struct Memory {
    vis: VisCache,
    /// The last result before light.
    unlit: Option<Snapshot>,
    /// The last result of all, until an asset changes.
    finished: Option<Snapshot>,
    trial: Option<Trial>,
    /// How long light last took.
    light_seconds: Option<f64>,
}

impl Memory {
    /// Returns false when it is time to quit.
    fn take_in(&mut self, request: Request) -> bool {
        match request {
            Request::Compile(Saved::Text) => {}
            Request::Compile(Saved::Anything) => self.finished = None,
            Request::Try(trial) => self.trial = trial,
            Request::Quit => return false,
        }
        true
    }
}

impl Task {
    fn run(
        &self,
        loaded: Loaded,
        memory: &mut Memory,
        progress: &Arc<Progress>,
        on_event: &mut impl FnMut(Event),
    ) -> Result<(), Cancelled> {
        let is_same = |last: &Snapshot| {
            last.level.map == loaded.level.map && relight::have_same_assets(&last.level, &loaded.level)
        };
        memory.finished = Some(match memory.finished.take().filter(is_same) {
            Some(last) => {
                let snapshot = last.with_text_of(loaded);
                on_event(Event::Remade(snapshot.clone()));
                snapshot
            }
            None => self.compile(loaded, memory, progress, on_event)?,
        });
        Ok(())
    }

    fn compile(
        &self,
        loaded: Loaded,
        memory: &mut Memory,
        progress: &Arc<Progress>,
        on_event: &mut impl FnMut(Event),
    ) -> Result<Snapshot, Cancelled> {
        let relit = match memory.unlit.take() {
            Some(last) => last.with_lights_of(loaded),
            None => Err(loaded.into()),
        };
        let is_relit = relit.is_ok();
        let snapshot =
            relit.or_else(|loaded| self.until_light(*loaded, &mut memory.vis, progress, on_event))?;
        memory.unlit = Some(snapshot.clone());
        let Some(quality) = self.light.filter(|_| snapshot.can_be_lit()) else {
            memory.light_seconds = None;
            if is_relit {
                on_event(Event::Remade(snapshot.clone()));
            }
            return Ok(snapshot);
        };
        let lit = |quality| {
            let unlit = snapshot.clone();
            aside(progress, move |progress| unlit.with_light(quality, progress))
        };
        // Where walls have moved and lights have not, the last light is the better stand-in.
        if memory.light_seconds.is_none_or(|seconds| is_relit && seconds > PATIENCE) {
            on_event(Event::Remade(lit(Quality::ROUGH)?));
        }
        let snapshot = lit(quality)?;
        memory.light_seconds = Some(snapshot.seconds.light);
        on_event(Event::Remade(snapshot.clone()));
        Ok(snapshot)
    }

    fn until_light(
        &self,
        loaded: Loaded,
        cache: &mut VisCache,
        progress: &Arc<Progress>,
        on_event: &mut impl FnMut(Event),
    ) -> Result<Snapshot, Cancelled> {
        let snapshot = Snapshot::of(loaded, |seal| on_event(Event::Verdict(seal)), progress)?;
        progress.check()?;
        on_event(Event::Bsp(snapshot.clone()));
        let snapshot = aside(progress, |progress| snapshot.with_checks(|_| true, progress))?;
        on_event(Event::Checked(snapshot.clone()));
        let mut snapshot = snapshot.with_vis(cache, progress)?;
        if snapshot.can_run_vis() {
            on_event(Event::Vis(snapshot.clone()));
            if self.best_tree {
                snapshot = snapshot.with_best_tree(progress)?;
                on_event(Event::Remade(snapshot.clone()));
            }
        }
        Ok(snapshot)
    }
}

fn serve(task: &Task, remote: &Remote, inbox: &Receiver<Request>, mut on_event: impl FnMut(Event)) {
    let watcher = remote.clone();
    let watch =
        task.map.path().map(|path| Watch::new(path, move |saved| watcher.request(Request::Compile(saved))));
    let mut watch =
        watch.and_then(|watch| watch.map_err(|error| on_event(Event::NotWatching(error.to_string()))).ok());
    let mut memory = Memory::default();
    loop {
        let progress = Arc::<Progress>::default();
        *remote.running() = progress.clone();
        // A request that came just now has cancelled nothing.
        if !inbox.try_iter().all(|request| memory.take_in(request)) {
            return;
        }
        if progress.check().is_err() {
            continue;
        }
        on_event(Event::Started(progress.clone()));
        let compile = AssertUnwindSafe(|| {
            let mut loaded = Loaded::new(&task.map, &task.games, &progress)?;
            if let Some(trial) =
                memory.trial.as_ref().filter(|trial| trial.of.bytes == loaded.level.file.bytes)
            {
                loaded.level = loaded.level.changed(&trial.changes);
            }
            if let Some(watch) = &mut watch {
                watch.add(&loaded.level.files.folders_searched());
            }
            progress.check()?;
            Ok(task.run(loaded, &mut memory, &progress, &mut on_event)?)
        });
        // A fault of ours costs one compile, not the window.
        let fault = |_| {
            Err(Stopped::Failed(
                Problem::error(Code::File, "Portalscope has a fault that this map brings out").into(),
            ))
        };
        let outcome = catch_unwind(compile).unwrap_or_else(fault);
        if matches!(outcome, Err(Stopped::Failed(_))) {
            std::thread::sleep(GRACE);
        }
        on_event(match outcome {
            Ok(()) => Event::Finished,
            // A file that is being written again may well be cut short.
            Err(_) if progress.check().is_err() => Event::Stopped(Stopped::Cancelled),
            Err(stopped) => Event::Stopped(stopped),
        });
        let until_quiet = std::iter::from_fn(|| inbox.recv_timeout(QUIET).ok());
        if !inbox.recv().into_iter().chain(until_quiet).all(|request| memory.take_in(request)) {
            return;
        }
    }
}
