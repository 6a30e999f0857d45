//! The tags and the length of a plain Ogg Vorbis or Opus file, from the headers of its pages.
//! symphonia would read the cover and set up a decoder to tell them.

use super::Survey;
use crate::decode::codec::OpusHead;
use crate::decode::span::{ReadAt, Span};
use crate::decode::tags::{Extras, read_comments};

pub(super) const MAX_PAGE_BYTES: u64 = 65_307;
/// No page holds more frames. A first page that ends later belongs to a stream that was joined late.
const MAX_PAGE_FRAMES: u64 = 255 * 8192;

struct Page<'a> {
    serial: [u8; 4],
    /// The frames up to the end of its last whole packet, if it has one.
    frames: Option<u64>,
    segments: Vec<u8>,
    body: Span<'a>,
}

/// The page that starts here, and what follows it.
fn page(span: Span) -> Option<(Page, Span)> {
    let header = span.array::<27>(0).filter(|header| header.starts_with(b"OggS\0"))?;
    let (segments, rest) = span.after(27).split(header[26].into())?;
    let segments = segments.read(255).into_owned();
    let (body, rest) = rest.split(segments.iter().copied().map(u64::from).sum())?;
    let frames = i64::from_le_bytes(*header[6..].first_chunk()?).try_into().ok();
    Some((Page { serial: *header[14..].first_chunk()?, frames, segments, body }, rest))
}

/// The pages from here on, for as long as they belong to one stream.
fn pages_of(serial: [u8; 4], mut rest: Span) -> impl Iterator<Item = Page> {
    std::iter::from_fn(move || {
        let (page, after) = page(rest).filter(|(page, _)| page.serial == serial)?;
        rest = after;
        Some(page)
    })
}

/// A packet that may run over many pages: each piece, with its place in the packet.
#[derive(Default)]
struct OggPacket<'a> {
    pieces: Vec<(u64, Span<'a>)>,
    len: u64,
}

impl<'a> OggPacket<'a> {
    /// The one that the next page starts with.
    fn first_of(pages: impl Iterator<Item = Page<'a>>) -> Self {
        let mut packet = Self::default();
        for page in pages {
            let end = page.segments.iter().position(|&size| size < 255);
            let len = end.map_or(page.body.len, |end| 255 * end as u64 + u64::from(page.segments[end]));
            packet.pieces.push((packet.len, page.body.part(0, len)));
            packet.len += len;
            if end.is_some() {
                break;
            }
        }
        packet
    }
}

impl ReadAt for OggPacket<'_> {
    fn read(&self, at: u64, count: usize) -> Vec<u8> {
        let first = self.pieces.partition_point(|&(start, _)| start <= at).saturating_sub(1);
        let pieces = self.pieces[first..].iter().take_while(|&&(start, _)| start < at + count as u64);
        let mut bytes = Vec::new();
        for &(start, piece) in pieces {
            bytes.extend(&*piece.after(at.saturating_sub(start)).read((count - bytes.len()) as u64));
        }
        bytes
    }
}

/// What a stream's first packet says.
struct OggHead {
    codec: &'static str,
    /// What its packet of comments starts with.
    mark: &'static str,
    rate: u32,
    channels: u8,
    /// The frames at the start that are not to be heard.
    delay: u64,
}

impl OggHead {
    fn read(packet: &[u8]) -> Option<Self> {
        if let Some([_, _, _, _, channels, rate @ ..]) = packet.strip_prefix(b"\x01vorbis") {
            let rate = u32::from_le_bytes(*rate.first_chunk()?);
            return Some(Self { codec: "vorbis", mark: "\x03vorbis", rate, channels: *channels, delay: 0 });
        }
        let delay = OpusHead::parse(packet).ok()?.pre_skip.into();
        Some(Self { codec: "opus", mark: "OpusTags", rate: OpusHead::RATE, channels: *packet.get(9)?, delay })
    }
}

/// `None` for anything but one stream from its start, which is then left to a decoder.
pub(super) fn survey(file: Span, extras: &mut Extras) -> Option<Survey> {
    let (first, rest) = page(file)?;
    let mut pages = pages_of(first.serial, rest);
    let OggHead { codec, mark, rate, channels, delay } = OggHead::read(&first.body.read(64))?;
    let comments = OggPacket::first_of(&mut pages);
    let (start, comments) = Span::of(&comments, comments.len).split(mark.len() as u64)?;
    if start.read(8) != mark.as_bytes() {
        return None;
    }
    let tags = read_comments(comments, extras);
    let first_frames = pages.find_map(|page| page.frames.filter(|&frames| frames > 0))?;
    if first_frames > MAX_PAGE_FRAMES {
        return None;
    }
    let last = [8192, MAX_PAGE_BYTES].into_iter().find_map(|reach| last_page(file, reach));
    let (_, frames) = last.filter(|&(serial, _)| serial == first.serial)?;
    let length = Some(frames.checked_sub(delay)?);
    Some(Survey { codec: codec.into(), rate, channels: channels.into(), length, tags })
}

/// The second packet of FLAC in Ogg is its block of comments.
pub(super) fn read_flac_comments(file: Span, extras: &mut Extras) {
    const BLOCK_HEADER_BYTES: u64 = 4;
    if let Some((first, rest)) = page(file)
        && first.body.read(5).starts_with(b"\x7fFLAC")
    {
        let block = OggPacket::first_of(pages_of(first.serial, rest));
        read_comments(Span::of(&block, block.len).after(BLOCK_HEADER_BYTES), extras);
    }
}

/// The stream and the frames of the page that ends where the file does, if it starts within reach.
fn last_page(file: Span, reach: u64) -> Option<([u8; 4], u64)> {
    let tail = file.after(file.len.saturating_sub(reach)).read(reach);
    memchr::memmem::rfind_iter(&tail, b"OggS\0").find_map(|at| {
        let (page, _) = page(tail[at..].into()).filter(|(_, rest)| rest.len == 0)?;
        Some((page.serial, page.frames?))
    })
}
