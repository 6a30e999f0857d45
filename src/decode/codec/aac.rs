//! AAC of every profile but xHE-AAC. symphonia has only AAC-LC in stereo, and plays the core of
//! HE-AAC as if it were the whole.

use rusty_aac::{AacDecoder, DecodedAudio};
use symphonia::core::packet::Packet;

use super::{Codec, check_shape};
use crate::audio::{Converter, Frame};
use crate::base::{Failure, Outcome};
use crate::decode::downmix::Downmix;

pub(super) struct Aac {
    /// Empty if each packet has an ADTS header.
    setup: Vec<u8>,
    decoder: AacDecoder,
    rate: u32,
    downmix: Downmix,
    /// For a stream whose first packet did not show that it is HE-AAC.
    converter: Option<(u32, Converter)>,
}

fn decoder(setup: &[u8]) -> Outcome<AacDecoder> {
    match setup {
        [] => Ok(AacDecoder::new()),
        _ => AacDecoder::with_config_bytes(setup).map_err(|_| Failure::unsupported("This kind of AAC")),
    }
}

fn downmix(channels: usize) -> Downmix {
    // Its four channels are left, right, centre and back.
    Downmix::by_mask(channels, 0x107)
}

impl Aac {
    /// Headers often state only HE-AAC's core, so the rate and the channels are those of `first`.
    pub fn new(setup: &[u8], first: &[u8]) -> Outcome<Self> {
        let mut trial = decoder(setup)?;
        let (rate, channels) = match trial.decode(first, None) {
            Ok(decoded) => (decoded.sample_rate, decoded.channels.into()),
            Err(rusty_aac::Error::Unsupported(_)) => return Err(Failure::unsupported("This kind of AAC")),
            Err(_) => (trial.output_sample_rate().unwrap_or(0), 2),
        };
        check_shape(rate, channels)?;
        Ok(Self {
            setup: setup.into(),
            decoder: decoder(setup)?,
            rate,
            downmix: downmix(channels),
            converter: None,
        })
    }
}

impl Codec for Aac {
    fn name(&self) -> &'static str {
        "aac"
    }

    fn channels(&self) -> usize {
        self.downmix.channels()
    }

    fn rate(&self) -> Option<u32> {
        Some(self.rate)
    }

    fn decode(&mut self, packet: &Packet, out: &mut Vec<Frame>) -> Outcome {
        let DecodedAudio { sample_rate, channels, samples, .. } =
            self.decoder.decode(&packet.data, None).map_err(Failure::new)?;
        check_shape(sample_rate, channels.into())?;
        if usize::from(channels) != self.downmix.channels() {
            self.downmix = downmix(channels.into());
        }
        if sample_rate == self.rate {
            self.downmix.interleaved(&samples, out);
        } else {
            let mut frames = Vec::new();
            self.downmix.interleaved(&samples, &mut frames);
            if self.converter.as_ref().is_some_and(|(rate, _)| *rate != sample_rate) {
                self.converter = None;
            }
            let (_, converter) =
                self.converter.get_or_insert_with(|| (sample_rate, Converter::new(sample_rate, self.rate)));
            converter.push(&frames, out);
        }
        Ok(())
    }

    fn reset(&mut self) {
        self.decoder = decoder(&self.setup).unwrap_or_default();
        self.converter = None;
    }

    /// HE-AAC repeats the header of its treble only about twice a second.
    fn preroll(&self) -> u64 {
        2 * u64::from(self.rate)
    }
}
