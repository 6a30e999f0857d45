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

/// What went wrong after it had started, and whether that ended it.
type Trouble = (Failure, bool);

/// The player's end of a streamed voice.
pub(super) struct Streamed {
    recipe: Option<Recipe>,
    /// Of one play, in frames of the output.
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
        (recipe, length): (Option<Recipe>, Option<u64>),
        outset: Outset,
        pacing: &Pacing,
    ) -> Outcome<(Self, Arc<VoiceLink>)> {
        if recipe.is_none() && (outset.plays != Plays::ONCE || decoder.is_none()) {
            return Err(Failure::new("a pipe or a live stream can neither loop nor seek"));
        }
        let pacing = Pacing { reserve: Arc::default(), ..pacing.clone() };
        let watch = decoder.as_ref().map_or_else(Arc::default, |decoder| decoder.watch().clone());
        let ((give_ring, ring), (tell, troubles)) =
            (crossbeam_channel::bounded(1), crossbeam_channel::unbounded());
        // A pitch's filter reads a little before the start.
        let first = outset.frame.saturating_sub(REACH);
        let plays = outset.plays.count().map(|plays| plays.saturating_sub(outset.play));
        let (its_pacing, its_watch, its_recipe) = (pacing.clone(), watch.clone(), recipe.clone());
        let feed = Feed::start(watch, move || {
            let Ok(ring) = ring.recv() else { return };
            let mut pump = Pump { ring, pacing: its_pacing.clone(), watch: its_watch, tell };
            match (decoder, its_recipe) {
                _ if pump.pacing.timing == Timing::Dry && length.is_some() => {
                    let frames = plays
                        .zip(length)
                        .map(|(plays, length)| plays.saturating_mul(length).saturating_sub(first));
                    pump.pacing.pretend(&mut pump.ring, frames, &pump.watch, || ());
                }
                (Some(decoder), _) => pump.run(Ok(decoder), first, plays),
                (_, recipe) => {
                    recipe.iter().for_each(|recipe| pump.run(recipe.open(&pump.watch), first, plays))
                }
            }
            drop(pump);
            its_pacing.player.unpark();
        })?;
        let (thread, before) = (feed.thread.clone(), outset.play * length.unwrap_or(0));
        let setup = StreamSetup {
            rate: pacing.rate,
            origin: before + first,
            rewind: pacing.timing.rewind(),
            // A pipe may say nothing for minutes, and a show must go on meanwhile.
            is_awaited: recipe.is_some() || !pacing.timing.is_real_time(),
            writer: thread.clone(),
        };
        let (writer, stream) = Stream::new(setup, feed);
        let _ = give_ring.send(writer);
        let link = VoiceLink::new(outset.voice, Material::Streamed(stream), before + outset.frame);
        Ok((Self { recipe, length, pacing, thread, troubles, is_read: false }, link))
    }

    pub fn can_seek(&self) -> bool {
        self.recipe.is_some()
    }

    /// The same sound from elsewhere.
    pub fn again(&self, outset: Outset) -> Outcome<(Self, Arc<VoiceLink>)> {
        Self::start(None, (self.recipe.clone(), self.length), outset, &self.pacing)
    }

    /// The ring grows to last as long at this pitch as it does at 1.
    pub fn provide_for(&self, highest_pitch: f32) {
        let frames =
            Stream::extra_past(highest_pitch, self.pacing.timing.rewind() + u64::from(self.pacing.rate));
        self.pacing.reserve.store(frames, SeqCst);
        self.thread.unpark();
    }

    pub fn take_trouble(&mut self) -> Option<Trouble> {
        self.troubles.try_recv().map_err(|why| self.is_read = why == TryRecvError::Disconnected).ok()
    }
}

struct Pump {
    /// Dropped before the ring, so that the player has every trouble by the end mark.
    tell: Sender<Trouble>,
    ring: ring::Writer,
    pacing: Pacing,
    watch: Arc<Watch>,
}

impl Pump {
    fn run(&mut self, decoder: Outcome<Box<Decoder>>, first: u64, plays: Option<u64>) {
        let outcome = decoder.and_then(|mut decoder| {
            let (mut first, mut is_damaged) = (first, false);
            for _ in 0..plays.unwrap_or(u64::MAX) {
                let before = self.ring.written();
                self.play(&mut decoder, first)?;
                if let Some(damage) =
                    decoder.take_damage().filter(|_| !std::mem::replace(&mut is_damaged, true))
                {
                    let _ = self.tell.send((Failure::new(damage), false));
                }
                if self.watch.is_abandoned() {
                    break;
                } else if self.ring.written() == before && first == 0 {
                    return Err(Failure::no_audio());
                }
                first = 0;
            }
            Ok(())
        });
        outcome.unwrap_or_else(|failure| drop(self.tell.send((failure, true))));
    }

    /// One play, from a frame of the output. Resampling starts on a whole second before that, where
    /// its phase is what it would have been.
    fn play(&mut self, decoder: &mut Decoder, first: u64) -> Outcome {
        let (rate, own_rate) = (u64::from(self.pacing.rate), decoder.facts.rate);
        let second = (first / rate).saturating_sub(1);
        decoder.seek(second * u64::from(own_rate))?;
        let (mut conversion, mut frames) = (Conversion::new(own_rate, self.pacing.rate), Vec::new());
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
