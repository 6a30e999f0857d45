//! Requests to Icecast. A source reads the answer first and then sends bare bytes, which ureq cannot do.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustls::pki_types::ServerName;
use rustls::{ClientConfig, ClientConnection, StreamOwned};
use rustls_platform_verifier::BuilderVerifierExt;
use url::{Position, Url};

use crate::base::{Failure, Outcome, urls};

const USUAL_PORT: u16 = 8000;
const USUAL_TLS_PORT: u16 = 443;
const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_ANSWER_BYTES: usize = 8 << 10;

#[derive(Clone)]
pub(super) struct IcecastServer {
    url: Url,
    authorization: String,
    tls: Option<(Arc<ClientConfig>, ServerName<'static>)>,
}

pub(super) struct HttpAnswer {
    pub status: u16,
    /// In lower case. That of a refusal includes its body.
    pub text: String,
}

trait ReadWrite: Read + Write + Send {}

impl<T: Read + Write + Send> ReadWrite for T {}

pub(super) struct IcecastConnection(Box<dyn ReadWrite>);

fn tls_config() -> Result<ClientConfig, rustls::Error> {
    #[expect(deprecated, reason = "it lacks post-quantum key exchange, but the alternative needs cmake")]
    let builder = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    Ok(builder.with_safe_default_protocol_versions()?.with_platform_verifier()?.with_no_client_auth())
}

fn in_words(error: io::Error) -> Failure {
    match error.kind() {
        ErrorKind::WouldBlock | ErrorKind::TimedOut => {
            Failure::new(format!("the server has not answered for {} s", TIMEOUT.as_secs()))
        }
        ErrorKind::BrokenPipe | ErrorKind::ConnectionReset | ErrorKind::UnexpectedEof => {
            Failure::new("the server closed the connection")
        }
        _ => error.into(),
    }
}

impl IcecastServer {
    pub fn new(url: &Url) -> Outcome<Self> {
        let mut url = url.clone();
        if url.username().is_empty() {
            let _ = url.set_username("source");
        }
        let authorization = url.password().and(urls::authorization(&url));
        let authorization = authorization
            .ok_or(Failure::usage("it needs a login, as in source:PASSWORD@ before the host"))?;
        let mut tls = None;
        if url.scheme() == "icecasts" {
            let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
            let name = ServerName::try_from(host.to_owned()).map_err(Failure::usage)?;
            tls = Some((Arc::new(tls_config().map_err(Failure::new)?), name));
        }
        Ok(Self { url, authorization, tls })
    }

    /// With its escapes.
    pub fn mount(&self) -> &str {
        self.url.path()
    }

    /// Each of the further `headers` has its line end.
    pub fn ask(&self, method: &str, path: &str, headers: &str) -> Outcome<(IcecastConnection, HttpAnswer)> {
        let request = format!(
            "{method} {path} HTTP/1.1\r\nHost: {}\r\nAuthorization: {}\r\nUser-Agent: segue/{}\r\n{headers}\r\n",
            &self.url[Position::BeforeHost..Position::AfterPort],
            self.authorization,
            env!("CARGO_PKG_VERSION"),
        );
        let mut connection = self.connect().map_err(in_words)?;
        connection.send(request.as_bytes())?;
        let answer = connection.read_answer()?;
        Ok((connection, answer))
    }

    fn connect(&self) -> io::Result<IcecastConnection> {
        let port = if self.tls.is_some() { USUAL_TLS_PORT } else { USUAL_PORT };
        let mut socket = Err(io::Error::other("the host has no address"));
        for address in self.url.socket_addrs(|| Some(port))? {
            socket = socket.or_else(|_| TcpStream::connect_timeout(&address, TIMEOUT));
        }
        let socket = socket?;
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(TIMEOUT))?;
        socket.set_write_timeout(Some(TIMEOUT))?;
        // The socket's buffer would take minutes of sound for a server that has vanished.
        #[cfg(target_os = "linux")]
        let _ = rustix::net::sockopt::set_tcp_user_timeout(&socket, TIMEOUT.as_millis() as u32);
        let Some((config, name)) = self.tls.clone() else { return Ok(IcecastConnection(Box::new(socket))) };
        let session = ClientConnection::new(config, name).map_err(io::Error::other)?;
        Ok(IcecastConnection(Box::new(StreamOwned::new(session, socket))))
    }
}

impl IcecastConnection {
    pub fn send(&mut self, bytes: &[u8]) -> Outcome {
        self.0.write_all(bytes).and_then(|()| self.0.flush()).map_err(in_words)
    }

    /// Reads the head of a consent, or all of a refusal, whose cause is in its body.
    fn read_answer(&mut self) -> Outcome<HttpAnswer> {
        let begun = Instant::now();
        let mut text = String::new();
        let mut buffer = [0; 1024];
        while text.len() < MAX_ANSWER_BYTES && begun.elapsed() < TIMEOUT {
            match self.0.read(&mut buffer) {
                Ok(count @ 1..) => text += &String::from_utf8_lossy(&buffer[..count]).to_lowercase(),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                _ if !text.is_empty() => break,
                Ok(_) => return Err(in_words(ErrorKind::UnexpectedEof.into())),
                Err(error) => return Err(in_words(error)),
            }
            if text.contains("\r\n\r\n") && !matches!(status_of(&text), Some(403 | 409)) {
                break;
            }
        }
        let status = status_of(&text).ok_or(Failure::new("the server's answer is not HTTP"))?;
        Ok(HttpAnswer { status, text })
    }
}

fn status_of(answer: &str) -> Option<u16> {
    answer.strip_prefix("http/")?.split_whitespace().nth(1)?.parse().ok()
}
