//! What the reader of a source shares with those who depend on it: cancellation, a timeout, titles
//! and cookies.

use std::borrow::Cow;
use std::io;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use super::cookies::Cookies;
use super::link::PageLink;
use crate::base::lock;
use crate::source::{Encoding, Retries};

/// How long the network may be waited for, in all, with no sound to show for it.
pub(super) const NO_SOUND_TIMEOUT: Duration = Duration::from_secs(30);

/// Closes a connection from another thread, which ends any read that waits on it.
pub(super) type Disconnect = dyn Fn() + Send + Sync;

/// The thread that reads a source holds its context, and so does any that waits for that thread.
#[derive(Default)]
pub struct ReadContext {
    abandoned: AtomicBool,
    connections: Mutex<Vec<Weak<Disconnect>>>,
    title: Mutex<Option<String>>,
    /// The encoding of a radio stream's titles, which the protocol has no way to state.
    encoding: Option<Encoding>,
    /// Microseconds of waiting that no sound has made up for.
    waited_micros: AtomicU64,
    /// The context of the source as a whole, if this is of one attempt at it or of a page's sound.
    parent: Option<Arc<ReadContext>>,
    /// How often a file is asked for again, if this is one of several connections to a source. A stream
    /// ends with it, as the reader makes the next.
    retries: Option<Retries>,
    link: Option<Arc<PageLink>>,
    cookies: Cookies,
}

impl ReadContext {
    pub fn with_titles_in(encoding: Option<Encoding>) -> Self {
        Self { encoding, ..Self::default() }
    }

    pub fn for_one_attempt(self: &Arc<Self>, retries: Retries) -> Arc<Self> {
        Arc::new(Self {
            parent: Some(self.clone()),
            retries: Some(retries),
            ..Self::with_titles_in(self.encoding)
        })
    }

    /// For the sound of a web page. Only requests in this context carry that page's headers and cookies.
    pub fn through(self: &Arc<Self>, link: Arc<PageLink>) -> Arc<Self> {
        Arc::new(Self {
            parent: Some(self.clone()),
            retries: self.retries,
            link: Some(link),
            ..Self::with_titles_in(self.encoding)
        })
    }

    pub(super) fn link(&self) -> Option<&PageLink> {
        self.link.as_deref()
    }

    pub(super) fn retries(&self) -> Option<Retries> {
        self.retries
    }

    /// All the attempts at a source share its cookies.
    pub(super) fn cookies(&self) -> &Cookies {
        self.parent.as_ref().map_or(&self.cookies, |parent| parent.cookies())
    }

    /// Forgets how long the source has been waited for.
    pub(super) fn reset_timeout(&self) {
        self.waited_micros.store(0, SeqCst);
    }

    pub(super) fn text<'a>(&self, bytes: &'a [u8]) -> Cow<'a, str> {
        Encoding::station_text(self.encoding, bytes)
    }

    /// Closes its connections and makes the next read fail, so that nobody has to wait for the reader.
    pub fn abandon(&self) {
        self.abandoned.store(true, SeqCst);
        let connections = std::mem::take(&mut *lock(&self.connections));
        for disconnect in connections.iter().filter_map(Weak::upgrade) {
            disconnect();
        }
    }

    /// Has `disconnect` called if the source is abandoned while its caller still holds it.
    pub(super) fn on_abandon(&self, disconnect: &Arc<Disconnect>) {
        if let Some(parent) = &self.parent {
            parent.on_abandon(disconnect);
        }
        let mut connections = lock(&self.connections);
        connections.retain(|connection| connection.strong_count() > 0);
        connections.push(Arc::downgrade(disconnect));
    }

    pub fn is_abandoned(&self) -> bool {
        self.abandoned.load(SeqCst) || self.parent.as_ref().is_some_and(|parent| parent.is_abandoned())
    }

    /// Fails once the source is abandoned.
    pub(super) fn check_wanted(&self) -> io::Result<()> {
        if self.is_abandoned() { Err(io::Error::other("no longer wanted")) } else { Ok(()) }
    }

    /// Fails once the source is abandoned or given up on.
    pub(super) fn check(&self) -> io::Result<()> {
        self.check_wanted()?;
        if u128::from(self.waited_micros.load(SeqCst)) > NO_SOUND_TIMEOUT.as_micros() {
            Err(io::Error::other(format!("it gave no sound for {} s", NO_SOUND_TIMEOUT.as_secs())))
        } else {
            Ok(())
        }
    }

    /// Sleeps, and counts the time towards the timeout. Whoever abandons the source unparks its thread.
    pub fn pause(&self, time: Duration) {
        let begun = Instant::now();
        while begun.elapsed() < time && !self.is_abandoned() {
            std::thread::park_timeout(time.saturating_sub(begun.elapsed()));
        }
        self.note_wait(time);
    }

    pub(super) fn note_wait(&self, time: Duration) {
        self.waited_micros.fetch_add(time.as_micros() as u64, SeqCst);
    }

    /// Sound takes twice its length off the time waited. Radio comes no faster than it plays, so its
    /// old outages would otherwise add up to a timeout.
    pub fn note_sound(&self, frames: u64, rate: u32) {
        if let Some(link) = &self.link {
            link.sound().has_played.store(true, SeqCst);
        }
        let credit = frames.saturating_mul(2_000_000) / u64::from(rate);
        let reduce = |waited: u64| if waited > 0 { Some(waited.saturating_sub(credit)) } else { None };
        let _ = self.waited_micros.fetch_update(SeqCst, SeqCst, reduce);
    }

    pub(super) fn announce(&self, title: String) {
        *lock(&self.title) = Some(title);
    }

    /// What a radio stream has announced since the last call.
    pub fn take_title(&self) -> Option<String> {
        lock(&self.title).take()
    }
}
