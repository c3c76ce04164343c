//! What can be drawn over the world. Each overlay's file has its shapes and its legend.
//!
//! `kind` and `outline` import none of the others. `cluster_tint` builds on `clusters` and `vis`, and
//! `clusters` on `detail`. Nothing in this folder imports from this file.

mod caulk;
mod classes;
pub mod cluster_tint;
pub mod clusters;
mod detail;
mod entities;
pub mod kind;
mod leaks;
pub mod light;
pub mod lod;
pub mod outline;
mod portals;
pub mod shadows;
pub mod vis;
mod wireframe;

use self::kind::Overlay;
use self::shadows::ShadowView;
use super::legend::LegendRow;
use super::sketch::Sketch;
use crate::pipeline::Snapshot;

impl Overlay {
    pub fn legend(self, shadows: ShadowView) -> &'static [LegendRow] {
        match self {
            Self::Lightmap => light::LEGEND,
            Self::Texels => light::TEXEL_LEGEND,
            Self::Clusters => clusters::LEGEND,
            Self::Portals => portals::LEGEND,
            Self::Leaks => leaks::LEGEND,
            Self::Caulk => caulk::LEGEND,
            Self::Ghost => caulk::ALL_CAULK_LEGEND,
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
            Self::Portals => portals::sketch(&mut sketch, &snapshot.geometry),
            Self::Leaks => leaks::sketch(&mut sketch, snapshot),
            Self::Caulk => caulk::sketch(&mut sketch, snapshot),
            Self::Ghost => caulk::sketch_all(&mut sketch, snapshot),
            Self::Shadows => shadows::sketch(&mut sketch, snapshot),
            Self::Lod => lod::sketch(&mut sketch, &snapshot.geometry),
            Self::Classes => classes::sketch(&mut sketch, &snapshot.geometry),
            Self::Detail => detail::sketch(&mut sketch, &snapshot.geometry),
            Self::Wireframe => wireframe::sketch(&mut sketch, &snapshot.geometry),
            Self::Entities => entities::sketch(&mut sketch, &snapshot.geometry),
        }
        sketch
    }
}
