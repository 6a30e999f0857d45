//! The decoder thread of a streamed effect.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::thread::Thread;

use crossbeam_channel::{Receiver, Sender, TryRecvError};

use super::reader::SoundReader;
use super::recipe::{BoxedFrameSource, Recipe};
use super::supply::Supply;
use crate::audio::Plays;
use crate::base::{Failure, Outcome};
use crate::decode::Decoder;
use crate::mixer::stream::{EffectStream, REACH, StreamSetup};
use crate::mixer::{Material, VoiceId, VoiceLink, ring};
use crate::player::decoder_thread::{DecoderThread, Pacing, Timing};
use crate::source::ReadContext;
use crate::track::TrackOptions;

/// What went wrong after a voice had started.
pub(super) struct VoiceTrouble {
    pub failure: Failure,
    /// Whether it ended the voice.
    pub is_fatal: bool,
}

/// The player's end of a streamed voice.
pub(super) struct Streamed {
    pub supply: Supply,
    /// How often the supply is played.
    plays: Plays,
    pacing: Pacing,
    thread: Thread,
    /// Disconnects when the thread has ended.
    troubles: Receiver<VoiceTrouble>,
    pub is_read: bool,
}

/// Where a stream starts: in which of its plays, and at which frame of that.
#[derive(Clone, Copy)]
pub(super) struct StreamStart {
    pub voice: VoiceId,
    pub plays: Plays,
    pub play: u64,
    pub frame: u64,
}

impl StreamStart {
    /// Where its ring starts, because a pitch's filter reads a little before the voice's first frame.
    fn of_ring(self, supply: &Supply) -> Self {
        // Only a sound with a head has a length that is sure enough to reach back into the last play.
        if let Some(length) = supply.length
            && supply.head.is_some()
            && self.play > 0
            && self.frame < REACH
        {
            return Self { play: self.play - 1, frame: (length + self.frame).saturating_sub(REACH), ..self };
        }
        Self { frame: self.frame.saturating_sub(REACH), ..self }
    }

    /// The number of its frame along all the plays laid end to end.
    fn position(self, supply: &Supply) -> u64 {
        self.play * supply.length.unwrap_or(0) + self.frame
    }
}

impl Streamed {
    /// Without a `decoder` the thread opens one by the recipe.
    pub fn start(
        supply: Supply,
        decoder: Option<Box<Decoder>>,
        stream_start: StreamStart,
        pacing: &Pacing,
    ) -> Outcome<(Self, Arc<VoiceLink>)> {
        if supply.recipe.is_none() && (stream_start.plays != Plays::ONCE || decoder.is_none()) {
            return Err(Failure::new("a pipe or a live stream can neither loop nor seek"));
        }
        let pacing = Pacing { reserve: Arc::default(), ..pacing.clone() };
        let context = decoder.as_ref().map_or_else(Arc::default, |decoder| decoder.context().clone());
        let (ring_sender, ring_receiver) = crossbeam_channel::bounded(1);
        let (trouble_sender, troubles) = crossbeam_channel::unbounded();
        let origin = stream_start.of_ring(&supply);
        let job = StreamJob {
            decoder,
            recipe: supply.recipe.clone(),
            cut: supply.cut,
            length: supply.length,
            is_endless: supply.is_endless(),
            first: origin.frame,
            plays: stream_start.plays.count().map(|plays| plays.saturating_sub(origin.play)),
        };
        let decoder_thread = DecoderThread::start(context.clone(), {
            let pacing = pacing.clone();
            move || {
                let Ok(ring) = ring_receiver.recv() else { return };
                let player = pacing.player.clone();
                Pump { troubles: trouble_sender, ring, pacing, context, has_told_damage: false }.run(job);
                player.unpark();
            }
        })?;
        let thread = decoder_thread.thread.clone();
        let setup = StreamSetup {
            rate: pacing.rate,
            origin: origin.position(&supply),
            rewind: pacing.timing.rewind(),
            // A pipe may say nothing for minutes, and a show must go on meanwhile.
            is_awaited: supply.recipe.is_some() || !pacing.timing.is_real_time(),
            writer: thread.clone(),
        };
        let (mut writer, stream) = EffectStream::new(setup, decoder_thread);
        if let Some(head) = &supply.head
            && head.first == origin.frame
            && pacing.timing != Timing::Dry
        {
            writer.write(&head.frames);
        }
        let _ = ring_sender.send(writer);
        let link =
            VoiceLink::new(stream_start.voice, Material::Streamed(stream), stream_start.position(&supply));
        Ok((Self { supply, plays: stream_start.plays, pacing, thread, troubles, is_read: false }, link))
    }

    pub fn can_seek(&self) -> bool {
        self.supply.recipe.is_some()
    }

    /// The same sound from another frame of the play that `position` lies in.
    pub fn again(&self, voice: VoiceId, position: u64, frame: u64) -> Outcome<(Self, Arc<VoiceLink>)> {
        let last_play = self.plays.count().map_or(u64::MAX, |plays| plays - 1);
        let play = self.supply.length.and_then(|length| position.checked_div(length)).unwrap_or(0);
        let stream_start = StreamStart { voice, plays: self.plays, play: play.min(last_play), frame };
        Self::start(self.supply.clone(), None, stream_start, &self.pacing)
    }

    /// The ring grows to last as long at this pitch as it does at 1.
    pub fn provide_for(&self, highest_pitch: f32) {
        let frames = EffectStream::extra_past(
            highest_pitch,
            self.pacing.timing.rewind() + u64::from(self.pacing.rate),
        );
        self.pacing.reserve.store(frames, SeqCst);
        self.thread.unpark();
    }

    pub fn take_trouble(&mut self) -> Option<VoiceTrouble> {
        match self.troubles.try_recv() {
            Ok(trouble) => Some(trouble),
            Err(why) => {
                self.is_read = why == TryRecvError::Disconnected;
                None
            }
        }
    }
}

/// What one thread is to decode.
struct StreamJob {
    decoder: Option<Box<Decoder>>,
    recipe: Option<Recipe>,
    cut: Option<TrackOptions>,
    length: Option<u64>,
    /// Whether its cut loops for ever.
    is_endless: bool,
    /// The frame at which the first play starts.
    first: u64,
    /// `None` is for ever.
    plays: Option<u64>,
}

struct Pump {
    /// This is dropped before the ring, so that the player has every trouble by the end mark.
    troubles: Sender<VoiceTrouble>,
    ring: ring::Writer,
    pacing: Pacing,
    context: Arc<ReadContext>,
    has_told_damage: bool,
}

impl Pump {
    fn report(&self, trouble: VoiceTrouble) {
        let _ = self.troubles.send(trouble);
    }

    fn run(mut self, job: StreamJob) {
        if self.pacing.timing == Timing::Dry && (job.length.is_some() || job.is_endless) {
            let total = job.plays.zip(job.length).map(|(plays, length)| plays.saturating_mul(length));
            let frames = total.map(|total| total.saturating_sub(job.first));
            self.pacing.pretend(&mut self.ring, frames, &self.context, || ());
        } else if let Err(failure) = self.decode(job) {
            self.report(VoiceTrouble { failure, is_fatal: true });
        }
    }

    fn decode(&mut self, job: StreamJob) -> Outcome {
        let mut source: BoxedFrameSource = match (job.decoder, job.recipe) {
            (Some(decoder), _) => decoder,
            (None, Some(recipe)) => recipe.open(&self.context)?,
            (None, None) => return Ok(()),
        };
        let mut first = job.first;
        // The ring may hold a head already, which belongs to the first play.
        let mut play_start = 0;
        for _ in 0..job.plays.unwrap_or(u64::MAX) {
            let mut reader = SoundReader::new(source, job.cut, self.pacing.rate)?;
            reader.begin(first)?;
            reader.skip((self.ring.written() - play_start) as usize);
            self.play(&mut reader)?;
            if self.context.is_abandoned() {
                break;
            }
            if self.ring.written() == play_start && first == 0 {
                return Err(Failure::no_audio());
            }
            source = reader.into_source();
            first = 0;
            play_start = self.ring.written();
        }
        Ok(())
    }

    fn play(&mut self, reader: &mut SoundReader) -> Outcome {
        while !self.context.is_abandoned()
            && let Some(frames) = reader.next()?
        {
            self.pacing.write(&mut self.ring, frames, self.pacing.rate, &self.context, |_, _| ());
            if !self.has_told_damage
                && let Some(damage) = reader.take_damage()
            {
                self.has_told_damage = true;
                self.report(VoiceTrouble { failure: Failure::new(damage), is_fatal: false });
            }
        }
        Ok(())
    }
}
