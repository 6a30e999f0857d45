//! `.mpdignore`: the names that a folder keeps out of the library, in itself and in all below it.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glob::{MatchOptions, Pattern};

use crate::base::text::numbered_lines;
use crate::base::{Failure, Outcome, files, limits};
use crate::source::Encoding;

pub(super) const FILE_NAME: &str = ".mpdignore";

/// The rules that hold in one folder: its own, and those of the folders above it.
#[derive(Clone, Default)]
pub struct Ignored(Vec<Arc<[Rule]>>);

struct Rule {
    /// The line as it is written, as `Album [Live]` is more often a name than a pattern.
    literal: PathBuf,
    pattern: Option<Pattern>,
    /// A line with a slash in it is a path from this folder. Any other is a name at any depth.
    base: Option<PathBuf>,
}

impl Ignored {
    /// The rules in one folder of the library. A file that cannot be read is left for a scan to report.
    pub fn within(root: &Path, below_root: &Path) -> Self {
        let mut ignored = Self::default();
        for folder in below_root.ancestors() {
            let _ = ignored.read(&root.join(folder));
        }
        ignored
    }

    /// Adds the rules of a folder, if it has any.
    pub fn read(&mut self, folder: &Path) -> Outcome {
        let file = folder.join(FILE_NAME);
        if file.is_file() {
            let rules = read_rules(&file, folder).map_err(|failure| failure.about(file.display()))?;
            self.0.push(rules.into());
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn covers(&self, path: &Path) -> bool {
        self.0.iter().any(|rules| rules.iter().any(|rule| rule.matches(path)))
    }
}

fn read_rules(file: &Path, folder: &Path) -> Outcome<Vec<Rule>> {
    let bytes = files::read_limited(File::open(file)?, None)?;
    let text = Encoding::text(None, &bytes);
    let mut rules = Vec::new();
    for (number, line) in numbered_lines(&text) {
        let line = line.trim();
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        if line.contains(['\0', char::REPLACEMENT_CHARACTER]) {
            return Err(Failure::new(format!("line {number} is not UTF-8 text; save the file as UTF-8")));
        }
        if rules.len() == limits::IGNORE_RULES {
            return Err(Failure::new("more than the limit of 10,000 patterns"));
        }
        rules.push(Rule::new(line, folder));
    }
    Ok(rules)
}

impl Rule {
    fn new(line: &str, folder: &Path) -> Self {
        let line = line.trim_end_matches('/');
        let base = if line.contains('/') { Some(folder.to_owned()) } else { None };
        let line = line.trim_start_matches("./").trim_start_matches('/');
        Self { literal: line.into(), pattern: Pattern::new(&in_glob_syntax(line)).ok(), base }
    }

    fn matches(&self, path: &Path) -> bool {
        let subject = match &self.base {
            Some(base) => path.strip_prefix(base).unwrap_or(path),
            None => Path::new(path.file_name().unwrap_or_default()),
        };
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let fits = |pattern: &Pattern| pattern.matches_with(&subject.to_string_lossy(), options);
        subject == self.literal || self.pattern.as_ref().is_some_and(fits)
    }
}

/// MPD's patterns are the shell's. The `glob` crate has no backslash escapes, and refuses `**` in a name.
fn in_glob_syntax(line: &str) -> String {
    let mut pattern = String::new();
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => pattern += &Pattern::escape(&characters.next().unwrap_or('\\').to_string()),
            '*' if pattern.ends_with('*') => {}
            other => pattern.push(other),
        }
    }
    pattern
}
