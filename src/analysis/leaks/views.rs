//! How a leak is shown: where its path ends, and where one stands to see it.

use glam::DVec3;

use super::cells::Cells;
use crate::geometry::{Bounds, SIX_WAYS, Winding, spread_over_sphere, tolerance};

impl Cells<'_> {
    /// Ends a way out at the first corner from which the void is in plain view.
    pub fn cut_short(&self, mut way: Vec<DVec3>, heading: DVec3) -> Vec<DVec3> {
        const INTO_THE_VOID: f64 = 160.0;
        let (tree, reach) = (&self.space.tree, self.space.tree.bounds.size().length());
        let escapes =
            |from: DVec3, to: &DVec3| tree.is_clear(from + to * tolerance::ON_PLANE, from + to * reach);
        let exit = way.iter().enumerate().find_map(|(index, &corner)| {
            let sideways = SIX_WAYS.into_iter().filter(|_| index > 0);
            Some((index, [heading].into_iter().chain(sideways).find(|direction| escapes(corner, direction))?))
        });
        if let Some((index, direction)) = exit {
            way.truncate(index + 1);
            way.push(way[index] + direction * INTO_THE_VOID);
        }
        way
    }

    /// A place inside from which a hole is seen well. `pane` is its largest polygon.
    pub fn viewpoint(&self, pane: &Winding, inward: DVec3, inside: &[bool]) -> DVec3 {
        let lift = inward * 2.0 * tolerance::ON_PLANE;
        let (start, wanted) = (pane.center() + lift, pane.area().sqrt().clamp(128.0, 768.0));
        let directions = [inward]
            .into_iter()
            .chain(spread_over_sphere(64).filter(|direction| direction.dot(inward) > 0.3));
        let places = directions.map(|direction| {
            let distance = self.first_wall(start, direction).map_or(wanted, |wall| wanted.min(wall * 0.75));
            let eye = start + direction * distance;
            // A view along the floor, or through a doorway, shows little.
            let elbow_room = self.walls_around(eye).fold(48.0, f64::min);
            let corners = pane.iter().map(|corner| corner.lerp(pane.center(), 0.3) + lift);
            let seen = corners.filter(|&corner| {
                self.first_wall(corner, (eye - corner).normalize())
                    .is_none_or(|wall| wall > eye.distance(corner))
            });
            (
                eye,
                distance / wanted
                    + elbow_room / 48.0
                    + 0.5 * direction.dot(inward)
                    + seen.count() as f64 / pane.len() as f64,
            )
        });
        let is_inside = |eye: DVec3| {
            Bounds::point(eye)
                .grown(0.1)
                .corners()
                .iter()
                .all(|&near| inside[self.space.tree.leaf_at(near) as usize])
        };
        places
            .filter(|(eye, _)| is_inside(*eye))
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map_or(start, |(eye, _)| eye)
    }
}
