//! A sound that has been decoded whole, as a source of frames.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::{Entry, FrameSource, Measured, loudness};
use crate::audio::Frame;
use crate::base::Outcome;
use crate::decode::Facts;
use crate::source::ReadContext;

const BLOCK_FRAMES: usize = 4096;

/// A clone shares the frames and their loudness, and has its own position.
#[derive(Clone)]
pub struct Clip {
    pub frames: Arc<Vec<Frame>>,
    facts: Arc<Facts>,
    loudness: Arc<OnceLock<Measured>>,
    position: usize,
}

impl Clip {
    /// `facts` are those of the file, and `rate` is that of the frames.
    pub fn new(frames: Arc<Vec<Frame>>, rate: u32, facts: Facts) -> Self {
        let facts = Facts { rate, length: Some(frames.len() as u64), estimated: false, ..facts };
        Self { frames, facts: Arc::new(facts), loudness: Arc::default(), position: 0 }
    }

    /// Measures the frames in memory, because the sound may have no file, or its file may have changed.
    fn measure_loudness(&self, entry: &Entry, context: &ReadContext) -> Option<Measured> {
        let facts = Facts { stamp: None, ..Facts::clone(&self.facts) };
        let whole = entry.untrimmed();
        loudness::measure(&whole, Box::new(Self::new(self.frames.clone(), facts.rate, facts)), context)
            .ok()?;
        whole.loudness(None)
    }
}

impl FrameSource for Clip {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn next(&mut self) -> Outcome<Option<(u64, &[Frame])>> {
        let first = self.position;
        if first == self.frames.len() {
            return Ok(None);
        }
        self.position = (first + BLOCK_FRAMES).min(self.frames.len());
        Ok(Some((first as u64, &self.frames[first..self.position])))
    }

    fn seek(&mut self, frame: u64) -> Outcome {
        self.position = frame.min(self.frames.len() as u64) as usize;
        Ok(())
    }

    fn can_seek(&self) -> bool {
        true
    }

    /// A clip is short and needs no decoding, so the timeout does not apply.
    fn loudness(
        &self,
        entry: &Arc<Entry>,
        _timeout: Option<Duration>,
        context: &ReadContext,
    ) -> Option<Measured> {
        if let Some(known) = self.loudness.get() {
            return Some(*known);
        }
        let measured = self.measure_loudness(entry, context)?;
        Some(*self.loudness.get_or_init(|| measured))
    }
}
