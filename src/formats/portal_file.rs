//! The `.prt` and `.lin` files, which editors draw over the map.

use std::io::{self, Write};

use glam::DVec3;

use super::lexer::{Lexer, Syntax, require_text};
use crate::geometry::{Bounds, Winding};
use crate::problem::{Code, Fallible, Problem};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PortalFile {
    pub clusters: usize,
    pub portals: Vec<Portal>,
    /// Where clusters meet solid, facing into the cluster.
    pub walls: Vec<(u32, Winding)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Portal {
    /// The winding faces the first.
    pub clusters: [u32; 2],
    pub hint: bool,
    pub sky: bool,
    /// Where it was read.
    pub line: u32,
    pub winding: Winding,
}

const SYNTAX: Syntax = Syntax { extra_comments: false, loose_braces: false };
const MOST_CORNERS: usize = 1024;

impl PortalFile {
    /// Reads the portals, and not the walls after them.
    pub fn parse(bytes: &[u8]) -> Fallible<Self> {
        require_text(bytes)?;
        let mut lexer = Lexer::new(bytes, SYNTAX);
        if lexer.clone().token() != Some(b"PRT1") {
            return Err(lexer.unexpected("`PRT1`"));
        }
        lexer.token();
        let below = |lexer: &mut Lexer, limit: usize, what: &str| {
            let before = lexer.clone();
            let number = lexer
                .any_number()
                .filter(|number| number.fract() == 0.0 && (0.0..limit as f64).contains(number));
            number.map(|number| number as usize).ok_or_else(|| before.clone().unexpected(what))
        };
        let clusters = below(&mut lexer, 1 << 30, "the number of clusters")?;
        let count = below(&mut lexer, 1 << 30, "the number of portals")?;
        below(&mut lexer, 1 << 30, "the number of walls")?;
        let portals = (0..count).map(|_| {
            let (line, corners) =
                (lexer.line(), below(&mut lexer, MOST_CORNERS, "a portal's number of corners")?);
            let sides = [
                below(&mut lexer, clusters, "a cluster")? as u32,
                below(&mut lexer, clusters, "a cluster")? as u32,
            ];
            // The oldest compilers write no flags.
            let flags = lexer.any_number().unwrap_or(0.0) as u32;
            let winding: Winding =
                (0..corners).map(|_| lexer.enclosed(*b"()").map(DVec3::from)).collect::<Fallible<_>>()?;
            if corners < 3 || sides[0] == sides[1] || !Bounds::WORLD.grown(1024.0).encloses(&winding.bounds())
            {
                return Err(Problem::error(Code::Syntax, "This is no polygon between two clusters")
                    .on_line(line)
                    .into());
            }
            Ok(Portal { clusters: sides, hint: flags & 1 != 0, sky: flags & 2 != 0, line, winding })
        });
        Ok(Self { clusters, portals: portals.collect::<Fallible<_>>()?, walls: Vec::new() })
    }

    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        write!(out, "PRT1\n{}\n{}\n{}\n", self.clusters, self.portals.len(), self.walls.len())?;
        for Portal { clusters: [front, back], hint, sky, winding, .. } in &self.portals {
            write!(out, "{} {front} {back} {} ", winding.len(), u8::from(*hint) | u8::from(*sky) << 1)?;
            write_corners(&mut out, winding)?;
        }
        for (cluster, winding) in &self.walls {
            write!(out, "{} {cluster} ", winding.len())?;
            write_corners(&mut out, winding)?;
        }
        Ok(())
    }
}

/// Whether these bytes begin any compiler's `.prt`.
pub fn is_portal_file(bytes: &[u8]) -> bool {
    let mut lexer = Lexer::new(bytes, SYNTAX);
    lexer.token().is_some_and(|magic| magic.starts_with(b"PRT")) && lexer.any_number().is_some()
}

/// Whether these bytes are numbers and nothing else, as any compiler's `.lin` is.
pub fn is_leak_line(bytes: &[u8]) -> bool {
    String::from_utf8_lossy(bytes).split_whitespace().all(|word| word.parse::<f64>().is_ok())
}

/// Writes a leak's `.lin`, given its path from the entity. The file starts in the void.
pub fn write_leak_line(path: &[DVec3], mut out: impl Write) -> io::Result<()> {
    path.iter().rev().try_for_each(|&point| {
        write_point(&mut out, point)?;
        out.write_all(b"\n")
    })
}

fn write_corners(out: &mut impl Write, winding: &Winding) -> io::Result<()> {
    for &corner in winding.iter() {
        out.write_all(b"(")?;
        write_point(out, corner)?;
        out.write_all(b" ) ")?;
    }
    out.write_all(b"\n")
}

fn write_point(out: &mut impl Write, point: DVec3) -> io::Result<()> {
    for (axis, value) in point.to_array().into_iter().enumerate() {
        if axis > 0 {
            out.write_all(b" ")?;
        }
        let whole = value.round();
        if (value - whole).abs() < 0.001 {
            out.write_all(itoa::Buffer::new().format(whole as i64).as_bytes())?;
        } else {
            write!(out, "{}", value as f32)?;
        }
    }
    Ok(())
}
