//! Tells whether a script would go on for ever, which `-o` has to refuse before the disk is full.
//!
//! The player knows what would never end if left alone. An `every` may yet end that, so one that
//! could is given a few turns to do it. An `every` may also keep the queue from running out.

use super::schedule::{Progress, Repeating, Schedule};
use crate::audio::{Time, rescale};
use crate::command::{Add, Command, Fx, Repeat, Retrigger, Setting, State, Status, WaitFor};
use crate::player::{Player, Until};

/// The turns that a cue gets, beside one for each track if it works through the queue.
const TURNS: u64 = 3;

#[derive(Default)]
pub(super) struct Outlook {
    /// Since when only a cue could end the wait, and how long the queue was then.
    stuck: Option<(Progress, u64)>,
    /// Since when nothing but the queue has kept the script going.
    on_music_alone: Option<Progress>,
}

impl Outlook {
    /// `wait` is what the current line waits for. Without one, the lines are done.
    pub fn is_endless(
        &mut self,
        player: &mut Player,
        wait: Option<&Until>,
        schedule: &Schedule,
        now: u64,
    ) -> bool {
        let now = Progress { frame: now, tracks: player.tally().ended };
        let overfed = self.is_overfed(player, wait, schedule, now);
        let (music, voices) = match wait {
            Some(until @ Until::Voices(_)) => (false, player.is_endless(until)),
            Some(until) => (overfed || player.is_endless(until), false),
            None => (overfed || player.would_play_for_ever(), player.has_endless_voice()),
        };
        if !music && !voices {
            self.stuck = None;
            return false;
        }
        let status = player.status();
        let (since, tracks) = *self.stuck.get_or_insert((now, status.queue_length as u64));
        let tracks_end = status.state == State::Playing
            && !player.is_endless(&player.until(WaitFor::Track, None))
            || schedule.repeating().any(|(cue, command)| !cue.counts_tracks() && leaves_the_track(command));
        let may_be_ended_by = |ends: &dyn Fn(&Command) -> bool| {
            schedule.repeating().any(|(cue, command)| {
                let turns = TURNS + if leaves_the_track(command) { tracks } else { 0 };
                (matches!(command, Command::Quit) || ends(command))
                    && (tracks_end || !cue.counts_tracks())
                    && cue.turns_between(since, now) < turns
            })
        };
        music && !may_be_ended_by(&|command| may_end_music(command, wait, &status))
            || voices && !may_be_ended_by(&may_end_voices)
    }

    /// Whether cues add music at least as fast as it plays.
    fn is_overfed(
        &mut self,
        player: &mut Player,
        wait: Option<&Until>,
        schedule: &Schedule,
        now: Progress,
    ) -> bool {
        let is_alone = match wait {
            Some(until) => matches!(until, Until::Queue),
            None => player.sounding_voices().next().is_none(),
        };
        self.on_music_alone = is_alone.then(|| self.on_music_alone.unwrap_or(now));
        // A cue counts once the music has lasted until it fired.
        let has_fired =
            |cue: &Repeating| self.on_music_alone.is_some_and(|since| cue.turns_between(since, now) > 0);
        let shares =
            schedule.repeating().filter(|(cue, _)| has_fired(cue)).map(|(cue, command)| match command {
                Command::Add(add) => *cue.music_share.get_or_init(|| music_share(add, cue, player)),
                _ => 0.0,
            });
        let has_timer = |status: Status| status.stops_in.is_some() || status.stops_after_track;
        shares.sum::<f64>() >= 1.0 && !has_timer(player.status())
    }
}

/// How much of its period the music that a cue adds fills. What has no known length counts for nothing.
fn music_share(add: &Add, cue: &Repeating, player: &mut Player) -> f64 {
    let Ok(expansion) = add.expand(&add.selection.sources, Some(&cue.cue.spot.script.folder)) else {
        return 0.0;
    };
    let rate = player.remote().rate;
    let crossfade = Time::from_seconds(player.status().crossfade).frames(rate);
    let frames = expansion.entries.iter().filter_map(|entry| {
        entry.examine_if_local(rate);
        let details = entry.details()?;
        let frames = rescale(details.length?, details.facts.rate, rate);
        Some(frames.saturating_sub(crossfade) as f64)
    });
    let filled = if cue.counts_tracks() { expansion.entries.len() as f64 } else { frames.sum() };
    filled / cue.period() as f64
}

fn leaves_the_track(command: &Command) -> bool {
    match command {
        Command::Add(add) => add.now || add.replace,
        _ => matches!(
            command,
            Command::Next(_) | Command::Prev(_) | Command::Jump { .. } | Command::Remove { .. }
        ),
    }
}

fn may_end_music(command: &Command, wait: Option<&Until>, status: &Status) -> bool {
    match command {
        Command::Stop { .. } | Command::Clear | Command::Remove { .. } => true,
        Command::Set(Setting::Repeat { mode }) => *mode == Repeat::Off,
        // Paused music does not keep a script going, but it does keep a line waiting.
        Command::Pause(_) => wait.is_none(),
        Command::Toggle(_) if wait.is_none() => true,
        Command::Resume(_) | Command::Toggle(_) => status.state == State::Paused,
        // Skipping never ends a queue that repeats.
        _ => {
            leaves_the_track(command) && (status.repeat == Repeat::Off || matches!(wait, Some(Until::Run(_))))
        }
    }
}

fn may_end_voices(command: &Command) -> bool {
    match command {
        Command::Fx(Fx::Play(fire)) => fire.retrigger == Retrigger::Restart,
        _ => matches!(command, Command::Fx(Fx::Stop(_) | Fx::Pause(_) | Fx::Resume(_))),
    }
}
