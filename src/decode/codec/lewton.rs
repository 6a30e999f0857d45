//! The second Vorbis decoder.

use lewton::audio::{PreviousWindowRight, get_decoded_sample_count, read_audio_packet_generic};
use lewton::header::{IdentHeader, SetupHeader, read_header_ident, read_header_setup};
use symphonia::core::packet::Packet;

use super::Codec;
use crate::audio::{Frame, SILENCE};
use crate::base::{Failure, Outcome};
use crate::decode::downmix::Downmix;

const IDENT_BYTES: usize = 30;
const LONGEST_BLOCK: usize = 8192;

pub(super) struct Lewton {
    ident: IdentHeader,
    setup: SetupHeader,
    window: PreviousWindowRight,
    downmix: Downmix,
    /// Before a short block, lewton gives frames that Ogg counts with the next packet.
    carry: Vec<Frame>,
}

/// `headers` is the identification header and then the setup header.
fn parse(headers: &[u8]) -> Outcome<(IdentHeader, SetupHeader)> {
    let damaged = |error| Failure::new(format!("its header is damaged ({error})"));
    let (ident, setup) = headers.split_at(IDENT_BYTES.min(headers.len()));
    let ident = read_header_ident(ident).map_err(damaged)?;
    let setup = read_header_setup(setup, ident.audio_channels, (ident.blocksize_0, ident.blocksize_1))
        .map_err(damaged)?;
    Ok((ident, setup))
}

/// Counts the frames of packets without decoding them, for a container that does not state them.
pub(in crate::decode) struct VorbisBlocks {
    headers: (IdentHeader, SetupHeader),
    previous: Option<u64>,
}

impl VorbisBlocks {
    pub fn new(headers: &[u8]) -> Outcome<Self> {
        Ok(Self { headers: parse(headers)?, previous: None })
    }

    /// A packet gives the frames from the middle of the block before it to the middle of its own.
    pub fn frames(&mut self, packet: &[u8]) -> Option<u64> {
        let (ident, setup) = &self.headers;
        let is_short = get_decoded_sample_count(ident, setup, packet).ok()? == 1 << ident.blocksize_0 >> 1;
        let exponent = if is_short { ident.blocksize_0 } else { ident.blocksize_1 };
        let block = 1 << exponent;
        let previous = self.previous.replace(block);
        Some(previous.map_or(0, |previous| (previous + block) / 4))
    }
}

impl Lewton {
    pub fn new(headers: &[u8]) -> Outcome<Self> {
        let (ident, setup) = parse(headers)?;
        let downmix = Downmix::in_vorbis_order(ident.audio_channels.into());
        Ok(Self { ident, setup, window: PreviousWindowRight::new(), downmix, carry: Vec::new() })
    }
}

impl Codec for Lewton {
    fn name(&self) -> &'static str {
        "vorbis"
    }

    fn channels(&self) -> usize {
        self.downmix.channels()
    }

    fn decode(&mut self, packet: &Packet, out: &mut Vec<Frame>) -> Outcome {
        let planes: Vec<Vec<f32>> =
            read_audio_packet_generic(&self.ident, &self.setup, &packet.data, &mut self.window)
                .map_err(Failure::new)?;
        self.downmix.planar(&planes.iter().map(Vec::as_slice).collect::<Vec<_>>(), &mut self.carry);
        // It gives nothing for the first packet, so what is missing then is at the front.
        let frames = (packet.block_dur().get() as usize).min(LONGEST_BLOCK);
        let ready = frames.min(self.carry.len());
        out.resize(out.len() + frames - ready, SILENCE);
        out.extend(self.carry.drain(..ready));
        self.carry.truncate(LONGEST_BLOCK);
        Ok(())
    }

    fn reset(&mut self) {
        self.window = PreviousWindowRight::new();
        self.carry.clear();
    }
}
