//! What every layer may use: failures, limits, safe text, and the calls that need the operating system.

mod failure;
pub mod files;
pub mod limits;
pub mod overwrite;
pub mod system;
pub mod text;

pub use failure::{Exit, Failure, Kind, Outcome, cause};

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{Builder, JoinHandle};

/// Locks a mutex even if a thread panicked while holding it: a decoder's panic must not spread.
pub fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts a thread under a name that shows in `top -H` and in profiles.
pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Outcome<JoinHandle<()>> {
    Builder::new().name(name.into()).spawn(work).map_err(|error| Failure::io("cannot start a thread", &error))
}

/// Property tests try the same cases on every run. `make fuzz` has them try more.
#[cfg(test)]
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    let cases = cases * std::env::var("FUZZ_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
