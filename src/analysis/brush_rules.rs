//! Brushes whose shaders make them something that the mapper probably did not mean.

use crate::assets::Material;
use crate::formats::shader::Parms;
use crate::problem::{Code, Problem, sentence};
use crate::world::{Brush, BrushClass, Model, World};

pub fn check(world: &World) -> Vec<Problem> {
    let faults = world.standing_brushes().flat_map(|(brush, model)| {
        let faults = [class(world, brush, model), hint_on_detail(world, brush)];
        faults.into_iter().flatten().map(|problem| problem.at(brush.bounds.center() + model.origin))
    });
    faults.collect()
}

/// The stock clip shaders, which are there to be invisible.
pub fn is_meant_invisible(material: &Material) -> bool {
    let name = material.name.to_ascii_lowercase();
    name.strip_prefix("textures/common/")
        .is_some_and(|name| ["clip", "slick", "cushion", "ladder"].iter().any(|kind| name.contains(kind)))
}

fn class(world: &World, brush: &Brush, model: &Model) -> Option<Problem> {
    let (id, shader) = (brush.source, world.material(brush.contents).short_name());
    let blocks_vis = model.entity == 0 && brush.seals();
    let is_clip = || brush.sides.iter().any(|side| is_meant_invisible(world.material(side.shader)));
    let problem = match brush.class(&world.materials) {
        BrushClass::InvisibleWall if !is_clip() => {
            let message = format!(
                "{id} is an invisible wall: it stops shots as well as players, and `{shader}` is not drawn"
            );
            Problem::note(Code::InvisibleWall, sentence(message))
                .fix("Use common/clip to stop only players, or common/weapclip if this is meant.")
        }
        BrushClass::IllusionaryWall if blocks_vis => {
            let message = format!(
                "{id} blocks vis, and players walk through it: `{shader}` is not solid and not trans"
            );
            Problem::warning(Code::IllusionaryWall, sentence(message))
                .fix("Make the brush detail, or add `surfaceparm trans` to its shader.")
        }
        BrushClass::VisBlockingTrigger if blocks_vis => {
            let message =
                format!("{id} is invisible and not solid, and yet blocks vis: `{shader}` is not trans");
            Problem::warning(Code::VisBlockingTrigger, sentence(message))
                .fix("Add `surfaceparm trans` to its shader, or make it a brush entity.")
        }
        _ => return None,
    };
    Some(problem.blame(id))
}

fn hint_on_detail(world: &World, brush: &Brush) -> Option<Problem> {
    let hint = brush
        .sides
        .iter()
        .find(|side| brush.flagged_detail && world.material(side.shader).is(Parms::HINT))?;
    let message =
        format!("{} has a hint face and is flagged detail, but a hint is always structural", brush.source);
    Some(
        Problem::warning(Code::HintOnDetail, sentence(message))
            .fix("Make the brush structural.")
            .blame(hint.source),
    )
}
