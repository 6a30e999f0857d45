//! The commands about effects and jingles, which decode their sounds before the player hears of them.

use std::ffi::{OsStr, OsString};
use std::slice;
use std::sync::Arc;

use super::{Preparation, Prepared, action, answering, doing};
use crate::base::{Failure, Outcome};
use crate::command::{Answer, Command, Fire, Fx, VoiceSelection};
use crate::mixer::VoiceOrder;
use crate::player::effects::{Frames, Loading, SoundForm};
use crate::player::jingle::Jingle;
use crate::player::state::Player;
use crate::player::waiting::Until;
use crate::track::{Cut, Entry, Options};

impl Preparation<'_> {
    pub(super) fn jingle(&mut self, word: &OsStr, options: Options) -> Outcome<Prepared> {
        options.track.check()?;
        let loading = Loading::new(options.reading, SoundForm::OwnRate);
        let sound = self.shared.sounds.pick(word, self.caller.folder, loading, self.caller.piped.take())?;
        let Frames::Whole(clip) = sound.frames else {
            return Err(Failure::new("a jingle cannot be streamed"));
        };
        let entry = Arc::new(Entry::new(sound.location, None, None, Arc::new(options)));
        // Options that leave nothing to play are refused now, and not at the join.
        Cut::new(Box::new(clip.clone()), &entry, self.shared.rate).map_err(|failure| entry.blame(failure))?;
        let only_between_tracks = self.caller.only_between_tracks;
        let repeating_line = self.caller.repeating_line.take();
        let jingle = Jingle { name: sound.name, entry, clip, only_between_tracks, repeating_line };
        Ok(doing(|player| player.music.insert(jingle)))
    }

    pub(super) fn effect(&mut self, fx: Fx) -> Outcome<Prepared> {
        let sounds = &self.shared.sounds;
        let folder = self.caller.folder;
        let steer = |voices: VoiceSelection, order| {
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
                let outcome = effects.stop(&voices, out);
                if optional { Ok(()) } else { outcome }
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
            Fx::Knows { id } => doing(move |player| player.effects.check_known(&id)),
            Fx::Load { sounds: words, reading } => {
                let loading = Loading::new(reading, SoundForm::Whole);
                self.problems
                    .extend(words.iter().filter_map(|word| sounds.load(word, folder, loading, true).err()));
                doing(|player| {
                    player.pending.expects_effects = true;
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
        let loading = Loading { in_a_hurry: self.caller.in_a_hurry, ..fire.loading() };
        let mut sound =
            self.shared.sounds.pick(&fire.sound, self.caller.folder, loading, self.caller.piped.take())?;
        let warning = sound.warning.take();
        let is_piped = fire.stream && fire.sound == "-";
        Ok(action(move |player| {
            let (id, voice) = player.effects.fire(&fire, sound, &mut player.out)?;
            let until = voice.map(|voice| {
                if fire.wait {
                    Until::Voices(vec![voice])
                } else if is_piped {
                    Until::Read(voice)
                } else {
                    Until::DeviceRuns(voice)
                }
            });
            Ok((Answer::Fired { id, warning }, until.filter(|until| !player.is_over(until))))
        }))
    }
}

impl Fire {
    fn loading(&self) -> Loading {
        let form = if self.stream { SoundForm::Streamed } else { SoundForm::StreamedIfLong };
        Loading { start: self.offset(), cut: self.cut(), ..Loading::new(self.reading, form) }
    }
}

impl Command {
    /// The sounds that it loads, and how.
    pub fn sounds(&self) -> Option<(&[OsString], Loading)> {
        match self {
            Self::Fx(Fx::Play(fire)) => Some((slice::from_ref(&fire.sound), fire.loading())),
            Self::Fx(Fx::Load { sounds, reading }) => {
                Some((sounds, Loading::new(*reading, SoundForm::Whole)))
            }
            Self::Insert { sound, reading, .. } => {
                Some((slice::from_ref(sound), Loading::new(*reading, SoundForm::OwnRate)))
            }
            _ => None,
        }
    }
}
