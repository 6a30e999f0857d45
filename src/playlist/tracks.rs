//! Opens entries one after another, and expands each that turns out to be a playlist.

use std::collections::VecDeque;
use std::sync::Arc;

use super::expand::{Expansion, expand_opened_in_order};
use crate::base::{Failure, Outcome};
use crate::decode::Decoder;
use crate::source::ReadContext;
use crate::track::{Entry, Opened, Sorting};

pub struct OpenTrack {
    pub entry: Arc<Entry>,
    pub decoder: Box<Decoder>,
}

/// The tracks that some entries stand for, and their problems, each in its turn. A playlist that is
/// found on the way gives its entries the options that it had itself.
#[derive(Default)]
pub struct Tracks {
    entries: VecDeque<Arc<Entry>>,
    /// These are given before the next entry is opened.
    problems: VecDeque<Failure>,
    /// The order of the folders that such a playlist names.
    sort: Sorting,
    /// The tracks that have been given count towards the limit of entries.
    given: usize,
}

impl Tracks {
    pub fn new(expansion: Expansion, sort: Sorting) -> Self {
        Self { entries: expansion.entries.into(), problems: expansion.problems.into(), sort, given: 0 }
    }

    /// The next track, or the next problem, which names its source. One may go on after a problem.
    pub fn open_next(&mut self, context: &Arc<ReadContext>) -> Option<Outcome<OpenTrack>> {
        self.open_next_if(context, |_| true)
    }

    /// The same, but it stops before an entry that `may_open` refuses.
    pub fn open_next_if(
        &mut self,
        context: &Arc<ReadContext>,
        may_open: impl Fn(&Entry) -> bool,
    ) -> Option<Outcome<OpenTrack>> {
        loop {
            if let Some(problem) = self.problems.pop_front() {
                return Some(Err(problem));
            }
            if !may_open(self.entries.front()?) {
                return None;
            }
            let entry = self.entries.pop_front()?;
            match self.open_or_expand(&entry, context) {
                Ok(Some(decoder)) => return Some(Ok(OpenTrack { entry, decoder })),
                Ok(None) => {}
                Err(failure) => return Some(Err(entry.blame(failure))),
            }
        }
    }

    /// Takes the entry that [`Self::open_next_if`] stopped before, if any.
    pub fn take_unopened(&mut self) -> Option<Arc<Entry>> {
        let entry = self.entries.pop_front()?;
        self.given += 1;
        Some(entry)
    }

    /// The entries that have not been opened.
    pub fn into_rest(self) -> VecDeque<Arc<Entry>> {
        self.entries
    }

    /// Returns `None` for a playlist, whose entries then come next.
    fn open_or_expand(&mut self, entry: &Entry, context: &Arc<ReadContext>) -> Outcome<Option<Box<Decoder>>> {
        match entry.open(context)? {
            Opened::Audio(decoder) => {
                self.given += 1;
                Ok(Some(decoder))
            }
            Opened::List(input, format) => {
                let inner = expand_opened_in_order(entry, *input, format, self.sort)?;
                let inner = inner.fitting_beside(self.given + self.entries.len())?;
                for entry in inner.entries.into_iter().rev() {
                    self.entries.push_front(entry);
                }
                self.problems.extend(inner.problems);
                Ok(None)
            }
        }
    }
}
