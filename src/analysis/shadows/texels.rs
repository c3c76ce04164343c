//! What two texels do to an 8-bit picture.

/// Errors up to this many levels in 255 are not seen.
pub const MAX_UNSEEN_ERROR: u8 = 4;
/// Rounding alone can leave this much of one volume.
pub const MAX_ROUNDING_ERROR: u8 = 2;
/// A darker texel would need a lighter one than white.
pub const MIN_DARK: u8 = 64;
/// The blend doubles, so a texel of this value would change nothing.
const NEUTRAL: f64 = 127.5;
/// The lightest texel that still darkens.
const MAX_DARK: u8 = 127;
/// In choosing a pair, each level that the dark texel is off counts as this much error.
/// It is under 1, so the pair with less error wins.
const DARKNESS_WEIGHT: f64 = 0.9;

/// One channel of the outward faces' texel and of the inward faces'.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct TexelPair {
    pub dark: u8,
    pub light: u8,
}

/// `blendFunc GL_DST_COLOR GL_SRC_COLOR` in eight bits, rounded to nearest.
fn blend(picture: u8, texel: u8) -> u8 {
    ((2 * u32::from(picture) * u32::from(texel) + 127) / 255).min(255) as u8
}

/// The worst error that some stacked volumes leave of any value. The engine draws all the dark passes
/// first, and each one loses low bits that the light passes cannot bring back.
pub fn leftover(stack: &[TexelPair]) -> u8 {
    let passes = || stack.iter().map(|pair| pair.dark).chain(stack.iter().map(|pair| pair.light));
    (0..=255).map(|value: u8| passes().fold(value, blend).abs_diff(value)).max().unwrap_or(0)
}

impl TexelPair {
    /// The light texel that best undoes a dark one, in a stack of `depth`.
    pub fn cancelling(dark: u8, depth: usize) -> Self {
        let dark = dark.clamp(MIN_DARK, MAX_DARK);
        let ideal = (255 * 255 / (4 * u32::from(dark))) as u8;
        let [lower, upper] = [ideal, ideal + 1].map(|light| Self { dark, light });
        std::cmp::min_by_key(lower, upper, |pair| leftover(&vec![*pair; depth]))
    }

    /// The nearest pair that cancels.
    pub fn nearest(self) -> Self {
        let all = (MIN_DARK..=MAX_DARK)
            .map(|dark| Self::cancelling(dark, 1))
            .filter(|pair| leftover(&[*pair]) <= 1);
        let distance = |pair: &Self| {
            u32::from(pair.dark.abs_diff(self.dark)).pow(2)
                + u32::from(pair.light.abs_diff(self.light)).pow(2)
        };
        all.min_by_key(distance).unwrap_or(self)
    }

    /// For `depth` volumes that together take away a share of the light, with the least left over.
    pub fn for_darkness(darkness: f64, depth: usize) -> Self {
        let ideal = NEUTRAL * (1.0 - darkness).powf((depth as f64).recip());
        let near = [-1.0, 0.0, 1.0].map(|step| Self::cancelling((ideal + step).round() as u8, depth));
        let cost = |pair: &Self| {
            f64::from(leftover(&vec![*pair; depth])) + (f64::from(pair.dark) - ideal).abs() * DARKNESS_WEIGHT
        };
        near.into_iter().min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or(near[1])
    }

    /// The share of the light that `depth` volumes take away.
    pub fn darkness(self, depth: usize) -> f64 {
        1.0 - (f64::from(self.dark) / NEUTRAL).powi(depth as i32)
    }
}
