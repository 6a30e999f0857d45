//! What a Matroska file says of itself: its tracks, its tags, its chapters, and where its index is.

use std::io::{Seek, SeekFrom};

use symphonia::core::io::MediaSource;

use super::ebml::{Header, all, find, number};
use crate::base::Outcome;
use crate::decode::Tags;
use crate::source::Input;

pub(super) const SEGMENT: u64 = 0x1853_8067;
const SEEK_HEAD: u64 = 0x114d_9b74;
const INFO: u64 = 0x1549_a966;
const TRACKS: u64 = 0x1654_ae6b;
pub(super) const TAGS: u64 = 0x1254_c367;
pub(super) const CHAPTERS: u64 = 0x1043_a770;
pub(super) const CUES: u64 = 0x1c53_bb6b;
pub(super) const CLUSTER: u64 = 0x1f43_b675;
const VIDEO: u64 = 1;
pub(super) const AUDIO: u64 = 2;
const MAX_HEAD_ELEMENTS: usize = 1000;

/// The elements that describe the file.
#[derive(Default)]
pub(super) struct Head {
    /// Where the segment's body starts, from which places count, and where it ends.
    pub start: u64,
    pub end: Option<u64>,
    seeks: Vec<u8>,
    pub info: Vec<u8>,
    tracks: Vec<u8>,
    pub tags: Vec<u8>,
    pub chapters: Vec<u8>,
    pub cues: Vec<u8>,
}

impl Head {
    /// Reads up to the first cluster.
    pub fn read(input: &mut Input) -> Outcome<Self> {
        let mut head = Self::default();
        for _ in 0..MAX_HEAD_ELEMENTS {
            let Some(header) = Header::parse(input.peek(12)?).filter(|it| it.id != CLUSTER) else { break };
            match header.id {
                SEGMENT => {
                    input.skip(header.bytes as u64)?;
                    (head.start, head.end) =
                        (input.position(), header.size.map(|size| input.position() + size));
                }
                SEEK_HEAD if head.seeks.is_empty() => head.seeks = header.read(input)?,
                INFO => head.info = header.read(input)?,
                TRACKS => head.tracks = header.read(input)?,
                TAGS if head.tags.is_empty() => head.tags = header.read(input)?,
                CHAPTERS => head.chapters = header.read(input)?,
                CUES => head.cues = header.read(input)?,
                _ => input.skip(header.bytes as u64 + header.size.unwrap_or(0))?,
            }
        }
        Ok(head)
    }

    /// An element that lies after the audio.
    pub fn fetch(&self, id: u64, input: &mut Input) -> Outcome<Vec<u8>> {
        let entry = all(&self.seeks, 0x4dbb).find(|entry| find(entry, &[0x53ab]).map(number) == Some(id));
        let place = entry.and_then(|entry| number(find(entry, &[0x53ac])?).checked_add(self.start));
        let Some(place) = place.filter(|_| input.is_seekable()) else { return Ok(Vec::new()) };
        let back = input.position();
        input.seek(SeekFrom::Start(place))?;
        let body = Header::parse(input.peek(12)?)
            .filter(|it| it.id == id)
            .and_then(|header| header.read(input).ok());
        input.seek(SeekFrom::Start(back))?;
        Ok(body.unwrap_or_default())
    }

    pub fn tracks(&self, kind: u64) -> impl Iterator<Item = &[u8]> {
        all(&self.tracks, 0xae).filter(move |track| find(track, &[0x83]).map(number) == Some(kind))
    }

    /// In seconds.
    pub fn tick(&self) -> f64 {
        find(&self.info, &[0x2a_d7b1]).map_or(1_000_000, number) as f64 / 1e9
    }

    pub fn read_tags(&self) -> Tags {
        let text = |bytes: Option<&[u8]>| String::from_utf8_lossy(bytes.unwrap_or_default()).into_owned();
        let level = |tag| find(tag, &[0x63c0, 0x68ca]).map_or(50, number);
        // ffmpeg puts a track's tags at the album's level. That means the album only beside a lower one.
        let has_levels = all(&self.tags, 0x7373).any(|tag| level(tag) < 50);
        let mut tags = Tags::default();
        for tag in all(&self.tags, 0x7373)
            .filter(|tag| find(tag, &[0x63c0, 0x63c4]).is_none_or(|it| number(it) == 0))
        {
            for simple in all(tag, 0x67c8) {
                let name = text(find(simple, &[0x45a3])).to_ascii_uppercase();
                let name = match (&*name, has_levels && level(tag) >= 50) {
                    ("TITLE", true) => "album",
                    ("ARTIST", true) => "album artist",
                    ("PART_NUMBER", true) => "disc",
                    ("REPLAYGAIN_GAIN", true) => "replaygain album gain",
                    ("REPLAYGAIN_PEAK", true) => "replaygain album peak",
                    ("REPLAYGAIN_GAIN", false) => "replaygain track gain",
                    ("REPLAYGAIN_PEAK", false) => "replaygain track peak",
                    (name, _) => name,
                };
                tags.add(name, &text(find(simple, &[0x4487])));
            }
        }
        let mut of_segment = Tags::default();
        of_segment.add("title", &text(find(&self.info, &[0x7ba9])));
        let is_set = |element, flag| find(element, &[flag]).map(number).map(|value| value == 1);
        let edition =
            all(&self.chapters, 0x45b9).min_by_key(|&edition| is_set(edition, 0x45db) != Some(true));
        let is_shown = |&atom: &_| is_set(atom, 0x98) != Some(true) && is_set(atom, 0x4598) != Some(false);
        for atom in all(edition.unwrap_or_default(), 0xb6).filter(is_shown) {
            let [start, end] =
                [0x91, 0x92].map(|id| find(atom, &[id]).map(|nanos| number(nanos) as f64 / 1e9));
            of_segment.chapters.push(start.unwrap_or(0.0), end, Some(text(find(atom, &[0x80, 0x85]))));
        }
        tags.or(of_segment)
    }
}

pub fn is_only_audio(mut input: Input) -> Outcome<bool> {
    let head = Head::read(&mut input)?;
    // A cover that was made a track has one picture, and so no rate of pictures.
    let is_cover = |track| find(track, &[0x86]) == Some(b"V_MJPEG") && find(track, &[0x23_e383]).is_none();
    Ok(head.tracks.is_empty() || head.tracks(AUDIO).count() > 0 && head.tracks(VIDEO).all(is_cover))
}
