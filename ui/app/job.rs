//! An answer that is worked out off the UI thread, and again whenever its question changes.

use std::sync::mpsc::{Receiver, channel};

use super::fault;
use crate::host;
use crate::problem::catch_panic;

/// One job runs at a time, so dragging a slider skips the values that there is no time for.
///
/// Work that panics has no answer. The window shows the panic's message, and the work is not tried again
/// until the question changes.
pub struct Job<Question, Answer> {
    asked: Option<Question>,
    /// The error is a panic's message.
    running: Option<Receiver<Result<Answer, String>>>,
    /// While the job is running, this answers an earlier question.
    pub answer: Option<Answer>,
    fault: Option<String>,
}

impl<Question, Answer> Default for Job<Question, Answer> {
    fn default() -> Self {
        Self { asked: None, running: None, answer: None, fault: None }
    }
}

impl<Question: PartialEq, Answer: Send + 'static> Job<Question, Answer> {
    /// To be called every frame. `start` makes the work if any is needed. Returns whether `answer` has changed.
    pub fn ask<Work>(&mut self, ctx: &egui::Context, question: Question, start: impl FnOnce() -> Work) -> bool
    where
        Work: FnOnce() -> Answer + Send + 'static,
    {
        let has_ended = self.receive();
        if !self.is_running() && self.asked.as_ref() != Some(&question) {
            self.start(ctx, start());
            self.asked = Some(question);
        }
        has_ended
    }

    /// For work that is done on a click, whatever was asked before.
    pub fn start(&mut self, ctx: &egui::Context, work: impl FnOnce() -> Answer + Send + 'static) {
        let (sender, receiver) = channel();
        let ctx = ctx.clone();
        host::spawn(move || {
            let outcome = catch_panic(work);
            if let Err(message) = &outcome {
                fault::report(&ctx, message);
            }
            // The job may have been dropped meanwhile.
            sender.send(outcome).ok();
            ctx.request_repaint();
        });
        self.running = Some(receiver);
        self.fault = None;
    }

    /// Returns whether the work has just ended, which replaces `answer`, or clears it if the work panicked.
    pub fn receive(&mut self) -> bool {
        let Some(receiver) = &self.running else { return false };
        let Ok(outcome) = receiver.try_recv() else { return false };
        self.running = None;
        match outcome {
            Ok(answer) => self.answer = Some(answer),
            Err(message) => {
                self.answer = None;
                self.fault = Some(message);
            }
        }
        true
    }

    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }

    /// The panic's message, if the latest work panicked. No answer is then on its way.
    pub fn fault(&self) -> Option<&str> {
        self.fault.as_deref()
    }
}
