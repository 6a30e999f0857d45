//! AIFF and AIFF-C of plain samples. symphonia's reader believes the sizes, which a writer to a pipe
//! leaves at 0 or makes up.

use std::io::{Seek, SeekFrom};

use symphonia::core::audio::Channels;
use symphonia::core::codecs::audio::well_known::*;
use symphonia::core::codecs::audio::{AudioCodecId, AudioCodecParameters};

use super::samples::{self, PACKET_FRAMES, PLACEHOLDER_SIZE};
use super::{Link, OpenedContainer, general};
use crate::base::{Failure, Outcome};
use crate::decode::tags::{Extras, MAX_BYTES, Tags, read_id3v2};
use crate::decode::{ReadOptions, codec};
use crate::source::{Encoding, Input};

const MAX_CHUNKS: usize = 256;

struct Common {
    channels: u16,
    frames: u32,
    sample_bytes: u16,
    rate: u32,
    /// `None` if it is compressed.
    codec: Option<AudioCodecId>,
}

impl Common {
    fn parse(chunk: &[u8]) -> Option<Self> {
        let (fields, rest) = chunk.split_first_chunk::<18>()?;
        let short = |at: usize| u16::from_be_bytes([fields[at], fields[at + 1]]);
        // An 80-bit float.
        let rate =
            u64::from_be_bytes(*fields.last_chunk()?) as f64 * 2f64.powi(i32::from(short(8)) - 16_383 - 63);
        let kind =
            rest.first_chunk().map_or(*b"none", |kind: &[u8; 4]| kind.map(|it| it.to_ascii_lowercase()));
        let sample_bytes = short(6).div_ceil(8);
        let codec = match (&kind, sample_bytes) {
            (b"none" | b"twos" | b"sowt", 1) => Some(CODEC_ID_PCM_S8),
            (b"none" | b"twos", 2) => Some(CODEC_ID_PCM_S16BE),
            (b"none" | b"twos" | b"in24", 3) => Some(CODEC_ID_PCM_S24BE),
            (b"none" | b"twos" | b"in32", 4) => Some(CODEC_ID_PCM_S32BE),
            (b"sowt", 2) => Some(CODEC_ID_PCM_S16LE),
            (b"fl32", 4) => Some(CODEC_ID_PCM_F32BE),
            (b"fl64", 8) => Some(CODEC_ID_PCM_F64BE),
            _ => None,
        };
        let frames = u32::from_be_bytes(*fields[2..].first_chunk()?);
        Some(Self { channels: short(0), frames, sample_bytes, rate: rate.round() as u32, codec })
    }
}

pub(super) fn open(mut input: Input, options: ReadOptions) -> Outcome<OpenedContainer> {
    let again = input.again();
    let mut common = None;
    let mut audio = None;
    let mut tags = Tags::default();
    let mut id3 = Tags::default();
    input.skip(12)?;
    for _ in 0..MAX_CHUNKS {
        let Some(&[a, b, c, d, size @ ..]) = input.peek(8)?.first_chunk::<8>() else { break };
        let size = u64::from(u32::from_be_bytes(size));
        let body = input.position() + 8;
        input.skip(8)?;
        let text = |bytes: &[u8]| Encoding::text(options.encoding, bytes).into_owned();
        match &[a, b, c, d] {
            b"SSND" => {
                let offset =
                    8 + input.peek(4)?.first_chunk().map_or(0, |&bytes| u64::from(u32::from_be_bytes(bytes)));
                let is_real_size =
                    size < PLACEHOLDER_SIZE || input.length().is_some_and(|length| body + size <= length);
                let bytes = if is_real_size && size > offset { Some(size - offset) } else { None };
                audio = Some((body + offset, bytes));
                if bytes.is_none() || (common.is_some() && !input.is_local()) {
                    break;
                }
            }
            _ if size > MAX_BYTES => {}
            b"COMM" => common = Common::parse(input.peek(size as usize)?),
            b"NAME" => tags.add("title", &text(input.peek(size as usize)?)),
            b"AUTH" => tags.add("artist", &text(input.peek(size as usize)?)),
            b"ANNO" => tags.add("comment", &text(input.peek(size as usize)?)),
            b"ID3 " | b"id3 " => {
                id3 = read_id3v2(input.peek(size as usize)?.into(), options.encoding, &mut Extras::default())
            }
            _ => {}
        }
        input.skip(size + size % 2)?;
    }
    let (Some(common), Some((start, bytes))) = (common, audio) else {
        return Err(Failure::new("its AIFF header is truncated or damaged"));
    };
    let Some(id) = common.codec else {
        let (container, link) =
            general::open(again.ok_or(Failure::unsupported("Compressed AIFF"))?, options)?;
        return Ok((container, Link { tags: id3.or(tags), ..link }));
    };
    codec::check_shape(common.rate, common.channels.into())?;
    let mut parameters = AudioCodecParameters::new();
    parameters.for_codec(id).with_sample_rate(common.rate).with_channels(Channels::Discrete(common.channels));
    let codec =
        codec::for_parameters(parameters.with_max_frames_per_packet(PACKET_FRAMES as u64), &[], false)?;
    if start >= input.position() {
        input.skip(start - input.position())?;
    } else {
        input.seek(SeekFrom::Start(start))?;
    }
    let frame_bytes = usize::from(common.channels * common.sample_bytes);
    // The audio's chunk may be padded to a whole block.
    let counted = u64::from(common.frames) * frame_bytes as u64;
    let bytes = if counted > 0 { bytes.map(|bytes| bytes.min(counted)) } else { bytes };
    let (container, link) = samples::open(input, frame_bytes, codec, common.rate, bytes);
    Ok((container, Link { tags: id3.or(tags), ..link }))
}
