//! What a shader says to the light stage.

use glam::Vec3;

use super::args::Args;

#[derive(Clone, Debug, PartialEq)]
pub struct Glow {
    /// `q3map_surfacelight`.
    pub value: f32,
    /// Replaces the image's mean colour.
    pub color: Option<Vec3>,
    /// A larger face shines as several lights.
    pub subdivide: f32,
    /// The strength of the reversed copy that lights the face itself, and how far out it is.
    pub backsplash: (f32, f32),
    pub suns: Vec<Sun>,
    /// Its value, and one more than its number of rings.
    pub skylight: Option<(f32, u32)>,
    /// Of this shader's own lightmaps, in world units.
    pub sample_size: Option<f64>,
    /// Edges that turn by less than this many degrees are lit as if round.
    pub shade_angle: Option<f32>,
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

/// Past these, more suns only take time.
const MOST_SUN_SAMPLES: f32 = 64.0;
const MOST_SKY_RINGS: f32 = 10.0;

impl Default for Glow {
    fn default() -> Self {
        Self {
            value: 0.0,
            color: None,
            subdivide: 999.0,
            backsplash: (0.35, 23.0),
            suns: Vec::new(),
            skylight: None,
            sample_size: None,
            shade_angle: None,
        }
    }
}

impl Glow {
    /// Takes a `q3map_` keyword's arguments, if it is about light. A missing number is 0.
    pub(super) fn apply(&mut self, keyword: &str, args: &mut Args) -> bool {
        match keyword {
            "surfacelight" => [self.value] = args.floats(),
            "lightrgb" => self.color = Some(args.floats().into()),
            "lightsubdivide" => {
                self.subdivide = args.float().filter(|&size| size > 0.0).map_or(999.0, |size| size.max(16.0))
            }
            "backsplash" => {
                let [percent, distance] = args.floats();
                self.backsplash = (0.07 * percent, distance);
            }
            "sun" | "sunext" => {
                let [red, green, blue, intensity, azimuth, elevation] = args.floats();
                let [jitter, samples] = if keyword == "sun" { [0.0; 2] } else { args.floats() };
                let (color, samples) =
                    (Vec3::new(red, green, blue), samples.clamp(1.0, MOST_SUN_SAMPLES) as u32);
                self.suns.push(Sun { color, intensity, azimuth, elevation, jitter, samples: samples.max(1) });
            }
            "skylight" => {
                let [value, rings] = args.floats();
                self.skylight = Some((value, (rings.min(MOST_SKY_RINGS) as u32).max(2)));
            }
            "lightmapsamplesize" => self.sample_size = args.number().filter(|&size| size >= 1.0),
            "shadeangle" => self.shade_angle = args.float().filter(|&angle| angle > 0.0),
            _ => return false,
        }
        args.skip_rest();
        true
    }
}
