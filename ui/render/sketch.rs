//! The shapes that overlays are made of.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3};
use wgpu::{BufferUsages, CompareFunction};

use super::gpu::{Gpu, Items};
use super::lighting::studio_light;
use super::pipelines::{Program, State};
use crate::formats::shader::Cull;
use crate::geometry::{Winding, rim};
use crate::world::{Model, World, along_path, length_of};

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
pub struct Color(pub [u8; 4]);

impl Color {
    pub const WHITE: Self = Self::rgb(255, 255, 255);

    pub const fn rgb(red: u8, green: u8, blue: u8) -> Self {
        Self([red, green, blue, 255])
    }

    pub const fn alpha(mut self, alpha: f32) -> Self {
        self.0[3] = (alpha * 255.0) as u8;
        self
    }

    /// Darker on sides and undersides, so that a flat colour shows its shape.
    pub fn shaded(self, normal: DVec3) -> Self {
        self.dimmed(studio_light(normal.as_vec3()))
    }

    pub fn dimmed(self, to: f32) -> Self {
        let [red, green, blue, alpha] = self.0;
        let [red, green, blue] = [red, green, blue].map(|channel| (f32::from(channel) * to) as u8);
        Self([red, green, blue, alpha])
    }
}

/// Tells fills apart without colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    Plain,
    Striped,
    Dotted,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct FillVertex {
    position: Vec3,
    color: Color,
    /// A model, and a pattern or a cluster.
    tag: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Line {
    start: Vec3,
    end: Vec3,
    color: Color,
    width: f32,
    tag: u32,
}

/// Shapes being collected.
#[derive(Default)]
pub struct Sketch {
    solids: Vec<FillVertex>,
    tints: Vec<FillVertex>,
    veils: Vec<FillVertex>,
    x_rays: Vec<FillVertex>,
    hairlines: Vec<FillVertex>,
    ghosts: Vec<FillVertex>,
    nearby_ghosts: Vec<FillVertex>,
    lines: Vec<Line>,
    visible_lines: Vec<Line>,
    /// The model that new shapes move with.
    tag: u32,
}

/// Shapes on the GPU.
pub struct Drawing(Vec<(State, Items)>);

pub(super) fn add_polygon(vertices: &mut Vec<FillVertex>, corners: &[DVec3], color: Color, tag: u32) {
    let fan = corners.windows(2).skip(1).flat_map(|pair| [corners[0], pair[0], pair[1]]);
    vertices.extend(fan.map(|corner| FillVertex { position: corner.as_vec3(), color, tag }));
}

fn add_outline(vertices: &mut Vec<FillVertex>, corners: &[DVec3], color: Color, tag: u32) {
    let ends = around(corners).flat_map(|(from, to)| [from, to]);
    vertices.extend(ends.map(|end| FillVertex { position: end.as_vec3(), color, tag }));
}

fn around(corners: &[DVec3]) -> impl Iterator<Item = (DVec3, DVec3)> {
    (0..corners.len()).map(|i| (corners[i], corners[(i + 1) % corners.len()]))
}

const SOLID: State = State { cull: Cull::ShowFront, depth_write: true, ..State::overlay(Program::Fill) };
const TINT: State = State { cull: Cull::ShowFront, ..State::overlay(Program::Fill) };
const VEIL: State = State::overlay(Program::Veil);
const HAIRLINE: State = State::overlay(Program::Hairline);
const GHOST: State = State { depth_test: CompareFunction::Always, ..HAIRLINE };
const LINE: State = State::overlay(Program::Line);
const HIDDEN_LINE: State =
    State { depth_test: CompareFunction::Less, ..State::overlay(Program::LineBehindWalls) };

impl Sketch {
    /// Makes the shapes that follow move with a model.
    pub fn ride(&mut self, world: &World, model: &Model) {
        self.tag = super::frame::model_tag(world, model);
    }

    /// A face of an object that hides what is behind it.
    pub fn solid(&mut self, corners: &[DVec3], color: Color) {
        add_polygon(&mut self.solids, corners, color, self.tag);
    }

    /// A wash over a face of the world, seen from its front.
    pub fn tint(&mut self, corners: &[DVec3], color: Color, pattern: Pattern) {
        add_polygon(&mut self.tints, corners, color, self.tag | pattern as u32);
    }

    /// The same, through walls.
    pub fn x_ray(&mut self, corners: &[DVec3], color: Color, pattern: Pattern) {
        add_polygon(&mut self.x_rays, corners, color, self.tag | pattern as u32);
    }

    /// A see-through polygon, seen from both sides.
    pub fn veil(&mut self, corners: &[DVec3], color: Color, pattern: Pattern) {
        add_polygon(&mut self.veils, corners, color, self.tag | pattern as u32);
    }

    /// One pixel wide, and hidden by walls.
    pub fn hairline(&mut self, from: DVec3, to: DVec3, color: Color) {
        self.hairlines.extend([from, to].map(|end| FillVertex {
            position: end.as_vec3(),
            color,
            tag: self.tag,
        }));
    }

    pub fn hairline_around(&mut self, corners: &[DVec3], color: Color) {
        add_outline(&mut self.hairlines, corners, color, self.tag);
    }

    /// A hairline outline that no wall hides.
    pub fn ghost(&mut self, corners: &[DVec3], color: Color) {
        add_outline(&mut self.ghosts, corners, color, self.tag);
    }

    /// The same, fading with distance.
    pub fn nearby_ghost(&mut self, corners: &[DVec3], color: Color) {
        add_outline(&mut self.nearby_ghosts, corners, color, self.tag);
    }

    /// As [`Sketch::line`], but hidden by walls.
    pub fn visible_line(&mut self, from: DVec3, to: DVec3, color: Color, width: f32) {
        self.line(from, to, color, width);
        self.visible_lines.extend(self.lines.pop());
    }

    /// A line round the outside of some polygons.
    pub fn rim(&mut self, polygons: &[Winding], color: Color, width: f32) {
        rim(polygons).for_each(|(from, to)| self.line(from, to, color, width));
    }

    /// As wide as asked, in points, and dimmer but still seen through walls.
    pub fn line(&mut self, from: DVec3, to: DVec3, color: Color, width: f32) {
        self.lines.push(Line { start: from.as_vec3(), end: to.as_vec3(), color, width, tag: self.tag });
    }

    pub fn line_around(&mut self, corners: &[DVec3], color: Color, width: f32) {
        around(corners).for_each(|(from, to)| self.line(from, to, color, width));
    }

    pub fn arrowhead(&mut self, at: DVec3, direction: DVec3, color: Color, width: f32) {
        self.line(at, at + direction * 4.0, color, -width);
    }

    /// A line with arrowheads along it.
    pub fn path(&mut self, points: &[DVec3], color: Color) {
        const SPACING: f64 = 128.0;
        points.windows(2).for_each(|pair| self.line(pair[0], pair[1], color, 4.0));
        let length = length_of(points);
        let count = (length / SPACING).round().clamp(2.0, 64.0);
        for (at, direction) in (0..count as u32)
            .map(|arrow| along_path(points, (f64::from(arrow) + 0.5) / count * length))
            .filter(|_| length > 0.0)
        {
            self.arrowhead(at, direction, color, 17.0);
        }
    }

    pub fn finish(&self, gpu: &Gpu) -> Drawing {
        let fills = [
            (SOLID, &self.solids),
            (TINT, &self.tints),
            (VEIL, &self.veils),
            (State { depth_test: CompareFunction::Always, ..TINT }, &self.x_rays),
            (HAIRLINE, &self.hairlines),
            (GHOST, &self.ghosts),
            (State { program: Program::NearbyHairline, ..GHOST }, &self.nearby_ghosts),
        ];
        let fills = fills.map(|(state, vertices)| (state, gpu.upload(vertices, BufferUsages::VERTEX)));
        let lines = [(HIDDEN_LINE, &self.lines), (LINE, &self.lines), (LINE, &self.visible_lines)]
            .map(|(state, lines)| (state, gpu.upload(lines, BufferUsages::VERTEX)));
        // Every pipeline is made now, so that a later highlight does not stall a frame.
        let all = fills.into_iter().chain(lines).inspect(|(state, _)| drop(gpu.pipelines.get(*state)));
        Drawing(all.filter_map(|(state, items)| Some((state, items?))).collect())
    }
}

impl Drawing {
    pub(super) fn draw(&self, gpu: &Gpu, pass: &mut wgpu::RenderPass) {
        for (state, items) in &self.0 {
            pass.set_pipeline(&gpu.pipelines.get(*state));
            pass.set_vertex_buffer(0, items.all());
            match state.program {
                Program::Line | Program::LineBehindWalls => pass.draw(0..4, 0..items.count),
                _ => pass.draw(0..items.count, 0..1),
            }
        }
    }
}
