//! Ogg's pages (RFC 3533). opus-pure writes those of Opus alone.

use symphonia::core::checksum::Crc32;
use symphonia::core::io::Monitor;

pub const FLAGS: usize = 5;
pub const GRANULE: std::ops::Range<usize> = 6..14;
const CHECKSUM: std::ops::Range<usize> = 22..26;
pub const SEGMENT_COUNT: usize = 26;
const FIRST_PAGE: u8 = 2;
const LAST_PAGE: u8 = 4;

/// The whole pages at the start of `bytes`.
fn pages(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let body = SEGMENT_COUNT + 1 + usize::from(*bytes.get(SEGMENT_COUNT)?);
        let segments = bytes.get(SEGMENT_COUNT + 1..body)?;
        let body_length: usize = segments.iter().map(|&size| usize::from(size)).sum();
        bytes.split_off(..body + body_length)
    })
}

pub fn length_of_whole_pages(bytes: &[u8]) -> usize {
    pages(bytes).map(<[u8]>::len).sum()
}

/// The length of the pages at the start that hold no sound.
pub fn length_of_headers(bytes: &[u8]) -> usize {
    pages(bytes).take_while(|page| page[GRANULE] == [0; 8]).map(<[u8]>::len).sum()
}

pub fn starts_link(bytes: &[u8]) -> bool {
    pages(bytes).next().is_some_and(|page| page[FLAGS] & FIRST_PAGE != 0)
}

pub fn set_checksum(page: &mut [u8]) {
    page[CHECKSUM].fill(0);
    let mut checksum = Crc32::new(0);
    checksum.process_buf_bytes(page);
    page[CHECKSUM].copy_from_slice(&checksum.crc().to_le_bytes());
}

/// Vorbis comments, each of which is `NAME=value`.
pub fn comment_block(comments: &[String]) -> Vec<u8> {
    let with_length = |text: &str| [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat();
    let mut block = with_length("segue");
    block.extend((comments.len() as u32).to_le_bytes());
    block.extend(comments.iter().flat_map(|comment| with_length(comment)));
    block
}

/// Writes one link, with a page for each packet.
pub struct LinkWriter {
    serial: u32,
    sequence: u32,
    pub bytes: Vec<u8>,
}

impl LinkWriter {
    pub fn with_random_serial() -> Self {
        Self { serial: fastrand::u32(..), sequence: 0, bytes: Vec::new() }
    }

    /// A page holds a packet of less than 65,025 bytes.
    pub fn write(&mut self, packet: &[u8], granule: u64, is_last: bool) {
        let first = if self.sequence == 0 { FIRST_PAGE } else { 0 };
        let last = if is_last { LAST_PAGE } else { 0 };
        let mut segments = vec![255; packet.len() / 255];
        segments.push((packet.len() % 255) as u8);
        let mut page = [
            &b"OggS\0"[..],
            &[first | last],
            &granule.to_le_bytes(),
            &self.serial.to_le_bytes(),
            &self.sequence.to_le_bytes(),
            &[0; 4],
            &[segments.len() as u8],
            &segments,
            packet,
        ]
        .concat();
        set_checksum(&mut page);
        self.bytes.append(&mut page);
        self.sequence = self.sequence.wrapping_add(1);
    }
}
