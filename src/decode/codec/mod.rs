//! Codecs: from one packet to stereo frames. None of them trims.

mod aac;
mod flac;
mod lewton;
mod mp3;
mod opus;
mod pcm;
mod symphonia;

use ::symphonia::core::codecs::audio::AudioCodecParameters;
use ::symphonia::core::codecs::audio::well_known::{
    CODEC_ID_AAC, CODEC_ID_FLAC, CODEC_ID_MP3, CODEC_ID_OPUS,
};
use ::symphonia::core::packet::Packet;

pub(super) use flac::FlacShape;
pub(super) use lewton::VorbisBlocks;
pub(super) use opus::OpusHead;
pub(super) use pcm::Pcm;

use crate::audio::Frame;
use crate::base::{Failure, Outcome, limits};

/// Enough for Vorbis's longest block, MP3's bit reservoir at its lowest rates, and Opus to converge.
const LOSSY_PREROLL: u64 = 32768;

pub(super) trait Codec: Send {
    fn name(&self) -> &'static str;

    fn channels(&self) -> usize;

    /// If it knows better than the container does.
    fn rate(&self) -> Option<u32> {
        None
    }

    /// Appends the packet's frames to `out`.
    fn decode(&mut self, packet: &Packet, out: &mut Vec<Frame>) -> Outcome;

    /// Forgets the packets so far, because the next one does not follow them.
    fn reset(&mut self);

    /// How many frames it must decode after a reset before its output is right.
    fn preroll(&self) -> u64 {
        LOSSY_PREROLL
    }
}

/// `first` is the stream's first packet, which is only looked at.
pub(super) fn for_parameters(
    parameters: &AudioCodecParameters,
    first: &[u8],
    use_lewton: bool,
) -> Outcome<Box<dyn Codec>> {
    let setup = parameters.extra_data.as_deref().unwrap_or_default();
    Ok(match parameters.codec {
        CODEC_ID_OPUS => Box::new(opus::Opus::new(&OpusHead::parse(setup)?)?),
        CODEC_ID_AAC => Box::new(aac::Aac::new(setup, first)?),
        CODEC_ID_FLAC => FlacShape::of_stream(setup)?.codec()?,
        CODEC_ID_MP3 => Box::new(mp3::Mp3::new(parameters)?),
        _ if use_lewton => Box::new(lewton::Lewton::new(setup)?),
        _ => Box::new(symphonia::Symphonia::new(parameters)?),
    })
}

/// Refuses a header's figures before anything is allocated for them.
pub(super) fn check_shape(rate: u32, channels: usize) -> Outcome {
    let (least, most) = limits::RATES.into_inner();
    if !limits::RATES.contains(&rate) {
        return Err(Failure::new(format!(
            "its sample rate of {rate} Hz is outside the limits of {least} to {most}"
        )));
    }
    match channels {
        1..=limits::CHANNELS => Ok(()),
        _ => Err(Failure::new(format!(
            "its {channels} channels are outside the limits of 1 to {}",
            limits::CHANNELS
        ))),
    }
}
