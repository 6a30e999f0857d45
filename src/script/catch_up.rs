//! Which of the lines that `--catch-up` runs are heard.

use super::preview::commands_in;
use super::schedule::Owed;
use crate::command::Command;

/// The index of the first line whose music is heard, of lines in the order in which they were due. A later
/// programme takes the place of those before it, but lines that were due together add up.
pub(super) fn first_heard(owed: &[Owed]) -> usize {
    let mut first = 0;
    for (index, line) in owed.iter().enumerate() {
        for (command, _) in commands_in(&line.cue.statement, &line.cue.spot.script) {
            match command {
                Command::Add(add) if add.replace => first = index,
                Command::Add(add) if !add.now && !add.next => {
                    first = first.max(owed.partition_point(|other| other.due < line.due))
                }
                _ => {}
            }
        }
    }
    first
}

pub(super) fn adds_music(line: &Owed) -> bool {
    let commands = commands_in(&line.cue.statement, &line.cue.spot.script);
    commands.iter().any(|(command, _)| matches!(command, Command::Add(_)))
}

pub(super) fn halts_music(line: &Owed) -> bool {
    let commands = commands_in(&line.cue.statement, &line.cue.spot.script);
    commands
        .iter()
        .any(|(command, _)| matches!(command, Command::Stop { .. } | Command::Pause { .. } | Command::Clear))
}
