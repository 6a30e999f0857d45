//! Opus, always at 48 kHz.

use opus_pure::{MAX_PACKET_SAMPLES, OpusMSDecoder};
use symphonia::core::packet::Packet;

use super::Codec;
use crate::audio::Frame;
use crate::base::{Failure, Outcome};
use crate::decode::fold::Fold;

pub(in crate::decode) struct OpusHead {
    pub pre_skip: u16,
    channels: usize,
    /// In 256ths of a decibel.
    gain: i16,
    family: u8,
    /// Streams, coupled streams, and each channel's place among them.
    table: Vec<u8>,
}

impl OpusHead {
    pub const RATE: u32 = 48_000;

    pub fn parse(bytes: &[u8]) -> Outcome<Self> {
        let fields = bytes.strip_prefix(b"OpusHead").and_then(<[u8]>::split_first_chunk);
        let Some((&[version, channels, skip_0, skip_1, _, _, _, _, gain_0, gain_1, family], table)) = fields
        else {
            return Err(Failure::new("its Opus header is damaged"));
        };
        // MP4 keeps the same fields as version 0, the other way round.
        let number = if version == 0 { u16::from_be_bytes } else { u16::from_le_bytes };
        let (pre_skip, gain) = (number([skip_0, skip_1]), number([gain_0, gain_1]) as i16);
        Ok(Self { pre_skip, channels: channels.into(), gain, family, table: table.into() })
    }
}

pub(super) struct Opus {
    decoder: OpusMSDecoder,
    fold: Fold,
    gain: f32,
    samples: Vec<f32>,
}

impl Opus {
    pub fn new(head: &OpusHead) -> Outcome<Self> {
        super::check_shape(OpusHead::RATE, head.channels)?;
        let unusual = || Failure::new("Opus with this channel mapping is not supported");
        let decoder =
            OpusMSDecoder::new(OpusHead::RATE as i32, head.channels, head.family).map_err(|_| unusual())?;
        // The decoder knows only each family's usual table.
        let layout = decoder.layout();
        let usual = [layout.nb_streams as u8, layout.nb_coupled_streams as u8]
            .into_iter()
            .chain(layout.mapping.iter().copied());
        if head.family != 0 && !usual.eq(head.table.iter().copied().take(2 + head.channels)) {
            return Err(unusual());
        }
        Ok(Self {
            decoder,
            fold: if head.family == 1 {
                Fold::in_vorbis_order(head.channels)
            } else {
                Fold::by_mask(head.channels, 0)
            },
            gain: 10f32.powf(f32::from(head.gain) / 256.0 / 20.0),
            samples: vec![0.0; MAX_PACKET_SAMPLES * head.channels],
        })
    }
}

impl Codec for Opus {
    fn name(&self) -> &'static str {
        "opus"
    }

    fn channels(&self) -> usize {
        self.fold.channels()
    }

    fn decode(&mut self, packet: &Packet, out: &mut Vec<Frame>) -> Outcome {
        let frames =
            self.decoder.decode(&packet.data, MAX_PACKET_SAMPLES, &mut self.samples).map_err(Failure::new)?;
        let samples = &mut self.samples[..frames * self.fold.channels()];
        samples.iter_mut().for_each(|sample| *sample *= self.gain);
        self.fold.interleaved(samples, out);
        Ok(())
    }

    fn reset(&mut self) {
        // It fails only for a rate or channel count that `new` would have refused.
        let _ = self.decoder.reset_state();
    }
}
