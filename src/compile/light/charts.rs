//! Gives surfaces their rectangles of texels, and packs those into pages.

use std::cmp::Reverse;

use glam::{DVec2, DVec3, UVec2, Vec2};
use rayon::prelude::*;

use super::sources::first_number;
use crate::assets::Level;
use crate::formats::bsp::MOST_LIGHTMAPS;
use crate::geometry::{Patch, triangle_normal};
use crate::world::{Shape, Surface};

pub const PAGE: u32 = 128;
const SAMPLE_SIZE: f64 = 16.0;

#[derive(Clone, Copy, Debug)]
pub struct Chart {
    pub size: UVec2,
    /// Between texels, in world units.
    pub spacing: f64,
}

/// By surface: its chart, and that chart's page and corner there.
pub struct Atlas {
    pub charts: Vec<Option<Chart>>,
    pub places: Vec<Option<(u32, UVec2)>>,
}

impl Atlas {
    /// Texels are `coarseness` times their proper width, or as much wider as the engine's pages need.
    pub fn new(level: &Level, surfaces: &mut [Surface], coarseness: f64) -> Self {
        let charts: Vec<_> = surfaces.par_iter_mut().map(|own| unfold(level, own, coarseness)).collect();
        let atlas = Self { places: pack(&charts), charts };
        // By then each chart is a few texels, and the most surfaces that a map may have would fit.
        let is_hopeless = coarseness > 100.0;
        if atlas.pages() <= MOST_LIGHTMAPS || is_hopeless {
            atlas
        } else {
            Self::new(level, surfaces, coarseness * 1.5)
        }
    }

    pub fn pages(&self) -> usize {
        self.places.iter().flatten().map(|&(page, _)| page as usize + 1).max().unwrap_or(0)
    }
}

/// Leaves each vertex's `lightmap_uv` in texels from the middle of the chart's first. `None` if it is lit by vertex.
fn unfold(level: &Level, surface: &mut Surface, coarseness: f64) -> Option<Chart> {
    let shader = &level.material(surface.shader).shader;
    if !shader.takes_lightmap() {
        return None;
    }
    let keys = &level.map.entity(surface.sources.first()?.entity()?).keys;
    let is_lightmapped = level.is_lightmapped(surface.sources[0], surface.shader);
    let positive = |names| first_number(keys, names).filter(|&number| number > 0.0);
    let size = shader.glow.sample_size.or(positive(&["_lightmapsamplesize", "_samplesize", "_ss"]));
    let scale = positive(&["_lightmapscale", "lightmapscale", "_ls"]).unwrap_or(1.0);
    let spacing = (size.unwrap_or(SAMPLE_SIZE) * scale * coarseness).floor().clamp(1.0, 16384.0);
    match &mut surface.shape {
        Shape::Planar(plane) => project(plane.normal, surface, spacing),
        Shape::Patch { controls, .. } => {
            let across =
                stations(controls.width, controls.height, |along, other| controls.position(along, other));
            let down =
                stations(controls.height, controls.width, |along, other| controls.position(other, along));
            let lengths = DVec2::new(across[across.len() - 1], down[down.len() - 1]).max(DVec2::ONE);
            let steps = (lengths / spacing).ceil().min(DVec2::splat(f64::from(PAGE - 1)));
            for (index, point) in controls.points.iter_mut().enumerate() {
                point.lightmap_uv =
                    (DVec2::new(across[index % across.len()], down[index / across.len()]) / lengths * steps)
                        .as_vec2();
            }
            surface.mesh = Patch::tessellate(controls);
            surface.sources.resize(surface.mesh.triangles.len(), surface.sources[0]);
            Some(Chart { size: steps.as_uvec2() + 1, spacing: (lengths / steps).max_element() })
        }
        Shape::Soup if is_lightmapped => {
            project(surface.mesh.all_corners().map(triangle_normal).sum(), surface, spacing)
        }
        Shape::Soup => None,
    }
}

/// Along the axis that is nearest to a normal.
fn project(normal: DVec3, surface: &mut Surface, spacing: f64) -> Option<Chart> {
    let steepest = normal.abs().max_position();
    let flat = |at: DVec3| DVec2::new(at[usize::from(steepest == 0)], at[2 - usize::from(steepest == 2)]);
    let bounds = surface.mesh.bounds();
    // Texels lie on one lattice, so that faces which meet have the same ones along their seam.
    let ends = |spacing: f64| ((flat(bounds.min) / spacing).floor(), (flat(bounds.max) / spacing).ceil());
    let fits = |&spacing: &f64| (ends(spacing).1 - ends(spacing).0).max_element() < f64::from(PAGE);
    let spacing = (0..).map(|more| spacing + f64::from(more)).find(fits)?;
    let (first, last) = ends(spacing);
    surface
        .vertices_mut()
        .for_each(|vertex| vertex.lightmap_uv = (flat(vertex.position) / spacing - first).as_vec2());
    Some(Chart { size: (last - first).as_uvec2() + 1, spacing })
}

/// How far along a patch each line of control points is, where it is widest.
fn stations(length: usize, breadth: usize, point: impl Fn(usize, usize) -> DVec3) -> Vec<f64> {
    let step = |along: usize| {
        (0..breadth).map(|other| point(along - 1, other).distance(point(along, other))).fold(0.0, f64::max)
    };
    let later = (1..length).scan(0.0, |sum, along| {
        *sum += step(along);
        Some(*sum)
    });
    std::iter::once(0.0).chain(later).collect()
}

/// Each chart's page, and its corner there. The tallest go first, in shelves.
fn pack(charts: &[Option<Chart>]) -> Vec<Option<(u32, UVec2)>> {
    let mut order: Vec<(usize, UVec2)> =
        charts.iter().enumerate().filter_map(|(index, chart)| Some((index, chart.as_ref()?.size))).collect();
    order.sort_by_key(|(_, size)| Reverse((size.y, size.x)));
    let (mut places, mut filled) = (vec![None; charts.len()], Vec::<u32>::new());
    // The shelves that have each amount of room left. All are tall enough.
    let mut shelves: Vec<Vec<(u32, UVec2)>> = vec![Vec::new(); PAGE as usize + 1];
    for (index, size) in order {
        let (page, corner) = shelves[size.x as usize..].iter_mut().find_map(Vec::pop).unwrap_or_else(|| {
            let page = filled.iter().position(|height| height + size.y <= PAGE).unwrap_or(filled.len());
            filled.resize(filled.len().max(page + 1), 0);
            filled[page] += size.y;
            (page as u32, UVec2::new(0, filled[page] - size.y))
        });
        places[index] = Some((page, corner));
        shelves[(PAGE - corner.x - size.x) as usize].push((page, corner + UVec2::new(size.x, 0)));
    }
    places
}

/// From texels of a chart to the coordinates of its page.
pub fn on_page(texels: Vec2, corner: UVec2) -> Vec2 {
    (texels + corner.as_vec2() + 0.5) / PAGE as f32
}
