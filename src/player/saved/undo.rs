//! A large queue that `undo` can bring back, kept in an open file instead of in memory.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::format::{self, QueueFile, Saved, SavedItem};
use super::store::{self, StateStore};
use crate::base::{Failure, Outcome, lock, spawn, system};
use crate::player::music::Playback;
use crate::queue::{Contents, Priorities, UndoStep};

enum Kept {
    /// It stays here until it is written, or if it cannot be.
    InMemory(Arc<Contents>, Playback),
    OnDisk(File),
}

#[derive(Clone)]
pub struct UndoFile(Arc<Mutex<Kept>>);

impl PartialEq for UndoFile {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl UndoFile {
    /// A thread of its own writes the step to a file with no name, which goes when it is closed.
    pub fn write(step: UndoStep, rate: u32, store: Option<&StateStore>) -> Self {
        let mut playback = Playback::default();
        if let Some(position) = &step.interrupted {
            playback.index = step.contents.list.find(position.item.id, 0);
            playback.position = position.offset.duration(rate).as_secs_f64();
        }
        let undo = Self(Arc::new(Mutex::new(Kept::InMemory(step.contents.clone(), playback.clone()))));
        let shared = undo.clone();
        let folder = store.map(|store| store.folder.clone());
        let _ = spawn("undo", move || {
            if let Ok(file) = write_unnamed(&step.contents, playback, folder.as_deref()) {
                *lock(&shared.0) = Kept::OnDisk(file);
            }
            drop((step, shared));
            system::give_back_memory();
        });
        undo
    }

    pub fn read(&self) -> Outcome<Saved> {
        let fault = |why| Failure::new(format!("the earlier queue {why}"));
        match &*lock(&self.0) {
            Kept::InMemory(contents, playback) => {
                Ok(Saved { queue: contents.to_saved(), playback: playback.clone(), ..Saved::default() })
            }
            Kept::OnDisk(file) => {
                let file =
                    store::parse(file, |file: &QueueFile<Vec<SavedItem>>| file.version).map_err(fault)?;
                file.into_saved(None).map_err(|why| fault(format!("is damaged ({why})")))
            }
        }
    }
}

/// The state's folder is tried first, as the temporary folder is often memory too.
fn write_unnamed(queue: &Contents, playback: Playback, folder: Option<&Path>) -> io::Result<File> {
    let file = match folder.map(tempfile::tempfile_in) {
        Some(Ok(file)) => file,
        _ => tempfile::tempfile()?,
    };
    let mut out = BufWriter::new(file);
    format::write_queue(&mut out, queue, &Priorities::new(), playback, format::new_generation())?;
    Ok(out.into_inner()?)
}
