//! From what a user names (files, folders, playlists) to the entries of a queue, and back.

mod children;
mod cue;
mod expand;
mod feed;
mod folder;
mod garbled;
pub mod heard;
mod images;
mod list;
mod m3u;
mod microsoft;
mod options;
mod page;
mod pls;
mod relocate;
mod resolve;
pub mod stored;
mod subscriptions;
#[cfg(test)]
mod tests;
mod tracks;
mod xspf;

pub use children::{Child, children, is_hidden, unsorted_children};
pub use expand::{Expansion, MAX_PROBLEMS, expand, expand_from, expand_opened, expand_rows, expand_to_store};
pub use folder::{audio_files, is_audio, is_playlist};
pub use images::{Images, is_sheet, part_number, split_part};
pub use m3u::save;
pub use relocate::relocate_stored;
pub use resolve::stored_folder;
pub use tracks::{OpenTrack, Tracks};

use std::borrow::Cow;

use crate::base::{Failure, Outcome, limits};
use crate::source::{Encoding, ListFormat};
use crate::track::{Label, Options};

/// One entry as a playlist spells it.
#[derive(Debug, PartialEq)]
struct Row {
    target: String,
    label: Option<Box<Label>>,
    options: Option<Box<Options>>,
    line: usize,
}

/// What a playlist holds. A fault on one line leaves the others.
#[derive(Debug, Default)]
struct ParsedRows {
    rows: Vec<Row>,
    faults: Vec<(usize, String)>,
}

impl ParsedRows {
    fn push(&mut self, target: &str, label: Label, line: usize) -> Outcome {
        self.push_with_options(target, label, None, line)
    }

    fn push_with_options(
        &mut self,
        target: &str,
        label: Label,
        options: Option<Options>,
        line: usize,
    ) -> Outcome {
        let label = if label == Label::default() { None } else { Some(Box::new(label)) };
        self.rows.push(Row { target: target.into(), label, options: options.map(Box::new), line });
        self.check_room(0)
    }

    fn fault(&mut self, line: usize, cause: impl Into<String>) -> Outcome {
        self.faults.push((line, cause.into()));
        self.check_room(0)
    }

    /// Fails if it would be past the limit with `count` more rows.
    fn check_room(&self, count: usize) -> Outcome {
        if self.rows.len() + self.faults.len() + count > limits::QUEUE_ENTRIES {
            Err(limits::too_many_entries())
        } else {
            Ok(())
        }
    }
}

fn decode(bytes: &[u8], encoding: Option<Encoding>) -> Outcome<Cow<'_, str>> {
    let (text, fault) = decode_lossily(bytes, encoding);
    fault.map_or(Ok(text), Err)
}

/// The text, and the fault if some of its bytes are none.
fn decode_lossily(bytes: &[u8], encoding: Option<Encoding>) -> (Cow<'_, str>, Option<Failure>) {
    // A byte order mark goes before what XML declares, and that before what was asked for.
    Encoding::checked_text(crate::base::xml::declared_encoding(bytes).map(Encoding).or(encoding), bytes)
}

fn parse(
    bytes: &[u8],
    format: ListFormat,
    encoding: Option<Encoding>,
    context: feed::FeedContext,
) -> Outcome<ParsedRows> {
    if format.is_of_podcasts() {
        return feed::parse(bytes, encoding, context);
    }
    let text = match decode(bytes, encoding) {
        Ok(text) => text,
        Err(failure) if format.is_cue() && !bytes.contains(&0) => {
            return garbled::parse(bytes, encoding, &failure);
        }
        Err(failure) => return Err(failure),
    };
    let format = if format.is_cue() { format } else { ListFormat::of_text(&text).unwrap_or(format) };
    match format {
        ListFormat::M3u => m3u::parse(&text),
        ListFormat::Page => page::parse(&text),
        ListFormat::Pls => pls::parse(&text),
        ListFormat::Xspf => xspf::parse(&text),
        ListFormat::Cue | ListFormat::InnerCue => cue::parse(&text),
        ListFormat::Microsoft => microsoft::parse(&text),
        ListFormat::Feed | ListFormat::Opml => feed::parse(bytes, encoding, context),
    }
}

/// The tracks into which the sheet in a file's own tags divides it. None, if it does not.
pub fn inner_tracks(sheet: &str) -> Vec<Label> {
    let rows = cue::parse(sheet).map(|parsed| parsed.rows).ok().filter(|rows| rows.len() > 1);
    rows.into_iter().flatten().filter_map(|row| row.label.map(|label| *label)).collect()
}

/// As much of a row's target as an error shows.
fn shortened(target: &str) -> String {
    target.trim().chars().take(500).collect()
}

/// A stated length in seconds; streams state -1.
fn stated_seconds(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|seconds: &f64| seconds.is_finite() && *seconds > 0.0)
}

#[cfg(feature = "fuzzing")]
pub fn fuzz(bytes: &[u8]) {
    for format in [
        ListFormat::M3u,
        ListFormat::Pls,
        ListFormat::Xspf,
        ListFormat::Cue,
        ListFormat::Microsoft,
        ListFormat::Feed,
    ] {
        let _ = parse(bytes, format, None, feed::FeedContext::NONE);
    }
}
