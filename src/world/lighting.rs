//! What the light stage makes: floats, in no game's format.
//!
//! Colours are on the scale of lightmap bytes, and are not yet limited to 255.

use glam::{DVec3, IVec3, UVec2, Vec2, Vec3};
use smallvec::{SmallVec, smallvec};

use crate::geometry::Bounds;

pub struct Lighting {
    /// One for each of [`Geometry::surfaces`](super::Geometry::surfaces).
    pub surfaces: Vec<SurfaceLight>,
    pub grid: LightGrid,
}

/// Lists are in the order of [`Surface::vertices`](super::Surface::vertices).
#[derive(Default)]
pub struct SurfaceLight {
    /// `None` if it is lit by vertex.
    pub lightmap: Option<Lightmap>,
    /// There are no layers for a surface that takes no light, such as sky.
    pub vertices: Layers,
    /// Where light is rounded over edges, the normals that take the place of the surface's.
    pub smoothed_normals: Option<Vec<Vec3>>,
}

/// One surface's rectangle of texels. The encoder finds it a place on a page.
pub struct Lightmap {
    pub size: UVec2,
    /// Where each vertex lies, in texels from the middle of the first.
    pub vertex_texels: Vec<Vec2>,
    /// Row by row.
    pub texels: Layers,
}

/// The light for things that move. Points in solid are left out.
pub struct LightGrid {
    pub shape: GridShape,
    /// Each open point's place in the whole grid, where X varies fastest.
    pub open_points: Vec<u32>,
    pub ambient: Layers,
    /// These have directions.
    pub directed: Layers,
}

#[derive(Clone, Copy, Debug)]
pub struct GridShape {
    pub start: DVec3,
    pub cell: DVec3,
    pub size: IVec3,
}

/// Lights of one style flicker or switch together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Style(pub u8);

/// The light on a list of samples, with a layer for each style that reaches them.
#[derive(Default)]
pub struct Layers(pub SmallVec<[Layer; 1]>);

pub struct Layer {
    pub style: Style,
    pub colors: Vec<Vec3>,
    /// Unit vectors toward the light, where they are worked out.
    pub directions: Option<Vec<Vec3>>,
}

impl Style {
    pub const STEADY: Self = Self(0);
}

impl Layers {
    pub fn steady(colors: Vec<Vec3>, directions: Option<Vec<Vec3>>) -> Self {
        Self(smallvec![Layer { style: Style::STEADY, colors, directions }])
    }

    pub fn of(&self, style: Style) -> Option<&Layer> {
        self.0.iter().find(|layer| layer.style == style)
    }
}

impl GridShape {
    /// The engine finds it the same way, from the world's bounds.
    pub fn new(bounds: Bounds, cell: DVec3) -> Self {
        let first = (bounds.min / cell).ceil();
        let last = (bounds.max / cell).floor();
        Self { start: first * cell, cell, size: (last - first + 1.0).as_ivec3() }
    }

    /// A float, since a small cell in a large map gives more points than an integer holds.
    pub fn points(&self) -> f64 {
        self.size.max(IVec3::ZERO).as_dvec3().element_product()
    }

    pub fn index_of(&self, point: IVec3) -> usize {
        (point.x + self.size.x * (point.y + self.size.y * point.z)) as usize
    }
}
