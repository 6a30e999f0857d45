//! A queue that `undo` can bring back, kept in an open file instead of in memory.

use std::fs::File;
use std::io::{self, BufWriter};
use std::sync::{Arc, Mutex};

use super::format::{self, PositionFile, QueueFile, Row};
use super::store::{self, Store};
use crate::base::{Failure, Outcome, lock, spawn, system};
use crate::player::music::{Settings, Stored};
use crate::queue::Contents;

enum Shelved {
    /// Until it is written, or if it cannot be.
    InMemory(Arc<Contents>, Settings),
    OnDisk(File, Option<PositionFile>),
}

#[derive(Clone)]
pub struct Shelf(Arc<Mutex<Shelved>>);

impl PartialEq for Shelf {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Shelf {
    /// An open file stays readable after a save has put another in its place.
    pub fn of_saved_queue(store: &Store) -> Option<Self> {
        Some(Self(Arc::new(Mutex::new(Shelved::OnDisk(File::open(&store.queue).ok()?, store.position())))))
    }

    /// A thread of its own writes it to a file with no name, which goes when it is closed.
    pub fn write(queue: Arc<Contents>, settings: Settings, store: Option<&Store>) -> Self {
        let shelf = Self(Arc::new(Mutex::new(Shelved::InMemory(queue.clone(), settings.clone()))));
        // The temporary folder is often memory too.
        let (its_shelf, folder) = (shelf.clone(), store.map(|store| store.folder.clone()));
        let _ = spawn("shelve", move || {
            let write = || -> io::Result<File> {
                let file = folder
                    .and_then(|it| tempfile::tempfile_in(it).ok())
                    .map_or_else(tempfile::tempfile, Ok)?;
                let mut out = BufWriter::new(file);
                format::write_queue(&mut out, &queue, settings, true)?;
                Ok(out.into_inner()?)
            };
            if let Ok(file) = write() {
                *lock(&its_shelf.0) = Shelved::OnDisk(file, None);
            }
            drop((queue, its_shelf));
            system::give_back_memory();
        });
        shelf
    }

    pub fn read(&self) -> Outcome<Stored> {
        match &*lock(&self.0) {
            Shelved::InMemory(queue, settings) => {
                let (ids, entries) = queue.list.iter().map(|item| (item.id, item.entry.clone())).unzip();
                let order = queue.shuffled.as_ref().map(|_| queue.places_by_turn());
                Ok(Stored { entries, ids: Some(ids), order, settings: settings.clone() })
            }
            Shelved::OnDisk(file, position) => store::parse(file, |file: &QueueFile<Vec<Row>>| file.version)
                .and_then(|file| {
                    file.into_stored(position.clone()).map_err(|why| format!("is damaged ({why})"))
                })
                .map_err(|why| Failure::new(format!("the earlier queue {why}"))),
        }
    }
}
