//! What is wrong with a volume's two shaders: the clone, the texels, and the order.

use glam::{DVec2, DVec3, Vec3};
use rustc_hash::FxHashMap;

use super::pairs::{Facing, copy_of, facing, facings, is_pass};
use super::texels::{CANCELLED, Texels, leftover};
use super::volume::Volume;
use crate::assets::{Files, Image, Material, load_image, texel_at};
use crate::formats::map::ShaderId;
use crate::formats::shader::{Cull, RgbGen};
use crate::geometry::Winding;
use crate::problem::{Code, Problem};
use crate::world::{Moment, World};

/// The texels of each volume shader that has nothing wrong with it, in its darkest channel.
pub type Sound = FxHashMap<ShaderId, Texels>;

pub fn check(world: &World, files: &Files, volumes: &[Volume]) -> (Vec<Problem>, Sound) {
    let (mut problems, mut sound) = (Vec::new(), Sound::default());
    let mut by_shader: Vec<&Volume> = volumes.iter().collect();
    by_shader.sort_by_key(|volume| volume.shader);
    for own in by_shader.chunk_by(|a, b| a.shader == b.shader) {
        let material = world.material(own[0].shader);
        // It is the script that needs mending, so the problem has its line.
        let mut report = |script: &Material, problem: Problem| {
            let (file, line) = script.defined_at.clone().or(material.defined_at.clone()).unzip();
            problems.push(own[0].blame(world, Moment::default(), Problem { file, line, ..problem }));
        };
        let copy = copy_of(material).map(|copy| world.material(copy));
        if let Some(problem) = clone_fault(material, copy) {
            report(copy.unwrap_or(material), problem);
        }
        let Some(copy) = copy.filter(|copy| is_pass(copy)) else { continue };
        let tones = Tone::of(material, files).zip(Tone::of(copy, files));
        let darkens =
            tones.as_ref().is_none_or(|(own, copy)| own.mean().element_sum() <= copy.mean().element_sum());
        let [dark, light] = if darkens { [material, copy] } else { [copy, material] };
        let order = order_fault(dark, light);
        if let Some((tone, other)) = &tones {
            let [dark_tone, light_tone] = if darkens { [tone, other] } else { [other, tone] };
            match pair_fault([dark, light], [dark_tone, light_tone]) {
                Some(problem) => {
                    let outline = failing_parts(world, own[0], tone, other);
                    report(material, Problem { outline, ..problem });
                }
                None if order.is_none() => {
                    let channel = dark_tone.low.min_position();
                    sound.insert(own[0].shader, texels(dark_tone.low, light_tone.low)[channel]);
                }
                None => {}
            }
        }
        order.into_iter().for_each(|problem| report(copy, problem));
        late_scenery(world, own, [dark, light]).for_each(|(scenery, problem)| report(scenery, problem));
    }
    (problems, sound)
}

fn clone_fault(material: &Material, copy: Option<&Material>) -> Option<Problem> {
    const WANTED: &str =
        "`q3map_invert`, `sort 13` and one light stage with `blendFunc GL_DST_COLOR GL_SRC_COLOR`";
    let (name, fault) = (material.short_name(), |message: String| Problem::error(Code::ShadowClone, message));
    let Some(copy) = copy else {
        let problem = fault(format!("`{name}` has no clone, so it darkens all that is behind the volume"));
        return Some(
            problem.fix(format!("Name a second shader with `q3map_cloneShader`, and give that {WANTED}.")),
        );
    };
    let clone = copy.short_name();
    let two_sided = [material, copy].into_iter().find(|own| own.drawn().cull == Cull::ShowBoth);
    Some(if copy.defined_at.is_none() {
        fault(format!("No script defines `{clone}`, the clone of `{name}`"))
            .fix(format!("Check its spelling, or define it with {WANTED}."))
    } else if !is_pass(copy) {
        fault(format!("`{clone}`, the clone of `{name}`, does not brighten again"))
            .fix(format!("Give it {WANTED}."))
    } else if let Some(both) = two_sided {
        fault(format!(
            "`{}` is drawn from both sides, so the volume's passes do not cancel",
            both.short_name()
        ))
        .fix("Remove its `cull` line.")
    } else if facing(material, false) == facing(copy, material.clone.is_none()) {
        let fix = match (facing(copy, false), copy.drawn().cull) {
            (Facing::Inward, _) => format!("Remove `q3map_invert` and `cull` from `{name}`."),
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
    let [first, second] = [dark, light].map(|own| own.drawn().sort_order());
    let (dark, light) = (dark.short_name(), light.short_name());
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
    world: &'a World,
    volumes: &[&Volume],
    passes: [&Material; 2],
) -> impl Iterator<Item = (&'a Material, Problem)> + use<'a> {
    let [a, b] = passes.map(|pass| pass.drawn().sort_order());
    let (first, last, facings) = (a.min(b), a.max(b), facings(world));
    let sweeps: Vec<_> =
        volumes.iter().map(|volume| volume.model(world).sweep(volume.bounds).grown(1.0)).collect();
    let (name, mut reported) = (passes[0].short_name().to_owned(), Vec::new());
    world.drawn_surfaces().filter_map(move |(_, surface, model)| {
        let material = world.material(surface.shader);
        let (shader, sort) = (material.drawn(), material.drawn().sort_order());
        if sort < first || facings[surface.shader.0 as usize].is_some() || reported.contains(&surface.shader)
        {
            return None;
        }
        // What writes no depth takes no shadow, whenever it is drawn.
        let takes_shadow = shader.stages.iter().any(|stage| stage.writes_depth());
        let is_reached = || {
            let own = model.sweep(surface.mesh.bounds());
            sweeps.iter().any(|sweep| sweep.overlaps(&own))
        };
        let effect = match sort {
            _ if first < sort && sort < last => "between its two passes, and is only brightened",
            _ if takes_shadow && is_reached() => "too late to take its shadow",
            _ => return None,
        };
        reported.push(surface.shader);
        let message =
            format!("`{}` has sort {sort}, so beside `{name}` it is drawn {effect}", material.short_name());
        Some((
            material,
            Problem::warning(Code::ShadowOrder, message).fix(format!("Give it a sort below {first}.")),
        ))
    })
}

/// The values that a pass multiplies by, from 0 to 255.
struct Tone {
    image: Image,
    scale: Vec3,
    low: Vec3,
    high: Vec3,
}

impl Tone {
    /// `None` if its image is missing, which is reported as that.
    fn of(material: &Material, files: &Files) -> Option<Self> {
        let stage = &material.drawn().stages[0];
        let mut images = stage
            .texture
            .images()
            .iter()
            .map(|name| load_image(files, name)?.ok())
            .collect::<Option<Vec<_>>>()?;
        images.resize(images.len().max(1), Image::from_pixel(1, 1, image::Rgba([255; 4])));
        let scales = match stage.rgb_gen {
            Some(RgbGen::Const(color)) => [color; 2],
            Some(RgbGen::Wave(wave)) => {
                [-1.0, 1.0].map(|end| Vec3::splat(wave.base + end * wave.amplitude.abs()))
            }
            _ => [Vec3::ONE; 2],
        };
        let [least, most] = scales.map(|scale| scale.clamp(Vec3::ZERO, Vec3::ONE));
        let all = || images.iter().flat_map(Image::pixels).map(color);
        let (low, high) =
            (all().fold(Vec3::MAX, Vec3::min) * least, all().fold(Vec3::ZERO, Vec3::max) * most);
        Some(Self { image: images.swap_remove(0), scale: most, low, high })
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

/// By channel, whichever of the two is the darker.
fn texels(a: Vec3, b: Vec3) -> [Texels; 3] {
    [0, 1, 2].map(|at| Texels { dark: a[at].min(b[at]).round() as u8, light: a[at].max(b[at]).round() as u8 })
}

fn worst(pairs: impl IntoIterator<Item = Texels>) -> (u8, Texels) {
    let errors = pairs.into_iter().map(|pair| (leftover(&[pair]), pair));
    errors.max_by_key(|(error, _)| *error).expect("there are three channels")
}

fn pair_fault(shaders: [&Material; 2], [dark, light]: [&Tone; 2]) -> Option<Problem> {
    // The two faces at a pixel have their own texture coordinates, so any texel can meet any other.
    let (error, pair) = worst([texels(dark.low, light.low), texels(dark.high, light.high)].concat());
    if error <= CANCELLED {
        return None;
    }
    let [name, other] = shaders.map(Material::short_name);
    let varying = [(name, dark), (other, light)]
        .into_iter()
        .find(|(_, tone)| (tone.high - tone.low).max_element() > 2.0);
    let problem = if let Some((name, tone)) = varying {
        let (channel, flat) =
            ((tone.high - tone.low).max_position(), Texels::cancelling(dark.mean().min_element() as u8, 1));
        let message = format!(
            "`{name}` runs from {:.0} to {:.0}, and a gradient cannot cancel: it leaves up to {error} in 255",
            tone.low[channel], tone.high[channel]
        );
        Problem::warning(Code::ShadowPair, message).fix(format!(
            "Use flat images, such as {} and {}. For a soft edge, nest several faint volumes.",
            flat.dark, flat.light
        ))
    } else {
        let (nearest, same) = (pair.nearest(), Texels::cancelling(pair.dark, 1));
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

/// The parts of a volume's faces whose texels the other pass's usual one does not undo.
fn failing_parts(world: &World, volume: &Volume, own: &Tone, other: &Tone) -> Vec<Winding> {
    const MOST_PARTS: usize = 4096;
    let placement = volume.model(world).placement(Moment::default());
    let mut errors = FxHashMap::default();
    let mut fails = |uv| {
        let pairs = if own.low == own.high {
            texels(own.low, other.at(uv))
        } else {
            texels(own.at(uv), other.mean())
        };
        pairs.into_iter().any(|pair| {
            *errors.entry((pair.dark, pair.light)).or_insert_with(|| leftover(&[pair])) > CANCELLED
        })
    };
    let is_flat = [own, other].iter().all(|tone| tone.low == tone.high);
    let mut parts = volume.faces.clone();
    while !is_flat && parts.len() * 4 <= MOST_PARTS.min(volume.faces.len() * 64) {
        let between = |a: (DVec3, DVec2), b: (DVec3, DVec2)| (a.0.midpoint(b.0), a.1.midpoint(b.1));
        let quarters = |[a, b, c]: [(DVec3, DVec2); 3]| {
            let [ab, bc, ca] = [between(a, b), between(b, c), between(c, a)];
            [[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]]
        };
        parts = parts.into_iter().flat_map(quarters).collect();
    }
    parts.retain(|part| fails(part.iter().map(|corner| corner.1).sum::<DVec2>() / 3.0));
    parts
        .iter()
        .map(|part| part.iter().map(|corner| placement.transform_point3(corner.0)).collect())
        .collect()
}
