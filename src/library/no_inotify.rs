//! On other systems than Linux no folder tells of its changes, so only the scan at the start is made.

use std::io;
use std::os::fd::AsFd;
use std::path::Path;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

pub(super) struct Inotify;

impl Inotify {
    pub fn new() -> io::Result<Self> {
        Ok(Self)
    }

    pub fn replace(&self, name_folders: impl FnOnce()) -> bool {
        name_folders();
        false
    }

    pub fn add(&self, _: &Path) {}

    pub fn has_hit_limit(&self) -> bool {
        false
    }

    pub fn wait(&self, bell: impl AsFd, timeout: Option<Duration>) -> bool {
        let timeout = timeout.and_then(|it| Timespec::try_from(it).ok());
        let _ = poll(&mut [PollFd::new(&bell, PollFlags::IN)], timeout.as_ref());
        false
    }
}
