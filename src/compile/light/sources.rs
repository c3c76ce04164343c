//! Finds a map's lamps: light entities, glowing surfaces, and the sky.

use glam::{DVec3, Vec2, Vec3, Vec3A};
use rayon::prelude::*;

use super::input::LightInput;
use super::lamp::{FAINTEST, Kind, Lamp, Panel};
use crate::assets::{Falloff, Files, LightEntity, Material, load_image, normalised, texel_at};
use crate::formats::shader::{Backsplash, Cull, Skylight, sky_box_images};
use crate::game::Parms;
use crate::geometry::{Bounds, GOLDEN_ANGLE, Plane, Split, Winding, triangle_normal};
use crate::problem::Source;
use crate::world::{Geometry, Shape};

/// q3map2 widens a spot's circle by this much, in world units.
const SPOT_MARGIN: f32 = 16.0;
/// What q3map2 divides a linear light's strength by.
const LINEAR_DIVISOR: f32 = 8000.0;
const BULB_SCALE: f32 = 7500.0;
const PANEL_SCALE: f32 = 0.75;

/// `colors` has the mean colour of each material that glows.
pub fn lamps(input: &LightInput, geometry: &Geometry, files: &Files, colors: &[Vec3]) -> Vec<Lamp> {
    let mut lamps: Vec<Lamp> = input.lights.iter().map(|(light, aim)| of_entity(light, *aim)).collect();
    let has_suns = input.world.has_shader_suns;
    let mut is_met = vec![false; geometry.materials.len()];
    for (_, surface, model) in geometry.drawn_surfaces() {
        let (material, shader) = (geometry.material(surface.shader), surface.shader);
        let color = normalised(material.shader.light.color.unwrap_or(colors[shader.0 as usize]));
        let like = |source| Lamp { shader: Some(shader), ..lamp(source, color) };
        if !std::mem::replace(&mut is_met[shader.0 as usize], true) {
            add_sky(material, &like(surface.sources[0]), has_suns, files, &mut lamps);
        }
        match (material.shader.light.surface_light, &surface.shape) {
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
    lamps.into_par_iter().filter_map(|lamp| in_the_open(geometry, lamp)).collect()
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

/// `target` is the place that it aims at.
fn of_entity(light: &LightEntity, target: Option<DVec3>) -> Lamp {
    let at = light.origin.as_vec3a();
    let bulb = Lamp {
        at,
        strength: light.intensity * BULB_SCALE,
        lights_surfaces: light.lights_surfaces,
        lights_grid: light.lights_grid,
        ..lamp(Source::Entity(light.entity), light.color)
    };
    let aim = target.map(|target| target.as_vec3a() - at).filter(|aim| aim.length() > 0.0);
    match (aim, light.falloff) {
        (Some(aim), _) if light.is_sun => {
            Lamp { at: -aim.normalize(), strength: light.intensity, kind: Kind::Sun(None), ..bulb }
        }
        (Some(aim), _) => {
            let spread = (light.spot_radius + SPOT_MARGIN) / aim.length();
            Lamp { kind: Kind::Bulb { by_angle: true, cone: Some((aim.normalize(), spread)) }, ..bulb }
        }
        (None, Falloff::Linear { fade }) => {
            Lamp { strength: bulb.strength / LINEAR_DIVISOR, kind: Kind::Linear { fade }, ..bulb }
        }
        (None, Falloff::InverseSquare { by_angle }) => {
            Lamp { kind: Kind::Bulb { by_angle, cone: None }, ..bulb }
        }
    }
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
    for sun in material.shader.light.suns.iter().filter(|_| has_suns) {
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
    if let Some(Skylight { intensity: value, iterations: steps }) =
        material.shader.light.skylight.filter(|sky| sky.intensity > 0.0)
    {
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
        (&material.shader.light, material.is(Parms::FOG) || material.shader.cull != Cull::ShowFront);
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
            let strength = PANEL_SCALE * glow.surface_light;
            let Backsplash { strength: splash, distance: out } = glow.backsplash;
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
fn in_the_open(geometry: &Geometry, lamp: Lamp) -> Option<Lamp> {
    if matches!(lamp.kind, Kind::Sun(_)) {
        return Some(lamp);
    }
    let is_open = |at: Vec3A| geometry.cluster_at(at.as_dvec3());
    let corners = Bounds::point(DVec3::ZERO).grown(1.0).corners().map(|corner| corner.as_vec3a());
    let nudges = [0.0, 0.25, 2.0].into_iter().flat_map(|by| corners.map(|corner| lamp.at + corner * by));
    let is_clear = |at: &Vec3A| corners.iter().all(|corner| is_open(*at + corner * 0.1).is_some());
    let at = nudges.clone().find(is_clear).or_else(|| nudges.clone().find(|&at| is_open(at).is_some()))?;
    Some(Lamp { at, cluster: is_open(at), ..lamp })
}
