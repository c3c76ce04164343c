//! How much a model's silhouette changes where its levels switch.

use glam::{DAffine3, DMat2, DVec2, DVec3};
use rustc_hash::FxHashMap;

use crate::assets::{Container, Image, Level, Member, load_image, texel_at};
use crate::formats::lod::Block;
use crate::formats::model::{Model, Part};
use crate::geometry::Bounds;
use crate::problem::EntityId;
use crate::scene::Billboard;

/// Pops are in the pixels of a picture this wide, with the game's 90 degree view.
pub const SCREEN_WIDTH: f64 = 1920.0;
/// Silhouettes are compared on a grid this fine, from this many sides.
const GRID: usize = 256;
const SIDES: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pop {
    /// The edge of a range.
    pub at: f64,
    /// What is covered on only one side of it, in square units, from the side where that is most.
    area: f64,
}

impl Pop {
    pub fn pixels(&self) -> f64 {
        self.area * (SCREEN_WIDTH / 2.0 / self.at).powi(2)
    }
}

/// By node and part, the image whose alpha cuts it out, if one does.
type Masks<'a> = Vec<Vec<Option<&'a Image>>>;

/// At each edge of a container of some `misc_model`, the nearest first.
pub fn pops(level: &Level, entity: EntityId, container: &Container) -> Vec<Pop> {
    let Some(placed) = level.placed(entity) else { return Vec::new() };
    let (model, mut images) = (&placed.asset.model, FxHashMap::default());
    for &shader in &placed.shaders {
        let cutting =
            level.material(shader).drawn().stages.first().filter(|stage| stage.alpha_test.is_some());
        images
            .entry(shader)
            .or_insert_with(|| load_image(&level.files, cutting?.texture.images().first()?)?.ok());
    }
    let mut masks: Masks = vec![Vec::new(); model.nodes.len()];
    model
        .parts()
        .zip(&placed.shaders)
        .for_each(|((node, _), shader)| masks[node as usize].push(images[shader].as_ref()));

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
    let pop = |at: f64| {
        let changes = (0..SIDES).filter(|_| !bounds.is_empty()).map(|side| {
            let view = View {
                bounds,
                toward_eye: DVec2::from_angle(f64::from(side) * std::f64::consts::TAU / f64::from(SIDES)),
            };
            let [near, far] = [at.next_down(), at]
                .map(|distance| view.silhouette(model, &masks, container.shown_at(distance, 1.0)));
            near.iter().zip(far).filter(|(near, far)| *near != far).count() as f64 * view.cell().powi(2)
        });
        Pop { at, area: changes.fold(0.0, f64::max) }
    };
    edges.into_iter().map(pop).collect()
}

/// The same levels, each switching as near as keeps its pop within some pixels. A switch that changes
/// nothing stays, and nothing vanishes sooner than it did.
pub fn propose(block: &Block, pops: &[Pop], pixels: f64) -> Block {
    let mut moved: Vec<(f64, f64)> = Vec::new();
    for (place, pop) in pops.iter().enumerate() {
        let needed = (SCREEN_WIDTH / 2.0 * (pop.area / pixels).sqrt()).ceil();
        let wanted = if pop.area == 0.0 || place + 1 == pops.len() { needed.max(pop.at) } else { needed };
        moved.push((pop.at, wanted.max(moved.last().map_or(1.0, |last| (last.1 * 1.25).ceil()))));
    }
    let mut block = block.clone();
    for edge in block.levels.iter_mut().flat_map(|level| [&mut level.start, &mut level.end]) {
        *edge = moved.iter().find(|(from, _)| from == edge).map_or(*edge, |(_, to)| *to);
    }
    block
}

/// Level, and from far off.
struct View {
    bounds: Bounds,
    toward_eye: DVec2,
}

impl View {
    /// With room for a mesh that turns about one end.
    fn cell(&self) -> f64 {
        1.25 * self.bounds.size().length() / GRID as f64
    }

    fn silhouette<'a>(
        &self,
        model: &Model,
        masks: &Masks,
        members: impl Iterator<Item = &'a Member>,
    ) -> Vec<bool> {
        let (middle, mut covered) = (self.bounds.center(), vec![false; GRID * GRID]);
        let on_grid = |point: DVec3| {
            let offset = point - middle;
            DVec2::new(self.toward_eye.perp_dot(offset.truncate()), offset.z) / self.cell()
                + GRID as f64 / 2.0
        };
        for &Member { node, key, .. } in members {
            let (node, masks) = (&model.nodes[node], &masks[node]);
            let eye = middle + self.toward_eye.extend(0.0) * self.cell() * 1e6;
            let turn = Billboard::of(node, key, DAffine3::IDENTITY)
                .map_or(DAffine3::IDENTITY, |turn| turn.toward(eye));
            for (Part { mesh, .. }, mask) in node.parts.iter().zip(masks) {
                for triangle in
                    mesh.triangles.iter().map(|own| own.map(|vertex| mesh.vertices[vertex as usize]))
                {
                    let [a, b, c] = triangle.map(|corner| on_grid(turn.transform_point3(corner.position)));
                    let [uv, u, v] = triangle.map(|corner| corner.uv);
                    let uv_from_grid =
                        DMat2::from_cols(u - uv, v - uv) * DMat2::from_cols(b - a, c - a).inverse_or_zero();
                    cells_in([a, b, c], |cell| {
                        covered[cell.y as usize * GRID + cell.x as usize] |=
                            mask.is_none_or(|mask| texel_at(mask, uv + uv_from_grid * (cell - a))[3] >= 128);
                    });
                }
            }
        }
        covered
    }
}

/// Visits the cells whose middles are in a triangle.
fn cells_in([a, b, c]: [DVec2; 3], mut visit: impl FnMut(DVec2)) {
    let within = |low: f64, high: f64| (low.ceil() as usize).min(GRID)..(high.ceil() as usize).min(GRID);
    for row in within(a.y.min(b.y).min(c.y), a.y.max(b.y).max(c.y)) {
        let y = row as f64;
        let crossing = [(a, b), (b, c), (c, a)].into_iter().filter(|(from, to)| (from.y <= y) != (to.y <= y));
        let places = crossing.map(|(from, to)| from.x + (to.x - from.x) * (y - from.y) / (to.y - from.y));
        let (left, right) = places.fold((f64::MAX, f64::MIN), |(left, right), x| (left.min(x), right.max(x)));
        within(left, right).for_each(|column| visit(DVec2::new(column as f64, y)));
    }
}
