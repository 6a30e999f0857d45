//! A list of sources on standard input.

use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStringExt;

use rustix::fs::FileType;

use crate::base::{Failure, Outcome, files, limits};
use crate::source::is_audio_and_no_text;

/// A terminal and `/dev/null` are not lists.
pub fn is_piped() -> bool {
    rustix::fs::fstat(io::stdin())
        .is_ok_and(|found| FileType::from_raw_mode(found.st_mode) != FileType::CharacterDevice)
}

/// Empty if nothing is piped.
pub fn piped_list() -> Outcome<Vec<OsString>> {
    let read = || split(&files::read_limited(io::stdin(), None)?);
    if is_piped() {
        read().map_err(|failure| failure.about("the list on standard input"))
    } else {
        Ok(Vec::new())
    }
}

/// With a NUL in it, only NULs divide it, so that names may hold line ends.
fn split(bytes: &[u8]) -> Outcome<Vec<OsString>> {
    if is_audio_and_no_text(bytes) {
        return Err(Failure::usage("this is audio, not a list; play it with `segue -`"));
    }
    let decoded = encoding_rs::Encoding::for_bom(bytes).map(|(encoding, _)| encoding.decode(bytes).0);
    let bytes = decoded.as_deref().map_or(bytes, str::as_bytes);
    let separators: &[u8] = if bytes.contains(&0) { b"\0" } else { b"\r\n" };
    let names = bytes.split(|byte| separators.contains(byte)).filter(|name| !name.trim_ascii().is_empty());
    // An M3U that is piped in has these, and a file's name hardly ever starts so.
    let names = names.filter(|name| !name.starts_with(b"#EXT"));
    let names: Vec<_> =
        names.take(limits::QUEUE_ENTRIES + 1).map(|name| OsString::from_vec(name.into())).collect();
    if names.len() > limits::QUEUE_ENTRIES { Err(limits::too_many_entries()) } else { Ok(names) }
}
