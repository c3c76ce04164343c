//! The light grid, by which the engine lights players and items.

use std::f32::consts::TAU;

use glam::{DVec3, IVec3, Vec3, Vec3A};
use rayon::prelude::*;

use super::baker::{Baker, by_tiles, bytes};
use super::bounce::Bouncer;
use super::lamp::Facing;
use super::shine::{TILE, Tile};
use crate::formats::bsp::GridPoint;
use crate::geometry::Bounds;
use crate::progress::{Cancelled, Progress};
use crate::world::{LightGrid, World};

const MOST_POINTS: f64 = 1_048_576.0;
/// Smaller than a surface's tile, since a lamp reaches only a few cells.
const SIDE: usize = TILE / 2 + 1;

/// Enlarges `gridsize` until the grid is no larger than q3map2 allows.
pub fn fit(world: &mut World) {
    let (mut cell, mut axes) = (world.light_grid().cell, (0..3).cycle());
    while let Some(axis) =
        axes.next().filter(|_| LightGrid::new(world.models[0].bounds, cell).points() > MOST_POINTS)
    {
        cell[axis] += 16.0;
    }
    if cell != world.light_grid().cell {
        world.entities[0].keys.set("gridsize", &format!("{} {} {}", cell.x, cell.y, cell.z));
    }
}

impl Baker<'_> {
    pub(super) fn grid(
        &self,
        bouncer: Option<&Bouncer>,
        progress: &Progress,
    ) -> Result<Vec<GridPoint>, Cancelled> {
        let grid = self.world.light_grid();
        if grid.size.min_element() < 1 {
            return Ok(Vec::new());
        }
        let mut points = vec![bytemuck::Zeroable::zeroed(); grid.points() as usize];
        points.par_chunks_mut((grid.size.x * grid.size.y) as usize).enumerate().for_each(|(z, layer)| {
            by_tiles(layer, grid.size.x as usize, SIDE, |places, width| {
                let cells =
                    places.map(|at| IVec3::new(at as i32 % grid.size.x, at as i32 / grid.size.x, z as i32));
                progress.check().map(|()| self.grid_tile(&grid, cells, width, bouncer)).unwrap_or_default()
            })
        });
        progress.check().map(|()| points)
    }

    fn grid_tile(
        &self,
        grid: &LightGrid,
        cells: impl Iterator<Item = IVec3>,
        width: usize,
        bouncer: Option<&Bouncer>,
    ) -> Vec<GridPoint> {
        let sample = |cell: IVec3| {
            let corners = Bounds::point(DVec3::ZERO).grown(1.0).corners();
            let nudges = [0.1, 0.4].into_iter().flat_map(|by| corners.map(|corner| -corner * by));
            // Off the lattice that walls are built on.
            let at = grid.start + cell.as_dvec3() * grid.cell + DVec3::new(0.11, 0.13, 0.17);
            self.solids.first_open(
                [DVec3::ZERO].into_iter().chain(nudges).map(|nudge| at + nudge * grid.cell),
                Facing::Lamp,
            )
        };
        let samples: Vec<_> = cells.map(sample).collect();
        // A point stands for its whole cell, so a beam right beside it should not darken it.
        let clearance = grid.cell.max_element() as f32 / 2.0;
        let tile = Tile {
            samples: &samples,
            width,
            spacing: grid.cell.x.max(grid.cell.y) as f32,
            own: None,
            clearance,
        };
        let (mut arrivals, mut directions) = (Vec::new(), vec![Vec3A::ZERO; samples.len()]);
        self.shiner.shine(&tile, |index, lamp, color| {
            let toward = samples[index].map_or(Vec3A::Z, |sample| lamp.seen_from(sample.at).0);
            directions[index] += toward * color.length();
            arrivals.push((index, toward, color));
        });
        directions.iter_mut().for_each(|direction| *direction = direction.normalize_or(Vec3A::Z));
        let bounced =
            samples.iter().map(|sample| bouncer.zip(sample.as_ref()).map(|(bouncer, own)| bouncer.at(own)));
        let mut sums: Vec<_> =
            bounced.map(|more| (self.ambient + more.unwrap_or_default(), Vec3::ZERO)).collect();
        for (index, toward, color) in arrivals {
            let share = toward.dot(directions[index]).max(0.0);
            sums[index].0 += color * (1.0 - share) / 4.0;
            sums[index].1 += color * share;
        }
        let angle = |radians: f32| (radians.rem_euclid(TAU) / TAU * 255.0) as u8;
        let point = |(index, (ambient, directed)): (usize, (Vec3, Vec3))| match samples[index] {
            // The engine takes a point with no ambient light to be in solid.
            Some(_) => GridPoint {
                ambient: bytes(ambient.max(self.least.grid).max(Vec3::ONE)),
                directed: bytes(directed),
                polar: angle(directions[index].z.clamp(-1.0, 1.0).acos()),
                azimuth: angle(directions[index].y.atan2(directions[index].x)),
            },
            None => bytemuck::Zeroable::zeroed(),
        };
        sums.into_iter().enumerate().map(point).collect()
    }
}
