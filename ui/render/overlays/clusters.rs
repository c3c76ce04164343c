//! The world's surfaces, cut at cluster borders and tinted by cluster.

use std::sync::{Mutex, PoisonError};

use glam::{DVec3, UVec2};
use rayon::prelude::*;

use super::vis::heat_step;
use super::{Key, Swatch};
use crate::formats::shader::{Cull, Parms};
use crate::geometry::{Winding, tolerance, triangle_normal};
use crate::ui::render::gpu::{Gpu, Items, texture_descriptor};
use crate::ui::render::pipelines::{Program, State};
use crate::ui::render::scene::Scene;
use crate::ui::render::sketch::{Color, Drawing, Pattern, Sketch, add_polygon};
use crate::world::{ClusterId, Cost, Model, Pvs, Surface, World};

pub const LEGEND: &[Key] = &[
    Key(Swatch::Rainbow(Pattern::Dotted), Color::WHITE, "The camera's cluster"),
    Key(Swatch::Rainbow(Pattern::Plain), Color::WHITE, "Drawn from there (its PVS)"),
    Key(Swatch::Fill(Pattern::Striped), Color::rgb(110, 110, 110), "Hidden by vis"),
];

const STATE: State = State { cull: Cull::ShowFront, ..State::overlay(Program::Cluster) };
const ROW: u32 = 256;

/// As in `cluster.wgsl`.
enum ClusterState {
    Hidden,
    Drawn,
    Own,
    /// And the three after it.
    Heat,
}

pub struct ClusterTint {
    pieces: Option<Items>,
    states: wgpu::Texture,
    group: wgpu::BindGroup,
    shown: Mutex<Option<Shown>>,
}

/// What the table of states was last filled in for.
struct Shown {
    cluster: Option<ClusterId>,
    /// Whether there was a PVS, and whether costs were shown.
    with: [bool; 2],
    outline: Drawing,
}

/// Steps of the golden angle keep clusters with close numbers far apart in hue.
pub fn cluster_color(cluster: ClusterId) -> Color {
    let hue = (f64::from(cluster) * 0.618_033_988_75).fract() as f32;
    let [red, green, blue] = egui::ecolor::rgb_from_hsv((hue, 0.55 + 0.12 * (cluster % 3) as f32, 1.0))
        .map(|channel| (channel * 255.0) as u8);
    Color::rgb(red, green, blue)
}

/// Visits the piece of a surface in each cluster, with its normal, if it is one that takes a tint.
pub fn carve_by_cluster(
    world: &World,
    surface: &Surface,
    model: &Model,
    mut visit: impl FnMut(ClusterId, Winding, DVec3),
) {
    let from = world.tree.enclosing(surface.mesh.bounds().moved(model.origin));
    for corners in
        surface.mesh.all_corners().filter(|_| super::detail::takes_tint(world.material(surface.shader)))
    {
        let (winding, normal) = (
            corners.into_iter().map(|corner| corner + model.origin).collect(),
            triangle_normal(corners).normalize_or_zero(),
        );
        world.tree.carve(from, winding, Some(normal), tolerance::VERTEX_GRID, |leaf, piece| {
            if let Some(cluster) = world.tree.leaf(leaf).cluster {
                visit(cluster, piece, normal);
            }
        });
    }
}

impl ClusterTint {
    pub fn new(gpu: &Gpu, world: &World) -> Self {
        let surfaces: Vec<_> = world.drawn_surfaces().collect();
        let pieces = surfaces.par_iter().fold(Vec::new, |mut pieces, (_, surface, model)| {
            let tag = crate::ui::render::frame::model_tag(world, model);
            let strength = if world.material(surface.shader).is(Parms::SKY) { 0.2 } else { 0.36 };
            carve_by_cluster(world, surface, model, |cluster, piece, normal| {
                add_polygon(
                    &mut pieces,
                    &piece,
                    cluster_color(cluster).shaded(normal).alpha(strength),
                    tag | cluster,
                );
            });
            pieces
        });
        let size =
            UVec2::new(ROW, (world.clusters.len() as u32).div_ceil(ROW).clamp(1, gpu.largest_picture()));
        let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST;
        let states = gpu.device.create_texture(&texture_descriptor(size, wgpu::TextureFormat::R8Uint, usage));
        let group = gpu.bind(
            &gpu.pipelines.cluster_layout,
            &[wgpu::BindingResource::TextureView(&states.create_view(&Default::default()))],
        );
        gpu.pipelines.get(STATE);
        Self {
            pieces: gpu.upload(&pieces.collect::<Vec<_>>().concat(), wgpu::BufferUsages::VERTEX),
            states,
            group,
            shown: Mutex::default(),
        }
    }

    /// With `costs`, it is a heat map of those.
    pub fn draw(
        &self,
        gpu: &Gpu,
        pass: &mut wgpu::RenderPass,
        scene: &Scene,
        costs: Option<&[Cost]>,
        eye: DVec3,
    ) {
        let (world, pvs) = (&scene.world, scene.pvs.as_deref());
        let (cluster, with) = (world.cluster_at(eye), [pvs.is_some(), costs.is_some()]);
        let mut shown = self.shown.lock().unwrap_or_else(PoisonError::into_inner);
        shown.take_if(|shown| (shown.cluster, shown.with) != (cluster, with));
        let shown = shown.get_or_insert_with(|| {
            self.fill_in_states(gpu, cluster, pvs, costs);
            let mut outline = Sketch::default();
            for face in cluster.into_iter().flat_map(|cluster| world.cluster_faces(cluster)) {
                outline.hairline_around(&face.winding, Color::WHITE);
            }
            Shown { cluster, with, outline: outline.finish(gpu) }
        });
        if let Some(pieces) = &self.pieces {
            pass.set_pipeline(&gpu.pipelines.get(STATE));
            pass.set_bind_group(1, &self.group, &[]);
            pass.set_vertex_buffer(0, pieces.all());
            pass.draw(0..pieces.count, 0..1);
        }
        shown.outline.draw(gpu, pass);
    }

    fn fill_in_states(&self, gpu: &Gpu, own: Option<ClusterId>, pvs: Option<&Pvs>, costs: Option<&[Cost]>) {
        let state = |cluster: ClusterId| match (own, pvs) {
            (Some(own), _) if own == cluster => ClusterState::Own,
            (Some(own), Some(pvs)) if (cluster as usize) < pvs.clusters() && !pvs.sees(own, cluster) => {
                ClusterState::Hidden
            }
            _ => ClusterState::Drawn,
        };
        let mut states: Vec<u8> =
            (0..ROW * self.states.height()).map(|cluster| state(cluster) as u8).collect();
        let worst = costs.into_iter().flatten().map(|cost| cost.triangles).max().unwrap_or(0);
        for (state, cost) in states.iter_mut().zip(costs.unwrap_or_default()) {
            *state = ClusterState::Heat as u8 + heat_step(cost.triangles, worst);
        }
        let layout =
            wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(ROW), rows_per_image: None };
        gpu.queue.write_texture(self.states.as_image_copy(), &states, layout, self.states.size());
    }
}
