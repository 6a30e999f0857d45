//! What segue does not decode itself, through an installed `ffmpeg`.
//!
//! It gets the source as its standard input, never a name, and may use only readers that open
//! nothing else. It writes floats in Matroska, which carries the tags too.

mod process;

use std::sync::Arc;

use super::{Container, DAMAGED, Link, Next, OpenedContainer, UNKNOWN, mp4};
use crate::base::{Failure, Kind, Outcome};
use crate::decode::tags::{self, Extras};
use crate::source::{Input, ReadContext};
use process::{DecodeRequest, HUNG, Process};

/// The codecs in which ffmpeg seeks to the frame. In others it can be a tenth of a second off.
const EXACTLY_TIMED: [&str; 6] = ["ape", "dsd", "pcm", "tak", "tta", "wavpack"];
/// In seconds. A nearer place is reached by decoding up to it.
const LEAST_EXACT_JUMP: i64 = 20;
const LEAST_ROUGH_JUMP: i64 = 600;

struct FfmpegContainer {
    process: Process,
    output: Box<dyn Container>,
    /// For a jump.
    source: Option<Input>,
    request: DecodeRequest,
    least_jump: i64,
    rate: i64,
    cursor: i64,
    has_ended: bool,
}

/// `format` names what the source is, or is [`UNKNOWN`].
pub(super) fn open(mut input: Input, format: &str) -> Outcome<OpenedContainer> {
    // ffmpeg may read an MP4 whose index segue cannot.
    let index = mp4::read_index(&mut input, &mut Extras::default()).unwrap_or(None);
    let request =
        DecodeRequest { stream: index.map_or(0, |index| index.audio_position), ..DecodeRequest::default() };
    let context = input.context().clone();
    start(input, format, request, &context)
}

/// For a stream with no container, which ffmpeg's `reader` reads.
pub(super) fn open_bare(
    input: Input,
    format: &str,
    reader: &'static str,
    context: &Arc<ReadContext>,
) -> Outcome<OpenedContainer> {
    start(input, format, DecodeRequest { reader: Some(reader), ..DecodeRequest::default() }, context)
}

fn start(
    input: Input,
    format: &str,
    request: DecodeRequest,
    context: &Arc<ReadContext>,
) -> Outcome<OpenedContainer> {
    let mut source = input.second_reader();
    let (process, (output, mut link), summary) =
        Process::start(input, request, context).map_err(|failure| explain(failure, format))?;
    if let Some(source) = &mut source {
        link.tags = tags::with_trailing_first(link.tags, source)?;
    }
    let codec = summary.codecs.get(request.stream).cloned();
    let is_exact =
        codec.as_ref().is_some_and(|codec| EXACTLY_TIMED.iter().any(|name| codec.starts_with(name)));
    let length = summary
        .seconds
        .map(|seconds| (seconds * f64::from(link.rate)) as u64)
        .filter(|frames| (1..1 << 46).contains(frames));
    let ffmpeg = FfmpegContainer {
        process,
        output,
        source,
        request,
        least_jump: if is_exact { LEAST_EXACT_JUMP } else { LEAST_ROUGH_JUMP },
        rate: link.rate.into(),
        cursor: 0,
        has_ended: false,
    };
    Ok((Box::new(ffmpeg), Link { length, name: codec, countable: false, ..link }))
}

/// Says why a source of this format did not start.
fn explain(failure: Failure, format: &str) -> Failure {
    let is_missing = failure.kind == Kind::Unsupported;
    match format {
        UNKNOWN if is_missing => {
            Failure::new(format!("{UNKNOWN}; ffmpeg, which knows more, is not installed"))
        }
        UNKNOWN if failure.message.contains(HUNG) => failure,
        UNKNOWN => Failure::new(UNKNOWN),
        _ if is_missing => {
            Failure::new(format!("{format} plays only through ffmpeg, which is not installed"))
        }
        _ => failure.about(format),
    }
}

impl Container for FfmpegContainer {
    fn next(&mut self) -> Outcome<Next> {
        match self.output.next()? {
            Next::Piece(mut piece) => {
                piece.at = Some(self.cursor);
                self.cursor += piece.frames.unwrap_or(0) as i64;
                Ok(Next::Piece(piece))
            }
            Next::End if !self.has_ended => {
                self.has_ended = true;
                let was_damaged = self.process.finish()?;
                Ok(if was_damaged { Next::Damage(DAMAGED) } else { Next::End })
            }
            other => Ok(other),
        }
    }

    /// It lands a second early, for a lossy codec to settle.
    fn jump(&mut self, frame: i64) -> Outcome<bool> {
        let start_second = frame / self.rate - 1;
        if start_second <= self.cursor / self.rate + self.least_jump {
            return Ok(false);
        }
        let Some(input) = self.source.as_ref().and_then(Input::second_reader) else { return Ok(false) };
        let context = input.context().clone();
        let (process, (output, _), _) =
            Process::start(input, DecodeRequest { start_second, ..self.request }, &context)?;
        self.process = process;
        self.output = output;
        self.cursor = start_second * self.rate;
        Ok(true)
    }
}
