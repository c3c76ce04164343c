//! The compiler's three stages. Each is a function from values to a value, with no globals and no disk.

pub mod vis;

pub mod bsp;

pub mod light;
