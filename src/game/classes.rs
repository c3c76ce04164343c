//! What each entity class does, whatever a game calls it.

use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    /// Its brushes are the world's: worldspawn and `func_group`.
    Group,
    /// A model that is baked into the map.
    Model,
    Light,
    /// A light for the light grid alone.
    GridLight,
    /// An order to the compiler that the game never sees, such as `_decal`.
    Directive,
    /// An editor's own record, which is left out with all that is in it.
    EditorOnly,
    /// A place for a light or a model to aim at, which the game frees as soon as it is spawned.
    Null,
    /// Players start here.
    Spawn,
    TeleportDestination,
    Intermission,
    Pickup,
    /// A trigger that only fires its targets.
    Trigger,
    HurtTrigger,
    PushTrigger,
    TeleportTrigger,
    PushTarget,
    TeleportTarget,
    Speaker,
    Static,
    Door,
    Button,
    Plat,
    Train,
    PathCorner,
    Bobbing,
    Pendulum,
    Rotating,
    /// Makes the surface beside it a mirror, or a view through a camera.
    PortalSurface,
    #[default]
    Other,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Classes {
    /// The first pattern that matches a classname decides.
    pub names: Vec<(ClassPattern, Class)>,
    /// Where the camera starts, the best first.
    pub start_views: Vec<ClassPattern>,
}

/// A classname in any letter case, in which one `*` stands for any text.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct ClassPattern(String);

impl Class {
    /// Whether the game neither draws its brushes nor lets them block anything.
    pub fn is_trigger(self) -> bool {
        matches!(self, Self::Trigger | Self::HurtTrigger | Self::PushTrigger | Self::TeleportTrigger)
    }

    /// Whether players appear here.
    pub fn is_spawn(self) -> bool {
        matches!(self, Self::Spawn | Self::TeleportDestination)
    }

    /// Whether it goes on taking up one of the game's slots for entities once the map has started.
    pub fn stays_alive(self) -> bool {
        !matches!(self, Self::Null | Self::Light | Self::GridLight)
    }

    pub fn is_light(self) -> bool {
        matches!(self, Self::Light | Self::GridLight)
    }
}

impl Classes {
    pub fn of(&self, classname: &str) -> Class {
        let found = self.names.iter().find(|(pattern, _)| pattern.matches(classname));
        found.map_or(Class::Other, |&(_, class)| class)
    }
}

impl ClassPattern {
    pub fn matches(&self, classname: &str) -> bool {
        let Some((prefix, suffix)) = self.0.split_once('*') else {
            return classname.eq_ignore_ascii_case(&self.0);
        };
        let name = classname.as_bytes();
        name.len() >= prefix.len() + suffix.len()
            && name[..prefix.len()].eq_ignore_ascii_case(prefix.as_bytes())
            && name[name.len() - suffix.len()..].eq_ignore_ascii_case(suffix.as_bytes())
    }
}
