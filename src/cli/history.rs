//! `segue history` and `segue rating SOURCE`, which need no player.

use super::{library, print};
use crate::base::{Exit, Outcome};
use crate::command::{HistoryArgs, HistoryEdit, Rating, Reply};
use crate::library::{StatsReader, history};
use crate::lookup;

pub fn history(command: &HistoryArgs) -> Outcome<Exit> {
    match command.edit {
        Some(HistoryEdit::Clear) => {
            history::clear()?;
            library::tell_players();
        }
        None => {
            let reader = if command.shows_stats() { Some(StatsReader::default()) } else { None };
            let plays = lookup::plays(command.limit, reader)?;
            print::to_stdout(|out| print::plays(out, command, plays))?;
        }
    }
    Ok(Exit::Done)
}

pub fn rating(command: &Rating) -> Reply {
    let mut problems = Vec::new();
    let answer = lookup::rating(command, Vec::new(), std::env::current_dir().ok().as_deref(), &mut problems);
    if command.is_change() {
        library::tell_players();
    }
    Reply::after(problems, answer)
}
