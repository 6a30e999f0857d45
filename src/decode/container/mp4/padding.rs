//! The end of an MP4 in fragments. Its index cannot be trusted for the length, so a stated end is
//! believed only where the packets really end.

use crate::base::Outcome;
use crate::decode::container::lookahead::Lookahead;
use crate::decode::container::{Container, Next};

/// No encoder pads with more than this.
const MAX_PADDING_FRAMES: i64 = 8192;
const MAX_PADDING_PACKETS: usize = 8;

pub(super) struct Unpadded {
    packets: Lookahead,
    /// The frame of the track at which its edit list ends.
    edit_end: Option<i64>,
    /// The stated length of the packet before.
    previous_frames: u64,
}

impl Unpadded {
    pub fn new(packets: Box<dyn Container>, edit_end: Option<i64>) -> Self {
        Self { packets: Lookahead::new(packets), edit_end, previous_frames: 0 }
    }

    /// Where the padding starts, if it is within or before the packet of this length that ends at `end`.
    fn padding_start(&mut self, frames: u64, end: i64) -> Option<i64> {
        let is_short = (1..self.previous_frames).contains(&frames);
        self.previous_frames = frames;
        if let Some(edit_end) = self.edit_end
            && (1..=MAX_PADDING_FRAMES).contains(&end.saturating_sub(edit_end))
            && self.packets.ends_within(MAX_PADDING_PACKETS)
        {
            return Some(edit_end);
        }
        // The other way to state it is a last packet that lasts less long than it decodes to.
        if is_short && self.packets.ends_within(0) { Some(end) } else { None }
    }
}

impl Container for Unpadded {
    fn next(&mut self) -> Outcome<Next> {
        let mut next = self.packets.next()?;
        if let Next::Piece(piece) = &mut next
            && let Some(frames) = piece.frames
            && let Some(end) = piece.stated_end()
        {
            let padding_start = self.padding_start(frames, end);
            piece.padding_start = padding_start.map(|start| frames.saturating_sub(end.abs_diff(start)));
        }
        Ok(next)
    }

    fn jump(&mut self, frame: i64) -> Outcome<bool> {
        self.packets.jump(frame)
    }
}
