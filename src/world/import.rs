//! Any compiler's `.bsp` as the products of a compile. Its portals are found again from its tree.

use glam::DVec3;
use rayon::prelude::*;

use super::{
    Brush, BrushSide, Child, Cut, CutKind, EncodedLight, EncodedSurface, Fog, Geometry, GridShape, Leaf,
    Model, Node, OUTSIDE, Partition, Portal, PortalKind, Pvs, Seal, Shape, Solids, Surface, Tree,
    TreePortals,
};
use crate::assets::{FarPlane, Level, Material};
use crate::formats::bsp::{self, Bsp};
use crate::formats::map::{MAX_SIDES, ShaderId};
use crate::game::Parms;
use crate::geometry::{Bounds, Mesh, Patch, Plane, Vertex, Winding, tolerance};
use crate::problem::{BrushId, Source};

/// A portal this far outside its leaf's stored box is a sliver that the leaf's compiler did not keep.
const LEAF_BOX_MARGIN: f64 = 8.0;
/// The gap between the stored bounds and the box around the tree, in world units.
const TREE_MARGIN: f64 = 8.0;

impl Geometry {
    /// `level` is what was loaded for `bsp`.
    pub fn from_bsp(bsp: &Bsp, level: &Level) -> Self {
        let tree = Tree::from_bsp(bsp);
        let find_solids = || {
            let models = models(bsp, level);
            Solids {
                brushes: brushes(bsp, &models, &tree, &level.bsp_input.materials),
                surfaces: (0..bsp.surfaces.len()).into_par_iter().map(|index| surface(bsp, index)).collect(),
                fogs: (0..).zip(&bsp.fogs).map(|(index, stored)| fog(bsp, index, stored)).collect(),
                instances: Vec::new(),
                models,
            }
        };
        let (TreePortals { portals, .. }, solids) = rayon::join(|| tree.portals(), find_solids);
        Self::new(level, partition(bsp, tree, portals, level.bsp_input.far_plane), solids)
    }
}

fn partition(bsp: &Bsp, tree: Tree, mut portals: Vec<Portal>, far_plane: Option<FarPlane>) -> Partition {
    let count = |number: fn(&Leaf) -> Option<u32>| {
        tree.leaves.iter().filter_map(number).max().map_or(0, |last| last as usize + 1)
    };
    let mut clusters = vec![OUTSIDE; count(|leaf| leaf.cluster)];
    for (id, leaf) in (0..).zip(&tree.leaves) {
        if let Some(cluster) = leaf.cluster {
            clusters[cluster as usize] = id;
        }
    }

    let sides = |portal: &Portal| portal.leaves.map(|leaf| tree.leaf(leaf));
    portals.retain(|portal| {
        let [front, back] = sides(portal);
        // Planes that are nearly parallel can stretch a leaf far past where it really is.
        let is_within = |leaf: &Leaf| {
            leaf.cluster.is_none() || leaf.bounds.grown(LEAF_BOX_MARGIN).contains(portal.winding.center())
        };
        front.cluster != back.cluster && is_within(front) && is_within(back)
    });
    let walls: Vec<Portal> =
        portals.extract_if(.., |portal| sides(portal).iter().any(|leaf| leaf.cluster.is_none())).collect();
    for portal in &mut portals {
        let [front, back] = sides(portal);
        if front.area != back.area {
            portal.kind = PortalKind::Areaportal;
        }
    }

    // Vis runs only on a sealed map, though the second tree that a compiler builds may have cracks.
    let is_closed = walls.iter().all(|wall| !wall.leaves.contains(&OUTSIDE));
    let is_sealed = !clusters.is_empty() && (is_closed || !bsp.visibility.is_empty());
    let seal = if is_sealed { Seal::Sealed } else { Seal::Unknown };
    let areas = count(|leaf| leaf.area);
    Partition { tree, portals, slivers: Vec::new(), walls, clusters, areas, seal, far_plane }
}

impl EncodedLight {
    /// `geometry` is what [`Geometry::from_bsp`] made of `bsp`.
    pub fn from_bsp(bsp: &Bsp, level: &Level, geometry: &Geometry) -> Self {
        let light = |(surface, stored): (&Surface, &bsp::Surface)| {
            // The engine gives a soup no lightmap.
            let page = index_below(stored.lightmap, bsp.lightmaps.len())
                .filter(|_| stored.kind != bsp::SURFACE_SOUP);
            EncodedSurface::as_it_is(surface, page)
        };
        Self {
            page_size: bsp::page_size(level.game().format),
            pages: bsp.lightmaps.iter().map(|page| page.texels.to_vec()).collect(),
            surfaces: geometry.surfaces.iter().zip(&bsp.surfaces).map(light).collect(),
            grid_shape: GridShape::new(geometry.models[0].bounds, level.light_keys.world.grid_cell),
            grid: bsp.light_grid.clone(),
        }
    }
}

fn index_below(index: i32, count: usize) -> Option<u32> {
    u32::try_from(index).ok().filter(|&index| (index as usize) < count)
}

impl Pvs {
    /// `None` if the map was never vised, or its table is too small for `clusters`.
    pub fn from_bsp(bsp: &Bsp, clusters: usize) -> Option<Self> {
        let (header, rows) = bsp.visibility.split_first_chunk::<8>()?;
        let row_bytes = bytemuck::pod_read_unaligned::<[u32; 2]>(header)[1] as usize;
        let used = clusters.div_ceil(8);
        if clusters == 0 || row_bytes < used || rows.len() / row_bytes < clusters {
            return None;
        }
        let mut pvs = Self::new(clusters);
        let words = pvs.row_words();
        for (row, stored) in pvs.words_mut().chunks_mut(words).zip(rows.chunks(row_bytes)) {
            bytemuck::cast_slice_mut(row)[..used].copy_from_slice(&stored[..used]);
            row[words - 1] &= u64::MAX >> (words * 64 - clusters);
        }
        Some(pvs)
    }
}

fn bounds(min: glam::Vec3, max: glam::Vec3) -> Bounds {
    Bounds { min: min.as_dvec3(), max: max.as_dvec3() }
}

fn plane(bsp: &Bsp, index: i32) -> Plane {
    let stored = bsp.planes[index as usize];
    Plane { normal: stored.normal.as_dvec3().normalize_or(DVec3::Z), dist: stored.dist.into() }
}

/// A model that no entity names is not in the game, and so is left out.
fn models(bsp: &Bsp, level: &Level) -> Vec<Model> {
    let mut unused: Vec<Option<&bsp::Model>> = bsp.models.iter().map(Some).collect();
    let mut models = Vec::new();
    for (entity, keys) in (0..).zip(level.entities.iter()) {
        let index = if entity == 0 { Some(0) } else { keys.stored_model };
        let Some(stored) = index.and_then(|index| unused.get_mut(index)?.take()) else { continue };
        let bounds = bounds(stored.min, stored.max);
        let bounds = if bounds.is_empty() { Bounds::point(DVec3::ZERO) } else { bounds };
        models.push(Model::new(entity, bounds, stored.brushes.range(), stored.surfaces.range()));
    }
    models
}

impl Tree {
    pub fn from_bsp(bsp: &Bsp) -> Self {
        let integer_bounds =
            |min: glam::IVec3, max: glam::IVec3| Bounds { min: min.as_dvec3(), max: max.as_dvec3() };
        let root = bsp.nodes[0];
        let world = bsp.models[0];
        // Some compilers leave the root's box empty, and a light grid brush shrinks the world's.
        let around =
            integer_bounds(root.min, root.max).union(bounds(world.min, world.max)).grown(TREE_MARGIN);
        let mut tree = Self {
            root: Child::Node(0),
            nodes: Vec::new(),
            leaves: vec![Leaf::default()],
            bounds: Bounds { min: around.min.max(Bounds::WORLD.min), max: around.max.min(Bounds::WORLD.max) },
        };
        let listed = |lump: &[i32], span: bsp::Span| lump[span.range()].iter().map(|&at| at as u32).collect();
        let mut waiting = vec![(0, None)];
        while let Some((stored, parent)) = waiting.pop() {
            let child = if let Ok(index) = usize::try_from(stored) {
                let id = tree.nodes.len() as u32;
                let node = bsp.nodes[index];
                waiting.extend([1, 0].map(|side| (node.children[side], Some((id, side)))));
                tree.nodes.push(Node {
                    plane: plane(bsp, node.plane),
                    children: [Child::Leaf(OUTSIDE); 2],
                    parent: parent.map(|(parent, _)| parent),
                    cut: Cut { kind: CutKind::Structural, source: Source::Node(index as u32) },
                });
                Child::Node(id)
            } else {
                let leaf = bsp.leaves[!stored as usize];
                let cluster = u32::try_from(leaf.cluster).ok();
                tree.leaves.push(Leaf {
                    opaque: cluster.is_none(),
                    cluster,
                    area: cluster.and(u32::try_from(leaf.area).ok()),
                    bounds: integer_bounds(leaf.min, leaf.max),
                    brushes: listed(&bsp.leaf_brushes, leaf.brushes),
                    surfaces: listed(&bsp.leaf_surfaces, leaf.surfaces),
                });
                Child::Leaf(tree.leaves.len() as u32 - 1)
            };
            if let Some((parent, side)) = parent {
                tree.nodes[parent as usize].children[side] = child;
            }
        }
        tree
    }
}

fn brushes(bsp: &Bsp, models: &[Model], tree: &Tree, materials: &[Material]) -> Vec<Brush> {
    let mut ids: Vec<BrushId> =
        (0..).zip(&bsp.brushes).map(|(brush, _)| BrushId { entity: 0, brush }).collect();
    for model in models {
        for (brush, id) in (0..).zip(&mut ids[model.brushes.clone()]) {
            *id = BrushId { entity: model.entity, brush };
        }
    }
    bsp.brushes.par_iter().zip(ids).map(|(stored, id)| brush(bsp, stored, id, tree, materials)).collect()
}

fn brush(bsp: &Bsp, stored: &bsp::Brush, id: BrushId, tree: &Tree, materials: &[Material]) -> Brush {
    let sides = brush_sides(bsp, &bsp.brush_sides[stored.sides.range()], id);
    let corners = || sides.iter().flat_map(|side| side.winding.iter().copied());
    let center = corners().sum::<DVec3>() / corners().count().max(1) as f64;
    let contents = ShaderId(stored.shader as u32);
    let shaders = sides.iter().map(|side| side.shader).chain([contents]);
    let parms: Parms = shaders.map(|shader| materials[shader.0 as usize].shader.parms).collect();
    Brush {
        source: Source::Brush(id),
        bounds: Bounds::of(corners().chain([center])),
        // The file does not say, but only a structural brush makes its leaves opaque.
        flagged_detail: !tree.leaf(tree.leaf_at(center)).opaque && !parms.contains(Parms::STRUCTURAL),
        sides,
        contents,
        parms,
    }
}

/// A bevel only touches its brush, so it gets no polygon and is left out.
fn brush_sides(bsp: &Bsp, stored: &[bsp::Side], id: BrushId) -> Vec<BrushSide> {
    let planes: Vec<Plane> = stored.iter().take(MAX_SIDES).map(|side| plane(bsp, side.plane)).collect();
    let mut sides = Vec::new();
    for ((number, &plane), side) in (0..).zip(&planes).zip(stored) {
        let others = planes.iter().copied().filter(|other| *other != plane);
        let Some(winding) = Winding::bounded(&plane, others, tolerance::DISTANCE) else { continue };
        let winding = winding.welded(tolerance::ON_PLANE);
        let has_area = winding.len() >= 3 && winding.width(plane.normal) > tolerance::ON_PLANE;
        if has_area && Bounds::WORLD.encloses(&winding.bounds()) {
            let shader = ShaderId(side.shader as u32);
            sides.push(BrushSide { source: Source::Side(id, number), plane, shader, winding });
        }
    }
    sides
}

/// A flare has no triangles. It is kept so that the others keep their numbers.
fn surface(bsp: &Bsp, index: usize) -> Surface {
    let stored = &bsp.surfaces[index];
    let vertices = bsp.vertices[stored.vertices.range()].iter().map(|vertex| Vertex {
        position: vertex.position.as_dvec3(),
        uv: vertex.uv.as_dvec2(),
        lightmap_uv: vertex.lightmap_uv,
        normal: vertex.normal,
        color: vertex.color,
    });
    let mut mesh = Mesh { vertices: vertices.collect(), triangles: Vec::new() };
    if matches!(stored.kind, bsp::SURFACE_PLANAR | bsp::SURFACE_SOUP) {
        let (triangles, _) = bsp.indices[stored.indices.range()].as_chunks::<3>();
        mesh.triangles.extend(triangles.iter().map(|triangle| triangle.map(|vertex| vertex as u32)));
    }
    let flat = || Plane::facing(stored.vectors[2].as_dvec3(), mesh.vertices.first()?.position);
    let shape = match (stored.kind, flat()) {
        (bsp::SURFACE_PATCH, _) => {
            let [width, height] = stored.patch_size.map(|size| size as usize);
            let mut controls = Patch { width, height, points: mesh.vertices[..width * height].to_vec() };
            controls.compute_normals();
            mesh = controls.tessellate();
            Shape::Patch { controls, lod_group: bounds(stored.vectors[0], stored.vectors[1]) }
        }
        (bsp::SURFACE_PLANAR, Some(plane)) => {
            for vertex in &mut mesh.vertices {
                vertex.normal = plane.normal.as_vec3();
            }
            Shape::Planar(plane)
        }
        _ => Shape::Soup,
    };

    Surface {
        shader: ShaderId(stored.shader as u32),
        fog: index_below(stored.fog, bsp.fogs.len()),
        sources: vec![Source::Surface(index as u32); mesh.triangles.len()],
        shape,
        mesh,
    }
}

/// Fogs' materials come right after those of the shader lump.
fn fog(bsp: &Bsp, index: u32, stored: &bsp::Fog) -> Fog {
    let brush = usize::try_from(stored.brush).ok().filter(|&brush| brush < bsp.brushes.len());
    let side = || bsp.brush_sides[bsp.brushes[brush?].sides.range()].get(stored.visible_side as usize);
    Fog {
        shader: ShaderId(bsp.shaders.len() as u32 + index),
        brush,
        visible_side: side().map(|side| plane(bsp, side.plane)),
    }
}
