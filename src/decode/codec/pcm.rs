//! Plain samples, as in WAV and `--raw`.

use symphonia::core::packet::Packet;

use super::Codec;
use crate::audio::Frame;
use crate::base::Outcome;
use crate::decode::downmix::Downmix;
use crate::decode::{RawFormat, SampleEncoding};

pub(in crate::decode) struct Pcm {
    encoding: SampleEncoding,
    downmix: Downmix,
    samples: Vec<f32>,
}

impl Pcm {
    pub fn new(format: RawFormat, channel_mask: u32) -> Self {
        Self {
            encoding: format.encoding,
            downmix: Downmix::by_mask(format.channels, channel_mask.into()),
            samples: Vec::new(),
        }
    }

    pub fn frame_bytes(&self) -> usize {
        let sample = match self.encoding {
            SampleEncoding::U8 => 1,
            SampleEncoding::S16le | SampleEncoding::S16be | SampleEncoding::U16le => 2,
            SampleEncoding::S24le => 3,
            SampleEncoding::S32le | SampleEncoding::F32le => 4,
            SampleEncoding::F64le => 8,
        };
        sample * self.downmix.channels()
    }

    fn convert<const BYTES: usize>(&mut self, data: &[u8], sample: impl Fn([u8; BYTES]) -> f32) {
        self.samples.clear();
        self.samples.extend(data.as_chunks().0.iter().map(|&bytes| sample(bytes)));
    }
}

impl Codec for Pcm {
    fn name(&self) -> &'static str {
        "pcm"
    }

    fn channels(&self) -> usize {
        self.downmix.channels()
    }

    fn decode(&mut self, packet: &Packet, out: &mut Vec<Frame>) -> Outcome {
        let data = &packet.data;
        let wide = |sample: i32| sample as f32 / 2_147_483_648.0;
        // One bad float would otherwise spread through the resampler to its neighbours.
        let finite = |sample: f32| if sample.is_finite() { sample } else { 0.0 };
        match self.encoding {
            SampleEncoding::U8 => self.convert(data, |[byte]| f32::from(byte) / 128.0 - 1.0),
            SampleEncoding::S16le => {
                self.convert(data, |bytes| f32::from(i16::from_le_bytes(bytes)) / 32768.0)
            }
            SampleEncoding::S16be => {
                self.convert(data, |bytes| f32::from(i16::from_be_bytes(bytes)) / 32768.0)
            }
            SampleEncoding::U16le => {
                self.convert(data, |bytes| f32::from(u16::from_le_bytes(bytes)) / 32768.0 - 1.0)
            }
            SampleEncoding::S24le => {
                self.convert(data, |[low, middle, high]| wide(i32::from_le_bytes([0, low, middle, high])))
            }
            SampleEncoding::S32le => self.convert(data, |bytes| wide(i32::from_le_bytes(bytes))),
            SampleEncoding::F32le => self.convert(data, |bytes| finite(f32::from_le_bytes(bytes))),
            SampleEncoding::F64le => self.convert(data, |bytes| finite(f64::from_le_bytes(bytes) as f32)),
        }
        self.downmix.interleaved(&self.samples, out);
        Ok(())
    }

    fn reset(&mut self) {}

    fn preroll(&self) -> u64 {
        0
    }
}
