//! MPEG-TS, as HLS sends it: gives the bytes of its first audio stream.

use std::io::{self, Read};

use crate::base::{Failure, Outcome};
use crate::source::Input;

const PACKET_BYTES: usize = 188;
/// A stream repeats its tables several times a second.
const MAX_BYTES_TO_A_TABLE: u64 = 8 << 20;
/// MPEG audio, and AAC in ADTS.
const NATIVE_KINDS: [u8; 3] = [0x03, 0x04, 0x0f];
const VIDEO_KINDS: [u8; 6] = [0x01, 0x02, 0x10, 0x1b, 0x24, 0xea];

struct Transport {
    input: Input,
    /// The id of the packets that carry the programme's table.
    table: Option<u16>,
    /// The kind and the id of each of its streams.
    streams: Vec<(u8, u16)>,
    audio: io::Cursor<Vec<u8>>,
}

fn id(bytes: &[u8]) -> Option<u16> {
    Some(u16::from_be_bytes(*bytes.first_chunk()?) & 0x1fff)
}

fn length(bytes: &[u8]) -> Option<usize> {
    Some(usize::from(id(bytes)? & 0xfff))
}

impl Transport {
    /// Reads up to the programme's table.
    fn open(input: Input) -> Outcome<Self> {
        let mut transport = Self { input, table: None, streams: Vec::new(), audio: io::Cursor::default() };
        while transport.streams.is_empty()
            && transport.input.position() < MAX_BYTES_TO_A_TABLE
            && transport.step()?
        {}
        Ok(transport)
    }

    fn audio_id(&self) -> Option<u16> {
        self.streams.iter().find(|(kind, _)| NATIVE_KINDS.contains(kind)).map(|&(_, id)| id)
    }

    /// Returns false at the end. What a lost packet does to the audio shows when that is read.
    fn step(&mut self) -> io::Result<bool> {
        let Some(&packet) = self.input.peek(PACKET_BYTES)?.first_chunk::<PACKET_BYTES>() else {
            return Ok(false);
        };
        let is_aligned = packet[0] == b'G';
        self.input.skip(if is_aligned { PACKET_BYTES as u64 } else { 1 })?;
        is_aligned.then(|| self.take_in(&packet));
        Ok(true)
    }

    fn take_in(&mut self, packet: &[u8; PACKET_BYTES]) -> Option<()> {
        let (own_id, starts_a_unit) = (id(&packet[1..]), packet[1] & 0x40 != 0);
        let payload = match packet[3] >> 4 & 3 {
            1 => &packet[4..],
            3 => packet.get(5 + usize::from(packet[4])..)?,
            _ => return None,
        };
        if own_id == self.audio_id() {
            let header = if starts_a_unit { 9 + usize::from(*payload.get(8)?) } else { 0 };
            self.audio = io::Cursor::new(payload.get(header..)?.into());
            return Some(());
        }
        let section = payload.get(1 + usize::from(*payload.first().filter(|_| starts_a_unit)?)..)?;
        // Past its header, and without its checksum.
        let rows = section.get(8..length(section.get(1..)?)?.checked_sub(1)?.min(section.len()))?;
        if own_id == Some(0) {
            self.table =
                rows.as_chunks::<4>().0.iter().find(|row| row[..2] != [0, 0]).and_then(|row| id(&row[2..]));
        } else if own_id == self.table {
            let mut rest = rows.get(4 + length(rows.get(2..)?)?..)?;
            self.streams.clear();
            while let Some(row) = rest.first_chunk::<5>() {
                self.streams.push((row[0], id(&row[1..])?));
                rest = rest.get(5 + length(&row[3..])?..)?;
            }
        }
        Some(())
    }
}

impl Read for Transport {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.audio.read(buffer)? {
                0 if !buffer.is_empty() && self.step()? => {}
                read => return Ok(read),
            }
        }
    }
}

pub(super) fn audio_of(input: Input) -> Outcome<Input> {
    let transport = Transport::open(input)?;
    transport.audio_id().ok_or(Failure::unsupported("This audio in MPEG-TS"))?;
    Ok(Input::from_reader(transport))
}

pub(super) fn is_only_audio(input: Input) -> Outcome<bool> {
    let streams = Transport::open(input)?.streams;
    Ok(!streams.is_empty() && streams.iter().all(|(kind, _)| !VIDEO_KINDS.contains(kind)))
}
