//! Lightmap pages: their size, where each surface's texels go on them, and light as bytes.

use std::cmp::Reverse;
use std::f32::consts::TAU;

use glam::{UVec2, Vec2, Vec3};

use super::GridPoint;
use crate::game::BspFormat;

/// The side of an IBSP page, in texels.
pub(super) const IBSP_PAGE_SIZE: usize = 128;

/// The side of a lightmap page, in texels. No surface's lightmap can be larger.
pub fn page_size(format: BspFormat) -> u32 {
    match format {
        BspFormat::Ibsp46 => IBSP_PAGE_SIZE as u32,
    }
}

/// Where one surface's lightmap lies.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub page: u32,
    pub corner: UVec2,
}

/// Lightmaps, packed into pages.
pub struct Atlas {
    pub page_size: u32,
    pub pages: usize,
    /// In the order of the sizes that were packed.
    pub slots: Vec<Option<Slot>>,
}

impl Atlas {
    /// Packs in shelves, the tallest lightmaps first.
    pub fn pack(sizes: &[Option<UVec2>], format: BspFormat) -> Self {
        let page_size = page_size(format);
        let mut order: Vec<(usize, UVec2)> =
            sizes.iter().enumerate().filter_map(|(index, size)| Some((index, (*size)?))).collect();
        order.sort_by_key(|(_, size)| Reverse((size.y, size.x)));

        let mut slots = vec![None; sizes.len()];
        let mut used_heights = Vec::new();
        // The free ends of shelves, by their widths. Every shelf is tall enough for what is left.
        let mut shelves: Vec<Vec<Slot>> = vec![Vec::new(); page_size as usize + 1];
        for (index, size) in order {
            let on_shelf = shelves[size.x as usize..].iter_mut().find_map(Vec::pop);
            let slot = on_shelf.unwrap_or_else(|| start_shelf(&mut used_heights, size.y, page_size));
            slots[index] = Some(slot);
            let rest = Slot { page: slot.page, corner: slot.corner + UVec2::new(size.x, 0) };
            shelves[(page_size - rest.corner.x) as usize].push(rest);
        }
        Self { page_size, pages: used_heights.len(), slots }
    }

    /// Converts a position in texels, from the middle of a lightmap's first texel, to coordinates on its page.
    pub fn page_uv(&self, slot: Slot, texels: Vec2) -> Vec2 {
        (texels + slot.corner.as_vec2() + 0.5) / self.page_size as f32
    }
}

/// Starts a shelf on the first page that has room for it, or on a new page.
fn start_shelf(used_heights: &mut Vec<u32>, height: u32, page_size: u32) -> Slot {
    let page = used_heights.iter().position(|used| used + height <= page_size).unwrap_or(used_heights.len());
    if page == used_heights.len() {
        used_heights.push(0);
    }
    let corner = UVec2::new(0, used_heights[page]);
    used_heights[page] += height;
    Slot { page: page as u32, corner }
}

/// A colour that is too bright for a byte keeps its hue.
pub fn color_bytes(color: Vec3) -> [u8; 3] {
    let limited = color * 255.0 / color.max_element().max(255.0);
    limited.to_array().map(|channel| (channel + 0.5) as u8)
}

impl GridPoint {
    /// A point in open space. `direction` is toward the light, and of unit length.
    pub fn new(ambient: Vec3, directed: Vec3, direction: Vec3) -> Self {
        let angle_byte = |radians: f32| (radians.rem_euclid(TAU) / TAU * 255.0) as u8;
        Self {
            // The engine takes a point with no ambient light to be in solid.
            ambient: color_bytes(ambient.max(Vec3::ONE)),
            directed: color_bytes(directed),
            polar: angle_byte(direction.z.clamp(-1.0, 1.0).acos()),
            azimuth: angle_byte(direction.y.atan2(direction.x)),
        }
    }

    pub fn is_in_solid(&self) -> bool {
        self.ambient == [0; 3]
    }

    /// Toward the light, as the engine reads it.
    pub fn direction(&self) -> Vec3 {
        let cos_sin = |byte: u8| Vec2::from_angle(f32::from(byte) / 256.0 * TAU);
        let polar = cos_sin(self.polar);
        (cos_sin(self.azimuth) * polar.y).extend(polar.x)
    }
}
