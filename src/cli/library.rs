//! `segue library` and `segue search`, which need no player.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use console::style;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::print;
use crate::base::text::{self, clock, printable};
use crate::base::{Exit, Failure, Outcome, width};
use crate::command::{Command, Library, Search};
use crate::decode::Tag;
use crate::ipc::{Connection, Folder};
use crate::library::{self, Index, Listener, Progress, StatsReader, Track};
use crate::lookup;
use crate::source::Location;

/// Shows how any scan goes. With its result comes whether all went well.
pub fn showing_progress<T>(work: impl FnOnce(Listener) -> T) -> (T, bool) {
    let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
    let is_clean = AtomicBool::new(true);
    let look = |template| {
        bar.set_style(ProgressStyle::with_template(template).expect("valid").progress_chars("━━─"))
    };
    look("{msg}");
    let result = work(&|progress| match progress {
        Progress::Waiting => bar.set_message("Waiting for another scan to end"),
        Progress::Found(count) => bar.set_message(format!("Looking for music: {count} files")),
        Progress::Read { done: 1, total } => {
            bar.set_length(total as u64);
            look("Reading tags {wide_bar:.cyan/dim} {pos}/{len}, {eta} left");
        }
        Progress::Read { done, .. } => bar.set_position(done as u64),
        Progress::Note(note) => bar.suspend(|| text::complain(note)),
        Progress::Problem(problem) => {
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

pub fn tend(command: &Library) -> Outcome<Exit> {
    let here = std::env::current_dir().ok();
    let (answer, is_clean) =
        showing_progress(|listener| lookup::tend_library(command, here.as_deref(), listener));
    let answer = answer?;
    let only_reads = matches!(command, Library::Status(_));
    print::to_stdout(|out| print::answer(out, &Command::Library(command.clone()), answer))?;
    Ok(if is_clean || only_reads { Exit::Done } else { Exit::Failed })
}

/// Tells every player, a script's too, that the library, a playlist, a rating or the history has changed.
pub fn tell_players() {
    if let Ok(folder) = Folder::open() {
        for name in folder.players() {
            if let Ok(Some(player)) = Connection::to(&folder, &name) {
                player.tell("library changed");
            }
        }
    }
}

pub fn search(search: &Search) -> Outcome<Exit> {
    let index = ready()?;
    let found = lookup::sorted_matches(&index, &search.query(), search.sort, None);
    let tracks = found.as_deref().unwrap_or_default();
    print::to_stdout(|out| {
        if search.shows_stats() {
            let reader = StatsReader::default();
            print::found(out, search, tracks.iter().map(|&track| reader.listing(track)))
        } else if search.format.is_some() {
            print::found(out, search, tracks.iter().map(|track| track.listing()))
        } else if io::stdout().is_terminal() {
            table(out, tracks)
        } else {
            paths(out, tracks)
        }
    })?;
    found.map(|_| Exit::Done)
}

/// Writes the paths as `segue` and `segue add` read them back. A disc image comes once for its tracks.
fn paths(out: &mut impl Write, tracks: &[Track]) -> io::Result<()> {
    let mut listed_images = HashSet::new();
    for track in tracks {
        let path = track.path();
        if track.is_part() && !listed_images.insert(path.clone()) {
            continue;
        }
        let text = path.to_string_lossy();
        if printable(&text) == text {
            out.write_all(path.as_os_str().as_bytes())?;
        } else {
            out.write_all(Location::File(path.clone()).to_url().as_bytes())?;
        }
        out.write_all(b"\n")?;
    }
    Ok(())
}

const HEADINGS: [&str; 5] = ["Artist", "Title", "Album", "Year", "Time"];
const TIME_COLUMN: usize = 4;
const MAX_COLUMN_WIDTH: usize = 200;

fn table(out: &mut impl Write, tracks: &[Track]) -> io::Result<()> {
    if tracks.is_empty() {
        return Ok(());
    }
    let widths = column_widths(tracks);
    writeln!(out, "{}", style(table_line(HEADINGS.map(String::from), widths)).dim())?;
    tracks.iter().try_for_each(|&track| writeln!(out, "{}", table_line(cells(track), widths)))
}

fn cells(track: Track) -> [String; 5] {
    let tags = track.tags();
    let title = tags.text(Tag::Title).unwrap_or_else(|| track.file_name().display().to_string());
    let year = tags.year().map(|year| year.to_string());
    [tags.any_artist(), Some(title), tags.text(Tag::Album), year, track.duration().map(clock)]
        .map(|cell| printable(&cell.unwrap_or_default()))
}

/// The names give way until the table fits the terminal.
fn column_widths(tracks: &[Track]) -> [usize; 5] {
    let mut widths = HEADINGS.map(str::len);
    for &track in tracks {
        for (width, cell) in widths.iter_mut().zip(cells(track)) {
            *width = width::of(&cell).clamp(*width, MAX_COLUMN_WIDTH);
        }
    }
    let (_, columns) = console::Term::stdout().size();
    let room = usize::from(columns).saturating_sub(2 * (HEADINGS.len() - 1));
    while widths.iter().sum::<usize>() > room
        && let Some(widest) = widths[..3].iter_mut().max()
        && *widest > 6
    {
        *widest -= 1;
    }
    widths
}

fn table_line(mut cells: [String; 5], widths: [usize; 5]) -> String {
    for (column, cell) in cells.iter_mut().enumerate() {
        let text = width::keep_start(cell, widths[column]);
        let padding = " ".repeat(widths[column].saturating_sub(width::of(&text)));
        *cell = if column == TIME_COLUMN { format!("{padding}{text}") } else { format!("{text}{padding}") };
    }
    cells.join("  ")
}

/// For `segue add radiohead`: words that name no file, and do not look as if they were meant to.
pub fn suggest_a_search(verb: &str, sources: &[OsString]) -> Option<Failure> {
    let is_a_word = |word: &&str| !word.is_empty() && !word.contains(['/', '.']) && !Path::new(word).exists();
    let words: Vec<_> =
        sources.iter().map(|source| source.to_str().filter(is_a_word)).collect::<Option<_>>()?;
    let query = words.join(" ");
    if !(1..100).contains(&query.len()) || query.contains('\'') {
        return None;
    }
    Some(Failure::new(format!("to look for it in your library: `segue {verb}--search '{query}'`")))
}
