//! What is known about the thing that was clicked.

use egui::{RichText, Ui};
use glam::DVec3;

use crate::formats::map::{Keys, ShaderId};
use crate::problem::{BrushId, EntityId, Problem, Source};
use crate::ui::app::document::Shown;
use crate::ui::app::selection::Selection;
use crate::ui::app::{Action, Document, controls, theme};
use crate::ui::grouped;
use crate::worker::Snapshot;

pub fn show(ui: &mut Ui, document: &Document, selection: Option<&Selection>, actions: &mut Vec<Action>) {
    ui.add_space(6.0);
    let Some(shown) = &document.shown else { return };
    egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        match selection {
            None => return summary(ui, shown),
            Some(&Selection::Surface { source, shader, at, front }) => {
                surface(ui, &shown.snapshot, source, shader, at + front * 0.5)
            }
            Some(&Selection::Entity(id)) => entity(ui, &shown.snapshot, id),
            Some(Selection::Problem(selected)) => problem(ui, selected),
        }
        ui.add_space(4.0);
        if ui
            .button("Frame it")
            .on_hover_text(format!("Key {}", Action::FrameSelection.shortcut(ui)))
            .clicked()
        {
            actions.push(Action::FrameSelection);
        }
    });
}

/// Names on the left, and values that wrap on the right.
fn table<'a>(ui: &mut Ui, id: &str, rows: impl IntoIterator<Item = (&'a str, String)>) {
    let width = ui.available_width();
    egui::Grid::new(id)
        .num_columns(2)
        .min_row_height(14.0)
        .min_col_width(62.0)
        .max_col_width(width - 74.0)
        .show(ui, |ui| {
            for (name, value) in rows {
                ui.with_layout(egui::Layout::top_down(egui::Align::Min), |ui| {
                    ui.add(egui::Label::new(RichText::new(name).weak()).extend())
                });
                ui.add(egui::Label::new(value).wrap());
                ui.end_row();
            }
        });
}

fn summary(ui: &mut Ui, shown: &Shown) {
    let world = &shown.snapshot.world;
    ui.label(theme::heading("The map"));
    let counts = [
        ("Entities", shown.snapshot.level.map.entities.len()),
        ("Brushes", world.brushes.len()),
        ("Clusters", world.clusters.len()),
        ("Portals", world.portals.len()),
        ("Areas", world.areas),
        ("Surfaces", world.surfaces.len()),
    ];
    table(ui, "counts", counts.map(|(name, count)| (name, grouped(count))));
    ui.separator();
    table(ui, "controls", controls::HELP.map(|(keys, what)| (keys, what.to_owned())));
}

fn surface(ui: &mut Ui, snapshot: &Snapshot, source: Source, shader: ShaderId, in_front: DVec3) {
    let (level, world) = (&snapshot.level, &snapshot.world);
    let (entity, line, material) =
        (source.entity().unwrap_or(0), level.lines.line(source), world.material(shader));
    let keys = &level.map.entity(entity).keys;
    let (title, class) = match source {
        Source::Model { node, .. } => {
            let placed = level.models.iter().find(|placed| placed.entity == entity);
            let name = placed.map_or("", |placed| &placed.model.nodes[node as usize].name);
            ("Model".to_owned(), format!("mesh {name} of {}", keys.get("model").unwrap_or_default()))
        }
        Source::Patch(id) => (format!("Patch {}", id.brush), "patch: never seals".to_owned()),
        _ => {
            let brush = world.placed_brushes().find(|(brush, _)| brush.source.brush() == source.brush());
            let class = brush.map(|(brush, model)| match (model.entity, brush.is_detail()) {
                (0, true) => format!("{}, detail", brush.class(&world.materials).name()),
                (0, false) => format!("{}, structural", brush.class(&world.materials).name()),
                _ => format!("{}, in a brush entity", brush.class(&world.materials).name()),
            });
            (format!("Brush {}", source.brush().map_or(0, |id| id.brush)), class.unwrap_or_default())
        }
    };
    let leaf = world.tree.leaf(world.tree.leaf_at(in_front));
    let script = |(file, line): &(String, u32)| {
        format!("{}, line {line}", file.rsplit(['/', '\\']).next().unwrap_or(file))
    };

    ui.label(theme::heading(title));
    let rows = [
        ("Entity", Some(format!("{entity}, {}", keys.classname()))),
        ("Line", line.map(|line| line.to_string())),
        ("Class", Some(class)),
        ("Shader", Some(material.short_name().to_owned())),
        ("Script", material.defined_at.as_ref().map(script)),
        ("Cluster", Some(leaf.cluster.map_or_else(|| "none".into(), |cluster| cluster.to_string()))),
        ("Area", leaf.area.map(|area| area.to_string())),
        ("At", Some(theme::coordinates(in_front))),
    ];
    table(ui, "surface", rows.into_iter().filter_map(|(name, value)| Some((name, value?))));
    match source {
        Source::Side(..) => {
            line.and_then(|line| level.file.line(line)).into_iter().for_each(|text| super::quote(ui, &text))
        }
        Source::Model { .. } => key_list(ui, keys),
        _ => {}
    }
    copy_button(ui, source.brush().unwrap_or(BrushId { entity, brush: 0 }), "Copy its numbers");
}

fn entity(ui: &mut Ui, snapshot: &Snapshot, id: EntityId) {
    let keys = &snapshot.level.map.entity(id).keys;
    ui.label(theme::heading(keys.classname()));
    let cluster = snapshot
        .world
        .cluster_at(keys.origin() + DVec3::Z)
        .map_or_else(|| "none".into(), |cluster| cluster.to_string());
    let line = snapshot.level.lines.line(Source::Entity(id)).unwrap_or_default();
    table(ui, "entity", [("Entity", id.to_string()), ("Line", line.to_string()), ("Cluster", cluster)]);
    key_list(ui, keys);
    copy_button(ui, BrushId { entity: id, brush: 0 }, "Copy its numbers");
}

fn key_list(ui: &mut Ui, keys: &Keys) {
    super::quote(
        ui,
        &keys.iter().take(64).map(|(key, value)| format!("\"{key}\" \"{value}\"\n")).collect::<String>(),
    );
}

fn problem(ui: &mut Ui, problem: &Problem) {
    ui.horizontal(|ui| {
        ui.label(theme::severity_sign(problem.severity));
        ui.label(theme::heading(problem.code.name()));
    });
    super::explain(ui, problem);
    if let Some(at) = problem.at {
        ui.weak(format!("At {}", theme::coordinates(at)));
    }
    for brush in &problem.brushes {
        let line = brush.line.map(|line| format!(", line {line}")).unwrap_or_default();
        copy_button(ui, brush.id, &format!("Entity {}, brush {}{line}", brush.id.entity, brush.id.brush));
    }
}

fn copy_button(ui: &mut Ui, id: BrushId, text: &str) {
    let numbers = format!("{} {}", id.entity, id.brush);
    if ui
        .button(format!("📋 {text}"))
        .on_hover_text(format!("Copies “{numbers}”, the entity and brush for the editor's Find Brush."))
        .clicked()
    {
        ui.copy_text(numbers);
    }
}
