//! FLAC in Ogg (RFC 9639, section 10.1), which Icecast wants and a listener can join at any page.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use flac_codec::encode::{FlacStreamWriter, Options};

use super::Encoder;
use super::ogg::{LinkWriter, comment_block};
use crate::audio::{Frame, SILENCE, quantise};
use crate::base::{Failure, Outcome, lock};

const BLOCK_FRAMES: usize = 4096;
const STREAM_INFO: u8 = 0;
const LAST_BLOCK_OF_COMMENTS: u8 = 0x84;

/// The library's writer never gives its sink back, so the sink is shared.
#[derive(Clone, Default)]
struct SharedBuffer(Arc<Mutex<Vec<u8>>>);

impl Write for SharedBuffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        lock(&self.0).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(super) struct OggFlac {
    writer: FlacStreamWriter<SharedBuffer>,
    packet: SharedBuffer,
    link: LinkWriter,
    rate: u32,
    bits: u32,
    waiting: Vec<Frame>,
    frames_written: u64,
}

fn metadata_block(kind: u8, body: &[u8]) -> Vec<u8> {
    [&[kind], &(body.len() as u32).to_be_bytes()[1..], body].concat()
}

/// The sizes of frames, the length and the checksum are zero, which stands for unknown.
fn first_packet(rate: u32, bits: u32) -> Vec<u8> {
    let block = (BLOCK_FRAMES as u16).to_be_bytes();
    let stereo = 1;
    let format = u64::from(rate) << 44 | stereo << 41 | u64::from(bits - 1) << 36;
    let info = [&block[..], &block, &[0; 6], &format.to_be_bytes(), &[0; 16]].concat();
    // This is version 1.0 of the mapping, and one more header follows.
    [&b"\x7fFLAC\x01\x00\x00\x01fLaC"[..], &metadata_block(STREAM_INFO, &info)].concat()
}

impl OggFlac {
    pub fn new(rate: u32, bits: u32, comments: &[String]) -> Self {
        let mut link = LinkWriter::with_random_serial();
        link.write(&first_packet(rate, bits), 0, false);
        link.write(&metadata_block(LAST_BLOCK_OF_COMMENTS, &comment_block(comments)), 0, false);
        let packet = SharedBuffer::default();
        let writer = FlacStreamWriter::new(packet.clone(), Options::default());
        Self { writer, packet, link, rate, bits, waiting: Vec::new(), frames_written: 0 }
    }

    fn write_block(&mut self, length: usize, is_last: bool) -> Outcome {
        let samples = self.waiting.drain(..length).flatten();
        let samples = Vec::from_iter(samples.map(|sample| quantise(sample, self.bits)));
        self.writer.write(self.rate, 2, self.bits, &samples).map_err(Failure::new)?;
        self.frames_written += length as u64;
        let packet = std::mem::take(&mut *lock(&self.packet.0));
        self.link.write(&packet, self.frames_written, is_last);
        Ok(())
    }
}

impl Encoder for OggFlac {
    fn encode(&mut self, frames: &[Frame]) -> Outcome<Vec<u8>> {
        self.waiting.extend_from_slice(frames);
        // Some frames are always left, for the page that ends the link.
        while self.waiting.len() > BLOCK_FRAMES {
            self.write_block(BLOCK_FRAMES, false)?;
        }
        Ok(std::mem::take(&mut self.link.bytes))
    }

    fn finish(mut self: Box<Self>) -> Outcome<Vec<u8>> {
        if self.waiting.is_empty() {
            self.waiting.push(SILENCE);
        }
        self.write_block(self.waiting.len(), true)?;
        Ok(self.link.bytes)
    }
}
