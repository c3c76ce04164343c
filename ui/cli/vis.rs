//! `portalscope vis`

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::options::Options;
use super::{Verdict, progress_bar, report};
use crate::compile::vis::{self, Graph, MAX_CLUSTERS};
use crate::formats::bsp::Bsp;
use crate::formats::portal_file::PortalFile;
use crate::host;
use crate::pipeline::Seconds;
use crate::problem::{Code, Error, Problem, counted};

#[derive(Args)]
pub struct Vis {
    /// Any compiler's, with its .prt beside it
    bsp: PathBuf,
    /// Where to write it [default: over the input]
    #[arg(short, long, value_name = "OUT.bsp")]
    output: Option<PathBuf>,
}

impl Vis {
    pub fn run(&self, options: &Options) -> Result<Verdict, Error> {
        let start = host::now();
        let file = host::disk().read(&self.bsp)?;
        let mut bsp = Bsp::parse(&file.bytes).map_err(|problem| problem.in_file(&file))?;
        drop(file);
        let output = host::check_bsp_output(self.output.as_ref().unwrap_or(&self.bsp), options.overwrite())?;
        let (graph, portals) = self.read_portals(&bsp)?;
        let loaded = host::now();

        let pvs = progress_bar::show(!options.json, |progress| vis::solve(&graph, progress))?;
        let seconds = Seconds { load: loaded - start, vis: host::now() - loaded, ..Seconds::default() };
        bsp.visibility = pvs.to_lump();
        output.write(|out| bsp.write(out))?;

        let written = [output.path().to_owned()];
        if options.json {
            let counts = json!({
                "brushes": bsp.brushes.len(), "clusters": pvs.clusters(), "portals": portals,
                "surfaces": bsp.surfaces.len(), "triangles": bsp.indices.len() / 3, "visible_pairs": pvs.pairs(),
            });
            report::print_json(&json!({
                "sealed": true, "counts": counts, "seconds": seconds, "problems": [],
                "written": report::written(&written),
            }))?;
        } else {
            let sizes = format!("{}, {}", counted(pvs.clusters(), "cluster"), counted(portals, "portal"));
            let mean = pvs.pairs() / pvs.clusters().max(1);
            report::print(&format!("{sizes}; each sees {mean} on average\nvis {:.3} s", seconds.vis))?;
            report::print_written(&written)?;
        }
        Ok(Verdict::Fine)
    }

    /// The graph, and the number of portals in the file.
    fn read_portals(&self, bsp: &Bsp) -> Result<(Graph, usize), Error> {
        let fix = "The BSP stage writes it unless the map leaks, and `q3map2 -vis` deletes it unless given `-saveprt`.";
        let file = host::disk()
            .read(&self.bsp.with_extension("prt"))
            .map_err(|error| error.to_problem().fix(fix))?;
        let portals = PortalFile::parse(&file.bytes).map_err(|problem| problem.in_file(&file))?;
        if portals.clusters > MAX_CLUSTERS {
            let message =
                format!("The map has {} clusters, and vis takes at most {MAX_CLUSTERS}", portals.clusters);
            return Err(Problem::error(Code::Limit, message).in_file(&file).into());
        }
        let graph = Graph::of_files(bsp, &portals).map_err(|problem| problem.in_file(&file))?;
        Ok((graph, portals.portals.len()))
    }
}
