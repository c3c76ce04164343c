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
    /// The winding faces the first cluster.
    pub clusters: [u32; 2],
    pub hint: bool,
    pub sky: bool,
    /// The line of the file that the portal was read from.
    pub line: u32,
    pub winding: Winding,
}

const SYNTAX: Syntax = Syntax { extra_comments: false, loose_braces: false };
/// A portal has fewer corners than this.
const CORNER_LIMIT: usize = 1024;
/// The counts in the header are below this, so each fits a 32-bit index.
const COUNT_LIMIT: usize = 1 << 30;
/// How far a portal may reach outside the world, in units. Compilers pad the box around the tree.
const WORLD_MARGIN: f64 = 1024.0;
/// A coordinate this close to a whole number of units is written as one, as q3map2 does.
const WHOLE_TOLERANCE: f64 = 0.001;
const HINT_FLAG: u32 = 1;
const SKY_FLAG: u32 = 2;

impl PortalFile {
    /// Reads the portals, and not the walls after them.
    pub fn parse(bytes: &[u8]) -> Fallible<Self> {
        require_text(bytes)?;
        let mut lexer = Lexer::new(bytes, SYNTAX);
        if lexer.clone().token() != Some(b"PRT1") {
            return Err(lexer.unexpected("`PRT1`"));
        }
        lexer.token();
        let clusters = read_index(&mut lexer, COUNT_LIMIT, "the number of clusters")?;
        let portal_count = read_index(&mut lexer, COUNT_LIMIT, "the number of portals")?;
        read_index(&mut lexer, COUNT_LIMIT, "the number of walls")?;
        let mut portals = Vec::new();
        for _ in 0..portal_count {
            portals.push(read_portal(&mut lexer, clusters)?);
        }
        Ok(Self { clusters, portals, walls: Vec::new() })
    }

    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        write!(out, "PRT1\n{}\n{}\n{}\n", self.clusters, self.portals.len(), self.walls.len())?;
        for Portal { clusters: [front, back], hint, sky, winding, .. } in &self.portals {
            let flags = (u32::from(*hint) * HINT_FLAG) | (u32::from(*sky) * SKY_FLAG);
            write!(out, "{} {front} {back} {flags} ", winding.len())?;
            write_corners(&mut out, winding)?;
        }
        for (cluster, winding) in &self.walls {
            write!(out, "{} {cluster} ", winding.len())?;
            write_corners(&mut out, winding)?;
        }
        Ok(())
    }
}

/// Reads a whole number from 0 up to, and not including, `limit`.
fn read_index(lexer: &mut Lexer, limit: usize, wanted: &str) -> Fallible<usize> {
    let mut before = lexer.clone();
    match lexer.any_number() {
        Some(number) if number.fract() == 0.0 && (0.0..limit as f64).contains(&number) => Ok(number as usize),
        _ => Err(before.unexpected(wanted)),
    }
}

fn read_portal(lexer: &mut Lexer, cluster_count: usize) -> Fallible<Portal> {
    let line = lexer.line();
    let corners = read_index(lexer, CORNER_LIMIT, "a portal's number of corners")?;
    let front = read_index(lexer, cluster_count, "a cluster")? as u32;
    let back = read_index(lexer, cluster_count, "a cluster")? as u32;
    // The oldest compilers write no flags.
    let flags = lexer.any_number().unwrap_or(0.0) as u32;
    let winding: Winding =
        (0..corners).map(|_| lexer.enclosed(*b"()").map(DVec3::from)).collect::<Fallible<_>>()?;
    if corners < 3 || front == back || !Bounds::WORLD.grown(WORLD_MARGIN).encloses(&winding.bounds()) {
        let problem = Problem::error(Code::Syntax, "This is no polygon between two clusters");
        return Err(problem.on_line(line).into());
    }
    Ok(Portal {
        clusters: [front, back],
        hint: flags & HINT_FLAG != 0,
        sky: flags & SKY_FLAG != 0,
        line,
        winding,
    })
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
    for &point in path.iter().rev() {
        write_point(&mut out, point)?;
        out.write_all(b"\n")?;
    }
    Ok(())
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
        if (value - whole).abs() < WHOLE_TOLERANCE {
            out.write_all(itoa::Buffer::new().format(whole as i64).as_bytes())?;
        } else {
            write!(out, "{}", value as f32)?;
        }
    }
    Ok(())
}
