//! `portalscope render`

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use glam::{DVec3, UVec2};
use image::ImageEncoder;
use image::codecs::png::PngEncoder;

use super::{Options, Verdict, Work, number, point, report};
use crate::assets::has_extension;
use crate::edit::write_file;
use crate::problem::{Code, Fallible, Problem};
use crate::progress::Progress;
use crate::scene::Camera;
use crate::ui::render::{self, Gpu, Overlay, SceneBuilder, Target, View};
use crate::world::Pose;

const LARGEST_SIDE: u32 = 8192;

#[derive(Args)]
pub struct Render {
    file: PathBuf,
    #[arg(short, long, value_name = "OUT.png")]
    output: PathBuf,
    /// Where the camera is [default: the intermission view or a spawn point]
    #[arg(long, value_name = "x,y,z", value_parser = point, allow_hyphen_values = true)]
    eye: Option<DVec3>,
    /// The point that it looks at
    #[arg(long, value_name = "x,y,z", value_parser = point, allow_hyphen_values = true)]
    look: Option<DVec3>,
    /// In pixels. The view is always 90 degrees wide
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = size)]
    size: UVec2,
    /// The time that animated shaders show, in seconds
    #[arg(long, value_name = "S", default_value = "0", value_parser = number)]
    time: f64,
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    overlay: Vec<Overlay>,
    /// Show doors, lifts and buttons at the other end of their travel
    #[arg(long)]
    moved: bool,
}

fn size(text: &str) -> Result<UVec2, String> {
    let side = |side: &str| side.parse().ok().filter(|side| (1..=LARGEST_SIDE).contains(side));
    let size =
        text.split_once(['x', 'X']).and_then(|(width, height)| Some(UVec2::new(side(width)?, side(height)?)));
    size.ok_or_else(|| format!("it takes two numbers from 1 to {LARGEST_SIDE}, such as 1280x720"))
}

impl Render {
    pub fn run(&self, options: &Options) -> Fallible<Verdict> {
        if !has_extension(&self.output, "png") {
            return Err(Problem::error(
                Code::File,
                format!("The output {} must end in .png", self.output.display()),
            )
            .into());
        }
        let shows_caulk =
            self.overlay.iter().any(|overlay| matches!(overlay, Overlay::Caulk | Overlay::Ghost));
        let checks: Vec<Code> = Code::ALL
            .iter()
            .copied()
            .filter(|&code| shows_caulk && Overlay::showing(code) == Some(Overlay::Caulk))
            .collect();
        let snapshot = options
            .compile(&self.file, Work { checks: &checks, vis: self.overlay.contains(&Overlay::Clusters) })?;
        let start = Camera::start(&snapshot.world);
        let eye = self.eye.unwrap_or(start.eye);
        let camera = self.look.map_or(Camera { eye, ..start }, |look| Camera::looking(eye, look));

        let gpu = Arc::new(Gpu::headless()?);
        let mut builder = SceneBuilder::new(gpu.clone());
        let mut scene = builder.build(snapshot);
        builder.load_images(&mut scene, snapshot, &Progress::default()).expect("nothing cancels a command");
        let target = Target::new(&gpu, self.size);
        let view = View {
            time: self.time as f32,
            pose: if self.moved { Pose::Moved } else { Pose::Built },
            overlays: self.overlay.iter().copied().collect(),
            ..View::new(&camera, &target)
        };
        render::draw(&gpu, &target, &scene, snapshot.pvs.as_deref(), &view, None);
        let picture = target.read(&gpu)?;
        write_file(&self.output, |out| {
            let written = PngEncoder::new(out).write_image(
                &picture,
                picture.width(),
                picture.height(),
                image::ExtendedColorType::Rgba8,
            );
            written.map_err(std::io::Error::other)
        })?;

        let unreadable = scene.image_problems();
        let problems: Vec<&Problem> = snapshot.problems.iter().chain(&unreadable).collect();
        if options.json {
            let mut summary = report::summary(snapshot, &problems);
            summary["written"] = [self.output.display().to_string()].into_iter().collect();
            report::print_json(&summary);
        } else {
            let sealing = if snapshot.world.is_sealed() { "" } else { ", and is not sealed" };
            report::print(&format!(
                "Wrote {}; the map has {}{sealing}",
                self.output.display(),
                report::tally(&problems)
            ));
        }
        Ok(if snapshot.world.is_sealed() { Verdict::Fine } else { Verdict::Faulty })
    }
}
