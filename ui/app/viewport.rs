//! The 3D view: its camera, its input, picking and drawing. It knows nothing of the tools.

use egui::{Align, Layout, Pos2, Rect, Response, Role, Sense, Ui, UiBuilder, WidgetInfo};
use glam::{DVec2, DVec3};

use super::canvas::{Canvas, Textures};
use super::controls::Controls;
use super::document::Shown;
use super::panels::top_view::TopView;
use super::panels::{banner, legend};
use super::picking::PickRay;
use super::selection::Selection;
use super::theme;
use crate::problem::EntityId;
use crate::scene::{Areaportals, Camera, Focus, Vantage};
use crate::ui::render::{DrawCounts, Extras, Gpu, LegendRow, Overlays, ShadowView, View};
use crate::world::{ClusterId, Moment};

/// Points between the edge of the view and what floats over it.
const FLOATING_MARGIN: f32 = 10.0;
/// With nothing under the pointer, the camera orbits a point at least this many units away.
const MIN_EMPTY_PIVOT_DISTANCE: f64 = 512.0;

pub struct Viewport {
    pub controls: Controls,
    /// Whether to leave the last frame where nothing is drawn, as the engine does.
    pub smear: bool,
    /// One for each pane.
    canvases: [Canvas; 2],
    top_view: TopView,
    /// The map is cut away above this height.
    cut_height: Option<f64>,
}

/// What to draw in one frame besides the map, and how to draw the map.
pub struct ViewContents<'a> {
    /// One picture, or two side by side.
    pub panes: Vec<Pane<'a>>,
    /// Rows to add to the overlays' legend.
    pub legend: Vec<&'static LegendRow>,
    pub moment: Moment,
    pub overlays: Overlays,
    pub brighten: bool,
    pub shadow_view: ShadowView,
    pub picks_shadow_volumes: bool,
    /// The place whose PVS is drawn instead of the camera's.
    pub locked_pvs: Option<DVec3>,
    pub is_vis_off: bool,
    pub areaportals: Areaportals,
    pub tints_levels: bool,
    /// The LOD container that is being tuned.
    pub container: Option<(EntityId, usize)>,
    /// That container's place and ranges, for the top view.
    pub focus: Option<Focus>,
}

pub struct Pane<'a> {
    pub extras: Extras<'a>,
    pub caption: Option<String>,
}

pub struct Click {
    /// `None` if the click was on the void.
    pub picked: Option<Selection>,
}

impl Viewport {
    pub fn new(textures: &Textures, camera: Option<Camera>) -> Self {
        Self {
            controls: Controls::at(camera),
            smear: false,
            canvases: [Canvas::new(textures), Canvas::new(textures)],
            top_view: TopView::new(textures),
            cut_height: None,
        }
    }

    /// For another map.
    pub fn reset(&mut self, camera: Option<Camera>) {
        self.controls = Controls::at(camera);
        self.cut_height = None;
    }

    pub fn world_changed(&mut self, shown: &Shown) {
        self.controls.camera.get_or_insert_with(|| Camera::start(&shown.snapshot.geometry));
        self.invalidate();
        self.top_view.invalidate();
    }

    /// Has the picture drawn again, even if the camera has not moved.
    pub fn invalidate(&mut self) {
        for canvas in &mut self.canvases {
            canvas.invalidate();
        }
    }

    pub fn main_canvas(&self) -> &Canvas {
        &self.canvases[0]
    }

    pub fn draw_counts(&self) -> DrawCounts {
        self.main_canvas().counts
    }

    /// Removes the cut if it hides a point.
    pub fn uncover(&mut self, point: DVec3) {
        if self.cut_height.is_some_and(|height| point.z > height) {
            self.cut_height = None;
        }
    }

    /// Flies into a cluster, and faces the middle of what that cluster sees.
    pub fn go_to_cluster(&mut self, shown: &Shown, cluster: ClusterId) {
        let geometry = &shown.snapshot.geometry;
        let eye = geometry.middle_of(cluster);
        let seen = shown.snapshot.pvs.iter().flat_map(|pvs| pvs.seen_from(cluster));
        let direction: DVec3 =
            seen.map(|other| (geometry.cluster(other).bounds.center() - eye).normalize_or_zero()).sum();
        self.controls.fly_to(Camera::looking(eye, eye + direction));
    }

    /// Flies to where the selection can be seen, or the whole map if nothing is selected.
    pub fn frame(&mut self, shown: &Shown, selection: Option<&Selection>, moment: Moment) {
        let camera = self.controls.camera.unwrap_or_default();
        let goal = match selection {
            Some(selection) => selection.viewpoint(shown, moment, camera),
            None => Some(camera.framing(shown.snapshot.geometry.bounds())),
        };
        if let Some(goal) = goal {
            self.controls.fly_to(goal);
        }
    }

    /// Takes all the space that is left for the view.
    pub fn allocate(ui: &mut Ui) -> Response {
        let (_, response) = ui.allocate_exact_size(ui.available_size(), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "3D view"));
        response
    }

    /// Moves the camera, and picks what is clicked.
    pub fn take_input(
        &mut self,
        response: &Response,
        shown: &Shown,
        contents: &ViewContents,
        takes_keys: bool,
    ) -> Option<Click> {
        let geometry = &shown.snapshot.geometry;
        let rects = pane_rects(response.rect, contents.panes.len());
        let pointer = response.hover_pos().or(response.interact_pointer_pos()).unwrap_or(rects[0].center());
        let pane = rects.iter().position(|rect| rect.contains(pointer)).unwrap_or(0);
        let selector = contents.panes[pane].extras.lod;
        let ray_from = |camera: &Camera| {
            let lod_states = selector
                .map(|selector| selector.choose(geometry, &Vantage::of(camera, 1.0), contents.moment));
            PickRay {
                origin: camera.eye,
                direction: camera.ray(place_in(rects[pane], pointer)),
                cut_height: self.cut_height.unwrap_or(f64::INFINITY),
                moment: contents.moment,
                hits_shadow_volumes: contents.picks_shadow_volumes,
                lod_states: lod_states.unwrap_or_default(),
            }
        };
        self.controls.update(response, takes_keys, |camera| {
            let ray = ray_from(camera);
            if let Some(hit) = ray.first_hit(shown) {
                return hit.at;
            }
            let to_middle = camera.eye.distance(geometry.bounds().center());
            ray.origin + ray.direction * to_middle.max(MIN_EMPTY_PIVOT_DISTANCE * camera.scale)
        });
        if !response.clicked() {
            return None;
        }
        let camera = self.controls.camera.unwrap_or_default();
        Some(Click { picked: ray_from(&camera).pick(shown, contents.overlays) })
    }

    /// Draws the picture, and what floats over its corners.
    pub fn draw(&mut self, ui: &mut Ui, rect: Rect, gpu: &Gpu, shown: &Shown, contents: &ViewContents) {
        let geometry = &shown.snapshot.geometry;
        let camera = self.controls.camera.unwrap_or_default();
        self.draw_panes(ui, rect, gpu, shown, contents);

        let mut corner =
            |layout| ui.new_child(UiBuilder::new().max_rect(rect.shrink(FLOATING_MARGIN)).layout(layout));
        if shown.volumes.iter().any(|volume| volume.holds(geometry, contents.moment, camera.eye)) {
            banner::warn(
                &mut corner(Layout::top_down(Align::Min)),
                "The camera is inside a shadow volume, so the picture is brightened, as it is in the game.",
            );
        }
        let mut bottom_left = corner(Layout::bottom_up(Align::Min));
        legend::show(&mut bottom_left, shown, contents.overlays, contents.shadow_view, &contents.legend);
        let mut bottom_right = corner(Layout::bottom_up(Align::Max));
        let focus = contents.focus.as_ref();
        if let Some(goal) =
            self.top_view.show(&mut bottom_right, gpu, shown, camera, contents.overlays, focus)
        {
            self.controls.fly_to(goal);
        }
        self.cut_slider(&mut corner(Layout::top_down(Align::Max)), shown);
    }

    fn draw_panes(&mut self, ui: &Ui, rect: Rect, gpu: &Gpu, shown: &Shown, contents: &ViewContents) {
        let camera = self.controls.camera.unwrap_or_default();
        let vis_from = if contents.is_vis_off {
            None
        } else if contents.locked_pvs.is_some() {
            contents.locked_pvs
        } else if self.cut_height.is_some() {
            // With its roofs cut off, more of a map can be seen than its PVS allows for.
            None
        } else {
            Some(camera.eye)
        };
        let rects = pane_rects(rect, contents.panes.len());
        for ((pane, rect), canvas) in contents.panes.iter().zip(rects).zip(&mut self.canvases) {
            canvas.paint(ui, rect, gpu, shown, pane.extras, |target| View {
                vis_from,
                areaportals: contents.areaportals,
                cut: self.cut_height,
                moment: contents.moment,
                overlays: contents.overlays,
                shadows: contents.shadow_view,
                tints_levels: contents.tints_levels,
                container: contents.container,
                smear: self.smear,
                brighten: contents.brighten,
                pixels_per_point: ui.pixels_per_point(),
                ..View::new(&camera, target)
            });
            if let Some(caption) = &pane.caption {
                banner::caption(ui, rect, caption);
            }
        }
    }

    fn cut_slider(&mut self, ui: &mut Ui, shown: &Shown) {
        let bounds = shown.snapshot.geometry.bounds();
        let mut height = self.cut_height.unwrap_or(bounds.max.z);
        theme::floating().inner_margin(6).show(ui, |ui| {
            ui.set_width(20.0);
            ui.with_layout(Layout::top_down(Align::Center), |ui| {
                ui.spacing_mut().slider_width = 120.0;
                let label = ui.add(egui::Label::new(egui::RichText::new("Cut").small()).extend());
                let slider = egui::Slider::new(&mut height, bounds.min.z..=bounds.max.z);
                let slider = ui.add(slider.vertical().show_value(false).smart_aim(false));
                let tooltip = format!("Hides what is above {height:.0}, to look into the map from above.");
                if slider.labelled_by(label.id).on_hover_text(tooltip).changed() {
                    self.cut_height = (height < bounds.max.z).then_some(height);
                }
            });
        });
    }
}

/// The whole view, or its halves with a gap between them.
fn pane_rects(view: Rect, count: usize) -> Vec<Rect> {
    if count == 1 {
        return vec![view];
    }
    let (left, right) = view.split_left_right_at_fraction(0.5);
    let half_gap = egui::vec2(1.0, 0.0);
    vec![left.shrink2(half_gap), right.shrink2(half_gap)]
}

/// A position on the screen as [`Camera::ray`] wants it.
pub fn place_in(rect: Rect, position: Pos2) -> DVec2 {
    let offset = (position - rect.center()) * 2.0 / rect.width();
    DVec2::new(offset.x.into(), (-offset.y).into())
}
