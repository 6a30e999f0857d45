//! Opens folders and nested playlists into one flat list of entries.
//!
//! Audio files and URLs are not opened here. One that turns out to be a playlist when its turn
//! comes goes through [`expand_opened`].

use std::collections::HashMap;
use std::ffi::OsString;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::resolve::{self, Resolver};
use super::{Row, audio_files, parse};
use crate::base::{Failure, Kind, Outcome, files, limits, overwrite};
use crate::source::{Content, Input, ListFormat, Location, sniff};
use crate::track::{Entry, Listed, Options, Origin};

/// Past this many, problems are only counted.
const MOST_PROBLEMS: usize = 1000;

#[derive(Default)]
pub struct Expansion {
    pub entries: Vec<Arc<Entry>>,
    /// What could not be queued.
    pub problems: Vec<Failure>,
}

impl Expansion {
    /// Refuses it if it would take a list of `count` entries past the limit.
    pub fn fitting_beside(self, count: usize) -> Outcome<Self> {
        if count + self.entries.len() > limits::QUEUE_ENTRIES {
            Err(limits::too_many_entries())
        } else {
            Ok(self)
        }
    }
}

/// Fails as a whole only past the limit of entries.
pub fn expand(sources: &[OsString], folder: Option<&Path>, options: Options) -> Outcome<Expansion> {
    let mut expander = Expander::new(Arc::new(options));
    for source in sources {
        match Location::parse(source, folder) {
            Ok(location) => expander
                .add(Entry::new(location, None, None, expander.options.clone()))
                .map_err(|failure| failure.about(source.display()))?,
            Err(failure) => expander.problem(failure),
        }
    }
    Ok(expander.finish())
}

/// The entries of a playlist that was found by opening `entry`.
pub fn expand_opened(entry: &Entry, input: Input, format: ListFormat) -> Outcome<Expansion> {
    let mut expander = Expander::new(entry.options.clone());
    check_nesting(entry)?;
    let list = expander.read(entry, input, format)?;
    expander.add_rows(list)?;
    Ok(expander.finish())
}

fn check_nesting(playlist: &Entry) -> Outcome {
    if playlist.enclosing_playlists().any(|outer| *outer == playlist.location) {
        Err(cycle())
    } else if playlist.enclosing_playlists().count() >= limits::NESTING {
        Err(limits::too_deep())
    } else {
        Ok(())
    }
}

fn cycle() -> Failure {
    Failure::new("a cycle: the playlist includes itself")
}

struct List {
    listed: Arc<Listed>,
    /// What its relative entries start from, after any redirect.
    base: Location,
    is_cue: bool,
    rows: Vec<Row>,
}

struct Expander {
    options: Arc<Options>,
    expansion: Expansion,
    unlisted_problems: usize,
    resolver: Resolver,
    /// Where the entries of each playlist and folder are, or `None` while it is being read. A second
    /// mention copies them, so lists that multiply by nesting reach the limit at once.
    seen: HashMap<Location, Option<Range<usize>>>,
}

impl Expander {
    fn new(options: Arc<Options>) -> Self {
        Self {
            options,
            expansion: Expansion::default(),
            unlisted_problems: 0,
            resolver: Resolver::default(),
            seen: HashMap::new(),
        }
    }

    fn finish(mut self) -> Expansion {
        if self.unlisted_problems > 0 {
            self.expansion
                .problems
                .push(Failure::new(format!("{} more entries cannot be played", self.unlisted_problems)));
        }
        self.expansion
    }

    fn problem(&mut self, failure: Failure) {
        match self.expansion.problems.len() {
            ..MOST_PROBLEMS => self.expansion.problems.push(failure),
            _ => self.unlisted_problems += 1,
        }
    }

    fn make_room(&self, count: usize) -> Outcome {
        if self.expansion.entries.len() + count > limits::QUEUE_ENTRIES {
            Err(limits::too_many_entries())
        } else {
            Ok(())
        }
    }

    fn push(&mut self, entry: Entry) -> Outcome {
        self.make_room(1)?;
        // A source that the render never gets to is still not to be overwritten.
        match entry.location.path().map_or(Ok(()), overwrite::check_named) {
            Ok(()) => self.expansion.entries.push(Arc::new(entry)),
            Err(failure) => self.problem(entry.blame(failure)),
        }
        Ok(())
    }

    fn add(&mut self, entry: Entry) -> Outcome {
        let Some(path) = entry.location.path() else { return self.push(entry) };
        let outcome = match path.metadata() {
            Ok(found) if found.is_dir() => self.add_once(&entry, |this| this.add_folder(path)),
            Ok(found)
                if found.is_file() && ListFormat::of_extension(&entry.location.extension()).is_some() =>
            {
                self.add_once(&entry, |this| this.add_playlist(&entry))
            }
            Ok(_) => return self.push(entry),
            Err(error) => Err(error.into()),
        };
        match outcome {
            Err(failure) if failure.kind == Kind::TooManyEntries => return Err(failure),
            Err(failure) => self.problem(entry.blame(failure)),
            Ok(()) => {}
        }
        Ok(())
    }

    fn add_once(&mut self, entry: &Entry, add: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let real = entry.location.path().map(Path::canonicalize).transpose()?;
        let key = real.map_or(entry.location.clone(), Location::File);
        match self.seen.get(&key).cloned() {
            Some(None) => Err(cycle()),
            Some(Some(range)) => {
                self.make_room(range.len()).map(|()| self.expansion.entries.extend_from_within(range))
            }
            None => {
                let first = self.expansion.entries.len();
                self.seen.insert(key.clone(), None);
                let outcome = add(self);
                self.seen.insert(key, Some(first..self.expansion.entries.len()));
                outcome
            }
        }
    }

    fn add_folder(&mut self, folder: &Path) -> Outcome {
        let files = audio_files(folder, &mut self.expansion.problems)?;
        files.into_iter().try_for_each(|file| {
            self.push(Entry::new(Location::File(file), None, None, self.options.clone()))
        })
    }

    fn add_playlist(&mut self, entry: &Entry) -> Outcome {
        check_nesting(entry)?;
        let mut input = Input::open(&entry.location, &Arc::default())?;
        match sniff(&mut input, &entry.location.extension())? {
            Content::List(format) => self.read(entry, input, format).and_then(|list| self.add_rows(list)),
            _ => self.push(Entry::new(
                entry.location.clone(),
                None,
                entry.origin.clone(),
                entry.options.clone(),
            )),
        }
    }

    fn read(&mut self, playlist: &Entry, input: Input, format: ListFormat) -> Outcome<List> {
        let location = &playlist.location;
        let base = input.final_url().map_or(location.clone(), |url| Location::Url(Box::new(url)));
        let size = input.length();
        let parsed = parse(&files::read_limited(input, size)?, format, self.options.reading.encoding)?;
        if parsed.rows.is_empty() && parsed.faults.is_empty() {
            return Err(Failure::new("the playlist is empty"));
        }
        for (line, cause) in parsed.faults {
            self.problem(Failure::new(format!("{location}:{line}: {cause}")));
        }
        Ok(List {
            listed: Arc::new(Listed { location: location.clone(), origin: playlist.origin.clone() }),
            base,
            is_cue: format == ListFormat::Cue,
            rows: parsed.rows,
        })
    }

    fn add_rows(&mut self, list: List) -> Outcome {
        let here = std::env::current_dir().unwrap_or_default();
        let folder =
            list.base.path().filter(|_| !list.base.is_pipe()).and_then(Path::parent).unwrap_or(&here);
        // Rows with the same options share them.
        let mut last = self.options.clone();
        for Row { target, label, options, line } in list.rows {
            let options = options.map_or(*self.options, |saved| self.options.before(*saved));
            if options != *last {
                last = Arc::new(options);
            }
            let origin = Origin { playlist: list.listed.clone(), line };
            let location = match &list.base {
                Location::Url(base) => resolve::remote(base, &target),
                _ => self.resolver.local(folder, &target, list.is_cue),
            };
            match location {
                Ok(location) => self.add(Entry::new(location, label, Some(origin), last.clone()))?,
                Err(failure) => self.problem(
                    failure.about(target.trim().chars().take(500).collect::<String>()).about(origin),
                ),
            }
        }
        Ok(())
    }
}
