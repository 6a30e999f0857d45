//! The tracks that a render has played, from which its file gets tags, a cover and chapters.

use std::path::Path;
use std::time::Duration;

use super::heard::HeardItem;
use crate::audio::{Speed, Time};
use crate::base::{Outcome, limits, text};
use crate::decode::Tag;
use crate::output::{Chapter, Metadata, TagValue};
use crate::track::{cover, file_name};

/// Where a chapter begins, in frames of the output.
struct ChapterStart {
    frame: u64,
    title: Option<String>,
}

#[derive(Default)]
pub(super) struct Tracklist {
    /// That of the last track, as it last was.
    pub speed: Speed,
    first: Option<HeardItem>,
    /// A track that is repeated is still one.
    has_several: bool,
    /// The tags that every track so far has.
    shared_tags: Vec<(Tag, String)>,
    /// It has one more than the limit of chapters at most.
    starts: Vec<ChapterStart>,
}

impl Tracklist {
    pub fn note_start(&mut self, frame: u64, track: HeardItem) {
        let tags = track.description().tags.text_without(&[Tag::Name]);
        if self.starts.len() <= limits::CHAPTERS {
            let title = tags.text(Tag::Title).or_else(|| {
                let address = track.item.entry.location.address();
                Some(Path::new(file_name(&address)).file_stem()?.to_string_lossy().into_owned())
            });
            self.starts.push(ChapterStart { frame, title });
        }
        if let Some(first) = &self.first {
            self.has_several |= first.item.id != track.item.id;
            self.shared_tags.retain(|(tag, text)| tags.values(*tag).any(|other| other == text.as_str()));
        } else {
            self.shared_tags = tags.iter().map(|(tag, text)| (tag, text.into())).collect();
            self.first = Some(track);
        }
    }

    /// `end` is the length of the render. It reads the cover from the disk, or fetches it.
    pub fn into_metadata(self, end: u64, rate: u32) -> Metadata {
        let Self { speed, first: Some(first), has_several, shared_tags, starts } = self else {
            return Metadata::default();
        };
        let mut cover = None;
        if !has_several || shared_tags.iter().any(|(tag, _)| *tag == Tag::Album) {
            match cover_of(&first) {
                Ok(found) => cover = found,
                Err(failure) => text::complain(format!("warning: the cover is left out: {failure}")),
            }
        }
        let mut marks = if has_several { starts } else { own_chapters(&first, &starts, end, speed, rate) };
        marks.retain(|mark| mark.frame < end);
        if marks.len() > limits::CHAPTERS {
            text::complain("warning: the chapters are left out, as they are more than the limit of 10,000");
            marks.clear();
        }
        let tags = shared_tags.into_iter().map(TagValue::from).collect();
        Metadata { tags, cover, chapters: chapters(marks, end, rate) }
    }
}

fn cover_of(track: &HeardItem) -> Outcome<Option<Vec<u8>>> {
    if let Some(url) = track.description().cover {
        return cover::fetch(&url).map(Some);
    }
    let Some(path) = track.item.entry.location.path() else { return Ok(None) };
    let Some(found) = cover::find(path)? else { return Ok(None) };
    let (_, picture) = found.read(path)?;
    Ok(Some(picture))
}

/// The chapters of one track, in each of its plays. They already suit its cuts and loops.
fn own_chapters(
    track: &HeardItem,
    plays: &[ChapterStart],
    end: u64,
    speed: Speed,
    rate: u32,
) -> Vec<ChapterStart> {
    let Some(details) = &track.details else { return Vec::new() };
    let listing = details.chapters.listing();
    let mut marks = Vec::new();
    for (number, play) in plays.iter().enumerate() {
        let play_end = plays.get(number + 1).map_or(end, |next| next.frame);
        for (place, chapter) in listing.iter().cycle().enumerate() {
            let Some(start) = details.chapters.start(place) else { break };
            let frame = play.frame + speed.takes(start.frames(rate));
            if frame >= play_end || marks.len() > limits::CHAPTERS {
                break;
            }
            marks.push(ChapterStart { frame, title: chapter.title.clone() });
        }
    }
    marks
}

/// Each lasts until the next begins.
fn chapters(marks: Vec<ChapterStart>, end: u64, rate: u32) -> Vec<Chapter> {
    // Files count in milliseconds. Rounding down keeps a chapter's first sound within it.
    let time = |frame| Duration::from_millis(Time::Frames(frame).duration(rate).as_millis() as u64);
    let ends = Vec::from_iter(marks.iter().skip(1).map(|mark| mark.frame).chain([end]));
    let all = marks.into_iter().zip(ends);
    all.map(|(mark, end)| Chapter { title: mark.title, start: time(mark.frame), end: time(end) })
        .filter(|chapter| chapter.start < chapter.end)
        .collect()
}
