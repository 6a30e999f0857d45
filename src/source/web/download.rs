//! Files, with range requests for seeking, and radio. Both reconnect.

use std::io::{self, Read};
use std::sync::Arc;
use std::time::Duration;

use url::Url;

use super::request::{Body, ResponseFacts, refusal, request};
use crate::base::{Failure, Kind, Outcome, cause};
use crate::source::{Backoff, ReadContext, page};

/// How much of its start tells a file that is sent again from a broadcast that has moved on. Ogg
/// radio begins with the same few kilobytes of headers every time.
const FINGERPRINT: usize = 32 << 10;
/// A seek forward by less than this reads on instead of asking again.
const SHORT_HOP: u64 = 256 << 10;
const CLOSED: &str = "the server closed it";
const CHANGED: &str = "the file changed on the server while it was being read";

pub(in crate::source) struct Download {
    pub facts: ResponseFacts,
    asked: Url,
    /// Whether it is the sound of a web page, whose address the context's link has, and may renew.
    is_linked: bool,
    body: Option<Body>,
    backoff: Backoff,
    /// The first bytes, where no length says that it is a file.
    fingerprint: Vec<u8>,
    has_changed: bool,
    context: Arc<ReadContext>,
}

impl Download {
    /// It is to be read from the byte `from` on.
    pub fn start(url: &Url, from: u64, context: Arc<ReadContext>) -> Outcome<Self> {
        let (facts, body) = request(url, from, &context).map_err(|error| match refusal(&error) {
            Some(status) => Failure::of_kind(Kind::Refused(status), error),
            None => error.into(),
        })?;
        let is_linked = context.link().is_some_and(|link| link.sound().url == *url);
        Ok(Self { body: Some(body), ..Self::unconnected(facts, url.clone(), is_linked, context) })
    }

    fn unconnected(facts: ResponseFacts, asked: Url, is_linked: bool, context: Arc<ReadContext>) -> Self {
        let backoff = Backoff::new(context.retries());
        Self {
            facts,
            asked,
            is_linked,
            body: None,
            backoff,
            fingerprint: Vec::new(),
            has_changed: false,
            context,
        }
    }

    /// It connects when it is first read.
    pub fn again(&self) -> Self {
        Self::unconnected(self.facts.clone(), self.asked.clone(), self.is_linked, self.context.clone())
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
            let Some(pause) = self.pause_before_retry()? else {
                return Err(io::Error::other(format!("the connection was lost: {error}")));
            };
            self.context.pause(pause);
        }
    }

    /// `None` if it is not to be tried again.
    fn pause_before_retry(&mut self) -> io::Result<Option<Duration>> {
        let has_retries = self.context.retries().is_some();
        if has_retries {
            self.context.reset_timeout();
        }
        self.context.check()?;
        // With `--retry`, a stream's reader makes the next connection itself.
        if has_retries && self.facts.length.is_none() {
            return Ok(None);
        }
        Ok(self.backoff.after_failure())
    }

    /// A source of no stated length that now starts otherwise is a broadcast, whatever its headers
    /// say. It goes on from what is being sent now, where a file goes on from the same byte.
    fn rejoin(&mut self, mut body: Body, position: u64) -> io::Result<Body> {
        let mut start = Vec::new();
        let mut piece = [0; 1024];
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
        let body = match self.body.take() {
            Some(body) if self.can_read_on(&body, position) => body,
            _ => self.reconnect(position)?,
        };
        let body = self.body.insert(body);
        body.position += io::copy(&mut (&mut body.reader).take(position - body.position), &mut io::sink())?;
        if body.position < position {
            return Err(io::Error::other(CLOSED));
        }
        let read = body.reader.read(buffer)?;
        body.position += read as u64;
        if self.facts.length.is_none()
            && position == self.fingerprint.len() as u64
            && self.fingerprint.len() < FINGERPRINT
        {
            self.fingerprint.extend(&buffer[..read]);
        }
        if read > 0 && (!self.facts.live || body.since.elapsed() > Backoff::STEADY) {
            self.backoff.reset();
        }
        Ok(read)
    }

    /// Whether reading on is a better way to `position` than a new request.
    fn can_read_on(&self, body: &Body, position: u64) -> bool {
        let is_within = position >= body.position && body.end.is_none_or(|end| position < end);
        is_within && (position - body.position < SHORT_HOP || !self.facts.seekable)
    }

    /// A new response that starts at `position`, or before it.
    fn reconnect(&mut self, position: u64) -> io::Result<Body> {
        if self.facts.live {
            let (_, body) = self.request_afresh(0)?;
            return Ok(Body { position, ..body });
        }
        let (facts, body) = self.request_same_file(position)?;
        if facts.length.is_none() && self.facts.length.is_none() && body.position == 0 {
            return self.rejoin(body, position);
        }
        self.has_changed = !facts.is_same_file(&self.facts) || body.position > position;
        if self.has_changed {
            return Err(io::Error::other(CHANGED));
        }
        self.facts.url = facts.url;
        // A chunked download learns its length from the first range.
        self.facts.length = self.facts.length.or(facts.length);
        Ok(body)
    }

    /// A podcast's host redirects each visit to another edition, so this asks where the redirects
    /// ended. That link may have expired, and then the first address is asked for a new one.
    fn request_same_file(&self, position: u64) -> io::Result<(ResponseFacts, Body)> {
        let is_same = |answer: &io::Result<(ResponseFacts, Body)>| {
            answer.as_ref().is_ok_and(|(facts, _)| facts.is_same_file(&self.facts))
        };
        let direct = request(&self.facts.url, position, &self.context);
        if is_same(&direct) || self.facts.url == self.asked && !self.is_linked {
            return direct;
        }
        let redirected = self.request_afresh(position);
        if is_same(&redirected) { redirected } else { direct }
    }

    /// Asks at the first address. If that is a page's link and has expired, the page is looked up again.
    fn request_afresh(&self, position: u64) -> io::Result<(ResponseFacts, Body)> {
        let link = if self.is_linked { self.context.link() } else { None };
        let Some(link) = link else {
            return request(&self.asked, position, &self.context);
        };
        let sound = link.sound();
        let answer = request(&sound.url, position, &self.context);
        let has_expired = match &answer {
            Ok((facts, _)) => facts.media_type.contains("html") && facts.media_type != self.facts.media_type,
            Err(error) => refusal(error).is_some(),
        };
        if has_expired && page::renew(link, &sound, &self.context).is_ok() {
            return request(&link.sound().url, position, &self.context);
        }
        answer
    }
}
