//! What other threads see of the player.

use std::time::Instant;

use super::{DeviceState, Player};
use crate::command::Status;
use crate::player::snapshot::Snapshot;

impl Player {
    pub(super) fn publish(&self) {
        let music = &self.music;
        self.shared.publish(Snapshot {
            queue: music.queue.contents().clone(),
            priorities: music.queue.priorities().clone(),
            settings: music.settings().clone(),
            enabled_outputs: self.outputs.enabled(),
            device: self.outputs.device_name().map(Into::into),
            cues: self.cues.clone(),
            played: music.counts().played,
            current: music.current(),
            following: music.following(),
            status: self.bare_status(),
            moves_followed: music.moves_followed,
            undo_file: self.next_undo_file(),
            clock: self.out.clock,
            heard: self.shared.monitor.heard(),
            monitor: self.shared.monitor.clone(),
            taken: if self.timing.is_exact() { None } else { Some(Instant::now()) },
        });
    }

    fn bare_status(&self) -> Status {
        let clock = self.out.clock;
        let seconds_until = |frame: u64| clock.seconds(frame.saturating_sub(clock.now));
        let stop = self.music.stop_timer;
        let pause = self.music.pause_timer;
        Status {
            state: self.music.state(),
            queue_version: self.music.queue.version(),
            files_version: self.files_version,
            endless: self.music.queue.is_endless(),
            speed: self.music.track_speed().unwrap_or(self.music.settings().speed),
            muted: self.master.is_muted,
            stops_in: stop.frame().map(seconds_until),
            stops_after_track: stop.is_after_track(),
            stops_after_chapter: stop.is_after_chapter(),
            pauses_in: pause.frame().map(seconds_until),
            pauses_after_track: pause.is_after_track() || self.music.settings().pauses_after_each_track(),
            pauses_after_chapter: pause.is_after_chapter(),
            waiting_for: self.waiting_for.clone(),
            voices: self.effects.count_playing(),
            underruns: self.health.underruns,
            device_lost: self.device == DeviceState::Lost,
            output_rate: Some(self.music.output_rate()),
            last_error: self.health.last_error.clone(),
            name: self.name.clone(),
            pid: Some(std::process::id()),
            ..Status::of(self.music.settings(), self.rate())
        }
    }

    /// What the desktop's mixer should show, if that may have changed since the last call.
    pub(in crate::player) fn take_title(&mut self) -> Option<String> {
        if !std::mem::take(&mut self.pending.title_changed) {
            return None;
        }
        Some(match self.music.current() {
            Some(current) if current.play.is_some() => current.track.name(),
            _ => "Sound effects".into(),
        })
    }
}
