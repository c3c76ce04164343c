//! The `.prt` and `.lin` files, which editors draw over the map.

use std::io::{self, Write};

use glam::DVec3;

use crate::geometry::Winding;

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
    pub winding: Winding,
}

impl PortalFile {
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        write!(out, "PRT1\n{}\n{}\n{}\n", self.clusters, self.portals.len(), self.walls.len())?;
        for Portal { clusters: [front, back], hint, winding } in &self.portals {
            write!(out, "{} {front} {back} {} ", winding.len(), u8::from(*hint))?;
            write_corners(&mut out, winding)?;
        }
        for (cluster, winding) in &self.walls {
            write!(out, "{} {cluster} ", winding.len())?;
            write_corners(&mut out, winding)?;
        }
        Ok(())
    }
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
