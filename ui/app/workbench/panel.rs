//! The workbench's side panel: choosing a container, its pops, and saving it.

use std::path::Path;
use std::sync::Arc;

use egui::{Button, ComboBox, DragValue, Ui};

use super::{MAX_LISTED_NODES, MeasuredPops, Workbench};
use crate::analysis::lod::{SCREEN_WIDTH, pops, propose};
use crate::assets::{Container, Level, ModelAsset, NodeIndex};
use crate::edit::lod::with_level_added;
use crate::formats::lod::{Block, LodFile};
use crate::host::save_containers;
use crate::pipeline::Snapshot;
use crate::problem::counted;
use crate::ui::app::panels::append_message;
use crate::ui::app::{Action, theme};
use crate::world::{Geometry, Instance};

/// The open menu lays out every entry on each frame.
const MAX_LISTED_CONTAINERS: usize = 1000;

impl Workbench {
    /// `game_folder` is where a packed model's `.lod` file goes.
    pub fn panel(
        &mut self,
        ui: &mut Ui,
        snapshot: &Snapshot,
        game_folder: Option<&Path>,
        actions: &mut Vec<Action>,
    ) {
        let geometry = &*snapshot.geometry;
        ui.horizontal(|ui| {
            ui.label(theme::heading("Levels of detail"));
            ui.checkbox(&mut self.tints_levels, "Tint")
                .on_hover_text("Turn the tint off to judge a switch by eye.");
        });
        let Some(instance) = self.instance(geometry) else { return };
        let asset = &instance.asset;
        ui.weak(describe(geometry, instance));
        ui.horizontal(|ui| {
            self.container_choice(ui, instance);
            ui.menu_button("Add a container", |ui| self.add_container_menu(ui, geometry, instance));
        });
        let Some(container) = self.container(asset) else { return };
        self.buttons(ui, asset, &container, game_folder, actions);
        for problem in self.edits.problems(asset) {
            let color = theme::severity_color(problem.severity);
            ui.label(append_message(ui, Default::default(), &problem.message, color));
        }
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            self.levels(ui, geometry, asset, &container);
            if let Some(proposed) = self.pop_list(ui, &snapshot.level, instance, &container) {
                self.edits.begin_step();
                self.set_block(geometry, asset, &container.name, proposed);
            }
        });
    }

    fn container_names(&self, asset: &ModelAsset) -> Vec<String> {
        self.edits.containers(asset).iter().map(|container| container.name.clone()).collect()
    }

    fn container_choice(&mut self, ui: &mut Ui, instance: &Instance) {
        let Some((_, current)) = self.chosen else { return };
        let names = self.container_names(&instance.asset);
        let Some(current_name) = names.get(current) else { return };
        let combo_box =
            ComboBox::from_id_salt("container").selected_text(current_name).width(120.0).truncate();
        let choice = combo_box.show_ui(ui, |ui| {
            for (index, name) in names.iter().enumerate().take(MAX_LISTED_CONTAINERS) {
                if ui.selectable_label(index == current, name).clicked() {
                    self.choose(instance.entity, index);
                }
            }
        });
        ui.accesskit_node_builder(choice.response.id, |node| node.set_label("Container"));
    }

    fn add_container_menu(&mut self, ui: &mut Ui, geometry: &Geometry, instance: &Instance) {
        let model = &instance.asset.model;
        let container_names = self.container_names(&instance.asset);
        let node_index = NodeIndex::new(model);
        let free_dummies = model.nodes.iter().enumerate().filter(|(index, node)| {
            node.parts.is_empty()
                && node_index.relative_of(*index).is_none()
                && !container_names.contains(&node.name)
        });
        for (_, dummy) in free_dummies.take(MAX_LISTED_NODES) {
            if ui.button(format!("On {}", dummy.name)).clicked() {
                self.add_container(geometry, instance, &dummy.name);
            }
        }
        let is_unused = |name: &String| {
            !container_names.contains(name) && model.nodes.iter().all(|node| node.name != *name)
        };
        let new_name = (1..).map(|number| format!("LOD{number:02}")).find(is_unused).unwrap_or_default();
        if ui.button(format!("On a new dummy, {new_name}")).clicked() {
            self.add_container(geometry, instance, &new_name);
        }
    }

    fn add_container(&mut self, geometry: &Geometry, instance: &Instance, dummy: &str) {
        let asset = &instance.asset;
        self.edits.begin_step();
        self.set_block(geometry, asset, dummy, with_level_added(&Block::default(), &asset.model));
        let index = self.edits.containers(asset).iter().position(|container| container.name == dummy);
        self.choose(instance.entity, index.unwrap_or(0));
    }

    fn buttons(
        &mut self,
        ui: &mut Ui,
        asset: &ModelAsset,
        container: &Container,
        game_folder: Option<&Path>,
        actions: &mut Vec<Action>,
    ) {
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            self.save_button(ui, asset, game_folder, actions);
            let tooltip = "Copies the text, for the dummy's User Defined properties in 3ds Max.";
            if ui.button("Copy").on_hover_text(tooltip).clicked() {
                ui.copy_text(container.block.to_string().replace('\n', "\r\n"));
            }
            for (action, is_enabled) in
                [(Action::Undo, self.edits.can_undo()), (Action::Redo, self.edits.can_redo())]
            {
                let button = ui.add_enabled(is_enabled, Button::new(action.title()));
                if button.on_hover_text(action.shortcut(ui)).clicked() {
                    actions.push(action);
                }
            }
        });
        match &self.last_save {
            Some(Ok(path)) => {
                ui.colored_label(
                    theme::GOOD,
                    format!("Saved {}", path.file_name().unwrap_or_default().display()),
                );
            }
            Some(Err(problem)) => {
                ui.colored_label(theme::ERROR, problem.to_string());
            }
            None => {}
        }
    }

    fn save_button(
        &mut self,
        ui: &mut Ui,
        asset: &ModelAsset,
        game_folder: Option<&Path>,
        actions: &mut Vec<Action>,
    ) {
        let path = asset.lod_path(game_folder);
        let is_changed = self.edits.unsaved(asset).next().is_some();
        let why_disabled = if is_changed {
            "A sample is built in. Copy the samples to a folder first."
        } else {
            "Nothing has changed."
        };
        let button = ui
            .add_enabled(is_changed && path.is_some(), Button::new("Save").selected(is_changed))
            .on_disabled_hover_text(why_disabled)
            .on_hover_text(format!(
                "Writes the .{} file beside the model, and never the model.",
                LodFile::EXTENSION
            ));
        if button.clicked()
            && let Some(path) = path
        {
            let saved = save_containers(&path, asset, self.edits.unsaved(asset));
            self.last_save = Some(saved.map(|()| path));
            actions.push(Action::Recompile);
        }
    }

    /// Returns a block with the proposed ranges, if those are asked for.
    fn pop_list(
        &mut self,
        ui: &mut Ui,
        level: &Arc<Level>,
        instance: &Instance,
        container: &Container,
    ) -> Option<Block> {
        self.pops.ask(ui, (instance.asset.path.clone(), container.block.clone()), || {
            let level = level.clone();
            let entity = instance.entity;
            let container = container.clone();
            move || MeasuredPops { pops: pops(&level, entity, &container), block: container.block }
        });
        ui.separator();
        ui.weak("Pop").on_hover_text(format!(
            "The pixels of silhouette that change at each switch, in a picture {SCREEN_WIDTH} wide, from the worst \
             of eight sides."
        ));
        let measured = self.pops.answer.as_ref()?;
        for pop in &measured.pops {
            let (sign, color) = if pop.pixels() > self.max_pop_pixels {
                ("⚠", theme::WARNING)
            } else {
                ("✔", theme::GOOD)
            };
            let pixels = counted(pop.pixels().round() as usize, "pixel");
            ui.colored_label(color, format!("{sign} At {}: {pixels}", pop.at));
        }
        let row = ui.horizontal(|ui| {
            let button = ui.add_enabled(measured.block == container.block, Button::new("Propose ranges for"));
            let field =
                DragValue::new(&mut self.max_pop_pixels).range(1.0..=1e6).fixed_decimals(0).suffix(" pixels");
            ui.add(field).labelled_by(button.id);
            button.on_hover_text("Puts each switch as near as keeps its pop this small. This can be undone.")
        });
        row.inner.clicked().then(|| propose(&measured.block, &measured.pops, self.max_pop_pixels))
    }
}

fn describe(geometry: &Geometry, instance: &Instance) -> String {
    let file_name = instance.asset.path.rsplit('/').next().unwrap_or_default();
    if geometry.instances.len() == 1 {
        return file_name.into();
    }
    let scale = instance.scale();
    let size = if scale == 1.0 { String::new() } else { format!(", at {scale} times its size") };
    format!("{file_name}, entity {}{size}. Click a model to choose it.", instance.entity)
}
