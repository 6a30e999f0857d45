//! A container whose next packets can be looked at before they are taken.

use std::collections::VecDeque;

use super::{Container, Next, TimedPacket};
use crate::base::Outcome;

pub(super) struct Lookahead {
    inner: Box<dyn Container>,
    /// A failure waits its turn too, so that the sound before it is heard.
    ahead: VecDeque<Outcome<Next>>,
}

impl Lookahead {
    pub fn new(inner: Box<dyn Container>) -> Self {
        Self { inner, ahead: VecDeque::new() }
    }

    /// The piece that comes after `count` others, unless anything but a piece comes first.
    pub fn piece(&mut self, count: usize) -> Option<&TimedPacket> {
        while self.ahead.len() <= count && self.holds_only_pieces() {
            self.ahead.push_back(self.inner.next());
        }
        match self.ahead.get(count) {
            Some(Ok(Next::Piece(piece))) => Some(piece),
            _ => None,
        }
    }

    /// Whether the source ends, undamaged, after at most so many more pieces.
    pub fn ends_within(&mut self, count: usize) -> bool {
        self.piece(count);
        self.ahead.iter().take(count + 1).any(|next| matches!(next, Ok(Next::End)))
    }

    fn holds_only_pieces(&self) -> bool {
        matches!(self.ahead.back(), None | Some(Ok(Next::Piece(_))))
    }
}

impl Container for Lookahead {
    fn next(&mut self) -> Outcome<Next> {
        self.ahead.pop_front().unwrap_or_else(|| self.inner.next())
    }

    fn jump(&mut self, frame: i64) -> Outcome<bool> {
        // A container jumps only forward, and this one has been read up to the last piece here.
        let is_beyond = match self.ahead.back() {
            None => true,
            Some(Ok(Next::Piece(last))) => last.stated_end().is_none_or(|end| end <= frame),
            Some(_) => false,
        };
        let has_jumped = is_beyond && self.inner.jump(frame)?;
        if has_jumped {
            self.ahead.clear();
        }
        Ok(has_jumped)
    }
}
