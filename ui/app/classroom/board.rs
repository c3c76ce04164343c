//! The three views of a replay, side by side and linked.

use std::sync::Arc;

use egui::{Key, PointerButton, Rect, RichText, Role, Sense, Ui, UiBuilder, WidgetInfo, vec2};
use glam::DVec3;

use super::model_view::{self, Build};
use super::picture::{Picture, Pose, framed};
use super::slice_view::SliceView;
use super::tree_view::TreeView;
use crate::analysis::replay::{LeafState, Replay};
use crate::problem::{coordinates, counted};
use crate::scene::Camera;
use crate::ui::app::canvas::{Canvas, Textures};
use crate::ui::app::controls::Controls;
use crate::ui::app::panels::legend;
use crate::ui::app::theme;
use crate::ui::app::viewport::place_in;
use crate::ui::render::{self, Drawing, Gpu, View};
use crate::world::Child;

/// A dropped point takes this many seconds over each cut, or fewer in a deep tree.
const SECONDS_A_CUT: f64 = 0.7;
const LONGEST_DESCENT: f64 = 6.0;
/// The room for the words above a view.
const TITLE: f32 = 38.0;

pub struct Board {
    pub replay: Arc<Replay>,
    /// Of the slice.
    pub height: f64,
    pub shows_order: bool,
    /// And when it was dropped.
    pub point: Option<(DVec3, f64)>,
    pub label: Option<(DVec3, &'static str)>,
    controls: Controls,
    /// In its pass.
    pointed: Option<(usize, Child)>,
    slice: SliceView,
    tree: TreeView,
    canvas: Canvas,
    model: Option<(Build, Drawing)>,
    picture: Option<(Pose, Picture, Drawing)>,
}

impl Board {
    pub fn new(textures: &Textures, replay: Arc<Replay>) -> Self {
        Self {
            height: replay.height,
            replay,
            shows_order: false,
            point: None,
            label: None,
            controls: Controls::default(),
            pointed: None,
            slice: SliceView::default(),
            tree: TreeView::default(),
            canvas: Canvas::new(textures),
            model: None,
            picture: None,
        }
    }

    /// Keeps the camera and the slice.
    pub fn replace(&mut self, replay: Arc<Replay>) {
        (self.replay, self.pointed, self.tree, self.model, self.picture) =
            (replay, None, TreeView::default(), None, None);
    }

    pub fn camera(&self) -> Option<Camera> {
        self.controls.camera
    }

    pub fn look_from(&mut self, camera: Option<Camera>) {
        self.controls = Controls::at(camera);
    }

    /// The cells that the dropped point has gone down so far, and what it is doing.
    fn descent(&self, ui: &Ui, done: usize) -> (Vec<Child>, Option<String>) {
        let (Some((point, since)), pass) = (self.point, self.replay.pass(done)) else {
            return Default::default();
        };
        let mut path: Vec<Child> = pass.descent(point, done).collect();
        let gone =
            (ui.input(|input| input.time) - since) / SECONDS_A_CUT.min(LONGEST_DESCENT / path.len() as f64);
        path.truncate((gone as usize).saturating_add(1));
        let text = match (pass.cut_node(path[path.len() - 1], done), path[path.len() - 1]) {
            (Some(node), _) => {
                ui.request_repaint();
                let plane = pass.space.tree.node(node).plane;
                format!(
                    "is {} {plane}",
                    if plane.distance(point) < 0.0 {
                        "behind, so go right at"
                    } else {
                        "in front, so go left at"
                    }
                )
            }
            (None, cell) => {
                let state = if let Child::Leaf(leaf) = cell {
                    pass.leaf_state(leaf, done)
                } else {
                    LeafState::Unknown
                };
                let place = match state {
                    LeafState::Unknown => "in this cell",
                    LeafState::Solid | LeafState::Outside => "in solid",
                    LeafState::Air | LeafState::Flooded => "in the air",
                };
                format!("is {place}. That took {}.", counted(path.len() - 1, "question"))
            }
        };
        (path, Some(format!("The point {} {text}", coordinates(point))))
    }

    pub fn show(&mut self, ui: &mut Ui, gpu: &Gpu, done: usize) {
        let (replay, whole) = (self.replay.clone(), ui.available_rect_before_wrap());
        let (pass, number) = (replay.pass(done), replay.step(done).map_or(0, |step| step.pass));
        let bounds = replay.passes[0].space.tree.bounds;
        let [model, slice, tree] = [(0.0, 0.36), (0.36, 0.74), (0.74, 1.0)].map(|(from, to)| {
            Rect::from_x_y_ranges(
                egui::lerp(whole.x_range(), from) + 1.0..=egui::lerp(whole.x_range(), to) - 1.0,
                whole.y_range(),
            )
        });
        ui.painter().rect_filled(slice.union(tree), 0, ui.visuals().extreme_bg_color);
        let overview = || {
            Camera { yaw: 1.35, pitch: -0.95, ..Camera::default() }
                .fitting(bounds, f64::from(model.aspect_ratio()))
        };
        let camera = *self.controls.camera.get_or_insert_with(overview);
        let (path, told) = self.descent(ui, done);
        let pose = Pose {
            done,
            height: self.height,
            lit: self.pointed.filter(|own| own.0 == number).map(|own| own.1).or(path.last().copied()),
            point: self.point.map(|own| own.0),
            order_from: self.shows_order.then_some(camera.eye),
        };
        if let Some((old, ..)) = self.picture.take_if(|own| own.0 != pose)
            && !std::ptr::eq(replay.pass(old.done), pass)
        {
            self.tree.pass_changed();
        }
        let (_, picture, marks) = self.picture.get_or_insert_with(|| {
            self.canvas.invalidate();
            let mut picture = Picture::new(&replay, pose);
            picture.labels.extend(self.label.map(|(at, words)| (at, words.into())));
            let marks = model_view::marks(&picture).finish();
            (pose, picture, marks)
        });
        let build = model_view::build(&replay, done, self.height);
        self.model.take_if(|own| own.0 != build);
        let (_, solids) =
            self.model.get_or_insert_with(|| (build, model_view::model(&replay, build).finish()));

        let in_3d = ui.interact(model, ui.scope_id().with("model"), Sense::CLICK | Sense::DRAG);
        in_3d.widget_info(|| WidgetInfo::labeled(Role::Image, true, "3D view"));
        let on_slice = |camera: &Camera| {
            let ray = camera.ray(place_in(model, in_3d.hover_pos().or(in_3d.interact_pointer_pos())?));
            Some((pose.height - camera.eye.z) / ray.z)
                .filter(|along| (0.0..1e6).contains(along))
                .map(|along| camera.eye + ray * along)
        };
        // The arrows turn the pages.
        let has_arrow =
            ui.input(|input| [Key::ArrowLeft, Key::ArrowRight].into_iter().any(|key| input.key_down(key)));
        self.controls.update(&in_3d, !has_arrow, |camera| {
            on_slice(camera).filter(|&at| bounds.contains(at)).unwrap_or(bounds.center())
        });
        let view =
            |target: &_| View { pixels_per_point: ui.pixels_per_point(), ..View::new(&camera, target) };
        self.canvas.paint_with(ui, model, gpu, view, |target, view| {
            render::draw_without_surfaces(gpu, target, &replay.world, view, &[solids, marks])
        });

        let (flat, under) = self.slice.show(
            ui,
            slice.with_min_y(slice.top() + TITLE),
            framed(&replay),
            picture,
            self.shows_order.then_some(camera),
        );
        if let Some(under) = under.filter(|_| flat.dragged_by(PointerButton::Secondary)) {
            self.controls.camera = Some(Camera { eye: under.extend(camera.eye.z), ..camera });
        }
        let place = under
            .map(|at| at.extend(pose.height))
            .or(on_slice(&camera))
            .filter(|&at| pass.space.tree.bounds.contains(at));
        if flat.clicked() || in_3d.clicked() {
            self.point = place.map(|at| (at, ui.input(|input| input.time)));
            ui.request_repaint();
        }
        let mut below_title = ui.new_child(UiBuilder::new().max_rect(tree.with_min_y(tree.top() + TITLE)));
        let in_tree = self.tree.show(&mut below_title, &replay, pose, &path);
        let pointed = in_tree
            .or_else(|| pass.descent(place.filter(|_| path.is_empty())?, done).last())
            .map(|cell| (number, cell));
        if std::mem::replace(&mut self.pointed, pointed) != pointed {
            ui.request_repaint();
        }

        let title = |ui: &mut Ui, pane: Rect, text: &str, more: &str| {
            let mut ui = ui.new_child(UiBuilder::new().max_rect(pane.shrink2(vec2(8.0, 5.0))));
            ui.spacing_mut().item_spacing.y = 0.0;
            ui.label(RichText::new(text).color(theme::BRIGHT).background_color(theme::SHADE));
            ui.label(RichText::new(more).small().background_color(theme::SHADE));
        };
        title(ui, model, "The map, with its top cut off", "");
        title(
            ui,
            slice,
            &format!("From above, sliced at z = {:.0}", pose.height),
            told.as_deref().unwrap_or(picture.remark),
        );
        title(ui, tree, "The tree", "A disc is a cut, and its left branch the front half.");
        // In rows along the foot, clear of the map.
        for (column, keys) in (0u8..).zip(picture.legend.chunks(3)) {
            let place = model.shrink(2.0).with_min_x(model.left() + 2.0 + f32::from(column) * 132.0);
            let corner = UiBuilder::new().max_rect(place).layout(egui::Layout::bottom_up(egui::Align::Min));
            legend::list(&mut ui.new_child(corner), keys.iter().collect());
        }
    }
}
