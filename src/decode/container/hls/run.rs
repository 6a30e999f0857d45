//! A run: the segments that one demuxer can read as one stream of bytes, as they share a format and
//! a header.

use std::io::{self, Cursor, Read};
use std::sync::{Arc, Mutex};

use super::segment::{self, SegmentFormat, SegmentStart};
use crate::base::{Failure, Outcome, lock};
use crate::decode::{Tag, Tags};
use crate::source::hls::{FetchedSegment, Segment, Segments};
use crate::source::{Encoding, Input, Location, Sequence};

/// What a run finds besides its bytes. The demuxer owns the run, so these are shared with its caller.
#[derive(Default)]
pub struct RunFindings {
    /// The timestamp of its first sound.
    pub start_seconds: Option<f64>,
    /// The first segment that was passed over, and why.
    pub lost: Option<Failure>,
    /// The song that the latest segment names in itself, and the one that the playlist names for it.
    pub own_tags: Option<Tags>,
    pub listed_tags: Option<Tags>,
    /// Where the next run starts, once this one has come to it.
    pub next_run: Option<Segments>,
}

pub struct SegmentRun {
    start: Segments,
    segments: Segments,
    encoding: Option<Encoding>,
    findings: Arc<Mutex<RunFindings>>,
    /// These two are those of its first segment.
    format: Option<SegmentFormat>,
    header: Option<Arc<[u8]>>,
    current: Option<(Location, Box<dyn Read + Send + Sync>)>,
    has_ended: bool,
}

impl SegmentRun {
    pub fn new(start: Segments, encoding: Option<Encoding>, findings: Arc<Mutex<RunFindings>>) -> Self {
        let segments = start.clone();
        Self {
            start,
            segments,
            encoding,
            findings,
            format: None,
            header: None,
            current: None,
            has_ended: false,
        }
    }

    pub fn into_input(self) -> Input {
        let context = self.start.context().clone();
        Input::from_sequence(Box::new(self), &context)
    }

    fn advance(&mut self) -> Outcome {
        match self.segments.fetch()? {
            FetchedSegment::Segment(mut segment) => match segment::examine(&mut segment, self.encoding) {
                Ok(contents) => self.begin(*segment, contents),
                Err(error) => self.break_off(&segment.location, &error)?,
            },
            FetchedSegment::Lost(failure) => self.note_lost(failure),
            FetchedSegment::End => self.has_ended = true,
        }
        Ok(())
    }

    fn begin(&mut self, segment: Segment, contents: SegmentStart) {
        if contents.format.is_none() {
            let doubt = if segment.was_encrypted { ", or has the wrong key," } else { "" };
            let failure = Failure::new(format!("this HLS segment holds no sound{doubt} and was skipped"));
            return self.note_lost(failure.about(segment.location));
        }
        let mut findings = lock(&self.findings);
        let mut header: Arc<[u8]> = Arc::default();
        if self.format.is_none() {
            self.format = contents.format;
            self.header = segment.header.clone();
            header = segment.header.unwrap_or_default();
            findings.start_seconds = contents.start_seconds;
        } else if contents.format != self.format || segment.header != self.header {
            self.segments.step_back();
            findings.next_run = Some(self.segments.clone());
            self.has_ended = true;
            return;
        }
        if contents.tags.has(Tag::Title) {
            findings.own_tags = Some(contents.tags);
        }
        findings.listed_tags =
            segment.title.as_deref().map(segment::listed_tags).filter(|tags| tags.has(Tag::Title));
        self.current = Some((segment.location, Box::new(Cursor::new(header).chain(segment.body))));
    }

    /// A live stream goes on with its next segment, and a recording fails.
    fn break_off(&self, location: &Location, error: &io::Error) -> Outcome {
        let failure = Failure::io("an HLS segment", error).about(location);
        if !self.segments.is_live() {
            return Err(failure);
        }
        self.note_lost(failure);
        Ok(())
    }

    fn note_lost(&self, failure: Failure) {
        lock(&self.findings).lost.get_or_insert(failure);
    }

    fn read_on(&mut self, buffer: &mut [u8]) -> Outcome<usize> {
        while !self.has_ended && !buffer.is_empty() {
            let Some((location, mut body)) = self.current.take() else {
                self.advance()?;
                continue;
            };
            match body.read(buffer) {
                Ok(0) => {}
                Ok(count) => {
                    self.current = Some((location, body));
                    return Ok(count);
                }
                Err(error) => self.break_off(&location, &error)?,
            }
        }
        Ok(0)
    }
}

impl Read for SegmentRun {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.read_on(buffer).map_err(|failure| io::Error::other(failure.message))
    }
}

impl Sequence for SegmentRun {
    fn again(&self) -> Box<dyn Sequence> {
        Box::new(Self::new(self.start.clone(), self.encoding, self.findings.clone()))
    }

    fn start(&self) -> &Segments {
        &self.start
    }
}
