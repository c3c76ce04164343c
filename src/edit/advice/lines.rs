//! The lines between many places, and the brushes that stop each.

use std::collections::BinaryHeap;

use glam::DVec3;
use rayon::prelude::*;

use crate::geometry::BoxTree;
use crate::world::Brush;

pub struct Lines {
    /// By brush.
    stopped: Vec<Vec<u32>>,
    /// By line: how many brushes still stop it, and the sum of their numbers.
    stoppers: Vec<(u32, usize)>,
    /// By brush: how many it alone stops.
    pub alone: Vec<usize>,
    /// How many nothing stops, and one more.
    pub clear: usize,
}

impl Lines {
    pub fn new(brushes: &[&Brush], places: &[DVec3]) -> Self {
        let boxes = BoxTree::new(brushes.iter().map(|brush| brush.bounds));
        let ends =
            (0..places.len()).into_par_iter().flat_map_iter(|a| (0..a).map(move |b| (places[a], places[b])));
        let stoppers = ends.map(|(from, to)| {
            let ((direction, length), mut own) = ((to - from).normalize_and_length(), Vec::new());
            boxes.along(from, direction, length, |brush| {
                own.extend(brushes[brush].span_of(from, to, 0.0).map(|_| brush))
            });
            own
        });
        let (stopped, alone) = (vec![Vec::new(); brushes.len()], vec![0; brushes.len()]);
        let mut lines = Self { stopped, stoppers: Vec::new(), alone, clear: 1 };
        for (line, own) in (0..).zip(stoppers.collect::<Vec<Vec<usize>>>()) {
            own.iter().for_each(|&brush| lines.stopped[brush].push(line));
            lines.stoppers.push((own.len() as u32, own.iter().sum()));
            lines.count(line);
        }
        lines
    }

    /// How many each brush would add if they were put in one by one: those that `stay` first, and then always the
    /// best buy. Of two layers neither stops a line alone, and this tells which is the wall.
    pub fn credits(&self, costs: &[f64], stay: &[bool]) -> Vec<usize> {
        let (mut credits, mut is_stopped) = (vec![0; costs.len()], vec![false; self.stoppers.len()]);
        let rank = |brush: usize, lines: usize| (stay[brush], (lines as f64 / costs[brush]).to_bits(), brush);
        let mut queue: BinaryHeap<_> =
            (0..costs.len()).map(|brush| rank(brush, self.stopped[brush].len())).collect();
        while let Some(hope @ (.., brush)) = queue.pop() {
            credits[brush] = self.stopped[brush].iter().filter(|&&line| !is_stopped[line as usize]).count();
            if rank(brush, credits[brush]) < hope {
                queue.push(rank(brush, credits[brush]));
            } else {
                self.stopped[brush].iter().for_each(|&line| is_stopped[line as usize] = true);
            }
        }
        credits
    }

    fn count(&mut self, line: u32) {
        match self.stoppers[line as usize] {
            (0, _) => self.clear += 1,
            (1, brush) => self.alone[brush] += 1,
            _ => {}
        }
    }

    pub fn take(&mut self, brush: usize) {
        for line in std::mem::take(&mut self.stopped[brush]) {
            let (count, sum) = &mut self.stoppers[line as usize];
            (*count, *sum) = (*count - 1, *sum - brush);
            self.count(line);
        }
        self.alone[brush] = 0;
    }
}
