//! Files, with range requests for seeking, and radio. Both reconnect.

use std::io::{self, Read};
use std::sync::Arc;
use std::time::{Duration, Instant};

use url::Url;

use super::request::{Body, Facts, request};
use crate::base::{Outcome, cause};
use crate::source::Watch;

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
const CHANGED: &str = "the file changed on the server while it was being read";

pub(in crate::source) struct Download {
    pub facts: Facts,
    asked: Url,
    body: Option<Body>,
    /// How many attempts in a row have failed, and when the first did.
    failures: Option<(usize, Instant)>,
    /// The first bytes, where no length says that it is a file.
    fingerprint: Vec<u8>,
    has_changed: bool,
    watch: Arc<Watch>,
}

impl Download {
    /// It is to be read from the byte `from` on.
    pub fn start(url: &Url, from: u64, watch: Arc<Watch>) -> Outcome<Self> {
        let (facts, body) = request(url, from, &watch)?;
        Ok(Self { body: Some(body), ..Self::unconnected(facts, url.clone(), watch) })
    }

    fn unconnected(facts: Facts, asked: Url, watch: Arc<Watch>) -> Self {
        Self { facts, asked, body: None, failures: None, fingerprint: Vec::new(), has_changed: false, watch }
    }

    /// It connects when it is first read.
    pub fn again(&self) -> Self {
        Self::unconnected(self.facts.clone(), self.asked.clone(), self.watch.clone())
    }

    pub fn read_at(&mut self, position: u64, buffer: &mut [u8]) -> io::Result<usize> {
        if buffer.is_empty() || self.facts.length.is_some_and(|length| position >= length) {
            return Ok(0);
        }
        loop {
            let error = match self.attempt(position, buffer) {
                Ok(0) if self.facts.live || self.facts.length.is_some() => CLOSED.into(),
                Ok(read) => return Ok(read),
                Err(error) if self.has_changed => return Err(error),
                Err(error) => cause(&error),
            };
            self.body = None;
            let (count, since) = self.failures.get_or_insert((0, Instant::now()));
            let is_spent = match self.watch.retries() {
                Some(retries) => {
                    self.watch.renew_patience();
                    self.facts.length.is_none() || retries.are_spent_after(*count)
                }
                None => *count == BACK_OFF.len() || since.elapsed() >= RETRY_WINDOW,
            };
            self.watch.check()?;
            if is_spent {
                return Err(io::Error::other(format!("the connection was lost: {error}")));
            }
            let pause = BACK_OFF[(BACK_OFF.len() - 1).min(*count)];
            *count += 1;
            self.watch.pause(Duration::from_millis(pause));
        }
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
                (facts, body) => {
                    self.has_changed = facts.length.zip(length).is_some_and(|(new, old)| new != old)
                        || facts
                            .version
                            .as_ref()
                            .zip(self.facts.version.as_ref())
                            .is_some_and(|(new, old)| new != old)
                        || body.position > position;
                    if self.has_changed {
                        return Err(io::Error::other(CHANGED));
                    }
                    // A chunked download learns its length from the first range.
                    self.facts.length = length.or(facts.length);
                    body
                }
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
