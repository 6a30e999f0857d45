//! A stream with `--retry` or `--fallback`, as one source of frames through any number of connections.
//! It can go on giving frames while the stream is away, so that a script's clock runs on.
//!
//! Its frames are at the output's rate. They have ReplayGain applied already, because the stream and each
//! file of the fallback need their own.

use std::collections::VecDeque;
use std::f32::consts::FRAC_PI_2;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, select};

use super::fallback::Fallback;
use super::filler::PlayerLink;
use super::rounds::FallbackRounds;
use super::settings::SharedSettings;
use super::tuner::{BLOCKS_A_SECOND, ConnectionHandle, RAN_DRY, Reception, Tuning, tune};
use crate::audio::{DECLICK, Frame, Ramp, SILENCE, Time};
use crate::base::{Failure, Outcome, lock};
use crate::command::Event;
use crate::decode::{Facts, Tags};
use crate::player::decoder_thread::Timing;
use crate::player::music::Decoded;
use crate::source::Retries;
use crate::track::{Entry, FrameSource, Opened, Standby, Title};

const BLOCK: Duration = Duration::from_millis(1000 / BLOCKS_A_SECOND as u64);
/// How long a first connection is waited for before the fallback begins.
const FIRST_CONNECTION_TIMEOUT: Duration = Duration::from_millis(1200);
/// A stream is away once it has sent nothing for this long, and the ring is down to `LOW_RING`.
const STALL_TIMEOUT: Duration = Duration::from_millis(700);
const LOW_RING: Duration = Duration::from_millis(400);
/// A ring that is full holds at least this much.
const FULL_RING: Duration = Duration::from_secs(2);
/// A stream that is back takes over once it has sent this many blocks, and crosses over half of them.
const BLOCKS_TO_TAKE_OVER: usize = 2 * BLOCKS_A_SECOND as usize;
/// How long that crossfade waits for the fallback's frames.
const CROSSFADE_TIMEOUT: Duration = Duration::from_millis(500);

/// Whether a fallback or silence plays while the stream is away. Otherwise a gap is an underrun.
pub(super) fn fills_gaps(standby: &Standby) -> bool {
    standby.retries == Retries::Forever || standby.fallback.is_some()
}

pub(super) enum Tuned {
    Station(Box<Station>),
    /// The address turned out to be that of a file or a playlist.
    NoStream(Opened),
    Abandoned,
}

enum StationState {
    OnAir,
    /// The stream has been lost for this reason, and the player has yet to be told.
    Lost(Failure),
    Away,
    /// The tuner has given up, and the caller has yet to be told.
    Failed(Failure),
    Ended,
}

pub(super) struct Station {
    link: PlayerLink,
    path: String,
    settings: SharedSettings,
    facts: Facts,
    state: StationState,
    fills_gaps: bool,
    fallback: Option<Fallback>,
    /// Fades the fallback in when it takes over.
    fallback_fade: Ramp,

    reception: Receiver<Reception>,
    connection: Option<ConnectionHandle>,
    /// The stream's blocks that have not been given out. On air the last is kept back, to fade out on.
    received: VecDeque<Vec<Frame>>,
    /// When the stream's last block came, not counting any wait for room in the ring.
    last_sound: Instant,
    /// The tags that the present connection began with, which decide the stream's gain.
    stream_tags: Tags,
    /// `None` until the connection's first block, which starts at its gain with no ramp.
    stream_gain: Option<Ramp>,
    stream_title: Option<Tags>,
    /// The frame from which the title applies, until the player has been told of it.
    title_due: Option<u64>,

    /// The frames that were given out last.
    block: Vec<Frame>,
    /// The frame that follows them.
    position: u64,
    /// Frames before this are dropped.
    first_wanted: u64,
    /// About when the frames that have been given out will have been played.
    runs_out: Instant,
}

impl Station {
    /// Starts the tuner, and waits until it is clear what plays first. A dry run does not connect.
    pub fn tune(
        link: &PlayerLink,
        entry: &Arc<Entry>,
        standby: &Standby,
        settings: SharedSettings,
        seed: u64,
    ) -> Outcome<Tuned> {
        let mut station = Box::new(Self::unconnected(link, entry, standby, settings));
        if link.pacing.timing == Timing::Dry {
            return Ok(Tuned::Station(station));
        }
        let Tuning { reception, no_stream } =
            tune(entry.clone(), standby, link.pacing.rate, link.context.clone())?;
        station.state = loop {
            let first = select! {
                recv(no_stream) -> found => match found {
                    Ok(opened) => return Ok(Tuned::NoStream(opened)),
                    Err(_) => reception.recv_timeout(BLOCK),
                },
                recv(reception) -> first => first.map_err(Into::into),
                default(FIRST_CONNECTION_TIMEOUT) => Err(RecvTimeoutError::Timeout),
            };
            match first {
                Ok(Reception::Connected { facts, connection }) => {
                    station.connection = connection;
                    station.describe_as(*facts);
                    break StationState::OnAir;
                }
                Ok(Reception::GaveUp(failure)) => return Err(failure),
                Ok(Reception::Lost(failure)) if station.fills_gaps => break StationState::Lost(failure),
                Err(RecvTimeoutError::Timeout) if station.fills_gaps => {
                    break StationState::Lost(Failure::new("it does not answer"));
                }
                Err(RecvTimeoutError::Disconnected) => return Ok(Tuned::Abandoned),
                _ if link.context.is_abandoned() => return Ok(Tuned::Abandoned),
                _ => {}
            }
        };
        station.reception = reception;
        station.last_sound = Instant::now();
        if let Some(source) = &standby.fallback {
            let rounds = FallbackRounds::new(source.clone(), standby.sort, entry.options.reading, seed);
            station.fallback = Some(Fallback::new(link, rounds));
        }
        Ok(Tuned::Station(station))
    }

    fn unconnected(link: &PlayerLink, entry: &Entry, standby: &Standby, settings: SharedSettings) -> Self {
        let facts = Facts {
            codec: String::new(),
            rate: link.pacing.rate,
            channels: 2,
            length: None,
            estimated: false,
            live: true,
            tags: Tags::default(),
            stamp: None,
        };
        Self {
            link: link.clone(),
            path: entry.location.address(),
            settings,
            facts,
            state: StationState::Ended,
            fills_gaps: fills_gaps(standby),
            fallback: None,
            fallback_fade: Ramp::steady(1.0),
            reception: crossbeam_channel::never(),
            connection: None,
            received: VecDeque::new(),
            last_sound: Instant::now(),
            stream_tags: Tags::default(),
            stream_gain: None,
            stream_title: None,
            title_due: None,
            block: Vec::new(),
            position: 0,
            first_wanted: 0,
            runs_out: Instant::now(),
        }
    }

    /// Takes on the facts of the first connection. Its loudness is left out, or the mixer would apply it
    /// a second time, and to the fallback too.
    fn describe_as(&mut self, stream: Facts) {
        self.facts.codec = stream.codec;
        self.facts.channels = stream.channels;
        self.facts.tags = stream.tags.clone();
        self.facts.tags.forget_loudness();
        self.stream_tags = stream.tags;
    }

    /// Takes in one thing from the tuner, if it comes within a block's time. Returns the state that it
    /// leads to, if the connection is over.
    fn receive(&mut self) -> Option<StationState> {
        match self.reception.recv_timeout(BLOCK) {
            Ok(Reception::Connected { facts, connection }) => {
                self.connection = connection;
                self.stream_tags = facts.tags;
                self.stream_gain = None;
            }
            Ok(Reception::Sound(mut block)) => {
                self.apply_stream_gain(&mut block);
                self.received.push_back(block);
                self.last_sound = Instant::now();
            }
            Ok(Reception::Title(tags)) => {
                self.stream_title = Some(*tags);
                self.title_due.get_or_insert(self.position);
            }
            Ok(Reception::Lost(failure)) => return Some(StationState::Lost(failure)),
            Ok(Reception::GaveUp(failure)) => return Some(StationState::Failed(failure)),
            Err(RecvTimeoutError::Disconnected) => return Some(StationState::Ended),
            Err(RecvTimeoutError::Timeout) => {}
        }
        None
    }

    fn apply_stream_gain(&mut self, block: &mut [Frame]) {
        let wanted = lock(&self.settings).replay_gain(&self.stream_tags, None);
        let gain = self.stream_gain.get_or_insert(Ramp::steady(wanted));
        if gain.target() != wanted {
            gain.glide(wanted, DECLICK.frames(self.facts.rate));
        }
        gain.apply(block);
    }

    /// Does the next thing that its state asks for, and returns the frames that this gave, if any.
    fn step(&mut self) -> Outcome<Vec<Frame>> {
        match &self.state {
            StationState::OnAir => Ok(self.step_on_air()),
            StationState::Lost(failure) => {
                self.go_away(failure.message.clone());
                Ok(Vec::new())
            }
            StationState::Away => Ok(self.step_away()),
            StationState::Failed(failure) => Err(failure.clone()),
            StationState::Ended => Ok(Vec::new()),
        }
    }

    fn step_on_air(&mut self) -> Vec<Frame> {
        if self.received.len() > 1 {
            return self.received.pop_front().unwrap_or_default();
        }
        self.state = match self.receive() {
            Some(state) => state,
            None if self.has_run_dry() => {
                // Left alone, a connection that hangs would take 10 s to time out.
                if let Some(connection) = self.connection.take() {
                    connection.hang_up();
                }
                StationState::Lost(Failure::new(RAN_DRY))
            }
            None => return Vec::new(),
        };
        let mut rest: Vec<Frame> = self.received.drain(..).flatten().collect();
        Ramp::between(1.0, 0.0, rest.len() as u64).apply(&mut rest);
        rest
    }

    fn has_run_dry(&self) -> bool {
        self.fills_gaps
            && self.last_sound.elapsed() > STALL_TIMEOUT
            && Instant::now() + LOW_RING > self.runs_out
    }

    fn go_away(&mut self, error: String) {
        self.link.send(Decoded::Event(Event::StreamLost { path: self.path.clone(), error }));
        self.state = StationState::Away;
        let fade = self.block_size() as u64;
        if let Some(fallback) = &mut self.fallback {
            fallback.take_over();
            // Its first file starts as it would in the queue. Later it goes on from the middle of one.
            self.fallback_fade = Ramp::between(0.0, 1.0, if fallback.has_begun() { fade } else { 0 });
        }
    }

    fn step_away(&mut self) -> Vec<Frame> {
        let needed = if self.fills_gaps { BLOCKS_TO_TAKE_OVER } else { 1 };
        if self.received.len() >= needed {
            return self.come_back();
        }
        // Where nothing else keeps time, a short gap would be filled with hours.
        let is_due = self.link.pacing.timing.is_real_time() || Instant::now() >= self.runs_out;
        if self.fills_gaps && is_due && self.reception.is_empty() {
            return self.cover(self.block_size(), BLOCK);
        }
        match self.receive() {
            Some(StationState::Lost(_)) => self.received.clear(),
            Some(StationState::Ended) => {
                // A file that is shorter than a takeover needs is still heard.
                return self.go_on_air();
            }
            Some(state) => self.state = state,
            None => {}
        }
        Vec::new()
    }

    fn come_back(&mut self) -> Vec<Frame> {
        let frames = self.go_on_air();
        self.link.send(Decoded::Event(Event::StreamBack { path: self.path.clone() }));
        frames
    }

    /// Returns the frames of the crossfade, after which the stream's own title holds again.
    fn go_on_air(&mut self) -> Vec<Frame> {
        let frames = self.cross_to_stream();
        self.state = StationState::OnAir;
        self.stream_title.get_or_insert_with(|| self.facts.tags.clone());
        self.title_due = Some(self.position + frames.len() as u64);
        frames
    }

    /// Crosses from the fallback to the stream, over the first half of what that has sent.
    fn cross_to_stream(&mut self) -> Vec<Frame> {
        let blocks = self.received.len().div_ceil(2);
        let mut incoming: Vec<Frame> = self.received.drain(..blocks).flatten().collect();
        let mut outgoing = self.cover(incoming.len(), CROSSFADE_TIMEOUT);
        outgoing.resize(incoming.len(), SILENCE);
        let length = incoming.len() as f32;
        for (index, (new, old)) in incoming.iter_mut().zip(outgoing).enumerate() {
            let (rise, fall) = (index as f32 / length * FRAC_PI_2).sin_cos();
            *new = [0, 1].map(|side| new[side] * rise + old[side] * fall);
        }
        incoming
    }

    /// Up to `count` frames of the fallback, or of silence if there is none.
    fn cover(&mut self, count: usize, timeout: Duration) -> Vec<Frame> {
        let Some(fallback) = &mut self.fallback else { return vec![SILENCE; count] };
        let settings = *lock(&self.settings);
        fallback.follow(settings);
        let mut frames = fallback.next(count, timeout);
        self.fallback_fade.apply(&mut frames);
        frames
    }

    fn block_size(&self) -> usize {
        (self.facts.rate / BLOCKS_A_SECOND) as usize
    }

    /// Notes that the last block is in the ring. Writing it may have taken a wait for room.
    fn note_block_written(&mut self) {
        let now = Instant::now();
        let length = Time::Frames(self.block.len() as u64).duration(self.facts.rate);
        self.runs_out = (self.runs_out.max(now) + length).min(now + FULL_RING);
        self.last_sound = now;
    }
}

impl FrameSource for Station {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn next(&mut self) -> Outcome<Option<(u64, &[Frame])>> {
        self.note_block_written();
        while !matches!(self.state, StationState::Ended) && !self.link.context.is_abandoned() {
            self.block = self.step()?;
            let first = self.position.max(self.first_wanted);
            let unwanted = (first - self.position).min(self.block.len() as u64);
            self.position += self.block.len() as u64;
            self.block.drain(..unwanted as usize);
            if !self.block.is_empty() {
                return Ok(Some((first, &self.block)));
            }
        }
        Ok(None)
    }

    fn seek(&mut self, frame: u64) -> Outcome {
        if frame < self.position {
            return Err(Failure::new("a stream can be played only once"));
        }
        self.first_wanted = frame;
        Ok(())
    }

    fn can_seek(&self) -> bool {
        false
    }

    fn never_ends(&self) -> bool {
        self.fills_gaps
    }

    fn take_new_title(&mut self) -> Option<Title> {
        if matches!(self.state, StationState::Away) {
            self.fallback.as_mut()?.take_new_title()
        } else if self.title_due.take_if(|due| *due < self.position).is_some() {
            self.stream_title.clone().map(Title::from)
        } else {
            None
        }
    }
}
