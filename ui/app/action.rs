//! Commands, and the keys for them.

use std::borrow::Cow;

use egui::{Key, KeyboardShortcut, Modifiers};
use glam::DVec3;

use super::classroom::LESSONS;
use crate::assets::MapFile;
use crate::compile::light::Quality;
use crate::formats::map::Changes;
use crate::problem::BrushId;
use crate::scene::Areaportals;
use crate::ui::render::{Overlay, ShadowView};
use crate::world::{ClusterId, Moment};

/// What a menu, a button or a key asks for. Panels only collect these, and the app does them.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Open(MapFile),
    Browse,
    TypePath,
    EditGames,
    CopySamples,
    ShowKeys,
    Welcome,
    Screenshot,
    WriteCompiled,
    AddBookmark,
    NextBookmark,
    GoToBookmark(usize),
    RemoveBookmark(usize),
    /// The user has agreed to lose the unsaved changes that this action would drop.
    DropChangesAnd(Box<Action>),
    Recompile,
    Cancel,
    Quit,
    /// Quits although an export is unfinished or has failed.
    QuitWithoutExports,
    Toggle(Overlay),
    ToggleBrighten,
    FrameSelection,
    GoToStart,
    GoToOverview,
    NextProblem,
    PreviousProblem,
    ShowProblem(usize),
    Deselect,
    FlyAlong,
    ToggleSmear,
    ToggleMovers,
    Play,
    StopAt(Moment),
    ViewShadows(ShadowView),
    MakeShadow,
    Undo,
    TogglePvsLock,
    ToggleVis,
    ToggleBestTree,
    ToggleFullbright,
    SetLight(Quality),
    LookAt(DVec3),
    SetAreaportals(Areaportals),
    ExplainVisibility,
    StandOnSightLine,
    GoToCluster(ClusterId),
    Redo,
    /// Opens the classroom on a lesson, or else on the open map.
    Teach(Option<usize>),
    LeaveClass,
    ToggleWhatIf,
    Try(Changes),
    ToggleDetail,
    ShowBrush(BrushId),
    StartTrace,
    ToggleTraceAreaportals,
    /// For the selected problem, and those that are listed with it.
    SetIntended(bool),
}

const fn key(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::NONE, key)
}

/// Longer chords come before the keys that they contain.
pub const SHORTCUTS: &[(KeyboardShortcut, Action)] = &[
    (KeyboardShortcut::new(Modifiers::COMMAND, Key::O), Action::Browse),
    (KeyboardShortcut::new(Modifiers::COMMAND, Key::L), Action::TypePath),
    (KeyboardShortcut::new(Modifiers::COMMAND, Key::Q), Action::Quit),
    (KeyboardShortcut::new(Modifiers::COMMAND.plus(Modifiers::SHIFT), Key::Z), Action::Redo),
    (KeyboardShortcut::new(Modifiers::COMMAND, Key::Z), Action::Undo),
    (KeyboardShortcut::new(Modifiers::SHIFT, Key::N), Action::PreviousProblem),
    (KeyboardShortcut::new(Modifiers::COMMAND, Key::E), Action::WriteCompiled),
    (KeyboardShortcut::new(Modifiers::COMMAND, Key::B), Action::AddBookmark),
    (key(Key::J), Action::NextBookmark),
    (key(Key::F12), Action::Screenshot),
    (key(Key::N), Action::NextProblem),
    (key(Key::F1), Action::ShowKeys),
    (key(Key::F5), Action::Recompile),
    (key(Key::F), Action::FrameSelection),
    (key(Key::Home), Action::GoToStart),
    (key(Key::End), Action::GoToOverview),
    (key(Key::Escape), Action::Deselect),
    (key(Key::Num1), Action::Toggle(Overlay::Clusters)),
    (key(Key::Num2), Action::Toggle(Overlay::Portals)),
    (key(Key::Num3), Action::Toggle(Overlay::Leaks)),
    (key(Key::Num4), Action::Toggle(Overlay::Caulk)),
    (key(Key::Num5), Action::Toggle(Overlay::Shadows)),
    (key(Key::Num6), Action::Toggle(Overlay::Lod)),
    (key(Key::Num7), Action::Toggle(Overlay::Cost)),
    (key(Key::Num8), Action::Toggle(Overlay::Detail)),
    (key(Key::Num9), Action::Toggle(Overlay::Classes)),
    (key(Key::Num0), Action::Toggle(Overlay::Entities)),
    (key(Key::X), Action::Toggle(Overlay::Wireframe)),
    (key(Key::Space), Action::Play),
    (key(Key::B), Action::ToggleFullbright),
    (key(Key::G), Action::Toggle(Overlay::Lightmap)),
    (key(Key::K), Action::Toggle(Overlay::Texels)),
    (key(Key::R), Action::Teach(None)),
    (key(Key::U), Action::ToggleWhatIf),
    (key(Key::I), Action::ToggleDetail),
    (key(Key::L), Action::TogglePvsLock),
    (key(Key::V), Action::ToggleVis),
    (key(Key::H), Action::Toggle(Overlay::Hidden)),
    (key(Key::Y), Action::ExplainVisibility),
    (key(Key::P), Action::FlyAlong),
    (key(Key::T), Action::StartTrace),
    (key(Key::M), Action::ToggleSmear),
];

impl Action {
    pub fn title(&self) -> Cow<'static, str> {
        Cow::Borrowed(match self {
            Self::Open(map) => return map.title().into(),
            Self::Browse => "Open…",
            Self::TypePath => "Open a typed path…",
            Self::EditGames => "Game folders…",
            Self::CopySamples => "Copy the samples to a folder…",
            Self::ShowKeys => "Keys",
            Self::Welcome => "Welcome",
            Self::Screenshot => "Write a screenshot",
            Self::WriteCompiled => "Write the .bsp, or the .lin",
            Self::AddBookmark => "Bookmark this view",
            Self::NextBookmark => "Next bookmark",
            Self::GoToBookmark(_) => "Go to a bookmark",
            Self::RemoveBookmark(_) => "Remove",
            Self::DropChangesAnd(action) => return action.title(),
            Self::Recompile => "Compile again",
            Self::Cancel => "Cancel",
            Self::Quit => "Quit",
            Self::QuitWithoutExports => "Quit anyway",
            Self::Toggle(overlay) => overlay.title(),
            Self::ToggleBrighten => "Brighten",
            Self::FrameSelection => "Frame the selection",
            Self::GoToStart => "Go to the start",
            Self::GoToOverview => "See the whole map",
            Self::NextProblem => "Next problem",
            Self::PreviousProblem => "Previous problem",
            Self::ShowProblem(_) => "Show this problem",
            Self::FlyAlong => "Fly along the path",
            Self::ToggleSmear => "Smear",
            Self::ToggleMovers => "Doors and lifts moved",
            Self::Play => "Play or pause",
            Self::StopAt(_) => "Go to a time",
            Self::ViewShadows(view) => view.title(),
            Self::MakeShadow => "Make a shadow volume",
            Self::TogglePvsLock => "Lock the PVS",
            Self::ToggleVis => "Vis off",
            Self::ToggleBestTree => "Best tree",
            Self::ToggleFullbright => "Fullbright",
            Self::SetLight(_) => "Set the quality of light",
            Self::LookAt(_) => "Look at a point",
            Self::SetAreaportals(_) => "Open or shut areaportals",
            Self::ExplainVisibility => "Why is it drawn, or not?",
            Self::StandOnSightLine => "Stand on the sight line",
            Self::GoToCluster(_) => "Go to a cluster",
            Self::Teach(Some(lesson)) => return format!("{}. {}", lesson + 1, LESSONS[*lesson].title).into(),
            Self::Teach(None) => "Replay this map's compile",
            Self::LeaveClass => "Back to the map",
            Self::ToggleWhatIf => "What if",
            Self::Try(_) => "Try it",
            Self::ToggleDetail => "Try as detail, or as structural",
            Self::ShowBrush(_) => "Show this brush",
            Self::Undo => "Undo",
            Self::Redo => "Redo",
            Self::StartTrace => "Trace a path from here",
            Self::ToggleTraceAreaportals => "Areaportals shut",
            Self::SetIntended(true) => "Mark as intended",
            Self::SetIntended(false) => "Not intended after all",
            Self::Deselect => "Deselect",
        })
    }

    /// Other actions would change the map's view, which the classroom hides.
    pub fn works_in_classroom(&self) -> bool {
        matches!(self, Self::Browse | Self::TypePath | Self::Quit | Self::WriteCompiled | Self::ShowKeys)
    }

    /// The action's key as menus show it. It is empty if there is none.
    pub fn shortcut(&self, ctx: &egui::Context) -> String {
        SHORTCUTS
            .iter()
            .find(|(_, action)| action == self)
            .map(|(shortcut, _)| ctx.format_shortcut(shortcut))
            .unwrap_or_default()
    }
}
