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
use super::{Name, SocketFolder};
use crate::base::{Failure, Outcome, spawn};
use crate::command::Reply;
use crate::player::Remote;

/// This is well within the usual limit of open files, so that the music can always open its own.
const MAX_CLIENTS: usize = 400;
/// How long a player that is ending lets its last answers go out.
const LAST_ANSWERS_TIMEOUT: Duration = Duration::from_millis(500);

/// The right to a name. Taking it clears away what an earlier player of that name left.
pub struct Claim {
    folder: SocketFolder,
    name: Name,
    _lock: Option<File>,
}

impl Claim {
    /// `None` if a running player has the name.
    pub fn take(folder: SocketFolder, name: &Name) -> Outcome<Option<Self>> {
        let path = folder.lock(name);
        let failed = |error| Failure::io(path.display(), &error);
        let mut lock = None;
        // No other process can want the name that is made from this one's pid.
        if *name != Name::of_this_process() {
            let mut file = File::options().create(true).append(true).open(&path).map_err(failed)?;
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(error)) => return Err(failed(error)),
            }
            let _ = file.set_len(0).and_then(|()| write!(file, "{}", std::process::id()));
            lock = Some(file);
        }
        folder.forget(name);
        Ok(Some(Self { folder, name: name.clone(), _lock: lock }))
    }

    /// Waits until the player that has the name has ended.
    pub fn take_when_free(folder: SocketFolder, name: &Name) -> Outcome<Self> {
        let path = folder.lock(name);
        loop {
            if let Some(claim) = Self::take(folder.clone(), name)? {
                return Ok(claim);
            }
            let released = File::open(&path).and_then(|file| file.lock());
            released.map_err(|error| Failure::io(path.display(), &error))?;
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

    /// Of the commands that name no player, only a few reach one that is marked so.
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

struct SocketClient {
    stream: Arc<UnixStream>,
    /// Dropping this tells the client's session that it has hung up.
    _presence: Sender<()>,
}

impl SocketClient {
    fn start(stream: UnixStream, player: &Remote, busy: &Weak<()>) -> Outcome<Self> {
        let stream = Arc::new(stream);
        let (sender, presence) = crossbeam_channel::bounded(0);
        let session = Session::new(player.clone(), busy.clone(), presence);
        let served = stream.clone();
        spawn("client", move || {
            let _ = session.serve(&served);
            let _ = served.shutdown(Shutdown::Both);
        })?;
        Ok(Self { stream, _presence: sender })
    }
}

/// Accepts clients, and watches for each to hang up, which frees its place and ends its wait at once.
fn listen(listener: &UnixListener, player: &Remote, busy: &Weak<()>) {
    let mut clients: Vec<SocketClient> = Vec::new();
    loop {
        let mut watched = vec![PollFd::new(listener, PollFlags::IN)];
        // A client that has only finished writing is still there to read, so only a hang-up counts.
        watched.extend(clients.iter().map(|client| PollFd::new(&client.stream, PollFlags::empty())));
        let _ = poll(&mut watched, None);
        let mut is_ready = Vec::from_iter(watched.iter().map(|it| !it.revents().is_empty())).into_iter();
        let has_caller = is_ready.next() == Some(true);
        clients.retain(|_| is_ready.next() == Some(false));
        if !has_caller {
            continue;
        }
        match listener.accept() {
            Ok((stream, _)) if clients.len() >= MAX_CLIENTS => turn_away(stream),
            Ok((stream, _)) => {
                if let Ok(client) = SocketClient::start(stream, player, busy) {
                    clients.push(client);
                }
            }
            Err(_) => thread::sleep(Duration::from_millis(100)),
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
        while Arc::strong_count(&self.busy) > 1 && begun.elapsed() < LAST_ANSWERS_TIMEOUT {
            thread::sleep(Duration::from_millis(1));
        }
    }
}
