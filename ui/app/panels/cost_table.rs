//! Every cluster, by what is drawn from it.

use std::cmp::Reverse;
use std::sync::Arc;

use egui::{Button, RichText, Ui};

use crate::problem::grouped;
use crate::ui::app::{Action, theme};
use crate::world::{ClusterId, Cost};

type Column = (&'static str, fn(&Cost) -> usize);

const COLUMNS: [Column; 4] = [
    ("Cluster", |cost| cost.cluster as usize),
    ("Triangles", |cost| cost.triangles),
    ("Surfaces", |cost| cost.surfaces),
    ("Sees", |cost| cost.clusters),
];
const ROW_HEIGHT: f32 = 18.0;

pub struct CostTable {
    column: usize,
    is_rising: bool,
    /// What `rows` was sorted from, and how.
    sorted: (Arc<[Cost]>, usize, bool),
    rows: Vec<Cost>,
}

impl Default for CostTable {
    fn default() -> Self {
        Self { column: 1, is_rising: false, sorted: Default::default(), rows: Vec::new() }
    }
}

impl CostTable {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        costs: &Arc<[Cost]>,
        own: Option<ClusterId>,
        actions: &mut Vec<Action>,
    ) {
        ui.label(theme::heading("Drawn from each cluster"));
        let mean = costs.iter().map(|cost| cost.triangles).sum::<usize>() / costs.len().max(1);
        ui.weak(format!(
            "{} triangles on average, all the way round. Click a row to go there.",
            grouped(mean)
        ));
        ui.spacing_mut().item_spacing = egui::vec2(0.0, 1.0);
        let size = egui::vec2(ui.available_width() / COLUMNS.len() as f32, ROW_HEIGHT);
        ui.horizontal(|ui| {
            ui.spacing_mut().button_padding.x = 1.0;
            for (column, (name, _)) in COLUMNS.iter().enumerate() {
                let arrow = if self.column != column {
                    ""
                } else if self.is_rising {
                    "⏶"
                } else {
                    "⏷"
                };
                if ui
                    .add_sized(
                        size,
                        Button::selectable(
                            self.column == column,
                            RichText::new(format!("{name}{arrow}")).small(),
                        ),
                    )
                    .clicked()
                {
                    (self.column, self.is_rising) =
                        (column, if self.column == column { !self.is_rising } else { column == 0 });
                }
            }
        });
        if !Arc::ptr_eq(&self.sorted.0, costs)
            || (self.sorted.1, self.sorted.2) != (self.column, self.is_rising)
        {
            (self.sorted, self.rows) = ((costs.clone(), self.column, self.is_rising), costs.to_vec());
            self.rows.sort_by_key(|cost| Reverse(COLUMNS[self.column].1(cost)));
            if self.is_rising {
                self.rows.reverse();
            }
        }
        egui::ScrollArea::vertical().auto_shrink(false).show_rows(
            ui,
            ROW_HEIGHT,
            self.rows.len(),
            |ui, range| {
                for cost in &self.rows[range] {
                    let cells = COLUMNS.map(|(_, value)| grouped(value(cost)));
                    let row = ui.add_sized(
                        [ui.available_width(), ROW_HEIGHT],
                        Button::selectable(own == Some(cost.cluster), ""),
                    );
                    ui.accesskit_node_builder(row.id, |node| {
                        node.set_label(format!("Go to cluster {}", cost.cluster))
                    });
                    for (column, text) in (1u8..).zip(cells) {
                        let at = row.rect.left_center() + egui::vec2(f32::from(column) * size.x - 12.0, 0.0);
                        ui.painter().text(
                            at,
                            egui::Align2::RIGHT_CENTER,
                            text,
                            egui::FontId::proportional(12.0),
                            theme::BRIGHT,
                        );
                    }
                    if row.clicked() {
                        actions.push(Action::GoToCluster(cost.cluster));
                    }
                }
            },
        );
    }
}
