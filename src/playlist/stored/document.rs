//! The text of a stored playlist, divided into the parts that an edit may move.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::{Failure, Outcome, files, limits, text, urls};
use crate::playlist::resolve::Resolver;
use crate::playlist::{Row, decode, m3u};
use crate::source::{Input, Location, clean_path};
use crate::track::{Description, Entry, Options};

/// The directives that describe the entry below them.
const ENTRY_DIRECTIVES: [&str; 6] = ["#EXTINF", "#EXTVLCOPT", "#EXTSEGUE", "#EXTGRP", "#EXTBYT", "#KODIPROP"];
/// The directives that describe the whole playlist, wherever they stand.
const LIST_DIRECTIVES: [&str; 2] = ["#PLAYLIST:", "#EXTENC:"];
const MARK: &str = "#EXTM3U";
const BOM: &str = "\u{feff}";

fn starts_with_any(line: &str, directives: &[&str]) -> bool {
    directives.iter().any(|directive| text::strip_prefix_any_case(line, directive).is_some())
}

/// How much a playlist holds, which has to stay within what can be read again.
#[derive(Clone, Copy)]
pub struct Size {
    entries: usize,
    bytes: usize,
    line_end: &'static str,
}

impl Size {
    /// The size with these blocks added. It is refused past a limit.
    pub fn with(self, blocks: &[String]) -> Outcome<Self> {
        let entries = self.entries + blocks.len();
        let bytes =
            self.bytes + blocks.iter().map(|block| written_length(block, self.line_end)).sum::<usize>();
        if entries > limits::QUEUE_ENTRIES {
            return Err(limits::too_many_entries());
        }
        if bytes as u64 > limits::TEXT_FILE_BYTES {
            return Err(limits::text_too_big());
        }
        Ok(Self { entries, bytes, ..self })
    }
}

fn written_length(lines: &str, line_end: &str) -> usize {
    lines.len() + lines.matches('\n').count() * (line_end.len() - 1)
}

/// The way that a text ends its first line.
fn line_end_of(text: &str) -> &'static str {
    match text.find(['\r', '\n']).map(|at| &text.as_bytes()[at..]) {
        Some([b'\r', b'\n', ..]) => "\r\n",
        Some([b'\r', ..]) => "\r",
        _ => "\n",
    }
}

/// An M3U file as its heading and its entries, each with the comments above it. An edit keeps the text
/// of all that it does not touch, and entries whose files are missing.
pub struct M3uDocument {
    /// The comments before the first entry's own directives. They stay at the top through every edit.
    heading: String,
    /// Their lines end in LF, whatever the file's do.
    pub blocks: Vec<String>,
    /// The comments after the last entry.
    tail: String,
    has_bom: bool,
    line_end: &'static str,
    /// The number of the line that named each entry, when the file was read.
    entry_lines: Vec<usize>,
}

impl Default for M3uDocument {
    fn default() -> Self {
        Self {
            heading: String::new(),
            blocks: Vec::new(),
            tail: String::new(),
            has_bom: false,
            line_end: "\n",
            entry_lines: Vec::new(),
        }
    }
}

impl M3uDocument {
    pub fn read(path: &Path) -> Outcome<Self> {
        let input = Input::of_file(path)?;
        let size = input.length().ok_or(Failure::new("not a regular file"))?;
        let bytes = files::read_limited(input, Some(size))?;
        let text = decode(&bytes, None)?;
        let has_bom = encoding_rs::Encoding::for_bom(&bytes).is_some();
        let mut document = Self { has_bom, line_end: line_end_of(&text), ..Self::default() };
        for (number, line) in text::numbered_lines(&text) {
            document.take_line(number, line);
            if document.blocks.len() > limits::QUEUE_ENTRIES {
                return Err(limits::too_many_entries());
            }
        }
        Ok(document)
    }

    fn take_line(&mut self, number: usize, line: &str) {
        let plain = line.trim_start_matches(BOM).trim();
        let is_at_top = self.blocks.is_empty() && self.tail.is_empty();
        let is_entry = !plain.is_empty() && !plain.starts_with('#');
        let is_comment = !is_entry && !starts_with_any(plain, &ENTRY_DIRECTIVES);
        // The mark is written anew, as the first line.
        if plain.eq_ignore_ascii_case(MARK) || (plain.is_empty() && number == 1) {
            return;
        }
        if (is_at_top && is_comment) || starts_with_any(plain, &LIST_DIRECTIVES) {
            self.heading.extend([plain, "\n"]);
            return;
        }
        self.tail.extend([line, "\n"]);
        if is_entry {
            self.blocks.push(std::mem::take(&mut self.tail));
            self.entry_lines.push(number);
        }
    }

    /// The place, from 0, of the entry that a line of the file names.
    pub fn place_of_line(&self, line: usize) -> Option<usize> {
        self.entry_lines.binary_search(&line).ok()
    }

    /// All that comes before the first entry.
    fn top(&self) -> String {
        let bom = if self.has_bom { BOM } else { "" };
        // A mark that has attributes is the first line of the heading.
        if starts_with_any(&self.heading, &[MARK]) {
            format!("{bom}{}", self.heading)
        } else {
            format!("{bom}{MARK}\n{}", self.heading)
        }
    }

    /// `rate` gives meaning to cuts in frames.
    pub fn block_of(entry: &Entry, description: &Description, rate: u32) -> String {
        let mut block = Vec::new();
        let _ = m3u::write_entry(&mut block, entry, description, rate);
        String::from_utf8_lossy(&block).into()
    }

    /// Returns the size of what it wrote. It is refused past a limit.
    pub fn write(&self, path: &Path) -> Outcome<Size> {
        let top = self.top();
        let bytes = written_length(&top, self.line_end) + written_length(&self.tail, self.line_end);
        let size = Size { entries: 0, bytes, line_end: self.line_end }.with(&self.blocks)?;
        let parts = [&top].into_iter().chain(&self.blocks).chain([&self.tail]);
        let is_private = parts.clone().any(|lines| urls::has_secret(lines));
        files::write_atomically(path, is_private, |out| {
            for line in parts.flat_map(|lines| lines.split_terminator('\n')) {
                write!(out, "{line}{}", self.line_end)?;
            }
            Ok(())
        })?;
        Ok(size)
    }

    /// One entry for each block in the range. A name that means no file from `folder` is tried with
    /// `elsewhere`, and failing that kept as it is written.
    pub fn entries(
        &self,
        range: Range<usize>,
        folder: &Path,
        elsewhere: impl Fn(&str) -> Option<PathBuf>,
    ) -> Vec<Arc<Entry>> {
        let mut resolver = Resolver::default();
        let plain = Arc::<Options>::default();
        let entry = |block: &String| {
            let Row { target, label, options, .. } = m3u::parse(block).ok()?.rows.pop()?;
            let found = resolver
                .local(folder, &target, false)
                .ok()
                .or_else(|| elsewhere(target.trim()).map(Location::File));
            let as_written = || {
                Location::from_url(&target)
                    .and_then(Result::ok)
                    .unwrap_or(Location::File(clean_path(&folder.join(&target))))
            };
            Some(Arc::new(Entry::new(
                found.unwrap_or_else(as_written),
                label,
                None,
                options.map_or(plain.clone(), Arc::from),
            )))
        };
        self.blocks.iter().take(range.end).skip(range.start).filter_map(entry).collect()
    }
}
