//! MPEG-TS, as HLS sends it: the bytes of its first audio stream, and the songs that its timed ID3 names.

use std::io::{self, Read};
use std::sync::{Arc, Mutex};

use super::{Container, Next, OpenedContainer, mpeg};
use crate::base::{Failure, Outcome, lock};
use crate::decode::tags::{Extras, MAX_BYTES, id3v2_size, read_id3v2};
use crate::decode::{Tag, Tags};
use crate::source::{Encoding, Input};

pub(super) const TICKS_A_SECOND: f64 = 90_000.0;
const PACKET_BYTES: usize = 188;
const SYNC: u8 = b'G';
/// A stream repeats its tables several times a second.
const MAX_BYTES_TO_A_TABLE: u64 = 8 << 20;
/// MPEG audio, and AAC in ADTS.
const NATIVE_KINDS: [u8; 3] = [0x03, 0x04, 0x0f];
const VIDEO_KINDS: [u8; 6] = [0x01, 0x02, 0x10, 0x1b, 0x24, 0xea];
const METADATA_KINDS: [u8; 1] = [0x15];

struct TsPacket<'a> {
    id: u16,
    /// Whether a table or a PES packet starts in it.
    starts_a_unit: bool,
    payload: &'a [u8],
}

impl<'a> TsPacket<'a> {
    /// `None` if it carries nothing.
    fn parse(bytes: &'a [u8; PACKET_BYTES]) -> Option<Self> {
        let payload = match bytes[3] >> 4 & 3 {
            1 => &bytes[4..],
            3 => bytes.get(5 + usize::from(bytes[4])..)?,
            _ => return None,
        };
        Some(Self { id: id(&bytes[1..])?, starts_a_unit: bytes[1] & 0x40 != 0, payload })
    }

    /// The stream's own bytes, past any PES header.
    fn data(&self) -> Option<&'a [u8]> {
        let header = if self.starts_a_unit { 9 + usize::from(*self.payload.get(8)?) } else { 0 };
        self.payload.get(header..)
    }

    /// The time that its PES header states.
    fn seconds(&self) -> Option<f64> {
        let &[flags, _, top, ref rest @ ..] = self.payload.get(7..14)? else { return None };
        if flags & 0x80 == 0 {
            return None;
        }
        // The lowest bit of each part is a marker.
        let mut ticks = u64::from(top >> 1 & 7);
        for &part in rest.as_chunks::<2>().0 {
            ticks = ticks << 15 | u64::from(u16::from_be_bytes(part) >> 1);
        }
        Some(ticks as f64 / TICKS_A_SECOND)
    }

    /// The table that starts in it, without its header and its checksum.
    fn table(&self) -> Option<&'a [u8]> {
        if !self.starts_a_unit {
            return None;
        }
        let section = self.payload.get(1 + usize::from(*self.payload.first()?)..)?;
        let end = length(section.get(1..)?)?.checked_sub(1)?;
        section.get(8..end.min(section.len()))
    }
}

fn id(bytes: &[u8]) -> Option<u16> {
    Some(u16::from_be_bytes(*bytes.first_chunk()?) & 0x1fff)
}

fn length(bytes: &[u8]) -> Option<usize> {
    Some(usize::from(id(bytes)? & 0xfff))
}

struct TransportStream {
    input: Input,
    /// The id of the packets that carry the programme's table.
    table: Option<u16>,
    /// The kind and the id of each of its streams.
    streams: Vec<(u8, u16)>,
    audio: io::Cursor<Vec<u8>>,
    /// The ID3 tag that is being put together.
    partial_tag: Vec<u8>,
    /// The latest whole tag, until [`WithSongs`] takes it.
    tag: Arc<Mutex<Option<Vec<u8>>>>,
}

impl TransportStream {
    /// Reads up to the programme's table.
    fn open(input: Input) -> Outcome<Self> {
        let mut transport = Self {
            input,
            table: None,
            streams: Vec::new(),
            audio: io::Cursor::default(),
            partial_tag: Vec::new(),
            tag: Arc::default(),
        };
        while transport.streams.is_empty() && transport.input.position() < MAX_BYTES_TO_A_TABLE {
            if !transport.step()? {
                break;
            }
        }
        Ok(transport)
    }

    /// The id of the first stream of one of these kinds.
    fn id_of(&self, kinds: &[u8]) -> Option<u16> {
        self.streams.iter().find(|(kind, _)| kinds.contains(kind)).map(|&(_, id)| id)
    }

    /// Returns false at the end. What a lost packet does to the audio shows when that is read.
    fn step(&mut self) -> io::Result<bool> {
        let Some(&bytes) = self.input.peek(PACKET_BYTES)?.first_chunk::<PACKET_BYTES>() else {
            return Ok(false);
        };
        if bytes[0] == SYNC {
            self.input.skip(PACKET_BYTES as u64)?;
            self.take_in(&bytes);
        } else {
            self.input.skip(1)?;
        }
        Ok(true)
    }

    fn take_in(&mut self, bytes: &[u8; PACKET_BYTES]) -> Option<()> {
        let packet = TsPacket::parse(bytes)?;
        let own_id = Some(packet.id);
        if own_id == self.id_of(&NATIVE_KINDS) {
            self.audio = io::Cursor::new(packet.data()?.into());
        } else if own_id == self.id_of(&METADATA_KINDS) {
            self.collect_tag(packet.data()?, packet.starts_a_unit);
        } else if own_id == self.table {
            self.read_streams(packet.table()?);
        } else if packet.id == 0 {
            // Programme 0 stands for the network.
            let programme = packet.table()?.as_chunks::<4>().0.iter().find(|row| row[..2] != [0, 0]);
            self.table = programme.and_then(|row| id(&row[2..]));
        }
        Some(())
    }

    fn read_streams(&mut self, table: &[u8]) -> Option<()> {
        let mut rest = table.get(4 + length(table.get(2..)?)?..)?;
        self.streams.clear();
        while let Some(row) = rest.first_chunk::<5>() {
            self.streams.push((row[0], id(&row[1..])?));
            rest = rest.get(5 + length(&row[3..])?..)?;
        }
        Some(())
    }

    /// A tag may fill many packets, and a long one several PES packets.
    fn collect_tag(&mut self, mut data: &[u8], starts_a_unit: bool) {
        if starts_a_unit {
            // Some muxers put the 5 bytes of a metadata cell's header before the tag.
            let tag = [0, 5].into_iter().filter_map(|at| data.get(at..)).find(|it| it.starts_with(b"ID3"));
            if let Some(tag) = tag {
                self.partial_tag.clear();
                data = tag;
            }
        }
        self.partial_tag.extend(data);
        let collected = self.partial_tag.len() as u64;
        if id3v2_size(&self.partial_tag).is_some_and(|size| size <= collected) {
            *lock(&self.tag) = Some(std::mem::take(&mut self.partial_tag));
        } else if collected > MAX_BYTES {
            self.partial_tag.clear();
        }
    }
}

impl Read for TransportStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.audio.read(buffer)?;
            if count > 0 || buffer.is_empty() || !self.step()? {
                return Ok(count);
            }
        }
    }
}

/// The packets of the audio, with each new song before them.
struct WithSongs {
    audio: Box<dyn Container>,
    tag: Arc<Mutex<Option<Vec<u8>>>>,
    encoding: Option<Encoding>,
    song: Tags,
}

impl Container for WithSongs {
    fn next(&mut self) -> Outcome<Next> {
        let tag = lock(&self.tag).take();
        if let Some(tag) = tag {
            let tags = read_id3v2(tag[..].into(), self.encoding, &mut Extras::default());
            if tags.has(Tag::Title) && tags != self.song {
                self.song = tags.clone();
                return Ok(Next::Song(Box::new(tags)));
            }
        }
        self.audio.next()
    }
}

pub(super) fn open(input: Input, tags: Tags, encoding: Option<Encoding>) -> Outcome<OpenedContainer> {
    let transport = TransportStream::open(input)?;
    if transport.id_of(&NATIVE_KINDS).is_none() {
        return Err(Failure::unsupported("This audio in MPEG-TS"));
    }
    let tag = transport.tag.clone();
    let mut bytes = Input::from_reader(transport);
    mpeg::find_start(&mut bytes)?;
    let (audio, link) = mpeg::open(tags, bytes)?;
    Ok((Box::new(WithSongs { audio, tag, encoding, song: Tags::default() }), link))
}

pub(super) fn is_only_audio(input: Input) -> Outcome<bool> {
    let transport = TransportStream::open(input)?;
    Ok(!transport.streams.is_empty() && transport.id_of(&VIDEO_KINDS).is_none())
}

/// Where the packets in the start of a segment begin. Some hosts put other bytes before them.
pub(super) fn find_packets(head: &[u8]) -> Option<usize> {
    const CONVINCING_PACKETS: usize = 5;
    let starts_packets =
        |rest: &[u8]| rest.iter().step_by(PACKET_BYTES).take(CONVINCING_PACKETS).all(|&it| it == SYNC);
    if head.len() >= PACKET_BYTES && starts_packets(head) {
        return Some(0);
    }
    // Bare audio of a steady sound may repeat a byte at any distance, so a table has to come first.
    let is_table = |rest: &[u8]| rest.starts_with(&[SYNC, 0x40, 0]) || rest.starts_with(&[SYNC, 0x40, 0x11]);
    let last = head.len().checked_sub(CONVINCING_PACKETS * PACKET_BYTES)?;
    (0..last).find(|&at| is_table(&head[at..]) && starts_packets(&head[at..]))
}

/// What some packets hold, judged without the tables, which a segment need not repeat.
#[derive(Default)]
pub(super) struct Probe {
    pub has_audio: bool,
    pub has_video: bool,
    /// The timestamp of the first sound.
    pub audio_seconds: Option<f64>,
}

pub(super) fn probe(packets: &[u8]) -> Probe {
    let mut probe = Probe::default();
    for packet in packets.as_chunks::<PACKET_BYTES>().0.iter().filter_map(TsPacket::parse) {
        if !packet.starts_a_unit {
            continue;
        }
        // AC-3 and its kin are private streams, and so is ID3.
        let is_tag = packet.data().is_some_and(|data| data.starts_with(b"ID3"));
        match packet.payload {
            [0, 0, 1, 0xc0..=0xdf | 0xbd | 0xfd, ..] if !is_tag => {
                return Probe { has_audio: true, audio_seconds: packet.seconds(), ..probe };
            }
            [0, 0, 1, 0xe0..=0xef, ..] => probe.has_video = true,
            _ => {}
        }
    }
    probe
}
