//! What the targets in `tests/fuzz` run: the parsers that the project wrote, on any bytes.

use std::io::{Cursor, Write};
use std::panic;

use crate::base::{Outcome, words};
use crate::decode::{self, Decoder, ReadOptions};
use crate::source::Input;
use crate::{command, mpd, output, playlist, source, track};

/// A few packets reach every parser, and more would only slow the search.
const BLOCKS: usize = 8;

/// A library's panic costs a user one track, as `decode::guarded` catches it. Any other is a finding.
pub fn set_up() {
    let report_finding = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        let is_in_a_library = info.location().is_some_and(|place| place.file().contains("/registry/src/"));
        if !(is_in_a_library && decode::panic_is_caught()) {
            report_finding(info);
        }
    }));
}

/// Containers and tags, as a scan, a local file and a pipe each read them.
pub fn audio(bytes: &[u8]) {
    let mut file = tempfile::NamedTempFile::new().expect("there is no temporary folder");
    file.write_all(bytes).expect("the temporary folder is full");
    let _ = decode::survey(file.path(), None);
    let _ = decode::embedded_cover(file.path());
    let _ = decode::embedded_lyrics(file.path(), None);
    let _ = decode::guarded(|| play(Input::of_file(file.path())?));
    let _ = decode::guarded(|| play(Input::from_reader(Cursor::new(bytes.to_vec()))));
}

fn play(input: Input) -> Outcome {
    let mut decoder = Decoder::open(input, ReadOptions::default())?;
    for block in 0..BLOCKS {
        if block == BLOCKS / 2 && decoder.can_seek() {
            decoder.seek(3000)?;
        }
        decoder.next()?;
    }
    Ok(())
}

/// Playlists, feeds and LRC.
pub fn playlists(bytes: &[u8]) {
    playlist::fuzz(bytes);
    let _ = track::Lyrics::parse(&String::from_utf8_lossy(bytes));
}

/// What web servers, sound servers and clients send.
pub fn protocols(bytes: &[u8]) {
    source::fuzz(bytes);
    output::fuzz(bytes);
    mpd::fuzz(bytes);
    if let Ok(words) = words::split(bytes) {
        let _ = command::parse(words);
    }
}
