//! What segue reads of an MP4 beside symphonia: the edit list, which makes AAC gapless, whether it
//! comes in fragments, its chapters, and its tags without its cover.

mod chapters;
mod metadata;
mod track;

mod boxes;
mod padding;
pub(super) mod segment;

use symphonia::core::io::MediaSource;

use super::{Container, Link, Survey};
use crate::audio::rescale;
use crate::base::{Failure, Outcome};
use crate::decode::span::Span;
use crate::decode::tags::{Extras, Tags, look_at};
use crate::source::Input;
use boxes::{box_header, children, find, scale, time_width};
use padding::Unpadded;
use track::{coding, is_enabled, plain_survey, track_id};

/// The largest index that is searched; a day of AAC needs half of this.
const MAX_INDEX_BYTES: u64 = 32 << 20;
const MAX_TOP_BOXES: usize = 64;
/// The frames by which the decoder of HE-AAC's treble lags. iTunSMPB leaves them out of its delay.
const SBR_DELAY: u64 = 962;

pub(super) struct Mp4Index {
    pub is_only_audio: bool,
    /// The id of the track that is to play, and its position among the audio tracks.
    pub audio_id: Option<u32>,
    pub audio_position: usize,
    /// The ticks in a second of that track.
    media_scale: Option<u32>,
    /// Then the lengths that it states are those of its first fragment, if of any.
    is_fragmented: bool,
    /// symphonia passes over a last fragment that is cut short without a word.
    pub is_cut_short: bool,
    edit: Option<EditListEntry>,
    tags: Tags,
    chapter_track: Vec<chapters::Sample>,
    /// Without tags or trims, and only if no decoder is needed to tell.
    plain: Option<Survey>,
}

/// The stretch of the audio track that is meant to be heard.
struct EditListEntry {
    start: u64,
    media_scale: u32,
    duration: u64,
    movie_scale: u32,
}

impl EditListEntry {
    /// Its start and its length, which is 0 if it is not stated.
    fn in_frames(&self, rate: u32) -> (u64, u64) {
        let start = rescale(self.start, self.media_scale, rate).min(1 << 46);
        let length = rescale(self.duration, self.movie_scale, rate).min(1 << 46);
        (start, length)
    }
}

impl Mp4Index {
    /// The titles lie among the audio, so over the network only a few are fetched, and none if the
    /// index has them.
    pub fn read_chapter_titles(&mut self, input: &mut Input) {
        const MAX_REQUESTS: usize = 16;
        let count = self.chapter_track.len();
        let is_local = input.is_local();
        if count > self.tags.chapters.len() || (count > 0 && is_local) {
            self.tags.chapters = Default::default();
            let can_fetch = is_local || (input.is_seekable() && count <= MAX_REQUESTS);
            for sample in &self.chapter_track {
                let title = if can_fetch { sample.title(input) } else { None };
                self.tags.chapters.push(sample.start, Some(sample.end), title);
            }
        }
    }

    /// Gives the link its tags, its origin and its end.
    pub fn describe(&mut self, link: &mut Link) {
        let whole = link.length.map(|length| length + link.origin as u64);
        if let Some((origin, length)) = self.stretch(whole, link.rate) {
            link.origin = origin as i64;
            link.length = length;
        }
        if self.is_fragmented && self.tags.itunes_trim.is_none() {
            link.length = whole.map(|whole| whole.saturating_sub(link.origin as u64));
            link.estimated = true;
        } else {
            link.end = link.length.map(|length| length as i64);
        }
        link.tags = std::mem::take(&mut self.tags);
    }

    /// Of a file in fragments, `describe` cannot give the end. It is found as the packets come.
    pub fn without_padding(&self, packets: Box<dyn Container>, rate: u32) -> Box<dyn Container> {
        if !self.is_fragmented {
            return packets;
        }
        let edit_end = match self.edit.as_ref().map(|edit| edit.in_frames(rate)) {
            Some((start, length)) if length > 0 => Some((start + length) as i64),
            _ => None,
        };
        Box::new(Unpadded::new(packets, edit_end))
    }

    pub fn survey(mut self) -> Option<Survey> {
        if self.is_fragmented {
            return None;
        }
        let plain = self.plain.take()?;
        let length = self.stretch(plain.length, plain.rate).map_or(plain.length, |(_, length)| length);
        Some(Survey { length, tags: self.tags, ..plain })
    }

    /// The first frame that is meant to be heard and the count of them, by iTunSMPB or else the edit list.
    fn stretch(&self, whole: Option<u64>, rate: u32) -> Option<(u64, Option<u64>)> {
        if let Some((delay, frames)) = self.tags.itunes_trim {
            let (delay, frames) = self.itunes_trim_in_frames(delay, frames, whole, rate);
            return Some((delay, Some(frames)));
        }
        let edit = self.edit.as_ref()?;
        let (start, stated) = edit.in_frames(rate);
        // The edit's length is rounded to the movie's tick; the track's is exact, if it is the same.
        let tick = u64::from(rate.div_ceil(edit.movie_scale));
        let length = match whole.map(|whole| whole.saturating_sub(start)) {
            Some(rest) if stated == 0 || rest < stated + tick => Some(rest),
            _ if stated > 0 => Some(stated),
            _ => None,
        };
        Some((start, length))
    }

    /// iTunSMPB counts the track's ticks, and iTunes and fdkaac time HE-AAC at half the rate of its output.
    fn itunes_trim_in_frames(&self, delay: u64, length: u64, whole: Option<u64>, rate: u32) -> (u64, u64) {
        let is_timed_by_core = self.media_scale.is_some_and(|scale| 2 * u64::from(scale) == u64::from(rate));
        let whole = match whole {
            Some(whole) if !self.is_fragmented => whole,
            _ => u64::MAX,
        };
        // Counts that are far too large for ticks were written as frames.
        let can_be_ticks = delay + length <= whole / 4 * 3;
        if !is_timed_by_core || !can_be_ticks {
            return (delay, length);
        }
        let start = 2 * delay + SBR_DELAY;
        (start, (2 * length).min(whole.saturating_sub(start)))
    }
}

/// `None` if this is not MP4, or has no index. It does not move `input`.
pub(super) fn read_index(input: &mut Input, extras: &mut Extras) -> Outcome<Option<Mp4Index>> {
    if input.peek(8)?.get(4..) != Some(b"ftyp") {
        return Ok(None);
    }
    input.seek_at_any_cost();
    let mut at = 0;
    for _ in 0..MAX_TOP_BOXES {
        let Some((name, header, size)) = box_header(fetch(input, at, 16)?[..].into()) else { break };
        match &name {
            b"moov" if size <= MAX_INDEX_BYTES || input.file().is_some() => {
                let start = at + header;
                let size = size - header;
                let index = match input.file() {
                    Some(_) => look_at(input, start, size, |movie| parse_index(movie, extras))??,
                    None => parse_index(fetch(input, start, size)?[..].into(), extras)?,
                };
                let is_cut_short = index.is_fragmented && input.is_local() && ends_within_a_box(input, at)?;
                return Ok(Some(Mp4Index { is_cut_short, ..index }));
            }
            b"mdat" if !input.is_seekable() => {
                return Err(Failure::new(
                    "this MP4 keeps its index at the end, so it cannot be read from a pipe",
                ));
            }
            _ => at = at.saturating_add(size),
        }
    }
    Ok(None)
}

fn ends_within_a_box(input: &mut Input, mut at: u64) -> Outcome<bool> {
    let mut last = None;
    while let Some((name, _, size)) = box_header(fetch(input, at, 16)?[..].into()) {
        at = at.saturating_add(size);
        last = Some(name);
    }
    // Other bytes at the end, such as a tag, only look like a box.
    Ok(Some(at) > input.length() && last.is_some_and(|name| [b"moof", b"mdat"].contains(&&name)))
}

fn fetch(input: &mut Input, at: u64, count: u64) -> Outcome<Vec<u8>> {
    if input.is_seekable() {
        return Ok(input.bytes_at(at, count as usize)?);
    }
    if at > MAX_INDEX_BYTES {
        return Ok(Vec::new());
    }
    Ok(input.peek((at + count) as usize)?.get(at as usize..).unwrap_or_default().into())
}

fn parse_index(movie: Span, extras: &mut Extras) -> Outcome<Mp4Index> {
    let tracks = |kind: [u8; 4]| {
        let handler = |track| find(track, &[b"mdia", b"hdlr"])?.array(8);
        children(movie)
            .filter(move |&(name, track)| &name == b"trak" && handler(track) == Some(kind))
            .map(|(_, track)| track)
    };
    let is_coded_as =
        |track, names: &[&[u8; 4]]| coding(track).is_some_and(|(name, _)| names.contains(&&name));
    // Of several languages or mixes, the default one is enabled.
    let audio_position = tracks(*b"soun").position(is_enabled).unwrap_or(0);
    let audio = tracks(*b"soun").nth(audio_position);
    if audio.is_some_and(|track| is_coded_as(track, &[b"drms", b"enca", b"aavd"])) {
        return Err(Failure::new("it is protected by DRM, which is not supported"));
    }
    // A cover, or a picture for each chapter.
    let is_still = |track| {
        let count =
            find(track, &[b"mdia", b"minf", b"stbl", b"stsz"]).and_then(|sizes| sizes.big_endian(8, 4));
        let has_chapters = || audio.and_then(|audio| find(audio, &[b"tref", b"chap"])).is_some();
        count == Some(1) || (is_coded_as(track, &[b"jpeg", b"png "]) && has_chapters())
    };
    Ok(Mp4Index {
        is_only_audio: audio.is_some() && tracks(*b"vide").all(is_still),
        audio_id: audio.and_then(track_id),
        audio_position,
        media_scale: audio.and_then(|track| scale(find(track, &[b"mdia", b"mdhd"])?)),
        is_fragmented: find(movie, &[b"mvex"]).is_some(),
        is_cut_short: false,
        edit: audio.and_then(|track| first_edit(movie, track)),
        plain: audio.and_then(plain_survey),
        tags: read_tags(movie, extras),
        chapter_track: audio
            .and_then(|audio| chapters::of_track(audio, tracks(*b"text")))
            .unwrap_or_default(),
    })
}

fn read_tags(movie: Span, extras: &mut Extras) -> Tags {
    let mut tags = metadata::read(movie, extras);
    chapters::of_list(movie, &mut tags.chapters);
    tags
}

fn first_edit(movie: Span, track: Span) -> Option<EditListEntry> {
    let movie_scale = scale(find(movie, &[b"mvhd"])?)?;
    let media_scale = scale(find(track, &[b"mdia", b"mdhd"])?)?;
    let list = find(track, &[b"edts", b"elst"])?;
    let width = time_width(list);
    let row_bytes = 2 * width + 4;
    let mut edits = (0..list.len.saturating_sub(8) / row_bytes).map(|row| list.after(8 + row * row_bytes));
    // An edit that starts at -1 is a delay, not a stretch of the track.
    let edit = edits.find(|edit| edit.big_endian(width, 1) < Some(0x80))?;
    Some(EditListEntry {
        duration: edit.big_endian(0, width)?,
        start: edit.big_endian(width, width)?,
        media_scale,
        movie_scale,
    })
}
