//! The pictures among a file's tags.

use crate::base::{Outcome, limits};
use crate::decode::span::Span;

/// The picture type that ID3 and FLAC give a front cover.
pub(super) const FRONT: u64 = 3;

/// Keeps the best picture that a reader of tags comes across. By default it wants none, and none is read.
#[derive(Default)]
pub struct Covers {
    is_wanted: bool,
    best: Option<Outcome<Vec<u8>>>,
}

impl Covers {
    pub fn wanted() -> Self {
        Self { is_wanted: true, best: None }
    }

    pub fn best(self) -> Outcome<Option<Vec<u8>>> {
        self.best.transpose()
    }

    /// For a picture whose head has to be decoded before it can be offered.
    pub(super) fn read_wrapped(&mut self, wrapped: Span, unwrap: impl FnOnce(&[u8], &mut Self)) {
        if !self.is_wanted {
            return;
        }
        if wrapped.len / 2 > limits::COVER_BYTES {
            // It is too large in any wrapping, which the offer reports.
            self.offer(false, wrapped);
        } else {
            unwrap(&wrapped.read(wrapped.len), self);
        }
    }

    /// The first front cover wins, and failing that the first picture.
    pub fn offer(&mut self, is_front: bool, picture: Span) {
        if self.is_wanted && picture.len > 0 && (is_front || self.best.is_none()) {
            self.best = Some(limits::check_cover(picture.len).map(|()| picture.read(picture.len).into()));
            self.is_wanted = !is_front;
        }
    }
}
