//! Which stream of a master playlist to play.

use super::playlist::{MasterPlaylist, Variant};

/// No more streams than this are tried.
const MAX_CANDIDATES: usize = 8;
/// A variant that says nothing else about itself is taken for video above this many bits a second.
const MAX_AUDIO_BANDWIDTH: u64 = 400_000;
const VIDEO_CODECS: [&str; 8] = ["avc", "hvc", "hev", "vp0", "av01", "dvh", "dva", "mp4v"];

/// The best for listening come first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum VariantContent {
    Audio,
    ProbablyAudio,
    VideoAndAudio,
    Video,
}

pub struct StreamCandidate<'a> {
    pub uri: &'a str,
    /// Candidates with the same bandwidth are spares for each other.
    pub bandwidth: u64,
}

/// The streams in the order to try them: audio from the best down, then video from the smallest up.
/// Equals stay in the playlist's order, which puts a spare after the stream that it stands in for.
pub fn candidates(master: &MasterPlaylist) -> Vec<StreamCandidate<'_>> {
    if master.variants.is_empty() {
        return rendition(master, None)
            .map(|uri| StreamCandidate { uri, bandwidth: 0 })
            .into_iter()
            .collect();
    }
    let mut variants: Vec<_> = master.variants.iter().collect();
    variants.sort_by_cached_key(|variant| match content_of(variant) {
        audio @ (VariantContent::Audio | VariantContent::ProbablyAudio) => {
            (audio, u64::MAX - variant.bandwidth)
        }
        video => (video, variant.bandwidth),
    });
    let mut candidates: Vec<StreamCandidate> = Vec::new();
    for variant in variants.into_iter().take(MAX_CANDIDATES) {
        let separate = variant.audio_group.as_deref().and_then(|group| rendition(master, Some(group)));
        let uri = separate.unwrap_or(&variant.uri);
        if candidates.iter().all(|earlier| earlier.uri != uri) {
            candidates.push(StreamCandidate { uri, bandwidth: variant.bandwidth });
        }
    }
    candidates
}

fn content_of(variant: &Variant) -> VariantContent {
    let is_video = |codec: &str| VIDEO_CODECS.iter().any(|video| codec.trim().starts_with(video));
    let codecs = || variant.codecs.split(',');
    if codecs().all(is_video) && variant.audio_group.is_none() {
        VariantContent::Video
    } else if variant.has_resolution || codecs().any(is_video) {
        VariantContent::VideoAndAudio
    } else if !variant.codecs.is_empty() {
        VariantContent::Audio
    } else if variant.bandwidth <= MAX_AUDIO_BANDWIDTH {
        VariantContent::ProbablyAudio
    } else {
        VariantContent::VideoAndAudio
    }
}

/// The URI of a group's default sound, or else of its first.
fn rendition<'a>(master: &'a MasterPlaylist, group: Option<&str>) -> Option<&'a str> {
    let of_group = master.renditions.iter().filter(|it| group.is_none_or(|group| it.group == group));
    of_group.min_by_key(|it| !it.is_default)?.uri.as_deref()
}
