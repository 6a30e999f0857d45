//! Where mixed frames go: a sound device, the `null` device, files, and the live [`Outputs`].
//!
//! A [`Speaker`] has a driver pull frames from a [`Render`] in the audio callback. A [`Sink`] is
//! pushed to by a thread that can wait, and so is a [`Relay`], which leads to a speaker.

mod device;
mod driver;
mod encoders;
mod file;
mod handle;
mod live;
mod monitor;
mod paced;
mod plugins;
mod rates;
mod relay;
mod speaker;
mod tape;
mod target;

pub use device::{Device, DeviceListing, DeviceRequest, Latency, list_devices};
#[cfg(feature = "fuzzing")]
pub use driver::fuzz;
pub use file::{
    Bitrate, Chapter, EncoderSettings, FileFormat, Metadata, NameTemplate, RenderedFiles, SampleFormat,
    TagValue,
};
pub use live::{Fanout, Intake, OutputListing, OutputNews, OutputTrouble, Outputs};
pub use monitor::Monitor;
pub use paced::Paced;
pub use plugins::NowPlaying;
pub use rates::{Rate, Rates};
pub use relay::Relay;
pub use speaker::Speaker;
pub use target::Target;

use std::time::Duration;

use crate::audio::Frame;
use crate::base::Outcome;

/// The rate when neither a device nor a source suggests one.
pub const DEFAULT_RATE: u32 = 48_000;

/// What the audio callback plays. It must not allocate, free, wait, log or panic.
///
/// Its frames are numbered, and provisional: they can be made again until they are final.
pub trait Render: Send + 'static {
    /// The number of the next frame.
    fn frame(&self) -> u64;

    /// Fills the start of `out`, and returns how many frames that was: all, if they are `needed`,
    /// and otherwise those that can be made with no underrun.
    fn render(&mut self, out: &mut [Frame], needed: bool) -> usize;

    /// Takes up what has changed since the last call, and returns whether anything had. The device
    /// has `taken` the frames before that one, and a change from the `edge` on is sure to be in time.
    fn revise(&mut self, taken: u64, edge: u64) -> bool;

    /// The device had `taken` the frames of the last change before it got them. Returns whether it will
    /// now go on from there, and make that change at the `edge` instead.
    fn postpone(&mut self, _taken: u64, _edge: u64) -> bool {
        false
    }

    /// The last change has been sent for good.
    fn confirm(&mut self) {}

    /// Goes back to a frame, or as near to it as is not final.
    fn rewind(&mut self, frame: u64);

    /// The frames before this one will not be asked for again.
    fn finalize(&mut self, frame: u64);

    /// The next frame that it is waiting to have finalized.
    fn due(&self) -> Option<u64>;
}

pub trait Sink {
    /// How many frames it takes now.
    fn room(&mut self) -> usize {
        usize::MAX
    }

    /// How long a sink that has no room goes on having none.
    fn time_until_room(&self) -> Duration {
        Duration::ZERO
    }

    fn write(&mut self, frames: &[Frame]) -> Outcome;

    /// Says what the sound was, before `finish`. A file whose format has tags keeps that.
    fn describe(&mut self, _: Metadata) {}

    /// Returns once all that was written has been heard, or is in its file.
    fn finish(&mut self) -> Outcome {
        Ok(())
    }

    /// Takes the place of `finish` when a signal has cut the sound short.
    fn interrupt(&mut self) -> Outcome {
        self.finish()
    }

    /// Removes a file that this run created and cannot complete.
    fn discard(&mut self) {}
}

/// Takes everything and keeps nothing.
pub struct Discard;

impl Sink for Discard {
    fn write(&mut self, _: &[Frame]) -> Outcome {
        Ok(())
    }
}
