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
        let has_arrived = self.receive();
        if !self.is_running() && self.asked.as_ref() != Some(&question) {
            self.start(ctx, start());
            self.asked = Some(question);
        }
        has_arrived
    }

    /// For work that is done on a click, whatever was asked before.
    pub fn start(&mut self, ctx: &egui::Context, work: impl FnOnce() -> Answer + Send + 'static) {
        let ((sender, receiver), ctx) = (channel(), ctx.clone());
        std::thread::spawn(move || {
            sender.send(work()).ok();
            ctx.request_repaint();
        });
        self.running = Some(receiver);
    }

    /// Returns whether an answer has arrived.
    pub fn receive(&mut self) -> bool {
        let Some(sent) = self.running.as_ref().map(Receiver::try_recv) else { return false };
        self.running.take_if(|_| !matches!(sent, Err(TryRecvError::Empty)));
        sent.map(|answer| self.answer = Some(answer)).is_ok()
    }

    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }
}
