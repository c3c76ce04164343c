//! Joins touching faces of one plane and shader into surfaces as large as the engine takes.

use glam::{DVec2, DVec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::faces::DrawFace;
use super::shading::finish_uvs;
use crate::assets::BspInput;
use crate::formats::bsp::page_size;
use crate::game::Parms;
use crate::geometry::{Bounds, Mesh, Vertex, triangulate};
use crate::world::{Shape, Surface};

/// The usual width of a lightmap texel, in world units.
const USUAL_SAMPLE_SIZE: f64 = 16.0;
/// Vertices at one position are welded if their texture coordinates differ by no more than this.
const UV_TOLERANCE: f64 = 1e-5;

/// Finds the faces of a group that have a corner at a position.
struct CornerIndex {
    /// Each corner's key and the index of its face, sorted.
    corners: Vec<([u64; 3], usize)>,
}

impl CornerIndex {
    fn new(faces: &[&DrawFace]) -> Self {
        let mut corners = Vec::new();
        // A lone face has no neighbours to find.
        if faces.len() > 1 {
            for (index, face) in faces.iter().enumerate() {
                corners.extend(face.winding.iter().map(|&corner| (Self::key(corner), index)));
            }
            corners.sort_unstable();
        }
        Self { corners }
    }

    /// Adding zero gives -0 the bits of 0.
    fn key(corner: DVec3) -> [u64; 3] {
        (corner + 0.0).to_array().map(f64::to_bits)
    }

    fn faces_at(&self, corner: DVec3) -> impl Iterator<Item = usize> {
        let wanted = Self::key(corner);
        let first = self.corners.partition_point(|&(key, _)| key < wanted);
        self.corners[first..].iter().take_while(move |&&(key, _)| key == wanted).map(|&(_, face)| face)
    }
}

pub fn into_surfaces(input: &BspInput, faces: &[DrawFace]) -> Vec<Surface> {
    let mut numbers = FxHashMap::default();
    let mut groups: Vec<SmallVec<[&DrawFace; 2]>> = Vec::new();
    for (index, face) in faces.iter().enumerate() {
        // The engine needs each sprite's four vertices to itself.
        let alone = input.material(face.side.shader).is(Parms::AUTOSPRITE).then_some(index);
        let key = (face.side.shader, face.fog, face.plane.key(), face.side.source.entity(), alone);
        let group = *numbers.entry(key).or_insert(groups.len());
        if group == groups.len() {
            groups.push(SmallVec::new());
        }
        groups[group].push(face);
    }
    groups.par_iter().flat_map_iter(|group| merge_group(input, group)).collect()
}

fn merge_group(input: &BspInput, faces: &[&DrawFace]) -> Vec<Surface> {
    let max_vertices = input.game.limits.vertices_per_lightmapped_surface;
    // A surface grows no larger than one lightmap page covers.
    let max_size = f64::from(page_size(input.game.format) - 1) * USUAL_SAMPLE_SIZE;
    let corners = CornerIndex::new(faces);

    let mut surfaces = Vec::new();
    let mut taken: SmallVec<[bool; 32]> = smallvec::smallvec![false; faces.len()];
    for seed in 0..faces.len() {
        if taken[seed] {
            continue;
        }
        let DrawFace { side, plane, fog, .. } = *faces[seed];
        let shape = Shape::Planar(plane);
        let mut surface =
            Surface { shader: side.shader, fog, shape, mesh: Mesh::default(), sources: Vec::new() };
        let mut bounds = Bounds::EMPTY;
        let mut queue: SmallVec<[usize; 32]> = smallvec::smallvec![seed];
        let mut next = 0;
        while let Some(&index) = queue.get(next) {
            next += 1;
            if taken[index] {
                continue;
            }
            let face = faces[index];
            let grown = bounds.union(face.winding.bounds());
            let fits = surface.mesh.vertices.len() + face.winding.len() <= max_vertices
                && grown.size().max_element() <= max_size;
            if index != seed && !fits {
                continue;
            }
            taken[index] = true;
            bounds = grown;
            add_face(input, &mut surface, face);
            for &corner in face.winding.iter() {
                queue.extend(corners.faces_at(corner).filter(|&other| !taken[other]));
            }
        }
        split_to_fit(surface, max_vertices, input.game.limits.triangles_per_surface, &mut surfaces);
    }
    surfaces
}

fn add_face(input: &BspInput, surface: &mut Surface, face: &DrawFace) {
    let material = input.material(face.side.shader);
    let axes = input
        .side(face.side.source)
        .map(|side| side.projection.axes(face.plane.normal, material.size.as_dvec2()));
    let vertex = |&position: &DVec3| {
        Vertex::new(position, axes.map_or(DVec2::ZERO, |axes| axes.at(position)), face.plane.normal.as_vec3())
    };
    let mut vertices: SmallVec<[Vertex; 8]> = face.winding.iter().map(vertex).collect();
    finish_uvs(material, &mut vertices);

    let mesh = &mut surface.mesh;
    let earlier = mesh.vertices.len();
    let mut numbers = SmallVec::<[u32; 16]>::new();
    for vertex in vertices {
        let is_same =
            |old: &Vertex| old.position == vertex.position && old.uv.abs_diff_eq(vertex.uv, UV_TOLERANCE);
        let number = mesh.vertices[..earlier].iter().position(is_same).unwrap_or(mesh.vertices.len());
        if number == mesh.vertices.len() {
            mesh.vertices.push(vertex);
        }
        numbers.push(number as u32);
    }
    let triangles = triangulate(&face.winding, face.plane.normal);
    mesh.triangles.extend(triangles.iter().map(|triangle| triangle.map(|corner| numbers[corner as usize])));
    surface.sources.resize(mesh.triangles.len(), face.side.source);
}

/// Adds a surface to a list, in as many parts as the engine's limits ask for.
pub fn split_to_fit(
    mut surface: Surface,
    max_vertices: usize,
    max_triangles: usize,
    list: &mut Vec<Surface>,
) {
    if surface.mesh.vertices.len() <= max_vertices && surface.mesh.triangles.len() <= max_triangles {
        if !surface.mesh.triangles.is_empty() {
            list.push(surface);
        }
        return;
    }
    let mesh = std::mem::take(&mut surface.mesh);
    let sources = std::mem::take(&mut surface.sources);
    let mut part = surface.clone();
    let mut numbers = FxHashMap::default();
    for (triangle, source) in mesh.triangles.iter().zip(sources) {
        if part.mesh.vertices.len() + 3 > max_vertices || part.mesh.triangles.len() == max_triangles {
            list.push(std::mem::replace(&mut part, surface.clone()));
            numbers.clear();
        }
        let renumbered = triangle.map(|vertex| {
            *numbers.entry(vertex).or_insert_with(|| {
                part.mesh.vertices.push(mesh.vertices[vertex as usize]);
                part.mesh.vertices.len() as u32 - 1
            })
        });
        part.mesh.triangles.push(renumbered);
        part.sources.push(source);
    }
    if !part.mesh.triangles.is_empty() {
        list.push(part);
    }
}
