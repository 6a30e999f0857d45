//! Containers: from bytes to packets, each with its place in time.

mod aiff;
mod bitstream;
mod ffmpeg;
mod flac;
mod general;
mod hls;
mod lookahead;
mod matroska;
mod mp4;
mod mpeg;
mod ogg;
mod samples;
mod survey;
mod transport;
mod wav;

pub use hls::hls_stream;
pub(super) use mpeg::MpegCheckpoint;
pub use survey::{Survey, embedded_cover, embedded_lyrics, survey};

use symphonia::core::packet::Packet;
use symphonia::core::units::{Duration, Timestamp};

use super::codec::Codec;
use super::guard::guarded;
use super::tags::{self, Extras, Tags};
use crate::base::{Failure, Kind, Outcome};
use crate::decode::ReadOptions;
use crate::source::{Foreign, Input, is_transport_stream};

const UNKNOWN: &str = "not a known audio format";
pub(super) const DAMAGED: &str = "a damaged stretch was skipped";
pub(super) const CUT_SHORT: &str = "the file is truncated; it played as far as it goes";

pub(super) trait Container: Send {
    fn next(&mut self) -> Outcome<Next>;

    /// Moves to a packet at or before `frame` of the first link, or returns false if the only
    /// exact way there is to read on.
    fn jump(&mut self, _frame: i64) -> Outcome<bool> {
        Ok(false)
    }

    /// Where it stands, if it is a local file that has no index to jump by.
    fn checkpoint(&self) -> Option<MpegCheckpoint> {
        None
    }

    /// Goes on from where another reader of the same file stood, and returns the link that lies there.
    fn restore(&mut self, _checkpoint: &MpegCheckpoint) -> Outcome<Link> {
        Err(Failure::new("it has no checkpoints"))
    }
}

pub(super) enum Next {
    Piece(TimedPacket),
    /// What follows is a stream of its own, as in a chained Ogg or joined MP3s.
    Link(Box<Link>),
    Damage(&'static str),
    /// A segment was passed over, for this reason.
    Lost(Failure),
    /// The tags of a song that begins within the link.
    Song(Box<Tags>),
    End,
}

pub(super) struct TimedPacket {
    /// Its trims are obeyed; its timestamp is not used.
    pub packet: Packet,
    /// Where its first frame lies, if the container knows that exactly.
    pub at: Option<i64>,
    /// How many frames it decodes to, if that is known without decoding.
    pub frames: Option<u64>,
    /// How many of its frames come before the padding, if it has any.
    pub padding_start: Option<u64>,
}

impl TimedPacket {
    fn new(data: Vec<u8>, at: Option<i64>, frames: Option<u64>) -> Self {
        Self {
            packet: Packet::new(0, Timestamp::ZERO, Duration::ZERO, data),
            at,
            frames,
            padding_start: None,
        }
    }

    fn stated_end(&self) -> Option<i64> {
        Some(self.at?.saturating_add_unsigned(self.frames?))
    }
}

/// A stretch of a source with one codec set-up. Most sources are one link.
pub(super) struct Link {
    pub codec: Box<dyn Codec>,
    /// Of the source's own codec, if another program has decoded that.
    pub name: Option<String>,
    pub rate: u32,
    /// The place of the first frame that is meant to be heard, past the encoder's delay.
    pub origin: i64,
    /// Where its origin lies in the whole source, if a jump has passed over what came before it.
    pub start: Option<u64>,
    /// Frames from the origin to the end.
    pub length: Option<u64>,
    /// Whether `length` may not be that of the whole source.
    pub estimated: bool,
    /// Frames from the origin after which the codec gives only padding.
    pub end: Option<i64>,
    /// Whether its packets state their lengths.
    pub countable: bool,
    /// Whether the reader drops bad packets without a word, which leaves a gap in their places.
    pub gaps_are_damage: bool,
    pub tags: Tags,
}

impl Link {
    fn new(codec: Box<dyn Codec>, rate: u32) -> Self {
        let tags = Tags::default();
        Self {
            rate: codec.rate().unwrap_or(rate),
            codec,
            name: None,
            origin: 0,
            start: None,
            length: None,
            estimated: false,
            end: None,
            countable: true,
            gaps_are_damage: false,
            tags,
        }
    }
}

type OpenedContainer = (Box<dyn Container>, Link);

pub(super) fn open(input: Input, options: ReadOptions) -> Outcome<OpenedContainer> {
    match input.segments() {
        Some(start) => hls::open(start.clone(), options),
        None => open_stream(input, options),
    }
}

fn open_stream(input: Input, options: ReadOptions) -> Outcome<OpenedContainer> {
    match options.raw {
        Some(format) => Ok(samples::open_raw(input, format)),
        None => bitstream::open(input, options),
    }
}

/// Opens it as what its headers say it is. What segue cannot decode itself goes to ffmpeg.
fn open_as_labelled(input: Input, options: ReadOptions) -> Outcome<OpenedContainer> {
    let again = input.again();
    match (open_natively(input, options), again) {
        (Err(failure), Some(input)) if failure.kind == Kind::Unsupported => {
            ffmpeg::open(input, &failure.message)
        }
        (outcome, _) => outcome,
    }
}

fn open_natively(mut input: Input, options: ReadOptions) -> Outcome<OpenedContainer> {
    let extras = &mut Extras::default();
    let leading = tags::read_leading(&mut input, options.encoding, extras)?;
    if input.peek(1)? == b"G" && is_transport_stream(input.peek(512)?) {
        return transport::open(input, leading, options.encoding);
    }
    if let Some(format) = Foreign::of(input.peek(12)?) {
        return Err(Failure::unsupported(format.name));
    }
    let (container, mut link) = match input.peek(12)? {
        [b'f', b'L', b'a', b'C', ..] => flac::open(input, options)?,
        [0x1a, 0x45, 0xdf, 0xa3, ..] => matroska::open(input)?,
        [.., b'W', b'A', b'V', b'E'] => wav::open(input, options)?,
        [.., b'A', b'I', b'F', b'F' | b'C'] => aiff::open(input, options)?,
        [b'O', b'g', b'g', b'S', ..] | [_, _, _, _, b'f', b't', b'y', b'p', ..] => {
            general::open(input, options)?
        }
        _ => {
            if mpeg::find_start(&mut input)? {
                let tags = tags::with_trailing(leading, &mut input, options.encoding, extras)?;
                return mpeg::open(tags, input);
            }
            if is_text_or_picture(input.peek(512)?) {
                return Err(Failure::new(UNKNOWN));
            }
            general::open(input, options)?
        }
    };
    link.tags = link.tags.or(leading);
    Ok((container, link))
}

/// Covers and notes, which often lie beside music, are not worth the time that ffmpeg takes to start.
fn is_text_or_picture(head: &[u8]) -> bool {
    let marks: [&[u8]; 4] = [b"\xff\xd8\xff", b"\x89PNG", b"GIF8", b"%PDF"];
    marks.iter().any(|mark| head.starts_with(mark))
        || head.iter().all(|byte| *byte >= b' ' || byte.is_ascii_whitespace())
}

/// Whether a local file that starts like a known format has audio, and no video. A cover is not video.
pub fn is_only_audio(mut input: Input) -> bool {
    const ASF_VIDEO: &[u8] = b"\xc0\xef\x19\xbc\x4d\x5b\xcf\x11";
    let has = |head: &[u8], mark: &[u8]| head.windows(mark.len()).any(|window| window == mark);
    let judge = || match input.peek(1 << 16)? {
        head if Foreign::of(head).is_some_and(|it| it.is_for_video) || has(head, ASF_VIDEO) => Ok(false),
        head if is_transport_stream(&head[..head.len().min(512)]) => transport::is_only_audio(input),
        head @ [b'O', b'g', b'g', b'S', ..] => Ok(!has(head, b"\x80theora") && !has(head, b"OVP80")),
        [0x1a, 0x45, 0xdf, 0xa3, ..] => matroska::is_only_audio(input),
        [_, _, _, _, b'f', b't', b'y', b'p', ..] => {
            Ok(mp4::read_index(&mut input, &mut Extras::default())?.is_some_and(|it| it.is_only_audio))
        }
        _ => Ok(true),
    };
    // A file that is too damaged to tell is kept, so that its turn reports it.
    guarded(judge).unwrap_or(true)
}
