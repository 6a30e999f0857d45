//! An open source. It can be peeked at, so that a pipe is never read twice.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;
use std::sync::Arc;

use symphonia::core::io::MediaSource;

use super::hls::Segments;
use super::web::Download;
use super::{Encoding, Location, Pipe, ReadContext};
use crate::base::{Failure, Outcome, files, overwrite};

/// A stream that is made of the segments of an HLS playlist.
pub trait Sequence: Read + Send + Sync {
    /// The same from its start.
    fn again(&self) -> Box<dyn Sequence>;
    fn start(&self) -> &Segments;
}

enum Medium {
    /// Read by position, so that several inputs can share it.
    File {
        file: Arc<File>,
        length: u64,
        path: Arc<Path>,
    },
    Pipe(Arc<Pipe>),
    Reader(Box<dyn Read + Send + Sync>),
    Bytes(&'static [u8]),
    Http(Box<Download>),
    Sequence(Box<dyn Sequence>),
}

pub struct Input {
    medium: Medium,
    position: u64,
    /// Bytes from `position` on that were peeked at, past the first `taken`.
    ahead: Vec<u8>,
    taken: usize,
    context: Arc<ReadContext>,
}

impl Input {
    pub fn open(location: &Location, context: &Arc<ReadContext>) -> Outcome<Self> {
        Self::open_at(location, 0, context)
    }

    /// Opens a file for a quick read that cannot be cancelled.
    pub fn of_file(path: &Path) -> Outcome<Self> {
        Self::open(&Location::File(path.into()), &Arc::default())
    }

    pub(super) fn open_at(location: &Location, position: u64, context: &Arc<ReadContext>) -> Outcome<Self> {
        let medium = match location {
            Location::Url(url) => {
                location.charset()?;
                let url = url.parse().map_err(Failure::new)?;
                Medium::Http(Box::new(Download::start(&url, position, context.clone())?))
            }
            Location::Stdin => {
                overwrite::check_source("/dev/stdin".as_ref())?;
                Medium::Pipe(Arc::new(Pipe::new(io::stdin().as_fd().try_clone_to_owned()?.into())))
            }
            Location::File(path) => {
                overwrite::check_source(path)?;
                // Otherwise opening a FIFO would wait for its writer, and could not be given up.
                let file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
                let metadata = file.metadata()?;
                if metadata.is_dir() {
                    return Err(Failure::new("a folder, not a file"));
                }
                if metadata.is_file() {
                    Medium::File { file: Arc::new(file), length: metadata.len(), path: path.as_path().into() }
                } else {
                    Medium::Pipe(Arc::new(Pipe::new(file)))
                }
            }
        };
        Ok(Self { position, ..Self::over(medium, context.clone()) })
    }

    pub fn from_sequence(sequence: Box<dyn Sequence>, context: &Arc<ReadContext>) -> Self {
        Self::over(Medium::Sequence(sequence), context.clone())
    }

    /// Reads a pipe from its start again.
    pub fn from_pipe(pipe: Arc<Pipe>, context: &Arc<ReadContext>) -> Self {
        Self::over(Medium::Pipe(pipe), context.clone())
    }

    pub fn pipe(&self) -> Option<&Arc<Pipe>> {
        if let Medium::Pipe(pipe) = &self.medium { Some(pipe) } else { None }
    }

    pub fn context(&self) -> &Arc<ReadContext> {
        &self.context
    }

    pub fn from_reader(reader: impl Read + Send + Sync + 'static) -> Self {
        Self::over(Medium::Reader(Box::new(reader)), Arc::default())
    }

    pub fn from_bytes(bytes: &'static [u8]) -> Self {
        Self::over(Medium::Bytes(bytes), Arc::default())
    }

    fn over(medium: Medium, context: Arc<ReadContext>) -> Self {
        Self { medium, position: 0, ahead: Vec::new(), taken: 0, context }
    }

    /// A second reader of the same bytes, from their start, unless they can be read only once.
    pub fn second_reader(&self) -> Option<Self> {
        if self.is_live() || self.pipe().is_some() { None } else { self.again() }
    }

    /// A new reader from the start. Unlike `second_reader`, it works for radio, and for a pipe until it
    /// is heard.
    pub fn again(&self) -> Option<Self> {
        let medium = match &self.medium {
            Medium::File { file, length, path } => {
                Medium::File { file: file.clone(), length: *length, path: path.clone() }
            }
            Medium::Bytes(bytes) => Medium::Bytes(bytes),
            Medium::Http(download) => Medium::Http(Box::new(download.again())),
            Medium::Sequence(sequence) => Medium::Sequence(sequence.again()),
            Medium::Pipe(pipe) => Medium::Pipe(pipe.clone()),
            Medium::Reader(_) => return None,
        };
        Some(Self::over(medium, self.context.clone()))
    }

    pub fn file(&self) -> Option<&File> {
        if let Medium::File { file, .. } = &self.medium { Some(file) } else { None }
    }

    /// Where it starts among its segments, if it is HLS.
    pub fn segments(&self) -> Option<&Segments> {
        if let Medium::Sequence(sequence) = &self.medium { Some(sequence.start()) } else { None }
    }

    /// How long it plays, if something other than the audio says so.
    pub fn stated_seconds(&self) -> Option<f64> {
        self.segments()?.seconds()
    }

    pub fn length(&self) -> Option<u64> {
        match &self.medium {
            Medium::File { length, .. } => Some(*length),
            Medium::Bytes(bytes) => Some(bytes.len() as u64),
            Medium::Http(download) => download.facts.length,
            Medium::Pipe(_) | Medium::Reader(_) | Medium::Sequence(_) => None,
        }
    }

    /// Only a regular file has one.
    pub fn stamp(&self) -> Option<files::Stamp> {
        self.file()?.metadata().ok().as_ref().map(files::Stamp::of)
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    /// Whether any part of it can be read at no cost.
    pub fn is_local(&self) -> bool {
        matches!(self.medium, Medium::File { .. } | Medium::Bytes(_))
    }

    /// Whether it is radio, which has no end.
    pub fn is_live(&self) -> bool {
        self.segments().is_some_and(Segments::is_live)
            || self.download().is_some_and(|download| download.facts.live)
    }

    /// `encoding` is that of the titles. Icecast sends a name in UTF-8 even where they are not.
    pub fn station_name(&self, encoding: Option<Encoding>) -> Option<String> {
        let name = self.download()?.facts.station.as_deref()?;
        let encoding = if str::from_utf8(name).is_ok() { None } else { encoding };
        Some(Encoding::station_text(encoding, name).into())
    }

    pub fn media_type(&self) -> &str {
        self.download().map_or("", |download| &download.facts.media_type)
    }

    /// The encoding that the server states for its text.
    pub fn stated_encoding(&self) -> Option<Encoding> {
        let (_, rest) = self.media_type().split_once("charset=")?;
        rest.split(';').next()?.trim_matches(['"', ' ']).parse().ok()
    }

    /// Where it is, after any redirects.
    pub fn location(&self) -> Option<Location> {
        match &self.medium {
            Medium::File { path, .. } => Some(Location::File(path.to_path_buf())),
            _ => Some(Location::Url(self.download()?.facts.url.as_str().into())),
        }
    }

    /// For a format that cannot be read in order: seek even where that means a second download.
    pub fn seek_at_any_cost(&mut self) {
        if let Medium::Http(download) = &mut self.medium {
            download.facts.seekable = download.facts.length.is_some();
        }
    }

    fn download(&self) -> Option<&Download> {
        match &self.medium {
            Medium::Http(download) => Some(download),
            _ => None,
        }
    }

    /// The next `count` bytes, or fewer at the end, without moving on.
    pub fn peek(&mut self, count: usize) -> io::Result<&[u8]> {
        if self.ahead.len() - self.taken < count {
            self.ahead.drain(..self.taken);
            self.taken = 0;
        }
        while self.ahead.len() - self.taken < count {
            let mut piece = [0; 8192];
            match self.read_medium(self.position + self.ahead.len() as u64, &mut piece)? {
                0 => break,
                read => self.ahead.extend(&piece[..read]),
            }
        }
        let ahead = &self.ahead[self.taken..];
        Ok(&ahead[..count.min(ahead.len())])
    }

    /// Moves on by `count` bytes, by reading them if need be.
    pub fn skip(&mut self, count: u64) -> io::Result<()> {
        if self.is_seekable() {
            self.seek(SeekFrom::Start(self.position.saturating_add(count)))?;
        } else {
            io::copy(&mut self.take(count), &mut io::sink())?;
        }
        Ok(())
    }

    /// Up to `count` bytes from `offset`, for a source that is seekable.
    pub fn bytes_at(&mut self, offset: u64, count: usize) -> io::Result<Vec<u8>> {
        let back = self.position;
        let mut bytes = Vec::new();
        self.seek(SeekFrom::Start(offset))?;
        self.take(count as u64).read_to_end(&mut bytes)?;
        self.seek(SeekFrom::Start(back))?;
        Ok(bytes)
    }

    fn read_medium(&mut self, position: u64, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            self.context.check()?;
            let read = match &mut self.medium {
                Medium::File { .. } if position > i64::MAX as u64 / 2 => Ok(0),
                Medium::File { file, .. } => file.read_at(buffer, position),
                Medium::Bytes(bytes) => bytes.get(position as usize..).unwrap_or_default().read(buffer),
                Medium::Pipe(pipe) => pipe.read_at(position, buffer, &self.context),
                Medium::Reader(reader) => reader.read(buffer),
                Medium::Sequence(sequence) => sequence.read(buffer),
                Medium::Http(download) => download.read_at(position, buffer),
            };
            match read {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                read => return read,
            }
        }
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = if self.taken < self.ahead.len() {
            let read = (&self.ahead[self.taken..]).read(buffer)?;
            self.taken += read;
            read
        } else {
            self.read_medium(self.position, buffer)?
        };
        self.position += read as u64;
        Ok(read)
    }
}

impl Seek for Input {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let target = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
            SeekFrom::End(step) => self.length().and_then(|length| length.checked_add_signed(step)),
        };
        let target = target.ok_or(io::ErrorKind::InvalidInput)?;
        match target.checked_sub(self.position) {
            Some(step) if step <= (self.ahead.len() - self.taken) as u64 => self.taken += step as usize,
            _ if self.length().is_none() => return Err(io::Error::other("a stream cannot seek")),
            _ => self.taken = self.ahead.len(),
        }
        self.position = target;
        Ok(target)
    }
}

impl MediaSource for Input {
    fn is_seekable(&self) -> bool {
        self.is_local() || self.download().is_some_and(|download| download.facts.seekable)
    }

    fn byte_len(&self) -> Option<u64> {
        self.length()
    }
}
