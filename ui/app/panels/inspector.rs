//! What is known about the thing that was clicked.

use egui::Ui;
use glam::DVec3;

use super::{action_button, file_name, quote, table};
use crate::assets::{Level, MapFile};
use crate::formats::map::{Keys, ShaderId};
use crate::pipeline::Snapshot;
use crate::problem::{BrushId, EntityId, Problem, Source, coordinates, sentence, size_of_opening};
use crate::scene::Areaportals;
use crate::ui::app::document::Shown;
use crate::ui::app::selection::{OFF_PLANE, Selection, Visibility, row_of};
use crate::ui::app::tools::Tools;
use crate::ui::app::what_if::toggled_detail;
use crate::ui::app::{Action, theme};
use crate::world::{ClusterId, Cut, CutKind, Shape};

/// Lists are cut short, so that a frame costs the same however long they are.
const MAX_LISTED_PORTALS: usize = 40;
const MAX_LISTED_KEYS: usize = 64;
const MAX_LISTED_BRUSHES: usize = 24;
const COPY_NUMBERS: &str = "Copy entity and brush numbers";

pub fn show(
    ui: &mut Ui,
    map: &MapFile,
    shown: &Shown,
    selection: Option<&Selection>,
    tools: &mut Tools,
    actions: &mut Vec<Action>,
) {
    egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        let Some(selection) = selection else { return super::summary::show(ui, shown) };
        details(ui, shown, selection, tools, actions);
        ui.separator();
        for action in offered_actions(map, shown, selection) {
            action_button(ui, action, actions);
        }
    });
}

fn details(ui: &mut Ui, shown: &Shown, selection: &Selection, tools: &mut Tools, actions: &mut Vec<Action>) {
    let snapshot = &shown.snapshot;
    match selection {
        &Selection::Surface { index, source, shader, at, normal } => {
            surface(ui, snapshot, source, shader, at + normal * OFF_PLANE);
            if snapshot.has_source() && shown.scene.is_lit() {
                tools.lights.show(ui, snapshot, index, at, normal, actions);
            }
        }
        &Selection::Brush(id) => {
            let line = snapshot.level.lines.line(Source::Brush(id)).unwrap_or_default();
            copy_button(ui, id, &sentence(format!("{id}, line {line}")));
        }
        &Selection::Entity(id) => entity(ui, snapshot, id),
        Selection::Problem(selected) => problem(ui, selected, &shown.problems),
        &Selection::Portal { index, .. } => {
            portal(ui, snapshot, index);
            areaportal_checkbox(ui, shown, index, tools, actions);
        }
        Selection::Visibility(explanation) => visibility(ui, explanation),
        Selection::Trace(trace) => {
            ui.label(theme::heading("Path"));
            table(ui, "trace", [("From", coordinates(trace.ends[0])), ("To", coordinates(trace.ends[1]))]);
            ui.weak("Like vis, the path passes through detail and doors.");
        }
    }
}

fn offered_actions(map: &MapFile, shown: &Shown, selection: &Selection) -> Vec<Action> {
    let snapshot = &shown.snapshot;
    let can_trace =
        !matches!(selection, Selection::Problem(_)) && selection.open_point(&snapshot.geometry).is_some();
    let mut offered = vec![Action::FrameSelection];
    if matches!(selection, Selection::Visibility(visibility) if visibility.why.sight_line.is_some()) {
        offered.push(Action::StandOnSightLine);
    }
    if can_trace && snapshot.pvs.is_some() && !snapshot.is_unsealed() {
        offered.push(Action::ExplainVisibility);
    }
    if selection.path().is_some() {
        offered.push(Action::FlyAlong);
    }
    if can_trace {
        offered.push(Action::StartTrace);
    }
    if snapshot.has_source() && matches!(selection, Selection::Surface { .. }) {
        offered.push(Action::MakeShadow);
    }
    if selection.brush().is_some_and(|id| toggled_detail(shown, id).is_some()) {
        offered.push(Action::ToggleDetail);
    }
    if let Selection::Problem(problem) = selection {
        // Holes are often in corners that no light reaches.
        if snapshot.has_source() && shown.scene.is_lit() {
            offered.push(Action::ToggleFullbright);
        }
        if problem.mark.is_some() && matches!(map, MapFile::Disk(_)) {
            offered.push(Action::SetIntended(!problem.intended));
        }
    }
    offered
}

fn surface(ui: &mut Ui, snapshot: &Snapshot, source: Source, shader: ShaderId, in_front: DVec3) {
    let Snapshot { level, geometry, .. } = snapshot;
    let entity = source.entity().unwrap_or(geometry.model_of(source).entity);
    let keys = &level.map.entity(entity).keys;
    let material = geometry.material(shader);
    let leaf = geometry.tree.leaf(geometry.tree.leaf_at(in_front));

    ui.label(theme::heading(surface_title(source)));
    let mut rows = vec![("Entity", format!("{entity}, {}", keys.classname()))];
    if let Some(line) = level.lines.line(source) {
        rows.push(("Line", line.to_string()));
    }
    rows.push(("Class", surface_class(snapshot, source, entity)));
    rows.push(("Shader", material.short_name().to_owned()));
    if let Some((script, line)) = &material.defined_at {
        rows.push(("Script", format!("{}, line {line}", file_name(script))));
    }
    rows.push(("Cluster", cluster_text(leaf.cluster)));
    if let Some(area) = leaf.area {
        rows.push(("Area", area.to_string()));
    }
    rows.push(("At", coordinates(in_front)));
    table(ui, "surface", rows);

    match source {
        Source::Side(..) => quote_source_line(ui, level, source),
        Source::Model { .. } => key_list(ui, keys),
        _ => {}
    }
    if snapshot.has_source() {
        copy_button(ui, source.brush().unwrap_or(BrushId { entity, brush: 0 }), COPY_NUMBERS);
    }
}

fn surface_title(source: Source) -> String {
    match source {
        Source::Model { .. } => "Model".to_owned(),
        Source::Surface(index) => format!("Surface {index}"),
        Source::Patch(id) => format!("Patch {}", id.brush),
        _ => format!("Brush {}", source.brush().map_or(0, |id| id.brush)),
    }
}

fn surface_class(snapshot: &Snapshot, source: Source, entity: EntityId) -> String {
    let Snapshot { level, geometry, light, .. } = snapshot;
    match source {
        Source::Model { node, .. } => {
            let mesh = level
                .bsp_input
                .model(entity)
                .map_or("", |placed| &placed.asset.model.nodes[node as usize].name);
            let model = level.map.entity(entity).keys.get("model").unwrap_or_default();
            format!("mesh {mesh} of {model}")
        }
        Source::Surface(index) => {
            let surface = &geometry.surfaces[index as usize];
            let shape = match surface.shape {
                Shape::Planar(_) => "planar",
                Shape::Patch { .. } => "patch",
                Shape::Soup => "triangles",
            };
            match light.as_ref().and_then(|light| light.surfaces[index as usize].page) {
                Some(page) => format!("{shape}, lightmap {page}"),
                None => format!("{shape}, lit by vertex"),
            }
        }
        Source::Patch(_) => "patch: never seals".to_owned(),
        _ => {
            let placed = geometry.placed_brushes().find(|(brush, _)| brush.source.brush() == source.brush());
            let Some((brush, model)) = placed else { return String::new() };
            let role = if model.entity != 0 {
                "in a brush entity"
            } else if brush.is_detail() {
                "detail"
            } else {
                "structural"
            };
            format!("{}, {role}", brush.class(&geometry.materials).name())
        }
    }
}

fn portal(ui: &mut Ui, snapshot: &Snapshot, index: usize) {
    let Snapshot { level, geometry, .. } = snapshot;
    let portal = &geometry.portals[index];
    let Some(Cut { kind, source }) = portal.cut else { return };
    let made_by = match (kind, source) {
        (_, Source::Node(_)) => format!("{source} of the stored tree"),
        (CutKind::Block, _) => "a cut along the block grid (_blocksize)".into(),
        (CutKind::Hint, _) => format!("a hint: {source}"),
        (CutKind::Areaportal, _) => format!("an areaportal: {source}"),
        (CutKind::Antiportal, _) => format!("an antiportal: {source}"),
        (CutKind::Structural | CutKind::Sky, _) => format!("the plane of {source}"),
    };
    let [front, back] = geometry.clusters_of(portal);
    ui.label(theme::heading(format!("Portal {index}")));
    let mut rows = vec![
        ("Made by", made_by),
        ("Clusters", format!("{front} and {back}")),
        ("Size", size_of_opening(portal.width(), portal.winding.area())),
    ];
    if let Some(line) = level.lines.line(source) {
        rows.push(("Line", line.to_string()));
    }
    table(ui, "portal", rows);
    quote_source_line(ui, level, source);
    if let Some(brush) = source.brush() {
        copy_button(ui, brush, COPY_NUMBERS);
    }
}

/// Shows nothing unless the portal joins two areas.
fn areaportal_checkbox(ui: &mut Ui, shown: &Shown, portal: usize, tools: &Tools, actions: &mut Vec<Action>) {
    let geometry = &shown.snapshot.geometry;
    let culler = &shown.scene.culler;
    let Some(areas) = geometry.areas_joined_by(&geometry.portals[portal]) else { return };
    let Ok(pair) = culler.area_pairs.binary_search(&areas) else { return };
    let areaportals = tools.vis_probe.areaportals;
    let mut is_open = culler.open_areaportals(geometry, areaportals, tools.clock.moment)[pair];
    if ui.checkbox(&mut is_open, "The areaportal is open").clicked() {
        let flipped = areaportals.flipped ^ 1u128.unbounded_shl(pair as u32);
        actions.push(Action::SetAreaportals(Areaportals { flipped, ..areaportals }));
    }
}

fn visibility(ui: &mut Ui, visibility: &Visibility) {
    let why = &visibility.why;
    let is_drawn = why.visible && !visibility.is_behind_areaportal;
    ui.label(theme::heading(if is_drawn { "Why it is drawn" } else { "Why it is not drawn" }));
    if visibility.is_behind_areaportal {
        ui.colored_label(theme::BRIGHT, "Its cluster is in the PVS, but a shut areaportal is in the way.");
    } else {
        ui.colored_label(theme::BRIGHT, why.verdict());
    }
    let mut rows = vec![("From", format!("cluster {}", why.clusters[0]))];
    let crossings = why.portals.iter().zip(&why.beams).take(MAX_LISTED_PORTALS);
    for (cluster, (portal, beam)) in why.clusters[1..].iter().zip(crossings) {
        let percent = (100.0 * beam.area() / portal.area()).ceil().min(100.0);
        rows.push(("Into", format!("cluster {cluster}, by {percent:.0}% of the portal")));
    }
    table(ui, "why", rows);
}

fn entity(ui: &mut Ui, snapshot: &Snapshot, id: EntityId) {
    let keys = &snapshot.level.map.entity(id).keys;
    ui.label(theme::heading(keys.classname()));
    let mut rows = vec![("Entity", id.to_string())];
    if let Some(line) = snapshot.level.lines.line(Source::Entity(id)) {
        rows.push(("Line", line.to_string()));
    }
    rows.push((
        "Cluster",
        cluster_text(snapshot.geometry.cluster_at(snapshot.level.entity(id).origin + DVec3::Z)),
    ));
    table(ui, "entity", rows);
    key_list(ui, keys);
    copy_button(ui, BrushId { entity: id, brush: 0 }, COPY_NUMBERS);
}

fn problem(ui: &mut Ui, problem: &Problem, all: &[Problem]) {
    ui.horizontal(|ui| {
        ui.label(theme::severity_sign(problem.severity));
        ui.label(theme::heading(problem.code.name()));
    });
    super::problem_details(ui, problem);
    if let Some(at) = problem.at {
        ui.weak(format!("At {}", coordinates(at)));
    }
    let row = row_of(problem, all);
    let brushes = row.iter().flat_map(|member| member.brushes.iter().map(move |brush| (member, brush)));
    for (member, brush) in brushes.take(MAX_LISTED_BRUSHES) {
        // A face is found by the line of that face, and a leak by the lines of its brushes.
        let face_line = if member.group.is_some() { member.line } else { None };
        let text = match face_line.or(brush.line) {
            Some(line) => format!("{}, line {line}", brush.id),
            None => brush.id.to_string(),
        };
        copy_button(ui, brush.id, &sentence(text));
    }
}

fn cluster_text(cluster: Option<ClusterId>) -> String {
    cluster.map_or_else(|| "none".into(), |cluster| cluster.to_string())
}

fn quote_source_line(ui: &mut Ui, level: &Level, source: Source) {
    if let Some(text) = level.lines.line(source).and_then(|line| level.file.line(line)) {
        quote(ui, &text);
    }
}

fn key_list(ui: &mut Ui, keys: &Keys) {
    let lines = keys.iter().take(MAX_LISTED_KEYS).map(|(key, value)| format!("\"{key}\" \"{value}\"\n"));
    quote(ui, &lines.collect::<String>());
}

fn copy_button(ui: &mut Ui, id: BrushId, text: &str) {
    let numbers = format!("{} {}", id.entity, id.brush);
    let tooltip = format!("Copies “{numbers}”, the entity and brush for the editor's Find Brush.");
    if ui.button(format!("📋 {text}")).on_hover_text(tooltip).clicked() {
        ui.copy_text(numbers);
    }
}
