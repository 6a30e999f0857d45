//! From bytes to stereo frames, exact in length and in seeks.
//!
//! A [`container`] cuts the bytes into packets and says where each belongs; a [`codec`] turns a
//! packet into frames; [`Decoder`] trims and joins them. What a library gets wrong is mended in the
//! container or codec that meets it.

mod codec;
mod container;
mod decoder;
mod downmix;
mod guard;
mod landmarks;
mod options;
mod span;
mod tags;

pub use container::{Survey, embedded_cover, embedded_lyrics, hls_stream, is_only_audio, survey};
pub use decoder::{Decoder, Facts};
pub use guard::{guarded, panic_is_caught};
pub use options::{RawFormat, ReadOptions, SampleEncoding, Vorbis};
pub use tags::{ChapterMarks, Loudness, ReplayGain, Side, Tag, TaggedLyrics, Tags};
