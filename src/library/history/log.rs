//! A private file of plays: a line of JSON with the version, and then a line for each play.
//!
//! Writers take turns. Readers take no lock, and pass over any line that is not a whole play.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::play::PlayRecord;
use crate::base::{Failure, Outcome, files, text};

const VERSION: u64 = 1;
/// The first line fits in this many bytes.
pub(super) const HEADER_BYTES: usize = 64;

#[derive(Serialize, Deserialize)]
struct LogHeader {
    version: u64,
    /// It is new each time that the file is replaced, which tells a reader to start again.
    #[serde(default)]
    id: u32,
}

impl LogHeader {
    fn new_line() -> Vec<u8> {
        (text::json(&Self { version: VERSION, id: fastrand::u32(..) }) + "\n").into_bytes()
    }

    fn parse(line: &[u8]) -> Option<Self> {
        serde_json::from_slice(line).ok()
    }
}

/// It holds the name of its file in the data folder.
pub struct Log(pub &'static str);

impl Log {
    pub fn path(&self) -> Outcome<PathBuf> {
        Ok(files::data_folder()?.join(self.0))
    }

    pub(super) fn failure(&self, error: &io::Error) -> Failure {
        Failure::io(self.path().unwrap_or(self.0.into()).display(), error)
    }

    /// `None` if there is no file. One from a newer release is refused.
    pub(super) fn open(&self) -> Outcome<Option<File>> {
        let Ok(path) = self.path() else { return Ok(None) };
        match path.metadata() {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(None);
            }
            Ok(found) if !found.is_file() => {
                return Err(Failure::new("not a regular file").about(path.display()));
            }
            _ => {}
        }
        let file = File::open(&path).map_err(|error| self.failure(&error))?;
        let mut start = [0; HEADER_BYTES];
        let count = file.read_at(&mut start, 0).map_err(|error| self.failure(&error))?;
        if let Some(header) = start[..count].split(|&byte| byte == b'\n').next().and_then(LogHeader::parse) {
            files::check_version(header.version, VERSION).map_err(|failure| failure.about(path.display()))?;
        }
        Ok(Some(file))
    }

    pub fn append(&self, plays: &[PlayRecord]) -> Outcome {
        let _turn = files::take_turn(&files::data_folder()?);
        self.open()?;
        let path = self.path()?;
        let opened = File::options().read(true).append(true).create(true).mode(0o600).open(path);
        opened.and_then(|file| append_to(file, plays)).map_err(|error| self.failure(&error))
    }

    /// The plays that were appended first.
    pub fn oldest(&self, count: usize) -> Outcome<Vec<PlayRecord>> {
        let Some(file) = self.open()? else { return Ok(Vec::new()) };
        let plays = lines(file).filter_map(|line| line.map(|line| PlayRecord::parse(&line)).transpose());
        plays.take(count).collect::<io::Result<_>>().map_err(|error| self.failure(&error))
    }

    pub fn remove_oldest(&self, mut count: usize) -> Outcome {
        self.rewrite(|line| {
            if count == 0 {
                return Some(line);
            }
            if PlayRecord::parse(&line).is_some() {
                count -= 1;
            }
            None
        })
    }

    /// Replaces the file whole, with what `edit` makes of each line.
    pub(super) fn rewrite(&self, mut edit: impl FnMut(Vec<u8>) -> Option<Vec<u8>>) -> Outcome {
        if self.open()?.is_none() {
            return Ok(());
        }
        let _turn = files::take_turn(&files::data_folder()?);
        // Another process may have replaced it during the wait.
        let Some(file) = self.open()? else { return Ok(()) };
        files::write_atomically(&self.path()?, true, |out| {
            out.write_all(&LogHeader::new_line())?;
            for (number, line) in lines(file).enumerate() {
                let line = line?;
                if number == 0 && LogHeader::parse(&line).is_some() {
                    continue;
                }
                if let Some(line) = edit(line) {
                    out.write_all(&line)?;
                    out.write_all(b"\n")?;
                }
            }
            Ok(())
        })
    }
}

fn lines(file: File) -> impl Iterator<Item = io::Result<Vec<u8>>> {
    BufReader::new(file).split(b'\n')
}

fn append_to(mut file: File, plays: &[PlayRecord]) -> io::Result<()> {
    let length = file.metadata()?.len();
    let mut bytes = Vec::new();
    if length == 0 {
        bytes = LogHeader::new_line();
    } else {
        let mut last = [0];
        file.read_exact_at(&mut last, length - 1)?;
        // A torn line must not take the next one with it.
        if last != *b"\n" {
            bytes.push(b'\n');
        }
    }
    for play in plays {
        bytes.extend(play.to_line());
        bytes.push(b'\n');
    }
    let outcome = file.write_all(&bytes);
    if outcome.is_err() {
        // The caller tries again, so the lines that did fit would come twice.
        let _ = file.set_len(length);
    }
    outcome
}
