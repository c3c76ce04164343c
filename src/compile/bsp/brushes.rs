//! Turns the planes that an editor saved into solids, and says why when they make none.

use glam::DVec3;

use crate::assets::{BspInput, Material};
use crate::formats::map::{ShaderId, Side};
use crate::game::Parms;
use crate::geometry::{Bounds, Plane, PlaneSet, WORLD_EXTENT, Winding, tolerance};
use crate::problem::{BrushId, Code, Problem, Source};
use crate::world::{Brush, BrushSide};

/// A brush whose planes are known and whose corners are not.
pub struct Outline<'a> {
    id: BrushId,
    sides: &'a [Side],
    /// With each side's number in the file.
    planes: Vec<(u16, Plane)>,
}

fn bad(source: Source, sides: &[Side], message: String) -> Problem {
    let near = sides.first().map(|side| side.points[0].clamp(Bounds::WORLD.min, Bounds::WORLD.max));
    Problem { at: near, ..Problem::warning(Code::BadBrush, message).blame(source) }
}

impl<'a> Outline<'a> {
    /// Runs in file order, since the first of two nearly equal planes is the one that both get.
    pub fn new(
        id: BrushId,
        sides: &'a [Side],
        shared: &mut PlaneSet,
        problems: &mut Vec<Problem>,
    ) -> Option<Self> {
        let mut planes: Vec<(u16, Plane)> = Vec::with_capacity(sides.len());
        for (number, side) in (0..).zip(sides) {
            let source = Source::Side(id, number);
            let Some(plane) = Plane::through(side.points).map(|plane| shared.share(plane, &side.points))
            else {
                let problem = bad(
                    source,
                    sides,
                    format!("The three points of {source} are in a line, so it is left out"),
                );
                problems.push(problem.fix("Rebuild the brush in the editor."));
                continue;
            };
            if planes.iter().any(|(_, other)| *other == plane.flipped()) {
                problems.push(
                    bad(source, sides, format!("There is no thickness to {id}, so it is left out"))
                        .fix("Delete it."),
                );
                return None;
            }
            if planes.iter().any(|(_, other)| *other == plane) {
                let problem = bad(
                    source,
                    sides,
                    format!("Another side has the same plane as {source}, so it is left out"),
                );
                problems.push(problem.fix("Delete this line, or run the editor's brush clean-up."));
            } else {
                planes.push((number, plane));
            }
        }
        Some(Self { id, sides, planes })
    }

    pub fn build(mut self, input: &BspInput) -> Result<Brush, Box<Problem>> {
        let id = self.id;
        let side = |number: u16| &self.sides[usize::from(number)];
        let shaders = self.planes.iter().map(|&(number, _)| side(number).shader);
        let contents = contents_shader(input, shaders.clone());
        let parms = shaders.map(|shader| input.material(shader).shader.parms).collect();

        axial_sides_first(&mut self.planes);
        let sides = self.planes.iter().filter_map(|&(number, plane)| {
            let others = self.planes.iter().filter(|other| other.0 != number).map(|other| other.1);
            let winding = Winding::bounded(&plane, others, tolerance::ROUNDING)?.welded(tolerance::ON_PLANE);
            Some(BrushSide { source: Source::Side(id, number), plane, shader: side(number).shader, winding })
        });
        let sides: Vec<BrushSide> = sides.collect();
        let bounds: Bounds = sides.iter().map(|side| side.winding.bounds()).collect();

        let fault = match contents {
            Some(contents) if sides.len() >= 4 && Bounds::WORLD.encloses(&bounds) => {
                let flagged_detail = self.sides.iter().any(|side| side.detail);
                return Ok(Brush {
                    source: Source::Brush(id),
                    sides,
                    bounds,
                    contents,
                    parms,
                    flagged_detail,
                });
            }
            _ if sides.is_empty() => format!("The sides of {id} enclose nothing, so it is left out"),
            _ => format!("The sides of {id} do not close within ±{WORLD_EXTENT} units, so it is left out"),
        };
        Err(bad(Source::Brush(id), self.sides, fault).fix("Delete it, or rebuild it in the editor.").into())
    }
}

/// The game has one kind of contents for a brush, however many shaders its sides have.
fn contents_shader(input: &BspInput, shaders: impl Iterator<Item = ShaderId>) -> Option<ShaderId> {
    let rank = |material: &Material| {
        let clips = material.is(Parms::PLAYER_CLIP);
        [material.is(Parms::LIQUID), material.is(Parms::FOG), clips, !material.is(Parms::SOLID), true]
            .iter()
            .position(|&is| is)
    };
    shaders.min_by_key(|&shader| rank(input.material(shader)))
}

/// Orders sides as q3map2 does when it swaps the bounding box into the first six places. Ties
/// between splitting planes go to the earlier side, so the order shapes the tree.
fn axial_sides_first(planes: &mut Vec<(u16, Plane)>) {
    let mut places: smallvec::SmallVec<[_; 16]> = planes.drain(..).map(Some).collect();
    for (place, wall) in Bounds::WORLD.planes().into_iter().enumerate() {
        let found = places.iter().position(|side| side.is_some_and(|(_, plane)| plane.normal == wall.normal));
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
    const DEPTH: f64 = 2.0;
    let (front, triangle) = (Plane::through(corners)?, Winding::from_iter(corners));
    if triangle.is_tiny() || triangle.area() < tolerance::ON_PLANE {
        return None;
    }
    let planes = [front, front.flipped().pushed(DEPTH)].into_iter().chain(triangle.edge_planes(front.normal));
    Some(Brush {
        parms: parms - Parms::STRUCTURAL,
        flagged_detail: true,
        ..made_up(planes.collect(), shader, source)?
    })
}

/// A structural brush behind a polygon, reaching a little way into the walls around it.
pub fn plug(plane: &Plane, winding: &Winding, caulk: ShaderId) -> Option<Brush> {
    const OVERLAP: f64 = 0.5;
    // The box keeps a sharp corner from growing into a spike.
    let around = winding.edge_planes(plane.normal).chain(winding.bounds().grown(2.0 * OVERLAP).planes());
    let planes = [*plane, plane.flipped().pushed(2.0 * OVERLAP)]
        .into_iter()
        .chain(around.map(|wall| wall.pushed(OVERLAP)));
    made_up(planes.collect(), caulk, Source::Plug)
}

fn made_up(planes: Vec<Plane>, shader: ShaderId, source: Source) -> Option<Brush> {
    let side = |plane: &Plane| {
        let winding = Winding::bounded(plane, planes.iter().copied(), tolerance::ROUNDING)?;
        Some(BrushSide { source, plane: *plane, shader, winding })
    };
    let sides: Vec<BrushSide> = planes.iter().filter_map(side).collect();
    let bounds = sides.iter().map(|side| side.winding.bounds()).collect();
    (sides.len() >= 4).then_some(Brush {
        source,
        sides,
        bounds,
        contents: shader,
        parms: Parms::SOLID,
        flagged_detail: false,
    })
}
