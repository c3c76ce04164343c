//! The shape of one volume, with lids over its openings so that it has an inside.

use glam::{DVec2, DVec3, IVec3};
use rustc_hash::FxHashMap;

use super::pairs::volume_shaders;
use crate::formats::map::ShaderId;
use crate::formats::shader::Parms;
use crate::geometry::{Bounds, Groups, tolerance};
use crate::problem::{Problem, Source};
use crate::trace::{Hit, Tracer};
use crate::world::{Model, Moment, Motion, World};

/// Faces of one shader that touch, in their model's coordinates.
pub struct Volume {
    pub model: usize,
    pub shader: ShaderId,
    pub source: Source,
    pub bounds: Bounds,
    /// Facing out, with each corner's texture coordinates.
    pub faces: Vec<[(DVec3, DVec2); 3]>,
    /// Facing out. The compiler drops a face that lies in the caster, so most volumes have some.
    pub lids: Vec<[DVec3; 3]>,
    /// Whether each triangle is a face.
    tracer: Tracer<bool>,
}

type Face = ([(DVec3, DVec2); 3], Source);

pub fn volumes(world: &World) -> Vec<Volume> {
    let shaders = volume_shaders(world);
    let mut faces: std::collections::BTreeMap<(usize, ShaderId), Vec<Face>> = Default::default();
    for (_, surface, model) in world.drawn_surfaces().filter(|(_, own, _)| shaders.contains(&own.shader)) {
        let order = if world.material(surface.shader).is(Parms::INVERT) { [0, 2, 1] } else { [0, 1, 2] };
        let corner = |vertex: u32| surface.mesh.vertices[vertex as usize];
        let own = surface.mesh.triangles.iter().map(|triangle| order.map(|at| corner(triangle[at])));
        let own = own.map(|corners| corners.map(|corner| (corner.position, corner.uv)));
        faces
            .entry((world.index_of(model), surface.shader))
            .or_default()
            .extend(own.zip(surface.sources.clone()));
    }
    let parts = faces.into_iter().flat_map(|((model, shader), faces)| {
        let lists = touching(faces.iter().map(|(corners, _)| corners.map(|corner| corner.0)).collect());
        lists
            .into_iter()
            .map(move |list| Volume::new(model, shader, list.iter().map(|&face| faces[face]).collect()))
    });
    parts.collect()
}

fn key(corner: DVec3) -> IVec3 {
    (corner / tolerance::VERTEX_GRID).round().as_ivec3()
}

/// Groups shapes that share a corner.
fn touching<const N: usize>(shapes: Vec<[DVec3; N]>) -> Vec<Vec<usize>> {
    Groups::sharing(shapes.into_iter().map(|corners| corners.map(key)))
}

/// A fan over each ring of edges that have a face on only one side.
fn lids(faces: impl Iterator<Item = [DVec3; 3]>) -> Vec<[DVec3; 3]> {
    let edges: Vec<[DVec3; 2]> = faces.flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]]).collect();
    let mut unmatched: FxHashMap<[IVec3; 2], usize> = FxHashMap::default();
    edges.iter().for_each(|&[from, to]| *unmatched.entry([key(to), key(from)]).or_default() += 1);
    let is_open = |edge: &[DVec3; 2]| {
        let others = unmatched.get_mut(&edge.map(key)).filter(|others| **others > 0);
        others.map(|others| *others -= 1).is_none()
    };
    let open: Vec<[DVec3; 2]> = edges.into_iter().filter(is_open).collect();
    let mut lids = Vec::new();
    for ring in touching(open.clone()) {
        let middle = ring.iter().map(|&edge| open[edge][0]).sum::<DVec3>() / ring.len() as f64;
        lids.extend(ring.iter().map(|&edge| [open[edge][1], open[edge][0], middle]));
    }
    lids
}

impl Volume {
    fn new(model: usize, shader: ShaderId, faces: Vec<Face>) -> Self {
        let corners = || faces.iter().map(|(corners, _)| corners.map(|corner| corner.0));
        let lids = lids(corners());
        Self {
            model,
            shader,
            source: faces[0]
                .1
                .brush()
                .filter(|_| matches!(faces[0].1, Source::Side(..)))
                .map_or(faces[0].1, Source::Brush),
            bounds: Bounds::of(corners().flatten()),
            tracer: Tracer::new(
                corners().map(|face| (face, true)).chain(lids.iter().map(|&lid| (lid, false))),
            ),
            faces: faces.into_iter().map(|(corners, _)| corners).collect(),
            lids,
        }
    }

    pub fn model<'a>(&self, world: &'a World) -> &'a Model {
        &world.models[self.model]
    }

    /// Whether a point of the model's own is inside.
    pub fn contains(&self, point: DVec3) -> bool {
        // Skew, so that it runs along no usual face and through no usual edge.
        const OUT: DVec3 = DVec3::new(0.713, 0.491, 0.500_550);
        let count = |hit: Hit<bool>| if hit.from_front { -1 } else { 1 };
        self.bounds.contains(point)
            && self.tracer.all(point, OUT, f64::INFINITY).into_iter().map(count).sum::<i32>() > 0
    }

    /// Whether an eye in the world is inside at some moment.
    pub fn holds(&self, world: &World, moment: Moment, eye: DVec3) -> bool {
        self.contains(self.model(world).placement(moment).inverse().transform_point3(eye))
    }

    /// How many outward and how many inward faces a ray of the model's own draws.
    pub fn crossings(&self, from: DVec3, direction: DVec3, reach: f64) -> [usize; 2] {
        let hits = self.tracer.all(from, direction, reach);
        [true, false].map(|side| hits.iter().filter(|hit| hit.what && hit.from_front == side).count())
    }

    /// Lays a problem at its door, as it is at some moment.
    pub fn blame(&self, world: &World, moment: Moment, problem: Problem) -> Problem {
        let model = self.model(world);
        Problem {
            at: problem.at.or(Some(model.placement(moment).transform_point3(self.bounds.center()))),
            time: (model.motion != Motion::Still).then_some(moment.time),
            ..problem.blame(self.source)
        }
    }
}
