//! A stretch of bytes that is read only where it is looked at. With it, one reader of headers serves
//! both memory and a file, and passes over a cover at no cost.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

pub trait ReadAt {
    /// Fewer bytes at the end, or after an error.
    fn read(&self, at: u64, count: usize) -> Vec<u8>;
}

#[derive(Clone, Copy)]
enum Backing<'a> {
    Memory(&'a [u8]),
    Store(&'a dyn ReadAt),
}

#[derive(Clone, Copy)]
pub struct Span<'a> {
    origin: Backing<'a>,
    start: u64,
    pub len: u64,
}

impl<'a> From<&'a [u8]> for Span<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self { origin: Backing::Memory(bytes), start: 0, len: bytes.len() as u64 }
    }
}

impl<'a> Span<'a> {
    pub fn of(store: &'a dyn ReadAt, len: u64) -> Self {
        Self { origin: Backing::Store(store), start: 0, len }
    }

    /// As much of that stretch as there is.
    pub fn part(self, at: u64, len: u64) -> Self {
        let at = at.min(self.len);
        Self { start: self.start + at, len: len.min(self.len - at), ..self }
    }

    pub fn after(self, count: u64) -> Self {
        self.part(count, u64::MAX)
    }

    /// `None` if it is shorter than that.
    pub fn split(self, at: u64) -> Option<(Self, Self)> {
        if at <= self.len { Some((self.part(0, at), self.after(at))) } else { None }
    }

    /// Its first bytes, up to `most`.
    pub fn read(self, most: u64) -> Cow<'a, [u8]> {
        let count = self.len.min(most) as usize;
        match self.origin {
            Backing::Memory(bytes) => bytes[self.start as usize..][..count].into(),
            Backing::Store(store) => store.read(self.start, count).into(),
        }
    }

    pub fn array<const N: usize>(self, at: u64) -> Option<[u8; N]> {
        self.after(at).read(N as u64).first_chunk().copied()
    }

    pub fn big_endian(self, at: u64, width: u64) -> Option<u64> {
        let bytes = self.after(at).read(width);
        if bytes.len() as u64 != width {
            return None;
        }
        Some(bytes.iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
    }
}

/// A file, with the bytes that were last read from it.
pub struct FileWindow<'a> {
    file: &'a File,
    len: u64,
    held: RefCell<(u64, Vec<u8>)>,
    error: RefCell<Option<io::Error>>,
}

impl<'a> FileWindow<'a> {
    /// Most files have all their tags in the first read. Later ones are mostly for a header.
    const FIRST_READ: usize = 4096;
    const LATER_READS: usize = 512;

    pub fn new(file: &'a File, len: u64) -> Self {
        Self { file, len, held: RefCell::default(), error: RefCell::default() }
    }

    pub fn span(&self) -> Span<'_> {
        Span::of(self, self.len)
    }

    /// What was found counts only if every read went well.
    pub fn check(&self) -> io::Result<()> {
        match self.error.take() {
            Some(error) => Err(error),
            None => Ok(()),
        }
    }
}

impl ReadAt for FileWindow<'_> {
    fn read(&self, at: u64, count: usize) -> Vec<u8> {
        let (start, held) = &mut *self.held.borrow_mut();
        if let Some(bytes) = at.checked_sub(*start).and_then(|skip| held.get(skip as usize..)?.get(..count)) {
            return bytes.into();
        }
        let least = if held.is_empty() { Self::FIRST_READ } else { Self::LATER_READS };
        let size = (count.max(least) as u64).min(self.len.saturating_sub(at));
        *start = at;
        *held = vec![0; size as usize];
        if let Err(error) = self.file.read_exact_at(held, at) {
            self.error.replace(Some(error));
            held.clear();
        }
        held[..count.min(held.len())].into()
    }
}
