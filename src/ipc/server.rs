//! Owning a name, and listening on its socket. Each client gets a thread, so none holds up another.

use std::fs::{File, TryLockError};
use std::io::Write;
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use crossbeam_channel::Sender;
use rustix::event::{PollFd, PollFlags, poll};

use super::session::Session;
use super::{Folder, Name};
use crate::base::{Failure, Outcome, spawn};
use crate::command::Reply;
use crate::player::Remote;

/// Well within the usual limit of open files, so that the music can always open its own.
const MAX_CLIENTS: usize = 400;
/// How long a player that is ending lets its last answers go out.
const LAST_ANSWERS: Duration = Duration::from_millis(500);

/// The right to a name. Taking it clears away what an earlier player of that name left.
pub struct Claim {
    folder: Folder,
    name: Name,
    _lock: Option<File>,
}

impl Claim {
    /// `None` if a running player has the name.
    pub fn take(folder: Folder, name: &Name) -> Outcome<Option<Self>> {
        let path = folder.lock(name);
        let failed = |error| Failure::io(path.display(), &error);
        let open = || File::options().create(true).append(true).open(&path).map_err(failed);
        let lock = (*name != Name::of_this_process()).then(open).transpose()?;
        match lock.as_ref().map_or(Ok(()), File::try_lock) {
            Ok(()) => {
                if let Some(mut lock) = lock.as_ref() {
                    let _ = lock.set_len(0).and_then(|()| write!(lock, "{}", std::process::id()));
                }
                folder.forget(name);
                Ok(Some(Self { folder, name: name.clone(), _lock: lock }))
            }
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(failed(error)),
        }
    }

    pub fn taken(name: &Name) -> Failure {
        Failure::new(format!(
            "a player called `{name}` is running already; end it with `segue quit --name {name}`"
        ))
    }
}

/// Dropping it takes the socket away.
pub struct Server {
    claim: Claim,
    /// Each command that is being answered holds a reference.
    busy: Arc<()>,
}

impl Server {
    pub fn start(claim: Claim, player: Remote) -> Outcome<Self> {
        let path = claim.folder.socket(&claim.name);
        let listener = UnixListener::bind(&path)
            .map_err(|error| Failure::io(format!("cannot listen on {}", path.display()), &error))?;
        let server = Self { claim, busy: Arc::new(()) };
        let busy = Arc::downgrade(&server.busy);
        spawn("listen", move || listen(&listener, &player, &busy))?;
        Ok(server)
    }

    /// Keeps commands that name no player away from this one.
    pub fn mark_as_script(&self) {
        let _ = File::create(self.claim.folder.script_marker(&self.claim.name));
    }

    /// A hook that makes this the player for commands that name none.
    pub fn music_marker(&self) -> impl Fn() + use<> {
        let path = self.claim.folder.marker(&self.claim.name);
        // The time is set, because the one that the file system gives is too coarse to order by.
        move || drop(File::create(&path).and_then(|marker| marker.set_modified(SystemTime::now())))
    }
}

/// Accepts clients, and watches for each to hang up, which frees its place and ends its wait at once.
fn listen(listener: &UnixListener, player: &Remote, busy: &Weak<()>) {
    let mut clients: Vec<(Arc<UnixStream>, Sender<()>)> = Vec::new();
    loop {
        // A client that has only finished writing is still there to read, so only a hang-up counts.
        let hang_ups = clients.iter().map(|(stream, _)| PollFd::new(stream, PollFlags::empty()));
        let mut watched: Vec<_> =
            [PollFd::new(listener, PollFlags::IN)].into_iter().chain(hang_ups).collect();
        let _ = poll(&mut watched, None);
        let mut is_ready = Vec::from_iter(watched.iter().map(|it| !it.revents().is_empty())).into_iter();
        let has_caller = is_ready.next() == Some(true);
        clients.retain(|_| is_ready.next() == Some(false));
        match has_caller.then(|| listener.accept()) {
            None => {}
            Some(Ok((stream, _))) if clients.len() >= MAX_CLIENTS => turn_away(stream),
            Some(Ok((stream, _))) => {
                let (stream, (is_there, presence)) = (Arc::new(stream), crossbeam_channel::bounded(0));
                let (session, its_stream) =
                    (Session::new(player.clone(), busy.clone(), presence), stream.clone());
                let serve = move || drop((session.serve(&its_stream), its_stream.shutdown(Shutdown::Both)));
                clients.extend(spawn("client", serve).map(|_| (stream, is_there)));
            }
            Some(Err(_)) => thread::sleep(Duration::from_millis(100)),
        }
    }
}

fn turn_away(mut stream: UnixStream) {
    let refusal = Reply::from(Failure::new(format!("more than the limit of {MAX_CLIENTS} clients at once")));
    let _ = stream.write_all((refusal.into_json() + "\n").as_bytes());
}

impl Drop for Server {
    fn drop(&mut self) {
        self.claim.folder.forget(&self.claim.name);
        let begun = Instant::now();
        while Arc::strong_count(&self.busy) > 1 && begun.elapsed() < LAST_ANSWERS {
            thread::sleep(Duration::from_millis(1));
        }
    }
}
