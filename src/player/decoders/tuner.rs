//! Keeps connecting to a stream, on a thread of its own, and passes its sound on at the output's rate.

use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{Receiver, SendError, Sender};

use crate::audio::{Conversion, Frame};
use crate::base::{Failure, Outcome, spawn};
use crate::decode::{Decoder, Facts, Tags};
use crate::playlist::expand_opened;
use crate::source::{Retries, Watch};
use crate::track::{Entry, Opened};

pub(super) const BLOCKS_A_SECOND: u32 = 20;
const MOST_BLOCKS: usize = 4 * BLOCKS_A_SECOND as usize;
/// The pause before each attempt, in milliseconds. The last goes on.
const BACK_OFF: [u64; 5] = [100, 250, 500, 1000, 2000];

/// A file or a playlist, with the watch that it was opened under.
pub(super) type NoStream = (Opened, Arc<Watch>);

pub(super) enum Reception {
    Connected(Box<Facts>),
    Sound(Vec<Frame>),
    Title(Box<Tags>),
    Lost(Failure),
    GaveUp(Failure),
}

struct Tuner {
    retries: Retries,
    rate: u32,
    watch: Arc<Watch>,
    sender: Sender<Reception>,
    no_stream: Sender<NoStream>,
}

/// It ends when the first receiver is dropped or the watch is abandoned. What turns out to be no stream
/// goes to the second. Once that is dropped it is passed on like a stream, but only once.
pub(super) fn tune(
    entry: Arc<Entry>,
    retries: Retries,
    rate: u32,
    watch: Arc<Watch>,
) -> Outcome<(Receiver<Reception>, Receiver<NoStream>)> {
    let ((sender, reception), (no_stream, found)) =
        (crossbeam_channel::bounded(MOST_BLOCKS), crossbeam_channel::bounded(0));
    spawn("tuner", move || drop(Tuner { retries, rate, watch, sender, no_stream }.run(&entry)))?;
    Ok((reception, found))
}

impl Tuner {
    fn send(&self, reception: Reception) -> Outcome {
        self.sender.send(reception).map_err(|_| Failure::CLOSED_PIPE)
    }

    fn run(&self, entry: &Entry) -> Outcome {
        let (mut failures, mut was_stream) = (0, false);
        while !self.watch.is_abandoned() {
            let (watch, mut blocks) = (self.watch.for_one_attempt(self.retries), 0);
            let is_stream = |opened: &Opened| matches!(opened, Opened::Audio(it) if it.facts.live || !it.has_known_size());
            let failure = match entry.open(&watch) {
                Ok(opened) if !is_stream(&opened) => match self.no_stream.send((opened, watch.clone())) {
                    Ok(()) => return Ok(()),
                    Err(SendError((opened, _))) => {
                        // A file in the place of a stream is the station's notice that it is away.
                        let is_last = !was_stream && matches!(opened, Opened::Audio(_));
                        match self.receive(entry, opened, &watch, &mut blocks) {
                            Ok(()) if is_last => return Ok(()),
                            outcome => outcome.err(),
                        }
                    }
                },
                Ok(opened) => {
                    was_stream = true;
                    self.receive(entry, opened, &watch, &mut blocks).err()
                }
                Err(failure) => Some(failure),
            };
            let failure = failure.unwrap_or(Failure::new("the connection was lost: the server closed it"));
            // A second of sound earns a fresh set of attempts.
            failures = if blocks >= BLOCKS_A_SECOND { 0 } else { failures };
            if self.retries.are_spent_after(failures) {
                return self.send(Reception::GaveUp(failure));
            }
            self.send(Reception::Lost(failure))?;
            watch.pause(Duration::from_millis(BACK_OFF[failures.min(BACK_OFF.len() - 1)]));
            failures += 1;
        }
        Ok(())
    }

    /// A playlist that is found only now is taken for one stream's addresses, and the first that opens is played.
    fn receive(&self, entry: &Entry, opened: Opened, watch: &Arc<Watch>, blocks: &mut u32) -> Outcome {
        match opened {
            Opened::Audio(decoder) => self.pass_on(decoder, watch, blocks),
            Opened::List(input, format) => {
                let entries = expand_opened(entry, *input, format)?.entries;
                let found = entries.iter().find_map(|inner| Some((inner, inner.open(watch).ok()?)));
                let (inner, opened) = found.ok_or(Failure::new("nothing in the playlist can be played"))?;
                self.receive(inner, opened, watch, blocks)
            }
        }
    }

    fn pass_on(&self, mut decoder: Box<Decoder>, watch: &Watch, blocks: &mut u32) -> Outcome {
        self.send(Reception::Connected(Box::new(decoder.facts.clone())))?;
        let (mut converter, mut frames) = (Conversion::new(decoder.facts.rate, self.rate), Vec::new());
        let size = (self.rate / BLOCKS_A_SECOND) as usize;
        loop {
            let has_more =
                decoder.next().map(|block| block.map(|(_, block)| converter.push(block, &mut frames)));
            if let Some(tags) = watch.take_title().map(Tags::titled).or_else(|| decoder.take_new_tags()) {
                self.send(Reception::Title(Box::new(tags)))?;
            }
            while frames.len() >= size {
                self.send(Reception::Sound(frames.drain(..size).collect()))?;
                *blocks = blocks.saturating_add(1);
            }
            if has_more?.is_none() {
                converter.finish(&mut frames);
                return self.send(Reception::Sound(frames));
            }
        }
    }
}
