//! `portalscope path`

use std::path::PathBuf;

use clap::Args;
use glam::DVec3;
use serde_json::json;

use super::{Options, Verdict, Work, point, report};
use crate::problem::{Code, Fallible, Problem, coordinates};
use crate::world::World;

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
    pub fn within(&self, world: &World) -> Fallible<[DVec3; 2]> {
        let Some(end) = [self.from, self.to].into_iter().find(|&end| world.cluster_at(end).is_none()) else {
            return Ok([self.from, self.to]);
        };
        let message = format!("The point {} is in a solid or outside the map", coordinates(end));
        Err(Problem::error(Code::EntityInSolid, message).into())
    }
}

impl TracePath {
    pub fn run(&self, options: &Options) -> Fallible<Verdict> {
        let snapshot = options.compile(&self.file, Work::default())?;
        let world = &snapshot.world;
        let [from, to] = self.ends.within(world)?;
        let path = world.path(from, to, self.shut);
        match &path {
            _ if options.json => report::print_json(&json!({ "sealed": world.is_sealed(), "path": path })),
            Some(path) => path.iter().for_each(|&point| report::print(&coordinates(point))),
            None => report::print("There is no way between them"),
        }
        Ok(Verdict::of(snapshot))
    }
}
