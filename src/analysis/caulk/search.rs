//! Looks for somewhere that each face can be seen from, and at what is drawn behind it.

use std::sync::{Arc, Mutex, OnceLock};

use glam::{DVec3, IVec3};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::ExposedFace;
use super::face_search::{FaceSearch, SightLine, VisibleParts};
use super::occluders::Occluders;
use crate::analysis::reach::{Reach, Viewer};
use crate::compile::vis;
use crate::geometry::{Plane, Winding, spread_over_sphere, tolerance, triangle_middle};
use crate::progress::{Cancelled, Progress};
use crate::sync::lock;
use crate::world::{ClusterId, Geometry, Pose};

/// How many rays go out from a point to find open space.
const PROBE_RAYS: usize = 16;
/// Players' eyes are thinned to one in each cube of a grid this many units wide.
const EYE_GRID: f64 = 128.0;
/// Eyes within this many cubes of a face are near it.
const NEAR_CUBES: i32 = 3;
/// How many of the players' eyes near a face are tried, and how many from all over the map.
const MAX_NEAR_EYES: usize = 32;
const MAX_FAR_EYES: usize = 64;
/// An eye must be this many units in front of a face to see it.
const MIN_EYE_CLEARANCE: f64 = 1.0;
/// How many of the best sight lines to a face are examined further.
const MAX_LINES_EXAMINED: usize = 6;
/// How many triangles of the surface behind a face are tried for a clear view, before vis is asked.
const MAX_TRIANGLES_TRIED: usize = 16;
/// The line to such a triangle stops this many units short, so that it does not end in the wall.
const WALL_MARGIN: f64 = 1.0;

/// A set of surfaces that the first thread to want it works out.
type LazySurfaces = Arc<OnceLock<FxHashSet<u32>>>;

/// What the searches for all faces share.
pub struct Search<'a> {
    geometry: &'a Geometry,
    pub players: Reach,
    pub spectators: Reach,
    pub spawn_eyes: Vec<DVec3>,
    /// One eye for each cube of the grid that a player can be in.
    player_eyes: FxHashMap<IVec3, DVec3>,
    /// A few of `player_eyes`, from all over the map.
    far_eyes: Vec<DVec3>,
    /// Directions spread over the hemisphere around +Z.
    pub probe_directions: Vec<DVec3>,
    /// The diagonal of the map, which no sight line exceeds.
    pub max_distance: f64,
    graph: OnceLock<vis::Graph>,
    /// The surfaces that are drawn from each cluster that has been asked about.
    drawn_from: Mutex<FxHashMap<ClusterId, LazySurfaces>>,
}

/// A face that can be seen.
pub struct Sighting<'a> {
    pub face: &'a ExposedFace<'a>,
    pub viewer: Viewer,
    pub pose: Pose,
    pub at: DVec3,
    pub eye: DVec3,
    /// Whether nothing is drawn behind the face, which makes a hall of mirrors.
    pub nothing_behind: bool,
    /// The parts that show.
    pub outline: Vec<Winding>,
}

/// The sight line that a face is reported with.
struct BestView {
    viewer: Viewer,
    line: SightLine,
    nothing_behind: bool,
}

fn cube_of(point: DVec3) -> IVec3 {
    (point / EYE_GRID).floor().as_ivec3()
}

impl<'a> Search<'a> {
    pub fn new(geometry: &'a Geometry, players: Reach, spectators: Reach) -> Self {
        let mut player_eyes = FxHashMap::default();
        let mut thinned = Vec::new();
        for eye in players.eyes() {
            let first_in_cube = *player_eyes.entry(cube_of(eye)).or_insert(eye);
            if first_in_cube == eye {
                thinned.push(eye);
            }
        }
        let stride = thinned.len().div_ceil(MAX_FAR_EYES).max(1);
        Self {
            geometry,
            spawn_eyes: geometry.spawn_eyes().collect(),
            far_eyes: thinned.into_iter().step_by(stride).collect(),
            player_eyes,
            players,
            spectators,
            probe_directions: spread_over_sphere(2 * PROBE_RAYS).take(PROBE_RAYS).collect(),
            max_distance: geometry.tree.bounds.size().length(),
            graph: OnceLock::new(),
            drawn_from: Mutex::default(),
        }
    }

    /// Which of the faces with the `wanted` indices can be seen. The other faces only stand in the way.
    pub fn find_all<'f>(
        &self,
        pose: Pose,
        faces: &'f [ExposedFace<'f>],
        wanted: &[usize],
        progress: &Progress,
    ) -> Result<Vec<Sighting<'f>>, Cancelled> {
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        let occluders = Occluders::new(self.geometry, pose, faces);
        let sightings = wanted.par_iter().map(|&face| {
            progress.step()?;
            Ok(self.find(&occluders, face))
        });
        sightings.filter_map(Result::transpose).collect()
    }

    fn find<'f>(&self, occluders: &Occluders<'f>, index: usize) -> Option<Sighting<'f>> {
        let face = &occluders.faces[index];
        let face_search = FaceSearch { shared: self, occluders, face: index as u32, plane: face.plane };
        let mut visible = VisibleParts::default();
        for piece in occluders.uncovered_pieces(face) {
            face_search.sample(piece, 0, &mut visible);
        }
        let outline = Winding::merge(visible.pieces, face.plane.normal);
        let middle = outline.iter().max_by(|a, b| a.area().total_cmp(&b.area()))?.center();
        let mut lines = visible.lines;
        lines.sort_by(|a, b| a.at.distance_squared(middle).total_cmp(&b.at.distance_squared(middle)));

        let size = outline.iter().map(Winding::area).sum::<f64>().sqrt();
        let BestView { viewer, line, nothing_behind } = self
            .best_view(&face_search, Viewer::Player, face_search.player_lines(&lines), size)
            .or_else(|| self.best_view(&face_search, Viewer::Spectator, lines, size))?;
        Some(Sighting {
            face,
            viewer,
            pose: occluders.pose,
            at: line.at,
            eye: line.eye,
            nothing_behind,
            outline,
        })
    }

    /// The worst that a viewer sees decides, and the plainest view of that is shown.
    fn best_view(
        &self,
        face: &FaceSearch,
        viewer: Viewer,
        mut lines: Vec<SightLine>,
        size: f64,
    ) -> Option<BestView> {
        lines.sort_by(|a, b| face.view_score(b, size).total_cmp(&face.view_score(a, size)));
        let with_nothing_behind = lines
            .iter()
            .take(MAX_LINES_EXAMINED)
            .position(|line| self.is_nothing_behind(face.occluders, line));
        lines.rotate_left(with_nothing_behind.unwrap_or(0));
        let line = lines.iter().take(MAX_LINES_EXAMINED).find_map(|line| face.moved_close_enough(line))?;
        Some(BestView { viewer, line, nothing_behind: with_nothing_behind.is_some() })
    }

    /// Players' eyes in front of a plane: the nearest to a point, then the spawn points, then a few far off.
    pub fn player_eyes_facing(&self, plane: &Plane, point: DVec3) -> Vec<DVec3> {
        let is_in_front = |eye: &DVec3| plane.distance(*eye) > MIN_EYE_CLEARANCE;
        let middle = cube_of(point);
        let mut eyes = Vec::new();
        for z in -NEAR_CUBES..=NEAR_CUBES {
            for y in -NEAR_CUBES..=NEAR_CUBES {
                let row = (-NEAR_CUBES..=NEAR_CUBES).map(|x| middle + IVec3::new(x, y, z));
                eyes.extend(row.filter_map(|cube| self.player_eyes.get(&cube).copied()).filter(is_in_front));
            }
        }
        eyes.sort_by(|a, b| a.distance_squared(point).total_cmp(&b.distance_squared(point)));
        eyes.truncate(MAX_NEAR_EYES);
        eyes.extend(self.spawn_eyes.iter().chain(&self.far_eyes).copied().filter(is_in_front));
        eyes
    }

    fn is_nothing_behind(&self, occluders: &Occluders, line: &SightLine) -> bool {
        let geometry = self.geometry;
        let direction = (line.at - line.eye).normalize();
        let Some((surface, met_at)) =
            occluders.surface_behind(line.at + direction * tolerance::ON_PLANE, direction)
        else {
            return true;
        };
        let Some(cluster) = geometry.cluster_at(line.eye) else { return false };
        if !geometry.models[0].surfaces.contains(&(surface as usize)) {
            return false;
        }
        // A surface is drawn whole if any of it is in view, and that is quicker to try than vis.
        let triangles = geometry.surfaces[surface as usize].mesh.all_corners().take(MAX_TRIANGLES_TRIED);
        let mut points = triangles.map(triangle_middle).chain([met_at]);
        if points.any(|point| geometry.tree.is_clear(line.eye, point.move_towards(line.eye, WALL_MARGIN))) {
            return false;
        }
        // What lies beyond a structural brush is drawn only if vis lets it be.
        !self.is_in_pvs(cluster, surface)
    }

    fn is_in_pvs(&self, from: ClusterId, surface: u32) -> bool {
        let mut drawn_from = lock(&self.drawn_from);
        let drawn = drawn_from.entry(from).or_default().clone();
        // Other clusters need not wait for this cluster's vis.
        drop(drawn_from);
        let drawn = drawn.get_or_init(|| {
            let graph = self.graph.get_or_init(|| vis::Graph::of(self.geometry));
            let seen = vis::seen_from(graph, from);
            seen.into_iter().flat_map(|cluster| &self.geometry.cluster(cluster).surfaces).copied().collect()
        });
        drawn.contains(&surface)
    }
}
