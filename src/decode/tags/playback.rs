//! The tags that bear on how a track is played: ReplayGain, loop points, chapters and the like.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::ChapterMarks;

/// R128 tags aim at -23 LUFS, and ReplayGain at -18.
const R128_TO_REPLAYGAIN: f32 = 5.0;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PlaybackTags {
    pub track_loudness: Loudness,
    pub album_loudness: Loudness,
    /// From iTunNORM. It is measured more roughly than ReplayGain, so it counts only where that is missing.
    sound_check: Loudness,
    /// The sheet that divides a disc image into tracks.
    pub cue_sheet: Option<String>,
    pub chapters: ChapterMarks,
    /// OverDrive's markers. A tagger that turns them into chapters leaves them in, so they count only alone.
    markers: ChapterMarks,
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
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

    /// The amplitude that evens the loudness, times the preamp's, held below what would clip the peak.
    pub fn amplitude(self, preamp: f32) -> f32 {
        let Some(decibels) = self.decibels else { return 1.0 };
        let amplitude = 10f32.powf(decibels.clamp(-64.0, 64.0) / 20.0) * preamp;
        match self.peak {
            Some(peak) if peak > 0.0 => amplitude.min(peak.recip()),
            _ => amplitude,
        }
    }

    /// This, or `other` if this has no gain. A peak stays with its gain.
    pub fn or(self, other: Self) -> Self {
        if self.is_known() { self } else { Self { peak: other.peak.or(self.peak), ..other } }
    }
}

impl PlaybackTags {
    /// These, with `other` where they say nothing.
    pub(super) fn or(self, other: Self) -> Self {
        Self {
            track_loudness: self.track_loudness.or(other.track_loudness),
            album_loudness: self.album_loudness.or(other.album_loudness),
            sound_check: self.sound_check.or(other.sound_check),
            cue_sheet: self.cue_sheet.or(other.cue_sheet),
            chapters: self.chapters.or(other.chapters),
            markers: self.markers.or(other.markers),
            loop_start: self.loop_start.or(other.loop_start),
            loop_length: self.loop_length.or(other.loop_length),
            loop_end: self.loop_end.or(other.loop_end),
            itunes_trim: self.itunes_trim.or(other.itunes_trim),
        }
    }

    /// Takes one tag, whose name is in capitals with no `_` or space. An unknown name is passed over.
    pub(super) fn read(&mut self, name: &str, text: &str) {
        let track = &mut self.track_loudness;
        let album = &mut self.album_loudness;
        match name {
            "REPLAYGAINTRACKGAIN" => track.decibels = track.decibels.or(decimal(text)),
            "REPLAYGAINALBUMGAIN" => album.decibels = album.decibels.or(decimal(text)),
            "REPLAYGAINTRACKPEAK" => track.peak = track.peak.or(decimal(text)),
            "REPLAYGAINALBUMPEAK" => album.peak = album.peak.or(decimal(text)),
            "R128TRACKGAIN" => track.decibels = r128_decibels(text).or(track.decibels),
            "R128ALBUMGAIN" => album.decibels = r128_decibels(text).or(album.decibels),
            "LOOPSTART" => self.loop_start = text.parse().ok(),
            "LOOPLENGTH" => self.loop_length = text.parse().ok(),
            "LOOPEND" => self.loop_end = text.parse().ok(),
            "ITUNNORM" => self.sound_check = sound_check(text).unwrap_or_default(),
            "ITUNSMPB" => self.itunes_trim = itunes_trim(text),
            "OVERDRIVEMEDIAMARKERS" => self.markers = ChapterMarks::from_overdrive(text),
            "CUESHEET" => self.cue_sheet = Some(text.into()),
            _ => {
                if let Some(key) = name.strip_prefix("CHAPTER") {
                    self.chapters.add_comment(key, text);
                }
            }
        }
    }

    pub fn chapter_marks(&self) -> &ChapterMarks {
        if self.chapters.is_empty() { &self.markers } else { &self.chapters }
    }

    pub fn forget_loudness(&mut self) {
        self.track_loudness = Loudness::default();
        self.album_loudness = Loudness::default();
        self.sound_check = Loudness::default();
    }

    /// The track's gain and the album's stand in for each other, and Sound Check for both.
    pub fn replay_gain(&self, mode: ReplayGain) -> Loudness {
        let (wanted, other) = match mode {
            ReplayGain::Off => return Loudness::default(),
            ReplayGain::Track | ReplayGain::Auto => (self.track_loudness, self.album_loudness),
            ReplayGain::Album => (self.album_loudness, self.track_loudness),
        };
        let chosen = [wanted, other, self.sound_check].into_iter().find(|it| it.is_known()).unwrap_or(other);
        Loudness { peak: chosen.peak.or(wanted.peak).or(other.peak), ..chosen }
    }

    /// The stretch that loops, in frames. With no end, it runs to the end of the file.
    pub fn loop_points(&self) -> Option<(u64, Option<u64>)> {
        let start = self.loop_start?;
        let end = match self.loop_length {
            Some(length) if length > 0 => Some(start.saturating_add(length)),
            _ => self.loop_end.filter(|&end| end > 0),
        };
        if end.is_some_and(|end| end <= start) { None } else { Some((start, end)) }
    }
}

/// Reads a number such as `-6.5 dB` or `0,98`.
fn decimal(text: &str) -> Option<f32> {
    let digits = text.trim_end_matches(|c: char| " dDbB".contains(c)).replace(',', ".");
    digits.parse::<f32>().ok().filter(|number| number.is_finite())
}

fn r128_decibels(text: &str) -> Option<f32> {
    Some(decimal(text)? / 256.0 + R128_TO_REPLAYGAIN)
}

/// Reads iTunNORM's ten hexadecimal numbers. The first two are each channel's power in thousandths of
/// the target, and the seventh and eighth are its peak as a 16-bit sample.
fn sound_check(text: &str) -> Option<Loudness> {
    let field = |index| u32::from_str_radix(text.split_whitespace().nth(index)?, 16).ok();
    let power = field(0)?.max(field(1)?);
    if power == 0 {
        return None;
    }
    let decibels = -10.0 * (power as f32 / 1000.0).log10();
    let peak = field(6).max(field(7)).map(|peak| peak as f32 / 32_768.0);
    Some(Loudness { decibels: Some(decibels), peak })
}

fn itunes_trim(text: &str) -> Option<(u64, u64)> {
    const MAX_FRAMES: u64 = 1 << 48;
    let field = |index| u64::from_str_radix(text.split_whitespace().nth(index)?, 16).ok();
    let delay = field(1)?;
    let frames = field(3)?;
    if delay < MAX_FRAMES && (1..MAX_FRAMES).contains(&frames) { Some((delay, frames)) } else { None }
}
