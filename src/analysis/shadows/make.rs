//! Makes the volume that casts a shadow of some brushes.
//!
//! Volumes that overlap darken twice, so the caster's outline is first cut into convex pieces that do
//! not. Each becomes a prism that starts just under the caster's lit faces, where the compiler drops
//! its lid, and ends beyond the furthest floor that it meets at any moment of the caster's motion.

use glam::DVec3;

use super::texels::{Texels, UNSEEN, leftover};
use crate::geometry::{Bounds, Placement, Plane, Winding, placement, tolerance};
use crate::problem::{Source, counted};
use crate::trace::Scenery;
use crate::world::{Moment, Shape, World};

/// How far inside the caster a volume starts, so that their faces do not fight.
const INSET: f64 = 0.25;
/// How far it goes on past the floor.
const OVERSHOOT: f64 = 8.0;
const LONGEST: f64 = 4096.0;

/// What the mapper asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Recipe {
    /// The way that the light travels, as the timeline starts.
    pub light: DVec3,
    /// The share of the light that the shadow takes away.
    pub darkness: f64,
    /// One is a hard edge.
    pub shells: usize,
    /// The width of a soft edge at the floor.
    pub softness: f64,
}

impl Recipe {
    pub const MOST_SHELLS: usize = 8;
}

impl Default for Recipe {
    fn default() -> Self {
        Self { light: DVec3::NEG_Z, darkness: 0.5, shells: 1, softness: 24.0 }
    }
}

pub struct Design {
    /// The sides of each, in the coordinates of the caster's model.
    pub brushes: Vec<Vec<Plane>>,
    pub texels: Texels,
    /// What the texels give, which may not be all that was asked for.
    pub darkness: f64,
    /// The worst error, in 255, along the line of sight that passes through the most brushes.
    pub leftover: u8,
    pub notes: Vec<String>,
}

impl Design {
    pub fn summary(&self) -> String {
        format!(
            "{} with texels {} and {}: {:.0}% dark, and at most {} in 255 is left where it cancels.",
            counted(self.brushes.len(), "brush"),
            self.texels.dark,
            self.texels.light,
            self.darkness * 100.0,
            self.leftover
        )
    }
}

/// A brush entity, or one brush, patch or model of the world.
pub struct Caster {
    pub model: usize,
    pub source: Source,
    parts: Vec<Part>,
}

/// Something convex, or taken to be.
#[derive(Clone)]
struct Part {
    corners: Vec<DVec3>,
    sides: Vec<Plane>,
}

impl Caster {
    /// The caster that `picked` is part of. `None` if nothing of that is opaque.
    pub fn of(world: &World, picked: Source) -> Option<Self> {
        let own = world.model_of(picked);
        let source = match picked {
            _ if own.entity > 0 => Source::Entity(own.entity),
            Source::Side(brush, _) => Source::Brush(brush),
            _ => picked,
        };
        let is_own = |part: Source| match source {
            Source::Entity(entity) => {
                own.entity > 0 || matches!(part, Source::Model { .. }) && part.entity() == Some(entity)
            }
            _ => part == source || part.brush().is_some() && part.brush() == source.brush(),
        };
        let brushes = world.brushes[own.brushes.clone()].iter().filter(|brush| {
            let hides = || brush.sides.iter().any(|side| world.material(side.shader).hides());
            brush.source.brush().is_some() && is_own(brush.source) && hides()
        });
        let brushes = brushes.map(|brush| Part {
            corners: brush.sides.iter().flat_map(|side| side.winding.iter().copied()).collect(),
            sides: brush.planes().collect(),
        });
        let curved = world.surfaces[own.surfaces.clone()].iter().filter(|surface| {
            !matches!(surface.shape, Shape::Planar(_))
                && surface.sources.first().is_some_and(|&first| is_own(first))
                && world.material(surface.shader).hides()
        });
        let curved = curved.map(|surface| Part {
            corners: surface.mesh.vertices.iter().map(|own| own.position).collect(),
            sides: Vec::new(),
        });
        let parts: Vec<Part> = brushes.chain(curved).collect();
        (!parts.is_empty()).then(|| Self { model: world.index_of(own), source, parts })
    }

    pub fn design(&self, world: &World, scenery: &Scenery, recipe: &Recipe) -> Design {
        let model = &world.models[self.model];
        let light = model
            .placement(Moment::default())
            .inverse()
            .transform_vector3(recipe.light.normalize_or(DVec3::NEG_Z));
        let shells = recipe.shells.clamp(1, Recipe::MOST_SHELLS);
        let softness = if shells > 1 { recipe.softness } else { 0.0 };
        let outlines = outlines(&self.parts, light);
        let (mut brushes, mut pieces, mut all_land) = (Vec::new(), Vec::new(), true);
        for (place, (part, outline)) in outlines.iter().enumerate() {
            let (ends, length, lands) = self.far_end(world, scenery, part, outline, light, softness);
            all_land &= lands;
            let earlier = outlines[..place].iter().map(|(_, earlier)| earlier);
            for piece in without(outline, earlier, light) {
                brushes.extend((0..shells).filter_map(|shell| {
                    let flare = softness * (shell as f64 / (shells - 1).max(1) as f64 - 0.5) / length;
                    let walls = walls(&piece, part, &outlines, light, flare);
                    solid(walls.chain(part.lid(light)).chain(ends.clone()).collect())
                }));
                pieces.push(piece);
            }
        }

        let texels = Texels::for_darkness(recipe.darkness, shells);
        let (darkness, mut notes) = (texels.darkness(shells), Vec::new());
        let turned = model
            .motion
            .moments(32)
            .into_iter()
            .map(|moment| model.placement(moment).transform_vector3(light));
        let swing = turned.map(|turned| turned.angle_between(recipe.light).to_degrees()).fold(0.0, f64::max);
        if swing > 1.0 {
            notes.push(format!(
                "A volume turns with its entity, so this shadow will swing by up to {swing:.0}°. Only light along the axis of turning keeps it still."
            ));
        }
        if recipe.darkness > darkness + 0.03 {
            notes.push(format!(
                "Each shell takes away at most half the light, so this is {:.0}% dark.",
                darkness * 100.0
            ));
        }
        if !all_land {
            notes.push("Some of the shadow falls on nothing.".into());
        }
        let leftover = leftover(&vec![texels; shells * most_in_line(&pieces, light)]);
        if leftover > UNSEEN {
            notes.push("That much shows as banding. Fewer shells or less darkness leave less.".into());
        }
        Design { brushes, texels, darkness, leftover, notes }
    }

    /// The planes that end a part's volume, how far its floor is, and whether all of it has one.
    fn far_end(
        &self,
        world: &World,
        scenery: &Scenery,
        part: &Part,
        outline: &Winding,
        light: DVec3,
        softness: f64,
    ) -> (Vec<Plane>, f64, bool) {
        let (depth, middle) = (part.depth(light), outline.center());
        let rim =
            outline.edges().flat_map(|(from, to)| [from, from.midpoint(to)]).map(|point| point - middle);
        let spread = rim.flat_map(|out| {
            [0.25, 0.5, 0.75, 0.99]
                .map(|share| out * share)
                .into_iter()
                .chain([out + out.normalize_or_zero() * softness])
        });
        let starts: Vec<DVec3> =
            spread.chain([DVec3::ZERO]).map(|offset| middle + offset + light * depth).collect();
        let model = &world.models[self.model];
        // Other movers get out of the way.
        let is_floor = |surface| {
            world.models[0].surfaces.contains(&surface)
                && world.material(world.surfaces[surface].shader).hides()
        };
        let (mut landings, mut all_land) = (Vec::new(), true);
        for moment in model.motion.moments(32) {
            let (placement, floors) = (model.placement(moment), scenery.at(world, moment));
            for &start in &starts {
                let (from, direction) =
                    (placement.transform_point3(start), placement.transform_vector3(light));
                let hit = floors.cast(from, direction, LONGEST, |hit| {
                    hit.from_front && hit.distance > 0.5 && is_floor(hit.what.surface)
                });
                match hit {
                    _ if world.cluster_at(from).is_none() && self.model > 0 => {}
                    Some(hit) => landings.push(start + light * hit.distance),
                    None => all_land = false,
                }
            }
        }
        if landings.is_empty() {
            landings.push(middle + light * (depth + LONGEST / 8.0));
        }
        let length =
            landings.iter().map(|landing| landing.dot(light) - depth).sum::<f64>() / landings.len() as f64;
        // A level end keeps a slanting volume out of the rooms below.
        let normals = [light].into_iter().chain((-0.999..-0.1).contains(&light.z).then_some(DVec3::NEG_Z));
        (
            normals.map(|normal| support(&landings, normal).pushed(OVERSHOOT)).collect(),
            length.max(1.0),
            all_land,
        )
    }
}

/// The plane with a normal that just has all of some points behind it.
fn support(points: &[DVec3], normal: DVec3) -> Plane {
    Plane { normal, dist: points.iter().map(|point| point.dot(normal)).fold(f64::MIN, f64::max) }
}

impl Part {
    /// How far along the light its middle is.
    fn depth(&self, light: DVec3) -> f64 {
        self.corners.iter().map(|corner| corner.dot(light)).sum::<f64>() / self.corners.len() as f64
    }

    /// As the light sees it, on the plane through the origin.
    fn outline(&self, light: DVec3) -> Winding {
        Winding::hull(self.corners.iter().map(|corner| corner.reject_from_normalized(light)), -light)
    }

    fn lit_sides(&self, light: DVec3) -> impl Iterator<Item = Plane> {
        let bounds =
            |side: &Plane| matches!(placement(&self.corners, side, tolerance::ON_PLANE), Placement::Back);
        self.sides.iter().copied().filter(move |side| side.normal.dot(light) < -0.2 && bounds(side))
    }

    /// The planes that start its volume.
    fn lid(&self, light: DVec3) -> impl Iterator<Item = Plane> {
        let across = if self.sides.is_empty() {
            Plane { normal: -light, dist: -self.depth(light) }
        } else {
            support(&self.corners, -light)
        };
        self.lit_sides(light).chain([across]).map(|plane| plane.pushed(-INSET))
    }
}

/// The largest first. Parts that are lit on one plane and are convex together become one.
fn outlines(parts: &[Part], light: DVec3) -> Vec<(Part, Winding)> {
    let mut outlines: Vec<(Part, Winding)> = Vec::new();
    for part in parts {
        let mut own = (part.clone(), part.outline(light));
        while let Some((other, both)) =
            outlines.iter().enumerate().find_map(|(place, other)| Some((place, joined(&own, other, light)?)))
        {
            outlines.swap_remove(other);
            own = both;
        }
        outlines.extend((own.1.len() >= 3).then_some(own));
    }
    outlines.sort_by(|a, b| b.1.area().total_cmp(&a.1.area()));
    outlines
}

fn joined(
    (a, first): &(Part, Winding),
    (b, second): &(Part, Winding),
    light: DVec3,
) -> Option<(Part, Winding)> {
    let touch = first.len() >= 3 && first.bounds().grown(1.0).overlaps(&second.bounds());
    if !touch || !a.lit_sides(light).any(|side| b.sides.contains(&side)) {
        return None;
    }
    let both =
        Part { corners: [&a.corners[..], &b.corners].concat(), sides: [&a.sides[..], &b.sides].concat() };
    let covered =
        second.area() + without(first, [second].into_iter(), light).iter().map(Winding::area).sum::<f64>();
    let outline = both.outline(light);
    (outline.area() <= covered * 1.01).then_some((both, outline))
}

/// The convex pieces of an outline that no other covers.
fn without<'a>(outline: &Winding, others: impl Iterator<Item = &'a Winding>, light: DVec3) -> Vec<Winding> {
    let mut pieces = vec![outline.clone()];
    for other in others {
        for piece in std::mem::take(&mut pieces) {
            piece.leave(other.edge_planes(-light), &mut pieces);
        }
    }
    pieces.retain(|piece| piece.width(-light) > 2.0 * INSET);
    Winding::merge(pieces, -light)
}

/// The most pieces that a line through the middles of two of them crosses.
fn most_in_line(pieces: &[Winding], light: DVec3) -> usize {
    let middles = || pieces.iter().take(32).map(Winding::center);
    let lines = middles().flat_map(|a| middles().filter_map(move |b| Plane::facing((b - a).cross(light), a)));
    let crosses =
        |piece: &Winding, line: &Plane| placement(piece, line, tolerance::ON_PLANE) == Placement::Across;
    lines.map(|line| pieces.iter().filter(|piece| crosses(piece, &line)).count()).fold(1, usize::max)
}

/// The sides of a piece's prism. Those on the shadow's edge lean out by `flare` for each unit of length.
fn walls(
    piece: &Winding,
    part: &Part,
    outlines: &[(Part, Winding)],
    light: DVec3,
    flare: f64,
) -> impl Iterator<Item = Plane> {
    piece.edges().zip(piece.edge_planes(-light)).map(move |((from, to), wall)| {
        let beyond = from.midpoint(to) + wall.normal * INSET;
        let covers = |(_, outline): &(Part, Winding)| {
            outline.edge_planes(-light).all(|edge| edge.distance(beyond) < 0.0)
        };
        let normal = (wall.normal - light * flare).normalize();
        // It turns about the edge that keeps it inside the caster, whose sides would be shaded otherwise.
        let pivots = part.corners.iter().filter(|&&corner| wall.distance(corner).abs() < tolerance::ON_PLANE);
        let dist = pivots.map(|corner| corner.dot(normal)).reduce(f64::min);
        dist.filter(|_| !outlines.iter().any(covers))
            .map_or(wall, |dist| Plane { normal, dist }.pushed(-INSET))
    })
}

/// Those of some planes that are sides of the solid behind them all, if there is one.
fn solid(mut planes: Vec<Plane>) -> Option<Vec<Plane>> {
    let mut known: Vec<Plane> = Vec::new();
    planes.retain(|plane| {
        !known.iter().any(|other| other.nearly_equals(plane)) && {
            known.push(*plane);
            true
        }
    });
    let is_side = |plane: &Plane| {
        let side = Winding::bounded(plane, planes.iter().copied(), tolerance::ROUNDING);
        side.is_some_and(|side| !side.is_tiny() && Bounds::WORLD.encloses(&side.bounds()))
    };
    let sides: Vec<Plane> = planes.iter().copied().filter(is_side).collect();
    (sides.len() >= 4).then_some(sides)
}
