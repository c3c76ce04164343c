//! `portalscope path`

use std::path::PathBuf;

use clap::Args;
use glam::DVec3;
use serde_json::json;

use super::options::Options;
use super::values::point;
use super::{Verdict, report};
use crate::problem::{Code, Error, Problem, coordinates};
use crate::world::Partition;

#[derive(Args)]
pub struct TracePath {
    file: PathBuf,
    #[command(flatten)]
    ends: Ends,
    /// Do not pass areaportals, to find the way round one
    #[arg(long)]
    shut: bool,
}

/// Two places in a map.
#[derive(Args)]
pub struct Ends {
    #[arg(long, value_name = "x,y,z", value_parser = point, allow_hyphen_values = true)]
    from: DVec3,
    #[arg(long, value_name = "x,y,z", value_parser = point, allow_hyphen_values = true)]
    to: DVec3,
}

impl Ends {
    /// Both must be in open space.
    pub fn within(&self, partition: &Partition) -> Result<[DVec3; 2], Error> {
        let ends = [self.from, self.to];
        if let Some(end) = ends.into_iter().find(|&end| partition.cluster_at(end).is_none()) {
            let message = format!("The point {} is in a solid or outside the map", coordinates(end));
            return Err(Problem::error(Code::EntityInSolid, message).into());
        }
        Ok(ends)
    }
}

impl TracePath {
    pub fn run(&self, options: &Options) -> Result<Verdict, Error> {
        let snapshot = options.compile(&self.file, &options.recipe())?;
        let geometry = &snapshot.geometry;
        let [from, to] = self.ends.within(geometry)?;
        let path = geometry.path(from, to, self.shut);
        match &path {
            _ if options.json => {
                report::print_json(&json!({ "sealed": geometry.is_sealed(), "path": path }))?
            }
            Some(path) => path.iter().try_for_each(|&point| report::print(&coordinates(point)))?,
            None => report::print("There is no way between them")?,
        }
        Ok(Verdict::of_seal(&snapshot))
    }
}
