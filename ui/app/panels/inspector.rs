//! What is known about the thing that was clicked.

use egui::Ui;
use glam::DVec3;

use super::lights::LightList;
use super::table;
use crate::analysis::why::Why;
use crate::assets::MapFile;
use crate::formats::map::{Keys, ShaderId};
use crate::problem::{
    BrushId, EntityId, NamedBrush, Problem, Source, coordinates, sentence, size_of_opening,
};
use crate::scene::Areaportals;
use crate::ui::app::document::Shown;
use crate::ui::app::selection::{Selection, row_of};
use crate::ui::app::viewport::Viewport;
use crate::ui::app::what_if::flip;
use crate::ui::app::{Action, Document, theme};
use crate::worker::Snapshot;
use crate::world::{Cut, CutKind, Shape};

pub fn show(
    ui: &mut Ui,
    document: &Document,
    viewport: &Viewport,
    lights: &mut LightList,
    actions: &mut Vec<Action>,
) {
    let selection = viewport.selection();
    let Some(shown) = &document.shown else { return };
    egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        match selection {
            None => return super::summary::show(ui, shown),
            Some(&Selection::Surface { index, source, shader, at, front }) => {
                surface(ui, &shown.snapshot, source, shader, at + front * 0.5);
                if shown.snapshot.has_source() && shown.scene.is_lit() {
                    lights.show(ui, &shown.snapshot, index, [at, front], actions);
                }
            }
            Some(&Selection::Brush(id)) => {
                let line = shown.snapshot.level.lines.line(Source::Brush(id)).unwrap_or_default();
                copy_button(ui, id, &sentence(format!("{id}, line {line}")));
            }
            Some(&Selection::Entity(id)) => entity(ui, &shown.snapshot, id),
            Some(Selection::Problem(selected)) => problem(ui, selected, &shown.problems),
            Some(&Selection::Portal(index, _)) => portal(ui, shown, index, viewport, actions),
            Some(Selection::Why(answer, _, is_shut_off)) => why(ui, answer, *is_shut_off),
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
            matches!(selection, Selection::Why(why, ..) if why.sight_line.is_some())
                .then_some(Action::StandAtSightLine),
            (can_trace && shown.snapshot.pvs.is_some() && !shown.snapshot.is_unsealed())
                .then_some(Action::AskWhy),
            selection.path().map(|_| Action::FlyAlong),
            can_trace.then_some(Action::StartTrace),
            (shown.snapshot.has_source() && matches!(selection, Selection::Surface { .. }))
                .then_some(Action::MakeShadow),
            selection.brush().filter(|&id| flip(shown, id).is_some()).map(|_| Action::FlipDetail),
            // Holes are often in corners that no light reaches.
            (matches!(selection, Selection::Problem(_))
                && shown.snapshot.has_source()
                && shown.scene.is_lit())
            .then_some(Action::Fullbright),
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

fn portal(ui: &mut Ui, shown: &Shown, index: usize, viewport: &Viewport, actions: &mut Vec<Action>) {
    let (Snapshot { level, world, .. }, culler) = (&shown.snapshot, &shown.scene.culler);
    let (portal, Some(Cut { kind, source })) = (&world.portals[index], world.portals[index].cut) else {
        return;
    };
    let maker = match (kind, source) {
        (_, Source::Node(_)) => format!("{source} of the stored tree"),
        (CutKind::Block, _) => "a cut along the block grid (_blocksize)".into(),
        (CutKind::Hint, _) => format!("a hint: {source}"),
        (CutKind::Areaportal, _) => format!("an areaportal: {source}"),
        (CutKind::Antiportal, _) => format!("an antiportal: {source}"),
        (CutKind::Structural | CutKind::Sky, _) => format!("the plane of {source}"),
    };
    let ([front, back], line) = (world.clusters_of(portal), level.lines.line(source));
    ui.label(theme::heading(format!("Portal {index}")));
    let rows = [
        ("Made by", maker),
        ("Clusters", format!("{front} and {back}")),
        ("Size", size_of_opening(portal.width(), portal.winding.area())),
    ];
    table(ui, "portal", rows.into_iter().chain(line.map(|line| ("Line", line.to_string()))));
    line.and_then(|line| level.file.line(line)).into_iter().for_each(|text| super::quote(ui, &text));
    source.brush().into_iter().for_each(|brush| copy_button(ui, brush, "Copy its numbers"));
    if let Some(join) =
        world.areas_joined_by(portal).and_then(|areas| culler.area_pairs.binary_search(&areas).ok())
    {
        let now = viewport.probe.areaportals;
        let mut is_open = culler.open_areaportals(world, now, viewport.clock.moment)[join];
        if ui.checkbox(&mut is_open, "The areaportal is open").clicked() {
            actions.push(Action::SetAreaportals(Areaportals {
                flipped: now.flipped ^ 1u128.unbounded_shl(join as u32),
                ..now
            }));
        }
    }
}

fn why(ui: &mut Ui, why: &Why, is_shut_off: bool) {
    ui.label(theme::heading(if why.visible && !is_shut_off {
        "Why it is drawn"
    } else {
        "Why it is not drawn"
    }));
    let shut = "The PVS has it, but a shut areaportal is in the way.";
    ui.label(egui::RichText::new(if is_shut_off { shut.into() } else { why.verdict() }).color(theme::BRIGHT));
    let steps = why.clusters.iter().skip(1).zip(why.portals.iter().zip(&why.beams)).take(40);
    let steps = steps.map(|(cluster, (portal, beam))| {
        (
            "Into",
            format!(
                "cluster {cluster}, by {:.0}% of the portal",
                (100.0 * beam.area() / portal.area()).ceil().min(100.0)
            ),
        )
    });
    table(ui, "why", [("From", format!("cluster {}", why.clusters[0]))].into_iter().chain(steps));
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
