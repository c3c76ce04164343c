//! Tokens of the text formats, with their lines.
//!
//! It works on bytes, so text in any 8-bit encoding passes through to the `.bsp` unchanged.

use std::borrow::Cow;

use crate::problem::{Code, Fallible, Problem, ends_line};

/// How much of a file is searched for the zero bytes that mark it as not text.
const SNIFFED_BYTES: usize = 64;
/// A token in a message is cut to this many bytes, since a damaged file can be one long token.
const MAX_EXCERPT_BYTES: usize = 40;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A place in a text.
#[derive(Clone, Copy)]
pub struct Position {
    /// In bytes.
    pub offset: usize,
    pub line: u32,
}

/// What differs between the formats.
#[derive(Clone, Copy)]
pub struct Syntax {
    /// `;` and `#` begin comments, as `//` does everywhere.
    pub extra_comments: bool,
    /// A brace at the start or end of a word is a token of its own.
    pub loose_braces: bool,
}

#[derive(Clone)]
pub struct Lexer<'a> {
    text: &'a [u8],
    offset: usize,
    line: u32,
    /// The line on which the last token ended.
    token_line: u32,
    syntax: Syntax,
}

/// Refuses text in a 16-bit encoding, and files that are not text at all.
pub fn require_text(bytes: &[u8]) -> Fallible<()> {
    if bytes.iter().take(SNIFFED_BYTES).any(|&byte| byte == 0) {
        let problem = Problem::error(Code::Syntax, "This is UTF-16 or binary data, not plain text");
        return Err(problem.fix("Save it as UTF-8 or ANSI text.").into());
    }
    Ok(())
}

/// Bytes as text for messages and names.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}

/// The start of a token, for a message.
pub fn excerpt(token: &[u8]) -> Cow<'_, str> {
    text(&token[..token.len().min(MAX_EXCERPT_BYTES)])
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8], syntax: Syntax) -> Self {
        let offset = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        Self::resume(text, syntax, Position { offset, line: 1 })
    }

    /// Starts in the middle of a text.
    pub fn resume(text: &'a [u8], syntax: Syntax, Position { offset, line }: Position) -> Self {
        Self { text, offset, line, token_line: line, syntax }
    }

    pub fn whole_text(&self) -> &'a [u8] {
        self.text
    }

    /// Where the next token starts.
    pub fn position(&mut self) -> Position {
        self.peek();
        Position { offset: self.offset, line: self.line }
    }

    /// The offset just after the last token, unless the next has been peeked at.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The line of the next token, or of the last one at the end of the file.
    pub fn line(&mut self) -> u32 {
        if self.peek().is_some() { self.line } else { self.token_line }
    }

    pub fn last_line(&self) -> u32 {
        self.token_line
    }

    /// The first byte of the next token.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.get(self.offset)? {
                b' ' | b'\t' => self.offset += 1,
                ..b' ' => self.advance(1),
                b'/' if self.text.get(self.offset + 1) == Some(&b'/') => self.skip_line_comment(),
                b'/' if self.text.get(self.offset + 1) == Some(&b'*') => self.skip_block_comment(),
                b';' | b'#' if self.syntax.extra_comments => self.skip_line_comment(),
                byte => return Some(byte),
            }
        }
    }

    #[inline]
    fn advance(&mut self, bytes: usize) {
        self.line += (self.offset..self.offset + bytes).filter(|&at| ends_line(self.text, at)).count() as u32;
        self.offset += bytes;
    }

    fn skip_line_comment(&mut self) {
        let rest = &self.text[self.offset..];
        self.offset += memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
    }

    fn skip_block_comment(&mut self) {
        let rest = &self.text[self.offset..];
        let length = match memchr::memmem::find(&rest["/*".len()..], b"*/") {
            Some(inner_length) => inner_length + "/**/".len(),
            None => rest.len(),
        };
        self.advance(length);
    }

    /// Whether the next token is on the same line as the last one.
    pub fn line_continues(&mut self) -> bool {
        self.peek().is_some() && self.line == self.token_line
    }

    /// Takes one character, if it comes next.
    #[inline]
    pub fn eat(&mut self, symbol: u8) -> bool {
        let found = self.peek() == Some(symbol);
        if found {
            self.take(1);
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, symbol: u8) -> Fallible<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.unexpected(&format!("`{}`", char::from(symbol)))) }
    }

    #[inline]
    fn take(&mut self, length: usize) -> &'a [u8] {
        self.offset += length;
        self.token_line = self.line;
        &self.text[self.offset - length..self.offset]
    }

    /// The next token, without its quotes. A quote that is left open ends with its line.
    #[inline]
    pub fn token(&mut self) -> Option<&'a [u8]> {
        let first = self.peek()?;
        let rest = &self.text[self.offset..];
        if first == b'"' {
            let length = memchr::memchr3(b'"', b'\n', b'\r', &rest[1..]).unwrap_or(rest.len() - 1);
            let is_closed = rest.get(1 + length) == Some(&b'"');
            self.take(1 + length + usize::from(is_closed));
            return Some(&rest[1..=length]);
        }
        let is_brace = |byte: u8| self.syntax.loose_braces && matches!(byte, b'{' | b'}');
        if is_brace(first) {
            return Some(self.take(1));
        }
        let ends_word = |&byte: &u8| byte <= b' ' || byte == b';' && self.syntax.extra_comments;
        let word = &rest[..rest.iter().position(ends_word).unwrap_or(rest.len())];
        let trailing_braces = word.iter().rev().take_while(|&&byte| is_brace(byte)).count();
        let length = word.len() - trailing_braces;
        Some(self.take(length))
    }

    /// A token that must close its quotes, and may then span lines.
    pub fn string(&mut self) -> Fallible<&'a [u8]> {
        if self.peek() != Some(b'"') {
            return self.token().ok_or_else(|| self.unexpected("a quoted text"));
        }
        let rest = &self.text[self.offset + 1..];
        // After a lost quote, the next one found opens something on a later line.
        let closes = |&end: &usize| {
            memchr::memchr2(b'\n', b'\r', &rest[..end]).is_none()
                || rest.get(end + 1).is_none_or(|&next| next <= b' ')
        };
        let Some(end) = memchr::memchr(b'"', rest).filter(closes) else {
            return Err(Problem::error(Code::Syntax, "A quote is opened and not closed")
                .on_line(self.line)
                .into());
        };
        self.advance(end + 1);
        self.take(1);
        Ok(&rest[..end])
    }

    /// Takes a number, if one comes next. It may be NaN or infinite.
    #[inline]
    pub fn any_number(&mut self) -> Option<f64> {
        self.peek()?;
        let rest = &self.text[self.offset..];
        let (value, length) = fast_float2::parse_partial(rest).ok()?;
        let ends_number = |byte: &u8| matches!(byte, 0..=b' ' | b')' | b']' | b'}' | b':' | b';' | b'/');
        if !rest.get(length).is_none_or(ends_number) {
            return None;
        }
        self.take(length);
        Some(value)
    }

    /// Takes a finite number.
    #[inline]
    pub fn number(&mut self) -> Fallible<f64> {
        self.peek();
        let start = self.offset;
        match self.any_number() {
            Some(value) if value.is_finite() => Ok(value),
            _ => {
                self.offset = start;
                Err(self.unexpected("a number"))
            }
        }
    }

    pub fn numbers<const N: usize>(&mut self) -> Fallible<[f64; N]> {
        let mut values = [0.0; N];
        for value in &mut values {
            *value = self.number()?;
        }
        Ok(values)
    }

    /// Numbers between an opening and a closing symbol.
    pub fn enclosed<const N: usize>(&mut self, [open, close]: [u8; 2]) -> Fallible<[f64; N]> {
        self.expect(open)?;
        let values = self.numbers()?;
        self.expect(close)?;
        Ok(values)
    }

    /// The error for a next token that is not the `wanted` one.
    #[cold]
    pub fn unexpected(&mut self, wanted: &str) -> Box<Problem> {
        let message = match self.clone().token() {
            Some(found) => format!("Expected {wanted}, found `{}`", excerpt(found)),
            None => format!("The file ends where {wanted} should be"),
        };
        Problem::error(Code::Syntax, message).on_line(self.line()).into()
    }
}
