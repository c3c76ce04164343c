//! `portalscope lod`

use std::path::PathBuf;

use clap::Args;
use glam::DVec3;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::json;

use super::options::Options;
use super::values::point;
use super::{Verdict, report};
use crate::analysis::lod::pops;
use crate::assets::{Container, Member};
use crate::pipeline::Snapshot;
use crate::problem::{Code, EntityId, Error, Problem, coordinates, counted};
use crate::scene::{Camera, view_distance};
use crate::world::{Geometry, Instance, Moment};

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
    levels: Vec<ListedLevel<'a>>,
    #[serde(flatten)]
    from_camera: Option<FromCamera<'a>>,
}

#[derive(Serialize)]
struct ListedLevel<'a> {
    #[serde(serialize_with = "whole_if_possible")]
    start: f64,
    #[serde(serialize_with = "whole_if_possible")]
    end: f64,
    meshes: Vec<&'a str>,
    triangles: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pop: Option<u64>,
}

#[derive(Serialize)]
struct FromCamera<'a> {
    distance: f64,
    straight_distance: f64,
    shown: Vec<&'a str>,
}

/// A whole number is written as one, as it was typed.
fn whole_if_possible<S: serde::Serializer>(number: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if number.fract() == 0.0 {
        serializer.serialize_u64(*number as u64)
    } else {
        serializer.serialize_f64(*number)
    }
}

impl Lod {
    pub fn run(&self, options: &Options) -> Result<Verdict, Error> {
        let snapshot = options.compile(&self.file, &options.recipe().with_checks([Code::LodVanish]))?;
        let listings = self.listings(&snapshot);
        // A model that cannot be read has no containers to list, and that needs saying.
        let is_relevant =
            |problem: &&Problem| !problem.intended && (problem.code.is_lod() || problem.code == Code::Syntax);
        let problems: Vec<&Problem> = snapshot.problems.iter().filter(is_relevant).collect();
        if options.json {
            report::print_json(&json!({ "containers": listings, "problems": problems }))?;
        } else {
            for listing in &listings {
                report::print(&listing.text(snapshot.has_source()))?;
            }
            for problem in &problems {
                report::print(&report::describe(&[problem]))?;
            }
            let containers = counted(listings.len(), "container");
            report::print(&format!("{}: {containers}, {}", self.file.display(), report::tally(&problems)))?;
        }
        Ok(Verdict::of_seal(&snapshot))
    }

    fn listings<'a>(&self, snapshot: &'a Snapshot) -> Vec<Listing<'a>> {
        let mut listings = Vec::new();
        // Every instance of a model has the same pops.
        let mut measured = FxHashMap::default();
        for instance in &snapshot.geometry.instances {
            for (index, container) in instance.asset.containers.iter().enumerate() {
                let mut listing = self.listing(&snapshot.geometry, instance, container);
                if self.pop {
                    let measure = || pops(&snapshot.level, instance.entity, container);
                    let pops = measured.entry((&instance.asset.path, index)).or_insert_with(measure);
                    for (listed, level) in listing.levels.iter_mut().zip(container.nearest_first()) {
                        let pop = pops.iter().find(|pop| pop.at == container.block.levels[level].end);
                        listed.pop = pop.map(|pop| pop.pixels().round() as u64);
                    }
                }
                listings.push(listing);
            }
        }
        listings
    }

    fn listing<'a>(
        &self,
        geometry: &Geometry,
        instance: &'a Instance,
        container: &'a Container,
    ) -> Listing<'a> {
        let nodes = &instance.asset.model.nodes;
        let scale = instance.scale();
        let sorted_names = |members: &mut dyn Iterator<Item = &Member>| {
            let mut names: Vec<&str> = members.map(|member| &*nodes[member.node].name).collect();
            names.sort_unstable();
            names
        };
        let levels = container.nearest_first().into_iter().map(|level| ListedLevel {
            start: container.block.levels[level].start * scale,
            end: container.block.levels[level].end * scale,
            meshes: sorted_names(&mut container.members[level].iter()),
            triangles: container.members[level].iter().map(|member| nodes[member.node].triangles()).sum(),
            pop: None,
        });
        let at = geometry.placement_of(instance, Moment::default()).transform_point3(container.at);
        let from_camera = self.eye.zip(self.look).map(|(eye, look)| {
            let distance = view_distance(eye, Camera::looking(eye, look).forward(), at);
            let shown = sorted_names(&mut container.shown_at(distance, scale));
            FromCamera { distance, straight_distance: eye.distance(at), shown }
        });
        Listing {
            name: &container.name,
            model: &instance.asset.path,
            entity: instance.entity,
            at,
            levels: levels.collect(),
            from_camera,
        }
    }
}

impl Listing<'_> {
    fn text(&self, is_in_map: bool) -> String {
        let owner =
            if is_in_map { format!(" of entity {} ({})", self.entity, self.model) } else { String::new() };
        let mut text = format!("{}{owner} at {}\n", self.name, coordinates(self.at));
        for ListedLevel { start, end, meshes, triangles, pop } in &self.levels {
            let range = format!("{start} to {end}");
            let pop = pop.map(|pixels| format!("; {} change at its end", counted(pixels as usize, "pixel")));
            let cost = counted(*triangles, "triangle") + &pop.unwrap_or_default();
            text += &format!("  {range:>16}  {} ({cost})\n", meshes.join(", "));
        }
        if let Some(FromCamera { distance, straight_distance, shown }) = &self.from_camera {
            let shown = if shown.is_empty() { "nothing".into() } else { shown.join(", ") };
            text += &format!(
                "  At {distance:.1} along the view axis ({straight_distance:.1} in a straight line) it shows {shown}\n"
            );
        }
        text
    }
}
