//! The text of scripts, and a reader's place in it. Lines are parsed as they are reached, so a long
//! script takes no more memory than its text.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::thread;

use crossbeam_channel::Receiver;

use crate::base::{Failure, Outcome, files, limits, overwrite, spawn, text};

pub struct Script {
    /// As the user wrote it, for messages.
    pub(super) name: PathBuf,
    /// Where its relative paths start.
    pub(super) folder: PathBuf,
    pub(super) text: String,
}

impl Script {
    pub fn read(name: &Path) -> Outcome<Rc<Self>> {
        let read = || -> Outcome<_> {
            overwrite::check_source(name)?;
            let file = File::open(name)?;
            let bytes = files::read_limited(&file, Some(file.metadata()?.len()))?;
            // A script that comes through a pipe, as with `<(...)`, has no folder of its own.
            let path =
                std::path::absolute(if file.metadata()?.is_file() { name } else { Path::new("piped") })?;
            Ok((bytes, path.parent().unwrap_or(&path).to_owned()))
        };
        let (bytes, folder) = read().map_err(|failure| Failure::usage(failure.about(name.display())))?;
        let text =
            decode(&bytes).map_err(|(line, failure)| failure.about(format!("{}:{line}", name.display())))?;
        Ok(Rc::new(Self { name: name.into(), folder, text }))
    }

    /// Stands for the lines on standard input.
    pub(super) fn piped() -> Outcome<Rc<Self>> {
        Ok(Rc::new(Self { name: "-".into(), folder: std::env::current_dir()?, text: String::new() }))
    }

    pub(super) fn start(self: &Rc<Self>) -> Spot {
        Spot { script: self.clone(), line: 1 }
    }

    /// The name of a file that it includes.
    pub(super) fn neighbour(&self, file: &Path) -> PathBuf {
        let beside = self.name.parent().filter(|_| self.name.is_file()).unwrap_or(Path::new(""));
        beside.join(file)
    }
}

/// On failure, also the number of the line at fault.
pub(super) fn decode(bytes: &[u8]) -> Result<String, (usize, Failure)> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    let at_fault = |(_, line): &(usize, &str)| malformed && line.contains('\u{fffd}') || line.contains('\0');
    let first_fault = text::numbered_lines(&text).find(at_fault).map(|(number, _)| number);
    match first_fault {
        Some(number) => Err((number, Failure::usage("not UTF-8 text; save the script as UTF-8"))),
        None => Ok(text.into_owned()),
    }
}

/// Where a statement was written.
#[derive(Clone)]
pub(super) struct Spot {
    pub script: Rc<Script>,
    pub line: usize,
}

impl Spot {
    pub fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.script, &other.script) && self.line == other.line
    }

    /// Whatever goes wrong in a script is exit 2.
    pub fn blame(&self, failure: Failure) -> Failure {
        Failure::usage(failure.about(self))
    }
}

impl Display for Spot {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.script.name.display(), self.line)
    }
}

#[derive(Clone)]
pub(super) struct Cursor {
    spot: Spot,
    offset: usize,
}

impl Cursor {
    pub fn new(script: Rc<Script>) -> Self {
        Self { spot: Spot { script, line: 0 }, offset: 0 }
    }

    pub fn rewind(&mut self) {
        (self.spot.line, self.offset) = (0, 0);
    }
}

impl Iterator for Cursor {
    type Item = (Spot, String);

    fn next(&mut self) -> Option<Self::Item> {
        let text = &self.spot.script.text;
        let (line, rest) = text::split_line(&text[self.offset..])?;
        self.offset = text.len() - rest.len();
        self.spot.line += 1;
        Some((self.spot.clone(), line.into()))
    }
}

/// The lines of standard input as they come. The calling thread is unparked for each.
pub(super) fn piped_lines() -> Outcome<Receiver<Outcome<String>>> {
    let (sender, lines) = crossbeam_channel::bounded(64);
    let runner = thread::current();
    spawn("script", move || {
        let (mut input, mut bytes) = (io::stdin().lock(), Vec::new());
        while input
            .by_ref()
            .take(limits::LINE_BYTES as u64 + 2)
            .read_until(b'\n', &mut bytes)
            .is_ok_and(|count| count > 0)
        {
            let too_long = bytes.len() > limits::LINE_BYTES + 1;
            let _ = match decode(&bytes) {
                _ if too_long => sender.send(Err(limits::line_too_long())),
                Ok(text) => {
                    text::numbered_lines(&text).try_for_each(|(_, line)| sender.send(Ok(line.into())))
                }
                Err((_, failure)) => sender.send(Err(failure)),
            };
            runner.unpark();
            if too_long && !bytes.ends_with(b"\n") {
                let _ = input.skip_until(b'\n');
            }
            bytes.clear();
        }
        drop(sender);
        runner.unpark();
    })?;
    Ok(lines)
}
