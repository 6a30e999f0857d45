//! The first few commands that a line stands for, with those of the files that it includes. Nothing is checked.

use std::path::PathBuf;
use std::sync::Arc;

use super::lines::{LineCursor, Script};
use super::statement::Statement;
use crate::base::limits;
use crate::command::Command;

const MAX_LINES: usize = 64;

/// Each command comes with the folder that its paths start from.
pub(super) type Commands = Vec<(Command, PathBuf)>;

pub(super) fn commands_in(statement: &Statement, script: &Arc<Script>) -> Commands {
    let mut preview = Preview::default();
    preview.add(statement, script, 0);
    preview.commands
}

pub(super) fn commands_after(cursor: LineCursor) -> Commands {
    let mut preview = Preview::default();
    preview.add_lines(cursor, 0);
    preview.commands
}

#[derive(Default)]
struct Preview {
    commands: Commands,
    lines_read: usize,
}

impl Preview {
    fn add(&mut self, statement: &Statement, script: &Arc<Script>, depth: usize) {
        match statement {
            Statement::Command(command) => self.commands.push((command.clone(), script.folder.clone())),
            Statement::Include { file, .. } if depth < limits::NESTING => {
                // A line from a pipe is looked at before it is checked.
                let read = || {
                    let name = script.neighbour(file);
                    if name.is_file() { Script::read(&name).ok() } else { None }
                };
                if let Some(inner) = script.included(file).or_else(read) {
                    self.add_lines(LineCursor::new(inner), depth + 1);
                }
            }
            _ => {}
        }
    }

    fn add_lines(&mut self, cursor: LineCursor, depth: usize) {
        for (spot, line) in cursor {
            if self.lines_read == MAX_LINES {
                break;
            }
            self.lines_read += 1;
            if let Ok(Some(statement)) = Statement::parse(&line) {
                self.add(&statement, &spot.script, depth);
            }
        }
    }
}
