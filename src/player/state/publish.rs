//! What other threads see of the player.

use std::time::Instant;

use super::{DeviceState, Player};
use crate::command::Status;
use crate::player::snapshot::Snapshot;

impl Player {
    pub(super) fn publish(&mut self) {
        let (music, clock, settings) = (&self.music, self.out.clock, self.music.settings());
        let (stop, pause) = (music.transport.stop_timer, music.transport.pause_timer);
        let left = |frame: u64| clock.seconds(frame.saturating_sub(clock.now));
        let status = Status {
            state: music.transport.state,
            queue_version: music.queue.version(),
            files_version: self.files_version,
            volume: settings.volume.percent(),
            muted: self.is_muted,
            shuffle: music.queue.shuffle().is_some(),
            shuffle_by: music.queue.shuffle(),
            repeat: settings.repeat,
            consume: settings.consume,
            crossfade: settings.crossfade,
            speed: settings.speed,
            replaygain: settings.replaygain,
            preamp: Some(settings.preamp.decibels()),
            eq: settings.eq.as_ref().map(|eq| eq.bands.clone()),
            stops_after_chapter: stop.is_after_chapter(),
            pauses_after_chapter: pause.is_after_chapter(),
            stops_in: stop.frame().map(left),
            stops_after_track: stop.is_after_track(),
            pauses_in: pause.frame().map(left),
            pauses_after_track: pause.is_after_track() || music.halts_after_each_track(),
            waiting_for: self.waiting_for.clone(),
            voices: self.effects.count_playing(),
            underruns: self.underruns,
            device_lost: self.device == DeviceState::Lost,
            last_error: self.last_error.clone(),
            name: self.name.clone(),
            pid: Some(std::process::id()),
            ..Status::default()
        };
        self.shelf.take_if(|_| !music.queue.has_shelved_step());
        self.shared.publish(Snapshot {
            queue: music.queue.contents().clone(),
            priorities: music.queue.priorities().clone(),
            single: music.single(),
            is_output_disabled: self.is_output_disabled,
            played: music.transport.counts.played,
            current: music.current(),
            following: music.following(),
            status,
            is_untouched: music.queue.version() == 0,
            has_saved_queue: self.saved_queue.is_some(),
            shelf: self.shelf.clone().filter(|_| music.queue.undoes_shelved_step()),
            clock,
            heard: self.shared.monitor.heard(),
            monitor: self.shared.monitor.clone(),
            taken: (!self.timing.is_exact()).then(Instant::now),
        });
    }

    /// What the desktop's mixer should show, if that may have changed since the last call.
    pub(in crate::player) fn take_title(&mut self) -> Option<String> {
        let playing = || self.music.current().filter(|current| current.play.is_some());
        let title = || playing().map_or("Sound effects".into(), |current| current.track.name());
        std::mem::take(&mut self.is_retitled).then(title)
    }
}
