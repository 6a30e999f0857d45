//! Tells when a stream with `--silence` has been silent for too long.

use crate::audio::{Frame, peak};

/// A block whose peak stays below this, which is -50 dBFS, is silent. The hiss of a dead line counts too.
const THRESHOLD: f32 = 0.003_162;

pub(super) enum SilenceVerdict {
    Sound,
    /// It is silent, but not for long enough to count.
    Pause,
    /// The silence has just lasted for the timeout, or for another timeout.
    TimedOut,
    /// The stream counts as lost, and is still silent.
    StillSilent,
}

pub(super) struct SilenceDetector {
    /// In frames.
    timeout: u64,
    /// The frames of silence since the last sound or the last timeout.
    silent: u64,
    is_lost: bool,
}

impl SilenceDetector {
    pub fn new(timeout: u64) -> Self {
        Self { timeout, silent: 0, is_lost: false }
    }

    /// A stream that has been lost in any way is not back until it has sound.
    pub fn note_loss(&mut self) {
        self.silent = 0;
        self.is_lost = true;
    }

    pub fn judge(&mut self, block: &[Frame]) -> SilenceVerdict {
        if peak(block) >= THRESHOLD {
            self.silent = 0;
            self.is_lost = false;
            return SilenceVerdict::Sound;
        }
        self.silent += block.len() as u64;
        if self.silent >= self.timeout {
            self.note_loss();
            SilenceVerdict::TimedOut
        } else if self.is_lost {
            SilenceVerdict::StillSilent
        } else {
            SilenceVerdict::Pause
        }
    }
}
