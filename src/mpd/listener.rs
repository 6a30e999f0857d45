//! The sockets that clients connect to, and who may.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, ErrorKind, Write};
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
use super::session::{self, DEAF};
use super::wire::Code;
use crate::base::{Failure, Outcome, spawn};
use crate::player::Remote;

/// On the local socket, and as many on TCP. So a crowd on TCP keeps nobody at the machine out.
const MOST_CLIENTS: usize = 100;

#[derive(Clone, Debug)]
pub struct Address {
    host: String,
    port: u16,
}

impl FromStr for Address {
    type Err = &'static str;

    /// A bare port is on loopback.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (host, port) = text.rsplit_once(':').unwrap_or(("127.0.0.1", text));
        match (host.trim_start_matches('[').trim_end_matches(']'), port.parse()) {
            (host, Ok(port @ 1..)) if !host.is_empty() => Ok(Self { host: host.into(), port }),
            _ => Err("expected HOST:PORT, as in 127.0.0.1:6600"),
        }
    }
}

impl Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.host, self.port)
    }
}

pub struct Door {
    tcp: Vec<TcpListener>,
    password: Option<String>,
}

impl Door {
    /// Takes the port, if there is to be one, so that a refusal comes before the player starts.
    pub fn bind(address: Option<&Address>, password: Option<String>) -> Outcome<Self> {
        let Some(address) = address else { return Ok(Self { tcp: Vec::new(), password }) };
        let failed = |error: &io::Error| Failure::io(format!("cannot take MPD clients on {address}"), error);
        let mut all: Vec<_> =
            (&*address.host, address.port).to_socket_addrs().map_err(|it| failed(&it))?.collect();
        all.sort();
        all.dedup();
        if password.is_none() && !all.iter().all(|it| it.ip().to_canonical().is_loopback()) {
            return Err(Failure::usage(format!(
                "other machines can reach {address}, so it needs `mpd-password` in the config file"
            )));
        }
        let mut tcp = Vec::new();
        for bound in all.iter().map(TcpListener::bind) {
            match bound {
                Ok(listener) => tcp.push(listener),
                // `localhost` has an IPv6 address even where that is turned off.
                Err(error) if !tcp.is_empty() && error.kind() != ErrorKind::AddrInUse => {}
                Err(error) => return Err(failed(&error)),
            }
        }
        Ok(Self { tcp, password })
    }

    pub fn open(self, socket: &Path, player: Remote) -> Outcome {
        let local = UnixListener::bind(socket)
            .map_err(|error| Failure::io(format!("cannot listen on {}", socket.display()), &error))?;
        let hub = Arc::new(Hub::new(player, self.password));
        for listener in self.tcp {
            let accept = move || {
                let (stream, _) = listener.accept()?;
                // A phone that has left the network would otherwise stay in `idle` for ever.
                let _ = (stream.set_nodelay(true), sockopt::set_socket_keepalive(&stream, true));
                Ok(stream.into())
            };
            listen(hub.clone(), false, accept)?;
        }
        listen(hub, true, move || Ok(local.accept()?.0.into()))
    }
}

fn listen(
    hub: Arc<Hub>,
    is_local: bool,
    accept: impl Fn() -> io::Result<OwnedFd> + Send + 'static,
) -> Outcome {
    let admit = move |socket: OwnedFd| {
        let _ = sockopt::set_socket_timeout(&socket, Timeout::Send, Some(DEAF));
        let mailbox =
            Arc::new(Mailbox { socket: Arc::new(File::from(socket)), is_local, mail: Default::default() });
        if hub.clients().iter().filter(|client| client.is_local == is_local).count() >= MOST_CLIENTS {
            let refusal = format!(
                "ACK [{}@0] {{}} more than the limit of {MOST_CLIENTS} clients\n",
                Code::System as u8
            );
            return drop((&*mailbox.socket).write_all(refusal.as_bytes()));
        }
        hub.enter(mailbox.clone());
        let (its_hub, its_mailbox) = (hub.clone(), mailbox.clone());
        if spawn("mpd-client", move || session::serve(&its_hub, &its_mailbox)).is_err() {
            hub.leave(&mailbox);
        }
    };
    let listen = move || {
        loop {
            accept().map_or_else(|_| thread::sleep(Duration::from_millis(100)), &admit);
        }
    };
    spawn("mpd", listen).map(drop)
}
