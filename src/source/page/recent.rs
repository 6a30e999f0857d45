//! What yt-dlp said lately. The tracks of one page share a run, and a source that keeps failing gets
//! fewer and fewer.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, TryLockError};
use std::thread;
use std::time::{Duration, Instant};

use super::answer::{self, PageTrack};
use super::process;
use crate::base::{Kind, Outcome, lock};
use crate::source::ReadContext;
use crate::source::link::PageSound;

/// For so long, an answer also serves other entries.
const FRESH: Duration = Duration::from_secs(30);
/// The seconds between runs for one page, by how many in a row have led to no sound.
const PAUSES: [u64; 4] = [0, 5, 15, 60];
const MAX_PAGES: usize = 32;

/// The page that was asked for last is at the back.
static PAGES: Mutex<VecDeque<(String, PageSlot)>> = Mutex::new(VecDeque::new());

/// It is locked while yt-dlp runs for its page.
type PageSlot = Arc<Mutex<Option<PageRun>>>;

struct PageRun {
    items: Outcome<Arc<[PageTrack]>>,
    ended: Instant,
    /// How many runs in a row before this one led to no sound.
    misses: usize,
}

impl PageRun {
    fn sounds(&self) -> impl Iterator<Item = &Arc<PageSound>> {
        let items = self.items.as_deref().unwrap_or_default();
        items.iter().filter_map(|item| if let PageTrack::Sound(sound) = item { Some(sound) } else { None })
    }

    fn has_played(&self) -> bool {
        self.sounds().any(|sound| sound.has_played.load(SeqCst))
    }

    /// Whether its answer is to be given again, in place of another run.
    fn stands(&self, dead: Option<&Arc<PageSound>>) -> bool {
        let age = self.ended.elapsed();
        let is_dead = dead.is_some_and(|dead| self.sounds().any(|sound| Arc::ptr_eq(sound, dead)));
        if self.items.is_ok() && !is_dead {
            return age < FRESH;
        }
        let misses = if self.items.is_err() { self.misses + 1 } else { self.misses };
        !self.has_played() && age.as_secs() < PAUSES[misses.min(PAUSES.len() - 1)]
    }
}

/// The items of a page. `dead` is a sound of an earlier answer that no longer opens.
pub(super) fn items_of(
    page: &str,
    dead: Option<&Arc<PageSound>>,
    context: &ReadContext,
) -> Outcome<Arc<[PageTrack]>> {
    let slot = slot_of(page);
    let mut last = loop {
        context.check_wanted()?;
        match slot.try_lock() {
            Ok(last) => break last,
            Err(TryLockError::Poisoned(last)) => break last.into_inner(),
            Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(20)),
        }
    };
    let misses = match &*last {
        Some(run) if run.stands(dead) => return run.items.clone(),
        Some(run) if !run.has_played() => run.misses + 1,
        _ => 0,
    };
    let items = process::run(page, context).and_then(|json| answer::read(&json));
    let is_not_installed = items.as_ref().is_err_and(|failure| failure.kind == Kind::Unsupported);
    if !context.is_abandoned() && !is_not_installed {
        *last = Some(PageRun { items: items.clone(), ended: Instant::now(), misses });
    }
    items
}

fn slot_of(page: &str) -> PageSlot {
    let mut pages = lock(&PAGES);
    let place = pages.iter().position(|(known, _)| known == page);
    let (page, slot) =
        place.and_then(|place| pages.remove(place)).unwrap_or((page.into(), PageSlot::default()));
    if pages.len() == MAX_PAGES {
        pages.pop_front();
    }
    pages.push_back((page, slot.clone()));
    slot
}
