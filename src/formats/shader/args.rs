//! The arguments of a shader keyword, which end with its line or at a brace.

use glam::DVec3;

use crate::formats::lexer::{Lexer, text};

pub struct Args<'a, 'text>(pub &'a mut Lexer<'text>);

impl Args<'_, '_> {
    fn has_more(&mut self) -> bool {
        self.0.line_continues() && !matches!(self.0.peek(), Some(b'{' | b'}'))
    }

    /// An image or shader name, in the case it was typed in.
    pub fn name(&mut self) -> Option<String> {
        if !self.has_more() {
            return None;
        }
        Some(text(self.0.token()?).replace('\\', "/"))
    }

    pub fn word(&mut self) -> Option<String> {
        self.name().map(|word| word.to_ascii_lowercase())
    }

    /// Reads as much of a word as is a number, as the engine does, so `1,` and `0.5f` count.
    pub fn number(&mut self) -> Option<f64> {
        if !self.has_more() {
            return None;
        }
        let mut ahead = self.0.clone();
        let value = match ahead.any_number() {
            Some(value) => value,
            None => fast_float2::parse_partial(ahead.token()?).ok()?.0,
        };
        if !value.is_finite() {
            return None;
        }
        *self.0 = ahead;
        Some(value)
    }

    pub fn float(&mut self) -> Option<f32> {
        self.number().map(|value| value as f32)
    }

    /// The engine takes a number that is left off as zero.
    pub fn floats<const N: usize>(&mut self) -> [f32; N] {
        [(); N].map(|()| self.float().unwrap_or(0.0))
    }

    /// Three numbers, with or without parentheses.
    pub fn vector(&mut self) -> Option<DVec3> {
        self.0.eat(b'(');
        let vector = DVec3::new(self.number()?, self.number()?, self.number()?);
        self.0.eat(b')');
        Some(vector)
    }

    pub fn skip_rest(&mut self) {
        while self.has_more() {
            self.0.token();
        }
    }
}
