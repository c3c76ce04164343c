//! How much a model's silhouette changes where its levels switch.

use glam::{DAffine3, DMat2, DVec2, DVec3};
use rustc_hash::FxHashMap;

use crate::assets::{Container, Image, Level, Member, load_image, texel_at};
use crate::formats::lod::Block;
use crate::formats::map::ShaderId;
use crate::formats::model::{Model, Part};
use crate::geometry::Bounds;
use crate::problem::EntityId;
use crate::scene::Billboard;

/// Pops are in the pixels of a picture this wide, with the game's 90 degree view.
pub const SCREEN_WIDTH: f64 = 1920.0;
/// Silhouettes are compared on a grid this fine, from this many sides.
const GRID: usize = 256;
const SIDES: u32 = 8;
/// The grid is this many times as wide as the model, which leaves room for a mesh that turns about one end.
const GRID_MARGIN: f64 = 1.25;
/// The eye is this many cells away, so that all turning meshes face the same way.
const EYE_DISTANCE_IN_CELLS: f64 = 1e6;
/// A texel with less alpha is cut out.
const MIN_OPAQUE_ALPHA: u8 = 128;
/// Each proposed switch is at least this many times as far off as the one before.
const MIN_SWITCH_RATIO: f64 = 1.25;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pop {
    /// The edge of a range.
    pub at: f64,
    /// The area that is covered on only one side of the edge, in square units, from the worst direction.
    area: f64,
}

impl Pop {
    pub fn pixels(&self) -> f64 {
        self.area * (SCREEN_WIDTH / 2.0 / self.at).powi(2)
    }
}

/// By node and part, the image whose alpha cuts it out, if one does.
type Masks<'a> = Vec<Vec<Option<&'a Image>>>;

/// The pop at each edge of the ranges of a `misc_model`'s container, the nearest first.
pub fn pops(level: &Level, entity: EntityId, container: &Container) -> Vec<Pop> {
    let Some(placed) = level.bsp_input.model(entity) else { return Vec::new() };
    let model = &placed.asset.model;
    let mut images = FxHashMap::default();
    for &shader in &placed.shaders {
        images.entry(shader).or_insert_with(|| alpha_mask(level, shader));
    }
    let mut masks: Masks = vec![Vec::new(); model.nodes.len()];
    for ((node, _), shader) in model.parts().zip(&placed.shaders) {
        masks[node as usize].push(images[shader].as_ref());
    }

    let mut edges: Vec<f64> = container
        .block
        .levels
        .iter()
        .flat_map(|level| [level.start, level.end])
        .filter(|&edge| edge > 0.0)
        .collect();
    edges.sort_by(f64::total_cmp);
    edges.dedup();
    let bounds: Bounds =
        container.members.iter().flatten().map(|member| model.nodes[member.node].bounds()).collect();
    let changed_area = |at: f64, side: u32| {
        let angle = f64::from(side) * std::f64::consts::TAU / f64::from(SIDES);
        let view = SideView { bounds, toward_eye: DVec2::from_angle(angle) };
        let near = view.silhouette(model, &masks, container.shown_at(at.next_down(), 1.0));
        let far = view.silhouette(model, &masks, container.shown_at(at, 1.0));
        let changed_cells = near.iter().zip(&far).filter(|(near, far)| near != far).count();
        changed_cells as f64 * view.cell_size().powi(2)
    };
    let sides = if bounds.is_empty() { 0 } else { SIDES };
    let pop = |at: f64| Pop { at, area: (0..sides).map(|side| changed_area(at, side)).fold(0.0, f64::max) };
    edges.into_iter().map(pop).collect()
}

/// The image whose alpha cuts a shader out, if the shader has an alpha test.
fn alpha_mask(level: &Level, shader: ShaderId) -> Option<Image> {
    let stage = level.material(shader).drawn().stages.first().filter(|stage| stage.alpha_test.is_some())?;
    load_image(&level.files, stage.texture.images().first()?)?.ok()
}

/// The same levels, each switching as near as keeps its pop within some pixels. A switch that changes
/// nothing stays, and nothing vanishes sooner than it did.
pub fn propose(block: &Block, pops: &[Pop], pixels: f64) -> Block {
    let mut new_edges: Vec<f64> = Vec::new();
    for (index, pop) in pops.iter().enumerate() {
        let needed = (SCREEN_WIDTH / 2.0 * (pop.area / pixels).sqrt()).ceil();
        let is_last = index + 1 == pops.len();
        let wanted = if pop.area == 0.0 || is_last { needed.max(pop.at) } else { needed };
        let nearest_allowed = new_edges.last().map_or(1.0, |last| (last * MIN_SWITCH_RATIO).ceil());
        new_edges.push(wanted.max(nearest_allowed));
    }
    let mut block = block.clone();
    for edge in block.levels.iter_mut().flat_map(|level| [&mut level.start, &mut level.end]) {
        if let Some(index) = pops.iter().position(|pop| pop.at == *edge) {
            *edge = new_edges[index];
        }
    }
    block
}

/// A horizontal view of a model from far off.
struct SideView {
    bounds: Bounds,
    toward_eye: DVec2,
}

impl SideView {
    fn cell_size(&self) -> f64 {
        GRID_MARGIN * self.bounds.size().length() / GRID as f64
    }

    /// Which cells of the grid some members cover.
    fn silhouette<'a>(
        &self,
        model: &Model,
        masks: &Masks,
        members: impl Iterator<Item = &'a Member>,
    ) -> Vec<bool> {
        let middle = self.bounds.center();
        let eye = middle + self.toward_eye.extend(0.0) * self.cell_size() * EYE_DISTANCE_IN_CELLS;
        let on_grid = |point: DVec3| {
            let offset = point - middle;
            DVec2::new(self.toward_eye.perp_dot(offset.truncate()), offset.z) / self.cell_size()
                + GRID as f64 / 2.0
        };
        let mut covered = vec![false; GRID * GRID];
        for member in members {
            let node = &model.nodes[member.node];
            let turn = Billboard::of(node, member.key, DAffine3::IDENTITY)
                .map_or(DAffine3::IDENTITY, |billboard| billboard.toward(eye));
            for (Part { mesh, .. }, &mask) in node.parts.iter().zip(&masks[member.node]) {
                for triangle in &mesh.triangles {
                    let vertices = triangle.map(|vertex| mesh.vertices[vertex as usize]);
                    let corners = vertices.map(|vertex| on_grid(turn.transform_point3(vertex.position)));
                    cover_triangle(&mut covered, corners, vertices.map(|vertex| vertex.uv), mask);
                }
            }
        }
        covered
    }
}

/// Marks the cells of a triangle that its mask does not cut out.
fn cover_triangle(
    covered: &mut [bool],
    [a, b, c]: [DVec2; 3],
    [uv_a, uv_b, uv_c]: [DVec2; 3],
    mask: Option<&Image>,
) {
    let uv_from_grid =
        DMat2::from_cols(uv_b - uv_a, uv_c - uv_a) * DMat2::from_cols(b - a, c - a).inverse_or_zero();
    cells_in([a, b, c], |cell| {
        let is_opaque = |mask| texel_at(mask, uv_a + uv_from_grid * (cell - a))[3] >= MIN_OPAQUE_ALPHA;
        covered[cell.y as usize * GRID + cell.x as usize] |= mask.is_none_or(is_opaque);
    });
}

/// Visits the cells whose middles are in a triangle.
fn cells_in([a, b, c]: [DVec2; 3], mut visit: impl FnMut(DVec2)) {
    let within = |low: f64, high: f64| (low.ceil() as usize).min(GRID)..(high.ceil() as usize).min(GRID);
    for row in within(a.y.min(b.y).min(c.y), a.y.max(b.y).max(c.y)) {
        let y = row as f64;
        let crossing = [(a, b), (b, c), (c, a)].into_iter().filter(|(from, to)| (from.y <= y) != (to.y <= y));
        let mut left = f64::MAX;
        let mut right = f64::MIN;
        for (from, to) in crossing {
            let x = from.x + (to.x - from.x) * (y - from.y) / (to.y - from.y);
            left = left.min(x);
            right = right.max(x);
        }
        for column in within(left, right) {
            visit(DVec2::new(column as f64, y));
        }
    }
}
