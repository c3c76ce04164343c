//! A container's levels in the side panel: their ranges and their meshes.

use egui::{DragValue, RichText, Ui};

use super::{MAX_LISTED_NODES, Workbench};
use crate::assets::{Container, ModelAsset};
use crate::edit::lod::{with_level_added, with_mesh_moved};
use crate::formats::lod::Block;
use crate::problem::{counted, grouped};
use crate::ui::app::theme;
use crate::ui::render::level_color;
use crate::world::Geometry;

/// Dragging a field by this many points changes it by the distance at which its level ends.
const DRAG_POINTS_PER_RANGE: f64 = 200.0;
/// A level's ends stay apart by this share of their distance, so that no level becomes empty.
const MIN_RANGE_SHARE: f64 = 0.001;
/// In the model's units, as is the next. It keeps the ends of a level that starts at zero apart.
const MIN_RANGE_LENGTH: f64 = 0.001;
const MAX_RANGE_END: f64 = 1e9;

impl Workbench {
    pub(super) fn levels(
        &mut self,
        ui: &mut Ui,
        geometry: &Geometry,
        asset: &ModelAsset,
        container: &Container,
    ) {
        let mut edited = None;
        // `index` is a level's place in the block, and `rank` its place from the nearest.
        for (rank, index) in container.nearest_first().into_iter().enumerate() {
            ui.separator();
            let with_new_range = ui.horizontal(|ui| self.range_row(ui, &container.block, index, rank)).inner;
            edited = edited.or(with_new_range);
            ui.horizontal(|ui| self.force_and_compare_buttons(ui, rank));
            let nodes: Vec<usize> = container.members[index].iter().map(|member| member.node).collect();
            edited = edited.or(self.mesh_list(ui, asset, container, &nodes, Some(index)));
        }
        ui.separator();
        if ui.button("Add a level").clicked() {
            self.edits.begin_step();
            edited = Some(with_level_added(&container.block, &asset.model));
        }
        let always_shown = self.meshes_in_no_level(asset);
        if !always_shown.is_empty() {
            ui.weak("Always shown");
        }
        edited = edited.or(self.mesh_list(ui, asset, container, &always_shown, None));
        if let Some(block) = edited {
            self.set_block(geometry, asset, &container.name, block);
        }
    }

    /// Returns the edited block, if the level's range is changed or the level is removed.
    fn range_row(&mut self, ui: &mut Ui, block: &Block, index: usize, rank: usize) -> Option<Block> {
        ui.spacing_mut().item_spacing.x = 4.0;
        let title = ui.colored_label(theme::opaque(level_color(rank)), format!("Level {}", rank + 1));
        let mut block = block.clone();
        let mut is_edited = false;
        let level = &mut block.levels[index];
        let speed = level.end / DRAG_POINTS_PER_RANGE;
        let allowed_starts = 0.0..=level.end * (1.0 - MIN_RANGE_SHARE);
        let allowed_ends = level.start * (1.0 + MIN_RANGE_SHARE) + MIN_RANGE_LENGTH..=MAX_RANGE_END;
        for (distance, allowed) in [(&mut level.start, allowed_starts), (&mut level.end, allowed_ends)] {
            let field = DragValue::new(distance)
                .speed(speed)
                .range(allowed)
                .clamp_existing_to_range(false)
                .update_while_editing(false)
                .custom_formatter(|value, _| value.to_string());
            let field = ui.add(field).labelled_by(title.id);
            let is_typed = field.changed() && !field.dragged();
            if field.drag_started() || is_typed {
                self.edits.begin_step();
            }
            is_edited |= field.changed();
        }
        if ui.small_button("🗑").on_hover_text("Removes the level. Its meshes then always show.").clicked()
        {
            self.edits.begin_step();
            self.release_levels();
            block.levels.remove(index);
            is_edited = true;
        }
        block.levels.retain(|level| level.start < level.end);
        is_edited.then_some(block)
    }

    fn force_and_compare_buttons(&mut self, ui: &mut Ui, rank: usize) {
        let buttons = [
            (&mut self.forced_level, "Force", "Shows this level at any distance."),
            (&mut self.compared_level, "Compare", "Shows this level beside the picture."),
        ];
        for (level, text, tooltip) in buttons {
            let is_on = *level == Some(rank);
            if ui.selectable_label(is_on, text).on_hover_text(tooltip).clicked() {
                *level = if is_on { None } else { Some(rank) };
                self.selectors = None;
            }
        }
    }

    fn meshes_in_no_level(&self, asset: &ModelAsset) -> Vec<usize> {
        let mut is_listed: Vec<bool> = asset.model.nodes.iter().map(|node| !node.parts.is_empty()).collect();
        for container in self.edits.containers(asset) {
            for member in container.members.iter().flatten() {
                is_listed[member.node] = false;
            }
        }
        (0..is_listed.len()).filter(|&node| is_listed[node]).collect()
    }

    /// Lists the meshes that are in one level, or in none. Returns the edited block if one is moved.
    fn mesh_list(
        &mut self,
        ui: &mut Ui,
        asset: &ModelAsset,
        container: &Container,
        nodes: &[usize],
        level: Option<usize>,
    ) -> Option<Block> {
        let mut edited = None;
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            for &node in nodes.iter().take(MAX_LISTED_NODES) {
                let mesh = &asset.model.nodes[node];
                let text = RichText::new(format!("{}  ({})", mesh.name, grouped(mesh.triangles()))).small();
                let menu = ui.menu_button(text, |ui| {
                    for (text, destination) in destinations(container) {
                        if destination != level && ui.button(text).clicked() {
                            self.edits.begin_step();
                            edited = Some(with_mesh_moved(container, &asset.model, node, destination));
                        }
                    }
                });
                let triangles = counted(mesh.triangles(), "triangle");
                menu.response.on_hover_text(format!("{triangles}. Click to move the mesh."));
            }
        });
        if nodes.len() > MAX_LISTED_NODES {
            ui.weak(format!("and {} more", grouped(nodes.len() - MAX_LISTED_NODES)));
        }
        edited
    }
}

/// Each level that a mesh can be moved to, and then no level, with the text of its menu entry.
fn destinations(container: &Container) -> Vec<(String, Option<usize>)> {
    let mut entries = Vec::new();
    for (rank, index) in container.nearest_first().into_iter().enumerate() {
        entries.push((format!("Move to level {}", rank + 1), Some(index)));
    }
    entries.push(("Always show".into(), None));
    entries
}
