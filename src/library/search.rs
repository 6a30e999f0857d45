//! Queries on the index. Each word marks the texts that hold it, and then tracks are held against the marks.

use memchr::memmem::Finder;

use super::format::{folder, track};
use super::index::{Index, Track};
use crate::decode::Tag;
use crate::library::{Query, Term};
use crate::track::year_of;

impl Index {
    /// For each text, whether it holds a word once both are folded. The word is folded already.
    pub fn texts_with(&self, word: &str) -> impl Fn(u32) -> bool + use<> {
        let texts = &self.0.folded;
        let finder = Finder::new(word);
        let mut marks = Vec::with_capacity(texts.ends.len() as usize);
        let mut hit = finder.find(&texts.bytes);
        for [end] in texts.ends.rows(0, texts.ends.len()) {
            let end = end as usize;
            // A hit that runs on into the next text is none, and no later one in this text could fit.
            marks.push(hit.is_some_and(|at| at + word.len() <= end));
            if hit.is_some_and(|at| at < end) {
                hit = texts.bytes.get(end..).and_then(|rest| finder.find(rest)).map(|at| at + end);
            }
        }
        move |id| marks.get(id as usize) == Some(&true)
    }

    /// The matches album by album, in the order of `ranking.rs`.
    pub fn search(&self, query: &Query) -> Vec<Track<'_>> {
        let mut found: Vec<_> = (0..self.len()).collect();
        for term in &query.terms {
            if !found.is_empty() {
                self.narrow(&mut found, term);
            }
        }
        let mut found: Vec<_> = found.into_iter().map(|number| self.track(number)).collect();
        found.sort_by_cached_key(|track| track.column(track::RANK));
        found
    }

    fn narrow(&self, found: &mut Vec<u32>, term: &Term) {
        let (scope, word) = match term {
            Term::Word(scope, word) => (scope, word),
            Term::Not(term) => {
                let mut unwanted = found.clone();
                self.narrow(&mut unwanted, term);
                let mut unwanted = unwanted.into_iter().peekable();
                return found.retain(|number| unwanted.next_if_eq(number).is_none());
            }
            Term::Years(years) => {
                let year = |number| year_of(self.text(self.track(number).first(Tag::Date)));
                return found.retain(|&number| year(number).is_some_and(|year| years.contains(&year)));
            }
        };
        let has_word = self.texts_with(word);
        let ends = word.rsplit_once('/');
        found.retain(|&number| {
            let track = self.track(number);
            let tags = scope.tags(|tag| track.has(tag));
            let folder = track.folder().column(folder::PATH);
            let name = track.column(track::NAME);
            let spans_the_slash = |(before, after): (&str, &str)| {
                folder > 0
                    && self.folded(folder).ends_with(before.as_bytes())
                    && self.folded(name).starts_with(after.as_bytes())
            };
            track.values().any(|(tag, id)| has_word(id) && tags.contains(&tag))
                || scope.has_path()
                    && (has_word(folder) || has_word(name) || ends.is_some_and(spans_the_slash))
        });
    }
}
