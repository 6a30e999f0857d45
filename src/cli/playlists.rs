//! `segue playlists`, where it needs no player.

use super::{input, library};
use crate::base::{Failure, Outcome};
use crate::command::{PlaylistEdit, PlaylistsArgs, Reply};
use crate::lookup::{self, Adder, TagTimeout};
use crate::output::DEFAULT_RATE;

pub fn playlists(mut command: PlaylistsArgs) -> Outcome<Reply> {
    if let Some(PlaylistEdit::Add(add)) = &mut command.edit {
        if add.sources == ["-"] {
            add.sources = input::piped_list()?;
            if add.sources.is_empty() {
                return Err(Failure::new("standard input has no list of sources"));
            }
        }
        if add.search.is_some() {
            library::ready()?;
        }
    }
    let folder = std::env::current_dir().ok();
    let adder = Adder {
        folder: folder.as_deref(),
        queued: Vec::new(),
        rate: DEFAULT_RATE,
        timeout: TagTimeout::Usual,
    };
    let mut problems = Vec::new();
    let answer = lookup::playlists(&command, adder, &mut problems);
    if command.edit.is_some() && answer.is_ok() {
        library::tell_players();
    }
    Ok(Reply::after(problems, answer))
}
