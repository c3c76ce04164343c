//! The light grid, by which the engine lights players and items.

use glam::{DVec3, IVec3, Vec3, Vec3A};
use rayon::prelude::*;

use super::baker::Baker;
use super::bounce::BounceLight;
use super::direct::{LightSample, TILE, Tile};
use super::lamp::SampleNormal;
use crate::geometry::Bounds;
use crate::progress::{Cancelled, Progress};
use crate::world::{Geometry, GridShape, Layers, LightGrid};

/// q3map2's limit.
const MAX_POINTS: f64 = 1_048_576.0;
/// How much q3map2 enlarges a cell by, on each axis in turn, in world units.
const CELL_GROWTH: f64 = 16.0;
/// Smaller than a surface's tile, since a lamp reaches only a few cells.
const TILE_SIDE: i32 = TILE as i32 / 2 + 1;
/// Tiles are lit this many at a time, so that a large grid is not held twice while its lists are made.
const TILES_PER_BATCH: usize = 1024;
/// Moves each sample off the lattice that walls are built on.
const OFF_LATTICE: DVec3 = DVec3::new(0.11, 0.13, 0.17);
/// A point in solid is tried again at these shares of a cell toward each corner.
const NUDGES: [f64; 2] = [0.1, 0.4];
/// The share of the light from other directions than the main one that counts as ambient.
const AMBIENT_SHARE: f32 = 0.25;

struct OpenPoint {
    index: u32,
    ambient: Vec3,
    directed: Vec3,
    direction: Vec3,
}

/// The grid that a map asks for, with larger cells if it would have too many points.
pub fn fitted_shape(geometry: &Geometry, mut cell: DVec3) -> GridShape {
    let bounds = geometry.models[0].bounds;
    let mut axis = 0;
    while GridShape::new(bounds, cell).points() > MAX_POINTS {
        cell[axis] += CELL_GROWTH;
        axis = (axis + 1) % 3;
    }
    GridShape::new(bounds, cell)
}

impl Baker<'_> {
    pub(super) fn light_grid(
        &self,
        shape: GridShape,
        bounce: Option<&BounceLight>,
        progress: &Progress,
    ) -> Result<LightGrid, Cancelled> {
        let starts = |length: i32| (0..length).step_by(TILE_SIDE as usize);
        let mut corners = Vec::new();
        for z in 0..shape.size.z {
            for y in starts(shape.size.y) {
                corners.extend(starts(shape.size.x).map(|x| IVec3::new(x, y, z)));
            }
        }
        let light_tile =
            |&corner: &IVec3| progress.check().map(|()| self.light_grid_tile(shape, corner, bounce));
        let mut open_points = Vec::new();
        let mut ambient = Vec::new();
        let mut directed = Vec::new();
        let mut directions = Vec::new();
        for batch in corners.chunks(TILES_PER_BATCH) {
            let tiles: Vec<Vec<OpenPoint>> = batch.par_iter().map(light_tile).collect::<Result<_, _>>()?;
            for point in tiles.into_iter().flatten() {
                open_points.push(point.index);
                ambient.push(point.ambient);
                directed.push(point.directed);
                directions.push(point.direction);
            }
        }
        Ok(LightGrid {
            shape,
            open_points,
            ambient: Layers::steady(ambient, None),
            directed: Layers::steady(directed, Some(directions)),
        })
    }

    /// Lights a level square of points, from its lowest corner.
    fn light_grid_tile(
        &self,
        shape: GridShape,
        corner: IVec3,
        bounce: Option<&BounceLight>,
    ) -> Vec<OpenPoint> {
        let end = (corner + TILE_SIDE).min(shape.size);
        let rows = corner.y..end.y;
        let points: Vec<IVec3> =
            rows.flat_map(|y| (corner.x..end.x).map(move |x| IVec3::new(x, y, corner.z))).collect();
        let samples: Vec<Option<LightSample>> =
            points.iter().map(|&point| self.grid_sample(shape, point)).collect();
        let tile = Tile {
            samples: &samples,
            width: (end.x - corner.x) as usize,
            spacing: shape.cell.x.max(shape.cell.y) as f32,
            ignored_model: None,
            // A point stands for its whole cell, so a beam right beside it should not darken it.
            clearance: shape.cell.max_element() as f32 / 2.0,
        };

        let mut arrivals = Vec::new();
        let mut directions = vec![Vec3A::ZERO; samples.len()];
        self.direct.shine(&tile, |index, lamp, color| {
            let toward = samples[index].map_or(Vec3A::Z, |sample| lamp.seen_from(sample.at).direction);
            directions[index] += toward * color.length();
            arrivals.push((index, toward, color));
        });
        for direction in &mut directions {
            *direction = direction.normalize_or(Vec3A::Z);
        }

        let bounced = |sample: &Option<LightSample>| Some(bounce?.at(sample.as_ref()?));
        let mut ambient: Vec<Vec3> =
            samples.iter().map(|sample| self.world.ambient + bounced(sample).unwrap_or_default()).collect();
        let mut directed = vec![Vec3::ZERO; samples.len()];
        for (index, toward, color) in arrivals {
            let share = toward.dot(directions[index]).max(0.0);
            ambient[index] += color * (1.0 - share) * AMBIENT_SHARE;
            directed[index] += color * share;
        }

        let open = (0..samples.len()).filter(|&index| samples[index].is_some());
        let point = |index: usize| OpenPoint {
            index: shape.index_of(points[index]) as u32,
            ambient: ambient[index].max(self.world.min.grid),
            directed: directed[index],
            direction: directions[index].into(),
        };
        open.map(point).collect()
    }

    fn grid_sample(&self, shape: GridShape, point: IVec3) -> Option<LightSample> {
        let corners = Bounds::point(DVec3::ZERO).grown(1.0).corners();
        let nudges = NUDGES.into_iter().flat_map(|share| corners.map(|corner| -corner * share));
        let at = shape.start + point.as_dvec3() * shape.cell + OFF_LATTICE;
        let places = [DVec3::ZERO].into_iter().chain(nudges).map(|nudge| at + nudge * shape.cell);
        self.sampler.first_open(places, SampleNormal::TowardLamp)
    }
}
