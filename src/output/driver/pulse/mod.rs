//! PulseAudio's own protocol, which PipeWire speaks too. Unlike cpal, it can write over what it sent.

mod connection;
mod stream;

use std::ffi::{CStr, CString};
use std::sync::Mutex;

use pulseaudio::protocol::{Command, DEFAULT_SINK, GetSinkInfo, SinkInfo, SinkInfoList};

use super::{Driver, ahead, no_device, no_such_device};
use crate::base::{Outcome, limits, lock};
use crate::output::DeviceListing;
use crate::output::feed::Feed;
use connection::Connection;
use stream::Stream;

pub struct SoundServer {
    application: String,
    /// Without one the server chooses, and so follows its default and what the user chose before.
    sink: Option<CString>,
    /// The connection that found it, which saves the first stream from making another.
    unused: Mutex<Option<Connection>>,
}

impl SoundServer {
    pub fn connect(application: &str) -> Outcome<Self> {
        let unused = Mutex::new(Some(Connection::open(application)?));
        Ok(Self { application: application.into(), sink: None, unused })
    }

    /// Picks a sink by its name or its description, and gives that sink's rate.
    pub fn choose(mut self, name: &str) -> Outcome<(Self, u32)> {
        let mut connection = self.connection()?;
        let sink = if name == "default" {
            default_sink(&mut connection).ok_or_else(|| no_device("there is no default output"))?
        } else {
            let is_named =
                |sink: &SinkInfo| [text(&sink.name), description(sink)].iter().any(|it| it == name);
            let sinks: SinkInfoList = connection.ask(&Command::GetSinkInfoList)?;
            let sink = sinks.into_iter().find(is_named).ok_or_else(|| no_such_device("PulseAudio", name))?;
            self.sink = Some(sink.name.clone());
            sink
        };
        self.unused = Mutex::new(Some(connection));
        Ok((self, sink.sample_spec.sample_rate.clamp(*limits::RATES.start(), *limits::RATES.end())))
    }

    pub fn list(&self) -> Outcome<Vec<DeviceListing>> {
        let mut connection = self.connection()?;
        let default = default_sink(&mut connection).map(|sink| sink.index);
        let listing = |sink: SinkInfo| DeviceListing {
            name: text(&sink.name),
            description: description(&sink),
            default: Some(sink.index) == default,
        };
        Ok(connection.ask::<SinkInfoList>(&Command::GetSinkInfoList)?.into_iter().map(listing).collect())
    }

    fn connection(&self) -> Outcome<Connection> {
        let unused = lock(&self.unused).take();
        unused.filter(Connection::is_alive).map_or_else(|| Connection::open(&self.application), Ok)
    }
}

impl Driver for SoundServer {
    fn play(&self, feed: &Feed) -> Outcome {
        ahead::play(Stream::open(self.connection()?, self.sink.clone(), feed)?, feed)
    }
}

fn default_sink(connection: &mut Connection) -> Option<SinkInfo> {
    connection.ask(&Command::GetSinkInfo(GetSinkInfo { index: None, name: Some(DEFAULT_SINK.into()) })).ok()
}

fn text(text: &CStr) -> String {
    text.to_string_lossy().into()
}

fn description(sink: &SinkInfo) -> String {
    text(sink.description.as_ref().unwrap_or(&sink.name))
}
