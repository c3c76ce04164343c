//! Patches that are too intricate for the engine to collide with.
//!
//! The engine cuts every patch, solid or not, into a coarse grid. Each flat cell becomes one facet, and any other
//! becomes two. A facet has a plane, a border along each edge, and bevels that keep a box from catching on its
//! corners. Facets share planes that are nearly equal, so the only way to count those is to make them.

use glam::{DVec3, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::game::Limits;
use crate::geometry::{Patch, Placement, Plane, SIX_WAYS, WORLD_EXTENT, Winding, placement};
use crate::problem::{Code, Problem, grouped};
use crate::world::{Geometry, Shape};

/// A curve that strays less than this from its chord is taken as straight, in units.
const FLATNESS: f64 = 16.0;
/// How near a point must be to a plane, or to another point, to lie on it, in units.
const ON: f64 = 0.1;
/// Bevels are the same if their normals and their distances differ by less than these.
const SAME_NORMAL: f64 = 0.0001;
const SAME_DISTANCE: f64 = 0.02;
/// An upright border goes through a point this far above its edge, in units.
const BORDER_HEIGHT: f64 = 4.0;
/// An edge gets no bevel if it is shorter than this, in units, or if the sine of its angle to the axis is smaller.
const MIN_BEVELLED: f64 = 0.5;
/// A cell has at most two triangles, each with its plane, 3 borders, 6 axial bevels and 6 more for each edge.
const MAX_PLANES_PER_CELL: usize = 2 * (1 + 3 + 6 + 3 * 6);

/// Points by column, and then by row.
type Columns = Vec<Vec<DVec3>>;
/// An index into [`Facets::planes`]. A triangle with no area has none.
type PlaneIndex = Option<usize>;

pub fn check(geometry: &Geometry) -> Vec<Problem> {
    let problems = geometry.baked_surfaces().par_iter().filter_map(|surface| {
        let Shape::Patch { controls, .. } = &surface.shape else { return None };
        let source = *surface.sources.first()?;
        let problem =
            fault(controls, &geometry.game.limits)?.fix("Split it into smaller patches, or flatten it.");
        Some(problem.blame(source).at(controls.bounds().center() + geometry.model_of(source).origin))
    });
    problems.collect()
}

fn fault(patch: &Patch, limits: &Limits) -> Option<Problem> {
    let Some(grid) = Grid::of(patch, limits.patch_grid) else {
        // The engine does not check this. It writes past its table, and what follows is chance.
        let most = limits.patch_grid;
        let message =
            format!("This patch bends so much that it overruns the engine's grid of {most} by {most}");
        return Some(Problem::error(Code::Limit, message));
    };
    let cells = grid.cells_across() * grid.cells_down();
    if cells * MAX_PLANES_PER_CELL <= limits.patch_planes && 2 * cells <= limits.patch_facets {
        return None;
    }
    let facets = Facets::of(&grid, limits);
    let too_many = |most, what| {
        format!("This patch needs more than the {} {what} that the engine has for collision", grouped(most))
    };
    if facets.needed > limits.patch_facets {
        Some(Problem::stopping_engine(too_many(limits.patch_facets, "facets")))
    } else if facets.planes.len() > limits.patch_planes {
        Some(Problem::stopping_engine(too_many(limits.patch_planes, "planes")))
    } else {
        None
    }
}

/// Points on a patch, between which the engine takes it to be flat.
struct Grid {
    columns: Columns,
    /// Whether the last column meets the first, as on a cylinder.
    wraps_across: bool,
    wraps_down: bool,
}

impl Grid {
    /// `None` if it would have more than `max_side` points along a side.
    fn of(patch: &Patch, max_side: usize) -> Option<Self> {
        let column = |x| (0..patch.height).map(|y| patch.position(x, y).as_vec3().as_dvec3()).collect();
        let controls: Columns = (0..patch.width).map(column).collect();
        let halfway = subdivided(&controls, max_side)?;
        let turned: Columns =
            (0..patch.height).map(|y| halfway.iter().map(|column| column[y]).collect()).collect();
        Some(Self {
            columns: subdivided(&turned, max_side)?,
            wraps_across: coincide(&turned[0], &turned[patch.height - 1]),
            wraps_down: coincide(&controls[0], &controls[patch.width - 1]),
        })
    }

    fn cells_across(&self) -> usize {
        self.columns.len() - 1
    }

    fn cells_down(&self) -> usize {
        self.columns[0].len() - 1
    }

    fn cells(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.cells_across()).flat_map(|x| (0..self.cells_down()).map(move |y| (x, y)))
    }

    /// In order round the cell. Edge `n` runs from corner `n` to the next.
    fn corners(&self, x: usize, y: usize) -> [DVec3; 4] {
        [(x, y), (x + 1, y), (x + 1, y + 1), (x, y + 1)].map(|(x, y)| self.columns[x][y])
    }

    /// The place in [`Grid::cells`] of the cell beyond an edge.
    fn neighbour(&self, x: usize, y: usize, edge: usize) -> Option<usize> {
        let step = |from: usize, by: isize, count: usize, wraps: bool| {
            let to = (from + count).wrapping_add_signed(by);
            (wraps || (count..2 * count).contains(&to)).then_some(to % count)
        };
        let (across, down) = [(0, -1), (1, 0), (0, 1), (-1, 0)][edge];
        let x = step(x, across, self.cells_across(), self.wraps_across)?;
        let y = step(y, down, self.cells_down(), self.wraps_down)?;
        Some(x * self.cells_down() + y)
    }
}

fn coincide(first: &[DVec3], second: &[DVec3]) -> bool {
    first.iter().zip(second).all(|(a, b)| a.abs_diff_eq(*b, ON))
}

/// Halves the curves between columns of control points until each is flat, and keeps their ends.
fn subdivided(controls: &Columns, max_columns: usize) -> Option<Columns> {
    let middle =
        |a: &[DVec3], b: &[DVec3]| -> Vec<DVec3> { a.iter().zip(b).map(|(a, b)| a.midpoint(*b)).collect() };
    let mut columns = vec![controls[0].clone()];
    // The curves that are still to do, the next one last. Each starts at the last of `columns`.
    let mut waiting: Vec<_> =
        controls[1..].rchunks(2).map(|pair| (pair[0].clone(), pair[1].clone())).collect();
    while let Some((control, end)) = waiting.pop() {
        if columns.len() >= max_columns || waiting.len() >= max_columns {
            return None;
        }
        let start = &columns[columns.len() - 1];
        let bend = |row: usize| (start[row] - 2.0 * control[row] + end[row]).length() / 4.0;
        if (0..end.len()).any(|row| bend(row) >= FLATNESS) {
            let first_control = middle(start, &control);
            let second_control = middle(&control, &end);
            let on_curve = middle(&first_control, &second_control);
            waiting.push((second_control, end));
            waiting.push((first_control, on_curve));
        } else {
            columns.push(end);
        }
    }
    columns.dedup_by(|next, kept| coincide(next, kept));
    Some(columns)
}

/// The part of a plane behind some walls, cut in `f32` from a square as large as the world.
///
/// The engine's rounding here moves corners by enough to make bevels differ that should be the same. With exact
/// corners, a patch would seem to need about a seventh fewer planes.
fn rough_outline(plane: &Plane, walls: &[Plane]) -> Option<Winding> {
    let normal = plane.normal.as_vec3();
    let is_floor = normal.z.abs() > normal.x.abs().max(normal.y.abs());
    let up = if is_floor { Vec3::X } else { Vec3::Z }.reject_from_normalized(normal).normalize();
    let [right, up] = [up.cross(normal), up].map(|axis| axis * (WORLD_EXTENT - 1.0) as f32);
    let center = normal * plane.dist as f32;
    let mut points = vec![center - right + up, center + right + up, center + right - up, center - right - up];
    for wall in walls {
        let depth = |point: Vec3| wall.dist as f32 - point.dot(wall.normal.as_vec3());
        let mut kept = Vec::with_capacity(points.len() + 1);
        for (&from, &to) in points.iter().zip(points.iter().cycle().skip(1)) {
            let [start, end] = [from, to].map(depth);
            if start >= -ON as f32 {
                kept.push(from);
            }
            if start.min(end) < -ON as f32 && start.max(end) > ON as f32 {
                let mut crossing = from + (to - from) * (start / (start - end));
                if let Some(axis) = wall.axis() {
                    crossing[axis] = (wall.dist * wall.normal[axis]) as f32;
                }
                kept.push(crossing);
            }
        }
        if kept.iter().all(|&point| depth(point) <= ON as f32) {
            return None;
        }
        points = kept;
    }
    Some(points.iter().map(|point| point.as_dvec3()).collect())
}

#[derive(Default)]
struct Facets {
    planes: Vec<Plane>,
    /// The planes by their whole distance from the origin, to find a bevel quickly.
    by_distance: FxHashMap<i64, SmallVec<[usize; 4]>>,
    /// The facets that have an area.
    kept: usize,
    /// The room that making them took. A facet needs room before it is found to have no area.
    needed: usize,
}

impl Facets {
    /// It stops as soon as no engine would take the patch.
    fn of(grid: &Grid, limits: &Limits) -> Self {
        let mut facets = Self::default();
        let mut triangles = Vec::new();
        for (x, y) in grid.cells() {
            let [a, b, c, d] = grid.corners(x, y);
            triangles.push([facets.plane_through([a, b, c]), facets.plane_through([c, d, a])]);
            if facets.is_hopeless(limits) {
                return facets;
            }
        }
        for ((x, y), &halves) in grid.cells().zip(&triangles) {
            // Edges 0 and 1 are those of the first half, and touch the second half of the next cell.
            let beyond = [0, 1, 2, 3].map(|edge| triangles[grid.neighbour(x, y, edge)?][1 - edge / 2]);
            facets.add_cell(grid.corners(x, y), halves, beyond);
            if facets.is_hopeless(limits) {
                break;
            }
        }
        facets
    }

    fn is_hopeless(&self, limits: &Limits) -> bool {
        self.needed > limits.patch_facets || self.planes.len() > limits.patch_planes
    }

    fn add_cell(&mut self, corners: [DVec3; 4], halves: [PlaneIndex; 2], beyond: [PlaneIndex; 4]) {
        // The next triangle serves as a border where it meets this one at an angle.
        let borders = [0, 1, 2, 3].map(|edge| {
            let half = halves[edge / 2];
            let at_an_angle = beyond[edge].filter(|&plane| Some(plane) != half);
            let surface = half.or(halves[1 - edge / 2]);
            at_an_angle.or_else(|| self.upright_border(corners[edge], corners[(edge + 1) % 4], surface))
        });
        if halves[0] == halves[1] {
            return self.add_facet(halves[0], &corners, &borders);
        }
        for (half, first) in [(0, 0), (1, 2)] {
            let triangle = [0, 1, 2].map(|corner| corners[(first + corner) % 4]);
            let diagonal = halves[1 - half]
                .or(borders[2 - first])
                .or_else(|| self.upright_border(triangle[2], triangle[0], halves[half]));
            self.add_facet(halves[half], &triangle, &[borders[first], borders[first + 1], diagonal]);
        }
    }

    fn upright_border(&mut self, from: DVec3, to: DVec3, surface: PlaneIndex) -> PlaneIndex {
        let above = from + self.planes[surface?].normal * BORDER_HEIGHT;
        self.plane_through([from, to, above])
    }

    fn add_facet(&mut self, surface: PlaneIndex, corners: &[DVec3], borders: &[PlaneIndex]) {
        self.needed = self.kept + 1;
        let Some(outline) = self.outline(surface, corners, borders) else { return };
        self.kept += 1;
        for direction in SIX_WAYS {
            let dist = outline.iter().map(|point| point.dot(direction)).fold(f64::MIN, f64::max);
            self.add_bevel(Plane { normal: direction, dist });
        }
        for (from, to) in outline.edges() {
            let along = (from - to).normalize_or_zero();
            if from.distance(to) < MIN_BEVELLED || along.abs().max_element() > 1.0 - SAME_NORMAL {
                continue;
            }
            let normals = SIX_WAYS.map(|direction| along.cross(direction));
            let long_enough = normals.into_iter().filter(|normal| normal.length() >= MIN_BEVELLED);
            for bevel in long_enough.filter_map(|normal| Plane::facing(normal, from)) {
                if outline.iter().all(|&point| bevel.distance(point) <= ON) {
                    self.add_bevel(bevel);
                }
            }
        }
    }

    /// What the borders leave of the surface's plane, if they enclose some of it.
    fn outline(&self, surface: PlaneIndex, corners: &[DVec3], borders: &[PlaneIndex]) -> Option<Winding> {
        let mut walls = SmallVec::<[Plane; 4]>::new();
        for &border in borders {
            let plane = self.planes[border?];
            walls.push(match placement(corners, &plane, ON) {
                Placement::Front => plane.flipped(),
                Placement::Back | Placement::Across => plane,
                Placement::On => return None,
            });
        }
        let outline = rough_outline(&self.planes[surface?], &walls)?;
        let bounds = outline.bounds();
        ((bounds.max - bounds.min).max_element() < WORLD_EXTENT).then_some(outline)
    }

    /// The first plane that the points lie on and that does not face away, or else a new one.
    fn plane_through(&mut self, points: [DVec3; 3]) -> PlaneIndex {
        let [a, b, c] = points.map(|point| point.as_vec3());
        let normal = (c - a).cross(b - a).try_normalize()?;
        let plane = Plane { normal: normal.as_dvec3(), dist: normal.dot(a).into() };
        let fits = |known: &Plane| {
            points.iter().all(|&point| known.distance(point).abs() <= ON)
                && known.normal.dot(plane.normal) >= 0.0
        };
        Some(self.planes.iter().position(fits).unwrap_or_else(|| self.push(plane)))
    }

    /// A plane that faces the other way serves too.
    fn add_bevel(&mut self, bevel: Plane) {
        let is_same = |known: Plane| {
            known.normal.abs_diff_eq(bevel.normal, SAME_NORMAL)
                && (known.dist - bevel.dist).abs() < SAME_DISTANCE
        };
        let distance = bevel.dist.abs();
        let near = (distance - SAME_DISTANCE) as i64..=(distance + SAME_DISTANCE) as i64;
        let mut candidates = near.filter_map(|whole| self.by_distance.get(&whole)).flatten();
        if !candidates.any(|&index| is_same(self.planes[index]) || is_same(self.planes[index].flipped())) {
            self.push(bevel);
        }
    }

    fn push(&mut self, plane: Plane) -> usize {
        let index = self.planes.len();
        self.by_distance.entry(plane.dist.abs() as i64).or_default().push(index);
        self.planes.push(plane);
        index
    }
}
