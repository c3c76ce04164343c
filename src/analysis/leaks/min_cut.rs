//! The cheapest way to separate two nodes of a graph, by Dinic's maximum flow.

use std::collections::VecDeque;

use crate::progress::{Cancelled, Progress};

/// More than any real cut, with room to add many of them up.
pub const UNCUTTABLE: i64 = 1 << 56;

pub struct Network {
    /// The arcs that leave each node. Arc `a ^ 1` is the reverse of arc `a`.
    arcs_from: Vec<Vec<u32>>,
    /// By arc, the node that it leads to.
    heads: Vec<u32>,
    /// By arc, how much more flow it can take.
    residual: Vec<i64>,
}

impl Network {
    pub fn new(nodes: usize) -> Self {
        Self { arcs_from: vec![Vec::new(); nodes], heads: Vec::new(), residual: Vec::new() }
    }

    pub fn link(&mut self, a: u32, b: u32, cost: i64) {
        for (tail, head) in [(a, b), (b, a)] {
            self.arcs_from[tail as usize].push(self.heads.len() as u32);
            self.heads.push(head);
            self.residual.push(cost);
        }
    }

    /// Which nodes are on the side of `from`. Of equally cheap cuts, this is the one nearest to `from`.
    pub fn cut(mut self, from: u32, to: u32, progress: &Progress) -> Result<Vec<bool>, Cancelled> {
        loop {
            progress.check()?;
            let depths = self.depths(from);
            if depths[to as usize].is_none() {
                return Ok(depths.iter().map(Option::is_some).collect());
            }
            self.saturate(from, to, &depths);
        }
    }

    /// How many arcs with residual capacity each node is from `from`.
    fn depths(&self, from: u32) -> Vec<Option<u32>> {
        let mut depths = vec![None; self.arcs_from.len()];
        let mut waiting = VecDeque::from([(from, 0)]);
        depths[from as usize] = Some(0);
        while let Some((node, depth)) = waiting.pop_front() {
            for &arc in &self.arcs_from[node as usize] {
                let head = self.heads[arc as usize];
                if self.residual[arc as usize] > 0 && depths[head as usize].is_none() {
                    depths[head as usize] = Some(depth + 1);
                    waiting.push_back((head, depth + 1));
                }
            }
        }
        depths
    }

    /// Fills every path that goes one deeper at each step.
    fn saturate(&mut self, from: u32, to: u32, depths: &[Option<u32>]) {
        let mut tried = vec![0; self.arcs_from.len()];
        let mut path: Vec<usize> = Vec::new();
        loop {
            let node = path.last().map_or(from, |&arc| self.heads[arc]) as usize;
            if node == to as usize {
                let flow = path.iter().map(|&arc| self.residual[arc]).min().unwrap_or(0);
                for &arc in &path {
                    self.residual[arc] -= flow;
                    self.residual[arc ^ 1] += flow;
                }
                path.truncate(path.iter().position(|&arc| self.residual[arc] == 0).unwrap_or(0));
                continue;
            }
            match self.arcs_from[node].get(tried[node]).map(|&arc| arc as usize) {
                Some(arc)
                    if self.residual[arc] > 0
                        && depths[self.heads[arc] as usize] == Some(path.len() as u32 + 1) =>
                {
                    path.push(arc)
                }
                Some(_) => tried[node] += 1,
                None => match path.pop() {
                    Some(arc) => tried[self.heads[arc ^ 1] as usize] += 1,
                    None => return,
                },
            }
        }
    }
}
