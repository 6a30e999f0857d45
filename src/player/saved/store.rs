//! The two files of a player's saved state.
//!
//! The queue can be large and the position changes often, so they are apart. The queue's file has a
//! position of its own, and the other file counts only if it names that queue's generation. A kill
//! between two writes therefore never pairs a queue with another's position.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::{self, DirBuilder};
use std::io::ErrorKind;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::base::{Failure, Outcome, files};
use crate::player::music::Settings;
use crate::source::Location;
use crate::track::{Entry, Label, Options};

const VERSION: u64 = 1;

pub struct Saved {
    pub entries: Vec<Arc<Entry>>,
    /// The places in the order of play, if shuffle is on.
    pub order: Option<Vec<usize>>,
    pub settings: Settings,
}

#[derive(Serialize, Deserialize)]
struct QueueFile<'a> {
    version: u64,
    generation: u64,
    settings: Settings,
    order: Cow<'a, Option<Vec<usize>>>,
    options: Vec<Arc<Options>>,
    entries: Vec<Row<'a>>,
}

#[derive(Serialize, Deserialize)]
struct Row<'a> {
    location: Cow<'a, Location>,
    /// A place in the file's `options`.
    options: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    label: Option<Box<Label>>,
}

#[derive(Serialize, Deserialize)]
struct PositionFile {
    version: u64,
    generation: u64,
    settings: Settings,
}

#[derive(Deserialize)]
struct AnyVersion {
    version: u64,
}

#[derive(Clone)]
pub struct Store {
    folder: PathBuf,
    queue: PathBuf,
    position: PathBuf,
}

impl Store {
    /// `None` if the user has no home to keep it in.
    pub fn of(player: &str) -> Option<Self> {
        let folder = files::xdg_folder("XDG_STATE_HOME", ".local/state")?.join("segue");
        let file = |kind| folder.join(format!("{player}.{kind}.json"));
        Some(Self { queue: file("queue"), position: file("position"), folder })
    }

    /// A position that cannot be read goes into `problems`; the queue is still given.
    pub(in crate::player) fn load(&self, problems: &mut Vec<Failure>) -> Outcome<Option<Saved>> {
        let Some(file) = read::<QueueFile>(&self.queue)? else { return Ok(None) };
        let position =
            read::<PositionFile>(&self.position).map_err(|failure| problems.push(failure)).ok().flatten();
        let settings = position
            .filter(|position| position.generation == file.generation)
            .map_or(file.settings, |it| it.settings);
        let entry = |row: Row| {
            Some(Arc::new(Entry::new(
                row.location.into_owned(),
                row.label,
                None,
                file.options.get(row.options)?.clone(),
            )))
        };
        let entries = file.entries.into_iter().map(entry).collect::<Option<_>>();
        let entries =
            entries.ok_or_else(|| keep_aside(&self.queue, "is damaged (an entry has no options)"))?;
        Ok(Some(Saved { entries, order: file.order.into_owned(), settings }))
    }

    /// Call this before the first write, which would replace the files.
    pub(super) fn keep_aside_if_unreadable(&self) -> Vec<Failure> {
        read::<QueueFile>(&self.queue)
            .err()
            .into_iter()
            .chain(read::<PositionFile>(&self.position).err())
            .collect()
    }

    /// Returns the generation that it was given.
    pub(super) fn write_queue(&self, saved: &Saved) -> Outcome<u64> {
        let (mut options, mut places) = (Vec::new(), HashMap::new());
        let mut place_of = |shared: &Arc<Options>| {
            *places.entry(Arc::as_ptr(shared)).or_insert_with(|| {
                options.push(shared.clone());
                options.len() - 1
            })
        };
        let rows = saved.entries.iter().map(|entry| Row {
            location: Cow::Borrowed(&entry.location),
            options: place_of(&entry.options),
            label: entry.label.clone(),
        });
        let (entries, generation, order) =
            (rows.collect(), fastrand::u64(..1 << 53), Cow::Borrowed(&saved.order));
        self.write(
            &self.queue,
            &QueueFile { version: VERSION, generation, settings: saved.settings, order, options, entries },
        )?;
        Ok(generation)
    }

    pub(super) fn write_position(&self, generation: u64, settings: Settings) -> Outcome {
        self.write(&self.position, &PositionFile { version: VERSION, generation, settings })
    }

    fn write(&self, path: &Path, content: &impl Serialize) -> Outcome {
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&self.folder);
        made.map_err(|error| {
            Failure::io(format!("cannot save the queue in {}", self.folder.display()), &error)
        })?;
        files::write_atomically(path, |file| Ok(serde_json::to_writer(file, content)?))
    }
}

/// A file that is damaged or from a newer segue is moved out of the way, and reported.
fn read<T: DeserializeOwned>(path: &Path) -> Outcome<Option<T>> {
    let bytes = match fs::read(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        other => other.map_err(|error| Failure::io(path.display(), &error))?,
    };
    let damaged = |error| keep_aside(path, &format!("is damaged ({error})"));
    match serde_json::from_slice::<AnyVersion>(&bytes).map_err(damaged)?.version {
        ..=VERSION => serde_json::from_slice(&bytes).map(Some).map_err(damaged),
        newer => Err(keep_aside(
            path,
            &format!("is from a newer segue (version {newer}; this one reads {VERSION})"),
        )),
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
