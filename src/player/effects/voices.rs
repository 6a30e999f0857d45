//! The player's view of the voices: their ids, their events, and who makes room for whom.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use fastrand::Rng;

use super::groups::Groups;
use super::stream::{StreamStart, Streamed, VoiceTrouble};
use super::voice::{Voice, VoiceState, check_within};
use super::{Frames, Sound};
use crate::audio::{Level, Plays, Time};
use crate::base::{Failure, Outcome, limits};
use crate::command::{Event, Fire, Retrigger, VoiceListing, VoiceSelection, VoiceShape, Volume};
use crate::mixer::{Grouping, MUSIC, Material, Order, VoiceId, VoiceLink, VoiceOrder, VoiceStart};
use crate::player::decoder_thread::Pacing;
use crate::player::notices::Notice;
use crate::player::outbox::Outbox;

/// How many ids and sounds are remembered, for cooldowns and to tell "over" from "unknown".
const MAX_REMEMBERED: usize = 4096;

pub struct Effects {
    volume: Level,
    groups: Groups,
    pacing: Pacing,
    /// What ranges are drawn from.
    pub random: Rng,
    /// They are in the order of their firing, and stay until their end has been heard.
    voices: Vec<Voice>,
    max_voices: usize,
    /// Made-up ids start with the player's name, so that no two players make the same.
    id_prefix: String,
    pub last: VoiceId,
    /// The last firing of each id, and of each sound that was fired without one.
    fired: HashMap<VoiceKey, Firing>,
}

struct Firing {
    at: u64,
    /// The id that its voice got.
    id: String,
}

#[derive(PartialEq, Eq, Hash)]
enum VoiceKey {
    Id(String),
    Sound(String),
}

impl Effects {
    pub fn new(max_voices: usize, player: &str, pacing: Pacing) -> Self {
        let id_prefix = format!("{player}-");
        Self {
            volume: Level::FULL,
            groups: Groups::default(),
            pacing,
            random: Rng::new(),
            voices: Vec::new(),
            max_voices,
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
        let start = fire.offset().frames(out.clock.rate);
        let length = match &sound.frames {
            Frames::Whole(clip) => Some(clip.frames.len() as u64),
            Frames::ToStream { supply, .. } => supply.length,
        };
        check_within(start, length, &sound.name, out.clock.rate)?;
        let key = fire.id.clone().map_or_else(|| VoiceKey::Sound(sound.family.clone()), VoiceKey::Id);
        let is_same = |voice: &Voice| {
            voice.is_live() && fire.id.as_ref().map_or(voice.family == sound.family, |id| voice.id == *id)
        };
        if let Some(id) = self.hold_back(fire, &key, is_same, out) {
            return Ok((id, None));
        }

        let grouping = self.grouping(fire)?;
        let plays = fire.plays.unwrap_or(Plays::ONCE);
        let next = VoiceId(self.last.0 + 1);
        let is_replaced = |voice: &Voice| fire.retrigger == Retrigger::Restart && is_same(voice);
        let streams =
            self.voices.iter().filter(|voice| voice.holds_a_stream() && !is_replaced(voice)).count();
        // The frames of a cut have its loops in them.
        let repeats = if fire.cut().is_some() { Plays::ONCE } else { plays };
        let stream_start = StreamStart { voice: next, plays: repeats, play: 0, frame: start };
        let (stream, link) =
            self.link(sound.frames, stream_start, streams).map_err(|failure| failure.about(&sound.name))?;
        for voice in self.voices.iter_mut().filter(|voice| is_replaced(voice)) {
            voice.steer(VoiceOrder::Stop, None, out);
        }
        self.make_room(out)?;
        let after = if fire.retrigger == Retrigger::Queue {
            self.voices.iter().rfind(|voice| is_same(voice)).map(|voice| voice.link.id)
        } else {
            None
        };

        self.last = next;
        let id = fire.id.clone().unwrap_or_else(|| format!("{}{}", self.id_prefix, self.last.0));
        let mut voice = Voice {
            link: link.clone(),
            id: id.clone(),
            sound: sound.name,
            family: sound.family,
            length,
            stream,
            grouping,
            plays,
            state: VoiceState::Playing,
            highest_pitch: 1.0,
            after,
            started: false,
        };
        out.orders.push_back(Order::StartVoice(VoiceStart {
            link,
            shape: voice.change(fire.shape, &mut self.random),
            relative: fire.relative,
            plays: stream_start.plays,
            fade_in: out.clock.ramp(fire.fade, false),
            grouping,
            group_gain: self.groups.gain_at(grouping.group, out.clock.mixed),
            after,
        }));
        self.voices.push(voice);
        self.remember(key, id.clone(), out.clock.now);
        Ok((id, Some(self.last)))
    }

    /// Applies a cooldown and the retrigger rules that start no voice. If one of them holds, it returns the
    /// id of the earlier voice.
    fn hold_back(
        &mut self,
        fire: &Fire,
        key: &VoiceKey,
        is_same: impl Fn(&Voice) -> bool,
        out: &mut Outbox,
    ) -> Option<String> {
        if let Some(cooldown) = fire.cooldown
            && let Some(last) = self.fired.get(key)
            && out.clock.now.saturating_sub(last.at) < cooldown.frames(out.clock.rate)
        {
            return Some(last.id.clone());
        }
        if !matches!(fire.retrigger, Retrigger::Skip | Retrigger::Toggle) {
            return None;
        }
        let id = self.voices.iter().rfind(|voice| is_same(voice))?.id.clone();
        if fire.retrigger == Retrigger::Toggle {
            for voice in self.voices.iter_mut().rev().filter(|voice| is_same(voice)) {
                voice.steer(VoiceOrder::Stop, fire.fade, out);
            }
        }
        Some(id)
    }

    /// The frames of a new voice, and its decoder if it needs one. `streams` others count toward the limit.
    fn link(
        &self,
        frames: Frames,
        stream_start: StreamStart,
        streams: usize,
    ) -> Outcome<(Option<Streamed>, Arc<VoiceLink>)> {
        let in_memory = |frames| {
            Ok((None, VoiceLink::new(stream_start.voice, Material::Whole(frames), stream_start.frame)))
        };
        let (supply, decoder) = match frames {
            Frames::Whole(clip) => return in_memory(clip.frames),
            Frames::ToStream { supply, decoder } => (supply, decoder),
        };
        if let Some(frames) = supply.whole() {
            return in_memory(frames);
        }
        if supply.is_limited && streams >= limits::STREAMED_EFFECTS {
            let limit = limits::STREAMED_EFFECTS;
            return Err(Failure::new(format!("more than the limit of {limit} streamed effects")));
        }
        let (stream, link) = Streamed::start(supply, decoder, stream_start, &self.pacing)?;
        Ok((Some(stream), link))
    }

    fn groups_in_use(&self) -> u64 {
        self.voices.iter().fold(0, |all, voice| all | voice.grouping.group | voice.grouping.ducks)
    }

    fn grouping(&mut self, fire: &Fire) -> Outcome<Grouping> {
        let in_use = self.groups_in_use();
        let group = fire.group.as_ref().map_or(Ok(0), |name| self.groups.bit(name, in_use))?;
        let mut ducks = if fire.duck_group.is_empty() { MUSIC } else { 0 };
        for name in &fire.duck_group {
            ducks |= self.groups.bit(name, in_use | group | ducks)?;
        }
        Ok(Grouping { group, ducks, duck: fire.duck.map_or(1.0, Level::amplitude) })
    }

    /// Sets the volume of a group, or of all effects. Returns the level that it then has.
    pub fn set_volume(&mut self, group: Option<&str>, volume: &Volume, out: &mut Outbox) -> Outcome<Level> {
        let before = group.map_or(self.volume, |name| self.groups.volume(self.groups.find(name)));
        let Some(level) = volume.applied_to(before) else { return Ok(before) };
        let Some(name) = group else {
            let fade = out.clock.ramp(volume.fade.time, self.is_audible());
            out.orders.push_back(Order::EffectsVolume { gain: level.amplitude(), fade });
            self.volume = level;
            return Ok(level);
        };
        let bit = self.groups.bit(name, self.groups_in_use())?;
        let members = || self.voices.iter().filter(|voice| voice.grouping.group == bit);
        let fade = out.clock.ramp(volume.fade.time, members().any(|voice| voice.started));
        self.groups.set_volume(bit, level, fade, out.clock.mixed);
        let order = VoiceOrder::GroupGain(level.amplitude());
        out.orders.extend(members().map(|voice| Order::Voice { voice: voice.link.id, order, fade }));
        Ok(level)
    }

    fn remember(&mut self, key: VoiceKey, id: String, now: u64) {
        if self.fired.len() >= 2 * MAX_REMEMBERED {
            let mut all: Vec<_> = self.fired.drain().collect();
            all.sort_by_key(|(_, firing)| firing.at);
            self.fired.extend(all.split_off(MAX_REMEMBERED));
        }
        self.fired.insert(key, Firing { at: now, id });
    }

    /// One that is fading goes first, then the oldest that does not loop, then the oldest that ends.
    fn make_room(&mut self, out: &mut Outbox) -> Outcome {
        if self.voices.iter().filter(|voice| voice.holds_a_place()).count() < self.max_voices {
            return Ok(());
        }
        let candidates = self
            .voices
            .iter_mut()
            .filter(|voice| voice.holds_a_place() && !(voice.is_live() && voice.plays == Plays::Forever));
        let full = || {
            Failure::new(format!(
                "all {} voices loop for ever; stop one, or start the player with more --voices",
                self.max_voices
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
            || self.fired.contains_key(&VoiceKey::Id(id.into()))
            || self.voices.iter().any(|voice| voice.id == id)
    }

    pub fn check_known(&self, id: &str) -> Outcome {
        if self.has_known(id) { Ok(()) } else { Err(unknown(id)) }
    }

    /// Refuses an id that no voice has any more.
    fn check_live(&self, id: &str) -> Outcome {
        if self.voices.iter().any(|voice| voice.is_live() && voice.id == id) {
            Ok(())
        } else if self.has_known(id) {
            Err(Failure::new(format!("the effect `{id}` is over")))
        } else {
            Err(unknown(id))
        }
    }

    fn chosen(&mut self, which: &VoiceSelection) -> impl DoubleEndedIterator<Item = &mut Voice> {
        let group = which.group.as_ref().map(|name| self.groups.find(name));
        self.voices.iter_mut().filter(move |voice| {
            which.id.as_ref().is_none_or(|id| voice.id == *id)
                && group.is_none_or(|bit| voice.grouping.group & bit != 0)
        })
    }

    pub fn set(&mut self, id: &str, shape: VoiceShape, fade: Option<Time>, out: &mut Outbox) -> Outcome {
        self.check_live(id)?;
        for voice in self.voices.iter_mut().filter(|voice| voice.is_live() && voice.id == id) {
            let change = voice.change(shape, &mut self.random);
            voice.steer(VoiceOrder::Change(change), fade, out);
        }
        Ok(())
    }

    pub fn seek(&mut self, id: &str, frame: u64, fade: Option<Time>, out: &mut Outbox) -> Outcome {
        self.check_live(id)?;
        let is_meant = |voice: &Voice| voice.is_live() && voice.id == id;
        // No voice moves unless all of them can.
        for voice in self.voices.iter().filter(|voice| is_meant(voice)) {
            voice.check_seek(frame, out.clock.rate)?;
        }
        for voice in self.voices.iter_mut().filter(|voice| is_meant(voice)) {
            voice.seek(frame, fade, out)?;
        }
        Ok(())
    }

    /// Pauses or resumes voices.
    pub fn order(&mut self, which: &VoiceSelection, order: VoiceOrder, out: &mut Outbox) -> Outcome {
        if let Some(id) = &which.id {
            self.check_live(id)?;
        }
        for voice in self.chosen(which).filter(|voice| voice.is_live()) {
            voice.steer(order, which.fade.time, out);
        }
        Ok(())
    }

    pub fn stop(&mut self, which: &VoiceSelection, out: &mut Outbox) -> Outcome {
        if let Some(id) = &which.id {
            self.check_known(id)?;
        }
        // The last stops first, or a queued voice could start when the one before it stops.
        for voice in self.chosen(which).rev().filter(|voice| voice.holds_a_place()) {
            voice.steer(VoiceOrder::Stop, which.fade.time, out);
        }
        if which.id.is_none() && which.group.is_none() {
            out.orders.push_back(Order::StopVoices { fade: out.clock.ramp(which.fade.time, true) });
        }
        Ok(())
    }

    /// What a streamed voice's decoder has met with, and whether that ended it.
    pub fn take_trouble(&mut self) -> Option<(Failure, bool)> {
        self.voices.iter_mut().find_map(|voice| {
            let VoiceTrouble { failure, is_fatal } = voice.stream.as_mut()?.take_trouble()?;
            Some((failure.about(if voice.sound == "-" { "standard input" } else { &voice.sound }), is_fatal))
        })
    }

    /// Whether it needs no more of its source.
    pub fn is_read(&self, voice: VoiceId) -> bool {
        self.find(voice).and_then(|voice| voice.stream.as_ref()).is_none_or(|stream| stream.is_read)
    }

    /// Drops the voices that have yet to start, and returns them: an effect that is late is wrong.
    pub fn drop_unstarted(&mut self, out: &mut Outbox) -> Vec<VoiceId> {
        let unstarted = self
            .voices
            .iter_mut()
            .filter(|voice| voice.state == VoiceState::Playing && !voice.started && voice.after.is_none());
        let mut dropped = Vec::new();
        for voice in unstarted {
            voice.steer(VoiceOrder::Stop, None, out);
            dropped.push(voice.link.id);
        }
        dropped
    }

    /// In a script, this and the end may be reported again, after the mixer has gone back.
    pub fn voice_started(&mut self, started: VoiceId, frame: u64, out: &mut Outbox) {
        if let Some(voice) = self.voices.iter_mut().find(|voice| voice.link.id == started)
            && !voice.started
        {
            voice.started = true;
            voice.after = None;
            out.notices.send_at(
                frame,
                Notice::Event(Event::FxStarted { id: voice.id.clone(), sound: voice.sound.clone() }),
            );
        }
    }

    pub fn voice_ended(&mut self, ended: VoiceId, frame: u64, by_itself: bool, out: &mut Outbox) {
        let Some(voice) = self.voices.iter_mut().find(|voice| voice.link.id == ended) else { return };
        if matches!(voice.state, VoiceState::Ended(_)) {
            return;
        }
        let id = voice.id.clone();
        let sound = voice.sound.clone();
        voice.state = VoiceState::Ended(if voice.started { frame } else { 0 });
        if voice.started {
            let event =
                if by_itself { Event::FxFinished { id, sound } } else { Event::FxStopped { id, sound } };
            out.notices.send_at(frame, Notice::Event(event));
        }
        let after = voice.after.take();
        for waiting in self.voices.iter_mut().filter(|waiting| waiting.after == Some(ended)) {
            waiting.after = after;
        }
    }

    pub fn retire(&mut self, heard: u64) {
        self.voices.retain(|voice| !matches!(voice.state, VoiceState::Ended(frame) if frame <= heard));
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
        let sounds = move |voice: &&Voice| match voice.state {
            VoiceState::Paused(frame) => frame > heard && voice.started,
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
            voice.state == VoiceState::Playing && voice.plays == Plays::Forever && voice.after.is_none()
        })
    }

    pub fn is_audible(&self) -> bool {
        self.voices.iter().any(|voice| voice.started)
    }

    pub fn needs_device(&self) -> bool {
        self.voices.iter().any(|voice| voice.state == VoiceState::Playing && voice.after.is_none())
    }

    /// The next frame whose hearing changes something.
    pub fn next_mark(&self, heard: u64) -> Option<u64> {
        let mark = |voice: &Voice| {
            if let VoiceState::Paused(frame) | VoiceState::Ended(frame) = voice.state {
                Some(frame)
            } else {
                None
            }
        };
        self.voices.iter().filter_map(mark).filter(|&frame| frame > heard).min()
    }

    pub fn count_playing(&self) -> usize {
        self.voices
            .iter()
            .filter(|voice| {
                matches!(voice.state, VoiceState::Playing | VoiceState::Fading) && voice.after.is_none()
            })
            .count()
    }

    pub fn list(&self, heard: u64, rate: u32) -> Vec<VoiceListing> {
        let listing = |voice: &Voice| voice.listing(self.groups.name(voice.grouping.group), heard, rate);
        self.voices.iter().filter(|voice| voice.holds_a_place()).map(listing).collect()
    }
}

fn unknown(id: &str) -> Failure {
    Failure::new(format!("no effect has the id `{id}`"))
}
