//! `segue library`, which needs no player, and the progress of any scan.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::print;
use crate::base::text;
use crate::base::{Exit, Outcome};
use crate::command::{Command, LibraryCommand};
use crate::ipc::{Connection, SocketFolder};
use crate::library::{self, Index, OnProgress, ScanProgress};
use crate::lookup;

/// Shows how any scan goes. With its result comes whether all went well.
pub fn showing_progress<T>(work: impl FnOnce(OnProgress) -> T) -> (T, bool) {
    let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
    let is_clean = AtomicBool::new(true);
    let set_template = |template| {
        bar.set_style(ProgressStyle::with_template(template).expect("valid").progress_chars("━━─"))
    };
    set_template("{msg}");
    let result = work(&|progress| match progress {
        ScanProgress::Waiting => bar.set_message("Waiting for another scan to end"),
        ScanProgress::Found(count) => bar.set_message(format!("Looking for music: {count} files")),
        ScanProgress::Read { done: 1, total } => {
            bar.set_length(total as u64);
            set_template("Reading tags {wide_bar:.cyan/dim} {pos}/{len}, {eta} left");
        }
        ScanProgress::Read { done, .. } => bar.set_position(done as u64),
        ScanProgress::Note(note) => bar.suspend(|| text::complain(note)),
        ScanProgress::Problem(problem) => {
            is_clean.store(false, Relaxed);
            bar.suspend(|| text::complain(problem));
        }
    });
    (result, is_clean.into_inner())
}

/// The index, after any first scan that it needs.
pub fn ready() -> Outcome<Arc<Index>> {
    let (index, _) = showing_progress(library::ready);
    index
}

pub fn tend(command: &LibraryCommand) -> Outcome<Exit> {
    let here = std::env::current_dir().ok();
    let (answer, is_clean) =
        showing_progress(|listener| lookup::tend_library(command, here.as_deref(), listener));
    let answer = answer?;
    let only_reads = matches!(command, LibraryCommand::Status(_));
    print::to_stdout(|out| print::answer(out, &Command::Library(command.clone()), answer))?;
    Ok(if is_clean || only_reads { Exit::Done } else { Exit::Failed })
}

/// Tells every player, a script's too, that the library, a playlist, a rating or the history has changed.
pub fn tell_players() {
    if let Ok(folder) = SocketFolder::open() {
        for name in folder.players() {
            if let Ok(Some(player)) = Connection::to(&folder, &name) {
                player.tell("library changed");
            }
        }
    }
}
