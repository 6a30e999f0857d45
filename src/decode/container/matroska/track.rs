//! A track's codec: how to set it up, and how to count the frames of its packets.

use symphonia::core::audio::Channels;
use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::codecs::audio::well_known::*;

use super::ebml::{Lacing, find, find_number, find_text, float, unlace};
use super::id;
use crate::base::{Failure, Outcome};
use crate::decode::codec::{self, FlacShape, OpusHead, VorbisBlocks};

const MAX_PCM_FRAMES: u64 = 1 << 18;

pub(super) fn parameters(track: &[u8]) -> Outcome<AudioCodecParameters> {
    let name = find_text(track, &[id::CODEC_ID]);
    let setup = find(track, &[id::CODEC_PRIVATE]).unwrap_or_default();
    let bits = find_number(track, &[id::AUDIO, id::BIT_DEPTH]).unwrap_or(0);
    let (codec, setup) = match (name.trim_end_matches('\0'), bits) {
        ("A_OPUS", _) => (CODEC_ID_OPUS, setup.into()),
        ("A_VORBIS", _) => (CODEC_ID_VORBIS, vorbis_setup(setup).unwrap_or_default()),
        ("A_FLAC", _) => (CODEC_ID_FLAC, setup.get(8..).unwrap_or_default().into()),
        ("A_ALAC", _) => (CODEC_ID_ALAC, setup.into()),
        ("A_AAC", _) => (CODEC_ID_AAC, setup.into()),
        ("A_MPEG/L2", _) => (CODEC_ID_MP2, Vec::new()),
        ("A_MPEG/L3", _) => (CODEC_ID_MP3, Vec::new()),
        ("A_PCM/INT/LIT" | "A_PCM/INT/BIG", 8) => (CODEC_ID_PCM_U8, Vec::new()),
        ("A_PCM/INT/LIT", 16) => (CODEC_ID_PCM_S16LE, Vec::new()),
        ("A_PCM/INT/LIT", 24) => (CODEC_ID_PCM_S24LE, Vec::new()),
        ("A_PCM/INT/LIT", 32) => (CODEC_ID_PCM_S32LE, Vec::new()),
        ("A_PCM/INT/BIG", 16) => (CODEC_ID_PCM_S16BE, Vec::new()),
        ("A_PCM/INT/BIG", 24) => (CODEC_ID_PCM_S24BE, Vec::new()),
        ("A_PCM/INT/BIG", 32) => (CODEC_ID_PCM_S32BE, Vec::new()),
        ("A_PCM/FLOAT/IEEE", 32) => (CODEC_ID_PCM_F32LE, Vec::new()),
        ("A_PCM/FLOAT/IEEE", 64) => (CODEC_ID_PCM_F64LE, Vec::new()),
        (name, _) => {
            return Err(Failure::unsupported(format!("{} in Matroska", name.trim_start_matches("A_"))));
        }
    };
    let rate = if codec == CODEC_ID_OPUS {
        OpusHead::RATE
    } else {
        find(track, &[id::AUDIO, id::SAMPLING_FREQUENCY]).map_or(8000.0, float) as u32
    };
    let channels = find_number(track, &[id::AUDIO, id::CHANNELS]).unwrap_or(1).min(u16::MAX.into()) as u16;
    codec::check_shape(rate, channels.into())?;
    let mut parameters = AudioCodecParameters::new();
    parameters.for_codec(codec).with_sample_rate(rate).with_extra_data(setup.into());
    if name.starts_with("A_PCM") {
        parameters.with_channels(Channels::Discrete(channels)).with_bits_per_sample(bits as u32);
        parameters.with_max_frames_per_packet(MAX_PCM_FRAMES / u64::from(channels));
    }
    Ok(parameters)
}

/// The decoder takes the first and the third of Vorbis's headers. The second holds the comments.
fn vorbis_setup(laced: &[u8]) -> Option<Vec<u8>> {
    let headers = unlace(Lacing::Xiph, laced)?;
    Some([*headers.first()?, *headers.get(2)?].concat())
}

/// The bytes that the writer took off the front of every packet.
pub(super) fn stripped_header(track: &[u8]) -> Outcome<Vec<u8>> {
    let Some(coding) = find(track, &[id::CONTENT_ENCODINGS, id::CONTENT_ENCODING]) else {
        return Ok(Vec::new());
    };
    if find(coding, &[id::CONTENT_ENCRYPTION]).is_some() {
        return Err(Failure::new("it is protected by DRM, which is not supported"));
    }
    match find(coding, &[id::CONTENT_COMPRESSION, id::CONTENT_COMP_SETTINGS]) {
        Some(header) => Ok(header.into()),
        None => Err(Failure::unsupported("Compressed Matroska")),
    }
}

/// How to tell a packet's frames without decoding it.
pub(super) enum Counter {
    Opus,
    Vorbis(Box<VorbisBlocks>),
    Flac(FlacShape),
    Always(u64),
    FrameBytes(u64),
    Unknown,
}

impl Counter {
    pub fn frames(&mut self, packet: &[u8]) -> Option<u64> {
        match self {
            Self::Opus => {
                opus_pure::packet::samples(packet, OpusHead::RATE as i32).ok().map(|frames| frames as u64)
            }
            Self::Vorbis(blocks) => blocks.frames(packet),
            Self::Flac(shape) => shape.header(packet).map(|(header, _)| u16::from(header.block_size).into()),
            Self::Always(frames) => Some(*frames),
            Self::FrameBytes(bytes) => Some(packet.len() as u64 / *bytes),
            Self::Unknown => None,
        }
    }
}
