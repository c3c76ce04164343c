//! Vis on our own trees, by both rules.

use std::io::Read;

use portalscope::analysis::why::explain;
use portalscope::compile::vis::{self, Graph};
use portalscope::world::{Geometry, PortalKind};

use super::*;

fn compiled(name: &str) -> Snapshot {
    compile_by(&bsp_only().with_vis(), &map(name))
}

/// Whether a segment passes through a brush that blocks vis. It owes nothing to the tree.
fn is_blocked(geometry: &Geometry, from: DVec3, to: DVec3) -> bool {
    geometry.models[0]
        .brushes
        .clone()
        .map(|index| &geometry.brushes[index])
        .any(|brush| brush.seals() && brush.span_of(from, to, -0.1).is_some())
}

#[test]
fn a_million_clear_segments_a_map_join_clusters_that_see_each_other() {
    all_pass(&map_names(), 40, |name| {
        let Snapshot { geometry, pvs: Some(pvs), .. } = compiled(name) else { panic!("{name} has no PVS") };
        let graph = Graph::of(&geometry);
        if vis::solve_with(fearless_simd::Level::baseline(), &graph, &Progress::default()).unwrap() != *pvs {
            return Err(format!("{name} differs between instruction sets"));
        }
        let mut state = 1u64;
        let mut share = || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (state >> 11) as f64 / (1u64 << 53) as f64
        };
        let antiportals: Vec<_> =
            geometry.portals.iter().filter(|portal| portal.kind == PortalKind::Antiportal).collect();
        let mut clear = 0;
        // Each is as long as it can be, since the last cluster that a line gets to is the one that vis would lose.
        while clear < 1_000_000 {
            let bounds = geometry.cluster((share() * geometry.clusters.len() as f64) as u32).bounds;
            let start = bounds.min + bounds.size() * DVec3::new(share(), share(), share());
            let end = start + (DVec3::new(share(), share(), share()) - 0.5) * 65536.0;
            let Some(from) = geometry.cluster_at(start) else { continue };
            let met = geometry
                .tree
                .leaves_along(start, end)
                .map_while(|(leaf, _)| geometry.tree.leaf(leaf).cluster);
            let mut last = from;
            for to in met {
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

#[test]
fn why_finds_a_clear_line_between_the_clusters_of_each_probed_one() {
    let answers = map_names().into_par_iter().flat_map_iter(|name| {
        let Snapshot { geometry, pvs: Some(pvs), .. } = compiled(&name) else { panic!("{name} has no PVS") };
        let mut text = Vec::new();
        flate2::read::GzDecoder::new(std::fs::File::open(probes(&name)).unwrap())
            .read_to_end(&mut text)
            .unwrap();
        let (probes, graph): (Value, _) = (serde_json::from_slice(&text).unwrap(), Graph::of(&geometry));
        let rows: Vec<Vec<usize>> = serde_json::from_value(probes["sight_lines"].clone()).unwrap();
        let lines: Vec<_> =
            rows.iter().enumerate().flat_map(|(from, row)| row.iter().map(move |&to| [from, to])).collect();
        let asked = lines.iter().step_by(lines.len().div_ceil(300).max(1)).filter_map(|ends| {
            let clusters = ends.map(|end| geometry.cluster_at(point(&probes["open"][end])));
            // The probe's own ends would be an answer, so it is asked from the middles of their clusters.
            let middles = [clusters[0]?, clusters[1]?].map(|cluster| geometry.middle_of(cluster));
            let start = std::time::Instant::now();
            let line = explain(&geometry, &graph, &pvs, middles).and_then(|why| why.sight_line);
            let seconds = start.elapsed().as_secs_f64();
            let is_right = line.is_some_and(|ends| {
                ends.map(|end| geometry.cluster_at(end)) == clusters
                    && !is_blocked(&geometry, ends[0], ends[1])
            });
            Some((is_right, seconds))
        });
        asked.collect::<Vec<_>>()
    });
    let (right, mut seconds): (Vec<bool>, Vec<f64>) = answers.unzip();
    let found = right.iter().filter(|&&is_right| is_right).count();
    seconds.sort_by(f64::total_cmp);
    let [middle, most, all] = [50, 99, 100].map(|part| seconds[(seconds.len() - 1) * part / 100] * 1e3);
    println!("{found} of {} are clear; ms: median {middle:.2}, 99% {most:.1}, worst {all:.0}", right.len());
    assert!(right.len() > 10_000 && found * 100 >= right.len() * 95);
}

#[test]
fn the_best_tree_shows_a_twentieth_less_than_q3map2s() {
    let out = tempfile::tempdir().unwrap();
    let ratios = |rule: &str| {
        let ratios = map_names().into_par_iter().filter_map(|name| {
            let bsp = out.path().join(format!("{name}.bsp"));
            json_of(
                portalscope("compile", &map(&name)).args(["--until", "vis", "--tree", rule, "-o"]).arg(&bsp),
            );
            let (status, figures) = bspcheck(&bsp, &name, &["geometry", "vis"]);
            assert_eq!(status, 0, "{name}: {figures}");
            // q3map2 never finished its vis.
            figures["visible_pairs_ratio"].as_f64().filter(|_| name != "oacmpdm10")
        });
        ratios.map(f64::ln).collect::<Vec<_>>()
    };
    for (rule, most) in [("q3map2", 1.005), ("best", 0.95)] {
        let ratios = ratios(rule);
        let mean = (ratios.iter().sum::<f64>() / 39.0).exp();
        println!("{rule}: {mean:.4}");
        assert!(ratios.len() == 39 && mean <= most, "{rule}: {mean} over {}", ratios.len());
    }
}
