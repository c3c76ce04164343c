//! What two texels do to an 8-bit picture.

/// Errors up to this many levels in 255 are not seen.
pub const UNSEEN: u8 = 4;
/// Rounding alone can leave this much of one volume.
pub const CANCELLED: u8 = 2;
/// A darker texel would need a lighter one than white.
pub const DARKEST: u8 = 64;

/// One channel of the outward faces' texel and of the inward faces'.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Texels {
    pub dark: u8,
    pub light: u8,
}

fn blend(picture: u8, texel: u8) -> u8 {
    ((2 * u32::from(picture) * u32::from(texel) + 127) / 255).min(255) as u8
}

/// The worst that some stacked volumes leave of any value. The engine draws all the dark passes
/// first, and each one loses low bits that the light passes cannot bring back.
pub fn leftover(stack: &[Texels]) -> u8 {
    let passes = || stack.iter().map(|own| own.dark).chain(stack.iter().map(|own| own.light));
    (0..=255).map(|value: u8| passes().fold(value, blend).abs_diff(value)).max().unwrap_or(0)
}

impl Texels {
    /// The light texel that best undoes a dark one, in a stack of `depth`.
    pub fn cancelling(dark: u8, depth: usize) -> Self {
        let dark = dark.clamp(DARKEST, 127);
        let ideal = (255 * 255 / (4 * u32::from(dark))) as u8;
        let [lower, upper] = [ideal, ideal + 1].map(|light| Self { dark, light });
        std::cmp::min_by_key(lower, upper, |pair| leftover(&vec![*pair; depth]))
    }

    /// The nearest pair that cancels.
    pub fn nearest(self) -> Self {
        let all =
            (DARKEST..=127).map(|dark| Self::cancelling(dark, 1)).filter(|pair| leftover(&[*pair]) <= 1);
        let distance = |pair: &Self| {
            u32::from(pair.dark.abs_diff(self.dark)).pow(2)
                + u32::from(pair.light.abs_diff(self.light)).pow(2)
        };
        all.min_by_key(distance).unwrap_or(self)
    }

    /// For `depth` volumes that together take away a share of the light, with the least left over.
    pub fn for_darkness(darkness: f64, depth: usize) -> Self {
        let ideal = 127.5 * (1.0 - darkness).powf((depth as f64).recip());
        let near = [-1.0, 0.0, 1.0].map(|step| Self::cancelling((ideal + step).round() as u8, depth));
        let cost = |pair: &Self| {
            f64::from(leftover(&vec![*pair; depth])) + (f64::from(pair.dark) - ideal).abs() * 0.9
        };
        near.into_iter().min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or(near[1])
    }

    /// The share of the light that `depth` volumes take away.
    pub fn darkness(self, depth: usize) -> f64 {
        1.0 - (f64::from(self.dark) / 127.5).powi(depth as i32)
    }
}
