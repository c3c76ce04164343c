//! How a running compile reports where it is, and learns that it is no longer wanted.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize, Ordering::Relaxed};

use crate::problem::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Load,
    Bsp,
    /// The brush rules, and the search for visible caulk.
    Check,
    Vis,
    Light,
    /// Not part of a compile.
    Advice,
}

impl Stage {
    /// The stages of a compile, in order.
    pub const ALL: [Self; 5] = [Self::Load, Self::Bsp, Self::Check, Self::Vis, Self::Light];

    pub fn name(self) -> &'static str {
        match self {
            Self::Load => "load",
            Self::Bsp => "bsp",
            Self::Check => "check",
            Self::Vis => "vis",
            Self::Light => "light",
            Self::Advice => "advice",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cancelled;

impl From<Cancelled> for Error {
    fn from(Cancelled: Cancelled) -> Self {
        Self::Cancelled
    }
}

/// Shared between one compile, which writes it, and whoever shows or cancels that compile.
#[derive(Debug, Default)]
pub struct Progress {
    stage: AtomicU8,
    done: AtomicUsize,
    total: AtomicUsize,
    cancelled: Arc<AtomicBool>,
}

impl Progress {
    pub fn begin(&self, stage: Stage, steps: usize) {
        self.done.store(0, Relaxed);
        self.total.store(steps, Relaxed);
        self.stage.store(stage as u8, Relaxed);
    }

    /// Counts one step as done.
    pub fn step(&self) -> Result<(), Cancelled> {
        self.steps(1)
    }

    pub fn steps(&self, count: usize) -> Result<(), Cancelled> {
        self.done.fetch_add(count, Relaxed);
        self.check()
    }

    /// A progress for inner work. It is cancelled along with this one, and its steps are not shown.
    pub fn quiet(&self) -> Self {
        Self { cancelled: self.cancelled.clone(), ..Self::default() }
    }

    pub fn check(&self) -> Result<(), Cancelled> {
        if self.cancelled.load(Relaxed) { Err(Cancelled) } else { Ok(()) }
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// The running stage, and the share of it that is done.
    pub fn now(&self) -> (Stage, f32) {
        let share = self.done.load(Relaxed) as f32 / self.total.load(Relaxed).max(1) as f32;
        let stage_index = usize::from(self.stage.load(Relaxed));
        let stage = Stage::ALL.get(stage_index).copied().unwrap_or(Stage::Advice);
        (stage, share.min(1.0))
    }
}
