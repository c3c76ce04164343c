//! Knows a shadow volume's two shaders by what they do, whatever they are called.

use crate::assets::Material;
use crate::formats::map::ShaderId;
use crate::formats::shader::{Blend, Cull, Parms};
use crate::world::World;

const SHADOW_SORT: f32 = 12.0;

/// Which side of a volume a shader is seen from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Facing {
    Outward,
    Inward,
}

/// Whether it has the one stage of a volume. A decal or a detail texture can have that blend too.
pub fn is_pass(material: &Material) -> bool {
    let shader = material.drawn();
    matches!(&shader.stages[..], [only] if only.blend == Some(Blend::DOUBLE))
        && !shader.is(Parms::POLYGON_OFFSET)
}

/// The shader that the compiler copies a volume's faces with.
pub fn copy_of(material: &Material) -> Option<ShaderId> {
    material.clone.or(material.back)
}

/// The shaders that mappers put on volumes. One whose copy is missing or wrong still counts.
pub fn volume_shaders(world: &World) -> Vec<ShaderId> {
    let passes = || (0..).map(ShaderId).zip(world.materials.iter()).filter(|(_, material)| is_pass(material));
    let copies: Vec<ShaderId> = passes().filter_map(|(_, material)| copy_of(material)).collect();
    let own = passes().filter(|(id, material)| {
        let is_sorted_so = material.drawn().sort == Some(SHADOW_SORT) && !material.is(Parms::SOLID);
        (copy_of(material).is_some() || is_sorted_so) && !copies.contains(id)
    });
    own.map(|(id, _)| id).collect()
}

/// `is_turned` is whether the compiler turns its faces whatever it says itself.
pub fn facing(material: &Material, is_turned: bool) -> Facing {
    let is_inward = (is_turned || material.is(Parms::INVERT)) != (material.drawn().cull == Cull::ShowBack);
    if is_inward { Facing::Inward } else { Facing::Outward }
}

/// By shader, for those that are half of a volume.
pub fn facings(world: &World) -> Vec<Option<Facing>> {
    let mut facings = vec![None; world.materials.len()];
    for shader in volume_shaders(world) {
        let material = world.material(shader);
        facings[shader.0 as usize] = Some(facing(material, false));
        if let Some(copy) = copy_of(material).filter(|&copy| is_pass(world.material(copy))) {
            facings[copy.0 as usize] = Some(facing(world.material(copy), material.clone.is_none()));
        }
    }
    facings
}
