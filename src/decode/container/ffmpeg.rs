//! What segue does not decode itself, through an installed `ffmpeg`.
//!
//! It gets the source as its standard input, never a name, and may use only readers that open
//! nothing else. It writes floats in Matroska, which carries the tags too.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStderr, ChildStdin, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use crossbeam_channel::Sender;

use super::{Container, DAMAGED, Link, Next, Opened, UNKNOWN, matroska};
use crate::base::{Failure, Kind, Outcome, cause, lock, spawn};
use crate::decode::tags;
use crate::source::Input;

const READERS: &str = "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,dtshd,eac3,flac,flv,iff,libopenmpt,loas,matroska,mlp,\
                       mov,mp3,mpc,mpc8,mpeg,mpegts,ogg,oma,rm,shn,tak,truehd,tta,voc,w64,wav,wv,xwma";
/// The codecs in which ffmpeg seeks to the frame. In others it can be a tenth of a second off.
const EXACTLY_TIMED: [&str; 6] = ["ape", "dsd", "pcm", "tak", "tta", "wavpack"];
/// In seconds. A nearer place is reached by decoding up to it.
const LEAST_EXACT_JUMP: i64 = 20;
const LEAST_ROUGH_JUMP: i64 = 600;

/// What ffmpeg says of its input before it writes anything.
#[derive(Default)]
struct Summary {
    seconds: Option<f64>,
    codec: Option<String>,
}

/// The first error of ffmpeg, and that of the source which is being copied to it.
#[derive(Default)]
struct Trouble {
    decoding: Option<String>,
    reading: Option<String>,
}

struct Process {
    child: Child,
    trouble: Arc<Mutex<Trouble>>,
    listener: Option<JoinHandle<()>>,
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Process {
    /// For when its output has ended. Gives any damage that it went past.
    fn verdict(&mut self) -> Outcome<Option<String>> {
        let status = self.child.wait()?;
        self.listener.take().map(JoinHandle::join);
        match std::mem::take(&mut *lock(&self.trouble)) {
            Trouble { reading: Some(cause), .. } => Err(Failure::new(cause)),
            Trouble { decoding, .. } if status.success() => Ok(decoding),
            Trouble { decoding, .. } => {
                Err(Failure::new(format!("ffmpeg failed: {}", decoding.unwrap_or(status.to_string()))))
            }
        }
    }
}

struct Ffmpeg {
    process: Process,
    output: Box<dyn Container>,
    /// For a jump.
    source: Option<Input>,
    least_jump: i64,
    rate: i64,
    cursor: i64,
    has_ended: bool,
}

/// `format` names what the source is, or is [`UNKNOWN`].
pub(super) fn open(input: Input, format: &str) -> Outcome<Opened> {
    let blame = |failure: Failure| match (format, failure.kind) {
        (UNKNOWN, Kind::Unsupported) => {
            Failure::new(format!("{UNKNOWN}; ffmpeg, which knows more, is not installed"))
        }
        (UNKNOWN, _) => Failure::new(UNKNOWN),
        (_, Kind::Unsupported) => {
            Failure::new(format!("{format} plays only through ffmpeg, which is not installed"))
        }
        _ => failure.about(format),
    };
    let mut source = input.twin();
    let (process, (output, mut link), Summary { seconds, codec }) = start(input, 0).map_err(blame)?;
    if let Some(source) = &mut source {
        link.tags = tags::with_trailing_first(link.tags, source)?;
    }
    let is_exact =
        codec.as_ref().is_some_and(|codec| EXACTLY_TIMED.iter().any(|name| codec.starts_with(name)));
    let least_jump = if is_exact { LEAST_EXACT_JUMP } else { LEAST_ROUGH_JUMP };
    let length = seconds
        .map(|seconds| (seconds * f64::from(link.rate)) as u64)
        .filter(|frames| (1..1 << 46).contains(frames));
    let ffmpeg =
        Ffmpeg { process, output, source, least_jump, rate: link.rate.into(), cursor: 0, has_ended: false };
    Ok((Box::new(ffmpeg), Link { length, name: codec, countable: false, ..link }))
}

fn start(input: Input, second: i64) -> Outcome<(Process, Opened, Summary)> {
    let (source, protocols, stdin) = match (input.file(), input.length()) {
        (Some(file), _) => ("file:/dev/stdin", "file", file.try_clone()?.into()),
        // Some formats cannot be read in order.
        (None, Some(_)) => ("cache:pipe:0", "cache,pipe", Stdio::piped()),
        (None, None) => ("pipe:0", "pipe", Stdio::piped()),
    };
    let mut command = Command::new("ffmpeg");
    command.args(["-nostdin", "-nostats", "-hide_banner", "-loglevel", "level+info"]);
    command.args(["-protocol_whitelist", protocols, "-format_whitelist", READERS]);
    command.args(protocols.starts_with("cache").then_some(["-read_ahead_limit", "-1"]).iter().flatten());
    command.args((second > 0).then(|| ["-ss".into(), second.to_string()]).iter().flatten());
    command.args([
        "-i",
        source,
        "-map",
        "0:a:0",
        "-map_chapters",
        "-1",
        "-c:a",
        "pcm_f32le",
        "-f",
        "matroska",
        "pipe:1",
    ]);
    // In a group of its own it does not get the terminal's Ctrl-C, so the music can fade.
    command.env_remove("FFREPORT").env("AV_LOG_FORCE_NOCOLOR", "1").process_group(0);
    let child = command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let child = child.map_err(|error| match error.kind() {
        ErrorKind::NotFound => Failure::unsupported("ffmpeg is not installed"),
        _ => Failure::io("cannot run ffmpeg", &error),
    })?;
    let mut process = Process { child, trouble: Arc::default(), listener: None };
    let (output, log) = process
        .child
        .stdout
        .take()
        .zip(process.child.stderr.take())
        .ok_or(Failure::new("cannot run ffmpeg"))?;
    let (mut output, (sender, summary)) =
        (Input::from_program(output, input.watch()), crossbeam_channel::bounded(1));
    let trouble = process.trouble.clone();
    process.listener = Some(spawn("ffmpeg log", move || listen(log, sender, &trouble))?);
    if let Some(stdin) = process.child.stdin.take() {
        let trouble = process.trouble.clone();
        spawn("ffmpeg input", move || feed(input, stdin, &trouble))?;
    }
    if output.peek(1)?.is_empty() {
        return Err(process.verdict().err().unwrap_or(Failure::new("ffmpeg found no audio in it")));
    }
    Ok((process, matroska::open(output)?, summary.recv().unwrap_or_default()))
}

fn feed(mut input: Input, mut stdin: ChildStdin, trouble: &Mutex<Trouble>) {
    let is_wavpack = input.peek(4).is_ok_and(|head| head == b"wvpk");
    let mut buffer = [0; 8192];
    loop {
        // On a pipe, ffmpeg takes the tag after WavPack's blocks for damage.
        let room = match input.peek(if is_wavpack { 16 } else { 0 }) {
            Ok([b'w', b'v', b'p', b'k', a, b, c, d, ..]) => {
                8 + u64::from(u32::from_le_bytes([*a, *b, *c, *d]))
            }
            Ok([b'A', b'P', b'E', b'T', b'A', b'G', ..] | [b'T', b'A', b'G', ..]) => return,
            _ => u64::MAX,
        };
        let mut block = (&mut input).take(room);
        while block.limit() > 0 {
            match block.read(&mut buffer) {
                Ok(count @ 1..) if stdin.write_all(&buffer[..count]).is_ok() => {}
                outcome => return lock(trouble).reading = outcome.err().as_ref().map(cause),
            }
        }
    }
}

/// Lines look like `[wv @ 0x55] [error] text` and `[info]   Duration: 00:03:20.50, …`.
fn listen(log: ChildStderr, sender: Sender<Summary>, trouble: &Mutex<Trouble>) {
    let mut summary = Some(Summary::default());
    for line in BufReader::new(log).split(b'\n').map_while(io::Result::ok) {
        let line = String::from_utf8_lossy(&line);
        if let Some(info) = line.strip_prefix("[info] ") {
            let word_after = |mark| info.split_once(mark)?.1.split([' ', ',']).next();
            match &mut summary {
                Some(summary) if info.starts_with("  Duration: ") => {
                    let parts = word_after("Duration: ").unwrap_or_default().split(':');
                    summary.seconds =
                        parts.map(str::parse::<f64>).try_fold(0.0, |sum, part| Some(60.0 * sum + part.ok()?));
                }
                Some(summary) if info.trim_start().starts_with("Stream #0") && summary.codec.is_none() => {
                    summary.codec = word_after("Audio: ").map(str::to_owned);
                }
                _ => {
                    _ = summary
                        .take_if(|_| info.starts_with("Stream mapping"))
                        .map(|summary| sender.send(summary))
                }
            }
        } else if line.starts_with("[cache @") {
            // It has looked for the end of a pipe, and does without.
        } else if let Some((_, error)) = line.split_once("[error] ").or(line.split_once("[fatal] ")) {
            let error = error.rsplit(": ").next().unwrap_or(error).trim();
            lock(trouble).decoding.get_or_insert(error.into());
        }
    }
}

impl Container for Ffmpeg {
    fn next(&mut self) -> Outcome<Next> {
        match self.output.next()? {
            Next::Piece(mut piece) => {
                piece.at = Some(self.cursor);
                self.cursor += piece.frames.unwrap_or(0) as i64;
                Ok(Next::Piece(piece))
            }
            Next::End if !std::mem::replace(&mut self.has_ended, true) => {
                Ok(self.process.verdict()?.map_or(Next::End, |_| Next::Damage(DAMAGED)))
            }
            other => Ok(other),
        }
    }

    /// It lands a second early, for a lossy codec to settle.
    fn jump(&mut self, frame: i64) -> Outcome<bool> {
        let second = frame / self.rate - 1;
        let source = self.source.as_ref().filter(|_| second > self.cursor / self.rate + self.least_jump);
        let Some(input) = source.and_then(Input::twin) else { return Ok(false) };
        (self.process, (self.output, _), _) = start(input, second)?;
        self.cursor = second * self.rate;
        Ok(true)
    }
}
