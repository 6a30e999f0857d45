//! `segue search`, which needs no player.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use console::style;

use super::{library, print};
use crate::base::text::{clock, printable};
use crate::base::{Exit, Failure, Outcome, width};
use crate::command::SearchArgs;
use crate::decode::Tag;
use crate::library::{StatsReader, Track};
use crate::lookup;
use crate::source::Location;

pub fn search(search: &SearchArgs) -> Outcome<Exit> {
    let index = library::ready()?;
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
    for &track in tracks {
        writeln!(out, "{}", table_line(cells(track), widths))?;
    }
    Ok(())
}

fn cells(track: Track) -> [String; 5] {
    let tags = track.tags();
    let title = tags.text(Tag::Title).unwrap_or_else(|| track.file_name().display().to_string());
    let year = tags.year().map(|year| year.to_string());
    [tags.any_artist(), Some(title), tags.text(Tag::Album), year, track.duration().map(clock)]
        .map(|cell| printable(&cell.unwrap_or_default()))
}

/// The widest of the first three columns is narrowed until the table fits the terminal.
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
