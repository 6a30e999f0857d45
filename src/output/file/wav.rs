//! Writes WAV, and RF64 past 4 GiB.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::FileExt;

use rustix::fs::OFlags;

use super::samples::{Quantiser, SampleFormat};
use super::{EncoderSettings, Purpose};
use crate::base::{Failure, Outcome};

const WRITE_BYTES: usize = 64 << 10;
/// The size that stands for "unknown" in a pipe, and for "see ds64" in RF64.
const NO_SIZE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct WavLayout {
    format: SampleFormat,
    rate: u32,
    channels: u16,
}

impl WavLayout {
    fn frame_bytes(self) -> u16 {
        self.channels * self.format.bytes()
    }
}

/// The header for `frames`, or for a length not yet known. It is the same size for every length.
fn header(layout: WavLayout, frames: Option<u64>) -> Vec<u8> {
    let WavLayout { format, rate, channels } = layout;
    let is_float = format == SampleFormat::F32;
    let frame_bytes = layout.frame_bytes();
    let frame_count = frames.unwrap_or(0);
    let data_bytes = frame_count * u64::from(frame_bytes);
    let riff_bytes = data_bytes.next_multiple_of(2) + if is_float { 86 } else { 72 };
    let is_huge = riff_bytes >= u64::from(NO_SIZE);
    let size_field = |size: u64| {
        let stated = if is_huge || frames.is_none() { NO_SIZE } else { size as u32 };
        stated.to_le_bytes()
    };

    let mut bytes = Vec::new();
    bytes.extend(if is_huge { b"RF64" } else { b"RIFF" });
    bytes.extend(size_field(riff_bytes));
    bytes.extend(b"WAVE");
    if is_huge {
        let sizes = [riff_bytes, data_bytes, frame_count, 0].map(u64::to_le_bytes).concat();
        push_chunk(&mut bytes, b"ds64", &sizes[..28]);
    } else {
        push_chunk(&mut bytes, b"JUNK", &[0; 28]);
    }
    let format_tag: u16 = if is_float { 3 } else { 1 };
    let mut description = [format_tag, channels].map(u16::to_le_bytes).concat();
    description.extend([rate, rate * u32::from(frame_bytes)].map(u32::to_le_bytes).concat());
    description.extend([frame_bytes, 8 * format.bytes()].map(u16::to_le_bytes).concat());
    if is_float {
        // Any format but plain PCM states the length of its extension, and has a count of frames.
        description.extend([0, 0]);
        push_chunk(&mut bytes, b"fmt ", &description);
        push_chunk(&mut bytes, b"fact", &size_field(frame_count));
    } else {
        push_chunk(&mut bytes, b"fmt ", &description);
    }
    bytes.extend(b"data");
    bytes.extend(size_field(data_bytes));
    bytes
}

fn push_chunk(bytes: &mut Vec<u8>, name: &[u8; 4], body: &[u8]) {
    bytes.extend(name);
    bytes.extend((body.len() as u32).to_le_bytes());
    bytes.extend(body);
}

fn encode<const N: usize>(samples: &[f32], out: &mut [u8], mut bytes: impl FnMut(f32) -> [u8; N]) {
    out.as_chunks_mut().0.iter_mut().zip(samples).for_each(|(slot, &sample)| *slot = bytes(sample));
}

fn in_words(error: io::Error) -> Failure {
    if error.kind() == ErrorKind::BrokenPipe { Failure::CLOSED_PIPE } else { error.into() }
}

pub(super) struct WavWriter {
    file: File,
    layout: WavLayout,
    purpose: Purpose,
    quantiser: Quantiser,
    can_rewrite_header: bool,
    has_written_header: bool,
    frames: u64,
    pending: Vec<u8>,
}

impl WavWriter {
    pub fn new(file: File, encoding: &EncoderSettings, purpose: Purpose) -> io::Result<Self> {
        let format = encoding.sample_format.unwrap_or_default();
        let layout = WavLayout { format, rate: encoding.rate, channels: encoding.channels().into() };
        let appends = rustix::fs::fcntl_getfl(&file)?.contains(OFlags::APPEND);
        Ok(Self {
            can_rewrite_header: file.metadata()?.is_file() && !appends && rustix::fs::tell(&file) == Ok(0),
            has_written_header: false,
            file,
            layout,
            purpose,
            quantiser: Quantiser::new(format),
            frames: 0,
            pending: header(layout, None),
        })
    }

    pub fn write(&mut self, samples: &[f32]) -> Outcome {
        self.append(samples);
        match self.purpose {
            Purpose::Recording => self.record().map_err(in_words),
            Purpose::Render if self.pending.len() >= WRITE_BYTES => self.flush().map_err(in_words),
            Purpose::Render => Ok(()),
        }
    }

    pub fn finish(mut self) -> Outcome {
        if !self.has_written_header {
            let header = header(self.layout, Some(self.frames));
            self.pending[..header.len()].copy_from_slice(&header);
        }
        // A chunk takes an even number of bytes.
        let states_length = self.can_rewrite_header || !self.has_written_header;
        if states_length && (self.frames * u64::from(self.layout.frame_bytes())) % 2 == 1 {
            self.pending.push(0);
        }
        self.flush().and_then(|()| self.rewrite_header()).map_err(in_words)
    }

    fn append(&mut self, samples: &[f32]) {
        let Self { layout, pending, quantiser, .. } = self;
        let start = pending.len();
        pending.resize(start + samples.len() * usize::from(layout.format.bytes()), 0);
        let out = &mut pending[start..];
        match layout.format {
            SampleFormat::F32 => encode(samples, out, f32::to_le_bytes),
            SampleFormat::S16 => {
                encode(samples, out, |sample| (quantiser.round(sample) as i16).to_le_bytes())
            }
            SampleFormat::S24 => encode(samples, out, |sample| {
                let [low, middle, high, _] = quantiser.round(sample).to_le_bytes();
                [low, middle, high]
            }),
        }
        self.frames += samples.len() as u64 / u64::from(layout.channels);
    }

    /// The header is kept true, so that the file is whole at whatever moment the process ends.
    fn record(&mut self) -> io::Result<()> {
        if let Err(error) = self.flush() {
            let _ = self.cut_to_whole_frames();
            return Err(error);
        }
        self.rewrite_header()
    }

    fn cut_to_whole_frames(&mut self) -> io::Result<()> {
        if !self.can_rewrite_header {
            return Ok(());
        }
        let header_bytes = header(self.layout, None).len() as u64;
        let Some(data_bytes) = self.file.metadata()?.len().checked_sub(header_bytes) else { return Ok(()) };
        let frame_bytes = u64::from(self.layout.frame_bytes());
        self.frames = data_bytes / frame_bytes;
        self.file.set_len(header_bytes + self.frames * frame_bytes)?;
        self.rewrite_header()
    }

    fn flush(&mut self) -> io::Result<()> {
        self.has_written_header = true;
        self.file.write_all(&self.pending)?;
        self.pending.clear();
        Ok(())
    }

    fn rewrite_header(&self) -> io::Result<()> {
        if self.can_rewrite_header {
            self.file.write_all_at(&header(self.layout, Some(self.frames)), 0)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn number(bytes: &[u8]) -> u64 {
        bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
    }

    #[test]
    fn the_header_turns_into_rf64_at_4_gib_without_growing() {
        for format in [SampleFormat::F32, SampleFormat::S24, SampleFormat::S16] {
            let frame_bytes = 2 * u64::from(format.bytes());
            let many = 1 << 31;
            let layout = WavLayout { format, rate: 48_000, channels: 2 };
            let small = header(layout, Some(10));
            let huge = header(layout, Some(many));
            assert_eq!((&small[..4], &huge[..4], &huge[12..16]), (&b"RIFF"[..], &b"RF64"[..], &b"ds64"[..]));
            assert_eq!(small.len(), huge.len());
            assert_eq!(number(&small[4..8]), small.len() as u64 - 8 + 10 * frame_bytes);
            assert_eq!(number(&small[small.len() - 4..]), 10 * frame_bytes);
            let sizes = [20, 28, 36].map(|at| number(&huge[at..at + 8]));
            assert_eq!(sizes, [huge.len() as u64 - 8 + many * frame_bytes, many * frame_bytes, many]);
        }
    }
}
