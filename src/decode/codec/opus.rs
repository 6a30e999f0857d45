//! Opus, always at 48 kHz.

use opus_pure::{ChannelLayout, MAX_PACKET_SAMPLES, OpusMSDecoder};
use symphonia::core::packet::Packet;

use super::Codec;
use crate::audio::Frame;
use crate::base::{Failure, Outcome};
use crate::decode::downmix::Downmix;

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
        // MP4 keeps the same fields as version 0, in big-endian order.
        let number = if version == 0 { u16::from_be_bytes } else { u16::from_le_bytes };
        let pre_skip = number([skip_0, skip_1]);
        let gain = number([gain_0, gain_1]) as i16;
        Ok(Self { pre_skip, channels: channels.into(), gain, family, table: table.into() })
    }
}

pub(super) struct Opus {
    decoder: OpusMSDecoder,
    downmix: Downmix,
    gain: f32,
    /// For each channel, the decoder's channel that has it.
    picks: Vec<Option<usize>>,
    decoded: Vec<f32>,
    samples: Vec<f32>,
}

/// opus-pure decodes only the usual layouts. Any that has as many streams will do, if its stereo
/// streams include the stream's own: a mono stream decodes to both sides of one.
fn nearest_layout(head: &OpusHead) -> Option<(ChannelLayout, Vec<Option<usize>>)> {
    if head.family == 0 {
        return Some((
            ChannelLayout::surround(head.channels, 0).ok()?,
            (0..head.channels).map(Some).collect(),
        ));
    }
    if ![1, 255].contains(&head.family) {
        return None;
    }
    let (&[streams, coupled], mapping) = head.table.split_first_chunk()?;
    let streams = usize::from(streams);
    let coupled = usize::from(coupled);
    let mut usual = (1..=8).filter_map(|channels| ChannelLayout::surround(channels, 1).ok());
    let layout = usual.find(|it| it.nb_streams == streams && it.nb_coupled_streams >= coupled)?;
    let pick = |&index: &u8| {
        let index = usize::from(index);
        let (stream, side) = if index < 2 * coupled { (index / 2, index % 2) } else { (index - coupled, 0) };
        let there = stream + stream.min(layout.nb_coupled_streams) + side;
        layout.mapping.iter().position(|&it| usize::from(it) == there)
    };
    let picks = mapping.get(..head.channels)?.iter().map(pick).collect();
    Some((layout, picks))
}

impl Opus {
    pub fn new(head: &OpusHead) -> Outcome<Self> {
        super::check_shape(OpusHead::RATE, head.channels)?;
        let (layout, picks) =
            nearest_layout(head).ok_or(Failure::unsupported("Opus with this channel mapping"))?;
        let decoder = OpusMSDecoder::new(OpusHead::RATE as i32, layout.nb_channels, layout.mapping_family)
            .map_err(Failure::new)?;
        Ok(Self {
            decoder,
            downmix: if head.family == 1 {
                Downmix::in_vorbis_order(head.channels)
            } else {
                Downmix::by_mask(head.channels, 0)
            },
            gain: 10f32.powf(f32::from(head.gain) / 256.0 / 20.0),
            picks,
            decoded: vec![0.0; MAX_PACKET_SAMPLES * layout.nb_channels],
            samples: Vec::new(),
        })
    }
}

impl Codec for Opus {
    fn name(&self) -> &'static str {
        "opus"
    }

    fn channels(&self) -> usize {
        self.downmix.channels()
    }

    fn decode(&mut self, packet: &Packet, out: &mut Vec<Frame>) -> Outcome {
        let frames =
            self.decoder.decode(&packet.data, MAX_PACKET_SAMPLES, &mut self.decoded).map_err(Failure::new)?;
        self.samples.clear();
        for frame in self.decoded.chunks_exact(self.decoder.channels()).take(frames) {
            self.samples.extend(self.picks.iter().map(|pick| pick.map_or(0.0, |at| frame[at] * self.gain)));
        }
        self.downmix.interleaved(&self.samples, out);
        Ok(())
    }

    fn reset(&mut self) {
        // It fails only for a rate or channel count that `new` would have refused.
        let _ = self.decoder.reset_state();
    }
}
