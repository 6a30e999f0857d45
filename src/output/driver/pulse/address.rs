//! Where a sound server listens, in the forms that `PULSE_SERVER` takes.

use std::fs;
use std::io::{self, ErrorKind};
use std::net::{Ipv6Addr, TcpStream, ToSocketAddrs};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

const DEFAULT_PORT: u16 = 4713;
/// This leaves time to try the next server of a list.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, PartialEq)]
pub(super) enum ServerAddress {
    Socket(PathBuf),
    /// It is `HOST:PORT`.
    Network(String),
}

impl ServerAddress {
    /// Reads a list that spaces divide. An address after `{NAME}` is only for the machine of that name.
    pub fn list(text: &str) -> Vec<Self> {
        let mut addresses = Vec::new();
        for word in text.split_whitespace() {
            match word.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
                Some((machine, address)) if is_this_machine(machine) => addresses.push(Self::parse(address)),
                Some(_) => {}
                None => addresses.push(Self::parse(word)),
            }
        }
        addresses
    }

    fn parse(word: &str) -> Self {
        if let Some(path) = word.strip_prefix("unix:") {
            return Self::Socket(path.into());
        }
        if word.starts_with('/') {
            return Self::Socket(word.into());
        }
        let prefixes = ["tcp:", "tcp4:", "tcp6:"];
        let host = prefixes.iter().find_map(|prefix| word.strip_prefix(prefix)).unwrap_or(word);
        if host.parse::<Ipv6Addr>().is_ok() {
            Self::Network(format!("[{host}]:{DEFAULT_PORT}"))
        } else if host.ends_with(']') || !host.contains(':') {
            Self::Network(format!("{host}:{DEFAULT_PORT}"))
        } else {
            Self::Network(host.into())
        }
    }

    pub fn connect(&self) -> io::Result<OwnedFd> {
        let host = match self {
            Self::Socket(path) => return Ok(UnixStream::connect(path)?.into()),
            Self::Network(host) => host,
        };
        let mut refusal = ErrorKind::HostUnreachable.into();
        for address in host.to_socket_addrs()? {
            match TcpStream::connect_timeout(&address, CONNECT_TIMEOUT) {
                Ok(stream) => {
                    stream.set_nodelay(true)?;
                    return Ok(stream.into());
                }
                Err(error) => refusal = error,
            }
        }
        Err(refusal)
    }
}

fn is_this_machine(name: &str) -> bool {
    let files = ["/etc/machine-id", "/var/lib/dbus/machine-id", "/proc/sys/kernel/hostname"];
    files.iter().any(|file| fs::read_to_string(file).is_ok_and(|text| text.trim() == name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_an_address_is_read() {
        let list =
            "unix:/a /b {no-such-machine}/c attic tcp:attic:1 tcp4:10.0.0.2 tcp6:[::1] [::1]:2 tcp6:::1";
        let hosts = ["attic:4713", "attic:1", "10.0.0.2:4713", "[::1]:4713", "[::1]:2", "[::1]:4713"];
        let mut want = vec![ServerAddress::Socket("/a".into()), ServerAddress::Socket("/b".into())];
        want.extend(hosts.map(|host| ServerAddress::Network(host.into())));
        assert_eq!(ServerAddress::list(list), want);
    }
}
