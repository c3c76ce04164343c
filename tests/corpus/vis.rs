//! Vis on our own trees, by both rules.

use std::io::Read;

use portalscope::analysis::why::explain;
use portalscope::compile::vis::{self, Graph};
use portalscope::world::{Geometry, PortalKind};

use super::*;

fn compiled(name: &str) -> Snapshot {
    compile_by(&bsp_only().with_vis(), &map(name))
}

/// Whether a segment passes through a brush that blocks vis. This does not use the tree.
fn is_blocked(geometry: &Geometry, from: DVec3, to: DVec3) -> bool {
    geometry.models[0]
        .brushes
        .clone()
        .map(|index| &geometry.brushes[index])
        .any(|brush| brush.seals() && brush.span_of(from, to, -0.1).is_some())
}

/// Numbers from 0 to 1, by Knuth's 64-bit linear congruential generator. They are the same on every run.
struct Random(u64);

impl Random {
    fn fraction(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 11) as f64 / (1u64 << 53) as f64
    }

    fn fractions(&mut self) -> DVec3 {
        DVec3::new(self.fraction(), self.fraction(), self.fraction())
    }
}

#[test]
fn a_million_clear_segments_a_map_join_clusters_that_see_each_other() {
    all_pass(&map_names(), MAP_COUNT, |name| {
        let Snapshot { geometry, pvs: Some(pvs), .. } = compiled(name) else { panic!("{name} has no PVS") };
        let graph = Graph::of(&geometry);
        if vis::solve_with(fearless_simd::Level::baseline(), &graph, &Progress::default()).unwrap() != *pvs {
            return Err(format!("{name} differs between instruction sets"));
        }
        let mut random = Random(1);
        let antiportals: Vec<_> =
            geometry.portals.iter().filter(|portal| portal.kind == PortalKind::Antiportal).collect();
        let mut clear = 0;
        // Each segment is as long as it can be, since vis would lose the last cluster that a line reaches.
        while clear < 1_000_000 {
            let bounds = geometry.cluster((random.fraction() * geometry.clusters.len() as f64) as u32).bounds;
            let start = bounds.min + bounds.size() * random.fractions();
            let end = start + (random.fractions() - 0.5) * 65536.0;
            let Some(from) = geometry.cluster_at(start) else { continue };
            let crossed = geometry
                .tree
                .leaves_along(start, end)
                .map_while(|(leaf, _)| geometry.tree.leaf(leaf).cluster);
            let mut last = from;
            for to in crossed {
                if antiportals
                    .iter()
                    .any(|portal| [[last, to], [to, last]].contains(&geometry.clusters_of(portal)))
                {
                    break;
                }
                if !pvs.sees(from, to) {
                    return Err(format!(
                        "{name}: {from} does not see {to}, on the way from {start} to {end}"
                    ));
                }
                last = to;
            }
            clear += usize::from(last != from || geometry.clusters.len() == 1);
        }
        Ok(())
    });
}

/// What `why` made of one pair of places that see each other.
struct Answer {
    is_clear: bool,
    milliseconds: f64,
}

fn read_probes(name: &str) -> Value {
    let file = std::fs::File::open(probes(name)).unwrap();
    let mut text = Vec::new();
    flate2::read::GzDecoder::new(file).read_to_end(&mut text).unwrap();
    serde_json::from_slice(&text).unwrap()
}

/// Asks about an even sample of one map's probed sight lines.
fn ask_why(name: &str) -> Vec<Answer> {
    const MAX_QUESTIONS: usize = 300;
    let Snapshot { geometry, pvs: Some(pvs), .. } = compiled(name) else { panic!("{name} has no PVS") };
    let graph = Graph::of(&geometry);
    let probes = read_probes(name);
    let rows: Vec<Vec<usize>> = serde_json::from_value(probes["sight_lines"].clone()).unwrap();
    let lines: Vec<_> =
        rows.iter().enumerate().flat_map(|(from, row)| row.iter().map(move |&to| [from, to])).collect();
    let mut answers = Vec::new();
    for ends in lines.iter().step_by(lines.len().div_ceil(MAX_QUESTIONS).max(1)) {
        let clusters = ends.map(|end| geometry.cluster_at(point(&probes["open"][end])));
        let [Some(from), Some(to)] = clusters else { continue };
        // The probe's ends would be an answer themselves, so the question is about the middles of their clusters.
        let middles = [from, to].map(|cluster| geometry.middle_of(cluster));
        let start = std::time::Instant::now();
        let line = explain(&geometry, &graph, &pvs, middles).and_then(|why| why.sight_line);
        let milliseconds = start.elapsed().as_secs_f64() * 1e3;
        let is_clear = line.is_some_and(|ends| {
            ends.map(|end| geometry.cluster_at(end)) == clusters && !is_blocked(&geometry, ends[0], ends[1])
        });
        answers.push(Answer { is_clear, milliseconds });
    }
    answers
}

#[test]
fn why_finds_a_clear_line_between_the_clusters_of_each_probed_one() {
    const MIN_CLEAR_PERCENT: usize = 95;
    let mut answers: Vec<Answer> = map_names().into_par_iter().flat_map_iter(|name| ask_why(&name)).collect();
    let total = answers.len();
    assert!(total > 10_000, "only {total} were asked");
    let clear = answers.iter().filter(|answer| answer.is_clear).count();
    answers.sort_by(|a, b| a.milliseconds.total_cmp(&b.milliseconds));
    let [median, p99, worst] = [50, 99, 100].map(|percent| answers[(total - 1) * percent / 100].milliseconds);
    println!("{clear} of {total} are clear; ms: median {median:.2}, 99% {p99:.1}, worst {worst:.0}");
    assert!(clear * 100 >= total * MIN_CLEAR_PERCENT, "{clear} of {total} are clear");
}

/// How many pairs see each other in our tree of a map, as a multiple of those in q3map2's.
fn visible_pair_ratio(name: &str, rule: &str, out: &Path) -> Option<f64> {
    let bsp = out.join(format!("{name}.bsp"));
    json_of(portalscope("compile", &map(name)).args(["--until", "vis", "--tree", rule, "-o"]).arg(&bsp));
    let (status, figures) = bspcheck(&bsp, name, &["geometry", "vis"]);
    assert_eq!(status, 0, "{name}: {figures}");
    // q3map2 never finished the vis of this map.
    figures["visible_pairs_ratio"].as_f64().filter(|_| name != "oacmpdm10")
}

#[test]
fn the_best_tree_shows_a_twentieth_less_than_q3map2s() {
    let out = tempfile::tempdir().unwrap();
    for (rule, max_mean) in [("q3map2", 1.005), ("best", 0.95)] {
        let ratios: Vec<f64> = map_names()
            .into_par_iter()
            .filter_map(|name| visible_pair_ratio(&name, rule, out.path()))
            .collect();
        assert_eq!(ratios.len(), MAP_COUNT - 1, "{rule}");
        let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
        println!("{rule}: {mean:.4}");
        assert!(mean <= max_mean, "{rule}: {mean}");
    }
}
