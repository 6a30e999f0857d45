//! Where bytes come from: files, the user's music folders, pipes, HTTP, HLS and web pages, and what kind
//! of thing they are.

mod context;
mod cookies;
mod encoding;
mod foreign;
pub mod hls;
mod input;
mod link;
mod location;
pub mod music_folders;
pub mod page;
mod pipe;
mod retries;
mod sniff;
mod web;

pub use context::ReadContext;
pub use encoding::Encoding;
pub use foreign::Foreign;
pub use input::{Input, Sequence};
pub use link::{About, PageLink};
pub use location::{Location, clean_path, lowercase_extension, unescaped_path, without_parent_steps};
pub use pipe::{Pipe, USED_UP};
pub use retries::{Backoff, Retries};
pub use sniff::{AUDIO_EXTENSIONS, Content, ListFormat, is_audio_and_no_text, is_transport_stream, sniff};
pub use web::post_json;

#[cfg(feature = "fuzzing")]
pub fn fuzz(bytes: &[u8]) {
    web::fuzz(bytes);
    let _ = hls::playlist::parse(bytes);
}
