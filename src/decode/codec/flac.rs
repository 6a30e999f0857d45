//! FLAC. symphonia decodes up to 31 bits. At 32 the difference of two channels overflows there, so
//! flac-codec does those.

use std::num::NonZero;

use flac_codec::decode::FlacStreamReader;
use flac_codec::metadata::Streaminfo;
use flac_codec::stream::{Frame as FlacFrame, FrameHeader};
use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::codecs::audio::well_known::CODEC_ID_FLAC;
use symphonia::core::packet::Packet;

use super::symphonia::Symphonia;
use super::{Codec, check_shape};
use crate::audio::Frame;
use crate::base::{Failure, Outcome};
use crate::decode::downmix::Downmix;

/// What must stay the same for one decoder to go on.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::decode) struct FlacShape {
    pub rate: u32,
    pub channels: u8,
    pub bits: u32,
}

impl FlacShape {
    /// From a STREAMINFO block. Its sizes of blocks are passed over, as old encoders get them wrong.
    pub fn of_stream(info: &[u8]) -> Outcome<Self> {
        let fields =
            info.get(10..).and_then(<[u8]>::first_chunk).ok_or(Failure::new("its FLAC header is damaged"))?;
        let fields = u32::from_be_bytes(*fields);
        Ok(Self { rate: fields >> 12, channels: (fields >> 9 & 7) as u8 + 1, bits: (fields >> 4 & 31) + 1 })
    }

    fn info(self) -> Option<Streaminfo> {
        Some(Streaminfo {
            minimum_block_size: 16,
            maximum_block_size: u16::MAX,
            minimum_frame_size: None,
            maximum_frame_size: None,
            sample_rate: self.rate,
            channels: NonZero::new(self.channels)?,
            bits_per_sample: self.bits.try_into().ok()?,
            total_samples: None,
            md5: None,
        })
    }

    /// The header of the packet that starts here, and its shape. Whatever it leaves out is as in `self`.
    pub fn header(self, bytes: &[u8]) -> Option<(FrameHeader, Self)> {
        let header = FrameHeader::read_subset(&mut &*bytes)
            .ok()
            .or_else(|| FrameHeader::read(&mut &*bytes, &self.info()?).ok())?;
        let rate = header.sample_rate.into();
        let bits = header.bits_per_sample.into();
        let channels = header.channel_assignment.count();
        Some((header, Self { rate, channels, bits }))
    }

    /// The size of the packet that starts here, if it is undamaged. It is found by parsing all of it.
    pub fn packet_bytes(self, bytes: &[u8]) -> Option<usize> {
        let mut rest = bytes;
        FlacFrame::read(&mut rest, &self.info()?).ok()?;
        Some(bytes.len() - rest.len())
    }

    pub fn codec(self) -> Outcome<Box<dyn Codec>> {
        check_shape(self.rate, self.channels.into())?;
        if self.bits == 32 {
            return Ok(Box::new(DeepFlac {
                downmix: Downmix::by_mask(self.channels.into(), 0),
                samples: Vec::new(),
            }));
        }
        let mut info = [0; 34];
        info[..4].copy_from_slice(&[0, 16, 0xff, 0xff]);
        let fields = self.rate << 12 | u32::from(self.channels - 1) << 9 | (self.bits - 1) << 4;
        info[10..14].copy_from_slice(&fields.to_be_bytes());
        Ok(Box::new(Symphonia::new(
            AudioCodecParameters::new().for_codec(CODEC_ID_FLAC).with_extra_data(info.into()),
        )?))
    }
}

struct DeepFlac {
    downmix: Downmix,
    samples: Vec<f32>,
}

impl Codec for DeepFlac {
    fn name(&self) -> &'static str {
        "flac"
    }

    fn channels(&self) -> usize {
        self.downmix.channels()
    }

    fn decode(&mut self, packet: &Packet, out: &mut Vec<Frame>) -> Outcome {
        let mut reader = FlacStreamReader::new(&*packet.data);
        let decoded = reader.read().map_err(Failure::new)?;
        self.samples.clear();
        self.samples.extend(decoded.samples.iter().map(|&sample| sample as f32 / 2_147_483_648.0));
        self.downmix.interleaved(&self.samples, out);
        Ok(())
    }

    fn reset(&mut self) {}

    fn preroll(&self) -> u64 {
        0
    }
}
