//! The codecs that symphonia decodes.

use symphonia::core::audio::{Audio, Channels, GenericAudioBufferRef};
use symphonia::core::codecs::audio::well_known::*;
use symphonia::core::codecs::audio::{AudioCodecId, AudioCodecParameters, AudioDecoder, AudioDecoderOptions};
use symphonia::core::errors::Error;
use symphonia::core::packet::Packet;

use super::{Codec, LOSSY_PREROLL};
use crate::audio::Frame;
use crate::base::{Failure, Outcome};
use crate::decode::downmix::Downmix;

/// Far more than any real packet holds; the decoder would allocate for it.
const MAX_PACKET_FRAMES: u64 = 1 << 20;

pub(super) struct Symphonia {
    decoder: Box<dyn AudioDecoder>,
    codec: AudioCodecId,
    downmix: Downmix,
    samples: Vec<f32>,
}

impl Symphonia {
    pub fn new(parameters: &AudioCodecParameters) -> Outcome<Self> {
        let setup = parameters.extra_data.as_deref().unwrap_or_default();
        let is_alac = parameters.codec == CODEC_ID_ALAC && setup.len() <= 48;
        let packet_frames = match setup.first_chunk() {
            Some(&bytes) if is_alac => Some(u64::from(u32::from_be_bytes(bytes))),
            _ => parameters.max_frames_per_packet,
        };
        if packet_frames.is_some_and(|frames| frames > MAX_PACKET_FRAMES) {
            return Err(Failure::new("its header states an absurd packet size"));
        }
        // With `gapless`, symphonia silently drops MP3 audio past an estimated length.
        let options = AudioDecoderOptions::default().gapless(false);
        let decoder = symphonia::default::get_codecs().make_audio_decoder(parameters, &options);
        let decoder = decoder.map_err(|error| refusal(parameters, &error))?;
        let downmix = downmix_for(decoder.codec_params().channels.as_ref().unwrap_or(&Channels::None));
        Ok(Self { decoder, codec: parameters.codec, downmix, samples: Vec::new() })
    }
}

fn downmix_for(channels: &Channels) -> Downmix {
    match channels {
        Channels::Positioned(speakers) => Downmix::by_mask(channels.count(), speakers.bits()),
        _ => Downmix::by_mask(channels.count(), 0),
    }
}

fn refusal(parameters: &AudioCodecParameters, error: &Error) -> Failure {
    Failure::unsupported(match (parameters.codec, error) {
        (CODEC_ID_WMA, _) => "WMA",
        (CODEC_ID_AC3 | CODEC_ID_EAC3, _) => "AC-3",
        (CODEC_ID_DCA, _) => "DTS",
        (CODEC_ID_SPEEX, _) => "Speex",
        (_, Error::Unsupported(_)) => "Its codec",
        _ => return Failure::new(format!("its header is damaged ({error})")),
    })
}

impl Codec for Symphonia {
    fn name(&self) -> &'static str {
        match self.decoder.codec_info().short_name {
            _ if self.codec == CODEC_ID_MP2 => "mp2",
            name if name.starts_with("pcm") => "pcm",
            name => name,
        }
    }

    fn channels(&self) -> usize {
        self.downmix.channels()
    }

    fn decode(&mut self, packet: &Packet, out: &mut Vec<Frame>) -> Outcome {
        let decoded = self.decoder.decode(packet).map_err(Failure::new)?;
        if decoded.spec().channels().count() != self.downmix.channels() {
            self.downmix = downmix_for(decoded.spec().channels());
        }
        if let GenericAudioBufferRef::F32(buffer) = &decoded
            && self.downmix.channels() == 2
            && let Some((left, right)) = buffer.plane_pair(0, 1)
        {
            self.downmix.planar(&[left, right], out);
        } else {
            decoded.copy_to_vec_interleaved(&mut self.samples);
            self.downmix.interleaved(&self.samples, out);
        }
        Ok(())
    }

    fn reset(&mut self) {
        self.decoder.reset();
    }

    fn preroll(&self) -> u64 {
        let lossy = [CODEC_ID_VORBIS, CODEC_ID_MP2];
        if lossy.contains(&self.codec) { LOSSY_PREROLL } else { 0 }
    }
}
