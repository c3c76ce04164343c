//! What a shader says to the light stage.

use glam::Vec3;

use super::args::Args;

/// q3map2's default for `q3map_lightSubdivide`, in units.
const DEFAULT_SUBDIVIDE: f32 = 999.0;
/// A smaller `q3map_lightSubdivide` would make too many lights of one face.
const MIN_SUBDIVIDE: f32 = 16.0;
/// q3map2's default is 5 percent at 23 units.
const DEFAULT_BACKSPLASH: Backsplash = Backsplash { strength: 0.35, distance: 23.0 };
const BACKSPLASH_STRENGTH_PER_PERCENT: f32 = 0.07;
/// More samples or iterations than these only take more time.
const MAX_SUN_SAMPLES: f32 = 64.0;
const MAX_SKYLIGHT_ITERATIONS: f32 = 10.0;
/// With fewer, a skylight would have no ring of suns.
const MIN_SKYLIGHT_ITERATIONS: u32 = 2;

/// The light that a shader gives off, and how its own surfaces are lit.
#[derive(Clone, Debug, PartialEq)]
pub struct ShaderLight {
    /// The value of `q3map_surfacelight`.
    pub surface_light: f32,
    /// Replaces the image's mean colour.
    pub color: Option<Vec3>,
    /// A face larger than this many units shines as several lights.
    pub subdivide: f32,
    pub backsplash: Backsplash,
    pub suns: Vec<Sun>,
    pub skylight: Option<Skylight>,
    /// The width of a texel of this shader's lightmaps, in world units.
    pub sample_size: Option<f64>,
    /// Edges that turn by less than this many degrees are lit as if round.
    pub shade_angle: Option<f32>,
}

/// The reversed copy of a surface light, which lights the face itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Backsplash {
    pub strength: f32,
    /// How far the copy is in front of the face, in units.
    pub distance: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Skylight {
    pub intensity: f32,
    /// One more than the number of rings of suns.
    pub iterations: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sun {
    pub color: Vec3,
    pub intensity: f32,
    /// In degrees, like the next two.
    pub azimuth: f32,
    pub elevation: f32,
    pub jitter: f32,
    pub samples: u32,
}

impl Default for ShaderLight {
    fn default() -> Self {
        Self {
            surface_light: 0.0,
            color: None,
            subdivide: DEFAULT_SUBDIVIDE,
            backsplash: DEFAULT_BACKSPLASH,
            suns: Vec::new(),
            skylight: None,
            sample_size: None,
            shade_angle: None,
        }
    }
}

impl ShaderLight {
    /// Reads a `q3map_` keyword's arguments, or returns false if it is not about light. A missing number is 0.
    pub(super) fn apply(&mut self, keyword: &str, args: &mut Args) -> bool {
        match keyword {
            "surfacelight" => self.surface_light = args.float().unwrap_or(0.0),
            "lightrgb" => self.color = Some(args.floats().into()),
            "lightsubdivide" => {
                let size = args.float().filter(|&size| size > 0.0);
                self.subdivide = size.unwrap_or(DEFAULT_SUBDIVIDE).max(MIN_SUBDIVIDE);
            }
            "backsplash" => {
                let [percent, distance] = args.floats();
                self.backsplash =
                    Backsplash { strength: BACKSPLASH_STRENGTH_PER_PERCENT * percent, distance };
            }
            "sun" | "sunext" => {
                let [red, green, blue, intensity, azimuth, elevation] = args.floats();
                let [jitter, samples] = if keyword == "sun" { [0.0; 2] } else { args.floats() };
                let color = Vec3::new(red, green, blue);
                let samples = samples.clamp(1.0, MAX_SUN_SAMPLES) as u32;
                self.suns.push(Sun { color, intensity, azimuth, elevation, jitter, samples });
            }
            "skylight" => {
                let [intensity, iterations] = args.floats();
                let iterations =
                    (iterations.min(MAX_SKYLIGHT_ITERATIONS) as u32).max(MIN_SKYLIGHT_ITERATIONS);
                self.skylight = Some(Skylight { intensity, iterations });
            }
            "lightmapsamplesize" => self.sample_size = args.number().filter(|&size| size >= 1.0),
            "shadeangle" => self.shade_angle = args.float().filter(|&angle| angle > 0.0),
            _ => return false,
        }
        args.skip_rest();
        true
    }
}
