//! Finds sight lines to one face.

use glam::{DVec2, DVec3};

use super::occluders::{Occluder, Occluders};
use super::search::Search;
use crate::analysis::reach::Reach;
use crate::geometry::{Plane, Split, Winding, tolerance};
use crate::scene::Camera;

/// A piece longer than this, in units, is halved before it is sampled.
const MAX_SAMPLED_SIZE: f64 = 384.0;
/// A piece that is only partly seen is halved again, down to this many units.
const MIN_HALVED_SIZE: f64 = 12.0;
const MAX_HALVINGS: u32 = 5;
/// An edge must be longer than this, in units, to get a sample.
const MIN_SAMPLED_EDGE: f64 = 4.0;
/// A sample at an edge is this many units in, so that it falls on a one-unit sliver along the edge.
const EDGE_INSET: f64 = 0.45;

/// The usual multiplier of one-line hashes. It makes an arbitrary angle of a point's coordinates.
const ANGLE_HASH: f64 = 12.9898;
/// Far from a face, a probe ray's step is its length so far divided by this.
const PROBE_STEP_DIVISOR: f64 = 16.0;
/// How many more eyes a probe ray passes after its first, to find one that shows more of the face.
const MAX_FURTHER_EYES: usize = 7;

/// How many of the points that spectators see are tried for players, and how many players' lines are enough.
const MAX_PLAYER_POINTS: usize = 12;
const MAX_PLAYER_LINES: usize = 6;

/// Half the width of a sight line, in units. A narrower crack is rounding, and does not show.
const BEAM_RADIUS: f64 = 0.2;
const SIN_120_DEGREES: f64 = 0.866;
/// A line that meets a face at a smaller sine than this, about one degree, only grazes it.
const MIN_SINE: f64 = 0.02;

/// A face is best seen from this many times its size, within these limits in units.
const BEST_DISTANCE_PER_SIZE: f64 = 1.5;
const MIN_BEST_DISTANCE: f64 = 96.0;
const MAX_BEST_DISTANCE: f64 = 512.0;
/// How much the distance counts in a view's score, beside how square on the view is.
const DISTANCE_WEIGHT: f64 = 0.5;

/// The angle of a pixel in the middle of a picture 640 wide, in radians.
const PIXEL_ANGLE: f64 = 2.0 / 640.0;
/// A face is noticed if it fills half of a square of pixels this wide.
const PIXELS_ACROSS: usize = 4;
/// An eye is moved no nearer to a face than this many units.
const MIN_EYE_DISTANCE: f64 = 8.0;

/// A point on a face, and an eye that sees it.
#[derive(Clone, Copy)]
pub struct SightLine {
    pub at: DVec3,
    pub eye: DVec3,
}

/// The pieces of a face that anyone sees, and the lines along which they are seen.
#[derive(Default)]
pub struct VisibleParts {
    pub pieces: Vec<Winding>,
    pub lines: Vec<SightLine>,
}

pub struct FaceSearch<'a> {
    pub shared: &'a Search<'a>,
    pub occluders: &'a Occluders<'a>,
    /// The index of the face among those of `occluders`.
    pub face: u32,
    pub plane: Plane,
}

impl FaceSearch<'_> {
    /// Adds what anyone sees of a piece to `visible`. The piece has been halved `depth` times.
    pub fn sample(&self, piece: Winding, depth: u32, visible: &mut VisibleParts) {
        let bounds = piece.bounds();
        let axis = bounds.size().max_position();
        let can_halve = |min_size: f64| depth < MAX_HALVINGS && bounds.size()[axis] > min_size;
        let is_sampled = !can_halve(MAX_SAMPLED_SIZE);
        if is_sampled {
            let points = self.sample_points(&piece);
            let seen = self.add_lines_to(&points, &mut visible.lines);
            if seen == 0 {
                return;
            }
            if seen == points.len() || !can_halve(MIN_HALVED_SIZE) {
                visible.pieces.push(piece);
                return;
            }
        }
        let pieces_before = visible.pieces.len();
        if let Split::Across { front, back } =
            piece.split(&Plane::axial(axis, bounds.center()[axis]), tolerance::ON_PLANE)
        {
            self.sample(front, depth + 1, visible);
            self.sample(back, depth + 1, visible);
        }
        // Some of the piece was seen, though the samples of its halves missed that part.
        if is_sampled && visible.pieces.len() == pieces_before {
            visible.pieces.push(piece);
        }
    }

    /// The middle of a piece, and then a point just inside each edge.
    fn sample_points(&self, piece: &Winding) -> Vec<DVec3> {
        let center = piece.center();
        let mut points = vec![center];
        for (from, to) in piece.edges().filter(|(from, to)| from.distance(*to) > MIN_SAMPLED_EDGE) {
            if let Some(inward) = (to - from).cross(self.plane.normal).try_normalize() {
                let middle = from.midpoint(to);
                points.push(middle + inward * EDGE_INSET.min((center - middle).dot(inward)));
            }
        }
        points
    }

    /// Adds a line to each point that can be seen, and counts those points.
    fn add_lines_to(&self, points: &[DVec3], lines: &mut Vec<SightLine>) -> usize {
        let lines_before = lines.len();
        for (index, &point) in points.iter().enumerate() {
            // An eye that saw a point beside this one is the best guess.
            let previous_eye = lines.last().map(|line| line.eye);
            let spawn_eyes = if index == 0 { &self.shared.spawn_eyes[..] } else { &[] };
            let found = previous_eye
                .and_then(|eye| self.clear_line(point, eye))
                .or_else(|| self.probe(point, &self.shared.spectators))
                .or_else(|| spawn_eyes.iter().find_map(|&eye| self.clear_line(point, eye)));
            if let Some(line) = found {
                lines.push(line);
            }
        }
        lines.len() - lines_before
    }

    /// Sends rays out from a point until one passes a place where an eye can be.
    fn probe(&self, point: DVec3, reach: &Reach) -> Option<SightLine> {
        let normal = self.plane.normal;
        let start = point + normal * tolerance::ON_PLANE / 2.0;
        let (u, v) = normal.any_orthonormal_pair();
        // Each point turns the pattern by a different angle, so that together they leave no direction out.
        let turn = DVec2::from_angle(point.element_sum() * ANGLE_HASH);
        let next_distance =
            |distance: &f64| Some(distance + reach.spacing().max(distance / PROBE_STEP_DIVISOR));
        self.shared.probe_directions.iter().find_map(|local| {
            let across = turn.rotate(local.truncate());
            let direction = u * across.x + v * across.y + normal * local.z;
            let clear = self.occluders.clear_distance(start, direction, self.shared.max_distance);
            let mut eyes = std::iter::successors(Some(reach.spacing()), next_distance)
                .take_while(|&distance| distance < clear)
                .filter_map(|distance| reach.eye_near(start + direction * distance));
            // The first eye is right in front of the face, and an eye further off shows more.
            let first = eyes.next()?;
            let further = eyes.take(MAX_FURTHER_EYES).last();
            further.and_then(|eye| self.clear_line(point, eye)).or_else(|| self.clear_line(point, first))
        })
    }

    /// Lines from players' eyes to the points that spectators see.
    pub fn player_lines(&self, seen: &[SightLine]) -> Vec<SightLine> {
        let Some(first) = seen.first() else { return Vec::new() };
        let eyes = self.shared.player_eyes_facing(&self.plane, first.at);
        if eyes.is_empty() {
            return Vec::new();
        }
        let mut lines = Vec::new();
        for &SightLine { at, .. } in seen.iter().step_by(seen.len().div_ceil(MAX_PLAYER_POINTS)) {
            let missing = MAX_PLAYER_LINES - lines.len();
            lines.extend(eyes.iter().filter_map(|&eye| self.clear_line(at, eye)).take(missing));
            if lines.len() < MAX_PLAYER_LINES
                && let Some(line) = self.probe(at, &self.shared.players)
            {
                lines.push(line);
            }
        }
        lines
    }

    fn hits_face(&self, eye: DVec3, direction: DVec3, distance: f64) -> bool {
        let hit = self.occluders.first_seen(eye, direction, 2.0 * distance);
        hit.is_some_and(|hit| hit.what == Occluder::Face(self.face))
    }

    /// The line from an eye to a point, if a thin beam along it lands on the face.
    fn clear_line(&self, at: DVec3, eye: DVec3) -> Option<SightLine> {
        let (direction, distance) = (at - eye).normalize_and_length();
        let start = at + self.plane.normal * tolerance::ON_PLANE / 2.0;
        if direction.dot(self.plane.normal) > -MIN_SINE
            || self.occluders.clear_distance(start, -direction, distance) < distance
        {
            return None;
        }
        // The beam is three rays, a third of a turn apart.
        let (u, v) = direction.any_orthonormal_pair();
        let offsets = [u, v * SIN_120_DEGREES - u * 0.5, v * -SIN_120_DEGREES - u * 0.5];
        let lands =
            offsets.into_iter().all(|offset| self.hits_face(eye + offset * BEAM_RADIUS, direction, distance));
        lands.then_some(SightLine { at, eye })
    }

    /// Higher for a view that is square on, and far enough off to take in a face of this size.
    pub fn view_score(&self, line: &SightLine, size: f64) -> f64 {
        let (direction, distance) = (line.eye - line.at).normalize_and_length();
        let best_distance = (size * BEST_DISTANCE_PER_SIZE).clamp(MIN_BEST_DISTANCE, MAX_BEST_DISTANCE);
        direction.dot(self.plane.normal) - DISTANCE_WEIGHT * (distance / best_distance).ln().abs()
    }

    /// The line, with its eye moved along it if need be until the face fills a few pixels.
    pub fn moved_close_enough(&self, line: &SightLine) -> Option<SightLine> {
        let at = line.at;
        std::iter::successors(Some(line.eye), |eye| Some(eye.midpoint(at)))
            .take_while(|eye| eye.distance(at) >= MIN_EYE_DISTANCE)
            .map(|eye| SightLine { at, eye })
            .find(|line| self.is_noticed(line))
    }

    fn is_noticed(&self, &SightLine { at, eye }: &SightLine) -> bool {
        let camera = Camera::looking(eye, at);
        let pixels = PIXELS_ACROSS * PIXELS_ACROSS;
        let middle = (PIXELS_ACROSS - 1) as f64 / 2.0;
        let filled = (0..pixels).filter(|index| {
            let pixel = DVec2::new((index % PIXELS_ACROSS) as f64, (index / PIXELS_ACROSS) as f64);
            self.hits_face(eye, camera.ray((pixel - middle) * PIXEL_ANGLE), eye.distance(at))
        });
        filled.count() >= pixels / 2
    }
}
