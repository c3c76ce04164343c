//! What light needs of the materials' images.

use glam::{DVec3, Vec3};
use rayon::prelude::*;

use super::input::glows;
use crate::assets::{Files, Image, Material};
use crate::game::Parms;
use crate::world::Geometry;

/// The colour of a material that has no image.
const MID_GREY: Vec3 = Vec3::splat(0.5);

/// Both lists are by material.
pub struct LightImages {
    /// The images of the materials that filter light.
    pub filters: Vec<Option<Image>>,
    /// The mean colour, from 0 to 1, of those that glow or are to bounce light.
    pub mean_colors: Vec<Vec3>,
}

impl LightImages {
    pub fn load(geometry: &Geometry, files: &Files, will_bounce: bool) -> Self {
        let load = |material: &Material| {
            let is_filter = material.is(Parms::LIGHT_FILTER | Parms::ALPHA_SHADOW);
            let is_needed = will_bounce || is_filter || glows(material);
            let image = is_needed.then(|| material.light_image(files)).flatten();
            let color = image.as_ref().map_or(MID_GREY, mean_color);
            (image.filter(|_| is_filter), color)
        };
        let (filters, mean_colors) = geometry.materials.par_iter().map(load).unzip();
        Self { filters, mean_colors }
    }

    /// By material, the share of each colour that it gives back.
    pub fn albedos(&self, geometry: &Geometry) -> Vec<Vec3> {
        let materials = geometry.materials.iter().zip(&self.mean_colors);
        materials.map(|(material, &color)| if material.is(Parms::SKY) { Vec3::ZERO } else { color }).collect()
    }
}

fn mean_color(image: &Image) -> Vec3 {
    let texels = image.pixels().map(|texel| DVec3::new(texel[0].into(), texel[1].into(), texel[2].into()));
    (texels.sum::<DVec3>() / 255.0 / image.pixels().len().max(1) as f64).as_vec3()
}
