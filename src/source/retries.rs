//! When a source that was lost is asked for again.

use std::str::FromStr;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

/// The pause before each attempt, in milliseconds.
const PAUSES: [u64; 6] = [100, 250, 500, 1000, 2000, 4000];
/// With `--retry` no pause is longer than this, so that a stream is soon heard once it is back.
const MAX_PAUSE_WITH_RETRY: Duration = Duration::from_secs(2);
/// Without `--retry`, no attempt begins later than this after the first of a row has failed.
const DEFAULT_WINDOW: Duration = Duration::from_secs(9);

/// How often in a row a lost stream is tried again.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Retries {
    Times(u32),
    Forever,
}

impl FromStr for Retries {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.eq_ignore_ascii_case("forever") {
            return Ok(Self::Forever);
        }
        text.parse().map(Self::Times).or(Err("expected a count from 0, or `forever`"))
    }
}

/// The policy for connecting again, for downloads, HLS playlists and stations alike.
pub struct Backoff {
    retries: Option<Retries>,
    /// How many attempts in a row have failed.
    failures: usize,
    first_failure: Option<Instant>,
}

impl Backoff {
    /// A stream that has flowed this long earns a fresh set of attempts.
    pub const STEADY: Duration = Duration::from_secs(1);

    /// With no `retries`, it tries for about 9 s.
    pub fn new(retries: Option<Retries>) -> Self {
        Self { retries, failures: 0, first_failure: None }
    }

    pub fn reset(&mut self) {
        *self = Self::new(self.retries);
    }

    /// Counts a failure, and returns the pause before the next attempt. `None` means giving up.
    pub fn after_failure(&mut self) -> Option<Duration> {
        let first_failure = *self.first_failure.get_or_insert_with(Instant::now);
        let is_spent = match self.retries {
            None => self.failures >= PAUSES.len() || first_failure.elapsed() >= DEFAULT_WINDOW,
            Some(Retries::Times(max)) => self.failures >= max as usize,
            Some(Retries::Forever) => false,
        };
        if is_spent {
            return None;
        }
        let pause = Duration::from_millis(PAUSES[self.failures.min(PAUSES.len() - 1)]);
        self.failures += 1;
        Some(if self.retries.is_some() { pause.min(MAX_PAUSE_WITH_RETRY) } else { pause })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pauses(backoff: &mut Backoff) -> Vec<u128> {
        std::iter::from_fn(|| backoff.after_failure()).take(8).map(|pause| pause.as_millis()).collect()
    }

    #[test]
    fn the_pauses_grow_until_the_attempts_are_spent_and_a_reset_starts_again() {
        assert_eq!(pauses(&mut Backoff::new(None)), [100, 250, 500, 1000, 2000, 4000]);
        assert_eq!(pauses(&mut Backoff::new(Some(Retries::Forever)))[4..], [2000; 4]);
        let mut twice = Backoff::new(Some(Retries::Times(2)));
        assert_eq!(pauses(&mut twice), [100, 250]);
        twice.reset();
        assert_eq!(pauses(&mut twice), [100, 250]);
    }
}
