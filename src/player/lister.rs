//! Lists the source of an endless queue again, on a thread of its own, so that new files join in.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, TryRecvError};

use crate::base::spawn;
use crate::lookup;
use crate::queue::{Pool, PoolSource, Rotation};

/// Before a listing, the thread rests for this many times as long as the last one took, within bounds.
const REST_FACTOR: u32 = 20;
const SHORTEST_REST: Duration = Duration::from_secs(1);
const LONGEST_REST: Duration = Duration::from_secs(60);

struct ListedPool {
    /// There is none if nothing has changed.
    pool: Option<Pool>,
    took: Duration,
}

#[derive(Default)]
pub(super) struct Lister {
    running: Option<(Arc<PoolSource>, Receiver<ListedPool>)>,
    last_took: Duration,
}

impl Lister {
    /// Starts a listing, unless one of that source is under way. The caller is unparked when it is done.
    pub fn start(&mut self, rotation: &Rotation) {
        let source = rotation.source().clone();
        if self.running.as_ref().is_some_and(|(other, _)| Arc::ptr_eq(other, &source)) {
            return;
        }
        let (sender, listed) = crossbeam_channel::bounded(1);
        self.running = Some((source.clone(), listed));
        let old = rotation.pool().cloned();
        let rest = (self.last_took * REST_FACTOR).clamp(SHORTEST_REST, LONGEST_REST);
        let player = thread::current();
        let _ = spawn("list", move || {
            if old.is_some() {
                thread::sleep(rest);
            }
            let begun = Instant::now();
            let entries = lookup::list_again(&source);
            let took = begun.elapsed();
            let pool = lookup::renewed_pool(source, entries, old.as_deref());
            let _ = sender.send(ListedPool { pool, took });
            player.unpark();
        });
    }

    /// What a listing that has ended has found, if that is new.
    pub fn take_pool(&mut self) -> Option<Pool> {
        let outcome = self.running.as_ref()?.1.try_recv();
        if matches!(outcome, Err(TryRecvError::Empty)) {
            return None;
        }
        self.running = None;
        let ListedPool { pool, took } = outcome.ok()?;
        self.last_took = took;
        pool
    }
}
