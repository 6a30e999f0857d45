//! What the actions of the table of keys mean on the screen.

use ratatui_crossterm::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::cursor::Step;
use crate::keys::Binding;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tab {
    #[default]
    Queue,
    Library,
    Files,
    Playlists,
    Sounds,
    NowPlaying,
}

impl Tab {
    pub const ALL: [Self; 6] =
        [Self::Queue, Self::Library, Self::Files, Self::Playlists, Self::Sounds, Self::NowPlaying];

    pub fn title(self) -> &'static str {
        ["Queue", "Library", "Files", "Playlists", "Sounds", "Now playing"][self as usize]
    }
}

/// Where music goes in the queue.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum QueueAt {
    Now,
    Next,
    Last,
    /// In place of all that is there.
    Instead,
}

/// What each view gives a meaning of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Move(Step),
    Left,
    Right,
    Play(QueueAt),
    Remove,
    RemoveAll,
    Shift(isize),
    Mark,
    Rename,
    /// Groups the library in another way.
    Browse,
    ShowCurrent,
    Rescan,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Key {
    InView(Action),
    Show(Tab),
    NextTab(isize),
    Shuffle,
    Repeat,
    Speed(i8),
    Narrow,
    Widen,
    Command,
    Save,
    AddToPlaylist,
    /// The digit that follows gives the stars.
    Rate,
    Help,
    Repaint,
    Suspend,
    Interrupt,
    Leave,
}

/// Ctrl-C and Ctrl-Z cannot be given another meaning.
pub fn fixed_meaning(event: KeyEvent) -> Option<Key> {
    match event.code {
        _ if !event.modifiers.contains(KeyModifiers::CONTROL) => None,
        KeyCode::Char('c') => Some(Key::Interrupt),
        KeyCode::Char('z') => Some(Key::Suspend),
        _ => None,
    }
}

/// How a key moves through the matches while a search is typed, whatever it is bound to.
pub fn move_while_typing(code: KeyCode, page: usize) -> Option<Key> {
    let binding = match code {
        KeyCode::Up => Binding::Up,
        KeyCode::Down => Binding::Down,
        KeyCode::PageUp => Binding::PageUp,
        KeyCode::PageDown => Binding::PageDown,
        _ => return None,
    };
    meaning(binding, page)
}

/// What an action of the table does on the screen. `page` is the height of the list in view.
pub fn meaning(binding: Binding, page: usize) -> Option<Key> {
    let page = page.max(1) as isize;
    let by = |rows| Key::InView(Action::Move(Step::By(rows)));
    Some(match binding {
        Binding::Command(_) => return None,
        Binding::View(number) => Key::Show(*Tab::ALL.get(number - 1)?),
        Binding::NextView => Key::NextTab(1),
        Binding::PreviousView => Key::NextTab(-1),
        Binding::Up => by(-1),
        Binding::Down => by(1),
        Binding::Left => Key::InView(Action::Left),
        Binding::Right => Key::InView(Action::Right),
        Binding::PageUp => by(-page),
        Binding::PageDown => by(page),
        Binding::HalfPageUp => by(-(page + 1) / 2),
        Binding::HalfPageDown => by((page + 1) / 2),
        Binding::First => Key::InView(Action::Move(Step::To(0))),
        Binding::Last => Key::InView(Action::Move(Step::To(usize::MAX))),
        Binding::ShowCurrent => Key::InView(Action::ShowCurrent),
        Binding::Find => Key::Narrow,
        Binding::Back => Key::Widen,
        Binding::Play => Key::InView(Action::Play(QueueAt::Now)),
        Binding::PlayInstead => Key::InView(Action::Play(QueueAt::Instead)),
        Binding::Append => Key::InView(Action::Play(QueueAt::Last)),
        Binding::PlayNext => Key::InView(Action::Play(QueueAt::Next)),
        Binding::Mark => Key::InView(Action::Mark),
        Binding::Remove => Key::InView(Action::Remove),
        Binding::RemoveAll => Key::InView(Action::RemoveAll),
        Binding::MoveUp => Key::InView(Action::Shift(-1)),
        Binding::MoveDown => Key::InView(Action::Shift(1)),
        Binding::SaveQueue => Key::Save,
        Binding::AddToPlaylist => Key::AddToPlaylist,
        Binding::Rename => Key::InView(Action::Rename),
        Binding::Rate => Key::Rate,
        Binding::Browse => Key::InView(Action::Browse),
        Binding::Scan => Key::InView(Action::Rescan),
        Binding::ToggleShuffle => Key::Shuffle,
        Binding::CycleRepeat => Key::Repeat,
        Binding::Slower => Key::Speed(-1),
        Binding::Faster => Key::Speed(1),
        Binding::Prompt => Key::Command,
        Binding::Repaint => Key::Repaint,
        Binding::Help => Key::Help,
        Binding::Leave => Key::Leave,
    })
}

/// What the last line offers: actions that share a hint, and its words. The keymap has their keys.
pub type Hints = &'static [(&'static [Binding<'static>], &'static str)];
