//! Lines of text, with LF, CRLF or CR endings.

use std::sync::OnceLock;

/// A file as it was when it was read, kept so that problems can quote it.
#[derive(Debug)]
pub struct TextFile {
    pub name: String,
    pub bytes: Vec<u8>,
    line_starts: OnceLock<Vec<usize>>,
}

impl PartialEq for TextFile {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.bytes == other.bytes
    }
}

impl TextFile {
    /// Quotes are cut after this many bytes, since generated files can be one long line.
    const MAX_QUOTE_BYTES: usize = 400;
    /// This reaches from a patch's brace to its shader name.
    const MAX_QUOTE_LINES: usize = 4;

    pub fn new(name: impl Into<String>, bytes: Vec<u8>) -> Self {
        Self { name: name.into(), bytes, line_starts: OnceLock::new() }
    }

    /// A line to show with a problem. A lone `{` is followed by the lines up to the first side, key or `}`.
    pub fn quote(&self, line: u32) -> Option<String> {
        let mut quote = self.line(line)?;
        if quote.trim() != "{" {
            return Some(quote);
        }
        for next in (1..Self::MAX_QUOTE_LINES).map_while(|ahead| self.line(line + ahead as u32)) {
            quote.push('\n');
            quote.push_str(&next);
            if next.contains(['(', '"', '}']) {
                break;
            }
        }
        Some(quote)
    }

    pub fn line(&self, line: u32) -> Option<String> {
        let starts = self.line_starts.get_or_init(|| {
            let ends =
                memchr::memchr2_iter(b'\n', b'\r', &self.bytes).filter(|&at| ends_line(&self.bytes, at));
            std::iter::once(0).chain(ends.map(|at| at + 1)).collect()
        });
        let rest = &self.bytes[*starts.get(line.checked_sub(1)? as usize)?..];
        let length = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()).min(Self::MAX_QUOTE_BYTES);
        Some(String::from_utf8_lossy(&rest[..length]).into_owned())
    }
}

/// Whether a byte is the last of its line, which ends in LF, CRLF or a lone CR.
#[inline]
pub fn ends_line(text: &[u8], at: usize) -> bool {
    text[at] == b'\n' || text[at] == b'\r' && text.get(at + 1) != Some(&b'\n')
}

/// The lines of a text, each with its line ending.
pub fn lines_of(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let last = (0..text.len()).find(|&at| ends_line(text, at)).or(text.len().checked_sub(1))?;
        text.split_off(..=last)
    })
}

/// The line ending of the first line, which added lines should use too.
pub fn line_ending(text: &[u8]) -> &'static str {
    match lines_of(text).next() {
        Some([.., b'\r', b'\n']) => "\r\n",
        Some([.., b'\r']) => "\r",
        _ => "\n",
    }
}

/// Some text with more lines after it.
pub fn with_lines(text: &[u8], lines: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<u8> {
    let mut bytes = text.to_vec();
    let ending = line_ending(text);
    if !matches!(text, [] | [.., b'\n' | b'\r']) {
        bytes.extend(ending.bytes());
    }
    for line in lines {
        bytes.extend(line.as_ref().bytes());
        bytes.extend(ending.bytes());
    }
    bytes
}
