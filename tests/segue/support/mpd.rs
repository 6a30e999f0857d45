//! A bare client of the MPD protocol.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use rustix::net::sockopt::{Timeout, set_socket_timeout};

pub struct MpdClient(pub BufReader<File>);

impl MpdClient {
    pub fn at(socket: &Path) -> Self {
        Self::over(UnixStream::connect(socket).unwrap().into())
    }

    pub fn on_port(port: u16) -> Self {
        Self::over(TcpStream::connect(("127.0.0.1", port)).unwrap().into())
    }

    fn over(socket: OwnedFd) -> Self {
        set_socket_timeout(&socket, Timeout::Recv, Some(Duration::from_secs(60))).unwrap();
        let mut client = Self(BufReader::new(socket.into()));
        let mut greeting = String::new();
        client.0.read_line(&mut greeting).unwrap();
        assert!(greeting.starts_with("OK MPD 0.23."), "{greeting}");
        client
    }

    /// A server that has hung up shows in the answer.
    pub fn send(&mut self, lines: &str) {
        let _ = self.0.get_ref().write_all(format!("{lines}\n").as_bytes());
    }

    /// The lines before `OK`. A refusal is the last of them, and so is "closed".
    pub fn answer(&mut self) -> Vec<String> {
        let mut lines = Vec::new();
        for line in self.0.by_ref().lines().map_while(Result::ok) {
            if line == "OK" {
                return lines;
            }
            let is_refusal = line.starts_with("ACK ");
            lines.push(line);
            if is_refusal {
                return lines;
            }
        }
        lines.push("closed".into());
        lines
    }

    pub fn ask(&mut self, lines: &str) -> Vec<String> {
        self.send(lines);
        self.answer()
    }

    /// The values of a key in the answer to a command that must succeed.
    #[track_caller]
    pub fn values(&mut self, line: &str, key: &str) -> Vec<String> {
        let answer = self.ask(line);
        assert!(
            answer.last().is_none_or(|last| !last.starts_with("ACK ") && last != "closed"),
            "{line}: {answer:?}"
        );
        answer.iter().filter_map(|pair| Some(pair.strip_prefix(key)?.strip_prefix(": ")?.into())).collect()
    }

    /// Runs commands that are split by semicolons. Each must succeed.
    #[track_caller]
    pub fn run(&mut self, lines: &str) {
        for line in lines.split("; ") {
            self.values(line, "");
        }
    }

    /// Expects a refusal with that code, and returns it.
    #[track_caller]
    pub fn refused(&mut self, line: &str, code: u8) -> String {
        let last = self.ask(line).pop().unwrap_or_default();
        assert!(last.starts_with(&format!("ACK [{code}@")), "{}: {last}", &line[..line.len().min(99)]);
        last
    }
}
