//! The free space of a map, sampled in upright columns.

use std::ops::Range;

use glam::{DVec2, DVec3, IVec2};
use rayon::prelude::*;

use crate::geometry::{Bounds, BoxTree, Plane, tolerance};
use crate::progress::{Cancelled, Progress};
use crate::world::{EYE_HEIGHT, Shape, World};

const FINEST_SPACING: f64 = 16.0;
/// A map that is wide and has few brushes gets fewer columns to the unit.
const MOST_COLUMNS: f64 = 160_000.0;
const MORE_COLUMNS_PER_BRUSH: f64 = 64.0;
/// A player is 15 to each side. This is less, since no column runs down the very middle of a doorway.
const HALF_WIDTH: f64 = 12.0;
/// A crouching player, below and above their origin.
const HEIGHTS: [f64; 2] = [-24.0, 16.0];
/// A floor whose normal rises less is too steep to stand on.
const STEEPEST: f64 = 0.7;

/// Heights at which a player's origin is free.
#[derive(Clone, Copy)]
pub struct Span {
    pub low: f32,
    pub high: f32,
    pub standable: bool,
}

impl Span {
    pub fn meets(&self, low: f64, high: f64) -> bool {
        f64::from(self.low) <= high + tolerance::ON_PLANE && low <= f64::from(self.high)
    }
}

pub struct Columns {
    pub spacing: f64,
    origin: DVec2,
    size: IVec2,
    /// Where each column's run of `spans` starts.
    first: Vec<u32>,
    pub spans: Vec<Span>,
}

/// The places that a player's origin cannot be because of one brush or triangle.
struct Obstacle {
    bounds: Bounds,
    /// Besides those of its bounds.
    planes: Vec<Plane>,
}

impl Obstacle {
    fn new(bounds: Bounds, planes: impl Iterator<Item = Plane>, body: Bounds) -> Self {
        let grow = |plane: Plane| plane.pushed(-body.distances(&Plane { dist: 0.0, ..plane }).0);
        Self {
            bounds: Bounds { min: bounds.min - body.max, max: bounds.max - body.min },
            planes: planes.map(grow).collect(),
        }
    }

    /// The heights that it takes up in a column, and whether its top there can be stood on.
    fn in_column(&self, place: DVec2) -> Option<(f64, f64, bool)> {
        let (mut low, mut high, mut standable) = (self.bounds.min.z, self.bounds.max.z, true);
        for plane in &self.planes {
            let room = plane.dist - plane.normal.truncate().dot(place);
            if plane.normal.z.abs() < tolerance::ROUNDING && room < 0.0 {
                return None;
            } else if plane.normal.z <= -tolerance::ROUNDING {
                low = low.max(room / plane.normal.z);
            } else if plane.normal.z >= tolerance::ROUNDING && room / plane.normal.z < high {
                (high, standable) = (room / plane.normal.z, plane.normal.z >= STEEPEST);
            }
        }
        (low < high).then_some((low, high, standable))
    }
}

/// Doors and other movers are no obstacle, since they get out of the way.
fn obstacles(world: &World, blocking: u32, body: Bounds) -> Vec<Obstacle> {
    let blocks = |shader| world.material(shader).shader.contents & blocking != 0;
    let fixed = world.models.iter().filter(|model| {
        world.entity(model.entity).is_some_and(|entity| entity.id == 0 || entity.keys.is("func_static"))
    });
    let mut obstacles = Vec::new();
    for model in fixed {
        obstacles.par_extend(
            world.brushes[model.brushes.clone()].par_iter().filter(|brush| blocks(brush.contents)).map(
                |brush| {
                    let slanted =
                        brush.bevelled().into_iter().skip(6).map(|(plane, _)| plane.moved(model.origin));
                    Obstacle::new(brush.bounds.moved(model.origin), slanted, body)
                },
            ),
        );
        let patches = world.surfaces[model.surfaces.clone()]
            .iter()
            .filter(|surface| matches!(surface.shape, Shape::Patch { .. }) && blocks(surface.shader));
        for corners in patches
            .flat_map(|surface| surface.mesh.all_corners())
            .map(|corners| corners.map(|corner| corner + model.origin))
        {
            let planes = Plane::through(corners).into_iter().flat_map(|plane| [plane, plane.flipped()]);
            obstacles.push(Obstacle::new(Bounds::of(corners), planes, body));
        }
    }
    obstacles
}

impl Columns {
    /// `blocking` has the content bits that stop the viewer.
    pub fn new(world: &World, blocking: u32, progress: &Progress) -> Result<Self, Cancelled> {
        let inside: Bounds = world.clusters.iter().map(|&leaf| world.tree.leaf(leaf).bounds).collect();
        let inside = if inside.is_empty() { Bounds::point(DVec3::ZERO) } else { inside };
        let columns = MOST_COLUMNS + MORE_COLUMNS_PER_BRUSH * world.brushes.len() as f64;
        let spacing =
            (inside.size().truncate().element_product() / columns).sqrt().ceil().max(FINEST_SPACING);
        // No wall may fit between two columns.
        let half_width = HALF_WIDTH.max(spacing / 2.0);
        let body = Bounds {
            min: DVec2::splat(-half_width).extend(HEIGHTS[0]),
            max: DVec2::splat(half_width).extend(HEIGHTS[1]),
        };
        let obstacles = obstacles(world, blocking, body);
        let boxes = BoxTree::new(obstacles.iter().map(|obstacle| obstacle.bounds));

        let origin = (inside.min.truncate() / spacing).floor() * spacing;
        let size = ((inside.max.truncate() - origin) / spacing).as_ivec2() + 1;
        let mut columns = Self { spacing, origin, size, first: vec![0], spans: Vec::new() };
        let rows = (0..size.y).into_par_iter().map(|y| {
            progress.check()?;
            let mut taken = Vec::new();
            let ends = [
                columns.center(IVec2::new(0, y)).extend(inside.min.z),
                columns.center(IVec2::new(size.x - 1, y)).extend(inside.max.z),
            ];
            boxes.overlapping(Bounds::of(ends), |index| {
                let obstacle = &obstacles[index];
                for column in columns.in_row(obstacle.bounds, y) {
                    taken.extend(
                        obstacle.in_column(columns.center(column)).map(|heights| (column.x, heights)),
                    );
                }
            });
            taken.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.0.total_cmp(&b.1.0)));
            let (mut spans, mut ends) = (Vec::new(), Vec::new());
            let mut taken = taken.into_iter().peekable();
            for x in 0..size.x {
                let (mut floor, mut standable) = (inside.min.z, false);
                let own =
                    std::iter::from_fn(|| taken.next_if(|next| next.0 == x)).map(|(_, heights)| heights);
                for (low, high, top_standable) in own.chain([(inside.max.z, f64::INFINITY, false)]) {
                    let in_map = || {
                        world
                            .cluster_at(columns.center(IVec2::new(x, y)).extend((floor + low) / 2.0))
                            .is_some()
                    };
                    if low > floor && in_map() {
                        spans.push(Span { low: floor as f32, high: low as f32, standable });
                    }
                    if high > floor {
                        (floor, standable) = (high, top_standable);
                    }
                }
                ends.push(spans.len() as u32);
            }
            Ok((spans, ends))
        });
        for (spans, ends) in rows.collect::<Result<Vec<_>, Cancelled>>()? {
            let start = columns.spans.len() as u32;
            columns.first.extend(ends.into_iter().map(|end| start + end));
            columns.spans.extend(spans);
        }
        Ok(columns)
    }

    pub fn center(&self, column: IVec2) -> DVec2 {
        self.origin + column.as_dvec2() * self.spacing
    }

    pub fn column_of(&self, point: DVec3) -> IVec2 {
        ((point.truncate() - self.origin) / self.spacing + 0.5).floor().as_ivec2()
    }

    /// The indices of a column's spans, from the bottom up.
    pub fn at(&self, column: IVec2) -> Range<usize> {
        if column.cmplt(IVec2::ZERO).any() || column.cmpge(self.size).any() {
            return 0..0;
        }
        let index = (column.y * self.size.x + column.x) as usize;
        self.first[index] as usize..self.first[index + 1] as usize
    }

    /// The first and the last column whose middles are in a box.
    fn corners(&self, bounds: Bounds) -> (IVec2, IVec2) {
        let [min, max] =
            [bounds.min, bounds.max].map(|corner| (corner.truncate() - self.origin) / self.spacing);
        (min.ceil().as_ivec2().max(IVec2::ZERO), max.floor().as_ivec2().min(self.size - 1))
    }

    fn in_row(&self, bounds: Bounds, y: i32) -> impl Iterator<Item = IVec2> + use<> {
        let (min, max) = self.corners(bounds);
        (min.x..=max.x).filter(move |_| (min.y..=max.y).contains(&y)).map(move |x| IVec2::new(x, y))
    }

    pub fn within(&self, bounds: Bounds) -> impl Iterator<Item = IVec2> {
        let (min, max) = self.corners(bounds);
        (min.y..=max.y).flat_map(move |y| self.in_row(bounds, y))
    }

    /// The span that a player put at a point would be in. Spawn points are often a little low.
    pub fn span_near(&self, origin: DVec3) -> Option<(IVec2, usize)> {
        let near = self
            .within(Bounds::point(origin).grown(self.spacing))
            .flat_map(|column| self.at(column).map(move |span| (column, span)));
        let off = |&(column, _): &(IVec2, usize)| self.center(column).distance(origin.truncate());
        near.filter(|&(_, span)| self.spans[span].meets(origin.z - 8.0, origin.z + EYE_HEIGHT))
            .min_by(|a, b| off(a).total_cmp(&off(b)))
    }
}
