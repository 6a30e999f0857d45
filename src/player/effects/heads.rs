//! The beginnings of long files. Only these are kept in memory, and the rest is decoded as it plays.
//!
//! A head goes into the ring before the decoder thread has opened the file, so its voice starts at once.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use super::catalogue::SoundAddress;
use super::reader::SoundReader;
use super::recipe::{HeldFile, Recipe, open_address};
use super::sound::Loading;
use super::supply::{Head, Supply};
use crate::audio::Time;
use crate::base::files::Stamp;
use crate::base::{Outcome, limits, lock};
use crate::decode::{Decoder, ReadOptions};
use crate::mixer::stream::REACH;
use crate::track::TrackOptions;

/// A sound up to this long is decoded whole. A stream would save little of its memory.
const MAX_SHORT: Time = Time::millis(20_000);
/// A new ring has room for this much.
const HEAD: Time = Time::millis(2000);
const MAX_HEADS: usize = 256;
/// Past this many voices of one sound, it is cheaper to decode it once.
const MAX_VOICES: usize = 8;
/// That decoding would interrupt a script in real time, so such a script puts it off for longer.
const MAX_VOICES_IN_A_HURRY: usize = 64;

pub(super) enum Choice {
    Stream(Supply),
    /// The decoder is there if one had to be opened, and has read no frames.
    DecodeWhole(Option<Box<Decoder>>),
}

#[derive(PartialEq)]
struct HeadKey {
    address: SoundAddress,
    stamp: Stamp,
    reading: ReadOptions,
    cut: Option<TrackOptions>,
    first: u64,
}

#[derive(Default)]
pub(super) struct Heads {
    /// The one that was used last is at the back. The supplies have no recipes.
    kept: Mutex<VecDeque<(HeadKey, Supply)>>,
}

impl Heads {
    /// Streams a local file that is long, and of which the exact length is known.
    pub fn choose(&self, address: &SoundAddress, loading: Loading, rate: u32) -> Outcome<Choice> {
        let metadata = address.path().and_then(|path| path.metadata().ok()).filter(|file| file.is_file());
        let (SoundAddress::At(location), Some(metadata)) = (address, metadata) else {
            return Ok(Choice::DecodeWhole(None));
        };
        let key = HeadKey {
            address: address.clone(),
            stamp: Stamp::of(&metadata),
            reading: loading.reading,
            cut: loading.cut,
            first: loading.start.frames(rate).saturating_sub(REACH),
        };
        let mut supply = match self.take(&key) {
            Some(supply) => supply,
            None => match examine(&key, rate)? {
                Choice::Stream(supply) => supply,
                whole => return Ok(whole),
            },
        };
        let voices = supply.head.as_ref().map_or(0, |head| Arc::strong_count(head) - 1);
        self.keep(key, supply.clone());
        let max_voices = if loading.in_a_hurry { MAX_VOICES_IN_A_HURRY } else { MAX_VOICES };
        if voices >= max_voices && !supply.is_limited {
            return Ok(Choice::DecodeWhole(None));
        }
        let file = HeldFile::new(location.clone(), loading.reading);
        if !loading.in_a_hurry {
            // The caller may delete the file as soon as its command returns.
            file.input()?;
        }
        supply.recipe = Some(Recipe::File(Arc::new(file)));
        Ok(Choice::Stream(supply))
    }

    fn take(&self, key: &HeadKey) -> Option<Supply> {
        let mut kept = lock(&self.kept);
        let place = kept.iter().position(|(known, _)| known == key)?;
        kept.remove(place).map(|(_, supply)| supply)
    }

    fn keep(&self, key: HeadKey, supply: Supply) {
        let mut kept = lock(&self.kept);
        kept.retain(|(known, _)| *known != key && (known.address != key.address || known.stamp == key.stamp));
        if kept.len() == MAX_HEADS {
            kept.pop_front();
        }
        kept.push_back((key, supply));
    }

    pub fn forget(&self, is_meant: impl Fn(&SoundAddress) -> bool) {
        lock(&self.kept).retain(|(key, _)| !is_meant(&key.address));
    }
}

fn examine(key: &HeadKey, rate: u32) -> Outcome<Choice> {
    let mut decoder = open_address(&key.address, key.reading, &Arc::default())?;
    let max_short = MAX_SHORT.frames(decoder.facts.rate);
    if decoder.facts.length.is_none_or(|length| length > max_short) {
        decoder.measure();
    }
    let length = match decoder.facts.length {
        Some(length) if length > max_short && !decoder.facts.estimated => length,
        _ => return Ok(Choice::DecodeWhole(Some(decoder))),
    };
    let is_limited = length > limits::EFFECT_SECONDS * u64::from(decoder.facts.rate);
    // Decoding it whole finds out what is wrong with it, and how long it really is.
    if !is_limited && !ends_cleanly_at(&mut decoder, length) {
        return Ok(Choice::DecodeWhole(None));
    }
    let reader = SoundReader::new(decoder, key.cut, rate)?;
    let length = reader.length();
    let head = Some(Arc::new(Head::read(reader, key.first, HEAD.frames(rate))?));
    Ok(Choice::Stream(Supply { recipe: None, cut: key.cut, length, head, is_limited }))
}

/// Decodes the last second, which shows whether the file was cut short or misstates its length.
fn ends_cleanly_at(decoder: &mut Decoder, length: u64) -> bool {
    if decoder.seek(length - u64::from(decoder.facts.rate)).is_err() {
        return false;
    }
    let mut end = 0;
    while end <= length {
        match decoder.next() {
            Ok(Some((first, frames))) => end = first + frames.len() as u64,
            Ok(None) => return end == length && decoder.take_damage().is_none(),
            Err(_) => break,
        }
    }
    false
}
