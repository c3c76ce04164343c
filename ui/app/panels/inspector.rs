//! What is known about the thing that was clicked.

use egui::Ui;
use glam::DVec3;

use super::table;
use crate::assets::MapFile;
use crate::formats::map::{Keys, ShaderId};
use crate::problem::{BrushId, EntityId, NamedBrush, Problem, Source, coordinates, sentence};
use crate::ui::app::selection::{Selection, row_of};
use crate::ui::app::{Action, Document, theme};
use crate::worker::Snapshot;
use crate::world::Shape;

pub fn show(ui: &mut Ui, document: &Document, selection: Option<&Selection>, actions: &mut Vec<Action>) {
    let Some(shown) = &document.shown else { return };
    egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        match selection {
            None => return super::summary::show(ui, shown),
            Some(&Selection::Surface { source, shader, at, front }) => {
                surface(ui, &shown.snapshot, source, shader, at + front * 0.5)
            }
            Some(&Selection::Entity(id)) => entity(ui, &shown.snapshot, id),
            Some(Selection::Problem(selected)) => problem(ui, selected, &shown.problems),
            Some(Selection::Trace(trace)) => {
                ui.label(theme::heading("Path"));
                table(ui, "trace", ["From", "To"].into_iter().zip(trace.ends.map(coordinates)));
                ui.weak("Like vis, it passes through detail and doors.");
            }
        }
        let Some(selection) = selection else { return };
        let intended = match selection {
            Selection::Problem(problem)
                if problem.mark.is_some() && matches!(document.map, MapFile::Disk(_)) =>
            {
                Some(Action::SetIntended(!problem.intended))
            }
            _ => None,
        };
        let can_trace =
            !matches!(selection, Selection::Problem(_)) && selection.point(&shown.snapshot.world).is_some();
        let offered = [
            Some(Action::FrameSelection),
            selection.path().map(|_| Action::FlyAlong),
            can_trace.then_some(Action::StartTrace),
            (shown.snapshot.has_source() && matches!(selection, Selection::Surface { .. }))
                .then_some(Action::MakeShadow),
            intended,
        ];
        ui.separator();
        for action in offered.into_iter().flatten() {
            if ui.add(egui::Button::new(action.title()).shortcut_text(action.shortcut(ui))).clicked() {
                actions.push(action);
            }
        }
    });
}

fn surface(ui: &mut Ui, snapshot: &Snapshot, source: Source, shader: ShaderId, in_front: DVec3) {
    let (level, world) = (&snapshot.level, &snapshot.world);
    let (entity, line, material) = (
        source.entity().unwrap_or(world.model_of(source).entity),
        level.lines.line(source),
        world.material(shader),
    );
    let keys = &level.map.entity(entity).keys;
    let (title, class) = match source {
        Source::Model { node, .. } => {
            let placed = level.placed(entity);
            let name = placed.map_or("", |placed| &placed.asset.model.nodes[node as usize].name);
            ("Model".to_owned(), format!("mesh {name} of {}", keys.get("model").unwrap_or_default()))
        }
        Source::Surface(index) => {
            let surface = &world.surfaces[index as usize];
            let shape = match surface.shape {
                Shape::Planar(_) => "planar",
                Shape::Patch { .. } => "patch",
                Shape::Soup => "triangles",
            };
            let light =
                surface.lightmap.map_or_else(|| "lit by vertex".into(), |page| format!("lightmap {page}"));
            (format!("Surface {index}"), format!("{shape}, {light}"))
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
        ("At", Some(coordinates(in_front))),
    ];
    table(ui, "surface", rows.into_iter().filter_map(|(name, value)| Some((name, value?))));
    match source {
        Source::Side(..) => {
            line.and_then(|line| level.file.line(line)).into_iter().for_each(|text| super::quote(ui, &text))
        }
        Source::Model { .. } => key_list(ui, keys),
        _ => {}
    }
    if snapshot.has_source() {
        copy_button(ui, source.brush().unwrap_or(BrushId { entity, brush: 0 }), "Copy its numbers");
    }
}

fn entity(ui: &mut Ui, snapshot: &Snapshot, id: EntityId) {
    let keys = &snapshot.level.map.entity(id).keys;
    ui.label(theme::heading(keys.classname()));
    let cluster = snapshot
        .world
        .cluster_at(keys.origin() + DVec3::Z)
        .map_or_else(|| "none".into(), |cluster| cluster.to_string());
    let line = snapshot.level.lines.line(Source::Entity(id)).map(|line| ("Line", line.to_string()));
    table(ui, "entity", [("Entity", id.to_string())].into_iter().chain(line).chain([("Cluster", cluster)]));
    key_list(ui, keys);
    copy_button(ui, BrushId { entity: id, brush: 0 }, "Copy its numbers");
}

fn key_list(ui: &mut Ui, keys: &Keys) {
    super::quote(
        ui,
        &keys.iter().take(64).map(|(key, value)| format!("\"{key}\" \"{value}\"\n")).collect::<String>(),
    );
}

fn problem(ui: &mut Ui, problem: &Problem, all: &[Problem]) {
    ui.horizontal(|ui| {
        ui.label(theme::severity_sign(problem.severity));
        ui.label(theme::heading(problem.code.name()));
    });
    super::explain(ui, problem);
    if let Some(at) = problem.at {
        ui.weak(format!("At {}", coordinates(at)));
    }
    let row = row_of(problem, all);
    // A face is found by its own line, and a leak by its brushes'.
    let lines = row.iter().flat_map(|member| {
        member
            .brushes
            .iter()
            .map(|brush| NamedBrush { line: member.group.and(member.line).or(brush.line), ..*brush })
    });
    for brush in lines.take(24) {
        let line = brush.line.map(|line| format!(", line {line}")).unwrap_or_default();
        copy_button(ui, brush.id, &sentence(format!("{}{line}", brush.id)));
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
