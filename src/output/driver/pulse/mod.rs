//! PulseAudio's own protocol, which PipeWire speaks too. Unlike cpal, it can write over what it sent.

mod address;
mod config;
mod connection;
mod sinks;
mod stream;

pub use config::ClientConfig;

use std::ffi::CString;
use std::sync::Mutex;

use pulseaudio::protocol::{Command, DEFAULT_SINK, GetSinkInfo};

use super::{Driver, ahead, no_device, no_such_device};
use crate::base::{Outcome, limits, lock};
use crate::output::DeviceListing;
use crate::output::handle::StreamHandle;
use connection::Connection;
use sinks::SinkInfo;
use stream::Stream;

pub struct SoundServer {
    config: ClientConfig,
    application: String,
    /// Without one the server chooses, and so follows its default and what the user chose before.
    sink: Option<CString>,
    /// The connection that found it, which saves the first stream from making another.
    unused: Mutex<Option<Connection>>,
}

impl SoundServer {
    pub fn connect(config: &ClientConfig, application: &str) -> Outcome<Self> {
        let unused = Mutex::new(Some(Connection::open(config, application)?));
        Ok(Self { config: config.clone(), application: application.into(), sink: None, unused })
    }

    /// Picks a sink by its name or its description, and gives that sink's rate.
    pub fn choose(mut self, name: &str) -> Outcome<(Self, u32)> {
        let mut connection = self.connection()?;
        let sink = if name == "default" {
            self.default_sink(&mut connection)?
        } else {
            let is_named = |sink: &SinkInfo| sink.name == name || sink.description == name;
            let found = all_sinks(&mut connection)?.into_iter().find(is_named);
            found.ok_or_else(|| no_such_device("PulseAudio", name))?
        };
        if name != "default" || self.config.sink.is_some() {
            self.sink = CString::new(sink.name).ok();
        }
        self.unused = Mutex::new(Some(connection));
        Ok((self, sink.rate.clamp(*limits::RATES.start(), *limits::RATES.end())))
    }

    pub fn list(&self) -> Outcome<Vec<DeviceListing>> {
        let mut connection = self.connection()?;
        let default = self.default_sink(&mut connection).ok().map(|sink| sink.index);
        let listing = |sink: SinkInfo| DeviceListing {
            name: sink.name,
            description: sink.description,
            default: Some(sink.index) == default,
        };
        Ok(all_sinks(&mut connection)?.into_iter().map(listing).collect())
    }

    fn default_sink(&self, connection: &mut Connection) -> Outcome<SinkInfo> {
        let name = match &self.config.sink {
            Some(name) => CString::new(name.as_str()).ok(),
            None => Some(DEFAULT_SINK.into()),
        };
        let answer = connection.ask_for_bytes(&Command::GetSinkInfo(GetSinkInfo { index: None, name }));
        match (answer.ok().and_then(|answer| sinks::read(answer).pop()), &self.config.sink) {
            (Some(sink), _) => Ok(sink),
            (None, Some(name)) => Err(no_device(format!(
                "PULSE_SINK or client.conf names `{name}`, which the sound server does not have"
            ))),
            (None, None) => Err(no_device("there is no default output")),
        }
    }

    fn connection(&self) -> Outcome<Connection> {
        let unused = lock(&self.unused).take();
        match unused {
            Some(connection) if connection.is_alive() => Ok(connection),
            _ => Connection::open(&self.config, &self.application),
        }
    }
}

impl Driver for SoundServer {
    fn play(&self, handle: &StreamHandle) -> Outcome {
        ahead::play(Stream::open(self.connection()?, self.sink.clone(), handle)?, handle)
    }
}

fn all_sinks(connection: &mut Connection) -> Outcome<Vec<SinkInfo>> {
    Ok(sinks::read(connection.ask_for_bytes(&Command::GetSinkInfoList)?))
}

#[cfg(feature = "fuzzing")]
pub fn fuzz(bytes: &[u8]) {
    sinks::read(bytes);
}
