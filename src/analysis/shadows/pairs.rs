//! Knows a shadow volume's two shaders by what they do, whatever they are called.

use crate::assets::Material;
use crate::formats::map::ShaderId;
use crate::formats::shader::{Blend, Cull};
use crate::game::Parms;
use crate::world::Geometry;

/// The sort of a volume's dark pass. A shader with this sort is taken for a volume even if it has no clone.
const SHADOW_SORT: f32 = 12.0;

/// Which side of a volume a shader is seen from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VolumeSide {
    Outward,
    Inward,
}

/// Whether a shader has the one stage of a volume. A decal or a detail texture can have that blend too.
pub fn is_shadow_pass(material: &Material) -> bool {
    let shader = material.drawn();
    matches!(&shader.stages[..], [only] if only.blend == Some(Blend::DOUBLE))
        && !shader.is(Parms::POLYGON_OFFSET)
}

/// The shader that the compiler copies a volume's faces with.
pub fn copy_of(material: &Material) -> Option<ShaderId> {
    material.clone.or(material.back)
}

/// The shaders that mappers put on volumes. A shader whose copy is missing or wrong still counts.
pub fn volume_shaders(geometry: &Geometry) -> Vec<ShaderId> {
    let passes = || {
        (0..).map(ShaderId).zip(geometry.materials.iter()).filter(|(_, material)| is_shadow_pass(material))
    };
    let copies: Vec<ShaderId> = passes().filter_map(|(_, material)| copy_of(material)).collect();
    let originals = passes().filter(|(id, material)| {
        let has_shadow_sort = material.drawn().sort == Some(SHADOW_SORT) && !material.is(Parms::SOLID);
        (copy_of(material).is_some() || has_shadow_sort) && !copies.contains(id)
    });
    originals.map(|(id, _)| id).collect()
}

/// `is_inverted` is whether the compiler inverts the shader's faces whatever its script says.
pub fn facing(material: &Material, is_inverted: bool) -> VolumeSide {
    let is_inward = (is_inverted || material.is(Parms::INVERT)) != (material.drawn().cull == Cull::ShowBack);
    if is_inward { VolumeSide::Inward } else { VolumeSide::Outward }
}

/// By shader, the side of a volume that it draws, if any.
pub fn facings(geometry: &Geometry) -> Vec<Option<VolumeSide>> {
    let mut facings = vec![None; geometry.materials.len()];
    for shader in volume_shaders(geometry) {
        let material = geometry.material(shader);
        facings[shader.0 as usize] = Some(facing(material, false));
        if let Some(copy) = copy_of(material).filter(|&copy| is_shadow_pass(geometry.material(copy))) {
            facings[copy.0 as usize] = Some(facing(geometry.material(copy), material.clone.is_none()));
        }
    }
    facings
}
