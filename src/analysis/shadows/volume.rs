//! The shape of one volume, with caps over its openings so that it has an inside.

use std::collections::BTreeMap;

use glam::{DVec2, DVec3, IVec3};
use rustc_hash::FxHashMap;

use super::pairs::volume_shaders;
use crate::formats::map::ShaderId;
use crate::game::Parms;
use crate::geometry::{Bounds, Groups, tolerance};
use crate::problem::{Problem, Source};
use crate::trace::Tracer;
use crate::world::{Geometry, Model, Moment, Motion};

/// The direction of the ray that tells whether a point is inside. It is skew, so that it runs along no usual face
/// and through no usual edge.
const INSIDE_TEST_DIRECTION: DVec3 = DVec3::new(0.713, 0.491, 0.500_550);

/// Faces of one shader that touch, in their model's coordinates.
pub struct Volume {
    pub model: usize,
    pub shader: ShaderId,
    pub source: Source,
    pub bounds: Bounds,
    /// Triangles that face out.
    pub faces: Vec<[Corner; 3]>,
    /// Triangles over the openings, facing out. The compiler drops a face that lies in the caster,
    /// so most volumes have some.
    pub caps: Vec<[DVec3; 3]>,
    tracer: Tracer<TriangleKind>,
}

#[derive(Clone, Copy, PartialEq)]
enum TriangleKind {
    Face,
    Cap,
}

#[derive(Clone, Copy)]
pub struct Corner {
    pub position: DVec3,
    pub uv: DVec2,
}

/// How many of a volume's faces a ray draws.
pub struct Crossings {
    pub outward: usize,
    pub inward: usize,
}

#[derive(Clone, Copy)]
struct SourcedFace {
    corners: [Corner; 3],
    source: Source,
}

impl SourcedFace {
    fn positions(&self) -> [DVec3; 3] {
        self.corners.map(|corner| corner.position)
    }
}

pub fn volumes(geometry: &Geometry) -> Vec<Volume> {
    let shaders = volume_shaders(geometry);
    let mut by_model_and_shader: BTreeMap<(usize, ShaderId), Vec<SourcedFace>> = BTreeMap::new();
    for (_, surface, model) in
        geometry.drawn_surfaces().filter(|(_, surface, _)| shaders.contains(&surface.shader))
    {
        let order = if geometry.material(surface.shader).is(Parms::INVERT) { [0, 2, 1] } else { [0, 1, 2] };
        let faces = by_model_and_shader.entry((geometry.index_of(model), surface.shader)).or_default();
        for (triangle, &source) in surface.mesh.triangles.iter().zip(&surface.sources) {
            let vertices = order.map(|corner| surface.mesh.vertices[triangle[corner] as usize]);
            let corners = vertices.map(|vertex| Corner { position: vertex.position, uv: vertex.uv });
            faces.push(SourcedFace { corners, source });
        }
    }
    let mut volumes = Vec::new();
    for ((model, shader), faces) in by_model_and_shader {
        for members in touching(faces.iter().map(SourcedFace::positions).collect()) {
            volumes.push(Volume::new(model, shader, members.iter().map(|&face| faces[face]).collect()));
        }
    }
    volumes
}

fn grid_point(corner: DVec3) -> IVec3 {
    (corner / tolerance::VERTEX_GRID).round().as_ivec3()
}

/// Groups shapes that share a corner.
fn touching<const N: usize>(shapes: Vec<[DVec3; N]>) -> Vec<Vec<usize>> {
    Groups::sharing(shapes.into_iter().map(|corners| corners.map(grid_point)))
}

/// A fan over each ring of edges that have a face on only one side.
fn caps(faces: impl Iterator<Item = [DVec3; 3]>) -> Vec<[DVec3; 3]> {
    let edges: Vec<[DVec3; 2]> = faces.flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]]).collect();
    let mut unmatched: FxHashMap<[IVec3; 2], usize> = FxHashMap::default();
    for &[from, to] in &edges {
        *unmatched.entry([grid_point(to), grid_point(from)]).or_default() += 1;
    }
    let mut open = Vec::new();
    for edge in edges {
        match unmatched.get_mut(&edge.map(grid_point)) {
            Some(opposites) if *opposites > 0 => *opposites -= 1,
            _ => open.push(edge),
        }
    }
    let mut caps = Vec::new();
    for ring in touching(open.clone()) {
        let middle = ring.iter().map(|&edge| open[edge][0]).sum::<DVec3>() / ring.len() as f64;
        caps.extend(ring.iter().map(|&edge| [open[edge][1], open[edge][0], middle]));
    }
    caps
}

impl Volume {
    fn new(model: usize, shader: ShaderId, faces: Vec<SourcedFace>) -> Self {
        let triangles = || faces.iter().map(SourcedFace::positions);
        let caps = caps(triangles());
        let source = match faces[0].source {
            Source::Side(brush, _) => Source::Brush(brush),
            other => other,
        };
        let traced_faces = triangles().map(|face| (face, TriangleKind::Face));
        let traced_caps = caps.iter().map(|&cap| (cap, TriangleKind::Cap));
        Self {
            model,
            shader,
            source,
            bounds: Bounds::of(triangles().flatten()),
            tracer: Tracer::new(traced_faces.chain(traced_caps)),
            faces: faces.iter().map(|face| face.corners).collect(),
            caps,
        }
    }

    pub fn model<'a>(&self, geometry: &'a Geometry) -> &'a Model {
        &geometry.models[self.model]
    }

    /// Whether a point in the model's coordinates is inside.
    pub fn contains(&self, point: DVec3) -> bool {
        if !self.bounds.contains(point) {
            return false;
        }
        let hits = self.tracer.all(point, INSIDE_TEST_DIRECTION, f64::INFINITY);
        let entries = hits.iter().filter(|hit| hit.from_front).count();
        let exits = hits.len() - entries;
        exits > entries
    }

    /// Whether an eye in the world is inside at some moment.
    pub fn holds(&self, geometry: &Geometry, moment: Moment, eye: DVec3) -> bool {
        self.contains(self.model(geometry).placement(moment).inverse().transform_point3(eye))
    }

    /// The ray is in the model's coordinates.
    pub fn crossings(&self, from: DVec3, direction: DVec3, length: f64) -> Crossings {
        let hits = self.tracer.all(from, direction, length);
        let faces = || hits.iter().filter(|hit| hit.what == TriangleKind::Face);
        let outward = faces().filter(|hit| hit.from_front).count();
        Crossings { outward, inward: faces().count() - outward }
    }

    /// Blames a problem on this volume, as it is placed at some moment.
    pub fn blame(&self, geometry: &Geometry, moment: Moment, problem: Problem) -> Problem {
        let model = self.model(geometry);
        Problem {
            at: problem.at.or(Some(model.placement(moment).transform_point3(self.bounds.center()))),
            time: (model.motion != Motion::Still).then_some(moment.time),
            ..problem.blame(self.source)
        }
    }
}
