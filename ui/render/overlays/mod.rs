//! What can be drawn over the world. Each overlay's file has its shapes and its legend.

mod caulk;
mod classes;
mod clusters;
mod detail;
mod difference;
mod entities;
mod leaks;
mod light;
mod lod;
mod outline;
mod portals;
mod shadows;
mod vis;
mod wireframe;

pub(super) use clusters::ClusterTint;
pub use clusters::cluster_color;
pub use difference::{DIFFERENCE_LEGEND, sketch_difference};
pub(super) use light::LightView;
pub use lod::level_color;
pub(super) use lod::{LEVEL_COLORS, sketch_focus};
pub use outline::outline_of;
pub use shadows::ShadowView;
pub(super) use shadows::{HEAT, sketch_hulls};
pub(super) use vis::sketch_hidden;
pub use vis::{WHY_LEGEND, sketch_why};

use super::sketch::{Color, Pattern, Sketch};
use crate::geometry::Winding;
use crate::problem::{Code, Problem};
use crate::worker::Snapshot;
use crate::world::{Model, Moment};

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

/// One row of a legend.
pub struct Key(pub Swatch, pub Color, pub &'static str);

#[derive(Clone, Copy)]
pub enum Swatch {
    Fill(Pattern),
    /// Each has a colour of its own.
    Rainbow(Pattern),
    Outline,
    Line,
    Arrow,
    Diamond,
}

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
            Self::Ghost => "Ghost the rest",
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

    pub fn legend(self, shadows: ShadowView) -> &'static [Key] {
        match self {
            Self::Lightmap => light::LEGEND,
            Self::Texels => light::TEXEL_LEGEND,
            Self::Clusters => clusters::LEGEND,
            Self::Portals => portals::LEGEND,
            Self::Leaks => leaks::LEGEND,
            Self::Caulk => caulk::LEGEND,
            Self::Ghost => caulk::GHOST_LEGEND,
            Self::Shadows => shadows.legend(),
            Self::Lod => lod::LEGEND,
            Self::Cost => vis::COST_LEGEND,
            Self::Hidden => vis::HIDDEN_LEGEND,
            Self::Classes => classes::LEGEND,
            Self::Detail => detail::LEGEND,
            Self::Wireframe => wireframe::LEGEND,
            Self::Entities => entities::LEGEND,
        }
    }

    pub(super) fn sketch(self, snapshot: &Snapshot) -> Sketch {
        let mut sketch = Sketch::default();
        match self {
            // These depend on the camera or on vis, and are drawn by other means.
            Self::Clusters | Self::Cost | Self::Hidden | Self::Lightmap | Self::Texels => {}
            Self::Portals => portals::sketch(&mut sketch, &snapshot.world),
            Self::Leaks => leaks::sketch(&mut sketch, snapshot),
            Self::Caulk => caulk::sketch(&mut sketch, snapshot),
            Self::Ghost => caulk::sketch_ghost(&mut sketch, snapshot),
            Self::Shadows => shadows::sketch(&mut sketch, snapshot),
            Self::Lod => lod::sketch(&mut sketch, &snapshot.world),
            Self::Classes => classes::sketch(&mut sketch, &snapshot.world),
            Self::Detail => detail::sketch(&mut sketch, &snapshot.world),
            Self::Wireframe => wireframe::sketch(&mut sketch, &snapshot.world),
            Self::Entities => entities::sketch(&mut sketch, &snapshot.world),
        }
        sketch
    }
}

/// A piece of a problem's outline, taken back to where the editor shows the model that it is on.
fn as_built(piece: &Winding, model: &Model, problem: &Problem) -> Winding {
    let back = model.placement(Moment::of(problem)).inverse();
    piece.iter().map(|&corner| back.transform_point3(corner) + model.origin).collect()
}

impl Overlays {
    pub fn has(self, overlay: Overlay) -> bool {
        self.0 >> overlay as u32 & 1 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Overlay> {
        Overlay::ALL.into_iter().filter(move |&overlay| self.has(overlay))
    }
}

impl FromIterator<Overlay> for Overlays {
    fn from_iter<I: IntoIterator<Item = Overlay>>(overlays: I) -> Self {
        Self(overlays.into_iter().fold(0, |bits, overlay| bits | 1 << overlay as u32))
    }
}
