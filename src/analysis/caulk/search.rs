//! Looks for somewhere that a face can be seen from.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use glam::{DVec3, IVec3};
use rustc_hash::{FxHashMap, FxHashSet};

use super::stage::{Stage, Thing};
use crate::analysis::reach::{Reach, Viewer};
use crate::compile::vis;
use crate::geometry::{Plane, Split, Winding, spread_over_sphere, tolerance, triangle_middle};
use crate::scene::Camera;
use crate::world::{ClusterId, Pose, World};

/// How many rays go out from a point to find open space.
const FEELERS: usize = 16;
/// A piece is sampled about this finely, in at most this many cuts.
const SAMPLE_SPACING: f64 = 96.0;
const MOST_HALVINGS: u32 = 5;
/// Samples at the rim are this far in, so that they fall on a one-unit sliver along it.
const RIM: f64 = 0.45;
/// Half the width of a sight line. A narrower crack is rounding, and does not show.
const BEAM: f64 = 0.2;
/// Of the players' eyes in front of a face, so many of the nearest and of the rest are tried.
const EYES_TRIED: usize = 32;
const EYE_GRID: f64 = 128.0;
/// The angle of a pixel in the middle of a picture 640 wide.
const PIXEL: f64 = 2.0 / 640.0;

pub struct Search<'a> {
    world: &'a World,
    players: Reach,
    spectators: Reach,
    spawn_eyes: Vec<DVec3>,
    /// One for each cube of a grid, where a player can be in it.
    player_eyes: FxHashMap<IVec3, DVec3>,
    /// A few of those from all over the map.
    far_eyes: Vec<DVec3>,
    feelers: Vec<DVec3>,
    reach: f64,
    graph: OnceLock<vis::Graph>,
    /// The surfaces that are drawn from each cluster that has been asked about.
    drawn_from: Mutex<FxHashMap<ClusterId, Arc<OnceLock<FxHashSet<u32>>>>>,
}

pub struct Sighting {
    pub viewer: Viewer,
    pub pose: Pose,
    pub at: DVec3,
    pub eye: DVec3,
    /// Whether nothing is drawn behind it.
    pub smears: bool,
    /// The parts that show.
    pub outline: Vec<Winding>,
}

/// A point on a face, and an eye that sees it.
#[derive(Clone, Copy)]
struct Line {
    at: DVec3,
    eye: DVec3,
}

fn cube_of(point: DVec3) -> IVec3 {
    (point / EYE_GRID).floor().as_ivec3()
}

impl<'a> Search<'a> {
    pub fn new(world: &'a World, players: Reach, spectators: Reach) -> Self {
        let mut player_eyes = FxHashMap::default();
        let eyes: Vec<DVec3> =
            players.eyes().filter(|&eye| *player_eyes.entry(cube_of(eye)).or_insert(eye) == eye).collect();
        Self {
            world,
            spawn_eyes: world.spawn_eyes().collect(),
            far_eyes: eyes.iter().step_by(eyes.len().div_ceil(2 * EYES_TRIED).max(1)).copied().collect(),
            player_eyes,
            players,
            spectators,
            feelers: spread_over_sphere(2 * FEELERS).take(FEELERS).collect(),
            reach: world.tree.bounds.size().length(),
            graph: OnceLock::new(),
            drawn_from: Mutex::default(),
        }
    }

    pub fn look_for(&self, stage: &Stage, index: usize) -> Option<Sighting> {
        let (face, look) = (
            &stage.faces[index],
            Look { search: self, stage, face: index as u32, plane: stage.faces[index].plane },
        );
        let (mut outline, mut lines) = (Vec::new(), Vec::new());
        for piece in stage.bare_pieces(face) {
            look.survey(piece, 0, &mut outline, &mut lines);
        }
        let outline = Winding::merge(outline, face.plane.normal);
        let middle = outline.iter().max_by(|a, b| a.area().total_cmp(&b.area()))?.center();
        lines.sort_by(|a, b| a.at.distance_squared(middle).total_cmp(&b.at.distance_squared(middle)));

        let by_players = look.by_players(&lines);
        let size = outline.iter().map(Winding::area).sum::<f64>().sqrt();
        let sighting = |viewer, mut lines: Vec<Line>| {
            // The worst that a player sees decides, and the plainest view of that is shown.
            lines.sort_by(|a, b| look.plainness(b, size).total_cmp(&look.plainness(a, size)));
            let smear = lines.iter().take(6).position(|line| self.nothing_behind(stage, line));
            lines.rotate_left(smear.unwrap_or(0));
            let (at, eye) =
                lines.iter().take(6).find_map(|line| Some((line.at, look.close_enough(line)?)))?;
            Some((viewer, at, eye, smear.is_some()))
        };
        let (viewer, at, eye, smears) =
            sighting(Viewer::Player, by_players).or_else(|| sighting(Viewer::Spectator, lines))?;
        Some(Sighting { viewer, pose: stage.pose, at, eye, smears, outline })
    }

    fn nothing_behind(&self, stage: &Stage, line: &Line) -> bool {
        let (world, direction) = (self.world, (line.at - line.eye).normalize());
        let Some((surface, behind)) = stage.behind(line.at + direction * tolerance::ON_PLANE, direction)
        else {
            return true;
        };
        let Some(cluster) =
            world.cluster_at(line.eye).filter(|_| world.models[0].surfaces.contains(&(surface as usize)))
        else {
            return false;
        };
        let drawn = self
            .drawn_from
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(cluster)
            .or_default()
            .clone();
        // A surface is drawn whole if any of it is in view, and that is quicker to try than vis.
        let in_clear_view = || {
            let triangles = world.surfaces[surface as usize].mesh.all_corners().take(16);
            let mut points = triangles.map(triangle_middle).chain([behind.at]);
            points.any(|point| world.tree.is_clear(line.eye, point.move_towards(line.eye, 1.0)))
        };
        // What lies beyond a structural brush is drawn only if vis lets it be.
        let in_pvs = || {
            let seen = vis::seen_from(self.graph.get_or_init(|| vis::Graph::of(world)), cluster);
            seen.into_iter().flat_map(|cluster| &world.cluster(cluster).surfaces).copied().collect()
        };
        !in_clear_view() && !drawn.get_or_init(in_pvs).contains(&surface)
    }
}

/// The search for one face.
struct Look<'a> {
    search: &'a Search<'a>,
    stage: &'a Stage<'a>,
    face: u32,
    plane: Plane,
}

impl Look<'_> {
    /// Adds the parts of a piece that anyone sees to `outline`, and how they see them to `lines`.
    fn survey(&self, piece: Winding, depth: u32, outline: &mut Vec<Winding>, lines: &mut Vec<Line>) {
        let (center, bounds) = (piece.center(), piece.bounds());
        let axis = bounds.size().max_position();
        let can_halve = |least: f64| depth < MOST_HALVINGS && bounds.size()[axis] > least;
        let before = lines.len();
        let is_large = can_halve(4.0 * SAMPLE_SPACING);
        if !is_large {
            let rim = piece.edges().filter(|(a, b)| a.distance(*b) > 4.0).filter_map(|(a, b)| {
                let inward = (b - a).cross(self.plane.normal).try_normalize()?;
                let middle = a.midpoint(b);
                Some(middle + inward * RIM.min((center - middle).dot(inward)))
            });
            let points: Vec<DVec3> = [center].into_iter().chain(rim).collect();
            for (i, &point) in points.iter().enumerate() {
                // An eye that saw a point beside this one is the best guess.
                let guess =
                    lines.last().map(|line| Line { at: point, ..*line }).filter(|line| self.is_clear(line));
                let spawns =
                    self.search.spawn_eyes.iter().filter(|_| i == 0).map(|&eye| Line { at: point, eye });
                lines.extend(
                    guess
                        .or_else(|| self.feel(point, &self.search.spectators))
                        .or_else(|| spawns.clone().find(|line| self.is_clear(line))),
                );
            }
            match lines.len() - before {
                0 => return,
                seen if seen == points.len() || !can_halve(SAMPLE_SPACING / 8.0) => {
                    return outline.push(piece);
                }
                _ => {}
            }
        }
        let found = outline.len();
        if let Split::Across { front, back } =
            piece.split(&Plane::axial(axis, bounds.center()[axis]), tolerance::ON_PLANE)
        {
            [front, back].into_iter().for_each(|half| self.survey(half, depth + 1, outline, lines));
        }
        if !is_large && outline.len() == found {
            outline.push(piece);
        }
    }

    /// Sends rays out from a point until one passes a place where an eye can be.
    fn feel(&self, point: DVec3, reach: &Reach) -> Option<Line> {
        let (normal, start) = (self.plane.normal, point + self.plane.normal * tolerance::ON_PLANE / 2.0);
        // Each point turns the pattern its own way, so that together they leave no direction out.
        let (u, v) = normal.any_orthonormal_pair();
        let turn = glam::DVec2::from_angle(point.element_sum() * 12.9898);
        self.search.feelers.iter().find_map(|feeler| {
            let across = turn.rotate(feeler.truncate());
            let direction = u * across.x + v * across.y + normal * feeler.z;
            let clear = self.stage.clear_from(start, direction, self.search.reach);
            let steps = std::iter::successors(Some(reach.spacing()), |distance| {
                Some(distance + reach.spacing().max(distance / 16.0))
            });
            let mut eyes = steps
                .take_while(|&distance| distance < clear)
                .filter_map(|distance| reach.eye_near(start + direction * distance));
            // The first is right in front of the face, and one further off shows more.
            let first = eyes.next()?;
            let further = eyes.take(7).last();
            further
                .into_iter()
                .chain([first])
                .map(|eye| Line { at: point, eye })
                .find(|line| self.is_clear(line))
        })
    }

    fn by_players(&self, seen: &[Line]) -> Vec<Line> {
        const ENOUGH: usize = 6;
        let Some(first) = seen.first() else { return Vec::new() };
        let in_front = |eye: &&DVec3| self.plane.distance(**eye) > 1.0;
        let cubes = (0..7 * 7 * 7).map(|i| cube_of(first.at) + IVec3::new(i % 7, i / 7 % 7, i / 49) - 3);
        let mut eyes: Vec<DVec3> =
            cubes.filter_map(|cube| self.search.player_eyes.get(&cube)).filter(in_front).copied().collect();
        eyes.sort_by(|a, b| a.distance_squared(first.at).total_cmp(&b.distance_squared(first.at)));
        eyes.truncate(EYES_TRIED);
        eyes.extend(self.search.spawn_eyes.iter().chain(&self.search.far_eyes).filter(in_front));
        if eyes.is_empty() {
            return Vec::new();
        }
        let points = seen.iter().step_by(seen.len().div_ceil(12)).map(|line| line.at);
        let lines = points.flat_map(|at| {
            let felt = std::iter::once_with(move || self.feel(at, &self.search.players)).flatten();
            eyes.iter().map(move |&eye| Line { at, eye }).filter(|line| self.is_clear(line)).chain(felt)
        });
        lines.take(ENOUGH).collect()
    }

    fn hits_face(&self, eye: DVec3, direction: DVec3, distance: f64) -> bool {
        self.stage.seen(eye, direction, 2.0 * distance).is_some_and(|hit| hit.what == Thing::Face(self.face))
    }

    /// Whether a thin beam from the eye lands on the face.
    fn is_clear(&self, line: &Line) -> bool {
        let (direction, distance) = (line.at - line.eye).normalize_and_length();
        let start = line.at + self.plane.normal * tolerance::ON_PLANE / 2.0;
        if direction.dot(self.plane.normal) > -0.02
            || self.stage.clear_from(start, -direction, distance) < distance
        {
            return false;
        }
        let (u, v) = direction.any_orthonormal_pair();
        [u, v * 0.866 - u * 0.5, v * -0.866 - u * 0.5]
            .into_iter()
            .all(|offset| self.hits_face(line.eye + offset * BEAM, direction, distance))
    }

    /// Higher for a view that is square on, and far enough off to take in a face of this size.
    fn plainness(&self, line: &Line, size: f64) -> f64 {
        let (direction, distance) = (line.eye - line.at).normalize_and_length();
        direction.dot(self.plane.normal) - 0.5 * (distance / (size * 1.5).clamp(96.0, 512.0)).ln().abs()
    }

    /// The eye, moved along its line if need be until the face fills a few pixels.
    fn close_enough(&self, line: &Line) -> Option<DVec3> {
        let eyes = std::iter::successors(Some(line.eye), |eye| Some(eye.midpoint(line.at)));
        eyes.take_while(|eye| eye.distance(line.at) >= 8.0).find(|&eye| {
            let camera = Camera::looking(eye, line.at);
            let pixels =
                (0..16).map(|i| (glam::DVec2::new(f64::from(i % 4), f64::from(i / 4)) - 1.5) * PIXEL);
            pixels.filter(|&pixel| self.hits_face(eye, camera.ray(pixel), eye.distance(line.at))).count() >= 8
        })
    }
}
