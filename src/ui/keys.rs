//! What each key means, and the words that tell the user so.

use ratatui_crossterm::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::cursor::Step;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tab {
    #[default]
    Queue,
    Library,
    Files,
    Playlists,
    Sounds,
}

impl Tab {
    pub const ALL: [Self; 5] = [Self::Queue, Self::Library, Self::Files, Self::Playlists, Self::Sounds];

    pub fn title(self) -> &'static str {
        ["Queue", "Library", "Files", "Playlists", "Sounds"][self as usize]
    }
}

/// Where music goes in the queue.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum When {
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
    Play(When),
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
    /// A command for the player.
    Send(&'static [&'static str]),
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

/// `page` is the height of the list in view.
pub fn meaning(key: KeyEvent, page: usize) -> Option<Key> {
    use KeyCode::*;
    let (by, page) = (|rows| Key::InView(Action::Move(Step::By(rows))), page.max(1) as isize);
    if key.modifiers.contains(KeyModifiers::CONTROL) {
        return Some(match key.code {
            Char('c') => Key::Interrupt,
            Char('z') => Key::Suspend,
            Char('l') => Key::Repaint,
            Char('d') => by((page + 1) / 2),
            Char('u') => by(-(page + 1) / 2),
            Char('f') => by(page),
            Char('b') => by(-page),
            _ => return None,
        });
    }
    Some(match key.code {
        Char(digit @ '1'..='5') => Key::Show(self::Tab::ALL[digit as usize - '1' as usize]),
        Tab => Key::NextTab(1),
        BackTab => Key::NextTab(-1),
        Down | Char('j') => by(1),
        Up | Char('k') => by(-1),
        PageDown => by(page),
        PageUp => by(-page),
        Home | Char('g') => Key::InView(Action::Move(Step::To(0))),
        End | Char('G') => Key::InView(Action::Move(Step::To(usize::MAX))),
        Left | Backspace | Char('h') => Key::InView(Action::Left),
        Right | Char('l') => Key::InView(Action::Right),
        Enter => Key::InView(Action::Play(When::Now)),
        Char('a') => Key::InView(Action::Play(When::Last)),
        Char('A') => Key::InView(Action::Play(When::Next)),
        Char('x') => Key::InView(Action::Play(When::Instead)),
        Char('v') => Key::InView(Action::Mark),
        Char('e') => Key::InView(Action::Rename),
        Char('b') => Key::InView(Action::Browse),
        Char('P') => Key::AddToPlaylist,
        Char('*') => Key::Rate,
        Delete | Char('d') => Key::InView(Action::Remove),
        Char('D') => Key::InView(Action::RemoveAll),
        Char('J') => Key::InView(Action::Shift(1)),
        Char('K') => Key::InView(Action::Shift(-1)),
        Char('o') => Key::InView(Action::ShowCurrent),
        Char('R') => Key::InView(Action::Rescan),
        Char('u') => Key::Send(&["undo"]),
        Char(' ') => Key::Send(&["toggle"]),
        Char('n') => Key::Send(&["next"]),
        Char('p') => Key::Send(&["prev"]),
        Char('m') => Key::Send(&["mute"]),
        Char('+' | '=') => Key::Send(&["volume", "+5"]),
        Char('-') => Key::Send(&["volume", "-5"]),
        Char('.') => Key::Send(&["seek", "+5"]),
        Char(',') => Key::Send(&["seek", "-5"]),
        Char('>') => Key::Send(&["seek", "+1m"]),
        Char('<') => Key::Send(&["seek", "-1m"]),
        Char('}') => Key::Send(&["next", "--chapter"]),
        Char('{') => Key::Send(&["prev", "--chapter"]),
        Char(']') => Key::Speed(1),
        Char('[') => Key::Speed(-1),
        Char('s') => Key::Shuffle,
        Char('r') => Key::Repeat,
        Char('/') => Key::Narrow,
        Esc => Key::Widen,
        Char(':') => Key::Command,
        Char('w') => Key::Save,
        Char('?') => Key::Help,
        Char('q') => Key::Leave,
        _ => return None,
    })
}

/// Keys, and what they do.
pub type Hints = &'static [(&'static str, &'static str)];

pub const HELP: [(&str, Hints); 4] = [
    (
        "Moving",
        &[
            ("1-5 tab", "choose a view"),
            ("↑↓ j k", "a row"),
            ("←→ h l", "a column or a folder"),
            ("pgup pgdn", "a page"),
            ("g G", "the first, the last"),
            ("o", "the current track"),
            ("/ esc", "narrow, widen"),
        ],
    ),
    (
        "Playing",
        &[
            ("space", "pause, resume"),
            ("n p", "next, previous"),
            (", .", "seek 5 seconds"),
            ("< >", "seek a minute"),
            ("{ } [ ]", "chapter, speed"),
            ("+ - m", "volume, mute"),
            ("s r", "shuffle, repeat"),
        ],
    ),
    (
        "The queue",
        &[
            ("enter", "play this now"),
            ("a A", "append, play next"),
            ("d D", "remove this, or all"),
            ("J K", "move down, up"),
            ("u", "undo"),
            ("w", "save as a playlist"),
        ],
    ),
    ("More", &[(":", "any segue command"), ("R", "scan the library"), ("q", "leave the music playing")]),
];
