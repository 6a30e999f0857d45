//! Opens folders and nested playlists into one flat list of entries.
//!
//! Audio files and URLs are not opened here. One that turns out to be a playlist when its turn
//! comes goes through [`expand_opened`]. Only feeds that stand together in a list, or have `--resume`, are
//! fetched at once.

use std::collections::HashMap;
use std::ffi::OsString;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::folder::{FolderFiles, scan, sort_by_track};
use super::images::{Images, PartFinder, split_part};
use super::list::ParsedList;
use super::resolve::Resolver;
use super::subscriptions::{FetchedFeed, MAX_FETCHED, fetch_all, is_likely_a_feed, may_hold_episodes};
use super::{Row, shortened};
use crate::base::{Failure, Kind, Outcome, limits, overwrite};
use crate::source::{AUDIO_EXTENSIONS, Content, Input, ListFormat, Location, sniff};
use crate::track::{Entry, FolderOrder, Label, Options, Origin, Sorting};

/// Past this many, the problems of one command are not listed.
pub const MAX_PROBLEMS: usize = 1000;

#[derive(Clone, Default)]
pub struct Expansion {
    pub entries: Vec<Arc<Entry>>,
    /// What could not be queued, and remarks on what was left out.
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

/// Fails as a whole only past the limit of entries, or for a `--limit` that nothing can take.
pub fn expand(
    sources: &[OsString],
    folder: Option<&Path>,
    sort: Sorting,
    options: Options,
) -> Outcome<Expansion> {
    Ok(expand_sources(Expander::new(Arc::new(options), sort), sources, folder, None)?.finish())
}

/// Expands sources for a stored playlist, in which a feed stays a feed. So nothing is fetched.
pub fn expand_to_store(
    sources: &[OsString],
    folder: Option<&Path>,
    sort: Sorting,
    options: Options,
) -> Outcome<Expansion> {
    let expander = Expander { keeps_feeds: true, ..Expander::new(Arc::new(options), sort) };
    Ok(expand_sources(expander, sources, folder, None)?.finish())
}

/// Like [`expand`], and it finds the index of the entry at which a `place` begins. That counts the sources
/// from 0, or the rows or tracks of the only one. A place whose file is missing leads to the next entry.
pub fn expand_from(
    sources: &[OsString],
    folder: Option<&Path>,
    sort: Sorting,
    options: Options,
    place: usize,
) -> Outcome<(Expansion, Option<usize>)> {
    let expander = expand_sources(Expander::new(Arc::new(options), sort), sources, folder, Some(place))?;
    // A row that is still wanted was in no list, so the only source is a folder or a file.
    let index = expander.start.or(expander.wanted_row);
    let first = index.and_then(|index| expander.expansion.entries.get(index)).cloned();
    let count = expander.expansion.entries.len();
    let expansion = expander.finish();
    if expansion.entries.len() == count {
        return Ok((expansion, index));
    }
    // The episodes that were heard have been left out.
    let index = first.and_then(|first| expansion.entries.iter().position(|entry| Arc::ptr_eq(entry, &first)));
    Ok((expansion, index))
}

/// Like [`expand`], for some rows of one playlist, from 0. The other rows are not looked at.
pub fn expand_rows(
    sources: &[OsString],
    folder: Option<&Path>,
    sort: Sorting,
    options: Options,
    rows: Vec<Range<usize>>,
) -> Outcome<Expansion> {
    let no_playlist = || Failure::usage("--rows needs one playlist on this machine");
    if sources.len() != 1 {
        return Err(no_playlist());
    }
    let expander = Expander { only_rows: Some(rows), ..Expander::new(Arc::new(options), sort) };
    let expander = expand_sources(expander, sources, folder, None)?;
    if expander.only_rows.is_some() && !expander.expansion.entries.is_empty() {
        return Err(no_playlist());
    }
    Ok(expander.finish())
}

fn keep_rows(rows: &mut Vec<Row>, spans: &[Range<usize>]) -> Outcome {
    let mut is_kept = vec![false; rows.len()];
    for span in spans {
        let no_row = || Failure::new(format!("there is no row {}: it has {}", span.end, rows.len()));
        is_kept.get_mut(span.clone()).ok_or_else(no_row)?.fill(true);
    }
    let mut is_kept = is_kept.into_iter();
    rows.retain(|_| is_kept.next() == Some(true));
    Ok(())
}

fn expand_sources(
    mut expander: Expander,
    sources: &[OsString],
    folder: Option<&Path>,
    wanted: Option<usize>,
) -> Outcome<Expander> {
    let is_no_feed = |source: &OsString| {
        let location = Location::parse(source, folder);
        location
            .is_ok_and(|location| !may_hold_episodes(&location) || location.path().is_some_and(Path::is_dir))
    };
    if expander.options.limit.is_some() && sources.iter().all(is_no_feed) {
        return Err(Failure::usage("--limit needs --search or a feed"));
    }
    let mut feeds = Vec::new();
    for (place, source) in sources.iter().enumerate() {
        if sources.len() == 1 {
            expander.wanted_row = wanted;
        } else if wanted == Some(place) {
            expander.start = Some(expander.expansion.entries.len());
        }
        match Location::parse(source, folder) {
            Ok(location) => {
                let entry = Entry::new(location, None, None, expander.options.clone());
                // Feeds that are fetched together may change places.
                if wanted.is_none() && entry.options.track.resume && is_likely_a_feed(&entry, ListFormat::M3u)
                {
                    feeds.push(Arc::new(entry));
                } else {
                    expander.add_feeds(std::mem::take(&mut feeds), ListFormat::M3u)?;
                    expander.add(entry).map_err(|failure| failure.about(source.display()))?;
                }
            }
            Err(failure) => expander.problem(failure),
        }
    }
    expander.add_feeds(feeds, ListFormat::M3u)?;
    Ok(expander)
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
    let mut expander = Expander::new(entry.options.clone(), sort);
    check_nesting(entry)?;
    expander.book = Some(Arc::new(real_location(entry.book()).unwrap_or_else(|_| entry.book().clone())));
    let outer_urls = entry.enclosing_playlists().filter(|outer| matches!(outer, Location::Url(_)));
    if format == ListFormat::Page && outer_urls.count() >= limits::PAGE_NESTING {
        return Err(limits::pages_too_deep());
    }
    match ParsedList::read(entry, input, format, entry.options.reading.encoding) {
        Ok(list) if format != ListFormat::InnerCue || list.rows.len() > 1 => {
            expander.add_rows(list, entry)?
        }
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

fn check_nesting(playlist: &Entry) -> Outcome {
    if playlist.enclosing_playlists().any(|outer| *outer == playlist.location) {
        Err(cycle())
    } else if playlist.enclosing_playlists().count() >= limits::NESTING {
        Err(limits::too_deep())
    } else {
        Ok(())
    }
}

fn real_location(location: &Location) -> Outcome<Location> {
    let real = location.path().map(Path::canonicalize).transpose()?;
    Ok(real.map_or_else(|| location.clone(), Location::File))
}

fn cycle() -> Failure {
    Failure::new("a cycle: the playlist includes itself")
}

struct Expander {
    sort: Sorting,
    options: Arc<Options>,
    keeps_feeds: bool,
    /// The outermost folder or list that is being read. It is the book of what has `--resume`.
    book: Option<Arc<Location>>,
    expansion: Expansion,
    /// The row of the outermost list that is to play first, until that list is read.
    wanted_row: Option<usize>,
    /// The rows to take of the outermost list, until that list is read.
    only_rows: Option<Vec<Range<usize>>>,
    /// The index of the entry that is to play first.
    start: Option<usize>,
    unlisted_problems: usize,
    resolver: Resolver,
    parts: PartFinder,
    /// Where the entries of each playlist and folder are, or `None` while it is being read. A second
    /// mention copies them, so lists that multiply by nesting reach the limit at once.
    seen: HashMap<Location, Option<Range<usize>>>,
}

impl Expander {
    fn new(options: Arc<Options>, sort: Sorting) -> Self {
        Self {
            sort,
            resolver: Resolver::new(options.reading.encoding),
            options,
            keeps_feeds: false,
            book: None,
            expansion: Expansion::default(),
            wanted_row: None,
            only_rows: None,
            start: None,
            unlisted_problems: 0,
            parts: PartFinder::default(),
            seen: HashMap::new(),
        }
    }

    fn finish(mut self) -> Expansion {
        if !self.keeps_feeds {
            match super::heard::leave_out(&mut self.expansion.entries) {
                Ok(None) => {}
                Ok(Some(problem)) | Err(problem) => self.problem(problem),
            }
        }
        if self.unlisted_problems > 0 {
            self.expansion
                .problems
                .push(Failure::new(format!("{} more entries cannot be played", self.unlisted_problems)));
        }
        self.expansion
    }

    fn problem(&mut self, failure: Failure) {
        if self.expansion.problems.len() < MAX_PROBLEMS {
            self.expansion.problems.push(failure);
        } else {
            self.unlisted_problems += 1;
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
            Ok(found) if found.is_dir() => {
                self.add_once(&entry, |this| this.add_folder(path, entry.origin.as_ref()))
            }
            Ok(found) if found.is_file() && self.is_playlist(&entry, path) => {
                self.add_once(&entry, |this| this.add_playlist(&entry))
            }
            Ok(_) => return self.push(entry),
            Err(error) => match split_part(path) {
                Some((image, number)) => self.add_part(&entry, image, number),
                None => Err(error.into()),
            },
        };
        match outcome {
            Err(failure) if failure.kind == Kind::TooManyEntries => return Err(failure),
            Err(failure) => self.problem(entry.blame(failure)),
            Ok(()) => {}
        }
        Ok(())
    }

    /// A playlist without its extension is usually found in its turn. An entry does not keep the order
    /// of folders until then, so under `--sort` it is looked for now. So is a feed, which is often `.xml`,
    /// and whatever is to be stored.
    fn is_playlist(&self, entry: &Entry, file: &Path) -> bool {
        let extension = entry.location.extension();
        if ListFormat::of_extension(&extension).is_some() {
            return true;
        }
        if (self.sort.order.is_none() && extension != "xml" && !self.keeps_feeds)
            || entry.options.reading.raw.is_some()
            || AUDIO_EXTENSIONS.contains(&&*extension)
        {
            return false;
        }
        let content = Input::of_file(file).and_then(|mut input| sniff(&mut input, &extension));
        matches!(content, Ok(Content::List(_)))
    }

    /// `named` is spelt like `disc.flac/track0002`.
    fn add_part(&mut self, named: &Entry, image: &Path, number: usize) -> Outcome {
        let part = self.parts.find(image, number, named.options.reading.encoding)?;
        let mut options = named.options.clone();
        // A playlist's cut counts from the start of the track, as `--start` and `--end` do.
        if let Some(line) = &named.label
            && line.from.or(line.to).is_some()
        {
            let track = &mut Arc::make_mut(&mut options).track;
            track.start = track.start.or(line.from);
            track.end = track.end.or(line.to);
        }
        self.push(Entry::new(Location::File(image.into()), Some(part.label), named.origin.clone(), options))
    }

    fn add_once(&mut self, entry: &Entry, add: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let key = real_location(&entry.location)?;
        match self.seen.get(&key).cloned() {
            Some(None) => Err(cycle()),
            Some(Some(range)) => {
                self.make_room(range.len())?;
                self.expansion.entries.extend_from_within(range);
                Ok(())
            }
            None => {
                let first = self.expansion.entries.len();
                self.seen.insert(key.clone(), None);
                let outer = self.book.clone();
                self.book.get_or_insert_with(|| Arc::new(key.clone()));
                let outcome = add(self);
                self.book = outer;
                self.seen.insert(key, Some(first..self.expansion.entries.len()));
                outcome
            }
        }
    }

    fn within_book(&self, options: Options) -> Options {
        let book = if options.track.resume { self.book.clone() } else { None };
        Options { book, ..options }
    }

    /// If a line of a playlist named the folder, its tracks come from that line.
    fn add_folder(&mut self, folder: &Path, origin: Option<&Origin>) -> Outcome {
        let options = Arc::new(self.within_book(Options::clone(&self.options)));
        let FolderFiles { mut audio, cue_sheets } = scan(folder, &mut self.expansion.problems)?;
        if self.sort.order == Some(FolderOrder::Track) {
            sort_by_track(&mut audio, self.options.reading);
        }
        let mut images = Images::read(&cue_sheets, self.options.reading.encoding);
        for fault in std::mem::take(&mut images.faults) {
            self.problem(fault);
        }
        for file in audio {
            let Some(parts) = images.take(&file) else {
                self.push(Entry::new(Location::File(file), None, origin.cloned(), options.clone()))?;
                continue;
            };
            for part in parts {
                let image = Location::File(file.clone());
                let origin = origin.cloned().or(part.origin);
                self.push(Entry::new(image, Some(part.label), origin, options.clone()))?;
            }
        }
        Ok(())
    }

    fn add_playlist(&mut self, entry: &Entry) -> Outcome {
        check_nesting(entry)?;
        let mut input = Input::open(&entry.location, &Arc::default())?;
        match sniff(&mut input, &entry.location.extension())? {
            Content::List(format) if !(self.keeps_feeds && format == ListFormat::Feed) => {
                self.add_rows(ParsedList::read(entry, input, format, self.options.reading.encoding)?, entry)
            }
            _ => self.push(Entry::new(
                entry.location.clone(),
                None,
                entry.origin.clone(),
                entry.options.clone(),
            )),
        }
    }

    /// `named` is the entry that turned out to be this list.
    fn add_rows(&mut self, mut list: ParsedList, named: &Entry) -> Outcome {
        for fault in std::mem::take(&mut list.faults) {
            self.problem(fault);
        }
        // A subscription's own options are for its episodes.
        let outer = if list.format.is_of_podcasts() { named.options.clone() } else { self.options.clone() };
        // Rows with the same options share them.
        let mut last = Arc::new(self.within_book(Options::clone(&outer)));
        let mut feeds = Vec::new();
        if let Some(spans) = self.only_rows.take() {
            keep_rows(&mut list.rows, &spans)?;
        }
        let wanted_row = self.wanted_row.take();
        for (row, Row { target, label, options, line }) in
            std::mem::take(&mut list.rows).into_iter().enumerate()
        {
            if wanted_row == Some(row) {
                self.add_feeds(std::mem::take(&mut feeds), list.format)?;
                self.start = Some(self.expansion.entries.len());
            }
            let options = self.within_book(outer.before(&options.unwrap_or_default()));
            if options != *last {
                last = Arc::new(options);
            }
            let origin = list.origin(line);
            let entry = match list.locate(&target, &mut self.resolver) {
                Ok(location) => Entry::new(location, label, Some(origin), last.clone()),
                Err(failure) => {
                    self.problem(failure.about(shortened(&target)).about(origin));
                    continue;
                }
            };
            if is_likely_a_feed(&entry, list.format) {
                feeds.push(Arc::new(entry));
            } else {
                self.add_feeds(std::mem::take(&mut feeds), list.format)?;
                self.add(entry)?;
            }
        }
        self.add_feeds(feeds, list.format)
    }

    /// Adds the episodes of feeds that stand together. Those that are late go behind the others, where
    /// they are tried again in their turn. One feed alone holds up no other, and so waits for its turn,
    /// unless the user is to be told whether it has anything new.
    fn add_feeds(&mut self, feeds: Vec<Arc<Entry>>, format: ListFormat) -> Outcome {
        let is_wanted_now = feeds.len() > 1 || feeds.iter().any(|feed| feed.options.track.resume);
        let count = if is_wanted_now && !self.keeps_feeds { feeds.len().min(MAX_FETCHED) } else { 0 };
        let (now, later) = feeds.split_at(count);
        let mut late = Vec::new();
        let first_problem = self.expansion.problems.len();
        for (feed, fetched) in now.iter().zip(fetch_all(now, format)) {
            match fetched {
                FetchedFeed::Feed(list) => match check_nesting(feed).and(list) {
                    Ok(list) => self.add_rows(list, feed)?,
                    Err(failure) => self.problem(feed.blame(failure)),
                },
                FetchedFeed::Other => self.push_urls(std::slice::from_ref(feed))?,
                FetchedFeed::Late => late.push(feed.clone()),
            }
        }
        for problem in &mut self.expansion.problems[first_problem..] {
            problem.kind = Kind::Subscription;
        }
        self.push_urls(later)?;
        self.push_urls(&late)
    }

    fn push_urls(&mut self, entries: &[Arc<Entry>]) -> Outcome {
        self.make_room(entries.len())?;
        self.expansion.entries.extend_from_slice(entries);
        Ok(())
    }
}
