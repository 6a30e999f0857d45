//! One source as one run of frames: trimmed, joined across its links, and seekable to the frame.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::Tags;
use super::container::{self, Container, Link, Next, TimedPacket};
use super::guard::guarded;
use super::landmarks::{self, Landmark};
use crate::audio::{Converter, Frame, rescale};
use crate::base::files::Stamp;
use crate::base::{Failure, Outcome, lock};
use crate::decode::{ReadOptions, Tag};
use crate::source::{Input, ReadContext};

/// A decoder that fails on this many packets in a row has met more than damage.
const MAX_BAD_PACKETS: u32 = 2000;
/// It lies past the end of every source, and sums of it do not overflow.
const MAX_FRAME: u64 = i64::MAX as u64 >> 16;

#[derive(Clone, Debug)]
pub struct Facts {
    pub codec: String,
    pub rate: u32,
    pub channels: usize,
    /// In frames.
    pub length: Option<u64>,
    /// Whether the length is only an estimate until [`Decoder::measure`] has run.
    pub estimated: bool,
    /// Whether it is radio, which never ends.
    pub live: bool,
    pub tags: Tags,
    /// The state of the file when these were read.
    pub stamp: Option<Stamp>,
}

impl Facts {
    /// The average over the whole file, with its tags.
    pub fn kilobits_a_second(&self) -> Option<u64> {
        const BYTES_IN_A_KILOBIT: u64 = 125;
        (self.stamp?.size().saturating_mul(self.rate.into()) / BYTES_IN_A_KILOBIT).checked_div(self.length?)
    }
}

pub struct Decoder {
    pub facts: Facts,
    /// The same bytes from their start, unless they can be read only once.
    original: Option<Input>,
    /// The state of the file when this reader opened it, under which its landmarks are kept.
    stamp: Option<Stamp>,
    options: ReadOptions,
    context: Arc<ReadContext>,
    container: Box<dyn Container>,
    link: Link,
    /// The frames of the links before this one.
    base: u64,
    /// Where the next packet lies, in frames from this link's origin.
    cursor: i64,
    /// The end of the audio in this link so far.
    reached: i64,
    /// Frames before this are dropped, until one has been given out.
    wanted: Option<u64>,
    /// Brings a link at another rate to the rate of the first.
    converter: Option<Converter>,
    block: Vec<Frame>,
    /// Where the next frame lies in the whole.
    position: u64,
    ended: bool,
    packets_skipped: bool,
    bad_packets: u32,
    damage: Option<String>,
    new_tags: Option<Tags>,
}

impl Decoder {
    pub fn open(input: Input, options: ReadOptions) -> Outcome<Self> {
        let original = input.second_reader();
        let live = input.is_live();
        let station = input.station_name(options.encoding);
        let stamp = input.stamp();
        let context = input.context().clone();
        let (container, mut link) = guarded(|| container::open(input, options))?;
        let of_station = station.map(|name| (Tag::Album, name)).into_iter().collect();
        let tags = std::mem::take(&mut link.tags).or(of_station);
        let length = if live { None } else { link.length };
        Ok(Self {
            facts: Facts {
                codec: link.name.take().unwrap_or(link.codec.name().into()),
                rate: link.rate,
                channels: link.codec.channels(),
                length,
                estimated: link.estimated || length.is_none(),
                live,
                tags,
                stamp,
            },
            original,
            stamp,
            options,
            context,
            container,
            cursor: -link.origin,
            link,
            base: 0,
            reached: 0,
            wanted: Some(0),
            converter: None,
            block: Vec::new(),
            position: 0,
            ended: false,
            packets_skipped: false,
            bad_packets: 0,
            damage: None,
            new_tags: None,
        })
    }

    /// Abandoning it ends any wait for the source.
    pub fn context(&self) -> &Arc<ReadContext> {
        &self.context
    }

    pub fn can_seek(&self) -> bool {
        self.original.is_some()
    }

    /// Whether its source has said how many bytes it holds, or how long it is.
    pub fn has_known_size(&self) -> bool {
        self.original
            .as_ref()
            .is_some_and(|input| input.length().is_some() || input.stated_seconds().is_some())
    }

    /// What was wrong with the stretch read since the last call.
    pub fn take_damage(&mut self) -> Option<String> {
        self.damage.take()
    }

    /// The title that radio has announced, or the tags of a link that has begun, since the last call.
    pub fn take_new_tags(&mut self) -> Option<Tags> {
        self.context.take_title().map(Tags::titled).or_else(|| self.new_tags.take())
    }

    /// Replaces an estimated length with a count of a local file's packets.
    pub fn measure(&mut self) {
        if !self.facts.estimated || !self.link.countable {
            return;
        }
        let Some(input) =
            self.original.as_ref().filter(|input| input.is_local()).and_then(Input::second_reader)
        else {
            return;
        };
        if let Ok(length) = count_frames(input, self.options) {
            self.facts.length = Some(length);
            self.facts.estimated = false;
        }
    }

    /// Starts again from the first byte. What is known of the source is kept.
    fn reopen(&mut self) -> Outcome {
        let input = self.original.as_ref().and_then(Input::second_reader);
        let input = input.ok_or(Failure::new("a stream can be played only once"))?;
        *self = Self { facts: self.facts.clone(), ..Self::open(input, self.options)? };
        Ok(())
    }

    /// The next frames will start at `frame`. A pipe can only go forward.
    pub fn seek(&mut self, frame: u64) -> Outcome {
        let frame = frame.min(MAX_FRAME);
        if frame == self.position && !self.ended {
            return Ok(());
        }
        if frame < self.position || self.ended {
            self.reopen()?;
        }
        self.wanted = Some(frame);
        self.position = frame;
        match guarded(|| self.jump(frame)) {
            Ok(true) => self.packets_skipped = true,
            Ok(false) => {}
            // Where a failed jump has left the reader is unknown, so it walks from the start.
            Err(_) => {
                self.reopen()?;
                self.wanted = Some(frame);
                self.position = frame;
            }
        }
        Ok(())
    }

    /// Moves to a packet shortly before `frame`, or returns false if the way there is to read on.
    fn jump(&mut self, frame: u64) -> Outcome<bool> {
        if let Some(stamp) = self.stamp
            && let Some(landmark) = landmarks::before(stamp, frame)
            && (landmark.base, landmark.cursor) > (self.base, self.cursor)
        {
            let link = self.container.restore(&landmark.checkpoint)?;
            self.begin_link(link);
            self.base = landmark.base;
            self.cursor = landmark.cursor;
            self.reached = landmark.cursor.max(0);
            return Ok(true);
        }
        let early = frame as i64 - self.link.codec.preroll() as i64;
        if self.base > 0 || early < self.cursor + i64::from(self.link.rate) || !self.can_seek() {
            return Ok(false);
        }
        self.container.jump(early + self.link.origin)
    }

    /// Notes where the container stands, if the cursor has come into a new interval since `earlier`.
    fn leave_landmark(&self, earlier: i64) {
        let interval = |cursor: i64| (self.base as i64 + cursor) / landmarks::INTERVAL;
        if interval(earlier) != interval(self.cursor)
            && let Some(stamp) = self.stamp
            && let Some(checkpoint) = self.container.checkpoint()
        {
            let settled = self.cursor.max(0) as u64 + self.link.codec.preroll();
            let first_frame = self.base + rescale(settled, self.link.rate, self.facts.rate);
            landmarks::add(stamp, first_frame, Landmark { checkpoint, base: self.base, cursor: self.cursor });
        }
    }

    /// Returns the position of the next frames, and at least one frame. After the end it returns `None`.
    pub fn next(&mut self) -> Outcome<Option<(u64, &[Frame])>> {
        while !self.ended {
            self.block.clear();
            let kept = match guarded(|| self.step()) {
                Ok(kept) => kept,
                Err(failure) => {
                    self.ended = true;
                    return Err(failure);
                }
            };
            if !kept.is_empty() {
                let start = self.position;
                self.position += kept.len() as u64;
                return Ok(Some((start, &self.block[kept])));
            }
        }
        Ok(None)
    }

    /// Handles one thing from the container, and returns the part of `block` to give out.
    fn step(&mut self) -> Outcome<Range<usize>> {
        match self.container.next()? {
            Next::Piece(piece) => return self.decode(&piece),
            Next::Damage(what) => self.note(what),
            Next::Lost(failure) => self.note(&failure.message),
            Next::Song(tags) => self.new_tags = Some(*tags),
            Next::Link(link) => {
                self.end_link();
                self.base = link.start.unwrap_or(self.base);
                self.begin_link(*link);
                let tags = std::mem::take(&mut self.link.tags);
                self.new_tags = if tags.has(Tag::Title) { Some(tags) } else { None };
            }
            Next::End => {
                let is_short = self.link.length.is_some_and(|length| (self.reached as u64) < length);
                if is_short && !self.link.estimated && self.wanted.is_none() {
                    self.note(container::CUT_SHORT);
                }
                self.end_link();
                self.ended = true;
            }
        }
        Ok(0..self.block.len())
    }

    fn begin_link(&mut self, link: Link) {
        self.cursor = -link.origin;
        self.wanted = self.wanted.or(Some(0));
        self.converter = if link.rate == self.facts.rate {
            None
        } else {
            Some(Converter::new(link.rate, self.facts.rate))
        };
        self.link = link;
    }

    fn end_link(&mut self) {
        if let Some(converter) = self.converter.take() {
            converter.finish(&mut self.block);
        }
        self.base += rescale(self.reached as u64, self.link.rate, self.facts.rate);
        self.reached = 0;
    }

    /// Notes a fault that costs a warning, and not the track.
    pub fn note(&mut self, damage: &str) {
        self.damage.get_or_insert_with(|| damage.into());
    }

    /// Decodes a packet unless it lies before what is wanted, and returns the part of `block` to give out.
    fn decode(&mut self, piece: &TimedPacket) -> Outcome<Range<usize>> {
        let at =
            piece.at.map_or(self.cursor, |at| at.saturating_sub(self.link.origin)).clamp(-1 << 47, 1 << 47);
        let gap = at - self.cursor;
        if self.link.gaps_are_damage && gap > 0 && self.wanted.is_none() {
            self.note(container::DAMAGED);
            self.position += rescale(gap as u64, self.link.rate, self.facts.rate);
        }
        let wanted = self
            .wanted
            .map(|frame| rescale(frame.saturating_sub(self.base), self.facts.rate, self.link.rate) as i64);
        let is_too_early = |frames: u64| {
            wanted.is_some_and(|wanted| at + (frames + self.link.codec.preroll()) as i64 <= wanted)
        };
        let frames = match piece.frames {
            Some(frames) if is_too_early(frames) => {
                self.packets_skipped = true;
                frames as i64
            }
            _ => self.run_codec(piece)?,
        };
        self.context.note_sound(frames as u64, self.link.rate);
        self.cursor = at + frames;
        self.leave_landmark(at);
        let end = self.end_of_sound(piece, at, frames);
        self.reached = self.reached.max(end);
        let trimmed_start = at + piece.packet.trim_start.get().min(frames as u64) as i64;
        let start = trimmed_start.max(wanted.unwrap_or(at));
        if start >= end || self.block.is_empty() {
            return Ok(0..0);
        }
        self.wanted = None;
        let kept = (start - at) as usize..((end - at) as usize).min(self.block.len());
        let Some(converter) = &mut self.converter else { return Ok(kept) };
        let decoded = std::mem::take(&mut self.block);
        converter.push(&decoded[kept], &mut self.block);
        Ok(0..self.block.len())
    }

    /// Where the sound of a packet ends without its padding. The packet has so many `frames` from `at`.
    fn end_of_sound(&self, piece: &TimedPacket, at: i64, frames: i64) -> i64 {
        let mut end = at + frames - piece.packet.trim_end.get().min(frames as u64) as i64;
        if let Some(link_end) = self.link.end {
            end = end.min(link_end);
        }
        match piece.padding_start {
            // A packet of nothing but padding does not move the end.
            Some(0) => self.reached,
            Some(padding_start) => end.min(at + padding_start as i64),
            None => end,
        }
    }

    /// Decodes into `block`, and returns how many frames the packet stands for.
    fn run_codec(&mut self, piece: &TimedPacket) -> Outcome<i64> {
        if std::mem::take(&mut self.packets_skipped) {
            self.link.codec.reset();
        }
        let Err(failure) = self.link.codec.decode(&piece.packet, &mut self.block) else {
            self.bad_packets = 0;
            return Ok(self.block.len() as i64);
        };
        self.block.clear();
        self.bad_packets += 1;
        if self.bad_packets > MAX_BAD_PACKETS {
            return Err(failure);
        }
        // Packets may depend on earlier ones that a seek has passed over.
        if self.wanted.is_none_or(|frame| frame == 0) {
            self.note(&format!("{} ({failure})", container::DAMAGED));
        }
        Ok(piece.frames.unwrap_or(0) as i64)
    }
}

/// The length of a file, found by walking through its packets.
fn count_frames(input: Input, options: ReadOptions) -> Outcome<u64> {
    // The tracks of a CUE sheet are all one file, so the last count is kept.
    static LAST: Mutex<Option<(Stamp, ReadOptions, u64)>> = Mutex::new(None);
    let stamp = input.stamp();
    if let Some((last_stamp, last_options, length)) = *lock(&LAST)
        && Some(last_stamp) == stamp
        && last_options == options
    {
        return Ok(length);
    }
    let mut counter = Decoder::open(input, options)?;
    counter.wanted = Some(MAX_FRAME);
    counter.next()?;
    *lock(&LAST) = stamp.map(|stamp| (stamp, options, counter.base));
    Ok(counter.base)
}
