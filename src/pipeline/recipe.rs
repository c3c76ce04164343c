//! How a map is to be compiled.

use std::sync::Arc;

use crate::compile::light::Quality;
use crate::formats::map::Changes;
use crate::game::Game;
use crate::problem::{Code, TextFile};
use crate::same::Same;

/// The command line's options and the window's menus are two ways to fill this in.
#[derive(Clone, PartialEq)]
pub struct Recipe {
    pub game: Arc<Game>,
    /// Changes that the map's file does not have.
    pub trial: Option<Trial>,
    pub tree: TreeRule,
    /// The kinds of problem to search for, besides those that compiling comes across.
    pub checks: Vec<Code>,
    pub vis: bool,
    /// With none, the map is left fullbright.
    pub light: Option<Quality>,
}

/// How splitting planes are chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TreeRule {
    #[default]
    Q3map2,
    /// Whichever of several rules draws least.
    Best,
}

/// Changes to compile a map with, for as long as its text is the one that they were made for.
#[derive(Clone, PartialEq)]
pub struct Trial {
    pub text: Same<TextFile>,
    pub changes: Same<Changes>,
}

impl Recipe {
    /// The BSP stage alone.
    pub fn bsp_only(game: Arc<Game>) -> Self {
        Self { game, trial: None, tree: TreeRule::Q3map2, checks: Vec::new(), vis: false, light: None }
    }

    pub fn with_checks(self, checks: impl Into<Vec<Code>>) -> Self {
        Self { checks: checks.into(), ..self }
    }

    pub fn with_vis(self) -> Self {
        Self { vis: true, ..self }
    }

    pub fn with_light(self, light: Option<Quality>) -> Self {
        Self { light, ..self }
    }
}
