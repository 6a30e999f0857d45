//! One socket to the server, on which each question waits for its answer.
//!
//! It uses only the `protocol` module of the `pulseaudio` crate. That crate's own client zeroes
//! 1 MiB before each read, and hangs up when a stopped process goes on.

use std::ffi::CString;
use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;

use pulseaudio::protocol::{
    self, AuthParams, AuthReply, Command, CommandReply, MAX_VERSION, Prop, Props, ProtocolError,
    SetClientNameReply, TagStructReader,
};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::base::{Failure, Outcome, cause};
use crate::output::driver::{TIMEOUT, no_device};

pub(super) struct Connection {
    socket: BufReader<UnixStream>,
    version: u16,
    /// Counts the commands, which is how an answer names its question.
    sent: u32,
    message: Vec<u8>,
    /// The latency that the server last said it gave the sink, in microseconds.
    pub sink_latency: u64,
}

impl Connection {
    pub fn open(application: &str) -> Outcome<Self> {
        let path =
            pulseaudio::socket_path_from_env().ok_or_else(|| no_device("no sound server is running"))?;
        let socket = UnixStream::connect(path).map_err(broken)?;
        // Longer than the wait for a device to be found, so that a frozen server is reported as that.
        let timeout = Some(2 * TIMEOUT);
        socket.set_read_timeout(timeout).and_then(|()| socket.set_write_timeout(timeout)).map_err(broken)?;
        let socket = BufReader::new(socket);
        let mut connection =
            Self { socket, version: MAX_VERSION, sent: 0, message: Vec::new(), sink_latency: 0 };

        let cookie = pulseaudio::cookie_path_from_env().and_then(|path| std::fs::read(path).ok());
        let cookie = cookie.unwrap_or_else(|| vec![0; 256]);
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
        self.tell(command)?;
        loop {
            match self.receive()? {
                Some((number, Command::Reply, body)) if number == self.sent => {
                    let mut body = &self.message[body..];
                    return TagStructReader::new(&mut body, self.version).read().map_err(garbled);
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
        let (length, flags) = (size_of_val(samples), protocol::DescriptorFlags::empty());
        self.message.resize(protocol::DESCRIPTOR_SIZE + length, 0);
        if let Some((head, body)) = self.message.split_first_chunk_mut() {
            let descriptor =
                protocol::Descriptor { length: length as u32, channel, offset: offset as u64, flags };
            protocol::encode_descriptor(head, &descriptor);
            body.as_chunks_mut()
                .0
                .iter_mut()
                .zip(samples)
                .for_each(|(bytes, sample)| *bytes = sample.to_le_bytes());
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
    pairs.into_iter().for_each(|(key, value)| properties.set(key, CString::new(value).unwrap_or_default()));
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
