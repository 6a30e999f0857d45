//! MP4's two forms of chapters: Nero's list in the index, and QuickTime's track of texts.

use super::boxes::{find, scale, time_width};
use crate::base::limits;
use crate::decode::span::Span;
use crate::decode::tags::ChapterMarks;
use crate::source::{Encoding, Input};

const MAX_TITLE_BYTES: u64 = 1024;

pub(super) fn of_list(movie: Span, marks: &mut ChapterMarks) -> Option<()> {
    let list = find(movie, &[b"udta", b"chpl"])?;
    let head = if list.array(0) == Some([0]) { 4 } else { 8 };
    let mut rest = list.after(head + 1);
    for _ in 0..list.big_endian(head, 1)? {
        let (title, after) = rest.after(9).split(rest.big_endian(8, 1)?)?;
        marks.push(
            rest.big_endian(0, 8)? as f64 / 1e7,
            None,
            Some(Encoding::text(None, &title.read(255)).into()),
        );
        rest = after;
    }
    Some(())
}

/// One chapter of a track of texts.
pub(super) struct Sample {
    /// In seconds.
    pub start: f64,
    pub end: f64,
    offset: u64,
    size: u64,
}

impl Sample {
    pub fn title(&self, input: &mut Input) -> Option<String> {
        let bytes = input.bytes_at(self.offset, self.size.min(MAX_TITLE_BYTES) as usize).ok()?;
        let (length, text) = bytes.split_first_chunk()?;
        Some(Encoding::text(None, &text[..text.len().min(u16::from_be_bytes(*length).into())]).into())
    }
}

/// One of the columns of a table that starts with its version and its count of rows.
fn column(table: Span, row_bytes: u64, at: u64, width: u64) -> impl Iterator<Item = u64> {
    (0..table.big_endian(4, 4).unwrap_or(0))
        .map_while(move |row| table.big_endian(8 + row * row_bytes + at, width))
}

/// The chapters in the track of texts that the audio refers to.
pub(super) fn of_track<'a>(audio: Span, mut texts: impl Iterator<Item = Span<'a>>) -> Option<Vec<Sample>> {
    let ids = find(audio, &[b"tref", b"chap"])?.read(64).into_owned();
    let id = |track| find(track, &[b"tkhd"]).and_then(|header| header.array(4 + 2 * time_width(header)));
    let track = texts.find(|&track| id(track).is_some_and(|id| ids.as_chunks::<4>().0.contains(&id)))?;
    let ticks = f64::from(scale(find(track, &[b"mdia", b"mdhd"])?)?);
    let table = |name| find(track, &[b"mdia", b"minf", b"stbl", name]);
    let times = table(b"stts")?;
    let sizes = table(b"stsz")?;
    let runs = table(b"stsc")?;
    let (chunks, width) = match table(b"stco") {
        Some(chunks) => (chunks, 4),
        None => (table(b"co64")?, 8),
    };

    let repeated = |(count, length)| std::iter::repeat_n(length, count as usize);
    let mut lengths = column(times, 8, 0, 4).zip(column(times, 8, 4, 4)).flat_map(repeated);
    let mut runs = column(runs, 12, 0, 4).zip(column(runs, 12, 4, 4)).peekable();
    let fixed_size = sizes.big_endian(4, 4)?;
    let mut samples = Vec::new();
    let mut time = 0;
    let mut in_chunk = 0;
    for (chunk, mut offset) in (1..).zip(column(chunks, width, 0, width)).take(limits::CHAPTERS + 1) {
        if let Some((_, count)) = runs.next_if(|&(first, _)| first <= chunk) {
            in_chunk = count as usize;
        }
        for length in lengths.by_ref().take(in_chunk.min(limits::CHAPTERS + 1 - samples.len())) {
            let size = if fixed_size > 0 {
                fixed_size
            } else {
                sizes.big_endian(12 + 4 * samples.len() as u64, 4)?
            };
            samples.push(Sample {
                start: time as f64 / ticks,
                end: (time + length) as f64 / ticks,
                offset,
                size,
            });
            time += length;
            offset = offset.saturating_add(size);
        }
    }
    Some(samples)
}
