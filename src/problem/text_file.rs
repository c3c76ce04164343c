//! Lines of text, whatever ends them.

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
    const LONGEST_QUOTE: usize = 400;

    pub fn new(name: impl Into<String>, bytes: Vec<u8>) -> Self {
        Self { name: name.into(), bytes, line_starts: OnceLock::new() }
    }

    /// A line. If it only opens a block, it is followed to the first that says something.
    pub fn quote(&self, line: u32) -> Option<String> {
        let mut lines = vec![self.line(line)?];
        while lines[0].trim() == "{" && lines.len() < 4 && !lines[lines.len() - 1].contains(['(', '"', '}']) {
            let Some(next) = self.line(line + lines.len() as u32) else { break };
            lines.push(next);
        }
        Some(lines.join("\n"))
    }

    pub fn line(&self, line: u32) -> Option<String> {
        let starts = self.line_starts.get_or_init(|| {
            let ends =
                memchr::memchr2_iter(b'\n', b'\r', &self.bytes).filter(|&at| ends_line(&self.bytes, at));
            std::iter::once(0).chain(ends.map(|at| at + 1)).collect()
        });
        let rest = &self.bytes[*starts.get(line.checked_sub(1)? as usize)?..];
        let length = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()).min(Self::LONGEST_QUOTE);
        Some(String::from_utf8_lossy(&rest[..length]).into_owned())
    }
}

/// Whether a byte is the last of its line, which ends in LF, CRLF or a lone CR.
#[inline]
pub fn ends_line(text: &[u8], at: usize) -> bool {
    text[at] == b'\n' || text[at] == b'\r' && text.get(at + 1) != Some(&b'\n')
}

/// Each with its end.
pub fn lines_of(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let last = (0..text.len()).find(|&at| ends_line(text, at)).or(text.len().checked_sub(1))?;
        text.split_off(..=last)
    })
}

/// That of the first line, for lines that are added.
pub fn line_ending(text: &[u8]) -> &'static str {
    match lines_of(text).next() {
        Some([.., b'\r', b'\n']) => "\r\n",
        Some([.., b'\r']) => "\r",
        _ => "\n",
    }
}

/// Some text with more lines after it.
pub fn with_lines(text: &[u8], lines: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<u8> {
    let (mut bytes, ending) = (text.to_vec(), line_ending(text));
    if !matches!(text, [] | [.., b'\n' | b'\r']) {
        bytes.extend(ending.bytes());
    }
    lines.into_iter().for_each(|line| bytes.extend(line.as_ref().bytes().chain(ending.bytes())));
    bytes
}
