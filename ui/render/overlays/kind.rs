//! The kinds of overlay, their names, and sets of them.

use crate::problem::{Code, Problem};

/// In drawing order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Overlay {
    Lightmap,
    Texels,
    Clusters,
    Cost,
    Hidden,
    Detail,
    Classes,
    Caulk,
    // All caulk, through walls. Settings and the command line use this name.
    Ghost,
    Shadows,
    Lod,
    Wireframe,
    Entities,
    Portals,
    Leaks,
}

/// A set of overlays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Overlays(u32);

impl Overlay {
    pub const ALL: [Self; 15] = [
        Self::Lightmap,
        Self::Texels,
        Self::Clusters,
        Self::Cost,
        Self::Hidden,
        Self::Detail,
        Self::Classes,
        Self::Caulk,
        Self::Ghost,
        Self::Shadows,
        Self::Lod,
        Self::Wireframe,
        Self::Entities,
        Self::Portals,
        Self::Leaks,
    ];

    /// The overlay that draws problems of a kind, if one does.
    pub fn showing(code: Code) -> Option<Self> {
        match code {
            Code::Leak => Some(Self::Leaks),
            Code::CaulkVisible | Code::TranslucentOnOpaque => Some(Self::Caulk),
            _ if code.is_lod() => Some(Self::Lod),
            _ => code.is_shadow().then_some(Self::Shadows),
        }
    }

    /// Whether this overlay marks the problem.
    pub fn draws(self, problem: &Problem) -> bool {
        Self::showing(problem.code) == Some(self) && !problem.intended
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Lightmap => "Light only",
            Self::Texels => "Texel density",
            Self::Clusters => "Clusters",
            Self::Portals => "Portals",
            Self::Leaks => "Leaks",
            Self::Caulk => "Caulk",
            Self::Ghost => "Show hidden caulk",
            Self::Shadows => "Shadows",
            Self::Lod => "LOD",
            Self::Cost => "Cost",
            Self::Hidden => "Tint what is hidden",
            Self::Classes => "Classes",
            Self::Detail => "Detail",
            Self::Wireframe => "Wireframe",
            Self::Entities => "Entities",
        }
    }

    pub fn about(self) -> &'static str {
        match self {
            Self::Lightmap => "The baked light, with no textures.",
            Self::Texels => "A square for each lightmap texel, coloured by its size.",
            Self::Clusters => "The cells that vis works with, and which of them the camera's cell draws.",
            Self::Portals => "The openings between clusters, which vis looks through.",
            Self::Leaks => "Each hole, and the way through it from an entity to the void.",
            Self::Caulk => "Caulk that can be seen, where the game will smear or show what is behind.",
            Self::Ghost => "Outlines every caulk face, seen or not, through the walls.",
            Self::Shadows => {
                "Shadow volumes: their hulls, each pass alone, how they stack, and what fails to cancel."
            }
            Self::Lod => {
                "Tints models by their level of detail, and opens the workbench that tunes their ranges."
            }
            Self::Cost => {
                "A heat map of the triangles that are drawn from each cluster, and a table of them."
            }
            Self::Hidden => {
                "Shows, through walls, what is drawn though none of it can be seen from this very spot."
            }
            Self::Classes => "What solid, trans and nodraw make of each brush.",
            Self::Detail => "Which faces seal the map and block vis, and which do not.",
            Self::Wireframe => "The triangles that the engine gets.",
            Self::Entities => "Spawn points, pickups, lights, triggers and movers.",
        }
    }
}

impl Overlays {
    fn bit(overlay: Overlay) -> u32 {
        1 << overlay as u32
    }

    pub fn has(self, overlay: Overlay) -> bool {
        self.0 & Self::bit(overlay) != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Overlay> {
        Overlay::ALL.into_iter().filter(move |&overlay| self.has(overlay))
    }
}

impl FromIterator<Overlay> for Overlays {
    fn from_iter<I: IntoIterator<Item = Overlay>>(overlays: I) -> Self {
        Self(overlays.into_iter().fold(0, |bits, overlay| bits | Self::bit(overlay)))
    }
}
