//! Lends an older compile's light to new geometry, until that has been lit.

use std::hash::{BuildHasher, Hash, Hasher};

use glam::Vec2;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::encoded_light::{EncodedLight, EncodedSurface};
use super::geometry::Geometry;
use super::surface::Surface;

/// What a new or changed surface gets.
const PLAIN_GREY: [u8; 3] = [40; 3];

impl EncodedLight {
    /// This light, which is `old`'s, on the surfaces that `new` still has.
    pub fn carried_over(&self, old: &Geometry, new: &Geometry) -> Self {
        let old_surfaces = old.surfaces.iter().map(|surface| fingerprint(old, surface));
        let known: FxHashMap<u64, &EncodedSurface> = old_surfaces.zip(&self.surfaces).collect();

        let mut pages = self.pages.clone();
        let plain_page = vec![PLAIN_GREY; self.page_size.pow(2) as usize];
        if pages.last() != Some(&plain_page) {
            pages.push(plain_page);
        }
        let plain = |surface: &Surface| {
            let mut light = EncodedSurface::as_it_is(surface, Some(pages.len() as u32 - 1));
            for vertex in &mut light.vertices {
                vertex.lightmap_uv = Vec2::splat(0.5);
                vertex.color = PLAIN_GREY;
            }
            light
        };
        let light_of = |surface| {
            known.get(&fingerprint(new, surface)).map_or_else(|| plain(surface), |&light| light.clone())
        };
        let surfaces = new.surfaces.iter().map(light_of).collect();
        Self { pages, surfaces, grid: self.grid.clone(), ..*self }
    }
}

/// The same for two surfaces that have one shader and the same vertices.
fn fingerprint(geometry: &Geometry, surface: &Surface) -> u64 {
    let mut hasher = FxBuildHasher.build_hasher();
    geometry.material(surface.shader).name.hash(&mut hasher);
    for vertex in surface.vertices() {
        vertex.position.to_array().map(f64::to_bits).hash(&mut hasher);
    }
    hasher.finish()
}
