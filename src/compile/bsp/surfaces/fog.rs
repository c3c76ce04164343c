//! Fog volumes, and the surfaces inside them.

use super::faces::Face;
use crate::assets::BspInput;
use crate::compile::bsp::hulls::Hulls;
use crate::game::Parms;
use crate::geometry::{Placement, Winding, placement, tolerance};
use crate::world::{Brush, Fog, Surface};

pub fn volumes(input: &BspInput, brushes: &[Brush], hulls: &Hulls) -> Vec<Fog> {
    let foggy =
        brushes.iter().enumerate().filter(|(_, brush)| input.material(brush.contents).shader.fog.is_some());
    let volume = |(index, brush): (usize, &Brush)| {
        let open = brush
            .sides
            .iter()
            .zip(&hulls[index])
            .filter(|(side, hull)| hull.is_some() && !input.material(side.shader).is(Parms::NODRAW));
        // Axial sides are in the engine's order, so the top wins.
        let visible = open.max_by_key(|(side, _)| side.plane.axis().is_some());
        Fog { shader: brush.contents, brush: Some(index), visible_side: visible.map(|(side, _)| side.plane) }
    };
    foggy.map(volume).collect()
}

/// Cuts faces where they enter fog, and marks the parts inside.
pub fn cut_faces<'a>(
    input: &BspInput,
    mut faces: Vec<Face<'a>>,
    fogs: &[Fog],
    brushes: &[Brush],
) -> Vec<Face<'a>> {
    for (fog, brush) in (0..).zip(fogs.iter().filter_map(|fog| brushes.get(fog.brush?))) {
        let mut outside = Vec::new();
        for face in &mut faces {
            // A face on the fog's boundary is inside it only if it faces in.
            let faces_out = || {
                brush.planes().any(|wall| {
                    wall.normal.dot(face.plane.normal) > 0.0
                        && placement(&face.winding, &wall, tolerance::ON_PLANE) == Placement::On
                })
            };
            let near = brush.bounds.grown(tolerance::ON_PLANE).overlaps(&face.winding.bounds());
            if !near || input.material(face.side.shader).is(Parms::NO_FOG) || faces_out() {
                continue;
            }
            let mut pieces: Vec<Winding> = Vec::new();
            if let Some(inside) =
                face.winding.clone().subtract(brush.planes(), tolerance::ON_PLANE, |piece| pieces.push(piece))
            {
                if !input.material(face.side.shader).is(Parms::NO_CLIP) {
                    outside.extend(pieces.into_iter().map(|winding| Face { winding, ..*face }));
                    face.winding = inside;
                }
                face.fog = Some(fog);
            }
        }
        faces.append(&mut outside);
    }
    faces
}

/// Patches and models are not cut. The engine works out how deep in the fog each vertex is.
pub fn assign_whole(input: &BspInput, surfaces: &mut [Surface], fogs: &[Fog], brushes: &[Brush]) {
    for (fog, brush) in (0..).zip(fogs.iter().filter_map(|fog| brushes.get(fog.brush?))) {
        let enters =
            |corners| Winding::from_iter(corners).behind_all(brush.planes(), tolerance::ON_PLANE).is_some();
        for surface in surfaces.iter_mut().filter(|surface| !input.material(surface.shader).is(Parms::NO_FOG))
        {
            if brush.bounds.overlaps(&surface.mesh.bounds()) && surface.mesh.all_corners().any(enters) {
                surface.fog = Some(fog);
            }
        }
    }
}
