//! The three views of a replay, side by side and linked.

use std::sync::Arc;

use egui::{Key, PointerButton, Rect, Response, RichText, Role, Sense, Ui, UiBuilder, WidgetInfo, vec2};
use glam::DVec3;

use super::model_view::{ModelInputs, sketch_model, sketch_picture};
use super::painter::paint;
use super::picture::{Picture, PictureInputs, bounds_with_margin};
use super::slice_view::SliceView;
use super::tree_view::{TreeView, pass_index};
use crate::analysis::replay::{LeafState, Replay, TreePass};
use crate::problem::{coordinates, counted};
use crate::scene::Camera;
use crate::ui::app::canvas::{Canvas, Textures};
use crate::ui::app::controls::Controls;
use crate::ui::app::panels::legend;
use crate::ui::app::theme;
use crate::ui::app::viewport::place_in;
use crate::ui::render::{self, Drawing, Gpu, LegendRow, Target, View};
use crate::world::Child;

/// A dropped point spends this long at each cut, or less where its descent would otherwise pass the maximum.
const SECONDS_PER_CUT: f64 = 0.7;
const MAX_DESCENT_SECONDS: f64 = 6.0;

/// Where the slice and the tree start, as shares of the board's width.
const SLICE_START: f32 = 0.36;
const TREE_START: f32 = 0.74;
/// In points.
const TITLE_HEIGHT: f32 = 38.0;
const LEGEND_COLUMN_WIDTH: f32 = 132.0;
/// The legend is laid out in short columns along the foot of the 3D view, to keep clear of the map.
const LEGEND_ROWS_PER_COLUMN: usize = 3;

/// The 3D view first looks down on the map from a little west of south. These are in radians.
const OVERVIEW_YAW: f64 = 1.35;
const OVERVIEW_PITCH: f64 = -0.95;
/// A ray that meets the slice further off than this, in map units, counts as missing it.
const MAX_RAY_LENGTH: f64 = 1e6;

pub struct Board {
    pub replay: Arc<Replay>,
    pub slice_height: f64,
    pub shows_order: bool,
    pub dropped_point: Option<DroppedPoint>,
    /// A lesson's words on the slice, and where they go.
    pub label: Option<(DVec3, &'static str)>,
    controls: Controls,
    hovered: Option<HoveredCell>,
    slice: SliceView,
    tree: TreeView,
    canvas: Canvas,
    model: Option<(ModelInputs, Drawing)>,
    picture: Option<CachedPicture>,
}

/// A point that goes down the tree, a cut at a time.
#[derive(Clone, Copy)]
pub struct DroppedPoint {
    position: DVec3,
    /// By egui's clock.
    time: f64,
}

#[derive(Clone, Copy, PartialEq)]
struct HoveredCell {
    /// A cell's number means nothing in another pass.
    pass: usize,
    cell: Child,
}

struct CachedPicture {
    inputs: PictureInputs,
    picture: Picture,
    /// The picture as the 3D view shows it.
    drawing: Drawing,
}

/// How far a dropped point has gone.
#[derive(Default)]
struct Descent {
    path: Vec<Child>,
    caption: Option<String>,
}

struct Panes {
    model: Rect,
    slice: Rect,
    tree: Rect,
}

impl Panes {
    fn split(whole: Rect) -> Self {
        let pane = |from: f32, to: f32| {
            let x_range = egui::lerp(whole.x_range(), from) + 1.0..=egui::lerp(whole.x_range(), to) - 1.0;
            Rect::from_x_y_ranges(x_range, whole.y_range())
        };
        Self {
            model: pane(0.0, SLICE_START),
            slice: pane(SLICE_START, TREE_START),
            tree: pane(TREE_START, 1.0),
        }
    }
}

impl DroppedPoint {
    pub fn now(ui: &Ui, position: DVec3) -> Self {
        Self { position, time: ui.input(|input| input.time) }
    }

    fn descent(self, ui: &Ui, pass: &TreePass, done: usize) -> Descent {
        let mut path: Vec<Child> = pass.descent(self.position, done).collect();
        let seconds_per_cut = SECONDS_PER_CUT.min(MAX_DESCENT_SECONDS / path.len() as f64);
        let cuts_passed = (ui.input(|input| input.time) - self.time) / seconds_per_cut;
        path.truncate((cuts_passed as usize).saturating_add(1));

        let cell = path[path.len() - 1];
        let state = if let Some(node) = pass.cut_node(cell, done) {
            ui.request_repaint();
            let plane = pass.space.tree.node(node).plane;
            if plane.distance(self.position) < 0.0 {
                format!("behind, so go right at {plane}")
            } else {
                format!("in front, so go left at {plane}")
            }
        } else {
            format!("{}. That took {}.", whereabouts(pass, cell, done), counted(path.len() - 1, "question"))
        };
        Descent { path, caption: Some(format!("The point {} is {state}", coordinates(self.position))) }
    }
}

fn whereabouts(pass: &TreePass, cell: Child, done: usize) -> &'static str {
    let state = match cell {
        Child::Leaf(leaf) => pass.leaf_state(leaf, done),
        Child::Node(_) => LeafState::Unknown,
    };
    match state {
        LeafState::Unknown => "in this cell",
        LeafState::Solid | LeafState::Outside => "in solid",
        LeafState::Air | LeafState::Flooded => "in the air",
    }
}

/// Where the pointer's ray through the 3D view meets the slice.
fn pointed_in_3d(response: &Response, camera: &Camera, slice_height: f64) -> Option<DVec3> {
    let pointer = response.hover_pos().or(response.interact_pointer_pos())?;
    let ray = camera.ray(place_in(response.rect, pointer));
    let length = (slice_height - camera.eye.z) / ray.z;
    (0.0..MAX_RAY_LENGTH).contains(&length).then(|| camera.eye + ray * length)
}

impl Board {
    pub fn new(textures: &Textures, replay: Arc<Replay>) -> Self {
        Self {
            slice_height: replay.height,
            replay,
            shows_order: false,
            dropped_point: None,
            label: None,
            controls: Controls::default(),
            hovered: None,
            slice: SliceView::default(),
            tree: TreeView::default(),
            canvas: Canvas::new(textures),
            model: None,
            picture: None,
        }
    }

    /// The camera and the slice are kept.
    pub fn replace_replay(&mut self, replay: Arc<Replay>) {
        self.replay = replay;
        self.hovered = None;
        self.tree = TreeView::default();
        self.model = None;
        self.picture = None;
    }

    pub fn camera(&self) -> Option<Camera> {
        self.controls.camera
    }

    pub fn set_camera(&mut self, camera: Option<Camera>) {
        self.controls = Controls::at(camera);
    }

    pub fn show(&mut self, ui: &mut Ui, gpu: &Gpu, done: usize) {
        let replay = self.replay.clone();
        let pass = replay.pass(done);
        let pass_index = pass_index(&replay, done);
        let panes = Panes::split(ui.available_rect_before_wrap());
        ui.painter().rect_filled(panes.slice.union(panes.tree), 0, ui.visuals().extreme_bg_color);

        let camera = self.camera_or_overview(panes.model);
        let descent = self.dropped_point.map(|point| point.descent(ui, pass, done)).unwrap_or_default();
        let hovered = self.hovered.filter(|hovered| hovered.pass == pass_index).map(|hovered| hovered.cell);
        let inputs = PictureInputs {
            done,
            slice_height: self.slice_height,
            highlighted: hovered.or(descent.path.last().copied()),
            dropped_point: self.dropped_point.map(|point| point.position),
            order_from: self.shows_order.then_some(camera.eye),
        };
        let cached = self.take_or_paint_picture(inputs);

        let in_3d = self.show_model(ui, gpu, panes.model, camera, &cached);
        let (in_slice, pointed_in_slice) = self.show_slice(ui, panes.slice, camera, &cached.picture);
        let pointed = pointed_in_slice
            .or(pointed_in_3d(&in_3d, &camera, self.slice_height))
            .filter(|&point| pass.space.tree.bounds.contains(point));
        if in_slice.clicked() || in_3d.clicked() {
            self.dropped_point = pointed.map(|position| DroppedPoint::now(ui, position));
            ui.request_repaint();
        }

        let mut tree_ui = ui.new_child(UiBuilder::new().max_rect(below_title(panes.tree)));
        let mut hovered = self.tree.show(&mut tree_ui, &replay, inputs, &descent.path);
        if hovered.is_none()
            && descent.path.is_empty()
            && let Some(point) = pointed
        {
            hovered = pass.descent(point, done).last();
        }
        let hovered = hovered.map(|cell| HoveredCell { pass: pass_index, cell });
        if hovered != self.hovered {
            self.hovered = hovered;
            ui.request_repaint();
        }

        let slice_title = format!("From above, sliced at z = {:.0}", self.slice_height);
        show_title(ui, panes.model, "The map, with its top cut off", "");
        show_title(
            ui,
            panes.slice,
            &slice_title,
            descent.caption.as_deref().unwrap_or(cached.picture.remark),
        );
        show_title(ui, panes.tree, "The tree", "A disc is a cut, and its left branch the front half.");
        show_legend(ui, panes.model, &cached.picture.legend);
        self.picture = Some(cached);
    }

    fn camera_or_overview(&mut self, pane: Rect) -> Camera {
        let bounds = self.replay.passes[0].space.tree.bounds;
        *self.controls.camera.get_or_insert_with(|| {
            let camera = Camera { yaw: OVERVIEW_YAW, pitch: OVERVIEW_PITCH, ..Camera::default() };
            camera.fitting(bounds, f64::from(pane.aspect_ratio()))
        })
    }

    /// Takes the last frame's picture, if it is still right.
    fn take_or_paint_picture(&mut self, inputs: PictureInputs) -> CachedPicture {
        if let Some(cached) = self.picture.take() {
            if cached.inputs == inputs {
                return cached;
            }
            if pass_index(&self.replay, cached.inputs.done) != pass_index(&self.replay, inputs.done) {
                self.tree.pass_changed();
            }
        }
        self.canvas.invalidate();
        let mut picture = paint(&self.replay, inputs);
        if let Some((position, words)) = self.label {
            picture.labels.push((position, words.into()));
        }
        CachedPicture { inputs, drawing: sketch_picture(&picture).finish(), picture }
    }

    fn show_model(
        &mut self,
        ui: &Ui,
        gpu: &Gpu,
        pane: Rect,
        camera: Camera,
        cached: &CachedPicture,
    ) -> Response {
        let replay = &self.replay;
        let PictureInputs { done, slice_height, .. } = cached.inputs;
        let inputs = ModelInputs::new(replay, done, slice_height);
        self.model.take_if(|(built_for, _)| *built_for != inputs);
        let (_, model) = self.model.get_or_insert_with(|| (inputs, sketch_model(replay, inputs).finish()));

        let response = ui.interact(pane, ui.scope_id().with("model"), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "3D view"));
        // These arrows turn the pages, so they must not also move the camera.
        let is_arrow_down =
            ui.input(|input| input.key_down(Key::ArrowLeft) || input.key_down(Key::ArrowRight));
        let bounds = replay.passes[0].space.tree.bounds;
        self.controls.update(&response, !is_arrow_down, |camera| {
            let pointed = pointed_in_3d(&response, camera, slice_height);
            pointed.filter(|&point| bounds.contains(point)).unwrap_or(bounds.center())
        });

        let make_view =
            |target: &Target| View { pixels_per_point: ui.pixels_per_point(), ..View::new(&camera, target) };
        self.canvas.paint_with(ui, pane, gpu, make_view, |target, view| {
            render::draw_without_surfaces(gpu, target, &replay.geometry, view, &[model, &cached.drawing]);
        });
        response
    }

    /// Also returns the point of the slice that is under the pointer.
    fn show_slice(
        &mut self,
        ui: &Ui,
        pane: Rect,
        camera: Camera,
        picture: &Picture,
    ) -> (Response, Option<DVec3>) {
        let bounds = bounds_with_margin(&self.replay);
        let marked_camera = self.shows_order.then_some(camera);
        let (response, pointed) = self.slice.show(ui, below_title(pane), bounds, picture, marked_camera);
        if response.dragged_by(PointerButton::Secondary)
            && let Some(pointed) = pointed
        {
            self.controls.camera = Some(Camera { eye: pointed.extend(camera.eye.z), ..camera });
        }
        (response, pointed.map(|pointed| pointed.extend(self.slice_height)))
    }
}

fn below_title(pane: Rect) -> Rect {
    pane.with_min_y(pane.top() + TITLE_HEIGHT)
}

fn show_title(ui: &mut Ui, pane: Rect, title: &str, caption: &str) {
    let mut ui = ui.new_child(UiBuilder::new().max_rect(pane.shrink2(vec2(8.0, 5.0))));
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.label(RichText::new(title).color(theme::BRIGHT).background_color(theme::SHADE));
    ui.label(RichText::new(caption).small().background_color(theme::SHADE));
}

fn show_legend(ui: &mut Ui, pane: Rect, rows: &[LegendRow]) {
    let inner = pane.shrink(2.0);
    for (column, rows) in rows.chunks(LEGEND_ROWS_PER_COLUMN).enumerate() {
        let rect = inner.with_min_x(inner.left() + column as f32 * LEGEND_COLUMN_WIDTH);
        let from_foot = UiBuilder::new().max_rect(rect).layout(egui::Layout::bottom_up(egui::Align::Min));
        legend::list(&mut ui.new_child(from_foot), rows.iter().collect());
    }
}
