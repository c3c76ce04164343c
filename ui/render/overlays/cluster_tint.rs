//! Tints the world by cluster. Moving the camera changes only a small table with a state for each cluster.

use std::sync::Mutex;

use glam::{DVec3, UVec2};
use rayon::prelude::*;

use super::clusters::{carve_by_cluster, cluster_color};
use super::vis::heat_step;
use crate::formats::shader::Cull;
use crate::game::Parms;
use crate::sync::lock;
use crate::ui::render::color::Color;
use crate::ui::render::drawing::Drawing;
use crate::ui::render::gpu::{Gpu, texture_descriptor};
use crate::ui::render::pipelines::{PipelineState, Program};
use crate::ui::render::sketch::Sketch;
use crate::ui::render::staging::{StagedVertices, UploadBudget};
use crate::ui::render::vertex::{add_polygon, model_tag};
use crate::world::{ClusterId, Cost, Geometry, Pvs};

pub const CLUSTER_STATE: PipelineState =
    PipelineState { cull: Cull::ShowFront, ..PipelineState::overlay(Program::Cluster) };

/// The width of the table of states, as in `cluster.wgsl`.
const CLUSTERS_PER_ROW: u32 = 256;

const TINT_ALPHA: f32 = 0.36;
const SKY_TINT_ALPHA: f32 = 0.2;

/// As in `cluster.wgsl`.
enum ClusterState {
    Hidden,
    Drawn,
    HoldsCamera,
    /// This and the next three numbers are the steps of a heat map.
    Heat,
}

pub struct ClusterTint {
    pieces: Option<StagedVertices>,
    /// The first frame that shows the tint makes this.
    table: Mutex<Option<StateTable>>,
}

struct StateTable {
    texture: wgpu::Texture,
    group: wgpu::BindGroup,
    filled_for: Option<TableInputs>,
    /// The edges of the camera's cluster.
    outline: Drawing,
}

#[derive(Clone, Copy, PartialEq)]
struct TableInputs {
    camera_cluster: Option<ClusterId>,
    has_pvs: bool,
    has_costs: bool,
}

impl ClusterTint {
    pub fn new(geometry: &Geometry) -> Self {
        let surfaces: Vec<_> = geometry.drawn_surfaces().collect();
        let pieces = surfaces.par_iter().fold(Vec::new, |mut vertices, (_, surface, model)| {
            let tag = model_tag(geometry, model);
            let alpha =
                if geometry.material(surface.shader).is(Parms::SKY) { SKY_TINT_ALPHA } else { TINT_ALPHA };
            carve_by_cluster(geometry, surface, model, |cluster, piece, normal| {
                let color = cluster_color(cluster).shaded(normal).alpha(alpha);
                add_polygon(&mut vertices, &piece, color, tag | cluster);
            });
            vertices
        });
        let vertices = pieces.collect::<Vec<_>>().concat();
        Self { pieces: StagedVertices::new(&vertices), table: Mutex::default() }
    }

    pub fn upload(&self, gpu: &Gpu, budget: &mut UploadBudget) {
        if let Some(pieces) = &self.pieces {
            pieces.upload(gpu, budget);
        }
    }

    /// With `costs`, the tint is a heat map of those.
    pub fn draw(
        &self,
        gpu: &Gpu,
        pass: &mut wgpu::RenderPass,
        geometry: &Geometry,
        pvs: Option<&Pvs>,
        costs: Option<&[Cost]>,
        eye: DVec3,
    ) {
        let mut table = lock(&self.table);
        let table = table.get_or_insert_with(|| StateTable::new(gpu, geometry));
        let camera_cluster = geometry.cluster_at(eye);
        let inputs = TableInputs { camera_cluster, has_pvs: pvs.is_some(), has_costs: costs.is_some() };
        if table.filled_for != Some(inputs) {
            table.filled_for = Some(inputs);
            table.fill(gpu, camera_cluster, pvs, costs.unwrap_or_default());
            table.outline =
                camera_cluster.map(|cluster| cluster_outline(geometry, cluster)).unwrap_or_default();
        }
        if let Some(pieces) = &self.pieces {
            pass.set_pipeline(&gpu.pipelines.get(CLUSTER_STATE));
            pass.set_bind_group(1, &table.group, &[]);
            let count = pieces.bind(gpu, pass);
            pass.draw(0..count, 0..1);
        }
        table.outline.draw(gpu, pass);
    }
}

fn cluster_outline(geometry: &Geometry, cluster: ClusterId) -> Drawing {
    let mut sketch = Sketch::default();
    for face in geometry.cluster_faces(cluster) {
        sketch.hairline_around(&face.winding, Color::WHITE);
    }
    sketch.finish()
}

impl StateTable {
    fn new(gpu: &Gpu, geometry: &Geometry) -> Self {
        let rows =
            (geometry.clusters.len() as u32).div_ceil(CLUSTERS_PER_ROW).clamp(1, gpu.max_picture_side());
        let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST;
        let descriptor =
            texture_descriptor(UVec2::new(CLUSTERS_PER_ROW, rows), wgpu::TextureFormat::R8Uint, usage);
        let texture = gpu.device.create_texture(&descriptor);
        let view = texture.create_view(&Default::default());
        let group = gpu
            .create_bind_group(&gpu.pipelines.cluster_layout, &[wgpu::BindingResource::TextureView(&view)]);
        Self { texture, group, filled_for: None, outline: Drawing::default() }
    }

    fn fill(&self, gpu: &Gpu, camera_cluster: Option<ClusterId>, pvs: Option<&Pvs>, costs: &[Cost]) {
        let state_of = |cluster: ClusterId| match (camera_cluster, pvs) {
            (Some(from), _) if from == cluster => ClusterState::HoldsCamera,
            (Some(from), Some(pvs)) if (cluster as usize) < pvs.clusters() && !pvs.sees(from, cluster) => {
                ClusterState::Hidden
            }
            _ => ClusterState::Drawn,
        };
        let count = CLUSTERS_PER_ROW * self.texture.height();
        let mut states: Vec<u8> = (0..count).map(|cluster| state_of(cluster) as u8).collect();
        let worst = costs.iter().map(|cost| cost.triangles).max().unwrap_or(0);
        for (state, cost) in states.iter_mut().zip(costs) {
            *state = ClusterState::Heat as u8 + heat_step(cost.triangles, worst);
        }
        let layout = wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(CLUSTERS_PER_ROW),
            rows_per_image: None,
        };
        gpu.queue.write_texture(self.texture.as_image_copy(), &states, layout, self.texture.size());
    }
}
