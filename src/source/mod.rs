//! Where bytes come from: files, pipes and HTTP, and what kind of thing they are.

mod http;
mod icy;
mod input;
mod location;
mod sniff;

pub use input::{Input, Watch};
pub use location::{Location, lowercase_extension};
pub use sniff::{Content, ListFormat, sniff};
