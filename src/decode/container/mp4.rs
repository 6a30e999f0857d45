//! What symphonia does not tell of an MP4: the edit list, which makes AAC gapless, and whether it
//! comes in fragments.

use symphonia::core::io::MediaSource;

use super::Link;
use crate::audio::rescale;
use crate::base::{Failure, Outcome};
use crate::source::Input;

/// The largest index that is searched; a day of AAC needs half of this.
const MOST_INDEX_BYTES: u64 = 32 << 20;
const MOST_TOP_BOXES: usize = 64;

pub(super) struct Index {
    pub is_only_audio: bool,
    /// Then the lengths that it states are those of its first fragment, if of any.
    is_fragmented: bool,
    /// symphonia passes over a last fragment that is cut short without a word.
    pub is_cut_short: bool,
    edit: Option<Edit>,
}

/// The stretch of the audio track that is meant to be heard.
struct Edit {
    start: u64,
    media_scale: u32,
    duration: u64,
    movie_scale: u32,
}

impl Index {
    /// Sets the link's origin and end, by iTunSMPB or else the edit list.
    pub fn trim(self, link: &mut Link) {
        let whole = link.length.map(|length| length + link.origin as u64);
        if let Some((delay, frames)) = link.tags.itunes_trim {
            (link.origin, link.length) = (delay as i64, Some(frames));
        } else if let Some(edit) = self.edit {
            let start = rescale(edit.start, edit.media_scale, link.rate).min(1 << 46);
            let stated = rescale(edit.duration, edit.movie_scale, link.rate).min(1 << 46);
            // The edit's length is rounded to the movie's tick; the track's is exact, if it is the same.
            let tick = u64::from(link.rate.div_ceil(edit.movie_scale));
            let rest = whole.map(|whole| whole.saturating_sub(start));
            link.origin = start as i64;
            link.length = match rest {
                Some(rest) if stated == 0 || rest < stated + tick => Some(rest),
                _ => Some(stated).filter(|&stated| stated > 0),
            };
        }
        if self.is_fragmented && link.tags.itunes_trim.is_none() {
            (link.length, link.estimated) =
                (whole.map(|whole| whole.saturating_sub(link.origin as u64)), true);
        } else {
            link.end = link.length.map(|length| length as i64);
        }
    }
}

/// `None` if this is not MP4, or has no index. It does not move `input`.
pub(super) fn read_index(input: &mut Input) -> Outcome<Option<Index>> {
    if input.peek(8)?.get(4..) != Some(b"ftyp") {
        return Ok(None);
    }
    input.seek_at_any_cost();
    let mut at = 0;
    for _ in 0..MOST_TOP_BOXES {
        let Some((name, header, size)) = box_header(&fetch(input, at, 16)?) else { break };
        match &name {
            b"moov" if size <= MOST_INDEX_BYTES => {
                let index = parse_index(&fetch(input, at + header, size - header)?)?;
                let is_cut_short = index.is_fragmented && input.is_local() && ends_within_a_box(input, at)?;
                return Ok(Some(Index { is_cut_short, ..index }));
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
    while let Some((name, _, size)) = box_header(&fetch(input, at, 16)?) {
        (at, last) = (at.saturating_add(size), Some(name));
    }
    // Other bytes at the end, such as a tag, only look like a box.
    Ok(Some(at) > input.length() && last.is_some_and(|name| [b"moof", b"mdat"].contains(&&name)))
}

fn fetch(input: &mut Input, at: u64, count: u64) -> Outcome<Vec<u8>> {
    Ok(match input.is_seekable() {
        true => input.bytes_at(at, count as usize)?,
        false if at > MOST_INDEX_BYTES => Vec::new(),
        false => input.peek((at + count) as usize)?.get(at as usize..).unwrap_or_default().into(),
    })
}

fn number(bytes: &[u8], at: usize, width: usize) -> Option<u64> {
    Some(bytes.get(at..at + width)?.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)))
}

/// A box's name, the size of its header, and its whole size.
fn box_header(bytes: &[u8]) -> Option<([u8; 4], u64, u64)> {
    let (header, size) = match number(bytes, 0, 4)? {
        1 => (16, number(bytes, 8, 8)?),
        size => (8, size),
    };
    (size >= header).then_some((*bytes[4..].first_chunk()?, header, size))
}

fn children(mut bytes: &[u8]) -> impl Iterator<Item = ([u8; 4], &[u8])> {
    std::iter::from_fn(move || {
        let (name, header, size) = box_header(bytes)?;
        let (whole, rest) = bytes.split_at_checked(usize::try_from(size).ok()?)?;
        bytes = rest;
        Some((name, &whole[header as usize..]))
    })
}

fn find<'a>(bytes: &'a [u8], path: &[&[u8; 4]]) -> Option<&'a [u8]> {
    path.iter().try_fold(bytes, |bytes, &wanted| {
        children(bytes).find(|(name, _)| name == wanted).map(|(_, body)| body)
    })
}

fn parse_index(movie: &[u8]) -> Outcome<Index> {
    let tracks = |kind: &'static [u8]| {
        let handler = |track| find(track, &[b"mdia", b"hdlr"])?.get(8..12);
        children(movie)
            .filter(move |(name, track)| name == b"trak" && handler(track) == Some(kind))
            .map(|(_, track)| track)
    };
    let coding = |track| find(track, &[b"mdia", b"minf", b"stbl", b"stsd"])?.get(12..16);
    let audio = tracks(b"soun").next();
    if matches!(audio.and_then(coding), Some(b"drms" | b"enca" | b"aavd")) {
        return Err(Failure::new("it is protected by DRM, which is not supported"));
    }
    // A cover, or a picture for each chapter.
    let is_still = |track| {
        let count = find(track, &[b"mdia", b"minf", b"stbl", b"stsz"]).and_then(|sizes| number(sizes, 8, 4));
        count == Some(1)
            || matches!(coding(track), Some(b"jpeg" | b"png "))
                && audio.and_then(|it| find(it, &[b"tref", b"chap"])).is_some()
    };
    Ok(Index {
        is_only_audio: audio.is_some() && tracks(b"vide").all(is_still),
        is_fragmented: find(movie, &[b"mvex"]).is_some(),
        is_cut_short: false,
        edit: audio.and_then(|track| first_edit(movie, track)),
    })
}

fn first_edit(movie: &[u8], track: &[u8]) -> Option<Edit> {
    let width = |full_box: &[u8]| if full_box.first() == Some(&1) { 8 } else { 4 };
    let scale = |header: &[u8]| {
        number(header, 4 + 2 * width(header), 4).filter(|&scale| scale > 0).map(|scale| scale as u32)
    };
    let (movie_scale, media_scale) =
        (scale(find(movie, &[b"mvhd"])?)?, scale(find(track, &[b"mdia", b"mdhd"])?)?);
    let list = find(track, &[b"edts", b"elst"])?;
    let width = width(list);
    // An edit that starts at -1 is a delay, not a stretch of the track.
    let edit = list.get(8..)?.chunks_exact(2 * width + 4).find(|edit| edit[width] < 0x80)?;
    Some(Edit {
        duration: number(edit, 0, width)?,
        start: number(edit, width, width)?,
        media_scale,
        movie_scale,
    })
}
