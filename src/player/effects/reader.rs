//! One play of a streamed sound, at the output's rate. It gives the frames that decoding the sound whole
//! would, and with a cut those that a track would.

use super::recipe::BoxedFrameSource;
use crate::audio::{Conversion, Frame};
use crate::base::Outcome;
use crate::track::{Cut, FrameSource, TrackOptions};

pub(super) struct SoundReader {
    cut: Cut<dyn FrameSource + Send>,
    rate: u32,
    /// It is `None` once the play has ended.
    conversion: Option<Conversion>,
    /// How many frames are still to be dropped.
    unwanted: usize,
    block: Vec<Frame>,
}

impl SoundReader {
    /// Fails if the cut does not fit the source. It reads no frames.
    pub fn new(source: BoxedFrameSource, cut: Option<TrackOptions>, rate: u32) -> Outcome<Self> {
        let cut = Cut::with_options(source, cut.unwrap_or_default(), None, rate)?;
        let conversion = Some(Conversion::new(cut.source.facts().rate, rate));
        Ok(Self { cut, rate, conversion, unwanted: 0, block: Vec::new() })
    }

    /// The frames that the play lasts. Ask before it has begun.
    pub fn length(&self) -> Option<u64> {
        length_of(&self.cut, self.rate)
    }

    /// Starts at a frame of the play. Resampling starts on a whole second before that, where its phase is
    /// what it would have been.
    pub fn begin(&mut self, first: u64) -> Outcome {
        let second = (first / u64::from(self.rate)).saturating_sub(1);
        self.unwanted = (first - second * u64::from(self.rate)) as usize;
        self.cut.begin(second.saturating_mul(self.cut.source.facts().rate.into()))
    }

    /// Drops frames. Unlike a seek, this cannot change the state that a lossy codec goes on from.
    pub fn skip(&mut self, frames: usize) {
        self.unwanted += frames;
    }

    /// The next frames, which may be none. `None` is the end.
    pub fn next(&mut self) -> Outcome<Option<&[Frame]>> {
        let Some(mut conversion) = self.conversion.take() else { return Ok(None) };
        self.block.clear();
        let frames = self.cut.next()?;
        if frames.is_empty() {
            conversion.finish(&mut self.block);
        } else {
            conversion.push(frames, &mut self.block);
            self.conversion = Some(conversion);
        }
        let dropped = self.block.len().min(self.unwanted);
        self.unwanted -= dropped;
        Ok(Some(&self.block[dropped..]))
    }

    pub fn take_damage(&mut self) -> Option<String> {
        self.cut.source.take_damage()
    }

    pub fn into_source(self) -> BoxedFrameSource {
        self.cut.source
    }
}

/// The frames that resampling a cut to this rate gives.
pub(super) fn length_of(cut: &Cut<impl FrameSource + ?Sized>, rate: u32) -> Option<u64> {
    let scaled = u128::from(cut.remaining()?) * u128::from(rate);
    u64::try_from(scaled.div_ceil(cut.source.facts().rate.into())).ok()
}
