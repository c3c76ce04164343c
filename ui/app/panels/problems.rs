//! The list of problems, grouped by kind.

use std::sync::Arc;

use egui::text::LayoutJob;
use egui::{Button, RichText, TextFormat, TextStyle, Ui};
use rustc_hash::FxHashMap;

use crate::assets::{Kind, MapFile};
use crate::problem::{Code, Problem, Severity, counted, grouped, rows};
use crate::ui::app::{Action, Document, theme};
use crate::world::Seal;

/// A kind shows this many rows at a time, so that a frame costs the same however many there are.
const PAGE: usize = 40;

#[derive(Default)]
pub struct ProblemList {
    filter: Filter,
    problems: Arc<[Problem]>,
    /// The worst kind first. Each row is its first problem's index, and how many problems it has.
    kinds: Vec<(Code, Vec<(usize, usize)>)>,
    /// How many more pages of each kind have been asked for.
    more_pages: FxHashMap<Code, usize>,
    /// Set by the keyboard, whose choice may be out of sight.
    reveal: bool,
}

#[derive(Clone, Default, PartialEq)]
struct Filter {
    text: String,
    /// By severity.
    hidden: [bool; 3],
    /// Lists only the problems that are marked as intended, and not the others.
    intended: bool,
}

impl Filter {
    fn passes(&self, problem: &Problem) -> bool {
        let all = || {
            format!("{} {} line {}", problem.code, problem.message, problem.line.unwrap_or_default())
                .to_lowercase()
        };
        let matches = self.text.is_empty() || all().contains(self.text.to_lowercase().trim());
        problem.intended == self.intended && !self.hidden[problem.severity as usize] && matches
    }
}

impl ProblemList {
    fn sort(&mut self) {
        self.kinds.clear();
        for row in rows(self.problems.iter().filter(|problem| self.filter.passes(problem))) {
            let entry = (self.problems.element_offset(row[0]).unwrap_or_default(), row.len());
            match self.kinds.iter_mut().find(|(code, _)| *code == row[0].code) {
                Some((_, rows)) => rows.push(entry),
                None => self.kinds.push((row[0].code, vec![entry])),
            }
        }
    }

    /// The row after or before the selected one, as they are listed.
    pub fn step(&mut self, selected: Option<&Problem>, forward: bool) -> Option<usize> {
        let mut order: Vec<usize> =
            self.kinds.iter().flat_map(|(_, rows)| rows).map(|(index, _)| *index).collect();
        if !forward {
            order.reverse();
        }
        let next = order
            .iter()
            .position(|&index| Some(&self.problems[index]) == selected)
            .map_or(0, |place| place + 1);
        self.reveal = true;
        order.get(next).or(order.first()).copied()
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        document: &Document,
        selected: Option<&Problem>,
        actions: &mut Vec<Action>,
    ) {
        ui.add_space(6.0);
        ui.add(egui::Label::new(theme::heading(document.map.title())).truncate());
        let Some(shown) = &document.shown else { return };
        if shown.neighbours.len() > 1 {
            choice_of_map(ui, &document.map, &shown.neighbours, actions);
        }
        let shown_seal = shown.snapshot.world.seal;
        let seal = document.verdict.unwrap_or(shown_seal);
        ui.label(match (&shown.snapshot.level.kind, seal, &shown.snapshot.pvs) {
            (Kind::Model, ..) => RichText::new("A model by itself").weak(),
            (Kind::Source, Seal::Sealed, _) => RichText::new("✔ Sealed").color(theme::GOOD),
            (Kind::Source, ..) => RichText::new("✖ Not sealed").color(theme::ERROR),
            (Kind::Compiled(_), _, Some(_)) => RichText::new("Compiled, with vis").weak(),
            (Kind::Compiled(_), _, None) => RichText::new("Compiled, without vis").color(theme::WARNING),
        });
        if seal == Seal::Leaks && shown_seal == Seal::Sealed {
            ui.weak("Looking for the holes…");
        } else if seal == Seal::Leaks && shown_seal == Seal::Plugged {
            ui.label(
                RichText::new("Clusters and vis are provisional: they show the map with its holes plugged.")
                    .small()
                    .weak(),
            );
        }
        let before = self.filter.clone();
        self.filter.intended &= shown.problems.iter().any(|problem| problem.intended);
        if !shown.problems.is_empty() {
            self.filter_bar(ui, &shown.problems);
        }
        if self.filter != before || !Arc::ptr_eq(&self.problems, &shown.problems) {
            self.problems = shown.problems.clone();
            self.sort();
        }
        ui.separator();
        if self.kinds.is_empty() {
            ui.weak(if self.filter == Filter::default() {
                "No problems"
            } else {
                "Nothing matches the filter"
            });
        }
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.list(ui, selected, actions));
    }

    fn filter_bar(&mut self, ui: &mut Ui, problems: &[Problem]) {
        let field = ui.add(
            egui::TextEdit::singleline(&mut self.filter.text)
                .hint_text("Filter")
                .desired_width(f32::INFINITY),
        );
        ui.accesskit_node_builder(field.id, |node| node.set_label("Filter"));
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 3.0;
            ui.spacing_mut().button_padding.x = 4.0;
            for severity in Severity::ALL {
                let count = problems
                    .iter()
                    .filter(|problem| {
                        problem.severity == severity && problem.intended == self.filter.intended
                    })
                    .count();
                let hidden = &mut self.filter.hidden[severity as usize];
                let text = RichText::new(counted(count, severity.name()))
                    .small()
                    .color(theme::severity_color(severity));
                if count > 0
                    && ui
                        .add(Button::new(if *hidden { text.strikethrough() } else { text }).frame(!*hidden))
                        .on_hover_text("Show or hide these")
                        .clicked()
                {
                    *hidden = !*hidden;
                }
            }
            let intended = problems.iter().filter(|problem| problem.intended).count();
            if intended > 0 {
                ui.toggle_value(
                    &mut self.filter.intended,
                    RichText::new(format!("{intended} intended")).small(),
                );
            }
        });
    }

    fn list(&mut self, ui: &mut Ui, selected: Option<&Problem>, actions: &mut Vec<Action>) {
        let reveal = std::mem::take(&mut self.reveal);
        for (code, rows) in &self.kinds {
            let worst = self.problems[rows[0].0].severity;
            let chosen = selected
                .filter(|selected| selected.code == *code)
                .and_then(|selected| rows.iter().position(|row| self.problems[row.0] == *selected));
            let title = RichText::new(format!("{} ({})", code.title(), grouped(rows.len())))
                .color(theme::severity_color(worst));
            let is_open = worst == Severity::Error || rows.len() <= 3;
            let opens = reveal && chosen.is_some() || !self.filter.text.is_empty();
            egui::CollapsingHeader::new(title)
                .id_salt((code, is_open))
                .default_open(is_open)
                .open(opens.then_some(true))
                .show_unindented(ui, |ui| {
                    let pages = self.more_pages.entry(*code).or_default();
                    *pages = chosen.map_or(*pages, |place| (place / PAGE).max(*pages));
                    for (place, &(index, count)) in rows.iter().enumerate().take((*pages + 1) * PAGE) {
                        let response = row(ui, &self.problems[index], count, chosen == Some(place));
                        if reveal && chosen == Some(place) {
                            response.scroll_to_me(None);
                        }
                        if response.clicked() {
                            actions.push(Action::ShowProblem(index));
                        }
                    }
                    if rows.len() > (*pages + 1) * PAGE && ui.button("Show more").clicked() {
                        *pages += 1;
                    }
                });
        }
    }
}

fn choice_of_map(ui: &mut Ui, open: &MapFile, maps: &[MapFile], actions: &mut Vec<Action>) {
    let open = maps.iter().find(|&map| map == open).unwrap_or(&maps[0]);
    let choice =
        egui::ComboBox::from_label(format!("of {}", counted(maps.len(), "map"))).selected_text(open.title());
    choice.height(400.0).show_ui(ui, |ui| {
        for map in maps {
            if ui.selectable_label(map == open, map.title()).clicked() {
                actions.push(Action::Open(map.clone()));
            }
        }
    });
}

fn row(ui: &mut Ui, problem: &Problem, count: usize, selected: bool) -> egui::Response {
    let format = |style: TextStyle, color| TextFormat::simple(style.resolve(ui.style()), color);
    let sign = LayoutJob::single_section(
        theme::severity_sign(problem.severity).text().into(),
        format(TextStyle::Body, theme::severity_color(problem.severity)),
    );
    let mut text = super::prose(ui, sign, &format!("\u{a0}{}", problem.message), ui.visuals().text_color());
    let more =
        if count > 1 { format!(", and {}", counted(count - 1, "touching face")) } else { String::new() };
    if let Some(place) = super::place(problem) {
        text.append(
            &format!("\n{place}{more}"),
            0.0,
            format(TextStyle::Small, ui.visuals().weak_text_color()),
        );
    }
    ui.with_layout(egui::Layout::top_down_justified(egui::Align::Min), |ui| {
        ui.add(Button::selectable(selected, text).wrap())
    })
    .inner
}
