//! Compiles one map in the background, and again whenever a file that it was compiled from changes.
//!
//! One thread waits for requests and changes. Each compile has a thread of its own, which is abandoned when it is
//! cancelled: some steps are a single call that takes a third of a second on a huge map.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::disk::{disk, sources};
use super::threads::spawn;
use super::watch::Watch;
use crate::assets::{MapFile, Sources};
use crate::pipeline::{Driver, Recipe, Snapshot, Update};
use crate::problem::{Error, catch_panic};
use crate::progress::Progress;
use crate::sync::lock;
use crate::world::Seal;

/// How often the disk is asked whether anything has changed, if the operating system says nothing.
const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// Asking takes at most one part in this many of the time, on a slow mount or in a folder that is full of events.
const POLL_DUTY: u32 = 20;
const MAX_POLL_INTERVAL: Duration = Duration::from_secs(2);
/// A save is taken to be complete once its folder has been left alone for this long.
const QUIET: Duration = Duration::from_millis(8);
/// A folder that is never left alone holds a compile up for no longer than this.
const MAX_WAIT_FOR_QUIET: Duration = Duration::from_millis(200);
/// A file that cannot be read may only be slow to write, so it gets this much longer before that is said.
const GRACE: Duration = Duration::from_millis(40);

/// A compile sends `Started`, its results as they come, and then `Finished` or `Stopped`.
/// One that another compile replaces sends no more after that one's `Started`.
pub enum Event {
    Started(Arc<Progress>),
    /// Of a source that had to be compiled, before any hole is looked for.
    Verdict(Seal),
    /// Each has more than the one before, and the last is [`Snapshot::is_final`].
    Snapshot(Snapshot),
    Finished,
    Stopped(Error),
}

/// What a worker compiles, and how.
#[derive(Clone, PartialEq)]
pub struct Task {
    pub map: MapFile,
    /// Later ones win.
    pub game_folders: Vec<PathBuf>,
    pub recipe: Recipe,
}

/// Dropping it cancels its compile and ends its threads.
pub struct Worker {
    messages: Sender<Message>,
    driver: Arc<Driver>,
}

enum Message {
    SetRecipe(Recipe),
    Reload,
    Cancel,
    Quit,
    /// From the watch.
    FolderEvent,
    /// From a compile's thread.
    CompileEnded,
}

impl Worker {
    /// `on_event` runs on the worker's threads, and so may take its time.
    pub fn start(task: Task, on_event: impl FnMut(Event) + Send + 'static) -> Self {
        let (messages, inbox) = channel();
        let driver = Arc::new(super::driver());
        let worker = Self { messages: messages.clone(), driver: driver.clone() };
        spawn(move || {
            let for_watch = messages.clone();
            let supervisor = Supervisor {
                sources: sources(task.map, &task.game_folders),
                recipe: task.recipe,
                driver,
                watch: Watch::new(move || _ = for_watch.send(Message::FolderEvent)),
                listener: Arc::new(Mutex::new(Listener { on_event: Box::new(on_event), is_running: false })),
                progress: Arc::default(),
                earliest_poll: Instant::now(),
                messages,
            };
            supervisor.run(&inbox);
        });
        worker
    }

    /// Compiles by another recipe from now on. Only the stages that it changes are run.
    pub fn set_recipe(&self, recipe: Recipe) {
        self.send(Message::SetRecipe(recipe));
    }

    /// Reads every file again, and compiles what has changed.
    pub fn reload(&self) {
        self.send(Message::Reload);
    }

    /// Stops the compile under way. The next save starts another.
    pub fn cancel(&self) {
        self.send(Message::Cancel);
    }

    /// For other work on the same map, which then reuses what the worker has made.
    pub fn driver(&self) -> Arc<Driver> {
        self.driver.clone()
    }

    fn send(&self, message: Message) {
        // The supervisor listens until it is told to quit.
        self.messages.send(message).ok();
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.send(Message::Quit);
    }
}

/// Events are sent under its lock, so those of two compiles never mix.
struct Listener {
    on_event: Box<dyn FnMut(Event) + Send>,
    is_running: bool,
}

impl Listener {
    fn send(&mut self, event: Event) {
        self.is_running = !matches!(event, Event::Finished | Event::Stopped(_));
        (self.on_event)(event);
    }
}

struct Supervisor {
    sources: Sources,
    recipe: Recipe,
    driver: Arc<Driver>,
    watch: Watch,
    listener: Arc<Mutex<Listener>>,
    /// Of the latest compile.
    progress: Arc<Progress>,
    /// Until then, a folder's event leads to a look at the map alone.
    earliest_poll: Instant,
    messages: Sender<Message>,
}

/// What the messages that have come ask for.
#[derive(Default)]
struct Requests {
    compile: bool,
    reload: bool,
    renew_watch: bool,
    quit: bool,
}

impl Supervisor {
    fn run(mut self, inbox: &Receiver<Message>) {
        self.renew_watch();
        self.start_compile();
        let mut poll_interval = POLL_INTERVAL;
        loop {
            let mut requests = Requests::default();
            for message in inbox.recv_timeout(poll_interval).into_iter().chain(inbox.try_iter()) {
                self.take_in(message, &mut requests);
            }

            // The map is the likeliest to have changed, and its verdict is what the user waits for.
            let mut has_changed = self.has_map_changed();
            poll_interval = self.earliest_poll.saturating_duration_since(Instant::now());
            if !has_changed && (poll_interval.is_zero() || requests.compile) {
                let poll_start = Instant::now();
                has_changed = self.sources.tracker.has_changed();
                let rest = (poll_start.elapsed() * POLL_DUTY).min(MAX_POLL_INTERVAL);
                self.earliest_poll = Instant::now() + rest;
                poll_interval = rest.max(POLL_INTERVAL);
            }
            if has_changed {
                self.progress.cancel();
                self.wait_for_quiet(inbox, &mut requests);
            }

            if requests.quit {
                return self.progress.cancel();
            }
            if has_changed || requests.reload {
                self.sources.tracker = disk();
                self.start_compile();
            } else if requests.compile {
                self.start_compile();
            } else if requests.renew_watch {
                self.renew_watch();
                // An event may have been missed meanwhile.
                poll_interval = Duration::ZERO;
            }
        }
    }

    fn take_in(&mut self, message: Message, requests: &mut Requests) {
        match message {
            Message::SetRecipe(recipe) => {
                self.recipe = recipe;
                requests.compile = true;
            }
            Message::Reload => requests.reload = true,
            Message::Cancel => {
                requests.compile = false;
                requests.reload = false;
                self.cancel();
            }
            Message::Quit => requests.quit = true,
            Message::CompileEnded => requests.renew_watch = true,
            Message::FolderEvent => {}
        }
    }

    fn has_map_changed(&self) -> bool {
        self.sources.map.path().is_some_and(|map| self.sources.tracker.has_file_changed(map))
    }

    fn wait_for_quiet(&mut self, inbox: &Receiver<Message>, requests: &mut Requests) {
        let start = Instant::now();
        while start.elapsed() < MAX_WAIT_FOR_QUIET {
            match inbox.recv_timeout(QUIET) {
                Ok(message) => self.take_in(message, requests),
                Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    fn renew_watch(&mut self) {
        self.watch.renew(self.sources.map.path(), self.sources.tracker.folders());
    }

    fn cancel(&self) {
        self.progress.cancel();
        let mut listener = lock(&self.listener);
        if listener.is_running {
            listener.send(Event::Stopped(Error::Cancelled));
        }
    }

    fn start_compile(&mut self) {
        self.progress.cancel();
        self.progress = Arc::default();
        lock(&self.listener).send(Event::Started(self.progress.clone()));
        let compile = Compile {
            sources: self.sources.clone(),
            recipe: self.recipe.clone(),
            driver: self.driver.clone(),
            listener: self.listener.clone(),
            progress: self.progress.clone(),
        };
        let messages = self.messages.clone();
        spawn(move || {
            if let Some(message) = compile.run() {
                messages.send(message).ok();
            }
        });
    }
}

struct Compile {
    sources: Sources,
    recipe: Recipe,
    driver: Arc<Driver>,
    listener: Arc<Mutex<Listener>>,
    progress: Arc<Progress>,
}

impl Compile {
    /// Returns what the supervisor should be told.
    fn run(&self) -> Option<Message> {
        let outcome = catch_panic(|| self.compile()).unwrap_or_else(|message| Err(Error::Internal(message)));
        match outcome {
            Ok(()) => self.send(Event::Finished),
            Err(Error::Cancelled) => return None,
            Err(error) => {
                std::thread::sleep(GRACE);
                self.progress.check().ok()?;
                if self.sources.tracker.has_changed() {
                    return Some(Message::Reload);
                }
                self.send(Event::Stopped(error));
            }
        }
        Some(Message::CompileEnded)
    }

    fn compile(&self) -> Result<(), Error> {
        let mut on_update = |update| match update {
            Update::Verdict(seal) => self.send(Event::Verdict(seal)),
            Update::Partial(snapshot) => self.send(Event::Snapshot(snapshot)),
        };
        let snapshot =
            self.driver.compile_live(&self.sources, &self.recipe, &self.progress, &mut on_update)?;
        self.send(Event::Snapshot(snapshot));
        Ok(())
    }

    fn send(&self, event: Event) {
        let mut listener = lock(&self.listener);
        if self.progress.check().is_ok() {
            listener.send(event);
        }
    }
}
