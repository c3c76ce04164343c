//! Any compiler's `.bsp` as a world. Its portals are found again from its tree.

use glam::DVec3;
use rayon::prelude::*;

use super::{
    Brush, BrushSide, Child, Cut, CutKind, Entity, Fog, Leaf, Lighting, Model, Motion, Node, OUTSIDE,
    PortalKind, Pvs, Seal, Shape, Surface, Tree, World,
};
use crate::assets::{Level, Material};
use crate::formats::bsp::{self, Bsp};
use crate::formats::map::{MOST_SIDES, ShaderId};
use crate::formats::shader::Parms;
use crate::geometry::{Bounds, Mesh, Patch, Plane, Vertex, Winding, tolerance};
use crate::problem::{BrushId, Source};

impl World {
    /// `level` is what was loaded for `bsp`.
    pub fn from_bsp(bsp: &Bsp, level: &Level) -> Self {
        let (entities, models) = entities_and_models(bsp, level);
        let tree = Tree::from_bsp(bsp);
        let ([portals, _], (brushes, surfaces)) = rayon::join(
            || tree.portals(),
            || {
                let surfaces = (0..bsp.surfaces.len()).into_par_iter().map(|index| surface(bsp, index));
                (brushes(bsp, &models, &tree, &level.materials), surfaces.collect())
            },
        );
        let count = |number: fn(&Leaf) -> Option<u32>| {
            tree.leaves.iter().filter_map(number).max().map_or(0, |last| last as usize + 1)
        };
        let mut clusters = vec![OUTSIDE; count(|leaf| leaf.cluster)];
        for (id, leaf) in (0..).zip(&tree.leaves) {
            leaf.cluster.into_iter().for_each(|cluster| clusters[cluster as usize] = id);
        }
        let sides = |leaves: [u32; 2]| leaves.map(|leaf| tree.leaf(leaf));
        let (mut portals, walls): (Vec<_>, Vec<_>) = portals
            .into_iter()
            .filter(|portal| matches!(sides(portal.leaves), [front, back] if front.cluster != back.cluster))
            // Planes that are nearly parallel can stretch a leaf into a sliver that its compiler did not keep.
            .filter(|portal| {
                sides(portal.leaves).iter().all(|leaf| {
                    leaf.cluster.is_none() || leaf.bounds.grown(8.0).contains(portal.winding.center())
                })
            })
            .partition(|portal| sides(portal.leaves).iter().all(|leaf| leaf.cluster.is_some()));
        for portal in &mut portals {
            if matches!(sides(portal.leaves), [front, back] if front.area != back.area) {
                portal.kind = PortalKind::Areaportal;
            }
        }
        // Vis runs only on a sealed map, though the second tree that a compiler builds may have cracks.
        let is_closed = walls.iter().all(|wall| !wall.leaves.contains(&OUTSIDE));
        let is_sealed = !clusters.is_empty() && (is_closed || !bsp.visibility.is_empty());
        Self {
            materials: level.materials.clone(),
            fogs: (0..).zip(&bsp.fogs).map(|(index, own)| fog(bsp, index, own)).collect(),
            lighting: Some(Lighting { lightmaps: bsp.lightmaps.clone(), grid: bsp.light_grid.clone() }),
            seal: if is_sealed { Seal::Sealed } else { Seal::Unknown },
            areas: count(|leaf| leaf.area),
            instances: Vec::new(),
            slivers: Vec::new(),
            entities,
            models,
            brushes,
            surfaces,
            tree,
            portals,
            walls,
            clusters,
        }
    }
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
fn entities_and_models(bsp: &Bsp, level: &Level) -> (Vec<Entity>, Vec<Model>) {
    let mut entities: Vec<Entity> =
        level.map.numbered().map(|(id, own)| Entity { id, keys: own.keys.clone(), model: None }).collect();
    let (mut models, mut unused) = (Vec::new(), bsp.models.iter().map(Some).collect::<Vec<_>>());
    for place in 0..entities.len() {
        let Entity { id, keys, .. } = &entities[place];
        let named = || keys.get("model")?.strip_prefix('*')?.parse::<usize>().ok();
        let Some(stored) = (*id == 0).then_some(0).or_else(named).and_then(|at| unused.get_mut(at)?.take())
        else {
            continue;
        };
        let bounds = Some(bounds(stored.min, stored.max)).filter(|bounds| !bounds.is_empty());
        let bounds = bounds.unwrap_or(Bounds::point(DVec3::ZERO));
        models.push(Model {
            entity: *id,
            origin: if *id == 0 { DVec3::ZERO } else { keys.origin() },
            motion: Motion::of(keys, bounds, &entities),
            bounds,
            brushes: stored.brushes.range(),
            surfaces: stored.surfaces.range(),
            spares: 0..0,
        });
        entities[place].model = Some(models.len() - 1);
    }
    (entities, models)
}

impl Tree {
    pub fn from_bsp(bsp: &Bsp) -> Self {
        let whole = |min: glam::IVec3, max: glam::IVec3| Bounds { min: min.as_dvec3(), max: max.as_dvec3() };
        let (root, world) = (bsp.nodes[0], bsp.models[0]);
        // Some compilers leave the root's box empty, and a light grid brush shrinks the world's.
        let around = whole(root.min, root.max).union(bounds(world.min, world.max)).grown(8.0);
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
                let (id, node) = (tree.nodes.len() as u32, bsp.nodes[index]);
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
                    bounds: whole(leaf.min, leaf.max),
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
        (0..).zip(&mut ids[model.brushes.clone()]).for_each(|(brush, id)| {
            *id = BrushId { entity: model.entity, brush };
        });
    }
    let brushes = bsp.brushes.par_iter().zip(ids).map(|(brush, id)| {
        let stored = &bsp.brush_sides[brush.sides.range()];
        let planes: Vec<Plane> = stored.iter().take(MOST_SIDES).map(|side| plane(bsp, side.plane)).collect();
        // A bevel only touches its brush, and so gets no polygon.
        let sides = (0..).zip(&planes).zip(stored).filter_map(|((number, &plane), side)| {
            let others = planes.iter().copied().filter(|other| *other != plane);
            let winding = Winding::bounded(&plane, others, tolerance::DISTANCE)?.welded(tolerance::ON_PLANE);
            let (source, shader) = (Source::Side(id, number), ShaderId(side.shader as u32));
            let is_real = winding.len() >= 3 && winding.width(plane.normal) > tolerance::ON_PLANE;
            (is_real && Bounds::WORLD.encloses(&winding.bounds())).then_some(BrushSide {
                source,
                plane,
                shader,
                winding,
            })
        });
        let sides: Vec<BrushSide> = sides.collect();
        let corners = || sides.iter().flat_map(|side| side.winding.iter().copied());
        let middle = corners().sum::<DVec3>() / corners().count().max(1) as f64;
        let contents = ShaderId(brush.shader as u32);
        let shaders = sides.iter().map(|side| side.shader).chain([contents]);
        let parms: Parms = shaders.map(|shader| materials[shader.0 as usize].shader.parms).collect();
        Brush {
            source: Source::Brush(id),
            bounds: Bounds::of(corners().chain([middle])),
            // The file does not say, but only a structural brush makes its leaves opaque.
            flagged_detail: !tree.leaf(tree.leaf_at(middle)).opaque && !parms.contains(Parms::STRUCTURAL),
            sides,
            contents,
            parms,
        }
    });
    brushes.collect()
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
            mesh.vertices.iter_mut().for_each(|vertex| vertex.normal = plane.normal.as_vec3());
            Shape::Planar(plane)
        }
        _ => Shape::Soup,
    };
    let below = |index: i32, count: usize| u32::try_from(index).ok().filter(|&at| (at as usize) < count);
    Surface {
        shader: ShaderId(stored.shader as u32),
        fog: below(stored.fog, bsp.fogs.len()),
        lightmap: below(stored.lightmap, bsp.lightmaps.len()).filter(|_| stored.kind != bsp::SURFACE_SOUP),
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
