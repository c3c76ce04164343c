//! The list of problems, grouped by kind.

use std::sync::Arc;

use egui::text::LayoutJob;
use egui::{Button, RichText, TextFormat, TextStyle, Ui};
use rustc_hash::FxHashMap;

use crate::assets::{LevelKind, MapFile};
use crate::problem::{Code, Problem, Severity, counted, grouped, rows};
use crate::ui::app::document::{Shown, Status};
use crate::ui::app::{Action, Document, theme};
use crate::world::Seal;

/// A section shows this many rows at a time, so that a frame costs the same however many there are.
const ROWS_PER_PAGE: usize = 40;
/// A section of warnings or notes that has more rows starts collapsed.
const MAX_ROWS_TO_START_OPEN: usize = 3;

#[derive(Default)]
pub struct ProblemList {
    filter: Filter,
    problems: Arc<[Problem]>,
    /// The worst first.
    sections: Vec<Section>,
    /// How many more pages of each section have been asked for.
    extra_pages: FxHashMap<Code, usize>,
    /// Set by the keyboard, whose choice may be out of sight.
    scrolls_to_selection: bool,
}

/// The problems of one code.
struct Section {
    code: Code,
    rows: Vec<Row>,
}

/// One problem, or several on faces that touch.
struct Row {
    /// The first one's index among all the problems.
    first: usize,
    count: usize,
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
        if problem.intended != self.intended || self.hidden[problem.severity as usize] {
            return false;
        }
        if self.text.is_empty() {
            return true;
        }
        let searched =
            format!("{} {} line {}", problem.code, problem.message, problem.line.unwrap_or_default());
        searched.to_lowercase().contains(self.text.to_lowercase().trim())
    }
}

impl ProblemList {
    fn rebuild_sections(&mut self) {
        self.sections.clear();
        for members in rows(self.problems.iter().filter(|problem| self.filter.passes(problem))) {
            let code = members[0].code;
            let row = Row {
                first: self.problems.element_offset(members[0]).unwrap_or_default(),
                count: members.len(),
            };
            match self.sections.iter_mut().find(|section| section.code == code) {
                Some(section) => section.rows.push(row),
                None => self.sections.push(Section { code, rows: vec![row] }),
            }
        }
    }

    /// The index of the problem that is listed after or before the selected one.
    pub fn step(&mut self, selected: Option<&Problem>, is_forward: bool) -> Option<usize> {
        let mut order: Vec<usize> =
            self.sections.iter().flat_map(|section| &section.rows).map(|row| row.first).collect();
        if !is_forward {
            order.reverse();
        }
        let current = order.iter().position(|&index| Some(&self.problems[index]) == selected);
        let next = current.map_or(0, |current| current + 1);
        self.scrolls_to_selection = true;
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
            map_choice(ui, &document.map, &shown.neighbours, actions);
        }
        verdict(ui, document, shown);
        let old_filter = self.filter.clone();
        if !shown.problems.iter().any(|problem| problem.intended) {
            self.filter.intended = false;
        }
        if !shown.problems.is_empty() {
            self.filter_bar(ui, &shown.problems);
        }
        if self.filter != old_filter || !Arc::ptr_eq(&self.problems, &shown.problems) {
            self.problems = shown.problems.clone();
            self.rebuild_sections();
        }
        ui.separator();
        if self.sections.is_empty() {
            ui.weak(if self.filter == Filter::default() {
                "No problems"
            } else {
                "Nothing matches the filter"
            });
        }
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            for index in 0..self.sections.len() {
                self.section(ui, index, selected, actions);
            }
        });
        self.scrolls_to_selection = false;
    }

    fn filter_bar(&mut self, ui: &mut Ui, problems: &[Problem]) {
        let field = egui::TextEdit::singleline(&mut self.filter.text)
            .hint_text("Filter")
            .desired_width(f32::INFINITY);
        let field = ui.add(field);
        ui.accesskit_node_builder(field.id, |node| node.set_label("Filter"));
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 3.0;
            ui.spacing_mut().button_padding.x = 4.0;
            for severity in Severity::ALL {
                self.severity_toggle(ui, severity, problems);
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

    fn severity_toggle(&mut self, ui: &mut Ui, severity: Severity, problems: &[Problem]) {
        let is_counted =
            |problem: &&Problem| problem.severity == severity && problem.intended == self.filter.intended;
        let count = problems.iter().filter(is_counted).count();
        if count == 0 {
            return;
        }
        let is_hidden = &mut self.filter.hidden[severity as usize];
        let mut text =
            RichText::new(counted(count, severity.name())).small().color(theme::severity_color(severity));
        if *is_hidden {
            text = text.strikethrough();
        }
        if ui.add(Button::new(text).frame(!*is_hidden)).on_hover_text("Show or hide these").clicked() {
            *is_hidden = !*is_hidden;
        }
    }

    fn section(&mut self, ui: &mut Ui, index: usize, selected: Option<&Problem>, actions: &mut Vec<Action>) {
        let Section { code, rows } = &self.sections[index];
        let worst = self.problems[rows[0].first].severity;
        let selected_row = selected
            .filter(|selected| selected.code == *code)
            .and_then(|selected| rows.iter().position(|row| self.problems[row.first] == *selected));
        let title = RichText::new(format!("{} ({})", code.title(), grouped(rows.len())));
        let starts_open = worst == Severity::Error || rows.len() <= MAX_ROWS_TO_START_OPEN;
        let must_be_open =
            (self.scrolls_to_selection && selected_row.is_some()) || !self.filter.text.is_empty();
        let header = egui::CollapsingHeader::new(title.color(theme::severity_color(worst)))
            .id_salt((code, starts_open))
            .default_open(starts_open)
            .open(must_be_open.then_some(true));
        header.show_unindented(ui, |ui| {
            let extra_pages = self.extra_pages.entry(*code).or_default();
            if let Some(position) = selected_row {
                *extra_pages = (position / ROWS_PER_PAGE).max(*extra_pages);
            }
            let max_rows = (*extra_pages + 1) * ROWS_PER_PAGE;
            for (position, row) in rows.iter().enumerate().take(max_rows) {
                let is_selected = selected_row == Some(position);
                let button = row_button(ui, &self.problems[row.first], row.count, is_selected);
                if self.scrolls_to_selection && is_selected {
                    button.scroll_to_me(None);
                }
                if button.clicked() {
                    actions.push(Action::ShowProblem(row.first));
                }
            }
            if rows.len() > max_rows && ui.button("Show more").clicked() {
                *extra_pages += 1;
            }
        });
    }
}

/// Says whether the latest save is sealed, which is known before the rest of it is shown.
fn verdict(ui: &mut Ui, document: &Document, shown: &Shown) {
    let shown_seal = shown.snapshot.geometry.seal;
    let Some(seal) = document.verdict else {
        // What is shown is of an earlier save, which says nothing of this one.
        ui.label(match document.status {
            Status::Running(_) | Status::Finished => RichText::new("Checking…").weak(),
            Status::Cancelled => RichText::new("No verdict: cancelled").color(theme::WARNING),
            Status::Failed => RichText::new("No verdict: the map cannot be read").color(theme::WARNING),
        });
        return;
    };
    ui.label(match (&shown.snapshot.level.kind, seal, &shown.snapshot.pvs) {
        (LevelKind::Model, ..) => RichText::new("A model by itself").weak(),
        (LevelKind::Source, Seal::Sealed, _) => RichText::new("✔ Sealed").color(theme::GOOD),
        (LevelKind::Source, ..) => RichText::new("✖ Not sealed").color(theme::ERROR),
        (LevelKind::Compiled(_), _, Some(_)) => RichText::new("Compiled, with vis").weak(),
        (LevelKind::Compiled(_), _, None) => RichText::new("Compiled, without vis").color(theme::WARNING),
    });
    let leaks = matches!(seal, Seal::Leaks | Seal::Plugged);
    if leaks && shown_seal == Seal::Sealed {
        ui.weak("Looking for the holes…");
    } else if leaks && shown_seal == Seal::Plugged {
        let note = "Clusters and vis are provisional: they show the map with its holes plugged.";
        ui.label(RichText::new(note).small().weak());
    }
}

/// Among the maps of one archive.
fn map_choice(ui: &mut Ui, open: &MapFile, maps: &[MapFile], actions: &mut Vec<Action>) {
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

fn row_button(ui: &mut Ui, problem: &Problem, count: usize, is_selected: bool) -> egui::Response {
    let format = |style: TextStyle, color| TextFormat::simple(style.resolve(ui.style()), color);
    let sign = LayoutJob::single_section(
        theme::severity_sign(problem.severity).text().into(),
        format(TextStyle::Body, theme::severity_color(problem.severity)),
    );
    // A no-break space keeps the sign on the message's first line.
    let message = format!("\u{a0}{}", problem.message);
    let mut text = super::append_message(ui, sign, &message, ui.visuals().text_color());
    if let Some(mut location) = super::file_and_line(problem) {
        if count > 1 {
            location += &format!(", and {}", counted(count - 1, "touching face"));
        }
        text.append(&format!("\n{location}"), 0.0, format(TextStyle::Small, ui.visuals().weak_text_color()));
    }
    let full_width = egui::Layout::top_down_justified(egui::Align::Min);
    ui.with_layout(full_width, |ui| ui.add(Button::selectable(is_selected, text).wrap())).inner
}
