//! Opens folders and nested playlists into one flat list of entries.
//!
//! Audio files and URLs are not opened here. One that turns out to be a playlist when its turn
//! comes goes through [`expand_opened`].

use std::collections::HashMap;
use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::folder::{Scan, scan, sort_by_track};
use super::resolve::Resolver;
use super::{Row, cue, parse};
use crate::base::{Failure, Kind, Outcome, files, limits, overwrite};
use crate::source::{Content, Input, ListFormat, Location, sniff};
use crate::track::{Entry, FolderOrder, Label, Listed, Options, Origin, Sorting};

/// Past this many, problems are only counted.
const MOST_PROBLEMS: usize = 1000;

#[derive(Clone, Default)]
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
pub fn expand(
    sources: &[OsString],
    folder: Option<&Path>,
    sort: Sorting,
    options: Options,
) -> Outcome<Expansion> {
    let mut expander = Expander { sort, ..Expander::new(Arc::new(options)) };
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
    expand_opened_in_order(entry, input, format, Sorting::default())
}

pub(super) fn expand_opened_in_order(
    entry: &Entry,
    input: Input,
    format: ListFormat,
    sort: Sorting,
) -> Outcome<Expansion> {
    let mut expander = Expander { sort, ..Expander::new(entry.options.clone()) };
    check_nesting(entry)?;
    match expander.read(entry, input, format) {
        Ok(list) if format != ListFormat::InnerCue || list.rows.len() > 1 => expander.add_rows(list)?,
        Err(failure) if format != ListFormat::InnerCue => return Err(failure),
        // A sheet in the tags that does not divide the file must not cost it its turn.
        _ => {
            let label =
                Label { sheet: Some(Box::default()), ..entry.label.as_deref().cloned().unwrap_or_default() };
            expander.push(Entry::new(
                entry.location.clone(),
                Some(Box::new(label)),
                entry.origin.clone(),
                entry.options.clone(),
            ))?;
        }
    }
    Ok(expander.finish())
}

/// The tracks of each file that a CUE sheet divides, and the sheet's faults.
pub fn tracks_of_images(sheet: PathBuf) -> (HashMap<PathBuf, Vec<Arc<Entry>>>, Vec<Failure>) {
    let mut expander = Expander::new(Arc::default());
    (expander.images_of(sheet), expander.finish().problems)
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
    format: ListFormat,
    rows: Vec<Row>,
}

struct Expander {
    sort: Sorting,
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
        let mut resolver = Resolver::default();
        resolver.encoding = options.reading.encoding;
        Self {
            sort: Sorting::default(),
            options,
            expansion: Expansion::default(),
            unlisted_problems: 0,
            resolver,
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
        let Scan { mut audio, cue_sheets } = scan(folder, &mut self.expansion.problems)?;
        if self.sort.order == Some(FolderOrder::Track) {
            sort_by_track(&mut audio, self.options.reading);
        }
        let mut images = HashMap::new();
        for sheet in cue_sheets {
            for (image, tracks) in self.images_of(sheet) {
                images.entry(image).or_insert(tracks);
            }
        }
        audio.into_iter().try_for_each(|file| match images.remove(&file) {
            Some(tracks) => self.make_room(tracks.len()).map(|()| self.expansion.entries.extend(tracks)),
            None => self.push(Entry::new(Location::File(file), None, None, self.options.clone())),
        })
    }

    /// The tracks of each file that a sheet in a folder divides. Many sheets there divide nothing, or
    /// name files that are gone, and are no concern of the listener's.
    fn images_of(&mut self, sheet: PathBuf) -> HashMap<PathBuf, Vec<Arc<Entry>>> {
        let mut reader = Self::new(self.options.clone());
        let entry = Entry::new(Location::File(sheet.clone()), None, None, self.options.clone());
        let list = Input::open(&entry.location, &Arc::default())
            .and_then(|input| reader.read(&entry, input, ListFormat::Cue));
        let mut faults = std::mem::take(&mut reader.expansion.problems);
        faults.extend(list.and_then(|list| reader.add_rows(list)).err().map(|failure| entry.blame(failure)));
        if !faults.is_empty() && cue::is_of_an_image(&sheet) {
            faults.into_iter().for_each(|fault| self.problem(fault));
        }
        let mut images = HashMap::<_, Vec<_>>::new();
        for track in reader.expansion.entries {
            images
                .entry(track.location.path().map(Path::to_owned).unwrap_or_default())
                .or_default()
                .push(track);
        }
        images.retain(|_, tracks| tracks.len() > 1);
        images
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
        let base = input.location().unwrap_or(location.clone());
        let size = input.length();
        // Tags have been read as text already.
        let encoding = self.options.reading.encoding.filter(|_| format != ListFormat::InnerCue);
        let parsed = parse(&files::read_limited(input, size)?, format, encoding)?;
        if parsed.rows.is_empty() && parsed.faults.is_empty() {
            return Err(Failure::new("the playlist is empty"));
        }
        for (line, cause) in parsed.faults {
            self.problem(Failure::new(format!("{location}:{line}: {cause}")));
        }
        Ok(List {
            listed: Arc::new(Listed { location: location.clone(), origin: playlist.origin.clone() }),
            base,
            format,
            rows: parsed.rows,
        })
    }

    fn add_rows(&mut self, list: List) -> Outcome {
        let here = std::env::current_dir().unwrap_or_default();
        let folder =
            list.base.path().filter(|_| !list.base.is_pipe()).and_then(Path::parent).unwrap_or(&here);
        let remote = list.base.parsed_url().filter(|_| list.base.path().is_none());
        // Rows with the same options share them.
        let mut last = self.options.clone();
        for Row { target, label, options, line } in list.rows {
            let options = self.options.before(&options.unwrap_or_default());
            if options != *last {
                last = Arc::new(options);
            }
            let origin = Origin { playlist: list.listed.clone(), line };
            let location = match &remote {
                _ if list.format == ListFormat::InnerCue => Ok(list.base.clone()),
                Some(base) => Location::follow(base, &target),
                None => self.resolver.local(folder, &target, list.format.is_cue()),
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
