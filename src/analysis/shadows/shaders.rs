//! What is wrong with a volume's two shaders: the clone, the texels, and the order.

use glam::{DVec2, Vec3};
use rustc_hash::FxHashMap;

use super::pairs::{VolumeSide, copy_of, facing, facings, is_shadow_pass};
use super::texels::{MAX_ROUNDING_ERROR, TexelPair, leftover};
use super::volume::{Corner, Volume};
use crate::assets::{Files, Image, Material, load_image, texel_at};
use crate::formats::map::ShaderId;
use crate::formats::shader::{Cull, RgbGen};
use crate::geometry::Winding;
use crate::problem::{Code, Problem};
use crate::world::{Geometry, Moment};

/// What the clone of a volume's shader needs.
const CLONE_KEYWORDS: &str =
    "`q3map_invert`, `sort 13` and one light stage with `blendFunc GL_DST_COLOR GL_SRC_COLOR`";
/// An image whose values differ by more levels than this is a gradient.
const MAX_FLAT_RANGE: f32 = 2.0;
/// A volume reaches scenery within this many units of the space that it sweeps.
const REACH_MARGIN: f64 = 1.0;
/// To show where a gradient fails, faces are quartered into at most this many parts in all, and this many each.
const MAX_PARTS: usize = 4096;
const MAX_PARTS_PER_FACE: usize = 64;

/// The texels of each volume shader that has nothing wrong with it, in its darkest channel.
pub type ValidTexels = FxHashMap<ShaderId, TexelPair>;

#[derive(Default)]
pub struct ShaderReport {
    pub problems: Vec<Problem>,
    pub valid: ValidTexels,
}

pub fn check(geometry: &Geometry, files: &Files, volumes: &[Volume]) -> ShaderReport {
    let mut report = ShaderReport::default();
    let mut by_shader: Vec<&Volume> = volumes.iter().collect();
    by_shader.sort_by_key(|volume| volume.shader);
    for same_shader in by_shader.chunk_by(|a, b| a.shader == b.shader) {
        check_shader(geometry, files, same_shader, &mut report);
    }
    report
}

/// The volumes all have one shader. Its problems are blamed on the first of them.
fn check_shader(geometry: &Geometry, files: &Files, volumes: &[&Volume], report: &mut ShaderReport) {
    let volume = volumes[0];
    let material = geometry.material(volume.shader);
    // It is the script that needs mending, so the problem has the script's line.
    let mut add = |script: &Material, problem: Problem| {
        let (file, line) = script.defined_at.clone().or(material.defined_at.clone()).unzip();
        report.problems.push(volume.blame(geometry, Moment::default(), Problem { file, line, ..problem }));
    };
    let copy = copy_of(material).map(|copy| geometry.material(copy));
    if let Some(problem) = clone_fault(material, copy) {
        add(copy.unwrap_or(material), problem);
    }
    let Some(copy) = copy.filter(|copy| is_shadow_pass(copy)) else { return };
    let both_colors = PassColors::of(material, files).zip(PassColors::of(copy, files));
    let is_dark_pass = both_colors
        .as_ref()
        .is_none_or(|(colors, copy_colors)| colors.mean().element_sum() <= copy_colors.mean().element_sum());
    let [dark, light] = if is_dark_pass { [material, copy] } else { [copy, material] };
    let order_problem = order_fault(dark, light);
    if let Some((colors, copy_colors)) = &both_colors {
        let [dark_colors, light_colors] =
            if is_dark_pass { [colors, copy_colors] } else { [copy_colors, colors] };
        if let Some(problem) = pair_fault([dark, light], [dark_colors, light_colors]) {
            let outline = failing_parts(geometry, volume, colors, copy_colors);
            add(material, Problem { outline, ..problem });
        } else if order_problem.is_none() {
            let channel = dark_colors.low.min_position();
            report.valid.insert(volume.shader, texels(dark_colors.low, light_colors.low)[channel]);
        }
    }
    if let Some(problem) = order_problem {
        add(copy, problem);
    }
    for (scenery, problem) in late_scenery(geometry, volumes, [dark, light]) {
        add(scenery, problem);
    }
}

fn clone_fault(material: &Material, copy: Option<&Material>) -> Option<Problem> {
    let name = material.short_name();
    let fault = |message: String| Problem::error(Code::ShadowClone, message);
    let Some(copy) = copy else {
        let problem = fault(format!("`{name}` has no clone, so it darkens all that is behind the volume"));
        return Some(
            problem.fix(format!(
                "Name a second shader with `q3map_cloneShader`, and give that {CLONE_KEYWORDS}."
            )),
        );
    };
    let clone = copy.short_name();
    let two_sided = [material, copy].into_iter().find(|pass| pass.drawn().cull == Cull::ShowBoth);
    Some(if copy.defined_at.is_none() {
        fault(format!("No script defines `{clone}`, the clone of `{name}`"))
            .fix(format!("Check its spelling, or define it with {CLONE_KEYWORDS}."))
    } else if !is_shadow_pass(copy) {
        fault(format!("`{clone}`, the clone of `{name}`, does not brighten again"))
            .fix(format!("Give it {CLONE_KEYWORDS}."))
    } else if let Some(both) = two_sided {
        fault(format!(
            "`{}` is drawn from both sides, so the volume's passes do not cancel",
            both.short_name()
        ))
        .fix("Remove its `cull` line.")
    } else if facing(material, false) == facing(copy, material.clone.is_none()) {
        let fix = match (facing(copy, false), copy.drawn().cull) {
            (VolumeSide::Inward, _) => format!("Remove `q3map_invert` and `cull` from `{name}`."),
            (_, Cull::ShowBack) => "Remove its `cull` line, which undoes the inversion.".into(),
            _ => "Add `q3map_invert` to it.".into(),
        };
        fault(format!(
            "`{clone}` faces the same way as `{name}`, so they cancel everywhere and leave no shadow"
        ))
        .fix(fix)
    } else if material.clone.is_none() {
        let message =
            format!("`{name}` uses `q3map_backShader`, and `q3map2 -meta` does not invert that on brushes");
        Problem::warning(Code::ShadowClone, message)
            .fix(format!("Use `q3map_cloneShader`, and add `q3map_invert` to `{clone}`."))
    } else {
        return None;
    })
}

fn order_fault(dark: &Material, light: &Material) -> Option<Problem> {
    let [first, second] = [dark, light].map(|pass| pass.drawn().sort_order());
    let [dark, light] = [dark, light].map(Material::short_name);
    let message = match first.total_cmp(&second) {
        std::cmp::Ordering::Less => return None,
        std::cmp::Ordering::Equal => {
            format!(
                "`{dark}` and `{light}` both have sort {first}, so the compiler's order decides which is first"
            )
        }
        std::cmp::Ordering::Greater => {
            format!(
                "`{light}` brightens before `{dark}` darkens, so all that is bright behind the volume goes flat"
            )
        }
    };
    Some(
        Problem::warning(Code::ShadowOrder, message)
            .fix(format!("Give `{dark}` sort 12 and `{light}` sort 13.")),
    )
}

/// Scenery that is drawn between the passes, or after them though a volume reaches it.
fn late_scenery<'a>(
    geometry: &'a Geometry,
    volumes: &[&Volume],
    passes: [&Material; 2],
) -> Vec<(&'a Material, Problem)> {
    let [a, b] = passes.map(|pass| pass.drawn().sort_order());
    let first = a.min(b);
    let last = a.max(b);
    let name = passes[0].short_name();
    let facings = facings(geometry);
    let sweeps: Vec<_> = volumes
        .iter()
        .map(|volume| volume.model(geometry).sweep(volume.bounds).grown(REACH_MARGIN))
        .collect();
    let mut reported = Vec::new();
    let mut problems = Vec::new();
    for (_, surface, model) in geometry.drawn_surfaces() {
        let material = geometry.material(surface.shader);
        let sort = material.drawn().sort_order();
        if sort < first || facings[surface.shader.0 as usize].is_some() || reported.contains(&surface.shader)
        {
            continue;
        }
        // What writes no depth takes no shadow, whenever it is drawn.
        let takes_shadow = material.drawn().stages.iter().any(|stage| stage.writes_depth());
        let is_reached = || {
            let bounds = model.sweep(surface.mesh.bounds());
            sweeps.iter().any(|sweep| sweep.overlaps(&bounds))
        };
        let effect = if first < sort && sort < last {
            "between its two passes, and is only brightened"
        } else if takes_shadow && is_reached() {
            "too late to take its shadow"
        } else {
            continue;
        };
        reported.push(surface.shader);
        let message =
            format!("`{}` has sort {sort}, so beside `{name}` it is drawn {effect}", material.short_name());
        let problem =
            Problem::warning(Code::ShadowOrder, message).fix(format!("Give it a sort below {first}."));
        problems.push((material, problem));
    }
    problems
}

/// The values that a pass multiplies by, from 0 to 255.
struct PassColors {
    image: Image,
    scale: Vec3,
    low: Vec3,
    high: Vec3,
}

impl PassColors {
    /// `None` if the shader's image is missing, which another check reports.
    fn of(material: &Material, files: &Files) -> Option<Self> {
        let stage = &material.drawn().stages[0];
        let mut images = stage
            .texture
            .images()
            .iter()
            .map(|name| load_image(files, name)?.ok())
            .collect::<Option<Vec<_>>>()?;
        if images.is_empty() {
            images.push(Image::from_pixel(1, 1, image::Rgba([255; 4])));
        }
        let scales = match stage.rgb_gen {
            Some(RgbGen::Const(color)) => [color; 2],
            Some(RgbGen::Wave(wave)) => {
                [-1.0, 1.0].map(|end| Vec3::splat(wave.base + end * wave.amplitude.abs()))
            }
            _ => [Vec3::ONE; 2],
        };
        let [min_scale, max_scale] = scales.map(|scale| scale.clamp(Vec3::ZERO, Vec3::ONE));
        let all = || images.iter().flat_map(Image::pixels).map(color);
        let low = all().fold(Vec3::MAX, Vec3::min) * min_scale;
        let high = all().fold(Vec3::ZERO, Vec3::max) * max_scale;
        Some(Self { image: images.swap_remove(0), scale: max_scale, low, high })
    }

    fn is_flat(&self) -> bool {
        self.low == self.high
    }

    fn mean(&self) -> Vec3 {
        self.low.midpoint(self.high)
    }

    fn at(&self, uv: DVec2) -> Vec3 {
        color(&texel_at(&self.image, uv)) * self.scale
    }
}

fn color(texel: &image::Rgba<u8>) -> Vec3 {
    Vec3::new(texel[0].into(), texel[1].into(), texel[2].into())
}

/// By channel. The darker of the two values is taken as the dark texel.
fn texels(a: Vec3, b: Vec3) -> [TexelPair; 3] {
    [0, 1, 2]
        .map(|at| TexelPair { dark: a[at].min(b[at]).round() as u8, light: a[at].max(b[at]).round() as u8 })
}

fn pair_fault(shaders: [&Material; 2], [dark, light]: [&PassColors; 2]) -> Option<Problem> {
    // The two faces at a pixel have different texture coordinates, so any texel can meet any other.
    let pairs = texels(dark.low, light.low).into_iter().chain(texels(dark.high, light.high));
    let pair = pairs.max_by_key(|&pair| leftover(&[pair]))?;
    let error = leftover(&[pair]);
    if error <= MAX_ROUNDING_ERROR {
        return None;
    }
    let [name, other] = shaders.map(Material::short_name);
    let varying = [(name, dark), (other, light)]
        .into_iter()
        .find(|(_, colors)| (colors.high - colors.low).max_element() > MAX_FLAT_RANGE);
    let problem = if let Some((name, colors)) = varying {
        let channel = (colors.high - colors.low).max_position();
        let flat = TexelPair::cancelling(dark.mean().min_element() as u8, 1);
        let message = format!(
            "`{name}` runs from {:.0} to {:.0}, and a gradient cannot cancel: it leaves up to {error} in 255",
            colors.low[channel], colors.high[channel]
        );
        Problem::warning(Code::ShadowPair, message).fix(format!(
            "Use flat images, such as {} and {}. For a soft edge, nest several faint volumes.",
            flat.dark, flat.light
        ))
    } else {
        let nearest = pair.nearest();
        let same = TexelPair::cancelling(pair.dark, 1);
        let message = format!(
            "The texels {} of `{name}` and {} of `{other}` do not cancel: they leave up to {error} in 255",
            pair.dark, pair.light
        );
        let darkness = if same == nearest {
            String::new()
        } else {
            format!(", or {} and {} for this darkness", same.dark, same.light)
        };
        Problem::warning(Code::ShadowPair, message)
            .fix(format!("Use {} and {}, the nearest pair that does{darkness}.", nearest.dark, nearest.light))
    };
    Some(problem)
}

fn quarters([a, b, c]: [Corner; 3]) -> [[Corner; 3]; 4] {
    let between = |from: Corner, to: Corner| Corner {
        position: from.position.midpoint(to.position),
        uv: from.uv.midpoint(to.uv),
    };
    let [ab, bc, ca] = [between(a, b), between(b, c), between(c, a)];
    [[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]]
}

/// The parts of a volume's faces whose texels the other pass's usual texel does not undo.
fn failing_parts(
    geometry: &Geometry,
    volume: &Volume,
    colors: &PassColors,
    copy: &PassColors,
) -> Vec<Winding> {
    let mut parts = volume.faces.clone();
    if !colors.is_flat() || !copy.is_flat() {
        let max_parts = MAX_PARTS.min(parts.len() * MAX_PARTS_PER_FACE);
        while parts.len() * 4 <= max_parts {
            parts = parts.into_iter().flat_map(quarters).collect();
        }
    }
    let placement = volume.model(geometry).placement(Moment::default());
    let mut errors = FxHashMap::default();
    let mut error_of =
        |pair: TexelPair| *errors.entry((pair.dark, pair.light)).or_insert_with(|| leftover(&[pair]));
    let mut failing = Vec::new();
    for part in parts {
        let uv = part.iter().map(|corner| corner.uv).sum::<DVec2>() / 3.0;
        let pairs = if colors.is_flat() {
            texels(colors.low, copy.at(uv))
        } else {
            texels(colors.at(uv), copy.mean())
        };
        if pairs.into_iter().any(|pair| error_of(pair) > MAX_ROUNDING_ERROR) {
            failing.push(part.iter().map(|corner| placement.transform_point3(corner.position)).collect());
        }
    }
    failing
}
