//! Turns a panic in a library's parser or decoder into the failure of one track.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::base::{Failure, Outcome};

thread_local!(static GUARDED: Cell<bool> = const { Cell::new(false) });

/// For the panic hook: whether this thread's panic will be reported as an ordinary failure.
pub fn panic_is_caught() -> bool {
    GUARDED.get()
}

pub fn guarded<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    let outer = GUARDED.replace(true);
    let outcome = catch_unwind(AssertUnwindSafe(work));
    GUARDED.set(outer);
    outcome
        .unwrap_or_else(|_| Err(Failure::new("the decoder broke down on it; the file is probably damaged")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_failure() {
        let outcome: Outcome = guarded(|| panic!("in a decoder"));
        assert!(outcome.unwrap_err().message.contains("broke down"));
        assert!(!panic_is_caught());
    }
}
