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
    /// Though changes that are not saved are lost by it.
    Anyway(Box<Action>),
    Recompile,
    Cancel,
    Quit,
    Toggle(Overlay),
    Brighten,
    FrameSelection,
    GoToStart,
    GoToOverview,
    NextProblem,
    PreviousProblem,
    ShowProblem(usize),
    Deselect,
    FlyAlong,
    Smear,
    MoveMovers,
    Play,
    StopAt(Moment),
    ViewShadows(ShadowView),
    MakeShadow,
    Undo,
    LockPvs,
    SwitchVisOff,
    BestTree,
    Fullbright,
    SetLight(Quality),
    LookAt(DVec3),
    SetAreaportals(Areaportals),
    AskWhy,
    StandAtSightLine,
    GoToCluster(ClusterId),
    Redo,
    /// A lesson, or else the open map.
    Teach(Option<usize>),
    LeaveClass,
    WhatIf,
    Try(Changes),
    FlipDetail,
    ShowBrush(BrushId),
    StartTrace,
    ShutAreaportals,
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
    (key(Key::B), Action::Fullbright),
    (key(Key::G), Action::Toggle(Overlay::Lightmap)),
    (key(Key::K), Action::Toggle(Overlay::Texels)),
    (key(Key::R), Action::Teach(None)),
    (key(Key::U), Action::WhatIf),
    (key(Key::I), Action::FlipDetail),
    (key(Key::L), Action::LockPvs),
    (key(Key::V), Action::SwitchVisOff),
    (key(Key::H), Action::Toggle(Overlay::Hidden)),
    (key(Key::Y), Action::AskWhy),
    (key(Key::P), Action::FlyAlong),
    (key(Key::T), Action::StartTrace),
    (key(Key::M), Action::Smear),
];

impl Action {
    pub fn title(&self) -> Cow<'static, str> {
        Cow::Borrowed(match self {
            Self::Open(map) => return map.title().into(),
            Self::Browse => "Open…",
            Self::TypePath => "Open a typed path…",
            Self::EditGames => "Game folders…",
            Self::CopySamples => "Copy them to a folder…",
            Self::ShowKeys => "Keys",
            Self::Welcome => "Welcome",
            Self::Screenshot => "Write a screenshot",
            Self::WriteCompiled => "Write the .bsp, or the .lin",
            Self::AddBookmark => "Bookmark this view",
            Self::NextBookmark => "Next bookmark",
            Self::GoToBookmark(_) => "Go to a bookmark",
            Self::RemoveBookmark(_) => "Remove",
            Self::Anyway(action) => return action.title(),
            Self::Recompile => "Compile again",
            Self::Cancel => "Cancel",
            Self::Quit => "Quit",
            Self::Toggle(overlay) => overlay.title(),
            Self::Brighten => "Brighten",
            Self::FrameSelection => "Frame the selection",
            Self::GoToStart => "Go to the start",
            Self::GoToOverview => "See the whole map",
            Self::NextProblem => "Next problem",
            Self::PreviousProblem => "Previous problem",
            Self::ShowProblem(_) => "Show this problem",
            Self::FlyAlong => "Fly along the path",
            Self::Smear => "Smear",
            Self::MoveMovers => "Doors and lifts moved",
            Self::Play => "Play or pause",
            Self::StopAt(_) => "Go to a time",
            Self::ViewShadows(view) => view.title(),
            Self::MakeShadow => "Make a shadow for it",
            Self::LockPvs => "Lock the PVS",
            Self::SwitchVisOff => "Vis off",
            Self::BestTree => "Best tree",
            Self::Fullbright => "Fullbright",
            Self::SetLight(_) => "Light it otherwise",
            Self::LookAt(_) => "Look at it",
            Self::SetAreaportals(_) => "Open or shut it",
            Self::AskWhy => "Why is it drawn, or not?",
            Self::StandAtSightLine => "Stand on the sight line",
            Self::GoToCluster(_) => "Go to a cluster",
            Self::Teach(Some(lesson)) => return format!("{}. {}", lesson + 1, LESSONS[*lesson].title).into(),
            Self::Teach(None) => "Replay this map's compile",
            Self::LeaveClass => "Back to the map",
            Self::WhatIf => "What if",
            Self::Try(_) => "Try it",
            Self::FlipDetail => "Try as detail, or as structural",
            Self::ShowBrush(_) => "Show this brush",
            Self::Undo => "Undo",
            Self::Redo => "Redo",
            Self::StartTrace => "Trace a path from here",
            Self::ShutAreaportals => "Areaportals shut",
            Self::SetIntended(true) => "Mark as intended",
            Self::SetIntended(false) => "Not intended after all",
            Self::Deselect => "Deselect",
        })
    }

    /// The others would change what the classroom hides.
    pub fn works_in_class(&self) -> bool {
        matches!(self, Self::Browse | Self::TypePath | Self::Quit | Self::WriteCompiled | Self::ShowKeys)
    }

    /// The key for it as menus show it, or nothing.
    pub fn shortcut(&self, ctx: &egui::Context) -> String {
        SHORTCUTS
            .iter()
            .find(|(_, action)| action == self)
            .map(|(shortcut, _)| ctx.format_shortcut(shortcut))
            .unwrap_or_default()
    }
}
