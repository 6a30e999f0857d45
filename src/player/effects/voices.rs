//! The player's view of the voices: their ids, their events, and who makes room for whom.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::Sound;
use crate::audio::{Level, Plays, Time, seconds};
use crate::base::{Failure, Outcome};
use crate::command::{Event, Fire, Retrigger, Shape, VoiceListing};
use crate::mixer::{Order, Pitch, VoiceChange, VoiceId, VoiceLink, VoiceOrder, VoiceStart};
use crate::player::notices::Notice;
use crate::player::outbox::Outbox;

/// How many ids and sounds are remembered, for cooldowns and to tell "over" from "unknown".
const MOST_REMEMBERED: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
enum Course {
    Playing,
    /// Its fade ends at this frame.
    Paused(u64),
    /// Stopped with a fade that is long enough to count as sounding.
    Fading,
    Cut,
    Ended(u64),
}

struct Voice {
    link: Arc<VoiceLink>,
    id: String,
    sound: String,
    family: String,
    plays: Plays,
    course: Course,
    highest_pitch: f32,
    /// The voice that it is queued behind.
    after: Option<VoiceId>,
    started: bool,
}

impl Voice {
    /// Whether commands can still steer it.
    fn is_live(&self) -> bool {
        matches!(self.course, Course::Playing | Course::Paused(_))
    }

    fn is_endless(&self) -> bool {
        matches!(self.course, Course::Paused(_)) || self.is_live() && self.plays == Plays::Forever
    }

    fn steer(&mut self, order: VoiceOrder, fade: Option<Time>, out: &mut Outbox) {
        let fade = out.clock.ramp(fade, self.started);
        self.course = match (order, self.course) {
            (VoiceOrder::Stop, Course::Playing | Course::Fading) if fade > out.clock.ramp(None, true) => {
                Course::Fading
            }
            (VoiceOrder::Stop, _) => Course::Cut,
            (VoiceOrder::Pause, Course::Playing) => Course::Paused(out.clock.mixed + fade),
            (VoiceOrder::Resume, Course::Paused(_)) => Course::Playing,
            (_, course) => course,
        };
        out.orders.push_back(Order::Voice { voice: self.link.id, order, fade });
    }

    fn change(&mut self, shape: Shape) -> VoiceChange {
        self.highest_pitch = self.highest_pitch.max(shape.pitch.unwrap_or(0.0));
        VoiceChange {
            gain: shape.volume.map(Level::amplitude),
            pan: shape.pan,
            pitch: shape.pitch.map(|ratio| Pitch::new(ratio, self.highest_pitch)),
            at: shape.xyz.map(|xyz| xyz.0),
        }
    }
}

pub struct Effects {
    pub volume: Level,
    /// In the order they were fired, until their end has been heard.
    voices: Vec<Voice>,
    most: usize,
    /// Made-up ids start with the player's name, so that no two players make the same.
    id_prefix: String,
    pub last: VoiceId,
    /// When each id, or without one each sound, was last fired, and the id that it got.
    fired: HashMap<Key, (u64, String)>,
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Id(String),
    Sound(String),
}

impl Effects {
    pub fn new(most: usize, player: &str) -> Self {
        let id_prefix = format!("{player}-");
        Self {
            volume: Level::FULL,
            voices: Vec::new(),
            most,
            id_prefix,
            last: VoiceId(0),
            fired: HashMap::new(),
        }
    }

    /// Returns the id, and the voice unless a retrigger rule or a cooldown kept it from starting.
    pub fn fire(
        &mut self,
        fire: &Fire,
        sound: Sound,
        out: &mut Outbox,
    ) -> Outcome<(String, Option<VoiceId>)> {
        let start = fire.start.map_or(0, |start| start.frames(out.clock.rate));
        within(start, &sound.frames, &sound.name, out.clock.rate)?;
        let key = fire.id.clone().map_or_else(|| Key::Sound(sound.family.clone()), Key::Id);
        let cooling = |(at, _): &&(u64, String)| {
            fire.cooldown.is_some_and(|time| out.clock.now - at < time.frames(out.clock.rate))
        };
        if let Some((_, id)) = self.fired.get(&key).filter(cooling) {
            return Ok((id.clone(), None));
        }
        let is_same = |voice: &Voice| {
            voice.is_live() && fire.id.as_ref().map_or(voice.family == sound.family, |id| voice.id == *id)
        };
        match (fire.retrigger, self.voices.iter().rfind(|voice| is_same(voice))) {
            (Retrigger::Skip, Some(playing)) => return Ok((playing.id.clone(), None)),
            (Retrigger::Restart, _) => {
                self.voices
                    .iter_mut()
                    .filter(|voice| is_same(voice))
                    .for_each(|voice| voice.steer(VoiceOrder::Stop, None, out));
            }
            _ => {}
        }
        self.make_room(out)?;
        let ahead = self.voices.iter().rfind(|voice| fire.retrigger == Retrigger::Queue && is_same(voice));
        let after = ahead.map(|voice| voice.link.id);

        self.last.0 += 1;
        let id = fire.id.clone().unwrap_or_else(|| format!("{}{}", self.id_prefix, self.last.0));
        let link = VoiceLink::new(self.last, sound.frames, start);
        let plays = fire.plays.unwrap_or(Plays::ONCE);
        let mut voice = Voice {
            link: link.clone(),
            id: id.clone(),
            sound: sound.name,
            family: sound.family,
            plays,
            course: Course::Playing,
            highest_pitch: 1.0,
            after,
            started: false,
        };
        let (shape, fade_in) = (voice.change(fire.shape), out.clock.ramp(fire.fade, false));
        let duck = fire.duck.map_or(1.0, Level::amplitude);
        out.orders.push_back(Order::StartVoice(VoiceStart {
            link,
            shape,
            relative: fire.relative,
            plays,
            fade_in,
            duck,
            after,
        }));
        self.voices.push(voice);
        self.remember(key, id.clone(), out.clock.now);
        Ok((id, Some(self.last)))
    }

    fn remember(&mut self, key: Key, id: String, now: u64) {
        if self.fired.len() >= 2 * MOST_REMEMBERED {
            let mut all: Vec<_> = self.fired.drain().collect();
            all.sort_by_key(|(_, (at, _))| *at);
            self.fired.extend(all.split_off(MOST_REMEMBERED));
        }
        self.fired.insert(key, (now, id));
    }

    /// One that is fading goes first, then the oldest that does not loop, then the oldest that ends.
    fn make_room(&mut self, out: &mut Outbox) -> Outcome {
        let holds_a_place = |voice: &Voice| voice.is_live() || voice.course == Course::Fading;
        if self.voices.iter().filter(|voice| holds_a_place(voice)).count() < self.most {
            return Ok(());
        }
        let candidates = self
            .voices
            .iter_mut()
            .filter(|voice| holds_a_place(voice) && !(voice.is_live() && voice.plays == Plays::Forever));
        let full = || {
            Failure::new(format!(
                "all {} voices loop for ever; stop one, or start the player with more --voices",
                self.most
            ))
        };
        let victim =
            candidates.min_by_key(|voice| (voice.is_live(), voice.plays != Plays::ONCE)).ok_or_else(full)?;
        victim.steer(VoiceOrder::Stop, None, out);
        Ok(())
    }

    fn has_known(&self, id: &str) -> bool {
        let number = id.strip_prefix(&self.id_prefix).and_then(|number| number.parse().ok());
        number.is_some_and(|number| (1..=self.last.0).contains(&number))
            || self.fired.contains_key(&Key::Id(id.into()))
            || self.voices.iter().any(|voice| voice.id == id)
    }

    /// The voices with an id, of which there must be one, or without an id all.
    fn live(&mut self, id: Option<&str>) -> Outcome<impl Iterator<Item = &mut Voice>> {
        match id.filter(|&id| !self.voices.iter().any(|voice| voice.is_live() && voice.id == id)) {
            Some(id) if self.has_known(id) => Err(Failure::new(format!("the effect `{id}` is over"))),
            Some(id) => Err(unknown(id)),
            None => Ok(self
                .voices
                .iter_mut()
                .filter(move |voice| voice.is_live() && id.is_none_or(|id| voice.id == id))),
        }
    }

    pub fn set(&mut self, id: &str, shape: Shape, fade: Option<Time>, out: &mut Outbox) -> Outcome {
        for voice in self.live(Some(id))? {
            let change = voice.change(shape);
            voice.steer(VoiceOrder::Change(change), fade, out);
        }
        Ok(())
    }

    pub fn order(
        &mut self,
        id: Option<&str>,
        order: VoiceOrder,
        fade: Option<Time>,
        out: &mut Outbox,
    ) -> Outcome {
        if let VoiceOrder::Seek(frame) = order {
            self.live(id)?
                .try_for_each(|voice| within(frame, &voice.link.sound, &voice.sound, out.clock.rate))?;
        }
        self.live(id)?.for_each(|voice| voice.steer(order, fade, out));
        Ok(())
    }

    pub fn stop(&mut self, id: Option<&str>, fade: Option<Time>, out: &mut Outbox) -> Outcome {
        if let Some(id) = id.filter(|id| !self.has_known(id)) {
            return Err(unknown(id));
        }
        let named = self.voices.iter_mut().filter(|voice| id.is_none_or(|id| voice.id == id));
        // The last first, or a queued voice could start when the one before it stops.
        for voice in named.rev().filter(|voice| voice.is_live() || voice.course == Course::Fading) {
            voice.steer(VoiceOrder::Stop, fade, out);
        }
        Ok(())
    }

    /// Drops the voices that have yet to start, and returns them: an effect that is late is wrong.
    pub fn drop_unstarted(&mut self, out: &mut Outbox) -> Vec<VoiceId> {
        let unstarted = self
            .voices
            .iter_mut()
            .filter(|voice| voice.course == Course::Playing && !voice.started && voice.after.is_none());
        unstarted.map(|voice| (voice.steer(VoiceOrder::Stop, None, out), voice.link.id).1).collect()
    }

    pub fn voice_started(&mut self, started: VoiceId, frame: u64, out: &mut Outbox) {
        if let Some(voice) = self.voices.iter_mut().find(|voice| voice.link.id == started) {
            (voice.started, voice.after) = (true, None);
            out.notices.send_at(
                frame,
                Notice::Event(Event::FxStarted { id: voice.id.clone(), sound: voice.sound.clone() }),
            );
        }
    }

    pub fn voice_ended(&mut self, ended: VoiceId, frame: u64, by_itself: bool, out: &mut Outbox) {
        let Some(voice) = self.voices.iter_mut().find(|voice| voice.link.id == ended) else { return };
        let (id, sound) = (voice.id.clone(), voice.sound.clone());
        voice.course = Course::Ended(if voice.started { frame } else { 0 });
        if voice.started {
            let event =
                if by_itself { Event::FxFinished { id, sound } } else { Event::FxStopped { id, sound } };
            out.notices.send_at(frame, Notice::Event(event));
        }
        let after = voice.after.take();
        self.voices
            .iter_mut()
            .filter(|waiting| waiting.after == Some(ended))
            .for_each(|waiting| waiting.after = after);
    }

    pub fn retire(&mut self, heard: u64) {
        self.voices.retain(|voice| !matches!(voice.course, Course::Ended(frame) if frame <= heard));
    }

    /// The voices with an id, or all, that have not been heard to their end.
    pub fn unfinished(&self, id: Option<&str>) -> Vec<VoiceId> {
        self.voices
            .iter()
            .filter(|voice| id.is_none_or(|id| voice.id == id))
            .map(|voice| voice.link.id)
            .collect()
    }

    fn find(&self, wanted: VoiceId) -> Option<&Voice> {
        self.voices
            .binary_search_by_key(&wanted.0, |voice| voice.link.id.0)
            .ok()
            .map(|place| &self.voices[place])
    }

    pub fn is_over(&self, voice: VoiceId) -> bool {
        self.find(voice).is_none()
    }

    /// Whether one of them would never end if left alone, or is queued behind one that would not.
    pub fn is_any_endless(&self, wanted: &[VoiceId]) -> bool {
        let mut endless = HashSet::new();
        for voice in &self.voices {
            if voice.is_endless() || voice.after.is_some_and(|ahead| endless.contains(&ahead.0)) {
                endless.insert(voice.link.id.0);
            }
        }
        wanted.iter().any(|voice| endless.contains(&voice.0))
    }

    /// The voices of which something is yet to be heard. One that is queued counts by the one before it.
    pub fn sounding(&self, heard: u64) -> impl Iterator<Item = VoiceId> {
        let sounds = move |voice: &&Voice| match voice.course {
            Course::Paused(frame) => frame > heard && voice.started,
            _ => voice.after.is_none(),
        };
        self.voices.iter().filter(sounds).map(|voice| voice.link.id)
    }

    /// Whether any voice that will end by itself is sounding.
    pub fn is_ringing_out(&self, heard: u64) -> bool {
        self.sounding(heard).filter_map(|voice| self.find(voice)).any(|voice| !voice.is_endless())
    }

    pub fn has_endless_loop(&self) -> bool {
        self.voices.iter().any(|voice| {
            voice.course == Course::Playing && voice.plays == Plays::Forever && voice.after.is_none()
        })
    }

    pub fn is_audible(&self) -> bool {
        self.voices.iter().any(|voice| voice.started)
    }

    pub fn needs_device(&self) -> bool {
        self.voices.iter().any(|voice| voice.course == Course::Playing && voice.after.is_none())
    }

    /// The next frame whose hearing changes something.
    pub fn next_mark(&self, heard: u64) -> Option<u64> {
        let mark = |voice: &Voice| {
            if let Course::Paused(frame) | Course::Ended(frame) = voice.course { Some(frame) } else { None }
        };
        self.voices.iter().filter_map(mark).filter(|&frame| frame > heard).min()
    }

    pub fn count_playing(&self) -> usize {
        self.voices
            .iter()
            .filter(|voice| matches!(voice.course, Course::Playing | Course::Fading) && voice.after.is_none())
            .count()
    }

    pub fn list(&self, heard: u64, rate: u32) -> Vec<VoiceListing> {
        let describe = |voice: &Voice| VoiceListing {
            id: voice.id.clone(),
            sound: voice.sound.clone(),
            state: match voice.course {
                Course::Paused(_) => "paused",
                _ if voice.after.is_some() => "queued",
                _ => "playing",
            }
            .into(),
            position: seconds(voice.link.position_at(heard), rate),
            duration: seconds(voice.link.sound.len() as u64, rate),
        };
        self.voices
            .iter()
            .filter(|voice| voice.is_live() || voice.course == Course::Fading)
            .map(describe)
            .collect()
    }
}

fn within<T>(frame: u64, sound: &[T], name: &str, rate: u32) -> Outcome {
    match sound.len() as u64 {
        length if frame < length => Ok(()),
        length => Err(Failure::new(format!(
            "{name}: that is past its end, which is at {:.3} s",
            seconds(length, rate)
        ))),
    }
}

fn unknown(id: &str) -> Failure {
    Failure::new(format!("no effect has the id `{id}`"))
}
