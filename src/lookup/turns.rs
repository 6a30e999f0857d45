//! Bounds the threads that a stalled disk can hold.
//!
//! A look at a file cannot be interrupted. So only one thread looks at each file, and only so many look
//! at all. The others wait here, where they can be told to give up.

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use crate::base::lock;
use crate::source::ReadContext;
use crate::track::Entry;

const MAX_AT_ONCE: usize = 16;
const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// The entries that are being looked at.
static BUSY: Mutex<Vec<Arc<Entry>>> = Mutex::new(Vec::new());

/// The right to look at an entry's file, until it is dropped.
pub(super) struct FileTurn<'a>(&'a Arc<Entry>);

impl<'a> FileTurn<'a> {
    /// Returns `None` once the context is abandoned.
    pub fn wait_for(entry: &'a Arc<Entry>, context: &ReadContext) -> Option<Self> {
        while !context.is_abandoned() {
            let mut busy = lock(&BUSY);
            if busy.len() < MAX_AT_ONCE && busy.iter().all(|other| other.location != entry.location) {
                busy.push(entry.clone());
                return Some(Self(entry));
            }
            drop(busy);
            thread::sleep(POLL_INTERVAL);
        }
        None
    }
}

impl Drop for FileTurn<'_> {
    fn drop(&mut self) {
        lock(&BUSY).retain(|other| !Arc::ptr_eq(other, self.0));
    }
}
