//! Writes stereo WAV, and RF64 past 4 GiB.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use rustix::fs::OFlags;

use super::Sink;
use crate::audio::{Frame, quantise};
use crate::base::files::Replacement;
use crate::base::{Failure, Outcome, overwrite};

const WRITE_BYTES: usize = 64 << 10;
/// The size that stands for "unknown" in a pipe, and for "see ds64" in RF64.
const NO_SIZE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum)]
pub enum SampleFormat {
    #[default]
    F32,
    S24,
    S16,
}

impl SampleFormat {
    fn bytes(self) -> u16 {
        match self {
            Self::F32 => 4,
            Self::S24 => 3,
            Self::S16 => 2,
        }
    }

    fn encode(self, samples: &[f32], out: &mut Vec<u8>) {
        let start = out.len();
        out.resize(start + samples.len() * usize::from(self.bytes()), 0);
        let out = &mut out[start..];
        match self {
            Self::F32 => encode(samples, out, f32::to_le_bytes),
            Self::S16 => encode(samples, out, |sample| (quantise(sample, 16) as i16).to_le_bytes()),
            Self::S24 => encode(samples, out, |sample| {
                let [low, middle, high, _] = quantise(sample, 24).to_le_bytes();
                [low, middle, high]
            }),
        }
    }
}

fn encode<const N: usize>(samples: &[f32], out: &mut [u8], bytes: impl Fn(f32) -> [u8; N]) {
    out.as_chunks_mut().0.iter_mut().zip(samples).for_each(|(slot, &sample)| *slot = bytes(sample));
}

/// The header for `frames`, or for a length not yet known. It is the same size for every length.
fn header(format: SampleFormat, rate: u32, frames: Option<u64>) -> Vec<u8> {
    let is_float = format == SampleFormat::F32;
    let frame_bytes = 2 * format.bytes();
    let frame_count = frames.unwrap_or(0);
    let data_bytes = frame_count * u64::from(frame_bytes);
    let riff_bytes = data_bytes + if is_float { 86 } else { 72 };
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
    let mut description = [format_tag, 2].map(u16::to_le_bytes).concat();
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

pub struct WavFile {
    /// `None` is standard output.
    path: Option<PathBuf>,
    /// Opened at the first write, so that a run that fails before any sound leaves no file.
    file: Option<File>,
    /// An earlier file at the path stays as it is until this one is complete.
    replacement: Option<Replacement>,
    can_rewrite_header: bool,
    format: SampleFormat,
    rate: u32,
    frames: u64,
    pending: Vec<u8>,
}

impl WavFile {
    pub fn new(path: &Path, format: SampleFormat, rate: u32) -> Self {
        Self {
            path: if path == "-" { None } else { Some(path.into()) },
            file: None,
            replacement: None,
            can_rewrite_header: false,
            format,
            rate,
            frames: 0,
            pending: header(format, rate, None),
        }
    }

    fn open(&mut self) -> io::Result<File> {
        let file = match &self.path {
            None => File::from(io::stdout().as_fd().try_clone_to_owned()?),
            Some(path) if path.is_file() && !path.starts_with("/dev") => {
                File::options().write(true).open(path)?;
                self.replacement.insert(Replacement::of(path)?).file.as_file().try_clone()?
            }
            Some(path) => File::create(path)?,
        };
        overwrite::will_write(&file.metadata()?);
        let appends = rustix::fs::fcntl_getfl(&file)?.contains(OFlags::APPEND);
        self.can_rewrite_header = file.metadata()?.is_file() && !appends && rustix::fs::tell(&file) == Ok(0);
        Ok(file)
    }

    fn flush(&mut self) -> io::Result<&File> {
        let file = match self.file.take() {
            Some(file) => file,
            None => self.open()?,
        };
        let file = self.file.insert(file);
        file.write_all(&self.pending)?;
        self.pending.clear();
        Ok(file)
    }

    fn complete(&mut self) -> io::Result<()> {
        let header = header(self.format, self.rate, Some(self.frames));
        if self.file.is_none() {
            self.pending[..header.len()].copy_from_slice(&header);
        }
        self.flush()?;
        if let Some(file) = self.file.take().filter(|_| self.can_rewrite_header) {
            file.write_all_at(&header, 0)?;
        }
        self.replacement.take().map_or(Ok(()), Replacement::commit)
    }

    fn failure(&self, error: &io::Error) -> Failure {
        match (&self.path, error.kind()) {
            (_, ErrorKind::BrokenPipe) => Failure::CLOSED_PIPE,
            (Some(path), _) => Failure::io(format!("cannot write {}", path.display()), error),
            (None, _) => Failure::io("cannot write to standard output", error),
        }
    }
}

impl Sink for WavFile {
    fn write(&mut self, frames: &[Frame]) -> Outcome {
        overwrite::check_output()?;
        self.format.encode(frames.as_flattened(), &mut self.pending);
        self.frames += frames.len() as u64;
        if self.pending.len() >= WRITE_BYTES { self.pass_on() } else { Ok(()) }
    }

    fn pass_on(&mut self) -> Outcome {
        self.flush().map(drop).map_err(|error| self.failure(&error))
    }

    fn finish(&mut self) -> Outcome {
        overwrite::check_output()?;
        self.complete().map_err(|error| self.failure(&error))
    }

    fn discard(&mut self) {
        let was_created = self.file.is_some() && self.replacement.is_none() && self.can_rewrite_header;
        if was_created && let Some(path) = &self.path {
            let _ = fs::remove_file(path);
        }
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
            let (frame_bytes, many) = (2 * u64::from(format.bytes()), 1 << 31);
            let (small, huge) = (header(format, 48_000, Some(10)), header(format, 48_000, Some(many)));
            assert_eq!((&small[..4], &huge[..4], &huge[12..16]), (&b"RIFF"[..], &b"RF64"[..], &b"ds64"[..]));
            assert_eq!(small.len(), huge.len());
            assert_eq!(number(&small[4..8]), small.len() as u64 - 8 + 10 * frame_bytes);
            assert_eq!(number(&small[small.len() - 4..]), 10 * frame_bytes);
            let sizes = [20, 28, 36].map(|at| number(&huge[at..at + 8]));
            assert_eq!(sizes, [huge.len() as u64 - 8 + many * frame_bytes, many * frame_bytes, many]);
        }
    }
}
