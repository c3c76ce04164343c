//! Lends an older compile's light to a new one, until that has its own.

use std::hash::{BuildHasher, Hash, Hasher};

use glam::Vec2;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::formats::bsp::Lightmap;
use crate::world::{Surface, World};

/// What a new or changed surface gets.
const PLAIN: [u8; 3] = [40; 3];

/// `None` if the older one is not lit.
pub fn carried_over(old: &World, new: &World) -> Option<World> {
    let mut lighting = old.lighting.clone()?;
    let key = |world: &World, surface: &Surface| {
        let mut hasher = FxBuildHasher.build_hasher();
        world.material(surface.shader).name.hash(&mut hasher);
        surface.vertices().for_each(|vertex| vertex.position.to_array().map(f64::to_bits).hash(&mut hasher));
        hasher.finish()
    };
    let known: FxHashMap<u64, &Surface> = old.surfaces.iter().map(|own| (key(old, own), own)).collect();
    let plain = Lightmap { texels: [[PLAIN; 128]; 128] };
    if lighting.lightmaps.last() != Some(&plain) {
        lighting.lightmaps.push(plain);
    }
    let mut world = new.clone();
    for surface in &mut world.surfaces {
        let same = known.get(&key(new, surface));
        surface.lightmap = same.map_or(Some(lighting.lightmaps.len() as u32 - 1), |same| same.lightmap);
        let mut lit = same.into_iter().flat_map(|same| same.vertices());
        for vertex in surface.vertices_mut() {
            let lit = lit.next();
            vertex.lightmap_uv = lit.map_or(Vec2::splat(0.5), |lit| lit.lightmap_uv);
            vertex.color[..3].copy_from_slice(lit.map_or(&PLAIN, |lit| &lit.color[..3]));
        }
    }
    Some(World { lighting: Some(lighting), ..world })
}
