//! Where a player's saved state lives. A file that cannot be read is never written over.

use std::fs::{self, DirBuilder, File};
use std::io::{self, BufReader, ErrorKind, Seek, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use serde::de::{DeserializeOwned, IgnoredAny};

use super::format::{self, AnyVersion, PositionFile, QueueFile, Saved, SavedItem, VERSION};
use crate::base::{Failure, Outcome, cause, files};
use crate::player::music::Playback;
use crate::queue::{Contents, Priorities};

#[derive(Clone)]
pub struct StateStore {
    pub(super) folder: PathBuf,
    queue: PathBuf,
    position: PathBuf,
}

impl StateStore {
    /// It is `None` if the user has no home to keep it in.
    pub fn of(player: &str) -> Option<Self> {
        let folder = files::xdg_folder("XDG_STATE_HOME", ".local/state")?.join("segue");
        let file = |kind| folder.join(format!("{player}.{kind}.json"));
        Some(Self { queue: file("queue"), position: file("position"), folder })
    }

    /// It changes no file, and passes over one that it cannot read.
    pub fn has_queue(player: &str) -> bool {
        Self::of(player).and_then(|store| store.queue_length()).is_some_and(|length| length > 0)
    }

    fn queue_length(&self) -> Option<usize> {
        let queue = File::open(&self.queue).ok()?;
        let position = File::open(&self.position).ok();
        let stated = position.and_then(|file| parse(&file, |file: &PositionFile| file.version).ok()?.entries);
        stated.or_else(|| {
            let queue = parse(&queue, |file: &QueueFile<Vec<IgnoredAny>>| file.version).ok()?;
            Some(queue.entries.len())
        })
    }

    /// A file that cannot be read is moved aside and named in `problems`, and the other one still counts.
    pub(in crate::player) fn load(&self, problems: &mut Vec<Failure>) -> Saved {
        let queue = read(&self.queue, |file: &QueueFile<Vec<SavedItem>>| file.version, problems);
        let position = read(&self.position, |file: &PositionFile| file.version, problems);
        let Some(queue) = queue else {
            return position.map(PositionFile::into_saved).unwrap_or_default();
        };
        let position = position.filter(|position| position.belongs_to(&queue));
        queue.into_saved(position).unwrap_or_else(|why| {
            problems.push(keep_aside(&self.queue, &format!("is damaged ({why})")));
            Saved::default()
        })
    }

    /// Returns the generation that it was given.
    pub(super) fn write_queue(
        &self,
        queue: &Contents,
        priorities: &Priorities,
        playback: Playback,
    ) -> Outcome<u64> {
        let generation = format::new_generation();
        self.write(&self.queue, |file| format::write_queue(file, queue, priorities, playback, generation))?;
        Ok(generation)
    }

    pub(super) fn write_position(&self, position: &PositionFile) -> Outcome {
        self.write(&self.position, |file| Ok(serde_json::to_writer(file, position)?))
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

/// On failure, this gives what is wrong with the file.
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

fn read<T: DeserializeOwned>(
    path: &Path,
    version_of: fn(&T) -> u64,
    problems: &mut Vec<Failure>,
) -> Option<T> {
    let content = match File::open(path) {
        Ok(file) => parse(&file, version_of),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return None,
        Err(error) => Err(format!("cannot be read ({})", cause(&error))),
    };
    content.map_err(|why| problems.push(keep_aside(path, &why))).ok()
}

fn keep_aside(path: &Path, why: &str) -> Failure {
    let mut names = (1..).map(|number| path.with_extension(format!("json.kept-{number}")));
    let aside = names.find(|name| !name.exists()).unwrap_or_default();
    let fate = match fs::rename(path, &aside) {
        Ok(()) => format!("it was kept as {}", aside.display()),
        Err(error) => Failure::io("it could not be moved aside", &error).message,
    };
    Failure::new(format!("the saved state {} {why}; {fate}", path.display()))
}
