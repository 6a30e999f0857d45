//! The actions, their names and their default keys.

/// Where keys are read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum KeyScope {
    Screen,
    Foreground,
    /// The foreground, while it runs a script with cues.
    Cues,
}

/// What a key can be bound to: a command, or an action that no command has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binding<'a> {
    Command(&'a str),
    /// The view of this number, from 1.
    View(usize),
    NextView,
    PreviousView,
    Up,
    Down,
    Left,
    Right,
    PageUp,
    PageDown,
    HalfPageUp,
    HalfPageDown,
    First,
    Last,
    ShowCurrent,
    Find,
    Back,
    Play,
    PlayInstead,
    Append,
    PlayNext,
    Mark,
    Remove,
    RemoveAll,
    MoveUp,
    MoveDown,
    SaveQueue,
    AddToPlaylist,
    Rename,
    Rate,
    Browse,
    Scan,
    ToggleShuffle,
    CycleRepeat,
    Slower,
    Faster,
    Prompt,
    Repaint,
    Help,
    Leave,
}

impl<'a> Binding<'a> {
    /// Text that names no action is a command.
    pub(super) fn named(text: &'a str) -> Self {
        rows().find(|row| row.name == text).map_or(Self::Command(text), |row| row.binding)
    }

    /// How `[keys]` writes it.
    pub fn name(self) -> &'a str {
        match self {
            Self::Command(line) => line,
            action => rows().find(|row| row.binding == action).map_or("", |row| row.name),
        }
    }

    /// Whether some key has it by default.
    pub fn is_built_in(self) -> bool {
        rows().any(|row| row.binding == self)
    }

    pub(super) fn applies_in(self, place: KeyScope) -> bool {
        let is_in_foreground = |row: &KeyRow| row.binding == self && !row.foreground.is_empty();
        place == KeyScope::Screen || matches!(self, Self::Command(_)) || rows().any(is_in_foreground)
    }
}

pub(super) struct KeyRow {
    pub binding: Binding<'static>,
    pub name: &'static str,
    /// What `?` calls it.
    pub label: &'static str,
    // Each of these has names of keys, with spaces between them.
    screen: &'static str,
    foreground: &'static str,
    cues: &'static str,
}

impl KeyRow {
    pub fn keys(&self, place: KeyScope) -> &'static str {
        match place {
            KeyScope::Screen => self.screen,
            KeyScope::Foreground => self.foreground,
            KeyScope::Cues => self.cues,
        }
    }

    const fn screen(self, screen: &'static str) -> Self {
        Self { screen, ..self }
    }

    const fn foreground(self, keys: &'static str) -> Self {
        Self { foreground: keys, cues: keys, ..self }
    }

    const fn cues(self, cues: &'static str) -> Self {
        Self { cues, ..self }
    }

    const fn everywhere(self, keys: &'static str) -> Self {
        self.screen(keys).foreground(keys)
    }
}

const fn action(binding: Binding<'static>, name: &'static str, label: &'static str) -> KeyRow {
    KeyRow { binding, name, label, screen: "", foreground: "", cues: "" }
}

const fn command(line: &'static str, label: &'static str) -> KeyRow {
    action(Binding::Command(line), line, label)
}

pub(super) struct KeyGroup {
    pub title: &'static str,
    /// The rows that share a line of `?`.
    pub lines: &'static [&'static [KeyRow]],
}

pub(super) fn rows() -> impl Iterator<Item = &'static KeyRow> {
    TABLE.iter().flat_map(|group| group.lines).flat_map(|line| line.iter())
}

pub(super) fn action_names() -> impl Iterator<Item = &'static str> {
    rows().filter(|row| !matches!(row.binding, Binding::Command(_))).map(|row| row.name)
}

pub(super) static TABLE: [KeyGroup; 5] = [CUES, MOVING, PLAYING, CHOOSING, MORE];

const CUES: KeyGroup = KeyGroup {
    title: "Cues",
    lines: &[
        // A script from a pipe can wait for a GO, and has no list of cues.
        &[command("go", "go (not twice in 300 ms)").foreground("enter")],
        &[command("go --back", "cue back").cues("up"), command("go --skip", "skip").cues("down")],
        &[command("stop --all", "stop all").foreground("esc")],
    ],
};

const MOVING: KeyGroup = KeyGroup {
    title: "Moving",
    lines: &[
        &[
            action(Binding::View(1), "view-queue", "a view").screen("1"),
            action(Binding::View(2), "view-library", "a view").screen("2"),
            action(Binding::View(3), "view-files", "a view").screen("3"),
            action(Binding::View(4), "view-playlists", "a view").screen("4"),
            action(Binding::View(5), "view-sounds", "a view").screen("5"),
            action(Binding::View(6), "view-playing", "a view").screen("6"),
        ],
        &[
            action(Binding::NextView, "next-view", "next view").screen("tab"),
            action(Binding::PreviousView, "previous-view", "previous").screen("shift-tab"),
        ],
        &[
            action(Binding::Up, "up", "a row").screen("up k"),
            action(Binding::Down, "down", "a row").screen("down j"),
        ],
        &[
            action(Binding::Left, "left", "a column or a folder").screen("left h backspace"),
            action(Binding::Right, "right", "a column or a folder").screen("right l"),
        ],
        &[
            action(Binding::PageUp, "page-up", "a page").screen("pageup ctrl-b"),
            action(Binding::PageDown, "page-down", "a page").screen("pagedown ctrl-f"),
        ],
        &[
            action(Binding::HalfPageUp, "half-page-up", "half a page").screen("ctrl-u"),
            action(Binding::HalfPageDown, "half-page-down", "half a page").screen("ctrl-d"),
        ],
        &[
            action(Binding::First, "first", "first").screen("g home"),
            action(Binding::Last, "last", "last").screen("G end"),
            action(Binding::ShowCurrent, "show-current", "current").screen("o"),
        ],
        &[
            action(Binding::Find, "find", "narrow").screen("/"),
            action(Binding::Back, "back", "widen").screen("esc"),
        ],
    ],
};

const PLAYING: KeyGroup = KeyGroup {
    title: "Playing",
    lines: &[
        &[command("toggle", "pause").everywhere("space")],
        &[command("next", "next").everywhere("n"), command("prev", "previous").everywhere("p")],
        &[
            command("seek -5", "seek 5 s").screen(",").foreground("left"),
            command("seek +5", "seek 5 s").screen(".").foreground("right"),
        ],
        &[command("seek -1m", "seek a minute").screen("<"), command("seek +1m", "seek a minute").screen(">")],
        &[
            command("prev --chapter", "chapter").everywhere("{"),
            command("next --chapter", "chapter").everywhere("}"),
            action(Binding::Slower, "slower", "slower").everywhere("["),
            action(Binding::Faster, "faster", "faster").everywhere("]"),
        ],
        &[
            command("volume +5", "volume").screen("+ =").foreground("up + =").cues("+ ="),
            command("volume -5", "volume").screen("-").foreground("down -").cues("-"),
        ],
        &[
            action(Binding::ToggleShuffle, "toggle-shuffle", "shuffle").everywhere("s"),
            action(Binding::CycleRepeat, "cycle-repeat", "repeat").everywhere("r"),
            command("mute", "mute").everywhere("m"),
        ],
    ],
};

const CHOOSING: KeyGroup = KeyGroup {
    title: "The chosen rows",
    lines: &[
        &[action(Binding::Play, "play-now", "play from here").screen("enter")],
        &[action(Binding::PlayInstead, "play-instead", "replace the queue").screen("x")],
        &[
            action(Binding::Append, "append", "append").screen("a"),
            action(Binding::PlayNext, "play-next", "play next").screen("A"),
        ],
        &[action(Binding::Mark, "mark", "mark for the next key").screen("v")],
        &[
            action(Binding::Remove, "remove-row", "remove").screen("d delete"),
            action(Binding::RemoveAll, "remove-all", "remove all").screen("D"),
        ],
        &[
            action(Binding::MoveDown, "move-down", "move down").screen("J"),
            action(Binding::MoveUp, "move-up", "move up").screen("K"),
        ],
        &[
            action(Binding::AddToPlaylist, "add-to-playlist", "add to playlist").screen("P"),
            action(Binding::Rename, "rename", "rename").screen("e"),
        ],
        &[action(Binding::Rate, "rate", "rate, with a digit").screen("*")],
    ],
};

const MORE: KeyGroup = KeyGroup {
    title: "More",
    lines: &[
        &[
            command("undo", "undo").screen("u"),
            action(Binding::SaveQueue, "save-queue", "save the queue").screen("w"),
        ],
        &[action(Binding::Browse, "browse", "browse another way").screen("b")],
        &[action(Binding::Scan, "scan", "scan the library").screen("R")],
        &[action(Binding::Prompt, "prompt", "any segue command").screen(":")],
        &[action(Binding::Repaint, "repaint", "draw again").screen("ctrl-l")],
        &[action(Binding::Help, "help", "keys").everywhere("?")],
        &[action(Binding::Leave, "leave", "quit").everywhere("q")],
    ],
};

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::command::{KeyName, verbs};
    use crate::keys::TypedCommand;

    #[test]
    fn each_default_key_has_one_meaning_and_each_command_parses() {
        for place in [KeyScope::Screen, KeyScope::Foreground, KeyScope::Cues] {
            let mut seen = HashSet::new();
            for key in rows().flat_map(|row| row.keys(place).split_whitespace()) {
                assert!(seen.insert(key.parse::<KeyName>().unwrap()), "{key}");
            }
        }
        for row in rows() {
            match row.binding {
                Binding::Command(line) => assert!(TypedCommand::parse(line).is_ok(), "{line}"),
                _ => assert!(!verbs().iter().any(|verb| verb == row.name), "{} hides a command", row.name),
            }
        }
    }
}
