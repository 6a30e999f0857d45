//! `run --from LABEL`: what becomes of the lines before that cue. Settings apply at once, standing cues are
//! set, and whatever sounds or waits is passed over.

use std::collections::HashSet;

use super::statement::{Statement, When};
use crate::command::{Command, Fade, Fx, SettingsChange, WaitFor};

pub(super) enum Fate {
    Run(Statement),
    /// Of an `add`, only these are kept.
    Configure {
        change: SettingsChange,
        seed: Option<u64>,
    },
    Skip,
}

#[derive(Default)]
pub(super) struct Rehearsal {
    /// Until it is reached.
    label: Option<String>,
    /// The effects that were passed over. Later lines about them are passed over too.
    unstarted: HashSet<String>,
    /// The same for the music, until a later line queues some.
    lacks_music: bool,
}

impl Rehearsal {
    pub fn from(label: Option<String>) -> Self {
        Self { label, ..Self::default() }
    }

    pub fn is_skipping(&self) -> bool {
        self.label.is_some()
    }

    pub fn fate_of(&mut self, mut statement: Statement) -> Fate {
        let Statement::Command(command) = &mut statement else {
            let is_past = match &statement {
                Statement::Scheduled(When::At(_), _) => true,
                Statement::Scheduled(When::Clock(times), _) => !times.repeats(),
                _ => false,
            };
            return if is_past && self.is_skipping() { Fate::Skip } else { Fate::Run(statement) };
        };
        self.label.take_if(
            |label| matches!(command, Command::Wait { what: WaitFor::Go, id: Some(id) } if id == label),
        );
        let is_skipping = self.is_skipping();
        match command {
            Command::Fx(Fx::Play(fire)) if is_skipping => {
                self.unstarted.extend(fire.id.clone());
                return Fate::Skip;
            }
            Command::Fx(Fx::Play(fire)) => fire.id.iter().for_each(|id| _ = self.unstarted.remove(id)),
            Command::Fx(fx) if fx.id().is_some_and(|id| self.unstarted.contains(id)) => return Fate::Skip,
            Command::Add(add) => {
                self.lacks_music = is_skipping;
                if is_skipping {
                    return Fate::Configure {
                        change: add.selection.settings.clone(),
                        seed: add.selection.seed,
                    };
                }
            }
            Command::Seek { .. }
            | Command::Jump { .. }
            | Command::Next(_)
            | Command::Prev(_)
            | Command::Remove { .. }
            | Command::Move { .. }
                if self.lacks_music =>
            {
                return Fate::Skip;
            }
            _ if !is_skipping => {}
            Command::Volume(volume) | Command::Fx(Fx::Volume { volume, .. }) => volume.fade = Fade::default(),
            Command::Mute { fade, .. } | Command::Listener { fade, .. } => *fade = Fade::default(),
            Command::Set(_) | Command::Fx(Fx::Load { .. } | Fx::Unload { .. }) => {}
            _ => return Fate::Skip,
        }
        Fate::Run(statement)
    }
}
