//! The decoder thread of a streamed effect. It makes the very frames that decoding the sound whole would.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::thread::Thread;

use crossbeam_channel::{Receiver, Sender, TryRecvError};

use super::sound::Recipe;
use crate::audio::{Conversion, Frame, Plays, rescale};
use crate::base::{Failure, Outcome};
use crate::decode::Decoder;
use crate::mixer::stream::{REACH, Stream, StreamSetup};
use crate::mixer::{Material, VoiceId, VoiceLink, ring};
use crate::player::feed::{Feed, Pacing, Timing};
use crate::source::Watch;

/// What went wrong after a voice had started.
pub(super) struct Trouble {
    pub failure: Failure,
    /// Whether it ended the voice.
    pub is_fatal: bool,
}

/// The player's end of a streamed voice.
pub(super) struct Streamed {
    recipe: Option<Recipe>,
    /// The length of one play, in frames of the output.
    pub length: Option<u64>,
    pacing: Pacing,
    thread: Thread,
    /// Disconnects when the thread has ended.
    troubles: Receiver<Trouble>,
    pub is_read: bool,
}

/// Where a stream starts: in which of its plays, and at which frame of that.
#[derive(Clone, Copy)]
pub(super) struct Outset {
    pub voice: VoiceId,
    pub plays: Plays,
    pub play: u64,
    pub frame: u64,
}

impl Streamed {
    pub fn length_of(decoder: &Decoder, rate: u32) -> Option<u64> {
        decoder.facts.length.map(|length| rescale(length, decoder.facts.rate, rate))
    }

    /// Without a `decoder` the thread opens one by the recipe.
    pub fn start(
        decoder: Option<Box<Decoder>>,
        recipe: Option<Recipe>,
        length: Option<u64>,
        outset: Outset,
        pacing: &Pacing,
    ) -> Outcome<(Self, Arc<VoiceLink>)> {
        if recipe.is_none() && (outset.plays != Plays::ONCE || decoder.is_none()) {
            return Err(Failure::new("a pipe or a live stream can neither loop nor seek"));
        }
        let pacing = Pacing { reserve: Arc::default(), ..pacing.clone() };
        let watch = decoder.as_ref().map_or_else(Arc::default, |decoder| decoder.watch().clone());
        let (ring_sender, ring_receiver) = crossbeam_channel::bounded(1);
        let (trouble_sender, troubles) = crossbeam_channel::unbounded();
        // A pitch's filter reads a little before the start.
        let first = outset.frame.saturating_sub(REACH);
        let plays = outset.plays.count().map(|plays| plays.saturating_sub(outset.play));
        let feed = Feed::start(watch.clone(), {
            let pacing = pacing.clone();
            let recipe = recipe.clone();
            move || {
                let Ok(ring) = ring_receiver.recv() else { return };
                let player = pacing.player.clone();
                let mut pump = Pump { troubles: trouble_sender, ring, pacing, watch };
                if let Some(length) = length
                    && pump.pacing.timing == Timing::Dry
                {
                    let frames = plays.map(|plays| plays.saturating_mul(length).saturating_sub(first));
                    pump.pacing.pretend(&mut pump.ring, frames, &pump.watch, || ());
                } else if let Err(failure) = pump.run(decoder, recipe, first, plays) {
                    pump.report(Trouble { failure, is_fatal: true });
                }
                drop(pump);
                player.unpark();
            }
        })?;
        let thread = feed.thread.clone();
        let before = outset.play * length.unwrap_or(0);
        let setup = StreamSetup {
            rate: pacing.rate,
            origin: before + first,
            rewind: pacing.timing.rewind(),
            // A pipe may say nothing for minutes, and a show must go on meanwhile.
            is_awaited: recipe.is_some() || !pacing.timing.is_real_time(),
            writer: thread.clone(),
        };
        let (writer, stream) = Stream::new(setup, feed);
        let _ = ring_sender.send(writer);
        let link = VoiceLink::new(outset.voice, Material::Streamed(stream), before + outset.frame);
        Ok((Self { recipe, length, pacing, thread, troubles, is_read: false }, link))
    }

    pub fn can_seek(&self) -> bool {
        self.recipe.is_some()
    }

    /// The same sound from elsewhere.
    pub fn again(&self, outset: Outset) -> Outcome<(Self, Arc<VoiceLink>)> {
        Self::start(None, self.recipe.clone(), self.length, outset, &self.pacing)
    }

    /// The ring grows to last as long at this pitch as it does at 1.
    pub fn provide_for(&self, highest_pitch: f32) {
        let frames =
            Stream::extra_past(highest_pitch, self.pacing.timing.rewind() + u64::from(self.pacing.rate));
        self.pacing.reserve.store(frames, SeqCst);
        self.thread.unpark();
    }

    pub fn take_trouble(&mut self) -> Option<Trouble> {
        match self.troubles.try_recv() {
            Ok(trouble) => Some(trouble),
            Err(why) => {
                self.is_read = why == TryRecvError::Disconnected;
                None
            }
        }
    }
}

struct Pump {
    /// This is dropped before the ring, so that the player has every trouble by the end mark.
    troubles: Sender<Trouble>,
    ring: ring::Writer,
    pacing: Pacing,
    watch: Arc<Watch>,
}

impl Pump {
    fn report(&self, trouble: Trouble) {
        let _ = self.troubles.send(trouble);
    }

    /// Plays the sound `plays` times, or for ever. The first play starts at the frame `first`.
    fn run(
        &mut self,
        decoder: Option<Box<Decoder>>,
        recipe: Option<Recipe>,
        mut first: u64,
        plays: Option<u64>,
    ) -> Outcome {
        let mut decoder = match (decoder, recipe) {
            (Some(decoder), _) => decoder,
            (None, Some(recipe)) => recipe.open(&self.watch)?,
            (None, None) => return Ok(()),
        };
        let mut has_told_damage = false;
        for _ in 0..plays.unwrap_or(u64::MAX) {
            let before = self.ring.written();
            self.play(&mut decoder, first)?;
            if !has_told_damage && let Some(damage) = decoder.take_damage() {
                has_told_damage = true;
                self.report(Trouble { failure: Failure::new(damage), is_fatal: false });
            }
            if self.watch.is_abandoned() {
                break;
            }
            if self.ring.written() == before && first == 0 {
                return Err(Failure::no_audio());
            }
            first = 0;
        }
        Ok(())
    }

    /// One play, from a frame of the output. Resampling starts on a whole second before that, where
    /// its phase is what it would have been.
    fn play(&mut self, decoder: &mut Decoder, first: u64) -> Outcome {
        let rate = u64::from(self.pacing.rate);
        let own_rate = decoder.facts.rate;
        let second = (first / rate).saturating_sub(1);
        decoder.seek(second * u64::from(own_rate))?;
        let mut conversion = Conversion::new(own_rate, self.pacing.rate);
        let mut frames = Vec::new();
        let mut unwanted = (first - second * rate) as usize;
        while !self.watch.is_abandoned()
            && let Some((_, block)) = decoder.next()?
        {
            conversion.push(block, &mut frames);
            self.write(&mut frames, &mut unwanted);
        }
        conversion.finish(&mut frames);
        self.write(&mut frames, &mut unwanted);
        Ok(())
    }

    fn write(&mut self, frames: &mut Vec<Frame>, unwanted: &mut usize) {
        let skipped = frames.len().min(*unwanted);
        self.pacing.write(&mut self.ring, &frames[skipped..], self.pacing.rate, &self.watch, |_, _| ());
        *unwanted -= skipped;
        frames.clear();
    }
}
