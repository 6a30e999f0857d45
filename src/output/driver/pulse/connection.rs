//! One socket to the server, on which each question waits for its answer.
//!
//! It uses only the `protocol` module of the `pulseaudio` crate. That crate's own client zeroes
//! 1 MiB before each read, and hangs up when a stopped process goes on.

use std::ffi::CString;
use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use pulseaudio::protocol::{
    self, AuthParams, AuthReply, Command, CommandReply, MAX_VERSION, Prop, Props, ProtocolError,
    SetClientNameReply, TagStructReader,
};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::net::sockopt::{Timeout, set_socket_timeout};

use super::ClientConfig;
use super::address::ServerAddress;
use crate::base::{Failure, Outcome, cause};
use crate::output::driver::{TIMEOUT, no_device};

pub(super) struct Connection {
    /// It is a Unix or a TCP socket.
    socket: BufReader<File>,
    version: u16,
    /// Counts the commands, which is how an answer names its question.
    sent: u32,
    message: Vec<u8>,
    /// The latency that the server last said it gave the sink, in microseconds.
    pub sink_latency: u64,
}

impl Connection {
    pub fn open(config: &ClientConfig, application: &str) -> Outcome<Self> {
        let mut refusal = no_device("no sound server is running");
        for address in &config.servers {
            match (address.connect(), address) {
                (Ok(socket), _) => return Self::log_in(socket, config.cookie(), application),
                (Err(error), ServerAddress::Network(host)) => {
                    refusal = no_device(format!("the sound server at {host}: {}", cause(&error)));
                }
                (Err(error), ServerAddress::Socket(_)) if error.kind() == ErrorKind::NotFound => {}
                (Err(error), ServerAddress::Socket(_)) => refusal = broken(error),
            }
        }
        Err(refusal)
    }

    fn log_in(socket: OwnedFd, cookie: Vec<u8>, application: &str) -> Outcome<Self> {
        // This is longer than the wait for a device to be found, so that a frozen server is reported as that.
        for direction in [Timeout::Recv, Timeout::Send] {
            set_socket_timeout(&socket, direction, Some(2 * TIMEOUT))
                .map_err(|error| broken(error.into()))?;
        }
        let socket = BufReader::new(File::from(socket));
        let mut connection =
            Self { socket, version: MAX_VERSION, sent: 0, message: Vec::new(), sink_latency: 0 };
        let login = AuthParams { version: MAX_VERSION, supports_shm: false, supports_memfd: false, cookie };
        connection.version = connection.ask::<AuthReply>(&Command::Auth(login))?.version.min(MAX_VERSION);
        let pid = std::process::id().to_string();
        let names = properties([
            (Prop::ApplicationName, application),
            (Prop::ApplicationProcessBinary, "segue"),
            (Prop::ApplicationProcessId, &pid),
            (Prop::ApplicationIconName, "audio-x-generic"),
        ]);
        connection.ask::<SetClientNameReply>(&Command::SetClientName(names))?;
        Ok(connection)
    }

    /// Only for one that has no stream, to which the server says nothing until it hangs up.
    pub fn is_alive(&self) -> bool {
        poll(&mut [PollFd::new(&self.socket.get_ref(), PollFlags::IN)], Some(&Timespec::default())) == Ok(0)
    }

    /// Sends a command whose answer does not matter.
    pub fn tell(&mut self, command: &Command) -> Outcome {
        self.sent = self.sent.wrapping_add(1) % u32::MAX;
        self.message.clear();
        protocol::write_command_message(&mut self.message, self.sent, command, self.version)
            .map_err(garbled)?;
        self.socket.get_mut().write_all(&self.message).map_err(broken)
    }

    pub fn ask<T: CommandReply>(&mut self, command: &Command) -> Outcome<T> {
        let version = self.version;
        let mut answer = self.ask_for_bytes(command)?;
        TagStructReader::new(&mut answer, version).read().map_err(garbled)
    }

    pub fn ask_for_bytes(&mut self, command: &Command) -> Outcome<&[u8]> {
        self.tell(command)?;
        loop {
            match self.receive()? {
                Some((number, Command::Reply, body)) if number == self.sent => {
                    return Ok(&self.message[body..]);
                }
                Some((number, Command::Error(error), _)) if number == self.sent => {
                    return Err(no_device(format!("the sound server refused ({error:?})")));
                }
                _ => {}
            }
        }
    }

    /// Sends samples to a stream, `offset` bytes past the end of what it has.
    pub fn send(&mut self, channel: u32, offset: i64, samples: &[f32]) -> Outcome {
        let length = size_of_val(samples);
        let flags = protocol::DescriptorFlags::empty();
        self.message.resize(protocol::DESCRIPTOR_SIZE + length, 0);
        if let Some((head, body)) = self.message.split_first_chunk_mut() {
            let descriptor =
                protocol::Descriptor { length: length as u32, channel, offset: offset as u64, flags };
            protocol::encode_descriptor(head, &descriptor);
            for (bytes, sample) in body.as_chunks_mut().0.iter_mut().zip(samples) {
                *bytes = sample.to_le_bytes();
            }
        }
        self.socket.get_mut().write_all(&self.message).map_err(broken)
    }

    /// Reads one message, and deals with news of the stream. Returns the message's number, its
    /// command and where the rest of it starts, unless the crate does not know the command.
    pub fn receive(&mut self) -> Outcome<Option<(u32, Command, usize)>> {
        let length = protocol::read_descriptor(&mut self.socket).map_err(garbled)?.length as usize;
        if length > protocol::MAX_MEMBLOCKQ_LENGTH {
            return Err(no_device("the sound server sent a message that is too long"));
        }
        self.message.resize(length, 0);
        self.socket.read_exact(&mut self.message).map_err(broken)?;
        let mut rest = &self.message[..];
        let Ok((number, command)) = Command::read_tag_prefixed(&mut rest, self.version) else {
            return Ok(None);
        };
        match &command {
            Command::PlaybackStreamKilled(_) => return Err(no_device("the sound server ended the stream")),
            Command::PlaybackStreamMoved(moved) => self.sink_latency = moved.configured_sink_latency,
            Command::PlaybackBufferAttrChanged(changed) => self.sink_latency = changed.sink_input_latency,
            _ => {}
        }
        Ok(Some((number, command, length - rest.len())))
    }

    /// Whether a message has been read from the socket already.
    pub fn has_more(&self) -> bool {
        !self.socket.buffer().is_empty()
    }
}

impl AsFd for Connection {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.get_ref().as_fd()
    }
}

pub(super) fn properties<const N: usize>(pairs: [(Prop, &str); N]) -> Props {
    let mut properties = Props::new();
    for (key, value) in pairs {
        properties.set(key, CString::new(value).unwrap_or_default());
    }
    properties
}

fn broken(error: io::Error) -> Failure {
    match error.kind() {
        ErrorKind::WouldBlock | ErrorKind::TimedOut => no_device("the sound server does not answer"),
        ErrorKind::UnexpectedEof => no_device("the sound server has hung up"),
        _ => no_device(format!("the sound server: {}", cause(&error))),
    }
}

fn garbled(error: ProtocolError) -> Failure {
    match error {
        ProtocolError::Io(error) => broken(error),
        other => no_device(format!("the sound server: {other}")),
    }
}
