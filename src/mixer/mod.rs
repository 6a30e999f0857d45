//! The mixer: a plain function from its state to a block of frames.
//!
//! # The real-time contract
//! [`Mixer`] and [`Provisional`] run in the audio callback. They never allocate, free, wait, log or
//! panic.
//! - [`Order`]s arrive through one wait-free queue and apply between two blocks. They name tracks
//!   and voices by id, so a late one is harmless.
//! - Whatever owns memory is built elsewhere and goes back inside a [`Report`] to be freed.
//! - They know no device, file or clock. A block is cut into spans at every frame where something
//!   starts or ends, so the output does not depend on the size of the block.
//!
//! # Going back
//! All that mixing changes is in one small [`MixState`], and that includes what was last seen of the
//! rings. From a copy of it the same frames come out again. [`Provisional`] uses that to mix far
//! ahead of the speaker, and still let an order in just before it.

mod checkpoints;
mod equaliser;
mod limiter;
mod link;
mod music;
mod onset;
mod order;
mod playhead;
mod provisional;
mod report;
pub mod ring;
mod space;
mod splice;
pub mod stream;
#[cfg(test)]
mod tests;
mod timebase;
mod timeline;
mod track;
mod voice;
mod voices;

pub use equaliser::Section;
pub use link::{Grouping, MUSIC, Material, Pitch, VoiceLink, VoiceStart};
pub use music::MAX_LINED_UP;
pub use order::{Order, PlayId, VoiceChange, VoiceId, VoiceOrder};
pub use playhead::Join;
pub use provisional::Provisional;
pub use report::{Happening, Report};
pub use space::Point;
pub use splice::extra_past;
pub use timebase::Timebase;
pub use track::{Buffering, MixerTrack, Treatment};

use std::ops::Range;

use rtrb::{Consumer, Producer, RingBuffer};

use crate::audio::{Frame, Planes, Ramp, SILENCE, SincFilter};
use crate::base::limits;
use limiter::Limiter;
use music::MusicMix;
use report::Reporter;
use track::MixerTracks;
use voices::Voices;

/// This is the most frames mixed in one go, and so the size of the scratch buffers.
const SPAN: usize = 1024;
/// This many orders can wait in the queue.
const ORDERS: usize = 256;

/// What to do when a decoder has not kept up.
#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    /// Fill the block regardless: the track is silent for a while, which is an underrun.
    Live,
    /// As `Live`, but stop short of an underrun: these frames are not needed yet.
    Ahead,
    /// Stop short, so that the caller can wait. Also stop after each report, so that the caller
    /// can act on that very frame.
    Exact {
        /// A track that belongs in the line-up is still being opened.
        more_coming: bool,
    },
}

impl Pace {
    fn is_exact(self) -> bool {
        matches!(self, Self::Exact { .. })
    }
}

/// The player's end of the mixer's two queues.
pub struct Port {
    pub orders: Producer<Order>,
    pub reports: Consumer<Report>,
}

#[derive(Clone)]
struct MixState {
    frame: u64,
    music: MusicMix,
    voices: Voices,
    master: Ramp,
    limiter: Limiter,
}

impl MixState {
    fn new(rate: u32, voices: usize) -> Self {
        Self {
            frame: 0,
            music: MusicMix::new(rate),
            voices: Voices::new(rate, voices),
            master: Ramp::steady(1.0),
            limiter: Limiter::new(rate),
        }
    }

    fn copy_from(&mut self, other: &Self) {
        self.frame = other.frame;
        self.master = other.master;
        self.limiter = other.limiter;
        self.music.copy_from(&other.music);
        self.voices.copy_from(&other.voices);
    }
}

pub struct Mixer {
    state: MixState,
    tracks: MixerTracks,
    orders: Consumer<Order>,
    reporter: Reporter,
    /// These are collected for the next `Order::Equalise`.
    sections: Vec<Section>,
    scratch: Vec<Frame>,
    stage: Planes,
}

impl Mixer {
    pub fn new(rate: u32, voices: usize) -> (Self, Port) {
        let state = MixState::new(rate, voices);
        let (order_sender, orders) = RingBuffer::new(ORDERS);
        let (reporter, reports) = Reporter::new(rate, music::MAX_TRACKS + state.voices.capacity());
        let mixer = Self {
            state,
            tracks: MixerTracks::with_capacity(music::MAX_TRACKS + ORDERS),
            orders,
            reporter,
            sections: Vec::with_capacity(limits::BANDS),
            scratch: vec![SILENCE; SPAN],
            stage: Planes::new(voice::STAGE),
        };
        (mixer, Port { orders: order_sender, reports })
    }

    /// How many frames have been mixed.
    pub fn frame(&self) -> u64 {
        self.state.frame
    }

    /// Whether anything was reported since the last call.
    pub fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.reporter.news)
    }

    pub fn has_news(&self) -> bool {
        self.reporter.news
    }

    /// Mixes into the start of `out`, up to the next report, and returns how many frames it made.
    /// They are final.
    pub fn render_to_report(&mut self, out: &mut [Frame], pace: Pace) -> usize {
        self.apply_orders();
        self.look();
        let made = self.mix(out, pace, 0);
        self.finalize();
        made
    }

    /// Like `render_to_report`, but it makes no sound, and so takes no longer for an hour.
    pub fn pass_over(&mut self, frames: usize, pace: Pace) -> usize {
        self.apply_orders();
        self.look();
        let passed = self.run(frames, pace, 0, usize::MAX, |mixer, span| {
            mixer.state.music.pass_over(span.len());
            mixer.state.voices.pass_over(span.len());
            mixer.state.master.advance(span.len());
        });
        self.finalize();
        passed
    }

    /// Applies the orders that have arrived. All that was mixed before them is then final.
    pub fn apply_orders(&mut self) {
        self.finalize();
        while let Some(order) = self.next_order() {
            self.apply(order);
            self.reporter.release(u64::MAX, &mut self.tracks);
        }
    }

    /// The next order that has arrived, if there is room for what it brings. It keeps any track itself.
    fn next_order(&mut self) -> Option<Order> {
        if !self.reporter.has_room() || !self.tracks.has_room() {
            return None;
        }
        let mut order = self.orders.pop().ok()?;
        if let Order::Append(delivery) = &mut order
            && let Some(track) = delivery.track.take()
        {
            self.tracks.put(track);
        }
        Some(order)
    }

    /// Applies the orders and skips to the end of every fade. The player calls this while no stream runs.
    pub fn finish_fades(&mut self) {
        self.apply_orders();
        self.state.master.finish();
        self.state.music.finish_fades();
        self.state.voices.finish_fades();
        self.retire();
        self.finalize();
    }

    /// It builds filters, so it is not for the audio callback.
    fn change_rate(&mut self, rate: u32) -> Timebase {
        SincFilter::build_for_every_pitch();
        let before = self.reporter.timebase;
        let timebase = before.changed_at(self.state.frame, rate);
        self.reporter.timebase = timebase;
        self.state.music.change_rate(rate);
        self.state.voices.change_rate(timebase);
        self.state.master.rescale(before.output_rate, rate);
        self.state.limiter = Limiter::new(rate);
        timebase
    }

    /// Notes how far the decoders have come. Their progress reaches the state in no other way.
    fn look(&mut self) {
        for playhead in self.state.music.playheads() {
            self.tracks.look(playhead);
        }
        self.state.voices.look();
    }

    /// Returns how many frames it made. It stops `linger` frames after the first report.
    fn mix(&mut self, out: &mut [Frame], pace: Pace, linger: usize) -> usize {
        self.run(out.len(), pace, linger, SPAN, |mixer, span| mixer.mix_span(&mut out[span]))
    }

    /// Cuts `frames` into spans of at most `max_span`, and calls `make` for each. It stops `linger` frames
    /// after the first report, and returns how many frames it has covered.
    fn run(
        &mut self,
        frames: usize,
        pace: Pace,
        linger: usize,
        max_span: usize,
        mut make: impl FnMut(&mut Self, Range<usize>),
    ) -> usize {
        let earlier_reports = self.reporter.count();
        let mut done = 0;
        let mut end = frames;
        while done < end {
            let MixState { music, voices, .. } = &mut self.state;
            let Some(music_span) = music.prepare(pace, &mut self.tracks, &mut self.reporter) else { break };
            let Some(voices_span) = voices.prepare(pace, &mut self.reporter) else { break };
            let span = voices_span.min(music_span).min(max_span);
            if self.reporter.count() > earlier_reports {
                end = end.min(done.saturating_add(linger));
            }
            if done == end {
                break;
            }
            let span = span.min(end - done);
            make(self, done..done + span);
            self.state.frame += span as u64;
            self.reporter.frame = self.state.frame;
            self.retire();
            done += span;
            if self.reporter.count() > earlier_reports {
                end = end.min(done.saturating_add(linger));
            }
        }
        for playhead in self.state.music.playheads() {
            self.tracks.consume(playhead);
        }
        self.state.voices.consume();
        done
    }

    fn mix_span(&mut self, out: &mut [Frame]) {
        let state = &mut self.state;
        let scratch = &mut self.scratch[..out.len()];
        state.music.mix(&mut self.tracks, out, scratch);
        state.voices.mix(out, scratch, &mut self.stage);
        state.master.apply(out);
        state.limiter.apply(out);
    }

    fn retire(&mut self) {
        self.state.music.retire(&mut self.tracks, &mut self.reporter);
        self.state.voices.retire(&mut self.reporter);
    }

    /// Mixes up to `frame` and drops the sound, after the mixer has been put back in an earlier state.
    fn mix_again_up_to(&mut self, frame: u64) {
        self.reporter.frame = self.state.frame;
        let mut unheard = [SILENCE; 256];
        while self.frame() < frame {
            let count = unheard.len().min((frame - self.frame()) as usize);
            self.mix(&mut unheard[..count], Pace::Live, usize::MAX);
        }
    }

    fn finalize(&mut self) {
        self.state.voices.publish(self.reporter.timebase.player_frame(self.state.frame));
        self.reporter.release(u64::MAX, &mut self.tracks);
    }

    fn apply(&mut self, order: Order) {
        let MixState { music, voices, master, .. } = &mut self.state;
        let timebase = self.reporter.timebase;
        match order.in_output_frames(timebase) {
            Order::Append(delivery) => {
                if let Some(start) = self.tracks.start_of(delivery.id) {
                    music.append(start.in_output_frames(timebase), &mut self.reporter);
                }
            }
            Order::Withdraw { track, fade } => music.withdraw(track, fade, &mut self.reporter),
            Order::TrackGain { track, gain, fade } => music.set_gain(track, gain, fade),
            Order::FadeToEnd { track, end, fade } => music.fade_to_end(track, end, fade),
            Order::Pause { paused, fade } => music.set_paused(paused, fade),
            Order::HandOverPause => music.hand_over_pause(),
            Order::Volume { gain, fade } => music.volume.glide(gain, fade),
            Order::Crossfade(frames) => music.crossfade = frames,
            Order::AwaitNext { track, played } => music.await_next(track, played),
            Order::Speed(speed) => music.set_speed(speed, &mut self.reporter),
            Order::TrackSpeed { track, speed } => music.set_own_speed(track, speed, &mut self.reporter),
            Order::Section(section) => {
                if self.sections.len() < limits::BANDS {
                    self.sections.push(section);
                }
            }
            Order::Equalise { gain, fade } => music.equaliser.set(self.sections.drain(..), gain, fade),
            Order::Limit(frames) => music.limit = Some(frames),
            Order::Master { gain, fade } => master.glide(gain, fade),
            Order::StartVoice(start) => voices.start(start, &mut self.reporter),
            Order::Voice { voice, order, fade } => voices.apply(voice, order, fade),
            Order::StopVoices { fade } => voices.stop_all(fade),
            Order::Relink { link, fade } => voices.relink(link, fade, &mut self.reporter),
            Order::EffectsVolume { gain, fade } => voices.volume.glide(gain, fade),
            Order::Listener { at, facing, fade } => voices.listener.glide(at, facing, fade),
        }
        self.retire();
    }
}
