//! Replaces the comments of Vorbis or Opus in Ogg. They may take more pages, so all are numbered anew.

use std::io::{self, BufRead, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::unexpected_layout;
use super::vorbis::{comments, picture_block};
use crate::output::Metadata;
use crate::output::encoders::ogg::{FLAGS, GRANULE, SEGMENT_COUNT, comment_block, set_checksum};

/// A shorter segment ends its packet.
const FULL_SEGMENT: u8 = 255;
const MAX_SEGMENTS: usize = 255;
const CONTINUES_PACKET: u8 = 1;
/// The place of a page's number in its header.
const NUMBER: std::ops::Range<usize> = 18..22;

struct OwnedPage {
    header: [u8; 27],
    segments: Vec<u8>,
    body: Vec<u8>,
}

fn total(segments: &[u8]) -> usize {
    segments.iter().map(|&length| usize::from(length)).sum()
}

impl OwnedPage {
    fn read(from: &mut impl BufRead) -> io::Result<Self> {
        let mut header = [0; 27];
        from.read_exact(&mut header)?;
        if !header.starts_with(b"OggS") {
            return Err(unexpected_layout());
        }
        let mut segments = vec![0; header[SEGMENT_COUNT].into()];
        from.read_exact(&mut segments)?;
        let mut body = vec![0; total(&segments)];
        from.read_exact(&mut body)?;
        Ok(Self { header, segments, body })
    }

    fn write(mut self, number: u32, to: &mut impl Write) -> io::Result<()> {
        self.header[NUMBER].copy_from_slice(&number.to_le_bytes());
        self.header[SEGMENT_COUNT] = self.segments.len() as u8;
        let mut bytes = [&self.header[..], &self.segments, &self.body].concat();
        set_checksum(&mut bytes);
        to.write_all(&bytes)
    }
}

pub(super) fn copy(from: &mut impl BufRead, to: &mut impl Write, metadata: &Metadata) -> io::Result<()> {
    let mut comments = comments(metadata);
    if let Some(picture) = picture_block(metadata) {
        comments.push(format!("METADATA_BLOCK_PICTURE={}", STANDARD.encode(picture)));
    }
    let block = comment_block(&comments);

    // The first header has a page to itself. Vorbis has a third, its codebooks, after the comments.
    let first = OwnedPage::read(from)?;
    let is_opus = first.body.starts_with(b"OpusHead");
    let mut headers = read_packets(from, if is_opus { 1 } else { 2 })?;
    headers[0] =
        if is_opus { [b"OpusTags", &block[..]].concat() } else { [b"\x03vorbis", &block[..], &[1]].concat() };

    let header_pages = paginate(&headers, first.header);
    let mut number = 0;
    for page in [first].into_iter().chain(header_pages) {
        page.write(number, to)?;
        number += 1;
    }
    while !from.fill_buf()?.is_empty() {
        OwnedPage::read(from)?.write(number, to)?;
        number += 1;
    }
    Ok(())
}

/// The last of them must end its page, as the last header does.
fn read_packets(from: &mut impl BufRead, count: usize) -> io::Result<Vec<Vec<u8>>> {
    let mut packets = Vec::new();
    let mut packet = Vec::new();
    while packets.len() < count {
        let page = OwnedPage::read(from)?;
        let mut rest = &page.body[..];
        for length in page.segments {
            let (segment, after) = rest.split_at(length.into());
            packet.extend_from_slice(segment);
            rest = after;
            if length < FULL_SEGMENT {
                packets.push(std::mem::take(&mut packet));
            }
        }
    }
    if packets.len() == count && packet.is_empty() { Ok(packets) } else { Err(unexpected_layout()) }
}

/// Each packet starts a page. `model` is the header of another page of the stream.
fn paginate(packets: &[Vec<u8>], model: [u8; 27]) -> Vec<OwnedPage> {
    let mut pages = Vec::new();
    for packet in packets {
        let mut lengths = vec![FULL_SEGMENT; packet.len() / usize::from(FULL_SEGMENT)];
        lengths.push((packet.len() % usize::from(FULL_SEGMENT)) as u8);
        let mut rest = &packet[..];
        for (place, segments) in lengths.chunks(MAX_SEGMENTS).enumerate() {
            let (body, after) = rest.split_at(total(segments));
            rest = after;
            let mut header = model;
            header[FLAGS] = if place > 0 { CONTINUES_PACKET } else { 0 };
            // A page on which no packet ends has the position -1.
            header[GRANULE].fill(if segments.ends_with(&[FULL_SEGMENT]) { 0xff } else { 0 });
            pages.push(OwnedPage { header, segments: segments.into(), body: body.into() });
        }
    }
    pages
}
