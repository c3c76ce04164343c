//! The kinds of problem. Their names are part of the command line and its JSON.

use std::fmt;

use serde::{Serialize, Serializer};

macro_rules! codes {
    ($($variant:ident $name:literal $title:literal,)*) => {
        /// Sorts in the order in which a mapper should deal with them.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Code {
            $($variant,)*
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// The heading of a list of such problems.
            pub fn title(self) -> &'static str {
                match self {
                    $(Self::$variant => $title,)*
                }
            }
        }
    };
}

codes! {
    File "file" "Files",
    Graphics "graphics" "Graphics",
    Syntax "syntax" "Unreadable text",
    Leak "leak" "Leaks",
    NoEntity "no-entity" "No entity in the open",
    NoStructure "no-structure" "No structural brush",
    Limit "limit" "Limits",
    BadBrush "bad-brush" "Bad brushes",
    CaulkVisible "caulk-visible" "Visible caulk",
    TranslucentOnOpaque "translucent-on-opaque" "See-through on opaque",
    IllusionaryWall "illusionary-wall" "Illusionary walls",
    VisBlockingTrigger "vis-blocking-trigger" "Triggers that block vis",
    ShadowClone "shadow-clone" "Shadow clones",
    ShadowPair "shadow-pair" "Shadows that do not cancel",
    ShadowOrder "shadow-order" "Shadow order",
    ShadowOpen "shadow-open" "Open shadow volumes",
    ShadowEnterable "shadow-enterable" "Shadows that players enter",
    ShadowStack "shadow-stack" "Stacked shadows",
    LodSyntax "lod-syntax" "Unreadable LOD text",
    LodOutdated "lod-outdated" "LOD changed in the model",
    LodMissing "lod-missing" "Missing LOD meshes",
    LodWildcard "lod-wildcard" "LOD wildcards",
    LodDuplicate "lod-duplicate" "Repeated LOD meshes",
    LodHierarchy "lod-hierarchy" "Linked LOD dummies",
    LodVanish "lod-vanish" "Models that vanish",
    LodGap "lod-gap" "LOD holes",
    LodOverlap "lod-overlap" "LOD overlaps",
    HintOnDetail "hint-on-detail" "Hints on detail",
    Areaportal "areaportal" "Areaportals",
    InvisibleWall "invisible-wall" "Invisible walls",
    BuriedFace "buried-face" "Buried faces",
    EntityInSolid "entity-in-solid" "Entities in solid",
    MissingAsset "missing-asset" "Missing assets",
    Unsupported "unsupported" "Not supported",
}

impl Code {
    pub fn is_lod(self) -> bool {
        self.name().starts_with("lod-")
    }

    pub fn is_shadow(self) -> bool {
        self.name().starts_with("shadow-")
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
