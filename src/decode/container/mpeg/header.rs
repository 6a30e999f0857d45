//! What the header of a packet says, and what the Xing packet says of a whole file.

use symphonia::core::audio::Channels;
use symphonia::core::codecs::audio::well_known::{CODEC_ID_AAC, CODEC_ID_MP2, CODEC_ID_MP3};
use symphonia::core::codecs::audio::{AudioCodecId, AudioCodecParameters};

/// The frames by which every MP3 decoder lags.
pub(super) const DECODER_DELAY: u64 = 529;

/// What must stay the same for one decoder to go on.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct MpegShape {
    pub codec: AudioCodecId,
    pub rate: u32,
    pub channels: u16,
}

impl MpegShape {
    /// The shape and the size in bytes of the packet that starts with these bytes.
    pub fn parse(bytes: &[u8]) -> Option<(Self, usize)> {
        const MPEG_1_LAYER_2: [u32; 14] = [32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384];
        const MPEG_1_LAYER_3: [u32; 14] = [32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320];
        const MPEG_2: [u32; 14] = [8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160];
        let &[0xff, kind @ 0xe0..=0xff, speeds, mode] = bytes.first_chunk()? else { return None };
        if rusty_aac::is_adts(bytes) {
            let header = rusty_aac::parse_adts(bytes).ok()?;
            return Some((
                Self { codec: CODEC_ID_AAC, rate: header.sample_rate, channels: header.channels },
                header.frame_length,
            ));
        }
        let divisor = match kind >> 3 & 3 {
            0 => 4, // MPEG-2.5
            2 => 2, // MPEG-2
            3 => 1, // MPEG-1
            _ => return None,
        };
        let layer_3 = match kind >> 1 & 3 {
            1 => true,
            2 => false,
            _ => return None,
        };
        let full_rate = match speeds >> 2 & 3 {
            0 => 44_100,
            1 => 48_000,
            2 => 32_000,
            _ => return None,
        };
        let rate = full_rate / divisor;
        let table = if divisor > 1 {
            MPEG_2
        } else if layer_3 {
            MPEG_1_LAYER_3
        } else {
            MPEG_1_LAYER_2
        };
        // The index 0 is a free bit rate, which the tables leave out.
        let bitrate_index = usize::from(speeds >> 4);
        let kilobits = table.get(bitrate_index.checked_sub(1)?)?;
        let shape = Self {
            codec: if layer_3 { CODEC_ID_MP3 } else { CODEC_ID_MP2 },
            rate,
            channels: if mode >> 6 == 3 { 1 } else { 2 },
        };
        let padding_bytes = u32::from(speeds >> 1 & 1);
        let size = shape.frames() as u32 * 125 * kilobits / rate + padding_bytes;
        Some((shape, size as usize))
    }

    pub fn parameters(self) -> AudioCodecParameters {
        let mut parameters = AudioCodecParameters::new();
        parameters.for_codec(self.codec).with_sample_rate(self.rate);
        parameters.with_channels(Channels::Discrete(self.channels));
        parameters
    }

    pub fn frames(self) -> u64 {
        match self.codec {
            CODEC_ID_AAC => 1024,
            CODEC_ID_MP3 if self.rate < 32_000 => 576,
            _ => 1152,
        }
    }
}

/// What a packet's own header says of its codec.
pub(in crate::decode::container) fn parameters_of(packet: &[u8]) -> Option<AudioCodecParameters> {
    MpegShape::parse(packet).map(|(shape, _)| shape.parameters())
}

/// What the Xing packet at the start of a file says about it.
#[derive(Clone, Copy, Default)]
pub(super) struct XingInfo {
    pub packets: Option<u64>,
    pub delay: u64,
    pub padding: u64,
    /// At each hundredth of the time, the 256ths of the bytes that come before it.
    pub contents: Option<[u8; 100]>,
}

impl XingInfo {
    pub fn parse(shape: MpegShape, packet: &[u8]) -> Option<Self> {
        let is_mpeg_1 = shape.rate >= 32_000;
        let side_info = match shape.channels {
            1 if is_mpeg_1 => 17,
            1 => 9,
            _ if is_mpeg_1 => 32,
            _ => 17,
        };
        let (&[mark @ .., _, _, _, flags], fields) = packet.get(4 + side_info..)?.split_first_chunk::<8>()?;
        if !matches!(&mark, b"Xing" | b"Info") {
            return if packet.get(36..40) == Some(b"VBRI") { Some(Self::default()) } else { None };
        }
        // Each flag stands for a field: the count of packets, that of bytes, the contents and the quality.
        let mut field_bytes = 0;
        for (flag, bytes) in [(1, 4), (2, 4), (4, 100), (8, 4)] {
            if flags & flag != 0 {
                field_bytes += bytes;
            }
        }
        let packets = match fields.first_chunk() {
            Some(&count) if flags & 1 != 0 => Some(u64::from(u32::from_be_bytes(count))),
            _ => None,
        };
        // "Info" marks a constant bit rate, where a place is better worked out.
        let has_contents = &mark == b"Xing" && flags & 7 == 7;
        let contents =
            if has_contents { fields.get(8..).and_then(<[u8]>::first_chunk).copied() } else { None };
        let encoder =
            fields.get(field_bytes..).filter(|tag| tag.starts_with(b"LAME") || tag.starts_with(b"Lav"));
        let Some(&[high, middle, low]) = encoder.and_then(|tag| tag.get(21..24)) else {
            return Some(Self { packets, contents, ..Self::default() });
        };
        let trims = u64::from(u32::from_be_bytes([0, high, middle, low]));
        Some(Self {
            packets,
            contents,
            delay: (trims >> 12) + DECODER_DELAY,
            padding: (trims & 0xfff).saturating_sub(DECODER_DELAY),
        })
    }
}
