//! `portalscope shadow`

use std::path::PathBuf;

use clap::Args;
use glam::DVec3;
use serde_json::json;

use super::options::Options;
use super::picture::{Picture, check_png_output};
use super::values::{direction, number_between};
use super::{Verdict, report};
use crate::analysis::shadows::{Caster, VolumeSettings};
use crate::assets::home_folder;
use crate::edit::ShadowKit;
use crate::host;
use crate::problem::{BrushId, EntityId, Error, Source, sentence};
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
    #[arg(long, value_name = "SHARE", default_value_t = VolumeSettings::default().darkness, value_parser = number_between(0.01, 0.9))]
    darkness: f64,
    /// More than one gives a soft edge
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u8).range(1..=VolumeSettings::MAX_SHELLS as i64))]
    shells: u8,
    /// The width of a soft edge at the floor
    #[arg(long, value_name = "UNITS", default_value_t = VolumeSettings::default().softness, value_parser = number_between(0.0, 1024.0))]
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

impl Shadow {
    pub fn run(&self, options: &Options) -> Result<Verdict, Error> {
        let mut recipe = options.recipe();
        if let Some(preview) = &self.preview {
            check_png_output(preview, options)?;
            recipe = self.picture.recipe(options);
        }
        let snapshot = options.compile(&self.map, &recipe)?;
        let geometry = &snapshot.geometry;
        let entity = self.entity.unwrap_or(0);
        let picked =
            self.brush.map_or(Source::Entity(entity), |brush| Source::Brush(BrushId { entity, brush }));
        let no_caster = || {
            Error::refused(sentence(format!("{picked} is not there, or has nothing opaque to cast a shadow")))
        };
        let caster = Caster::of(geometry, picked).ok_or_else(no_caster)?;
        let settings = VolumeSettings {
            light: self.light,
            darkness: self.darkness,
            shells: self.shells.into(),
            softness: self.softness,
        };
        let design = caster.design(geometry, &Scenery::new(geometry, |_| true), &settings);
        let kit = ShadowKit { level: &snapshot.level, geometry, caster: &caster, design: &design };

        let mut written = Vec::new();
        if self.output.is_some() || self.preview.is_none() {
            let game_folder = self.output.clone().unwrap_or_else(|| home_folder(&self.map, &host::disk()));
            written = host::write_shadow_kit(&kit, &game_folder, options.overwrite())?;
        }
        if let Some(output) = &self.preview {
            let (volume, files) = kit.compiled()?;
            self.picture.take(&snapshot, Some(&Preview::new(volume, &files)), output, options)?;
            written.push(output.clone());
        }

        if options.json {
            report::print_json(&json!({
                "brushes": design.brushes.len(), "texels": design.texels, "darkness": design.darkness,
                "leftover": design.leftover, "notes": design.notes, "written": report::written(&written),
            }))?;
        } else {
            report::print(&design.summary())?;
            for note in &design.notes {
                report::print(note)?;
            }
            report::print_written(&written)?;
        }
        Ok(Verdict::of_seal(&snapshot))
    }
}
