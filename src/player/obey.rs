//! The quick part of each command, which runs on the player's thread.

use std::sync::Arc;

use super::effects::Sound;
use super::{Player, Until};
use crate::base::{Exit, Failure, Outcome};
use crate::command::{Add, Answer, Command, Fire, Fx, QueueOptions, State, Switch};
use crate::mixer::{Order, VoiceOrder};
use crate::track::Entry;

impl Player {
    pub fn add(&mut self, add: &Add, entries: Vec<Arc<Entry>>) -> Outcome {
        self.changing(|player| player.music.add(add, entries, &mut player.cx))
    }

    pub fn configure(&mut self, options: QueueOptions) -> Outcome {
        self.music.configure(options, &self.cx)
    }

    /// Wraps whatever may change the status or start the music.
    pub(super) fn changing<T>(&mut self, change: impl FnOnce(&mut Self) -> T) -> T {
        let outcome = change(self);
        self.cx.changed = true;
        if std::mem::take(&mut self.music.set_going)
            && let Some(hook) = &self.on_music
        {
            hook();
        }
        outcome
    }

    /// For the commands that have no slow part.
    pub(super) fn obey(&mut self, command: Command) -> Outcome<Answer> {
        let (music, cx) = (&mut self.music, &mut self.cx);
        let audible = music.is_audible() || self.effects.is_audible();
        match command {
            Command::Pause(fade) => music.pause(fade.time, cx),
            Command::Toggle(fade) if music.state == State::Playing => music.pause(fade.time, cx),
            Command::Resume(fade) | Command::Toggle(fade) => {
                if !music.resume(fade.time, cx) {
                    return Ok(Answer::Note {
                        note: "there is nothing to resume; queue music with `segue add`".into(),
                    });
                }
            }
            Command::Stop { after: None, fade } => music.stop(fade.time, cx),
            Command::Stop { after: Some(after), fade } => music.stop_after(after, fade.time, cx),
            Command::Next(fade) => music.next(fade.time, cx),
            Command::Prev(fade) => music.previous(fade.time, cx),
            Command::Jump { place, fade } => music.jump(place, fade.time, cx)?,
            Command::Seek { to, fade } => music.seek(to, fade.time, cx)?,
            Command::Volume(volume) => {
                if let Some(level) = volume.applied_to(music.volume) {
                    music.set_volume(level, volume.fade.time, cx);
                }
                return Ok(Answer::Volume { volume: music.volume.percent() });
            }
            Command::Mute { switch, fade } => {
                self.muted = switch.map_or(!self.muted, |switch| switch == Switch::On);
                let (gain, fade) = (if self.muted { 0.0 } else { 1.0 }, cx.ramp(fade.time, audible));
                cx.orders.push_back(Order::Master { gain, fade });
            }
            Command::Set(setting) => music.set(setting, cx)?,
            Command::Remove { place } => music.remove(place, cx)?,
            Command::Move { from, to } => music.relocate(from, to)?,
            Command::Clear => music.clear(cx),
            Command::Shuffle { seed } => {
                if let Some(seed) = seed {
                    music.queue.random.seed(seed);
                }
                music.queue.scramble();
            }
            Command::Listener { xyz, facing, fade } => {
                let fade = cx.ramp(fade.time, self.effects.is_audible());
                cx.orders.push_back(Order::Listener {
                    at: xyz.map(|xyz| xyz.0),
                    facing: facing.map(|xyz| xyz.0),
                    fade,
                });
            }
            Command::Fx(fx) => return self.obey_fx(fx),
            Command::Quit => self.quit(Exit::Done),
            Command::Add(_)
            | Command::Insert { .. }
            | Command::Queue(_)
            | Command::Save { .. }
            | Command::Status { .. }
            | Command::Events
            | Command::Wait { .. }
            | Command::Info { .. }
            | Command::Devices(_) => return Err(not_here()),
        }
        Ok(Answer::Done)
    }

    fn obey_fx(&mut self, fx: Fx) -> Outcome<Answer> {
        let (effects, cx) = (&mut self.effects, &mut self.cx);
        match fx {
            Fx::Set { id, shape, fade } => effects.set(&id, shape, fade.time, cx)?,
            Fx::Pause(voices) => {
                effects.order(voices.id.as_deref(), VoiceOrder::Pause, voices.fade.time, cx)?
            }
            Fx::Resume(voices) => {
                effects.order(voices.id.as_deref(), VoiceOrder::Resume, voices.fade.time, cx)?
            }
            Fx::Stop(voices) => effects.stop(voices.id.as_deref(), voices.fade.time, cx)?,
            Fx::Seek { id, to, fade } => {
                effects.order(Some(&id), VoiceOrder::Seek(to.frames(cx.rate)), fade.time, cx)?
            }
            Fx::Volume(volume) => {
                if let Some(level) = volume.applied_to(effects.volume) {
                    effects.volume = level;
                    let fade = cx.ramp(volume.fade.time, effects.is_audible());
                    cx.orders.push_back(Order::EffectsVolume { gain: level.amplitude(), fade });
                }
                return Ok(Answer::Volume { volume: effects.volume.percent() });
            }
            Fx::List(_) => {
                return Ok(Answer::Effects {
                    voices: effects.list(cx.moment.heard, cx.rate),
                    loaded: self.remote.sounds.list(),
                });
            }
            Fx::Play(_) | Fx::Load { .. } | Fx::Unload { .. } => return Err(not_here()),
        }
        Ok(Answer::Done)
    }

    /// Returns the id, and what the caller has to wait for.
    pub(super) fn fire(&mut self, fire: &Fire, sound: Sound) -> Outcome<(String, Option<Until>)> {
        let (id, voice) = self.effects.fire(fire, sound, &mut self.cx)?;
        let until =
            voice.map(|voice| if fire.wait { Until::Voices(vec![voice]) } else { Until::DeviceRuns(voice) });
        Ok((id, until.filter(|until| !self.is_over(until))))
    }
}

fn not_here() -> Failure {
    Failure::new("the command did not come through `execute`")
}
