//! The options of a picture, and taking it.

use std::path::Path;

use clap::Args;
use glam::{DVec3, UVec2};

use super::options::{LightOptions, Options};
use super::values::{number, point};
use crate::game::has_extension;
use crate::host::{Output, OutputKind, write_png};
use crate::pipeline::Recipe;
use crate::pipeline::Snapshot;
use crate::problem::{Code, Error, Problem};
use crate::progress::Progress;
use crate::scene::Camera;
use crate::trace::Scenery;
use crate::ui::render::{self, Extras, Gpu, Overlay, Preview, SceneBuilder, ShadowView, Target, View};
use crate::world::{Moment, Pose};

/// In pixels. Every desktop graphics card can draw a picture this large.
const MAX_SIDE: u32 = 8192;

#[derive(Args)]
#[command(next_help_heading = "The picture")]
pub struct Picture {
    /// Where the camera is [default: the intermission view or a spawn point]
    #[arg(long, value_name = "x,y,z", value_parser = point, allow_hyphen_values = true)]
    eye: Option<DVec3>,
    /// The point that it looks at
    #[arg(long, value_name = "x,y,z", value_parser = point, allow_hyphen_values = true)]
    look: Option<DVec3>,
    /// In pixels. The view is always 90 degrees wide
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = size)]
    size: UVec2,
    /// The second that shaders and movers are shown at
    #[arg(long, value_name = "S", default_value = "0", value_parser = number, allow_hyphen_values = true)]
    time: f64,
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    overlay: Vec<Overlay>,
    /// What the shadows overlay shows. It turns that overlay on
    #[arg(long, value_name = "VIEW")]
    shadows: Option<ShadowView>,
    /// Show doors, lifts and buttons at the other end of their travel
    #[arg(long)]
    moved: bool,
    /// Do not light a .map first
    #[arg(long)]
    fullbright: bool,
    #[command(flatten)]
    light: LightOptions,
}

fn size(text: &str) -> Result<UVec2, String> {
    let parse_side = |side: &str| side.parse().ok().filter(|side| (1..=MAX_SIDE).contains(side));
    if let Some((width, height)) = text.split_once(['x', 'X'])
        && let Some(width) = parse_side(width)
        && let Some(height) = parse_side(height)
    {
        return Ok(UVec2::new(width, height));
    }
    Err(format!("it takes two numbers from 1 to {MAX_SIDE}, such as 1280x720"))
}

/// Refuses an output before the work of compiling for it.
pub fn check_png_output(path: &Path, options: &Options) -> Result<(), Error> {
    if !has_extension(path, "png") {
        return Err(Error::refused(format!("The output {} must end in .png", path.display())));
    }
    Output::claim(path, OutputKind::Png, options.overwrite()).map(drop)
}

impl Picture {
    fn overlays(&self) -> render::Overlays {
        let mut overlays = self.overlay.clone();
        if self.shadows.is_some() {
            overlays.push(Overlay::Shadows);
        }
        overlays.into_iter().collect()
    }

    /// The checks and stages that the picture needs.
    pub fn recipe(&self, options: &Options) -> Recipe {
        let is_drawn =
            |code: &Code| Overlay::showing(*code).is_some_and(|overlay| self.overlays().has(overlay));
        let checks: Vec<Code> = Code::ALL.iter().copied().filter(is_drawn).collect();
        let light = (!self.fullbright).then(|| self.light.quality());
        options.recipe().with_checks(checks).with_vis().with_light(light)
    }

    pub fn camera(&self, snapshot: &Snapshot) -> Camera {
        let start = Camera::start(&snapshot.geometry);
        let eye = self.eye.unwrap_or(start.eye);
        match self.look {
            Some(look) => Camera { scale: start.scale, ..Camera::looking(eye, look) },
            None => Camera { eye, ..start },
        }
    }

    pub fn moment(&self) -> Moment {
        Moment { time: self.time, pose: if self.moved { Pose::Moved } else { Pose::Rest } }
    }

    /// Writes the picture, and returns the problems of images that cannot be read.
    pub fn take(
        &self,
        snapshot: &Snapshot,
        preview: Option<&Preview>,
        output: &Path,
        options: &Options,
    ) -> Result<Vec<Problem>, Error> {
        let gpu = Gpu::headless()?;
        let mut builder = SceneBuilder::new(gpu.limits(), self.overlays());
        let mut scene = builder.build(snapshot);
        builder.load_images(&mut scene, snapshot, &Progress::default())?;
        let target = Target::new(&gpu, self.size);
        let view = View {
            moment: self.moment(),
            overlays: self.overlays(),
            shadows: self.shadows.unwrap_or_default(),
            ..View::new(&self.camera(snapshot), &target)
        };
        let hidden = view.overlays.has(Overlay::Hidden).then(|| {
            let scenery = Scenery::live(&snapshot.geometry);
            let (sketch, _) = scene.hidden_from(&scenery, view.vantage.eye, view.moment, view.areaportals);
            sketch.finish()
        });
        let extras = Extras { preview, hidden: hidden.as_ref(), ..Extras::default() };
        render::draw(&gpu, &target, &scene, &view, extras);
        write_png(output, &target.read(&gpu)?, options.overwrite())?;
        Ok(scene.image_problems())
    }
}
