//! The window, the renderer and the command line.

pub mod app;
pub mod cli;
pub mod render;
