//! `portalscope shadow`

use std::path::PathBuf;

use clap::Args;
use glam::DVec3;
use serde_json::json;

use super::picture::{Picture, require_png};
use super::{Options, Verdict, Work, number, point, report};
use crate::analysis::shadows::{Caster, VolumeSettings};
use crate::edit::ShadowKit;
use crate::problem::{BrushId, Code, EntityId, Fallible, Problem, Source, sentence};
use crate::trace::Scenery;
use crate::ui::render::Preview;

#[derive(Args)]
pub struct Shadow {
    map: PathBuf,
    /// The caster: a brush entity or a misc_model
    #[arg(long, value_name = "N", required_unless_present = "brush")]
    entity: Option<EntityId>,
    /// The caster, if it is one brush or patch of the world
    #[arg(long, value_name = "N")]
    brush: Option<u32>,
    /// The way that the light travels
    #[arg(long, value_name = "x,y,z", default_value = "0,0,-1", value_parser = direction, allow_hyphen_values = true)]
    light: DVec3,
    /// The share of the light that the shadow takes away
    #[arg(long, value_name = "SHARE", default_value_t = VolumeSettings::default().darkness, value_parser = between(0.01, 0.9))]
    darkness: f64,
    /// More than one gives a soft edge
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u8).range(1..=VolumeSettings::MAX_SHELLS as i64))]
    shells: u8,
    /// The width of a soft edge at the floor
    #[arg(long, value_name = "UNITS", default_value_t = VolumeSettings::default().softness, value_parser = between(0.0, 1024.0))]
    softness: f64,
    /// The game folder to write to [default: the map's own, unless there is a preview]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Draw the map with the volume in it
    #[arg(long, value_name = "OUT.png")]
    preview: Option<PathBuf>,
    #[command(flatten)]
    picture: Picture,
}

fn direction(text: &str) -> Result<DVec3, String> {
    point(text)?.try_normalize().ok_or_else(|| "a direction cannot be zero".into())
}

fn between(least: f64, most: f64) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        Some(number(text)?)
            .filter(|value| (least..=most).contains(value))
            .ok_or(format!("it takes {least} to {most}"))
    }
}

impl Shadow {
    pub fn run(&self, options: &Options) -> Fallible<Verdict> {
        self.preview.as_deref().map(require_png).transpose()?;
        let work = if self.preview.is_some() { self.picture.work() } else { Work::default() };
        let snapshot = options.compile(&self.map, work)?;
        let (level, world, entity) = (&*snapshot.level, &*snapshot.world, self.entity.unwrap_or(0));
        let picked =
            self.brush.map_or(Source::Entity(entity), |brush| Source::Brush(BrushId { entity, brush }));
        let caster = Caster::of(world, picked).ok_or_else(|| {
            Problem::error(
                Code::File,
                sentence(format!("{picked} is not there, or has nothing opaque to cast a shadow")),
            )
        })?;
        let recipe = VolumeSettings {
            light: self.light,
            darkness: self.darkness,
            shells: self.shells.into(),
            softness: self.softness,
        };
        let design = caster.design(world, &Scenery::new(world, |_| true), &recipe);
        let kit = ShadowKit { level, world, caster: &caster, design: &design };

        let own_folder =
            || crate::assets::game_folders(&self.map, &[]).pop().filter(|_| self.preview.is_none());
        let mut written = self
            .output
            .clone()
            .or_else(own_folder)
            .map(|game| kit.export(&game))
            .transpose()?
            .unwrap_or_default();
        if let Some(output) = &self.preview {
            let (volume, files) = kit.compiled()?;
            self.picture.take(snapshot, Some(&Preview::new(volume, &files)), output)?;
            written.push(output.clone());
        }
        let written: Vec<String> = written.iter().map(|path| path.display().to_string()).collect();
        if options.json {
            report::print_json(&json!({
                "brushes": design.brushes.len(),
                "texels": design.texels,
                "darkness": design.darkness,
                "leftover": design.leftover,
                "notes": design.notes,
                "written": written,
            }));
        } else {
            report::print(&design.summary());
            design.notes.iter().for_each(|note| report::print(note));
            written.iter().for_each(|path| report::print(&format!("Wrote {path}")));
        }
        Ok(Verdict::of(snapshot))
    }
}
