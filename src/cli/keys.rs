//! What a foreground player's keys need from the layers above the terminal.

use super::print;
use crate::audio::Plays;
use crate::command::Command;
use crate::keys::Preferences;
use crate::player::{Caller, Remote};
use crate::script::give_scene;
use crate::terminal::Controls;

pub fn controls(preferences: Preferences) -> Controls {
    Controls { preferences, perform }
}

/// Runs a command as the shell's client would. Returns what that prints, and its problems and remarks.
fn perform(player: &Remote, command: Command) -> (String, Vec<String>) {
    let folder = std::env::current_dir().ok();
    let folder = folder.as_deref();
    let reply = match command.clone() {
        Command::Include { file, plays } => {
            give_scene(&file, plays.unwrap_or(Plays::ONCE), folder, player, &crossbeam_channel::never())
        }
        other => player.run(other, Caller { folder, ..Caller::default() }),
    };
    let remarks = reply.problems.iter().map(ToString::to_string).chain(reply.answer.remark()).collect();
    let mut printed = Vec::new();
    let _ = print::text(&mut printed, &command, reply.answer);
    (String::from_utf8_lossy(&printed).into(), remarks)
}
