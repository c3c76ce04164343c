//! The faults of those shaders and images that the engine loads for a map.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::assets::Level;
use crate::game::Parms;
use crate::problem::{Code, Problem, counted};
use crate::world::Geometry;

/// Each kind of fault is reported once, at its first use.
pub fn check(level: &Level, geometry: &Geometry) -> Vec<Problem> {
    let mut is_loaded = vec![false; geometry.materials.len()];
    let of_surfaces = geometry.baked_surfaces().iter().map(|surface| surface.shader);
    for shader in of_surfaces.chain(geometry.fogs.iter().map(|fog| fog.shader)) {
        is_loaded[shader.0 as usize] = true;
    }

    // Our own reader may have stumbled on the same line.
    let slips = level.problems.iter().filter(|problem| problem.code == Code::Syntax);
    let reported_lines: FxHashSet<_> = slips.map(|slip| (slip.file.as_deref(), slip.line)).collect();
    let is_reported = |fault: &Problem| reported_lines.contains(&(fault.file.as_deref(), fault.line));

    let mut kinds: Vec<(&Problem, Vec<usize>)> = Vec::new();
    let mut index_by_subject = FxHashMap::default();
    for (shader, faults) in level.engine_faults.iter().enumerate().filter(|(shader, _)| is_loaded[*shader]) {
        // A patch that is only there to collide with has its shader loaded too, and nobody sees the result.
        let is_seen = !geometry.materials[shader].is(Parms::NODRAW);
        for fault in faults.iter().filter(|fault| fault.stops_engine || is_seen && !is_reported(fault)) {
            let subject = fault.subject.as_deref().map(str::to_ascii_lowercase);
            let index = *index_by_subject.entry(subject).or_insert(kinds.len());
            if index == kinds.len() {
                kinds.push((fault, Vec::new()));
            }
            let (_, shaders) = &mut kinds[index];
            if shaders.last() != Some(&shader) {
                shaders.push(shader);
            }
        }
    }
    kinds.into_iter().map(|(first, shaders)| with_count(first, shaders.len())).collect()
}

fn with_count(first: &Problem, shaders: usize) -> Problem {
    let mut problem = Problem { count: Some(shaders), ..first.clone() };
    if shaders > 1 && !problem.stops_engine {
        problem.message += &format!(", and {}", counted(shaders - 1, "other"));
    }
    problem
}
