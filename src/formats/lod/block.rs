//! The `$LODContainer` block of a user buffer.

use std::fmt;

use crate::problem::{Code, Fallible, Problem};

/// A level's number must fit in a byte.
const MAX_LEVELS: usize = 256;
/// Distances are less than this, so that whole ones are exact in `f64`.
const MAX_DISTANCE: f64 = 1e15;
/// A message quotes at most this many characters of a token.
const MAX_QUOTED_CHARS: usize = 48;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    /// In the order of the text.
    pub levels: Vec<LodLevel>,
    /// Counted from 1 within the text.
    pub line: u32,
    /// The node's other properties before the block, which are written back unchanged.
    pub before: String,
    /// The comment lines inside the block.
    pub comments: Vec<String>,
    /// The node's other properties after the block.
    pub after: String,
}

/// A level of detail, which shows from `start` up to, but not including, `end`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LodLevel {
    pub start: f64,
    pub end: f64,
    pub elements: Vec<Element>,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Element {
    pub key: Key,
    /// As typed, with any `*`.
    pub name: String,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Mesh,
    Hierarchy,
    BillboardGroup,
    AxialGroup,
}

impl Key {
    const ALL: [Self; 4] = [Self::Mesh, Self::Hierarchy, Self::BillboardGroup, Self::AxialGroup];

    pub fn name(self) -> &'static str {
        ["szMesh", "szHierarchy", "szBillboardGroup", "szAxialGroup"][self as usize]
    }

    /// Whether its meshes turn to the camera.
    pub fn turns(self) -> bool {
        matches!(self, Self::BillboardGroup | Self::AxialGroup)
    }
}

/// A brace, or what lies between braces on a line.
#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a str,
    line: u32,
    /// The offset at which the token ends in the whole text.
    end: usize,
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with("//")
}

fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let lines = (1..).zip(text.split('\n')).filter(|(_, line)| !is_comment(line));
    lines.flat_map(move |(line, words)| {
        let pieces = words.split_inclusive(['{', '}']).flat_map(|piece| {
            let (words, brace) = piece.split_at(piece.trim_end_matches(['{', '}']).len());
            [words.trim(), brace]
        });
        let end = move |piece: &str| piece.as_ptr().addr() - text.as_ptr().addr() + piece.len();
        pieces.filter(|piece| !piece.is_empty()).map(move |piece| Token {
            text: piece,
            line,
            end: end(piece),
        })
    })
}

impl Token<'_> {
    /// What follows a `$`, in lower case and without spaces.
    fn heading(&self) -> Option<String> {
        Some(self.text.strip_prefix('$')?.split_whitespace().collect::<String>().to_lowercase())
    }

    fn opens_container(&self) -> bool {
        self.heading().is_some_and(|heading| heading == "lodcontainer")
    }

    fn error(&self, message: impl fmt::Display) -> Box<Problem> {
        Problem::error(Code::LodSyntax, message.to_string()).on_line(self.line).into()
    }

    fn unexpected(&self, wanted: &str) -> Box<Problem> {
        let quote: String = self.text.chars().take(MAX_QUOTED_CHARS).collect();
        self.error(format!("`{quote}` stands where {wanted} should"))
    }

    fn property(&self) -> Option<(&str, &str)> {
        let (key, value) = self.text.split_once('=')?;
        Some((key.trim(), value.trim().trim_end_matches(';').trim().trim_matches('"').trim()))
    }
}

/// Gives `entry` each token between a heading's braces, and returns where the closing one ends.
fn parse_braces<'a, I: Iterator<Item = Token<'a>>>(
    heading: Token,
    tokens: &mut I,
    mut entry: impl FnMut(Token<'a>, &mut I) -> Fallible<()>,
) -> Fallible<usize> {
    match tokens.next() {
        Some(Token { text: "{", .. }) => {}
        _ => return Err(heading.error(format!("`{}` is not followed by `{{`", heading.text))),
    }
    loop {
        match tokens.next() {
            Some(Token { text: "}", end, .. }) => return Ok(end),
            Some(token) => entry(token, tokens)?,
            None => return Err(heading.error(format!("`{}` has no closing `}}`", heading.text))),
        }
    }
}

impl Block {
    /// `text` has [plain lines](super::plain_lines). `None` if there is no container in it.
    pub fn parse(text: &str) -> Option<Fallible<Self>> {
        let mut tokens = tokens(text);
        let Some(heading) = tokens.find(Token::opens_container) else {
            // A heading that is mistyped would otherwise pass for no container at all.
            let stray = self::tokens(text)
                .find(|token| level_range(token).is_some() || token.text.to_lowercase().contains("$lod"))?;
            return Some(Err(stray.unexpected("`$LODContainer`")));
        };
        Some(Self::parse_from(heading, tokens, text))
    }

    /// `tokens` are those of `text` that follow the container's `heading`.
    fn parse_from<'a>(
        heading: Token,
        mut tokens: impl Iterator<Item = Token<'a>>,
        text: &str,
    ) -> Fallible<Self> {
        let mut levels = Vec::new();
        let end = parse_braces(heading, &mut tokens, |token, tokens| {
            if let Some((key, version)) = token.property()
                && key.eq_ignore_ascii_case("iVersion")
            {
                return match version.parse() {
                    Ok(1.0f64) => Ok(()),
                    _ => Err(token.error(format!("`iVersion` is `{version}`, and only 1 is known"))),
                };
            }
            if levels.len() == MAX_LEVELS {
                return Err(token.error(format!("There are more than {MAX_LEVELS} levels")));
            }
            let Some([start, end]) = level_range(&token) else {
                return Err(token.unexpected("`iVersion` or a level such as `$L0_300`"));
            };
            if start >= end {
                return Err(token.error(format!("`{}` does not end after it starts", token.text)));
            }
            levels.push(LodLevel::parse(token, [start, end], tokens)?);
            Ok(())
        })?;
        if let Some(stray) = tokens.find(|token| token.opens_container() || level_range(token).is_some()) {
            return Err(stray.error(format!("`{}` comes after the container's end", stray.text)));
        }
        let comments = text[heading.end..end].lines().filter(|line| is_comment(line));
        Ok(Self {
            levels,
            line: heading.line,
            before: text[..heading.end - heading.text.len()].trim().into(),
            comments: comments.map(|line| line.trim().into()).collect(),
            after: text[end..].trim().into(),
        })
    }
}

/// The distances in a level's heading, such as `$L0_300`.
fn level_range(token: &Token) -> Option<[f64; 2]> {
    let heading = token.heading()?;
    let (start, end) = heading.strip_prefix('l')?.split_once('_')?;
    let number = |text: &str| text.parse().ok().filter(|number: &f64| (0.0..MAX_DISTANCE).contains(number));
    Some([number(start)?, number(end)?])
}

impl LodLevel {
    fn parse<'a>(
        heading: Token,
        [start, end]: [f64; 2],
        tokens: &mut impl Iterator<Item = Token<'a>>,
    ) -> Fallible<Self> {
        let mut elements = Vec::new();
        parse_braces(heading, tokens, |token, _| {
            let element = |(typed, name): (&str, &'_ str)| {
                let key = Key::ALL.into_iter().find(|key| key.name().eq_ignore_ascii_case(typed))?;
                (!name.is_empty()).then(|| Element { key, name: name.into(), line: token.line })
            };
            let wanted = "`szMesh`, `szHierarchy`, `szBillboardGroup` or `szAxialGroup` with a name, or `}`,";
            elements.push(token.property().and_then(element).ok_or_else(|| token.unexpected(wanted))?);
            Ok(())
        })?;
        Ok(Self { start, end, elements, line: heading.line })
    }
}

/// The whole user buffer.
impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for line in self.before.lines() {
            writeln!(f, "{line}")?;
        }
        writeln!(f, "$LODContainer\n{{\n  iVersion = 1")?;
        for line in &self.comments {
            writeln!(f, "  {line}")?;
        }
        for LodLevel { start, end, elements, .. } in &self.levels {
            writeln!(f, "  $L{start}_{end}\n  {{")?;
            for Element { key, name, .. } in elements {
                writeln!(f, "    {} = {name}", key.name())?;
            }
            writeln!(f, "  }}")?;
        }
        writeln!(f, "}}")?;
        for line in self.after.lines() {
            writeln!(f, "{line}")?;
        }
        Ok(())
    }
}
