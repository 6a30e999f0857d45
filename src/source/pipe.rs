//! A pipe that can be looked ahead into and given up, and then still be played from its start.
//!
//! It keeps what is read from it until it is told that this reading is the one being heard.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::ReadContext;
use crate::base::lock;

/// Far more than fills a ring. Only a cut far into the pipe reads more before it is heard.
const MAX_KEPT: usize = 64 << 20;
/// How often a reader that has nothing to read looks whether it is still wanted.
const POLL_INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 200_000_000 };
pub const USED_UP: &str = "a pipe can be played only once";

pub struct Pipe {
    file: File,
    keeps: AtomicBool,
    state: Mutex<PipeState>,
}

#[derive(Default)]
struct PipeState {
    /// The bytes from the start of the pipe, for as long as they are kept.
    kept: Vec<u8>,
    /// How many bytes have been taken from the pipe.
    read: u64,
    /// A FIFO would give more if a second writer came; what has ended stays ended.
    has_ended: bool,
}

impl Pipe {
    pub(super) fn new(file: File) -> Self {
        Self { file, keeps: true.into(), state: Mutex::default() }
    }

    /// Stops keeping what is read, so the pipe cannot be played again.
    pub fn use_up(&self) {
        self.keeps.store(false, SeqCst);
    }

    pub(super) fn read_at(
        &self,
        position: u64,
        buffer: &mut [u8],
        context: &ReadContext,
    ) -> io::Result<usize> {
        // How much had been read when the pipe was found to have more.
        let mut ready_at = None;
        loop {
            let mut state = lock(&self.state);
            // Under the lock, so that a reader that was given up takes nothing from the next one.
            context.check()?;
            if position < state.kept.len() as u64 {
                return (&state.kept[position as usize..]).read(buffer);
            } else if position < state.read {
                return Err(io::Error::other(USED_UP));
            } else if state.has_ended || buffer.is_empty() {
                return Ok(0);
            } else if ready_at == Some(state.read) {
                match (&self.file).read(buffer) {
                    Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                    Err(error) => return Err(error),
                    Ok(count) => {
                        state.note(&buffer[..count], self.keeps.load(SeqCst));
                        return Ok(count);
                    }
                }
            }
            drop(state);
            let is_ready = poll(&mut [PollFd::new(&self.file, PollFlags::IN)], Some(&POLL_INTERVAL)) == Ok(1);
            ready_at = if is_ready { Some(position) } else { None };
        }
    }
}

impl PipeState {
    fn note(&mut self, bytes: &[u8], keeps: bool) {
        if keeps && self.read < MAX_KEPT as u64 {
            self.kept.extend(bytes);
        } else {
            self.kept = Vec::new();
        }
        self.read += bytes.len() as u64;
        self.has_ended = bytes.is_empty();
    }
}
