//! The music against a model, with stand-ins for the decoders and the mixer.

use std::collections::{HashMap, HashSet, VecDeque};

use proptest::prelude::*;

use std::sync::Arc;

use super::*;
use crate::base::Failure;
use crate::command::{Add, Event, Repeat, ReplaceAfter, SeekTo, SettingsChange, Skip};
use crate::mixer::{Happening, Order};
use crate::queue::{Place, Places, SavedQueue};
use crate::source::Location;
use crate::track::Entry;

const LENGTH: u64 = 1000;

/// The music, and what its requests have done to the stand-ins.
struct Rig {
    music: Music,
    now: u64,
    /// The items that cannot be opened.
    is_broken: fn(ItemId) -> bool,
    open: HashMap<PlayId, ItemId>,
    opening: VecDeque<PlayId>,
    /// The mixer's line-up, with whether each has started.
    lined_up: VecDeque<(PlayId, bool)>,
    is_paused: bool,
    reports: VecDeque<Happening>,
    /// The items whose start has been told and whose end has not.
    told: Vec<ItemId>,
    errors: usize,
}

impl Rig {
    fn new(is_broken: fn(ItemId) -> bool) -> Self {
        let (open, opening, lined_up, reports, told) = Default::default();
        let music = Music::new(1000, Hold::default(), false);
        Self { music, now: 0, is_broken, open, opening, lined_up, is_paused: false, reports, told, errors: 0 }
    }

    /// Returns whether the music asked for anything.
    fn advance(&mut self) -> bool {
        let now = self.now;
        self.music.set_clock(Clock { rate: 1000, now, mixed: now, heard: now, audible: now });
        self.music.advance();
        let mut has_asked = false;
        for output in self.music.take_outputs() {
            match output {
                Output::Request(request) => {
                    self.obey(request);
                    has_asked = true;
                }
                Output::Notice { notice: Notice::Event(event), .. } => self.note(event),
                _ => {}
            }
        }
        has_asked
    }

    fn note(&mut self, event: Event) {
        match event {
            Event::TrackStarted(track) => self.told.push(track.id),
            Event::TrackFinished(end) | Event::TrackStopped(end) => {
                let place = self.told.iter().position(|&id| id == end.track.id);
                self.told.remove(place.expect("an end without a start"));
            }
            Event::Error { .. } => self.errors += 1,
            _ => {}
        }
    }

    /// Ends the player as a crash would, and starts another from what it would have saved.
    fn restart(&mut self) {
        let contents = self.music.queue.contents();
        let queue = SavedQueue {
            items: contents.list.iter().cloned().collect(),
            order: contents.shuffled.is_some().then(|| contents.places_by_turn()),
            priorities: Default::default(),
        };
        let saved = serde_json::to_string(&self.music.playback()).unwrap();
        *self = Self::new(self.is_broken);
        self.music.set_clock(Clock::new(1000));
        self.music.restore(queue, &serde_json::from_str(&saved).unwrap()).unwrap();
    }

    fn obey(&mut self, request: Request) {
        match request {
            Request::Open { play, subject: Subject::Item(item), .. } => {
                assert!(self.open.insert(play, item.id).is_none());
                self.opening.push_back(play);
            }
            Request::Close(play) => {
                assert!(self.open.remove(&play).is_some(), "closed twice");
                assert!(self.lined_up.iter().all(|&(id, _)| id != play), "closed while in the mixer");
                self.opening.retain(|&id| id != play);
            }
            Request::LineUp { play, .. } => {
                assert!(self.open.contains_key(&play) && !self.opening.contains(&play));
                self.lined_up.push_back((play, false));
            }
            Request::Order(Order::Withdraw { track, .. }) => {
                if let Some(place) = self.lined_up.iter().position(|&(id, _)| id == track) {
                    self.lined_up.remove(place);
                    self.reports.push_back(Happening::TrackEnded { track, by_itself: false });
                }
            }
            Request::Order(Order::Pause { paused, .. }) => self.is_paused = paused,
            _ => {}
        }
    }

    fn decode(&mut self) -> bool {
        let Some(play) = self.opening.pop_front() else { return false };
        if (self.is_broken)(self.open[&play]) {
            self.music.hear_decoder(play, Decoded::Failed(Failure::new("broken")));
        } else {
            self.music
                .hear_decoder(play, Decoded::Opened(Opening { length: Some(LENGTH), ..Opening::default() }));
            self.music.hear_decoder(play, Decoded::Finished);
        }
        true
    }

    fn mix(&mut self) -> bool {
        let unstarted = self.lined_up.front_mut().filter(|(_, has_started)| !has_started && !self.is_paused);
        let Some((track, has_started)) = unstarted else { return false };
        *has_started = true;
        self.reports.push_back(Happening::TrackStarted(*track));
        self.reports.push_back(Happening::TrackFlow { track: *track, played: 1, speed: None });
        true
    }

    fn finish_track(&mut self) {
        if let Some((track, _)) =
            self.lined_up.pop_front_if(|(_, has_started)| *has_started && !self.is_paused)
        {
            self.now += LENGTH;
            self.reports.push_back(Happening::TrackEnded { track, by_itself: true });
            self.mix();
        }
    }

    fn report(&mut self) -> bool {
        self.reports.pop_front().map(|report| self.music.hear_mixer(self.now, &report)).is_some()
    }

    fn settle(&mut self) {
        let step = |_: &u32| self.advance() | self.advance() | self.decode() | self.mix() | self.report();
        assert!((0..100_000).take_while(step).count() < 100_000, "it never comes to rest");
    }

    fn add(&mut self, count: usize, add: Add) {
        let entry = || Arc::new(Entry::new(Location::File("a".into()), None, None, Arc::default()));
        self.music.add(&add, std::iter::repeat_with(entry).take(count).collect()).unwrap();
    }

    fn ids(&self) -> Vec<ItemId> {
        self.music.queue.order().iter().map(|item| item.id).collect()
    }

    fn sounding(&self) -> Option<ItemId> {
        self.lined_up.front().map(|(play, _)| self.open[play])
    }
}

/// What a listener would say happens, with no look-ahead and no delay.
#[derive(Default)]
struct Model {
    list: Vec<ItemId>,
    last_id: ItemId,
    current: Option<ItemId>,
    state: State,
    repeat: Repeat,
    consume: bool,
    /// The last track of a queue that was replaced.
    outgoing: Option<ItemId>,
}

impl Model {
    fn place(&self) -> Option<usize> {
        self.list.iter().position(|&id| Some(id) == self.current)
    }

    fn go_to(&mut self, id: Option<ItemId>) {
        self.current = id;
        self.state = id.map_or(State::Stopped, |_| self.state);
    }

    fn leave(&mut self, place: usize, wraps: bool, removes: bool) {
        if removes {
            self.list.remove(place);
        }
        let next = self.list.get(place + usize::from(!removes)).or(self.list.first().filter(|_| wraps));
        self.go_to(next.copied());
    }
}

/// Gives both one random command, or lets a track end.
fn command(rig: &mut Rig, model: &mut Model, random: &mut fastrand::Rng) {
    let (place, at) = (random.usize(..=model.list.len()), model.place());
    let is_valid = place < model.list.len();
    match random.u8(..16) {
        0..=2 => {
            let (count, kind) = (random.u64(1..4), random.u8(..8));
            let (next, now) = (kind == 0, kind == 1);
            let after = (kind == 3 && model.state != State::Paused).then_some(ReplaceAfter::Track);
            let replace = kind == 2 || after.is_some();
            rig.add(count as usize, Add { next, now, replace, after, ..Add::default() });
            let waits = after.is_some() && model.state == State::Playing;
            if waits {
                model.outgoing = model.current;
            }
            model.list.retain(|&id| !replace || waits && Some(id) == model.current);
            let to = at.filter(|_| next || now).map_or(model.list.len(), |at| at + 1);
            model.list.splice(to..to, model.last_id + 1..=model.last_id + count);
            if now || replace && !waits || model.state == State::Stopped {
                (model.current, model.state) = (Some(model.last_id + 1), State::Playing);
            }
            model.last_id += count;
        }
        3 => {
            let places = [Places { first: Place::Index(place), last: Place::Index(place) }];
            assert_eq!(rig.music.remove(&places).is_ok(), rig.music.queue.len() != model.list.len());
            match at {
                Some(at) if at == place => model.leave(at, model.repeat != Repeat::Off, true),
                _ if is_valid => drop(model.list.remove(place)),
                _ => {}
            }
        }
        4 => {
            let (places, to) =
                ([Places { first: Place::Index(place), last: Place::Index(place) }], random.usize(..=place));
            if rig.music.queue.move_to(&places, Place::Index(to)).is_ok() && is_valid {
                model.list[to..=place].rotate_right(1);
            }
        }
        5 => {
            if rig.music.jump(Place::Index(place), None).is_ok() && is_valid {
                (model.current, model.state) = (Some(model.list[place]), State::Playing);
            }
        }
        6 => {
            rig.music.next(Skip::default()).unwrap();
            if !model.list.is_empty() {
                model.leave(at.unwrap_or(0), model.repeat != Repeat::Off, model.consume);
            }
        }
        7 => {
            rig.music.previous(Skip::default()).unwrap();
            let wrapped = if model.repeat == Repeat::All { model.list.len().saturating_sub(1) } else { 0 };
            model.go_to(model.list.get(at.unwrap_or(0).checked_sub(1).unwrap_or(wrapped)).copied());
        }
        8 if model.state == State::Playing => {
            rig.music.pause(None);
            model.state = State::Paused;
        }
        8 | 9 => {
            rig.music.resume(None);
            model.state = State::Playing;
            model.go_to(model.current.or(model.list.first().copied()));
        }
        10 if random.bool() => {
            rig.music.stop(None);
            model.state = State::Stopped;
        }
        10 => drop(rig.music.seek(SeekTo::At(Time::millis(500)), None)),
        11 => {
            model.repeat = [Repeat::Off, Repeat::All, Repeat::One][random.usize(..3)];
            model.consume = random.u8(..3) == 0;
            let change = SettingsChange {
                repeat: Some(model.repeat),
                consume: Some(model.consume.into()),
                ..Default::default()
            };
            rig.music.change_settings(&change).unwrap();
        }
        12 if random.bool() => {
            let before = Playback { playing: false, ..rig.music.playback() };
            rig.restart();
            assert_eq!(rig.music.playback(), before);
            model.state = State::Stopped;
        }
        _ => {
            rig.finish_track();
            let stays = model.repeat == Repeat::One && !model.consume && model.outgoing != model.current;
            if let Some(at) = at.filter(|_| model.state == State::Playing && !stays) {
                let is_outgoing = model.outgoing == model.current;
                model.leave(at, model.repeat == Repeat::All, model.consume || is_outgoing);
            }
        }
    }
    if model.outgoing != model.current {
        let outgoing = model.outgoing.take();
        model.list.retain(|&id| Some(id) != outgoing);
    }
}

proptest! {
    #![proptest_config(crate::base::seeded(300))]

    #[test]
    fn what_is_heard_is_what_a_player_without_look_ahead_would_play(seed: u64) {
        let (mut rig, mut model, mut random) = (Rig::new(|_| false), Model::default(), fastrand::Rng::with_seed(seed));
        for step in 0..100 {
            command(&mut rig, &mut model, &mut random);
            rig.settle();
            let current = rig.music.current().map(|current| current.track.item.id);
            prop_assert_eq!((rig.ids(), current, rig.music.state), (model.list.clone(), model.current, model.state), "step {}", step);
            prop_assert_eq!(rig.sounding(), model.current.filter(|_| model.state != State::Stopped));
        }
    }

    /// Decoders and the mixer lag at random, and some tracks fail, so the model only picks commands.
    #[test]
    fn however_news_is_delayed_every_play_is_closed_and_every_start_has_its_end(seed: u64) {
        let (mut rig, mut random) = (Rig::new(|id| id % 5 == 0), fastrand::Rng::with_seed(seed));
        for _ in 0..100 {
            let mut model = Model { list: rig.ids(), state: rig.music.state, ..Model::default() };
            match random.u8(..30) {
                0 => drop(rig.music.undo()),
                1 => rig.music.clear().unwrap(),
                2 => rig.music.scramble(Some(seed)),
                _ => command(&mut rig, &mut model, &mut random),
            }
            for _ in 0..random.usize(..6) {
                rig.advance();
                [Rig::decode, Rig::mix, Rig::report][random.usize(..3)](&mut rig);
            }
            rig.advance();
            if random.u8(..8) == 0 {
                rig.settle();
                let queued: HashSet<_> = rig.ids().into_iter().collect();
                prop_assert!(rig.open.values().all(|id| queued.contains(id)), "what left the queue plays on");
                let is_stopped = rig.music.state == State::Stopped;
                let current = rig.music.current().map(|current| current.track.item.id);
                prop_assert_eq!(rig.sounding(), current.filter(|_| !is_stopped));
            }
        }
        rig.music.stop(None);
        rig.settle();
        prop_assert!(rig.open.is_empty() && rig.lined_up.is_empty() && rig.told.is_empty() && rig.music.is_over());
    }
}

#[test]
fn each_of_any_number_of_failures_is_told_once_and_the_music_goes_on() {
    let mut rig = Rig::new(|id| (2..1000).contains(&id));
    rig.add(1000, Add::default());
    rig.settle();
    rig.finish_track();
    rig.settle();
    assert_eq!((rig.sounding(), rig.errors), (Some(1000), 998));
}
