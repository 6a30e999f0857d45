//! The tags that segue uses.

use serde::{Deserialize, Serialize};
use symphonia::core::meta::{MetadataRevision, RawValue, StandardTag};

use crate::command::ReplayGain;

/// R128 tags aim at -23 LUFS, and ReplayGain at -18.
const R128_TO_REPLAYGAIN: f32 = 5.0;
const SEPARATOR: &str = "; ";
/// Once a tag is this long, no further value is joined to it.
const MOST_JOINED_BYTES: usize = 4096;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tags {
    pub title: Option<String>,
    pub artist: Option<String>,
    pub album: Option<String>,
    pub album_artist: Option<String>,
    pub number: Option<u32>,
    pub disc: Option<u32>,
    pub date: Option<String>,
    pub genre: Option<String>,
    pub track_loudness: Loudness,
    pub album_loudness: Loudness,
    /// Of a disc image.
    pub cue_sheet: Option<String>,
    loop_start: Option<u64>,
    loop_length: Option<u64>,
    loop_end: Option<u64>,
    /// From iTunSMPB: the encoder's delay, and the frames of audio after it.
    pub(in crate::decode) itunes_trim: Option<(u64, u64)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Loudness {
    pub(super) decibels: Option<f32>,
    pub(super) peak: Option<f32>,
}

impl Loudness {
    /// A peak belongs with its gain.
    pub fn or(self, other: Self) -> Self {
        if self.decibels.is_some() { self } else { Self { peak: other.peak.or(self.peak), ..other } }
    }
}

impl Tags {
    pub fn titled(title: String) -> Self {
        Self { title: Some(title), ..Self::default() }
    }

    /// These, with `other` where they say nothing.
    pub fn or(self, other: Self) -> Self {
        Self {
            title: self.title.or(other.title),
            artist: self.artist.or(other.artist),
            album: self.album.or(other.album),
            album_artist: self.album_artist.or(other.album_artist),
            number: self.number.or(other.number),
            disc: self.disc.or(other.disc),
            date: self.date.or(other.date),
            genre: self.genre.or(other.genre),
            track_loudness: self.track_loudness.or(other.track_loudness),
            album_loudness: self.album_loudness.or(other.album_loudness),
            cue_sheet: self.cue_sheet.or(other.cue_sheet),
            loop_start: self.loop_start.or(other.loop_start),
            loop_length: self.loop_length.or(other.loop_length),
            loop_end: self.loop_end.or(other.loop_end),
            itunes_trim: self.itunes_trim.or(other.itunes_trim),
        }
    }

    /// From the schemes that symphonia reads: Vorbis comments and MP4's.
    pub(in crate::decode) fn of_revision(revision: &MetadataRevision) -> Self {
        let (per_track, mut tags) =
            (revision.per_track.iter().flat_map(|track| &track.metadata.tags), Self::default());
        for tag in revision.media.tags.iter().chain(per_track) {
            match (&tag.std, &tag.raw.value) {
                (Some(StandardTag::TrackTitle(text)), _) => tags.add("title", text),
                (Some(StandardTag::Artist(text)), _) => tags.add("artist", text),
                (Some(StandardTag::Album(text)), _) => tags.add("album", text),
                (Some(StandardTag::AlbumArtist(text)), _) => tags.add("album artist", text),
                (Some(StandardTag::Genre(text)), _) => tags.add("genre", text),
                (Some(StandardTag::RecordingDate(text) | StandardTag::ReleaseDate(text)), _) => {
                    tags.add("date", text)
                }
                (Some(StandardTag::TrackNumber(number)), _) => tags.add("track", &number.to_string()),
                (Some(StandardTag::DiscNumber(number)), _) => tags.add("disc", &number.to_string()),
                // MP4 puts a domain before the name of a free-form tag.
                (_, RawValue::String(text)) => {
                    tags.add(tag.raw.key.rsplit(':').next().unwrap_or_default(), text)
                }
                _ => {}
            }
        }
        tags
    }

    /// Takes one tag by any of its usual names. NULs pad a value, or divide several.
    pub fn add(&mut self, name: &str, value: &str) {
        let name = name.to_ascii_uppercase().replace(['_', ' '], "");
        let values = value.split('\0').map(str::trim).filter(|value| !value.is_empty());
        let Some(first) = values.clone().next() else { return };
        // As in "3/12".
        let ordinal =
            || first.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok().filter(|&number| number > 0);
        let slot = match &*name {
            "TITLE" => &mut self.title,
            "ARTIST" => &mut self.artist,
            "ALBUM" => &mut self.album,
            "ALBUMARTIST" => &mut self.album_artist,
            "GENRE" => &mut self.genre,
            "DATE" | "YEAR" | "DATERECORDED" | "DATERELEASED" => {
                return self.date = self.date.take().or(Some(first.into()));
            }
            "CUESHEET" => return self.cue_sheet = Some(first.into()),
            "TRACK" | "TRACKNUMBER" | "PARTNUMBER" => return self.number = self.number.or_else(ordinal),
            "DISC" | "DISCNUMBER" => return self.disc = self.disc.or_else(ordinal),
            _ => return self.add_figure(&name, first),
        };
        for value in values {
            match slot {
                None => *slot = Some(value.into()),
                Some(known)
                    if known.len() > MOST_JOINED_BYTES || known.split(SEPARATOR).any(|it| it == value) => {}
                Some(known) => known.extend([SEPARATOR, value]),
            }
        }
    }

    fn add_figure(&mut self, name: &str, text: &str) {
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
