//! How near a map is to what the engine and the compilers take.

mod entities;
mod patches;
mod shaders;

use serde::Serialize;

use crate::assets::Level;
use crate::compile::vis::{MAX_CLUSTERS, Q3MAP2_CLUSTERS};
use crate::problem::{Code, Problem, Severity};
use crate::world::{EncodedLight, Geometry};

/// q3map2's limits on portals and on surfaces.
const Q3MAP2_PORTALS: usize = 131_072;
const Q3MAP2_SURFACES: usize = 131_072;

const FEWER_CLUSTERS: &str = "Make small brushes detail, or raise `_blocksize`.";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Gauge {
    pub name: &'static str,
    pub count: usize,
    pub most: usize,
    pub set_by: Limiter,
    #[serde(skip)]
    fix: &'static str,
}

/// Who refuses more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "&str")]
pub enum Limiter {
    Engine,
    Q3map2,
    /// Ours.
    Vis,
}

impl From<Limiter> for &str {
    fn from(limiter: Limiter) -> Self {
        match limiter {
            Limiter::Engine => "the engine",
            Limiter::Q3map2 => "q3map2",
            Limiter::Vis => "vis",
        }
    }
}

impl std::fmt::Display for Limiter {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str((*self).into())
    }
}

pub fn gauges(level: &Level, geometry: &Geometry, light: Option<&EncodedLight>) -> Vec<Gauge> {
    let mut gauges = vec![entities::gauge(level, geometry)];
    gauges.extend(geometry_gauges(geometry, light));
    gauges
}

fn geometry_gauges(geometry: &Geometry, light: Option<&EncodedLight>) -> Vec<Gauge> {
    let limits = &geometry.game.limits;
    let engine = |name, count, most, fix| Gauge { name, count, most, set_by: Limiter::Engine, fix };
    let q3map2 = |name, count, most, fix| Gauge { name, count, most, set_by: Limiter::Q3map2, fix };
    let lightmaps = light.map_or(0, |light| light.pages.len());
    vec![
        engine(
            "models",
            geometry.models.len(),
            limits.models,
            "Merge brush entities, or make them func_group.",
        ),
        engine("areas", geometry.areas, limits.areas, "Use fewer areaportals and sealed-off rooms."),
        engine("fogs", geometry.fogs.len(), limits.fogs, "Use one brush for each body of fog."),
        engine("shaders", geometry.materials.len(), limits.shaders, "Use fewer shaders."),
        engine("lightmaps", lightmaps, limits.lightmaps, "Raise `_lightmapscale`."),
        q3map2("clusters", geometry.clusters.len(), Q3MAP2_CLUSTERS, FEWER_CLUSTERS),
        q3map2("portals", geometry.portals.len(), Q3MAP2_PORTALS, FEWER_CLUSTERS),
        q3map2(
            "surfaces",
            geometry.baked_surfaces().len(),
            Q3MAP2_SURFACES,
            "Caulk the faces that are never seen.",
        ),
    ]
}

/// Patches that the engine cannot load. The answer holds for as long as the surfaces do.
pub fn check_patches(geometry: &Geometry) -> Vec<Problem> {
    patches::check(geometry)
}

/// Entities, shaders and images that the engine cannot load.
pub fn check_loading(level: &Level, geometry: &Geometry) -> Vec<Problem> {
    let mut problems = entities::check(level, geometry);
    problems.extend(shaders::check(level, geometry));
    problems
}

/// Counts that are past their limits.
pub fn check_counts(geometry: &Geometry, light: Option<&EncodedLight>) -> Vec<Problem> {
    let mut gauges = geometry_gauges(geometry, light);
    let clusters = geometry.clusters.len();
    gauges.push(Gauge {
        name: "clusters",
        count: clusters,
        most: MAX_CLUSTERS,
        set_by: Limiter::Vis,
        fix: FEWER_CLUSTERS,
    });
    gauges.iter().filter(|gauge| gauge.count > gauge.most).map(exceeded).collect()
}

fn exceeded(&Gauge { name, count, most, set_by, fix }: &Gauge) -> Problem {
    let severity = if set_by == Limiter::Q3map2 { Severity::Warning } else { Severity::Error };
    let message = format!("The map has {count} {name}, and {set_by} takes at most {most}");
    Problem {
        stops_engine: set_by == Limiter::Engine,
        ..Problem::new(severity, Code::Limit, message).fix(fix)
    }
}
