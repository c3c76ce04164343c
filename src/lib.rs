//! Portalscope compiles id Tech 3 maps and explains the result.
//!
//! `docs/architecture.md` is the tour. Each module imports only from those declared above it.

pub mod geometry;

pub mod problem;

pub mod progress;

pub mod same;

mod sync;

pub mod game;

pub mod formats;

pub mod assets;

pub mod world;

pub mod trace;

pub mod compile;

pub mod scene;

pub mod analysis;

pub mod edit;

pub mod pipeline;

#[cfg(feature = "host")]
pub mod host;

#[cfg(feature = "ui")]
#[path = "../ui/mod.rs"]
pub mod ui;
