//! A playback stream with a long buffer in the server, on a sink with a short one.

use std::ffi::CString;
use std::os::fd::AsFd;
use std::time::{Duration, Instant, SystemTime};

use pulseaudio::protocol::props::PropsUpdateMode;
use pulseaudio::protocol::stream::BufferAttr;
use pulseaudio::protocol::{
    ChannelMap, Command, CreatePlaybackStreamReply, LatencyParams, PlaybackLatency, PlaybackStreamParams,
    Prop, SampleFormat, SampleSpec, UpdatePropsParams,
};

use super::connection::{Connection, properties};
use crate::audio::{Frame, Time};
use crate::base::Outcome;
use crate::output::driver::ahead::{Buffer, SinkProgress};
use crate::output::handle::StreamHandle;

const FRAME_BYTES: u64 = size_of::<Frame>() as u64;
/// The server's requests for more are not heeded, so it is told to make them seldom.
const LEAST_REQUEST: Time = Time::millis(500);

pub(super) struct Stream {
    connection: Connection,
    channel: u32,
    rate: u32,
    title: String,
    end: u64,
    capacity: u64,
}

impl Stream {
    /// It names no volume and no `media.role`, so that the server brings back what the user chose
    /// for this application, and for no other.
    pub fn open(mut connection: Connection, sink: Option<CString>, handle: &StreamHandle) -> Outcome<Self> {
        let rate = handle.rate();
        let title = handle.title();
        let bytes = |frames| (frames * FRAME_BYTES) as u32;
        // Both servers give the sink the latency that is left of the target after two requests.
        let request = LEAST_REQUEST.frames(rate).min(48_000);
        let buffer_attr = BufferAttr {
            target_length: bytes(2 * request + handle.latency),
            minimum_request_length: bytes(request),
            // With none at all, a stream that ran dry would skip what it had missed.
            pre_buffering: bytes(1),
            ..BufferAttr::default()
        };
        let mut props = properties([(Prop::MediaName, &title)]);
        if handle.insists_on_rate {
            // Without this, PipeWire switches only while it is idle, and only among its allowed rates.
            props.set_bytes(c"node.force-rate", format!("{rate}\0"));
        }
        let made: CreatePlaybackStreamReply =
            connection.ask(&Command::CreatePlaybackStream(PlaybackStreamParams {
                sample_spec: SampleSpec { format: SampleFormat::Float32Le, channels: 2, sample_rate: rate },
                channel_map: ChannelMap::stereo(),
                sink_name: sink,
                buffer_attr,
                props,
                ..PlaybackStreamParams::default()
            }))?;
        connection.sink_latency = made.stream_latency;
        let capacity = u64::from(made.buffer_attr.max_length) / FRAME_BYTES;
        Ok(Self { connection, channel: made.channel, rate, title, end: 0, capacity })
    }

    fn frames(&self, micros: u64) -> u64 {
        Time::from(Duration::from_micros(micros)).frames(self.rate)
    }

    fn show_title(&mut self, title: String) -> Outcome {
        if title == self.title {
            return Ok(());
        }
        let props = properties([(Prop::MediaName, &title)]);
        self.title = title;
        let update = UpdatePropsParams { index: self.channel, mode: PropsUpdateMode::Replace, props };
        self.connection.tell(&Command::UpdatePlaybackStreamProplist(update))
    }
}

impl Buffer for Stream {
    fn progress(&mut self) -> Outcome<SinkProgress> {
        let question = LatencyParams { channel: self.channel, now: SystemTime::UNIX_EPOCH };
        let timing: PlaybackLatency = self.connection.ask(&Command::GetPlaybackLatency(question))?;
        Ok(SinkProgress {
            taken: timing.read_offset.max(0) as u64 / FRAME_BYTES,
            unheard: self.frames(timing.sink_usec),
            burst: self.frames(self.connection.sink_latency),
            capacity: self.capacity,
        })
    }

    fn write(&mut self, at: u64, frames: &[Frame]) -> Outcome {
        let offset = (at as i64 - self.end as i64) * FRAME_BYTES as i64;
        self.end = at + frames.len() as u64;
        self.connection.send(self.channel, offset, frames.as_flattened())
    }

    fn wait(&mut self, handle: &StreamHandle, timeout: Duration) -> Outcome {
        self.show_title(handle.title())?;
        let deadline = Instant::now() + timeout;
        let left = || Some(deadline.saturating_duration_since(Instant::now()));
        while self.connection.has_more() || handle.sleep(Some(self.connection.as_fd()), left()) {
            self.connection.receive()?;
        }
        Ok(())
    }
}
