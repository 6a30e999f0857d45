//! Changing the queue and its settings. The plan follows at the next `advance`.

use std::rc::Rc;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::play::{Phase, Play, Subject};
use super::{Jingle, Music};
use crate::audio::{Level, Time, seconds};
use crate::base::{Failure, Outcome};
use crate::command::{Add, Crossfade, Place, QueueOptions, Repeat, ReplayGain, Setting, State, Switch};
use crate::mixer::{Order, PlayId};
use crate::player::context::Context;
use crate::playlist::Expansion;
use crate::track::Entry;

/// Each jingle is a thread and a place in the mixer's line-up.
const MOST_JINGLES: usize = 32;

/// What `resume` brings back beside the queue.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The current track's place, from 0.
    pub index: Option<usize>,
    /// This and `crossfade` are in seconds.
    pub position: f64,
    pub volume: Level,
    pub repeat: Repeat,
    pub crossfade: f64,
    pub replaygain: ReplayGain,
}

impl Music {
    pub fn set(&mut self, setting: Setting, cx: &Context) -> Outcome {
        match setting {
            Setting::Repeat { mode } => self.queue.repeat = mode,
            Setting::Shuffle { switch } => self.queue.set_shuffle(switch == Switch::On),
            Setting::Crossfade { length } => {
                self.crossfade = length.frames(cx.rate)?;
                self.held.push(Order::Crossfade(self.crossfade));
                self.feeders.set_crossfade(self.crossfade);
                self.plan.iter().filter_map(|play| play.feed.as_ref()).for_each(|feed| feed.wake());
            }
            Setting::Replaygain { mode } => {
                self.replaygain = mode;
                let fade = cx.ramp(None, true);
                let lined = self.plan.iter().filter(|play| play.phase == Phase::Lined);
                self.held.extend(lined.map(|play| Order::TrackGain {
                    track: play.id,
                    gain: play.gain(mode),
                    fade,
                }));
            }
        }
        Ok(())
    }

    pub fn configure(&mut self, options: QueueOptions, cx: &Context) -> Outcome {
        if let Some(seed) = options.seed {
            self.queue.random.seed(seed);
        }
        let settings = [
            options.crossfade.map(|length| Setting::Crossfade { length }),
            options.repeat.map(|mode| Setting::Repeat { mode }),
            options.replaygain.map(|mode| Setting::Replaygain { mode }),
            options.shuffle.then_some(Setting::Shuffle { switch: Switch::On }),
        ];
        settings.into_iter().flatten().try_for_each(|setting| self.set(setting, cx))?;
        if let Some(volume) = options.volume {
            self.set_volume(volume, None, cx);
        }
        Ok(())
    }

    pub fn add(&mut self, add: &Add, entries: Vec<Arc<Entry>>, cx: &mut Context) -> Outcome {
        let count = entries.len();
        if !add.replace {
            self.queue.check_room(count)?;
        }
        self.configure(add.selection.queue, cx)?;
        if add.replace {
            self.queue.clear();
        }
        let anchor = match (add.now, add.next) {
            (true, _) => self.current_item(),
            (_, true) => self.queue.current.clone(),
            _ => None,
        };
        let first =
            self.queue.insert(entries, anchor.as_deref(), anchor.is_none() || add.selection.queue.shuffle);
        if add.now || add.replace || self.state == State::Stopped {
            self.play(first, Time::ZERO, add.fade.time, cx);
        } else if anchor.is_none() {
            self.queue.mingle_last(count);
        }
        Ok(())
    }

    pub fn insert(&mut self, jingle: Jingle) -> Outcome {
        if self.jingles.len() == MOST_JINGLES {
            return Err(Failure::new(format!("more than the limit of {MOST_JINGLES} sounds for one join")));
        }
        self.jingles.push_back(Rc::new(jingle));
        Ok(())
    }

    pub fn remove(&mut self, place: Place, cx: &mut Context) -> Outcome {
        let item = self.queue.at(place)?;
        let is_item = |other: &Rc<_>| Rc::ptr_eq(other, &item);
        if self.queue.current.as_ref().is_some_and(is_item) {
            self.skip_to(self.queue.next(&item).filter(|next| !is_item(next)), None, cx);
        }
        // It may still be fading out under the track that followed it. Or it is next, and the mixer
        // has started it since it last reported.
        let plays_it = |play: &Play| play.item().is_some_and(is_item);
        let mut plays: Vec<_> = self.leaving.extract_if(.., |play| plays_it(play)).collect();
        if let Some(place) = self.plan.iter().position(|play| !play.committed && plays_it(play)) {
            plays.extend(self.plan.split_off(place));
        }
        plays.into_iter().for_each(|play| self.withdraw(play, cx.ramp(None, true), cx));
        self.queue.remove(&item);
        Ok(())
    }

    pub fn relocate(&mut self, from: Place, to: Place) -> Outcome {
        self.queue.at(from).and(self.queue.at(to))?;
        self.queue.relocate(from.0, to.0);
        Ok(())
    }

    pub fn clear(&mut self, cx: &mut Context) {
        self.stop(None, cx);
        self.queue.clear();
        self.jingles.clear();
    }

    /// Puts the entries of a playlist in the place of the item that turned out to be one.
    pub(super) fn unfold(&mut self, id: PlayId, expansion: Expansion, cx: &mut Context) {
        let Some(place) = self.plan.iter().position(|play| play.id == id) else { return };
        let Some(item) = self.plan[place].item().filter(|item| !item.is_removed()).cloned() else { return };
        if let Err(refusal) = expansion.spares(cx.replaced_file) {
            cx.refusal = Some(refusal);
        }
        for problem in expansion.problems {
            cx.fail(problem, Some(item.entry.location.to_string()));
        }
        let room = self.queue.check_room(expansion.entries.len().saturating_sub(1));
        let first = room.and_then(|()| {
            self.queue
                .insert(expansion.entries, Some(&item), true)
                .ok_or(Failure::new("the playlist has nothing to play"))
        });
        match first {
            Err(failure) => self.plan[place].phase = Phase::Failed(failure),
            Ok(first) => {
                self.queue.remove(&item);
                // Its play will never open, so it must be gone before anything can commit to it.
                let Play { committed, fade_in, .. } = self.plan[place];
                self.plan.truncate(place);
                if committed {
                    self.commit_to(Subject::Item(first), Time::ZERO, fade_in, cx);
                }
            }
        }
    }

    pub fn settings(&self, cx: &Context) -> Settings {
        let can_seek =
            self.current_item().and_then(|item| item.entry.details()).is_none_or(|details| details.can_seek);
        Settings {
            index: self.index(),
            position: if can_seek { seconds(self.position(cx.moment.heard, cx.rate), cx.rate) } else { 0.0 },
            volume: self.volume,
            repeat: self.queue.repeat,
            crossfade: seconds(self.crossfade, cx.rate),
            replaygain: self.replaygain,
        }
    }

    /// Fills an empty queue, and plays from where it was.
    pub fn restore(
        &mut self,
        entries: Vec<Arc<Entry>>,
        order: Option<&[usize]>,
        settings: Settings,
        fade: Option<Time>,
        cx: &mut Context,
    ) -> Outcome {
        let options = QueueOptions {
            repeat: Some(settings.repeat),
            crossfade: Some(Crossfade(Time::from_seconds(settings.crossfade))),
            replaygain: Some(settings.replaygain),
            volume: Some(settings.volume),
            ..QueueOptions::default()
        };
        self.queue.check_room(entries.len())?;
        self.configure(options, cx)?;
        self.queue.set_shuffle(false);
        self.queue.insert(entries, None, false);
        if let Some(order) = order {
            self.queue.set_order(order);
        }
        match settings.index.and_then(|index| self.queue.at(Place(index)).ok()) {
            Some(item) => self.play(Some(item), Time::from_seconds(settings.position), fade, cx),
            None => self.play(self.queue.first(), Time::ZERO, fade, cx),
        }
        Ok(())
    }
}
