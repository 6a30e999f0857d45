//! One listener: its place in the stream, and the titles between its bytes.

use std::io::{self, ErrorKind, Write};
use std::net::TcpStream;

use rustix::net::sockopt;

use super::history::StreamHistory;

/// The bytes of sound between two ICY blocks.
pub(super) const ICY_INTERVAL: usize = 8192;
/// Left to grow, the socket's buffer would hide a stall for minutes.
const SOCKET_BUFFER_BYTES: usize = 64 << 10;
const OUTBOX_BYTES: usize = 32 << 10;

pub(super) struct HttpListener {
    socket: TcpStream,
    /// What the socket has yet to take, before the piece `next`.
    outbox: Vec<u8>,
    next: u64,
    icy: Option<Icy>,
}

struct Icy {
    bytes_until_block: usize,
    title_sent: String,
}

impl Icy {
    /// A block is its length in sixteens, and then the padded text. It is empty if the title is the same.
    fn block(&mut self, title: &str) -> Vec<u8> {
        if title == self.title_sent {
            return vec![0];
        }
        self.title_sent = title.into();
        let text = format!("StreamTitle='{title}';");
        let sixteens = text.len().div_ceil(16);
        let mut block = [&[sixteens as u8], text.as_bytes()].concat();
        block.resize(1 + 16 * sixteens, 0);
        block
    }
}

impl HttpListener {
    pub fn new(socket: TcpStream, head: String, wants_titles: bool, history: &StreamHistory) -> Self {
        let _ = socket.set_nodelay(true);
        let _ = sockopt::set_socket_send_buffer_size(&socket, SOCKET_BUFFER_BYTES);
        let icy = if wants_titles {
            Some(Icy { bytes_until_block: ICY_INTERVAL, title_sent: String::new() })
        } else {
            None
        };
        let (headers, next) = history.entrance();
        let mut listener = Self { socket, outbox: head.into_bytes(), next, icy };
        listener.enqueue(headers, "");
        listener
    }

    fn enqueue(&mut self, mut bytes: &[u8], title: &str) {
        if let Some(icy) = &mut self.icy {
            while let Some(stretch) = bytes.split_off(..icy.bytes_until_block) {
                self.outbox.extend(stretch);
                self.outbox.extend(icy.block(title));
                icy.bytes_until_block = ICY_INTERVAL;
            }
            icy.bytes_until_block -= bytes.len();
        }
        self.outbox.extend(bytes);
    }

    /// Sends what the socket takes now. It fails if the listener has gone, or has fallen too far behind.
    pub fn send(&mut self, history: &StreamHistory, title: &str) -> io::Result<()> {
        if history.has_dropped(self.next) {
            return Err(ErrorKind::TimedOut.into());
        }
        loop {
            while self.outbox.len() < OUTBOX_BYTES
                && let Some(piece) = history.piece(self.next)
            {
                self.enqueue(piece, title);
                self.next += 1;
            }
            if self.outbox.is_empty() {
                return Ok(());
            }
            match self.socket.write(&self.outbox) {
                Ok(count) => drop(self.outbox.drain(..count)),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(()),
                Err(error) => return Err(error),
            }
        }
    }
}
