//! The titles of an MP3 mount. Each is a request of its own, made on a thread so that the sound never waits.

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use super::server::IcecastServer;
use crate::base::{Outcome, spawn};
use crate::source::Backoff;

/// The thread ends when this is dropped.
pub(super) struct TitleSender(Sender<String>);

impl TitleSender {
    pub fn start(server: IcecastServer) -> Outcome<Self> {
        let (sender, titles) = crossbeam_channel::unbounded();
        spawn("titles", move || {
            while let Ok(title) = titles.recv() {
                deliver(&server, title, &titles);
            }
        })?;
        Ok(Self(sender))
    }

    pub fn send(&self, title: String) {
        if !title.is_empty() {
            let _ = self.0.send(title);
        }
    }
}

/// Icecast refuses a title until a new source is running, so it is tried again. A later title takes its place.
fn deliver(server: &IcecastServer, mut title: String, later: &Receiver<String>) {
    let mut backoff = Backoff::new(None);
    loop {
        title = later.try_iter().last().unwrap_or(title);
        if is_taken(server, &title) {
            return;
        }
        let Some(pause) = backoff.after_failure() else { return };
        match later.recv_timeout(pause) {
            Ok(next) => title = next,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}

fn is_taken(server: &IcecastServer, title: &str) -> bool {
    let mount = Vec::from_iter(percent_decode_str(server.mount()));
    let path = format!(
        "/admin/metadata?mode=updinfo&charset=UTF-8&mount={}&song={}",
        percent_encode(&mount, NON_ALPHANUMERIC),
        percent_encode(title.as_bytes(), NON_ALPHANUMERIC),
    );
    server.ask("GET", &path, "Connection: close\r\n").is_ok_and(|(_, answer)| answer.status == 200)
}
