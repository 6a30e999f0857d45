//! Tells whether a script would go on for ever, which `-o` has to refuse before the disk is full.
//!
//! The player knows what would never end if left alone. An `every` may yet end that, so one that
//! could is given a few turns to do it. An `every` may also keep the queue from running out, by
//! adding to it or by going back. This is a judgement, not a proof, and in doubt the script runs on.
//!
//! The judgement is made during the render, because a dry run beforehand cannot make it. Lines and sounds
//! from a pipe can be read only once, and any bound on its time would refuse a long script that does end.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::schedule::{Repeating, Schedule, ScriptProgress};
use crate::audio::{Time, rescale};
use crate::command::{
    Add, Command, Fx, Repeat, Retrigger, SeekTo, Set, SettingsChange, State, Status, Switch, WaitFor,
};
use crate::player::{Player, Until};

/// The turns that a cue gets, beside one for each track if it works through the queue.
const TURNS: u64 = 3;
/// A judgement looks at every cue, so with more than this it is made that much more seldom.
const CUES_A_CALL: usize = 32;

#[derive(Default)]
pub(super) struct EndlessCheck {
    /// The calls to let pass before the next judgement.
    rest: usize,
    stuck: Option<Stuck>,
    /// Since when nothing but the queue has kept the script going.
    on_music_alone: Option<ScriptProgress>,
    /// The furthest place in the queue and position that the music has reached, and when.
    furthest: Option<((Option<usize>, f64), ScriptProgress)>,
}

/// Only a cue could end the wait, and the queue has come no nearer to its end.
#[derive(Clone, Copy)]
struct Stuck {
    since: ScriptProgress,
    tracks: usize,
    tracks_to_come: usize,
}

impl EndlessCheck {
    /// `wait` is what the current line waits for. Without one, the lines are done. `voices_hold`
    /// says whether an effect keeps the script going.
    pub fn is_endless(
        &mut self,
        player: &Player,
        wait: Option<&Until>,
        voices_hold: bool,
        schedule: &Schedule,
        now: u64,
    ) -> bool {
        if self.rest > 0 {
            self.rest -= 1;
            return false;
        }
        self.rest = schedule.each_every().len() / CUES_A_CALL;
        let now = ScriptProgress { frame: now, tracks: player.track_counts().ended };
        let is_alone = wait.map_or(!voices_hold, |until| matches!(until, Until::Queue));
        self.on_music_alone = if is_alone { Some(self.on_music_alone.unwrap_or(now)) } else { None };
        let kept_up = (self.is_rewound(player, schedule, now) || self.is_overfed(player, schedule, now))
            && !has_timer(&player.status());
        let (music, voices) = match wait {
            Some(until @ Until::Voices(_)) => (false, player.is_endless(until)),
            Some(until) => (kept_up || player.is_endless(until), false),
            None => (kept_up || player.would_play_for_ever(), player.has_endless_voice()),
        };
        if !music && !voices {
            self.stuck = None;
            return false;
        }
        let status = player.status();
        let tracks_to_come = status.queue_length - status.index.unwrap_or(status.queue_length);
        self.stuck.take_if(|stuck| tracks_to_come < stuck.tracks_to_come);
        let stuck =
            *self.stuck.get_or_insert(Stuck { since: now, tracks: status.queue_length, tracks_to_come });
        let tracks_end = status.state == State::Playing
            && !player.is_endless(&player.until(WaitFor::Track, None))
            || schedule.repeating().any(|(cue, command)| !cue.counts_tracks() && may_end_a_track(command));
        let may_be_ended_by = |ends: &dyn Fn(&Command) -> bool| {
            schedule.repeating().any(|(cue, command)| {
                let turns = TURNS + if may_leave_the_track(command) { stuck.tracks as u64 } else { 0 };
                (matches!(command, Command::Quit | Command::Cancel { .. }) || ends(command))
                    && (tracks_end || !cue.counts_tracks())
                    && cue.turns_between(stuck.since, now) < turns
            })
        };
        music && !may_be_ended_by(&|command| may_end_music(command, wait, &status))
            || voices && !may_be_ended_by(&may_end_voices)
    }

    /// Whether a cue keeps taking the music back, so that it gets no further.
    fn is_rewound(&mut self, player: &Player, schedule: &Schedule, now: ScriptProgress) -> bool {
        let mut rewinders = schedule.repeating().filter(|(_, command)| may_go_back(command)).peekable();
        if self.on_music_alone.is_none() || rewinders.peek().is_none() {
            self.furthest = None;
            return false;
        }
        let status = player.status();
        let reached = (status.index, status.position);
        self.furthest.take_if(|(furthest, _)| reached > *furthest);
        let (_, since) = *self.furthest.get_or_insert((reached, now));
        rewinders.any(|(cue, _)| cue.turns_between(since, now) >= TURNS)
    }

    /// Whether cues add music at least as fast as it plays. Seeking makes that speed unknown.
    fn is_overfed(&self, player: &Player, schedule: &Schedule, now: ScriptProgress) -> bool {
        let seeks = schedule.repeating().any(|(_, command)| matches!(command, Command::Seek { .. }));
        let Some(since) = self.on_music_alone else { return false };
        if seeks {
            return false;
        }
        // The queue may run out between the first turns of two cues, however much they add.
        let proven = schedule.each_every().filter(|cue| cue.turns_between(since, now) >= TURNS);
        let share = |cue: &Repeating| {
            let of_command = |(command, folder): &(Command, PathBuf)| match command {
                Command::Add(add) => music_share(add, folder, cue, player),
                _ => 0.0,
            };
            *cue.music_share.get_or_init(|| cue.commands.iter().map(of_command).sum())
        };
        proven.map(share).sum::<f64>() >= 1.0
    }
}

fn has_timer(status: &Status) -> bool {
    let after = [
        status.stops_after_track,
        status.pauses_after_track,
        status.stops_after_chapter,
        status.pauses_after_chapter,
    ];
    status.stops_in.or(status.pauses_in).is_some() || after.contains(&true)
}

/// How much of its period the music that a cue adds fills. What has no known length counts for nothing.
fn music_share(add: &Add, folder: &Path, cue: &Repeating, player: &Player) -> f64 {
    let Ok(expansion) = add.expand(&add.selection.sources, Some(folder)) else {
        return 0.0;
    };
    let rate = player.rate();
    let Status { crossfade, speed, .. } = player.status();
    let speed = add.selection.settings.speed.unwrap_or(speed);
    let crossfade = Time::from_seconds(crossfade).frames(rate);
    let frames = expansion.entries.iter().filter_map(|entry| {
        entry.examine_if_local(rate, &Arc::default());
        let details = entry.details()?;
        let frames = speed.takes(rescale(details.length?, details.facts.rate, rate));
        Some(frames.saturating_sub(crossfade) as f64)
    });
    let filled = if cue.counts_tracks() { expansion.entries.len() as f64 } else { frames.sum() };
    filled / cue.period() as f64
}

fn may_leave_the_track(command: &Command) -> bool {
    match command {
        Command::Add(add) => add.now || add.replace,
        _ => matches!(
            command,
            Command::Next(_)
                | Command::Prev(_)
                | Command::Jump { .. }
                | Command::Remove { .. }
                | Command::Seek { .. }
        ),
    }
}

fn may_end_a_track(command: &Command) -> bool {
    may_leave_the_track(command)
        || matches!(command, Command::Add(_) | Command::Resume(_) | Command::Toggle(_))
}

fn may_go_back(command: &Command) -> bool {
    match command {
        Command::Seek { to, .. } => !matches!(to, SeekTo::Forward(_)),
        _ => matches!(command, Command::Prev(_) | Command::Jump { .. }),
    }
}

fn may_end_music(command: &Command, wait: Option<&Until>, status: &Status) -> bool {
    let waits_for_track = matches!(wait, Some(Until::Run(_)));
    // No skip, removal or setting brings a queue under `--endless` to its end.
    let is_topped_up = status.endless && !waits_for_track;
    match command {
        Command::Stop { .. } | Command::Clear | Command::Undo { .. } => true,
        Command::Add(add) if is_topped_up => add.replace && !add.selection.endless,
        Command::Remove { .. } => !is_topped_up,
        Command::Set(_) if is_topped_up => false,
        Command::Set(Set::Settings(change)) => may_end_repeat(change),
        Command::Add(add) if may_end_repeat(&add.selection.settings) => true,
        // Paused music does not keep a script going, but it does keep a line waiting.
        Command::Pause { .. } => wait.is_none(),
        Command::Toggle(_) if wait.is_none() => true,
        Command::Resume(_) | Command::Toggle(_) => status.state == State::Paused,
        // Skipping never ends a queue that repeats.
        _ => {
            may_leave_the_track(command) && !is_topped_up && (status.repeat == Repeat::Off || waits_for_track)
        }
    }
}

fn may_end_repeat(change: &SettingsChange) -> bool {
    change.repeat == Some(Repeat::Off) || change.consume == Some(Switch::On)
}

fn may_end_voices(command: &Command) -> bool {
    match command {
        Command::Fx(Fx::Play(fire)) => matches!(fire.retrigger, Retrigger::Restart | Retrigger::Toggle),
        _ => matches!(
            command,
            Command::Stop { all: true, .. } | Command::Fx(Fx::Stop { .. } | Fx::Pause(_) | Fx::Resume(_))
        ),
    }
}
