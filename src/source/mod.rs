//! Where bytes come from: files, pipes and HTTP, and what kind of thing they are.

mod http;
mod icy;
mod input;
mod location;
mod pipe;
mod sniff;
mod watch;

pub use input::Input;
pub use location::{Location, lowercase_extension, tidy};
pub use pipe::{Pipe, USED_UP};
pub use sniff::{Content, ListFormat, sniff};
pub use watch::Watch;
