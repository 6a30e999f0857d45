//! Turns the milestones of the music into the plays of the history. A run is one play, except on a
//! station, where each title begins another.

use crate::base::unix_time;
use crate::library::history::{PlayRecord, part_start};
use crate::mixer::PlayId;
use crate::player::clock::Clock;
use crate::player::music::{Milestone, Moment, Subject};
use crate::source::Location;

/// These seconds of any track count as a play, even if they are less than half of it.
const ENOUGH: f64 = 240.0;
/// A station's title that holds for fewer seconds is a slogan or an advert, and not a song.
const SHORTEST_SONG: f64 = 30.0;

/// A play that has begun and not ended.
struct Open {
    run: PlayId,
    play: PlayRecord,
    /// The seconds of its run that were heard before it.
    earlier: f64,
    /// The seconds of its whole track, however it is cut or looped.
    length: Option<f64>,
    is_titled: bool,
    /// The first song of a station was under way before anyone listened.
    is_from_start: bool,
}

#[derive(Default)]
pub(super) struct PlayChange {
    pub ended: Option<PlayRecord>,
    pub begun: Option<PlayRecord>,
}

pub(super) struct Runs {
    player: String,
    /// During a crossfade there are several.
    open: Vec<Open>,
}

impl Runs {
    pub fn new(player: String) -> Self {
        Self { player, open: Vec::new() }
    }

    pub fn note(&mut self, milestone: &Milestone, clock: Clock) -> PlayChange {
        let now = unix_time().as_secs_f64();
        let time = to_millis(now + clock.seconds(milestone.frame) - clock.seconds(clock.audible));
        let played = clock.seconds(milestone.played);
        let mut latest = self.describe(milestone, time, played, clock.rate);
        if milestone.moment == Moment::Start {
            return self.begin(latest, None);
        }
        let is_station = matches!(latest.play.source, Location::Url(_)) && latest.length.is_none()
            || milestone.subject.entry().options.standby.is_some();
        if milestone.moment == Moment::NewTitle && !is_station {
            return PlayChange::default();
        }
        let Some(place) = self.open.iter().position(|open| open.run == milestone.run) else {
            return PlayChange::default();
        };
        let mut open = self.open.remove(place);
        let heard = played - open.earlier;
        if let Moment::End { is_whole } = milestone.moment {
            // The tags and the length may have become known only as it played.
            open.play = PlayRecord { time: open.play.time, ..latest.play };
            open.length = latest.length;
            let is_whole = is_whole && !is_station;
            return PlayChange { ended: Some(open.end(time, heard, is_whole)), begun: None };
        }
        latest.is_from_start = open.is_titled;
        if !open.is_titled && heard < SHORTEST_SONG {
            // A station's first title comes a moment after its sound.
            latest.play.time = open.play.time;
            latest.earlier = open.earlier;
            return self.begin(latest, None);
        }
        let is_whole = open.is_from_start && heard >= SHORTEST_SONG;
        self.begin(latest, Some(open.end(time, heard, is_whole)))
    }

    fn begin(&mut self, open: Open, ended: Option<PlayRecord>) -> PlayChange {
        let begun = Some(open.play.clone());
        self.open.push(open);
        PlayChange { ended, begun }
    }

    /// The play that would begin at this milestone.
    fn describe(&self, milestone: &Milestone, time: f64, earlier: f64, rate: u32) -> Open {
        let entry = milestone.subject.entry();
        let description = milestone.description();
        let format = description.format.as_ref();
        let label = entry.label.as_deref();
        let from = label.and_then(|label| label.from).map_or(0.0, |from| from.duration(rate).as_secs_f64());
        let to = label.and_then(|label| label.to).map(|to| to.duration(rate).as_secs_f64());
        let mut length = to.or(format.and_then(|format| format.duration())).map(|end| end - from);
        let mut play = PlayRecord {
            time,
            ended: time,
            played: 0.0,
            counts: false,
            jingle: matches!(milestone.subject, Subject::Jingle(_)),
            player: self.player.clone(),
            source: match &entry.location {
                Location::Url(_) => Location::Url(entry.location.address().into()),
                other => other.clone(),
            },
            part: part_start(label),
            tags: description.tags.clone().text_without(&[]),
            duration: description.duration,
            codec: format.map(|format| format.codec.clone()),
            rate: format.map(|format| format.rate),
            channels: format.map(|format| format.channels),
        };
        // While a station is away, what is heard is a file of its fallback.
        if let Some(title) = &milestone.title
            && let Some(file) = &title.file
            && let Ok(source) = Location::parse(file.path.as_ref(), None)
        {
            length = file.duration;
            play = PlayRecord {
                source,
                tags: title.tags.clone().text_without(&[]),
                duration: file.duration,
                codec: file.codec.clone(),
                rate: file.rate,
                channels: file.channels,
                ..play
            };
        }
        let is_titled = milestone.title.is_some();
        Open { run: milestone.run, play, earlier, length, is_titled, is_from_start: false }
    }
}

impl Open {
    fn end(self, time: f64, heard: f64, is_whole: bool) -> PlayRecord {
        let counts = heard >= ENOUGH || self.length.map_or(is_whole, |length| heard >= length / 2.0);
        PlayRecord { ended: time.max(self.play.time), played: to_millis(heard), counts, ..self.play }
    }
}

fn to_millis(seconds: f64) -> f64 {
    (seconds * 1e3).round() / 1e3
}
