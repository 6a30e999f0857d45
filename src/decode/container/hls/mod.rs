//! The sound in HLS segments. Each [`SegmentRun`] of them is opened as any other stream is, and is a link.
//!
//! A far seek opens a new link at its segment. It places that link by the segment's timestamp, or else by
//! the listed durations.

mod run;
mod segment;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use super::{Container, Link, Next, OpenedContainer, open_stream};
use crate::base::{Failure, Outcome, lock};
use crate::decode::{ReadOptions, Tags};
use crate::source::Input;
use crate::source::hls::Segments;
use run::{RunFindings, SegmentRun};

/// A nearer place is reached by reading up to it, which is exact whatever the playlist says.
const LEAST_JUMP_SECONDS: f64 = 15.0;
/// A jump aims this much early, so that rounding cannot carry it past its target.
const JUMP_MARGIN_SECONDS: f64 = 0.25;
/// Timestamps may show that a segment starts later than listed, and an earlier one is then tried.
const MAX_JUMP_TRIES: usize = 4;

/// The stream that the HLS playlist in `input` lists, for a [`Decoder`](crate::decode::Decoder).
pub fn hls_stream(input: Input) -> Outcome<Input> {
    Ok(SegmentRun::new(Segments::open(input)?, None, Arc::default()).into_input())
}

/// A run that is being read.
struct Demuxer {
    container: Box<dyn Container>,
    findings: Arc<Mutex<RunFindings>>,
}

impl Demuxer {
    fn open(start: Segments, options: ReadOptions) -> Outcome<(Self, Link)> {
        let findings = Arc::<Mutex<RunFindings>>::default();
        let mut input = SegmentRun::new(start, options.encoding, findings.clone()).into_input();
        if input.peek(1)?.is_empty() {
            return Err(lock(&findings).lost.take().unwrap_or_else(Failure::no_audio));
        }
        let (container, link) = open_stream(input, options)?;
        Ok((Self { container, findings }, Link { length: None, estimated: true, end: None, ..link }))
    }

    fn start_seconds(&self) -> Option<f64> {
        lock(&self.findings).start_seconds
    }
}

struct Hls {
    start: Segments,
    options: ReadOptions,
    demuxer: Demuxer,
    /// What is to be given out before the demuxer is asked for more.
    ahead: VecDeque<Next>,
    /// The rate, the origin and the timestamp of the first link, from which a jump counts.
    rate: f64,
    origin: u64,
    first_timestamp: Option<f64>,
    /// About how many frames lie before the next packet.
    position: u64,
    song: Option<Tags>,
    /// Titles within the segments outrank those of the playlist.
    has_own_titles: bool,
}

pub(super) fn open(start: Segments, options: ReadOptions) -> Outcome<OpenedContainer> {
    let (demuxer, mut link) = Demuxer::open(start.clone(), options)?;
    link.length = start.seconds().map(|seconds| (seconds * f64::from(link.rate)).min(1e14) as u64);
    if let Some(tags) = lock(&demuxer.findings).own_tags.clone() {
        link.tags = tags.or(link.tags);
    }
    let hls = Hls {
        start,
        options,
        first_timestamp: demuxer.start_seconds(),
        demuxer,
        ahead: VecDeque::new(),
        rate: link.rate.into(),
        origin: link.origin.max(0) as u64,
        position: 0,
        song: None,
        has_own_titles: false,
    };
    Ok((Box::new(hls), link))
}

impl Hls {
    /// Adds the demuxer's next item to `ahead`, after what the run has found on the way to it.
    fn read(&mut self) -> Outcome {
        let next = self.demuxer.container.next()?;
        let findings = self.demuxer.findings.clone();
        let mut findings = lock(&findings);
        if let Some(failure) = findings.lost.take() {
            self.ahead.push_back(Next::Lost(failure));
        }
        if let Some(tags) = findings.own_tags.take() {
            self.has_own_titles = true;
            self.announce(tags);
        }
        if let Some(tags) = findings.listed_tags.take()
            && !self.has_own_titles
        {
            self.announce(tags);
        }
        match next {
            Next::Piece(mut piece) => {
                // A run may start at any time of its own, so its packets are counted instead.
                piece.at = None;
                self.position += piece.frames.unwrap_or(0);
                self.ahead.push_back(Next::Piece(piece));
            }
            Next::Song(tags) => {
                self.has_own_titles = true;
                self.announce(*tags);
            }
            Next::End => match findings.next_run.take() {
                Some(start) => {
                    let (demuxer, link) = Demuxer::open(start, self.options)?;
                    self.demuxer = demuxer;
                    self.ahead.push_back(Next::Link(Box::new(link)));
                }
                None => self.ahead.push_back(Next::End),
            },
            other => self.ahead.push_back(other),
        }
        Ok(())
    }

    /// Every segment of a song may name it, and only the first counts.
    fn announce(&mut self, tags: Tags) {
        if self.song.as_ref() != Some(&tags) {
            self.song = Some(tags.clone());
            self.ahead.push_back(Next::Song(Box::new(tags)));
        }
    }

    /// Opens the last segment that starts by `target`, and says when it starts.
    fn open_before(&self, target: f64) -> Outcome<Option<(Demuxer, Link, f64)>> {
        let mut aim = target;
        for _ in 0..MAX_JUMP_TRIES {
            let Some((place, listed)) = self.start.at(aim).filter(|&(_, listed)| listed > 0.0) else { break };
            let is_continuous = place.is_continuous();
            let (demuxer, link) = Demuxer::open(place, self.options)?;
            // Listed durations are often rounded. Timestamps are exact, unless they have started again.
            let stamped = demuxer.start_seconds().zip(self.first_timestamp).map(|(own, first)| own - first);
            let is_credible = |stamped: &f64| is_continuous && (stamped - listed).abs() < listed / 4.0 + 10.0;
            let seconds = stamped.filter(is_credible).unwrap_or(listed);
            if seconds <= target {
                return Ok(Some((demuxer, link, seconds)));
            }
            aim = listed - (seconds - target);
        }
        Ok(None)
    }
}

impl Container for Hls {
    fn next(&mut self) -> Outcome<Next> {
        loop {
            match self.ahead.pop_front() {
                Some(next) => return Ok(next),
                None => self.read()?,
            }
        }
    }

    fn jump(&mut self, frame: i64) -> Outcome<bool> {
        let target = frame as f64 / self.rate - JUMP_MARGIN_SECONDS;
        if target - self.position as f64 / self.rate < LEAST_JUMP_SECONDS {
            return Ok(false);
        }
        let Some((demuxer, link, seconds)) = self.open_before(target)? else { return Ok(false) };
        self.demuxer = demuxer;
        self.ahead.clear();
        self.song = None;
        self.read()?;
        // A segment starts on a whole packet, which takes out the error of a rounded time.
        let packet_frames = match self.ahead.back() {
            Some(Next::Piece(piece)) if link.countable && f64::from(link.rate) == self.rate => piece.frames,
            _ => None,
        };
        let step = packet_frames.unwrap_or(1).max(1) as f64;
        self.position = ((seconds * self.rate / step).round() * step) as u64;
        let start = Some(self.position.saturating_sub(self.origin));
        self.ahead.push_front(Next::Link(Box::new(Link { origin: 0, start, ..link })));
        Ok(true)
    }
}
