//! The soundboard: a pad for each sound that has a name, and the voices that are sounding.

use super::{List, View, not_here};
use crate::base::{Failure, Outcome};
use crate::command::VoiceListing;
use crate::keys::Binding;
use crate::ui::cursor::Step;
use crate::ui::keys::{Action, Hints};
use crate::ui::messages::{CommandLine, Task};

#[derive(Default)]
pub struct SoundsView {
    pub pads: List,
    /// How many pads a row has.
    pub across: usize,
    pub voices: Vec<VoiceListing>,
}

impl SoundsView {
    /// A pad gives its voices its name as their id.
    pub fn is_sounding(&self, name: &str) -> bool {
        self.voices.iter().any(|voice| voice.id == name)
    }
}

impl View for SoundsView {
    fn act(&mut self, action: Action, tasks: &mut Vec<Task>) -> Outcome {
        let mut send = |words: &[&str]| tasks.push(Task::Send(CommandLine::of(words)));
        match action {
            Action::Move(Step::By(rows)) => _ = self.pads.step(Step::By(rows * self.across.max(1) as isize)),
            Action::Move(step) => _ = self.pads.step(step),
            Action::Left => _ = self.pads.step(Step::By(-1)),
            Action::Right => _ = self.pads.step(Step::By(1)),
            Action::Mark => self.pads.toggle_mark()?,
            Action::Play(_) => {
                let pads = self.pads.picked();
                if pads.is_empty() {
                    return Err(not_here(action));
                }
                for pad in pads {
                    send(&["fx", "play", &format!("--id={}", pad.name), "--", &pad.name]);
                }
                self.unmark();
            }
            Action::Remove => {
                let mut pads = self.pads.picked();
                pads.retain(|pad| self.is_sounding(&pad.name));
                if pads.is_empty() {
                    return Err(Failure::new("this pad is not sounding"));
                }
                for pad in pads {
                    send(&["fx", "stop", "--", &pad.name]);
                }
                self.unmark();
            }
            Action::RemoveAll => send(&["fx", "stop", "--all"]),
            _ => return Err(not_here(action)),
        }
        Ok(())
    }

    fn marked(&self) -> usize {
        self.pads.marks.len()
    }

    fn unmark(&mut self) {
        self.pads.marks.clear();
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
        &[
            (&[Binding::Play], "fire"),
            (&[Binding::Remove], "stop it"),
            (&[Binding::RemoveAll], "stop all"),
            (&[Binding::Find], "find"),
            (&[Binding::Prompt], "command"),
        ]
    }
}
