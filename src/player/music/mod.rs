//! The music: the queue, and the transport that plays it. Every command about either is a method here.
//!
//! All of it is a plain value with no thread, clock or file, so `tests.rs` can run it against a model.
//! Each file imports only from those below it in this list.

mod wordless;

mod transport;

mod plan;
mod route;

mod messages;
mod timer;

mod play;
mod settings;

#[cfg(test)]
mod tests;

pub use messages::{Decoded, Opening, Outset, Request};
pub use plan::Hold;
pub use play::Subject;
pub use settings::Settings;
pub use transport::{Departure, Start, TrackCounts, Transport};

use std::sync::Arc;

use super::clock::Clock;
use super::heard::Heard;
use super::jingle::Jingle;
use super::notices::Notice;
use crate::audio::{Level, Speed, Time};
use crate::base::{Failure, Outcome, text};
use crate::command::{
    Add, EqSource, Equaliser, Event, QueueOptions, Repeat, SeekTo, Setting, Single, Skip, State, Switch,
};
use crate::decode::ReplayGain;
use crate::mixer::{Happening, Order, PlayId};
use crate::playlist::Expansion;
use crate::queue::{Item, ItemId, Place, Places, Queue, Spot};
use crate::track::Entry;
use play::{Play, Stage};

/// Each jingle is a thread and a place in the mixer's line-up.
const MOST_JINGLES: usize = 32;
/// Long enough for a low band to settle.
const EQUALISER_FADE: Time = Time::millis(50);

/// A queue as it comes from disk.
#[derive(Clone)]
pub struct Stored {
    pub entries: Vec<Arc<Entry>>,
    /// Only if this player gave them.
    pub ids: Option<Vec<ItemId>>,
    /// The places in the order of play, if shuffle is on.
    pub order: Option<Vec<usize>>,
    pub settings: Settings,
}

/// The track that commands and `status` mean.
#[derive(Clone)]
pub struct Current {
    pub track: Heard,
    pub place: usize,
    pub turn: usize,
    /// Unless the music is stopped. A seek or a repeat starts a new one.
    pub play: Option<PlayId>,
    /// Where that play began and where it is, in frames of the output.
    pub offset: u64,
    pub position: u64,
    /// `None` while it stands.
    pub speed: Option<Speed>,
    pub is_opening: bool,
}

pub struct Music {
    pub queue: Queue,
    pub transport: Transport,
    pub volume: Level,
    /// In frames.
    pub crossfade: u64,
    equaliser: Option<Arc<Equaliser>>,
}

impl Music {
    pub fn new(rate: u32, hold: Hold) -> Self {
        let (queue, transport) = (Queue::default(), Transport::new(rate, hold));
        Self { queue, transport, volume: Level::FULL, crossfade: 0, equaliser: None }
    }

    fn clock(&self) -> Clock {
        self.transport.clock()
    }

    pub fn set_clock(&mut self, clock: Clock) {
        self.transport.plan.clock = clock;
    }

    pub fn current(&self) -> Option<Current> {
        let (item, play, clock) = (self.transport.current_item()?, self.transport.plan.track(), self.clock());
        Some(Current {
            place: self.queue.place_of(&item)?,
            turn: self.queue.turn_of(&item)?,
            track: play.and_then(Play::heard).unwrap_or(Heard { item, details: None, title: None }),
            play: play.map(|play| play.id),
            offset: play.map_or(0, |play| clock.frames(play.offset)),
            position: self.transport.position(clock.audible),
            speed: play.and_then(|play| play.progress.speed_at(clock.audible)),
            is_opening: play.is_some_and(|play| play.stage == Stage::Opening),
        })
    }

    /// What plays when the current track ends by itself.
    pub fn following(&self) -> Option<Item> {
        self.transport.route.items_after(&self.transport.current_item()?, &self.queue).next().cloned()
    }

    pub fn replaygain(&self) -> ReplayGain {
        self.transport.plan.replaygain
    }

    pub fn has_more_coming(&self) -> bool {
        self.transport.has_more_coming(&self.queue)
    }

    pub fn settings(&self) -> Settings {
        let clock = self.clock();
        Settings {
            index: self.transport.current_item().and_then(|item| self.queue.place_of(&item)),
            position: clock.seconds(clock.frames(self.transport.place_in_track())),
            volume: self.volume,
            repeat: self.transport.route.repeat,
            crossfade: clock.seconds(self.crossfade),
            replaygain: self.transport.plan.replaygain,
            preamp: self.transport.plan.preamp,
            speed: self.transport.plan.speed,
            eq: self.equaliser.clone(),
            consume: self.transport.route.consume,
            shuffle_by: self.queue.shuffle_by,
            single: self.transport.route.single,
        }
    }

    pub fn shared_settings(&self) -> crate::command::Settings {
        let Settings { volume, repeat, single, consume, speed, replaygain, preamp, eq, .. } = self.settings();
        let shuffle = self.queue.shuffle();
        let crossfade = Time::Frames(self.crossfade);
        crate::command::Settings {
            volume,
            repeat,
            single,
            shuffle,
            consume,
            crossfade,
            speed,
            replaygain,
            preamp,
            eq,
        }
    }

    /// Does whatever is due. Call it after each command, and each time that the clock is set.
    pub fn advance(&mut self) {
        self.transport.advance(&mut self.queue, &|_| None);
    }

    pub fn take_requests(&mut self) -> Vec<Request> {
        std::mem::take(&mut self.transport.plan.requests)
    }

    pub fn hear_decoder(&mut self, play: PlayId, news: Decoded) {
        self.transport.has_changed = true;
        self.transport.plan.hear_decoder(play, news);
    }

    pub fn hear_mixer(&mut self, frame: u64, what: &Happening) {
        match what {
            Happening::LimitReached => self.transport.stop(Some(Time::ZERO)),
            _ => self.transport.plan.hear_mixer(frame, what),
        }
        self.transport.announce(&mut self.queue, &|_| None);
    }

    /// Puts the entries of a playlist in the place of the item that turned out to be one.
    pub fn unfold(&mut self, play: PlayId, Expansion { entries, problems }: Expansion) {
        let Some(item) = self.transport.plan.item_of(play).cloned() else { return };
        for Failure { message: error, .. } in problems {
            self.transport
                .tell(Notice::Event(Event::Error { error, path: Some(item.entry.location.to_string()) }));
        }
        let room = match entries.len() {
            0 => Err(Failure::new("the playlist has nothing to play")),
            count => self.queue.check_room(count - 1),
        };
        match room.map(|()| self.queue.unfold(&item, entries)) {
            Err(failure) => self.hear_decoder(play, Decoded::Failed(failure)),
            Ok(first) => {
                if first.clone().is_some_and(|first| self.transport.plan.redirect(play, first)) {
                    self.transport.route.current = first;
                }
                self.transport.has_changed = true;
            }
        }
    }

    pub fn set_volume(&mut self, volume: Level, fade: Option<Time>) {
        self.volume = volume;
        let fade = self.transport.ramp(fade);
        self.transport.plan.order(Order::Volume { gain: volume.amplitude(), fade });
    }

    /// Stops the music once this much more of it has played.
    pub fn limit_to(&mut self, time: Time) {
        match self.clock().frames(time) {
            0 => self.transport.stop(None),
            frames => self.transport.plan.order(Order::Limit(frames)),
        }
    }

    pub fn set(&mut self, setting: Setting) -> Outcome {
        let Transport { plan, route, .. } = &mut self.transport;
        match setting {
            Setting::Repeat { mode } => (route.repeat, route.single) = (mode, Single::Off),
            Setting::Consume { switch } => route.consume = switch == Switch::On,
            Setting::Shuffle { mode } => self.queue.set_shuffle(mode.by(), route.current.as_ref()),
            Setting::Crossfade { length } => {
                self.crossfade = length.frames(plan.clock.rate)?;
                plan.set_crossfade(self.crossfade);
            }
            Setting::Speed { ratio } => plan.set_speed(ratio),
            Setting::Replaygain { mode } => plan.set_replaygain(mode, plan.preamp),
            Setting::Preamp { level } => plan.set_replaygain(plan.replaygain, level),
            Setting::Eq { source: EqSource::File(path) } => {
                return Err(Failure::new("the equaliser's file has not been read").about(path.display()));
            }
            Setting::Eq { source: EqSource::Given(equaliser) } => {
                let (gain, sections) = equaliser.design(plan.clock.rate)?;
                sections.into_iter().for_each(|section| plan.order(Order::Section(section)));
                plan.order(Order::Equalise {
                    gain,
                    fade: plan.clock.ramp(plan.is_audible().then_some(EQUALISER_FADE), false),
                });
                self.equaliser = Some(equaliser).filter(|it| **it != Equaliser::default());
            }
        }
        Ok(())
    }

    /// The one setting that can be refused comes first, so a refusal changes nothing. The equaliser has
    /// been resolved.
    pub fn configure(&mut self, options: QueueOptions) -> Outcome {
        options.crossfade.map(|length| self.set(Setting::Crossfade { length })).transpose()?;
        if let Some(seed) = options.seed {
            self.queue.random.seed(seed);
        }
        if options.shuffle.is_some() {
            self.queue.set_shuffle(options.shuffle, self.transport.route.current.as_ref());
        }
        let settings = [
            options.repeat.map(|mode| Setting::Repeat { mode }),
            options.replaygain.map(|mode| Setting::Replaygain { mode }),
            options.preamp.map(|level| Setting::Preamp { level }),
            options.speed.map(|ratio| Setting::Speed { ratio }),
            options.eq.map(|source| Setting::Eq { source }),
            options.consume.then_some(Setting::Consume { switch: Switch::On }),
        ];
        settings.into_iter().flatten().try_for_each(|setting| self.set(setting))?;
        if let Some(volume) = options.volume {
            self.set_volume(volume, None);
        }
        Ok(())
    }

    /// Returns false if there is nothing to play.
    pub fn resume(&mut self, fade: Option<Time>) -> bool {
        self.transport.resume(fade, &self.queue)
    }

    pub fn skip(&mut self, is_forward: bool, Skip { chapter, fade }: Skip) -> Outcome {
        match (chapter, is_forward) {
            (true, _) => return self.transport.skip_chapter(is_forward, fade.time, &self.queue),
            (_, true) => self.transport.next(fade.time, &self.queue),
            (_, false) => self.transport.previous(fade.time, &self.queue),
        }
        Ok(())
    }

    pub fn jump_to_chapter(&mut self, Place(place): Place, fade: Option<Time>) -> Outcome {
        let chapters = self.transport.chapters()?;
        let missing = || Failure::new(format!("the track has {}", text::counted(chapters.len(), "chapter")));
        self.seek(
            SeekTo::At(
                chapters.check()?.start(place).filter(|_| place < chapters.len()).ok_or_else(missing)?,
            ),
            fade,
        )?;
        self.resume(fade);
        Ok(())
    }

    pub fn jump(&mut self, place: Place, fade: Option<Time>) -> Outcome {
        self.transport.play(self.queue.at(place)?.clone(), Time::ZERO, fade);
        Ok(())
    }

    pub fn jump_to(&mut self, id: ItemId, fade: Option<Time>) -> Outcome {
        self.transport.play(self.queue.with_id(id)?.clone(), Time::ZERO, fade);
        Ok(())
    }

    pub fn seek(&mut self, to: SeekTo, fade: Option<Time>) -> Outcome {
        self.transport.seek(to, fade, &self.queue)
    }

    pub fn insert(&mut self, jingle: Jingle) -> Outcome {
        let jingles = &mut self.transport.route.jingles;
        if jingles.len() == MOST_JINGLES {
            return Err(Failure::new(format!("more than the limit of {MOST_JINGLES} sounds for one join")));
        }
        jingles.push_back(Arc::new(jingle));
        Ok(())
    }

    /// `entries` is not empty.
    pub fn add(&mut self, add: &Add, entries: Vec<Arc<Entry>>) -> Outcome {
        if !add.replace {
            self.queue.check_room(entries.len())?;
        }
        self.configure(add.selection.queue.clone())?;
        let interrupts = add.now || add.replace;
        let (starts, interrupted) = (
            interrupts || self.transport.state == State::Stopped,
            self.interruption().filter(|_| interrupts),
        );
        let reached = self.transport.route.current.clone();
        let anchor =
            if add.now { self.transport.current_item() } else { reached.clone().filter(|_| add.next) };
        let spot = match &anchor {
            _ if add.replace => Spot::Alone,
            Some(item) => Spot::After { item, scattered: add.selection.queue.shuffle.is_some() },
            None if starts || reached.is_none() => Spot::End,
            None => Spot::Mingled { place: self.queue.len(), current: reached.as_ref() },
        };
        self.edit(|queue, transport| {
            let first = queue.add(entries, spot, interrupted);
            if add.replace {
                transport.forget_items();
            }
            first
                .filter(|_| starts)
                .into_iter()
                .for_each(|first| transport.play(first, Time::ZERO, add.fade.time));
            Ok(())
        })
    }

    pub fn remove(&mut self, places: &[Places]) -> Outcome {
        self.edit(|queue, _| queue.remove(places))
    }

    pub fn move_to(&mut self, places: &[Places], to: Place) -> Outcome {
        self.edit(|queue, _| queue.move_to(places, to))
    }

    pub fn clear(&mut self) -> Outcome {
        let interrupted = self.interruption();
        self.edit(|queue, transport| {
            transport.stop(None);
            transport.forget_items();
            transport.route.jingles.clear();
            queue.clear(interrupted);
            Ok(())
        })
    }

    pub fn scramble(&mut self, seed: Option<u64>) {
        if let Some(seed) = seed {
            self.queue.random.seed(seed);
        }
        self.queue.scramble(self.transport.route.current.as_ref());
    }

    /// If that takes the current track away, the music goes back to where the edit had interrupted it.
    pub fn undo(&mut self) -> Outcome {
        self.edit(|queue, transport| {
            let interrupted = queue.undo(transport.route.current.as_ref())?;
            go_back_to(interrupted, queue, transport);
            Ok(())
        })
    }

    /// Like `undo`, for the step that was kept on disk.
    pub fn undo_stored(&mut self, Stored { entries, ids, order, settings }: Stored) -> Outcome {
        self.edit(|queue, transport| {
            queue.restore(entries, ids, order.as_deref());
            let item = settings.index.and_then(|index| queue.at(Place(index)).ok()).cloned();
            go_back_to(item.map(|item| (item, Time::from_seconds(settings.position))), queue, transport);
            Ok(())
        })
    }

    /// Fills an untouched queue, and plays from where it was.
    pub fn restore(
        &mut self,
        Stored { entries, ids, order, settings }: Stored,
        fade: Option<Time>,
    ) -> Outcome {
        self.queue.check_room(entries.len())?;
        self.configure(settings.options(self.clock().rate))?;
        (self.transport.route.consume, self.queue.shuffle_by) = (settings.consume, settings.shuffle_by);
        self.transport.route.single = settings.single;
        self.queue.restore(entries, ids, order.as_deref());
        let saved = settings.index.and_then(|index| self.queue.at(Place(index)).ok());
        let offset = if saved.is_some() { Time::from_seconds(settings.position) } else { Time::ZERO };
        if let Some(item) = saved.or(self.queue.order().get(0)) {
            self.transport.play(item.clone(), offset, fade);
        }
        Ok(())
    }

    fn interruption(&self) -> Option<(Item, Time)> {
        Some((self.transport.current_item()?, self.transport.place_in_track()))
    }

    /// Every edit that can take items away goes through here, so that none of them plays on.
    fn edit(&mut self, change: impl FnOnce(&mut Queue, &mut Transport) -> Outcome) -> Outcome {
        let (queue, transport) = (&mut self.queue, &mut self.transport);
        let before = queue.contents().clone();
        change(queue, transport)?;
        if let Some(gone) = transport.route.current.clone().filter(|item| queue.turn_of(item).is_none()) {
            let next = queue.survivor_after(&gone, &before, transport.route.repeat != Repeat::Off);
            transport.skip_to(next, Time::ZERO, None);
        }
        transport.plan.withdraw_items(|item| queue.turn_of(item).is_none());
        transport.advance(queue, &|item| before.list.find(item.id, 0));
        Ok(())
    }
}

fn go_back_to(interrupted: Option<(Item, Time)>, queue: &Queue, transport: &mut Transport) {
    let has_lost_its_place =
        transport.route.current.as_ref().is_none_or(|item| queue.turn_of(item).is_none());
    if let Some((item, offset)) = interrupted.filter(|_| has_lost_its_place) {
        transport.go_back_to(item, offset);
    }
}
