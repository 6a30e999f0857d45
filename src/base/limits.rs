//! The limits that the manual states. Each refusal names its limit.

use super::{Failure, Kind, Outcome};

pub const QUEUE_ENTRIES: usize = 1_000_000;
pub const IGNORE_RULES: usize = 10_000;
pub const LIBRARY_TRACKS: usize = 2_000_000;
pub const HLS_SEGMENTS: usize = 200_000;
pub const NESTING: usize = 16;
/// Each page costs a run of yt-dlp, so pages that multiply are stopped sooner than playlists.
pub const PAGE_NESTING: usize = 4;
pub const PAGE_BYTES: usize = 32 << 20;
pub const TEXT_FILE_BYTES: u64 = 256 << 20;
pub const FEED_BYTES: u64 = 64 << 20;
pub const CHAPTERS_FILE_BYTES: u64 = 4 << 20;
pub const LINE_BYTES: usize = 1 << 20;
pub const COMMAND_LIST_BYTES: usize = 16 << 20;
pub const CROSSFADE_SECONDS: u64 = 30;
pub const EFFECT_SECONDS: u64 = 5 * 60;
pub const EFFECT_CACHE_BYTES: usize = 1 << 30;
pub const STREAMED_EFFECTS: usize = 32;
pub const VOICES: u16 = 1024;
pub const RATES: std::ops::RangeInclusive<u32> = 1000..=768_000;
pub const CHANNELS: usize = 64;
pub const BANDS: usize = 32;
pub const OUTPUTS: usize = 16;
pub const LISTENERS: usize = 100;
pub const CHAPTERS: usize = 10_000;
pub const LYRICS_BYTES: u64 = 1 << 20;
pub const COVER_BYTES: u64 = 32 << 20;
pub const COVER_PIXELS: u64 = 64_000_000;

pub fn too_many_entries() -> Failure {
    Failure::of_kind(Kind::TooManyEntries, "more than the limit of 1,000,000 queue entries")
}

pub fn too_many_tracks() -> Failure {
    Failure::new("more than the limit of 2,000,000 tracks in the library")
}

pub fn too_many_segments() -> Failure {
    Failure::new("more than the limit of 200,000 segments in an HLS playlist")
}

pub fn too_deep() -> Failure {
    Failure::new(format!("nested deeper than the limit of {NESTING}"))
}

pub fn pages_too_deep() -> Failure {
    Failure::new(format!("web pages nested deeper than the limit of {PAGE_NESTING}"))
}

pub fn check_page(bytes: usize) -> Outcome {
    match bytes {
        ..=PAGE_BYTES => Ok(()),
        _ => {
            Err(Failure::new(format!("yt-dlp's answer is larger than the limit of {} MiB", PAGE_BYTES >> 20)))
        }
    }
}

pub fn text_too_big() -> Failure {
    larger_than(TEXT_FILE_BYTES)
}

pub fn larger_than(limit: u64) -> Failure {
    Failure::new(format!("larger than the limit of {} MiB", limit >> 20))
}

pub fn lyrics_too_large() -> Failure {
    Failure::new(format!("the lyrics are larger than the limit of {} MiB", LYRICS_BYTES >> 20))
}

pub fn line_too_long() -> Failure {
    Failure::new(format!("the command line is longer than the limit of {} MiB", LINE_BYTES >> 20))
}

pub fn check_outputs(count: usize) -> Outcome {
    if count > OUTPUTS {
        Err(Failure::usage(format!("more than the limit of {OUTPUTS} outputs")))
    } else {
        Ok(())
    }
}

pub fn check_cover(bytes: u64) -> Outcome {
    match bytes {
        ..=COVER_BYTES => Ok(()),
        _ => Err(Failure::new(format!("the cover is larger than the limit of {} MiB", COVER_BYTES >> 20))),
    }
}

pub fn check_picture(width: u64, height: u64) -> Outcome {
    match width.saturating_mul(height) {
        ..=COVER_PIXELS => Ok(()),
        _ => Err(Failure::new("the cover is larger than the limit of 64 megapixels")),
    }
}
