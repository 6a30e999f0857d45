//! The player: a state machine on one thread, between the commands and the mixer.
//!
//! A command is *prepared* on the thread of whoever gave it, where it may be slow and may fail, and
//! what that gives is *applied* on the player's, where it is quick. Questions are answered from a
//! [`Snapshot`]. So the player waits for no file, no client and no device.
//!
//! Each file imports only from those below it in this list.

// What moves the player through time: a device's clock, or frame after frame.
mod live;
mod stepper;

// The way in for commands.
mod remote;

mod prepare;

mod listing;

// The player itself, and what it is made of.
mod state;

mod snapshot;
mod waiting;

mod lyrics;

mod restart;

mod decoders;
mod lister;
mod saved;

mod history;

mod effects;
mod music;

mod decoder_thread;
mod outbox;
mod tracklist;

mod clock;
mod heard;
mod jingle;
mod joins;
mod notices;
mod operator;

pub use decoder_thread::Timing;
pub use effects::{sound_names, sounds_folder};
pub use history::Account;
pub use live::{Lifetime, play_live};
pub use music::TrackCounts;
pub use notices::{Notice, Subscription};
pub use operator::OperatorRequest;
pub use prepare::Caller;
pub use remote::Remote;
pub use restart::Restart;
pub use saved::StateStore;
pub use snapshot::Snapshot;
pub use state::{Player, Setup};
pub use stepper::Stepper;
pub use waiting::Until;
