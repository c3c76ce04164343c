//! Everything that needs no game data. It is one program, so that it links once.

mod advice;
mod assets;
mod brush_rules;
mod caulk;
mod cli;
mod compiled;
mod compiling;
mod draft;
mod engine_limits;
mod geometry;
mod leaks;
mod light;
mod lod;
mod map_text;
mod model_formats;
mod models;
mod movers;
mod names;
mod outputs;
mod pictures;
mod released_marks;
mod renderer;
mod replay;
mod reuse;
mod shaders;
mod shadows;
mod surfaces;
mod unsupported;
mod vis;
mod window;
mod window_jobs;
mod window_saving;
mod window_settings;
mod worker;

use proptest::test_runner::{Config, RngSeed};

/// The same quick cases on every run.
fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() }
}
