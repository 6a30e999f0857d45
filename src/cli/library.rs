//! `segue library` and `segue search`, which need no player.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use console::{Alignment, measure_text_width, pad_str, style};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::print;
use crate::base::text::{self, clock, printable};
use crate::base::{Exit, Failure, Outcome};
use crate::command::{Command, Library, Search};
use crate::ipc::{Connection, Folder};
use crate::library::{self, Listener, Progress, Track};
use crate::lookup;
use crate::source::Location;
use crate::track::Listing;

/// Shows how any scan goes. With its result comes whether all went well.
pub fn showing_progress<T>(work: impl FnOnce(Listener) -> T) -> (T, bool) {
    let (bar, is_clean) =
        (ProgressBar::no_length().with_finish(ProgressFinish::AndClear), AtomicBool::new(true));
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

pub fn tend(command: &Library) -> Outcome<Exit> {
    let here = std::env::current_dir().ok();
    let (answer, is_clean) =
        showing_progress(|listener| lookup::tend_library(command, here.as_deref(), listener));
    let answer = answer?;
    if let (false, Ok(folder)) = (matches!(command, Library::Status(_)), Folder::open()) {
        Connection::to_each(&folder).for_each(|player| player.tell("library changed"));
    }
    print::to_stdout(|out| print::answer(out, &Command::Library(command.clone()), answer))?;
    Ok(if is_clean || matches!(command, Library::Status(_)) { Exit::Done } else { Exit::Failed })
}

pub fn search(search: &Search) -> Outcome<Exit> {
    let index = showing_progress(library::ready).0?;
    let found = lookup::matches(&index, &search.query());
    let tracks = found.as_deref().unwrap_or_default();
    print::to_stdout(|out| match (search.json || search.format.is_some(), io::stdout().is_terminal()) {
        (true, _) => print::found(out, search, tracks.iter().map(|track| track.listing())),
        (_, true) => table(out, tracks),
        (_, false) => paths(out, tracks),
    })?;
    found.map(|_| Exit::Done)
}

/// As `segue` and `segue add` read them back. A disc image comes once for its tracks.
fn paths(out: &mut impl Write, tracks: &[Track]) -> io::Result<()> {
    let mut last = None;
    for path in tracks
        .iter()
        .map(|track| track.path())
        .filter(|path| last.replace(path.clone()).as_ref() != Some(path))
    {
        match path.to_string_lossy() {
            text if printable(&text) == text => out.write_all(path.as_os_str().as_bytes())?,
            _ => out.write_all(Location::File(path.clone()).to_url().as_bytes())?,
        }
        out.write_all(b"\n")?;
    }
    Ok(())
}

fn table(out: &mut impl Write, tracks: &[Track]) -> io::Result<()> {
    const HEADINGS: [&str; 5] = ["Artist", "Title", "Album", "Year", "Time"];
    let cells = |track: &Track| {
        let listing = track.listing();
        let title = listing.title_or_file_name().to_owned();
        let Listing { artist, album, more, duration, .. } = listing;
        let year = more.year();
        [artist, Some(title), album, year, duration.map(clock)]
            .map(|cell| printable(&cell.unwrap_or_default()))
    };
    let mut widths = tracks.iter().map(cells).fold(HEADINGS.map(str::len), |widths, row| {
        std::array::from_fn(|column| widths[column].max(measure_text_width(&row[column])).min(200))
    });
    let room = usize::from(console::Term::stdout().size().1).saturating_sub(2 * (HEADINGS.len() - 1));
    while widths.iter().sum::<usize>() > room
        && let Some(widest) = widths[..3].iter_mut().max().filter(|width| **width > 6)
    {
        *widest -= 1;
    }
    let line = |row: [String; 5]| {
        let side = |column| if column == 4 { Alignment::Right } else { Alignment::Left };
        let cell = |column: usize| match measure_text_width(&row[column]) > widths[column] {
            true => pad_str(
                &console::truncate_str(&row[column], widths[column], "…"),
                widths[column],
                side(column),
                None,
            )
            .into_owned(),
            false => pad_str(&row[column], widths[column], side(column), None).into_owned(),
        };
        [0, 1, 2, 3, 4].map(cell).join("  ")
    };
    if !tracks.is_empty() {
        writeln!(out, "{}", style(line(HEADINGS.map(String::from))).dim())?;
    }
    tracks.iter().try_for_each(|track| writeln!(out, "{}", line(cells(track))))
}

/// For `segue add radiohead`: words that name no file, and do not look as if they were meant to.
pub fn suggest_a_search(verb: &str, sources: &[OsString]) -> Option<Failure> {
    let is_a_word = |word: &&str| !word.is_empty() && !word.contains(['/', '.']) && !Path::new(word).exists();
    let words: Vec<_> =
        sources.iter().map(|source| source.to_str().filter(is_a_word)).collect::<Option<_>>()?;
    let query =
        Some(words.join(" ")).filter(|query| (1..100).contains(&query.len()) && !query.contains('\''))?;
    Some(Failure::new(format!("to look for it in your library: `segue {verb}--search '{query}'`")))
}
