//! `portalscope vis`

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use serde_json::json;

use super::{Options, Verdict, progress_bar, report};
use crate::assets::read_file;
use crate::compile::vis::{self, Graph, MAX_CLUSTERS};
use crate::edit::write_file;
use crate::formats::bsp::Bsp;
use crate::formats::portal_file::PortalFile;
use crate::problem::{Code, Fallible, Problem, counted};
use crate::worker::Seconds;
use crate::worker::require_bsp_name;

#[derive(Args)]
pub struct Vis {
    /// Any compiler's, with its .prt beside it
    bsp: PathBuf,
    /// Where to write it [default: over the input]
    #[arg(short, long, value_name = "OUT.bsp")]
    output: Option<PathBuf>,
}

impl Vis {
    pub fn run(&self, options: &Options) -> Fallible<Verdict> {
        let (start, output) = (Instant::now(), self.output.as_ref().unwrap_or(&self.bsp));
        let mut bsp = read_file(&self.bsp)
            .and_then(|file| Ok(Bsp::parse(&file.bytes).map_err(|problem| problem.in_file(&file))?))?;
        require_bsp_name(output)?;
        let (graph, portals) = self.graph(&bsp)?;
        let load = start.elapsed().as_secs_f64();
        let pvs = progress_bar::show(!options.json, |progress| vis::solve(&graph, progress))
            .expect("nothing cancels a command");
        let seconds = Seconds { load, vis: start.elapsed().as_secs_f64() - load, ..Seconds::default() };
        bsp.visibility = pvs.to_lump();
        write_file(output, |out| bsp.write(out))?;

        let (clusters, pairs) = (pvs.clusters(), pvs.pairs());
        if options.json {
            let triangles = bsp.indices.len() / 3;
            let counts = json!({
                "brushes": bsp.brushes.len(),
                "clusters": clusters,
                "portals": portals,
                "surfaces": bsp.surfaces.len(),
                "triangles": triangles,
                "visible_pairs": pairs,
            });
            let written = [output.display().to_string()];
            report::print_json(
                &json!({ "sealed": true, "counts": counts, "seconds": seconds, "problems": [], "written": written }),
            );
        } else {
            let sizes = format!("{}, {}", counted(clusters, "cluster"), counted(portals, "portal"));
            let mean = pairs / clusters.max(1);
            report::print(&format!(
                "{sizes}; each sees {mean} on average\nvis {:.3} s\nWrote {}",
                seconds.vis,
                output.display()
            ));
        }
        Ok(Verdict::Fine)
    }

    /// With the number of portals.
    fn graph(&self, bsp: &Bsp) -> Fallible<(Graph, usize)> {
        let advice = "The BSP stage writes it unless the map leaks, and `q3map2 -vis` deletes it unless given `-saveprt`.";
        let file = read_file(&self.bsp.with_extension("prt")).map_err(|problem| problem.fix(advice))?;
        let read = PortalFile::parse(&file.bytes).and_then(|portals| {
            if portals.clusters > MAX_CLUSTERS {
                let message = format!(
                    "The map has {} clusters, and vis takes at most {MAX_CLUSTERS}",
                    portals.clusters
                );
                return Err(Problem::error(Code::Limit, message).into());
            }
            Ok((Graph::of_files(bsp, &portals)?, portals.portals.len()))
        });
        read.map_err(|problem| problem.in_file(&file).into())
    }
}
