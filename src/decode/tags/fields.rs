//! The tags that segue uses.

use std::num::NonZeroU32;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use symphonia::core::meta::{MetadataRevision, RawValue, StandardTag};

use super::{Marks, Tag};

/// R128 tags aim at -23 LUFS, and ReplayGain at -18.
const R128_TO_REPLAYGAIN: f32 = 5.0;
const SEPARATOR: &str = "; ";
/// Of one tag. Further values are dropped.
const MOST_VALUES: usize = 64;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tags {
    /// A tag may have several.
    values: Vec<(Tag, String)>,
    pub track_loudness: Loudness,
    pub album_loudness: Loudness,
    /// Of a disc image.
    pub cue_sheet: Option<String>,
    pub chapters: Marks,
    loop_start: Option<u64>,
    loop_length: Option<u64>,
    loop_end: Option<u64>,
    /// From iTunSMPB: the encoder's delay, and the frames of audio after it.
    pub(in crate::decode) itunes_trim: Option<(u64, u64)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ReplayGain {
    #[default]
    Off,
    Track,
    Album,
    Auto,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Loudness {
    pub(super) decibels: Option<f32>,
    pub(super) peak: Option<f32>,
}

impl Loudness {
    pub fn new(decibels: Option<f32>, peak: f32) -> Self {
        Self { decibels, peak: Some(peak) }
    }

    pub fn is_known(self) -> bool {
        self.decibels.is_some()
    }

    /// What evens the loudness, with the preamp's amplitude, held below what would clip the peak.
    pub fn amplitude(self, preamp: f32) -> f32 {
        let most = self.peak.filter(|&peak| peak > 0.0).map_or(f32::MAX, f32::recip);
        self.decibels
            .map_or(1.0, |decibels| (10f32.powf(decibels.clamp(-64.0, 64.0) / 20.0) * preamp).min(most))
    }

    /// A peak belongs with its gain.
    pub fn or(self, other: Self) -> Self {
        if self.decibels.is_some() { self } else { Self { peak: other.peak.or(self.peak), ..other } }
    }
}

impl FromIterator<(Tag, String)> for Tags {
    fn from_iter<Values: IntoIterator<Item = (Tag, String)>>(values: Values) -> Self {
        Self { values: values.into_iter().collect(), ..Self::default() }
    }
}

impl Tags {
    pub fn titled(title: String) -> Self {
        Self::from_iter([(Tag::Title, title)])
    }

    pub fn iter(&self) -> impl Iterator<Item = (Tag, &str)> + Clone {
        self.values.iter().map(|(tag, value)| (*tag, value.as_str()))
    }

    pub fn values(&self, tag: Tag) -> impl Iterator<Item = &str> {
        self.iter().filter(move |&(other, _)| other == tag).map(|(_, value)| value)
    }

    pub fn has(&self, tag: Tag) -> bool {
        self.values(tag).next().is_some()
    }

    /// All its values as one text.
    pub fn text(&self, tag: Tag) -> Option<String> {
        self.values(tag).map(String::from).reduce(|text, value| text + SEPARATOR + &value)
    }

    pub fn number(&self, tag: Tag) -> Option<u32> {
        self.values(tag).next()?.parse().ok()
    }

    /// These, with `other` where they say nothing.
    pub fn or(mut self, mut other: Self) -> Self {
        other.values.retain(|&(tag, _)| !self.has(tag));
        self.values.append(&mut other.values);
        Self {
            values: self.values,
            track_loudness: self.track_loudness.or(other.track_loudness),
            album_loudness: self.album_loudness.or(other.album_loudness),
            cue_sheet: self.cue_sheet.or(other.cue_sheet),
            chapters: self.chapters.or(other.chapters),
            loop_start: self.loop_start.or(other.loop_start),
            loop_length: self.loop_length.or(other.loop_length),
            loop_end: self.loop_end.or(other.loop_end),
            itunes_trim: self.itunes_trim.or(other.itunes_trim),
        }
    }

    /// From what symphonia has read on its way to the audio.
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
                (_, RawValue::String(text)) => tags.add(&tag.raw.key, text),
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
        let tag = match &*name {
            "YEAR" | "DATERECORDED" | "DATERELEASED" => Tag::Date,
            "TRACKNUMBER" | "PARTNUMBER" => Tag::Track,
            "DISCNUMBER" => Tag::Disc,
            "MOVEMENTNAME" => Tag::Movement,
            "CUESHEET" => return self.cue_sheet = Some(first.into()),
            // That is a radio station's.
            "NAME" => return,
            _ => match Tag::named(&name) {
                Some(tag) => tag,
                None if name.starts_with("CHAPTER") => {
                    return self.chapters.add_comment(&name[7..], first).unwrap_or(());
                }
                None => return self.add_figure(&name, first),
            },
        };
        match tag {
            Tag::Date | Tag::Track | Tag::Disc if self.has(tag) => {}
            Tag::Date => self.push(tag, first),
            // As in "03/12".
            Tag::Track | Tag::Disc => {
                let digits = first.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
                digits
                    .parse::<NonZeroU32>()
                    .into_iter()
                    .for_each(|number| self.push(tag, &number.to_string()));
            }
            _ => values.for_each(|value| self.push(tag, value)),
        }
    }

    fn push(&mut self, tag: Tag, value: &str) {
        if self.values(tag).count() < MOST_VALUES && self.values(tag).all(|known| known != value) {
            self.values.push((tag, value.into()));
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

    pub fn any_artist(&self) -> Option<String> {
        self.text(Tag::Artist).or_else(|| self.text(Tag::AlbumArtist))
    }

    /// Either kind of tag stands in for the other.
    pub fn replay_gain(&self, mode: ReplayGain) -> Loudness {
        let (wanted, other) = match mode {
            ReplayGain::Off => return Loudness::default(),
            ReplayGain::Track | ReplayGain::Auto => (self.track_loudness, self.album_loudness),
            ReplayGain::Album => (self.album_loudness, self.track_loudness),
        };
        let chosen = if wanted.is_known() { wanted } else { other };
        Loudness { peak: chosen.peak.or(wanted.peak).or(other.peak), ..chosen }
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
