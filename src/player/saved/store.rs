//! Where a player's saved state lives. A file that cannot be read is never written over.

use std::fs::{self, DirBuilder, File};
use std::io::{self, BufReader, ErrorKind, Seek, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use super::format::{self, AnyVersion, CheckedRow, PositionFile, QueueFile, Row, VERSION};
use crate::audio::Level;
use crate::base::{Failure, Outcome, files};
use crate::player::music::{Settings, Stored};
use crate::queue::Contents;

#[derive(Clone)]
pub struct Store {
    pub(super) folder: PathBuf,
    pub(super) queue: PathBuf,
    position: PathBuf,
}

/// What is worth knowing of the saved state before it is resumed.
#[derive(Clone, Copy)]
pub struct Summary {
    pub volume: Level,
    pub entries: usize,
}

impl Store {
    /// `None` if the user has no home to keep it in.
    pub fn of(player: &str) -> Option<Self> {
        let folder = files::xdg_folder("XDG_STATE_HOME", ".local/state")?.join("segue");
        let file = |kind| folder.join(format!("{player}.{kind}.json"));
        Some(Self { queue: file("queue"), position: file("position"), folder })
    }

    /// It changes no file, and passes over one that it cannot read.
    pub fn summary(&self) -> Option<Summary> {
        let position = self.full_position()?;
        let entries = position.entries.filter(|_| self.queue.is_file()).unwrap_or(0);
        Some(Summary { volume: position.settings.volume, entries })
    }

    pub fn has_queue(player: &str) -> bool {
        Self::of(player).and_then(|store| store.summary()).is_some_and(|saved| saved.entries > 0)
    }

    pub(super) fn position(&self) -> Option<PositionFile> {
        parse(&File::open(&self.position).ok()?, |file: &PositionFile| file.version).ok()
    }

    /// Version 1 did not always write the position's file, nor the queue's length in it.
    fn full_position(&self) -> Option<PositionFile> {
        let position = self.position();
        position.clone().filter(|position| position.entries.is_some()).or_else(|| {
            let queue =
                parse(&File::open(&self.queue).ok()?, |file: &QueueFile<Vec<CheckedRow>>| file.version)
                    .ok()?;
            let settings = position
                .filter(|it| it.generation == queue.generation)
                .map_or(queue.settings, |it| it.settings);
            Some(PositionFile {
                version: VERSION,
                generation: queue.generation,
                settings,
                entries: Some(queue.entries.len()),
            })
        })
    }

    /// A position that cannot be read goes into `problems`; the queue is still given.
    pub(in crate::player) fn load(&self, problems: &mut Vec<Failure>) -> Outcome<Option<Stored>> {
        let Some(file) = read(&self.queue, |file: &QueueFile<Vec<Row>>| file.version)? else {
            return Ok(None);
        };
        let position = read(&self.position, |file: &PositionFile| file.version)
            .map_err(|failure| problems.push(failure));
        let stored = file.into_stored(position.ok().flatten());
        let stored = stored.map_err(|why| keep_aside(&self.queue, &format!("is damaged ({why})")))?;
        Ok(Some(Stored { ids: None, ..stored }))
    }

    /// Call this before the first write, which would replace the files.
    pub(super) fn keep_aside_if_unreadable(&self) -> Vec<Failure> {
        let queue = read(&self.queue, |file: &QueueFile<Vec<CheckedRow>>| file.version).err();
        queue.into_iter().chain(read(&self.position, |file: &PositionFile| file.version).err()).collect()
    }

    /// Returns the generation that it was given.
    pub(super) fn write_queue(&self, queue: &Contents, settings: Settings) -> Outcome<u64> {
        let mut generation = 0;
        self.write(&self.queue, |file| {
            format::write_queue(file, queue, settings, false).map(|given| generation = given)
        })?;
        Ok(generation)
    }

    pub(super) fn write_position(&self, generation: u64, entries: usize, settings: Settings) -> Outcome {
        let position = PositionFile { version: VERSION, generation, settings, entries: Some(entries) };
        self.write(&self.position, |file| Ok(serde_json::to_writer(file, &position)?))
    }

    /// Leaves the rest as it was saved.
    pub(super) fn write_volume(&self, volume: Level) -> Outcome {
        let saved = self.full_position().map(|it| (it.generation, it.entries.unwrap_or(0), it.settings));
        let (generation, entries, settings) = saved.unwrap_or_default();
        self.write_position(generation, entries, Settings { volume, ..settings })
    }

    fn write(&self, path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Outcome {
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&self.folder);
        made.map_err(|error| {
            Failure::io(format!("cannot save the queue in {}", self.folder.display()), &error)
        })?;
        // A URL in the queue may hold a password.
        files::write_atomically(path, true, content)
    }
}

/// On failure, what is wrong with the file.
pub(super) fn parse<T: DeserializeOwned>(mut file: &File, version_of: fn(&T) -> u64) -> Result<T, String> {
    let mut from_start =
        || file.rewind().map(|()| BufReader::with_capacity(64 << 10, file)).map_err(serde_json::Error::io);
    let parsed = from_start().and_then(serde_json::from_reader::<_, T>);
    let version = match &parsed {
        Ok(content) => version_of(content),
        Err(_) => from_start().and_then(serde_json::from_reader).map_or(0, |it: AnyVersion| it.version),
    };
    match version {
        ..=VERSION => parsed.map_err(|error| format!("is damaged ({error})")),
        newer => Err(format!("is from a newer segue (version {newer}; this one reads {VERSION})")),
    }
}

/// A file that is damaged or from a newer segue is moved out of the way, and reported.
fn read<T: DeserializeOwned>(path: &Path, version_of: fn(&T) -> u64) -> Outcome<Option<T>> {
    match File::open(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(Failure::io(path.display(), &error)),
        Ok(file) => parse(&file, version_of).map(Some).map_err(|why| keep_aside(path, &why)),
    }
}

fn keep_aside(path: &Path, why: &str) -> Failure {
    let aside =
        (1..).map(|number| path.with_extension(format!("json.kept-{number}"))).find(|aside| !aside.exists());
    let aside = aside.unwrap_or_default();
    let fate = match fs::rename(path, &aside) {
        Ok(()) => format!("it was kept as {}", aside.display()),
        Err(error) => Failure::io("it could not be moved aside", &error).message,
    };
    Failure::new(format!("the saved state {} {why}; {fate}", path.display()))
}
