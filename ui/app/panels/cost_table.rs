//! Every cluster, by what is drawn from it.

use std::cmp::Reverse;
use std::sync::Arc;

use egui::{Align2, Button, FontId, RichText, Ui, vec2};

use crate::problem::grouped;
use crate::same::Same;
use crate::ui::app::{Action, theme};
use crate::world::{ClusterId, Cost};

struct Column {
    title: &'static str,
    value: fn(&Cost) -> usize,
}

const COLUMNS: [Column; 4] = [
    Column { title: "Cluster", value: |cost| cost.cluster as usize },
    Column { title: "Triangles", value: |cost| cost.triangles },
    Column { title: "Surfaces", value: |cost| cost.surfaces },
    Column { title: "Sees", value: |cost| cost.clusters },
];
const CLUSTER_COLUMN: usize = 0;
const TRIANGLES_COLUMN: usize = 1;
/// In points, as is the next.
const ROW_HEIGHT: f32 = 18.0;
const CELL_RIGHT_MARGIN: f32 = 12.0;

#[derive(Default)]
pub struct CostTable {
    order: Order,
    /// What `rows` was sorted from, and how.
    sorted: Option<(Same<[Cost]>, Order)>,
    rows: Vec<Cost>,
}

#[derive(Clone, Copy, PartialEq)]
struct Order {
    column: usize,
    is_ascending: bool,
}

impl Default for Order {
    fn default() -> Self {
        Self { column: TRIANGLES_COLUMN, is_ascending: false }
    }
}

impl CostTable {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        costs: &Arc<[Cost]>,
        camera_cluster: Option<ClusterId>,
        actions: &mut Vec<Action>,
    ) {
        ui.label(theme::heading("Drawn from each cluster"));
        let mean = costs.iter().map(|cost| cost.triangles).sum::<usize>() / costs.len().max(1);
        ui.weak(format!(
            "{} triangles on average, all the way round. Click a row to go there.",
            grouped(mean)
        ));
        ui.spacing_mut().item_spacing = vec2(0.0, 1.0);
        let column_width = ui.available_width() / COLUMNS.len() as f32;
        ui.horizontal(|ui| self.header(ui, column_width));
        self.sort(costs);
        let scroll_area = egui::ScrollArea::vertical().auto_shrink(false);
        scroll_area.show_rows(ui, ROW_HEIGHT, self.rows.len(), |ui, visible| {
            for cost in &self.rows[visible] {
                if row(ui, cost, column_width, camera_cluster == Some(cost.cluster)).clicked() {
                    actions.push(Action::GoToCluster(cost.cluster));
                }
            }
        });
    }

    fn header(&mut self, ui: &mut Ui, column_width: f32) {
        ui.spacing_mut().button_padding.x = 1.0;
        for (index, column) in COLUMNS.iter().enumerate() {
            let is_sorted_by = self.order.column == index;
            let arrow = match (is_sorted_by, self.order.is_ascending) {
                (false, _) => "",
                (true, true) => "⏶",
                (true, false) => "⏷",
            };
            let text = RichText::new(format!("{}{arrow}", column.title)).small();
            if ui.add_sized([column_width, ROW_HEIGHT], Button::selectable(is_sorted_by, text)).clicked() {
                let is_ascending =
                    if is_sorted_by { !self.order.is_ascending } else { index == CLUSTER_COLUMN };
                self.order = Order { column: index, is_ascending };
            }
        }
    }

    fn sort(&mut self, costs: &Arc<[Cost]>) {
        let wanted = Some((Same(costs.clone()), self.order));
        if self.sorted == wanted {
            return;
        }
        self.sorted = wanted;
        self.rows = costs.to_vec();
        let value = COLUMNS[self.order.column].value;
        self.rows.sort_by_key(|cost| Reverse(value(cost)));
        if self.order.is_ascending {
            self.rows.reverse();
        }
    }
}

fn row(ui: &mut Ui, cost: &Cost, column_width: f32, is_selected: bool) -> egui::Response {
    let row = ui.add_sized([ui.available_width(), ROW_HEIGHT], Button::selectable(is_selected, ""));
    ui.accesskit_node_builder(row.id, |node| node.set_label(format!("Go to cluster {}", cost.cluster)));
    for (index, column) in COLUMNS.iter().enumerate() {
        let right = row.rect.left_center() + vec2((index + 1) as f32 * column_width - CELL_RIGHT_MARGIN, 0.0);
        let text = grouped((column.value)(cost));
        ui.painter().text(right, Align2::RIGHT_CENTER, text, FontId::proportional(12.0), theme::BRIGHT);
    }
    row
}
