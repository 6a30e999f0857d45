//! The tags and chapters that symphonia has read.

use symphonia::core::formats::FormatReader;
use symphonia::core::meta::{ChapterGroupItem, MetadataRevision, RawValue, StandardTag};

use crate::decode::tags::Tags;

/// Takes the tags that symphonia has come across on its way to the audio. The latest go first.
pub(super) fn take_tags(reader: &mut dyn FormatReader, is_ogg: bool) -> Tags {
    let mut tags = chapters_of(reader);
    let mut log = reader.metadata();
    let revisions: Vec<_> = std::iter::from_fn(|| log.pop()).collect();
    for revision in revisions.iter().chain(log.current()) {
        tags = tags_of(revision, is_ogg).or(tags);
    }
    tags
}

/// symphonia takes these comments out from among the others, so they are put together again.
fn chapters_of(reader: &dyn FormatReader) -> Tags {
    let mut tags = Tags::default();
    for (number, item) in reader.chapters().iter().flat_map(|group| &group.items).enumerate() {
        let ChapterGroupItem::Chapter(chapter) = item else { continue };
        tags.add(&format!("CHAPTER{number:04}"), &format!("{:.3}", chapter.start_time.as_secs_f64()));
        // symphonia reads three digits of a chapter's number, and takes any more for the name of a tag.
        for tag in &chapter.tags {
            tags.add(&format!("CHAPTER{number:04}{}", tag.raw.key), &tag.raw.value.to_string());
        }
    }
    tags
}

fn tags_of(revision: &MetadataRevision, is_ogg: bool) -> Tags {
    let mut tags = Tags::default();
    let of_tracks = revision.per_track.iter().flat_map(|track| &track.metadata.tags);
    for tag in revision.media.tags.iter().chain(of_tracks) {
        // What an Ogg's comment means is left to `Tags::add`, as in a scan, so that the two agree.
        let meaning = if is_ogg { None } else { tag.std.as_ref() };
        match meaning {
            Some(StandardTag::TrackTitle(text)) => tags.add("title", text),
            Some(StandardTag::Artist(text)) => tags.add("artist", text),
            Some(StandardTag::Album(text)) => tags.add("album", text),
            Some(StandardTag::AlbumArtist(text)) => tags.add("album artist", text),
            Some(StandardTag::Genre(text)) => tags.add("genre", text),
            Some(StandardTag::RecordingDate(text) | StandardTag::ReleaseDate(text)) => tags.add("date", text),
            Some(StandardTag::TrackNumber(number)) => tags.add("track", &number.to_string()),
            Some(StandardTag::DiscNumber(number)) => tags.add("disc", &number.to_string()),
            Some(StandardTag::CompilationFlag(true)) => tags.add("compilation", "1"),
            _ => {
                if let RawValue::String(text) = &tag.raw.value {
                    tags.add(&tag.raw.key, text);
                }
            }
        }
    }
    tags
}
