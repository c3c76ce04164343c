//! The free space of a map, sampled in upright columns.

use std::ops::Range;

use glam::{DVec2, DVec3, IVec2};
use rayon::prelude::*;

use crate::game::{Class, Parms, Player};
use crate::geometry::{Bounds, BoxTree, Plane, tolerance};
use crate::progress::{Cancelled, Progress};
use crate::world::{Geometry, Shape};

/// A player is taken to be this much narrower on each side, since no column runs down the very middle of a doorway.
const WIDTH_ALLOWANCE: f64 = 3.0;

/// The least distance between columns, in units.
const MIN_SPACING: f64 = 16.0;
/// The spacing grows until the columns fit this budget, so a wide map with few brushes is sampled coarsely.
const BASE_COLUMNS: f64 = 160_000.0;
const COLUMNS_PER_BRUSH: f64 = 64.0;
/// A spawn point still belongs to a span that ends this many units below it.
const SPAWN_TOLERANCE: f64 = 8.0;
/// A bevelled brush lists the six planes of its bounds first.
const AXIAL_PLANES: usize = 6;

/// Heights at which a player's origin is free.
#[derive(Clone, Copy)]
pub struct Span {
    pub low: f32,
    pub high: f32,
    pub standable: bool,
}

impl Span {
    pub fn overlaps(&self, low: f64, high: f64) -> bool {
        f64::from(self.low) <= high + tolerance::ON_PLANE && low <= f64::from(self.high)
    }
}

/// A column, and the index in [`Columns::spans`] of one of its spans.
#[derive(Clone, Copy)]
pub struct SpanRef {
    pub column: IVec2,
    pub span: usize,
}

pub struct Columns {
    pub spacing: f64,
    pub player: Player,
    origin: DVec2,
    size: IVec2,
    /// Where each column's run of `spans` starts.
    first_span: Vec<u32>,
    pub spans: Vec<Span>,
}

/// The places that a player's origin cannot be because of one brush or triangle.
struct Obstacle {
    bounds: Bounds,
    /// The planes other than those of the bounds.
    planes: Vec<Plane>,
}

/// The heights that an obstacle takes up in one column of a row.
#[derive(Clone, Copy)]
struct Blocked {
    x: i32,
    low: f64,
    high: f64,
    /// Whether a player can stand on its top.
    standable: bool,
}

/// The spans of one row of columns.
#[derive(Default)]
struct Row {
    spans: Vec<Span>,
    /// Where each column's run of `spans` ends.
    ends: Vec<u32>,
}

impl Obstacle {
    /// Grows a convex shape by the player's box.
    fn new(bounds: Bounds, planes: impl Iterator<Item = Plane>, player: Bounds) -> Self {
        let grow = |plane: Plane| {
            let (deepest, _) = player.distances(&Plane { dist: 0.0, ..plane });
            plane.pushed(-deepest)
        };
        Self {
            bounds: Bounds { min: bounds.min - player.max, max: bounds.max - player.min },
            planes: planes.map(grow).collect(),
        }
    }

    fn in_column(&self, x: i32, center: DVec2, player: &Player) -> Option<Blocked> {
        let mut blocked = Blocked { x, low: self.bounds.min.z, high: self.bounds.max.z, standable: true };
        for plane in &self.planes {
            let depth = plane.dist - plane.normal.truncate().dot(center);
            if plane.normal.z.abs() < tolerance::ROUNDING && depth < 0.0 {
                return None;
            } else if plane.normal.z <= -tolerance::ROUNDING {
                blocked.low = blocked.low.max(depth / plane.normal.z);
            } else if plane.normal.z >= tolerance::ROUNDING && depth / plane.normal.z < blocked.high {
                blocked.high = depth / plane.normal.z;
                blocked.standable = plane.normal.z >= player.min_floor_normal;
            }
        }
        (blocked.low < blocked.high).then_some(blocked)
    }
}

/// Doors and other movers are no obstacle, since they get out of the way.
fn obstacles(geometry: &Geometry, blocking: Parms, player: Bounds) -> Vec<Obstacle> {
    let blocks = |shader| geometry.material(shader).is(blocking);
    let static_models = geometry.models.iter().filter(|model| {
        geometry
            .entity(model.entity)
            .is_some_and(|entity| entity.id == 0 || entity.keys.class == Class::Static)
    });
    let mut obstacles = Vec::new();
    for model in static_models {
        let brushes =
            geometry.brushes[model.brushes.clone()].par_iter().filter(|brush| blocks(brush.contents));
        obstacles.par_extend(brushes.map(|brush| {
            let slanted = brush.bevelled().into_iter().skip(AXIAL_PLANES);
            let planes = slanted.map(|side| side.plane.moved(model.origin));
            Obstacle::new(brush.bounds.moved(model.origin), planes, player)
        }));
        let patches = geometry.surfaces[model.surfaces.clone()]
            .iter()
            .filter(|surface| matches!(surface.shape, Shape::Patch { .. }) && blocks(surface.shader));
        for corners in patches.flat_map(|surface| surface.mesh.all_corners()) {
            let corners = corners.map(|corner| corner + model.origin);
            let planes = Plane::through(corners).into_iter().flat_map(|plane| [plane, plane.flipped()]);
            obstacles.push(Obstacle::new(Bounds::of(corners), planes, player));
        }
    }
    obstacles
}

impl Columns {
    /// `blocking` is what stops the viewer.
    pub fn new(geometry: &Geometry, blocking: Parms, progress: &Progress) -> Result<Self, Cancelled> {
        let inside: Bounds = geometry.clusters.iter().map(|&leaf| geometry.tree.leaf(leaf).bounds).collect();
        let inside = if inside.is_empty() { Bounds::point(DVec3::ZERO) } else { inside };
        let max_columns = BASE_COLUMNS + COLUMNS_PER_BRUSH * geometry.brushes.len() as f64;
        let floor_area = inside.size().truncate().element_product();
        let spacing = (floor_area / max_columns).sqrt().ceil().max(MIN_SPACING);
        // No wall may fit between two columns.
        let player = geometry.game.player;
        let half_width = (player.max.x - WIDTH_ALLOWANCE).max(spacing / 2.0);
        let crouched = Bounds {
            min: DVec2::splat(-half_width).extend(player.min.z),
            max: DVec2::splat(half_width).extend(player.crouched_top),
        };
        let obstacles = obstacles(geometry, blocking, crouched);
        let boxes = BoxTree::new(obstacles.iter().map(|obstacle| obstacle.bounds));

        let origin = (inside.min.truncate() / spacing).floor() * spacing;
        let size = ((inside.max.truncate() - origin) / spacing).as_ivec2() + 1;
        let mut columns = Self { spacing, player, origin, size, first_span: vec![0], spans: Vec::new() };
        let rows = (0..size.y).into_par_iter().map(|y| {
            progress.check()?;
            let blocked = columns.blocked_in_row(y, inside, &obstacles, &boxes);
            Ok(columns.free_in_row(y, inside, blocked, geometry))
        });
        for row in rows.collect::<Result<Vec<Row>, Cancelled>>()? {
            let start = columns.spans.len() as u32;
            columns.first_span.extend(row.ends.into_iter().map(|end| start + end));
            columns.spans.extend(row.spans);
        }
        Ok(columns)
    }

    /// What the obstacles take up in a row, by column and then from the bottom up.
    fn blocked_in_row(
        &self,
        y: i32,
        inside: Bounds,
        obstacles: &[Obstacle],
        boxes: &BoxTree,
    ) -> Vec<Blocked> {
        let row_bounds = Bounds::of([
            self.center(IVec2::new(0, y)).extend(inside.min.z),
            self.center(IVec2::new(self.size.x - 1, y)).extend(inside.max.z),
        ]);
        let mut blocked = Vec::new();
        boxes.overlapping(row_bounds, |index| {
            let obstacle = &obstacles[index];
            let columns = self.in_row(obstacle.bounds, y);
            blocked.extend(
                columns.filter_map(|column| obstacle.in_column(column.x, self.center(column), &self.player)),
            );
        });
        blocked.sort_unstable_by(|a, b| a.x.cmp(&b.x).then(a.low.total_cmp(&b.low)));
        blocked
    }

    /// The gaps that `blocked` leaves in a row, without those that are outside the map.
    fn free_in_row(&self, y: i32, inside: Bounds, blocked: Vec<Blocked>, geometry: &Geometry) -> Row {
        let mut row = Row::default();
        let mut blocked = blocked.into_iter().peekable();
        for x in 0..self.size.x {
            let center = self.center(IVec2::new(x, y));
            let in_column = std::iter::from_fn(|| blocked.next_if(|next| next.x == x));
            let top_of_map = Blocked { x, low: inside.max.z, high: f64::INFINITY, standable: false };
            let mut floor = inside.min.z;
            let mut standable = false;
            for above in in_column.chain([top_of_map]) {
                if above.low > floor
                    && geometry.cluster_at(center.extend((floor + above.low) / 2.0)).is_some()
                {
                    row.spans.push(Span { low: floor as f32, high: above.low as f32, standable });
                }
                if above.high > floor {
                    floor = above.high;
                    standable = above.standable;
                }
            }
            row.ends.push(row.spans.len() as u32);
        }
        row
    }

    pub fn center(&self, column: IVec2) -> DVec2 {
        self.origin + column.as_dvec2() * self.spacing
    }

    pub fn column_of(&self, point: DVec3) -> IVec2 {
        ((point.truncate() - self.origin) / self.spacing + 0.5).floor().as_ivec2()
    }

    /// The indices of a column's spans, from the bottom up.
    pub fn spans_of(&self, column: IVec2) -> Range<usize> {
        if column.cmplt(IVec2::ZERO).any() || column.cmpge(self.size).any() {
            return 0..0;
        }
        let index = (column.y * self.size.x + column.x) as usize;
        self.first_span[index] as usize..self.first_span[index + 1] as usize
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
    pub fn span_near(&self, origin: DVec3) -> Option<SpanRef> {
        let distance = |near: &SpanRef| self.center(near.column).distance(origin.truncate());
        self.within(Bounds::point(origin).grown(self.spacing))
            .flat_map(|column| self.spans_of(column).map(move |span| SpanRef { column, span }))
            .filter(|near| {
                self.spans[near.span].overlaps(origin.z - SPAWN_TOLERANCE, origin.z + self.player.eye_height)
            })
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }
}
