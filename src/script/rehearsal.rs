//! What becomes of the lines before a cue that `--from` or `go LABEL` names. Settings apply at once, standing
//! cues are set, and whatever sounds or waits is passed over.

use std::collections::BTreeSet;

use super::statement::{Statement, When};
use crate::audio::Level;
use crate::command::{self, Command, Fade, Fx, Set, SettingsChange, Volume};

/// Whether a line before the cue runs. Of an `add`, only the settings apply.
pub(super) fn applies(statement: &Statement) -> bool {
    match statement {
        Statement::Command(command) => matches!(
            command,
            Command::Add(_)
                | Command::Volume(_)
                | Command::Mute { .. }
                | Command::Listener { .. }
                | Command::Set(_)
                | Command::Cancel { .. }
                | Command::Fx(Fx::Volume { .. } | Fx::Load { .. } | Fx::Unload { .. })
        ),
        Statement::Scheduled { when: When::At(_), .. } => false,
        Statement::Scheduled { when: When::Clock(times), .. } => times.repeats(),
        Statement::Scheduled { .. } | Statement::Include { .. } => true,
    }
}

/// Makes a change of level take no time.
pub(super) fn remove_fade(command: &mut Command) {
    match command {
        Command::Volume(volume) | Command::Fx(Fx::Volume { volume, .. }) => volume.fade = Fade::default(),
        Command::Mute { fade, .. } | Command::Listener { fade, .. } => *fade = Fade::default(),
        _ => {}
    }
}

/// The settings that a script's lines have changed. They are put back before the lines are gone through
/// again, or a step such as `volume -10` would count twice, and a later cue's fade-out would outlast it.
#[derive(Default)]
pub(super) struct ChangedSettings {
    /// The level of the music before a line first changed it, which the operator may have chosen.
    volume: Option<Level>,
    /// For each of the others, the words of a command that gives it its first value.
    resets: BTreeSet<Vec<String>>,
}

impl ChangedSettings {
    /// Call this before the command runs. `volume` is the level of the music.
    pub fn note(&mut self, command: &Command, volume: Level) {
        match command {
            Command::Volume(asked) if asked.applied_to(volume).is_some() => {
                self.volume.get_or_insert(volume);
            }
            Command::Fx(Fx::Volume { volume: asked, group }) if asked.applied_to(volume).is_some() => {
                match group {
                    Some(group) => self.reset_by(&["fx", "volume", &format!("--group={group}"), "100"]),
                    None => self.reset_by(&["fx", "volume", "100"]),
                }
            }
            Command::Mute { .. } => self.reset_by(&["mute", "off"]),
            Command::Listener { .. } => self.reset_by(&["listener", "--xyz=0,0,0", "--facing=0,0,-1"]),
            Command::Set(Set::Settings(change)) => self.note_change(change, volume),
            Command::Add(add) => self.note_change(&add.selection.player_settings(), volume),
            _ => {}
        }
    }

    fn note_change(&mut self, change: &SettingsChange, volume: Level) {
        if change.volume.is_some() {
            self.volume.get_or_insert(volume);
        }
        let settings = [
            (change.shuffle.is_some(), "shuffle", "off"),
            (change.repeat.is_some(), "repeat", "off"),
            (change.single.is_some(), "single", "off"),
            (change.consume.is_some(), "consume", "off"),
            (change.crossfade.is_some(), "crossfade", "0"),
            (change.speed.is_some(), "speed", "1"),
            (change.replaygain.is_some(), "replaygain", "off"),
            (change.preamp.is_some(), "preamp", "0dB"),
            (change.eq.is_some(), "eq", "off"),
        ];
        for (is_changed, name, first_value) in settings {
            if is_changed {
                self.reset_by(&["set", name, first_value]);
            }
        }
    }

    fn reset_by(&mut self, words: &[&str]) {
        self.resets.insert(words.iter().map(|&word| word.into()).collect());
    }

    /// The commands that put them back.
    pub fn into_resets(self) -> Vec<Command> {
        let parse = |words: Vec<String>| command::parse(words.into_iter().map(Into::into).collect()).ok();
        let mut commands: Vec<_> = self.resets.into_iter().filter_map(parse).collect();
        if self.volume.is_some() {
            commands.push(Command::Volume(Volume { to: self.volume, ..Volume::default() }));
        }
        commands
    }
}
