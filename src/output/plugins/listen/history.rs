//! The last seconds of the stream, which all listeners share. Its pieces are numbered from the first.

use std::collections::VecDeque;

use crate::audio::Time;
use crate::output::encoders::{StreamFormat, ogg};

/// A listener who falls further behind is dropped.
const KEPT: Time = Time::millis(10_000);
/// A new listener gets this much at once, so that it starts soon and has something in hand.
const BURST: Time = Time::millis(1000);

struct StreamPiece {
    bytes: Vec<u8>,
    /// How many frames had been encoded when it came.
    time: u64,
}

pub(super) struct StreamHistory {
    is_ogg: bool,
    rate: u32,
    pieces: VecDeque<StreamPiece>,
    first: u64,
    now: u64,
    /// The header pages of Ogg's present link, and the number of the piece that follows them.
    headers: Vec<u8>,
    after_headers: u64,
}

impl StreamHistory {
    pub fn new(format: &StreamFormat) -> Self {
        Self {
            is_ogg: format.is_ogg(),
            rate: format.rate(),
            pieces: VecDeque::new(),
            first: 0,
            now: 0,
            headers: Vec::new(),
            after_headers: 0,
        }
    }

    /// Adds what the encoder gave for a number of frames.
    pub fn push(&mut self, mut bytes: Vec<u8>, frames: usize) {
        self.now += frames as u64;
        let header_bytes = if self.is_ogg { ogg::length_of_headers(&bytes) } else { 0 };
        if header_bytes > 0 {
            let headers = Vec::from_iter(bytes.drain(..header_bytes));
            if ogg::starts_link(&headers) {
                self.headers.clear();
            }
            self.headers.extend(&headers);
            self.pieces.push_back(StreamPiece { bytes: headers, time: self.now });
            self.after_headers = self.end();
        }
        if !bytes.is_empty() {
            self.pieces.push_back(StreamPiece { bytes, time: self.now });
        }
        let expired = self.count_older_than(KEPT);
        self.pieces.drain(..expired);
        self.first += expired as u64;
    }

    fn count_older_than(&self, age: Time) -> usize {
        self.pieces.partition_point(|piece| self.now - piece.time > age.frames(self.rate))
    }

    fn end(&self) -> u64 {
        self.first + self.pieces.len() as u64
    }

    /// What a new listener needs first, and the piece that it goes on from.
    pub fn entrance(&self) -> (&[u8], u64) {
        let burst = self.first + self.count_older_than(BURST) as u64;
        (&self.headers, burst.max(self.after_headers))
    }

    pub fn has_dropped(&self, number: u64) -> bool {
        number < self.first
    }

    pub fn piece(&self, number: u64) -> Option<&[u8]> {
        Some(&self.pieces.get(number.checked_sub(self.first)? as usize)?.bytes)
    }
}
