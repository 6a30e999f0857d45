//! What the name of an output file stands for.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::AsFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use jiff::civil::DateTime;

/// Linux follows no more links than this.
const MAX_LINKS: usize = 40;

/// The name of a recording, in which `%Y`, `%m`, `%d`, `%H`, `%M` and `%S` stand for the time.
pub struct NameTemplate(Vec<NamePiece>);

enum NamePiece {
    Byte(u8),
    /// The letter after a `%`.
    Time(u8),
}

impl NameTemplate {
    /// `%%` is a percent sign, and so is a `%` before anything else.
    pub fn new(name: &Path) -> Self {
        let mut parts = Vec::new();
        let mut rest = name.as_os_str().as_bytes();
        loop {
            let (part, length) = match rest {
                [] => return Self(parts),
                [b'%', b'%', ..] => (NamePiece::Byte(b'%'), 2),
                [b'%', letter, ..] if b"YmdHMS".contains(letter) => (NamePiece::Time(*letter), 2),
                [byte, ..] => (NamePiece::Byte(*byte), 1),
            };
            parts.push(part);
            rest = &rest[length..];
        }
    }

    pub fn has_time(&self) -> bool {
        self.0.iter().any(|part| matches!(part, NamePiece::Time(_)))
    }

    /// A letter after a `%` that `date` would read as a time, and that stays as it is here.
    pub fn unknown_letter(&self) -> Option<char> {
        self.0.windows(2).find_map(|pair| match pair {
            [NamePiece::Byte(b'%'), NamePiece::Byte(letter)] if letter.is_ascii_alphabetic() => {
                Some(char::from(*letter))
            }
            _ => None,
        })
    }

    pub fn at(&self, time: DateTime) -> PathBuf {
        let mut name = Vec::new();
        for part in &self.0 {
            match *part {
                NamePiece::Byte(byte) => name.push(byte),
                NamePiece::Time(letter) => name.extend(time.strftime(&[b'%', letter]).to_string().bytes()),
            }
        }
        OsString::from_vec(name).into()
    }

    pub fn now(&self) -> PathBuf {
        self.at(jiff::ZonedDateTime::now().datetime())
    }
}

/// Whether it names a FIFO, a device or an open descriptor, which are written to as they are.
pub fn is_stream(path: &Path) -> bool {
    let descriptors = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];
    path == "-"
        || descriptors.iter().any(|place| path.starts_with(place))
        || fs::metadata(path).is_ok_and(|found| !found.is_file())
}

pub fn open_stream(path: &Path) -> io::Result<File> {
    if path == "-" { Ok(io::stdout().as_fd().try_clone_to_owned()?.into()) } else { File::create(path) }
}

/// The file that a symbolic link names, whether or not that exists.
pub fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path.pop();
        path.push(target);
    }
    path
}

/// Renames `air.wav` to `air.1.wav`, or to the first such name that is free.
pub fn set_aside(path: &Path) -> io::Result<()> {
    let mut number = 1_u64;
    loop {
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!(".{number}"));
        if let Some(extension) = path.extension() {
            name.push(".");
            name.push(extension);
        }
        let aside = path.with_file_name(name);
        // The name is claimed first, as not every file system can rename without replacing.
        match File::create_new(&aside) {
            Ok(_) => return fs::rename(path, &aside).inspect_err(|_| drop(fs::remove_file(&aside))),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            Err(error) => return Err(error),
        }
    }
}
