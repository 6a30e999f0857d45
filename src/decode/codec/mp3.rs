//! MP3. symphonia 0.6.1 gets mixed blocks wrong in two ways: it leaves the last of their long bands
//! unscaled, which is noise at full scale, and it drops all of their short bands. Few encoders
//! write such blocks, so nanomp3 takes over from symphonia at the first one.

use std::collections::VecDeque;

use nanomp3_core::{DecodeError, MAX_SAMPLES_PER_FRAME};
use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::packet::Packet;

use super::symphonia::Symphonia;
use super::{Codec, LOSSY_PREROLL};
use crate::audio::Frame;
use crate::base::{Failure, Outcome};
use crate::decode::downmix::Downmix;

/// A packet holds one granule in MPEG-2, and two in MPEG-1.
const GRANULE_FRAMES: usize = 576;
const PREROLL_PACKETS: usize = LOSSY_PREROLL as usize / GRANULE_FRAMES;

pub(super) struct Mp3 {
    parameters: AudioCodecParameters,
    symphonia: Symphonia,
    /// The last packets that symphonia decoded, with which nanomp3 catches up.
    recent: VecDeque<Box<[u8]>>,
    nanomp3: Option<Box<nanomp3_core::Decoder>>,
}

impl Mp3 {
    pub fn new(parameters: &AudioCodecParameters) -> Outcome<Self> {
        Ok(Self {
            parameters: parameters.clone(),
            symphonia: Symphonia::new(parameters)?,
            recent: VecDeque::new(),
            nanomp3: None,
        })
    }

    fn change_to_nanomp3(&mut self) {
        let mut decoder = Box::new(nanomp3_core::Decoder::new());
        let mut samples = [0.0_f32; MAX_SAMPLES_PER_FRAME];
        for packet in self.recent.drain(..) {
            // These have been heard already, and so has any damage in them.
            let _ = decoder.decode(&packet, &mut samples);
        }
        self.nanomp3 = Some(decoder);
    }

    fn decode_with_symphonia(&mut self, packet: &Packet, out: &mut Vec<Frame>) -> Outcome {
        // symphonia refuses a change between mono and stereo, as in an MP4 that was joined from MP3s.
        if self.recent.back().is_some_and(|last| channels(last) != channels(&packet.data)) {
            self.symphonia = Symphonia::new(&self.parameters)?;
        }
        if self.recent.len() == PREROLL_PACKETS {
            self.recent.pop_front();
        }
        self.recent.push_back(packet.data.clone());
        self.symphonia.decode(packet, out)
    }
}

impl Codec for Mp3 {
    fn name(&self) -> &'static str {
        "mp3"
    }

    fn channels(&self) -> usize {
        self.symphonia.channels()
    }

    fn decode(&mut self, packet: &Packet, out: &mut Vec<Frame>) -> Outcome {
        if self.nanomp3.is_none() && has_mixed_block(&packet.data) {
            self.change_to_nanomp3();
        }
        match &mut self.nanomp3 {
            Some(decoder) => decode_with_nanomp3(decoder, &packet.data, out),
            None => self.decode_with_symphonia(packet, out),
        }
    }

    fn reset(&mut self) {
        if let Ok(fresh) = Self::new(&self.parameters) {
            *self = fresh;
        }
    }
}

fn decode_with_nanomp3(decoder: &mut nanomp3_core::Decoder, packet: &[u8], out: &mut Vec<Frame>) -> Outcome {
    let mut samples = [0.0_f32; MAX_SAMPLES_PER_FRAME];
    let (_, decoded) = decoder.decode(packet, &mut samples);
    let sample_count = match decoded {
        Ok(info) => info.samples_produced * usize::from(info.channels.num()),
        // A stream that was joined late starts with silence, as it does in symphonia.
        Err(DecodeError::ReservoirUnavailable(_)) => granules(packet) * GRANULE_FRAMES * channels(packet),
        Err(error) => return Err(Failure::new(error)),
    };
    Downmix::by_mask(channels(packet), 0).interleaved(&samples[..sample_count], out);
    Ok(())
}

/// The bit that lies so far into the packet. Past its end they are all clear.
fn bit(packet: &[u8], index: usize) -> bool {
    packet.get(index / 8).is_some_and(|byte| byte & (0x80 >> (index % 8)) != 0)
}

fn channels(packet: &[u8]) -> usize {
    if bit(packet, 24) && bit(packet, 25) { 1 } else { 2 }
}

fn granules(packet: &[u8]) -> usize {
    let is_mpeg_1 = bit(packet, 12);
    if is_mpeg_1 { 2 } else { 1 }
}

/// The side information after the header has a record for each channel of each granule.
fn has_mixed_block(packet: &[u8]) -> bool {
    let has_checksum = !bit(packet, 15);
    let header_bits = if has_checksum { 48 } else { 32 };
    let granules = granules(packet);
    let channels = channels(packet);
    // These are the bits before the first record, those of a record, and those before its window flag.
    let (lead_bits, record_bits, window_flag) = match (granules, channels) {
        (2, 1) => (18, 59, 33),
        (2, _) => (20, 59, 33),
        _ => (8 + channels, 63, 38),
    };
    (0..granules * channels).any(|record| {
        let switches_window = header_bits + lead_bits + record * record_bits + window_flag;
        // Two bits for the type of block lie between the flags.
        let is_mixed = switches_window + 3;
        bit(packet, switches_window) && bit(packet, is_mixed)
    })
}
