//! Where mixed frames go: a sound device, the `null` device, or a WAV file.
//!
//! A [`Speaker`] pulls frames from a [`Render`] in the audio callback. A [`Sink`] is pushed to by a
//! driver that can wait; [`Relay`] makes a speaker into one.

mod backend;
mod device;
mod pump;
mod relay;
mod speaker;
mod wav;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod zeroing;

pub use device::{Device, Latency, list_devices};
pub use relay::Relay;
pub use speaker::Speaker;
pub use wav::{SampleFormat, WavFile};

use crate::audio::Frame;
use crate::base::Outcome;

/// The rate when neither a device nor a source suggests one.
pub const DEFAULT_RATE: u32 = 48_000;

/// What the audio callback plays. It must not allocate, free, wait, log or panic.
pub trait Render: Send + 'static {
    /// Fills the start of `out`, and returns how many frames that was.
    fn render(&mut self, out: &mut [Frame]) -> usize;
}

pub trait Sink {
    /// How many frames it takes now. When that is none, it unparks this thread once it has room.
    fn room(&mut self) -> Outcome<usize> {
        Ok(usize::MAX)
    }

    fn write(&mut self, frames: &[Frame]) -> Outcome;

    /// How many of the frames written are yet to be heard.
    fn backlog(&mut self) -> u64 {
        0
    }

    /// How often its device has run out of frames since the last call.
    fn take_underruns(&mut self) -> u64 {
        0
    }

    /// Whether it has a device that has stopped taking frames.
    fn is_lost(&self) -> bool {
        false
    }

    /// Returns once all that was written has been heard, or is in its file.
    fn finish(&mut self) -> Outcome {
        Ok(())
    }
}

/// Takes everything and keeps nothing.
pub struct Discard;

impl Sink for Discard {
    fn write(&mut self, _: &[Frame]) -> Outcome {
        Ok(())
    }
}
