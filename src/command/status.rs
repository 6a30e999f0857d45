//! What `status` shows.

use serde::{Deserialize, Serialize};

use super::{Band, Repeat, Settings, Single};
use crate::audio::{Speed, seconds};
use crate::base::text;
use crate::decode::ReplayGain;
use crate::queue::ShuffleBy;
use crate::track::{CurrentChapter, Listing};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Playing,
    Paused,
    #[default]
    Stopped,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Playing => "playing",
            Self::Paused => "paused",
            Self::Stopped => "stopped",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub state: State,
    /// In seconds, as it is being heard.
    pub position: f64,
    pub duration: Option<f64>,
    pub index: Option<usize>,
    pub queue_length: usize,
    /// Each change of the queue raises it.
    pub queue_version: u64,
    /// It rises when the library or a stored playlist may have changed.
    pub files_version: u64,
    pub track: Option<Listing>,
    pub next: Option<Listing>,
    pub chapter: Option<CurrentChapter>,
    /// The line that is being sung, and its place among those that `lyrics` prints, from 1.
    pub lyric: Option<String>,
    pub lyric_index: Option<usize>,
    pub volume: f64,
    pub muted: bool,
    pub shuffle: bool,
    pub shuffle_by: Option<ShuffleBy>,
    pub repeat: Repeat,
    pub single: Option<Single>,
    pub consume: bool,
    /// Whether `--endless` keeps the queue topped up.
    pub endless: bool,
    /// In seconds. It is 0 under `crossfade_auto`.
    pub crossfade: f64,
    pub crossfade_auto: bool,
    pub speed: Speed,
    pub replaygain: ReplayGain,
    /// In decibels.
    pub preamp: Option<f64>,
    pub eq: Option<Vec<Band>>,
    /// The seconds left on each sleep timer.
    pub stops_in: Option<f64>,
    pub stops_after_track: bool,
    pub stops_after_chapter: bool,
    pub pauses_in: Option<f64>,
    pub pauses_after_track: bool,
    pub pauses_after_chapter: bool,
    /// The label of the `wait go` that a script stands at.
    pub waiting_for: Option<String>,
    pub voices: usize,
    pub underruns: u64,
    pub device_lost: bool,
    /// The rate of the mix, which under `--rate source` follows the tracks. Without a player there is none.
    pub output_rate: Option<u32>,
    pub last_error: Option<String>,
    pub name: String,
    pub pid: Option<u32>,
}

impl Status {
    /// A status that shows these settings, and nothing else yet.
    pub fn of(settings: &Settings, rate: u32) -> Self {
        let Settings {
            volume,
            repeat,
            single,
            shuffle,
            consume,
            crossfade,
            crossfade_auto,
            speed,
            replaygain,
            preamp,
            eq,
        } = settings.clone();
        Self {
            volume: volume.percent(),
            repeat,
            single: if single == Single::Off { None } else { Some(single) },
            shuffle: shuffle.is_some(),
            shuffle_by: shuffle,
            consume,
            crossfade: seconds(crossfade.frames(rate), rate),
            crossfade_auto,
            speed,
            replaygain,
            preamp: Some(preamp.decibels()),
            eq: eq.map(|equaliser| equaliser.bands.clone()),
            ..Self::default()
        }
    }

    /// A few words for each thing that is not as it is at first.
    pub fn modes(&self) -> impl Iterator<Item = String> {
        let mut modes = Vec::new();
        if self.shuffle {
            let is_by_album = self.shuffle_by == Some(ShuffleBy::Album);
            modes.push(if is_by_album { "shuffle albums" } else { "shuffle" }.into());
        }
        if self.repeat != Repeat::Off {
            modes.push(format!("repeat {}", self.repeat.name()));
        }
        if self.endless {
            modes.push("endless".into());
        }
        if self.consume {
            modes.push("consume".into());
        }
        if self.speed != Speed::NORMAL {
            modes.push(format!("speed {}", f64::from(self.speed)));
        }
        if self.eq.is_some() {
            modes.push("eq".into());
        }
        if self.crossfade > 0.0 {
            modes.push(format!("crossfade {:.1} s", self.crossfade));
        }
        if self.crossfade_auto {
            modes.push("crossfade auto".into());
        }
        if let Some(seconds) = self.stops_in {
            modes.push(format!("stops in {}", text::clock(seconds)));
        }
        if self.stops_after_track {
            modes.push("stops after this track".into());
        }
        if self.stops_after_chapter {
            modes.push("stops after this chapter".into());
        }
        if let Some(seconds) = self.pauses_in {
            modes.push(format!("pauses in {}", text::clock(seconds)));
        }
        if self.pauses_after_track {
            modes.push("pauses after this track".into());
        }
        if self.pauses_after_chapter {
            modes.push("pauses after this chapter".into());
        }
        if self.voices > 0 {
            modes.push(format!("effects sounding: {}", self.voices));
        }
        if self.device_lost {
            modes.push("the sound device is gone".into());
        }
        modes.into_iter()
    }
}
