//! A progress bar for terminals.

use std::io::{IsTerminal, stderr};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::progress::Progress;

const REDRAW_INTERVAL: Duration = Duration::from_millis(50);
/// The bar counts in whole steps, and progress is a fraction.
const BAR_STEPS: u64 = 1000;

/// Runs `work`, and draws its progress on standard error if that is `wanted` and is a terminal.
pub fn show<T>(wanted: bool, work: impl FnOnce(&Progress) -> T) -> T {
    let progress = &Progress::default();
    if !wanted || !stderr().is_terminal() {
        return work(progress);
    }
    std::thread::scope(|scope| {
        // The sender is dropped when `work` returns or panics, which ends the drawing thread.
        let (_sender, finished) = channel::<()>();
        scope.spawn(move || {
            let style = ProgressStyle::with_template("{msg:>5} [{bar:40}] {percent:>3}% {elapsed}")
                .expect("the template is valid");
            let bar = ProgressBar::new(BAR_STEPS).with_style(style.progress_chars("=> "));
            while finished.recv_timeout(REDRAW_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                let (stage, share) = progress.now();
                bar.set_message(stage.name());
                bar.set_position((share * BAR_STEPS as f32) as u64);
            }
            bar.finish_and_clear();
        });
        work(progress)
    })
}
