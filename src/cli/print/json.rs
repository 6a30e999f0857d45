//! Answers as JSON.

use std::io::{self, Write};

use serde::Serialize;

use crate::base::text;
use crate::command::{
    Answer, BookmarksArgs, Command, Fx, Info, Json, LibraryCommand, OutputsArgs, PlaylistsArgs,
    QueueListingOptions, StatusView,
};
use crate::track::Listing;

pub fn is_asked_for(command: &Command) -> bool {
    matches!(
        command,
        Command::Queue(QueueListingOptions { json: true, .. })
            | Command::Status(StatusView { json: true, .. })
            | Command::Players(Json { json: true })
            | Command::Bookmarks(BookmarksArgs { view: Json { json: true }, .. })
            | Command::Cues(Json { json: true })
            | Command::Devices(Json { json: true })
            | Command::Outputs(OutputsArgs { view: Json { json: true }, .. })
            | Command::Library(LibraryCommand::Status(Json { json: true }))
            | Command::Fx(Fx::List(Json { json: true }))
            | Command::Chapters { output: Json { json: true }, .. }
            | Command::Lyrics { output: Json { json: true }, .. }
            | Command::Info(Info { output: Json { json: true }, .. })
            | Command::Playlists(PlaylistsArgs { view: Json { json: true }, .. })
    )
}

pub fn answer(out: &mut impl Write, answer: Answer) -> io::Result<()> {
    let line = match answer {
        Answer::Queue { queue: tracks, .. } | Answer::Info { tracks } => {
            return track_array(out, tracks.into_iter());
        }
        Answer::Status(status) => text::json(&status),
        Answer::Library(library) => text::json(&library),
        Answer::Players { players } => text::json(&players),
        Answer::Bookmarks { bookmarks } => text::json(&bookmarks),
        Answer::Playlists { playlists } => text::json(&playlists),
        Answer::Cues { cues } => text::json(&cues),
        Answer::Devices { devices } => text::json(&devices),
        Answer::Outputs { outputs } => text::json(&outputs),
        Answer::Chapters { chapters, .. } => text::json(&chapters),
        Answer::Lyrics { lyrics, .. } => text::json(&lyrics),
        Answer::Effects { voices, loaded } => {
            text::json(&serde_json::json!({ "voices": voices, "loaded": loaded }))
        }
        _ => return Ok(()),
    };
    writeln!(out, "{line}")
}

pub fn track_array(out: &mut impl Write, tracks: impl Iterator<Item = Listing>) -> io::Result<()> {
    array(out, tracks.map(Listing::complete))
}

/// Writes one item at a time, as there may be millions.
pub fn array(out: &mut impl Write, items: impl Iterator<Item = impl Serialize>) -> io::Result<()> {
    write!(out, "[")?;
    for (row, item) in items.enumerate() {
        if row > 0 {
            write!(out, ",")?;
        }
        out.write_all(text::json(&item).as_bytes())?;
    }
    writeln!(out, "]")
}
