//! What plays while a stream is away: a source that goes round and round, or silence.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::audio::{Conversion, Frame, SILENCE, Time};
use crate::base::{Failure, Outcome};
use crate::decode::Tags;
use crate::playlist::{expand, expand_opened};
use crate::source::{Location, Retries, Watch};
use crate::track::{Cut, Entry, Opened, Options, Sorting};

/// After a round that gave nothing, the next is tried this much later.
const REST: Time = Time::millis(4000);

pub(super) struct Fallback {
    source: Option<Location>,
    rate: u32,
    watch: Arc<Watch>,
    /// The rest of this round.
    to_come: VecDeque<Arc<Entry>>,
    /// Another round follows one that gave sound, or else a rest.
    may_go_round: bool,
    /// The frames of silence since it last gave sound. Meanwhile no failure is told twice.
    silence: u64,
    current: Option<(Cut, Conversion)>,
    frames: Vec<Frame>,
    /// These two are for the caller to take.
    pub new_tags: Option<Tags>,
    pub failure: Option<Failure>,
    tags: Option<Tags>,
}

impl Fallback {
    pub fn new(source: Option<Location>, rate: u32, watch: Arc<Watch>) -> Self {
        let (to_come, current, frames, new_tags, failure, tags) = Default::default();
        Self {
            source,
            rate,
            watch,
            to_come,
            may_go_round: true,
            silence: 0,
            current,
            frames,
            new_tags,
            failure,
            tags,
        }
    }

    /// It goes on from where it was.
    pub fn take_over(&mut self) {
        (self.may_go_round, self.silence, self.new_tags) = (true, 0, self.tags.clone());
    }

    pub fn next(&mut self, count: usize) -> Vec<Frame> {
        while self.frames.len() < count && !self.watch.is_abandoned() {
            match self.decode() {
                Ok(true) => {}
                Ok(false) => {
                    let (before, rest) = (self.silence, REST.frames(self.rate));
                    self.silence += count as u64;
                    self.may_go_round = self.silence / rest > before / rest;
                    break;
                }
                Err(_) if self.silence > 0 => self.current = None,
                Err(failure) => (self.current, self.failure) = (None, Some(failure.about("the fallback"))),
            }
        }
        self.frames.resize(self.frames.len().max(count), SILENCE);
        self.frames.drain(..count).collect()
    }

    /// Takes one step. Returns false once a whole round has given nothing.
    fn decode(&mut self) -> Outcome<bool> {
        if let Some((mut cut, mut converter)) = self.current.take() {
            match cut.next()? {
                [] => converter.finish(&mut self.frames),
                frames => {
                    converter.push(frames, &mut self.frames);
                    (self.current, self.may_go_round, self.silence) = (Some((cut, converter)), true, 0);
                }
            }
        } else if let Some(entry) = self.to_come.pop_front() {
            self.open(&entry).map_err(|failure| entry.blame(failure))?;
        } else if let Some(source) = self.source.as_ref().filter(|_| std::mem::take(&mut self.may_go_round)) {
            let mut found = expand(&[source.to_url().into()], None, Sorting::default(), Options::default())?;
            self.to_come = found.entries.into();
            found.problems.pop().map_or(Ok(()), Err)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn open(&mut self, entry: &Entry) -> Outcome {
        match entry.open(&self.watch.for_one_attempt(Retries::Times(0)))? {
            Opened::List(input, format) => expand_opened(entry, *input, format)?
                .entries
                .into_iter()
                .rev()
                .for_each(|it| self.to_come.push_front(it)),
            Opened::Audio(decoder) => {
                let title = Tags::titled(entry.listing().title_or_file_name().into());
                let (tags, rate) = (entry.labelled(decoder.facts.tags.clone()).or(title), decoder.facts.rate);
                let mut cut = Cut::new(decoder, entry, self.rate)?;
                cut.begin(0)?;
                self.current = Some((cut, Conversion::new(rate, self.rate)));
                (self.tags, self.new_tags) = (Some(tags.clone()), Some(tags));
            }
        }
        Ok(())
    }
}
