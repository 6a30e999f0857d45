//! Sounds, decoded whole at the output's rate, or opened to be streamed. That runs on the thread that asks for a sound,
//! never on the player's.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, PoisonError, Weak};

use super::catalogue::Address;
use crate::audio::{Conversion, Frame, seconds};
use crate::base::files::Stamp;
use crate::base::{Failure, Kind, Outcome, limits, lock};
use crate::command::LoadedSound;
use crate::decode::{Decoder, ReadOptions};
use crate::playlist::audio_files;
use crate::source::{Input, Location, Watch};
use crate::track::Opened;

pub struct Sound {
    pub name: String,
    /// What was asked for. For a pick from a folder it is the folder, so that they count as one sound.
    pub family: String,
    pub frames: Frames,
    /// Damage that was skipped, if it was decoded just now.
    pub warning: Option<String>,
}

pub enum Frames {
    /// Not empty. Each voice holds it, so its reference count is its use count.
    Whole(Arc<Vec<Frame>>),
    /// With how to open it again, unless it is a pipe.
    ToStream(Box<Decoder>, Option<Recipe>),
}

/// When a sound is streamed instead of decoded whole.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Streaming {
    Never,
    IfLong,
    Always,
}

/// How to open a sound.
#[derive(Clone)]
pub struct Recipe(Address, ReadOptions);

impl Recipe {
    pub(super) fn open(&self, watch: &Arc<Watch>) -> Outcome<Box<Decoder>> {
        match &self.0 {
            Address::BuiltIn(place) => {
                open(Input::from_bytes(Address::built_in_bytes(*place)), "", ReadOptions::default())
            }
            Address::At(location) => open(Input::open(location, watch)?, &location.extension(), self.1),
        }
    }
}

fn open(input: Input, extension: &str, reading: ReadOptions) -> Outcome<Box<Decoder>> {
    match Opened::from_input(input, extension, reading)? {
        Opened::Audio(decoder) => Ok(decoder),
        Opened::List(..) => Err(Failure::new("a playlist is not a sound; play it with `segue add`")),
    }
}

struct Slot {
    frames: Arc<Vec<Frame>>,
    made_from: (Option<Stamp>, ReadOptions),
    pinned: bool,
    last_used: u64,
}

#[derive(Default)]
struct Shelf {
    slots: HashMap<Address, Slot>,
    /// Every sound in memory, also those that only a voice still holds.
    alive: Vec<Weak<Vec<Frame>>>,
    decoding: HashSet<Address>,
    last_picks: HashMap<PathBuf, PathBuf>,
    random: fastrand::Rng,
    uses: u64,
}

pub struct Sounds {
    rate: u32,
    most_bytes: usize,
    shelf: Mutex<Shelf>,
    decoded: Condvar,
}

impl Sounds {
    pub fn new(rate: u32) -> Self {
        Self {
            rate,
            most_bytes: limits::EFFECT_CACHE_BYTES,
            shelf: Mutex::default(),
            decoded: Condvar::new(),
        }
    }

    pub fn seed(&self, seed: u64) {
        lock(&self.shelf).random.seed(seed);
    }

    pub fn has_pinned(&self) -> bool {
        lock(&self.shelf).slots.values().any(|slot| slot.pinned)
    }

    /// The sound to play for a word. `piped` is what `-` stands for.
    pub fn pick(
        &self,
        word: &OsStr,
        folder: Option<&Path>,
        (reading, streaming): (ReadOptions, Streaming),
        piped: Option<Input>,
    ) -> Outcome<Sound> {
        let asked = Address::of(word, folder)?;
        let family = asked.to_string();
        if asked == Address::At(Location::Stdin) {
            let input = piped
                .ok_or(Failure::usage("`-` needs a sound on standard input, which only a shell can give"))?;
            let read = || match open(input, "", reading)? {
                decoder if streaming == Streaming::Always => Ok((Frames::ToStream(decoder, None), None)),
                decoder => self.decode(decoder).map(|(frames, warning)| (Frames::Whole(frames), warning)),
            };
            let (frames, warning) = read().map_err(|failure: Failure| failure.about("standard input"))?;
            return Ok(Sound { name: family.clone(), family, frames, warning });
        }
        let address = match asked.path().filter(|path| path.is_dir()) {
            Some(path) => Address::At(Location::File(self.pick_from(path)?)),
            None => asked,
        };
        self.fetch_or_open(&address, (reading, streaming), false).map(|sound| Sound { family, ..sound })
    }

    fn fetch_or_open(
        &self,
        address: &Address,
        (reading, streaming): (ReadOptions, Streaming),
        pin: bool,
    ) -> Outcome<Sound> {
        let is_pipe = matches!(address, Address::At(location) if location.is_pipe());
        match (streaming != Streaming::Always).then(|| self.fetch(address, reading, pin)) {
            Some(Err(failure))
                if failure.kind == Kind::TooLong && streaming == Streaming::IfLong && !is_pipe => {}
            Some(fetched) => return fetched,
            None => {}
        }
        let recipe = Recipe(address.clone(), reading);
        let mut decoder = recipe.open(&Arc::default()).map_err(|failure| failure.about(address))?;
        decoder.measure();
        if decoder.facts.length == Some(0) {
            return Err(Failure::no_audio().about(address));
        }
        let recipe = decoder.can_seek().then_some(recipe);
        Ok(Sound {
            name: address.to_string(),
            family: String::new(),
            frames: Frames::ToStream(decoder, recipe),
            warning: None,
        })
    }

    fn pick_from(&self, folder: &Path) -> Outcome<PathBuf> {
        let mut files = files_in(folder)?;
        let mut shelf = lock(&self.shelf);
        if let Some(last) = shelf.last_picks.get(folder).filter(|_| files.len() > 1) {
            files.retain(|file| file != last);
        }
        let pick = files.swap_remove(shelf.random.usize(..files.len()));
        shelf.last_picks.insert(folder.into(), pick.clone());
        Ok(pick)
    }

    /// Decodes a sound, or every sound in a folder. One that would be streamed is only looked at.
    pub fn load(
        &self,
        word: &OsStr,
        folder: Option<&Path>,
        how: (ReadOptions, Streaming),
        pin: bool,
    ) -> Outcome {
        let asked = Address::of(word, folder)?;
        let all = match asked.path().filter(|path| path.is_dir()) {
            Some(path) => files_in(path)?.into_iter().map(|file| Address::At(Location::File(file))).collect(),
            None if asked == Address::At(Location::Stdin) => {
                return Err(Failure::usage("`-` can be played, but not loaded"));
            }
            None => vec![asked],
        };
        // A look would use up a pipe, and radio may be away now and back by its cue.
        let is_only_played = |address: &&Address| {
            how.1 == Streaming::Always
                && matches!(address, Address::At(at) if at.is_pipe() || at.path().is_none())
        };
        all.iter()
            .filter(|it| !is_only_played(it))
            .try_for_each(|it| self.fetch_or_open(it, how, pin).map(drop))
    }

    /// Unloading what is not loaded succeeds, if there is such a sound.
    pub fn unload(&self, word: &OsStr, folder: Option<&Path>) -> Outcome {
        let asked = Address::of(word, folder)?;
        let within = |known: &Address| {
            known.path().zip(asked.path()).is_some_and(|(known, asked)| known.starts_with(asked))
        };
        let freed: Vec<_> =
            lock(&self.shelf).slots.extract_if(|known, _| *known == asked || within(known)).collect();
        match asked.path().filter(|_| freed.is_empty()).map(Path::metadata) {
            Some(Err(error)) => Err(Failure::io(asked, &error)),
            _ => Ok(()),
        }
    }

    pub fn list(&self) -> Vec<LoadedSound> {
        let describe = |(address, slot): (&Address, &Slot)| LoadedSound {
            sound: address.to_string(),
            duration: seconds(slot.frames.len() as u64, self.rate),
            bytes: bytes(&slot.frames),
            pinned: slot.pinned,
            voices: Arc::strong_count(&slot.frames) - 1,
        };
        let mut sounds: Vec<_> = lock(&self.shelf).slots.iter().map(describe).collect();
        sounds.sort_by(|one, other| one.sound.cmp(&other.sound));
        sounds
    }

    fn fetch(&self, address: &Address, reading: ReadOptions, pin: bool) -> Outcome<Sound> {
        let sound = |frames, warning| Sound {
            name: address.to_string(),
            family: String::new(),
            frames: Frames::Whole(frames),
            warning,
        };
        let found = address.path().and_then(|path| path.metadata().ok());
        let stamp = found.as_ref().map(Stamp::of);
        let is_pipe = found.is_some_and(|file| !file.is_file());

        // Those who want the same sound at once share one decoding.
        let busy = |shelf: &mut Shelf| shelf.decoding.contains(address);
        let mut shelf =
            self.decoded.wait_while(lock(&self.shelf), busy).unwrap_or_else(PoisonError::into_inner);
        shelf.uses += 1;
        let last_used = shelf.uses;
        let slot = shelf.slots.get_mut(address);
        let pinned = pin || slot.as_ref().is_some_and(|slot| slot.pinned);
        // A sound that was loaded with `--raw` can be fired without it.
        let reading = slot
            .as_ref()
            .filter(|slot| slot.pinned && reading == ReadOptions::default())
            .map_or(reading, |slot| slot.made_from.1);
        if let Some(slot) = slot.filter(|slot| slot.made_from == (stamp, reading) && !is_pipe) {
            (slot.pinned, slot.last_used) = (pinned, last_used);
            return Ok(sound(slot.frames.clone(), None));
        }
        shelf.decoding.insert(address.clone());
        drop(shelf);

        let decoded =
            Recipe(address.clone(), reading).open(&Arc::default()).and_then(|decoder| self.decode(decoder));
        let mut shelf = lock(&self.shelf);
        shelf.decoding.remove(address);
        self.decoded.notify_all();
        let (frames, warning) = decoded.map_err(|failure| failure.about(address))?;
        shelf.slots.insert(
            address.clone(),
            Slot { frames: frames.clone(), made_from: (stamp, reading), pinned, last_used },
        );
        Ok(sound(frames, warning.map(|warning| format!("{address}: {warning}"))))
    }

    /// The frames, and the damage that was skipped.
    fn decode(&self, mut decoder: Box<Decoder>) -> Outcome<(Arc<Vec<Frame>>, Option<String>)> {
        let most_frames = limits::EFFECT_SECONDS * u64::from(decoder.facts.rate);
        if decoder.facts.length > Some(most_frames) {
            decoder.measure();
        }
        // What is still an estimate comes from a header, and is not off by a tenth.
        let margin = if decoder.facts.estimated { most_frames / 10 } else { 0 };
        if decoder.facts.live || decoder.facts.length > Some(most_frames + margin) {
            return Err(too_long());
        }
        let (mut conversion, mut frames, mut count) =
            (Conversion::new(decoder.facts.rate, self.rate), Vec::new(), 0);
        while let Some((_, block)) = decoder.next()? {
            count += block.len() as u64;
            if count > most_frames || bytes(&frames) > self.most_bytes {
                return Err(if count > most_frames { too_long() } else { too_much() });
            }
            conversion.push(block, &mut frames);
        }
        conversion.finish(&mut frames);
        frames.shrink_to_fit();
        if frames.is_empty() {
            return Err(Failure::no_audio());
        }
        Ok((self.admit(frames)?, decoder.take_damage()))
    }

    /// Makes room within the limit by dropping the sounds that have gone unused the longest.
    fn admit(&self, frames: Vec<Frame>) -> Outcome<Arc<Vec<Frame>>> {
        let mut shelf = lock(&self.shelf);
        shelf.alive.retain(|sound| sound.strong_count() > 0);
        let mut total = bytes(&frames)
            + shelf.alive.iter().filter_map(Weak::upgrade).map(|sound| bytes(&sound)).sum::<usize>();
        while total > self.most_bytes {
            let idle =
                shelf.slots.iter().filter(|(_, slot)| !slot.pinned && Arc::strong_count(&slot.frames) == 1);
            let oldest = idle.min_by_key(|(_, slot)| slot.last_used).ok_or_else(too_much)?.0.clone();
            total -= shelf.slots.remove(&oldest).map_or(0, |slot| bytes(&slot.frames));
        }
        let frames = Arc::new(frames);
        shelf.alive.push(Arc::downgrade(&frames));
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
        let load = |sounds: &Sounds, name: &str, pin| {
            sounds.load(name.as_ref(), None, (ReadOptions::default(), Streaming::Never), pin)
        };
        let names = |sounds: &Sounds| sounds.list().into_iter().map(|sound| sound.sound).collect::<Vec<_>>();
        let mut sounds = Sounds::new(48_000);
        ["ding", "success"].into_iter().try_for_each(|name| load(&sounds, name, name == "ding")).unwrap();
        sounds.most_bytes = sounds.list().iter().map(|sound| sound.bytes).sum();

        let playing =
            sounds.pick("success".as_ref(), None, (ReadOptions::default(), Streaming::Never), None).unwrap();
        assert!(load(&sounds, "click", false).unwrap_err().message.contains("limit of 1 GiB"));
        drop(playing);
        load(&sounds, "click", false).unwrap();
        assert_eq!(names(&sounds), ["click", "ding"]);
    }
}
