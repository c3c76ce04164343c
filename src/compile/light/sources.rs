//! Finds a map's lamps: light entities, glowing surfaces, and the sky.

use glam::{DVec3, Vec2, Vec3, Vec3A};
use rayon::prelude::*;

use super::input::LightInput;
use super::lamp::{AreaLight, Cone, Lamp, LampKind, MIN_AMOUNT};
use crate::assets::{Falloff, Files, Image, LightEntity, Material, load_image, normalised, texel_at};
use crate::formats::shader::{Cull, sky_box_images};
use crate::game::Parms;
use crate::geometry::{Bounds, GOLDEN_ANGLE, Plane, Split, Winding, triangle_normal};
use crate::problem::Source;
use crate::world::{Geometry, Shape};

/// q3map2 widens a spot's circle by this much, in world units.
const SPOT_MARGIN: f32 = 16.0;
/// What q3map2 divides a linear light's strength by.
const LINEAR_DIVISOR: f32 = 8000.0;
/// What q3map2 multiplies a point light's intensity by.
const POINT_SCALE: f32 = 7500.0;
/// What q3map2 multiplies `q3map_surfacelight` by, all told.
const AREA_LIGHT_SCALE: f32 = 0.75;
/// Shadow rays aim this many world units in front of an area light, so that its own face does not block them.
const AREA_LIGHT_LIFT: f32 = 1.0;
/// A smaller piece of a face, in square units, gives no light.
const MIN_AREA_LIGHT_AREA: f32 = 1.0;
/// Pieces are made large enough that a face has about this many at most.
const MAX_PIECES_PER_FACE: f64 = 4096.0;
/// The thickness of the planes that cut a face into pieces, in world units.
const SUBDIVISION_EPSILON: f64 = 0.125;
/// Keeps a black sky from dividing by zero.
const MIN_SKY_BRIGHTNESS: f32 = 1e-6;
/// Each image of a sky box is sampled this many times along each side.
const SKY_SAMPLES_PER_SIDE: u32 = 32;
/// A lamp in solid is tried at these distances along each diagonal, in world units on each axis.
const NUDGES: [f32; 3] = [0.0, 0.25, 2.0];
/// A lamp is kept this many world units from walls if it can be.
const WALL_CLEARANCE: f32 = 0.1;

/// The colour of a sky box in one direction.
#[derive(Clone, Copy)]
struct SkySample {
    direction: Vec3,
    color: Vec3,
}

/// `colors` has the mean colour of each material that glows.
pub fn lamps(input: &LightInput, geometry: &Geometry, files: &Files, colors: &[Vec3]) -> Vec<Lamp> {
    let mut lamps: Vec<Lamp> = input.lights.iter().map(|(light, aim)| of_entity(light, *aim)).collect();
    let has_suns = input.world.has_shader_suns;
    let mut is_shader_seen = vec![false; geometry.materials.len()];
    for (_, surface, model) in geometry.drawn_surfaces() {
        let shader = surface.shader;
        let material = geometry.material(shader);
        let color = normalised(material.shader.light.color.unwrap_or(colors[shader.0 as usize]));
        let template = |source| Lamp { shader: Some(shader), ..blank_lamp(source, color) };
        if !is_shader_seen[shader.0 as usize] {
            is_shader_seen[shader.0 as usize] = true;
            if has_suns {
                add_suns(material, &template(surface.sources[0]), &mut lamps);
            }
            add_skylight(material, &template(surface.sources[0]), files, &mut lamps);
        }
        match (material.shader.light.surface_light, &surface.shape) {
            (..=0.0, _) => {}
            // A sprite has no one way that it faces.
            (value, _) if material.is(Parms::AUTOSPRITE) => {
                let at = (surface.mesh.bounds().center() + model.origin).as_vec3a();
                lamps.push(Lamp { at, strength: value * POINT_SCALE, ..template(surface.sources[0]) });
            }
            (_, Shape::Patch { controls, .. }) => {
                for (facet, bulge) in controls.facets() {
                    let facet = facet.iter().map(|corner| corner + model.origin).collect();
                    add_area_lights(material, &template(surface.sources[0]), facet, bulge as f32, &mut lamps);
                }
            }
            _ => {
                for (corners, &source) in surface.mesh.all_corners().zip(&surface.sources) {
                    let triangle = corners.into_iter().map(|corner| corner + model.origin).collect();
                    add_area_lights(material, &template(source), triangle, 0.0, &mut lamps);
                }
            }
        }
    }
    lamps.into_par_iter().filter_map(|lamp| moved_out_of_solid(geometry, lamp)).collect()
}

/// A point light with no position or strength yet.
fn blank_lamp(source: Source, color: Vec3) -> Lamp {
    Lamp {
        at: Vec3A::ZERO,
        cluster: None,
        color,
        strength: 0.0,
        kind: LampKind::Point { by_angle: true, cone: None },
        source,
        shader: None,
        lights_surfaces: true,
        lights_grid: true,
    }
}

/// `target` is the position that the light aims at.
fn of_entity(light: &LightEntity, target: Option<DVec3>) -> Lamp {
    let at = light.origin.as_vec3a();
    let point_light = Lamp {
        at,
        strength: light.intensity * POINT_SCALE,
        lights_surfaces: light.lights_surfaces,
        lights_grid: light.lights_grid,
        ..blank_lamp(Source::Entity(light.entity), light.color)
    };
    let aim = target.map(|target| target.as_vec3a() - at).filter(|aim| aim.length() > 0.0);
    match (aim, light.falloff) {
        (Some(aim), _) if light.is_sun => {
            Lamp { at: -aim.normalize(), strength: light.intensity, kind: LampKind::Sun(None), ..point_light }
        }
        (Some(aim), _) => {
            let spread = (light.spot_radius + SPOT_MARGIN) / aim.length();
            let cone = Cone { axis: aim.normalize(), spread };
            Lamp { kind: LampKind::Point { by_angle: true, cone: Some(cone) }, ..point_light }
        }
        (None, Falloff::Linear { fade }) => Lamp {
            strength: point_light.strength / LINEAR_DIVISOR,
            kind: LampKind::Linear { fade },
            ..point_light
        },
        (None, Falloff::InverseSquare { by_angle }) => {
            Lamp { kind: LampKind::Point { by_angle, cone: None }, ..point_light }
        }
    }
}

/// A sun of the template's sky, at an azimuth and an elevation.
fn sun_lamp(template: &Lamp, color: Vec3, strength: f32, degrees: Vec2) -> Lamp {
    Lamp {
        at: direction_of(degrees).into(),
        color,
        strength,
        kind: LampKind::Sun(template.shader),
        ..*template
    }
}

fn add_suns(material: &Material, template: &Lamp, lamps: &mut Vec<Lamp>) {
    for sun in &material.shader.light.suns {
        let samples = if sun.jitter == 0.0 { 1 } else { sun.samples };
        for sample in 0..samples {
            // A golden-angle spiral covers a disc evenly.
            let jitter = Vec2::from_angle(sample as f32 * GOLDEN_ANGLE as f32)
                * (sample as f32 / samples as f32).sqrt()
                * sun.jitter;
            let degrees = Vec2::new(sun.azimuth, sun.elevation) + jitter;
            lamps.push(sun_lamp(template, normalised(sun.color), sun.intensity / samples as f32, degrees));
        }
    }
}

/// `q3map_skylight` is many faint suns.
fn add_skylight(material: &Material, template: &Lamp, files: &Files, lamps: &mut Vec<Lamp>) {
    let Some(skylight) = material.shader.light.skylight.filter(|sky| sky.intensity > 0.0) else {
        return;
    };
    let angles = skylight_angles(skylight.iterations);
    let strength = skylight.intensity / angles.len() as f32;
    let sky = sample_sky_box(material, files);
    let color_at = |&degrees: &Vec2| {
        if sky.is_empty() { template.color } else { mean_sky_color(&sky, direction_of(degrees)) }
    };
    let colors: Vec<Vec3> = angles.iter().map(color_at).collect();
    let brightest = colors.iter().map(|color| color.max_element()).fold(MIN_SKY_BRIGHTNESS, f32::max);
    for (degrees, color) in angles.into_iter().zip(colors) {
        lamps.push(sun_lamp(template, color / brightest, strength, degrees));
    }
}

/// The azimuths and elevations of a skylight's suns, in degrees: rings of them, and one overhead.
fn skylight_angles(steps: u32) -> Vec<Vec2> {
    let rings = steps - 1;
    let suns_per_ring = 4 * rings;
    let mut angles = Vec::new();
    for ring in 0..rings {
        let elevation = (ring as f32 + 0.5) * 90.0 / steps as f32;
        for sun in 0..suns_per_ring {
            let azimuth = (sun as f32 + ring as f32 / rings as f32) * 360.0 / suns_per_ring as f32;
            angles.push(Vec2::new(azimuth, elevation));
        }
    }
    angles.push(Vec2::new(0.0, 90.0));
    angles
}

/// The cosine-weighted mean of the sky around a direction.
fn mean_sky_color(sky: &[SkySample], direction: Vec3) -> Vec3 {
    let weight = |sample: &SkySample| sample.direction.dot(direction).max(0.0);
    let sum: Vec3 = sky.iter().map(|sample| sample.color * weight(sample)).sum();
    sum / sky.iter().map(weight).sum::<f32>()
}

/// The unit direction with an azimuth and an elevation.
fn direction_of(degrees: Vec2) -> Vec3 {
    let [azimuth, elevation] = degrees.to_array().map(|angle| Vec2::from_angle(angle.to_radians()));
    (azimuth * elevation.x).extend(elevation.y)
}

/// Samples of the upper half of a sky box. There are none if any of its images is missing.
fn sample_sky_box(material: &Material, files: &Files) -> Vec<SkySample> {
    let Some(outer_box) = material.shader.sky.as_ref().and_then(|sky| sky.outer_box.as_ref()) else {
        return Vec::new();
    };
    // The direction to each image's middle, and from there to its top.
    let axes = [
        (Vec3::X, Vec3::Z),
        (-Vec3::X, Vec3::Z),
        (Vec3::Y, Vec3::Z),
        (-Vec3::Y, Vec3::Z),
        (Vec3::Z, -Vec3::X),
    ];
    let sides: Vec<_> = axes.into_iter().zip(sky_box_images(outer_box)).collect();
    let sides = sides.par_iter().map(|((ahead, up), name)| {
        let image = load_image(files, name)?.ok()?;
        Some(sample_sky_image(&image, *ahead, *up))
    });
    sides.collect::<Option<Vec<_>>>().unwrap_or_default().concat()
}

fn sample_sky_image(image: &Image, ahead: Vec3, up: Vec3) -> Vec<SkySample> {
    let mut samples = Vec::new();
    for y in 0..SKY_SAMPLES_PER_SIDE {
        for x in 0..SKY_SAMPLES_PER_SIDE {
            let uv = (Vec2::new(x as f32, y as f32) + 0.5) / SKY_SAMPLES_PER_SIDE as f32;
            let direction =
                (ahead + ahead.cross(up) * (2.0 * uv.x - 1.0) + up * (1.0 - 2.0 * uv.y)).normalize();
            if direction.z >= 0.0 {
                let [red, green, blue, _] = texel_at(image, uv.as_dvec2()).0.map(f32::from);
                samples
                    .push(SkySample { direction, color: Vec3::new(red, green, blue) * direction.dot(ahead) });
            }
        }
    }
    samples
}

/// Faint light is dropped lamp by lamp, so a face has to be cut up as q3map2 cuts it to be as bright.
///
/// The surface itself is `bulge` in front of the middle of `whole`.
fn add_area_lights(material: &Material, template: &Lamp, whole: Winding, bulge: f32, lamps: &mut Vec<Lamp>) {
    let area_normal: DVec3 = whole.fan().map(triangle_normal).sum();
    let Some(normal) = area_normal.as_vec3a().try_normalize() else { return };
    let on_plane = whole[0].as_vec3a();
    let light = &material.shader.light;
    let is_two_sided = material.is(Parms::FOG) || material.shader.cull != Cull::ShowFront;
    let strength = AREA_LIGHT_SCALE * light.surface_light;
    let splash_strength = strength * light.backsplash.strength;
    let max_size = f64::from(light.subdivide).max((area_normal.length() / MAX_PIECES_PER_FACE).sqrt());
    for polygon in subdivided(whole, max_size) {
        let area = polygon.area() as f32;
        if area < MIN_AREA_LIGHT_AREA {
            continue;
        }
        let box_center = polygon.bounds().center().as_vec3a();
        let center = box_center - normal * normal.dot(box_center - on_plane);
        let corners = || polygon.iter().map(|corner| corner.as_vec3a());
        let radius = corners().map(|corner| corner.distance(center)).fold(0.0, f32::max);
        let area_light = AreaLight { corners: corners().collect(), normal, area, radius, is_two_sided };
        let at = center + normal * (AREA_LIGHT_LIFT + bulge.max(0.0));
        lamps.push(Lamp { at, strength, kind: LampKind::Area(area_light), ..*template });

        if splash_strength > MIN_AMOUNT && !material.is(Parms::SKY) {
            let corners = corners().rev().map(|corner| corner + normal * light.backsplash.distance).collect();
            let splash = AreaLight { corners, normal: -normal, area, radius, is_two_sided: false };
            let at = center + normal * (light.backsplash.distance + AREA_LIGHT_LIFT);
            lamps.push(Lamp { at, strength: splash_strength, kind: LampKind::Area(splash), ..*template });
        }
    }
}

/// Halves a polygon until no piece is longer than `max_size` on any axis.
fn subdivided(whole: Winding, max_size: f64) -> Vec<Winding> {
    let mut pieces = Vec::new();
    let mut waiting = vec![whole];
    while let Some(polygon) = waiting.pop() {
        let bounds = polygon.bounds();
        let long_axis = (0..3).find(|&axis| bounds.size()[axis] > max_size);
        let halving_plane = long_axis.map(|axis| Plane::axial(axis, bounds.center()[axis]));
        match halving_plane.map(|plane| polygon.split(&plane, SUBDIVISION_EPSILON)) {
            Some(Split::Across { front, back }) => waiting.extend([front, back]),
            _ => pieces.push(polygon),
        }
    }
    pieces
}

/// Editors put lights right on walls, so a lamp that is just in solid is moved out. A deeper one is dropped.
fn moved_out_of_solid(geometry: &Geometry, lamp: Lamp) -> Option<Lamp> {
    if matches!(lamp.kind, LampKind::Sun(_)) {
        return Some(lamp);
    }
    let cluster_at = |at: Vec3A| geometry.cluster_at(at.as_dvec3());
    let diagonals = Bounds::point(DVec3::ZERO).grown(1.0).corners().map(|corner| corner.as_vec3a());
    let positions = || NUDGES.into_iter().flat_map(|by| diagonals.map(|diagonal| lamp.at + diagonal * by));
    let is_open = |at: &Vec3A| cluster_at(*at).is_some();
    let is_clear = |at: &Vec3A| diagonals.iter().all(|diagonal| is_open(&(*at + diagonal * WALL_CLEARANCE)));
    let at = positions().find(is_clear).or_else(|| positions().find(is_open))?;
    Some(Lamp { at, cluster: cluster_at(at), ..lamp })
}
