//! The tags that segue uses, from whichever scheme a file keeps them in.

use symphonia::core::meta::{MetadataRevision, RawValue, StandardTag, Tag};

use crate::command::ReplayGain;

/// R128 tags aim at -23 LUFS, and ReplayGain at -18.
const R128_TO_REPLAYGAIN: f32 = 5.0;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tags {
    pub title: Option<String>,
    pub artist: Option<String>,
    pub album: Option<String>,
    album_artist: Option<String>,
    track_loudness: Loudness,
    album_loudness: Loudness,
    loop_start: Option<u64>,
    loop_length: Option<u64>,
    loop_end: Option<u64>,
    /// From iTunSMPB: the encoder's delay, and the frames of audio after it.
    pub(super) itunes_trim: Option<(u64, u64)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Loudness {
    decibels: Option<f32>,
    peak: Option<f32>,
}

impl Tags {
    pub fn titled(title: String) -> Self {
        Self { title: Some(title), ..Self::default() }
    }

    /// Fills in what is still unknown, so the most trusted revision comes first.
    pub(super) fn fill_from(&mut self, revision: &MetadataRevision) {
        let per_track = revision.per_track.iter().flat_map(|track| &track.metadata.tags);
        for tag in revision.media.tags.iter().chain(per_track) {
            self.fill(tag);
        }
    }

    fn fill(&mut self, tag: &Tag) {
        let (slot, text) = match &tag.std {
            Some(StandardTag::TrackTitle(text)) => (&mut self.title, text),
            Some(StandardTag::Artist(text)) => (&mut self.artist, text),
            Some(StandardTag::Album(text)) => (&mut self.album, text),
            Some(StandardTag::AlbumArtist(text)) => (&mut self.album_artist, text),
            _ => {
                // ID3 keeps the name of a free-form tag in a field; MP4 puts a domain before it.
                let fields = tag.raw.sub_fields.iter().flatten().filter_map(|field| text_of(&field.value));
                for name in fields.chain([tag.raw.key.as_str()]) {
                    let name = name.rsplit(':').next().unwrap_or(name).to_ascii_uppercase().replace('_', "");
                    self.fill_number(&name, text_of(&tag.raw.value).unwrap_or_default());
                }
                return;
            }
        };
        let text = text.trim_matches(|c: char| c == '\0' || c == ' ');
        if slot.is_none() && !text.is_empty() {
            *slot = Some(text.into());
        }
    }

    fn fill_number(&mut self, name: &str, text: &str) {
        let text = text.trim_matches(|c: char| c == '\0' || c.is_whitespace());
        let number = || {
            let digits = text.trim_end_matches(|c: char| " dDbB".contains(c)).replace(',', ".");
            digits.parse::<f32>().ok().filter(|number| number.is_finite())
        };
        let r128 = || number().map(|steps| steps / 256.0 + R128_TO_REPLAYGAIN);
        let (track, album) = (&mut self.track_loudness, &mut self.album_loudness);
        match name {
            "REPLAYGAINTRACKGAIN" => track.decibels = track.decibels.or_else(number),
            "REPLAYGAINALBUMGAIN" => album.decibels = album.decibels.or_else(number),
            "REPLAYGAINTRACKPEAK" => track.peak = track.peak.or_else(number),
            "REPLAYGAINALBUMPEAK" => album.peak = album.peak.or_else(number),
            "R128TRACKGAIN" => track.decibels = r128().or(track.decibels),
            "R128ALBUMGAIN" => album.decibels = r128().or(album.decibels),
            "LOOPSTART" => self.loop_start = text.parse().ok(),
            "LOOPLENGTH" => self.loop_length = text.parse().ok(),
            "LOOPEND" => self.loop_end = text.parse().ok(),
            "ITUNSMPB" => {
                let field = |index| u64::from_str_radix(text.split_whitespace().nth(index)?, 16).ok();
                self.itunes_trim = field(1)
                    .zip(field(3))
                    .filter(|&(delay, frames)| frames > 0 && (delay | frames) < 1 << 48);
            }
            _ => {}
        }
    }

    pub fn any_artist(&self) -> Option<&String> {
        self.artist.as_ref().or(self.album_artist.as_ref())
    }

    /// The amplitude that evens the loudness, held below what would clip the tagged peak.
    /// Either kind of tag stands in for the other.
    pub fn replay_gain(&self, mode: ReplayGain) -> f32 {
        let (wanted, other) = match mode {
            ReplayGain::Off => return 1.0,
            ReplayGain::Track => (self.track_loudness, self.album_loudness),
            ReplayGain::Album => (self.album_loudness, self.track_loudness),
        };
        let Loudness { decibels, peak } = if wanted.decibels.is_some() { wanted } else { other };
        let Some(decibels) = decibels else { return 1.0 };
        let peak = peak.or(wanted.peak).or(other.peak).filter(|&peak| peak > 0.0);
        10f32.powf(decibels.clamp(-64.0, 64.0) / 20.0).min(peak.map_or(f32::MAX, f32::recip))
    }

    /// The stretch that loops, in frames. With no end, it runs to the end of the file.
    pub fn loop_points(&self) -> Option<(u64, Option<u64>)> {
        let start = self.loop_start?;
        let by_length =
            self.loop_length.filter(|&length| length > 0).map(|length| start.saturating_add(length));
        let end = by_length.or(self.loop_end.filter(|&end| end > 0));
        end.is_none_or(|end| end > start).then_some((start, end))
    }
}

fn text_of(value: &RawValue) -> Option<&str> {
    match value {
        RawValue::String(text) => Some(text),
        RawValue::StringList(texts) => texts.first().map(String::as_str),
        _ => None,
    }
}
