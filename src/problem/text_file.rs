//! Lines of text, for quoting.

use std::sync::OnceLock;

/// A file as it was when it was read, kept so that problems can quote it.
#[derive(Debug)]
pub struct TextFile {
    pub name: String,
    pub bytes: Vec<u8>,
    line_starts: OnceLock<Vec<usize>>,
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
