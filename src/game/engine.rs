//! What the engine's loaders take, beyond the sizes in [`Limits`](super::Limits).

use std::collections::BTreeMap;

use serde::Deserialize;

/// How the game spawns entities. It compares classnames letter for letter, and frees an entity that it has no
/// code for.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spawning {
    /// Classes that every game type keeps.
    pub kept: Vec<String>,
    /// More of them, which stop the game if they have no brushes.
    pub kept_with_brushes: Vec<String>,
    /// Keys that leave an entity out of some game types.
    pub game_type_keys: Vec<String>,
}

/// The words of a shader that the engine knows, in lower case. Any other makes it drop the shader.
///
/// Those whose arguments vary in number are not here, but in `formats/shader/engine.rs`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ShaderWords {
    /// Keywords outside the stages, each with the number of its arguments.
    pub general: BTreeMap<String, usize>,
    /// A keyword outside the stages that starts with one of these takes the rest of its line.
    pub general_lines: Vec<String>,
    /// Keywords inside a stage, each with the number of its arguments.
    pub stage: BTreeMap<String, usize>,
}
