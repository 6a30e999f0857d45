//! A run of plain samples: headerless PCM, and the body of WAV and AIFF.

use std::io::{Read, Seek, SeekFrom};

use symphonia::core::io::MediaSource;

use super::{Container, Link, Next, OpenedContainer, TimedPacket};
use crate::base::Outcome;
use crate::decode::RawFormat;
use crate::decode::codec::{Codec, Pcm};
use crate::source::Input;

pub(super) const PACKET_FRAMES: usize = 4096;
/// Writers that cannot seek back state a size this large or larger.
pub(super) const PLACEHOLDER_SIZE: u64 = 0x7f00_0000;

struct Samples {
    input: Input,
    frame_bytes: usize,
    start: u64,
    end: Option<u64>,
}

impl Container for Samples {
    fn next(&mut self) -> Outcome<Next> {
        let position = self.input.position();
        let left = self.end.map_or(u64::MAX, |end| end.saturating_sub(position));
        let mut data = vec![0; left.min((PACKET_FRAMES * self.frame_bytes) as u64) as usize];
        // One read and the rest of its last frame: a slow pipe is played as it comes.
        let mut filled = 0;
        while filled < data.len() && (filled == 0 || filled % self.frame_bytes != 0) {
            match self.input.read(&mut data[filled..])? {
                0 => break,
                read => filled += read,
            }
        }
        let frames = filled / self.frame_bytes;
        if frames == 0 {
            return Ok(Next::End);
        }
        data.truncate(frames * self.frame_bytes);
        let at = (position - self.start) / self.frame_bytes as u64;
        Ok(Next::Piece(TimedPacket::new(data, Some(at as i64), Some(frames as u64))))
    }

    fn jump(&mut self, frame: i64) -> Outcome<bool> {
        let seekable = self.input.is_seekable();
        if seekable {
            self.input.seek(SeekFrom::Start(self.start + frame as u64 * self.frame_bytes as u64))?;
        }
        Ok(seekable)
    }
}

pub(super) fn open_raw(input: Input, format: RawFormat) -> OpenedContainer {
    open_pcm(input, format, 0, None)
}

pub(super) fn open_pcm(
    input: Input,
    format: RawFormat,
    channel_mask: u32,
    size: Option<u64>,
) -> OpenedContainer {
    let codec = Pcm::new(format, channel_mask);
    open(input, codec.frame_bytes(), Box::new(codec), format.rate, size)
}

/// The audio from where `input` stands, `size` bytes of it or else all.
pub(super) fn open(
    input: Input,
    frame_bytes: usize,
    codec: Box<dyn Codec>,
    rate: u32,
    size: Option<u64>,
) -> OpenedContainer {
    let start = input.position();
    let present = input.length().map(|length| length.saturating_sub(start));
    let link =
        Link { length: size.or(present).map(|bytes| bytes / frame_bytes as u64), ..Link::new(codec, rate) };
    (Box::new(Samples { input, frame_bytes, start, end: size.map(|size| start.saturating_add(size)) }), link)
}
