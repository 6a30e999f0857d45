//! What the start of a segment shows: whether it holds sound, when that starts, and its song.

use std::io::{self, Cursor};

use crate::decode::container::{mp4, mpeg, transport};
use crate::decode::tags::{self, Extras};
use crate::decode::{Tag, Tags};
use crate::source::hls::playlist::attribute;
use crate::source::hls::{HEAD_BYTES, Segment};
use crate::source::{Encoding, Input, is_audio_and_no_text};

/// The owner of the ID3 frame in which a segment of bare audio states its time.
const TIMESTAMP_OWNER: &[u8] = b"com.apple.streaming.transportStreamTimestamp\0";

#[derive(Clone, Copy, PartialEq)]
pub enum SegmentFormat {
    Transport,
    Mp4,
    Bare,
}

pub struct SegmentStart {
    /// `None` if it holds no sound.
    pub format: Option<SegmentFormat>,
    /// On the stream's own clock.
    pub start_seconds: Option<f64>,
    pub tags: Tags,
}

/// Leaves the segment at its sound, past any ID3 tags.
pub fn examine(segment: &mut Segment, encoding: Option<Encoding>) -> io::Result<SegmentStart> {
    let body = &mut segment.body;
    let mut start_seconds = id3_timestamp(body.peek(HEAD_BYTES)?);
    let mut tags = tags::read_leading(body, encoding, &mut Extras::default())?;
    let head = body.peek(HEAD_BYTES)?;
    let is_whole = head.len() < HEAD_BYTES;
    let format = if mp4::segment::starts_a_segment(head) {
        for tag in mp4::segment::id3_messages(head) {
            tags = tags::read_id3v2(tag[..].into(), encoding, &mut Extras::default()).or(tags);
        }
        start_seconds = mp4::segment::start_seconds(segment.header.as_deref().unwrap_or(head), head);
        if is_whole && !mp4::segment::has_fragment(head) { None } else { Some(SegmentFormat::Mp4) }
    } else if let Some(first_packet) = transport::find_packets(head) {
        let probe = transport::probe(&head[first_packet..]);
        body.skip(first_packet as u64)?;
        start_seconds = probe.audio_seconds;
        // One large picture may come before the first sound.
        if probe.has_audio || probe.has_video && !is_whole { Some(SegmentFormat::Transport) } else { None }
    } else if is_bare_audio(head) {
        Some(SegmentFormat::Bare)
    } else {
        None
    };
    Ok(SegmentStart { format, start_seconds, tags })
}

/// Some segmenters cut MP3 and AAC in the middle of a frame.
fn is_bare_audio(head: &[u8]) -> bool {
    is_audio_and_no_text(head)
        || mpeg::find_start(&mut Input::from_reader(Cursor::new(head.to_vec()))).unwrap_or(false)
}

fn id3_timestamp(head: &[u8]) -> Option<f64> {
    let at = memchr::memmem::find(head, TIMESTAMP_OWNER)? + TIMESTAMP_OWNER.len();
    Some(u64::from_be_bytes(*head[at..].first_chunk()?) as f64 / transport::TICKS_A_SECOND)
}

/// The song that an `#EXTINF` line names. Some stations write `title="Song",artist="Ann"` there.
pub fn listed_tags(text: &str) -> Tags {
    let mut tags = Tags::default();
    for (name, tag) in [("title", Tag::Title), ("artist", Tag::Artist)] {
        if let Some(value) = attribute(text, name) {
            tags.set(tag, value);
        }
    }
    // Several segmenters write "no desc" where they have no title.
    if !text.contains("=\"") && !tags.has(Tag::Title) && text != "no desc" {
        tags.set(Tag::Title, text);
    }
    tags
}
