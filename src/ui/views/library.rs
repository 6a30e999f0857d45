//! The library in three columns: artists, the chosen artist's albums, and the chosen album's tracks.

use std::path::PathBuf;
use std::sync::Arc;

use super::{View, not_here};
use crate::base::Outcome;
use crate::library::{self, Index, Query, TextId, Track};
use crate::ui::cursor::{Cursor, Step};
use crate::ui::keys::{Action, Hints, When};
use crate::ui::messages::{CommandLine, LoadedLibrary, Task};

const ARTISTS: usize = 0;
const ALBUMS: usize = 1;
const TRACKS: usize = 2;

#[derive(Default)]
pub struct Library {
    pub index: Arc<Index>,
    pub is_loaded: bool,
    pub offer: Option<PathBuf>,
    pub scanning: Option<String>,
    pub column: usize,
    pub cursors: [Cursor; 3],
    search: String,
    /// How many tracks match.
    count: usize,
    artists: Vec<Artist>,
    /// Of the chosen artist.
    albums: Vec<Vec<u32>>,
}

struct Artist {
    name: TextId,
    /// The numbers of the tracks that match, album by album. A shared album is under each of its artists.
    tracks: Vec<u32>,
}

impl Library {
    pub fn restock(&mut self, LoadedLibrary { index, offer }: LoadedLibrary) {
        (self.offer, self.is_loaded) = (offer, true);
        if !Arc::ptr_eq(&index, &self.index) {
            let chosen = self.chosen_track().map(Track::path);
            self.index = index;
            let kept = chosen.and_then(|path| Some(self.index.of_file(&path).next()?.number));
            self.sift(kept);
        }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn artist_name(&self, row: usize) -> &str {
        self.artists.get(row).map_or("", |artist| self.index.text(artist.name))
    }

    pub fn len(&self, column: usize) -> usize {
        [self.artists.len(), self.albums.len(), self.tracks(ALBUMS, self.cursors[ALBUMS].at).len()][column]
    }

    /// The numbers of the tracks that a row stands for.
    pub fn tracks(&self, column: usize, row: usize) -> &[u32] {
        match column {
            ARTISTS => self.artists.get(row).map(|artist| artist.tracks.as_slice()),
            ALBUMS => self.albums.get(row).map(Vec::as_slice),
            _ => self.tracks(ALBUMS, self.cursors[ALBUMS].at).get(row..=row),
        }
        .unwrap_or_default()
    }

    fn chosen_track(&self) -> Option<Track<'_>> {
        self.tracks(TRACKS, self.cursors[TRACKS].at).first().map(|&number| self.index.track(number))
    }

    /// The cursors go to the track that is `kept`, or else to the first.
    fn sift(&mut self, kept: Option<u32>) {
        let found = library::search(&self.index, &Query::new(&self.search)).unwrap_or_default();
        self.count = found.len();
        self.artists.clear();
        for (name, album) in self.index.credits() {
            let tracks = album.among(&found).iter().map(|track| track.number);
            match self.artists.last_mut() {
                _ if tracks.len() == 0 => {}
                Some(last) if self.index.folded(last.name) == self.index.folded(name) => {
                    last.tracks.extend(tracks)
                }
                _ => self.artists.push(Artist { name, tracks: tracks.collect() }),
            }
        }
        for column in ARTISTS..=TRACKS {
            let holds = |kept| (0..self.len(column)).find(|&row| self.tracks(column, row).contains(&kept));
            self.cursors[column].at = kept.and_then(holds).unwrap_or(0);
            self.open(column);
        }
    }

    /// Fills the columns to the right of one whose cursor has moved.
    fn open(&mut self, column: usize) {
        self.cursors[column + 1..].fill_with(Cursor::default);
        if column == ARTISTS {
            let album_of = |&number: &u32| self.index.track(number).album().number;
            let tracks = self.tracks(ARTISTS, self.cursors[ARTISTS].at);
            self.albums =
                tracks.chunk_by(|one, other| album_of(one) == album_of(other)).map(<[u32]>::to_vec).collect();
        }
    }

    fn step(&mut self, step: Step) -> bool {
        let len = self.len(self.column);
        let has_moved = self.cursors[self.column].step(step, len);
        if has_moved {
            self.open(self.column);
        }
        has_moved
    }

    fn queue_chosen(&mut self, when: When, tasks: &mut Vec<Task>) {
        let numbers = self.tracks(self.column, self.cursors[self.column].at);
        let sources = Vec::from_iter(numbers.iter().map(|&number| self.index.track(number).source().into()));
        tasks.extend((!sources.is_empty()).then(|| Task::Send(CommandLine::adding(when, sources))));
        self.step(Step::By((when == When::Last).into()));
    }
}

impl View for Library {
    fn act(&mut self, action: Action, tasks: &mut Vec<Task>) -> Outcome {
        match action {
            Action::Move(step) => _ = self.step(step),
            Action::Left => self.column = self.column.saturating_sub(1),
            Action::Right => self.column = TRACKS.min(self.column + 1),
            Action::Play(When::Now) if self.offer.is_some() && self.scanning.is_none() => {
                tasks.push(Task::Scan)
            }
            Action::Play(when) => self.queue_chosen(when, tasks),
            _ => return Err(not_here(action)),
        }
        Ok(())
    }

    fn point(&mut self, column: usize, row: usize, _: &mut Vec<Task>) -> bool {
        (std::mem::replace(&mut self.column, column) == column) & !self.step(Step::To(row))
    }

    fn focus(&mut self, column: usize) {
        self.column = column;
    }

    fn search(&self) -> &str {
        &self.search
    }

    fn narrow(&mut self, search: &str, _: &mut Vec<Task>) {
        let kept = self.chosen_track().filter(|_| search.is_empty()).map(|track| track.number);
        self.search = search.into();
        self.sift(kept);
    }

    fn hints(&self) -> Hints {
        match self.index.len() {
            0 if self.offer.is_some() => &[("enter", "scan"), ("3", "files"), (":", "command")],
            0 => &[("3", "files"), (":", "command")],
            _ => &[
                ("enter", "play"),
                ("a", "append"),
                ("A", "play next"),
                ("/", "search"),
                ("←/→", "column"),
                ("R", "scan"),
            ],
        }
    }
}
