//! The keys that ask something before they act on the marked or chosen tracks.

use ratatui_crossterm::crossterm::event::{KeyCode, KeyEvent};

use super::App;
use crate::ui::messages::{CommandLine, Picked, Task};

pub enum Question {
    Stars(Picked),
}

impl App {
    pub(super) fn rate(&mut self) {
        match self.in_view(|view, _| view.picked()) {
            Some(picked) => {
                self.question = Some(Question::Stars(picked));
                self.note("Stars, from 1 to 5, or 0 for none:".into());
            }
            None => self.note("there is no track here to rate".into()),
        }
    }

    pub(super) fn add_to_playlist(&mut self) {
        self.note("there is no track here to add to a playlist".into());
    }

    /// Returns whether a question was open, and so took the key.
    pub(super) fn answer_question(&mut self, key: KeyEvent) -> bool {
        let Some(Question::Stars(Picked::Sources(sources))) = self.question.take() else { return false };
        if let KeyCode::Char(digit @ '0'..='5') = key.code {
            self.tasks.push(Task::Send(CommandLine {
                sources,
                ..CommandLine::of(&["rating", &digit.to_string()])
            }));
            self.in_view(|view, _| view.unmark());
        }
        true
    }
}
