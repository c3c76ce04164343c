//! The arguments of a shader keyword, which end with its line or at a brace.

use glam::DVec3;

use crate::formats::lexer::{Lexer, text};

pub struct Args<'a, 'text>(pub &'a mut Lexer<'text>);

impl Args<'_, '_> {
    fn more(&mut self) -> bool {
        self.0.line_continues() && !matches!(self.0.peek(), Some(b'{' | b'}'))
    }

    /// An image or shader name, in the case it was typed in.
    pub fn name(&mut self) -> Option<String> {
        self.more().then(|| self.0.token()).flatten().map(|token| text(token).replace('\\', "/"))
    }

    pub fn word(&mut self) -> Option<String> {
        self.name().map(|word| word.to_ascii_lowercase())
    }

    /// Reads as much of a word as is a number, as the engine does, so `1,` and `0.5f` count.
    pub fn number(&mut self) -> Option<f64> {
        if !self.more() {
            return None;
        }
        let mut ahead = self.0.clone();
        let value = ahead.any_number().or_else(|| Some(fast_float2::parse_partial(ahead.token()?).ok()?.0));
        value.filter(|value| value.is_finite()).inspect(|_| *self.0 = ahead)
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
        while self.more() {
            self.0.token();
        }
    }
}
