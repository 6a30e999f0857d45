//! The library in three columns: artists, the chosen artist's albums, and the chosen album's tracks.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::View;
use crate::decode::Tag;
use crate::library::{Index, Query, Track};
use crate::ui::cursor::{Cursor, Step};
use crate::ui::keys::{Action, Hints, When};
use crate::ui::messages::{Order, Stock, Task};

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
    /// The numbers of the tracks that match, in the library's order, and where each artist's start.
    found: Vec<u32>,
    artists: Vec<usize>,
    /// Of the chosen artist.
    albums: Vec<Vec<u32>>,
}

impl Library {
    pub fn restock(&mut self, Stock { index, offer }: Stock) {
        (self.offer, self.is_loaded) = (offer, true);
        if !Arc::ptr_eq(&index, &self.index) {
            let chosen = self.chosen_track().map(Track::path);
            self.index = index;
            let kept = chosen.and_then(|path| Some(self.index.of_file(&path).next()?.number));
            self.sift(kept);
        }
    }

    pub fn count(&self) -> usize {
        self.found.len()
    }

    pub fn len(&self, column: usize) -> usize {
        [self.artists.len(), self.albums.len(), self.tracks(ALBUMS, self.cursors[ALBUMS].at).len()][column]
    }

    /// The numbers of the tracks that a row stands for.
    pub fn tracks(&self, column: usize, row: usize) -> &[u32] {
        let of_artist = |&start: &usize| {
            &self.found[start..self.artists.get(row + 1).copied().unwrap_or(self.found.len())]
        };
        match column {
            ARTISTS => self.artists.get(row).map(of_artist),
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
        let found = self.index.search(&Query::new(&self.search));
        let mut last = None;
        let is_new = |&at: &usize| {
            let artist = self.index.folded(found[at].first(Tag::AlbumArtist));
            last.replace(artist) != Some(artist)
        };
        self.artists = (0..found.len()).filter(is_new).collect();
        self.found = found.into_iter().map(|track| track.number).collect();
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
            // An album's tracks lie apart if their dates differ.
            let (mut places, mut albums) = (HashMap::new(), Vec::<Vec<u32>>::new());
            for &number in self.tracks(ARTISTS, self.cursors[ARTISTS].at) {
                let name = self.index.folded(self.index.track(number).first(Tag::Album));
                let place = *places.entry(name).or_insert(albums.len());
                albums.resize_with(albums.len().max(place + 1), Vec::new);
                albums[place].push(number);
            }
            self.albums = albums;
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
        tasks.extend((!sources.is_empty()).then(|| Task::Send(Order::adding(when, sources))));
        self.step(Step::By((when == When::Last).into()));
    }
}

impl View for Library {
    fn act(&mut self, action: Action, tasks: &mut Vec<Task>) {
        match action {
            Action::Move(step) => _ = self.step(step),
            Action::Left => self.column = self.column.saturating_sub(1),
            Action::Right => self.column = TRACKS.min(self.column + 1),
            Action::Play(When::Now) if self.offer.is_some() && self.scanning.is_none() => {
                tasks.push(Task::Scan)
            }
            Action::Play(when) => self.queue_chosen(when, tasks),
            _ => {}
        }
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
