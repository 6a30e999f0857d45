//! The sockets that clients connect to, and who may connect.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, Write};
use std::net::{TcpListener, ToSocketAddrs};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use rustix::net::sockopt::{self, Timeout};

use super::hub::Hub;
use super::idle::Mailbox;
use super::session::{self, WRITE_TIMEOUT};
use super::wire::Code;
use crate::base::{Exit, Failure, Outcome, sockets, spawn};
use crate::player::Remote;

/// The local socket and TCP each have this limit, so that remote clients cannot keep local ones out.
const MAX_CLIENTS: usize = 100;
/// `accept` fails at once while the process has no file descriptor left, so it is tried again slowly.
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(100);
/// This is long enough that a restart of the program that has the port seldom loses it.
const BIND_RETRY_DELAY: Duration = Duration::from_secs(2);

#[derive(Clone, Debug)]
pub struct TcpAddress {
    host: String,
    port: u16,
}

impl FromStr for TcpAddress {
    type Err = &'static str;

    /// A bare port is on loopback.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (host, port) = text.rsplit_once(':').unwrap_or(("127.0.0.1", text));
        let host = host.trim_start_matches('[').trim_end_matches(']');
        match port.parse() {
            Ok(port) if port != 0 && !host.is_empty() => Ok(Self { host: host.into(), port }),
            _ => Err("expected HOST:PORT, as in 127.0.0.1:6600"),
        }
    }
}

impl Display for TcpAddress {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.host, self.port)
    }
}

pub struct Door {
    tcp: Vec<TcpListener>,
    /// An address that could not be taken yet, and why.
    unbound: Option<(TcpAddress, Failure)>,
    password: Option<String>,
}

impl Door {
    /// Takes the port, if there is to be one, so that a wrong address is refused before the player starts.
    /// One that is in use, or whose network is not up yet, must not keep the music from playing.
    pub fn bind(address: Option<&TcpAddress>, password: Option<String>) -> Outcome<Self> {
        let mut door = Self { tcp: Vec::new(), unbound: None, password };
        if let Some(address) = address {
            match bind_tcp(address, door.password.is_some()) {
                Ok(listeners) => door.tcp = listeners,
                Err(failure) if failure.exit == Exit::Usage => return Err(failure),
                Err(failure) => door.unbound = Some((address.clone(), failure)),
            }
        }
        Ok(door)
    }

    /// Why TCP is not open yet, if it was asked for.
    pub fn problem(&self) -> Option<Failure> {
        let (_, failure) = self.unbound.as_ref()?;
        Some(Failure::new(format!("{failure}; the player runs without it, and keeps trying")))
    }

    pub fn open(self, socket: &Path, player: Remote) -> Outcome {
        let local = UnixListener::bind(socket)
            .map_err(|error| Failure::io(format!("cannot listen on {}", socket.display()), &error))?;
        let has_password = self.password.is_some();
        let hub = Arc::new(Hub::new(player, self.password));
        listen_on_tcp(&hub, self.tcp)?;
        if let Some((address, _)) = self.unbound {
            let hub = hub.clone();
            spawn("mpd-port", move || {
                let listeners = bind_tcp_when_free(&address, has_password);
                let _ = listen_on_tcp(&hub, listeners);
            })?;
        }
        let accept = move || {
            let (stream, _) = local.accept()?;
            Ok(stream.into())
        };
        listen(hub, SocketKind::Local, accept)
    }
}

fn bind_tcp(address: &TcpAddress, has_password: bool) -> Outcome<Vec<TcpListener>> {
    let failed = |error: &io::Error| Failure::io(format!("cannot take MPD clients on {address}"), error);
    let resolved = (address.host.as_str(), address.port).to_socket_addrs();
    let resolved: Vec<_> = resolved.map_err(|error| failed(&error))?.collect();
    let is_loopback = resolved.iter().all(|address| address.ip().to_canonical().is_loopback());
    if !is_loopback && !has_password {
        return Err(Failure::usage(format!(
            "other machines can reach {address}, so it needs `mpd-password` in the config file"
        )));
    }
    sockets::bind_all(&resolved).map_err(|error| failed(&error))
}

fn bind_tcp_when_free(address: &TcpAddress, has_password: bool) -> Vec<TcpListener> {
    loop {
        thread::sleep(BIND_RETRY_DELAY);
        if let Ok(listeners) = bind_tcp(address, has_password) {
            return listeners;
        }
    }
}

fn listen_on_tcp(hub: &Arc<Hub>, listeners: Vec<TcpListener>) -> Outcome {
    for listener in listeners {
        let accept = move || {
            let (stream, _) = listener.accept()?;
            let _ = stream.set_nodelay(true);
            // A phone that has left the network would otherwise stay in `idle` for ever.
            let _ = sockopt::set_socket_keepalive(&stream, true);
            Ok(stream.into())
        };
        listen(hub.clone(), SocketKind::Tcp, accept)?;
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum SocketKind {
    Local,
    Tcp,
}

/// Starts a thread that admits the clients of one listening socket.
fn listen(
    hub: Arc<Hub>,
    transport: SocketKind,
    accept: impl Fn() -> io::Result<OwnedFd> + Send + 'static,
) -> Outcome {
    spawn("mpd", move || {
        loop {
            match accept() {
                Ok(socket) => admit(&hub, File::from(socket), transport),
                Err(_) => thread::sleep(ACCEPT_RETRY_DELAY),
            }
        }
    })?;
    Ok(())
}

/// Gives a new client its thread, or refuses it if there are too many.
fn admit(hub: &Arc<Hub>, mut socket: File, transport: SocketKind) {
    let _ = sockopt::set_socket_timeout(&socket, Timeout::Send, Some(WRITE_TIMEOUT));
    let is_local = transport == SocketKind::Local;
    let connected = hub.clients().iter().filter(|client| client.is_local == is_local).count();
    if connected >= MAX_CLIENTS {
        let code = Code::System as u8;
        let refusal = format!("ACK [{code}@0] {{}} more than the limit of {MAX_CLIENTS} clients\n");
        let _ = socket.write_all(refusal.as_bytes());
        return;
    }
    let mailbox = Arc::new(Mailbox { socket: Arc::new(socket), is_local, mail: Default::default() });
    hub.enter(mailbox.clone());
    let serve = {
        let hub = hub.clone();
        let mailbox = mailbox.clone();
        move || session::serve(&hub, &mailbox)
    };
    if spawn("mpd-client", serve).is_err() {
        hub.leave(&mailbox);
    }
}
