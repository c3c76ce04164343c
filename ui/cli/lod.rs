//! `portalscope lod`

use std::path::PathBuf;

use clap::Args;
use glam::DVec3;
use serde::Serialize;
use serde_json::json;

use super::{Options, Verdict, Work, point, report};
use crate::analysis::lod::pops;
use crate::assets::{Container, Member};
use crate::problem::{Code, EntityId, Fallible, Problem, coordinates, counted};
use crate::scene::{Camera, view_distance};
use crate::world::{Instance, Moment, World};

#[derive(Args)]
pub struct Lod {
    /// A model, or a map that places some
    file: PathBuf,
    /// Where a camera is
    #[arg(long, value_name = "x,y,z", value_parser = point, allow_hyphen_values = true, requires = "look")]
    eye: Option<DVec3>,
    /// The point that it looks at
    #[arg(long, value_name = "x,y,z", value_parser = point, allow_hyphen_values = true, requires = "eye")]
    look: Option<DVec3>,
    /// Also measure how many pixels of silhouette change where each level ends
    #[arg(long)]
    pop: bool,
}

/// One container of one instance, in the world's units.
#[derive(Serialize)]
struct Listing<'a> {
    name: &'a str,
    model: &'a str,
    entity: EntityId,
    at: DVec3,
    levels: Vec<Level<'a>>,
    #[serde(flatten)]
    seen: Option<Seen<'a>>,
}

#[derive(Serialize)]
struct Level<'a> {
    #[serde(serialize_with = "plainly")]
    start: f64,
    #[serde(serialize_with = "plainly")]
    end: f64,
    meshes: Vec<&'a str>,
    triangles: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pop: Option<u64>,
}

#[derive(Serialize)]
struct Seen<'a> {
    distance: f64,
    straight_distance: f64,
    shown: Vec<&'a str>,
}

/// A whole number is written as one, as it was typed.
fn plainly<S: serde::Serializer>(number: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if number.fract() == 0.0 {
        serializer.serialize_u64(*number as u64)
    } else {
        serializer.serialize_f64(*number)
    }
}

impl Lod {
    pub fn run(&self, options: &Options) -> Fallible<Verdict> {
        let snapshot =
            options.compile(&self.file, Work { checks: vec![Code::LodVanish], ..Work::default() })?;
        let world = &snapshot.world;
        let all = world
            .instances
            .iter()
            .flat_map(|own| own.asset.containers.iter().map(move |container| (own, container)));
        let mut measured = rustc_hash::FxHashMap::default();
        let listings = all.map(|(instance, container)| {
            let mut listing = self.listing(world, instance, container);
            if self.pop {
                let pops = measured
                    .entry(std::ptr::from_ref(container))
                    .or_insert_with(|| pops(&snapshot.level, instance.entity, container));
                for (level, own) in listing.levels.iter_mut().zip(container.nearest_first()) {
                    level.pop = pops
                        .iter()
                        .find(|pop| pop.at == container.block.levels[own].end)
                        .map(|pop| pop.pixels().round() as u64);
                }
            }
            listing
        });
        let listings: Vec<Listing> = listings.collect();
        // A model that cannot be read has no containers to list, and that needs saying.
        let is_relevant = |problem: &&Problem| problem.code.is_lod() || problem.code == Code::Syntax;
        let problems: Vec<&Problem> =
            snapshot.problems.iter().filter(is_relevant).filter(|own| !own.intended).collect();
        if options.json {
            report::print_json(&json!({ "containers": listings, "problems": problems }));
        } else {
            listings.iter().for_each(|listing| report::print(&listing.text(snapshot.has_source())));
            problems.iter().for_each(|problem| report::print(&report::describe(&[problem])));
            report::print(&format!(
                "{}: {}, {}",
                self.file.display(),
                counted(listings.len(), "container"),
                report::tally(&problems)
            ));
        }
        Ok(Verdict::of(snapshot))
    }

    fn listing<'a>(&self, world: &World, instance: &'a Instance, container: &'a Container) -> Listing<'a> {
        let (nodes, scale) = (&instance.asset.model.nodes, instance.scale());
        let names = |members: &mut dyn Iterator<Item = &Member>| {
            let mut names: Vec<&str> = members.map(|member| &*nodes[member.node].name).collect();
            names.sort_unstable();
            names
        };
        let levels = container.nearest_first().into_iter().map(|level| Level {
            start: container.block.levels[level].start * scale,
            end: container.block.levels[level].end * scale,
            meshes: names(&mut container.members[level].iter()),
            triangles: container.members[level].iter().map(|member| nodes[member.node].triangles()).sum(),
            pop: None,
        });
        let at = instance.placement_at(world, Moment::default()).transform_point3(container.at);
        let seen = self.eye.zip(self.look).map(|(eye, look)| {
            let distance = view_distance(eye, Camera::looking(eye, look).forward(), at);
            Seen {
                distance,
                straight_distance: eye.distance(at),
                shown: names(&mut container.shown_at(distance, scale)),
            }
        });
        Listing {
            name: &container.name,
            model: &instance.asset.path,
            entity: instance.entity,
            at,
            levels: levels.collect(),
            seen,
        }
    }
}

impl Listing<'_> {
    fn text(&self, is_in_map: bool) -> String {
        let owner =
            if is_in_map { format!(" of entity {} ({})", self.entity, self.model) } else { String::new() };
        let mut text = format!("{}{owner} at {}\n", self.name, coordinates(self.at));
        for Level { start, end, meshes, triangles, pop } in &self.levels {
            let pop = pop
                .map(|pixels| format!("; {} change at its end", counted(pixels as usize, "pixel")))
                .unwrap_or_default();
            text += &format!(
                "  {:>16}  {} ({}{pop})\n",
                format!("{start} to {end}"),
                meshes.join(", "),
                counted(*triangles, "triangle")
            );
        }
        if let Some(Seen { distance, straight_distance, shown }) = &self.seen {
            let shown = if shown.is_empty() { "nothing".into() } else { shown.join(", ") };
            text += &format!(
                "  At {distance:.1} along the view axis ({straight_distance:.1} in a straight line) it shows {shown}\n"
            );
        }
        text
    }
}
