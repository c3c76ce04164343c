//! Compiles a guess as far as vis, without its surfaces, and gives it a score.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use glam::DVec3;
use rayon::prelude::*;

use crate::assets::Level;
use crate::compile::bsp::{self, FirstPass};
use crate::compile::vis::{self, Graph};
use crate::formats::map::Changes;
use crate::geometry::{triangle_middle, triangle_normal};
use crate::problem::BrushId;
use crate::progress::{Cancelled, Progress};
use crate::world::{ClusterId, Geometry, OUTSIDE, Partition, Pvs, Routes, Seal};

/// The search ends after this much work, of which a unit takes about a millisecond.
/// Work is counted and not timed, so the advice is the same on any machine.
pub const WORK_BUDGET: usize = 15_000;
/// The units of work that any trial costs, however small the map.
const WORK_PER_TRIAL: usize = 8;
// How many of each thing a trial handles in one unit of work.
const BRUSHES_PER_WORK: usize = 100;
const NODES_PER_WORK: usize = 150;
const VISIBLE_PAIRS_PER_WORK: usize = 2500;
const SURFACE_TESTS_PER_WORK: usize = 1_000_000;

/// Vis on more clusters would take the time of many trials.
pub const MAX_TRIAL_CLUSTERS: usize = 4096;
/// How many places sample the map. The lines between them grow with the square of this.
const PLACES: usize = 600;
/// In a map with too many clusters, only one place in this many gets its row of the PVS.
const PLACES_PER_ROW: usize = 16;
/// So many portals are as bad as 1% more drawn.
const PORTALS_PER_PERCENT: f64 = 25.0;
/// A guess is given up when it has leaked this many times. Each leak makes one brush structural again.
const MAX_LEAKS: usize = 16;
/// A leak's path meets a brush if it passes within this many world units.
const LEAK_MARGIN: f64 = 0.25;

pub struct Evaluator<'a> {
    pub level: &'a Level,
    /// Where players start.
    pub spawns: Vec<DVec3>,
    /// Points that are spread through the map's open space.
    pub places: Vec<DVec3>,
    /// For each surface, a point in front of each of its triangles.
    surfaces: Vec<Vec<DVec3>>,
    work_done: AtomicUsize,
    progress: &'a Progress,
    pub quiet: &'a Progress,
}

/// A guess, compiled.
pub struct Evaluation {
    pub changes: Changes,
    pub partition: Arc<Partition>,
    /// How many triangles are drawn from each spawn point.
    pub triangles: Vec<usize>,
    /// An estimate of how much is drawn, as a logarithm. It is the geometric mean of two measures: the sum of
    /// `triangles`, and how many of the sample places each place sees.
    pub draw_cost: f64,
}

impl Evaluation {
    /// Lower is better.
    pub fn score(&self) -> f64 {
        self.draw_cost + self.partition.portals.len() as f64 / PORTALS_PER_PERCENT / 100.0
    }
}

impl<'a> Evaluator<'a> {
    pub fn new(level: &'a Level, geometry: &Geometry, progress: &'a Progress, quiet: &'a Progress) -> Self {
        let fronts =
            |corners: [DVec3; 3]| triangle_middle(corners) + triangle_normal(corners).normalize_or_zero();
        let world_surfaces = geometry.drawn_surfaces().filter(|(_, _, model)| model.entity == 0);
        Self {
            level,
            spawns: geometry.viewpoints(),
            places: geometry.places(PLACES),
            surfaces: world_surfaces
                .map(|(_, surface, _)| surface.mesh.all_corners().map(fronts).collect())
                .collect(),
            work_done: AtomicUsize::new(0),
            progress,
            quiet,
        }
    }

    /// The share of the work budget that is used up.
    pub fn budget_used(&self) -> f64 {
        self.work_done.load(Relaxed) as f64 / WORK_BUDGET as f64
    }

    /// The trials of the guesses that seal and are small enough for vis.
    pub fn try_all(&self, guesses: Vec<Changes>) -> Result<Vec<Evaluation>, Cancelled> {
        let trials: Result<Vec<_>, _> =
            guesses.into_par_iter().with_max_len(1).map(|guess| self.try_out(guess)).collect();
        Ok(trials?.into_iter().flatten().collect())
    }

    /// Compiles one guess. Where the map then leaks, the brushes at the holes stay structural.
    pub fn try_out(&self, mut changes: Changes) -> Result<Option<Evaluation>, Cancelled> {
        for _ in 0..MAX_LEAKS {
            let level = self.level.changed(&changes);
            let first_pass = bsp::first_pass(&level, self.quiet)?;
            let brushes = first_pass.layout.world().brushes.len();
            let nodes = first_pass.space.tree.nodes.len();
            self.spend(brushes / BRUSHES_PER_WORK + nodes / NODES_PER_WORK + WORK_PER_TRIAL)?;
            if first_pass.seal != Seal::Sealed {
                let Some(brush) = last_on_the_leak(&first_pass, &changes) else { break };
                changes.detail.remove(&brush);
                continue;
            }
            let partition = bsp::partition_alone(first_pass, self.quiet)?;
            if partition.clusters.len() > MAX_TRIAL_CLUSTERS {
                break;
            }
            let pvs = vis::solve(&Graph::of(&partition), self.quiet)?;
            let surface_tests = self.spawns.len() * self.surfaces.len();
            self.spend(pvs.pairs() / VISIBLE_PAIRS_PER_WORK + surface_tests / SURFACE_TESTS_PER_WORK)?;
            return Ok(Some(self.measure(changes, partition.into(), &pvs)));
        }
        Ok(None)
    }

    fn spend(&self, work: usize) -> Result<(), Cancelled> {
        self.work_done.fetch_add(work, Relaxed);
        self.progress.steps(work)
    }

    /// The trial of the map as it is. If the map has no PVS, a few rows of one stand in.
    pub fn baseline(&self, geometry: &Geometry, pvs: Option<&Pvs>) -> Evaluation {
        let rows = || {
            let eyes = self.spawns.iter().chain(self.places.iter().step_by(PLACES_PER_ROW));
            vis::rows(&Graph::of(geometry), eyes.filter_map(|&eye| geometry.cluster_at(eye)).collect())
        };
        self.measure(Changes::default(), geometry.partition.clone(), &pvs.cloned().unwrap_or_else(rows))
    }

    fn measure(&self, changes: Changes, partition: Arc<Partition>, pvs: &Pvs) -> Evaluation {
        let triangles = self.triangles_from_spawns(&partition, pvs);
        let places = clusters_at(&partition, &self.places);
        // The counts start at one, so that the logarithm is finite.
        let mut pairs = 1;
        let mut rows = 1;
        for &from in &places {
            let seen = places.iter().filter(|&&to| pvs.sees(from, to)).count();
            pairs += seen;
            rows += usize::from(seen > 0);
        }
        let total_triangles = triangles.iter().sum::<usize>() as f64 + 1.0;
        let draw_cost = (total_triangles * pairs as f64 / rows as f64).ln() / 2.0;
        Evaluation { changes, partition, triangles, draw_cost }
    }

    fn triangles_from_spawns(&self, partition: &Partition, pvs: &Pvs) -> Vec<usize> {
        let clusters_of = |fronts: &Vec<DVec3>| {
            let mut clusters = clusters_at(partition, fronts);
            clusters.dedup();
            clusters
        };
        let clusters_by_surface: Vec<Vec<ClusterId>> = self.surfaces.par_iter().map(clusters_of).collect();
        let drawn_from = |&spawn: &DVec3| {
            let from = partition.cluster_at(spawn);
            let mut triangles = 0;
            for (fronts, clusters) in self.surfaces.iter().zip(&clusters_by_surface) {
                if from.is_none_or(|from| clusters.iter().any(|&to| pvs.sees(from, to))) {
                    triangles += fronts.len();
                }
            }
            triangles
        };
        self.spawns.par_iter().map(drawn_from).collect()
    }
}

fn clusters_at(partition: &Partition, points: &[DVec3]) -> Vec<ClusterId> {
    points.iter().filter_map(|&point| partition.cluster_at(point)).collect()
}

/// The changed brush that is nearest to the void, on the way there.
fn last_on_the_leak(first_pass: &FirstPass, changes: &Changes) -> Option<BrushId> {
    let space = &first_pass.space;
    let starts = first_pass
        .layout
        .occupants
        .iter()
        .filter_map(|occupant| Some((occupant.open_leaf(&space.tree)?, occupant.probe())));
    let path = Routes::spread(&space.portals, &space.exits, starts, |_, _| Some(1.0))
        .path_to(OUTSIDE, space.tree.bounds.max)?;
    let mut changed = Vec::new();
    for brush in &first_pass.layout.world().brushes {
        if let Some(id) = brush.source.brush()
            && changes.detail.contains_key(&id)
        {
            changed.push((id, brush));
        }
    }
    // The last leg is out in the void.
    path.windows(2).rev().skip(1).find_map(|leg| {
        let exits = changed.iter().filter_map(|&(id, brush)| {
            let exit = brush.span_of(leg[0], leg[1], LEAK_MARGIN)?.end;
            Some((id, exit))
        });
        exits.max_by(|(_, a), (_, b)| a.total_cmp(b)).map(|(id, _)| id)
    })
}
