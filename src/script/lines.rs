//! The text of scripts, and a reader's place in it. Lines are parsed as they are reached, so a long
//! script takes no more memory than its text.

use std::collections::{HashMap, HashSet};
use std::fmt::{self, Display};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use crate::audio::Plays;
use crate::base::{Failure, Outcome, files, lock, overwrite, text};

pub struct Script {
    /// As the user wrote it, for messages.
    pub(super) name: PathBuf,
    /// Where its relative paths start.
    pub(super) folder: PathBuf,
    text: String,
    /// The files that the check has read for its `include` lines, by the names that those give.
    included: Mutex<HashMap<PathBuf, Arc<Script>>>,
    marks: OnceLock<LineMarks>,
}

/// The lines of a file that an operator can move to or that a reload compares, as the check has found them.
#[derive(Default)]
pub(super) struct LineMarks {
    pub list: Vec<LineMark>,
    /// These counts take in the files that it includes.
    pub cues: usize,
    pub standing_lines: usize,
}

pub(super) struct LineMark {
    pub kind: MarkKind,
    position: LinePosition,
}

pub(super) enum MarkKind {
    /// A `wait go`.
    Cue {
        label: Option<String>,
    },
    /// An `at`, `clock`, `every`, `key` or `cancel`.
    Standing,
    Include {
        script: Arc<Script>,
        plays: Plays,
    },
}

impl LineMarks {
    /// Marks the line that `cursor` has just read.
    pub fn push(&mut self, kind: MarkKind, cursor: &LineCursor) {
        match &kind {
            MarkKind::Cue { .. } => self.cues = self.cues.saturating_add(1),
            MarkKind::Standing => self.standing_lines = self.standing_lines.saturating_add(1),
            MarkKind::Include { script, .. } if script.marks().list.is_empty() => return,
            MarkKind::Include { script, .. } => {
                self.cues = self.cues.saturating_add(script.marks().cues);
                self.standing_lines = self.standing_lines.saturating_add(script.marks().standing_lines);
            }
        }
        self.list.push(LineMark { kind, position: cursor.position });
    }
}

impl LineMark {
    pub fn line(&self) -> usize {
        self.position.line
    }
}

impl Script {
    fn new(name: PathBuf, folder: PathBuf, text: String) -> Arc<Self> {
        Arc::new(Self { name, folder, text, included: Mutex::default(), marks: OnceLock::new() })
    }

    pub fn read(name: &Path) -> Outcome<Arc<Self>> {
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
        Ok(Self::new(name.into(), folder, text))
    }

    /// Stands for the lines on standard input.
    pub(super) fn piped() -> Outcome<Arc<Self>> {
        Ok(Self::new("-".into(), std::env::current_dir()?, String::new()))
    }

    pub(super) fn start(self: &Arc<Self>) -> Spot {
        Spot { script: self.clone(), line: 1 }
    }

    /// The name of a file that it includes.
    pub(super) fn neighbour(&self, file: &Path) -> PathBuf {
        match self.name.parent() {
            Some(folder) if self.name.is_file() => folder.join(file),
            _ => file.into(),
        }
    }

    /// A file that it includes, as it was when it was checked.
    pub(super) fn included(&self, file: &Path) -> Option<Arc<Self>> {
        lock(&self.included).get(file).cloned()
    }

    pub(super) fn note_included(&self, file: &Path, script: Arc<Self>) {
        lock(&self.included).insert(file.into(), script);
    }

    /// Itself, and once each every file that its lines or its cues include.
    pub(super) fn with_all_included(self: &Arc<Self>) -> Vec<Arc<Self>> {
        let mut seen = HashSet::new();
        let mut to_visit = vec![self.clone()];
        let mut all = Vec::new();
        while let Some(script) = to_visit.pop() {
            if seen.insert(Arc::as_ptr(&script)) {
                to_visit.extend(lock(&script.included).values().cloned());
                all.push(script);
            }
        }
        all
    }

    /// There are none until it has been checked.
    pub(super) fn marks(&self) -> &LineMarks {
        static NONE: LineMarks = LineMarks { list: Vec::new(), cues: 0, standing_lines: 0 };
        self.marks.get().unwrap_or(&NONE)
    }

    pub(super) fn set_marks(&self, marks: LineMarks) {
        self.marks.get_or_init(|| marks);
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
    pub script: Arc<Script>,
    pub line: usize,
}

impl Spot {
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.script, &other.script) && self.line == other.line
    }

    /// A mistake in a script is exit 2.
    pub fn blame(&self, failure: Failure) -> Failure {
        Failure::usage(failure.about(self))
    }
}

impl Display for Spot {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.script.name.display(), self.line)
    }
}

/// The line that was read last: its number, and its bytes in the text.
#[derive(Clone, Copy, Default)]
struct LinePosition {
    line: usize,
    start: usize,
    end: usize,
}

#[derive(Clone)]
pub(super) struct LineCursor {
    script: Arc<Script>,
    position: LinePosition,
}

impl LineCursor {
    pub fn new(script: Arc<Script>) -> Self {
        Self { script, position: LinePosition::default() }
    }

    /// One that has just read a marked line of `script`.
    pub fn after(script: Arc<Script>, mark: &LineMark) -> Self {
        Self { script, position: mark.position }
    }

    pub fn rewind(&mut self) {
        self.position = LinePosition::default();
    }

    /// Where the line that was read last is. Before the first, its number is 0.
    pub fn spot(&self) -> Spot {
        Spot { script: self.script.clone(), line: self.position.line }
    }

    pub fn last_line(&self) -> String {
        let with_ending = &self.script.text[self.position.start..self.position.end];
        text::split_line(with_ending).map(|(line, _)| line.into()).unwrap_or_default()
    }
}

impl Iterator for LineCursor {
    type Item = (Spot, String);

    fn next(&mut self) -> Option<Self::Item> {
        let text = &self.script.text;
        let start = self.position.end;
        let (line, rest) = text::split_line(&text[start..])?;
        self.position = LinePosition { line: self.position.line + 1, start, end: text.len() - rest.len() };
        Some((self.spot(), line.into()))
    }
}
