//! The convex pieces of a caster's outline, and the planes of the prism that each piece becomes.

use glam::DVec3;

use crate::geometry::{Bounds, Placement, Plane, Winding, placement, tolerance};

/// How many units inside the caster a volume starts, so that their faces do not fight.
const INSET: f64 = 0.25;
/// A side is lit if the cosine between its normal and the way to the light is over this.
const MIN_LIT_COSINE: f64 = 0.2;
/// Two outlines are joined if they are within this many units, and their hull is at most this many times their area.
const MAX_JOIN_DISTANCE: f64 = 1.0;
const MAX_HULL_RATIO: f64 = 1.01;
/// Lines are tried through the middles of this many pieces.
const MAX_LINE_ENDS: usize = 32;
const MIN_BRUSH_SIDES: usize = 4;

/// A part of a caster that is convex, or is taken to be.
#[derive(Clone)]
pub struct ConvexPart {
    pub corners: Vec<DVec3>,
    /// A patch or a model has none.
    pub sides: Vec<Plane>,
}

/// A part, and its outline as the light sees it, on the plane through the origin.
pub struct Silhouette {
    pub part: ConvexPart,
    pub outline: Winding,
}

/// The plane with a normal that just has all of some points behind it.
pub fn support(points: &[DVec3], normal: DVec3) -> Plane {
    Plane { normal, dist: points.iter().map(|point| point.dot(normal)).fold(f64::MIN, f64::max) }
}

impl ConvexPart {
    /// How far along the light the part's middle is.
    pub fn depth(&self, light: DVec3) -> f64 {
        self.corners.iter().map(|corner| corner.dot(light)).sum::<f64>() / self.corners.len() as f64
    }

    /// A joined part lists sides that cut through it, and those are left out.
    fn lit_sides(&self, light: DVec3) -> impl Iterator<Item = Plane> {
        let is_outer = |side: &Plane| placement(&self.corners, side, tolerance::ON_PLANE) == Placement::Back;
        self.sides
            .iter()
            .copied()
            .filter(move |side| side.normal.dot(light) < -MIN_LIT_COSINE && is_outer(side))
    }

    /// The planes that start the part's volume.
    pub fn near_planes(&self, light: DVec3) -> impl Iterator<Item = Plane> {
        let across = if self.sides.is_empty() {
            Plane { normal: -light, dist: -self.depth(light) }
        } else {
            support(&self.corners, -light)
        };
        self.lit_sides(light).chain([across]).map(|plane| plane.pushed(-INSET))
    }
}

impl Silhouette {
    fn new(part: ConvexPart, light: DVec3) -> Self {
        let outline =
            Winding::hull(part.corners.iter().map(|corner| corner.reject_from_normalized(light)), -light);
        Self { part, outline }
    }

    fn is_polygon(&self) -> bool {
        self.outline.len() >= 3
    }

    /// Both as one, if they are lit on one plane and are convex together.
    fn joined(&self, other: &Self, light: DVec3) -> Option<Self> {
        let touch = self.is_polygon()
            && self.outline.bounds().grown(MAX_JOIN_DISTANCE).overlaps(&other.outline.bounds());
        if !touch || !self.part.lit_sides(light).any(|side| other.part.sides.contains(&side)) {
            return None;
        }
        let corners = [&self.part.corners[..], &other.part.corners].concat();
        let sides = [&self.part.sides[..], &other.part.sides].concat();
        let both = Self::new(ConvexPart { corners, sides }, light);
        let only_here = self.pieces_outside(std::slice::from_ref(other), light);
        let covered = other.outline.area() + only_here.iter().map(Winding::area).sum::<f64>();
        (both.outline.area() <= covered * MAX_HULL_RATIO).then_some(both)
    }

    /// The convex pieces of the outline that no other outline covers.
    pub fn pieces_outside(&self, others: &[Self], light: DVec3) -> Vec<Winding> {
        let mut pieces = vec![self.outline.clone()];
        for other in others {
            for piece in std::mem::take(&mut pieces) {
                piece.leave(other.outline.edge_planes(-light), &mut pieces);
            }
        }
        pieces.retain(|piece| piece.width(-light) > 2.0 * INSET);
        Winding::merge(pieces, -light)
    }

    fn covers(&self, point: DVec3, light: DVec3) -> bool {
        self.outline.edge_planes(-light).all(|edge| edge.distance(point) < 0.0)
    }
}

/// The silhouettes of some parts, joined where they can be, the largest first.
pub fn silhouettes(parts: &[ConvexPart], light: DVec3) -> Vec<Silhouette> {
    let mut silhouettes: Vec<Silhouette> = Vec::new();
    for part in parts {
        let mut growing = Silhouette::new(part.clone(), light);
        while let Some((index, both)) = silhouettes
            .iter()
            .enumerate()
            .find_map(|(index, other)| Some((index, growing.joined(other, light)?)))
        {
            silhouettes.swap_remove(index);
            growing = both;
        }
        if growing.is_polygon() {
            silhouettes.push(growing);
        }
    }
    silhouettes.sort_by(|a, b| b.outline.area().total_cmp(&a.outline.area()));
    silhouettes
}

/// The most pieces that a line through the middles of two of them crosses.
pub fn max_pieces_in_line(pieces: &[Winding], light: DVec3) -> usize {
    let middles = || pieces.iter().take(MAX_LINE_ENDS).map(Winding::center);
    let lines = middles().flat_map(|a| middles().filter_map(move |b| Plane::facing((b - a).cross(light), a)));
    let crosses =
        |piece: &Winding, line: &Plane| placement(piece, line, tolerance::ON_PLANE) == Placement::Across;
    lines.map(|line| pieces.iter().filter(|piece| crosses(piece, &line)).count()).fold(1, usize::max)
}

/// The sides of a piece's prism. Those on the shadow's edge lean out by `flare` for each unit of length.
pub fn walls(
    piece: &Winding,
    part: &ConvexPart,
    silhouettes: &[Silhouette],
    light: DVec3,
    flare: f64,
) -> impl Iterator<Item = Plane> {
    piece.edges().zip(piece.edge_planes(-light)).map(move |((from, to), wall)| {
        let beyond = from.midpoint(to) + wall.normal * INSET;
        if silhouettes.iter().any(|silhouette| silhouette.covers(beyond, light)) {
            return wall;
        }
        let normal = (wall.normal - light * flare).normalize();
        // The wall turns about the edge that keeps it inside the caster, whose sides would be shaded otherwise.
        let pivots = part.corners.iter().filter(|&&corner| wall.distance(corner).abs() < tolerance::ON_PLANE);
        match pivots.map(|corner| corner.dot(normal)).reduce(f64::min) {
            Some(dist) => Plane { normal, dist }.pushed(-INSET),
            None => wall,
        }
    })
}

/// Those of some planes that are sides of the solid behind them all, if there is such a solid.
pub fn brush_sides(planes: impl Iterator<Item = Plane>) -> Option<Vec<Plane>> {
    let mut distinct: Vec<Plane> = Vec::new();
    for plane in planes {
        if !distinct.iter().any(|other| other.nearly_equals(&plane)) {
            distinct.push(plane);
        }
    }
    let is_side = |plane: &Plane| {
        let side = Winding::bounded(plane, distinct.iter().copied(), tolerance::ROUNDING);
        side.is_some_and(|side| !side.is_tiny() && Bounds::WORLD.encloses(&side.bounds()))
    };
    let sides: Vec<Plane> = distinct.iter().copied().filter(is_side).collect();
    (sides.len() >= MIN_BRUSH_SIDES).then_some(sides)
}
