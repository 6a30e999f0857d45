//! Has slow lines prepared before they come, and tells the audience what is to come.

use std::time::{Duration, Instant};

use super::Runner;
use crate::command::Command;
use crate::script::ahead::FRESH;
use crate::script::preview::{commands_after, commands_in};
use crate::script::schedule::{Cue, WallClock};

const CUES_ON_THE_AGENDA: usize = 3;
const MAX_COMMANDS_AHEAD: usize = 16;
/// How often it looks for slow lines to come, while no line runs.
const IDLE_INTERVAL: Duration = Duration::from_secs(5);
/// Lines may follow each other more quickly than it is worth looking ahead.
const BUSY_INTERVAL: Duration = Duration::from_millis(100);
/// What an operator has asked for is mixed within this time.
const OPERATOR_PRIORITY: Duration = Duration::from_millis(10);

impl Runner<'_> {
    pub(super) fn look_ahead(&mut self, wall: WallClock) {
        if !self.is_real_time() {
            return;
        }
        if std::mem::take(&mut self.schedule.has_changed) {
            let keys = self.schedule.keys().iter().map(|(&key, cue)| (key, cue.gist())).collect();
            self.audience.agenda(self.schedule.agenda(wall, CUES_ON_THE_AGENDA), keys);
        }
        if self.look_ahead_at > Instant::now() {
            return;
        }
        self.look_ahead_at = Instant::now() + IDLE_INTERVAL;
        let is_add = |command: &Command| matches!(command, Command::Add(_));
        // The check has decoded every sound, but for those that had yet to arrive.
        let awaits_files = self.checker.findings.awaits_files;
        let of_lines =
            self.passes.cursors().into_iter().flat_map(commands_after).filter(|(command, _)| is_add(command));
        let of_cues = self
            .schedule
            .due_within(FRESH, wall)
            .flat_map(|cue| commands_in(&cue.statement, &cue.spot.script))
            .filter(|(command, _)| is_add(command) || awaits_files && command.sounds().is_some());
        for (command, folder) in of_lines.chain(of_cues).take(MAX_COMMANDS_AHEAD) {
            self.checker.ahead.want(&command, &folder, Duration::ZERO);
        }
    }

    pub(super) fn look_ahead_soon(&mut self) {
        self.look_ahead_at = self.look_ahead_at.min(Instant::now() + BUSY_INTERVAL);
    }

    pub(super) fn put_off_looking_ahead(&mut self) {
        self.look_ahead_at = self.look_ahead_at.max(Instant::now() + OPERATOR_PRIORITY);
    }

    /// Whether a cue that came from a person can run with no delay. Otherwise it is being prepared.
    pub(super) fn is_prepared(&mut self, cue: &Cue, timeout: Duration) -> bool {
        let deadline = Instant::now() + timeout;
        let mut is_prepared = true;
        for (command, folder) in commands_in(&cue.statement, &cue.spot.script) {
            let timeout = deadline.saturating_duration_since(Instant::now());
            is_prepared &= self.checker.ahead.want(&command, &folder, timeout);
        }
        is_prepared
    }
}
