//! Finds a map's lamps: light entities, glowing surfaces, and the sky.

use glam::{DVec3, Vec2, Vec3, Vec3A};
use rayon::prelude::*;

use super::lamp::{FAINTEST, Kind, Lamp, Panel};
use crate::assets::{Files, Image, Material, load_image, texel_at};
use crate::formats::map::Keys;
use crate::formats::shader::{Cull, Parms, sky_box_images};
use crate::geometry::{Bounds, GOLDEN_ANGLE, Plane, Split, Winding, triangle_normal};
use crate::problem::Source;
use crate::world::{Entity, Shape, Targets, World};

const LINEAR: u32 = 1;
const NO_ANGLE: u32 = 2;
const NOT_IN_GRID: u32 = 16;
const UNNORMALISED: u32 = 32;
const BULB_SCALE: f32 = 7500.0;
const PANEL_SCALE: f32 = 0.75;

pub fn glows(material: &Material) -> bool {
    let glow = &material.shader.glow;
    glow.value > 0.0 || glow.skylight.is_some() || !glow.suns.is_empty()
}

/// `colors` has the mean colour of each material that glows.
pub fn lamps(world: &World, files: &Files, colors: &[Vec3]) -> Vec<Lamp> {
    let targets = Targets::new(&world.entities);
    let mut lamps: Vec<Lamp> =
        world.entities.iter().filter_map(|entity| of_entity(&targets, entity)).collect();
    let has_suns = world.entities[0].keys.number("_noshadersun").is_none_or(|off| off == 0.0);
    let mut is_met = vec![false; world.materials.len()];
    for (_, surface, model) in world.drawn_surfaces() {
        let (material, shader) = (world.material(surface.shader), surface.shader);
        let color = normalised(material.shader.glow.color.unwrap_or(colors[shader.0 as usize]));
        let like = |source| Lamp { shader: Some(shader), ..lamp(source, color) };
        if !std::mem::replace(&mut is_met[shader.0 as usize], true) {
            add_sky(material, &like(surface.sources[0]), has_suns, files, &mut lamps);
        }
        match (material.shader.glow.value, &surface.shape) {
            (..=0.0, _) => {}
            // A sprite has no one way that it faces.
            (value, _) if material.is(Parms::AUTOSPRITE) => {
                let at = (surface.mesh.bounds().center() + model.origin).as_vec3a();
                lamps.push(Lamp { at, strength: value * BULB_SCALE, ..like(surface.sources[0]) });
            }
            (_, Shape::Patch { controls, .. }) => {
                for (facet, bulge) in controls.facets() {
                    let facet = facet.iter().map(|corner| corner + model.origin).collect();
                    add_panels(material, &like(surface.sources[0]), facet, bulge as f32, &mut lamps);
                }
            }
            _ => {
                for (corners, &source) in surface.mesh.all_corners().zip(&surface.sources) {
                    let triangle = corners.into_iter().map(|corner| corner + model.origin).collect();
                    add_panels(material, &like(source), triangle, 0.0, &mut lamps);
                }
            }
        }
    }
    lamps.into_par_iter().filter_map(|lamp| in_the_open(world, lamp)).collect()
}

/// Scaled so that its largest channel is 1. Black is white.
pub fn normalised(color: Vec3) -> Vec3 {
    if color.max_element() > 0.0 { color / color.max_element() } else { Vec3::ONE }
}

pub fn first_number(keys: &Keys, names: &[&str]) -> Option<f64> {
    names.iter().find_map(|name| keys.number(name).filter(|&number| number != 0.0))
}

pub fn mean_color(image: &Image) -> Vec3 {
    let texels = image.pixels().map(|texel| DVec3::new(texel[0].into(), texel[1].into(), texel[2].into()));
    (texels.sum::<DVec3>() / 255.0 / image.pixels().len().max(1) as f64).as_vec3()
}

/// A bulb that is yet to be placed and switched on.
fn lamp(source: Source, color: Vec3) -> Lamp {
    Lamp {
        at: Vec3A::ZERO,
        cluster: None,
        color,
        strength: 0.0,
        kind: Kind::Bulb { by_angle: true, cone: None },
        source,
        shader: None,
        lights_surfaces: true,
        lights_grid: true,
    }
}

fn of_entity(targets: &Targets, Entity { id, keys, .. }: &Entity) -> Option<Lamp> {
    if !keys.class_starts_with("light") {
        return None;
    }
    let number =
        |names: &[&str], default: f32| first_number(keys, names).map_or(default, |number| number as f32);
    let (intensity, at) =
        (number(&["_light", "light"], 300.0) * number(&["scale"], 1.0), keys.origin().as_vec3a());
    let color = keys.vector("_color").map_or(Vec3::ONE, |color| color.as_vec3());
    let color = if keys.has_spawnflag(UNNORMALISED) { color } else { normalised(color) };
    let aim = targets.of(keys).next().map(|target| target.keys.origin().as_vec3a() - at);
    let (at, strength, kind) = match aim.filter(|aim| aim.length() > 0.0) {
        Some(aim) if number(&["_sun"], 0.0) != 0.0 => (-aim.normalize(), intensity, Kind::Sun(None)),
        Some(aim) => {
            let cone = Some((aim.normalize(), (number(&["radius"], 64.0) + 16.0) / aim.length()));
            (at, intensity * BULB_SCALE, Kind::Bulb { by_angle: true, cone })
        }
        None if keys.has_spawnflag(LINEAR) => {
            (at, intensity * BULB_SCALE / 8000.0, Kind::Linear { fade: number(&["fade"], 1.0).max(0.01) })
        }
        None => {
            (at, intensity * BULB_SCALE, Kind::Bulb { by_angle: !keys.has_spawnflag(NO_ANGLE), cone: None })
        }
    };
    let is_junior = keys.class_starts_with("lightjr");
    Some(Lamp {
        lights_surfaces: !is_junior,
        lights_grid: is_junior || !keys.has_spawnflag(NOT_IN_GRID),
        at,
        strength,
        kind,
        ..lamp(Source::Entity(*id), color)
    })
}

fn add_sky(material: &Material, like: &Lamp, has_suns: bool, files: &Files, lamps: &mut Vec<Lamp>) {
    let mut add = |color, strength, degrees: Vec2| {
        lamps.push(Lamp {
            at: toward(degrees).into(),
            color,
            strength,
            kind: Kind::Sun(like.shader),
            ..*like
        })
    };
    for sun in material.shader.glow.suns.iter().filter(|_| has_suns) {
        let samples = if sun.jitter == 0.0 { 1 } else { sun.samples };
        for sample in 0..samples {
            // A sunflower's spiral covers a disc evenly.
            let jitter = Vec2::from_angle(sample as f32 * GOLDEN_ANGLE as f32)
                * (sample as f32 / samples as f32).sqrt()
                * sun.jitter;
            add(
                normalised(sun.color),
                sun.intensity / samples as f32,
                Vec2::new(sun.azimuth, sun.elevation) + jitter,
            );
        }
    }
    if let Some((value, steps)) = material.shader.glow.skylight.filter(|&(value, _)| value > 0.0) {
        let (rings, around) = (steps - 1, 4 * (steps - 1));
        let strength = value / (rings * around + 1) as f32;
        let places = (0..rings).flat_map(|ring| (0..around).map(move |turn| (ring as f32, turn as f32)));
        let places = places.map(|(ring, turn)| {
            Vec2::new(
                (turn + ring / rings as f32) * 360.0 / around as f32,
                (ring + 0.5) * 90.0 / steps as f32,
            )
        });
        let places: Vec<Vec2> = places.chain([Vec2::new(0.0, 90.0)]).collect();
        let patches = sky_patches(material, files);
        let seen = |degrees: &Vec2| {
            let weights = || patches.iter().map(|(way, color)| (way.dot(toward(*degrees)).max(0.0), color));
            weights().map(|(weight, color)| color * weight).sum::<Vec3>()
                / weights().map(|own| own.0).sum::<f32>()
        };
        let colors: Vec<Vec3> =
            places.iter().map(|place| if patches.is_empty() { like.color } else { seen(place) }).collect();
        let brightest = colors.iter().map(|color| color.max_element()).fold(1e-6, f32::max);
        places.into_iter().zip(colors).for_each(|(place, color)| add(color / brightest, strength, place));
    }
}

/// From an azimuth and an elevation.
fn toward(degrees: Vec2) -> Vec3 {
    let [azimuth, elevation] = degrees.to_array().map(|angle| Vec2::from_angle(angle.to_radians()));
    (azimuth * elevation.x).extend(elevation.y)
}

/// Directions over the upper half of a sky box, with the colours there. A skylight takes these if it can.
fn sky_patches(material: &Material, files: &Files) -> Vec<(Vec3, Vec3)> {
    const STEPS: u32 = 32;
    let Some(outer_box) = material.shader.sky.as_ref().and_then(|sky| sky.outer_box.as_ref()) else {
        return Vec::new();
    };
    // Each image's middle, and the way to its top.
    let sides = [Vec3::X, -Vec3::X, Vec3::Y, -Vec3::Y]
        .map(|ahead| (ahead, Vec3::Z))
        .into_iter()
        .chain([(Vec3::Z, -Vec3::X)]);
    let sides: Vec<_> = sides.zip(sky_box_images(outer_box)).collect();
    let sides = sides.par_iter().map(|&((ahead, up), ref name)| {
        let image = load_image(files, name)?.ok()?;
        let patches = (0..STEPS * STEPS).map(|index| {
            let uv = (Vec2::new((index % STEPS) as f32, (index / STEPS) as f32) + 0.5) / STEPS as f32;
            let way = (ahead + ahead.cross(up) * (2.0 * uv.x - 1.0) + up * (1.0 - 2.0 * uv.y)).normalize();
            let [red, green, blue, _] = texel_at(&image, uv.as_dvec2()).0.map(f32::from);
            (way, Vec3::new(red, green, blue) * way.dot(ahead))
        });
        Some(patches.filter(|(way, _)| way.z >= 0.0).collect::<Vec<_>>())
    });
    sides.collect::<Option<Vec<_>>>().unwrap_or_default().concat()
}

/// Faint light is dropped lamp by lamp, so a face has to be cut up as q3map2 cuts it to be as bright.
///
/// The surface itself is `bulge` in front of the middle of `whole`.
fn add_panels(material: &Material, like: &Lamp, whole: Winding, bulge: f32, lamps: &mut Vec<Lamp>) {
    let (front, first) = (whole.fan().map(triangle_normal).sum::<DVec3>(), whole[0].as_vec3a());
    let Some(normal) = front.as_vec3a().try_normalize() else { return };
    let (glow, is_two_sided) =
        (&material.shader.glow, material.is(Parms::FOG) || material.shader.cull != Cull::ShowFront);
    // No face makes more than a few thousand lamps.
    let largest = f64::from(glow.subdivide).max((front.length() / 4096.0).sqrt());
    let mut waiting = vec![whole];
    while let Some(polygon) = waiting.pop() {
        let (bounds, area) = (polygon.bounds(), polygon.area() as f32);
        let long = (0..3).find(|&axis| bounds.size()[axis] > largest);
        if let Some(Split::Across { front, back }) =
            long.map(|axis| polygon.split(&Plane::axial(axis, bounds.center()[axis]), 0.125))
        {
            waiting.extend([front, back]);
        } else if area >= 1.0 {
            // The middle of the box, unless that is out of the plane.
            let middle = bounds.center().as_vec3a();
            let middle = middle - normal * normal.dot(middle - first);
            let corners = || polygon.iter().map(|corner| corner.as_vec3a());
            let radius = corners().map(|corner| corner.distance(middle)).fold(0.0, f32::max);
            let (strength, (splash, out)) = (PANEL_SCALE * glow.value, glow.backsplash);
            let panel = Panel { corners: corners().collect(), normal, area, radius, is_two_sided };
            lamps.push(Lamp {
                at: middle + normal * (1.0 + bulge.max(0.0)),
                strength,
                kind: Kind::Panel(panel),
                ..*like
            });
            if strength * splash > FAINTEST && !material.is(Parms::SKY) {
                let corners = corners().rev().map(|corner| corner + normal * out).collect();
                let back = Panel { corners, normal: -normal, area, radius, is_two_sided: false };
                let (at, kind) = (middle + normal * (out + 1.0), Kind::Panel(back));
                lamps.push(Lamp { at, strength: strength * splash, kind, ..*like });
            }
        }
    }
}

/// Editors put lights right on walls, so one that is just in solid is moved out. One that is deeper in is dropped.
fn in_the_open(world: &World, lamp: Lamp) -> Option<Lamp> {
    if matches!(lamp.kind, Kind::Sun(_)) {
        return Some(lamp);
    }
    let is_open = |at: Vec3A| world.cluster_at(at.as_dvec3());
    let corners = Bounds::point(DVec3::ZERO).grown(1.0).corners().map(|corner| corner.as_vec3a());
    let nudges = [0.0, 0.25, 2.0].into_iter().flat_map(|by| corners.map(|corner| lamp.at + corner * by));
    let is_clear = |at: &Vec3A| corners.iter().all(|corner| is_open(*at + corner * 0.1).is_some());
    let at = nudges.clone().find(is_clear).or_else(|| nudges.clone().find(|&at| is_open(at).is_some()))?;
    Some(Lamp { at, cluster: is_open(at), ..lamp })
}
