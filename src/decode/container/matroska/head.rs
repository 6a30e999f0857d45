//! The elements that describe a Matroska file: its tracks, its tags, its chapters, and its index.

use std::io::{Seek, SeekFrom};

use symphonia::core::io::MediaSource;

use super::ebml::{ElementHeader, all, find, find_number};
use super::id;
use crate::base::Outcome;
use crate::source::Input;

// The types of a track.
const VIDEO: u64 = 1;
pub(super) const AUDIO: u64 = 2;

const MAX_HEAD_ELEMENTS: usize = 1000;

#[derive(Default)]
pub(super) struct MatroskaHead {
    /// Where the segment's body starts, from which places count, and where it ends.
    pub start: u64,
    pub end: Option<u64>,
    seeks: Vec<u8>,
    pub info: Vec<u8>,
    tracks: Vec<u8>,
    pub tags: Vec<u8>,
    pub chapters: Vec<u8>,
    pub cues: Vec<u8>,
    /// Where the attachments start, if they come before the audio.
    attachments: Option<u64>,
}

impl MatroskaHead {
    /// Reads up to the first cluster.
    pub fn read(input: &mut Input) -> Outcome<Self> {
        let mut head = Self::default();
        for _ in 0..MAX_HEAD_ELEMENTS {
            let Some(header) = ElementHeader::parse(input.peek(ElementHeader::MAX_BYTES)?) else { break };
            match header.id {
                id::CLUSTER => break,
                id::SEGMENT => {
                    input.skip(header.bytes as u64)?;
                    head.start = input.position();
                    head.end = header.size.map(|size| input.position() + size);
                }
                id::SEEK_HEAD if head.seeks.is_empty() => head.seeks = header.read(input)?,
                id::INFO => head.info = header.read(input)?,
                id::TRACKS => head.tracks = header.read(input)?,
                id::TAGS if head.tags.is_empty() => head.tags = header.read(input)?,
                id::CHAPTERS => head.chapters = header.read(input)?,
                id::CUES => head.cues = header.read(input)?,
                id::ATTACHMENTS => {
                    head.attachments = Some(input.position());
                    input.skip(header.whole_size())?;
                }
                _ => input.skip(header.whole_size())?,
            }
        }
        Ok(head)
    }

    /// Where the file says that an element starts.
    fn place_of(&self, element: u64) -> Option<u64> {
        let entry =
            all(&self.seeks, id::SEEK).find(|entry| find_number(entry, &[id::SEEK_ID]) == Some(element))?;
        find_number(entry, &[id::SEEK_POSITION])?.checked_add(self.start)
    }

    pub fn attachments_place(&self) -> Option<u64> {
        self.attachments.or_else(|| self.place_of(id::ATTACHMENTS))
    }

    /// The body of an element that lies after the audio. It is empty if that is missing or damaged.
    pub fn fetch(&self, element: u64, input: &mut Input) -> Outcome<Vec<u8>> {
        let Some(place) = self.place_of(element) else { return Ok(Vec::new()) };
        if !input.is_seekable() {
            return Ok(Vec::new());
        }
        let back = input.position();
        input.seek(SeekFrom::Start(place))?;
        let body = match ElementHeader::parse(input.peek(ElementHeader::MAX_BYTES)?) {
            Some(header) if header.id == element => header.read(input).unwrap_or_default(),
            _ => Vec::new(),
        };
        input.seek(SeekFrom::Start(back))?;
        Ok(body)
    }

    pub fn tracks(&self, kind: u64) -> impl Iterator<Item = &[u8]> {
        all(&self.tracks, id::TRACK_ENTRY)
            .filter(move |track| find_number(track, &[id::TRACK_TYPE]) == Some(kind))
    }

    /// The unit of the file's times, in seconds.
    pub fn tick(&self) -> f64 {
        find_number(&self.info, &[id::TIMESTAMP_SCALE]).unwrap_or(1_000_000) as f64 / 1e9
    }
}

pub fn is_only_audio(mut input: Input) -> Outcome<bool> {
    let head = MatroskaHead::read(&mut input)?;
    // A cover that was made a track has one picture, and so no rate of pictures.
    let is_cover = |track| {
        find(track, &[id::CODEC_ID]) == Some(b"V_MJPEG") && find(track, &[id::DEFAULT_DURATION]).is_none()
    };
    let has_audio = head.tracks(AUDIO).next().is_some();
    Ok(head.tracks.is_empty() || (has_audio && head.tracks(VIDEO).all(is_cover)))
}
