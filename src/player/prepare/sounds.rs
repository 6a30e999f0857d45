//! The commands about effects and jingles, which decode their sounds before the player hears of them.

use std::ffi::{OsStr, OsString};
use std::slice;

use super::{Preparation, Prepared, action, answering, doing};
use crate::base::{Failure, Outcome};
use crate::command::{Answer, Command, Fire, Fx, Voices};
use crate::decode::ReadOptions;
use crate::mixer::VoiceOrder;
use crate::player::effects::{Frames, Streaming};
use crate::player::jingle::Jingle;
use crate::player::state::Player;
use crate::player::waiting::Until;
use crate::source::Location;
use crate::track::{Entry, Options};

impl Preparation<'_> {
    pub(super) fn jingle(&mut self, sound: &OsStr, options: Options) -> Outcome<Prepared> {
        let sound = self.shared.sounds.pick(
            sound,
            self.caller.folder,
            (options.reading, Streaming::Never),
            self.caller.piped.take(),
        )?;
        let Frames::Whole(frames) = sound.frames else {
            return Err(Failure::new("a jingle cannot be streamed"));
        };
        let entry = Entry::new(Location::File(sound.name.clone().into()), None, None, options.into()).into();
        let jingle =
            Jingle { entry, name: sound.name, frames, only_between_tracks: self.caller.only_between_tracks };
        Ok(doing(|player| player.music.insert(jingle)))
    }

    pub(super) fn effect(&mut self, fx: Fx) -> Outcome<Prepared> {
        let (sounds, folder) = (&self.shared.sounds, self.caller.folder);
        let steer = |voices: Voices, order| {
            doing(move |Player { effects, out, .. }| effects.order(&voices, order, out))
        };
        Ok(match fx {
            Fx::Play(fire) => self.fire(fire)?,
            Fx::Set { id, shape, fade } => {
                doing(move |Player { effects, out, .. }| effects.set(&id, shape, fade.time, out))
            }
            Fx::Pause(voices) => steer(voices, VoiceOrder::Pause),
            Fx::Resume(voices) => steer(voices, VoiceOrder::Resume),
            Fx::Seek { id, to, fade } => doing(move |Player { effects, out, .. }| {
                effects.seek(&id, out.clock.frames(to), fade.time, out)
            }),
            Fx::Stop { voices, optional } => doing(move |Player { effects, out, .. }| {
                effects.stop(&voices, out).or_else(|failure| if optional { Ok(()) } else { Err(failure) })
            }),
            Fx::Volume { volume, group } => answering(move |Player { effects, out, .. }| {
                Ok(Answer::Volume { volume: effects.set_volume(group.as_deref(), &volume, out)?.percent() })
            }),
            Fx::List(_) => {
                let loaded = sounds.list();
                answering(|Player { effects, out, .. }| {
                    Ok(Answer::Effects { voices: effects.list(out.clock.heard, out.clock.rate), loaded })
                })
            }
            Fx::Load { sounds: words, reading } => {
                self.problems.extend(
                    words.iter().filter_map(|word| {
                        sounds.load(word, folder, (reading, Streaming::Never), true).err()
                    }),
                );
                doing(|player| {
                    player.expects_effects = true;
                    Ok(())
                })
            }
            Fx::Unload { sounds: words } => {
                self.problems.extend(words.iter().filter_map(|word| sounds.unload(word, folder).err()));
                // A player that holds no sound any more may be due to end.
                doing(|_| Ok(()))
            }
        })
    }

    fn fire(&mut self, fire: Box<Fire>) -> Outcome<Prepared> {
        let mut sound = self.shared.sounds.pick(
            &fire.sound,
            self.caller.folder,
            fire.way_to_read(),
            self.caller.piped.take(),
        )?;
        let (warning, is_piped) = (sound.warning.take(), fire.stream && fire.sound == "-");
        Ok(action(move |player| {
            let (id, voice) = player.effects.fire(&fire, sound, &mut player.out)?;
            let until = voice.map(|voice| match (fire.wait, is_piped) {
                (true, _) => Until::Voices(vec![voice]),
                (_, true) => Until::Read(voice),
                _ => Until::DeviceRuns(voice),
            });
            Ok((Answer::Fired { id, warning }, until.filter(|until| !player.is_over(until))))
        }))
    }
}

impl Fire {
    fn way_to_read(&self) -> (ReadOptions, Streaming) {
        (self.reading, if self.stream { Streaming::Always } else { Streaming::IfLong })
    }
}

impl Command {
    /// The sounds that it loads, and how.
    pub fn sounds(&self) -> Option<(&[OsString], (ReadOptions, Streaming))> {
        match self {
            Self::Fx(Fx::Play(fire)) => Some((slice::from_ref(&fire.sound), fire.way_to_read())),
            Self::Fx(Fx::Load { sounds, reading }) => Some((sounds, (*reading, Streaming::Never))),
            Self::Insert { sound, reading, .. } => {
                Some((slice::from_ref(sound), (*reading, Streaming::Never)))
            }
            _ => None,
        }
    }
}
