//! What a shader's `q3map_` keywords do to its surfaces.

use glam::DVec2;

use crate::assets::{Level, Material};
use crate::formats::shader::{AlphaMod, Parms};
use crate::geometry::{Vertex, tolerance};
use crate::world::{Brush, Shape, Surface};

/// Applies `q3map_tcGen` and `q3map_tcMod`, then drops whole repeats so that precision is kept.
pub fn finish_uvs(material: &Material, vertices: &mut [Vertex]) {
    let shader = &material.shader;
    let (mut low, mut high) = (DVec2::INFINITY, DVec2::NEG_INFINITY);
    for vertex in &mut *vertices {
        vertex.uv = shader
            .texture_transform
            .transform_point2(shader.texture_axes.map_or(vertex.uv, |axes| axes.at(vertex.position)));
        (low, high) = (low.min(vertex.uv), high.max(vertex.uv));
    }
    if !material.is(Parms::GLOBAL_TEXTURE) {
        let repeats = ((low + high) / 2.0).floor();
        vertices.iter_mut().for_each(|vertex| vertex.uv -= repeats);
    }
}

/// Applies each surface's own `q3map_alphaMod`s, and then those of the volumes around its vertices.
pub fn apply_alpha_mods(level: &Level, surfaces: &mut [Surface], brushes: &[Brush]) {
    let volumes: Vec<&Brush> =
        brushes.iter().filter(|brush| level.material(brush.contents).is(Parms::ALPHA_VOLUME)).collect();
    for surface in surfaces {
        let own = &level.material(surface.shader).shader.alpha_mods;
        if !own.is_empty() {
            surface.vertices_mut().for_each(|vertex| modify_alpha(vertex, own));
        }
        if volumes.is_empty() {
            continue;
        }
        let bounds = surface.mesh.bounds().grown(tolerance::ON_PLANE);
        for volume in volumes.iter().filter(|volume| volume.bounds.overlaps(&bounds)) {
            let inside =
                surface.vertices_mut().filter(|vertex| volume.contains(vertex.position, tolerance::ON_PLANE));
            inside
                .for_each(|vertex| modify_alpha(vertex, &level.material(volume.contents).shader.alpha_mods));
        }
    }
}

fn modify_alpha(vertex: &mut Vertex, mods: &[AlphaMod]) {
    for change in mods {
        let alpha = f64::from(vertex.color[3]);
        vertex.color[3] = match *change {
            AlphaMod::Set(value) => value * 255.0,
            AlphaMod::Scale(factor) => alpha * factor,
            AlphaMod::Slope { along, power } => alpha * vertex.normal.as_dvec3().dot(along).powi(power),
        } as u8;
    }
}

/// Adds the copies that `q3map_cloneShader` and `q3map_backShader` ask for. Clones chain.
pub fn add_copies(level: &Level, surfaces: &mut Vec<Surface>) {
    let mut copies = Vec::new();
    for surface in &*surfaces {
        for shader in std::iter::successors(Some(surface.shader), |&shader| level.material(shader).clone) {
            if shader != surface.shader {
                copies.push(Surface { shader, ..surface.clone() });
            }
            if let Some(shader) = level.material(shader).back {
                let mut back = Surface { shader, ..surface.clone() };
                // A back shader that inverts is turned on output, and must not be turned twice.
                if !level.material(shader).is(Parms::INVERT) {
                    back.invert();
                }
                copies.push(back);
            }
        }
    }
    surfaces.append(&mut copies);
}

/// Comes after surfaces are listed in leaves: an inverted face still belongs to the room it bounds.
pub fn invert_and_offset(level: &Level, surface: &mut Surface) {
    let material = level.material(surface.shader);
    if material.is(Parms::INVERT) {
        surface.invert();
    }
    let offset = material.shader.offset;
    if offset != 0.0 {
        surface.vertices_mut().for_each(|vertex| vertex.position += vertex.normal.as_dvec3() * offset);
        if let Shape::Planar(plane) = &mut surface.shape {
            *plane = plane.pushed(offset);
        }
    }
}
