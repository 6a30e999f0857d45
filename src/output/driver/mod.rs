//! The ways to a speaker: a sound server's own protocol, cpal, and the null device.
//!
//! The first and the last send sound far ahead and write over it when a command comes, which is the
//! loop in [`ahead`]. cpal cannot take sound back, so its buffer is short instead.

mod ahead;
mod card;
mod interim;
mod margin;
mod null;
mod pulse;

pub use ahead::{GUARD, reach};
pub use card::Card;
pub use interim::InterimCard;
pub use null::Null;
#[cfg(feature = "fuzzing")]
pub use pulse::fuzz;
pub use pulse::{ClientConfig, SoundServer};

use std::fmt::Display;
use std::time::Duration;

use super::Rates;
use super::handle::StreamHandle;
use crate::base::{Exit, Failure, Outcome};

/// How long a device may take to answer.
pub const TIMEOUT: Duration = Duration::from_secs(5);

pub trait Driver: Send + Sync {
    /// Opens a stream and plays until the handle is closed. It has a thread to itself, and may hang.
    fn play(&self, handle: &StreamHandle) -> Outcome;

    /// The rates at which it opens a stream.
    fn rates(&self) -> Rates {
        Rates::of_a_server()
    }

    /// Whether it sends frames long before they are due, and can write over them.
    fn writes_ahead(&self) -> bool {
        true
    }
}

pub fn no_device(cause: impl Display) -> Failure {
    Failure::with_exit(
        Exit::NoDevice,
        format!("no sound device: {}", cause.to_string().trim_end_matches('.')),
    )
}

fn no_such_device(host: &str, name: &str) -> Failure {
    no_device(format!("{host} has none called `{name}` (see `segue devices`)"))
}
