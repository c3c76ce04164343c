//! Turns the planes that an editor saved into solids, and says why when they make none.

use glam::DVec3;

use crate::assets::{BspInput, Material};
use crate::formats::map::{ShaderId, Side};
use crate::game::Parms;
use crate::geometry::{Bounds, Plane, PlaneSet, WORLD_EXTENT, Winding, tolerance};
use crate::problem::{BrushId, Code, Problem, Source};
use crate::world::{Brush, BrushSide};

/// The fewest sides that can enclose a volume.
const MIN_SIDES: usize = 4;

/// A brush whose planes are known and whose corners are not.
pub struct BrushPlanes<'a> {
    id: BrushId,
    sides: &'a [Side],
    planes: Vec<SidePlane>,
}

#[derive(Clone, Copy)]
struct SidePlane {
    /// The side's number in the file.
    number: u16,
    plane: Plane,
}

fn bad_brush(source: Source, sides: &[Side], message: String) -> Problem {
    let near = sides.first().map(|side| side.points[0].clamp(Bounds::WORLD.min, Bounds::WORLD.max));
    Problem { at: near, ..Problem::warning(Code::BadBrush, message).blame(source) }
}

impl<'a> BrushPlanes<'a> {
    /// Must be called in file order, since two nearly equal planes both become the first of them.
    pub fn new(
        id: BrushId,
        sides: &'a [Side],
        shared: &mut PlaneSet,
        problems: &mut Vec<Problem>,
    ) -> Option<Self> {
        let mut planes: Vec<SidePlane> = Vec::with_capacity(sides.len());
        for (number, side) in (0..).zip(sides) {
            let source = Source::Side(id, number);
            let Some(plane) = Plane::through(side.points) else {
                let message = format!("The three points of {source} are in a line, so it is left out");
                problems.push(bad_brush(source, sides, message).fix("Rebuild the brush in the editor."));
                continue;
            };
            let plane = shared.share(plane, &side.points);
            if planes.iter().any(|other| other.plane == plane.flipped()) {
                let message = format!("There is no thickness to {id}, so it is left out");
                problems.push(bad_brush(source, sides, message).fix("Delete it."));
                return None;
            }
            if planes.iter().any(|other| other.plane == plane) {
                let message = format!("Another side has the same plane as {source}, so it is left out");
                let fix = "Delete this line, or run the editor's brush clean-up.";
                problems.push(bad_brush(source, sides, message).fix(fix));
            } else {
                planes.push(SidePlane { number, plane });
            }
        }
        Some(Self { id, sides, planes })
    }

    pub fn build(mut self, input: &BspInput) -> Result<Brush, Box<Problem>> {
        let id = self.id;
        let source = Source::Brush(id);
        let shaders = self.planes.iter().map(|side| self.shader_of(side.number));
        let contents = contents_shader(input, shaders.clone());
        let parms = shaders.map(|shader| input.material(shader).shader.parms).collect();

        axial_sides_first(&mut self.planes);
        let sides: Vec<BrushSide> = self.planes.iter().filter_map(|&side| self.build_side(side)).collect();
        let bounds: Bounds = sides.iter().map(|side| side.winding.bounds()).collect();

        let is_closed = sides.len() >= MIN_SIDES && Bounds::WORLD.encloses(&bounds);
        if is_closed && let Some(contents) = contents {
            let flagged_detail = self.sides.iter().any(|side| side.detail);
            return Ok(Brush { source, sides, bounds, contents, parms, flagged_detail });
        }
        let message = if sides.is_empty() {
            format!("The sides of {id} enclose nothing, so it is left out")
        } else {
            format!("The sides of {id} do not close within ±{WORLD_EXTENT} units, so it is left out")
        };
        Err(bad_brush(source, self.sides, message).fix("Delete it, or rebuild it in the editor.").into())
    }

    fn shader_of(&self, number: u16) -> ShaderId {
        self.sides[usize::from(number)].shader
    }

    /// `None` if the other sides clip all of this side away.
    fn build_side(&self, SidePlane { number, plane }: SidePlane) -> Option<BrushSide> {
        let others = self.planes.iter().filter(|other| other.number != number).map(|other| other.plane);
        let winding = Winding::bounded(&plane, others, tolerance::ROUNDING)?.welded(tolerance::ON_PLANE);
        Some(BrushSide {
            source: Source::Side(self.id, number),
            plane,
            shader: self.shader_of(number),
            winding,
        })
    }
}

/// The game has one kind of contents for a brush, however many shaders its sides have.
fn contents_shader(input: &BspInput, shaders: impl Iterator<Item = ShaderId>) -> Option<ShaderId> {
    let rank = |material: &Material| {
        let in_order_of_precedence = [
            material.is(Parms::LIQUID),
            material.is(Parms::FOG),
            material.is(Parms::PLAYER_CLIP),
            !material.is(Parms::SOLID),
        ];
        in_order_of_precedence.iter().take_while(|&&applies| !applies).count()
    };
    shaders.min_by_key(|&shader| rank(input.material(shader)))
}

/// Orders sides as q3map2 does when it swaps the bounding box into the first six places. Ties
/// between splitting planes go to the earlier side, so the order shapes the tree.
fn axial_sides_first(planes: &mut Vec<SidePlane>) {
    let mut places: smallvec::SmallVec<[_; 16]> = planes.drain(..).map(Some).collect();
    for (place, wall) in Bounds::WORLD.planes().into_iter().enumerate() {
        let found = places.iter().position(|side| side.is_some_and(|side| side.plane.normal == wall.normal));
        let found = found.unwrap_or_else(|| {
            places.push(None);
            places.len() - 1
        });
        places.swap(place, found);
    }
    planes.extend(places.into_iter().flatten());
}

/// A thin detail brush behind one triangle of a model, for players to collide with.
pub fn clip_brush(corners: [DVec3; 3], shader: ShaderId, parms: Parms, source: Source) -> Option<Brush> {
    /// The brush's thickness, in world units.
    const DEPTH: f64 = 2.0;
    let front = Plane::through(corners)?;
    let triangle = Winding::from_iter(corners);
    if triangle.is_tiny() || triangle.area() < tolerance::ON_PLANE {
        return None;
    }
    let planes = [front, front.flipped().pushed(DEPTH)].into_iter().chain(triangle.edge_planes(front.normal));
    Some(Brush {
        parms: parms - Parms::STRUCTURAL,
        flagged_detail: true,
        ..brush_from_planes(planes.collect(), shader, source)?
    })
}

/// A structural brush behind a polygon, reaching a little way into the walls around it.
pub fn plug(plane: &Plane, winding: &Winding, caulk: ShaderId) -> Option<Brush> {
    /// How far the brush reaches into the walls, in world units.
    const OVERLAP: f64 = 0.5;
    // The box keeps a sharp corner from growing into a spike.
    let around = winding.edge_planes(plane.normal).chain(winding.bounds().grown(2.0 * OVERLAP).planes());
    let planes = [*plane, plane.flipped().pushed(2.0 * OVERLAP)]
        .into_iter()
        .chain(around.map(|wall| wall.pushed(OVERLAP)));
    brush_from_planes(planes.collect(), caulk, Source::Plug)
}

fn brush_from_planes(planes: Vec<Plane>, shader: ShaderId, source: Source) -> Option<Brush> {
    let side = |plane: &Plane| {
        let winding = Winding::bounded(plane, planes.iter().copied(), tolerance::ROUNDING)?;
        Some(BrushSide { source, plane: *plane, shader, winding })
    };
    let sides: Vec<BrushSide> = planes.iter().filter_map(side).collect();
    let bounds = sides.iter().map(|side| side.winding.bounds()).collect();
    (sides.len() >= MIN_SIDES).then_some(Brush {
        source,
        sides,
        bounds,
        contents: shader,
        parms: Parms::SOLID,
        flagged_detail: false,
    })
}
