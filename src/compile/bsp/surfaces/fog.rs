//! Fog volumes, and the surfaces inside them.

use super::faces::DrawFace;
use crate::assets::BspInput;
use crate::compile::bsp::hulls::Hulls;
use crate::game::Parms;
use crate::geometry::{Placement, Winding, placement, tolerance};
use crate::world::{Brush, Fog, Surface};

pub fn volumes(input: &BspInput, brushes: &[Brush], hulls: &Hulls) -> Vec<Fog> {
    let mut fogs = Vec::new();
    for (index, brush) in brushes.iter().enumerate() {
        if input.material(brush.contents).shader.fog.is_none() {
            continue;
        }
        let sides = brush.sides.iter().zip(&hulls[index]);
        let drawn =
            sides.filter(|(side, hull)| hull.is_some() && !input.material(side.shader).is(Parms::NODRAW));
        // Axial sides are in the engine's order, so the top wins.
        let visible_side = drawn.map(|(side, _)| side.plane).max_by_key(|plane| plane.axis().is_some());
        fogs.push(Fog { shader: brush.contents, brush: Some(index), visible_side });
    }
    fogs
}

/// Each fog's number and brush.
fn fog_brushes<'a>(fogs: &[Fog], brushes: &'a [Brush]) -> impl Iterator<Item = (u32, &'a Brush)> {
    (0..).zip(fogs.iter().filter_map(|fog| brushes.get(fog.brush?)))
}

/// Whether a face lies on a brush's boundary and faces out of the brush.
fn faces_out_of(face: &DrawFace, brush: &Brush) -> bool {
    brush.planes().any(|wall| {
        wall.normal.dot(face.plane.normal) > 0.0
            && placement(&face.winding, &wall, tolerance::ON_PLANE) == Placement::On
    })
}

/// Cuts faces where they enter fog, and marks the parts inside.
pub fn cut_faces<'a>(
    input: &BspInput,
    mut faces: Vec<DrawFace<'a>>,
    fogs: &[Fog],
    brushes: &[Brush],
) -> Vec<DrawFace<'a>> {
    for (fog, brush) in fog_brushes(fogs, brushes) {
        let mut outside = Vec::new();
        for face in &mut faces {
            let material = input.material(face.side.shader);
            let is_near = brush.bounds.grown(tolerance::ON_PLANE).overlaps(&face.winding.bounds());
            if !is_near || material.is(Parms::NO_FOG) || faces_out_of(face, brush) {
                continue;
            }
            let mut pieces: Vec<Winding> = Vec::new();
            let inside = face
                .winding
                .clone()
                .subtract(brush.planes(), tolerance::ON_PLANE, |piece| pieces.push(piece));
            let Some(inside) = inside else { continue };
            if !material.is(Parms::NO_CLIP) {
                outside.extend(pieces.into_iter().map(|winding| DrawFace { winding, ..*face }));
                face.winding = inside;
            }
            face.fog = Some(fog);
        }
        faces.append(&mut outside);
    }
    faces
}

/// Patches and models are not cut. The engine works out how deep in the fog each vertex is.
pub fn assign_whole(input: &BspInput, surfaces: &mut [Surface], fogs: &[Fog], brushes: &[Brush]) {
    for (fog, brush) in fog_brushes(fogs, brushes) {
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
