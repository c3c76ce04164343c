//! The lines between many places, and the brushes that stop each.

use std::collections::BinaryHeap;

use glam::DVec3;
use rayon::prelude::*;

use crate::geometry::BoxTree;
use crate::world::Brush;

pub struct SightLines {
    /// For each brush, the lines that it stops.
    stopped: Vec<Vec<u32>>,
    /// For each line, the brushes that still stop it.
    stoppers: Vec<Stoppers>,
    /// For each brush, how many lines no other brush stops.
    pub stopped_alone: Vec<usize>,
    /// How many lines nothing stops, plus one, so that it is safe to divide by.
    pub clear: usize,
}

#[derive(Clone, Copy)]
struct Stoppers {
    count: u32,
    /// The sum of the brushes' indices. When one brush is left, this names it.
    index_sum: usize,
}

impl SightLines {
    pub fn new(brushes: &[&Brush], places: &[DVec3]) -> Self {
        let boxes = BoxTree::new(brushes.iter().map(|brush| brush.bounds));
        let brushes_between = |(from, to): (DVec3, DVec3)| {
            let (direction, length) = (to - from).normalize_and_length();
            let mut crossed = Vec::new();
            boxes.along(from, direction, length, |brush| {
                if brushes[brush].span_of(from, to, 0.0).is_some() {
                    crossed.push(brush);
                }
            });
            crossed
        };
        let ends =
            (0..places.len()).into_par_iter().flat_map_iter(|a| (0..a).map(move |b| (places[a], places[b])));
        let crossed_by_line: Vec<Vec<usize>> = ends.map(brushes_between).collect();

        let mut lines = Self {
            stopped: vec![Vec::new(); brushes.len()],
            stoppers: Vec::new(),
            stopped_alone: vec![0; brushes.len()],
            clear: 1,
        };
        for (line, crossed) in (0..).zip(crossed_by_line) {
            for &brush in &crossed {
                lines.stopped[brush].push(line);
            }
            lines.stoppers.push(Stoppers { count: crossed.len() as u32, index_sum: crossed.iter().sum() });
            lines.tally(line);
        }
        lines
    }

    /// How many more lines each brush would stop if the brushes were put in one by one: first those that
    /// `must_stay`, and then always the one that stops the most for its cost. Of two layers of brushes neither
    /// stops a line alone, and this tells which layer is the wall.
    pub fn credits(&self, costs: &[f64], must_stay: &[bool]) -> Vec<usize> {
        let mut credits = vec![0; costs.len()];
        let mut is_stopped = vec![false; self.stoppers.len()];
        let rank =
            |brush: usize, lines: usize| (must_stay[brush], (lines as f64 / costs[brush]).to_bits(), brush);
        let mut queue: BinaryHeap<_> =
            (0..costs.len()).map(|brush| rank(brush, self.stopped[brush].len())).collect();
        while let Some(queued_rank @ (.., brush)) = queue.pop() {
            credits[brush] = self.stopped[brush].iter().filter(|&&line| !is_stopped[line as usize]).count();
            if rank(brush, credits[brush]) < queued_rank {
                queue.push(rank(brush, credits[brush]));
            } else {
                for &line in &self.stopped[brush] {
                    is_stopped[line as usize] = true;
                }
            }
        }
        credits
    }

    fn tally(&mut self, line: u32) {
        let Stoppers { count, index_sum } = self.stoppers[line as usize];
        match count {
            0 => self.clear += 1,
            1 => self.stopped_alone[index_sum] += 1,
            _ => {}
        }
    }

    pub fn remove_brush(&mut self, brush: usize) {
        for line in std::mem::take(&mut self.stopped[brush]) {
            let stoppers = &mut self.stoppers[line as usize];
            stoppers.count -= 1;
            stoppers.index_sum -= brush;
            self.tally(line);
        }
        self.stopped_alone[brush] = 0;
    }
}
