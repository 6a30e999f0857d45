//! The mixer: a plain function from its state to a block of frames.
//!
//! # The real-time contract
//! [`Mixer::render`] runs in the audio callback. It never allocates, frees, waits, logs or panics.
//! - [`Order`]s arrive through one wait-free queue and apply at the start of a block. They name
//!   tracks and voices by id, so a late one is harmless.
//! - Whatever owns memory is built elsewhere and goes back inside a [`Report`] to be freed.
//! - It knows no device, file or clock. A block is cut into spans at every frame where something
//!   starts or ends, so the output does not depend on the size of the block.

mod limiter;
mod music;
mod order;
mod report;
pub mod ring;
mod space;
#[cfg(test)]
mod tests;
mod track;
mod voice;
mod voices;

pub use music::MOST_LINED_UP;
pub use order::{Order, PlayId, VoiceChange, VoiceId, VoiceOrder};
pub use report::{Happening, Report};
pub use space::Point;
pub use track::Track;
pub use voice::{Pitch, VoiceLink, VoiceStart};

use rtrb::{Consumer, Producer, RingBuffer};

use crate::audio::{Frame, Ramp, SILENCE, Time};
use limiter::Limiter;
use music::Music;
use report::Reporter;
use voices::Voices;

/// How long a change takes that would click if it were sudden.
pub const DECLICK: Time = Time::millis(8);
/// The most frames mixed in one go, and so the size of the scratch buffers.
const SPAN: usize = 1024;
const ORDERS: usize = 256;

/// What to do when a decoder has not kept up.
#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    /// Fill the block regardless: the track is silent for a while, which is an underrun.
    Live,
    /// Stop short, so that the caller can wait. Also stop after each report, so that the caller
    /// can act on that very frame.
    Exact {
        /// A track that belongs in the line-up is still being opened.
        more_coming: bool,
    },
}

/// The player's end of the mixer's two queues.
pub struct Port {
    pub orders: Producer<Order>,
    pub reports: Consumer<Report>,
}

pub struct Mixer {
    orders: Consumer<Order>,
    reporter: Reporter,
    music: Music,
    voices: Voices,
    master: Ramp,
    limiter: Limiter,
    scratch: Vec<Frame>,
}

impl Mixer {
    pub fn new(rate: u32, voices: usize) -> (Self, Port) {
        let voices = Voices::new(rate, voices);
        let (order_sender, orders) = RingBuffer::new(ORDERS);
        let (reporter, reports) = Reporter::new(music::MOST_TRACKS + voices.capacity());
        let mixer = Self {
            orders,
            reporter,
            music: Music::new(),
            voices,
            master: Ramp::steady(1.0),
            limiter: Limiter::new(rate),
            scratch: vec![SILENCE; SPAN],
        };
        (mixer, Port { orders: order_sender, reports })
    }

    /// How many frames have been mixed.
    pub fn frame(&self) -> u64 {
        self.reporter.frame
    }

    /// Whether anything was reported since the last call.
    pub fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.reporter.news)
    }

    /// The highest sample since the last call.
    pub fn take_peak(&mut self) -> f32 {
        self.limiter.take_peak()
    }

    /// Mixes into the start of `out` and returns how many frames it made: all, at [`Pace::Live`].
    pub fn render(&mut self, out: &mut [Frame], pace: Pace) -> usize {
        self.obey();
        let mut done = 0;
        while done < out.len() {
            let Some(music_span) = self.music.prepare(pace, &mut self.reporter) else { break };
            let voice_span = self.voices.prepare(&mut self.reporter);
            if pace != Pace::Live && self.reporter.news {
                break;
            }
            let span = (out.len() - done).min(SPAN).min(music_span).min(voice_span);
            self.mix(&mut out[done..done + span]);
            done += span;
            if pace != Pace::Live && self.reporter.news {
                break;
            }
        }
        done
    }

    fn mix(&mut self, out: &mut [Frame]) {
        let scratch = &mut self.scratch[..out.len()];
        self.music.mix(out, scratch);
        self.voices.mix(out, scratch);
        self.master.apply(out);
        self.limiter.apply(out);
        self.reporter.frame += out.len() as u64;
        self.retire();
    }

    fn retire(&mut self) {
        self.music.retire(&mut self.reporter);
        self.voices.retire(&mut self.reporter);
    }

    /// Applies the orders that have arrived.
    pub fn obey(&mut self) {
        while self.reporter.has_room()
            && let Ok(order) = self.orders.pop()
        {
            match order {
                Order::Append(track) => self.music.append(track, &mut self.reporter),
                Order::Withdraw { track, fade } => self.music.withdraw(track, fade, &mut self.reporter),
                Order::TrackGain { track, gain, fade } => self.music.set_gain(track, gain, fade),
                Order::Pause { paused, fade } => self.music.set_paused(paused, fade),
                Order::Volume { gain, fade } => self.music.volume.glide(gain, fade),
                Order::Crossfade(frames) => self.music.crossfade = frames,
                Order::Allowance(frames) => self.music.allowance = Some(frames),
                Order::Master { gain, fade } => self.master.glide(gain, fade),
                Order::StartVoice(start) => self.voices.start(start, &mut self.reporter),
                Order::Voice { voice, order, fade } => self.voices.obey(voice, order, fade),
                Order::EffectsVolume { gain, fade } => self.voices.volume.glide(gain, fade),
                Order::Listener { at, facing, fade } => self.voices.listener.glide(at, facing, fade),
            }
            self.retire();
        }
    }

    /// For when no stream runs the mixer: applies the orders and skips to the end of every fade.
    pub fn settle(&mut self) {
        self.obey();
        self.master.finish();
        self.music.settle();
        self.voices.settle();
        self.retire();
    }
}
