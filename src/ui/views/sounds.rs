//! The soundboard: a pad for each sound that has a name, and the voices that are sounding.

use super::{List, View, not_here};
use crate::base::Outcome;
use crate::command::VoiceListing;
use crate::ui::cursor::Step;
use crate::ui::keys::{Action, Hints};
use crate::ui::messages::{CommandLine, Task};

#[derive(Default)]
pub struct Sounds {
    pub pads: List,
    /// How many pads a row has.
    pub across: usize,
    pub voices: Vec<VoiceListing>,
}

impl Sounds {
    /// A pad gives its voices its name as their id.
    pub fn is_sounding(&self, name: &str) -> bool {
        self.voices.iter().any(|voice| voice.id == name)
    }
}

impl View for Sounds {
    fn act(&mut self, action: Action, tasks: &mut Vec<Task>) -> Outcome {
        let name = self.pads.chosen().map(|pad| pad.name.clone()).unwrap_or_default();
        let mut send = |words: &[&str]| tasks.push(Task::Send(CommandLine::of(words)));
        match action {
            Action::Move(Step::By(rows)) => _ = self.pads.step(Step::By(rows * self.across.max(1) as isize)),
            Action::Move(step) => _ = self.pads.step(step),
            Action::Left => _ = self.pads.step(Step::By(-1)),
            Action::Right => _ = self.pads.step(Step::By(1)),
            Action::Play(_) if !name.is_empty() => {
                send(&["fx", "play", &format!("--id={name}"), "--", &name])
            }
            Action::Remove if self.is_sounding(&name) => send(&["fx", "stop", "--", &name]),
            Action::RemoveAll => send(&["fx", "stop", "--all"]),
            _ => return Err(not_here(action)),
        }
        Ok(())
    }

    /// One click fires a pad.
    fn point(&mut self, _column: usize, row: usize, _: &mut Vec<Task>) -> bool {
        self.pads.step(Step::To(row));
        true
    }

    fn search(&self) -> &str {
        &self.pads.search
    }

    fn narrow(&mut self, search: &str, _: &mut Vec<Task>) {
        self.pads.narrow(search);
    }

    fn hints(&self) -> Hints {
        &[("enter", "fire"), ("d", "stop it"), ("D", "stop all"), ("/", "find"), (":", "command")]
    }
}
