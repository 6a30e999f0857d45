//! Ends the work on a question when the client that asked it has left.

use std::sync::{Arc, Mutex};
use std::thread::{self, Builder};

use crossbeam_channel::{Receiver, select};

use crate::base::lock;
use crate::source::ReadContext;

/// Whoever waits for an answer.
#[derive(Default)]
pub struct Asker {
    /// The context of the source that is being read. It is abandoned when the asker leaves.
    current: Mutex<Arc<ReadContext>>,
}

impl Asker {
    /// Does `work` for a client whose `presence` disconnects when it hangs up.
    pub fn serve<T>(presence: Option<&Receiver<()>>, work: impl FnOnce(&Self) -> T) -> T {
        let asker = &Self::default();
        let Some(presence) = presence else { return work(asker) };
        let worker = thread::current();
        thread::scope(|scope| {
            let (_working, finished) = crossbeam_channel::bounded::<()>(0);
            // If no thread can be started, the work simply runs to its end.
            let _ = Builder::new().name("asker".into()).spawn_scoped(scope, move || {
                select! {
                    recv(finished) -> _ => {}
                    recv(presence) -> _ => {
                        lock(&asker.current).abandon();
                        worker.unpark();
                    }
                }
            });
            work(asker)
        })
    }

    /// A context for the next source, or `None` once the asker has left. Each source has its own timeout.
    pub(super) fn next_context(&self) -> Option<Arc<ReadContext>> {
        let mut current = lock(&self.current);
        if current.is_abandoned() {
            return None;
        }
        *current = Arc::default();
        Some(current.clone())
    }
}
