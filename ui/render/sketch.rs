//! Collects the shapes that overlays are made of.

use glam::DVec3;
use wgpu::CompareFunction;

use super::color::{Color, Pattern};
use super::drawing::Drawing;
use super::pipelines::{PipelineState, Program};
use super::vertex::{FillVertex, ThickLine, add_polygon, model_tag};
use crate::formats::shader::Cull;
use crate::geometry::{Bounds, Winding, rim};
use crate::world::{Geometry, Model, along_path, length_of};

const TINT: PipelineState = PipelineState { cull: Cull::ShowFront, ..PipelineState::overlay(Program::Fill) };
const SOLID: PipelineState = PipelineState { depth_write: true, ..TINT };
const TRANSLUCENT: PipelineState = PipelineState::overlay(Program::TranslucentFill);
const TINT_THROUGH_WALLS: PipelineState = TINT.through_walls();
const HAIRLINE: PipelineState = PipelineState::overlay(Program::Hairline);
const HAIRLINE_THROUGH_WALLS: PipelineState = HAIRLINE.through_walls();
const NEARBY_HAIRLINE: PipelineState = PipelineState::overlay(Program::NearbyHairline).through_walls();
const LINE: PipelineState = PipelineState::overlay(Program::Line);
const LINE_BEHIND_WALLS: PipelineState =
    PipelineState { depth_test: CompareFunction::Less, ..PipelineState::overlay(Program::LineBehindWalls) };

/// Every state that a sketch can be drawn with.
pub const SKETCH_STATES: [PipelineState; 9] = [
    SOLID,
    TINT,
    TRANSLUCENT,
    TINT_THROUGH_WALLS,
    HAIRLINE,
    HAIRLINE_THROUGH_WALLS,
    NEARBY_HAIRLINE,
    LINE,
    LINE_BEHIND_WALLS,
];

/// The widths of a path's line and of its arrowheads, in points.
const PATH_WIDTH: f32 = 4.0;
const ARROWHEAD_WIDTH: f32 = 17.0;
/// The map units between a path's arrowheads, while their number stays within the two limits.
const ARROWHEAD_SPACING: f64 = 128.0;
const MIN_ARROWHEADS: f64 = 2.0;
const MAX_ARROWHEADS: f64 = 64.0;
/// An arrowhead is aimed at a point this many map units ahead. Its size on the screen is fixed.
const ARROWHEAD_AIM_DISTANCE: f64 = 4.0;

#[derive(Default)]
pub struct Sketch {
    solids: Vec<FillVertex>,
    tints: Vec<FillVertex>,
    translucent: Vec<FillVertex>,
    tints_through_walls: Vec<FillVertex>,
    hairlines: Vec<FillVertex>,
    hairlines_through_walls: Vec<FillVertex>,
    nearby_hairlines: Vec<FillVertex>,
    lines: Vec<ThickLine>,
    lines_hidden_by_walls: Vec<ThickLine>,
    /// Names the model that new shapes move with.
    model_tag: u32,
}

fn add_outline(vertices: &mut Vec<FillVertex>, corners: &[DVec3], color: Color, tag: u32) {
    for edge in edges(corners) {
        vertices.extend(edge.map(|end| FillVertex::new(end, color, tag)));
    }
}

fn edges(corners: &[DVec3]) -> impl Iterator<Item = [DVec3; 2]> {
    (0..corners.len()).map(|i| [corners[i], corners[(i + 1) % corners.len()]])
}

impl Sketch {
    /// Makes the shapes that follow move with a model.
    pub fn attach_to(&mut self, geometry: &Geometry, model: &Model) {
        self.model_tag = model_tag(geometry, model);
    }

    /// Adds a face of an object that hides what is behind it.
    pub fn solid(&mut self, corners: &[DVec3], color: Color) {
        add_polygon(&mut self.solids, corners, color, self.model_tag);
    }

    /// Colours a face of the world, as seen from its front.
    pub fn tint(&mut self, corners: &[DVec3], color: Color, pattern: Pattern) {
        add_polygon(&mut self.tints, corners, color, self.model_tag | pattern as u32);
    }

    pub fn tint_through_walls(&mut self, corners: &[DVec3], color: Color, pattern: Pattern) {
        add_polygon(&mut self.tints_through_walls, corners, color, self.model_tag | pattern as u32);
    }

    /// Adds a see-through polygon that shows from both sides.
    pub fn translucent(&mut self, corners: &[DVec3], color: Color, pattern: Pattern) {
        add_polygon(&mut self.translucent, corners, color, self.model_tag | pattern as u32);
    }

    /// A hairline is one pixel wide, and is hidden by walls.
    pub fn hairline(&mut self, from: DVec3, to: DVec3, color: Color) {
        self.hairlines.push(FillVertex::new(from, color, self.model_tag));
        self.hairlines.push(FillVertex::new(to, color, self.model_tag));
    }

    pub fn hairline_around(&mut self, corners: &[DVec3], color: Color) {
        add_outline(&mut self.hairlines, corners, color, self.model_tag);
    }

    /// Adds a hairline round a polygon that no wall hides.
    pub fn outline_through_walls(&mut self, corners: &[DVec3], color: Color) {
        add_outline(&mut self.hairlines_through_walls, corners, color, self.model_tag);
    }

    /// As [`Sketch::outline_through_walls`], but it fades with distance.
    pub fn nearby_outline(&mut self, corners: &[DVec3], color: Color) {
        add_outline(&mut self.nearby_hairlines, corners, color, self.model_tag);
    }

    /// `width` is in points. The line is dimmer behind walls, but still shows.
    pub fn line(&mut self, from: DVec3, to: DVec3, color: Color, width: f32) {
        self.lines.push(self.thick_line(from, to, color, width));
    }

    pub fn line_hidden_by_walls(&mut self, from: DVec3, to: DVec3, color: Color, width: f32) {
        self.lines_hidden_by_walls.push(self.thick_line(from, to, color, width));
    }

    fn thick_line(&self, from: DVec3, to: DVec3, color: Color, width: f32) -> ThickLine {
        ThickLine { start: from.as_vec3(), end: to.as_vec3(), color, width, tag: self.model_tag }
    }

    pub fn line_around(&mut self, corners: &[DVec3], color: Color, width: f32) {
        for [from, to] in edges(corners) {
            self.line(from, to, color, width);
        }
    }

    /// Adds a line round the outside of some polygons.
    pub fn rim(&mut self, polygons: &[Winding], color: Color, width: f32) {
        for (from, to) in rim(polygons) {
            self.line(from, to, color, width);
        }
    }

    pub fn wire_cube(&mut self, center: DVec3, half_side: f64, color: Color, width: f32) {
        for face in &Bounds::point(center).grown(half_side).faces() {
            self.line_around(face, color, width);
        }
    }

    pub fn arrowhead(&mut self, at: DVec3, direction: DVec3, color: Color, width: f32) {
        self.line(at, at + direction * ARROWHEAD_AIM_DISTANCE, color, -width);
    }

    /// Adds a line with arrowheads along it.
    pub fn path(&mut self, points: &[DVec3], color: Color) {
        for pair in points.windows(2) {
            self.line(pair[0], pair[1], color, PATH_WIDTH);
        }
        let length = length_of(points);
        if length > 0.0 {
            let count = (length / ARROWHEAD_SPACING).round().clamp(MIN_ARROWHEADS, MAX_ARROWHEADS);
            for arrow in 0..count as u32 {
                let (at, direction) = along_path(points, (f64::from(arrow) + 0.5) / count * length);
                self.arrowhead(at, direction, color, ARROWHEAD_WIDTH);
            }
        }
    }

    pub fn finish(self) -> Drawing {
        let mut drawing = Drawing::default();
        drawing.add_layer(&self.solids, &[SOLID]);
        drawing.add_layer(&self.tints, &[TINT]);
        drawing.add_layer(&self.translucent, &[TRANSLUCENT]);
        drawing.add_layer(&self.tints_through_walls, &[TINT_THROUGH_WALLS]);
        drawing.add_layer(&self.hairlines, &[HAIRLINE]);
        drawing.add_layer(&self.hairlines_through_walls, &[HAIRLINE_THROUGH_WALLS]);
        drawing.add_layer(&self.nearby_hairlines, &[NEARBY_HAIRLINE]);
        drawing.add_layer(&self.lines, &[LINE_BEHIND_WALLS, LINE]);
        drawing.add_layer(&self.lines_hidden_by_walls, &[LINE]);
        drawing
    }
}
