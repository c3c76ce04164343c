//! What a shader's `q3map_` keywords do to its surfaces.

use glam::DVec2;

use crate::assets::{BspInput, Material};
use crate::formats::shader::AlphaMod;
use crate::game::Parms;
use crate::geometry::{Vertex, tolerance};
use crate::world::{Brush, Shape, Surface};

/// Applies `q3map_tcGen` and `q3map_tcMod`, then drops whole repeats so that precision is kept.
pub fn finish_uvs(material: &Material, vertices: &mut [Vertex]) {
    let shader = &material.shader;
    let mut low = DVec2::INFINITY;
    let mut high = DVec2::NEG_INFINITY;
    for vertex in &mut *vertices {
        let uv = shader.texture_axes.map_or(vertex.uv, |axes| axes.at(vertex.position));
        vertex.uv = shader.texture_transform.transform_point2(uv);
        low = low.min(vertex.uv);
        high = high.max(vertex.uv);
    }
    if !material.is(Parms::GLOBAL_TEXTURE) {
        let repeats = ((low + high) / 2.0).floor();
        for vertex in vertices {
            vertex.uv -= repeats;
        }
    }
}

/// Applies each surface's own `q3map_alphaMod`s, and then those of the volumes around its vertices.
pub fn apply_alpha_mods(input: &BspInput, surfaces: &mut [Surface], brushes: &[Brush]) {
    let volumes: Vec<&Brush> =
        brushes.iter().filter(|brush| input.material(brush.contents).is(Parms::ALPHA_VOLUME)).collect();
    for surface in surfaces {
        let shader_mods = &input.material(surface.shader).shader.alpha_mods;
        if shader_mods.is_empty() && volumes.is_empty() {
            continue;
        }
        for vertex in surface.vertices_mut() {
            modify_alpha(vertex, shader_mods);
        }
        let bounds = surface.mesh.bounds().grown(tolerance::ON_PLANE);
        for volume in volumes.iter().filter(|volume| volume.bounds.overlaps(&bounds)) {
            let volume_mods = &input.material(volume.contents).shader.alpha_mods;
            for vertex in
                surface.vertices_mut().filter(|vertex| volume.contains(vertex.position, tolerance::ON_PLANE))
            {
                modify_alpha(vertex, volume_mods);
            }
        }
        surface.retessellate();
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
pub fn add_copies(input: &BspInput, surfaces: &mut Vec<Surface>) {
    let mut copies = Vec::new();
    for surface in &*surfaces {
        for shader in std::iter::successors(Some(surface.shader), |&shader| input.material(shader).clone) {
            if shader != surface.shader {
                copies.push(Surface { shader, ..surface.clone() });
            }
            if let Some(shader) = input.material(shader).back {
                let mut back = Surface { shader, ..surface.clone() };
                // A back shader that inverts is turned on output, and must not be turned twice.
                if !input.material(shader).is(Parms::INVERT) {
                    back.invert();
                    back.retessellate();
                }
                copies.push(back);
            }
        }
    }
    surfaces.append(&mut copies);
}

/// Comes after surfaces are listed in leaves: an inverted face still belongs to the room it bounds.
pub fn invert_and_offset(input: &BspInput, surface: &mut Surface) {
    let material = input.material(surface.shader);
    if material.is(Parms::INVERT) {
        surface.invert();
    }
    let offset = material.shader.offset;
    if offset != 0.0 {
        for vertex in surface.vertices_mut() {
            vertex.position += vertex.normal.as_dvec3() * offset;
        }
        if let Shape::Planar(plane) = &mut surface.shape {
            *plane = plane.pushed(offset);
        }
    }
    if material.is(Parms::INVERT) || offset != 0.0 {
        surface.retessellate();
    }
}
