//! What every layer may use: failures, limits, safe text, and the calls that need the operating system.

pub mod collate;
pub mod colour;
mod failure;
pub mod files;
pub mod limits;
pub mod overwrite;
pub mod sockets;
pub mod system;
pub mod text;
pub mod urls;
pub mod width;
pub mod words;
pub mod xml;

pub use failure::{Exit, Failure, Kind, Outcome, cause};

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{Builder, JoinHandle};
use std::time::{Duration, UNIX_EPOCH};

/// Locks a mutex even if a thread panicked while holding it: a decoder's panic must not spread.
pub fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn unix_time() -> Duration {
    UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// Starts a thread under a name that shows in `top -H` and in profiles.
pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Outcome<JoinHandle<()>> {
    // It is boxed, so that the code that starts a thread is there once and not for each caller.
    let work: Box<dyn FnOnce() + Send> = Box::new(work);
    Builder::new().name(name.into()).spawn(work).map_err(|error| Failure::io("cannot start a thread", &error))
}

/// Does `work` for each item on every core, and gives the results in the items' order.
pub fn on_every_core<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let share = || {
        let places = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        places.map_while(|place| Some((place, work(items.get(place)?)))).collect::<Vec<_>>()
    };
    let mut results = std::thread::scope(|scope| {
        let start = |_| Builder::new().name("scan".into()).spawn_scoped(scope, share).ok();
        let helpers: Vec<_> = (1..cores.min(items.len())).filter_map(start).collect();
        let mut results = share();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|&(place, _)| place);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Property tests try the same cases on every run. `make fuzz` has them try more.
#[cfg(test)]
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    let cases = cases * std::env::var("FUZZ_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
