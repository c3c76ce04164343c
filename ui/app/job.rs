//! An answer that is worked out off the UI thread, and again whenever its question changes.

use std::sync::mpsc::{Receiver, TryRecvError, channel};

/// One job runs at a time, so dragging a slider skips the values that there is no time for.
pub struct Job<Question, Answer> {
    asked: Option<Question>,
    running: Option<Receiver<Answer>>,
    /// It may be to an earlier question, until the next arrives.
    pub answer: Option<Answer>,
}

impl<Question, Answer> Default for Job<Question, Answer> {
    fn default() -> Self {
        Self { asked: None, running: None, answer: None }
    }
}

impl<Question: PartialEq, Answer: Send + 'static> Job<Question, Answer> {
    /// To be called every frame. `start` makes the work if any is needed. Returns whether an answer has arrived.
    pub fn ask<Work>(&mut self, ctx: &egui::Context, question: Question, start: impl FnOnce() -> Work) -> bool
    where
        Work: FnOnce() -> Answer + Send + 'static,
    {
        let arrived = match self.running.as_ref().map(Receiver::try_recv) {
            Some(Err(TryRecvError::Empty)) => return false,
            Some(Ok(answer)) => Some(answer),
            Some(Err(TryRecvError::Disconnected)) | None => None,
        };
        self.running = None;
        if self.asked.as_ref() != Some(&question) {
            let ((sender, receiver), work, ctx) = (channel(), start(), ctx.clone());
            std::thread::spawn(move || {
                sender.send(work()).ok();
                ctx.request_repaint();
            });
            (self.asked, self.running) = (Some(question), Some(receiver));
        }
        arrived.map(|answer| self.answer = Some(answer)).is_some()
    }

    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }
}
