//! Compiles a guess as far as vis, without its surfaces, and gives it a score.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use glam::DVec3;
use rayon::prelude::*;

use crate::assets::Level;
use crate::compile::vis::{self, Graph};
use crate::compile::{self, Survey};
use crate::formats::map::Changes;
use crate::geometry::{triangle_middle, triangle_normal};
use crate::problem::BrushId;
use crate::progress::{Cancelled, Progress};
use crate::world::{ClusterId, OUTSIDE, Pvs, Routes, Seal, World};

/// The search ends after this much work. It is counted and not timed, so the advice is the same on any machine.
pub const EFFORT: usize = 15_000;
/// Vis on more would take the time of many guesses.
pub const MOST_CLUSTERS: usize = 4096;
const PLACES: usize = 600;
/// So many portals are as bad as 1% more drawn.
const PORTALS_A_PERCENT: f64 = 25.0;

pub struct Judge<'a> {
    pub level: &'a Level,
    /// Where players start.
    pub spawns: Vec<DVec3>,
    /// Spread through the map.
    pub places: Vec<DVec3>,
    /// For each surface, a point in front of each of its triangles.
    surfaces: Vec<Vec<DVec3>>,
    spent: AtomicUsize,
    progress: &'a Progress,
    pub quiet: &'a Progress,
}

pub struct Tried {
    pub changes: Changes,
    pub world: World,
    /// Drawn from each of the spawns.
    pub triangles: Vec<usize>,
    /// The logarithm of what is drawn: half by those triangles, and half by how many of the places see each other.
    pub burden: f64,
}

impl Tried {
    /// Lower is better.
    pub fn score(&self) -> f64 {
        self.burden + self.world.portals.len() as f64 / PORTALS_A_PERCENT / 100.0
    }
}

/// `None` for a world with too many clusters.
pub fn quick_pvs(world: &World, progress: &Progress) -> Result<Option<Pvs>, Cancelled> {
    (world.clusters.len() <= MOST_CLUSTERS).then(|| vis::solve(&Graph::of(world), progress)).transpose()
}

impl<'a> Judge<'a> {
    pub fn new(level: &'a Level, world: &World, progress: &'a Progress, quiet: &'a Progress) -> Self {
        let fronts =
            |corners: [DVec3; 3]| triangle_middle(corners) + triangle_normal(corners).normalize_or_zero();
        let own = world.drawn_surfaces().filter(|(_, _, model)| model.entity == 0);
        Self {
            level,
            spawns: world.viewpoints(),
            places: world.places(PLACES),
            surfaces: own.map(|(_, surface, _)| surface.mesh.all_corners().map(fronts).collect()).collect(),
            spent: AtomicUsize::new(0),
            progress,
            quiet,
        }
    }

    /// The share of its effort that is used up.
    pub fn spent(&self) -> f64 {
        self.spent.load(Relaxed) as f64 / EFFORT as f64
    }

    /// Each that seals and is small enough for vis.
    pub fn try_all(&self, guesses: Vec<Changes>) -> Result<Vec<Tried>, Cancelled> {
        let tried: Result<Vec<_>, _> =
            guesses.into_par_iter().with_max_len(1).map(|own| self.try_out(own)).collect();
        Ok(tried?.into_iter().flatten().collect())
    }

    /// Where it leaks, the brushes at the holes stay structural.
    pub fn try_out(&self, mut changes: Changes) -> Result<Option<Tried>, Cancelled> {
        for _ in 0..16 {
            let level = self.level.changed(&changes);
            let survey = compile::survey(&level, self.quiet)?;
            self.spend(survey.layout.world().brushes.len() / 100 + survey.space.tree.nodes.len() / 150 + 8)?;
            if survey.seal != Seal::Sealed {
                match last_on_the_leak(&survey, &changes) {
                    Some(brush) => changes.detail.remove(&brush),
                    None => break,
                };
                continue;
            }
            let world = compile::clusters_alone(survey, self.quiet)?;
            let Some(pvs) = quick_pvs(&world, self.quiet)? else { break };
            self.spend(pvs.pairs() / 2500 + self.spawns.len() * self.surfaces.len() / 1_000_000)?;
            return Ok(Some(self.weigh(changes, world, &pvs)));
        }
        Ok(None)
    }

    /// One unit is about a millisecond.
    fn spend(&self, work: usize) -> Result<(), Cancelled> {
        self.spent.fetch_add(work, Relaxed);
        self.progress.steps(work)
    }

    /// The map as it is. If it has no PVS, a few rows of one stand in.
    pub fn start(&self, world: &World, pvs: Option<&Pvs>) -> Tried {
        let rows = || {
            let eyes = self.spawns.iter().chain(self.places.iter().step_by(16));
            vis::rows(&Graph::of(world), eyes.filter_map(|&eye| world.cluster_at(eye)).collect())
        };
        self.weigh(Changes::default(), world.clone(), &pvs.cloned().unwrap_or_else(rows))
    }

    fn weigh(&self, changes: Changes, world: World, pvs: &Pvs) -> Tried {
        let clusters = |points: &[DVec3]| -> Vec<ClusterId> {
            points.iter().filter_map(|&at| world.cluster_at(at)).collect()
        };
        let touched = |fronts: &Vec<DVec3>| {
            let mut own = clusters(fronts);
            own.dedup();
            (own, fronts.len())
        };
        let surfaces: Vec<_> = self.surfaces.par_iter().map(touched).collect();
        let drawn_from = |&at: &DVec3| {
            let from = world.cluster_at(at);
            let is_seen =
                |own: &[ClusterId]| from.is_none_or(|from| own.iter().any(|&to| pvs.sees(from, to)));
            surfaces.iter().filter(|(own, _)| is_seen(own)).map(|(_, triangles)| triangles).sum::<usize>()
        };
        let triangles: Vec<usize> = self.spawns.par_iter().map(drawn_from).collect();
        let places = clusters(&self.places);
        let rows = places.iter().map(|&from| places.iter().filter(|&&to| pvs.sees(from, to)).count());
        let (pairs, rows) =
            rows.fold((1, 1), |(pairs, rows), seen| (pairs + seen, rows + usize::from(seen > 0)));
        let burden = ((triangles.iter().sum::<usize>() as f64 + 1.0) * pairs as f64 / rows as f64).ln() / 2.0;
        Tried { changes, world, triangles, burden }
    }
}

/// The changed brush that is nearest to the void, on the way there.
fn last_on_the_leak(survey: &Survey, changes: &Changes) -> Option<BrushId> {
    let space = &survey.space;
    let starts =
        survey.layout.occupants.iter().filter_map(|own| Some((own.open_leaf(&space.tree)?, own.probe())));
    let path = Routes::spread(&space.portals, &space.exits, starts, |_, _| Some(1.0))
        .path_to(OUTSIDE, space.tree.bounds.max)?;
    let changed = || {
        survey
            .layout
            .world()
            .brushes
            .iter()
            .filter(|brush| brush.source.brush().is_some_and(|id| changes.detail.contains_key(&id)))
    };
    // The last leg is out in the void.
    path.windows(2).rev().skip(1).find_map(|leg| {
        let met = changed()
            .filter_map(|brush| Some((brush.span_of(leg[0], leg[1], 0.25)?.1, brush.source.brush()?)));
        met.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, id)| id)
    })
}
