//! A connection until its request has been answered.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use percent_encoding::percent_decode_str;
use url::Url;

use super::listener::ICY_INTERVAL;
use crate::base::{Failure, Outcome, text, urls};

const MAX_REQUEST_BYTES: usize = 16 << 10;
const MAX_HEADERS: usize = 100;
const TIMEOUT: Duration = Duration::from_secs(5);

/// The one thing that is served.
pub(super) struct ServedResource {
    path: Vec<u8>,
    /// What follows `Basic` in the header of a listener who may hear it.
    credentials: Option<String>,
    media_type: &'static str,
}

pub(super) enum RequestVerdict {
    Incomplete,
    /// It has had its answer, or has gone.
    Over,
    /// The head of its answer is still to be sent.
    Listens {
        head: String,
        wants_titles: bool,
    },
}

fn credentials_in(authorization: &str) -> Option<&str> {
    text::strip_prefix_any_case(authorization, "Basic ").map(str::trim)
}

impl ServedResource {
    pub fn new(url: &Url, media_type: &'static str) -> Outcome<Self> {
        if !url.username().is_empty() && url.password().is_none() {
            return Err(Failure::usage("its login has no password"));
        }
        let credentials = urls::authorization(url).as_deref().and_then(credentials_in).map(String::from);
        Ok(Self { path: percent_decode_str(url.path()).collect(), credentials, media_type })
    }

    fn admits(&self, authorization: Option<&str>) -> bool {
        let Some(credentials) = &self.credentials else { return true };
        let given = authorization.and_then(credentials_in);
        given.is_some_and(|given| text::equal_in_constant_time(credentials, given))
    }

    fn is_at(&self, target: &str) -> bool {
        let path = target.split('?').next().unwrap_or_default();
        percent_decode_str(path).eq(self.path.iter().copied())
    }

    fn head(&self, wants_titles: bool) -> String {
        let interval = if wants_titles { format!("icy-metaint: {ICY_INTERVAL}\r\n") } else { String::new() };
        format!(
            "HTTP/1.0 200 OK\r\nContent-Type: {}\r\nCache-Control: no-store\r\nAccept-Ranges: none\r\n\
             Connection: close\r\nicy-pub: 0\r\n{interval}\r\n",
            self.media_type
        )
    }
}

pub(super) struct HttpCaller {
    pub socket: TcpStream,
    received: Vec<u8>,
    since: Instant,
}

impl HttpCaller {
    pub fn new(socket: TcpStream) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        Ok(Self { socket, received: Vec::new(), since: Instant::now() })
    }

    /// Reads what has come, and answers it if it is a whole request.
    pub fn hear(&mut self, resource: &ServedResource, has_room: bool) -> RequestVerdict {
        let allowed = (MAX_REQUEST_BYTES - self.received.len()) as u64;
        let read = (&self.socket).take(allowed).read_to_end(&mut self.received);
        let may_send_more = read.is_err_and(|error| error.kind() == ErrorKind::WouldBlock);
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        match request.parse(&self.received) {
            Ok(httparse::Status::Complete(_)) => self.answer(&request, resource, has_room),
            Ok(_) if self.received.len() == MAX_REQUEST_BYTES => self.refuse("431 Request Too Large", ""),
            Ok(_) if self.since.elapsed() > TIMEOUT => self.refuse("408 Request Timeout", ""),
            Ok(_) if may_send_more => RequestVerdict::Incomplete,
            _ => self.refuse("400 Bad Request", ""),
        }
    }

    fn answer(
        &self,
        request: &httparse::Request,
        resource: &ServedResource,
        has_room: bool,
    ) -> RequestVerdict {
        let header = |name: &str| {
            let header = request.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name))?;
            str::from_utf8(header.value).ok()
        };
        if !resource.admits(header("Authorization")) {
            let challenge = "WWW-Authenticate: Basic realm=\"segue\", charset=\"UTF-8\"\r\n";
            return self.refuse("401 Unauthorized", challenge);
        }
        if !request.path.is_some_and(|target| resource.is_at(target)) {
            return self.refuse("404 Not Found", "");
        }
        let wants_titles = header("Icy-MetaData") == Some("1");
        match request.method {
            Some("GET") if has_room => {
                RequestVerdict::Listens { head: resource.head(wants_titles), wants_titles }
            }
            Some("GET") => self.refuse("503 Too Many Listeners", ""),
            Some("HEAD") => self.end_with(&resource.head(wants_titles)),
            _ => self.refuse("405 Method Not Allowed", "Allow: GET, HEAD\r\n"),
        }
    }

    fn refuse(&self, status: &str, headers: &str) -> RequestVerdict {
        self.end_with(&format!(
            "HTTP/1.0 {status}\r\n{headers}Content-Length: 0\r\nConnection: close\r\n\r\n"
        ))
    }

    /// A new socket has room for so little.
    fn end_with(&self, answer: &str) -> RequestVerdict {
        let _ = (&self.socket).write_all(answer.as_bytes());
        RequestVerdict::Over
    }
}
