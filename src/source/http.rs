//! HTTP and HTTPS: files, with range requests for seeking, and radio. Both reconnect.

use std::io::{self, Read};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::{Duration, Instant};

use ureq::tls::{RootCerts, TlsConfig};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{Connector, DefaultConnector};
use ureq::{Agent, ResponseExt};
use url::Url;

use super::Watch;
use super::icy::{StatusLineMender, TitleFilter};
use crate::base::{Outcome, cause};

const TIMEOUT: Duration = Duration::from_secs(10);
/// The pause before each attempt to reconnect, in milliseconds.
const BACK_OFF: [u64; 6] = [100, 250, 500, 1000, 2000, 4000];
/// No attempt begins later than this after the first of a row has failed.
const RETRY_WINDOW: Duration = Duration::from_secs(9);
/// How much of its start tells a file that is sent again from a broadcast that has moved on. Ogg
/// radio begins with the same few kilobytes of headers every time.
const FINGERPRINT: usize = 32 << 10;
/// Radio that has flowed this long earns a fresh set of attempts.
const STEADY: Duration = Duration::from_secs(1);
/// A seek forward by less than this reads on instead of asking again.
const SHORT_HOP: u64 = 256 << 10;
const CLOSED: &str = "the server closed it";

static AGENT: LazyLock<Agent> = LazyLock::new(|| {
    #[expect(deprecated, reason = "it lacks post-quantum key exchange, but the alternative needs cmake")]
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = Agent::config_builder()
        .user_agent(concat!("segue/", env!("CARGO_PKG_VERSION")))
        .timeout_resolve(Some(TIMEOUT))
        .timeout_connect(Some(TIMEOUT))
        .timeout_per_read(Some(TIMEOUT))
        .max_idle_connections(0)
        .http_status_as_error(false)
        .tls_config(tls.build());
    Agent::with_parts(
        config.build(),
        DefaultConnector::new().chain(StatusLineMender),
        DefaultResolver::default(),
    )
});

/// What the first response said.
#[derive(Clone)]
pub(super) struct Facts {
    pub url: Url,
    pub length: Option<u64>,
    pub seekable: bool,
    pub live: bool,
    pub media_type: String,
    pub station: Option<String>,
}

struct Body {
    reader: Box<dyn Read + Send + Sync>,
    /// Where in the file the next byte belongs.
    position: u64,
    since: Instant,
}

pub(super) struct Download {
    pub facts: Facts,
    asked: Url,
    body: Option<Body>,
    /// How many attempts in a row have failed, and when the first did.
    failures: Option<(usize, Instant)>,
    /// The first bytes, where no length says that it is a file.
    fingerprint: Vec<u8>,
    watch: Arc<Watch>,
}

impl Download {
    pub fn start(url: &Url, watch: Arc<Watch>) -> Outcome<Self> {
        let (facts, body) = request(url, 0, &watch)?;
        Ok(Self {
            facts,
            asked: url.clone(),
            body: Some(body),
            failures: None,
            fingerprint: Vec::new(),
            watch,
        })
    }

    /// It connects when it is first read.
    pub fn twin(&self) -> Option<Self> {
        let (facts, asked, watch) = (self.facts.clone(), self.asked.clone(), self.watch.clone());
        (!facts.live).then_some(Self {
            facts,
            asked,
            body: None,
            failures: None,
            fingerprint: Vec::new(),
            watch,
        })
    }

    pub fn read_at(&mut self, position: u64, buffer: &mut [u8]) -> io::Result<usize> {
        if buffer.is_empty() || self.facts.length.is_some_and(|length| position >= length) {
            return Ok(0);
        }
        loop {
            let error = match self.attempt(position, buffer) {
                Ok(0) if self.facts.live || self.facts.length.is_some() => CLOSED.into(),
                Ok(read) => return Ok(read),
                Err(error) => cause(&error),
            };
            self.body = None;
            self.watch.check()?;
            let (count, since) = self.failures.get_or_insert((0, Instant::now()));
            let Some(&pause) = BACK_OFF.get(*count).filter(|_| since.elapsed() < RETRY_WINDOW) else {
                return Err(io::Error::other(format!("the connection was lost: {error}")));
            };
            *count += 1;
            self.pause(Duration::from_millis(pause));
        }
    }

    /// Whoever abandons the source unparks its thread.
    fn pause(&self, time: Duration) {
        let begun = Instant::now();
        while begun.elapsed() < time && !self.watch.is_abandoned() {
            thread::park_timeout(time.saturating_sub(begun.elapsed()));
        }
        self.watch.note_wait(time);
    }

    /// A source of no stated length that now starts otherwise is a broadcast, whatever its headers
    /// say. It goes on from what is being sent now, where a file goes on from the same byte.
    fn rejoin(&mut self, mut body: Body, position: u64) -> io::Result<Body> {
        let (mut start, mut piece) = (Vec::new(), [0; 1024]);
        while start.len() < self.fingerprint.len() && self.fingerprint.starts_with(&start) {
            match body.reader.read(&mut piece)? {
                0 => return Err(io::Error::other(CLOSED)),
                count => start.extend(&piece[..count]),
            }
        }
        self.facts.live = !start.starts_with(&self.fingerprint);
        let position = if self.facts.live { position } else { 0 };
        Ok(Body { reader: Box::new(io::Cursor::new(start).chain(body.reader)), position, ..body })
    }

    fn attempt(&mut self, position: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let Facts { live, seekable, length, .. } = self.facts;
        let reaches =
            |body: &Body| position.checked_sub(body.position).is_some_and(|hop| hop < SHORT_HOP || !seekable);
        let body = match self.body.take().filter(reaches) {
            Some(body) => body,
            None if live => Body { position, ..request(&self.asked, 0, &self.watch)?.1 },
            None => match request(&self.asked, position, &self.watch)? {
                (facts, body) if facts.length.or(length).is_none() && body.position == 0 => {
                    self.rejoin(body, position)?
                }
                (facts, body) if facts.length == length && body.position <= position => body,
                _ => return Err(io::Error::other("the file changed on the server")),
            },
        };
        let body = self.body.insert(body);
        body.position += io::copy(&mut (&mut body.reader).take(position - body.position), &mut io::sink())?;
        if body.position < position {
            return Err(io::Error::other(CLOSED));
        }
        let read = body.reader.read(buffer)?;
        body.position += read as u64;
        if length.is_none()
            && position == self.fingerprint.len() as u64
            && self.fingerprint.len() < FINGERPRINT
        {
            self.fingerprint.extend(&buffer[..read]);
        }
        if read > 0 && (!self.facts.live || body.since.elapsed() > STEADY) {
            self.failures = None;
        }
        Ok(read)
    }
}

fn request(url: &Url, from: u64, watch: &Arc<Watch>) -> io::Result<(Facts, Body)> {
    let mut request = AGENT.get(url.as_str()).header("Icy-MetaData", "1");
    if from > 0 {
        request = request.header("Range", format!("bytes={from}-"));
    }
    let response = timed(watch, || request.call().map_err(in_words))?;
    if !response.status().is_success() {
        return Err(io::Error::other(format!("the server answered {}", response.status())));
    }
    let headers = response.headers();
    let header =
        |name| headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).trim().to_owned());
    let number = |name| header(name)?.parse::<u64>().ok();
    // "bytes FIRST-LAST/LENGTH"
    let range = header("content-range").filter(|_| response.status() == 206).and_then(|range| {
        let (first, rest) = range.strip_prefix("bytes ")?.split_once('-')?;
        Some((first.parse().ok()?, rest.split_once('/')?.1.parse().ok()))
    });
    let interval = number("icy-metaint").filter(|&interval| interval > 0);
    let (position, length) = range.unwrap_or((0, number("content-length")));
    let facts = Facts {
        url: Url::parse(&response.get_uri().to_string()).unwrap_or_else(|_| url.clone()),
        live: length.is_none() && headers.keys().any(|name| name.as_str().starts_with("icy-")),
        // With titles in it, the stated length is not that of the audio.
        length: length.filter(|_| interval.is_none()),
        seekable: length.is_some()
            && interval.is_none()
            && header("accept-ranges").is_some_and(|unit| unit == "bytes"),
        media_type: header("content-type").unwrap_or_default().to_ascii_lowercase(),
        station: header("icy-name").filter(|name| !name.is_empty()),
    };
    let reader = Timed(response.into_body().into_reader(), watch.clone());
    let reader: Box<dyn Read + Send + Sync> = match interval {
        Some(interval) => Box::new(TitleFilter::new(reader, interval, watch.clone())),
        None => Box::new(reader),
    };
    Ok((facts, Body { reader, position, since: Instant::now() }))
}

/// Every wait for the network goes through here, so that a server cannot hold a track by dripping.
fn timed<T>(watch: &Watch, wait: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    watch.check()?;
    let begun = Instant::now();
    let outcome = wait();
    watch.note_wait(begun.elapsed());
    outcome
}

struct Timed<R>(R, Arc<Watch>);

impl<R: Read> Read for Timed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        timed(&self.1, || self.0.read(buffer))
    }
}

fn in_words(error: ureq::Error) -> io::Error {
    match error {
        ureq::Error::Io(error) => error,
        ureq::Error::Timeout(_) => {
            io::Error::other(format!("timed out: no answer in {} s", TIMEOUT.as_secs()))
        }
        other => io::Error::other(other.to_string()),
    }
}
