//! The music against a model, with stand-ins for the decoders and the mixer.

use std::collections::{HashMap, HashSet, VecDeque};

use proptest::prelude::*;

use std::sync::Arc;

use super::endless::DRAWS_AHEAD;
use super::*;
use crate::base::Failure;
use crate::command::{Add, Event, Repeat, ReplaceAfter, SeekTo, SettingsChange, Skip};
use crate::mixer::{Happening, Order};
use crate::queue::{Batch, Place, Places, Pool, PoolSource};
use crate::source::Location;
use crate::track::Entry;

const LENGTH: u64 = 1000;

/// A pool of tracks by these artists. Each track is named by its number.
fn pool(source: Arc<PoolSource>, artists: &str) -> Pool {
    let entries = artists.char_indices().map(|(number, artist)| {
        let entry = Entry::new(Location::File(number.to_string().into()), None, None, Arc::default());
        entry.note_artist(artist.into());
        Arc::new(entry)
    });
    Pool::new(source, entries.collect(), None)
}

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
    /// What a listing of an endless queue's source finds.
    artists: &'static str,
}

impl Rig {
    fn new(is_broken: fn(ItemId) -> bool) -> Self {
        let (open, opening, lined_up, reports, told) = Default::default();
        let music = Music::new(1000, Hold::default(), false);
        Self {
            music,
            now: 0,
            is_broken,
            open,
            opening,
            lined_up,
            is_paused: false,
            reports,
            told,
            errors: 0,
            artists: "aabbccdd",
        }
    }

    /// Returns whether the music asked for anything.
    fn advance(&mut self) -> bool {
        let now = self.now;
        self.music.set_clock(Clock { rate: 1000, now, mixed: now, heard: now, audible: now });
        self.music.advance();
        let mut has_asked = false;
        for output in self.music.take_outputs() {
            match output {
                MusicOutput::Request(request) => {
                    self.obey(request);
                    has_asked = true;
                }
                MusicOutput::ListPool => {
                    if let Some(rotation) = self.music.queue.rotation() {
                        self.music.renew_pool(pool(rotation.source().clone(), self.artists));
                        has_asked = true;
                    }
                }
                MusicOutput::Notice { notice: Notice::Event(event), .. } => self.note(event),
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
        let mut queue = self.music.queue.contents().to_saved();
        queue.rotation = serde_json::from_str(&serde_json::to_string(&queue.rotation).unwrap()).unwrap();
        let saved = serde_json::to_string(&self.music.playback()).unwrap();
        *self = Self { artists: self.artists, ..Self::new(self.is_broken) };
        self.music.set_clock(Clock::new(1000));
        self.music.restore(queue, &serde_json::from_str(&saved).unwrap()).unwrap();
    }

    fn obey(&mut self, request: PlanRequest) {
        match request {
            PlanRequest::Open { play, subject: Subject::Item(item), .. } => {
                assert!(self.open.insert(play, item.id).is_none());
                self.opening.push_back(play);
            }
            PlanRequest::Close(play) => {
                assert!(self.open.remove(&play).is_some(), "closed twice");
                assert!(self.lined_up.iter().all(|&(id, _)| id != play), "closed while in the mixer");
                self.opening.retain(|&id| id != play);
            }
            PlanRequest::LineUp { play, .. } => {
                assert!(self.open.contains_key(&play) && !self.opening.contains(&play));
                self.lined_up.push_back((play, false));
            }
            PlanRequest::Order(Order::Withdraw { track, .. }) => {
                if let Some(place) = self.lined_up.iter().position(|&(id, _)| id == track) {
                    self.lined_up.remove(place);
                    self.reports.push_back(Happening::TrackEnded { track, by_itself: false });
                }
            }
            PlanRequest::Order(Order::Pause { paused, .. }) => self.is_paused = paused,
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
        self.music.add(&add, Batch::Once(std::iter::repeat_with(entry).take(count).collect())).unwrap();
    }

    fn add_endless(&mut self, add: Add) {
        self.music.add(&add, Batch::Endless(pool(Arc::default(), self.artists))).unwrap();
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
    is_endless: bool,
    draws: HashSet<ItemId>,
}

impl Model {
    fn place(&self) -> Option<usize> {
        self.list.iter().position(|&id| Some(id) == self.current)
    }

    fn draws_to_come(&self) -> Vec<ItemId> {
        let upcoming = self.list.iter().skip(self.place().map_or(self.list.len(), |at| at + 1));
        upcoming.copied().filter(|id| self.draws.contains(id)).collect()
    }

    fn top_up(&mut self) {
        let Some(at) = self.place().filter(|_| self.is_endless) else { return };
        for _ in self.draws_to_come().len()..DRAWS_AHEAD {
            self.last_id += 1;
            self.list.push(self.last_id);
            self.draws.insert(self.last_id);
        }
        self.list.drain(..at.saturating_sub(100));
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
            let is_endless = random.u8(..10) == 0;
            let count = if is_endless { 1 } else { random.u64(1..4) };
            let kind = random.u8(..8);
            let (next, now) = (kind == 0, kind == 1);
            let after = (kind == 3 && model.state != State::Paused).then_some(ReplaceAfter::Track);
            let replace = kind == 2 || after.is_some();
            let add = Add { next, now, replace, after, ..Add::default() };
            if is_endless {
                rig.add_endless(add);
            } else {
                rig.add(count as usize, add);
            }
            let waits = after.is_some() && model.state == State::Playing;
            if waits {
                model.outgoing = model.current;
            }
            model.list.retain(|&id| !replace || waits && Some(id) == model.current);
            let draws = model.draws_to_come();
            let next_draw = model.list.iter().position(|id| Some(id) == draws.iter().min());
            let to = at.filter(|_| next || now).map_or(next_draw.unwrap_or(model.list.len()), |at| at + 1);
            model.list.splice(to..to, model.last_id + 1..=model.last_id + count);
            model.is_endless = is_endless || model.is_endless && !replace;
            if is_endless || replace {
                model.list.retain(|id| !draws.contains(id));
                let first = model.list.last().filter(|&&id| is_endless && id == model.last_id + 1);
                model.draws = first.copied().into_iter().collect();
            }
            if now || replace && !waits || model.state == State::Stopped {
                (model.current, model.state) = (Some(model.last_id + 1), State::Playing);
            }
            model.last_id += count;
        }
        3 => {
            let places = [Places { first: Place::Index(place), last: Place::Index(place) }];
            assert_eq!(rig.music.remove(&places).is_ok(), is_valid);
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
            let wraps = model.repeat == Repeat::All && !model.is_endless;
            let wrapped = if wraps { model.list.len().saturating_sub(1) } else { 0 };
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
    model.top_up();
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

/// The numbers of the tracks that an endless queue plays, if it is restarted after every so many.
fn endless_order(artists: &'static str, seed: u64, restarts_after: usize) -> Vec<usize> {
    let mut rig = Rig { artists, ..Rig::new(|_| false) };
    let mut add = Add::default();
    add.selection.seed = Some(seed);
    rig.add_endless(add);
    let mut order = Vec::new();
    for count in 1..=150 {
        rig.settle();
        if count % restarts_after == 0 {
            rig.restart();
            rig.music.resume(None);
            rig.settle();
        }
        let current = rig.music.current().unwrap();
        assert_eq!(current.place, order.len().min(100));
        order.push(current.track.item.entry.location.address().parse().unwrap());
        rig.finish_track();
    }
    order
}

#[test]
fn draws_keep_tracks_and_artists_apart_and_go_on_the_same_after_a_restart() {
    for (seed, artists) in (0..).zip(["ab", "aab", "aaabbb", "aaaaaaabbcde", "aaaabbbbccccd"]) {
        let order = endless_order(artists, seed, usize::MAX);
        assert_eq!(order, endless_order(artists, seed, 7));
        assert_eq!(order.iter().collect::<HashSet<_>>().len(), artists.len());
        for stretch in order.windows(artists.len() / 2 + 1) {
            assert!(!stretch[1..].contains(&stretch[0]), "{artists}: {order:?}");
            assert_ne!(
                artists.as_bytes()[stretch[0]],
                artists.as_bytes()[stretch[1]],
                "{artists}: {order:?}"
            );
        }
    }
}

#[test]
fn an_endless_queue_whose_tracks_all_fail_names_each_once_and_stops() {
    let mut rig = Rig::new(|_| true);
    rig.add_endless(Add::default());
    rig.settle();
    assert_eq!((rig.music.state, rig.errors), (State::Stopped, rig.artists.len()));
}
