//! The list of problems, grouped by kind.

use egui::text::LayoutJob;
use egui::{Button, RichText, TextFormat, TextStyle, Ui};
use rustc_hash::FxHashMap;

use crate::problem::{Code, Problem, Severity};
use crate::ui::app::document::Shown;
use crate::ui::app::{Action, Document, theme};
use crate::ui::grouped;

/// A group shows this many rows at a time, so that a frame costs the same however many there are.
const PAGE: usize = 50;

#[derive(Default)]
pub struct ProblemList {
    /// How many more pages of each group have been asked for.
    more_pages: FxHashMap<Code, usize>,
    /// Set by the keyboard, whose choice may be out of sight.
    reveal: bool,
}

impl ProblemList {
    /// Each kind with its problems' indices, the worst kind first.
    fn groups(&self, problems: &[Problem]) -> Vec<(Code, Vec<usize>)> {
        let mut groups: Vec<(Code, Vec<usize>)> = Vec::new();
        for (index, problem) in problems.iter().enumerate() {
            match groups.iter_mut().find(|(code, _)| *code == problem.code) {
                Some((_, members)) => members.push(index),
                None => groups.push((problem.code, vec![index])),
            }
        }
        groups
    }

    /// The problem after or before the selected one, as they are listed.
    pub fn step(&mut self, shown: &Shown, selected: Option<&Problem>, forward: bool) -> Option<usize> {
        let mut order: Vec<usize> =
            self.groups(&shown.problems).into_iter().flat_map(|(_, members)| members).collect();
        if !forward {
            order.reverse();
        }
        let next = order
            .iter()
            .position(|&index| Some(&shown.problems[index]) == selected)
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
        ui.label(match shown.snapshot.world.sealed {
            true => RichText::new("✔ Sealed").color(theme::GOOD),
            false => RichText::new("✖ Not sealed").color(theme::ERROR),
        });
        ui.separator();
        if shown.problems.is_empty() {
            ui.weak("No problems");
        }
        let reveal = std::mem::take(&mut self.reveal);
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            for (code, members) in self.groups(&shown.problems) {
                let worst = shown.problems[members[0]].severity;
                let chosen = members.iter().position(|&index| Some(&shown.problems[index]) == selected);
                let title = RichText::new(format!("{} ({})", code.title(), grouped(members.len())))
                    .color(theme::severity_color(worst));
                let header = egui::CollapsingHeader::new(title)
                    .id_salt(code)
                    .default_open(worst == Severity::Error || members.len() <= 3);
                header.open((reveal && chosen.is_some()).then_some(true)).show_unindented(ui, |ui| {
                    let pages = self.more_pages.entry(code).or_default();
                    *pages = chosen.map_or(*pages, |place| (place / PAGE).max(*pages));
                    for (place, &index) in members.iter().enumerate().take((*pages + 1) * PAGE) {
                        let response = row(ui, &shown.problems[index], chosen == Some(place));
                        if reveal && chosen == Some(place) {
                            response.scroll_to_me(None);
                        }
                        if response.clicked() {
                            actions.push(Action::ShowProblem(index));
                        }
                    }
                    if members.len() > (*pages + 1) * PAGE && ui.button("Show more").clicked() {
                        *pages += 1;
                    }
                });
            }
        });
    }
}

fn row(ui: &mut Ui, problem: &Problem, selected: bool) -> egui::Response {
    let format = |style: TextStyle, color| TextFormat::simple(style.resolve(ui.style()), color);
    let mut text = LayoutJob::default();
    text.append(
        theme::severity_sign(problem.severity).text(),
        0.0,
        format(TextStyle::Body, theme::severity_color(problem.severity)),
    );
    let mut text = super::prose(ui, text, &format!("\u{a0}{}", problem.message), ui.visuals().text_color());
    if let Some(place) = super::place(problem) {
        text.append(&format!("\n{place}"), 0.0, format(TextStyle::Small, ui.visuals().weak_text_color()));
    }
    ui.with_layout(egui::Layout::top_down_justified(egui::Align::Min), |ui| {
        ui.add(Button::selectable(selected, text).wrap())
    })
    .inner
}
