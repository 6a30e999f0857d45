//! The sounds in memory. They are decoded on the thread that asks for one, never on the player's.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, PoisonError, Weak};

use super::catalogue::SoundAddress;
use super::heads::{Choice, Heads};
use super::recipe::{Recipe, open_address, open_input};
use super::sound::{Frames, Loading, Sound, SoundForm};
use super::supply::Supply;
use crate::audio::{Conversion, Frame, seconds};
use crate::base::files::Stamp;
use crate::base::{Failure, Kind, Outcome, limits, lock};
use crate::command::LoadedSound;
use crate::decode::{Decoder, ReadOptions};
use crate::playlist::audio_files;
use crate::source::{Input, Location};
use crate::track::{Clip, FrameSource};

/// A sound whose rate is not the output's is kept apart in each of the two forms.
#[derive(Clone, PartialEq, Eq, Hash)]
struct CacheKey {
    address: SoundAddress,
    is_resampled: bool,
}

impl CacheKey {
    fn both(address: &SoundAddress) -> [Self; 2] {
        [false, true].map(|is_resampled| Self { address: address.clone(), is_resampled })
    }
}

struct SoundSlot {
    clip: Clip,
    /// The file as it was when it was decoded.
    stamp: Option<Stamp>,
    reading: ReadOptions,
    pinned: bool,
    last_used: u64,
}

impl SoundSlot {
    /// How many voices and jingles hold the sound.
    fn users(&self) -> usize {
        Arc::strong_count(&self.clip.frames) - 1
    }
}

#[derive(Default)]
struct Cache {
    slots: HashMap<CacheKey, SoundSlot>,
    /// Every sound in memory, also those that only a voice still holds.
    alive: Vec<Weak<Vec<Frame>>>,
    decoding: HashSet<SoundAddress>,
    last_picks: HashMap<PathBuf, PathBuf>,
    random: fastrand::Rng,
    uses: u64,
}

impl Cache {
    /// The key under which the sound is kept in this form, whether or not its file has changed since.
    fn find(&self, address: &SoundAddress, form: SoundForm, rate: u32) -> Option<CacheKey> {
        CacheKey::both(address).into_iter().find(|key| match self.slots.get(key) {
            Some(_) if form == SoundForm::OwnRate => !key.is_resampled,
            Some(slot) => slot.clip.facts().rate == rate,
            None => false,
        })
    }

    /// A sound that was loaded with `--raw` can be played without it.
    fn reading_for(&self, address: &SoundAddress, asked: ReadOptions) -> ReadOptions {
        if asked != ReadOptions::default() {
            return asked;
        }
        let keys = CacheKey::both(address);
        let loaded = keys.iter().filter_map(|key| self.slots.get(key)).find(|slot| slot.pinned);
        loaded.map_or(asked, |slot| slot.reading)
    }
}

pub struct Sounds {
    rate: u32,
    max_bytes: usize,
    cache: Mutex<Cache>,
    decoded: Condvar,
    heads: Heads,
}

impl Sounds {
    pub fn new(rate: u32) -> Self {
        Self {
            rate,
            max_bytes: limits::EFFECT_CACHE_BYTES,
            cache: Mutex::default(),
            decoded: Condvar::new(),
            heads: Heads::default(),
        }
    }

    pub fn seed(&self, seed: u64) {
        lock(&self.cache).random.seed(seed);
    }

    pub fn has_pinned(&self) -> bool {
        lock(&self.cache).slots.values().any(|slot| slot.pinned)
    }

    /// The sound to play for a word. `piped` is what `-` stands for.
    pub fn pick(
        &self,
        word: &OsStr,
        folder: Option<&Path>,
        loading: Loading,
        piped: Option<Input>,
    ) -> Outcome<Sound> {
        loading.cut.unwrap_or_default().check()?;
        let asked = SoundAddress::of(word, folder)?;
        if asked == SoundAddress::At(Location::Stdin) {
            let input = piped
                .ok_or(Failure::usage("`-` needs a sound on standard input, which only a shell can give"))?;
            return self.read_piped(input, loading).map_err(|failure| failure.about("standard input"));
        }
        let family = asked.to_string();
        let address = match asked.path() {
            Some(path) if path.is_dir() => SoundAddress::At(Location::File(self.pick_from(path)?)),
            _ => asked,
        };
        Ok(Sound { family, ..self.fetch_or_open(&address, loading, false)? })
    }

    fn read_piped(&self, input: Input, loading: Loading) -> Outcome<Sound> {
        let address = SoundAddress::At(Location::Stdin);
        let mut decoder = open_input(input, "", loading.reading)?;
        if loading.form == SoundForm::Streamed {
            let (supply, decoder) = Supply::of_decoder(decoder, None, loading.cut, self.rate)?;
            return Ok(Sound::new(&address, Frames::ToStream { supply, decoder: Some(decoder) }));
        }
        let clip = self.decode(&mut decoder, loading.form_in_memory())?;
        Ok(Sound { warning: decoder.take_damage(), ..Sound::new(&address, self.frames_of(clip, loading)?) })
    }

    fn frames_of(&self, clip: Clip, loading: Loading) -> Outcome<Frames> {
        let Some(cut) = loading.cut else { return Ok(Frames::Whole(clip)) };
        Ok(Frames::ToStream { supply: Supply::of_clip(clip, cut, self.rate)?, decoder: None })
    }

    fn fetch_or_open(&self, address: &SoundAddress, loading: Loading, pin: bool) -> Outcome<Sound> {
        let sound = match loading.form {
            SoundForm::Whole | SoundForm::OwnRate => self.fetch(address, loading, pin, None),
            SoundForm::StreamedIfLong => self.stream_if_long(address, loading),
            SoundForm::Streamed => self.open_stream(address, loading),
        };
        sound.map_err(|failure| failure.about(address))
    }

    fn stream_if_long(&self, address: &SoundAddress, mut loading: Loading) -> Outcome<Sound> {
        let cache = lock(&self.cache);
        let is_in_memory = cache.find(address, loading.form_in_memory(), self.rate).is_some();
        loading.reading = cache.reading_for(address, loading.reading);
        drop(cache);
        let mut opened = None;
        if !is_in_memory {
            match self.heads.choose(address, loading, self.rate)? {
                Choice::Stream(supply) => {
                    return Ok(Sound::new(address, Frames::ToStream { supply, decoder: None }));
                }
                Choice::DecodeWhole(decoder) => opened = decoder,
            }
        }
        match self.fetch(address, loading, false, opened) {
            Err(failure) if failure.kind == Kind::TooLong && !address.is_pipe() => {
                self.open_stream(address, loading)
            }
            fetched => fetched,
        }
    }

    fn open_stream(&self, address: &SoundAddress, loading: Loading) -> Outcome<Sound> {
        let mut decoder = open_address(address, loading.reading, &Arc::default())?;
        decoder.measure();
        if decoder.facts.length == Some(0) {
            return Err(Failure::no_audio());
        }
        let recipe = Recipe::Address { address: address.clone(), reading: loading.reading };
        let recipe = if decoder.can_seek() { Some(recipe) } else { None };
        let (supply, decoder) = Supply::of_decoder(decoder, recipe, loading.cut, self.rate)?;
        Ok(Sound::new(address, Frames::ToStream { supply, decoder: Some(decoder) }))
    }

    /// A file at random, but not the same twice in a row.
    fn pick_from(&self, folder: &Path) -> Outcome<PathBuf> {
        let mut files = files_in(folder)?;
        let mut cache = lock(&self.cache);
        if let Some(last) = cache.last_picks.get(folder)
            && files.len() > 1
        {
            files.retain(|file| file != last);
        }
        let pick = files.swap_remove(cache.random.usize(..files.len()));
        cache.last_picks.insert(folder.into(), pick.clone());
        Ok(pick)
    }

    /// Decodes a sound, or every sound in a folder. Of one that would be streamed, at most the head is kept.
    pub fn load(&self, word: &OsStr, folder: Option<&Path>, loading: Loading, pin: bool) -> Outcome {
        loading.cut.unwrap_or_default().check()?;
        let asked = SoundAddress::of(word, folder)?;
        if asked == SoundAddress::At(Location::Stdin) {
            return Err(Failure::usage("`-` can be played, but not loaded"));
        }
        let addresses = match asked.path() {
            Some(path) if path.is_dir() => {
                files_in(path)?.into_iter().map(|file| SoundAddress::At(Location::File(file))).collect()
            }
            _ => vec![asked],
        };
        for address in addresses {
            // A look would use up a pipe, and radio may be away now and back by its cue.
            let is_pipe_or_url = address.is_pipe() || matches!(address, SoundAddress::At(Location::Url(_)));
            if loading.form != SoundForm::Streamed || !is_pipe_or_url {
                self.fetch_or_open(&address, loading, pin)?;
            }
        }
        Ok(())
    }

    /// Unloading what is not loaded succeeds, if there is such a sound.
    pub fn unload(&self, word: &OsStr, folder: Option<&Path>) -> Outcome {
        let asked = SoundAddress::of(word, folder)?;
        let is_meant = |known: &SoundAddress| match (known.path(), asked.path()) {
            (Some(known), Some(asked)) => known.starts_with(asked),
            _ => *known == asked,
        };
        self.heads.forget(is_meant);
        // The sounds are collected so that they are freed outside the lock.
        let freed: Vec<_> = lock(&self.cache).slots.extract_if(|key, _| is_meant(&key.address)).collect();
        if freed.is_empty()
            && let Some(path) = asked.path()
        {
            path.metadata().map_err(|error| Failure::io(&asked, &error))?;
        }
        Ok(())
    }

    pub fn list(&self) -> Vec<LoadedSound> {
        let mut sounds = Vec::new();
        for (key, slot) in &lock(&self.cache).slots {
            sounds.push(LoadedSound {
                sound: key.address.to_string(),
                duration: seconds(slot.clip.frames.len() as u64, slot.clip.facts().rate),
                bytes: bytes(&slot.clip.frames),
                pinned: slot.pinned,
                voices: slot.users(),
            });
        }
        sounds.sort_by(|one, other| one.sound.cmp(&other.sound).then(one.bytes.cmp(&other.bytes)));
        sounds
    }

    /// The sound from memory, where it is put first if need be. `opened` saves opening it for that.
    fn fetch(
        &self,
        address: &SoundAddress,
        loading: Loading,
        pin: bool,
        opened: Option<Box<Decoder>>,
    ) -> Outcome<Sound> {
        let metadata = address.path().and_then(|path| path.metadata().ok());
        let stamp = metadata.as_ref().map(Stamp::of);
        let is_pipe = metadata.is_some_and(|file| !file.is_file());
        let form = loading.form_in_memory();

        // Those who want the same sound at once share one decoding.
        let is_busy = |cache: &mut Cache| cache.decoding.contains(address);
        let mut cache =
            self.decoded.wait_while(lock(&self.cache), is_busy).unwrap_or_else(PoisonError::into_inner);
        cache.uses += 1;
        let last_used = cache.uses;
        let reading = cache.reading_for(address, loading.reading);
        let mut pinned = pin;
        let known = cache.find(address, form, self.rate);
        if let Some(slot) = known.as_ref().and_then(|key| cache.slots.get_mut(key)) {
            pinned |= slot.pinned;
            if slot.stamp == stamp && slot.reading == reading && !is_pipe {
                slot.pinned = pinned;
                slot.last_used = last_used;
                let clip = slot.clip.clone();
                drop(cache);
                return Ok(Sound::new(address, self.frames_of(clip, loading)?));
            }
        }
        cache.decoding.insert(address.clone());
        drop(cache);

        let opened = match opened {
            Some(decoder) if reading == loading.reading => Ok(decoder),
            _ => open_address(address, reading, &Arc::default()),
        };
        let decoded = opened.and_then(|mut decoder| Ok((self.decode(&mut decoder, form)?, decoder)));
        let mut cache = lock(&self.cache);
        cache.decoding.remove(address);
        self.decoded.notify_all();
        let (clip, mut decoder) = decoded?;
        // A file that has changed may have another rate, and so another key.
        if let Some(stale) = &known {
            cache.slots.remove(stale);
        }
        let key =
            CacheKey { address: address.clone(), is_resampled: clip.facts().rate != decoder.facts.rate };
        cache.slots.insert(key, SoundSlot { clip: clip.clone(), stamp, reading, pinned, last_used });
        drop(cache);
        let warning = decoder.take_damage().map(|damage| Failure::new(damage).about(address).message);
        Ok(Sound { warning, ..Sound::new(address, self.frames_of(clip, loading)?) })
    }

    fn decode(&self, decoder: &mut Decoder, form: SoundForm) -> Outcome<Clip> {
        let max_frames = limits::EFFECT_SECONDS * u64::from(decoder.facts.rate);
        if decoder.facts.length > Some(max_frames) {
            decoder.measure();
        }
        // What is still an estimate comes from a header, and is not off by a tenth.
        let margin = if decoder.facts.estimated { max_frames / 10 } else { 0 };
        if decoder.facts.live || decoder.facts.length > Some(max_frames + margin) {
            return Err(too_long());
        }
        let rate = if form == SoundForm::OwnRate { decoder.facts.rate } else { self.rate };
        let mut conversion = Conversion::new(decoder.facts.rate, rate);
        let mut frames = Vec::new();
        let mut decoded = 0;
        while let Some((_, block)) = decoder.next()? {
            decoded += block.len() as u64;
            if decoded > max_frames {
                return Err(too_long());
            }
            if bytes(&frames) > self.max_bytes {
                return Err(too_much());
            }
            conversion.push(block, &mut frames);
        }
        conversion.finish(&mut frames);
        frames.shrink_to_fit();
        if frames.is_empty() {
            return Err(Failure::no_audio());
        }
        Ok(Clip::new(self.admit(frames)?, rate, decoder.facts.clone()))
    }

    /// Makes room within the limit by dropping the sounds that have gone unused the longest.
    fn admit(&self, frames: Vec<Frame>) -> Outcome<Arc<Vec<Frame>>> {
        let mut cache = lock(&self.cache);
        cache.alive.retain(|sound| sound.strong_count() > 0);
        let held: usize = cache.alive.iter().filter_map(Weak::upgrade).map(|sound| bytes(&sound)).sum();
        let mut total = held + bytes(&frames);
        while total > self.max_bytes {
            let idle = cache.slots.iter().filter(|(_, slot)| !slot.pinned && slot.users() == 0);
            let (oldest, slot) = idle.min_by_key(|(_, slot)| slot.last_used).ok_or_else(too_much)?;
            total -= bytes(&slot.clip.frames);
            let oldest = oldest.clone();
            cache.slots.remove(&oldest);
        }
        let frames = Arc::new(frames);
        cache.alive.push(Arc::downgrade(&frames));
        Ok(frames)
    }
}

fn bytes(frames: &[Frame]) -> usize {
    size_of_val(frames)
}

fn files_in(folder: &Path) -> Outcome<Vec<PathBuf>> {
    audio_files(folder).map_err(|failure| failure.about(folder.display()))
}

fn too_long() -> Failure {
    let minutes = limits::EFFECT_SECONDS / 60;
    let advice = "`fx SOUND --stream` plays any length";
    Failure::of_kind(
        Kind::TooLong,
        format!("longer than the limit of {minutes} minutes for a sound in memory; {advice}"),
    )
}

fn too_much() -> Failure {
    Failure::new(format!(
        "past the limit of {} GiB of decoded effects; `fx unload` makes room",
        limits::EFFECT_CACHE_BYTES >> 30
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn at_the_limit_unpinned_sounds_go_first_and_pinned_or_playing_ones_never() {
        let loading = Loading::new(ReadOptions::default(), SoundForm::Whole);
        let load = |sounds: &Sounds, name: &str, pin| sounds.load(name.as_ref(), None, loading, pin);
        let names = |sounds: &Sounds| sounds.list().into_iter().map(|sound| sound.sound).collect::<Vec<_>>();
        let mut sounds = Sounds::new(48_000);
        load(&sounds, "ding", true).unwrap();
        load(&sounds, "success", false).unwrap();
        sounds.max_bytes = sounds.list().iter().map(|sound| sound.bytes).sum();

        let playing = sounds.pick("success".as_ref(), None, loading, None).unwrap();
        assert!(load(&sounds, "click", false).unwrap_err().message.contains("limit of 1 GiB"));
        drop(playing);
        load(&sounds, "click", false).unwrap();
        assert_eq!(names(&sounds), ["click", "ding"]);
    }
}
