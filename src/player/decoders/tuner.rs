//! Keeps connecting to a stream, on a thread of its own, and passes its sound on at the output's rate.

use std::sync::Arc;
use std::thread::{self, Thread};

use crossbeam_channel::{Receiver, SendError, Sender};

use super::silence::{SilenceDetector, SilenceVerdict};
use crate::audio::{Conversion, Frame, Time};
use crate::base::{Failure, Outcome, spawn};
use crate::decode::{Decoder, Facts, Tags};
use crate::playlist::{Tracks, expand_opened};
use crate::source::{Backoff, ReadContext, Retries};
use crate::track::{Entry, Opened, Sorting, Standby};

pub(super) const BLOCKS_A_SECOND: u32 = 20;
pub(super) const RAN_DRY: &str = "it has run dry";
const MAX_WAITING_BLOCKS: usize = 4 * BLOCKS_A_SECOND as usize;

pub(super) enum Reception {
    Connected {
        facts: Box<Facts>,
        /// A file has none, because it goes on from the same byte where a new connection would start again.
        connection: Option<ConnectionHandle>,
    },
    Sound(Vec<Frame>),
    Title(Box<Tags>),
    Lost(Failure),
    GaveUp(Failure),
}

/// The listener's hold on the connection that it is hearing.
pub(super) struct ConnectionHandle {
    context: Arc<ReadContext>,
    tuner: Thread,
}

impl ConnectionHandle {
    /// Closes it. The tuner counts that as a loss, and makes the next without a pause.
    pub fn hang_up(self) {
        self.context.abandon();
        self.tuner.unpark();
    }
}

/// The listener's end of a tuner. The tuner ends when `reception` is dropped or its context is abandoned.
pub(super) struct Tuning {
    pub reception: Receiver<Reception>,
    /// Gives a file or a playlist that was found in the place of a stream. Once this is dropped, such a
    /// source is passed on like a stream, but only once.
    pub no_stream: Receiver<Opened>,
}

pub(super) fn tune(
    entry: Arc<Entry>,
    standby: &Standby,
    rate: u32,
    context: Arc<ReadContext>,
) -> Outcome<Tuning> {
    let (sender, reception) = crossbeam_channel::bounded(MAX_WAITING_BLOCKS);
    let (no_stream_sender, no_stream) = crossbeam_channel::bounded(0);
    let mut tuner = Tuner {
        entry,
        retries: standby.retries,
        backoff: Backoff::new(Some(standby.retries)),
        silence: standby.silence.map(|timeout| SilenceDetector::new(timeout.frames(rate))),
        rate,
        context,
        sender,
        no_stream: no_stream_sender,
        was_stream: false,
    };
    spawn("tuner", move || {
        // It fails only when nobody listens any more.
        let _ = tuner.run();
    })?;
    Ok(Tuning { reception, no_stream })
}

struct Tuner {
    entry: Arc<Entry>,
    retries: Retries,
    backoff: Backoff,
    silence: Option<SilenceDetector>,
    rate: u32,
    context: Arc<ReadContext>,
    sender: Sender<Reception>,
    no_stream: Sender<Opened>,
    /// Whether any attempt has found a stream.
    was_stream: bool,
}

impl Tuner {
    fn send(&self, reception: Reception) -> Outcome {
        self.sender.send(reception).map_err(|_| Failure::CLOSED_PIPE)
    }

    fn run(&mut self) -> Outcome {
        while !self.context.is_abandoned() {
            let context = self.context.for_one_attempt(self.retries);
            let Err(mut failure) = self.attempt(&context) else { break };
            if context.is_abandoned() {
                failure = Failure::new(RAN_DRY);
            }
            let Some(pause) = self.backoff.after_failure() else {
                return self.send(Reception::GaveUp(failure));
            };
            if let Some(silence) = &mut self.silence {
                silence.note_loss();
            }
            self.send(Reception::Lost(failure))?;
            context.pause(pause);
        }
        Ok(())
    }

    /// Makes one connection. It succeeds only if the source is no stream, and so needs no other.
    fn attempt(&mut self, context: &Arc<ReadContext>) -> Outcome {
        let mut opened = self.entry.open(context)?;
        if matches!(&opened, Opened::Audio(decoder) if decoder.facts.live || !decoder.has_known_size()) {
            self.was_stream = true;
        } else {
            match self.no_stream.send(opened) {
                Ok(()) => return Ok(()),
                Err(SendError(refused)) => opened = refused,
            }
        }
        // A file in the place of what was a stream is the station's notice that it is away.
        let is_plain_file = !self.was_stream && matches!(opened, Opened::Audio(_));
        let decoder = self.decoder_of(opened, context)?;
        let facts = Box::new(decoder.facts.clone());
        if is_plain_file {
            self.silence = None;
            self.send(Reception::Connected { facts, connection: None })?;
            return self.pass_on(decoder);
        }
        let connection = ConnectionHandle { context: context.clone(), tuner: thread::current() };
        self.send(Reception::Connected { facts, connection: Some(connection) })?;
        self.pass_on(decoder)?;
        Err(Failure::new("the connection was lost: the server closed it"))
    }

    /// A playlist that is found only now holds one stream's addresses, and the first that opens is played.
    fn decoder_of(&self, opened: Opened, context: &Arc<ReadContext>) -> Outcome<Box<Decoder>> {
        let expansion = match opened {
            Opened::Audio(decoder) => return Ok(decoder),
            Opened::List(input, format) => expand_opened(&self.entry, *input, format)?,
        };
        let mut addresses = Tracks::new(expansion, Sorting::default());
        while let Some(outcome) = addresses.open_next(context) {
            if let Ok(track) = outcome {
                return Ok(track.decoder);
            }
        }
        Err(Failure::new("nothing in the playlist can be played"))
    }

    fn pass_on(&mut self, mut decoder: Box<Decoder>) -> Outcome {
        let block_size = (self.rate / BLOCKS_A_SECOND) as usize;
        let mut conversion = Conversion::new(decoder.facts.rate, self.rate);
        let mut frames = Vec::new();
        let mut sounded = 0;
        while let Some((_, block)) = decoder.next()? {
            conversion.push(block, &mut frames);
            if let Some(tags) = decoder.take_new_tags() {
                self.send(Reception::Title(Box::new(tags)))?;
            }
            while frames.len() >= block_size {
                self.pass_on_block(frames.drain(..block_size).collect(), &mut sounded)?;
            }
        }
        conversion.finish(&mut frames);
        self.pass_on_block(frames, &mut sounded)
    }

    /// `sounded` counts the frames of sound since the connection was made or was last silent for too long.
    ///
    /// A silent stream stays connected, because a server greets each new listener with its recent past,
    /// which would pass for new sound. Each timeout counts as a failed attempt.
    fn pass_on_block(&mut self, block: Vec<Frame>, sounded: &mut u64) -> Outcome {
        match self.silence.as_mut().map_or(SilenceVerdict::Sound, |silence| silence.judge(&block)) {
            SilenceVerdict::Sound => {
                *sounded += block.len() as u64;
                if Time::Frames(*sounded).duration(self.rate) >= Backoff::STEADY {
                    self.backoff.reset();
                }
                self.send(Reception::Sound(block))
            }
            SilenceVerdict::Pause => self.send(Reception::Sound(block)),
            SilenceVerdict::StillSilent => Ok(()),
            SilenceVerdict::TimedOut => {
                *sounded = 0;
                let failure = Failure::new("it is silent");
                if self.backoff.after_failure().is_none() {
                    return Err(failure);
                }
                self.send(Reception::Lost(failure))
            }
        }
    }
}
