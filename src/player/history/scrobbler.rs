//! Sends plays to ListenBrainz, on a thread that nothing waits long for.
//!
//! A listen is written to a file first, and leaves it once the service has taken it. All players share
//! that file, and only the one that holds a lock sends from it.

use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use super::listenbrainz::{Account, Response, SubmissionVerdict, is_song};
use super::warnings::{Warner, Warning};
use crate::base::{Failure, Outcome, lock, spawn};
use crate::library::history::{Log, PlayRecord};

const UNSENT: Log = Log("unsent-listens.jsonl");
/// What the service has refused is set aside here, or it would hold up all that follows.
const REFUSED: Log = Log("refused-listens.jsonl");

const MAX_BATCH: usize = 1000;
/// The pause after a failure doubles from the first of these to the second. A stream's `Backoff` asks
/// far too often for a service that may be down for hours.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(600);
/// A player that ends waits for a request until that is this old.
const GRACE: Duration = Duration::from_secs(1);

enum ScrobblerMessage {
    Playing(Box<PlayRecord>),
    /// There is a new listen in the file.
    Listened,
}

/// When the request that is under way began.
type RequestStart = Arc<Mutex<Option<Instant>>>;

pub(super) struct Scrobbler {
    messages: Sender<ScrobblerMessage>,
    request_start: RequestStart,
    /// It disconnects when the thread has ended.
    ended: Receiver<()>,
}

impl Scrobbler {
    /// It begins with what earlier players could not send.
    pub fn start(account: Account, warner: Warner) -> Outcome<Self> {
        let (messages, inbox) = crossbeam_channel::unbounded();
        let (running, ended) = crossbeam_channel::bounded(0);
        let request_start = RequestStart::default();
        let mut courier = Courier {
            account,
            warner,
            request_start: request_start.clone(),
            due: Some(Instant::now()),
            not_before: Instant::now(),
            pause: FIRST_PAUSE,
            batch: MAX_BATCH,
            is_slow: false,
        };
        spawn("listenbrainz", move || {
            if let Err(failure) = courier.run(&inbox) {
                let message = format!("no more is sent to ListenBrainz: {failure}");
                courier.warner.warn(Warning { message, needs_user: true });
            }
            drop(running);
        })?;
        Ok(Self { messages, request_start, ended })
    }

    /// Tells the service what is playing now.
    pub fn announce(&self, play: PlayRecord) {
        if is_song(&play) {
            let _ = self.messages.send(ScrobblerMessage::Playing(Box::new(play)));
        }
    }

    pub fn outbox(&self) -> ListenOutbox {
        ListenOutbox { messages: self.messages.clone(), unwritten: Vec::new() }
    }

    /// Gives the last listen a moment to be sent. Call it once every [`ListenOutbox`] has been dropped.
    pub fn finish(self) {
        drop(self.messages);
        let start = lock(&self.request_start).unwrap_or_else(Instant::now);
        let _ = self.ended.recv_deadline(start + GRACE);
    }
}

/// The way into the file, for a thread that may wait for the disk.
pub(super) struct ListenOutbox {
    messages: Sender<ScrobblerMessage>,
    unwritten: Vec<PlayRecord>,
}

impl ListenOutbox {
    pub fn add(&mut self, play: PlayRecord) -> Outcome {
        if play.counts && is_song(&play) && self.unwritten.len() < MAX_BATCH {
            self.unwritten.push(play);
        }
        if !self.unwritten.is_empty() {
            UNSENT.append(&self.unwritten).map_err(|failure| failure.about("cannot keep a listen"))?;
            self.unwritten.clear();
            let _ = self.messages.send(ScrobblerMessage::Listened);
        }
        Ok(())
    }
}

/// The state of the thread that sends.
struct Courier {
    account: Account,
    warner: Warner,
    request_start: RequestStart,
    /// When to look at the file next. With nothing to send, the thread does not wake.
    due: Option<Instant>,
    /// The service's rate limit holds until then.
    not_before: Instant,
    pause: Duration,
    /// It is halved until a listen that the service refuses is alone.
    batch: usize,
    /// Whether the last request took so long that a player that ends might cut the next one off.
    is_slow: bool,
}

impl Courier {
    fn run(&mut self, inbox: &Receiver<ScrobblerMessage>) -> Outcome {
        loop {
            let first = match self.due {
                Some(due) => inbox.recv_deadline(due.max(self.not_before)),
                None => inbox.recv().map_err(|_| RecvTimeoutError::Disconnected),
            };
            if matches!(first, Err(RecvTimeoutError::Disconnected)) {
                return Ok(());
            }
            let mut playing = None;
            for message in first.into_iter().chain(inbox.try_iter()) {
                match message {
                    ScrobblerMessage::Playing(play) => playing = Some(play),
                    // A request that is cut off may have arrived, and would be made twice. So a slow
                    // service gets none from a player that may be about to end.
                    ScrobblerMessage::Listened if self.is_slow => {
                        self.due.get_or_insert(Instant::now() + 2 * GRACE);
                    }
                    ScrobblerMessage::Listened => self.due = Some(Instant::now()),
                }
            }
            if self.due.is_some_and(|due| due.max(self.not_before) <= Instant::now()) {
                self.send_batch()?;
            }
            if let Some(play) = playing
                && self.not_before <= Instant::now()
            {
                self.request(|account| account.announce(&play));
            }
        }
    }

    /// Makes a request, and warns of what the service says against it.
    fn request(&mut self, ask: impl FnOnce(&Account) -> Response) -> SubmissionVerdict {
        let start = Instant::now();
        *lock(&self.request_start) = Some(start);
        let Response { verdict, wait } = ask(&self.account);
        *lock(&self.request_start) = None;
        self.is_slow = start.elapsed() > GRACE * 3 / 4;
        self.not_before = Instant::now() + wait;
        match &verdict {
            SubmissionVerdict::Accepted => self.warner.recover(),
            SubmissionVerdict::Refused => {}
            SubmissionVerdict::BadToken => {
                let message = "ListenBrainz refuses the token; check `listenbrainz-token` in the config file";
                self.warner.warn(Warning { message: message.into(), needs_user: true });
            }
            SubmissionVerdict::Failed(cause) => {
                self.warner
                    .warn(Warning::passing(format!("ListenBrainz: {cause}; listens are kept for later")));
            }
        }
        verdict
    }

    /// A failure is one of the files, after which a listen could be sent twice.
    fn send_batch(&mut self) -> Outcome {
        if UNSENT.oldest(1)?.is_empty() {
            self.due = None;
            return Ok(());
        }
        let Some(_turn) = take_turn()? else {
            self.due = Some(Instant::now() + FIRST_PAUSE);
            return Ok(());
        };
        self.due = Some(Instant::now());
        // Another player may have sent them before this one had the lock.
        let plays = UNSENT.oldest(self.batch)?;
        if plays.is_empty() {
            return Ok(());
        }
        match self.request(|account| account.submit(&plays)) {
            SubmissionVerdict::Accepted => {
                self.pause = FIRST_PAUSE;
                self.batch = MAX_BATCH.min(2 * self.batch);
                UNSENT.remove_oldest(plays.len())?;
            }
            SubmissionVerdict::Refused if plays.len() > 1 => self.batch = plays.len() / 2,
            SubmissionVerdict::Refused => {
                REFUSED.append(&plays)?;
                UNSENT.remove_oldest(1)?;
                let message =
                    format!("ListenBrainz refused a listen; it is in {}", REFUSED.path()?.display());
                self.warner.warn(Warning::passing(message));
            }
            SubmissionVerdict::BadToken | SubmissionVerdict::Failed(_) => {
                self.due = Some(Instant::now() + self.pause);
                self.pause = LONGEST_PAUSE.min(2 * self.pause);
            }
        }
        Ok(())
    }
}

/// `None` while another player is sending. Where files cannot be locked, that risk is taken.
fn take_turn() -> Outcome<Option<File>> {
    let path = UNSENT.path()?.with_extension("lock");
    let opened = File::options().append(true).create(true).mode(0o600).open(&path);
    let file = opened.map_err(|error| Failure::io(path.display(), &error))?;
    Ok(if matches!(file.try_lock(), Err(std::fs::TryLockError::WouldBlock)) { None } else { Some(file) })
}
