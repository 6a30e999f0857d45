//! The rule that `-o` never destroys a source, and never reads its own output.
//!
//! A process has one set of outputs, so the rule is kept here and not passed along. Whatever names a source
//! calls [`check_named`], and whatever opens one [`check_source`]. Once the file that is to be
//! replaced has been refused, the output is not written.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use super::files::Identity;
use super::{Failure, Outcome, lock};

static TO_BE_REPLACED: Mutex<Vec<Identity>> = Mutex::new(Vec::new());
static REFUSED: OnceLock<PathBuf> = OnceLock::new();
/// To read one of these would be to chase its end until the disk is full.
static BEING_WRITTEN: Mutex<Vec<Identity>> = Mutex::new(Vec::new());

fn is_at(files: &Mutex<Vec<Identity>>, path: &Path) -> bool {
    // The lock is not held while the disk is asked, which may hang.
    let files = lock(files).clone();
    !files.is_empty() && Identity::of(path).is_some_and(|file| files.contains(&file))
}

/// Call this before any source is looked at.
pub fn will_replace(path: &Path) {
    if let Some(file) = Identity::of(path) {
        lock(&TO_BE_REPLACED).push(file);
    }
}

/// A recording renames the earlier file. So once it has begun, no source can be destroyed, or end it.
pub fn will_replace_nothing() {
    lock(&TO_BE_REPLACED).clear();
}

/// While this lives, the file is no source. Once it is complete, it can be played like any other.
pub struct BeingWritten(Identity);

impl BeingWritten {
    pub fn new(file: &Metadata) -> Self {
        lock(&BEING_WRITTEN).push(file.into());
        Self(file.into())
    }
}

impl Drop for BeingWritten {
    fn drop(&mut self) {
        lock(&BEING_WRITTEN).retain(|file| *file != self.0);
    }
}

pub fn is_being_written(path: &Path) -> bool {
    is_at(&BEING_WRITTEN, path)
}

pub fn check_named(path: &Path) -> Outcome {
    if !is_at(&TO_BE_REPLACED, path) {
        return Ok(());
    }
    REFUSED.get_or_init(|| path.into());
    Err(Failure::usage("-o would overwrite this source; choose another file"))
}

pub fn check_source(path: &Path) -> Outcome {
    check_named(path)?;
    if is_being_written(path) { Err(Failure::new("it is the file that -o is writing")) } else { Ok(()) }
}

pub fn check_output() -> Outcome {
    let refusal = Failure::usage("nothing was written, as -o would overwrite this source");
    REFUSED.get().map_or(Ok(()), |path| Err(refusal.about(path.display())))
}
