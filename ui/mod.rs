//! The window, the renderer and the command line.

pub mod app;
pub mod cli;
pub mod render;

/// A number with commas between its thousands.
fn grouped(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// Such as "1 portal" or "2,517 portals".
fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}
