//! The side panel: a container's levels and meshes, its pops, and saving it.

use std::path::Path;
use std::sync::Arc;

use egui::{Button, ComboBox, DragValue, RichText, Ui};

use super::Workbench;
use crate::analysis::lod::{SCREEN_WIDTH, pops, propose};
use crate::assets::{Asset, Container, Level, NodeIndex};
use crate::edit::lod::{save_containers, with_level_added, with_mesh_moved};
use crate::formats::lod::{Block, LodFile};
use crate::problem::{counted, grouped};
use crate::ui::app::panels::prose;
use crate::ui::app::{Action, theme};
use crate::ui::render::level_color;
use crate::worker::Snapshot;
use crate::world::{Instance, World};

/// A list shows no more meshes, so that a frame costs the same however many there are.
const MOST_LISTED: usize = 48;

impl Workbench {
    /// `game` is where a packed model's `.lod` file goes.
    pub fn panel(
        &mut self,
        ui: &mut Ui,
        snapshot: &Snapshot,
        game: Option<&Path>,
        actions: &mut Vec<Action>,
    ) {
        let world = &*snapshot.world;
        ui.horizontal(|ui| {
            ui.label(theme::heading("Levels of detail"));
            ui.checkbox(&mut self.tints_levels, "Tint")
                .on_hover_text("Turn it off to judge a switch by eye.");
        });
        let Some(instance) = self.instance(world) else { return };
        let asset = &instance.asset;
        let name = asset.path.rsplit('/').next().unwrap_or_default();
        let scale = if instance.scale() == 1.0 {
            String::new()
        } else {
            format!(", at {} times its size", instance.scale())
        };
        ui.weak(if world.instances.len() > 1 {
            format!("{name}, entity {}{scale}. Click a model to choose it.", instance.entity)
        } else {
            name.into()
        });
        self.choice_of_container(ui, world, asset);
        let Some(container) = self.container(asset) else { return };
        self.buttons(ui, asset, &container, game, actions);
        for problem in self.edits.problems(asset) {
            ui.label(prose(
                ui,
                Default::default(),
                &problem.message,
                theme::severity_color(problem.severity),
            ));
        }
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            let changed =
                [self.levels(ui, asset, &container), self.pops(ui, &snapshot.level, instance, &container)];
            if let Some((block, is_new_step)) = changed.into_iter().flatten().next() {
                self.change(world, asset, &container.name, block, is_new_step);
            }
        });
    }

    fn choice_of_container(&mut self, ui: &mut Ui, world: &World, asset: &Arc<Asset>) {
        let Some((entity, current)) = self.chosen else { return };
        let names: Vec<String> = self.edits.containers(asset).iter().map(|own| own.name.clone()).collect();
        ui.horizontal(|ui| {
            if let Some(name) = names.get(current) {
                let choice = ComboBox::from_id_salt("container")
                    .selected_text(name)
                    .width(120.0)
                    .truncate()
                    .show_ui(ui, |ui| {
                        for (place, name) in names.iter().enumerate().take(1000) {
                            if ui.selectable_label(place == current, name).clicked() {
                                self.turn_to((entity, place));
                            }
                        }
                    });
                ui.accesskit_node_builder(choice.response.id, |node| node.set_label("Container"));
            }
            ui.menu_button("Add a container", |ui| {
                let (nodes, all) = (&asset.model.nodes, NodeIndex::new(&asset.model));
                let is_free = |node: &usize| {
                    nodes[*node].parts.is_empty()
                        && all.relative_of(*node).is_none()
                        && !names.contains(&nodes[*node].name)
                };
                let free = (0..nodes.len())
                    .filter(is_free)
                    .take(MOST_LISTED)
                    .map(|node| (nodes[node].name.clone(), "On"));
                let unused =
                    |name: &String| !names.contains(name) && nodes.iter().all(|node| node.name != *name);
                let new = (1..)
                    .map(|number| format!("LOD{number:02}"))
                    .find(unused)
                    .map(|name| (name, "On a new dummy,"));
                for (name, place) in free.chain(new) {
                    if ui.button(format!("{place} {name}")).clicked() {
                        self.change(
                            world,
                            asset,
                            &name,
                            with_level_added(&Block::default(), &asset.model),
                            true,
                        );
                        let added = self.edits.containers(asset).iter().position(|own| own.name == name);
                        self.turn_to((entity, added.unwrap_or(0)));
                    }
                }
            });
        });
    }

    fn buttons(
        &mut self,
        ui: &mut Ui,
        asset: &Asset,
        container: &Container,
        game: Option<&Path>,
        actions: &mut Vec<Action>,
    ) {
        let path = asset.lod_path(game);
        let is_changed = self.edits.unsaved(asset).next().is_some();
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            let save = ui.add_enabled(is_changed && path.is_some(), Button::new("Save").selected(is_changed));
            let save = save.on_disabled_hover_text(if is_changed {
                "A sample is built in. Copy the samples to a folder first."
            } else {
                "Nothing has changed."
            });
            if let Some(path) = path.filter(|_| {
                save.on_hover_text(format!(
                    "Writes the .{} file beside the model, and never the model.",
                    LodFile::EXTENSION
                ))
                .clicked()
            }) {
                let saved = save_containers(&path, asset, self.edits.unsaved(asset));
                self.outcome = Some(saved.map(|()| path).map_err(|problem| problem.to_string()));
                actions.push(Action::Recompile);
            }
            if ui
                .button("Copy")
                .on_hover_text("Copies the text, for the dummy's User Defined properties in 3ds Max.")
                .clicked()
            {
                ui.copy_text(container.block.to_string().replace('\n', "\r\n"));
            }
            for (action, back) in [(Action::Undo, true), (Action::Redo, false)] {
                if ui
                    .add_enabled(self.edits.can_step(back), Button::new(action.title()))
                    .on_hover_text(action.shortcut(ui))
                    .clicked()
                {
                    actions.push(action);
                }
            }
        });
        match &self.outcome {
            Some(Ok(path)) => {
                _ = ui.label(
                    RichText::new(format!("Saved {}", path.file_name().unwrap_or_default().display()))
                        .color(theme::GOOD),
                )
            }
            Some(Err(error)) => _ = ui.label(RichText::new(error).color(theme::ERROR)),
            None => {}
        }
    }

    /// Returns the changed block, and whether the change is a step of its own.
    fn levels(&mut self, ui: &mut Ui, asset: &Asset, container: &Container) -> Option<(Block, bool)> {
        let (order, mut block, mut changed) = (container.nearest_first(), container.block.clone(), None);
        let held = self.held_levels();
        for (place, &level) in order.iter().enumerate() {
            ui.separator();
            ui.horizontal(|ui| {
                ui.spacing_mut().item_spacing.x = 4.0;
                let title = ui.label(
                    RichText::new(format!("Level {}", place + 1)).color(theme::opaque(level_color(place))),
                );
                let own = &mut block.levels[level];
                let (speed, [start, end]) = (own.end / 200.0, [own.start, own.end]);
                for (edge, range) in
                    [(&mut own.start, 0.0..=end * 0.999), (&mut own.end, start * 1.001 + 0.001..=1e9)]
                {
                    let field = DragValue::new(edge)
                        .speed(speed)
                        .range(range)
                        .clamp_existing_to_range(false)
                        .update_while_editing(false);
                    let field =
                        ui.add(field.custom_formatter(|value, _| value.to_string())).labelled_by(title.id);
                    if field.drag_started() {
                        self.edits.begin();
                    }
                    changed = changed.or(field.changed().then(|| !field.dragged()));
                }
                if ui
                    .small_button("🗑")
                    .on_hover_text("Removes the level. Its meshes then always show.")
                    .clicked()
                {
                    block.levels[level].end = f64::NAN;
                    (self.forced, self.compared) = (None, None);
                    changed = Some(true);
                }
            });
            ui.horizontal(|ui| {
                let switches = [
                    (&mut self.forced, "Force", "Shows this level at any distance."),
                    (&mut self.compared, "Compare", "Shows this level beside the picture."),
                ];
                for (held, text, about) in switches {
                    if ui.selectable_label(*held == Some(place), text).on_hover_text(about).clicked() {
                        *held = (*held != Some(place)).then_some(place);
                    }
                }
            });
            let own = container.members[level].iter().map(|member| member.node);
            if let Some(moved) = meshes(ui, asset, container, own.collect(), Some(level)) {
                return Some((moved, true));
            }
        }
        self.boards.take_if(|_| [self.forced, self.compared] != held);
        ui.separator();
        if ui.button("Add a level").clicked() {
            return Some((with_level_added(&block, &asset.model), true));
        }
        let mut is_free: Vec<bool> = asset.model.nodes.iter().map(|node| !node.parts.is_empty()).collect();
        self.edits
            .containers(asset)
            .iter()
            .flat_map(|own| own.members.iter().flatten())
            .for_each(|member| is_free[member.node] = false);
        let free: Vec<usize> = (0..is_free.len()).filter(|&node| is_free[node]).collect();
        if !free.is_empty() {
            ui.weak("Always shown");
        }
        block.levels.retain(|level| level.start < level.end);
        meshes(ui, asset, container, free, None)
            .map(|moved| (moved, true))
            .or(changed.map(|is_new_step| (block, is_new_step)))
    }

    fn pops(
        &mut self,
        ui: &mut Ui,
        level: &Arc<Level>,
        instance: &Instance,
        container: &Container,
    ) -> Option<(Block, bool)> {
        self.pops.ask(ui, (instance.asset.path.clone(), container.block.clone()), || {
            let (level, entity, container) = (level.clone(), instance.entity, container.clone());
            move || (container.block.clone(), pops(&level, entity, &container))
        });
        ui.separator();
        ui.weak("Pop").on_hover_text(format!("The pixels of silhouette that change at each switch, in a picture {SCREEN_WIDTH} wide, from the worst of eight sides."));
        let (block, pops) = self.pops.answer.as_ref()?;
        for pop in pops {
            let (sign, color) =
                if pop.pixels() > self.most_pixels { ("⚠", theme::WARNING) } else { ("✔", theme::GOOD) };
            ui.label(
                RichText::new(format!(
                    "{sign} At {}: {}",
                    pop.at,
                    counted(pop.pixels().round() as usize, "pixel")
                ))
                .color(color),
            );
        }
        let row = ui.horizontal(|ui| {
            let propose = ui.add_enabled(*block == container.block, Button::new("Propose ranges for"));
            ui.add(
                DragValue::new(&mut self.most_pixels).range(1.0..=1e6).fixed_decimals(0).suffix(" pixels"),
            )
            .labelled_by(propose.id);
            propose
                .on_hover_text("Puts each switch as near as keeps its pop this small. It can be undone.")
                .clicked()
        });
        row.inner.then(|| (propose(block, pops, self.most_pixels), true))
    }
}

/// A list of meshes that are in one level or in none. Returns the block if one is moved.
fn meshes(
    ui: &mut Ui,
    asset: &Asset,
    container: &Container,
    nodes: Vec<usize>,
    from: Option<usize>,
) -> Option<Block> {
    let mut moved = None;
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        for &node in nodes.iter().take(MOST_LISTED) {
            let own = &asset.model.nodes[node];
            let text = RichText::new(format!("{}  ({})", own.name, grouped(own.triangles()))).small();
            let menu = ui.menu_button(text, |ui| {
                let levels = container
                    .nearest_first()
                    .into_iter()
                    .enumerate()
                    .map(|(place, level)| (format!("Move to level {}", place + 1), Some(level)));
                for (text, to) in levels.chain([("Always show".into(), None)]).filter(|(_, to)| *to != from) {
                    if ui.button(text).clicked() {
                        moved = Some(with_mesh_moved(container, &asset.model, node, to));
                    }
                }
            });
            menu.response
                .on_hover_text(format!("{}. Click to move it.", counted(own.triangles(), "triangle")));
        }
    });
    if nodes.len() > MOST_LISTED {
        ui.weak(format!("and {} more", grouped(nodes.len() - MOST_LISTED)));
    }
    moved
}
