//! The `$LODContainer` block of a user buffer.

use std::fmt;

use crate::problem::{Code, Fallible, Problem};

const MOST_LEVELS: usize = 256;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    /// In the order of the text.
    pub levels: Vec<Level>,
    /// Counted from 1 within the text.
    pub line: u32,
    /// The other properties around it, which are passed on.
    pub before: String,
    /// The comments inside it.
    pub comments: Vec<String>,
    pub after: String,
}

/// It shows from `start` up to, but not including, `end`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Level {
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
    /// Where it ends in the whole text.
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

    fn fault(&self, message: impl fmt::Display) -> Box<Problem> {
        Problem::error(Code::LodSyntax, message.to_string()).on_line(self.line).into()
    }

    fn unexpected(&self, wanted: &str) -> Box<Problem> {
        self.fault(format!(
            "`{}` stands where {wanted} should",
            self.text.chars().take(48).collect::<String>()
        ))
    }

    fn property(&self) -> Option<(&str, &str)> {
        let (key, value) = self.text.split_once('=')?;
        Some((key.trim(), value.trim().trim_end_matches(';').trim().trim_matches('"').trim()))
    }
}

/// Gives `entry` each token between a heading's braces, and returns where the closing one ends.
fn within<'a, I: Iterator<Item = Token<'a>>>(
    heading: Token,
    tokens: &mut I,
    mut entry: impl FnMut(Token<'a>, &mut I) -> Fallible<()>,
) -> Fallible<usize> {
    match tokens.next() {
        Some(Token { text: "{", .. }) => {}
        _ => return Err(heading.fault(format!("`{}` is not followed by `{{`", heading.text))),
    }
    loop {
        match tokens.next() {
            Some(Token { text: "}", end, .. }) => return Ok(end),
            Some(token) => entry(token, tokens)?,
            None => return Err(heading.fault(format!("`{}` has no closing `}}`", heading.text))),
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
                .find(|token| range(token).is_some() || token.text.to_lowercase().contains("$lod"))?;
            return Some(Err(stray.unexpected("`$LODContainer`")));
        };
        let mut levels = Vec::new();
        let end = within(heading, &mut tokens, |token, tokens| match (token.property(), range(&token)) {
            (Some((key, version)), _) if key.eq_ignore_ascii_case("iVersion") => match version.parse() {
                Ok(1.0f64) => Ok(()),
                _ => Err(token.fault(format!("`iVersion` is `{version}`, and only 1 is known"))),
            },
            _ if levels.len() == MOST_LEVELS => {
                Err(token.fault(format!("There are more than {MOST_LEVELS} levels")))
            }
            (_, Some([start, end])) if start < end => {
                Level::parse(token, [start, end], tokens).map(|level| levels.push(level))
            }
            (_, Some(_)) => Err(token.fault(format!("`{}` does not end after it starts", token.text))),
            _ => Err(token.unexpected("`iVersion` or a level such as `$L0_300`")),
        });
        let stray = tokens.find(|token| token.opens_container() || range(token).is_some());
        Some(end.and_then(|end| {
            match stray {
                Some(stray) => Err(stray.fault(format!("`{}` comes after the container's end", stray.text))),
                None => Ok(Self {
                    levels,
                    line: heading.line,
                    before: text[..heading.end - heading.text.len()].trim().into(),
                    comments: text[heading.end..end]
                        .lines()
                        .filter(|line| is_comment(line))
                        .map(|line| line.trim().into())
                        .collect(),
                    after: text[end..].trim().into(),
                }),
            }
        }))
    }
}

fn range(token: &Token) -> Option<[f64; 2]> {
    let heading = token.heading()?;
    let (start, end) = heading.strip_prefix('l')?.split_once('_')?;
    let number = |text: &str| text.parse().ok().filter(|number: &f64| (0.0..1e15).contains(number));
    Some([number(start)?, number(end)?])
}

impl Level {
    fn parse<'a>(
        heading: Token,
        [start, end]: [f64; 2],
        tokens: &mut impl Iterator<Item = Token<'a>>,
    ) -> Fallible<Self> {
        let mut elements = Vec::new();
        within(heading, tokens, |token, _| {
            let known = |(typed, name): (&str, &'_ str)| {
                let key = Key::ALL.into_iter().find(|key| key.name().eq_ignore_ascii_case(typed))?;
                (!name.is_empty()).then(|| Element { key, name: name.into(), line: token.line })
            };
            let wanted = "`szMesh`, `szHierarchy`, `szBillboardGroup` or `szAxialGroup` with a name, or `}`,";
            elements.push(token.property().and_then(known).ok_or_else(|| token.unexpected(wanted))?);
            Ok(())
        })?;
        Ok(Self { start, end, elements, line: heading.line })
    }
}

/// The whole user buffer.
impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.before.lines().try_for_each(|line| writeln!(f, "{line}"))?;
        writeln!(f, "$LODContainer\n{{\n  iVersion = 1")?;
        self.comments.iter().try_for_each(|line| writeln!(f, "  {line}"))?;
        for Level { start, end, elements, .. } in &self.levels {
            writeln!(f, "  $L{start}_{end}\n  {{")?;
            elements
                .iter()
                .try_for_each(|Element { key, name, .. }| writeln!(f, "    {} = {name}", key.name()))?;
            writeln!(f, "  }}")?;
        }
        writeln!(f, "}}")?;
        self.after.lines().try_for_each(|line| writeln!(f, "{line}"))
    }
}
