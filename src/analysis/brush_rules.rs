//! Brushes whose shaders make them something that the mapper probably did not mean.

use crate::assets::Material;
use crate::game::Parms;
use crate::problem::{Code, Problem, sentence};
use crate::world::{Brush, BrushClass, Geometry, Model};

/// The folder of the stock shaders, and the words that name those in it that are there to be invisible.
const COMMON_FOLDER: &str = "textures/common/";
const INVISIBLE_SHADER_WORDS: [&str; 4] = ["clip", "slick", "cushion", "ladder"];

pub fn check(geometry: &Geometry) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (brush, model) in geometry.standing_brushes() {
        for problem in
            [wrong_class(geometry, brush, model), hint_on_detail(geometry, brush)].into_iter().flatten()
        {
            problems.push(problem.at(brush.bounds.center() + model.origin));
        }
    }
    problems
}

/// Whether a shader is one of the stock clip shaders.
pub fn is_meant_invisible(material: &Material) -> bool {
    let name = material.name.to_ascii_lowercase();
    let Some(name) = name.strip_prefix(COMMON_FOLDER) else { return false };
    INVISIBLE_SHADER_WORDS.iter().any(|word| name.contains(word))
}

fn wrong_class(geometry: &Geometry, brush: &Brush, model: &Model) -> Option<Problem> {
    let id = brush.source;
    let shader = geometry.material(brush.contents).short_name();
    let blocks_vis = model.entity == 0 && brush.seals();
    let is_clip = || brush.sides.iter().any(|side| is_meant_invisible(geometry.material(side.shader)));
    let problem = match brush.class(&geometry.materials) {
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

fn hint_on_detail(geometry: &Geometry, brush: &Brush) -> Option<Problem> {
    if !brush.flagged_detail {
        return None;
    }
    let hint = brush.sides.iter().find(|side| geometry.material(side.shader).is(Parms::HINT))?;
    let message =
        format!("{} has a hint face and is flagged detail, but a hint is always structural", brush.source);
    Some(
        Problem::warning(Code::HintOnDetail, sentence(message))
            .fix("Make the brush structural.")
            .blame(hint.source),
    )
}
