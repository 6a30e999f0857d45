//! Ports that segue listens on.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::net::{SocketAddr, TcpListener};

/// Listens on each address that a host's name has.
pub fn bind_all(addresses: &[SocketAddr]) -> io::Result<Vec<TcpListener>> {
    let mut listeners = Vec::new();
    for address in BTreeSet::from_iter(addresses) {
        match TcpListener::bind(address) {
            Ok(listener) => listeners.push(listener),
            // `localhost` has an IPv6 address even where IPv6 is turned off.
            Err(error) if !listeners.is_empty() && error.kind() != ErrorKind::AddrInUse => {}
            Err(error) => return Err(error),
        }
    }
    Ok(listeners)
}
