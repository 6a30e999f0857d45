//! Answers as people and programs read them.

mod json;
mod status;
mod tables;

pub use status::status_line;

use std::io::{self, BufWriter, ErrorKind, StdoutLock, Write};

use crate::base::text::{self, clock, printable};
use crate::base::{Failure, Outcome};
use crate::command::{Answer, Command, Fx, HistoryArgs, LibraryCommand, PlayListing, SearchArgs};
use crate::track::Listing;

pub fn to_stdout(print: impl FnOnce(&mut BufWriter<StdoutLock>) -> io::Result<()>) -> Outcome {
    let mut out = BufWriter::new(io::stdout().lock());
    print(&mut out).and_then(|()| out.flush()).map_err(|error| match error.kind() {
        ErrorKind::BrokenPipe => Failure::CLOSED_PIPE,
        _ => Failure::io("cannot write to standard output", &error),
    })
}

pub fn answer(out: &mut impl Write, command: &Command, answer: Answer) -> io::Result<()> {
    if let Some(remark) = answer.remark() {
        text::complain(remark);
    }
    text(out, command, answer)
}

/// The part of an answer that goes to standard output.
pub fn text(out: &mut impl Write, command: &Command, answer: Answer) -> io::Result<()> {
    if json::is_asked_for(command) {
        return json::answer(out, answer);
    }
    match (command, answer) {
        (Command::Fx(Fx::Play(fire)), Answer::Fired { id, .. }) if fire.print_id => {
            writeln!(out, "{}", printable(&id))
        }
        (
            Command::Volume(asked) | Command::Fx(Fx::Volume { volume: asked, .. }),
            Answer::Volume { volume },
        ) if asked.change.is_none() && asked.to.is_none() => {
            writeln!(out, "{}%", (volume * 10.0).round() / 10.0)
        }
        (Command::Status(view), Answer::Status(status)) => {
            writeln!(out, "{}", view.custom_line(&status).unwrap_or_else(|| status::status_report(&status)))
        }
        (Command::Search(search), Answer::Found { tracks }) => found(out, search, tracks.into_iter()),
        (Command::History(view), Answer::History { history }) => plays(out, view, history.into_iter()),
        (_, Answer::Bookmarks { bookmarks }) => tables::bookmark_table(out, &bookmarks),
        (_, Answer::Playlists { playlists }) => tables::playlist_table(out, &playlists),
        (_, Answer::Ratings { ratings }) => tables::rating_table(out, &ratings),
        (Command::Library(LibraryCommand::Status(_)), Answer::Library(library)) => {
            tables::library_counts(out, &library)?;
            for folder in &library.folders {
                writeln!(out, "{}", printable(folder))?;
            }
            Ok(())
        }
        (Command::Queue(view), Answer::Queue { queue, .. }) if view.format.is_some() => {
            for line in queue.into_iter().filter_map(|track| view.custom_line(track)) {
                writeln!(out, "{line}")?;
            }
            Ok(())
        }
        (_, Answer::Library(library)) => tables::library_counts(out, &library),
        (_, Answer::Players { players }) => tables::player_table(out, &players),
        (_, Answer::Queue { index, queue, .. }) => tables::queue_table(out, &queue, index),
        (_, Answer::QueueTime(time)) => writeln!(out, "{time}"),
        (_, Answer::Chapters { index, chapters }) => tables::chapter_table(out, &chapters, index),
        (_, Answer::Lyrics { index, lyrics }) => tables::lyrics_table(out, &lyrics, index),
        (_, Answer::Cues { cues }) => tables::cue_table(out, &cues),
        (_, Answer::Info { tracks }) => {
            for track in &tracks {
                tables::info(out, track)?;
            }
            Ok(())
        }
        (_, Answer::Devices { devices }) => tables::device_table(out, &devices),
        (_, Answer::Outputs { outputs }) => tables::output_table(out, &outputs),
        (_, Answer::Effects { voices, loaded }) => tables::effect_table(out, &voices, &loaded),
        _ => Ok(()),
    }
}

pub fn found(
    out: &mut impl Write,
    search: &SearchArgs,
    tracks: impl Iterator<Item = Listing>,
) -> io::Result<()> {
    if search.json {
        return json::track_array(out, tracks);
    }
    for track in tracks {
        let path = printable(&track.path);
        writeln!(out, "{}", search.custom_line(track).unwrap_or(path))?;
    }
    Ok(())
}

pub fn plays(
    out: &mut impl Write,
    view: &HistoryArgs,
    plays: impl Iterator<Item = PlayListing>,
) -> io::Result<()> {
    if view.json {
        return json::array(out, plays);
    }
    for play in plays {
        let line = view.custom_line(&play).unwrap_or_else(|| {
            let start = text::local_time(play.time).strftime("%Y-%m-%d %H:%M");
            format!("{start}  {:>7}  {}", clock(play.played), play.track.name())
        });
        writeln!(out, "{line}")?;
    }
    Ok(())
}
